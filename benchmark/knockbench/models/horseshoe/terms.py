"""From an array, or a formula on a data frame, to the columns of the model."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import ModelSpec, model_matrix
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Token

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import varies
from knockbench.data.outcomes import as_labels
from knockbench.data.survival import Survival
from knockbench.errors import InputError
from knockbench.models.horseshoe.outcome import check_event_name
from knockbench.models.horseshoe.smooth import smooth

_NAME = r"\s*`[^`]+`\s*|[^,`]+"
_SURV = re.compile(rf"Surv\((?:(?P<entry>{_NAME}),)?(?P<time>{_NAME}),(?P<event>{_NAME})\)")
_RANDOM_INTERCEPT = re.compile(r"(?:^|\+)\s*\(\s*1\s*\|\s*(`[^`]+`|[\w.]+)\s*\)\s*(?=[-+]|$)")


class Rows(NamedTuple):
    """What the model needs of some rows."""

    X: FloatArray  # (n, p)
    offset: FloatArray  # (n,): the sum of the formula's offsets
    groups: list[IntArray]  # for each grouping, the rows' codes; those of new levels follow the known ones


@dataclass(frozen=True)
class Terms:
    """The model's columns, and how to build them from new data."""

    names: list[str]
    shrunk: BoolArray  # (p,)
    smooths: dict[str, IntArray]  # each smooth term's penalised columns
    offsets: list[str]  # the formula's columns whose coefficient is 1
    groups: dict[str, pd.Index]  # each grouping column's levels
    spec: ModelSpec | None  # None without a formula
    named: bool  # whether the names are a data frame's

    def rows(self, data: Any) -> Rows:
        """New rows as the model needs them. A data frame's columns are found by name."""
        if self.spec is not None:
            matrix = _evaluate(self.spec, data)
            groups = [_codes(_grouping(data, name), levels) for name, levels in self.groups.items()]
            return Rows(_numbers(matrix[self.names]), _total(matrix, self.offsets), groups)
        if self.named and isinstance(data, pd.DataFrame):
            data = data.rename(columns=str)
            if missing := [name for name in self.names if name not in data]:
                raise InputError(f"X has no column {missing[0]!r}")
            data = data[self.names]
        X = _numbers(data)
        if X.shape[1] != len(self.names):
            raise InputError(f"X has {X.shape[1]} columns, but the model was fitted on {len(self.names)}")
        return Rows(X, np.zeros(len(X)), [])


def split_formula(formula: str, data: Any, y: Any) -> tuple[str, Any, Any]:
    """The right side, the data without the outcome, and the outcome: `y`, or what the left side names."""
    left, _, right = formula.rpartition("~")
    if not left.strip():
        return right, data, y
    timed = _SURV.fullmatch(left.strip())
    parts = filter(None, timed.group("time", "event", "entry")) if timed else [left]
    names = [name.strip().strip("`") for name in parts]
    if y is not None:
        raise InputError("the outcome is given twice: as y, and on the left of the formula")
    if missing := [name for name in names if name not in _frame(data)]:
        raise InputError(f"the formula's outcome must be a column or Surv(time, event), not {missing[0]!r}")
    if timed:
        check_event_name(names[1], data[names[1]])
    outcome = Survival(*(data[name] for name in names)) if timed else data[names[0]]
    return right, data.drop(columns=names), outcome


def build_terms(data: Any, formula: str | None, unshrunk: Sequence[str | int]) -> tuple[Terms, Rows]:
    """The terms, and the rows of `data`. `unshrunk` holds names of terms or columns, or positions."""
    spec, labels, offsets, members = None, {}, [], {}
    smooths: dict[str, IntArray] = {}
    matrix = data
    if formula is not None:
        labels = {
            name.strip("`"): _grouping(data, name.strip("`")) for name in _RANDOM_INTERCEPT.findall(formula)
        }
        formula = _RANDOM_INTERCEPT.sub("", formula).strip() or "1"
        # A dot does not stand for a grouping column, unless the rest of the formula names it too.
        unused = [name for name in labels if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula)]
        matrix = _evaluate(formula, _frame(data).drop(columns=unused))
        spec = matrix.model_spec
        if "Intercept" not in matrix:
            raise InputError("the model always has an intercept, thresholds or baselines: do not remove it")
        columns = {
            term: matrix.columns[positions]
            for term, positions in spec.term_indices.items()
            if str(term) != "1"
        }
        offsets = [name for term, names in columns.items() if _calls(term, "offset") for name in names]
        data = matrix.drop(columns=["Intercept", *offsets])
        for term, held in columns.items():
            if not _calls(term, "offset"):
                members[str(term)] = data.columns.get_indexer(held)
            if _calls(term, "s"):
                smooths[str(term)] = members[str(term)][1:]
        if data.columns.empty:
            raise InputError("the formula needs a predictor, besides any offsets and random intercepts")
    X, named = _numbers(data), isinstance(data, pd.DataFrame)
    names = [str(name) for name in data.columns] if named else [f"x{j}" for j in range(X.shape[1])]
    if len(set(names)) < len(names):
        raise InputError(f"two columns are named {names[pd.Index(names).duplicated().argmax()]!r}")
    shrunk = np.ones(len(names), dtype=bool)
    for name in [*smooths, *([unshrunk] if isinstance(unshrunk, str | Integral) else unshrunk)]:
        if isinstance(name, Integral) and not isinstance(name, bool) and 0 <= name < len(names):
            shrunk[name] = False
        elif name in members or name in names:
            shrunk[members[name] if name in members else names.index(name)] = False
        else:
            raise InputError(f"unshrunk holds {name!r}, which is not a term, a column or a position")
    if (constant := ~shrunk & ~varies(X)).any():
        raise InputError(f"the unshrunk column {names[constant.argmax()]!r} is constant")
    groups = {name: pd.Index(np.unique(values)) for name, values in labels.items()}
    if single := [name for name, levels in groups.items() if len(levels) < 2]:
        raise InputError(f"random intercepts need two or more levels, but {single[0]!r} has one")
    rows = Rows(X, _total(matrix, offsets), [_codes(labels[name], levels) for name, levels in groups.items()])
    return Terms(names, shrunk, smooths, offsets, groups, spec, named), rows


def _calls(term: Any, function: str) -> bool:
    """Whether a formula's term is a call of `function`, which must stand alone."""
    called = any(factor.expr.startswith(f"{function}(") for factor in term.factors)
    if called and len(term.factors) > 1:
        raise InputError(f"{function}() cannot be part of an interaction, as in {term}")
    return called


def _total(matrix: Any, offsets: list[str]) -> FloatArray:
    return _numbers(matrix[offsets]).sum(axis=1) if offsets else np.zeros(len(matrix))


def _grouping(data: Any, name: str) -> np.ndarray:
    if name not in _frame(data):
        raise InputError(f"there is no column {name!r} for the random intercepts")
    return as_labels(f"the column {name!r}", data[name])


def _codes(labels: np.ndarray, levels: pd.Index) -> IntArray:
    codes = levels.get_indexer(labels)
    new = codes < 0
    codes[new] = len(levels) + np.unique(labels[new], return_inverse=True)[1]
    return codes


def _frame(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"a formula needs a pandas data frame, not {type(data).__name__}")
    return data


def _evaluate(formula: str | ModelSpec, data: Any) -> Any:
    data = _frame(data).reset_index(drop=True)
    for position, dtype in enumerate(data.dtypes):
        column = data.iloc[:, position]
        if isinstance(dtype, pd.CategoricalDtype):  # else a level with no rows could be the reference
            data.isetitem(position, column.cat.remove_unused_categories())
        elif pd.api.types.is_string_dtype(dtype):  # formulaic knows text only as objects
            data.isetitem(position, column.astype(object))
    try:
        tokens = tokenize(formula) if isinstance(formula, str) else []
        if any(token.kind is Token.Kind.OPERATOR and "|" in token.token for token in tokens):
            raise InputError("the only random terms are intercepts, added as in x + (1 | centre)")
        with warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)  # else an unseen level passes as the first
            return model_matrix(formula, data, context={"s": smooth, "offset": _offset}, na_action="raise")
    except (FormulaicError, DataMismatchWarning, SyntaxError, ValueError) as error:
        raise InputError(f"the formula cannot be evaluated: {str(error).splitlines()[0]}") from None


def _offset(values: Any) -> FloatArray:
    return np.asarray(values, dtype=float)


def _numbers(data: Any) -> FloatArray:
    try:
        X = data.to_numpy(float, na_value=np.nan) if isinstance(data, pd.DataFrame) else np.array(data, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be dense and numeric; categories need a formula ({error})") from None
    if X.ndim != 2 or not X.size:
        raise InputError(f"X must be a matrix with at least one row and column, but has shape {X.shape}")
    if not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        name = repr(data.columns[column]) if isinstance(data, pd.DataFrame) else column
        raise InputError(f"column {name} of X is missing or infinite at position {row}")
    return X
