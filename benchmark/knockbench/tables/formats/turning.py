"""A grid -> a table with a row for each sample, whichever way the file lies. GEO and GCT declare theirs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knockbench.arrays import IntArray
from knockbench.errors import InputError
from knockbench.tables.formats.frames import from_series
from knockbench.tables.formats.grid import Grid
from knockbench.tables.formats.layout import Layout
from knockbench.tables.names import (
    ANNOTATION,
    IDENTIFIER,
    SAMPLE_ID,
    SUMMARY,
    counted,
    is_called,
    matches,
    quoted,
    split_names,
    starred,
)
from knockbench.tables.schema import Entry
from knockbench.tables.table import Column, Origin, Table

_GCT_MISSING = -666


def upright(grid: Grid, layout: Layout) -> Table:
    """The table of a file with its samples in rows."""
    origin = Origin(grid.path.name, grid.unit, layout.body + 1)
    table = _cut(grid, layout.body, np.arange(len(layout.names)), layout.names, origin, turn=False)
    units = zip(layout.names, layout.units, strict=False)
    return replace(table, declared={name: Entry(unit=unit.strip("()[]")) for name, unit in units if unit})


def turned(grid: Grid, layout: Layout, id: str | None, drop: Sequence[str], patterns: Sequence[str]) -> Table:
    """The table of a file with its genes in rows, without the columns that describe the genes.

    A column called `id` names the genes, and those in `drop` are no samples. With `patterns`, the samples are
    the columns that match, and are called by what the stars match.
    """
    header, body, _ = layout
    top = np.s_[body[:1000], : len(header)]  # enough lines to tell a column of words
    textual = grid.words(top).sum(axis=0) > (~np.isnan(grid.numbers[top])).sum(axis=0)
    stems = starred(header, patterns, grid.path.name)
    aside = np.array([not name or is_called(name, ANNOTATION, SUMMARY) for name in header])
    aside |= textual & (textual.mean() < 0.5)
    first = grid.numbers[body, 0]
    aside[0] |= textual[0] or not (aside.any() or (first % 1 > 0).any()) or is_called(header[0], IDENTIFIER)
    if patterns:
        aside = np.array([not stem for stem in stems])
    key = matches(id, header) if id else []
    asked = [j for name in split_names(drop, header) for j in matches(name, header)]
    aside[key + asked] = True
    if aside.all() or not aside.any():
        raise InputError(
            f"{grid.path.name} needs a column of names and columns of samples; is --transpose right?"
        )
    labels = sorted(np.flatnonzero(aside).tolist(), key=lambda j: (j not in key, j in asked, not textual[j]))
    choices = zip(*(_labels(grid, body, j) for j in labels[:2]), strict=True)
    names = [next(filter(None, each), "") for each in choices]
    if others := [header[j] for j in labels[1:] if header[j]]:
        grid.notes.append(f"left out {counted(len(others), 'column')} holding no sample: {quoted(others)}")
    samples = np.flatnonzero(~aside)
    table = _cut(grid, body, samples, names, Origin(grid.path.name, "column", samples + 1), turn=True)
    ids = _column(SAMPLE_ID, [stems[j] for j in samples], table.origin)
    return replace(table, extras=[ids], set_aside=[header[j] for j in labels])


def declared(grid: Grid, id: str | None, drop: Sequence[str], patterns: Sequence[str]) -> Table | None:
    """The table of a GEO series matrix or a GCT file, with its samples' characteristics. None for others."""
    first = grid.texts[grid.codes[:2000, :1]].ravel().tolist()
    if "!series_matrix_table_begin" in first:
        top = first.index("!series_matrix_table_begin") + 1
        if "!series_matrix_table_end" not in grid.spelt((np.flatnonzero(grid.lengths)[-20:], 0)):
            raise InputError(f"{grid.path.name} is damaged: it is cut short before the end of its table")
        body = top + 1 + np.flatnonzero(grid.lengths[top + 1 :] == grid.lengths[top])
        facts = _characteristics([grid.line(i) for i in range(top) if first[i].startswith("!Sample_")])
    elif first[:1] in (["#1.2"], ["#1.3"]):
        genes, samples, _, described = np.nan_to_num([*grid.numbers[1, :4], 0, 0][:4]).astype(int)
        top, body = 2, 3 + np.flatnonzero(grid.lengths[3:] > 1)
        if len(body) != described + genes or (grid.lengths[body] != grid.lengths[top]).any():
            raise InputError(f"{grid.path.name} does not hold the {genes:,} full rows that line 2 declares")
        if (absent := grid.numbers == _GCT_MISSING).any():
            grid.numbers[absent] = np.nan
            grid.notes.append(f"read {_GCT_MISSING}, the format's missing value, as missing")
        facts = {line[0]: dict(enumerate(line)) for line in map(grid.line, body[:described])}
        body, drop = body[described:], [*drop, *grid.line(top)[1:-samples]]
    else:
        return None
    table = turned(grid, Layout(grid.line(top), body), id, drop, patterns)
    places = (table.origin.places - 1).tolist()
    extras = [_column(name, [cells.get(j) for j in places], table.origin) for name, cells in facts.items()]
    return replace(table, extras=[*table.extras, *extras])


def _characteristics(lines: list[list[str]]) -> dict[str, dict[int, str]]:
    """GEO's facts about the samples, by name and then by column of the file.

    One that two channels give is called "name:ch1" and "name:ch2". The plain name means the one that varies.
    """
    channels: defaultdict[str, defaultdict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    for line in lines:
        for j, cell in enumerate(line[1:], 1):
            name, colon, value = cell.partition(":")
            if not (colon and "characteristics" in line[0]):
                name, value = line[0].removeprefix("!Sample_"), cell
            channels[name][line[0].rpartition("_")[2]].setdefault(j, value)
    facts = {}
    for name, found in channels.items():
        each = list(found.values())
        varying = [cells for cells in each if len(set(cells.values())) > 1] or each[:1]
        if all(cells == varying[0] for cells in varying):
            facts[name] = varying[0]
        if len(found) > 1:
            facts |= {f"{name}:{channel}": cells for channel, cells in found.items()}
    return facts


def _cut(
    grid: Grid, lines: IntArray, columns: IntArray, names: list[str], origin: Origin, turn: bool
) -> Table:
    """Some lines and columns of a grid. Unbroken runs are cut as slices, which copy nothing."""
    runs = [slice(at[0], at[-1] + 1) for at in (lines, columns) if len(at) and at[-1] - at[0] == len(at) - 1]
    where = tuple(runs) if len(runs) == 2 else np.ix_(lines, columns)
    numbers = grid.numbers[where].T if turn else grid.numbers[where]
    special = {}
    for j in np.flatnonzero(grid.has_text[where].any(axis=int(turn))).tolist():
        codes = grid.codes[lines[j], columns] if turn else grid.codes[lines, columns[j]]
        special[j] = Column(names[j], numbers[:, j].copy(), origin, grid.texts[codes])
    return Table(names, numbers, origin, special)


def _labels(grid: Grid, lines: IntArray, j: int) -> list[str]:
    return [
        text if ok else "" for text, ok in zip(grid.spelt((lines, j)), grid.filled((lines, j)), strict=True)
    ]


def _column(name: str, texts: Sequence[str | None], origin: Origin) -> Column:
    import pandas as pd

    return from_series(pd.Series(texts, name=name, dtype=object), origin)
