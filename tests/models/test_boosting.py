import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline
from scipy.optimize import brentq
from sklearn.tree import DecisionTreeRegressor

import knockbench as kb
from knockbench.data.design import Design
from knockbench.data.folds import folds_of
from knockbench.models.boosting.fit import LEARNERS, boost
from knockbench.models.boosting.learners import LEAST_LEAF, Learners, Search
from knockbench.models.boosting.splines import learner_bases, quantile_bases
from knockbench.models.lasso.fit import baseline

COLUMNS = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "heavy": lambda rng, n: np.exp(1.5 * rng.standard_normal(n)),
    "floor": lambda rng, n: np.maximum(rng.standard_normal(n), 0.5),
    "rounded": lambda rng, n: np.round(2 * rng.standard_normal(n)),
}
seeds = st.integers(0, 10**6)


def smooth(x, u, weights, learner="spline", categorical=None):
    learners = Learners.build(learner_bases(x[:, None], learner, categorical), weights[None])
    return Search(learners, np.zeros(1, int), np.full(1, -1)).best((u * weights)[None])[1][0]


def test_the_penalty_weight_of_an_even_grid():
    learners = Learners.build(learner_bases(np.arange(300.0)[:, None], "spline"), np.ones((1, 300)))
    assert learners.penalty[0, 0] == pytest.approx(1252.8, abs=0.5)


@given(st.sampled_from(list(COLUMNS)), seeds)
def test_a_spline_learner_is_the_dense_p_spline_with_four_degrees_of_freedom(shape, seed):
    rng = np.random.default_rng(seed)
    x, u = COLUMNS[shape](rng, 100), rng.standard_normal(100)
    weights = folds_of(Design(x[:, None]), 5, rng)[0]
    basis = BSpline.design_matrix((x - x.min()) / np.ptp(x), np.arange(-3, 25) / 21, 3).toarray()
    train, differences = basis[weights > 0], np.diff(np.eye(24), 2, axis=0)

    def solver(log_weight):
        return np.linalg.solve(train.T @ train + np.exp(log_weight) * differences.T @ differences, train.T)

    def excess_freedom(log_weight):
        smoother = train @ solver(log_weight)
        return 2 * np.trace(smoother) - np.sum(smoother**2) - 4

    expected = train @ solver(brentq(excess_freedom, -15, 15)) @ u[weights > 0]
    np.testing.assert_allclose(smooth(x, u, weights)[weights > 0], expected, atol=1e-3)


@pytest.mark.parametrize(("levels", "categorical"), [(1, None), (2, None), (4, None), (40, np.array([True]))])
def test_few_values_and_categories_get_their_means(levels, categorical, rng):
    code, u = np.arange(120) % levels, rng.standard_normal(120)
    means = np.bincount(code, u) / np.bincount(code)
    np.testing.assert_allclose(smooth(np.exp(code), u, np.ones(120), categorical=categorical), means[code])


@pytest.mark.parametrize("shape", COLUMNS)
def test_a_tree_learner_is_scikit_learns_stump(shape, rng):
    x, u = COLUMNS[shape](rng, 150), rng.standard_normal(150)
    stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=LEAST_LEAF).fit(x[:, None], u)
    np.testing.assert_allclose(smooth(x, u, np.ones(150), "tree"), stump.predict(x[:, None]))


@given(st.sampled_from(list(COLUMNS)), seeds)
def test_quantile_bases_project_on_splines_with_distinct_knots(shape, seed):
    rng = np.random.default_rng(seed)
    x, u = COLUMNS[shape](rng, 90), rng.standard_normal(90)
    knots = np.pad(np.unique(np.quantile(x, np.arange(8) / 7)), 3, "edge")
    few = len(np.unique(x)) <= 10
    basis = 1.0 * (x[:, None] == np.unique(x)) if few else BSpline.design_matrix(x, knots, 3).toarray()
    expected = np.sum((basis @ np.linalg.lstsq(basis, u)[0]) ** 2)
    found = Learners.build(quantile_bases(x[:, None]), np.ones((1, 90))).gains(u)[0]
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_lazy_search_picks_what_a_full_search_does(learner, rng):
    X, everyone = rng.standard_normal((60, 200)), np.ones((1, 60))
    y = kb.Continuous(X[:, 0] + X[:, 1] ** 2 + rng.standard_normal(60))
    learners = Learners.build(learner_bases(X, learner), everyone)
    steps = list(boost(learners, y, baseline(y, everyone, None), 150))
    expected = [learners.gains(y.values - step.eta[0]).argmax() for step in steps[:-1]]
    assert [step.chosen[0] for step in steps[1:]] == expected


@pytest.mark.parametrize("mean", [0.3, 30, 1e5])
def test_counts_of_any_size_lower_the_loss_at_every_step(mean, rng):
    X, everyone = rng.standard_normal((200, 10)), np.ones((1, 200))
    y = kb.Count(rng.poisson(mean * np.exp(X[:, 3])))
    steps = list(
        boost(Learners.build(learner_bases(X, "spline"), everyone), y, baseline(y, everyone, None), 100)
    )
    assert (np.diff([step.loss[0] for step in steps]) < 0).all()
    assert np.corrcoef(steps[-1].eta[0], X[:, 3])[0, 1] > 0.85
