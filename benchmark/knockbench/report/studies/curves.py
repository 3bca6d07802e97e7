"""FDR, power and other measures against amplitude or a swept key, as in the paper's Figure 1."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knockbench.errors import InputError
from knockbench.report.studies.canvas import TARGET, Canvas
from knockbench.report.studies.captions import column_of, swept
from knockbench.report.studies.paper import chosen_measures
from knockbench.study.scoring.metrics import is_quantile, measure, precision_and_recall

MOST_PANELS = 36
_AGAINST_TARGET = ("fdr", "findings_fdr")
_MOST_ACROSS = 4  # measures side by side
_RECALLS = np.linspace(0, 1, 101)


def curves(canvas: Canvas) -> Figure:
    """A row of panels, one a measure, for each scenario and each value of the other keys."""
    summary = canvas.summary
    many = summary.groupby("scenario")["amplitude"].nunique().max() > 1
    axes = ["amplitude", *swept(summary)] if many else swept(summary) or ["amplitude"]
    usual = axes[0] if many else max(axes, key=lambda key: summary[key].nunique())
    x = column_of(canvas.options["x"] or usual)
    every = list(canvas.captions.panels([key for key in dict.fromkeys([*axes, "amplitude"]) if key != x]))
    settings = every[:MOST_PANELS]
    names = chosen_measures(canvas.result.record, canvas.options["measures"], summary["sets"].any())

    # Each setting has a block of panels. Blocks fill one column of the page, and then the next.
    high = math.ceil(len(names) / _MOST_ACROSS)
    wide = math.ceil(len(names) / high)
    across = 1 if len(settings) <= 4 else 2 if len(settings) <= 12 else 3
    down = math.ceil(len(settings) / across)
    width = max(7, 2.6 * wide) * across
    figure = canvas.new_figure(width, 2.15 * down * high + 0.3 + 0.18 * canvas.legend_rows(width))
    grid = figure.add_gridspec(down * high, across * wide)
    for place, (heading, rows) in enumerate(settings):
        for side, name in enumerate(names):
            panel = figure.add_subplot(
                grid[place % down * high + side // wide, place // down * wide + side % wide]
            )
            _draw(canvas, panel, rows, x, name)
            panel.set(
                xlabel=canvas.text(canvas.captions.axis(x)), ylabel=canvas.text(canvas.captions.measure(name))
            )
            canvas.limit(panel, x, name)
            if not side:
                _title(canvas, panel, heading, rows, figure.get_figwidth() / across / wide)
    return _closed(canvas, figure, len(settings), len(every))


def calibration(canvas: Canvas) -> Figure:
    """The curves against the target FDR, where a valid method stays below the diagonal."""
    canvas.options = canvas.options | {"x": "fdr"}
    return curves(canvas)


def precision_recall(canvas: Canvas) -> Figure:
    """Each method's mean precision at each recall, down its own ranking of the variables."""
    selections = canvas.result.selections()
    ranks = {cell: [each for each in rows if each] for cell, rows in selections["ranks"].groupby(level=0)}
    panels = canvas.captions.panels(["amplitude", *swept(canvas.summary)])
    every = [(heading, rows) for heading, rows in panels if any(ranks.get(cell) for cell in rows.index)]
    if not every:
        raise InputError("precision and recall need true variables, and a method that returns scores")
    settings = every[:MOST_PANELS]
    across = min(len(settings), 3 if len(settings) <= 12 else 6)
    down, width = math.ceil(len(settings) / across), max(4.5, 2.6 * across)
    figure = canvas.new_figure(width, 2.5 * down + 0.3 + 0.18 * canvas.legend_rows(width))
    for place, (heading, rows) in enumerate(settings):
        panel = figure.add_subplot(down, across, place + 1)
        for cell, method in rows["method"].items():
            if ranks.get(cell):
                precisions = pd.DataFrame([_precisions(each) for each in ranks[cell]])
                mean, error, look = precisions.mean(), precisions.sem().fillna(0), canvas.looks[method]
                panel.plot(_RECALLS, mean, markevery=(5, 10), **look)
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
        _title(canvas, panel, heading, rows, figure.get_figwidth() / across)
    ranked = canvas.summary["method"][[cell for cell in ranks if ranks[cell]]].tolist()
    canvas.looks = {method: look for method, look in canvas.looks.items() if method in ranked}
    return _closed(canvas, figure, len(settings), len(every))


def _precisions(ranks: list[int]) -> np.ndarray:
    """The precision of the shortest list that reaches each recall."""
    precision, recall = precision_and_recall(ranks)
    return precision[np.searchsorted(recall, _RECALLS - 1e-12)]


def _title(canvas: Canvas, panel: Axes, heading: str, rows: pd.DataFrame, inches: float) -> None:
    failed = f" [{rows['failed'].sum()} failed]" if rows["failed"].any() else ""
    panel.set_title(
        canvas.text(heading + failed, canvas.letters(0.75 * inches)), fontweight="bold", fontsize="medium"
    )


def _closed(canvas: Canvas, figure: Figure, shown: int, settings: int) -> Figure:
    if settings > shown:
        figure.suptitle(f"The first {shown} of {settings} settings; the tables have them all")
    canvas.legend(figure)
    return figure


def _draw(canvas: Canvas, panel: Axes, rows: pd.DataFrame, x: str, name: str) -> None:
    values, looks = list(rows[x].unique()), canvas.looks
    numeric = pd.api.types.is_numeric_dtype(rows[x]) and len(values) > 1
    values = sorted(values) if numeric else values
    logarithmic = numeric and len(values) > 2 and values[0] > 0 and values[-1] > 4 * np.median(values)
    places = np.array(values if numeric else range(len(values)), float)
    at = rows[x].map(dict(zip(values, places, strict=True)))
    spaced = np.log(places) if logarithmic else places
    # Methods stand slightly apart, so that no error bar hides another.
    step = min(np.diff(spaced).min() / 2 / len(looks), np.ptp(spaced) / 120) if numeric else 0.4 / len(looks)
    for order, (method, look) in enumerate(looks.items()):
        own, shift = at[rows["method"] == method].sort_values(), step * (order - (len(looks) - 1) / 2)
        panel.errorbar(
            own.to_numpy() * np.exp(shift) if logarithmic else own.to_numpy() + shift,
            rows.loc[own.index, name].to_numpy(),
            rows.loc[own.index, f"{name}_se"].fillna(0).to_numpy(),
            elinewidth=0.7,
            capsize=1.5,
            capthick=0.7,
            zorder=3 - order / 100,
            **(look if numeric else look | {"linestyle": ""}),
        )
    _fit_y(panel, rows, name, places if x == "target_fdr" and numeric else None)
    margin = 0.05 * np.ptp(spaced) + step * len(looks) / 4 if numeric else 0.5
    ends = np.array([spaced[0] - margin, spaced[-1] + margin])
    if logarithmic:
        panel.set_xscale("log")
        panel.minorticks_off()
    panel.set_xlim(*(np.exp(ends) if logarithmic else ends))
    if numeric and not logarithmic and np.diff(places).min() < np.ptp(places) / 11:
        panel.xaxis.set_major_locator(MaxNLocator(6))
    else:
        panel.set_xticks(places, [canvas.text(canvas.captions.value(value), 16) for value in values])


def _fit_y(panel: Axes, rows: pd.DataFrame, name: str, targets: np.ndarray | None) -> None:
    """An error rate's axis fits its data and its target. That of a power runs from 0 to 1."""
    if name in _AGAINST_TARGET or is_quantile(name):
        if targets is None:
            panel.axhline(rows["target_fdr"].iloc[0], **TARGET)
        else:
            panel.plot(targets, targets, **TARGET)
        top = np.nanmax([*(rows[name] + rows[f"{name}_se"].fillna(0)), rows["target_fdr"].max()])
        top = min(1.03, 1.08 * top)
        panel.set_ylim(-0.03 * top, top)
    elif measure(name).larger_is_better:
        panel.set_ylim(-0.03, 1.03)
    if name == "power" and rows["power"].isna().all() and rows["completed"].any():
        panel.text(0.5, 0.5, "No true variables", ha="center", color="0.4", transform=panel.transAxes)
