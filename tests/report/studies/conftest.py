import shutil
import subprocess

import pytest

from knockbench.api.studies import checked
from knockbench.config.studies import load_study
from knockbench.report.studies.outputs import StudyResult
from knockbench.study.running.plan import make_plan
from knockbench.study.scoring.summary import summarise
from knockbench.study.store.database import open_store
from knockbench.study.store.records import DONE, Result

STUDY = {"scenarios": ["ar1_linear"], "amplitudes": [1.0], "replications": 40}
SIZES = {"n": 30, "p": 12, "k": 10}


def found(true, false=0, **more):
    """A result with so many of 10 signals, and so many false selections."""
    lists = {"selected": [*range(true), *range(10, 10 + false)], "truth": list(range(10))}
    counts = {"discoveries": true + false, "true_discoveries": true, "signals": 10}
    return Result(DONE, p=10 + max(false, 2), **{"seconds": 0.1, "cpu_seconds": 0.1} | counts | lists | more)


@pytest.fixture
def made_up(tmp_path):
    """A study's result without a run.

    Each method's answer is a `Result`, the arguments of `found`, or a function of the cell and the
    replication that gives one of those, or None if it is not yet computed.
    """

    def made_up(answers, *overrides, entries=None, **keys):
        entries = entries or {}
        methods = [
            {"name": name, "method": "bh_screening", "label": name} | entries.get(name, {})
            for name in answers
        ]
        study = STUDY | {"scenario": SIZES, "methods": methods, "out": str(tmp_path)} | keys
        record = checked(make_plan(load_study(study, [*overrides, "name=v1.2"]))) | {"provenances": []}
        (tmp_path / "results/store.sqlite").unlink(missing_ok=True)
        with open_store(tmp_path / "results") as store:
            rows = []
            for place, cell in enumerate(record["cells"]):
                cell["key"], answer = str(place), answers[cell["method"]]
                for replicate in range(cell["planned"]):
                    given = answer(cell, replicate) if callable(answer) else answer
                    if given is not None:
                        given = found(**given) if isinstance(given, dict) else given
                        rows.append(
                            (replicate, {cell["key"]: given if isinstance(given, Result) else found(*given)})
                        )
            store.add_all(rows)
            return StudyResult(**vars(summarise(store, record, tmp_path / "results", [])))

    return made_up


@pytest.fixture
def compiled(tmp_path):
    """Compile the body of an article. Returns pdfLaTeX's log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdfLaTeX")

    def compiled(body, preamble=r"\usepackage{booktabs,graphicx}"):
        (tmp_path / "all.tex").write_text(
            rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True, input=b""
        )
        assert done.returncode == 0, done.stdout[-900:].decode(errors="replace")
        return (tmp_path / "all.log").read_text(errors="replace")

    return compiled
