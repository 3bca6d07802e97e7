"""`select`: one method on one data set."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from knockbench.analysis.sample import Sample
from knockbench.analysis.selection import check_target, default_method, run_method
from knockbench.arrays import FloatArray, IntArray
from knockbench.contract.adapter import as_method
from knockbench.contract.protocols import Method
from knockbench.contract.results import Account, Selection
from knockbench.covariates.imputation import completed
from knockbench.errors import InputError
from knockbench.tables.arguments import read_arguments
from knockbench.tables.names import quoted
from knockbench.tables.schema import Schema
from knockbench.validation.model import Model
from knockbench.validation.training import Training

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Selection):
    """What `select` found: a `Selection` that always has scores, with `names`.

    Attributes
    ----------
    names : list of str
        Those of the selected columns; "x0", "x1", ... for an array.
    notes : list of str
        What was left out or changed, how each adjuster was coded, and what to check.
    schema : Schema
        How each column was read. `print(found.schema.to_yaml())` shows it.
    effects : data frame
        A row for each variable that was found, with the columns of variables.csv from `finding` on: its
        effect, and the shape, partner or change over time that earned its selection. It is fitted when first
        read.
    model : Model
        The score that is fitted to the findings on first use. `found.model.save(path)` writes it as JSON.
    across_strata : data frame
        With `strata`: which findings hold in at least two of them, and which in all.
    """

    names: list[str]
    notes: list[str]
    schema: Schema = field(repr=False)
    _explaining: tuple[Sample, Selection, float, Account, IntArray] = field(repr=False)
    _training: Training = field(repr=False)

    @cached_property
    def effects(self) -> "pd.DataFrame":
        from knockbench.report.table.effects import named_effects

        return named_effects(*self._explaining)

    @property
    def model(self) -> Model:
        return self._training.model

    @property
    def across_strata(self) -> "pd.DataFrame":
        from knockbench.report.validation.frames import conjunction_frame

        return conjunction_frame(self._training)

    def predict(self, X: Any, *, adjust: Any = None, treatment: Any = None, keep: Any = ()) -> FloatArray:
        """Each row's score: its mean, log odds, log mean or log hazard ratio. The arguments are `validate`'s.

        A multiclass outcome has a column for each of `model.classes`, with its log odds against the rest.
        """
        from knockbench.api.validation import predict

        return predict(self.model, X, keep, adjust=adjust, treatment=treatment)


def select(
    X: Any,
    y: Any,
    fdr: float = 0.2,
    seed: int | None = 0,
    method: Any = None,
    *,
    adjust: Any = None,
    treatment: Any = None,
    groups: Any = None,
    categorical: Any = None,
    subject: Any = None,
    strata: Any = None,
    transform: str | None = None,
    numeric: Any = None,
    keep: Any = None,
    reference: Mapping[Any, Any] | None = None,
    schema: Any = None,
    **settings: Any,
) -> Found:
    """Select the columns of `X` that matter for `y`, at a target false discovery rate.

    Parameters
    ----------
    X : array or data frame of shape (n, p)
        NaN is a missing value. Text and category columns are categorical variables. An identifier, a date
        or a column that gives the outcome away is an error. A named index identifies the rows.
    y : array of shape (n,), or an outcome such as `Survival(time, event)`
        Two values are binary; more labels, or a few repeated whole numbers, are classes; and other whole
        numbers that start at 0 or 1 are counts. To choose the type yourself, pass `Continuous(y)`,
        `Binary(y)`, `Count(y)`, `Multiclass(y)` or `Ordinal(y)`.
    fdr : float
        The target, between 0 and 1.
    seed : int or None
        The same seed gives the same selection. None takes a fresh one.
    method : str or plugin
        By default "knockoff_consensus".
    adjust : array or data frame of shape (n, a), or names of columns of X
        Covariates that are conditioned on and never selected. A few repeated whole numbers are categories.
    treatment : labels of shape (n,) of two or more arms, or the name of a column of X
        With it, the selection is of variables that change the treatment's effect.
    groups : labels of shape (p,), a mapping from column name to label, or "auto"
        Columns with one label are selected together. "auto" is the setting `clusters="auto"`,
        with which a knockoff method clusters highly correlated columns.
    categorical : mask of shape (p,), positions or names
        Numeric columns that hold codes of unordered levels.
    subject : labels of shape (n,), or the name of a column of X
        Rows with one label share a patient, family or cage. Without it, evident repeats are an error.
    strata : labels of shape (n,), or the name of a column of X
        The matched set, trial or centre. Rows are compared only within it.
    transform : "log-cpm" or "clr", optional
        For sequencing counts: the numeric columns are first taken as parts of their row's total.
    numeric : mask of shape (p,), positions or names
        Adjusters that are numbers although they have few values.
    keep : mask of shape (p,), positions or names
        Columns that are predictors, although they look like identifiers or give the outcome away.
    reference : mapping from a column's name to a level
        The control arm, a category's baseline, or a binary outcome's 0. By default, the first category.
    schema : path or Schema, optional
        Any part of a schema, as for `--schema`.
    **settings
        The method's settings, such as `offset=0`, `draws=5` or `statistic={"steps": 50}`.

    Returns
    -------
    Found
        With `names`, `notes`, and all that a `Selection` has. Positions always refer to `X` as given.
    """
    check_target(fdr, seed)
    if isinstance(groups, str):
        if groups != "auto":
            raise InputError(f'groups must be one label for each column, or "auto", not {groups!r}')
        groups, settings = None, {**settings, "clusters": "auto"}
    if method is None:
        method = default_method()
    plugin = _plugin(method, settings)

    roles = {"adjust": adjust, "treatment": treatment, "subject": subject, "strata": strata}
    stated = {"numeric": numeric, "keep": keep, "reference": reference, "schema": schema}
    data, names, kept = read_arguments(X, y, groups, categorical, transform, **stated, **roles)
    notes = [*data.notes, *(f"adjusted for {coding}" for coding in data.adjust_coding), *data.warnings]
    design = completed(data.design)
    # A matrix with gaps is not held beside the filled one.
    data = replace(data, covariates=replace(data.covariates, X=design.X))
    name, fdr = method if isinstance(method, str) else "the method", float(fdr)
    own = run_method(plugin, name, design, data.response.outcome, fdr, seed)
    found = own.among(len(names), kept)
    return Found(
        **vars(found),
        names=[names[j] for j in found.selected],
        notes=notes,
        schema=data.schema,
        _explaining=(Sample.of(data, design, own), own, fdr, plugin.account(own, fdr), kept),
        _training=Training.of(data, own, fdr, design.gaps),
    )


def _plugin(method: Any, settings: Mapping[str, Any]) -> Method:
    if isinstance(method, str):
        parts = {key: value for key, value in settings.items() if callable(value)}
        words = tuple(_overrides({key: value for key, value in settings.items() if key not in parts}))
        method, settings = _packaged(method, words).build(), parts
    known = [each.name for each in fields(method)] if is_dataclass(method) else []
    if unknown := [key for key in settings if key not in known]:
        raise InputError(f"the method has no setting {quoted(unknown)}")
    return as_method(replace(method, **settings) if settings else method)


@lru_cache
def _packaged(name: str, overrides: tuple[str, ...]) -> Any:
    from knockbench.config.methods import load_method

    return load_method(name, overrides)


def _overrides(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _overrides(value, f"{prefix}{key}.")
        else:
            try:
                yield f"{prefix}{key}={json.dumps(np.asarray(value).tolist(), ensure_ascii=False)}"
            except (TypeError, ValueError):
                raise InputError(f"the setting {prefix}{key} cannot be {value!r}") from None
