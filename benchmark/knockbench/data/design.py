"""`Design`: all that is known of a data set apart from its outcome."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.adjusters import AdjusterBasis
from knockbench.data.outcomes import NEEDS, Outcome, as_labels
from knockbench.data.strata import Strata, matched_strata
from knockbench.errors import InputError, NotApplicable

ROW, COLUMN, PAIR, CELL, WHOLE = "row", "column", "pair of columns", "cell", "table"


def _input(per: str, noun: str, dtype: Any = None, matrix: bool = False) -> Any:
    """An optional input with one entry `per` row, column, pair, cell or table. Messages call it `noun`."""
    return field(default=None, metadata={"per": per, "noun": noun, "dtype": dtype, "matrix": matrix})


@dataclass(frozen=True, eq=False)
class Design:
    """The covariates, and all else that is known of a data set apart from its outcome.

    Its arrays are read-only, so one design can serve many methods. A method that cannot take an input that
    belongs to the rows is skipped: ignoring one would answer another question.

    Parameters
    ----------
    X : array of shape (n, p)
        Numbers, with categories as codes. NaN is a missing value, which is filled in before a method runs.
    categorical : mask of shape (p,), optional
        The columns that hold codes of three or more unordered levels.
    groups : array of shape (p,), optional
        Columns with one label are selected together.
    adjust : array of shape (n, a), optional
        Covariates that are conditioned on, whatever the shape of their effect, and never selected.
        Categories come as dummies.
    treatment : array of shape (n,), optional
        Each row's arm, as a code from 0.
    covariance : array of shape (p, p), or a function that builds it, optional
        The true covariance, in a simulation.
    subject : array of shape (n,), optional
        Rows with one label share a patient, family or cage. Stored as codes from 0 in the labels' sort order,
        or as None if no label repeats.
    strata : array of shape (n,), optional
        Rows with one label share a baseline, as in a matched set or one trial of a pool. Stored as codes
        likewise, or as None if there is one stratum.
    gaps : mask of shape (n, p), optional
        The cells of X that were missing, and have been filled in.
    density : ChainDensity, optional
        The true density of a row, in a simulation. It is lost when columns are cut.
    """

    X: FloatArray
    categorical: BoolArray | None = _input(COLUMN, "categorical variables", bool)
    groups: IntArray | None = _input(COLUMN, "groups")
    adjust: FloatArray | None = _input(ROW, "adjustment covariates", float, matrix=True)
    treatment: FloatArray | None = _input(ROW, "a treatment", float)
    covariance: FloatArray | Callable[[], FloatArray] | None = _input(PAIR, "the true covariance", float)
    subject: IntArray | None = _input(ROW, "rows that share a subject")
    strata: IntArray | None = _input(ROW, "strata")
    gaps: BoolArray | None = _input(CELL, "filled-in values", bool)
    density: Any = _input(WHOLE, "the true density")
    # The design whose basis of the adjusters this one shares, because it has the same rows.
    _origin: "Design | None" = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", _read_only(self.X, float))
        if self.X.ndim != 2:
            raise InputError(f"X must have rows and columns, but has shape {self.X.shape}")
        for name in self.given:
            object.__setattr__(self, name, self._checked(name))
        for name, idle in (("subject", len(self.X)), ("strata", 1)):
            if name in self.given:
                labels, codes = np.unique(as_labels(name, getattr(self, name)), return_inverse=True)
                object.__setattr__(self, name, None if len(labels) == idle else _read_only(codes, np.intp))
        for name in ("categorical", "gaps"):
            if name in self.given and not getattr(self, name).any():
                object.__setattr__(self, name, None)

    @cached_property
    def fixed(self) -> FloatArray | None:
        """The columns (n, any) that every model holds: the adjusters' basis, and then `dummies`.

        Matched strata have no dummies, and the basis is then centred within them.
        """
        parts = [] if self.adjust is None else [self.within(self.adjuster_basis(self.adjust))]
        parts += [] if self.dummies is None else [self.dummies]
        return _read_only(np.hstack(parts), float) if parts else None

    @cached_property
    def adjuster_basis(self) -> AdjusterBasis:
        """Turns any rows of adjusters into themselves with their splines, steps and products."""
        if self._origin is not None:
            return self._origin.adjuster_basis
        return AdjusterBasis() if self.adjust is None else AdjusterBasis.fit(self.adjust, self.X, self.strata)

    @cached_property
    def matched(self) -> Strata | None:
        """The strata, if they are too small or too many for `dummies`. The outcome conditions on those."""
        return matched_strata(self.strata)

    @property
    def dummies(self) -> FloatArray | None:
        """A column for each stratum but the first, unless they are `matched`."""
        if self.strata is None or self.matched is not None:
            return None
        return (self.strata[:, None] == np.arange(1, self.strata.max() + 1)).astype(float)

    @property
    def absorbed(self) -> int:
        """The degrees of freedom that `matched` strata take, beyond the intercept's."""
        return 0 if self.matched is None else len(self.matched) - 1

    def within(self, values: FloatArray) -> FloatArray:
        """`values`, (n,) or (n, any), less their means in the `matched` strata, if there are such."""
        return values if self.matched is None else self.matched.centred(values.T).T

    @property
    def arms(self) -> int:
        """The number of treatment arms, or 0 without a treatment."""
        return 0 if self.treatment is None else int(self.treatment.max()) + 1

    @property
    def given(self) -> list[str]:
        """The names of the optional inputs that this design has."""
        return [name for name in INPUTS if getattr(self, name) is not None]

    def input(self, name: str) -> Any:
        """An optional input as an array, or None. One that was given as a function is built now."""
        value = getattr(self, name)
        return np.asarray(value(), dtype=float) if callable(value) else value

    def take(self, rows: IntArray | None = None, columns: IntArray | None = None) -> "Design":
        """Some rows and columns, by default all, with every input cut to match."""
        cut: dict[str, Any] = {"X": submatrix(self.X, rows, columns)}
        for name in self.given:
            per = INPUTS[name]["per"]
            if per == ROW and rows is not None:
                cut[name] = getattr(self, name)[rows]
            elif per == COLUMN and columns is not None:
                cut[name] = getattr(self, name)[columns]
            elif per == PAIR and columns is not None:
                cut[name] = lambda name=name: self.input(name)[np.ix_(columns, columns)]
            elif per == WHOLE and columns is not None:
                cut[name] = None
            elif per == CELL:
                cut[name] = submatrix(getattr(self, name), rows, columns)
        return replace(self, **cut) if rows is not None else self._sharing_basis(replace(self, **cut))

    def with_columns(self, X: FloatArray, categorical: BoolArray | None = None) -> "Design":
        """The same rows with other columns, such as originals beside their knockoffs."""
        rows = {name: getattr(self, name) for name in ROW_INPUTS}
        return self._sharing_basis(Design(X, categorical, **rows))

    def with_linear_adjusters(self, columns: FloatArray) -> "Design":
        """The design with more adjusters (n, any), such as latent factors, which get only a slope each."""
        adjust = columns if self.adjust is None else np.hstack([self.adjust, columns])
        return self._sharing_basis(replace(self, adjust=adjust))

    def _sharing_basis(self, other: "Design") -> "Design":
        if other.adjust is not None:
            object.__setattr__(other, "_origin", self)
        return other

    def require(self, takes: Set[str]) -> None:
        """Raise `NotApplicable` if the rows have an input that is not among `takes`."""
        for name in self.given:
            if name in ROW_INPUTS and name not in takes:
                raise NotApplicable(f"cannot take {INPUTS[name]['noun']}", refused=name)

    def outcome_for(self, takes: Set[str], y: Outcome) -> Outcome:
        """`y` with this design's strata, or `NotApplicable` if it needs something not among `takes`."""
        y.require(takes)
        return y.stratified(self.strata)

    def _checked(self, name: str) -> Any:
        value, about = getattr(self, name), INPUTS[name]
        if about["per"] == WHOLE or (about["per"] == PAIR and callable(value)):
            return value
        array, (n, p) = _read_only(value, about["dtype"]), self.X.shape
        expected: tuple[int, ...] = {ROW: (n,), COLUMN: (p,), PAIR: (p, p), CELL: (n, p)}[about["per"]]
        if about["matrix"]:
            array = array[:, None] if array.ndim == 1 else array
            expected += array.shape[1:2]
        if array.shape != expected:
            raise InputError(
                f"{name} must have one entry for each {about['per']} of X, which is {n:,} x {p:,}, "
                f"but has shape {array.shape}"
            )
        return array


INPUTS = {each.name: each.metadata for each in fields(Design) if each.metadata}
ROW_INPUTS = frozenset(name for name, about in INPUTS.items() if about["per"] == ROW)
ORACLE_INPUTS = frozenset({"covariance", "density"})  # known only in a simulation
# What a fit can take if it uses only the outcome's loss, starts from `fixed`, and keeps subjects together.
ANY_LOSS = frozenset({"categorical", "adjust", "strata", "subject", *NEEDS})


def submatrix(matrix: np.ndarray, rows: IntArray | None, columns: IntArray | None = None) -> np.ndarray:
    """Some rows and columns, by default all, in at most one copy. A column-major matrix stays so."""
    if rows is None:
        return matrix if columns is None else matrix[:, columns]
    if columns is not None:
        return matrix.T[np.ix_(columns, rows)].T
    return matrix.T.take(np.arange(len(matrix))[rows], axis=1).T if np.isfortran(matrix) else matrix[rows]


def _read_only(values: Any, dtype: Any) -> np.ndarray:
    view = np.asarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view
