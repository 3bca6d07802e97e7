"""One linear data set of Figure 1 with all three methods, against the paper's R pipeline."""

from functools import partial

import numpy as np
from peers import compared, r_seconds
from timing import timed

import knockbench as kb

METHODS = [
    kb.KnockoffMethod(kb.ShrinkageSampler(), kb.RiskReduction(), screen=True, offset=0),
    kb.KnockoffMethod(kb.ShrinkageSampler(), kb.LassoCoefficient(), offset=0),
    kb.CrossValidatedLasso(),
]
AMPLITUDES = np.arange(1, 11) / 10


def select(X, outcomes):
    rng = np.random.default_rng(0)
    for method in METHODS:
        selector = method.prepare(kb.Design(X), 0.2, rng)
        for y in outcomes:
            selector(y, 0.2, rng)


def rows(n=300, p=2000):
    rng = np.random.default_rng(1)
    X = kb.Autoregressive(n, p, 0.3)(rng).X
    outcomes = [kb.Gaussian()(kb.Planted(10)(X, amplitude, rng)[0], rng) for amplitude in AMPLITUDES]
    yield compared(
        "One linear data set of Figure 1, three methods",
        timed(partial(select, X, outcomes), repeats=2) / len(outcomes),
        "The R pipeline",
        r_seconds("pipeline", X, outcomes[4]),
        "ours prepares once for 10 amplitudes; R is timed at amplitude 0.5",
    )
