"""A text, Excel or Parquet file -> rows of text cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knockbench.arrays import IntArray
from knockbench.errors import InputError

MOST_CELLS = 250_000_000
MOST_ROWS_OR_COLUMNS = 2_000_000
MOST_BYTES = 4_000_000_000  # after decompression
COMMENT_MARKS = ("#", "!")  # "!" as in GEO's series matrices

_SEPARATORS = "\t;,| "  # in order of preference
_QUOTED = re.compile(r'"[^"]*"')
_ROWS = pa.large_list(pa.large_string())


@dataclass(frozen=True)
class Rows:
    """Rows of any length, end to end in one array, so that a wide table costs no more than a tall one."""

    cells: pa.Array
    bounds: IntArray  # (rows + 1,): where each row starts in `cells`
    separator: str = ""  # empty unless the file is text
    sheet: str = ""  # given if the workbook has several

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.cells[self.bounds[row] : self.bounds[row + 1]].to_pylist()]


def read_rows(path: Path, wanted: Sequence[str] = ()) -> Rows:
    """Read a file by its suffix. Of several sheets, take the largest that holds the `wanted` names."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a table" if path.is_dir() else f"there is no file {path}")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".zip", ".rds", ".rdata", ".sav", ".dta", ".sas7bdat", ".xpt", ".h5ad"):
        raise InputError(f"{path.name}: {suffix} files are not read; save the table as CSV, .xlsx or Parquet")
    _check_size(path, size=path.stat().st_size)
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty")
    try:
        if suffix in (".xlsx", ".xlsm"):
            return _read_excel(path, wanted)
        return _read_parquet(path) if suffix in (".parquet", ".pq") else _read_text(path)
    except UnicodeDecodeError:
        raise InputError(f'{path.name} is not UTF-8 text; save it as "CSV UTF-8" or as .xlsx') from None
    except (OSError, pa.ArrowException, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"cannot read {path.name}: {' '.join(str(error).split())}") from None


def _check_size(path: Path, rows: int = 0, columns: int = 0, cells: int = 0, size: int = 0) -> None:
    for count, limit, unit in (
        (size, MOST_BYTES, "bytes"),
        (rows, MOST_ROWS_OR_COLUMNS, "rows"),
        (columns, MOST_ROWS_OR_COLUMNS, "columns"),
        (cells, MOST_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{path.name} is too large: the limit is {limit:,} {unit}")


def _read_text(path: Path) -> Rows:
    lines: list[str] = []
    separator, cells, size = "", 0, 0
    with io.TextIOWrapper(pa.input_stream(path, compression="detect"), encoding="utf-8-sig") as stream:
        while block := stream.read(1 << 24):
            block += stream.readline(1 << 27)
            if "\0" in block:
                raise InputError(f'{path.name} is not UTF-8 text (it has NUL bytes); save it as "CSV UTF-8"')
            first = not lines
            lines += block.removesuffix("\n").split("\n")
            if first:
                separator = _find_separator(path, lines)
            size += len(block)
            cells += len(block.split()) if separator == " " else block.count(separator)
            _check_size(path, len(lines) - 1, cells=cells, size=size)
    if separator == " ":
        lines = [line.strip() for line in lines]
    if separator != " " and (plain := _without_needless_quotes(lines, separator)):
        rows = pc.split_pattern(pa.array(plain, pa.large_string()), separator)
    elif any('"' in line for line in lines):
        rows = _pack(_unquote(path, lines, separator))
    else:
        rows = pc.ascii_split_whitespace(pa.array(lines, pa.large_string()))
    return Rows(rows.values, rows.offsets.to_numpy(), separator)


def _find_separator(path: Path, lines: Sequence[str]) -> str:
    """The separator that splits most lines alike; in a close call, the one that yields most numbers."""
    filled = (line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS))
    sample = [_QUOTED.sub("q", line) for line in islice(filled, 60)]
    if not sample:
        return ","

    def merit(separator: str) -> float:
        widths = [len(line.split()) if separator == " " else line.count(separator) + 1 for line in sample]
        width, alike = Counter(reversed(widths)).most_common(1)[0]
        if width == 1:
            return 0
        cells = sample[-1][:500].split(None if separator == " " else separator)
        numbers = sum(bool(re.fullmatch(r"-?\d+([.,]\d+)?", cell.strip())) for cell in cells)
        return alike + 1.5 * numbers / len(cells)

    separator = max(_SEPARATORS, key=merit)
    _check_size(path, columns=max(line.count(separator) for line in sample) + 1)
    return separator


def _without_needless_quotes(lines: list[str], separator: str) -> list[str] | None:
    """The lines without the quotes around simple cells, such as R's names, or None if other quotes remain.

    Splitting such lines is five times quicker than parsing them.
    """
    simple = re.compile(rf'"(?<![^{separator}]")([^"{separator}]*)"(?![^{separator}])')
    plain = [simple.sub(itemgetter(1), line) if '"' in line else line for line in lines]
    return None if any('"' in line for line in plain) else plain


def _unquote(path: Path, lines: list[str], separator: str) -> Iterator[list[str]]:
    """One row for each line, so that messages can name lines: a cell's line breaks leave empty rows."""
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for row in reader:
            yield row or [""]
            yield from [[]] * (reader.line_num - done - 1)
            done = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path.name}, line {done + 1}: a quotation mark is out of place ({error})"
        ) from None


def _pack(rows: Iterable[list[str]]) -> pa.Array:
    remaining = iter(rows)
    batches = [pa.array(batch, _ROWS) for batch in iter(lambda: list(islice(remaining, 64)), [])]
    return pa.concat_arrays(batches or [pa.array([], _ROWS)])


def _read_excel(path: Path, wanted: Sequence[str]) -> Rows:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(path, size=sum(member.file_size for member in archive.infolist()))
    sheets: dict[str, list[list[str]]] = {}
    with path.open("rb") as stream:
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers record them wrongly
            rows, width = sheets.setdefault(sheet.title, []), 0
            for row in sheet.values:
                rows.append(["" if value is None else str(value) for value in row])
                width = max(width, len(row))
                _check_size(path, cells=len(rows) * width)

    def merit(title: str) -> tuple[int, int]:
        top = {cell.strip() for row in sheets[title][:30] for cell in row}
        return len(top.intersection(wanted)), sum(map(len, sheets[title]))

    title = max(sheets, key=merit)
    width = max(map(len, sheets[title]), default=0)
    packed = _pack(row + [""] * (width - len(row)) for row in sheets[title])
    return Rows(packed.values, packed.offsets.to_numpy(), sheet=title if len(sheets) > 1 else "")


def _read_parquet(path: Path) -> Rows:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        n, p = file.metadata.num_rows, file.metadata.num_columns
        _check_size(path, n, p, n * p)
        table = file.read()
    names = table.column_names
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda j: names[j] not in index)  # pandas stores its index last
    chunks = []
    for j in order:
        chunks.append(pa.array([re.sub(r"__index_level_\d+__", "", names[j])], pa.large_string()))
        chunks += table.column(j).cast(pa.large_string()).fill_null("").chunks
    by_row = np.arange(len(names) * (n + 1)).reshape(len(names), n + 1).T.ravel()
    return Rows(pa.concat_arrays(chunks).take(by_row), np.arange(n + 2) * len(names))
