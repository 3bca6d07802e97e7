"""The cells of a text file or a sheet as they lie there, and the limits on a file's size."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knockbench.arrays import BoolArray, FloatArray
from knockbench.checks import check_memory
from knockbench.errors import InputError
from knockbench.tables.formats import cells
from knockbench.tables.table import spell

MOST_CELLS = 250_000_000
MOST_ROWS_OR_COLUMNS = 2_000_000
MOST_BYTES = 4_000_000_000  # after decompression
COMMENT_MARKS = ("#", "!")  # "!" as in GEO's series matrices


def check_size(name: str, rows: int = 0, columns: int = 0, size: int = 0, bytes_a_cell: int = 18) -> None:
    """Refuse a table that is past a limit, or that will not fit in memory beside one copy of its numbers."""
    for count, limit, unit in (
        (size, MOST_BYTES, "bytes"),
        (rows, MOST_ROWS_OR_COLUMNS, "rows"),
        (columns, MOST_ROWS_OR_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} is too large: the limit is {limit:,} {unit}")
    check_memory(f"reading {name}, of {rows:,} x {columns:,} cells,", rows * columns * bytes_a_cell)


class Grid:
    """A number for each cell, and a code for its text where that matters. Lines are written in blocks."""

    def __init__(self, path: Path, height: int, unit: str) -> None:
        self.path, self.unit = path, unit  # messages say "line" or "row"
        self.numbers: FloatArray = np.empty((height, 0))
        self.codes = np.zeros((height, 0), np.int32)  # positions in `spellings`
        self.spellings = [""]
        self.lengths = np.zeros(height, int)  # how many cells each line has
        self.notes: list[str] = []

    def write(self, start: int, rows: pa.Array, notation: cells.Notation) -> None:
        """Parse lists of text into the lines from `start` on."""
        lengths, lines = rows.value_lengths().to_numpy(), slice(start, start + len(rows))
        if lengths.max() > self.numbers.shape[1]:
            self._widen(int(lengths.max()), start)
        numbers, rest, codes, texts = cells.parse(rows.values, notation)
        self.lengths[lines] = lengths
        self.numbers[lines][np.arange(self.numbers.shape[1]) < lengths[:, None]] = numbers
        starts = rows.offsets.to_numpy()
        row = np.searchsorted(starts, rest, side="right") - 1
        self.codes[start + row, rest - starts[row]] = codes + len(self.spellings)
        self.spellings += texts

    def _widen(self, width: int, written: int) -> None:
        shape, kept = (len(self.numbers), width), np.s_[:written, : self.numbers.shape[1]]
        check_size(self.path.name, *shape)
        numbers, codes = np.full(shape, np.nan), np.zeros(shape, np.int32)
        numbers[kept], codes[kept] = self.numbers[kept], self.codes[kept]
        self.numbers, self.codes = numbers, codes

    @cached_property
    def texts(self) -> np.ndarray:
        """The text behind each code, which is empty if it means a missing value."""
        return cells.without_missing(self.spellings)

    @cached_property
    def has_text(self) -> BoolArray:
        """Which cells have a text that is no missing value."""
        has_text = self.codes > 0
        has_text[has_text] = (self.texts != "")[self.codes[has_text]]
        return has_text

    def words(self, where: Any) -> BoolArray:
        """Which of the cells at an index hold a text that is no number."""
        return self.has_text[where] & np.isnan(self.numbers[where])

    def filled(self, where: Any) -> BoolArray:
        """Which of the cells at an index hold a word or a number."""
        return self.has_text[where] | ~np.isnan(self.numbers[where])

    def spelt(self, where: Any) -> list[str]:
        """The cells at an index into one line or column, as text."""
        pairs = zip(self.codes[where].tolist(), self.numbers[where].tolist(), strict=True)
        return [self.spellings[code] or spell(number) for code, number in pairs]

    def line(self, i: int) -> list[str]:
        return self.spelt(np.s_[i, : self.lengths[i]])
