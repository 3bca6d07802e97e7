import numpy as np
import pytest
from scipy.linalg import toeplitz
from sklearn.linear_model import LinearRegression
from sklearn.tree import ExtraTreeRegressor

import knockbench as kb
from knockbench import InputError, NotApplicable
from knockbench.covariates.sequential import SequentialSampler

AR1 = toeplitz(0.6 ** np.arange(6))


def worst_gap(X, knockoffs):
    """The largest difference between an entry of the joint covariance and what exchangeability asks of it."""
    p, blocks = X.shape[1], len(knockoffs) + 1
    found = np.cov(np.hstack([X, *knockoffs]), rowvar=False)
    D = np.diag(np.diag(found[:p, :p] - found[:p, p : 2 * p]))
    assert D.diagonal().mean() > 0.2, "the knockoffs are near copies"
    return np.abs(found - np.tile(found[:p, :p] - D, (blocks, blocks)) - np.kron(np.eye(blocks), D)).max()


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("regressor", [None, LinearRegression()], ids=["default", "linear"])
@pytest.mark.parametrize("covariance", [AR1, 0.5 + 0.5 * np.eye(6)], ids=["ar1", "equicorrelated"])
def test_the_joint_covariance(rng, covariance, regressor, copies):
    X = rng.multivariate_normal(np.arange(6), covariance, 15_000)
    assert (
        worst_gap(X, SequentialSampler(regressor).fit(kb.Design(X), rng).knockoffs(copies, rng)(rng)) < 0.04
    )


@pytest.mark.parametrize(
    "covariance", [toeplitz(0.5 ** np.arange(250)), 0.5 + 0.5 * np.eye(250)], ids=["ar1", "equi"]
)
def test_neighbouring_correlations_are_kept_with_more_columns_than_rows(rng, covariance):
    X = rng.multivariate_normal(np.zeros(250), covariance, 200)
    found = np.corrcoef(X, SequentialSampler()(X, rng), rowvar=False)
    data, *others = (
        np.diag(found, k)[start:][:249].mean() for k, start in [(1, 0), (251, 0), (249, 1), (1, 250)]
    )
    assert others == pytest.approx([data] * 3, abs=0.06)


def test_knockoffs_are_drawn_given_the_adjustment_covariates(rng):
    adjust = rng.standard_normal((15_000, 1))
    X = rng.multivariate_normal(np.zeros(6), AR1, 15_000) + adjust
    X[:, 5] = X[:, 5] > 0
    knockoffs = SequentialSampler().fit(kb.Design(X, adjust=adjust), rng).knockoffs(1, rng)(rng)
    assert worst_gap(X, knockoffs) < 0.05
    assert adjust.T @ knockoffs[0] / len(X) == pytest.approx(adjust.T @ X / len(X), abs=0.03)


def test_discrete_columns_keep_their_values_and_their_dependence(rng):
    level = rng.choice(4, 15_000, p=[0.4, 0.1, 0.3, 0.2])
    x = np.array([0, 1, -1, 0.5])[level] + rng.standard_normal(15_000)
    X = np.column_stack([10.0 * level, x, rng.random(15_000) < 1 / (1 + np.exp(-x))])
    K = SequentialSampler()(X, rng, categorical=np.array([True, False, False]))
    assert set(K[:, 0]) == {0, 10, 20, 30} and set(K[:, 2]) == {0, 1}
    assert np.mean(K[:, 0] != X[:, 0]) > 0.4

    def moments(first, second):
        dummies = first[:, :1] == [0, 10, 20, 30]
        return np.append(
            dummies.T @ np.column_stack([second[:, 1:], np.ones(len(X))]), first[:, 2] @ second[:, 1]
        )

    for pair in [(K, K), (K, X), (X, K)]:
        assert moments(*pair) / len(X) == pytest.approx(moments(X, X) / len(X), abs=0.025)


def test_a_random_regressor_repeats_under_the_seed(rng):
    X, sampler = rng.standard_normal((40, 4)), SequentialSampler(ExtraTreeRegressor())
    assert np.array_equal(*(sampler(X, np.random.default_rng(1)) for _ in range(2)))


def test_bad_input_names_its_cause(rng):
    with pytest.raises(InputError, match="scikit-learn regressor"):
        SequentialSampler("lasso")
    with pytest.raises(NotApplicable, match="limited to 5,000"):
        SequentialSampler()(np.zeros((20, 5001)), rng)
