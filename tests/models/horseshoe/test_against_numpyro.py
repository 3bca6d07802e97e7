"""Posterior means and 80% intervals against NUTS. tests/reference/horseshoe_numpyro.py made the numbers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knockbench as kb

CASES = json.loads((Path(__file__).parents[2] / "reference" / "horseshoe_numpyro.json").read_text())
BATCHES = 20


def summaries(draws):
    return np.array([draws.mean(axis=0), *np.quantile(draws, (0.1, 0.9), axis=0)])


def distances(case, draws):
    """Each summary's distance from NumPyro's, in their joint Monte Carlo standard error."""
    y = kb.Survival(*case["y"]) if case["settings"]["family"] == "survival" else case["y"]
    fit = kb.HorseshoeRegression(**case["settings"], chains=1, draws=draws, random_state=0)
    fit.fit(pd.DataFrame(case["X"]), y)
    assert fit.draws_.keys() == case["posterior"].keys()
    for name, theirs in case["posterior"].items():
        ours = fit.draws_[name].reshape(draws, -1)
        ours = np.log(ours) if name in ("shape", "tau", "slab", "smooth_sd", "group_sd") else ours
        error = np.std([summaries(batch) for batch in np.split(ours, BATCHES)], axis=0, ddof=1) / BATCHES**0.5
        yield ((summaries(ours) - theirs["values"]) / np.hypot(error, theirs["errors"])).ravel()


def assert_agrees(name):
    z = np.concatenate(list(distances(CASES[name], draws=1600)))
    assert np.abs(z).max() < 4.5  # of about 900 in all
    assert np.sqrt(np.mean(z**2)) < 1.5


@pytest.mark.parametrize("name", ["gaussian", "bernoulli", "grouped_gaussian"])
def test_the_posterior_agrees_within_monte_carlo_error(name):
    """benchmark/checks/test_horseshoe.py has every case."""
    assert_agrees(name)
