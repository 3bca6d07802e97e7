"""Long tables, with a row for each sample and variable: recognising one, and making it wide."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from knockbench.errors import InputError
from knockbench.tables.apply.columns import levels_of, read_codes
from knockbench.tables.names import IDENTIFIER, PERSON, ROW_LABEL, counted, is_called, matches, quoted
from knockbench.tables.propose.columns import MOST_LEVELS, is_date, is_numeric
from knockbench.tables.propose.identifiers import repeated
from knockbench.tables.propose.joins import merged
from knockbench.tables.propose.leaks import ranks_of
from knockbench.tables.schema import Entry
from knockbench.tables.table import Column, Table

_NAMES = re.compile(
    r"lab|(lb|vs|eg|qs)test(cd)?|symbol|(lab )?(hugo|gene|protein|metabolite|analyte|assay|(bio)?marker|test"
    r"|component|param(eter)?|variable|feature|item|taxon|species|otu|measure(ment)?|loinc)"
    r"( ?(symbol|name|id|code|cd))?"
)
_VALUES = re.compile(
    r"(.* )?(value|result|level|conc\w*|intensity|expression|count|reads|abundance|npx|valuenum|aval"
    r"|\w\w(stresn|orres))"
)
_TIMES = re.compile(r"(.* )?(a?visit|time ?(point)?|day|week|month|year|period|cycle|wave|dose)( .*)?")
_UNITS = re.compile(r"(.* )?(units?|valueuom|avalu|\w\w(stresu|orresu))")
# In a list of mutations or of counts, what is not listed is absent. In a laboratory's file it is unknown.
_LISTED_IF_PRESENT = re.compile(r"hugo symbol|(.* )?(variant|mutation|vaf|count|reads|abundance)s?( .*)?")


def check_not_long(table: Table, keys: Sequence[str], exempt: Collection[str]) -> None:
    """Refuse a table in which a sample's rows are different variables. `keys` are stated to label samples."""
    if (key := _sample_key(table, keys)) is None:
        return
    values = next((table.names[j] for j in table.called(_VALUES)), None)
    named = table.called(_NAMES)
    for j in dict.fromkeys([*named, *table.special]):
        column = table.column(j)
        if column.name in (key.name, *exempt) or is_date(column) or is_called(column.name, _TIMES):
            continue
        if is_numeric(column) and not (j in named and values and not (column.numbers % 1 > 0).any()):
            continue
        names, pairs = len(column.tally[0]), len(set(zip(key.labels, column.labels, strict=True)))
        if pairs < 1.5 * len(key.tally[0]) or names > 0.9 * len(table):
            continue  # the names of variables vary within a sample, and recur in others
        once, narrow = pairs > 0.9 * len(table), len(table.names) <= 5
        many = names > MOST_LEVELS and once and not is_called(column.name, IDENTIFIER)
        by_name = j in named and (values or names > 10 or narrow)
        if many or by_name or (once and narrow and names > 2 and _sets_scale(table, column)):
            source = f" --values-from {values!r}" if values else ", with --values-from COL for any values"
            raise InputError(
                f"{table.origin.source} is a long table, with rows by {key.name!r} and {column.name!r}; "
                f"make it wide with --names-from {column.name!r}{source} "
                f"(if the rows are observations, use --subject and --keep {column.name!r})"
            )


def _sets_scale(table: Table, names: Column) -> bool:
    """Whether the names explain most of the variance in the ranks of a measurement."""
    codes = names.tally[1] + 1
    for values in table.numbers.T:
        if (seen := np.isfinite(values)).mean() > 0.5 and len(np.unique(values)) > 5 * codes.max():
            ranks, groups = ranks_of(values[seen]), codes[seen]
            means = np.bincount(groups, ranks) / np.maximum(np.bincount(groups), 1)
            if means[groups].var() > 0.7 * ranks.var():
                return True
    return False


def _sample_key(table: Table, keys: Sequence[str], taken: Collection[str] = ()) -> Column | None:
    """The stated identifier, or else the finest of those that repeat."""
    stated = [table.named(name) for name in keys if matches(name, table.all_names)]
    named = [*(column.name for column in table.extras), *(table.names[j] for j in table.called(IDENTIFIER))]
    names = [name for name in named if name not in taken and not is_called(name, _NAMES)]
    for patterns in ([], [ROW_LABEL, PERSON], [IDENTIFIER]):
        found = (
            [table.named(name) for name in names if is_called(name, *patterns)] if patterns else stated[:1]
        )
        found = [key for key in found if repeated(key) and not (key.numbers % 1 > 0).any()]
        if found:
            return max(found, key=lambda key: len(set(key.labels)))
    return None


def widened(
    table: Table, options: Mapping[str, Any], keys: Sequence[str], notes: list[str]
) -> tuple[Table, str]:
    """A row for each sample and a column for each name; and whether an absent pair is "zero" or "missing"."""
    import pandas as pd

    from knockbench.tables.formats.grid import check_size

    name_column = table.named(options["names_from"])
    values = table.named(options["values_from"]) if options.get("values_from") else None
    taken = [name_column.name, *([values.name] if values else [])]
    if (key := _sample_key(table, keys, taken)) is None:
        raise InputError(f"{table.origin.source} has no identifier that repeats; name the samples' with --id")
    if (unnamed := ~(key.filled & name_column.filled)).any():
        notes.append(f"left out {counted(unnamed.sum(), 'row')} without {key.name!r} or {name_column.name!r}")
        return widened(table.take(np.flatnonzero(~unnamed)), options, [key.name], notes)
    entry = table.declared.get(name_column.name, Entry())
    names = list(levels_of(name_column, entry))
    sample, variable = pd.factorize(key.labels)[0], read_codes(name_column, entry, names, notes).astype(int)
    check_size(table.origin.source, sample.max() + 1, len(names))
    listed = [*taken, *(name for name in table.names if re.search("(?i)variant|mutation", name))]
    of_presence = not values or any(is_called(name, _LISTED_IF_PRESENT) for name in listed)
    absent = options.get("absent") or ("zero" if of_presence else "missing")

    values = values or Column("", np.ones(len(table)), table.origin)
    clashes = merged(values, pd.factorize(sample * len(names) + variable)[0])[1]
    if len(clashes) and is_called(values.name, _VALUES):
        raise InputError(
            f"{values.cell(clashes[0])}, but {key.labels[clashes[0]]!r} has another value of "
            f"{name_column.labels[clashes[0]]!r} too; keep one row for each, or choose a visit with --where"
        )
    if len(clashes):
        if absent == "missing":
            raise InputError(
                f"{values.cell(clashes[0])}, a second value for its sample; choose one with --where"
            )
        notes.append(f"took the largest {values.name!r}, or the first label, of pairs that are listed twice")
    cells = pd.DataFrame({"sample": sample, "variable": variable, "row": np.arange(len(table))})
    cells = cells.iloc[np.lexsort([-values.numbers, ~values.filled])].drop_duplicates(["sample", "variable"])
    rows = cells.pivot(index="sample", columns="variable", values="row").fillna(-1).to_numpy(int)

    origin = table.origin.take(np.unique(sample, return_index=True)[1])
    zero, word = (0.0, "") if is_numeric(values) else (np.nan, "none")
    numbers = np.asfortranarray(np.append(values.numbers, zero if absent == "zero" else np.nan)[rows])
    texts = np.append(np.where(values.words, values.labels, ""), word if absent == "zero" else "")
    worded = np.unique(variable[values.words]).tolist()
    special = {j: Column(names[j], numbers[:, j].copy(), origin, texts[rows[:, j]]) for j in worded}
    declared = {**table.declared, key.name: Entry("id")}
    carried, varying = list[Column](), list[Column]()
    for column in (table.named(name) for name in table.all_names if name not in taken):
        if is_called(column.name, _UNITS):
            units, clashes = merged(column, variable)
            if len(clashes):
                name = name_column.labels[clashes[0]]
                raise InputError(f"{column.cell(clashes[0])}, but {name!r} has another unit too; use one")
            declared |= {
                name: Entry(unit=unit) for name, unit in zip(names, units.labels, strict=True) if unit
            }
            continue
        one_each, clashes = merged(column, sample)
        (varying if len(clashes) else carried).append(one_each)
    notes.append(
        f"made {table.origin.source} wide: {counted(len(numbers), 'row')} by {key.name!r}, and "
        f"{counted(len(names), 'column')} by {name_column.name!r}; a pair that is not listed is {absent}"
    )
    if varying:
        notes.append(f"left out what differs within a sample: {quoted(column.name for column in varying)}")
    wide = Table(names, numbers, origin, special, declared=declared, set_aside=[c.name for c in varying])
    return wide.with_columns(carried).with_unique_names(notes), absent
