import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import combine_pvalues, t
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

import knockbench as kb
from knockbench.validation.cohort import Cohort
from knockbench.validation.concordance import concordant_pairs
from knockbench.validation.measures import Intervals, concordance, measures
from knockbench.validation.replication import partial_conjunction
from knockbench.validation.score import Predictions

R = json.loads((Path(__file__).parents[1] / "reference/concordance.json").read_text())


def measured(score, y, expected, **rows):
    zeros = np.zeros(len(y))
    parts = score, zeros, y.parts[-1], expected, zeros + y.parts[-1].mean(), expected, zeros
    return measures(Predictions(*np.array(parts)[:, None]), Cohort(np.empty((len(y), 0)), [y], **rows))


@pytest.mark.parametrize("case", R["results"])
def test_concordance_and_its_error_are_those_of_r(case):
    d = {name: np.array(values) for name, values in R["data"].items()}
    y = kb.Survival(d["time"], d["event"], d["entry"] if case == "entry" else None)
    estimate = concordance(d["score"], y, d["stratum"] * (case == "strata"))
    subject = d["subject"] if case == "subject" else np.arange(len(y))
    count = subject.max() + 1
    error = Intervals(subject).reach(estimate) / t.ppf(0.975, count - 1) / np.sqrt(count / (count - 1))
    assert [estimate.value, error] == pytest.approx(R["results"][case], rel=1e-8)


def test_concordance_is_that_of_lifelines(rng):
    from lifelines.utils import concordance_index

    score, time, event = rng.integers(0, 9, 200), rng.integers(1, 20, 200), rng.random(200) < 0.6
    own = concordance(score, kb.Survival(time, event), np.zeros(200, int)).value
    assert own == pytest.approx(concordance_index(time, -score, event))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4, st.booleans()), min_size=1, max_size=15))
def test_each_rows_pairs_are_those_of_the_definition(rows):
    score, entry, length, strata, event = map(np.array, zip((0, 0, 1, 0, True), *rows, strict=True))
    time = entry + length + 1
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] & outlives & (entry < time[:, None]) & (strata == strata[:, None])
    agree = pairs * (1 + np.sign(score[:, None] - score)) / 2
    found = concordant_pairs(score, kb.Survival(time, event, entry), strata)
    np.testing.assert_array_equal(found, [each.sum(0) + each.sum(1) for each in (agree, pairs)])


def test_binary_measures_are_those_of_scikit_learn_and_statsmodels(rng):
    from statsmodels.api import Logit, add_constant

    score = rng.normal(size=300).round(1)
    y, chance = 1.0 * (0.6 * score + rng.logistic(size=300) > 0), 1 / (1 + np.exp(-score))
    found, fit = measured(score, kb.Binary(y), chance), Logit(y, add_constant(score)).fit(disp=0)
    assert found["concordance"].value == pytest.approx(roc_auc_score(y, score))
    assert found["concordance_gain"].value == pytest.approx(roc_auc_score(y, score) - 0.5)
    assert found["brier"].value == pytest.approx(brier_score_loss(y, chance))
    assert found["observed_over_expected"].value == pytest.approx(y.sum() / chance.sum())
    assert found["calibration_slope"] == pytest.approx([fit.params[1], *fit.conf_int()[1]], rel=1e-3)


def test_r2_is_that_of_scikit_learn_and_within_strata_ignores_their_baselines(rng):
    score, strata = rng.normal(size=200), np.arange(200) % 2
    y = score + rng.normal(size=200)
    plain, shifted = (
        measured(score, kb.Continuous(y + gap * strata), score, strata=strata) for gap in (0, 9)
    )
    assert plain["r2"].value == pytest.approx(r2_score(y, score))
    assert shifted["r2"].value < 0 < plain["r2"].low
    for name in ("r2_within_strata", "concordance_within_strata", "calibration_slope"):
        assert shifted[name] == pytest.approx(plain[name], rel=1e-3)


def test_copies_of_a_subject_do_not_narrow_an_interval(rng):
    score = rng.normal(size=60)
    y, rows = score + rng.normal(size=60), np.arange(240) % 60
    once = measured(score, kb.Continuous(y), score)
    copied = measured(score[rows], kb.Continuous(y[rows]), score[rows], subject=rows)
    assert copied["r2"] == pytest.approx(once["r2"])
    assert copied["concordance"] == pytest.approx(once["concordance"])


def test_a_perfect_order_in_few_rows_is_still_uncertain():
    score = np.arange(12.0)
    assert measured(score, kb.Binary(score > 5), score / 12)["concordance"] == pytest.approx(
        (1, 0.61, 1), abs=0.01
    )


def test_partial_conjunction_drops_the_strongest_strata():
    p = np.array([[0.2], [1e-9], [0.01]])
    assert partial_conjunction(p, 2) == pytest.approx(combine_pvalues([0.2, 0.01]).pvalue)
    assert partial_conjunction(p, 3) == pytest.approx(0.2)
    assert partial_conjunction(p, 2, independent=False) == pytest.approx(0.02)
