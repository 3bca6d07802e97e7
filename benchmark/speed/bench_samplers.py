"""Knockoff samplers and an s-solver, against R's knockoff and knockpy."""

import warnings
from importlib.util import find_spec

import numpy as np
from inputs import regression
from peers import compared, r_seconds
from scipy.linalg import toeplitz
from timing import Row, timed

import knockbench as kb
from knockbench.covariates.gaussian.s_solvers import solve_s

rng = np.random.default_rng(0)


def shrinkage_row(n, p):
    X, y = regression(n, p)
    seconds = timed(lambda: kb.ShrinkageSampler()(X, rng))
    return compared(
        f"Shrinkage knockoffs, {n:,} x {p:,}", seconds, "R's knockoff", r_seconds("knockoffs", X, y)
    )


def beside_knockpy(stage, ours, theirs, measure, name):
    """Both times, and a `measure` of each answer to show that the work is the same."""
    seconds, answers = timed(ours, repeats=1), []
    if find_spec("knockpy") is None:
        return compared(stage, seconds, "knockpy", None)
    import knockpy

    with warnings.catch_warnings(action="ignore"):
        peer_seconds = timed(lambda: answers.append(theirs(knockpy)), repeats=1, warm=False)
    note = f"{name} {measure(ours()):.2f}, knockpy's {measure(answers[0]):.2f}"
    return compared(stage, seconds, "knockpy", peer_seconds, note)


def solver_row(p):
    R = toeplitz(0.5 ** np.arange(p))
    return beside_knockpy(
        f"MVR s, AR(1), p = {p:,}",
        lambda: solve_s(R, "mvr"),
        lambda knockpy: np.diag(knockpy.mrc.solve_mvr(R)),
        lambda s: np.sum(1 / np.linalg.eigvalsh(2 * R - np.diag(s))) + np.sum(1 / s),
        "loss",
    )


def metropolised_row(n, p):
    design = kb.StudentChain(n, p, 0.6)(rng)
    X, covariance = design.X, design.input("covariance")
    return beside_knockpy(
        f"Metropolised knockoffs, t chain, {n:,} x {p:,}",
        lambda: kb.MetropolisedSampler()(X, rng, density=design.density),
        lambda knockpy: knockpy.metro.ARTKSampler(X=X, Sigma=covariance, df_t=5).sample_knockoffs(),
        lambda knockoffs: np.corrcoef(X.ravel(), knockoffs.ravel())[0, 1],
        "self-correlation",
    )


def hidden_markov_row(n, p):
    X, sampler = kb.Genotypes(n, p, 0.9)(rng).X, kb.HiddenMarkovSampler()
    sampler(X[:100, :20], rng)  # loads its kernels
    seconds = timed(lambda: sampler(X, rng), repeats=1, warm=False)
    return Row(f"Hidden Markov knockoffs with their fit, {n:,} x {p:,} genotypes", seconds)


def rows():
    yield shrinkage_row(300, 2000)
    yield solver_row(500)
    yield metropolised_row(1000, 500)
    yield hidden_markov_row(2000, 1000)
