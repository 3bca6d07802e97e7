"""`Table`: the typed columns of a file, a data frame or an array, with a row for each sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.design import submatrix
from knockbench.tables.names import find, matches, quoted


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
    kind: str = ""  # as the format declares it: "category", or a type that is no variable's, such as "list"
    order: Sequence[str] = ()  # of a category's labels, as the format lists them
    ranked: bool = False  # whether the format declares that order to be one of size

    @cached_property
    def words(self) -> BoolArray:
        return np.isnan(self.numbers) & (False if self.texts is None else self.texts != "")

    @cached_property
    def filled(self) -> BoolArray:
        return self.words | ~np.isnan(self.numbers)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each cell as text, which is empty where it is missing."""
        from knockbench.tables.cells import spell

        labels = np.full(len(self.numbers), "", object) if self.texts is None else self.texts.copy()
        unspelt = (labels == "") & self.filled
        values, codes = np.unique(self.numbers[unspelt], return_inverse=True)
        labels[unspelt] = np.array([spell(value) for value in values.tolist()], object)[codes]
        return labels

    def cell(self, i: int | np.integer) -> str:
        """A cell's place and content, for a message."""
        source, unit, places = self.origin
        return f"{source}, {unit} {places[i]}: {self.name!r} is {quoted([self.labels[i]])}"

    def take(self, rows: IntArray) -> "Column":
        texts = None if self.texts is None else self.texts[rows]
        return replace(self, numbers=self.numbers[rows], origin=self.origin.take(rows), texts=texts)


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers in one matrix, so that a wide table costs no more than a tall one, and the rest by column."""

    names: list[str]  # as given, so some may be empty or repeated
    numbers: FloatArray  # (n, p), NaN where there is no number
    origin: Origin
    special: Mapping[int, Column] = field(default_factory=dict)  # the columns that hold more than numbers
    extras: Sequence[Column] = ()  # that describe the samples, and are used only where they are named
    set_aside: Sequence[str] = ()  # of a turned file: the names of its columns that are no samples
    unwanted: Sequence[int] = ()  # the columns that --columns leaves out

    @property
    def all_names(self) -> list[str]:
        return [*(column.name for column in self.extras), *self.names]

    def column(self, j: int) -> Column:
        return self.special.get(j) or Column(self.names[j], self.numbers[:, j].copy(), self.origin)

    def named(self, name: str) -> Column:
        """The column with this name, of which the `extras` have the first claim."""
        first = matches(name, self.all_names)[:1]
        if first and first[0] < len(self.extras):
            return self.extras[first[0]]
        return self.column(find(name, self.all_names, self.origin.source) - len(self.extras))

    def take(self, rows: IntArray) -> "Table":
        """These rows only, which must ascend."""
        if len(rows) == len(self.numbers):
            return self
        special = {j: column.take(rows) for j, column in self.special.items()}
        extras = [column.take(rows) for column in self.extras]
        numbers = submatrix(self.numbers, rows)
        return replace(self, numbers=numbers, origin=self.origin.take(rows), special=special, extras=extras)


def from_frame(frame: Any, origin: Origin, decimal: str | None = None) -> Table:
    """A data frame as a table. It may share its numbers with the frame."""
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    if plain.all():
        numbers = frame.to_numpy(dtype=float, na_value=np.nan)
    else:
        numbers = np.empty(frame.shape, order="F")
        for part in np.array_split(np.flatnonzero(plain), 16):  # so that no whole copy is made on the way
            numbers[:, part] = frame.iloc[:, part].to_numpy(dtype=float, na_value=np.nan)
    names = list(map(str, frame.columns))
    special = {
        j: from_series(frame.iloc[:, j].rename(names[j]), origin, decimal)
        for j in np.flatnonzero(~plain).tolist()
    }
    for j, column in special.items():
        numbers[:, j] = column.numbers
    for j in np.flatnonzero([dtype.kind in "iu" for dtype in frame.dtypes] & (numbers[0] > 2**53)).tolist():
        special[j] = from_series(frame.iloc[:, j].astype("string"), origin)  # keys that a float would round
    return Table(names, numbers, origin, special)


def from_series(series: Any, origin: Origin, decimal: str | None = None) -> Column:
    """A pandas column, whose text is read as a file's would be."""
    from decimal import Decimal

    import pyarrow as pa

    from knockbench.tables import cells

    name, values = str(series.name or ""), series.astype(object).where(series.notna(), None).to_numpy()
    known, spelt = cells.split_objects(values)
    rows = pa.LargeListArray.from_arrays(np.arange(len(spelt) + 1), spelt)
    numbers, rest, codes, words = cells.parse(spelt, cells.find_notation(rows, decimal=decimal))
    texts = np.full(len(values), "", object)
    texts[rest] = cells.without_missing(words)[codes]
    column = Column(name, np.fmax(known, numbers), origin, texts)
    if series.dtype == "category":
        order = dict.fromkeys(filter(None, column.labels[np.argsort(series.cat.codes.to_numpy())]))
        return replace(column, kind="category", order=list(order), ranked=series.cat.ordered)
    odd = (value for value in values if not isinstance(value, str | Real | Decimal | np.bool_ | None))
    return replace(column, kind=next((type(value).__name__ for value in odd), ""))
