import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.data.outcome_types import as_outcome

N = 12
OUTCOMES = {
    "continuous": lambda rng: kb.Continuous(rng.standard_normal(N)),
    "binary": lambda rng: kb.Binary(rng.permutation(N) % 2),
    "count": lambda rng: kb.Count(rng.permutation(N) % 5),
    "survival": lambda rng: kb.Survival(rng.random(N), rng.permutation(N) % 3 > 0),
    "ordinal": lambda rng: kb.Ordinal(rng.permutation(N) % 5),
    "entry": lambda rng: kb.Survival(
        time := rng.integers(1, 6, N), rng.permutation(N) % 3 > 0, time - rng.integers(1, 4, N)
    ),
    "strata": lambda rng: OUTCOMES["tied"](rng).stratified(rng.integers(3, size=N)),
    "entry and strata": lambda rng: OUTCOMES["entry"](rng).stratified(rng.integers(2, size=N)),
    "tied": lambda rng: kb.Survival(rng.integers(4, size=N), rng.permutation(N) % 3 > 0),
}
cases = given(st.sampled_from(list(OUTCOMES)), st.integers(0, 10**6))


def draw(kind, seed):
    rng = np.random.default_rng(seed)
    return OUTCOMES[kind](rng), rng.standard_normal(N), (rng.permutation(N) > 2).astype(float)


def slopes(y, eta, weights):
    """Central differences of the loss and of the residual, along each row's predictor."""
    steps, stacked = 1e-5 * np.eye(N), np.tile(weights, (N, 1))
    up, down = y.derivatives(eta + steps, stacked), y.derivatives(eta - steps, stacked)
    return (up.loss - down.loss) / 2e-5, (up.residual - down.residual) / 2e-5


@cases
def test_derivatives_match_finite_differences(kind, seed):
    y, eta, weights = draw(kind, seed)
    gradient, minus_hessian = slopes(y, eta, weights)
    found = y.derivatives(eta, weights)
    np.testing.assert_allclose(found.residual, -gradient, atol=1e-7)
    if kind != "ordinal":  # whose curvature is at fixed thresholds
        np.testing.assert_allclose(found.curvature, -np.diag(minus_hessian), atol=1e-7)


@cases
def test_the_exact_hessian_matches_finite_differences(kind, seed):
    y, eta, weights = draw(kind, seed)
    np.testing.assert_allclose(
        y.hessian_times(np.eye(N), eta, weights), -slopes(y, eta, weights)[1], atol=1e-4
    )


@cases
def test_a_rows_score_is_the_slope_of_the_whole_score_in_its_weight(kind, seed):
    y, eta, _ = draw(kind, seed)
    X, ones, steps = np.random.default_rng(seed).normal(size=(N, 2)), np.ones(N), 1e-3 * np.eye(N)
    up, down = (y.derivatives(np.tile(eta, (N, 1)), ones + each).residual @ X for each in (steps, -steps))
    np.testing.assert_allclose(y.row_scores(X, eta, ones), (up - down) / 2e-3, atol=1e-4)


@cases
def test_hessian_root_gives_the_whole_hessian_or_bounds_it(kind, seed):
    y, eta, weights = draw(kind, seed)
    mean, hessian = np.zeros(N), np.zeros((N, N))
    for row, scale, share in zip(*y.hessian_root(eta, weights), strict=True):
        deviation = np.eye(N)[row] - mean
        hessian += scale**2 * np.outer(deviation, deviation)
        mean += share * deviation
    excess = hessian + slopes(y, eta, weights)[1]
    if kind in ("ordinal", "entry", "strata", "entry and strata"):
        assert np.linalg.eigvalsh(excess).min() > -1e-3
    else:
        np.testing.assert_allclose(excess, 0, atol=1e-7)


@cases
def test_the_offset_is_the_best_constant(kind, seed):
    y, _, weights = draw(kind, seed)
    assert y.derivatives(y.offset(weights) + np.zeros(N), weights).residual.sum() == pytest.approx(
        0, abs=1e-6
    )


@cases
def test_rows_left_out_have_no_effect_however_wild_their_predictor(kind, seed):
    y, eta, weights = draw(kind, seed)
    wild = np.where(weights > 0, eta, 1e4)
    for found, expected in zip(y.derivatives(wild, weights), y.derivatives(eta, weights), strict=True):
        np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([0.5, 1.5, 2.0], "continuous"),
        ([30, 41, 52], "continuous"),
        ([1, 2, 2], "binary"),
        (["ill", "well", "ill"], "binary"),
        ([0, 3, 1], "count"),
        (np.repeat([1, 2, 3], [40, 40, 1]), "multiclass"),
        (np.repeat([0, 1, 2, 3], [60, 30, 9, 1]), "multiclass"),
        (np.repeat(range(10), 5), "multiclass"),
        (np.repeat(range(11), 5), "count"),
        (np.repeat(range(7), [14, 27, 27, 18, 9, 4, 1]), "count"),
        (np.repeat(["a", "b", "c"], 3), "multiclass"),
        (pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True), "ordinal"),
        (np.array([(True, 2.0), (False, 1.0)], [("event", bool), ("time", float)]), "survival"),
    ],
)
def test_values_suggest_their_type(values, kind):
    assert as_outcome(values).kind == kind


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: kb.Continuous([1, 1]), "constant"),
        (lambda: kb.Continuous([1, np.nan]), "position 1"),
        (lambda: kb.Binary(["a", "b", "c"]), "has 3"),
        (lambda: kb.Count([1, -2]), "not -2"),
        (lambda: kb.Survival([1, 2], [1, 2]), "holds 1, 2"),
        (lambda: kb.Survival([1, 2], [0, 0]), "no events"),
        (lambda: kb.Survival([-1, 2], [1, 0]), "negative"),
        (lambda: kb.Survival([1, 2], [1, 0], [0, 2]), "position 1 enters at 2 and ends at 2"),
        (lambda: kb.Continuous(np.ma.array([1, 2, 3], mask=[0, 0, 1])), "missing at position 2"),
        (lambda: kb.Ordinal(["a", "b", "c"]), "give levels"),
        (lambda: kb.Ordinal(["a", "b", "c"], levels=["b", "a"]), "'c', which is not among"),
        (lambda: kb.Multiclass(["a", None, "c"]), "position 1"),
        (lambda: kb.Multiclass(range(51)), "at most 50"),
    ],
)
def test_bad_outcomes_name_the_cause(build, cause):
    with pytest.raises(kb.InputError, match=cause):
        build()


def test_a_simulated_count_stays_a_count():
    assert as_outcome(np.arange(30) % 3, codes=False).kind == "count"


def test_ordinal_levels_keep_their_given_order():
    order, labels = ["low", "unused", "mid", "high"], ["high", "low", "mid"]
    for y in (kb.Ordinal(labels, order), kb.Ordinal(pd.Series(pd.Categorical(labels, order, ordered=True)))):
        assert y.values.tolist() == [2, 0, 1] and y.levels.tolist() == ["low", "mid", "high"]


@pytest.mark.parametrize("size", [5, 30, 300])
def test_thresholds_are_found_however_strong_the_predictor(size, rng):
    eta = size * rng.standard_normal(200)
    y, ones = kb.Ordinal(np.digitize(eta + rng.logistic(size=200), [-3, 0, 0.5, 4])), np.ones(200)
    for wild in (eta, -eta, np.where(np.arange(200) == 0, 1e3, 0)):
        assert y.derivatives(wild, ones).residual.sum() == pytest.approx(0, abs=1e-4)
