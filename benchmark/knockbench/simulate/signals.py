"""Signals that sum the effects of single columns. Each is called as `signal(X, amplitude, rng)`."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_choice, check_count, check_share
from knockbench.data.columns import standardise, varies
from knockbench.errors import InputError
from knockbench.simulate.truth import Effect

SCALES = ("coefficient", "root_n", "sd", "snr", "r2")
_SHAPES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "linear": lambda x: x,
    "squared": np.square,
    "bump": lambda x: np.exp(-(x**2)),
}


@dataclass(frozen=True)
class Planted:
    """A sum of the effects of k columns.

    Parameters
    ----------
    k : int
    shape : {"linear", "squared", "bump"}
        b x, b x^2 or b exp(-x^2). A column with two values always enters linearly, and a categorical one by
        a random effect of each level, with unit variance.
    signs : {"random", "same", "alternating"}
    normal_scores : bool
        Take each column's standardised normal scores for x, so that an amplitude means the same in any table.
    confounding : float
        The coefficient of each adjustment covariate, if the data have any.
    standardised : bool
        Take each column with mean 0 and variance 1 for x.
    support : "random", "spaced" or a list of k positions
        "spaced" takes the last column of each of k equal stretches.
    support_seed : int, optional
        Keeps the columns, their signs and their sizes the same in every replication.
    density : float, optional
        The share of the columns that are true, in place of k.
    k_spread : int
        The number of true columns is uniform from k - k_spread to k + k_spread.
    sizes : "equal", "normal", "uniform" or a list of k numbers
        Multiplies each effect by 1, the size of a standard normal, uniform on 0 to 2, or as given.
    scale : {"coefficient", "root_n", "sd", "snr", "r2"}
        The amplitude is b; b sqrt(n); the signal's standard deviation; its variance over the noise's; or its
        share of the two together. An outcome that has no `noise` counts as having a noise of 1.
    amplitude_spread : float
        Each data set's amplitude is uniform within this share of the given one.
    baseline_spread : float
        The standard deviation of a random effect of each subject, stratum and adjustment covariate.
    """

    k: int
    shape: str = "linear"
    signs: str = "random"
    normal_scores: bool = False
    confounding: float = 0.0
    _: KW_ONLY
    standardised: bool = False
    support: str | Sequence[int] = "random"
    support_seed: int | None = None
    density: float | None = None
    k_spread: int = 0
    sizes: str | Sequence[float] = "equal"
    scale: str = "coefficient"
    amplitude_spread: float = 0.0
    baseline_spread: float = 0.0

    def __post_init__(self) -> None:
        check_count("k", self.k, 0)
        check_choice("shape", self.shape, _SHAPES)
        check_choice("signs", self.signs, ("random", "same", "alternating"))
        check_choice("normal_scores", self.normal_scores, (False, True))
        check_between("confounding", self.confounding)
        check_choice("standardised", self.standardised, (False, True))
        check_count("k_spread", self.k_spread, 0)
        check_between("k_spread", self.k_spread, 0, self.k, closed=True)
        check_choice("scale", self.scale, SCALES)
        check_between("amplitude_spread", self.amplitude_spread, 0, 1, closed=True)
        check_between("baseline_spread", self.baseline_spread, 0, closed=True)
        if self.support_seed is not None:
            check_count("support_seed", self.support_seed, 0)
        if self.density is not None:
            check_share("density", self.density)
            if self.k_spread:
                raise InputError("give density or k_spread, not both")
        if self._is_listed("support", ("random", "spaced"), self.k + self._others):
            check_positions("support", self.support)
        if self._is_listed("sizes", ("equal", "normal", "uniform"), self.k):
            for size in self.sizes:
                check_between("each of sizes", size, 0)

    def check_room(self, p: int) -> None:
        """Refuse covariates with too few columns."""
        most = self._usual_count(p) + self.k_spread
        if most + self._others > p:
            others = f" and {self._others} prognostic markers" if self._others else ""
            raise InputError(f"k = {most} signals{others} do not fit in p = {p} columns")
        if not isinstance(self.support, str):
            check_positions("support", self.support, p)

    def __call__(
        self,
        X: FloatArray,
        amplitude: float,
        rng: Rng,
        categorical: BoolArray | None = None,
        adjust: FloatArray | None = None,
        subject: IntArray | None = None,
        strata: IntArray | None = None,
        outcome_noise: float = 1.0,
    ) -> Effect:
        own = self._own(rng)
        total, truth, signs = self._effect(X, self._support(X, own), categorical, own)
        eta = self._coefficient(total, amplitude, outcome_noise, rng) * total
        if adjust is not None:
            eta = eta + self.confounding * adjust.sum(axis=1)
        if self.baseline_spread:
            eta = eta + self.baseline_spread * _baselines(len(X), adjust, subject, strata, rng)
        return Effect(eta, truth, signs * int(np.sign(amplitude)))

    @property
    def _others(self) -> int:
        """How many columns have an effect without being true."""
        return 0

    def _is_listed(self, key: str, names: Sequence[str], length: int) -> bool:
        """Whether a setting is a list, after checking that it is a known name or a list of this length."""
        value = getattr(self, key)
        if not isinstance(value, list | tuple | np.ndarray):
            check_choice(f"{key}, unless it is a list,", value, names)
            return False
        if self.density is not None or self.k_spread:
            raise InputError(f"a list for {key} fixes k, so it cannot go with density or k_spread")
        if len(value) != length:
            raise InputError(f"{key} lists {len(value)} values for {length} columns: set k to match")
        return True

    def _own(self, rng: Rng) -> Rng:
        return rng if self.support_seed is None else np.random.default_rng(self.support_seed)

    def _usual_count(self, p: int) -> int:
        return self.k if self.density is None else max(1, int(round(self.density * p, 6)))

    def _count(self, p: int, rng: Rng) -> int:
        spread = int(rng.integers(-self.k_spread, self.k_spread + 1)) if self.k_spread else 0
        return self._usual_count(p) + spread + self._others

    def _support(self, X: FloatArray, rng: Rng) -> IntArray:
        """The columns that get an effect. Only a subset of a table's rows can make one constant."""
        p = X.shape[1]
        self.check_room(p)
        if not isinstance(self.support, str):
            return np.array(self.support, dtype=np.intp)
        size = self._count(p, rng)
        if self.support == "spaced":
            return np.arange(1, size + 1) * p // max(size, 1) - 1
        support = rng.permutation(p)
        if not varies(X.take(support[:size], axis=1)).all():
            support = support[varies(X)[support]]
            self.check_room(len(support))
        return support[:size]

    def _effect(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> Effect:
        """The signal at a coefficient of 1."""
        terms, directed = self._terms(X, columns, categorical, rng)
        weights = self._weights(len(columns), rng)
        total = terms @ weights
        return Effect(total, columns, np.where(directed, np.sign(weights), 0).astype(np.intp))

    def _terms(
        self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng
    ) -> tuple[FloatArray, BoolArray]:
        """Each column's effect, with shape (n, k), and whether it rises with the column."""
        terms = X[:, columns]
        if self.normal_scores and len(columns):
            terms = standard_scores(terms)
        elif self.standardised:
            terms = standardise(terms)
        # An even function of a balanced binary column's scores would be constant.
        two_valued = ~((terms > terms.min(axis=0)) & (terms < terms.max(axis=0))).any(axis=0)
        terms = np.where(two_valued, terms, _SHAPES[self.shape](terms))
        coded = np.zeros(len(columns), dtype=bool) if categorical is None else categorical[columns]
        for place in np.flatnonzero(coded):
            levels, level = np.unique(X[:, columns[place]], return_inverse=True)
            terms[:, [place]] = standardise(rng.standard_normal(len(levels))[level, None])
        return terms, (two_valued | (self.shape == "linear")) & ~coded

    def _weights(self, k: int, rng: Rng) -> FloatArray:
        """Each effect's sign times its size."""
        random = np.where(rng.random(k) < 0.5, -1.0, 1.0)
        signs = {"random": random, "same": np.ones(k), "alternating": np.resize([1.0, -1.0], k)}[self.signs]
        if not isinstance(self.sizes, str):
            return signs * np.asarray(self.sizes)
        if self.sizes == "normal":
            return signs * np.abs(rng.standard_normal(k))
        return signs * rng.uniform(0, 2, k) if self.sizes == "uniform" else signs

    def _coefficient(self, total: FloatArray, amplitude: float, noise: float, rng: Rng) -> float:
        """What multiplies the signal `total` (n,) to give it the amplitude."""
        if self.amplitude_spread:
            amplitude *= rng.uniform(1 - self.amplitude_spread, 1 + self.amplitude_spread)
        if self.scale in ("coefficient", "root_n"):
            return amplitude / np.sqrt(len(total)) if self.scale == "root_n" else amplitude
        if amplitude == 0 or np.ptp(total) == 0:
            return 0.0
        if self.scale == "sd":
            return float(amplitude / total.std())
        check_between(f"with scale {self.scale}, the noise", noise, 0)
        check_between(
            f"with scale {self.scale}, the amplitude", amplitude, 0, 1 if self.scale == "r2" else np.inf
        )
        ratio = amplitude / (1 - amplitude) if self.scale == "r2" else amplitude
        return float(noise * np.sqrt(ratio) / total.std())


def standard_scores(X: FloatArray) -> FloatArray:
    """Each column's normal scores, with mean 0 and variance 1."""
    from knockbench.data.ranks import normal_scores, rank_range

    return standardise(normal_scores(*rank_range(X.T)).T)


def check_positions(name: str, positions: Sequence[object], p: int | None = None) -> None:
    """Refuse a list that does not hold different positions among p columns."""
    for position in positions:
        check_count(f"each position of {name}", position, 0)
        if p is not None:
            check_between(f"each position of {name}", position, 0, p - 1, closed=True)
    if len(set(positions)) < len(positions):
        raise InputError(f"{name} lists a position twice")


def _baselines(
    n: int, adjust: FloatArray | None, subject: IntArray | None, strata: IntArray | None, rng: Rng
) -> FloatArray:
    """The sum, with shape (n,), of a standard normal effect of each adjuster, subject and stratum."""
    total = np.zeros(n) if adjust is None else adjust @ rng.standard_normal(adjust.shape[1])
    for codes in (subject, strata):
        if codes is not None:
            total += rng.standard_normal(codes.max() + 1)[codes]
    return total
