"""`Table`: the typed columns of a file, a data frame or an array, with a row for each sample."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.design import submatrix
from knockbench.tables.names import as_words, find, quoted
from knockbench.tables.schema import Entry

EXACT_DIGITS = 15  # of a whole number in a float
EITHER = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1.234 and 1,234 may be a fraction or thousands


def spell(number: float) -> str:
    """A number as a label, in which 1.0 is 1. NaN is empty."""
    return "" if number != number else f"{number + 0:.{EXACT_DIGITS + (1 if number % 1 == 0 else 0)}g}"


class Origin(NamedTuple):
    """Where some rows came from, for messages."""

    source: str  # a file's or an argument's name
    unit: str  # such as "line"
    places: IntArray  # (n,)

    def take(self, rows: IntArray) -> "Origin":
        return self._replace(places=self.places[rows])


@dataclass(frozen=True, eq=False)
class Column:
    """One column. A cell is a number, a word or missing."""

    name: str
    numbers: FloatArray  # (n,), NaN where there is no number
    origin: Origin
    texts: np.ndarray | None = None  # (n,), empty where the number or its absence says all
    kind: str = ""  # a declared type that is no variable's, such as "list"

    @cached_property
    def words(self) -> BoolArray:
        return np.isnan(self.numbers) & (False if self.texts is None else self.texts != "")

    @cached_property
    def filled(self) -> BoolArray:
        return self.words | ~np.isnan(self.numbers)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each cell as text, which is empty where it is missing."""
        labels = np.full(len(self.numbers), "", object) if self.texts is None else self.texts.copy()
        unspelt = (labels == "") & self.filled
        values, codes = np.unique(self.numbers[unspelt], return_inverse=True)
        labels[unspelt] = np.array([spell(value) for value in values.tolist()], object)[codes]
        return labels

    @cached_property
    def tally(self) -> tuple[list[str], IntArray]:
        """The different labels as they first appear, and each row's position among them, or -1 for a gap."""
        distinct = list(dict.fromkeys(self.labels[self.filled]))
        places = {"": -1} | {label: k for k, label in enumerate(distinct)}
        return distinct, np.fromiter(map(places.__getitem__, self.labels), int, len(self.labels))

    def cell(self, i: int | np.integer) -> str:
        """A cell's place and content, for a message."""
        source, unit, places = self.origin
        return f"{source}, {unit} {places[i]}: {self.name!r} is {quoted([self.labels[i]])}"

    def take(self, rows: IntArray) -> "Column":
        texts = None if self.texts is None else self.texts[rows]
        return replace(self, numbers=self.numbers[rows], origin=self.origin.take(rows), texts=texts)

    def put(self, where: BoolArray, number: float = np.nan, text: str = "") -> "Column":
        """The column with some cells replaced, by default with a gap."""
        texts = np.full(len(where), "", object) if text and self.texts is None else self.texts
        texts = None if texts is None else np.where(where, text, texts)
        return replace(self, numbers=np.where(where, number, self.numbers), texts=texts)


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers in one matrix, so that a wide table costs no more than a tall one, and the rest by column."""

    names: list[str]
    numbers: FloatArray  # (n, p), NaN where there is no number
    origin: Origin
    special: Mapping[int, Column] = field(default_factory=dict)  # the columns that hold more than numbers
    extras: Sequence[Column] = ()  # that describe the samples, and are used only where they are named
    declared: Mapping[str, Entry] = field(default_factory=dict)  # what the file says of its columns
    set_aside: Sequence[str] = ()  # of a turned file: the names of its columns that are no samples
    renamed: Mapping[str, str] = field(default_factory=dict)  # such as "age (2)", with the name in the file
    anonymous: bool = False  # an array, whose names say nothing

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def all_names(self) -> list[str]:
        return [*(column.name for column in self.extras), *self.names]

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    @cached_property
    def words(self) -> list[str]:
        return [] if self.anonymous else as_words(self.names)

    def called(self, *patterns: re.Pattern[str]) -> list[int]:
        """The positions of the columns for which `is_called` holds."""
        return sorted({j for each in patterns for j in compress(count(), map(each.fullmatch, self.words))})

    def column(self, j: int) -> Column:
        return self.special.get(j) or Column(self.names[j], self.numbers[:, j].copy(), self.origin)

    def named(self, name: str) -> Column:
        """The column with this name, of which the `extras` have the first claim."""
        for column in self.extras:
            if column.name == name:
                return column
        if name in self.places:
            return self.column(self.places[name])
        return self.named(self.all_names[find(name, self.all_names, self.origin.source)])

    def take(self, rows: IntArray) -> "Table":
        """These rows only, which must ascend."""
        if len(rows) == len(self):
            return self
        special = {j: column.take(rows) for j, column in self.special.items()}
        extras = [column.take(rows) for column in self.extras]
        numbers = submatrix(self.numbers, rows)
        return replace(self, numbers=numbers, origin=self.origin.take(rows), special=special, extras=extras)

    def with_columns(self, columns: Sequence[Column]) -> "Table":
        """The table with further columns at its end."""
        if not columns:
            return self
        numbers = np.column_stack([self.numbers, *(column.numbers for column in columns)])
        special = {**self.special, **dict(enumerate(columns, len(self.names)))}
        names = [*self.names, *(column.name for column in columns)]
        return replace(self, names=names, numbers=numbers, special=special)

    def with_unique_names(self, notes: list[str]) -> "Table":
        """An empty name becomes "column 3", and a repeated one "name (2)"."""
        names = [name or f"column {j + 1}" for j, name in enumerate(self.names)]
        taken, seen, renamed = set(names), Counter[str](), {}
        for j, name in enumerate(names if len(taken) < len(names) else ()):
            seen[name] += 1
            while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            if seen[name] > 1:
                names[j] = f"{name} ({seen[name]})"
                renamed[names[j]] = name
        if renamed:
            shared = quoted(dict.fromkeys(renamed.values()))
            notes.append(f"numbered the later columns that share a name, as in 'name (2)': {shared}")
        special = {j: replace(column, name=names[j]) for j, column in self.special.items()}
        return replace(self, names=names, special=special, renamed=renamed)
