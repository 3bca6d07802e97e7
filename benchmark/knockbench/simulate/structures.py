"""Signals that are not a plain sum over random columns. Each is called as `signal(X, amplitude, rng)`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_choice, check_count, check_share
from knockbench.data.columns import standardise, varies
from knockbench.errors import InputError
from knockbench.simulate.signals import Planted, check_positions, standard_scores
from knockbench.simulate.truth import Effect

_LINKS = {"exp": np.exp, "tanh": np.tanh, "square": np.square, "sine": np.sin}
_RISING = ("exp", "tanh")


@dataclass(frozen=True)
class Interacting(Planted):
    """Products of pairs of the k columns, beside their own effects. An odd column out pairs with the first.

    Parameters
    ----------
    pair, main : float
        The weights of each product and of each column's own effect. The other keys are `Planted`'s.
    """

    pair: float = 0.7
    main: float = 0.4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("pair", self.pair)
        check_between("main", self.main)
        if self.pair == self.main == 0:
            raise InputError("pair and main cannot both be 0; for no signal, set k = 0")

    def _effect(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> Effect:
        terms, _ = self._terms(X, columns, categorical, rng)
        k = len(columns)
        first = np.arange((k + 1) // 2)
        products = terms[:, first] * terms[:, (first + len(first)) % max(k, 1)]
        total = self.pair * products.sum(axis=1) + self.main * terms @ self._weights(k, rng)
        return Effect(total, columns, np.zeros(k, np.intp))


@dataclass(frozen=True)
class SingleIndex(Planted):
    """A function of the standardised sum of the k columns' effects.

    Parameters
    ----------
    link : {"exp", "tanh", "square", "sine"}
        The function. The other keys are `Planted`'s.
    """

    link: str = "exp"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("link", self.link, _LINKS)

    def _effect(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> Effect:
        total, _, signs = super()._effect(X, columns, categorical, rng)
        index = standardise(total[:, None])[:, 0]
        return Effect(_LINKS[self.link](index), columns, signs if self.link in _RISING else 0 * signs)


@dataclass(frozen=True)
class Module(Planted):
    """A random half of the 2k columns that correlate most with a random hub, all pulling the hub's way.

    Its keys are `Planted`'s, but the correlations decide the `support` and turn the `signs`.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.support, str) or self.support != "random" or self.support_seed is not None:
            raise InputError(
                "a module's columns follow from the correlations, so its support cannot be fixed"
            )

    def _effect(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> Effect:
        if not len(columns):
            return super()._effect(X, columns, categorical, rng)
        live = np.flatnonzero(varies(X))
        scores = standard_scores(X[:, live])
        closeness = scores.T @ scores[:, rng.integers(len(live))]
        k = len(columns)
        members = rng.permutation(np.argsort(-np.abs(closeness), kind="stable")[: 2 * k])[:k]
        terms, directed = self._terms(X, live[members], categorical, rng)
        weights = np.where(closeness[members] < 0, -1, 1) * self._weights(k, rng)
        return Effect(terms @ weights, live[members], np.where(directed, np.sign(weights), 0).astype(np.intp))


@dataclass(frozen=True)
class Polygenic(Planted):
    """k large effects on a background of many small ones. The background's columns are true too.

    Parameters
    ----------
    background : float
        The share of the other columns that have a small, normal effect.
    background_variance : float
        The variance of their sum, where that of the k large effects is 1. The other keys are `Planted`'s.
    """

    background: float = 0.3
    background_variance: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("background", self.background)
        check_between("background_variance", self.background_variance, 0)

    def _effect(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> Effect:
        large = super()._effect(X, columns, categorical, rng)
        others = np.setdiff1d(np.flatnonzero(varies(X)), columns)
        small = rng.permutation(others)[: round(self.background * len(others))]
        terms, directed = self._terms(X, small, categorical, rng)
        weights = rng.standard_normal(len(small))
        sums = standardise(np.column_stack([large.eta, terms @ weights]))
        signs = np.where(directed, np.sign(weights), 0).astype(np.intp)
        total = sums[:, 0] + np.sqrt(self.background_variance) * sums[:, 1]
        return Effect(total, np.concatenate([columns, small]), np.concatenate([large.signs, signs]))


@dataclass(frozen=True)
class Predictive(Planted):
    """k markers whose slopes differ between the arms by the amplitude. Only these are true.

    With more than two arms, the markers act in turn in the second arm, the third and so on. A list for
    `support` names the k markers and then the prognostic ones. The other keys are `Planted`'s.

    Parameters
    ----------
    prognostic : int
        Further markers, which have the same effect in all arms.
    prognostic_effect, treatment_effect : float
        Their slope, and the treatment's mean effect.
    prognostic_link : {"identity", "exp"}
        A function of the prognostic markers' sum.
    centred : bool
        Whether a predictive marker's slopes average 0 over the arms. Otherwise its slope in the first is 0.
    """

    prognostic: int = 10
    prognostic_effect: float = 0.5
    treatment_effect: float = 0.5
    prognostic_link: str = "identity"
    centred: bool = True

    def __post_init__(self) -> None:
        check_count("prognostic", self.prognostic, 0)
        super().__post_init__()
        check_between("prognostic_effect", self.prognostic_effect)
        check_between("treatment_effect", self.treatment_effect)
        check_choice("prognostic_link", self.prognostic_link, ("identity", "exp"))
        check_choice("centred", self.centred, (False, True))
        if not isinstance(self.sizes, str):
            raise InputError("the sizes of a predictive signal must be equal, normal or uniform")

    @property
    def _others(self) -> int:
        return self.prognostic

    def __call__(  # type: ignore[override]
        self,
        X: FloatArray,
        amplitude: float,
        rng: Rng,
        categorical: BoolArray | None = None,
        treatment: FloatArray | None = None,
        outcome_noise: float = 1.0,
    ) -> Effect:
        if treatment is None:
            raise InputError("a predictive signal needs covariates with a treatment, such as trial")
        own = self._own(rng)
        support = self._support(X, own)
        predictive, prognostic = np.split(support, [len(support) - self.prognostic])
        eta = self.prognostic_effect * self._effect(X, prognostic, categorical, own).eta
        if self.prognostic_link == "exp":
            eta = np.exp(eta)
        arms = np.unique(treatment)
        for turn, arm in enumerate(arms[1:]):
            total = self._effect(X, predictive[turn :: len(arms) - 1], categorical, own).eta
            benefit = self.treatment_effect + self._coefficient(total, amplitude, outcome_noise, rng) * total
            eta = eta + ((treatment == arm) - (1 / len(arms) if self.centred else 0)) * benefit
        return Effect(eta, predictive, np.zeros(len(predictive), np.intp))


@dataclass(frozen=True)
class Coefficients:
    """Linear effects that are given: column j has the coefficient unit (amplitude slope_j + offset_j).

    A column is true if its coefficient is not 0.

    Parameters
    ----------
    support : list of k positions
    slopes, offsets : lists of k numbers
        Either may be left out, and is then 0. Offsets alone fix the coefficients, whatever the amplitude.
    unit : float
    """

    support: Sequence[int]
    slopes: Sequence[float] | None = None
    offsets: Sequence[float] | None = None
    unit: float = 1.0

    def __post_init__(self) -> None:
        if self.slopes is None and self.offsets is None:
            raise InputError("given coefficients need slopes, offsets or both")
        for name in ("support", "slopes", "offsets"):
            values = getattr(self, name)
            if values is None and name != "support":
                continue
            if np.ndim(values) != 1 or len(values) != len(self.support):
                raise InputError(f"{name} must be a list with one number for each true column")
            for value in values:
                check_between(f"each of {name}", value)
        check_positions("support", self.support)
        check_between("unit", self.unit, 0)

    def check_room(self, p: int) -> None:
        """Refuse covariates with too few columns."""
        check_positions("support", self.support, p)

    def __call__(self, X: FloatArray, amplitude: float, rng: Rng) -> Effect:
        self.check_room(X.shape[1])
        columns = np.array(self.support, dtype=np.intp)
        slopes, offsets = (
            np.zeros(len(columns)) if each is None else np.asarray(each)
            for each in (self.slopes, self.offsets)
        )
        beta = self.unit * (amplitude * slopes + offsets)
        return Effect(X[:, columns] @ beta, columns[beta != 0], np.sign(beta[beta != 0]).astype(np.intp))
