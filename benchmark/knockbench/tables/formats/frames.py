"""A pandas data frame -> a table, with the order of its categories and the keys in its index."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from knockbench.tables.schema import Entry
from knockbench.tables.table import Column, Origin, Table


def from_frame(frame: Any, origin: Origin, decimal: str | None = None) -> Table:
    """The frame's columns. The table may share its numbers with the frame."""
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    if plain.all():
        numbers = frame.to_numpy(dtype=float, na_value=np.nan)
    else:
        numbers = np.empty(frame.shape, order="F")
        for part in np.array_split(np.flatnonzero(plain), 16):  # so that no whole copy is made on the way
            numbers[:, part] = frame.iloc[:, part].to_numpy(dtype=float, na_value=np.nan)
    names, special, declared = list(map(str, frame.columns)), {}, {}
    for j in np.flatnonzero(~plain).tolist():
        series = frame.iloc[:, j].rename(names[j])
        special[j] = from_series(series, origin, decimal)
        numbers[:, j] = special[j].numbers
        if series.dtype == "category":
            declared[names[j]] = _category(series, special[j])
    whole = np.array([dtype.kind in "iu" for dtype in frame.dtypes], bool)
    for j in np.flatnonzero(whole & (numbers[0] > 2**53)).tolist():
        special[j] = from_series(frame.iloc[:, j].astype("string"), origin)  # keys that a float would round
    return Table(names, numbers, origin, special, declared=declared)


def from_series(series: Any, origin: Origin, decimal: str | None = None) -> Column:
    """A pandas column, whose text is read as a file's would be."""
    import pyarrow as pa

    from knockbench.tables.formats import cells

    name, values = str(series.name or ""), series.astype(object).where(series.notna(), None).to_numpy()
    known, spelt = cells.split_objects(values)
    rows = pa.LargeListArray.from_arrays(np.arange(len(spelt) + 1), spelt)
    numbers, rest, codes, words = cells.parse(spelt, cells.find_notation(rows, decimal=decimal))
    texts = np.full(len(values), "", object)
    texts[rest] = cells.without_missing(words)[codes]
    odd = (value for value in values if not isinstance(value, str | Real | Decimal | np.bool_ | None))
    kind = "" if series.dtype == "category" else next((type(value).__name__ for value in odd), "")
    return Column(name, np.fmax(known, numbers), origin, texts, kind)


def described(table: Table, samples: Any, keys: Sequence[str] = ()) -> Table:
    """The table with the columns of a frame as its extras, of which `keys` are the levels of an index."""
    about = from_frame(samples, table.origin)
    extras = [*table.extras, *map(about.column, range(len(about.names)))]
    return with_keys(replace(table, extras=extras, declared={**about.declared, **table.declared}), keys)


def with_keys(table: Table, names: Sequence[str]) -> Table:
    """Declare the levels of an index to be identifiers, but for those with few labels, such as a stage."""
    keys = [name for name in names if len(set(table.named(name).labels)) > len(table) / 10]
    return replace(table, declared={**table.declared, **dict.fromkeys(keys, Entry("id"))})


def _category(series: Any, column: Column) -> Entry:
    levels = tuple(dict.fromkeys(filter(None, column.labels[np.argsort(series.cat.codes.to_numpy())])))
    if series.cat.ordered:
        return Entry(type="ordinal", levels=levels)
    # An alphabetical order is more likely a default than a choice.
    by_default = list(levels) in (sorted(levels), sorted(levels, key=str.casefold)) and column.words.any()
    return Entry(type="category", levels=None if by_default else levels)
