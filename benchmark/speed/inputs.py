"""The data that the benchmarks share."""

import numpy as np

import knockbench as kb


def covariates(n, p, rng, rho=0.3, factors=0):
    """AR(1) columns, plus shared factors that each add 4% of their variance."""
    X = rng.standard_normal((p, n))
    for j in range(1, p):
        X[j] = rho * X[j - 1] + (1 - rho**2) ** 0.5 * X[j]
    return X.T + rng.standard_normal((n, factors)) @ rng.standard_normal((factors, p)) / 5


def regression(n, p, binary=False):
    """AR(1) covariates, and an outcome with ten linear signals of size 0.5."""
    rng = np.random.default_rng(1)
    X = np.ascontiguousarray(covariates(n, p, rng))
    eta = X[:, rng.choice(p, 10, replace=False)] @ np.resize([0.5, -0.5], 10)
    return X, kb.Binary(eta + rng.logistic(size=n) > 0) if binary else kb.Continuous(eta + rng.normal(size=n))
