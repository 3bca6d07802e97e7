"""Boosting and the lasso against mboost and glmnet. Times include all preparation."""

import numpy as np
from inputs import regression
from peers import compared, r_seconds
from timing import timed

import knockbench as kb


def row(stage, statistic, peer, task, X, y):
    seconds = timed(lambda: statistic(X, y, np.random.default_rng(0)), repeats=2)
    return compared(f"{stage}, {y.kind}, {len(X):,} x {X.shape[1]:,}", seconds, peer, r_seconds(task, X, y))


def rows():
    yield row("Cross-validated boosting", kb.RiskReduction(), "mboost", "boosting", *regression(300, 300))
    for data in (regression(1000, 20_000), regression(20_000, 200, binary=True)):
        yield row("Cross-validated lasso", kb.LassoCoefficient(), "glmnet", "lasso", *data)
