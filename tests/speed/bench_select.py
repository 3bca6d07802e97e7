"""Reading a genome-sized table, drawing a report, and the whole `select` command."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv
from timing import RSCRIPT, Row, timed

from knockbench.analysis.table import analyse, reported_method
from knockbench.report.findings import describe
from knockbench.report.selection import write_selection
from knockbench.tables.covariates import load_covariates
from knockbench.tables.dataset import Request, load_dataset

FREAD = (
    "read <- function() as.matrix(data.table::fread(commandArgs(TRUE), nThread = 1), rownames = 1); "
    "cat(min(replicate(3, system.time(read())[3])))"
)
N, P = 355, 20_531
TRIAL = Path(__file__).parents[2] / "examples" / "trial.csv"


def write_files(folder):
    """Genes with 20 shared factors, in both orientations, and an outcome that ten of them drive."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((N, 20)) @ rng.standard_normal((20, P)) / 5 + rng.standard_normal((N, P))
    samples = pd.Index([f"S{i}" for i in range(N)], name="sample")
    table = pd.DataFrame(X.round(4), samples, [f"G{j}" for j in range(P)])
    table.to_csv(folder / "wide.csv")
    table.T.to_csv(folder / "tall.csv", index_label="gene")
    pd.DataFrame({"y": 0.6 * X[:, :10].sum(axis=1) + rng.standard_normal(N)}, samples).to_csv(
        folder / "y.csv"
    )


def reading(path, transpose):
    stage = f"Read and check {N} x {P:,}, genes in {'rows' if transpose else 'columns'}"
    ours = timed(lambda: load_covariates(path, transpose=transpose), repeats=2, warm=False)
    options = csv.ReadOptions(use_threads=False, block_size=1 << 28)
    peers = {
        "pandas.read_csv": lambda: pd.read_csv(path, index_col=0, low_memory=False).to_numpy(),
        "pyarrow.csv": lambda: csv.read_csv(path, options).to_pandas().iloc[:, 1:].to_numpy(),
    }
    times = {peer: timed(read, repeats=2, warm=False) for peer, read in peers.items()}
    if (
        RSCRIPT
        and (done := subprocess.run([RSCRIPT, "-e", FREAD, path], capture_output=True)).returncode == 0
    ):
        times["R data.table"] = float(done.stdout)
    others = ", ".join(f"{peer} {seconds:.2g} s" for peer, seconds in times.items())
    peer = min(times, key=times.get)
    return Row(stage, ours, peer, times[peer], f"peers only parse: {others}")


def whole_command(folder):
    command = [Path(sys.executable).with_name("knockbench"), "select", "tall.csv", "--transpose"]
    threads = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    start = time.perf_counter()
    arguments = [*command, "--outcome", "y", "--outcome-file", "y.csv"]
    subprocess.run(arguments, cwd=folder, env=threads, check=True, capture_output=True)
    note = "wall clock, all cores"
    return Row(f"`select`, {N} x {P:,}, from disk to report", time.perf_counter() - start, note=note)


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder)
        yield reading(folder / "wide.csv", transpose=False)
        yield reading(folder / "tall.csv", transpose=True)
        findings = describe(
            analyse(load_dataset(Request(TRIAL, "response")), reported_method("knockoff_consensus"), 0.2, 0)
        )
        stage = f"Report page with {len(findings.analysis.effects)} effects"
        yield Row(stage, timed(lambda: write_selection(findings, folder)))
        yield whole_command(folder)
