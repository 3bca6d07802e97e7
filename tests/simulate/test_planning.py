import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.linear_model import LogisticRegression

from knockbench.errors import InputError
from knockbench.simulate.planning import Events, Overdispersed, Shares


def test_events_keep_their_rate_and_the_hazard_ratio(rng):
    x = rng.standard_normal(4000)
    y = Events(0.25)(0.7 * x, rng)
    cox = CoxPHFitter().fit(pd.DataFrame({"x": x, "time": y.time, "event": y.event}), "time", "event")
    assert y.event.sum() == 1000
    assert cox.params_.x == pytest.approx(0.7, abs=3 * cox.standard_errors_.x)
    assert Events(1)(x, rng).event.all()


def test_cases_keep_their_share_and_the_odds_ratio(rng):
    x = rng.standard_normal(10000)
    y = Shares([90, 10])(1.2 * x, rng)
    assert y.kind == "binary" and y.values.sum() == 1000
    assert LogisticRegression(C=1e6).fit(x[:, None], y.values).coef_[0, 0] == pytest.approx(1.2, abs=0.13)


@pytest.mark.parametrize(("ordered", "kind"), [(True, "ordinal"), (False, "multiclass")])
def test_classes_keep_their_shares(ordered, kind, rng):
    y = Shares([0.6, 0.1, 0.3], ordered)(2 * rng.standard_normal(10000), rng)
    assert y.kind == kind
    np.testing.assert_allclose(
        np.sort(np.bincount(y.values.astype(int))) / 10000, [0.1, 0.3, 0.6], atol=0.015
    )


def test_counts_keep_their_mean_and_spread(rng):
    assert Overdispersed(4)(rng.standard_normal(20000), rng).values.mean() == pytest.approx(4, rel=0.02)
    assert Overdispersed(4, 0.5)(np.zeros(20000), rng).values.var() == pytest.approx(12, rel=0.06)


@pytest.mark.parametrize("make", [lambda: Shares(0.3), lambda: Shares([1, 0]), lambda: Events(0)])
def test_impossible_rates_are_refused(make):
    with pytest.raises(InputError, match="shares|event_rate"):
        make()
