"""Power against error: over a sweep of the target, or down each method's own ranking."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from knockbench.errors import InputError
from knockbench.report.studies.canvas import TARGET, Canvas
from knockbench.report.studies.captions import number
from knockbench.report.studies.curves import fit_y, logarithmic, scale_of
from knockbench.report.studies.dimensions import tradeoff_keys
from knockbench.report.studies.facets import drop_repeated_labels, facets
from knockbench.study.scoring.metrics import precision_and_recall
from knockbench.study.scoring.tradeoff import curve_rows, realised_level

_RECALLS = np.linspace(0, 1, 101)


def tradeoff(canvas: Canvas) -> Figure:
    """Each method's power against its realised FDR, with a point for each target."""
    settings = list(curve_rows(canvas.summary, canvas.result.keys))
    if not settings:
        raise InputError("a trade-off curve needs true variables, and a sweep such as fdr=0.05,0.1,0.2,0.4")
    cells, record = pd.concat(settings), canvas.result.record
    figure, found = facets(canvas, cells, tradeoff_keys(canvas.result.summary, record), ["power"])
    level = realised_level(record)
    most = min(1.03, 1.08 * np.nanmax([*(cells["fdr"] + cells["fdr_se"].fillna(0)), level]))
    for panel, rows, *_ in found:
        for method, own in rows.groupby("method", sort=False):
            canvas.points(
                panel, own["fdr"], own, "power", xerr=own["fdr_se"].fillna(0), **canvas.looks[method]
            )
        panel.axvline(level, **TARGET)
        panel.set(
            xlabel=canvas.text(canvas.captions.axis("realised_fdr")),
            ylabel=canvas.text(canvas.captions.measure("power")),
        )
        if panel is not found[0].panel:
            panel.sharex(found[0].panel)
    first = found[0].panel
    if scale_of(canvas.options, "x", "fdr") == "log":
        first.set_xscale("log", nonpositive="mask")
        logarithmic(first.xaxis)
    else:
        first.set_xlim(-0.03 * most, most)
    fit_y(canvas, first, cells, "power")
    canvas.limit(first, "fdr", "power")
    drop_repeated_labels(found)
    targets = ", ".join(map(number, sorted(set(cells["target_fdr"]))))
    canvas.notes.append(f"The points are the targets {targets}.")
    canvas.describe(cells)
    canvas.legend(figure)
    return figure


def precision_recall(canvas: Canvas) -> Figure:
    """Each method's mean precision at each recall, down its own ranking of the variables."""
    selections = canvas.result.selections()
    ranks = {cell: [each for each in rows if each] for cell, rows in selections["ranks"].groupby(level=0)}
    cells = canvas.summary[[bool(ranks.get(cell)) for cell in canvas.summary.index]]
    if not len(cells):
        raise InputError("precision and recall need true variables, and a method that returns scores")
    figure, found = facets(canvas, cells, ["scenario", *canvas.captions.keys], ["precision"])
    for panel, rows, *_ in found:
        for cell, method in rows["method"].items():
            precisions = pd.DataFrame([_precisions(each) for each in ranks[cell]])
            mean, error, look = precisions.mean(), precisions.sem().fillna(0), canvas.looks[method]
            (line,) = panel.plot(_RECALLS, mean, markevery=(5, 10), **look)
            if canvas.is_partial[cell]:
                line.set_markerfacecolor("white")
            panel.fill_between(
                _RECALLS, mean - error, mean + error, color=look["color"], alpha=0.15, linewidth=0
            )
        panel.axhline(1 - rows["target_fdr"].iloc[0], **TARGET)
        panel.set(xlim=(0, 1), ylim=(0, 1.03))
        panel.set(
            xlabel=canvas.text(canvas.captions.key("recall")),
            ylabel=canvas.text(canvas.captions.key("precision")),
        )
        canvas.limit(panel, "recall", "precision")
    drop_repeated_labels(found)
    canvas.looks = {method: look for method, look in canvas.looks.items() if method in set(cells["method"])}
    canvas.describe(cells)
    canvas.legend(figure)
    return figure


def _precisions(ranks: list[int]) -> np.ndarray:
    """The precision of the shortest list that reaches each recall."""
    precision, recall = precision_and_recall(ranks)
    return precision[np.searchsorted(recall, _RECALLS - 1e-12)]
