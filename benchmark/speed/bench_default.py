"""The default method through `kb.select`: beside its quickest rivals, and as the columns grow."""

import time
from contextlib import suppress

import numpy as np
from inputs import covariates
from timing import Row

import knockbench as kb

DEFAULT = "knockoff_consensus"


def simulate(n, p, amplitude, seed, factors=0):
    """AR(1) covariates at 0.3, plus some shared factors, with ten linear signals."""
    rng = np.random.default_rng(seed)
    X = covariates(n, p, rng, factors=factors)
    truth = rng.choice(p, 10, replace=False)
    return X, X[:, truth] @ rng.choice([-amplitude, amplitude], 10) + rng.standard_normal(n), truth


def measure(method, datasets):
    """The mean seconds by the wall clock, since a rival may work in R, and a note of what was found."""
    X, y, _ = datasets[0]
    kb.select(X[:, :100], y, method=method)  # compiles, or starts R
    seconds, true, false = 0.0, 0, 0
    for X, y, truth in datasets:
        start = time.perf_counter()
        selected = kb.select(X, y, method=method).selected
        seconds += time.perf_counter() - start
        true, false = true + np.isin(selected, truth).sum(), false + np.sum(~np.isin(selected, truth))
    return seconds / len(datasets), f"{true / len(datasets):.3g} true and {false / len(datasets):.2g} false"


def rows():
    small = [simulate(300, 2000, 0.3, seed) for seed in range(100, 105)]
    for datasets in (small, [simulate(355, 20_531, 0.6, 100, factors=30)]):
        stage = "The default, {} x {:,}".format(*datasets[0][0].shape)
        ours, found = measure(DEFAULT, datasets)
        for rival in ("susie", "trex", "ipss"):
            with suppress(kb.NotApplicable):  # it is not installed
                theirs, their_found = measure(rival, datasets)
                yield Row(stage, ours, rival, theirs, f"we select {found}; it selects {their_found}")
    earlier = None
    for p in (2000, 20_000, 200_000):
        seconds, found = measure(DEFAULT, [simulate(300, p, 0.6, 101, factors=10)])
        growth = f"; {seconds / earlier:.1f} times as long" if earlier else ""
        yield Row(f"The default, 300 x {p:,}, with ten factors", seconds, note=found + growth)
        earlier = seconds
