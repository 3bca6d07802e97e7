import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import knockbench as kb

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")


@parametrize_with_checks([kb.KnockoffSelector()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("KnockoffSelector", kb.KnockoffSelector())


def test_in_a_pipeline_it_selects_as_select_does(rng):
    X = pd.DataFrame(rng.standard_normal((150, 12)), columns=list("abcdefghijkl"))
    y = X.a - X.l + 0.3 * rng.standard_normal(150)
    selector = kb.KnockoffSelector(random_state=3)
    pipeline = make_pipeline(selector, LinearRegression()).set_output(transform="pandas").fit(X, y)
    assert list(pipeline[-1].feature_names_in_) == kb.select(X, y, seed=3).names
    assert pipeline.score(X, y) > 0.9


def test_subjects_strata_gaps_and_a_transform_reach_the_method(rng):
    X, seen = rng.poisson(50, (60, 5)).astype(float), {}
    X[0, 0] = np.nan

    def method(X, y, fdr, rng, subject=None, strata=None):
        seen.update(top=X.max(), subjects=len(set(subject)), strata=len(set(strata)))
        return [1]

    given = {"subject": np.arange(60) // 3, "strata": np.arange(60) // 30, "transform": "clr"}
    kept = kb.KnockoffSelector(method=method).fit_transform(X, rng.normal(size=60), **given)
    assert kept.tolist() == X[:, [1]].tolist()
    assert seen["top"] < 1 and (seen["subjects"], seen["strata"]) == (20, 2)


def test_survival_and_a_text_column(rng):
    X = pd.DataFrame(rng.standard_normal((200, 8))).add_prefix("g").assign(stage=rng.choice(list("abc"), 200))
    time, event = rng.exponential(np.exp(2 * (X.stage == "b") + X.g0)), rng.random(200) < 0.8
    selector = kb.KnockoffSelector().set_output(transform="pandas")
    kept = selector.fit_transform(X, np.rec.fromarrays([event, time], names="status,days"))
    assert {"g0", "stage"} <= set(kept)
    np.testing.assert_array_equal(selector.scores_, kb.select(X, kb.Survival(time, event)).scores)


def test_a_variable_with_a_twin_stays_in_the_pipeline(rng):
    X = rng.standard_normal((200, 8))
    y = X[:, 0] + 0.3 * rng.standard_normal(200)
    X = np.column_stack([X, (2.2 * X[:, 0]).round(2)])
    pipeline = make_pipeline(kb.KnockoffSelector(), LinearRegression()).fit(X, y)
    assert pipeline.score(X, y) > 0.85
    assert [sorted(members) for members in pipeline[0].sets_] == [[0, 8]]
