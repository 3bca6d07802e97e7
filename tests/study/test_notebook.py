"""Studies written in Python, with functions that no worker could import."""

import sys

import pytest

import knockbench as kb
from knockbench.config.live import as_config

CELL = """
import numpy as np
COUNT = 3
def helper(X, y): return np.abs(y @ X)
def mine(X, y, fdr, rng): return np.argsort(-helper(X, y))[:COUNT] if "a" in {"a", "b"} else []
class Staged:
    def prepare(self, X, rng): return lambda y, fdr, rng: mine(X, y, fdr, rng)
def uniform(rng, n=40): return rng.uniform(-2, 2, (n, 10))
def hits(selected, truth): return len(set(selected) & set(truth))
"""
STUDY = """
import knockbench as kb
from sklearn.feature_selection import SelectKBest, f_regression
scenario = {"name": "flat", "covariates": uniform, "signal": "linear", "outcome": "gaussian", "k": 2}
methods = [mine, Staged(), {"name": "k_best", "_target_": SelectKBest(f_regression, k=4)}, "bh_screening"]
study = {"scenarios": [scenario], "methods": methods, "amplitudes": np.ones(1), "metrics": ["pfer", hits]}
result = kb.run_study(study | {"replications": 3, "jobs": 1})
"""
NO_PICTURES = """
from matplotlib.figure import Figure
Figure.savefig = lambda self, path, **options: open(path, "wb").close()
"""


def targets(source, cell="first"):
    namespace = {"__name__": "__main__", "__package__": None, "__file__": cell}
    exec(compile(source, cell, "exec"), namespace)
    return as_config([namespace["mine"], namespace["Staged"]()])


def test_a_function_is_keyed_on_its_code_and_on_all_that_it_uses():
    first = targets(CELL)
    assert targets("# run again, in another cell\n" + CELL, "second") == first
    for old, new in (("COUNT = 3", "COUNT = 4"), ("np.abs(y", "np.square(y"), ("(-helper", "(+helper")):
        assert all(a != b for a, b in zip(targets(CELL.replace(old, new)), first, strict=True))


def test_what_cannot_reach_the_workers_is_refused():
    with pytest.raises(kb.InputError, match="cannot send .* to the workers"):
        as_config({"methods": [(each for each in "ab")]})


def test_a_study_runs_and_displays_itself_in_a_jupyter_kernel(tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("PATH", sys.exec_prefix + "/bin", prepend=":")
    sources = [CELL, STUDY + "result", "result.figure()", "print(result.summary.selected[:3].tolist())"]
    sources += [
        NO_PICTURES + "seconds = result.summary.seconds",
        CELL,
        STUDY + "print(result.summary.seconds.equals(seconds))",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    nbclient.NotebookClient(notebook, kernel_name="python3", timeout=120).execute()
    _, shown, figure, counts, *_, unchanged = (cell.outputs[-1:] for cell in notebook.cells)
    assert all(part in shown[0].data["text/html"] for part in ("<table", "PFER", "hits", "<img"))
    assert "image/png" in figure[0].data
    assert (counts[0].text, unchanged[0].text) == ("[3.0, 3.0, 4.0]\n", "True\n")
