"""Boosting, screening and the lasso against mboost, R, glmnet and adelie. Times include all preparation."""

from functools import partial

import numpy as np
from peers import adelie_timing, compared, r_seconds
from timing import timed

import knockbench as kb
from knockbench.knockoffs.statistics.screening import marginal_scores

# Outcome, rows, columns and the correlation between any two columns.
LASSOS = [
    ("continuous", 300, 2000, 0),
    ("continuous", 300, 4000, 0),
    ("continuous", 50, 20, 0),
    ("continuous", 2000, 400, 0.5),
    ("continuous", 1000, 20_000, 0),
    ("continuous", 20_000, 200, 0),
    ("binary", 300, 2000, 0),
    ("binary", 50, 20, 0),
    ("binary", 20_000, 200, 0),
    ("count", 300, 2000, 0),
]


def data(kind, n, p, rho=0):
    """Ten linear signals of size 0.5."""
    rng = np.random.default_rng(1)
    X = np.sqrt(1 - rho) * rng.standard_normal((n, p)) + np.sqrt(rho) * rng.standard_normal((n, 1))
    eta = X[:, :10] @ np.resize([0.5, -0.5], 10)
    if kind == "survival":
        time, censoring = rng.exponential(np.exp(eta)), rng.exponential(2, n)
        return X, kb.Survival(np.minimum(time, censoring), time <= censoring)
    if kind == "binary":
        return X, kb.Binary(eta + rng.logistic(size=n) > 0)
    if kind == "count":
        return X, kb.Count(rng.poisson(np.exp(eta / 2)))
    return X, kb.Continuous(eta + rng.standard_normal(n))


def seconds(statistic, X, y):
    return timed(lambda: statistic(X, y, np.random.default_rng(0)))


def screen(X, y):
    return marginal_scores(X)(y)


def rows():
    for kind in ("continuous", "survival"):
        X, y = data(kind, 300, 300)
        stage = f"Boosting with cross-validation, {kind}, 300 x 300"
        yield compared(stage, seconds(kb.RiskReduction(), X, y), "mboost", r_seconds("boosting", X, y))
    X, y = data("continuous", 300, 4000)
    ours = timed(partial(screen, X, y))
    yield compared("Spline screening, 300 x 4,000", ours, "R, one QR a column", r_seconds("screening", X, y))
    for kind, n, p, rho in LASSOS:
        X, y = data(kind, n, p, rho)
        stage = f"Cross-validated lasso, {kind}, {n:,} x {p:,}" + (f", correlation {rho}" if rho else "")
        yield compared(stage, seconds(kb.LassoCoefficient(), X, y), "glmnet", r_seconds("lasso", X, y))
    X, y = data("survival", 300, 2000)
    stage = "Cross-validated lasso, survival, 300 x 2,000"
    theirs = adelie_timing(X, y)
    yield compared(stage, seconds(kb.LassoCoefficient(), X, y), "adelie", theirs and theirs.seconds)
