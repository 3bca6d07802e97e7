"""A study's files, and its summary in the terminal."""

import pandas as pd
import pytest

from knockbench.report.files import replacing, write_csv
from knockbench.report.studies import tables
from knockbench.report.studies.outputs import plot_path, write_study
from knockbench.report.studies.overview import overview
from knockbench.report.studies.ownership import WRITTEN
from knockbench.study.store.records import FAILED, SKIPPED, Result

ODD = r"=<b>a$\oops$ & 5%_|</b>"
ANSWERS = {
    "careful": (5,),
    ODD: (10, 10),
    "broken": Result(FAILED, "<script>oops"),
    "choosy": Result(SKIPPED, "needs n > 2p"),
}


def test_a_users_text_stays_text_in_every_file_and_the_latex_compiles(made_up, compiled):
    scenario = {"scenario": "ar1_linear", "label": ODD, "note": f"A lower bound {ODD}."}
    maths = {"careful": {"math_label": r"[*] λ ≥ 1, é, 5% of $\alpha^2$"}}
    result = made_up(ANSWERS, "scenario.rho=-0.5,0.5", entries=maths, title=ODD, scenarios=[scenario])
    write_study(result)
    assert {path.name for path in result.folder.iterdir()} <= set(WRITTEN)
    names = ("report.html", "summary.tex", "summary.md", "table.tex", "table.md")
    page, latex, markdown, *for_paper = ((result.folder / name).read_text() for name in names)
    assert "<b>a" not in page and "<script>" not in page and "&lt;script&gt;oops" in page
    assert r"=\textless{}b\textgreater{}a\$\textbackslash{}oops\$ \& 5\%\_\textbar{}" in latex
    assert r"=&lt;b&gt;a\$\\oops\$ &amp; 5%\_\|&lt;/b&gt;" in markdown
    assert all("needs n" in text and "Failed" in text for text in (page, latex, markdown))
    assert all("A lower bound" in text for text in (page, latex, markdown, *for_paper, overview(result)))
    for name in ("summary", "replicates"):
        assert "'" + ODD in pd.read_csv(result.folder / f"{name}.csv")["method"].tolist()
    assert plot_path(result).name == "v1.2.png" and plot_path(result, ".pdf").read_bytes().startswith(b"%PDF")
    assert "Overfull" not in compiled(r"\input{results/v1.2/table.tex}\input{results/v1.2/summary.tex}")


def test_the_full_table_shows_verdicts_failures_and_skips(made_up):
    ((table, _),) = tables.summary_tables(made_up(ANSWERS))
    frame = table.frame.set_axis([title for (title,) in table.columns], axis=1)
    assert frame["Verdict"].tolist() == ["held", "violated*", "failed", "skipped"]
    assert (frame["Failed"].tolist(), frame["Skipped"].tolist()) == (
        ["0", "0", "40", "0"],
        ["0", "0", "0", "40"],
    )
    assert frame["FDR"].tolist() == ["0.000 (0.000)", "0.500 (0.000)", "–", "–"]


def test_a_study_of_figure_1s_size_fits_one_screen(made_up):
    answers = {"careful": (5,), "greedy": (10, 10), "unsure": lambda _, replicate: (4, 3 * (replicate % 2))}
    amplitudes = [step / 10 for step in range(1, 11)]
    scenarios = ["ar1_linear", "ar1_squared", "weibull_cox"]
    text = overview(made_up(answers, scenarios=scenarios, amplitudes=amplitudes, replications=30))
    lines = text.splitlines()
    assert len(lines) <= 20 and max(map(len, lines)) <= 110
    assert [line.split()[-2:] for line in lines[3:6]] == [
        ["10", "held"],
        ["10", "violated"],
        ["10", "undecided"],
    ]
    assert "FDR violated by greedy (up to 0.50)" in text and "Undecided: 30 of 90 cells" in text


def test_numbers_stay_numbers_and_a_fault_leaves_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    write_csv(pd.DataFrame({"@name": ["-a", "b", None], "value": [-1.5, 2, 3]}), path)
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("the disk is full")
    assert path.read_text() == "'@name,value\n'-a,-1.5\nb,2.0\n,3.0\n" and list(tmp_path.iterdir()) == [path]
