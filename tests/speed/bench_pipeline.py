"""One data set of Figure 1 with all three methods, against the paper's R pipeline. R takes some minutes."""

from functools import partial

import numpy as np
from peers import compared, r_seconds
from timing import timed

import knockbench as kb
from knockbench.covariates.gaussian.shrinkage import ShrinkageSampler
from knockbench.methods.lasso import CrossValidatedLasso
from knockbench.simulate.covariates import Autoregressive
from knockbench.simulate.responses import Gaussian, Weibull
from knockbench.simulate.signals import Planted

METHODS = [
    kb.KnockoffMethod(ShrinkageSampler(), kb.RiskReduction(), screen=True, offset=0),
    kb.KnockoffMethod(ShrinkageSampler(), kb.LassoCoefficient(), offset=0),
    CrossValidatedLasso(),
]
SCENARIOS = [("linear", Gaussian()), ("squared", Gaussian()), ("squared", Weibull())]
AMPLITUDES = np.arange(1, 11) / 10


def select(X, outcomes):
    rng = np.random.default_rng(0)
    for method in METHODS:
        selector = method.prepare(kb.Design(X), 0.2, rng)
        for y in outcomes:
            selector(y, 0.2, rng)


def rows(n=300, p=2000):
    rng = np.random.default_rng(1)
    X = Autoregressive(n, p, 0.3)(rng).X
    ours, theirs = [], []
    for shape, response in SCENARIOS:
        outcomes = [response(Planted(10, shape)(X, amplitude, rng)[0], rng) for amplitude in AMPLITUDES]
        ours.append(timed(partial(select, X, outcomes), repeats=2) / len(outcomes))
        theirs.append(r_seconds("pipeline", X, outcomes[4]))
    yield compared(
        "One data set with all three methods, averaged over Figure 1",
        np.mean(ours),
        "R pipeline with equi knockoffs",
        np.mean(theirs) if all(theirs) else None,
        "ours prepares once for 10 amplitudes; R is timed at amplitude 0.5",
    )
