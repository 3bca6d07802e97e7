"""The default on repeated visits with missing values, through Python and through the command line."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from inputs import covariates
from timing import Row, command, timed

import knockbench as kb


def visits(patients, p):
    """Four alike rows for each patient, ten signals, and a tenth of the covariates missing."""
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(patients), 4)
    X = covariates(patients, p, rng)[patient] + covariates(len(patient), p, rng)
    y = 0.3 * X[:, :10].sum(axis=1) + rng.standard_normal(patients)[patient] + rng.standard_normal(len(X))
    X[rng.random(X.shape) < 0.1] = np.nan
    return pd.DataFrame(X).add_prefix("x").assign(patient=patient), y


def rows(patients=500, p=200):
    table, y = visits(patients, p)
    case = f"{len(y):,} x {p:,} with subjects and 10% missing"
    kb.select(*visits(30, 20), subject="patient")  # loads the kernels
    yield Row(f"`kb.select`, {case}", timed(lambda: kb.select(table, y, subject="patient"), 1, warm=False))
    with TemporaryDirectory() as folder:
        table.assign(y=y).to_csv(Path(folder, "visits.csv"), index=False)
        run = command(folder, "select", "visits.csv", "--outcome", "y", "--subject", "patient")
    yield Row(f"`select`, {case}", run.seconds, note="from file to report")
