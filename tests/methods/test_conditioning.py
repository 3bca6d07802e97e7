"""Every packaged method that takes adjusters or strata conditions on them, or says that it cannot."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

import knockbench as kb
from knockbench.config.methods import load_method, method_names
from knockbench.covariates.imputation import completed
from knockbench.methods.interface import prepare

N, P, FDR = 600, 20, 0.2
SIGNALS, DECOYS = np.arange(6), np.arange(6, 8)  # the other columns are plain noise
SETTINGS = {
    "stability_selection": ["false_selections=6", "pairs=10"],
    "data_splitting": ["splits=4"],
    "horseshoe": ["draws=150"],
    "horseshoe_projection": ["draws=40", "warmup=30", "folds=2"],
    "knockoff_drs": ["statistic.steps=40", "statistic.folds=2"],
    "knockoff_forest": ["statistic.trees=50"],
}
pytestmark = pytest.mark.filterwarnings("ignore:the horseshoe's chain")


@cache
def build(name):
    return load_method(name, SETTINGS.get(name, [])).build()


def taking(what):
    """Predictive markers need a treatment, and are no main effects."""
    return [name for name in method_names() if what in build(name).takes and name != "knockoff_predictive"]


def outcome(kind, eta, rng):
    if kind == "continuous":
        return kb.Continuous(eta + rng.standard_normal(len(eta)))
    if kind == "binary":
        return kb.Binary(1.5 * eta + rng.logistic(size=len(eta)) > 0)
    if kind == "count":
        return kb.Count(rng.poisson(np.exp(eta / 2)))
    if kind == "ordinal":
        return kb.Ordinal(np.digitize(1.5 * eta + rng.logistic(size=len(eta)), [-2, 0, 2]))
    if kind == "multiclass":
        return kb.Multiclass((np.outer([1.5, 0, -1.5], eta) + rng.gumbel(size=(3, len(eta)))).argmax(axis=0))
    return kb.Survival(rng.exponential(np.exp(-eta)), rng.random(len(eta)) < 0.8)


def confounded(shared, kind, rng, **inputs):
    """The decoys and the outcome both follow `shared`, a function of what is to be conditioned on."""
    shared = (shared - shared.mean()) / shared.std()
    X = rng.standard_normal((N, P))
    X[:, DECOYS] += 2 * shared[:, None]
    eta = 2 * shared + X[:, SIGNALS] @ np.resize([0.6, -0.6], 6)
    return kb.Design(X, **inputs), outcome(kind, eta, rng)


def check(name, design, y, rng):
    """Unless the method conditions, both decoys outrank the signals."""
    found = prepare(build(name), design, FDR, rng)(y, FDR, rng)
    best = np.argsort(found.scores, kind="stable")[-6:]  # a tie goes against the signals
    assert np.isin(SIGNALS, best).sum() >= 4 and not np.isin(DECOYS, best).all()


@pytest.mark.parametrize("name", ["bh_screening", "lasso_cv", "knockoff_lcd", "data_splitting"])
def test_the_check_fails_without_the_conditioning(name, rng):
    with pytest.raises(AssertionError):
        check(name, *confounded(rng.standard_normal(N), "continuous", rng), rng)


@pytest.mark.parametrize("name", taking("adjust"))
@pytest.mark.parametrize("shape", ["curve", "step", "product"])
def test_an_adjuster_is_conditioned_on_whatever_its_shape(name, shape, rng):
    a, b = rng.standard_normal((2, N))
    shared = {"curve": a**2, "step": 1.0 * (np.abs(a) > 0.7), "product": a * b}[shape]
    check(name, *confounded(shared, "continuous", rng, adjust=np.column_stack([60 + 10 * a, b])), rng)


@pytest.mark.parametrize("name", taking("strata"))
@pytest.mark.parametrize("kind", ["continuous", "binary", "count", "survival", "ordinal", "multiclass"])
def test_small_strata_are_conditioned_on_or_refused(name, kind, rng):
    strata = rng.permutation(np.repeat(np.arange(222), [*[2] * 180, *[4] * 40, 1, 79]))
    design, y = confounded(rng.standard_normal(222)[strata], kind, rng, strata=strata)
    refuses = (
        not y.needs <= build(name).takes
        or name == "horseshoe_projection"
        or (name in ("knockoff_consensus", "knockoff_adaptive", "spike_slab") and kind == "multiclass")
        or (name == "knockoff_fixed_x" and kind != "continuous")
    )
    if refuses:
        with pytest.raises(kb.NotApplicable):
            check(name, design, y, rng)
    else:
        check(name, design, y, rng)


@pytest.mark.parametrize("name", ["bh_screening", "holm_screening", "regression_bh"])
def test_tests_hold_their_level_in_pairs(name, rng):
    """An intercept for each pair makes them select noise in over 40% of such data sets."""
    X, pairs = 1.0 * (rng.random((N, P)) < 0.4), np.arange(N) // 2
    select = prepare(build(name), kb.Design(X, strata=pairs), 0.1, rng)
    outcomes = (kb.Binary(rng.permuted(np.tile([0, 1], (N // 2, 1)), axis=1).ravel()) for _ in range(100))
    assert 2 <= sum(len(select(y, 0.1, rng).selected) > 0 for y in outcomes) <= binom.isf(0.005, 100, 0.1)


@pytest.mark.parametrize("name", ["bh_screening", "knockoff_lcd"])
def test_memory_grows_with_the_rows_and_not_with_their_square(name, rng):
    X, pairs = rng.standard_normal((10_000, 5)), np.arange(10_000) // 2
    X[0, 0], y = np.nan, kb.Binary(np.arange(10_000) % 2)

    def run(rows):
        design = kb.Design(X[:rows], strata=pairs[:rows])
        prepare(build(name), design, 0.1, rng)(kb.Binary(y.values[:rows]), 0.1, rng)

    run(200)  # so that no import counts
    tracemalloc.start()
    run(10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # a dummy for each pair would take 400 MB


def test_a_gap_is_filled_with_the_help_of_its_matched_set(rng):
    pairs = np.arange(N) // 2
    X = 3 * rng.standard_normal((N // 2, 3))[pairs] + rng.standard_normal((N, 3))
    gappy = X.copy()
    gappy[::6, 0] = np.nan
    error = completed(kb.Design(gappy, strata=pairs)).X[::6, 0] - X[::6, 0]
    assert error.std() < 1.7  # the best is 1.38, and without the partner it is 3.16
