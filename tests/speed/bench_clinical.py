"""The shared imputation, the losses that samplers call thousands of times, and screening of rare markers."""

from functools import partial

import numpy as np
from timing import Row, timed

import knockbench as kb
from knockbench.covariates.imputation import completed


def rows():
    rng = np.random.default_rng(0)
    for n, p in ((355, 20_531), (20_000, 200)):
        X = rng.standard_normal((n, p)) + 0.4 * rng.standard_normal((n, 5)) @ rng.standard_normal((5, p))
        design = kb.Design(np.where(rng.random((n, p)) < 0.1, np.nan, X))
        yield Row(f"Imputation, {n:,} x {p:,}, 10% missing", timed(partial(completed, design), repeats=1))
    eta, time, ones = rng.standard_normal(1000), rng.exponential(size=1000), np.ones(1000)
    outcomes = {
        "Cox": kb.Survival(time, ones),
        "Cox with strata and entry": kb.Survival(time, ones, time / 2).stratified(np.arange(1000) % 5),
        "ordinal": kb.Ordinal(np.digitize(eta + rng.logistic(size=1000), [-2, 0, 1, 3])),
    }
    for name, y in outcomes.items():
        yield Row(f"Derivatives, {name}, 1,000 rows", timed(partial(y.derivatives, eta, ones), repeats=100))
    screen = partial(kb.MarginalTests(), rng.random((1000, 2000)) < 0.02, outcomes["Cox"], 0.05, rng)
    yield Row("Screening of 2,000 rare markers, survival, 1,000 rows", timed(screen))
