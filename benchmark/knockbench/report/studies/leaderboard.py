"""Many methods on many scenarios in one grid: who keeps the FDR, and who has the power."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from knockbench.report import style
from knockbench.report.studies.canvas import Canvas
from knockbench.report.studies.captions import number, swept
from knockbench.report.studies.paper import is_valid
from knockbench.study.scoring.verdicts import UNDECIDED, VIOLATED

MOST_SETTINGS = 40
_SHADE, _BROKEN, _NO_POWER = colormaps["Blues"], "#fbc8a0", "#e4e4e4"
_WIDTH, _HEIGHT = 0.42, 0.33  # of a tile, in inches
_LINE = 0.165  # of a method's name, in inches; tiles grow to hold the longest
_BESIDE: dict[str, Any] = {"xytext": (44, 0), "textcoords": "offset points", "annotation_clip": False}
_MARGIN: dict[str, Any] = {"fontsize": 7, "color": "0.3"}


def leaderboard(canvas: Canvas) -> Figure:
    """A tile for each cell. Methods are ranked by the cells in which they are not valid, then by power.

    A method that reports sets has a second row, for its findings.
    """
    summary = canvas.summary.assign(valid=is_valid(canvas.summary, canvas.result.record["tolerance"]))
    every = list(canvas.captions.panels(swept(summary)))
    blocks, methods = every[:MOST_SETTINGS], _ranked(summary)
    lines = [
        (name, sets) for name, has in methods["sets"].items() for sets in ([False, True] if has else [False])
    ]
    names = [
        "with its sets" if sets else canvas.text(canvas.captions.methods[name], 42) for name, sets in lines
    ]
    height = max(_HEIGHT, _LINE * max(len(name.splitlines()) for name in names))
    widths = [rows["amplitude"].nunique() + 0.15 for _, rows in blocks]
    figure = canvas.new_figure(max(7.5, 4.4 + _WIDTH * sum(widths)), 2.3 + height * len(lines))
    panel = figure.add_subplot()
    starts, bottom = np.cumsum([0, *widths]), len(lines) + 0.35
    for start, (_, rows) in zip(starts, blocks, strict=False):
        for place, (amplitude, column) in enumerate(summary.loc[rows.index].groupby("amplitude")):
            x, most = start + place, column["replications"].max()
            panel.text(x + 0.5, -0.12, number(amplitude), ha="center", **_MARGIN)
            panel.text(x + 0.5, bottom, str(most), ha="center", **_MARGIN)
            best = column["power"][column["valid"]].max()
            for row in column.itertuples():
                y = lines.index((row.method, False))
                _tile(panel, x, y, row, row.power, row.fdr, row.valid and row.power == best > 0)
                if row.sets:
                    _tile(panel, x, y + 1, row, row.resolution, row.findings_fdr, False)

    panel.set(xlim=(-0.1, starts[-1]), ylim=(bottom + 0.1, -0.6))
    headings = [canvas.text(heading, 44, max_lines=2, placeholder=" ...") for heading, _ in blocks]
    panel.xaxis.tick_top()
    panel.set_xticks(
        starts[:-1] + np.array(widths) / 2,
        headings,
        rotation=45,
        ha="left",
        rotation_mode="anchor",
        fontsize=7.5,
    )
    panel.set_yticks(np.arange(len(lines)) + 0.5, names, fontsize=8)
    panel.text(-0.2, -0.12, "Amplitude", ha="right", **_MARGIN)
    panel.text(-0.2, bottom, "Most replications", ha="right", **_MARGIN)
    panel.text(starts[-1], -0.12, "Violated", **_MARGIN)
    panel.annotate("Replications", (starts[-1], -0.12), **_BESIDE, **_MARGIN)
    for row in methods.itertuples():
        middle, span = (
            lines.index((row.Index, False)) + 0.5,
            dict.fromkeys([f"{row.fewest:.0f}", f"{row.most:.0f}"]),
        )
        panel.text(starts[-1], middle, f"{row.violated} of {row.ran}", va="center", fontsize=8)
        if row.ran:
            panel.annotate("\N{EN DASH}".join(span), (starts[-1], middle), **_BESIDE, va="center", fontsize=8)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    if len(every) > len(blocks):
        figure.suptitle(f"The first {len(blocks)} of {len(every)} settings; the tables have them all")
    _legend(figure, methods["sets"].any())
    return figure


def _legend(figure: Figure, sets: bool) -> None:
    keys = {
        "FDR not violated; darker is more power": Patch(color=_SHADE(0.6)),
        "FDR violated": Patch(color=_BROKEN),
        "Most power among the valid methods": Patch(facecolor="none", edgecolor="black"),
    }
    title = "Power above, FDR below.   ? undecided   ! failures   \N{EN DASH} does not apply   blank: not run"
    title += (
        "\nWith its sets: resolution above, FDR of all findings below. A verdict covers both FDRs."
        if sets
        else ""
    )
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=3, title=title)


def _ranked(summary: pd.DataFrame) -> pd.DataFrame:
    ran = summary["completed"] > 0
    cells = summary.assign(ran=ran, violated=summary["verdict"] == VIOLATED, doubtful=ran & ~summary["valid"])
    cells["count"] = summary["replications"].where(ran)
    totals = {name: (name, "sum") for name in ("ran", "violated", "doubtful", "power")}
    methods = cells.groupby("method", sort=False).agg(
        **totals, sets=("sets", "any"), fewest=("count", "min"), most=("count", "max")
    )
    methods["idle"] = methods["ran"] == 0
    return methods.sort_values(["idle", "doubtful", "power"], ascending=[True, True, False])


def _tile(panel: Axes, x: float, y: int, row: pd.Series, power: float, fdr: float, best: bool) -> None:
    def write(height: float, text: str, **look: Any) -> None:
        panel.text(x + 0.5, y + height, text, ha="center", va="center", in_layout=False, **look)

    if not row.completed:
        write(
            0.5,
            "!" if row.failed else "\N{EN DASH}" if row.skipped else "",
            color=style.RED if row.failed else "0.6",
        )
        return
    violated, powered = row.verdict == VIOLATED, not np.isnan(power)
    fill = _BROKEN if violated else _SHADE(0.04 + 0.8 * power) if powered else _NO_POWER
    edge = "black" if best else "none"
    tile = Rectangle((x + 0.03, y + 0.04), 0.94, 0.92, facecolor=fill, edgecolor=edge, in_layout=False)
    panel.add_artist(tile)
    ink = "#8a2500" if violated else "white" if power > 0.65 else "black"
    if powered:
        write(0.36, f"{power:.2f}", fontsize=7.5, color=ink, fontweight="normal" if violated else "bold")
    marks = ("?" if row.verdict == UNDECIDED else "") + ("!" if row.failed else "")
    write(0.74, f"{fdr:.2f}{marks}", fontsize=6, color=ink, fontweight="bold" if violated else "normal")
