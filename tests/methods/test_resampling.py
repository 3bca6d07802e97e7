"""Stability selection, data splitting and the bootstrap lasso."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.linear_model import lars_path

import knockbench as kb
from knockbench.data.folds import folds_of
from knockbench.methods.splitting import by_inclusion_rate


def planted(rng, n, p, k, size):
    X = kb.Autoregressive(n, p, 0.3)(rng).X
    eta, truth, _ = kb.Planted(k)(X, size, rng)
    return X, eta + rng.standard_normal(n), truth


def test_stability_is_the_share_of_halves_in_which_lars_enters_a_variable_early(rng):
    X, y, truth = planted(rng, 200, 50, 3, 0.7)
    found = kb.StabilitySelection(pairs=10, assumption="none")(X, y, 0.1, np.random.default_rng(1))
    again, share = np.random.default_rng(1), np.zeros(50)
    for half in np.vstack([folds_of(kb.Design(X), 2, again) for _ in range(10)]) == 1:
        Z = (X[half] - X[half].mean(axis=0)) / X[half].std(axis=0)
        share[lars_path(Z, y[half] - y[half].mean(), method="lasso", max_iter=5)[1]] += 1 / 20
    assert found.details["kept"] == 5 and found.stability.sum() == pytest.approx(5)
    assert np.abs(found.stability - share).sum() <= 0.2  # two of a hundred entries may swap within a step
    assert found.selected.tolist() == sorted(truth)


def test_stability_selection_keeps_its_bound_on_false_selections(rng):
    method, false = kb.StabilitySelection(pairs=10), []
    for _ in range(30):
        X, y, truth = planted(rng, 100, 100, 3, 0.8)
        false.append(len(np.setdiff1d(method(X, y, 0.1, rng).selected, truth)))
    assert np.mean(false) <= 1


def test_stability_selection_keeps_as_many_as_stabs():
    for case in json.loads((Path(__file__).parents[1] / "reference" / "stabs.json").read_text()):
        p, kept = case.pop("p"), case.pop("kept")
        assert kb.StabilitySelection(**case).kept(p) == kept, case
    assert kb.StabilitySelection().kept(2000) == 44


def test_the_smallest_inclusion_rates_are_dropped_up_to_the_target_and_ties_one_at_a_time():
    rates, strength = np.array([0.4, 0.0, 0.03, 0.05, 0.12, 0.4]), -np.arange(6.0)
    for fdr, kept in ((0.01, [0, 2, 3, 4, 5]), (0.1, [0, 4, 5]), (0.7, [0])):
        assert np.flatnonzero(by_inclusion_rate(rates, strength, fdr)).tolist() == kept
    assert not by_inclusion_rate(np.zeros(6), strength, 0.1).any()


def test_data_splitting_has_the_power_of_its_vignette(rng):
    # The vignette of the authors' R package, DSfdr, reports an FDR of 0.01 and a power of 0.645 over four
    # data sets of this design, with 50 splits. The power's standard deviation is about 0.07 a data set.
    results = []
    for _ in range(3):
        X, beta = rng.standard_normal((500, 1000)), rng.normal(0, 3 * np.sqrt(np.log(1000) / 500), 50)
        selected = kb.DataSplitting(splits=8)(
            X, X[:, :50] @ beta + rng.standard_normal(500), 0.1, rng
        ).selected
        results.append((np.mean(selected >= 50), np.sum(selected < 50) / 50))
    fdr, power = np.mean(results, axis=0)
    assert fdr <= 0.15 and power == pytest.approx(0.645, abs=0.14)


@pytest.mark.parametrize("method", [kb.DataSplitting(splits=5, folds=3), kb.BootstrapLasso(draws=20)])
def test_under_the_global_null_a_selection_is_rare(method, rng):
    found = [len(method(*planted(rng, 80, 30, 3, 0)[:2], 0.1, rng).selected) > 0 for _ in range(40)]
    assert sum(found) <= binom.isf(0.01, 40, 0.1)


def test_the_bootstrap_lasso_spends_its_target_where_its_sparse_fit_is_right(rng):
    results = []
    for _ in range(30):
        X, y, truth = planted(rng, 200, 100, 10, 1)
        selected = kb.BootstrapLasso(draws=20)(X, y, 0.2, rng).selected
        results.append((np.isin(selected, truth, invert=True).mean(), np.isin(truth, selected).mean()))
    fdp, power = np.transpose(results)
    assert fdp.mean() == pytest.approx(0.2, abs=3 * fdp.std() / np.sqrt(30)) and power.mean() > 0.95


@pytest.mark.parametrize(
    "method", [kb.StabilitySelection(pairs=10), kb.DataSplitting(10), kb.BootstrapLasso()]
)
def test_strata_are_adjusted_for_and_a_category_is_one_variable(method, rng):
    stratum = np.arange(400) % 2
    X = rng.standard_normal((400, 30))
    X[:, 0] += 2 * stratum
    X[:, 1] = rng.integers(3, size=400)
    y = 5 * stratum + 2 * (X[:, 1] == 1) + X[:, 2] + X[:, 3:7].sum(axis=1) / 2 + rng.standard_normal(400)
    selected = method(X, y, 0.2, rng, strata=stratum, categorical=np.arange(30) == 1).selected
    assert {1, 2} <= set(selected) and 0 not in selected
