"""A figure's panels: which cells and which measure each one shows, and where it stands."""

import math
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knockbench.report.studies.canvas import Canvas
from knockbench.report.studies.dimensions import grouped, places, sides

MOST_SETTINGS = 36
_MOST_ACROSS = 4  # measures side by side
_HEADING: dict[str, Any] = {"fontweight": "bold", "fontsize": "medium"}


class Facet(NamedTuple):
    """One panel."""

    panel: Axes
    cells: pd.DataFrame
    measure: str
    row: int
    column: int


def facets(
    canvas: Canvas, cells: pd.DataFrame, keys: list[str], measures: list[str]
) -> tuple[Figure, list[Facet]]:
    """A figure with a headed panel for each measure and each combination of `keys`.

    The panels of one measure share their y axis. The key "varied" stands for the factors of `vary`.
    """
    settings = places(cells, keys)
    if settings.max() >= MOST_SETTINGS:
        canvas.notes.append(
            f"The first {MOST_SETTINGS} of {settings.max() + 1} settings; the tables have them all."
        )
        cells = cells[settings < MOST_SETTINGS]
    given = sides("figure", canvas.options, ["measure", "scenario", *canvas.captions.keys])
    renamed = {"vary": "varied"} if "varied" in keys else {}
    rows, columns = ([renamed.get(key, key) for key in side] for side in given)
    rows, columns = ([key for key in side if key in (*keys, "measure")] for side in (rows, columns))
    if "varied" in keys and "varied" not in (*rows, *columns):
        columns.append("varied")
    if rows or columns:
        figure, found = _crossed(canvas, cells, keys, measures, rows, columns)
    else:
        figure, found = _flowing(canvas, cells, keys, measures)
    first: dict[str, Axes] = {}
    for facet in found:
        if first.setdefault(facet.measure, facet.panel) is not facet.panel:
            facet.panel.sharey(first[facet.measure])
    return figure, found


def drop_repeated_labels(found: list[Facet]) -> None:
    """Hide an axis's label if the panel beneath, or the one to the left, has the same."""
    panels = {(facet.row, facet.column): facet.panel for facet in found}
    for (row, column), panel in panels.items():
        below, left = panels.get((row + 1, column)), panels.get((row, column - 1))
        panel.xaxis.label.set_visible(not (below and below.get_xlabel() == panel.get_xlabel()))
        panel.yaxis.label.set_visible(not (left and left.get_ylabel() == panel.get_ylabel()))


def _flowing(
    canvas: Canvas, cells: pd.DataFrame, keys: list[str], measures: list[str]
) -> tuple[Figure, list[Facet]]:
    """A block of panels for each setting, one a measure. The blocks fill the page as words do."""
    settings = grouped(cells, keys)
    high = math.ceil(len(measures) / _MOST_ACROSS)
    wide = math.ceil(len(measures) / high)
    if wide == 1:
        across = min(len(settings), 2 if len(settings) == 4 else 3 if len(settings) <= 12 else 6)
        width = max(4.5, 2.4 * across)
    else:
        across = 1 if len(settings) <= 4 else 2 if len(settings) <= 12 else 3
        width = max(7, 2.6 * wide) * across
    down = math.ceil(len(settings) / across)
    figure = canvas.new_figure(width, (2.7 if len(settings) * wide == 1 else 2.15) * down * high + 0.2)
    grid, found = figure.add_gridspec(down * high, across * wide), []
    for place, rows in enumerate(settings):
        for side, name in enumerate(measures):
            row, column = place // across * high + side // wide, place % across * wide + side % wide
            found.append(Facet(figure.add_subplot(grid[row, column]), rows, name, row, column))
        heading = canvas.captions.headings(rows.iloc[0], keys)
        letters = canvas.letters(0.85 * (figure.get_figwidth() / across - 0.55))
        found[-len(measures)].panel.set_title(canvas.text(heading, letters), **_HEADING)
    return figure, found


def _crossed(
    canvas: Canvas,
    cells: pd.DataFrame,
    keys: list[str],
    measures: list[str],
    rows: list[str],
    columns: list[str],
) -> tuple[Figure, list[Facet]]:
    """A grid of panels. A key that is not given joins the side that is not given, or else the rows."""
    free = [key for key in keys if key not in (*rows, *columns)]
    common = [key for key in free if not places(cells, [key]).any()]
    free = [key for key in free if key not in common]
    if not columns:
        columns, free = free, []
    if "measure" not in (*rows, *columns):
        (free if columns else columns).append("measure")
    rows = free + rows
    panels = pd.concat([cells.assign(measure=name) for name in measures]).reset_index(names="cell")
    down, across = places(panels, rows), places(panels, columns)
    shape = down.max() + 1, across.max() + 1
    figure = canvas.new_figure(max(4.5, 2.2 * shape[1] + 0.4), 1.75 * shape[0] + 0.6)
    grid, found = figure.add_gridspec(*shape), []
    for (row, column), own in panels.groupby([down, across]):
        panel = figure.add_subplot(grid[row, column])
        found.append(Facet(panel, cells.loc[own["cell"]], own["measure"].iloc[0], row, column))

    # The axes' labels name the measure and the varied key, so the headings leave those out.
    rows, columns = ([key for key in side if key not in ("measure", "varied")] for side in (rows, columns))
    width, height = figure.get_size_inches() / shape[::-1]
    for facet in found:
        first = facet.cells.iloc[0]
        if columns and not any(other.column == facet.column and other.row < facet.row for other in found):
            heading = canvas.text(canvas.captions.headings(first, columns), canvas.letters(0.7 * width))
            facet.panel.set_title(heading, loc="center", **_HEADING)
        if rows and not any(other.row == facet.row and other.column > facet.column for other in found):
            heading = canvas.text(canvas.captions.headings(first, rows), canvas.letters(0.7 * height))
            facet.panel.annotate(
                heading,
                (1.04, 0.5),
                xycoords="axes fraction",
                rotation=-90,
                va="center",
                ma="center",
                **_HEADING,
            )
    if common:
        heading = canvas.captions.headings(cells.iloc[0], common)
        figure.suptitle(
            canvas.text(heading, canvas.letters(0.85 * figure.get_figwidth())), x=0.01, ha="left", **_HEADING
        )
    return figure, found
