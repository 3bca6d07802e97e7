"""Signals. Each is called as `signal(X, amplitude, rng)` and gives a predictor and the true columns."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_choice, check_count
from knockbench.data.columns import standardise, varies
from knockbench.errors import InputError


@dataclass(frozen=True)
class Planted:
    """A sum of equally strong effects of k random columns.

    Parameters
    ----------
    shape
        "linear" for b x, or "squared" for b x^2. A column with two values always enters linearly, and a
        categorical one by a random effect of each level, with unit variance.
    signs
        "random" or "same".
    normal_scores
        Take each column's standardised normal scores for x, so that an amplitude means the same in any table.
    confounding
        The coefficient of each adjustment covariate, if the data have any.
    """

    k: int
    shape: str = "linear"
    signs: str = "random"
    normal_scores: bool = False
    confounding: float = 0.0

    def __post_init__(self) -> None:
        check_count("k", self.k, 0)
        check_choice("shape", self.shape, ("linear", "squared"))
        check_choice("signs", self.signs, ("random", "same"))
        check_choice("normal_scores", self.normal_scores, (False, True))
        check_between("confounding", self.confounding)

    def check_room(self, p: int) -> None:
        """Refuse covariates with too few columns."""
        if self.k > p:
            raise InputError(f"k = {self.k} signals do not fit in p = {p} columns")

    def __call__(
        self,
        X: FloatArray,
        amplitude: float,
        rng: Rng,
        categorical: BoolArray | None = None,
        adjust: FloatArray | None = None,
    ) -> tuple[FloatArray, IntArray]:
        support = self._support(X, self.k, rng)
        eta = amplitude * self._sum(X, support, categorical, rng)
        return (eta if adjust is None else eta + self.confounding * adjust.sum(axis=1)), support

    def _support(self, X: FloatArray, size: int, rng: Rng) -> IntArray:
        """Random columns that vary. Only a subset of a table's rows can make one constant."""
        support = rng.permutation(X.shape[1])
        if not varies(X[:, support[:size]]).all():
            support = support[varies(X)[support]]
        self.check_room(len(support))
        return support[:size]

    def _sum(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> FloatArray:
        terms = X[:, columns]
        if self.normal_scores and len(columns):
            from knockbench.data.ranks import normal_scores, rank_range

            terms = standardise(normal_scores(*rank_range(terms.T)).T)
        if self.shape == "squared":  # the square of a balanced binary column's scores would be constant
            inner = (terms > terms.min(axis=0)) & (terms < terms.max(axis=0))
            terms = np.where(inner.any(axis=0), terms**2, terms)
        for place in np.flatnonzero(categorical[columns]) if categorical is not None else ():
            levels, level = np.unique(X[:, columns[place]], return_inverse=True)
            terms[:, [place]] = standardise(rng.standard_normal(len(levels))[level, None])
        signs = np.where(rng.random(len(columns)) < 0.5, -1.0, 1.0)
        return terms @ signs if self.signs == "random" else terms.sum(axis=1)


@dataclass(frozen=True)
class Predictive(Planted):
    """k markers whose slopes differ between the arms by the amplitude. Only these are true.

    A further `prognostic` markers have a slope of `prognostic_effect` in both arms.
    """

    prognostic: int = 10
    prognostic_effect: float = 0.5
    treatment_effect: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("prognostic", self.prognostic, 0)
        check_between("prognostic_effect", self.prognostic_effect)
        check_between("treatment_effect", self.treatment_effect)

    def check_room(self, p: int) -> None:
        if self.k + self.prognostic > p:
            raise InputError(f"k = {self.k} and {self.prognostic} prognostic markers do not fit in p = {p}")

    def __call__(  # type: ignore[override]
        self,
        X: FloatArray,
        amplitude: float,
        rng: Rng,
        categorical: BoolArray | None = None,
        treatment: FloatArray | None = None,
    ) -> tuple[FloatArray, IntArray]:
        if treatment is None:
            raise InputError("a predictive signal needs covariates with a treatment, such as trial")
        predictive, prognostic = np.split(self._support(X, self.k + self.prognostic, rng), [self.k])
        baseline = self.prognostic_effect * self._sum(X, prognostic, categorical, rng)
        benefit = self.treatment_effect + amplitude * self._sum(X, predictive, categorical, rng)
        return baseline + (treatment - 0.5) * benefit, predictive
