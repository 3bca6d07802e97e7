"""A file -> a table of cells with a row for each sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.errors import InputError
from knockbench.tables import cells
from knockbench.tables.files import Rows, read_rows
from knockbench.tables.layout import find_layout, lines_at
from knockbench.tables.names import (
    counted,
    find,
    matches,
    names_annotation,
    names_identifier,
    names_summary,
    quoted,
    split_names,
)


@dataclass(frozen=True)
class Table:
    """A file's cells, with a row for each sample. A cell is a number, a word or missing."""

    source: str  # the file's name
    names: list[str]  # as the file has them, so some may be empty or repeated
    numbers: FloatArray  # (n, p), NaN where there is no number
    words: BoolArray  # (n, p)
    file: Rows
    row_offsets: IntArray  # (n,): cell (i, j) is file.cells[row_offsets[i] + column_offsets[j]]
    column_offsets: IntArray  # (p,)
    notes: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()  # of a turned file: the names of its columns that are no samples

    @cached_property
    def filled(self) -> BoolArray:
        """Which cells are not missing, with shape (n, p)."""
        return self.words | ~np.isnan(self.numbers)

    @cached_property
    def has_words(self) -> BoolArray:
        """Which columns hold a word, with shape (p,)."""
        return np.asarray(self.words.any(axis=0))

    def find(self, name: str) -> int:
        return find(name, self.names, self.source)

    def texts(self, j: int) -> list[str | None]:
        """A column as it was typed, with None where it is missing."""
        typed = self.file.cells.take(self.row_offsets + self.column_offsets[j]).to_pylist()
        return [
            " ".join(text.split()) if ok else None for text, ok in zip(typed, self.filled[:, j], strict=True)
        ]

    def cell(self, i: int, j: int) -> str:
        """A cell's place and content, for a message."""
        offset = self.row_offsets[i] + self.column_offsets[j]
        line = np.searchsorted(self.file.bounds, offset, side="right")
        place = f"line {line}" if self.file.separator else f"row {line}"
        if self.column_offsets[-1] >= self.file.bounds[line] - self.file.bounds[line - 1]:
            place += f", sample {self.texts(0)[i]!r}"
        return f"{self.source}, {place}: {self.names[j]!r} is {quoted([self.file.cells[offset].as_py()])}"

    def take(self, rows: IntArray) -> "Table":
        """These rows only."""
        return replace(
            self, numbers=self.numbers[rows], words=self.words[rows], row_offsets=self.row_offsets[rows]
        )


def read_table(
    path: str | Path,
    transpose: bool = False,
    wanted: Sequence[str] = (),
    id: str | None = None,
    drop: Sequence[str] = (),
) -> Table:
    """Read a table. The names of `wanted` columns help to tell its header from the lines above.

    In a file to be turned, a column called `id` names the variables, and those in `drop` are no samples.
    """
    path = Path(path).expanduser()
    wanted = () if transpose else wanted
    rows = read_rows(path, wanted)
    mark = cells.decimal_mark(rows.cells, rows.separator)
    numbers, words = cells.parse(rows.cells, mark, rows.separator)
    layout = find_layout(rows, numbers, words, wanted, path.name)
    width = len(layout.names)
    numbers, words = (lines_at(flat, layout.starts, width) for flat in (numbers, words))
    notes = [f"read the sheet {rows.sheet!r}"] * bool(rows.sheet) + layout.notes
    notes += ["read commas as decimal marks"] * (mark == ",")
    table = Table(path.name, layout.names, numbers, words, rows, layout.starts, np.arange(width))
    if transpose:
        table = _transposed(table, layout.header_start, id, drop, notes)
    return replace(table, notes=tuple(f"{path.name}: {note}" for note in notes))


def _transposed(
    table: Table, header_start: int, id: str | None, drop: Sequence[str], notes: list[str]
) -> Table:
    """The table turned, with the header as its first column and without the genes' annotation."""
    header = table.names
    textual = table.words.sum(axis=0) > table.filled.sum(axis=0) / 2
    named = np.array([not name or names_annotation(name) or names_summary(name) for name in header])
    annotation = named | (textual if textual.mean() < 0.5 else False)
    first = table.numbers[np.isfinite(table.numbers[:, 0]), 0]
    if textual[0] or not (annotation.any() or (first % 1).any()) or names_identifier(header[0]):
        annotation[0] = True
    key = matches(id, header) if id else []
    asked = [j for entry in drop for name in split_names(entry, header) for j in matches(name, header)]
    annotation[key + asked] = True
    samples = np.flatnonzero(~annotation)
    if not samples.size or not annotation.any():
        raise InputError(
            f"{table.source} needs a column of names and columns of samples; is --transpose right?"
        )
    labels = sorted(
        np.flatnonzero(annotation).tolist(), key=lambda j: (j not in key, j in asked, not textual[j])
    )
    typed = zip(*(table.texts(j) for j in labels[:2]), strict=True)
    names = [next(filter(None, choices), "") for choices in typed]
    if others := [header[j] for j in labels[1:] if header[j]]:
        notes.append(f"left out {counted(len(others), 'column')} holding no sample: {quoted(others)}")

    numbers = np.empty((len(samples), len(names) + 1))
    words = np.empty(numbers.shape, dtype=bool)
    numbers[:, 0], numbers[:, 1:] = np.nan, table.numbers.T[samples]
    words[:, 0], words[:, 1:] = True, table.words.T[samples]
    offsets = np.append(header_start, table.row_offsets)
    aside = tuple(header[j] for j in labels)
    return Table(table.source, ["sample id", *names], numbers, words, table.file, samples, offsets, (), aside)
