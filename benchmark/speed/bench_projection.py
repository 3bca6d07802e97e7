"""The forward search against projpred's `varsel`, on the same 500 draws projected onto one point.

Both times cover the search and the scores of its submodels, and neither covers the reference's fit.
"""

import runpy
import subprocess
from itertools import islice
from pathlib import Path

import numpy as np
from timing import RSCRIPT, Row, timed

import knockbench as kb
from knockbench.models.horseshoe.outcome import read_outcome
from knockbench.models.horseshoe.projection import ALWAYS, Reference, search

REFERENCE = runpy.run_path(Path(__file__).parents[2] / "tests" / "reference" / "projection_projpred.py")
N, P, SIZE, DRAWS = 300, 50, 10, 500


def ours(case):
    y = kb.Survival(*case["y"]) if case["family"] == "survival" else case["y"]
    family, X, source = read_outcome(case["family"], y, case["cuts"]), case["X"], np.arange(P)
    reference = Reference(np.arange(N), case["intercept"][:, None] + case["coef"] @ X.T, case["extras"])
    if family.has_intercept:
        X, source = np.column_stack((X, np.ones(N))), np.append(source, ALWAYS)
    family.log_likelihood(reference.eta, reference.extras)
    for model in islice(search(X, source, family, reference), SIZE + 1):
        family.log_likelihood(model.coef[None] @ X.T[model.columns], model.extras[None])
    return list(model.variables)


def rows():
    rng = np.random.default_rng(0)
    cases = {
        name: REFERENCE["make_case"](name, N, P, SIZE, DRAWS, rng)
        for name in ("gaussian", "bernoulli", "survival")
    }
    installed = (
        RSCRIPT and not subprocess.run([RSCRIPT, "-e", "library(projpred)"], capture_output=True).returncode
    )
    theirs = REFERENCE["search_in_r"](cases) if installed else {}
    for name, case in cases.items():
        stage, seconds = f"Projection, {name} {N} x {P}, {SIZE} steps", timed(lambda case=case: ours(case))
        if not installed:
            yield Row(stage, seconds, note="projpred is not installed")
            continue
        note = "the same order" if ours(case) == theirs[name]["order"] else "the orders differ"
        yield Row(stage, seconds, "projpred", theirs[name]["seconds"], note)
