"""The filter's FDR from end to end, with groups, with adjustment and with derandomisation."""

import numpy as np
import pytest

import knockbench as kb

N, P, FDR, REPLICATIONS = 250, 60, 0.2, 150


def grouped(rng):
    groups = np.arange(P) // 2
    X = 2 * rng.standard_normal((N, P // 2))[:, groups] + rng.standard_normal((N, P))
    return X, 0.25 * X[:, :20:2].sum(axis=1), {"groups": groups}, groups


def confounded(rng):
    confounder = rng.standard_normal(N)
    X = rng.standard_normal((N, P))
    X[:, 30:] += 2 * confounder[:, None]
    return X, 0.5 * X[:, :10].sum(axis=1) + 3 * confounder, {"adjust": confounder}, np.arange(P)


def derandomised(rng):
    X = rng.standard_normal((N, P)) + 0.5 * rng.standard_normal((N, 1))
    return X, 0.6 * X[:, :20].sum(axis=1), {"draws": 4, "derandomise": True}, np.arange(P)


@pytest.mark.parametrize(("design", "true_units"), [(grouped, 10), (confounded, 10), (derandomised, 20)])
def test_the_fdr_holds_with_power(design, true_units, rng):
    fdp, power = [], []
    for seed in range(REPLICATIONS):
        X, eta, inputs, unit = design(rng)
        found = kb.select(X, eta + rng.standard_normal(N), FDR, seed, "knockoff_lcd", **inputs)
        true = np.unique(unit[found.selected]) < true_units
        fdp.append(np.sum(~true) / max(len(true), 1))
        power.append(true.sum() / true_units)
    assert np.mean(fdp) <= FDR + 2.5 * np.std(fdp) / REPLICATIONS**0.5
    assert np.mean(power) > 0.8
