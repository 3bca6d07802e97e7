"""Cheap plugins, some of them badly behaved. The fixture `lab` copies this file into a config folder."""

import os
import random
import signal
import subprocess
import sys
import time
import warnings

import numpy as np

import knockbench as kb

AT_IMPORT = np.random.random()  # noqa: NPY002


def note(what):
    with open(os.environ["TOY_LOG"], "a") as log:
        log.write(f"{what} {os.getpid()}\n")


def top(X, y, fdr, rng, k=3, pause=0.0):
    """The k columns most correlated with y, and a random one."""
    note("top")
    time.sleep(pause)
    return np.union1d(np.argsort(-np.abs((y - y.mean()) @ X))[:k], rng.integers(X.shape[1]))


def from_global(X, y, fdr, rng):
    drawn = np.random.choice(X.shape[1], 3, replace=False)  # noqa: NPY002
    return {*drawn.tolist(), random.randrange(X.shape[1]), int(AT_IMPORT * X.shape[1])}


def vandal(X, y, fdr, rng):
    np.random.seed(0)  # noqa: NPY002
    random.seed(0)
    X[:], y[:] = 0, 0
    print("chatter")
    return []


def faulty(X, y, fdr, rng, how):
    """Goes wrong on about half of the data sets, until the variable TOY_MENDED is set."""
    if y[0] > 0 and "TOY_MENDED" not in os.environ:
        match how:
            case "raise":
                raise ZeroDivisionError("oops")
            case "nonsense":
                return [0.5, 1e9]
            case "exit":
                sys.exit(3)
            case "crash":
                os.kill(os.getpid(), signal.SIGSEGV)
            case "hang":
                note("hang")
                sum(range(10**13))  # holds the interpreter, as a compiled loop does
    return [0]


def choosy(X, y, fdr, rng):
    raise kb.NotApplicable("needs more luck")


def oracle(X, y, fdr, rng, covariance):
    assert covariance[0, 1] == 0.3
    return [0]


def threads(X, y, fdr, rng):
    from threadpoolctl import threadpool_info

    return {pool["num_threads"] for pool in threadpool_info()}


class Staged:
    """Keeps the first stage's generator, and draws from it in the second."""

    def __init__(self, pause=0.0):
        self.pause = pause

    def prepare(self, X, rng):
        note("prepare")
        time.sleep(self.pause)
        return lambda y, fdr, _: rng.choice(X.shape[1], 4, replace=False)


def with_sets(X, y, fdr, rng, sets):
    return kb.Selection([0], sets=sets)


def first_three(X, amplitude, rng):
    return amplitude * (X[:, 0] - X[:, 1] + X[:, 2]), [0, 1, 2], [1, -1, 1]


def correlations(X, y, fdr, rng, noise=0.0, flip=False):
    """The four columns most correlated with y, by scores with some noise in them."""
    note("correlations")
    signed = np.corrcoef(X.T, y)[-1, :-1]
    scores = np.round(np.abs(signed) + noise * rng.standard_normal(len(signed)), 1)
    return kb.Selection(np.argsort(-scores)[:4], scores, {"signs": -signed} if flip else {})


def adjusted(X, y, fdr, rng):
    note("adjusted")
    least = rng.uniform(size=X.shape[1])
    return kb.Selection(least <= fdr, least_fdr=least)


adjusted.one_fit = True


def fussy(X, y, fdr, rng):
    warnings.warn(f"stopped after {rng.integers(99)} steps", stacklevel=1)
    return []


HOARD = []


def leaky(X, y, fdr, rng):
    """Runs out of memory at every call after a process's third."""
    HOARD.append(X)
    if len(HOARD) > 3:
        raise MemoryError
    return [0]


def with_child(X, y, fdr, rng):
    child = subprocess.Popen(["sleep", "600"])
    with open(os.environ["TOY_LOG"], "a") as log:
        log.write(f"child {child.pid}\n")
    child.wait()


def known_covariance(rng):
    S = 0.3 ** np.abs(np.subtract.outer(range(12), range(12)))
    return kb.Design(rng.multivariate_normal(np.zeros(12), S, 30), covariance=S)
