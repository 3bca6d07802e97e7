"""How often a validation's claims are false, in simulations with a known truth.

    python benchmark/checks/validation_errors.py strata|replication|noise [--replications 40] [--method NAME]

strata       FDR and power of "holds in at least two strata" and "in all", claimed on the rows that selected
replication  FDR and power of "replicated", and how often the concordance's interval covers the truth
noise        the gain that --folds 5 reports when no variable matters

The target is 0.2. It exits with 1 if an FDR, or the rate of a gain, is too high by over 2.5 standard errors.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy.stats import sem

import knockbench as kb
from knockbench.analysis.selection import default_method
from knockbench.analysis.table import reported_method
from knockbench.arrays import FloatArray, Rng
from knockbench.tables.arguments import read_arguments
from knockbench.validation.folds import cross_validate, deal
from knockbench.validation.measures import measures

FDR, P = 0.2, 100
UNITS = {"continuous": 1.0, "binary": 2.6, "survival": 1.3}  # of effects, for about equal evidence
Rates = Iterator[tuple[str, dict[str, list[float]]]]


def covariates(n: int, rng: Rng) -> FloatArray:
    """Neighbours correlate at 0.5."""
    X = rng.normal(size=(n, P))
    for j in range(1, P):
        X[:, j] = 0.5 * X[:, j - 1] + np.sqrt(0.75) * X[:, j]
    return X


def outcome(kind: str, signal: FloatArray, rng: Rng) -> Any:
    eta, n = UNITS[kind] * signal, len(signal)
    if kind == "survival":
        time, end = rng.exponential(np.exp(-eta)), rng.exponential(2, n)
        return kb.Survival(np.minimum(time, end), time <= end)
    return eta + rng.normal(size=n) if kind == "continuous" else kb.Binary(eta + rng.logistic(size=n) > 0)


def members(found: Any) -> list[list[int]]:
    return [[int(name[1:]) for name in finding.names] for finding in found.model.findings]


def record(rates: dict[str, list[float]], name: str, claimed: Any, true: Any, possible: int) -> None:
    claimed, true = np.asarray(claimed, bool), np.asarray(true, bool)
    rates.setdefault(f"FDR {name}", []).append(np.sum(claimed & ~true) / max(claimed.sum(), 1))
    rates.setdefault(f"power {name}", []).append(np.sum(claimed & true) / max(possible, 1))


def strata(method: str, replications: int) -> Rates:
    """Three variables act in all strata, three in all but one, and eight in one, with twice the effect.

    In the last design, every variable that acts does so in one stratum, so every claim is false.
    """
    designs = [(kind, count, size, 3) for kind, (count, size) in product(UNITS, [(3, 0.2), (5, 0.35)])]
    for d, (kind, count, size, shared) in enumerate([*designs, ("continuous", 3, 0.2, 0)]):
        rates: dict[str, list[float]] = {}
        for replication in range(replications):
            rng, codes = np.random.default_rng([1, d, replication]), np.arange(200 * count) % count
            effects, columns = np.zeros((count, P)), rng.permutation(P)
            for j, acts_in in zip(columns, [count] * shared + [count - 1] * shared + [1] * 8, strict=False):
                effects[rng.permutation(count)[:acts_in], j] = (
                    size * rng.choice([-1, 1]) * (1 + (acts_in == 1))
                )
            X = covariates(len(codes), rng)
            y = outcome(kind, np.vecdot(X, effects[codes]) + 0.2 * codes, rng)
            found = kb.select(X, y, FDR, replication, method, strata=codes)
            claims = found.across_strata
            acts = np.array([effects[:, each].any(axis=1).sum() for each in members(found)])
            for name, least in (("in_two", 2), ("in_all", count)):
                record(rates, name, claims[name], acts >= least, np.sum((effects != 0).sum(axis=0) >= least))
        yield f"{kind}, {count} strata of 200, effect {size}" + ("" if shared else ", none shared"), rates


def replication(method: str, replications: int) -> Rates:
    """Ten variables act in the first cohort of 400, and five of them in the second."""
    for d, (kind, n) in enumerate(product(UNITS, (40, 200))):
        rates: dict[str, list[float]] = {}
        for seed in range(replications):
            rng, first = np.random.default_rng([2, d, seed]), np.zeros(P)
            columns = rng.permutation(P)[:10]
            first[columns] = 0.3 * rng.choice([-1, 1], 10)
            second = first * np.isin(np.arange(P), columns[:5])
            X, new, many = (covariates(size, rng) for size in (400, n, 5000))
            found = kb.select(X, outcome(kind, X @ first, rng), FDR, seed, method)
            result, truth = (
                kb.validate(found, each, outcome(kind, each @ second, rng)) for each in (new, many)
            )
            true = [second[each].any() for each in members(found)]
            record(rates, "replicated", result.replication["replicated"], true, 5)
            for name in result.measures.index.intersection(["concordance", "r2", "calibration_slope"]):
                _, low, high = result.measures.loc[name]
                rates.setdefault(f"covers {name}", []).append(low <= truth.measures.estimate[name] <= high)
        yield f"{kind}, second cohort of {n}", rates


def noise(method: str, replications: int) -> Rates:
    """150 rows and an adjuster, with a tenth of the cells missing."""
    spec = reported_method(method)
    for d, (kind, size) in enumerate([("continuous", 0.4), ("binary", 0.0), ("survival", 0.4)]):
        rates: dict[str, list[float]] = {"gain": [], "shows a gain": []}
        for seed in range(replications):
            rng = np.random.default_rng([3, d, seed])
            X, age = covariates(150, rng), rng.normal(size=150)
            X[rng.random(X.shape) < 0.1] = np.nan
            data = read_arguments(X, outcome(kind, size * age, rng), adjust=age).data
            held = cross_validate(data, spec, FDR, seed, deal(data, 5, seed))
            gain = measures(held.predictions, held.cohort, held.fold)["concordance_gain"]
            rates["gain"].append(gain.value)
            rates["shows a gain"].append(gain.low > 0)
        yield f"{kind}, adjuster's effect {size}", rates


def main() -> int:
    studies = {each.__name__: each for each in (strata, replication, noise)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--replications", type=int, default=40)
    parser.add_argument("--method", default=default_method())
    args, failed = parser.parse_args(), False
    for design, rates in studies[args.study](args.method, args.replications):
        texts = [
            f"{name} {np.mean(values):.3f} ± {sem(np.array(values, float)):.3f}"
            for name, values in rates.items()
        ]
        print(f"{design}: {'; '.join(texts)}", flush=True)
        for name, values in rates.items():
            limit = FDR if name.startswith("FDR") else 0.025 if name == "shows a gain" else np.inf
            failed |= np.mean(values) > limit + 2.5 * sem(np.array(values, float))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
