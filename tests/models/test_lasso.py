import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.folds import folds_of
from knockbench.methods.lasso import CrossValidatedLasso, PermutationLasso
from knockbench.models.lasso.fit import Lasso, baseline

KINDS = ["continuous", "binary", "count", "survival"]
seeds = st.integers(0, 10**6)


def data(kind, rng, n=80, p=120, rho=0.3):
    X = np.sqrt(1 - rho) * rng.standard_normal((n, p)) + np.sqrt(rho) * rng.standard_normal((n, 1))
    eta = 1.5 * (X[:, 0] - X[:, -1])
    if kind == "survival":
        return X, kb.Survival(np.ceil(20 * rng.exponential(np.exp(eta))), np.arange(n) % 4 > 0)
    if kind == "binary":
        return X, kb.Binary(eta + rng.logistic(size=n) > 0)
    if kind == "count":
        return X, kb.Count(rng.poisson(np.exp(eta / 2)))
    return X, kb.Continuous(eta + rng.standard_normal(n))


@given(st.sampled_from(KINDS), st.sampled_from([5, 40, 200]), st.sampled_from([0, 0.5, 0.99]), seeds)
def test_fits_meet_the_optimality_conditions_in_spite_of_collinear_columns(kind, p, rho, seed):
    from scipy.optimize import brentq

    X, y = data(kind, np.random.default_rng(seed), p=p, rho=rho)
    X = np.column_stack([X, X[:, 0], X[:, 0] - X[:, 1], np.ones(len(X))])
    lasso = Lasso(X)
    penalty = 0.05 * lasso.largest_penalty(y)
    coef, Z = lasso.fit(y, penalty), standardise(X)

    def residual(intercept):
        return y.derivatives(Z @ coef + intercept, np.ones(len(Z))).residual

    intercept = brentq(lambda a: residual(a).sum(), -30, 30) if y.has_intercept else 0
    pull = residual(intercept) @ Z / len(Z) / penalty
    assert coef.any()
    assert coef[-1] == 0
    assert np.abs(pull).max() < 1.001
    np.testing.assert_allclose(pull[coef != 0], np.sign(coef[coef != 0]), atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_largest_penalty_is_the_least_that_selects_nothing(kind, rng):
    X, y = data(kind, rng)
    lasso = Lasso(X, adjust=X[:, 1:3] + 1)
    largest = lasso.largest_penalty(y)
    assert not lasso.fit(y, largest).any()
    assert np.count_nonzero(lasso.fit(y, 0.999 * largest)) == 1


def test_rows_and_gram_matrices_give_the_same_cross_validation(rng):
    X, y = data("continuous", rng, p=30)
    folds = folds_of(Design(X), 7, rng)
    by_rows, by_gram = (Lasso(X, 0.7, X[:, :1] ** 2, folds, gram).cross_validate(y) for gram in (False, True))
    np.testing.assert_allclose(by_rows.loss, by_gram.loss, rtol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_stopping_early_picks_the_whole_paths_penalty(kind, rng):
    saved = 0
    for _ in range(15):
        X, y = data(kind, rng)
        lasso = Lasso(X, training=folds_of(Design(X), 5, rng))
        early, whole = lasso.cross_validate(y), lasso.cross_validate(y, stop_early=False)
        assert early.best == whole.best
        saved += len(whole.loss) - len(early.loss)
    assert saved > 15 * 20


@pytest.mark.parametrize("method", [CrossValidatedLasso(), CrossValidatedLasso(5, 0.5), PermutationLasso()])
@pytest.mark.parametrize("p", [20, 120])
def test_units_change_nothing(method, p, rng):
    X, y = data("continuous", rng, p=p)
    plain = method(X, y, 0.2, np.random.default_rng(1))
    scaled = method(
        (X + 1e4) * np.geomspace(1e-9, 1e9, p), 1e-12 * (y.values + 5), 0.2, np.random.default_rng(1)
    )
    assert {0, p - 1} <= set(plain.selected)
    np.testing.assert_array_equal(scaled.selected, plain.selected)
    np.testing.assert_allclose(scaled.scores * 1e12, plain.scores, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_the_baseline_leaves_nothing_for_the_adjustment_to_explain(kind, rng):
    X, y = data(kind, rng)
    adjust, folds = X[:, [0, 1, 1]], folds_of(Design(X), 3, rng)
    residual = y.derivatives(baseline(y, folds, adjust), folds).residual
    np.testing.assert_allclose(residual @ np.column_stack([adjust, np.ones(len(X))]), 0, atol=1e-3)


def test_the_permutation_penalty_is_that_of_the_permuted_outcome(rng):
    X, y = data("survival", rng)
    lasso, order = Lasso(X), rng.permutation(len(X))
    expected = lasso.largest_penalty(kb.Survival(y.time[order], y.event[order]))
    assert lasso.permuted_penalties(y, order[None])[0] == pytest.approx(expected, rel=1e-5)


def test_bad_settings_and_too_few_rows_are_refused(rng):
    with pytest.raises(kb.InputError, match="l1_ratio"):
        CrossValidatedLasso(l1_ratio=0)
    with pytest.raises(kb.NotApplicable, match="at least 5 rows"):
        CrossValidatedLasso().prepare(kb.Design(np.eye(4)), 0.2, rng)
