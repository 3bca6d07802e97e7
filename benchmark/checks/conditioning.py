"""FDR and power of every method that takes adjusters or strata, on designs that punish not conditioning.

    python benchmark/checks/conditioning.py [--replications 40] [--designs NAME ...] [METHOD ...]
    python benchmark/checks/conditioning.py --levels

The target is 0.1. It exits with 1 if a method that aims at it is over by more than 2.5 standard errors.
`--levels` instead shows how often screening's p-values for pure noise fall below 0.05 and 0.001.
"""

import argparse
import sys
import warnings
from collections.abc import Callable

import numpy as np
from scipy.stats import sem

import knockbench as kb
from knockbench.arrays import FloatArray, Rng
from knockbench.config.methods import load_method, method_names
from knockbench.data.outcomes import Outcome
from knockbench.methods.interface import prepare

FDR, P, SIGNALS = 0.1, 40, 12  # with fewer than 10 signals, one set of knockoffs could report none
SIZES = {"pairs": [2] * 400, "fives": [5] * 160, "mixed": [1, 2, 2, 3] * 60 + [20, 300]}
KINDS = ("matched", "binary", "continuous", "count", "survival", "ordinal")
SHAPES: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "curve": lambda a, b: a**2,
    "step": lambda a, b: 2.0 * (a > 0.4),
    "wave": lambda a, b: 1.5 * np.sin(3 * a),
    "product": lambda a, b: a * b,
}


def outcome(kind: str, eta: FloatArray, strata: np.ndarray, rng: Rng) -> Outcome:
    """`matched` has exactly one case in each stratum, and the counts are overdispersed."""
    n = len(eta)
    if kind == "matched":
        latent, top = 2 * eta + rng.gumbel(size=n), np.full(n, -np.inf)
        np.maximum.at(top, strata, latent)
        return kb.Binary(latent == top[strata])
    if kind == "continuous":
        return kb.Continuous(eta + rng.standard_normal(n))
    if kind == "count":
        return kb.Count(rng.poisson(np.exp(0.5 + eta) * rng.gamma(2, 0.5, n)))
    if kind == "survival":
        return kb.Survival(rng.exponential(np.exp(-1.5 * eta)), rng.random(n) < 0.8)
    latent = 2 * eta + rng.logistic(size=n)
    return kb.Binary(latent > 0) if kind == "binary" else kb.Ordinal(np.digitize(latent, [-2, 0, 2]))


def drawn(name: str, rng: Rng) -> tuple[kb.Design, Outcome]:
    """Every other column follows what the outcome follows: a function of two adjusters, or a baseline."""
    layout, kind = name.split("/")
    if layout in SHAPES:
        adjust, strata = rng.standard_normal((800, 2)), np.zeros(800, int)
        shared = SHAPES[layout](*adjust.T)
    else:
        adjust, strata = None, np.repeat(np.arange(len(SIZES[layout])), SIZES[layout])
        shared = rng.standard_normal(len(strata))[strata]
    X = 0.7 * np.outer(shared, np.arange(P) % 2) + rng.standard_normal((len(strata), P))
    if kind == "matched":
        X = 2.0 * (X > 0.25)
    eta = shared - shared.mean() + X[:, :SIGNALS] @ np.resize([0.2, 0.2, -0.2, -0.2], SIGNALS)
    return kb.Design(X, adjust=adjust, strata=strata), outcome(kind, eta, strata, rng)


def measure(name: str, designs: list[str], replications: int) -> bool:
    """Print one line for each design, and say whether the method held its target in all."""
    method, held = load_method(name).build(), True
    for design_name in designs:
        results = []
        try:
            for seed in range(replications):
                rng = np.random.default_rng(seed)
                design, y = drawn(design_name, rng)
                found = prepare(method, design, FDR, rng)(y, FDR, rng).selected
                results.append(
                    (np.sum(found >= SIGNALS) / max(len(found), 1), np.sum(found < SIGNALS) / SIGNALS)
                )
        except kb.NotApplicable as refusal:
            print(f"{name:22}{design_name:20}{refusal}")
            continue
        (fdr, power), error = np.mean(results, axis=0), sem(results)[0]
        over = method.targets_fdr and fdr > FDR + 2.5 * error
        print(
            f"{name:22}{design_name:20}FDR {fdr:.2f} ({error:.2f})  power {power:.2f}",
            "OVER" * int(over),
            flush=True,
        )
        held &= not over
    return held


def levels(replications: int) -> None:
    """Normal columns, and markers that 2% of the rows carry, against outcomes that they do not affect."""
    for layout, sizes in SIZES.items():
        rng, strata = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
        n = len(strata)
        X = np.hstack([rng.standard_normal((n, 1000)), rng.random((n, 1000)) < 0.02])
        select = prepare(kb.MarginalTests(), kb.Design(X, strata=strata), FDR, rng)
        for kind in KINDS:
            outcomes = (
                outcome(kind, rng.standard_normal(n)[strata], strata, rng) for _ in range(replications)
            )
            found = np.reshape([select(y, FDR, rng).p_values for y in outcomes], (-1, 2, 1000))
            usual, far = (np.mean(found < level, axis=(0, 2)) for level in (0.05, 0.001))
            print(
                f"{layout:6}{kind:11} normal {usual[0]:.3f} {far[0]:.4f}   rare {usual[1]:.3f} {far[1]:.4f}"
            )


if __name__ == "__main__":
    every = [f"{shape}/continuous" for shape in SHAPES] + ["curve/binary", "step/survival"]
    every += [f"pairs/{kind}" for kind in KINDS if kind != "binary"] + ["mixed/binary"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--designs", nargs="+", default=every)
    parser.add_argument("--replications", type=int, default=40)
    parser.add_argument("--levels", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "the horseshoe's chain")
    if options.levels:
        levels(options.replications)
    else:
        names = options.methods or [
            name for name in method_names() if "strata" in load_method(name).build().takes
        ]
        sys.exit(not all([measure(name, options.designs, options.replications) for name in names]))  # noqa: C419
