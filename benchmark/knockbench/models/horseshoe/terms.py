"""From an array, or a formula on a data frame, to the columns of the model."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, model_matrix
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.utils.stateful_transforms import stateful_transform
from scipy.linalg import null_space

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.checks import check_count
from knockbench.data.columns import varies
from knockbench.data.survival import Survival
from knockbench.errors import InputError


@stateful_transform
def smooth(x: Any, k: int = 5, _state: Any = None) -> dict[str, FloatArray]:
    """`s(x, k)` in a formula: a natural cubic spline with k knots at quantiles of the distinct values.

    It gives x itself, then k - 2 columns orthogonal to it. Their coefficients' sum of squares is proportional
    to the integrated squared second derivative, and their mean squares sum to 1.
    """
    x = np.asarray(x, dtype=float)
    if not _state:
        check_count("k", k, least=3)
        distinct = np.unique(x)
        if len(distinct) < k:
            raise InputError(f"a smooth term with k={k} needs {k} distinct values, but has {len(distinct)}")
        _state.update(centre=x.mean(), spread=x.std())
        _state["knots"] = (np.quantile(distinct, np.linspace(0, 1, k)) - x.mean()) / x.std()
    z, knots = (x - _state["centre"]) / _state["spread"], _state["knots"]
    line, cubes = np.vander(z, 2), np.abs(z[:, None] - knots) ** 3
    if "rotation" not in _state:
        natural = null_space(np.vander(knots, 2).T)
        roughness, shapes = np.linalg.eigh(natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural)
        _state["trend"] = np.linalg.lstsq(line, cubes)[0]
        rotation = (natural @ shapes / np.sqrt(roughness))[:, ::-1]
        size = np.linalg.norm((cubes - line @ _state["trend"]) @ rotation) / np.sqrt(len(x))
        _state["rotation"] = rotation * np.sign(rotation[0]) / size
    curves = (cubes - line @ _state["trend"]) @ _state["rotation"]
    return {"linear": x} | {f"curve{place}": curve for place, curve in enumerate(curves.T, 1)}


@dataclass(frozen=True)
class Terms:
    """The model's columns, and how to build them from new data."""

    names: list[str]
    shrunk: BoolArray  # (p,)
    smooths: dict[str, IntArray]  # each smooth term's penalised columns
    spec: ModelSpec | None  # None without a formula
    named: bool  # whether the names are a data frame's

    def matrix(self, data: Any) -> FloatArray:
        """The columns for new rows. A data frame's are found by name."""
        if self.spec is not None:
            return _numbers(_evaluate(self.spec, data)[self.names])
        if self.named and isinstance(data, pd.DataFrame):
            data = data.rename(columns=str)
            if missing := [name for name in self.names if name not in data]:
                raise InputError(f"X has no column {missing[0]!r}")
            data = data[self.names]
        X = _numbers(data)
        if X.shape[1] != len(self.names):
            raise InputError(f"X has {X.shape[1]} columns, but the model was fitted on {len(self.names)}")
        return X


def split_formula(formula: str, data: Any, y: Any) -> tuple[str, Any, Any]:
    """The right side, the data without the outcome, and the outcome: `y`, or what the left side names."""
    left, _, right = formula.rpartition("~")
    if not left.strip():
        return right, data, y
    pair = re.fullmatch(r"\s*Surv\((.+),(.+)\)\s*", left)
    names = [name.strip().strip("`") for name in (pair.groups() if pair else [left])]
    if y is not None:
        raise InputError("the outcome is given twice: as y, and on the left of the formula")
    if missing := [name for name in names if name not in _frame(data)]:
        raise InputError(f"the formula's outcome must be a column or Surv(time, event), not {missing[0]!r}")
    outcome = Survival(*(data[name] for name in names)) if pair else data[names[0]]
    return right, data.drop(columns=names), outcome


def build_terms(data: Any, formula: str | None, unshrunk: Sequence[str | int]) -> tuple[Terms, FloatArray]:
    """The terms and their (n, p) matrix. `unshrunk` holds names of terms or columns, or positions."""
    spec, members = None, {}
    smooths: dict[str, IntArray] = {}
    if formula is not None:
        data = _evaluate(formula, data)
        spec = data.model_spec
        if "Intercept" not in data:
            raise InputError("the model always has an intercept, thresholds or baselines: do not remove it")
        data = data.drop(columns="Intercept")
        for term, columns in spec.term_indices.items():
            members[str(term)] = np.array(columns, dtype=np.intp) - 1
            if any(re.match(r"s\(", factor.expr) for factor in term.factors):
                if len(term.factors) > 1:
                    raise InputError(f"a smooth term cannot be part of an interaction, as in {term}")
                smooths[str(term)] = members[str(term)][1:]
        del members["1"]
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
    return Terms(names, shrunk, smooths, spec, named), X


def _frame(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"a formula needs a pandas data frame, not {type(data).__name__}")
    return data


def _evaluate(formula: str | ModelSpec, data: Any) -> Any:
    data = _frame(data).reset_index(drop=True)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)  # else an unseen level passes as the first
            return model_matrix(formula, data, context={"s": smooth}, na_action="raise")
    except (FormulaicError, DataMismatchWarning, SyntaxError, ValueError) as error:
        raise InputError(f"the formula cannot be evaluated: {str(error).splitlines()[0]}") from None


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
