"""What every outcome type provides: a loss with its derivatives, and the traits that models ask about."""

from abc import ABC, abstractmethod
from collections.abc import Set
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.strata import Strata, matched_strata
from knockbench.errors import InputError, NotApplicable

# What an outcome may need of a method, with the words for it.
NEEDS = {"entry": "delayed entry", "multiclass": "a multiclass outcome", "ordinal": "an ordinal outcome"}


class Derivatives(NamedTuple):
    """A loss and its derivatives with respect to a linear predictor of shape (..., n)."""

    loss: FloatArray  # (...,): minus the log likelihood, summed over rows
    residual: FloatArray  # (..., n): minus the gradient
    curvature: FloatArray  # (..., n): the diagonal of the Hessian


class HessianRoot(NamedTuple):
    """The whole Hessian H of each fit, or a close upper bound on it, in a form that costs O(n) to apply.

    Visit the rows in `order` with a running mean m that starts at 0. Each row adds (scale (x - m))^2 to
    x'Hx, and then moves m by share (x - m). Where rows are independent, every share is 0.
    """

    order: IntArray  # (n,)
    scale: FloatArray  # (..., n), in that order
    share: FloatArray  # (..., n), in that order


class Outcome(ABC):
    """An outcome, whose type picks the loss.

    Methods work on a stack of fits at once: `eta` and `weights` have shape (..., n), and a weight
    of 0 leaves a row out, as cross-validation needs.
    """

    kind: ClassVar[str]
    scale: ClassVar[str] = ""  # that of the linear predictor, unless it is the outcome's own
    has_intercept: ClassVar[bool] = True
    has_dispersion: ClassVar[bool] = True  # whether tests and intervals estimate one from the residuals
    is_quadratic: ClassVar[bool] = False  # whether the loss is a sum of squares, whose Hessian never changes
    is_classes: ClassVar[bool] = False  # whether the values are classes, which columns can separate
    is_timed: ClassVar[bool] = False  # whether it has a `time` and an `event`
    overdisperses: ClassVar[bool] = False  # whether its variance is modelled as mean + excess * mean^2
    index: Any = None  # the row labels of a pandas input, so that a mismatch with X can be refused
    matched: Strata | None = None  # the small strata that its likelihood is conditional on

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def plain(self) -> Any:
        """What a user's plugin receives as y."""

    @property
    @abstractmethod
    def parts(self) -> list[FloatArray]:
        """The columns, each of shape (n,), that the outcome is made of."""

    @property
    def needs(self) -> frozenset[str]:
        """Those of `NEEDS` that a method must list in its `takes` to get this outcome."""
        return frozenset()

    def require(self, takes: Set[str]) -> None:
        """Raise `NotApplicable` if the outcome needs something that is not among `takes`."""
        if lacking := self.needs.difference(takes):
            raise NotApplicable(f"cannot take {NEEDS[min(lacking)]}", refused=min(lacking))

    @property
    def predictors(self) -> int:
        """How many linear predictors a row has. With several, `eta` has shape (..., predictors, n)."""
        return 1

    def one_at_a_time(self) -> list["Outcome"]:
        """Outcomes with one predictor each that together say the same: each class against the rest."""
        return [self]

    def is_same_within(self, subject: IntArray) -> bool:
        """Whether each subject's outcome is merely repeated in all its rows, for the codes `subject` (n,)."""
        first = np.unique(subject, return_index=True)[1][subject]
        return all(np.array_equal(part, part[first]) for part in self.parts)

    def stratified(self, strata: IntArray | None) -> "Outcome":
        """The outcome conditional on the codes `strata` (n,), unless `Design.fixed` has their dummies."""
        if (matched := matched_strata(strata)) is None:
            return self
        from knockbench.data.conditional import conditional

        return conditional(self, matched)

    @property
    def absorbed(self) -> int:
        """The degrees of freedom that `matched` strata take from an estimate of the dispersion."""
        return 0

    @abstractmethod
    def offset(self, weights: FloatArray) -> FloatArray:
        """The best constant predictor of each fit, with shape (...,)."""

    @abstractmethod
    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        """The weighted loss at `eta`, with its derivatives."""

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        """The Hessian of the weighted loss at `eta`, near enough to steer a solver."""
        scale = np.sqrt(self.derivatives(eta, weights).curvature)
        return HessianRoot(np.arange(len(self)), scale, np.zeros(scale.shape))

    def hessian_times(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        """HX, for X of shape (n, k) and the exact Hessian H of one fit."""
        return self.derivatives(eta, weights).curvature[:, None] * X

    def row_scores(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        """Each row's share of the scores of X (n, k), with its effect on anything that is profiled out."""
        return self.derivatives(eta, weights).residual[:, None] * X

    def count_law(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray | float] | None:
        """If it counts events: each row's mean (n,), and the `excess` in a variance mean + excess mean^2."""
        return None

    def null_fit(self) -> Derivatives:
        """The derivatives at the best constant predictor, on all rows."""
        ones = np.ones(len(self))
        return self.derivatives(self.offset(ones) * ones, ones)

    def standardised(self) -> tuple["Outcome", float]:
        """The outcome free of its units, and the unit of the linear predictor that this removes."""
        return self, 1.0

    def response(self) -> FloatArray:
        """One number a row, with shape (n,), for a regressor that knows only squared error."""
        return self.null_fit().residual

    def informative_rows(self) -> tuple[int, str]:
        """How many rows limit the number of coefficients that can be fitted, and what they are called."""
        return len(self), "rows"

    def boosting_step(
        self, rate: float, fitted: FloatArray, weights: FloatArray, curvature: FloatArray
    ) -> FloatArray:
        """The change in the linear predictor, given a learner's fit to the residual. All are (fits, n)."""
        return rate * fitted


def centred_root(curvature: FloatArray, strata: Strata | None = None) -> HessianRoot:
    """The root of sum(curvature (x - mean)^2), with a mean for each of any `strata`.

    It bounds the Hessian of a loss that ignores a constant.
    """
    if strata is None:
        order, totals = np.arange(curvature.shape[-1]), curvature.cumsum(axis=-1)
    else:
        order = strata.order
        curvature = curvature.take(order, axis=-1)
        totals = strata.running_sums(curvature)
    share = curvature / np.maximum(totals, 1e-300)
    return HessianRoot(order, np.sqrt(curvature * (1 - share)), share)


def row_labels(values: Any) -> Any:
    """The index of a pandas input, or None."""
    return values.index if hasattr(values, "iloc") else None


def as_column(what: str, values: ArrayLike) -> np.ndarray:
    """`values` with shape (n,), or an error about `what`."""
    column = np.asarray(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or not len(column):
        raise InputError(f"{what} must have one value a row, but has shape {column.shape}")
    if isinstance(values, np.ma.MaskedArray) and column.dtype.names is None and np.ma.is_masked(values):
        raise InputError(f"{what} is missing at position {np.ma.getmaskarray(values).argmax()}")
    return column


def as_labels(what: str, values: ArrayLike) -> np.ndarray:
    """`values` as numbers or text with shape (n,) and no gaps, or an error about `what`."""
    column = as_column(what, values)
    if column.dtype.kind in "biuf":
        as_numbers(what, column)
    elif column.dtype.kind not in "US":
        import pandas as pd

        if (missing := pd.isna(column)).any():
            raise InputError(f"{what} has missing values, the first at position {missing.argmax()}")
        return np.array(column.tolist())  # one type, so that they can be sorted
    return column


def as_numbers(what: str, values: ArrayLike) -> FloatArray:
    """`values` as finite floats with shape (n,), or an error about `what`."""
    column = as_column(what, values)
    try:
        numbers = column.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numeric: {error}") from None
    if not np.isfinite(numbers).all():
        row = np.flatnonzero(~np.isfinite(numbers))[0]
        raise InputError(f"{what} is missing or infinite at position {row}")
    return numbers
