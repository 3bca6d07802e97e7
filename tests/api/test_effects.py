import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import AalenJohansenFitter, CoxPHFitter, KaplanMeierFitter
from scipy import stats
from sklearn.linear_model import LogisticRegression

import knockbench as kb
from knockbench.analysis.effects import detectable_effect, effects
from knockbench.analysis.incidence import FollowUp, cohorts, median_follow_up
from knockbench.analysis.shrinkage import SOFTNESS, given_selection, ordinary
from knockbench.analysis.terms import Variable
from knockbench.data.design import Design

OUTCOMES = {
    "continuous": lambda eta, rng: kb.Continuous(1e6 * (eta + rng.standard_normal(len(eta)))),
    "binary": lambda eta, rng: kb.Binary(eta > rng.logistic(size=len(eta))),
    "count": lambda eta, rng: kb.Count(rng.poisson(np.exp(eta / 2))),
    "survival": lambda eta, rng: kb.Survival(rng.exponential(np.exp(-eta)), rng.random(len(eta)) < 0.8),
    "ordinal": lambda eta, rng: kb.Ordinal(np.digitize(eta + rng.logistic(size=len(eta)), [-1, 0, 2])),
}


def variable(x, labels=()):
    return Variable(np.asarray(x, float), np.ones(len(x), bool), labels)


def fit(columns, y, findings=None, labels=None, **inputs):
    X = np.column_stack(columns)
    variables = {j: variable(x, (labels or {}).get(j, ())) for j, x in enumerate(X.T)}
    return effects(Design(X, **inputs), y, findings or [[j] for j in variables], variables, 0.2)


def value_and_error(comparison):
    value, _, high = comparison.plain
    return value, (high - value) / 1.96


@pytest.mark.parametrize("kind", OUTCOMES)
def test_directions_are_given_the_other_variables(kind, rng):
    x, stage = rng.standard_normal((4, 600)), rng.integers(3, size=600)
    x[1] = 0.8 * x[0] + 0.6 * x[1]  # alone, it would seem to raise the outcome
    eta = 2 * x[0] - x[1] + 0.6 * (x[2] ** 2 - x[3] ** 2) + 1.5 * (stage == 1)
    found, joint = fit([*x, stage], OUTCOMES[kind](eta, rng), labels={4: "abc"})
    directions = [effect.direction for effect in found.values()]
    assert joint and directions == ["increasing", "decreasing", "U-shaped", "inverted U", "highest for b"]
    assert [each.plain.low > 0 for each in found[2].comparisons] == [True, True]


@pytest.mark.parametrize("n", [80, 5000])
@pytest.mark.parametrize("shape", [np.zeros_like, np.exp, np.tanh, lambda x: x.clip(0), lambda x: x > 1.3])
def test_a_curve_that_never_turns_is_not_called_a_u(shape, n, rng):
    directions = []
    for x in rng.standard_normal((10, n)):
        directions.append(fit([x], kb.Continuous(2 * shape(x) + rng.standard_normal(n)))[0][0].direction)
    assert "U-shaped" not in directions and "inverted U" not in directions


def test_units_suit_the_distribution(rng):
    z = rng.standard_normal(500)
    columns = (50 + 11 * z, np.exp(z), np.where(z > 1, z, 0) ** 4, z > 0)
    labels = [variable(x).plain.comparisons[0] for x in columns]
    assert (
        labels[:2] == ["per 10 units", "per doubling"]
        and labels[2].endswith(" vs 0")
        and labels[3] == "1 vs 0"
    )
    y = kb.Continuous(z + 1e-3 * rng.standard_normal(500))
    sizes = [fit([x], y)[0][0].main.shrunk.value for x in columns[:2]]
    np.testing.assert_allclose(sizes, [10 / 11, np.log(2)], rtol=1e-3)


@pytest.mark.parametrize("clustered", [False, True])
def test_hazard_ratios_agree_with_lifelines(clustered, rng):
    subject = np.arange(400) // 2
    table = pd.DataFrame({"x": rng.standard_normal(200)[subject], "age": rng.standard_normal(400)})
    frailty, centre = rng.standard_normal(200)[subject], subject % 3
    y = OUTCOMES["survival"](0.5 * table.x + table.age + centre + 2 * frailty, rng)
    table = table.assign(time=y.time, event=y.event, centre=centre)
    if clustered:
        cox = CoxPHFitter().fit(table.assign(id=subject), "time", "event", strata="centre", cluster_col="id")
    else:
        cox = CoxPHFitter().fit(table, "time", "event", strata="centre")
    found, _ = fit([table.x], y, adjust=table.age, strata=centre, subject=subject if clustered else None)
    np.testing.assert_allclose(
        value_and_error(found[0].main), [cox.params_.x, cox.standard_errors_.x], rtol=0.02
    )


def test_each_arm_is_set_against_the_first_as_in_lifelines(rng):
    marker, arm = rng.integers(2, size=900), rng.integers(3, size=900)
    table = pd.DataFrame({"m": marker, "b": arm == 1, "c": arm == 2}).astype(float)
    table = table.assign(mb=table.m * table.b, mc=table.m * table.c)
    y = OUTCOMES["survival"](0.5 * marker - table.mc, rng)
    cox = CoxPHFitter().fit(table.assign(time=y.time, event=y.event), "time", "event")
    effect = fit([marker], y, treatment=arm)[0][0]
    expected = [(cox.params_[name], cox.standard_errors_[name]) for name in ("mb", "mc")]
    np.testing.assert_allclose([value_and_error(each) for each in effect.comparisons], expected, atol=0.005)
    assert effect.main.side.arm == 2
    np.testing.assert_allclose(
        effect.curves[1].fit, [cox.params_.c, cox.params_.c + cox.params_.mc], atol=0.005
    )


def test_each_class_is_set_against_the_commonest_as_in_scikit_learn(rng):
    x = rng.standard_normal(600)
    y = kb.Multiclass((np.outer(x, [0, 1, -1]) + rng.gumbel(size=(600, 3))).argmax(axis=1))
    for each in fit([x], y)[0][0].comparisons:
        rows = np.isin(y.values, each.side.classes)
        peer = LogisticRegression(C=1e8, tol=1e-8).fit(x[rows, None], y.values[rows] == each.side.classes[0])
        assert each.plain.value == pytest.approx(peer.coef_[0, 0], rel=0.01)


def test_strata_have_their_own_effects(rng):
    x, stratum = rng.standard_normal(900), np.repeat([0, 1, 2], 300)
    x[stratum == 2] = 0.3
    y = np.where(stratum == 0, 2, -1) * x + 5 * stratum + rng.standard_normal(900)
    found = fit([x], kb.Continuous(y), strata=stratum)[0][0].by_stratum
    for code in (0, 1):
        slope = stats.linregress(x[stratum == code], y[stratum == code]).slope
        assert found[code].plain.value == pytest.approx(slope, rel=0.002)
    assert found[2].plain is None


def test_copies_and_set_members_stand_in_for_one_another(rng):
    x = rng.standard_normal((3, 300))
    y = kb.Continuous(x[0] + x[1] + rng.standard_normal(300))
    found, joint = fit([x[0], -x[0], x[1], x[1] + 0.2 * x[2]], y, [[0], [1], [2, 3]])
    assert joint
    np.testing.assert_allclose([each.main.plain.value for each in found.values()], [1, -1, 1, 1], atol=0.15)


@pytest.mark.parametrize("n", [40, 2000])
def test_separation_gives_a_direction_but_no_size(n, rng):
    x = rng.standard_normal(n) + 8 * (np.arange(n) % 2)
    for column in (x, x > 4):
        effect = fit([column], kb.Binary(x > 4))[0][0]
        assert effect.direction == "increasing" and effect.main.shrunk is None


@pytest.mark.parametrize("theta", [0, 1.5, 3, 6])
def test_intervals_cover_given_selection(theta, rng):
    z = theta + rng.standard_normal(400_000)
    z = z[np.abs(z + SOFTNESS * rng.standard_normal(len(z))) > 3][:1500]
    value, low, high = np.array([given_selection(2 * each, 2, 3.0) for each in z]).T / 2
    assert np.mean((low <= theta) & (theta <= high)) > 0.93
    assert np.mean(value > theta) == pytest.approx(0.5, abs=0.045)


@given(st.floats(-40, 40), st.floats(0.01, 6))
def test_shrinking_keeps_the_sign_and_the_ordinary_interval(z, cut):
    shrunk, plain = given_selection(z, 1, cut), ordinary(z, 1)
    assert shrunk.low <= plain.low and plain.high <= shrunk.high and shrunk.low < shrunk.value < shrunk.high
    assert min(z, 0) - 1e-3 <= shrunk.value <= max(z, 0) + 1e-3
    if abs(z) > cut + 7:
        np.testing.assert_allclose(shrunk, plain, atol=0.005)


def test_the_detectable_hazard_ratio_is_schoenfelds(rng):
    y = kb.Survival(rng.exponential(size=600), np.arange(600) < 200)
    expected = (stats.norm.isf(0.1 / 50 / 16) + stats.norm.ppf(0.8)) / np.sqrt(200)
    assert detectable_effect(Design(rng.standard_normal((600, 50))), y, 0.1) == pytest.approx(
        expected, rel=0.04
    )


def test_curves_with_delayed_entry_and_competing_events_agree_with_lifelines(rng):
    entry = rng.uniform(0, 1, 200) * (np.arange(200) > 30)
    time, kind = entry + rng.exponential(size=200), rng.integers(3, size=200)
    times, incidence = FollowUp(entry, time, kind == 1, kind == 2).incidence()
    peer = AalenJohansenFitter(calculate_variance=False).fit(time, kind, 1, entry=entry)
    np.testing.assert_allclose(incidence, peer.cumulative_density_.loc[times].to_numpy()[:, 0])
    tied = np.ceil(4 * time)
    times, incidence = FollowUp(0 * entry, tied, kind == 1, kind < 0).incidence()
    np.testing.assert_allclose(1 - incidence, KaplanMeierFitter().fit(tied, kind == 1).predict(times))


def test_curves_are_by_thirds_of_the_measured_rows():
    time = np.arange(1.0, 34)
    found = cohorts(FollowUp(0 * time, time, time > 0, time < 0), Variable(time, time <= 30), None)
    assert [each.label for each in found] == ["≤ 10", "10 to 20", "> 20"]
    assert found[2].follow_up.at_risk(np.array([1, 21, 21.5, 31])).tolist() == [10, 10, 9, 0]


def test_the_median_follow_up_is_not_shortened_by_early_events():
    time, ended = np.array([1.0, 2, 3, 10, 20, 30]), np.arange(6) < 3
    assert median_follow_up(time, ended) == 20
