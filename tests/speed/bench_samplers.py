"""Knockoff samplers and s-solvers."""

import subprocess
import warnings
from importlib.util import find_spec

import numpy as np
from scipy.linalg import toeplitz
from timing import RSCRIPT, Row, timed

from knockbench.covariates.gaussian.fixed_x import FixedXSampler
from knockbench.covariates.gaussian.s_solvers import solve_s
from knockbench.covariates.gaussian.second_order import GaussianSampler
from knockbench.covariates.gaussian.shrinkage import ShrinkageSampler
from knockbench.covariates.sequential import SequentialSampler

rng = np.random.default_rng(0)


def ar1(n, p, rho):
    return rng.standard_normal((n, p)) @ np.linalg.cholesky(toeplitz(rho ** np.arange(p))).T


def beside_r(stage, ours, peer, call, n, p, rho, repeats=3):
    """`ours(X)` beside an R `call` on a matrix X of the same law."""
    X = ar1(n, p, rho)
    seconds = timed(lambda: ours(X))
    if RSCRIPT is None:
        return Row(stage, seconds, peer, None, "R is not installed")
    script = (
        f"library(knockoff); X <- matrix(rnorm({n * p}), {n}) %*% chol(toeplitz({rho}^(0:{p - 1}))); "
        f"y <- rnorm({n}); cat(min(replicate({repeats}, sum(system.time({call})[1:2]))))"
    )
    done = subprocess.run([RSCRIPT, "-e", script], capture_output=True, text=True)
    if done.returncode:
        return Row(stage, seconds, peer, None, "R failed; it needs the package knockoff")
    return Row(stage, seconds, peer, float(done.stdout.split()[-1]))


def objective(method, R, s):
    values = np.append(np.linalg.eigvalsh(2 * R - np.diag(s)), s)
    return np.sum(1 / values) if method == "mvr" else -np.log(values).sum()


def solver_rows(p):
    R = toeplitz(0.5 ** np.arange(p))
    for method, name in (("mvr", "MVR"), ("maxent", "Maximum-entropy")):
        yield solver_row(f"{name} s, AR(1), p = {p}", method, R)


def solver_row(stage, method, R):
    seconds = timed(lambda: solve_s(R, method), repeats=1)
    if find_spec("knockpy") is None:
        return Row(stage, seconds, "knockpy", None, "knockpy is not installed")
    from knockpy import mrc, utilities

    # Its iterative eigenvalue fails at p = 2000, and its fallback to this dense one breaks on today's SciPy.
    utilities.calc_mineig = lambda matrix: np.linalg.eigvalsh(matrix)[0]
    theirs = []
    with warnings.catch_warnings(action="ignore"):
        peer_seconds = timed(lambda: theirs.append(getattr(mrc, f"solve_{method}")(R)), repeats=1, warm=False)
    values = objective(method, R, solve_s(R, method)), objective(method, R, np.diag(theirs[0]))
    return Row(stage, seconds, "knockpy", peer_seconds, "objective {:.4f}, knockpy's {:.4f}".format(*values))


def rows():
    gaussian = "create.second_order(X, method='equi')"
    for stage, sampler, call, *case in [
        ("Shrinkage knockoffs, 300 x 2000", ShrinkageSampler(), gaussian, 300, 2000, 0.3, 1),
        ("Gaussian knockoffs, 2000 x 200", GaussianSampler("equi"), gaussian, 2000, 200, 0.5),
        ("Fixed-X knockoffs, 2000 x 200", FixedXSampler("equi"), "create.fixed(X, 'equi')", 2000, 200, 0.5),
    ]:
        yield beside_r(stage, lambda X, sampler=sampler: sampler(X, rng), "R knockoff, equi", call, *case)
    yield from solver_rows(500)
    X = ar1(300, 2000, 0.3)
    seconds = timed(lambda: SequentialSampler()(X, rng), repeats=1)
    yield Row("Model-free knockoffs, 300 x 2000", seconds)
