"""`select`: one method on one data set."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from knockbench import plugins
from knockbench.arrays import FloatArray, IntArray, contrasts_of, varies
from knockbench.errors import InputError, NotApplicable, check_count
from knockbench.methods import interface
from knockbench.outcomes import Outcome, as_outcome
from knockbench.tables.frames import Covariates, check_rows, encode
from knockbench.tables.names import counted, find, quoted

# Data simulated from `default_rng(seed)` must not share their random numbers with their knockoffs.
_STREAM = 0x6B6E6F63


@dataclass(frozen=True)
class Found:
    """What `select` found."""

    selected: IntArray  # positions of the selected columns of X, in order
    names: list[str]  # their names; "x0", "x1", ... for an array
    scores: FloatArray  # (p,): larger is stronger; 1 or 0 from a method that has no scores
    details: Mapping[str, Any]  # whatever else the method reports


def default_method(treated: bool) -> str:
    """The method that runs when none is named."""
    return "knockoff_predictive" if treated else "knockoff_adaptive"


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
    **settings: Any,
) -> Found:
    """Select the columns of `X` that matter for `y`, at a target false discovery rate.

    Parameters
    ----------
    X : array or data frame of shape (n, p)
        No missing values. Text and category columns are categorical variables.
    y : array of shape (n,), or an outcome such as `Survival(time, event)`
        Two values are binary, and whole numbers that start at 0 or 1 are counts. To choose the type
        yourself, pass `Continuous(y)`, `Binary(y)` or `Count(y)`.
    fdr : float
        The target, between 0 and 1.
    seed : int or None
        The same seed gives the same selection. None takes a fresh one.
    method : str or plugin
        By default "knockoff_adaptive", or "knockoff_predictive" if there is a treatment.
    adjust : array or data frame of shape (n, a), or names of columns of X
        Covariates that are conditioned on and never selected.
    treatment : array of shape (n,) with two values, or the name of a column of X
        With it, the selection is of variables that change the treatment's effect.
    groups : labels of shape (p,), a mapping from column name to label, or "auto"
        Columns with one label are selected together. "auto" is the setting `clusters="auto"`,
        with which a knockoff method clusters highly correlated columns.
    categorical : mask of shape (p,), positions or names
        Numeric columns that hold codes of unordered levels.
    **settings
        The method's settings, such as `offset=0`, `draws=5` or `statistic={"steps": 50}`.

    Returns
    -------
    Found
        With `selected`, `names`, `scores` and `details`. Positions always refer to `X` as given.
    """
    check_target(fdr, seed)
    if isinstance(groups, str):
        if groups != "auto":
            raise InputError(f'groups must be one label for each column, or "auto", not {groups!r}')
        groups, settings = None, {**settings, "clusters": "auto"}
    if method is None:
        method = default_method(treatment is not None)
    plugin = _plugin(method, settings)

    table = encode(X, "X")
    n, p = table.X.shape
    check_rows(n)
    _check_indexes(X=X, y=y, adjust=adjust, treatment=treatment)
    outcome = _outcome(y)
    if len(outcome) != n:
        raise InputError(f"X has {counted(n, 'row')}, but y has {len(outcome):,}")
    if hasattr(X, "iloc") and (name := getattr(y, "name", None)) in table.names and X[name].equals(y):
        raise InputError(f"X still holds the outcome {name!r}; drop that column")
    table = _with_codes(table, categorical)
    adjusted, adjust_columns = _beside(table, adjust, "adjust")
    arms, arm_columns = _beside(table, treatment, "treatment")
    kept = np.delete(np.arange(p), adjust_columns + arm_columns)
    candidates = table.take(kept) if len(kept) < p else table
    if not varies(candidates.X).any():
        raise InputError("X has no column that varies and could be selected")
    design = interface.Design(
        candidates.X,
        categorical=candidates.categorical if candidates.categorical.any() else None,
        groups=None if groups is None else _group_codes(groups, table.names)[kept],
        adjust=None if adjusted is None else dummies(adjusted),
        treatment=None if arms is None else _arm_codes(arms),
    )

    first, second = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM,))).spawn(2)
    try:
        if groups is not None and "groups" not in plugins.inputs(plugin):
            raise NotApplicable("cannot take groups")
        answer = interface.prepare(plugin, design, float(fdr), first)(outcome, float(fdr), second)
    except NotApplicable as reason:
        label = method if isinstance(method, str) else "the method"
        raise NotApplicable(f"{label} does not apply to these data: {reason}") from None
    return _found(answer, kept, table.names)


def check_target(fdr: object, seed: object) -> None:
    """Refuse a target FDR or a seed that cannot be one."""
    if isinstance(fdr, bool) or not isinstance(fdr, Real) or not 0 < float(fdr) < 1:
        raise InputError(f"fdr must be a number between 0 and 1, such as 0.2, not {fdr!r}")
    if seed is not None:
        check_count("seed", seed, 0)


def dummies(covariates: Covariates) -> FloatArray | None:
    """The columns that vary, with each categorical one as dummies of all its levels but the first."""
    X = contrasts_of(covariates.X, covariates.categorical)[0]
    X = X[:, varies(X)]
    return X if X.shape[1] else None


def _found(answer: interface.Selection, kept: IntArray, names: list[str]) -> Found:
    """The answer in terms of all the columns of X, of which the method saw those in `kept`."""

    def spread(values: Any, fill: float) -> Any:
        full = np.full(len(names), fill, dtype=np.asarray(values).dtype)
        full[kept] = values
        return full

    scores = answer.scores
    if scores is None:
        scores = np.isin(np.arange(len(kept)), answer.selected).astype(float)
    details = dict(answer.details)
    for key, value in details.items():
        if len(kept) < len(names) and isinstance(value, np.ndarray) and value.shape == kept.shape:
            details[key] = spread(value, {"groups": -1, "p_values": 1}.get(key, 0))
    selected = kept[answer.selected]
    return Found(selected, [names[j] for j in selected.tolist()], spread(scores, 0), details)


def _plugin(method: Any, settings: Mapping[str, Any]) -> Any:
    if isinstance(method, str):
        parts = {key: value for key, value in settings.items() if callable(value)}
        words = tuple(_overrides({key: value for key, value in settings.items() if key not in parts}))
        method, settings = _packaged(method, words).build(), parts
    if isinstance(method, type) or not (callable(method) or hasattr(method, "prepare")):
        raise InputError(f"method must be a name, a function or an instance of a plugin, not {method!r}")
    known = [field.name for field in fields(method)] if is_dataclass(method) else []
    if unknown := [key for key in settings if key not in known]:
        raise InputError(f"the method has no setting {quoted(unknown)}")
    return replace(method, **settings) if settings else method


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


def _check_indexes(**arguments: Any) -> None:
    indexes: dict[str, Any] = {name: getattr(value, "index", None) for name, value in arguments.items()}
    labelled = [(name, index) for name, index in indexes.items() if hasattr(index, "equals")]
    for name, index in labelled[1:]:
        first, reference = labelled[0]
        if len(index) == len(reference) and not index.equals(reference):
            raise InputError(
                f"the indexes of {first} and {name} differ: align them with {name}.loc[{first}.index], "
                f"or pass {name}.to_numpy() to match rows by position"
            )


def _outcome(y: Any) -> Outcome:
    if hasattr(y, "to_records") and y.shape[1] == 2:
        return as_outcome(y.to_records(index=False))
    if hasattr(y, "isna") and (absent := np.flatnonzero(y.isna())).size:
        raise InputError(f"the outcome is missing at position {absent[0]}")
    return as_outcome(y)


def _with_codes(table: Covariates, categorical: Any) -> Covariates:
    """The table with the columns that the caller marked as categorical coded 0, 1, ..."""
    if categorical is None or not (positions := _positions(categorical, table.names)):
        return table
    X, marked = table.X.copy(), table.categorical.copy()
    for j in positions:
        levels, X[:, j] = np.unique(X[:, j], return_inverse=True)
        marked[j] = len(levels) > 2
    return replace(table, X=X, categorical=marked)


def _positions(columns: Any, names: list[str]) -> list[int]:
    chosen = np.atleast_1d(columns)
    if chosen.dtype == bool and chosen.shape == (len(names),):
        return np.flatnonzero(chosen).tolist()
    if _are_names(chosen.tolist()):
        return [find(name, names, "X") for name in chosen.tolist()]
    if chosen.ndim > 1 or chosen.dtype.kind not in "iu" or not np.isin(chosen, range(len(names))).all():
        raise InputError(f"categorical must be names, positions or a mask of the {len(names)} columns of X")
    if len(np.unique(chosen)) < len(chosen):
        raise InputError("categorical lists a position twice; a mask must hold booleans")
    return chosen.tolist()


def _are_names(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, str) for value in values)


def _beside(table: Covariates, given: Any, what: str) -> tuple[Covariates | None, list[int]]:
    """Covariates given as values or as names of columns of X, and the columns of X that they take up."""
    n = len(table.X)
    given = [given] if isinstance(given, str) else given
    if given is None or (_are_names(given) and not given):
        return None, []
    if _are_names(given) and (len(given) != n or set(given) <= set(table.names)):
        columns = [find(name, table.names, "X") for name in given]
        return table.take(columns), columns
    if np.ndim(given) == 1:
        given = given.to_frame() if hasattr(given, "to_frame") else np.asarray(given)[:, None]
    values = encode(given, what)
    if len(values.X) != n:
        raise InputError(f"X has {counted(n, 'row')}, but {what} has {len(values.X):,}")
    also_in_x = [np.flatnonzero((np.equal(table.X, column[:, None])).all(axis=0)) for column in values.X.T]
    return values, np.concatenate(also_in_x).tolist()


def _arm_codes(arms: Covariates) -> FloatArray:
    levels, codes = np.unique(arms.X, return_inverse=True)
    if arms.X.shape[1] != 1 or len(levels) != 2:
        raise InputError(f"the treatment must be one column with two arms, but has {len(levels):,} values")
    return codes.ravel().astype(float)


def _group_codes(groups: Any, names: list[str]) -> IntArray:
    """Codes in order of first appearance. A column without a label is a group of its own."""
    if hasattr(groups, "items") and (isinstance(groups, Mapping) or groups.index.dtype.kind not in "iu"):
        by_name = {str(name): label for name, label in groups.items()}
        for name in by_name.keys() - set(names):
            raise InputError(f"groups names {name!r}, which is not a column of X")
        groups = [by_name.get(name) for name in names]
    if np.shape(groups) != (len(names),):
        raise InputError(f"groups must have one label for each of the {len(names):,} columns of X")
    import pandas as pd

    codes = pd.factorize(np.asarray(groups, dtype=object))[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
