"""Which true and which false variables a method picks, replication by replication."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from knockbench.report import style
from knockbench.report.studies.canvas import TARGET, Canvas
from knockbench.report.studies.dimensions import grouped

MOST_CELLS = 8
SHOWN = 20  # replications
_KINDS = {
    "Null, left out": "#f2f2f2",
    "Null, picked": style.RED,
    "True, missed": "#cdd8f7",
    "True, picked": style.BLUE,
}


def picks(canvas: Canvas) -> Figure:
    """For each cell, the picks of the first replications, and the distribution of the FDP over all."""
    result, captions, keys = canvas.result, canvas.captions, ["scenario", *canvas.captions.keys]
    summary, selections = canvas.summary, result.selections()
    every = [
        (f"{captions.methods[rows['method'][cell]]}: {captions.headings(rows.loc[cell], keys)}", cell)
        for rows in grouped(summary, keys)
        for cell in rows.index[rows["completed"] > 0]
    ]
    cells = every[:MOST_CELLS]
    figure = canvas.new_figure(7, 2.7 * len(cells) + 0.1)
    grid = figure.add_gridspec(len(cells), 2, width_ratios=(3, 1))
    for place, (heading, cell) in enumerate(cells):
        left, right = figure.add_subplot(grid[place, 0]), figure.add_subplot(grid[place, 1])
        _raster(left, selections.loc[[cell]].head(SHOWN))
        row = summary.loc[cell]
        left.set_title(canvas.text(heading, canvas.letters(0.7 * figure.get_figwidth())), fontsize=9)
        right.hist(result.replicates.loc[[cell], "fdp"].dropna(), 20, range=(0, 1), color=style.GREY)
        right.axvline(row["target_fdr"], **TARGET)
        right.set(xlabel=f"FDP (mean {row['fdr']:.2f})", ylabel="Replications", xlim=(0, 1))
    if len(every) > len(cells):
        canvas.notes.append(f"The first {len(cells)} of {len(every)} cells; the tables have them all.")
    canvas.describe(summary, hollow=False)
    figure.legend(
        [Patch(color=c) for c in _KINDS.values()][::-1], [*_KINDS][::-1], loc="lower center", ncols=4
    )
    return figure


def _raster(panel: Axes, selections: pd.DataFrame) -> None:
    kinds = np.zeros((len(selections), selections["p"].max()), int)
    counts = []
    for kind, row in zip(kinds, selections.itertuples(), strict=True):
        kind[row.truth] += 2
        kind[row.selected] += 1
        kind[:] = kind[np.argsort(kind < 2, kind="stable")]
        counts.append(f"{np.sum(kind == 3)} true, {np.sum(kind == 1)} false")
    colours = ListedColormap(list(_KINDS.values()))
    panel.imshow(kinds, cmap=colours, vmin=0, vmax=3, aspect="auto", interpolation="nearest")
    panel.hlines(np.arange(1, len(kinds)) - 0.5, -0.5, kinds.shape[1] - 0.5, color="white", linewidth=1)
    panel.set_yticks(range(len(kinds)), counts, fontsize=6.5)
    panel.tick_params(axis="y", length=0)
    panel.set(xlabel="Variables, the true ones first", ylabel="One replication a row")
