"""Power at equal realised FDR."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from knockbench.study.scoring.tradeoff import power_at

RISING = st.lists(st.integers(0, 100), min_size=4, max_size=4, unique=True).map(
    lambda each: np.sort(each) / 100
)


@given(RISING, RISING, st.floats(0.01, 0.99))
def test_the_power_is_interpolated_within_the_curve_and_only_bounded_outside(fdr, power, level):
    (least,), (most,) = power_at(level, fdr[None], power[None])
    assert least == pytest.approx(np.interp(level, fdr, power, left=0))
    assert most == pytest.approx(np.interp(level, fdr, power, right=1))


def test_estimates_and_intervals_agree_with_scipys_paired_bootstrap(made_up, rng):
    n, targets = 150, [0.05, 0.2, 0.4]
    ease = rng.integers(0, 4, n)  # shared by the methods, so that pairing matters
    true = {
        "a": ease + np.array([[1], [3], [5]]),
        "b": ease + np.array([[2], [4], [5]]) + rng.integers(0, 2, n),
    }
    false = {name: rng.poisson([[0.02], [1], [4]], (3, n)) for name in "ab"}  # all resamples reach 0.1

    def answer(cell, replicate):
        at = targets.index(cell["target_fdr"]), replicate
        return int(true[cell["method"]][at]), int(false[cell["method"]][at])

    result = made_up(
        {"a": answer, "b": answer, "lasso": (10, 20)}, "fdr=0.2,0.05,0.4", fdr=0.1, replications=n
    )

    def power(name, rows):
        fdp = false[name] / (true[name] + false[name])
        return np.interp(0.1, fdp[:, rows].mean(axis=1), true[name][:, rows].mean(axis=1) / 10)

    _, b, lasso = result.tradeoff.to_dict("records")
    for key, statistic in (
        ("power", lambda rows: power("b", rows)),
        ("difference", lambda rows: power("b", rows) - power("a", rows)),
    ):
        interval = stats.bootstrap(
            [np.arange(n)], statistic, n_resamples=2000, method="percentile", random_state=rng
        )
        assert b[key] == pytest.approx(statistic(np.arange(n)))
        assert (b[f"{key}_low"], b[f"{key}_high"]) == pytest.approx(
            tuple(interval.confidence_interval), abs=0.006
        )
    assert np.isnan([lasso["power"], lasso["difference"]]).all()
    table = result.tradeoff_table()
    assert table.frame.iloc[2].tolist() == ["–", "–", "0.67"] and "realised FDR of 0.1," in table.note
    drawn = result.figure("tradeoff").axes[0].containers[0].lines[0]
    assert drawn.get_xdata() == pytest.approx((false["a"] / (true["a"] + false["a"])).mean(axis=1))
