"""The horseshoe's sampler: Geweke's check of its steps, and its posterior against NumPyro's."""

import math

import numpy as np
import pytest
from test_against_numpyro import CASES, assert_agrees
from test_calibration import LIMIT, drifts

from knockbench.models.horseshoe import kernels, prior
from knockbench.models.horseshoe.corrected import CorrectedChain


@pytest.mark.parametrize("name", CASES)
def test_the_posterior_agrees_within_monte_carlo_error(name):
    assert_agrees(name)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "negative_binomial", "ordinal", "survival"])
def test_steps_keep_the_joint_distribution(family):
    assert np.abs(drifts(family, 2000 if family == "gaussian" else 1000)).max() < LIMIT


@pytest.mark.parametrize("family", ["gaussian", "bernoulli"])
def test_steps_keep_the_joint_distribution_under_the_laplace_prior(family):
    assert np.abs(drifts(family, 500, laplace=True)).max() < LIMIT


def narrow_sweep(*arguments, sweep=kernels.sweep):
    sweep(*arguments[:-1], 0.8 * arguments[-1])


def uncorrected(self, before, after):
    self.eta = self.eta + (before - after) / self.spread
    self.density = self.likelihood.density(self.eta, self.own)
    return True


@pytest.mark.parametrize(
    ("family", "owner", "name", "broken"),
    [
        ("gaussian", kernels, "sweep", narrow_sweep),
        ("gaussian", prior, "SLAB_SHAPE", 3.0),
        ("gaussian", prior, "log_half_t", lambda value: -2 * math.log1p((value / 2.5) ** 2 / 3)),
        ("bernoulli", CorrectedChain, "_accept", uncorrected),
    ],
    ids=["narrow coefficients", "wrong slab", "no Jacobian", "no Metropolis correction"],
)
def test_a_broken_conditional_is_caught(monkeypatch, family, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)
    assert np.abs(drifts(family, 1000)).max() > LIMIT
