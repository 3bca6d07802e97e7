"""Geweke's (2004) idea with independent replicates.

Parameters from the prior and an outcome from them are a draw from the posterior. A right sampler keeps that
joint distribution, so no statistic of parameters and outcome changes in expectation over its steps.
"""

import math

import numpy as np
import pytest
from scipy.special import expit

from knockbench.models.horseshoe import likelihoods, prior
from knockbench.models.horseshoe.chain import GaussianChain, Start
from knockbench.models.horseshoe.corrected import CorrectedChain
from knockbench.models.horseshoe.hazards import PiecewiseExponential

N, SHRUNK, GLOBAL_SCALE, CUTS = 12, 5, 0.3, np.array([0.5])
TWINS = np.array([[0, 1, -1], [1, 0, -1], [1, 2, 1]])
LIMIT = 4.0  # standard errors; about 100 statistics are tested


def design():
    """Rows: five shrunk columns, two of a smooth term, and the intercept."""
    columns = np.random.default_rng(1).normal(size=(8, N)) * 0.6
    columns[1] = 0.3 * columns[1] - columns[0]
    columns[5:7] *= 0.3
    columns[7] = 1
    return columns


def from_prior(rng, sigma, laplace):
    tau = GLOBAL_SCALE * sigma * abs(rng.standard_cauchy())
    lam, c2, sd = abs(rng.standard_cauchy(SHRUNK)), 8 / rng.gamma(2), 2.5 * abs(rng.standard_t(3))
    shrunk = np.sqrt(tau**2 * c2 * lam**2 / (c2 + tau**2 * lam**2))
    if laplace:
        lam, c2 = rng.rayleigh(size=SHRUNK), math.inf
        shrunk = tau * lam
    coef = rng.normal(0, [*shrunk, sd, sd, 1])
    return coef, prior.Scales(tau * lam, tau, c2, np.array([sd, sd, 1]), (np.arange(2),), laplace)


def chain_at_truth(family, columns, rng, laplace):
    sigma = 2.5 * abs(rng.standard_t(3)) if family == "gaussian" else 1.0
    coef, scales = from_prior(rng, sigma, laplace)
    eta, start = coef @ columns, Start(scales, GLOBAL_SCALE, TWINS, rng)
    if family == "gaussian":
        chain = GaussianChain(columns, rng.normal(eta, sigma) - eta, 0.0, N, start)
        chain.coef = coef
        chain.set_sigma(sigma)
        return chain
    if family == "bernoulli":
        likelihood, own = likelihoods.Logistic(rng.binomial(1, expit(eta)).astype(float)), np.empty(0)
    elif family == "negative_binomial":
        shape = 0.3 / rng.gamma(0.4)
        counts = rng.poisson(np.minimum(rng.gamma(shape, np.exp(eta) / shape), 1e15))
        likelihood, own = likelihoods.NegativeBinomial(1.0 * counts), np.log([shape])
    elif family == "ordinal":
        thresholds = np.sort(rng.normal(size=3))
        likelihood = likelihoods.ProportionalOdds(np.searchsorted(thresholds, rng.logistic(eta)), 4, 1.0)
        own = np.insert(np.log(np.diff(thresholds)), likelihood.middle, thresholds[likelihood.middle])
    else:
        own = rng.normal(size=2)
        early, late = rng.exponential(np.exp(-eta - own[:, None]))
        time = np.where(early < CUTS, early, CUTS + late)
        hazards = PiecewiseExponential(np.zeros(N), np.minimum(time, 2), time < 2, CUTS)
        hazards.crude = 0.0  # the prior must not depend on the outcome here
        likelihood = hazards.likelihood(1.0)
    chain = CorrectedChain(columns, likelihood, start)  # tuned on the outcome alone
    chain.place(coef, own)
    return chain


def statistics(chain):
    scales, coef = chain.scales, chain.coef
    standardised = coef**2 * scales.precision()
    if isinstance(chain, GaussianChain):
        fit, own = np.mean(chain.residual**2) / chain.sigma**2, [math.log(chain.sigma)]
    else:
        fit, own = chain.density.value, chain.own
    logs = np.log([scales.tau, scales.others[0], scales.local[0], scales.local[3]])
    if not scales.laplace:
        logs = np.append(logs, math.log(scales.slab))
    local = np.log(scales.local / scales.tau)
    sizes = [standardised[:SHRUNK].mean(), standardised[SHRUNK:].mean(), local.mean(), np.abs(local).mean()]
    return np.arcsinh([*logs, *sizes, coef[0], coef[0] * coef[1], coef[-1] ** 2, fit, *own, *np.square(own)])


def drifts(family, replicates, steps=2, laplace=False):
    """Each statistic's mean change, in standard errors."""
    rng, columns, changes = np.random.default_rng(0), design(), []
    with np.errstate(all="ignore"):
        for _ in range(replicates):
            chain = chain_at_truth(family, columns, rng, laplace)
            before = statistics(chain)
            for _ in range(steps):
                chain.step()
            changes.append(statistics(chain) - before)
    return np.mean(changes, axis=0) / np.std(changes, axis=0) * math.sqrt(replicates)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "negative_binomial", "ordinal", "survival"])
def test_steps_show_no_gross_drift(family):
    """benchmark/checks/test_horseshoe.py has ten times the replicates."""
    assert np.abs(drifts(family, 100)).max() < LIMIT
