"""Times a task of peers.R on given data."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import RSCRIPT, Row

FAMILIES = {"continuous": "gaussian", "binary": "binomial"}


def r_seconds(task, X, y):
    """None if R, or a package that the task needs, is missing."""
    if not RSCRIPT:
        return None
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table")
        np.vstack([y.values, X.T]).tofile(table)
        command = [RSCRIPT, Path(__file__).with_name("peers.R"), task, FAMILIES[y.kind], str(len(X)), table]
        done = subprocess.run(command, stdout=subprocess.PIPE)
    return None if done.returncode else float(done.stdout.split()[-1])


def compared(stage, seconds, peer, peer_seconds, note=""):
    """A row that says so if its peer could not be run."""
    return Row(stage, seconds, peer, peer_seconds, note if peer_seconds else f"{peer} did not run")
