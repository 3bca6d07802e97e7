import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import knockbench as kb
from knockbench.covariates.imputation import completed


def gaussian(rng, n, covariance):
    return rng.standard_normal((n, len(covariance))) @ np.linalg.cholesky(covariance).T


def chain(p, rho):
    return rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))


def exact_means(X, covariance):
    filled, precision = np.nan_to_num(X), np.linalg.inv(covariance)
    for row, gaps in zip(filled, np.isnan(X), strict=True):
        row[gaps] = -np.linalg.solve(precision[np.ix_(gaps, gaps)], precision[gaps] @ row)
    return filled


@pytest.mark.parametrize(
    ("n", "covariance", "most"),
    [(600, chain(60, 0.7), 0.02), (200, chain(400, 0.7), 0.06), (200, 0.5 + 0.5 * np.eye(300), 0.05)],
    ids=["chain", "wide chain", "one factor"],
)
def test_the_means_are_near_those_of_the_true_law(n, covariance, most):
    rng = np.random.default_rng(0)
    gaps = rng.random((n, len(covariance))) < 0.25
    X = np.where(gaps, np.nan, gaussian(rng, n, covariance))
    filled = completed(kb.Design(X))
    assert np.array_equal(filled.gaps, gaps)
    assert np.mean((filled.X - exact_means(X, covariance))[gaps] ** 2) < most  # the mean alone gives 0.5


def test_values_may_be_missing_because_of_another_column():
    X = gaussian(np.random.default_rng(1), 3000, chain(3, 0.7))
    X[X[:, 0] > 0.3, 1] = np.nan
    assert np.abs(completed(kb.Design(X)).X - exact_means(X, chain(3, 0.7))).max() < 0.2


def test_a_skewed_column_gets_its_mean_on_its_own_scale():
    rng = np.random.default_rng(2)
    logs = gaussian(rng, 4000, chain(2, 0.7))
    X, gaps = np.exp(logs), rng.random(4000) < 0.3
    X[gaps, 1] = np.nan
    ratio = completed(kb.Design(X)).X[gaps, 1] / np.exp(0.7 * logs[gaps, 0] + 0.51 / 2)
    assert np.abs(np.log(ratio)).mean() < 0.06  # a median would be off by 0.25


def test_categories_flags_adjusters_and_strata():
    rng = np.random.default_rng(3)
    level, strata = rng.integers(3, size=(2, 600))
    noise = 0.1 * rng.standard_normal((3, 600))
    whole = np.column_stack([level, (level == 1) + noise[0], (level == 2) + noise[1], level == 0, strata**2])
    gaps = np.arange(600)[:, None] % 10 == np.arange(5)
    adjust = np.where(np.arange(600) % 10 == 9, np.nan, whole[:, 1] + noise[2])
    filled = completed(
        kb.Design(np.where(gaps, np.nan, whole), np.arange(5) == 0, adjust=adjust, strata=strata)
    )
    assert np.array_equal(filled.X[:, 0], level)
    assert filled.X[:, 3].min() >= 0 and filled.X[:, 3].max() <= 1
    assert np.abs(filled.X - whole).max() < 0.5 and np.abs(filled.adjust[:, 0] - whole[:, 1]).max() < 0.5


def test_a_subjects_own_column_stays_constant():
    rng = np.random.default_rng(4)
    subject = np.repeat(np.arange(50), 3)
    age = rng.normal(size=50)[subject]
    X = np.column_stack([age, age + rng.normal(size=150)])
    X[[0, 3, 4, 5], 0] = np.nan
    filled = completed(kb.Design(X, subject=subject)).X[:, 0]
    assert filled[0] == age[0] and np.ptp(filled[3:6]) == 0


@settings(max_examples=30)
@given(st.integers(2, 30), st.integers(1, 6), st.integers(0, 10**6))
def test_any_small_table_is_filled_alike_each_time_and_keeps_its_values(n, p, seed):
    rng = np.random.default_rng(seed)
    X = np.exp(rng.normal(size=(n, p)) * rng.integers(3, size=p)).round(1)
    X[1:][rng.random((n - 1, p)) < rng.random()] = np.nan
    design = kb.Design(X, categorical=rng.random(p) < 0.3)
    filled = completed(design)
    assert np.isfinite(filled.X).all() and np.array_equal(filled.X, completed(design).X)
    assert np.array_equal(filled.X[~np.isnan(X)], X[~np.isnan(X)]) and completed(filled) is filled


def test_an_empty_column_is_named():
    with pytest.raises(kb.InputError, match="column 1 of X has no values"):
        completed(kb.Design([[1, np.nan], [2, np.nan]]))


def test_a_column_that_one_stratum_lacks_is_not_extrapolated():
    rng = np.random.default_rng(5)
    for _ in range(20):
        strata = rng.integers(5, size=500)
        X = gaussian(rng, 500, chain(4, 0.5)) + rng.normal(size=(5, 4))[strata]
        X[strata[:, None] == np.arange(4)] = np.nan
        assert np.abs(completed(kb.Design(X, strata=strata)).X[np.isnan(X)]).max() < 7


def test_a_matrix_can_be_filled_in_place():
    rng = np.random.default_rng(6)
    gaps = rng.random((100, 8)) < 0.1
    X = np.where(gaps, np.nan, gaussian(rng, 100, chain(8, 0.7)))
    copied = completed(kb.Design(X))
    assert np.array_equal(np.isnan(X), gaps)
    filled = completed(kb.Design(X), out=X)
    assert np.shares_memory(filled.X, X) and np.array_equal(X, copied.X) and np.array_equal(filled.gaps, gaps)


def test_the_short_cuts_of_a_large_table_cost_little(monkeypatch):
    rng, covariance = np.random.default_rng(7), 0.3 + 0.7 * chain(200, 0.9)
    gaps = rng.random((3000, 200)) < 0.02
    X = np.where(gaps, np.nan, gaussian(rng, 3000, covariance))
    monkeypatch.setattr("knockbench.covariates.chained._LARGE", 1)
    error = np.mean((completed(kb.Design(X)).X - exact_means(X, covariance))[gaps] ** 2)
    assert error < 0.002  # the true law leaves a variance of 0.074
