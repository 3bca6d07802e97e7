"""The joint covariance of originals and knockoffs, for every Gaussian sampler."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz

import knockbench as kb
from knockbench import InputError, NotApplicable
from knockbench.covariates.gaussian.fixed_x import FixedXSampler
from knockbench.covariates.gaussian.residuals import residuals, shrinkage_intensity
from knockbench.covariates.gaussian.s_solvers import S_METHODS, constant_s, solve_s
from knockbench.covariates.gaussian.second_order import DENSE_LIMIT, GaussianSampler
from knockbench.covariates.gaussian.shrinkage import ShrinkageSampler
from knockbench.knockoffs.statistics.lasso import LassoEntry, SignedMaxEntry

ESTIMATING = [ShrinkageSampler(), GaussianSampler(), FixedXSampler()]


def ar1(p, rho=0.6):
    return toeplitz(rho ** np.arange(p))


def rows(rng, n, covariance):
    return rng.standard_normal((n, len(covariance))) @ np.linalg.cholesky(covariance).T


def joint(covariance, D, copies):
    blocks = np.ones((copies + 1, copies + 1))
    return np.kron(blocks, covariance - D) + np.kron(np.eye(copies + 1), D)


def plain_intensity(X):
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    a, b, off = z.T @ z / len(z), (z**2).T @ z**2 / len(z), ~np.eye(z.shape[1], dtype=bool)
    return np.sum((b - a**2)[off]) / ((len(z) - 1) * np.sum(a[off] ** 2))


@pytest.mark.parametrize("shape", [(30, 80), (80, 30)])
def test_the_intensity_from_the_gram_matrix_is_the_plain_formula(rng, shape):
    X = np.exp(rows(rng, shape[0], ar1(shape[1], 0.8)))
    data = residuals(kb.Design(X))
    assert 0.05 < plain_intensity(X) < 0.95
    assert shrinkage_intensity(data, data.gram()) == pytest.approx(plain_intensity(X))


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("method", S_METHODS)
def test_a_given_covariance_gives_the_joint_covariance(rng, method, copies):
    scale = np.arange(1.0, 7)
    covariance = ar1(6) * np.outer(scale, scale)
    X = 5 + rows(rng, 40_000, covariance)
    knockoffs = (
        GaussianSampler(method, covariance.tolist()).fit(kb.Design(X), rng).knockoffs(copies, rng)(rng)
    )
    found = np.cov(np.hstack([X, *knockoffs]) / np.tile(scale, copies + 1), rowvar=False)
    assert found == pytest.approx(joint(ar1(6), np.diag(solve_s(ar1(6), method, copies)), copies), abs=0.03)
    assert np.allclose(knockoffs.mean(axis=1), X.mean(axis=0))


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("sampler", [*ESTIMATING, GaussianSampler(covariance=ar1(7, 0.8))], ids=type)
def test_groups_are_exchangeable_as_wholes(rng, sampler, copies):
    groups = np.array([4, 4, 4, 9, 1, 1, 9])
    X = rows(rng, 40_000, ar1(7, 0.8))
    found = np.cov(
        np.hstack([X, *sampler.fit(kb.Design(X, groups=groups), rng).knockoffs(copies, rng)(rng)]),
        rowvar=False,
    )
    D = (found[:7, :7] - found[:7, 7:14]) * (groups == groups[:, None])
    assert found == pytest.approx(joint(found[:7, :7], D, copies), abs=0.03)
    assert D[0, 1] > 0.1


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("sampler", ESTIMATING, ids=type)
def test_knockoffs_are_drawn_given_the_adjustment_covariates(rng, sampler, copies):
    adjust = rng.standard_normal((30_000, 2))
    X = 0.5 * rows(rng, 30_000, ar1(5)) + 0.8 * adjust[:, :1]
    knockoffs = sampler.fit(kb.Design(X, adjust=np.hstack([adjust, 2 * adjust])), rng).knockoffs(copies, rng)(
        rng
    )
    found = np.cov(np.hstack([X, *knockoffs]), rowvar=False)
    D = np.diag(np.diag(found[:5, :5] - found[:5, 5:10]))
    assert found == pytest.approx(joint(found[:5, :5], D, copies), abs=0.01)
    assert D.diagonal().min() > 0.05
    assert np.allclose(adjust.T @ knockoffs, adjust.T @ X)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("method", S_METHODS)
@pytest.mark.parametrize("sampler", [FixedXSampler, GaussianSampler])
def test_enough_rows_give_the_sample_covariance_exactly(rng, sampler, method, copies):
    X = np.exp(rows(rng, 10 * (copies + 1) + 1, ar1(10)))
    R = np.corrcoef(X, rowvar=False)
    Z = np.hstack([X, *sampler(method).fit(kb.Design(X), rng).knockoffs(copies, rng)(rng)])
    expected = joint(R, np.diag(solve_s(R, method, copies)), copies)
    assert np.corrcoef(Z, rowvar=False) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(
    ("sampler", "method", "n", "p"),
    [
        (ShrinkageSampler(), "equi", 12, 20),
        (ShrinkageSampler(), "equi", 25, 8),
        (GaussianSampler(), "maxent", 12, 20),
    ],
)
def test_a_shrunken_estimate_gives_the_law_of_the_dense_formula(
    rng, monkeypatch, sampler, method, n, p, copies
):
    monkeypatch.setattr("knockbench.covariates.gaussian.second_order._CHEAP", 0)
    X = rows(rng, n, ar1(p, 0.9))
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    L = plain_intensity(X)
    estimate = (1 - L) * np.corrcoef(X, rowvar=False) + L * np.eye(p)
    s, precision = constant_s(np.linalg.eigvalsh(estimate), method, copies), np.linalg.inv(estimate)
    draw = sampler.fit(kb.Design(X), rng).knockoffs(copies, rng)
    noise = np.array([np.hstack(draw(rng) - (X - s * X @ precision)) for _ in range(2500)])
    expected = joint(2 * s * np.eye(p) - s**2 * precision, s * np.eye(p), copies - 1)
    flat = noise.reshape(-1, copies * p)
    assert np.abs(noise.mean(axis=0)).max() < 0.1
    assert flat.T @ flat / (2500 * (n - 1)) == pytest.approx(expected, abs=0.04 * s)


@pytest.mark.parametrize("sampler", ESTIMATING[:2], ids=type)
@pytest.mark.parametrize("groups", [None, np.arange(6000) // 10], ids=["single", "grouped"])
def test_wide_data_need_no_square_matrix(rng, sampler, groups):
    X = rng.standard_normal((40, 6000))
    tracemalloc.start()
    knockoffs = sampler(X, rng, groups=groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * X.nbytes
    assert np.std(knockoffs - X) > 0.5


def test_the_default_s_keeps_equicorrelated_knockoffs_far_from_singular(rng):
    X = rows(rng, 600, 0.5 + 0.5 * np.eye(40))
    least = [
        np.linalg.eigvalsh(np.corrcoef(X, sampler(X, rng), rowvar=False))[0]
        for sampler in (GaussianSampler(), GaussianSampler("sdp"))
    ]
    assert least[0] > 0.1
    assert least[1] < 1e-4


def test_collinear_columns_are_their_own_knockoffs_and_leave_the_rest_alone(rng):
    X = rng.standard_normal((300, 6))
    X[:, 2] = X[:, 0] - X[:, 1]
    own = np.diag(np.corrcoef(X, GaussianSampler()(X, rng), rowvar=False), k=6)
    assert own[:3].min() > 0.999
    assert own[3:].max() < 0.2
    with pytest.raises(NotApplicable, match="collinear"):
        FixedXSampler()(X, rng)


@given(
    st.sampled_from(ESTIMATING[:2]), st.integers(4, 30), st.integers(1, 30), st.integers(1, 3), st.booleans()
)
def test_knockoffs_follow_a_change_of_units(sampler, n, p, copies, grouped):
    rng = np.random.default_rng(n * p)
    X, scale, groups = (
        rng.standard_normal((n, p)),
        10.0 ** rng.integers(-6, 7, p),
        np.arange(p) // (1 + grouped),
    )
    plain, changed = (
        sampler.fit(kb.Design(matrix, groups=groups), rng).knockoffs(copies, rng)(np.random.default_rng(1))
        for matrix in (X, (X + 3) * scale)
    )
    assert plain.shape == (copies, n, p)
    assert changed / scale - 3 == pytest.approx(plain, abs=1e-4)


def test_only_the_true_covariance_makes_an_oracle(rng):
    assert "covariance" not in GaussianSampler().takes
    assert "covariance" not in GaussianSampler(covariance=np.eye(2)).takes
    X = rows(rng, 20, ar1(4))
    drawn = [
        GaussianSampler(covariance=setting)
        .fit(kb.Design(X, covariance=ar1(4)), rng)
        .knockoffs(1, rng)(np.random.default_rng(1))
        for setting in (True, "true", ar1(4))
    ]
    assert np.array_equal(drawn[0], drawn[2]) and np.array_equal(drawn[1], drawn[2])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"s": "best"}, "equi, sdp"),
        ({"covariance": "sample"}, "estimate, true"),
        ({"covariance": [1, 2]}, "square"),
        ({"covariance": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"covariance": [[1, 0], [0, 0]]}, "positive variances"),
        ({"covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"covariance": np.eye(3)}, "3 x 3"),
    ],
)
def test_bad_settings_name_their_cause(rng, settings, cause):
    with pytest.raises(InputError, match=cause):
        GaussianSampler(**settings)(rng.standard_normal((20, 2)), rng)


def test_limits_are_reasoned_skips(rng):
    with pytest.raises(NotApplicable, match="n > 2p"):
        FixedXSampler()(rng.standard_normal((20, 10)), rng)
    with pytest.raises(NotApplicable, match="limited to 5,000"):
        GaussianSampler(covariance="true")(np.zeros((5, DENSE_LIMIT + 1)), rng)


def test_the_fixed_x_statistic_is_the_signed_maximum_of_the_entry_points(rng):
    Z = rng.standard_normal((100, 12))
    y = Z[:, 0] + Z[:, 8] + rng.standard_normal(100)
    first, second = LassoEntry()(Z, y, rng).reshape(2, 6)
    w = np.subtract(*SignedMaxEntry()(Z, y, rng, copies=1).reshape(2, 6))
    assert w == pytest.approx(np.maximum(first, second) * np.sign(first - second))
    assert w[0] > 0 > w[2]
