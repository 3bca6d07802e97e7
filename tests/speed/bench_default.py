"""The default method through `kb.select`, and beside its quickest rivals."""

import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from inputs import covariates
from timing import Row

import knockbench as kb

LARGE = """
import time, numpy as np, knockbench as kb
from bench_default import simulate, peak_gigabytes
kb.select(*simulate(60, 70, 1.0, 0)[:2])
X, y, truth = simulate({n}, {p}, 0.6, 1, factors={factors})
start = time.perf_counter()
found = kb.select(X, y)
print(time.perf_counter() - start, peak_gigabytes(), np.isin(truth, found.selected).sum())
"""


def simulate(n, p, amplitude, seed, factors=0):
    """AR(1) covariates at 0.3, plus some shared factors, with ten linear signals."""
    rng = np.random.default_rng(seed)
    X = covariates(n, p, rng, factors=factors)
    truth = rng.choice(p, 10, replace=False)
    return X, X[:, truth] @ rng.choice([-amplitude, amplitude], 10) + rng.standard_normal(n), truth


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def wall_seconds(method, X, y):
    """By the wall clock, since a rival may work in R. A small run first starts it up."""
    kb.select(X[:100, :50], y[:100], method=method)
    start = time.perf_counter()
    kb.select(X, y, method=method)
    return time.perf_counter() - start


def rows():
    # These come first, because a child process inherits its parent's peak memory.
    for n, p, factors in ((355, 20_531, 30), (20_000, 200, 5)):
        script = LARGE.format(n=n, p=p, factors=factors)
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=Path(__file__).parent, text=True
        )
        seconds, memory, hits = map(float, printed.split())
        yield Row(f"The default, {n:,} x {p:,}", seconds, note=f"{memory:.2f} GB; found {hits:.0f} of 10")
    X, y, _ = simulate(300, 2000, 0.3, 0)
    ours = wall_seconds("knockoff_consensus", X, y)
    for rival in ("susie", "trex", "ipss"):
        with suppress(kb.NotApplicable):  # it is not installed
            yield Row("The default, 300 x 2,000", ours, rival, wall_seconds(rival, X, y))
    yield Row("`knockoff_adaptive`, 300 x 2,000", wall_seconds("knockoff_adaptive", X, y))
