"""Stability selection and data splitting."""

import numpy as np
import pytest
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
    found = kb.StabilitySelection(pairs=10)(X, y, 0.1, np.random.default_rng(1))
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


def test_the_smallest_inclusion_rates_are_dropped_up_to_the_target():
    rates = np.array([0.4, 0.0, 0.03, 0.05, 0.12, 0.4])
    assert np.flatnonzero(by_inclusion_rate(rates, 0.1)).tolist() == [0, 4, 5]
    assert np.flatnonzero(by_inclusion_rate(rates, 0.01)).tolist() == [0, 2, 3, 4, 5]
    assert not by_inclusion_rate(np.zeros(4), 0.1).any()


def test_data_splitting_keeps_its_fdr_and_has_power_in_a_linear_model(rng):
    method, fdp, power = kb.DataSplitting(splits=10), [], []
    for _ in range(30):
        X, y, truth = planted(rng, 300, 80, 20, 0.4)
        selected = method(X, y, 0.1, rng).selected
        fdp.append(len(np.setdiff1d(selected, truth)) / max(len(selected), 1))
        power.append(np.isin(truth, selected).mean())
    assert np.mean(fdp) <= 0.1 + 2 * np.std(fdp) / np.sqrt(30) and np.mean(power) > 0.8


@pytest.mark.parametrize("method", [kb.StabilitySelection(pairs=10), kb.DataSplitting(splits=10)])
def test_strata_are_adjusted_for_and_a_category_is_one_variable(method, rng):
    stratum = np.arange(400) % 2
    X = rng.standard_normal((400, 30))
    X[:, 0] += 2 * stratum
    X[:, 1] = rng.integers(3, size=400)
    y = 5 * stratum + 2 * (X[:, 1] == 1) + X[:, 2] + rng.standard_normal(400)
    selected = method(X, y, 0.1, rng, strata=stratum, categorical=np.arange(30) == 1).selected
    assert {1, 2} <= set(selected) and 0 not in selected
