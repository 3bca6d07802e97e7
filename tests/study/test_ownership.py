"""A study replaces only its own files."""

import shutil
from fnmatch import fnmatch
from pathlib import Path

import pytest

from knockbench.cli import main
from knockbench.report.studies.ownership import WRITTEN, plot_files

RUN = ["run", "toy", "--config-dir", "own", "name=trial"]
SELECTION_PAGE = "<!DOCTYPE html><title>Selected variables</title>"


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("results/trial/report.html", SELECTION_PAGE),
        ("results/trial/summary.md", "My notes"),
        ("results/trial/summary.csv", "patient,age\n"),
        ("results/trial/table.tex", "% by hand"),
        ("results/trial/config.yaml", "name: trial\nscenarios: [ar1_linear]\nmethods: [lasso_cv]"),
        ("results/trial/config.yaml", "{ not yaml"),
        ("results/trial", "a file"),
        ("plots/trial.png", "my picture"),
    ],
)
def test_someone_elses_file_stops_a_run_before_any_work(lab, capsys, name, text):
    put(name, text)
    assert main(RUN) == 2
    assert name in capsys.readouterr().err and Path(name).read_text() == text
    assert not lab.calls("top") and not Path("results/store.sqlite").exists()


def test_a_study_knows_all_that_it_wrote_and_leaves_the_rest(lab):
    put("results/trial/notes.md", "mine")
    assert main([*RUN, "replications=1"]) == 0
    written = {path.name for path in Path("results/trial").iterdir()} - {"notes.md"}
    assert all(any(fnmatch(name, pattern) for pattern in WRITTEN) for name in written)
    assert set(Path("plots").iterdir()) <= set(plot_files(Path("results/trial")))
    assert main([*RUN, "--dry-run"]) == 0 and Path("results/trial/notes.md").read_text() == "mine"

    shutil.copytree("results/trial", "results/kept")  # a copy that was put aside
    assert main([*RUN, "name=kept", "--dry-run"]) == 2
    for name in written - {"summary.csv"}:  # as in a checkout
        Path("results/trial", name).unlink()
    assert main([*RUN, "--dry-run"]) == 0
    shutil.rmtree("results")  # the figures are known by their metadata
    assert main([*RUN, "--dry-run"]) == 0


def test_neither_report_nor_merge_replaces_a_selections_page(lab, no_pictures):
    assert main(RUN) == 0
    for out in (".", "joined"):
        put(f"{out}/results/trial/report.html", SELECTION_PAGE)
    assert [main(words) for words in (RUN, ["report", "."], ["merge", ".", "--into", "joined"])] == [2, 2, 2]
    assert Path("results/trial/report.html").read_text() == SELECTION_PAGE
    assert [path.name for path in Path("joined").rglob("*.*")] == ["report.html"]
