import numpy as np
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import BayesianRidge, Lasso, LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, SplineTransformer, StandardScaler

import knockbench as kb
from knockbench.config.targets import instantiate
from knockbench.data.design import Design
from knockbench.methods.estimators import EstimatorImportance, EstimatorSelection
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


def fitted(estimator, y=None):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 20))
    eta = 2 * X[:, 17] + 2 * X[:, 18] + 0.3 * rng.standard_normal(200)
    found = EstimatorSelection(estimator)(X, y(eta) if y else eta, 0.1, rng)
    importances = EstimatorImportance(estimator)(X, y(eta) if y else eta, rng)
    assert np.array_equal(importances, found.scores) and sorted(np.argsort(-importances)[:2]) == [17, 18]
    return found.selected.tolist()


@pytest.mark.parametrize(
    "steps",
    [
        [ColumnTransformer([("some", StandardScaler(), [17, 18, 3])])],
        [ColumnTransformer([("some", StandardScaler(), [18, 17])], remainder="passthrough")],
        [FunctionTransformer(np.fliplr), "passthrough"],
        [SelectKBest(f_regression, k=5), make_pipeline(StandardScaler(), FunctionTransformer(np.fliplr))],
        [SplineTransformer(n_knots=2, degree=1), StandardScaler()],
        [
            StandardScaler().set_output(transform="pandas"),
            ColumnTransformer([("a", "passthrough", ["x18", "x17"])]),
        ],
    ],
)
def test_a_pipelines_positions_are_traced_back(steps):
    pipeline = make_pipeline(*steps, Lasso(alpha=0.3))
    assert fitted(pipeline) == [17, 18]
    assert fitted(GridSearchCV(pipeline, {"lasso__alpha": [0.3]}, cv=2)) == [17, 18]


@pytest.mark.parametrize("step", [PCA(), PolynomialFeatures()], ids=type)
def test_a_pipeline_that_mixes_columns_is_refused(step):
    with pytest.raises(kb.InputError, match=f"{type(step).__name__} mixes several columns"):
        fitted(make_pipeline(step, Lasso(alpha=0.3)))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_scores_that_are_not_importances_are_passed_over():
    assert fitted(BayesianRidge(compute_score=True)) == [17, 18]
    for legacy in (True, False):
        model = LogisticRegressionCV(Cs=2, cv=2, use_legacy_attributes=legacy)
        assert fitted(model, lambda eta: eta > 0)[-2:] == [17, 18]


def test_coxnet_is_read_at_its_last_penalty():
    coxnet = pytest.importorskip("sksurv.linear_model").CoxnetSurvivalAnalysis
    for alphas in ([0.3, 0.2], np.linspace(0.4, 0.2, 20)):
        assert fitted(coxnet(alphas=alphas), lambda eta: kb.Survival(np.exp(-eta), np.ones(200))) == [17, 18]


def test_only_a_classifier_takes_unordered_classes():
    def classes(eta):
        return kb.Multiclass(np.digitize(eta, [-1, 1]))

    assert fitted(SelectKBest(k=2), classes) == fitted(LogisticRegression(), classes) == [17, 18]
    assert not any(
        "multiclass" in EstimatorSelection(each).takes for each in (Lasso(), SelectKBest(f_regression))
    )
