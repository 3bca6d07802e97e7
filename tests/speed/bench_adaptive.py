"""The default method through `kb.select`, and against knockpy's masked likelihood ratio."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from inputs import covariates
from timing import Row, timed

import knockbench as kb

LARGE = """
import time, numpy as np, knockbench as kb
from bench_adaptive import simulate, peak_gigabytes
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


def knockpy_mlr(X, y, seed):
    """knockpy's statistic, given the true covariance and its quickest knockoffs."""
    import knockpy

    np.random.seed(seed)  # noqa: NPY002
    covariance = 0.3 ** np.abs(np.subtract.outer(*[np.arange(X.shape[1])] * 2))
    sampler = knockpy.knockoffs.GaussianSampler(
        X, np.zeros(len(covariance)), covariance, S=np.eye(len(covariance)) * 0.8
    )
    knockoffs, statistic = sampler.sample_knockoffs(), knockpy.mlr.MLR_Spikeslab()
    seconds = timed(lambda: statistic.fit(X, knockoffs, groups=None, y=y), repeats=1, warm=False)
    return seconds, np.flatnonzero(
        knockpy.knockoff_stats.data_dependent_threshhold(statistic.W, 0.2) <= statistic.W
    )


def rows():
    # These come first, because a child process inherits its parent's peak memory.
    for n, p, factors in ((355, 20_531, 30), (20_000, 200, 5), (1000, 20_000, 30)):
        script = LARGE.format(n=n, p=p, factors=factors)
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=Path(__file__).parent, text=True
        )
        seconds, memory, hits = map(float, printed.split())
        yield Row(
            f"knockoff_adaptive, {n:,} x {p:,}", seconds, note=f"{memory:.2f} GB; found {hits:.0f} of 10"
        )
    X, y, _ = simulate(300, 2000, 0.3, 0)
    ours = timed(lambda: kb.select(X, y))
    yield Row(
        "knockoff_adaptive, 300 x 2000", ours, "knockpy's MLR statistic alone", knockpy_mlr(X, y, 0)[0], 10
    )


if __name__ == "__main__":  # power on the same data sets: bench_adaptive.py AMPLITUDE REPLICATIONS
    results = []
    for seed in range(100, 100 + int(sys.argv[2])):
        X, y, truth = simulate(300, 2000, float(sys.argv[1]), seed)
        hits = [np.isin(found, truth) for found in (kb.select(X, y).selected, knockpy_mlr(X, y, seed)[1])]
        results.append([[(~hit).sum() / max(1, len(hit)), hit.sum() / 10] for hit in hits])
    table = np.array(results)
    for name, values in (
        ("ours", table[:, 0]),
        ("knockpy", table[:, 1]),
        ("difference", table[:, 0] - table[:, 1]),
    ):
        print(
            name, "FDR and power", values.mean(axis=0), "+-", values.std(axis=0, ddof=1) / len(values) ** 0.5
        )
