"""From a model matrix and an outcome to posterior draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.data.columns import standardise, varies
from knockbench.errors import InputError
from knockbench.models.horseshoe.chain import Chain, GaussianChain, Start
from knockbench.models.horseshoe.corrected import CorrectedChain
from knockbench.models.horseshoe.families import Family, Gaussian, Linked
from knockbench.models.horseshoe.prior import UNSHRUNK_SD, Horseshoe, Scales

MOST_VALUES = 250_000_000  # stored coefficient draws: 2 GB


@dataclass(frozen=True)
class Run:
    """How long to sample. `warmup` and `draws` are for each chain."""

    chains: int
    draws: int
    warmup: int

    def __post_init__(self) -> None:
        for name in ("chains", "draws", "warmup"):
            check_count(name, getattr(self, name))


class Predictors:
    """The centred columns in the sampler's order, with all that can be shared between outcomes.

    `shrunk` marks the columns with the horseshoe prior. Each of `smooths` lists columns that share a normal
    prior of unknown width. The other columns must vary, and get a wide normal prior.
    """

    def __init__(self, X: FloatArray, shrunk: BoolArray, smooths: Sequence[IntArray] = ()) -> None:
        self.n, self.p = X.shape
        self.shrunk, self.order = int(shrunk.sum()), np.argsort(~shrunk, kind="stable")
        self.positions = np.argsort(self.order)
        self.smooths = tuple(self.positions[smooth] - self.shrunk for smooth in smooths)
        self.centre = np.where(varies(X), X.mean(axis=0), X[0])
        self.columns = np.ones((self.p + 1, self.n))  # the last is the intercept's
        self.columns[:-1] = (X - self.centre).T[self.order]

    @cached_property
    def twins(self) -> IntArray:
        """Rows (j, k, sign): each shrunk column with its three closest, where they correlate beyond 0.8."""
        Z, found = standardise(self.columns[: self.shrunk].T), [np.empty((0, 3), dtype=np.intp)]
        for first in range(0, self.shrunk, 500):
            # Rounded, so that the columns' units cannot break a tie.
            correlation = (Z[:, first : first + 500].T @ Z / self.n).round(8)
            np.fill_diagonal(correlation[:, first:], 0)
            for j in np.flatnonzero((np.abs(correlation) > 0.8).any(axis=1)):
                row = correlation[j]
                closest = np.argsort(-np.abs(row), kind="stable")[:3]
                found.append(
                    np.array([(first + j, k, np.sign(row[k])) for k in closest if abs(row[k]) > 0.8], np.intp)
                )
        return np.concatenate(found)

    @cached_property
    def rotated(self) -> tuple[FloatArray, FloatArray | None]:
        """The columns in an orthonormal basis of their span, and that basis, if it saves rows."""
        if self.n <= self.p + 1:
            return self.columns, None
        basis, triangle = np.linalg.qr(self.columns.T)
        return np.ascontiguousarray(triangle.T), basis


@dataclass(frozen=True)
class Posterior:
    """Draws on the outcome's scale. Every array but `positive` starts with (chains, draws)."""

    coef: FloatArray  # (..., p)
    intercept: FloatArray  # at the columns' means; zero in a family that has none
    extras: FloatArray  # (..., q)
    tau: FloatArray
    slab: FloatArray  # c
    smooth_sd: FloatArray  # (..., smooth terms)
    positive: FloatArray  # (p,): the probability that each coefficient is positive


def start_chain(predictors: Predictors, family: Family, prior: Horseshoe, rng: Rng) -> Chain:
    """A chain at zero coefficients and random scales."""
    columns = predictors.columns[: predictors.p + family.has_intercept]
    others = UNSHRUNK_SD / predictors.columns[predictors.shrunk : -1].std(axis=1)
    if family.has_intercept:
        others = np.append(others, prior.intercept_sd)
    for smooth in predictors.smooths:
        others[smooth] = rng.uniform(0.1, 1)
    tau = Horseshoe().global_scale(predictors.n) * np.exp(rng.uniform(-1, 1))
    local = tau * np.abs(rng.standard_cauchy(predictors.shrunk))
    slab = rng.uniform(2, 8) if prior.kind == "regularised" else np.inf
    scales = Scales(local, tau, slab, others, predictors.smooths)
    start = Start(scales, prior.global_scale(predictors.n), predictors.twins, rng)
    if isinstance(family, Linked):
        return CorrectedChain(columns, family.likelihood(prior.intercept_sd), start)
    assert isinstance(family, Gaussian)
    (root, basis), target = predictors.rotated, family.standardised
    remainder = 1e-12 * predictors.n  # without it, an exact fit would send sigma to zero
    if basis is not None:
        target = family.standardised @ basis
        remainder += np.sum((family.standardised - basis @ target) ** 2)
    return GaussianChain(root, target, remainder, predictors.n, start)


def sample(predictors: Predictors, family: Family, prior: Horseshoe, run: Run, rng: Rng) -> Posterior:
    """Run the chains one after another."""
    p, shape = predictors.p, (run.chains, run.draws)
    if family.n != predictors.n:
        raise InputError(f"X has {predictors.n} rows but the outcome has {family.n}")
    if run.chains * run.draws * p > MOST_VALUES:
        raise InputError(f"chains x draws x columns can be at most {MOST_VALUES:,}")
    coef, positive, rest = np.empty((*shape, p)), np.zeros(p), []
    # A proposal may overflow. Its density is then not finite, and it is refused.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        for draws in coef:
            chain = start_chain(predictors, family, prior, rng)
            chain.warm_up(run.warmup)
            for draw in draws:
                chain.step()
                draw[predictors.order] = chain.coef[:p]
                positive += chain.positive()[:p]
                scales, intercept = chain.scales, chain.coef[-1] if family.has_intercept else 0.0
                smooth_sd = [scales.others[smooth[0]] for smooth in scales.smooths]
                rest.append([intercept, scales.tau, scales.slab**0.5, *smooth_sd, *chain.extras()])
    table = np.reshape(rest, (*shape, -1))
    if isinstance(family, Gaussian):
        coef *= family.unit
        table *= family.unit
        table[..., 0] += family.centre
    split = 3 + len(predictors.smooths)
    return Posterior(
        coef=coef,
        intercept=table[..., 0],
        extras=table[..., split:],
        tau=table[..., 1],
        slab=table[..., 2],
        smooth_sd=table[..., 3:split],
        positive=positive[predictors.positions] / np.prod(shape),
    )
