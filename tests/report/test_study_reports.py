import numpy as np
import pandas as pd
import pytest

from knockbench.config.specs import FIGURE, TABLE
from knockbench.report import study_tables as tables
from knockbench.report.files import replacing, write_csv
from knockbench.report.studies import StudyResult, plot_path, write_study
from knockbench.study.records import DONE, FAILED, SKIPPED, Result
from knockbench.study.store import open_store
from knockbench.study.summary import summarise

ODD = r"=<b>a$\oops$ & 5%_|</b>"
ANSWERS = {
    "careful": Result(DONE, "", 0.1, 1, 1, 2, False, 6, [0], [0, 1]),
    ODD: Result(DONE, "", 0.1, 4, 2, 2, False, 6, [0, 1, 2, 3], [0, 1]),
    "broken": Result(FAILED, "<script>oops"),
    "choosy": Result(SKIPPED, "needs n > 2p"),
}


@pytest.fixture
def study(tmp_path):
    def study(amplitudes=(1.0,), swept=None, x=None):
        cells = [
            {"key": name, "scenario": "s", "method": name, "amplitude": amplitude, "target_fdr": 0.2}
            | ({"scenario.rho": value} if swept else {})
            | {"scenario_label": ODD, "scenario_settings": "", "label": name, "oracle": False}
            | {"twin": None, "planned": 40}
            | {"settings": "offset=0" * (name == "careful")}
            for value in swept or [None]
            for name in ANSWERS
            for amplitude in amplitudes
        ]
        record = {
            "name": "v1.2",
            "title": ODD,
            "replications": 40,
            "tolerance": 0.05,
            "yaml": ODD,
            "notes": [],
        }
        record |= {"figure": FIGURE | {"x": x}, "colours": dict.fromkeys(ANSWERS), "cells": cells}
        with open_store(tmp_path / "results") as store:
            for replicate in range(40):
                store.add_all([(replicate, ANSWERS)])
            record |= {
                "axes": ["scenario.rho"] if swept else [],
                "table": TABLE,
                "metrics": [],
                "precision": None,
            }
            record |= {"math_labels": {"method": {}, "scenario": {}}, "provenances": []}
            return StudyResult(**vars(summarise(store, record, tmp_path / "results", [])))

    return study


def test_a_users_text_stays_text_in_every_file(study):
    result = study()
    write_study(result)
    page, latex, markdown = (
        (result.folder / name).read_text() for name in ("report.html", "summary.tex", "summary.md")
    )
    assert "<b>" not in page and "<script>" not in page and "&lt;script&gt;oops" in page
    assert r"=\textless{}b\textgreater{}a\$\textbackslash{}oops\$ \& 5\%\_\textbar{}" in latex
    assert r"=&lt;b&gt;a\$\\oops\$ &amp; 5%\_\|&lt;/b&gt;" in markdown
    assert all(
        "offset=0" in text and "needs n" in text and "Failed" in text for text in (page, latex, markdown)
    )
    for name in ("summary", "replicates"):
        assert "'" + ODD in pd.read_csv(result.folder / f"{name}.csv")["method"].tolist()
    assert plot_path(result).name == "v1.2.png" and plot_path(result, ".pdf").read_bytes().startswith(b"%PDF")


def test_tables_show_verdicts_failures_and_skips(study):
    (table,) = tables.summary_tables(study())
    assert table.body["Verdict"].tolist() == ["held", "violated", "failed", "skipped"]
    assert table.body["Failed"].tolist() == ["0", "0", "40", "0"]
    assert table.body["FDR"].tolist() == ["0.000 (0.000)", "0.500 (0.000)", "", ""]


@pytest.mark.parametrize(
    ("layout", "x_label", "pairs"),
    [
        ({"swept": [0, 0.3, 0.6]}, "Correlation ρ", 1),
        ({"swept": ["low", "high"]}, "Correlation ρ", 1),
        ({"swept": [0, 0.3, 0.6], "amplitudes": (1.0, 2.0)}, "Amplitude", 3),
        ({"swept": [10, 100, 1000], "amplitudes": (1.0, 2.0), "x": "scenario.rho"}, "Correlation ρ", 2),
    ],
)
def test_a_swept_key_becomes_the_x_axis_or_panels(study, layout, x_label, pairs):
    figure = study(**layout).figure()
    assert [panel.get_xlabel() for panel in figure.axes] == [x_label] * 2 * pairs
    assert set(figure.axes[1].containers[0].lines[0].get_ydata()) == {0.5}
    assert figure.legends[0].get_texts()[0].get_text() == "careful (offset = 0)"


def test_the_leaderboard_ranks_a_violator_below_a_weaker_method(study):
    ranking = [label.get_text() for label in study().figure("leaderboard").axes[0].get_yticklabels()]
    assert ranking[0] == "careful (offset = 0)" and ranking.index(ODD) > 0


def test_the_picture_of_picks_counts_true_and_false_ones(study):
    raster = study().figure("picks").axes[2]
    assert raster.get_yticklabels()[0].get_text() == "2 true, 2 false"
    assert np.array_equal(raster.images[0].get_array()[0], [3, 3, 1, 1, 0, 0])


def test_numbers_stay_numbers_and_a_fault_leaves_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    write_csv(pd.DataFrame({"@name": ["-a", "b", None], "value": [-1.5, 2, 3]}), path)
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("the disk is full")
    assert path.read_text() == "'@name,value\n'-a,-1.5\nb,2.0\n,3.0\n" and list(tmp_path.iterdir()) == [path]
