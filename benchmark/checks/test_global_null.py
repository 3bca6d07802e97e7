"""Every knockoff method, on an outcome of pure noise."""

import pytest
from scipy.stats import binom
from test_conformance import FDR, METHODS, run

import knockbench as kb

KNOCKOFF_METHODS = [name for name in METHODS if name.startswith("knockoff")]


@pytest.mark.parametrize("name", KNOCKOFF_METHODS)
def test_under_the_global_null_a_knockoff_method_rarely_selects(name, rng):
    def selects(seed):
        X = rng.standard_normal((80, 21))
        y = kb.Continuous(rng.standard_normal(80))
        return len(run(name, X[:, 1:] + 0.5 * X[:, :-1], y, seed).selected) > 0

    # The bound is 55 of 200, which a method with a true rate of 0.35 passes one time in 70.
    assert sum(map(selects, range(200))) <= binom.isf(0.005, 200, FDR)
