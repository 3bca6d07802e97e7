"""Times a peer on given data in a process of its own, which can be stopped at a limit."""

import math
import multiprocessing
import subprocess
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import ADELIE_PYTHON, RSCRIPT, Row

FAMILIES = {"continuous": "gaussian", "binary": "binomial", "count": "poisson", "survival": "cox"}
ADELIE = """
import signal, sys, time
import adelie, numpy as np
table = np.fromfile(sys.argv[2]).reshape(-1, int(sys.argv[1]))
X, stop, event = table[2:].T, table[0], table[1]
signal.setitimer(signal.ITIMER_REAL, min(float(sys.argv[3]), 1e6))
start = time.process_time()
glm = adelie.glm.cox(np.zeros(len(X)), stop, event, tie_method="breslow")
depth = 0.01 if len(X) < X.shape[1] else 1e-4
X = (X - X.mean(axis=0)) / X.std(axis=0)
adelie.cv_grpnet(
    X, glm, alpha=float(sys.argv[4]), n_folds=5, min_ratio=depth, seed=0, intercept=False, progress_bar=False
)
print(time.process_time() - start)
"""
_ALARM = -14  # the status of a process that its own timer ended


class Timing(NamedTuple):
    """A peer's seconds; if it was `stopped`, it needs more than those."""

    seconds: float
    stopped: bool = False


def r_timings(limits, X, y):
    """The timing of each task of peers.R in `limits`. A task that fails or lacks a package has none."""
    if not (RSCRIPT and limits):
        return {}
    tasks = [f"{task}={limit}" for task, limit in limits.items()]
    with _table(X, y) as table:
        command = [RSCRIPT, Path(__file__).with_name("peers.R"), FAMILIES[y.kind], *table, *tasks]
        lines = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    timings = {}
    for task, word in map(str.split, lines):
        timing = Timing(limits[task], True) if word == "stopped" else Timing(float(word))
        timings[task] = min(timings.get(task, timing), timing)
    return timings


def r_seconds(task, X, y):
    """The time of one task of peers.R, however long it takes."""
    return next((timing.seconds for timing in r_timings({task: math.inf}, X, y).values()), None)


def adelie_timing(X, y, limit=math.inf, mixing=1):
    """The timing of adelie's cross-validated Cox lasso, or None without it."""
    if not ADELIE_PYTHON:
        return None
    with _table(X, y) as table:
        command = [ADELIE_PYTHON, "-c", ADELIE, *table, str(limit), str(mixing)]
        done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode:
        return Timing(limit, True) if done.returncode == _ALARM else None
    return Timing(float(done.stdout.split()[-1]))


def python_timing(function, limit):
    """The least time of a few calls in a forked process, or None if they fail."""

    def repeat():
        warnings.simplefilter("ignore")
        times = []
        while len(times) < 20 and sum(times) < 0.5:
            start = time.process_time()
            function()
            times.append(time.process_time() - start)
            least.value = min(times)

    context = multiprocessing.get_context("fork")
    least, child = context.RawValue("d", math.inf), context.Process(target=repeat)
    child.start()
    child.join(limit)
    stopped = child.is_alive()
    child.kill()
    child.join()
    return Timing(least.value) if least.value < math.inf else Timing(limit, True) if stopped else None


def compared(stage, seconds, peer, peer_seconds, note=""):
    """A row that says so if its peer could not be run."""
    return Row(stage, seconds, peer, peer_seconds, note if peer_seconds else f"{peer} did not run")


@contextmanager
def _table(X, y):
    """The number of rows, and a file with the outcome's two columns and then X's."""
    outcome = [y.time, y.event] if y.kind == "survival" else [y.values, y.values]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        with path.open("wb") as file:
            for part in (np.array(outcome, dtype=float), np.ascontiguousarray(X.T)):
                part.tofile(file)
        yield str(len(X)), path
