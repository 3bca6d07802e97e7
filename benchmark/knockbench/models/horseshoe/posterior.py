"""From a model matrix and an outcome to posterior draws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.data.columns import standardise, varies
from knockbench.errors import InputError, NotApplicable
from knockbench.models.horseshoe.chain import Chain, GaussianChain, Start
from knockbench.models.horseshoe.corrected import CorrectedChain
from knockbench.models.horseshoe.families import Family, Gaussian, Linked
from knockbench.models.horseshoe.hazards import OnOwnClock
from knockbench.models.horseshoe.prior import UNSHRUNK_SD, WIDE_SD, Horseshoe, Scales

MOST_VALUES = 250_000_000  # stored coefficient draws: 2 GB
MOST_GROUPS = 1000  # random intercepts move jointly, at a cubic cost: a draw then takes about 0.1 s
# Below this correlation, sweeps pass an effect between two columns quickly enough without a swap.
TWIN_CORRELATION = 0.8
TWINS = 3  # for each column: enough to connect a cluster, while the swaps cost no more than a few sweeps
BATCH = 500  # columns whose correlations are held at once


@dataclass(frozen=True)
class Run:
    """How long to sample. `warmup` and `draws` are for each chain."""

    chains: int
    draws: int
    warmup: int

    def __post_init__(self) -> None:
        for name in ("chains", "draws", "warmup"):
            check_count(name, getattr(self, name))


PILOT = Run(chains=1, draws=40, warmup=60)  # enough for a rough posterior mean


class Predictors:
    """The centred columns in the sampler's order, with all that can be shared between outcomes.

    `shrunk` marks the columns with the horseshoe prior. Each of `smooths` lists columns that share a normal
    prior of unknown width. The other columns must vary, and get a wide normal prior. Each of `groups`
    holds the rows' codes from 0, and each code gets a random intercept, whose column is not centred.
    """

    def __init__(
        self,
        X: FloatArray,
        shrunk: BoolArray,
        smooths: Sequence[IntArray] = (),
        groups: Sequence[IntArray] = (),
    ) -> None:
        self.n, self.p = X.shape
        ends = np.cumsum([self.p, *(codes.max() + 1 for codes in groups)])
        self.width = int(ends[-1])  # the coefficients and the random intercepts
        if self.width - self.p > MOST_GROUPS:
            raise NotApplicable(
                f"takes at most {MOST_GROUPS:,} random intercepts, not {self.width - self.p:,}"
            )
        self.shrunk, self.order = int(shrunk.sum()), np.argsort(~shrunk, kind="stable")
        self.positions = np.argsort(self.order)
        pools = [self.positions[smooth] for smooth in smooths] + list(starmap(np.arange, pairwise(ends)))
        self.smooths, self.pools = len(smooths), tuple(pool - self.shrunk for pool in pools)
        self.centre = np.where(varies(X), X.mean(axis=0), X[0])
        self.columns = np.zeros((self.width + 1, self.n))
        self.columns[: self.p] = (X - self.centre).T[self.order]
        for first, codes in zip(ends[:-1], groups, strict=True):
            self.columns[first + codes, np.arange(self.n)] = 1
        self.columns[-1] = 1  # the intercept's

    @cached_property
    def twins(self) -> IntArray:
        """Rows (j, k, sign): each shrunk column with its closest few, where they correlate strongly."""
        Z, found = standardise(self.columns[: self.shrunk].T), [np.empty((0, 3), dtype=np.intp)]
        for first in range(0, self.shrunk, BATCH):
            # Rounded, so that the columns' units cannot break a tie.
            correlation = (Z[:, first : first + BATCH].T @ Z / self.n).round(8)
            np.fill_diagonal(correlation[:, first:], 0)
            for j in np.flatnonzero((np.abs(correlation) > TWIN_CORRELATION).any(axis=1)):
                row = correlation[j]
                closest = np.argsort(-np.abs(row), kind="stable")[:TWINS]
                twins = [(first + j, k, np.sign(row[k])) for k in closest if abs(row[k]) > TWIN_CORRELATION]
                found.append(np.array(twins, np.intp))
        return np.concatenate(found)

    @cached_property
    def rotated(self) -> tuple[FloatArray, FloatArray | None]:
        """The columns in an orthonormal basis of their span, and that basis, if it saves rows."""
        if self.n <= len(self.columns):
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
    group_effect: FloatArray  # (..., random intercepts)
    group_sd: FloatArray  # (..., groupings)
    positive: FloatArray  # (p,): the probability that each coefficient is positive


def start_chain(predictors: Predictors, family: Family, prior: Horseshoe, rng: Rng) -> Chain:
    """A chain at zero coefficients and random scales."""
    columns = predictors.columns if family.has_intercept else predictors.columns[:-1]
    others = UNSHRUNK_SD / predictors.columns[predictors.shrunk : -1].std(axis=1)
    if family.has_intercept:
        others = np.append(others, prior.intercept_sd)
    # The scales start apart, so that R-hat can tell chains that have not met.
    for pool in predictors.pools:
        others[pool] = rng.uniform(0.1, 1)
    tau = Horseshoe().global_scale(predictors.n) * np.exp(rng.uniform(-1, 1))
    local = tau * np.abs(rng.standard_cauchy(predictors.shrunk))
    slab = rng.uniform(2, 8) if prior.kind == "regularised" else np.inf
    scales = Scales(local, tau, slab, others, predictors.pools, laplace=prior.kind == "laplace")
    start = Start(scales, prior.global_scale(predictors.n), predictors.twins, rng)
    if isinstance(family, Linked):
        return CorrectedChain(columns, family.likelihood(prior.intercept_sd), start, family.offset)
    assert isinstance(family, Gaussian)
    root, basis = predictors.rotated
    target = standardised = (family.values - family.centre) / family.unit
    remainder = 1e-12 * predictors.n  # without it, an exact fit would send sigma to zero
    if basis is not None:
        target = standardised @ basis
        remainder += np.sum((standardised - basis @ target) ** 2)
    return GaussianChain(root, target, remainder, predictors.n, start)


def _linear_predictor(predictors: Predictors, posterior: Posterior) -> FloatArray:
    """Its posterior mean for each row, less the intercept and any offset."""
    coef = np.concatenate((posterior.coef[..., predictors.order], posterior.group_effect), axis=-1)
    return coef.mean(axis=(0, 1)) @ predictors.columns[:-1]


def with_refined_clock(predictors: Predictors, family: Family, prior: Horseshoe, rng: Rng) -> Family:
    """The family itself, unless it runs on the data's own clock, which a short first fit then corrects."""
    if not isinstance(family, OnOwnClock):
        return family
    pilot = sample(predictors, family, replace(prior, intercept_sd=WIDE_SD), PILOT, rng)
    return family.given(_linear_predictor(predictors, pilot) + family.offset)


def sample(predictors: Predictors, family: Family, prior: Horseshoe, run: Run, rng: Rng) -> Posterior:
    """Run the chains one after another."""
    p, shape = predictors.p, (run.chains, run.draws)
    if run.chains * run.draws * predictors.width > MOST_VALUES:
        raise InputError(f"chains x draws x columns can be at most {MOST_VALUES:,}")
    coef, positive, rest = np.empty((*shape, predictors.width)), np.zeros(p), []
    # A proposal may overflow. Its density is then not finite, and it is refused.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        for draws in coef:
            chain = start_chain(predictors, family, prior, rng)
            chain.warm_up(run.warmup)
            for draw in draws:
                chain.step()
                draw[predictors.order], draw[p:] = chain.coef[:p], chain.coef[p : predictors.width]
                positive += chain.positive()[:p]
                scales, intercept = chain.scales, chain.coef[-1] if family.has_intercept else 0.0
                sds = [scales.others[pool[0]] for pool in scales.pools]
                rest.append([intercept, scales.tau, scales.slab**0.5, *sds, *chain.extras()])
    table = np.reshape(rest, (*shape, -1))
    if isinstance(family, Gaussian):
        coef *= family.unit
        table *= family.unit
        table[..., 0] += family.centre
    pool_sd, extras = np.split(table[..., 3:], [len(predictors.pools)], axis=-1)
    return Posterior(
        coef=coef[..., :p],
        intercept=table[..., 0],
        extras=extras,
        tau=table[..., 1],
        slab=table[..., 2],
        smooth_sd=pool_sd[..., : predictors.smooths],
        group_effect=coef[..., p:],
        group_sd=pool_sd[..., predictors.smooths :],
        positive=positive[predictors.positions] / np.prod(shape),
    )
