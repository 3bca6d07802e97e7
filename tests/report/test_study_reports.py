import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from knockbench.config.specs import FIGURE, TABLE
from knockbench.report.files import replacing, write_csv
from knockbench.report.studies import tables
from knockbench.report.studies.canvas import method_colour
from knockbench.report.studies.outputs import StudyResult, plot_path, write_study
from knockbench.study.scoring.summary import summarise
from knockbench.study.store.database import open_store
from knockbench.study.store.records import DONE, FAILED, SKIPPED, Result

ODD = r"=<b>a$\oops$ & 5%_|</b>"
ANSWERS = {
    "careful": Result(DONE, "", 0.1, 1, 1, 2, False, 6, [0], [0, 1]),
    ODD: Result(DONE, "", 0.1, 4, 2, 2, False, 6, [0, 1, 2, 3], [0, 1]),
    "broken": Result(FAILED, "<script>oops"),
    "choosy": Result(SKIPPED, "needs n > 2p"),
}


@pytest.fixture
def study(tmp_path):
    def study(amplitudes=(1.0,), swept=None, x=None, maths=None):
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
            record |= {"math_labels": {"method": maths or {}, "scenario": {}}, "provenances": []}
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


def test_long_names_on_the_leaderboard_do_not_overlap(study):
    figure = study(maths=dict.fromkeys(ANSWERS, "a very long name " * 16)).figure("leaderboard")
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert len(boxes) == 4 and not any(above.overlaps(below) for above, below in pairwise(boxes))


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


def test_the_papers_table_marks_the_best_valid_method_and_violations(study):
    result = study(amplitudes=(1.0, 2.0), swept=[0, 0.5])
    frame = result.table(rows="method").frame
    assert frame.shape == (4, 8) and frame.columns[1] == ("amplitude = 1", "ρ = 0", "Power")
    assert frame.iloc[:, 0].tolist() == ["0.00 (0.00)", "0.50 (0.00)†", "–!", "–"]
    assert frame.iloc[:, 1].tolist() == ["0.50 (0.00)*", "1.00 (0.00)", "–", "–"]
    across = result.table(columns="method", measures="power", digits=1)
    assert across.frame.shape == (4, 4) and across.frame.iloc[0, 1] == "1.0 (0.0)†"
    assert "**0.5 (0.0)**" in across.markdown and r"\textbf{0.5 (0.0)}" in across.latex
    assert "<b>a" not in across._repr_html_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_the_tables_compile(study):
    result = study(swept=[-0.5, 0.5], maths={"careful": r"[*] λ ≥ 1, é, 5% of $\alpha^2$"})
    write_study(result)
    body = r"\begin{document}\input{table}\input{summary}\end{document}"
    (result.folder / "all.tex").write_text(r"\documentclass{article}\usepackage{booktabs,graphicx}" + body)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all"], cwd=result.folder, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-600:]


def test_a_figure_takes_a_style_a_size_limits_and_labels_and_mathematics_only_where_asked(study, tmp_path):
    result = study(swept=[0, 0.5], maths={"careful": r"$\lambda$ costs 5$"})
    (sheet := tmp_path / "journal.mplstyle").write_text("font.size: 13\ntext.parse_math: True")
    figure = result.figure(style=sheet, size=[6, 4], limits={"power": [0.2, 0.9]}, labels={"fdr": "$FDR$"})
    left, right = figure.axes
    assert figure.get_size_inches().tolist() == [6, 4] and right.get_ylim() == (0.2, 0.9)
    assert left.get_ylim()[1] < 0.6 and left.yaxis.label.get_fontsize() == 13
    typeset = [text.get_text() for text in figure.findobj(Text) if text.get_parse_math()]
    assert left.get_ylabel() == "$FDR$" and typeset == [r"$\lambda$ costs 5\$ (offset = 0)"]
    assert figure.legends[0].get_lines()[0].get_color() == method_colour("careful")


def test_settings_are_put_in_words(study):
    result = study()
    result.summary["settings"] = (
        "sampler=ShrinkageSampler, statistic=LightGBMGain, screen=false, statistic.steps=5"
    )
    words = "careful (shrinkage sampler, light GBM gain statistic, without screen, statistic steps = 5)"
    assert result.table().frame.index[0] == (words,)
