"""Many methods on many scenarios in one grid: who keeps the FDR, and who has the power."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from knockbench.report import style
from knockbench.report.captions import method_captions, number, panels, swept
from knockbench.study.summary import StudyResult
from knockbench.study.verdicts import UNDECIDED, VIOLATED

MOST_SETTINGS = 40
_SHADE, _BROKEN, _NO_POWER = colormaps["Blues"], "#fbc8a0", "#e4e4e4"
_WIDTH, _HEIGHT = 0.42, 0.33  # of a tile, in inches


@style.styled()
def leaderboard(result: StudyResult) -> Figure:
    """A tile for each cell. Methods are ranked by violations, and then by total power."""
    summary, captions = result.summary, method_captions(result.summary)
    every = list(panels(summary, swept(summary)))
    blocks = every[:MOST_SETTINGS]
    methods = _ranked(summary)
    widths = [rows["amplitude"].nunique() + 0.15 for _, rows in blocks]
    figure = style.new_figure(max(7.5, 3.6 + _WIDTH * sum(widths)), 2.1 + _HEIGHT * len(methods))
    panel = figure.add_subplot()
    starts = np.cumsum([0, *widths])
    for start, (_, rows) in zip(starts, blocks, strict=False):
        for place, (amplitude, column) in enumerate(rows.groupby("amplitude")):
            panel.text(start + place + 0.5, -0.12, number(amplitude), ha="center", fontsize=7, color="0.3")
            best = column["power"][column["verdict"] != VIOLATED].max()
            for row in column.itertuples():
                _tile(panel, start + place, methods.index.get_loc(row.method), row, row.power == best > 0)
                if row.completed and row.planned < result.record["replications"]:
                    corner = start + place + 0.95, methods.index.get_loc(row.method) + 0.06
                    panel.text(*corner, str(row.planned), ha="right", va="top", fontsize=4, in_layout=False)

    panel.set(xlim=(-0.1, starts[-1]), ylim=(len(methods), -0.6))
    centres, middles = starts[:-1] + np.array(widths) / 2, np.arange(len(methods)) + 0.5
    headings = [textwrap.fill(heading, 30, max_lines=4, placeholder=" ...") for heading, _ in blocks]
    panel.xaxis.tick_top()
    panel.set_xticks(centres, headings, rotation=45, ha="left", rotation_mode="anchor", fontsize=8)
    panel.set_yticks(middles, [textwrap.fill(captions[name], 42) for name in methods.index], fontsize=8)
    panel.text(-0.2, -0.12, "Amplitude", ha="right", fontsize=7, color="0.3")
    panel.text(starts[-1], -0.12, "Violated", fontsize=7, color="0.3")
    for middle, row in zip(middles, methods.itertuples(), strict=True):
        panel.text(starts[-1], middle, f"{row.violated} of {row.ran}", va="center", fontsize=8)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    if len(every) > len(blocks):
        figure.suptitle(f"The first {len(blocks)} of {len(every)} settings; the tables have them all")
    keys = {
        "FDR not violated; darker is more power": Patch(color=_SHADE(0.6)),
        "FDR violated": Patch(color=_BROKEN),
        "Most power without a violation": Patch(facecolor="none", edgecolor="black"),
    }
    title = "Power above, FDR below.   ? undecided   ! failures   \N{EN DASH} does not apply   blank: not run"
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=3, title=title)
    return figure


def _ranked(summary: pd.DataFrame) -> pd.DataFrame:
    cells = summary.assign(violated=summary["verdict"] == VIOLATED, ran=summary["completed"] > 0)
    methods = cells.groupby("method", sort=False).agg({"violated": "sum", "ran": "sum", "power": "sum"})
    return methods.sort_values(["violated", "power"], ascending=[True, False])


def _tile(panel: Axes, x: float, y: int, row: pd.Series, best: bool) -> None:
    def write(height: float, text: str, **look: Any) -> None:
        panel.text(x + 0.5, y + height, text, ha="center", va="center", in_layout=False, **look)

    if not row.completed:
        write(0.5, "!" if row.failed else "\N{EN DASH}", color=style.RED if row.failed else "0.6")
        return
    violated, powered = row.verdict == VIOLATED, not np.isnan(row.power)
    fill = _BROKEN if violated else _SHADE(0.04 + 0.8 * row.power) if powered else _NO_POWER
    edge = "black" if best and not violated else "none"
    tile = Rectangle((x + 0.03, y + 0.04), 0.94, 0.92, facecolor=fill, edgecolor=edge, in_layout=False)
    panel.add_artist(tile)
    ink = "#8a2500" if violated else "white" if row.power > 0.65 else "black"
    if powered:
        write(0.36, f"{row.power:.2f}", fontsize=7.5, color=ink, fontweight="normal" if violated else "bold")
    marks = "?" * (row.verdict == UNDECIDED) + "!" * bool(row.failed)
    write(0.74, f"{row.fdr:.2f}{marks}", fontsize=6, color=ink, fontweight="bold" if violated else "normal")
