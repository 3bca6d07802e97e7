import numpy as np
import pytest

import knockbench as kb
from knockbench.config.targets import instantiate
from knockbench.data.design import Design
from knockbench.methods.interface import prepare

FOREST = {"_target_": "sklearn.ensemble.ExtraTreesRegressor", "n_estimators": 15}
LASSO = {"_target_": "sklearn.linear_model.Lasso", "alpha": 0.4}
F_TEST = {"_target_": "sklearn.feature_selection.f_regression"}
TRUTH = [0, 5, 11]


def select(settings, y=None, fdr=0.01):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 12))
    y = y or kb.Continuous(X[:, TRUTH].sum(axis=1) + 0.3 * rng.standard_normal(200))
    X[:, 5] *= 1000
    return prepare(instantiate(settings, "method"), Design(X), fdr, rng)(y, fdr, rng)


@pytest.mark.parametrize(
    "settings",
    [
        FOREST,
        LASSO,
        {"_target_": "sklearn.feature_selection.SelectKBest", "score_func": F_TEST, "k": 3},
        {"_target_": "sklearn.feature_selection.RFE", "estimator": LASSO, "n_features_to_select": 3},
        {"_target_": "sklearn.feature_selection.SelectFromModel", "estimator": FOREST},
        {
            "_target_": "sklearn.model_selection.GridSearchCV",
            "estimator": LASSO,
            "param_grid": {"alpha": [0.4]},
        },
        {
            "_target_": "knockbench.methods.estimators.EstimatorSelection",
            "estimator": {
                "_target_": "sklearn.feature_selection.SelectFdr",
                "score_func": F_TEST,
                "alpha": 1.0,
            },
            "fdr_parameter": "alpha",
        },
    ],
)
def test_an_estimator_is_a_seeded_method_by_its_settings_alone(settings):
    first, second = select(settings), select(settings)
    assert first.selected.tolist() == TRUTH and np.array_equal(first.scores, second.scores)


@pytest.mark.parametrize("statistic", [FOREST, LASSO])
def test_an_estimator_is_a_knockoff_statistic(statistic):
    sampler = {"_target_": "knockbench.ShrinkageSampler"}
    found = select({"_target_": "knockbench.KnockoffMethod", "sampler": sampler, "statistic": statistic})
    assert sorted(np.argsort(-found.scores)[:3]) == TRUTH


def test_an_outcome_that_an_estimator_cannot_take_is_a_skip():
    with pytest.raises(kb.NotApplicable, match="survival"):
        select(LASSO, kb.Survival(np.arange(200), np.ones(200)))
    with pytest.raises(kb.NotApplicable, match="needs classes"):
        select({"_target_": "sklearn.linear_model.LogisticRegression"})
