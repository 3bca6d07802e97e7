import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.methods.classical import MarginalTests, RegressionTests
from knockbench.models import saddlepoint
from knockbench.testing.p_values import CORRECTIONS, select_by_p_values

R = json.loads((Path(__file__).parents[1] / "reference" / "classical.json").read_text())
TABLE = {name: np.array(column, dtype=float) for name, column in R["table"].items()}
X = np.column_stack([TABLE[name] for name in ("x1", "x2", "x3", "x4")])
OUTCOMES = {
    "continuous": kb.Continuous(TABLE["continuous"]),
    "binary": kb.Binary(TABLE["binary"]),
    "count": kb.Count(TABLE["count"]),
    "survival": kb.Survival(TABLE["time"], TABLE["event"]),
}


def p_values(method, X, y, **optional):
    return method(X, y, 0.2, np.random.default_rng(0), **optional).details["p_values"]


@pytest.mark.parametrize(
    ("case", "kind"), [(case, kind) for case in ("alone", "adjusted", "regression") for kind in R[case]]
)
def test_p_values_match_r(case, kind, monkeypatch):
    if kind == "survival":  # two of these scores are skewed enough for the saddlepoint, which R lacks
        monkeypatch.setattr(saddlepoint, "_SKEWNESS", 1)
        monkeypatch.setattr(saddlepoint, "_KURTOSIS", 1)
    method = RegressionTests() if case == "regression" else MarginalTests()
    adjust = None if case == "alone" else TABLE["a"][:, None]
    found = p_values(method, X, OUTCOMES[kind], categorical=np.arange(4) == 2, adjust=adjust)
    assert found == pytest.approx(R[case][kind], rel=1e-4)


def test_numeric_columns_alone_match_r_wherever_their_mean_lies():
    numeric = np.column_stack([X[:, [0, 1, 3]] + 1e7, np.full(len(X), 0.1)])
    expected = [*np.delete(R["alone"]["continuous"], 2), np.nan]
    assert p_values(MarginalTests(), numeric, OUTCOMES["continuous"]) == pytest.approx(
        expected, rel=1e-4, nan_ok=True
    )


@pytest.mark.parametrize("fdr", [0.01, 0.05, 0.2, 0.5])
@pytest.mark.parametrize("correction", CORRECTIONS)
def test_corrections_match_r(correction, fdr):
    expected = np.flatnonzero(np.array(R[correction]) <= fdr)
    assert len(expected)
    assert np.array_equal(select_by_p_values(np.array(R["p"]), fdr, correction).selected, expected)


@given(st.lists(st.floats(0, 1), max_size=20), st.floats(0.01, 0.5))
def test_untested_hypotheses_change_nothing(values, fdr):
    p = np.array(values)
    selected = select_by_p_values(p, fdr).selected
    assert np.array_equal(select_by_p_values(np.append(p, [np.nan] * 5), fdr).selected, selected)
    assert (p[selected] <= fdr * len(selected) / max(len(p), 1) + 1e-12).all()


@pytest.mark.parametrize("method", [MarginalTests(), RegressionTests()], ids=type)
def test_overdispersed_counts_keep_the_level(rng, method):
    found = []
    for _ in range(60):
        adjust, X = rng.standard_normal((600, 1)), rng.standard_normal((600, 20))
        X *= np.exp(0.3 * adjust)
        y = kb.Count(rng.poisson(np.exp(2 + adjust[:, 0]) * rng.gamma(1.5, 1 / 1.5, 600)))
        found.append(p_values(method, X, y, adjust=adjust))
    assert np.mean(np.array(found) < 0.05) == pytest.approx(0.05, abs=0.02)


def test_columns_without_a_coefficient_of_their_own_are_not_tested():
    y = OUTCOMES["continuous"]
    found = p_values(RegressionTests(), np.column_stack([X, X[:, 1] - X[:, 2], np.ones(len(X))]), y)
    assert np.flatnonzero(np.isnan(found)).tolist() == [1, 2, 4, 5]
    assert found[[0, 3]] == pytest.approx(p_values(RegressionTests(), X, y)[[0, 3]])
    assert np.isnan(p_values(MarginalTests(), X, y, adjust=3 * X[:, :1])).tolist() == [True] + [False] * 3


def test_an_exact_fit_selects_its_own_columns_only(rng):
    X = rng.standard_normal((50, 20))
    assert RegressionTests()(X, X[:, 0] - X[:, 7], 0.2, rng).selected.tolist() == [0, 7]


def test_a_regression_without_a_fit_is_skipped(rng):
    X = rng.standard_normal((60, 59))
    for columns, y, cause in [
        (59, X[:, 0], "more rows than terms"),
        (20, X[:, 30] > 0, "rarer class"),
        (2, X[:, 0] > 0, "separate"),
    ]:
        with pytest.raises(kb.NotApplicable, match=cause):
            RegressionTests()(X[:, :columns], y, 0.2, rng)
