"""Metropolised and hidden Markov knockoffs, and the swap diagnostic.

MOUSE_GENOTYPES may name a CSV file of the 1,814 x 10,346 mouse genotypes; otherwise they are simulated.
"""

import os
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
from timing import Row, timed

import knockbench as kb

rng = np.random.default_rng(0)


def metropolised_row(n, p):
    design, drawn = kb.StudentChain(n, p, 0.6)(rng), []
    stage, X = f"Metropolised knockoffs, t chain, {n} x {p}", design.X
    seconds = timed(lambda: drawn.append(kb.MetropolisedSampler()(X, rng, density=design.density)))
    if find_spec("knockpy") is None:
        return Row(stage, seconds, "knockpy", None, 5, "knockpy is not installed")
    from knockpy.metro import ARTKSampler

    def peer():
        drawn.append(ARTKSampler(X=X, Sigma=design.input("covariance"), df_t=5).sample_knockoffs())

    with warnings.catch_warnings(action="ignore"):
        peer_seconds = timed(peer, repeats=1, warm=False)
    ours, theirs = (np.corrcoef(X.ravel(), each.ravel())[0, 1] for each in drawn[-2:])
    return Row(
        stage, seconds, "knockpy", peer_seconds, 5, f"self-correlation {ours:.2f}, knockpy's {theirs:.2f}"
    )


def genotype_rows():
    if path := os.environ.get("MOUSE_GENOTYPES"):
        X = pd.read_csv(path).select_dtypes("number").to_numpy(float)
    else:
        X = kb.Genotypes(1814, 10346, 0.9)(rng).X
    size, drawn = f"{'mouse' if path else 'simulated'} genotypes, {X.shape[0]:,} x {X.shape[1]:,}", []
    seconds = timed(lambda: drawn.append(kb.HiddenMarkovSampler()(X, rng)), repeats=1, warm=False)
    yield Row(f"Hidden Markov knockoffs with their fit, {size}", seconds, note="the aim is about a minute")
    yield Row(f"Swap diagnostic, {size}", timed(lambda: kb.swap_test(X, drawn[0], rng)))


def rows():
    yield metropolised_row(500, 50)
    yield metropolised_row(1000, 500)
    yield from genotype_rows()
