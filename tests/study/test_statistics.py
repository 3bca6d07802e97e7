import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import knockbench as kb
from knockbench.data.design import Design
from knockbench.study.scoring.score import score
from knockbench.study.scoring.summary import summarise
from knockbench.study.scoring.verdicts import judge
from knockbench.study.store.database import open_store
from knockbench.study.store.records import DONE, FAILED, Result


@given(st.integers(0, 30), st.integers(0, 30).filter(bool))
def test_the_bounds_are_clopper_and_pearsons_for_zeros_and_ones(ones, zeros):
    found = judge(np.repeat([1.0, 0.0], [ones, zeros]), 0.2, 0.05, cells=2)
    exact = stats.binomtest(ones, ones + zeros).proportion_ci(0.95)
    assert (found["fdr_low"], found["fdr_high"]) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("n", [3, 30])
@pytest.mark.parametrize("shape", [(0.3, 1.2), (2, 8), (50, 50), (1, 40)])
def test_the_bounds_are_close_to_gaffkes_by_simulation(n, shape, rng):
    fdp, weights = rng.beta(*shape, n), rng.dirichlet(np.ones(n + 1), 50_000)
    low, high = (
        np.quantile(weights @ np.append(fdp, 0), 0.005),
        np.quantile(weights @ np.append(fdp, 1), 0.995),
    )
    found = judge(fdp, 0.2, 0.05, cells=10)
    assert (found["fdr_low"], found["fdr_high"]) == pytest.approx((low, high), abs=0.012)


@pytest.mark.parametrize("n", [3, 30])
def test_wrong_verdicts_are_rare(n, rng):
    def share(mean, verdict):
        draws = rng.beta(0.4, 0.4 / mean - 0.4, (400, n))
        return np.mean([judge(fdp, 0.2, 0.05, cells=1)["verdict"] == verdict for fdp in draws])

    assert share(0.2, "violated") < 0.08 and share(0.251, "held") < 0.08
    assert n == 3 or share(0.6, "violated") > 0.95 and share(0.02, "held") > 0.95


def test_an_undecided_cell_says_what_would_settle_it():
    fdp = np.array([0.1, 0.3])
    needed = judge(fdp, 0.2, 0.05, cells=10)["needed"]
    assert judge(np.tile(fdp, needed // 2 + 1), 0.2, 0.05, cells=10)["verdict"] == "held"
    assert judge(np.tile(fdp, int(needed * 0.45)), 0.2, 0.05, cells=10)["verdict"] == "undecided"
    assert judge(fdp, 0.2, 0.05, cells=1000)["needed"] > needed
    assert judge(np.zeros(5), 0.2, 0.05, cells=1)["verdict"] == "undecided"


@given(st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_any_few_values_give_ordered_bounds_and_a_modest_number_needed(fdp):
    found = judge(np.array(fdp), 0.2, 0.05, cells=27)
    assert 0 <= found["fdr_low"] <= found["fdr_high"] <= 1
    assert found["verdict"] == "violated" or len(fdp) < found["needed"] < 5000


def test_groups_are_scored_as_groups():
    X, groups, truth = np.zeros((2, 6)), np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1])
    selected = np.array([1, 2, 3])
    assert score(kb.Selection(selected), truth, Design(X), 0)[3:7] == (3, 1, 2, False)
    given = score(kb.Selection(selected), truth, Design(X, groups=groups), 0)
    own = score(kb.Selection(selected, groups=5 - groups), truth, Design(X), 0)
    other = score(kb.Selection(selected, groups=groups // 2), truth, Design(X), 0)
    assert given[3:6] == own[3:6] == (2, 1, 1) and 0 != given.grouped == own.grouped != other.grouped


def test_estimates_and_paired_differences_match_scipy(tmp_path, rng):
    true, false = rng.integers(0, 3, (2, 2, 12))
    place = {"scenario": "s", "amplitude": 1.0, "target_fdr": 0.2}
    cells = [{"key": name, "method": name, "twin": None, "planned": 12, **place} for name in "ab"]
    with open_store(tmp_path) as store:
        for r in range(12):
            counts = [(int(true[m, r] + false[m, r]), int(true[m, r]), 4) for m in (0, 1)]
            b = Result(DONE, "", 1.0, *counts[1]) if r else Result(FAILED, "oops")
            store.add_all([(r, {"a": Result(DONE, "", 1.0, *counts[0]), "b": b})])
        record = {"name": "x", "cells": cells, "axes": [], "replications": 12, "tolerance": 0.05}
        result = summarise(
            store, record | {"precision": None, "metrics": [], "provenances": []}, tmp_path, []
        )
    fdp, power = false / np.maximum(true + false, 1), true / 4
    b, pair = result.summary.iloc[1], result.differences.iloc[0]
    assert (b["replications"], b["failed"], b["completed"], pair["pairs"], pair["failed"]) == (
        12,
        1,
        11,
        11,
        1,
    )
    for name, values in (("fdr", fdp), ("power", power), ("empty", 1.0 * (true + false == 0))):
        assert (b[name], b[f"{name}_se"]) == pytest.approx((values[1, 1:].mean(), stats.sem(values[1, 1:])))
    for name, values in (("fdr", fdp), ("power", power)):
        interval = stats.ttest_rel(*values[:, 1:]).confidence_interval()
        assert (pair[f"{name}_low"], pair[f"{name}_high"]) == pytest.approx(interval)
