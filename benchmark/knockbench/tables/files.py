"""A file of any format -> a table."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knockbench.errors import InputError, one_line
from knockbench.tables import turning
from knockbench.tables.cells import Notation, read_number
from knockbench.tables.formats import READERS
from knockbench.tables.grid import Grid, check_size
from knockbench.tables.layout import find_layout
from knockbench.tables.names import counted, quoted, starred
from knockbench.tables.table import Column, Table
from knockbench.tables.text import read_text

_LOW_CODES, _HIGH_CODES = (-9, -77, -88, -99, -999, -9999, -99999), (99, 999, 9999, 99999)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file. Each field is the option of `knockbench select` of that name."""

    id: str | None = None
    drop: Sequence[str] = ()
    transpose: bool = False
    header_row: int | None = None
    columns: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None


def read_table(
    path: str | Path,
    how: Reading,
    notes: list[str],
    wanted: Sequence[str] = (),
    samples: Collection[str] = (),
) -> Table:
    """Read a file by its suffix, and add to `notes` what was skipped or changed.

    The names of `wanted` columns help to find the sheet and the header. Columns whose stars match known
    `samples` show that the file must be turned.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() in READERS:
        if how.transpose or how.header_row:
            raise InputError(f"{path.name} declares its own layout; leave out --transpose and --header-row")
        with _opening(path):
            table, said = READERS[path.suffix.lower()](path, how.decimal), list[str]()
    else:
        table, said = _arranged(read_grid(path, wanted, how.decimal), how, wanted, samples)
    if how.columns and not table.set_aside:
        stems = starred(table.names, how.columns, path.name)
        table = replace(table, unwanted=[j for j, stem in enumerate(stems) if not stem])
    table = _without_codes(table, how.missing, said)
    notes += [f"{path.name}: {note}" for note in said]
    return table


def read_grid(path: Path, wanted: Sequence[str] = (), decimal: str | None = None) -> Grid:
    """The cells of a text file or a workbook."""
    suffix = path.suffix.lower()
    if suffix in (".ods", ".xlsb", ".zip", ".rds", ".rdata"):
        raise InputError(f"{path.name}: {suffix} files are not read; save the table as CSV, .xlsx or Parquet")
    with _opening(path):
        if suffix not in (".xlsx", ".xlsm", ".xls"):
            return read_text(path, decimal)
        from knockbench.tables.sheets import read_sheet

        return read_sheet(path, wanted, decimal)


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    """Check that there is a file, and turn a library's complaint about it into one line."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a table" if path.is_dir() else f"there is no file {path}")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty")
    check_size(path, size=path.stat().st_size)
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f'{path.name} is not in UTF-8, UTF-16 or Windows-1252; save it as "CSV UTF-8"'
        ) from None
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"cannot read {path.name}: {one_line(error)}") from error


def _arranged(
    grid: Grid, how: Reading, wanted: Sequence[str], samples: Collection[str]
) -> tuple[Table, list[str]]:
    if table := turning.declared(grid, how.id, how.drop, how.columns):
        return table, grid.notes
    layout = find_layout(grid, () if how.transpose else wanted, how.header_row)
    stems = list(filter(None, starred(layout.names, how.columns, grid.path.name))) if how.columns else []
    if how.transpose or sum(stem in samples for stem in stems) > len(stems) / 2:
        return turning.turned(grid, layout, how.id, how.drop, how.columns), grid.notes
    return turning.upright(grid, layout), grid.notes


def _without_codes(table: Table, missing: Sequence[str], notes: list[str]) -> Table:
    """The table without the user's codes for a missing value; or, if there are none, without evident ones."""
    named, guessed = [read_number(text, Notation()) for text in missing], {}

    def cleared(column: Column) -> Column:
        codes = named or _evident_codes(column.numbers)
        if codes and not named:
            guessed[column.name] = codes
        gone = np.isin(column.numbers, codes) | (column.texts is not None and np.isin(column.texts, missing))
        texts = None if column.texts is None else np.where(gone, "", column.texts)
        return replace(column, numbers=np.where(gone, np.nan, column.numbers), texts=texts)

    X, special = np.require(table.numbers, requirements="W"), dict(table.special)
    suspect = np.isin(np.fmin.reduce(X), _LOW_CODES) | np.isin(np.fmax.reduce(X), _HIGH_CODES)
    for j in range(X.shape[1]) if missing else np.flatnonzero(suspect).tolist():
        column = cleared(table.column(j))
        X[:, j] = column.numbers
        if j in special:
            special[j] = column
    extras = list(map(cleared, table.extras))
    if guessed:
        codes = quoted(sorted({code for each in guessed.values() for code in each}))
        where = f"{counted(len(guessed), 'column')}: {quoted(guessed)}"
        notes.append(f"read {codes} as missing in {where}; --missing names the codes instead")
    return replace(table, numbers=X, special=special, extras=extras)


def _evident_codes(numbers: np.ndarray) -> Sequence[float]:
    """The customary codes among some numbers that lie far from all the others, or alone below zero."""
    others = numbers[np.isfinite(numbers) & ~np.isin(numbers, _LOW_CODES + _HIGH_CODES)]
    if len(others) < 5 or not np.ptp(others):
        return []
    low, high, far = others.min(), others.max(), 2 * np.ptp(others)
    below = [code for code in _LOW_CODES if code in numbers and (low >= 0 or code < low - far)]
    # A long upper tail is common, so a high code must also repeat.
    return below + [code for code in _HIGH_CODES if (numbers == code).sum() > 1 and code > high + far]
