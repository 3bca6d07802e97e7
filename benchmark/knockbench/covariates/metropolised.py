"""Metropolised knockoffs of a Markov chain with a known density (Bates et al. 2020).

Column j takes one multiple-try Metropolis step, which is reversible for the law w of x_j given the other
columns and all earlier proposals and decisions. The candidates around a point x are x ± t, ..., x ± m t, and
S(x) is the sum of w over them. A candidate x* is proposed with chance w(x*) / S(x), and becomes the knockoff
with chance gamma min(1, S(x) / S(x*)). Otherwise the knockoff is x.

In a chain, w(u) = link(x_j-1, u) link(u, x_j+1) M(u), where M(u) is the chance that step j - 1 would have
gone as it did, had x_j been u. No earlier step depends on x_j, so the cost is linear in p.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_between, check_count
from knockbench.contract.protocols import CovariateModel, Draw, FittedCovariates
from knockbench.covariates.choices import Choose, at_random
from knockbench.data.design import Design
from knockbench.errors import InputError, NotApplicable

_GAMMA = 0.999  # below 1, so that a rejection is possible whatever the next column's value
_FLOOR = 1e-100  # stands for a weight of zero, so that no ratio is 0 / 0


@dataclass(frozen=True)
class ChainDensity:
    """The true density of a row whose columns form a Markov chain, for `Design.density`.

    Parameters
    ----------
    link : function
        `link(j, previous, value)` is the density of column j at `value`, given that column j - 1 is
        `previous`, up to a constant factor. Its arrays broadcast. For j = 0, `previous` is 0.
    spread : float, or array of shape (p,)
        About the standard deviation of a column given all others. It affects the power, but not the FDR.
    """

    link: Callable[[int, FloatArray, FloatArray], FloatArray]
    spread: float | FloatArray = 1.0


@dataclass(frozen=True)
class MetropolisedSampler(CovariateModel):
    """Exact knockoffs from the `ChainDensity` of a simulation, which makes a method an oracle.

    Parameters
    ----------
    tries : int
        Candidates on each side of a value.
    step : float
        The distance between candidates, in units of the density's `spread`.
    """

    tries: int = 2
    step: float = 1.5

    takes = frozenset({"density"})
    several_copies = False
    description = "Metropolis steps on the true density of the covariates"
    references = ("Bates, Candès, Janson and Wang (2020), Journal of the American Statistical Association",)

    def __post_init__(self) -> None:
        check_count("tries", self.tries)
        check_between("step", self.step, 0)

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        density, p = design.density, design.X.shape[1]
        if density is None:
            raise NotApplicable("needs the true density of columns that all vary and differ")
        if not isinstance(density, ChainDensity):
            raise InputError(f"density must be a ChainDensity, not {type(density).__name__}")
        spread = np.asarray(density.spread, dtype=float)
        if spread.shape not in ((), (p,)) or not np.all(np.isfinite(spread) & (spread > 0)):
            raise InputError(
                f"the density's spread must be a positive number, or one for each of {p} columns"
            )
        return _Chain(design.X, density, np.full(p, self.step * spread), self.tries)


@dataclass(frozen=True)
class _Chain(FittedCovariates):
    X: FloatArray
    density: ChainDensity
    steps: FloatArray
    tries: int

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        return lambda rng: metropolise(self.X, self.density, self.steps, self.tries, at_random(rng))[None]


def metropolise(
    X: FloatArray, density: ChainDensity, steps: FloatArray, tries: int, choose: Choose
) -> FloatArray:
    """Knockoffs of X (n, p), with candidates `steps` (p,) apart."""
    (n, p), here = X.shape, 2 * tries
    rows, offsets = np.arange(n), np.arange(-here, here + 1)  # a grid that holds every candidate's candidates
    distance = np.abs(offsets[:, None] - offsets)
    around = ((distance > 0) & (distance <= tries)).astype(float)
    candidates = np.flatnonzero(around[here])

    def grid(j: int) -> FloatArray:
        return X[:, j] + steps[j] * offsets[:, None]

    knockoffs = np.empty((n, p))
    past = _link(density, 0, np.zeros(n), grid(0))  # w on the grid, without its link to the next column
    for j in range(p):
        # The axes are this column's grid, the next one's, and the rows. The real next value is at `here`.
        if j + 1 < p:
            onward = _link(density, j + 1, grid(j)[:, None], grid(j + 1))
        else:
            onward = np.ones((len(offsets), len(offsets), n))
        w = np.maximum(past / past.max(axis=0), _FLOOR)[:, None] * onward
        proposed = candidates[choose(w[candidates, here])]
        total = w[candidates].sum(axis=0)
        accepting = _GAMMA * np.minimum(1, total / np.einsum("un,uvn->vn", around[:, proposed], w))
        accepted = choose(np.array([1 - accepting[here], accepting[here]])) == 1
        knockoffs[:, j] = X[:, j] + steps[j] * offsets[proposed] * accepted
        as_it_went = w[proposed, :, rows].T / total * np.where(accepted, accepting, 1 - accepting)
        past = onward[here] * as_it_went
    return knockoffs


def _link(density: ChainDensity, j: int, previous: FloatArray, value: FloatArray) -> FloatArray:
    weights = np.broadcast_to(
        density.link(j, previous, value), np.broadcast_shapes(previous.shape, value.shape)
    )
    if not 0 <= weights.min() <= weights.max() < np.inf:
        raise InputError(f"the density's link must be finite and not negative, but is not so for column {j}")
    return np.maximum(weights, _FLOOR)
