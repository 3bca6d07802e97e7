"""Everything that a study writes, drawn from its stored results alone."""

from pathlib import Path

import numpy as np

from knockbench.report import study_tables as tables
from knockbench.report import style
from knockbench.report.files import write_csv, write_text
from knockbench.report.study_curves import curves
from knockbench.report.study_leaderboard import leaderboard
from knockbench.report.study_picks import picks
from knockbench.study.summary import StudyResult

_FIGURES = {"curves": curves, "leaderboard": leaderboard, "picks": picks}
_BINS = 20
_MOST_PIXELS = 2400  # across


def plot_path(result: StudyResult, suffix: str = ".png") -> Path:
    """Where a study's figure goes."""
    return result.folder.parent.parent / "plots" / f"{result.folder.name}{suffix}"


def write_study(result: StudyResult) -> None:
    """Write the tables, the config, the figure and the page."""
    folder = result.folder
    write_text(result.record["yaml"], folder / "config.yaml")
    for name in ("summary", "replicates", "differences"):
        write_csv(getattr(result, name), folder / f"{name}.csv")
    cells, pairs = tables.summary_tables(result), tables.difference_tables(result)
    rule = tables.verdict_rule(result)
    write_text("\n".join([f"{rule}\n", *map(tables.as_markdown, cells + pairs)]), folder / "summary.md")
    write_text("\n".join([f"% {rule}\n", *map(tables.as_latex, cells + pairs)]), folder / "summary.tex")

    kind = result.record["figure"]["kind"] if result.summary["completed"].any() else "curves"
    figure = _FIGURES[kind](result)
    style.save(figure, plot_path(result), dpi=min(200, int(_MOST_PIXELS / figure.get_figwidth())))
    figure.set_layout_engine("none")  # the layout, which costs as much as drawing, is done
    style.save(figure, plot_path(result, ".pdf"))

    page = style.render(
        "study.html",
        title=result.record["title"],
        result=result,
        verdicts=result.summary["verdict"].value_counts().to_dict(),
        lacking=int((result.summary["planned"] - result.summary["replications"]).sum()),
        figure=style.inline_png(plot_path(result).read_bytes()),
        rule=rule,
        cells=cells,
        pairs=pairs,
        histograms=_histograms(result),
        failures=tables.failures(result),
    )
    write_text(page, folder / "report.html")


def _histograms(result: StudyResult) -> list[str]:
    """Each cell's distribution of the FDP, as an SVG path in a box of 100 by 20."""
    fdp = result.replicates["fdp"].dropna()
    counts = np.zeros((len(result.summary), _BINS))
    np.add.at(
        counts, (fdp.index.to_numpy(), np.minimum(fdp.to_numpy() * _BINS + 1e-9, _BINS - 1).astype(int)), 1
    )
    heights = np.ceil(20 * counts / np.maximum(counts.max(axis=1, keepdims=True), 1)).astype(int)
    return ["M0 20" + "".join(f"V{20 - top}h{100 / _BINS:g}" for top in row) + "V20z" for row in heights]
