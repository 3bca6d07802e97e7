"""A file of separated text -> its cells."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, tee
from operator import itemgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from knockbench.errors import InputError
from knockbench.tables.formats.cells import find_notation
from knockbench.tables.formats.grid import COMMENT_MARKS, Grid, check_size

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference, since any bytes pass for the last
_SEPARATORS = "\t;,| "  # in order of preference
_BLOCK = 1 << 20  # bytes; the arrays of one block stay in the processor's cache
_SLOW = 200_000_000  # bytes that take a few seconds, so that progress is worth showing


def read_text(path: Path, decimal: str | None) -> Grid:
    """Read the file block by block, so that its text is never held whole."""
    height, size, encoding = _survey(path)
    grid, done = Grid(path, height, "line"), 0
    with io.TextIOWrapper(pa.input_stream(path, compression="detect"), encoding) as stream:
        lines, ahead = tee(line.removeprefix("\ufeff") for line in stream)
        separator = _find_separator(path, ahead)
        del ahead  # or it would hold every line
        step = max(_BLOCK * height // max(size, 1), 4)
        while block := list(islice(lines, step)):
            rows = _split(block, lines, separator, f"{path.name}, line", done)
            if not done:
                notation = find_notation(rows, separator, decimal)
            grid.write(done, rows, notation)
            if size > _SLOW and 10 * (done + len(rows)) // height > 10 * done // height:
                print(f"Reading {path.name}: {(done + len(rows)) / height:.0%}", file=sys.stderr)
            done += len(rows)
    if done and notation.decimal == ",":
        grid.notes.append("read commas as decimal marks")
    return grid


def _survey(path: Path) -> tuple[int, int, str]:
    """A bound on the number of lines, the number of bytes, and the encoding of the first beyond ASCII."""
    height, size, sample = 1, 0, b""
    with pa.input_stream(path, compression="detect") as stream:
        while block := stream.read(_BLOCK):
            while block[-1] > 127 and (more := stream.read(2)):  # never cut a character in two
                block += more
            lone_returns = block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0
            height += block.count(b"\n") + lone_returns
            size += len(block)
            check_size(path.name, height - 1, size=size)
            if not sample and not block.isascii():
                sample = block
    fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"), enable_fallback=False)
    names = [name for match in fitting for name in match.could_be_from_charset]
    return height, size, min(names, key=_ENCODINGS.index, default="utf_8")


def _find_separator(path: Path, lines: Iterator[str]) -> str:
    """The separator that splits most lines alike; in a close call, the one that yields most numbers."""
    filled = (line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS))
    sample = [re.sub(r'"[^"]*"', "q", line) for line in islice(filled, 60)] or [""]
    if any("\0" in line for line in sample):
        raise InputError(f'{path.name} is no text (it has NUL bytes); save it as "CSV UTF-8"')

    def merit(separator: str) -> float:
        widths = [len(line.split()) if separator == " " else line.count(separator) + 1 for line in sample]
        width, alike = Counter(reversed(widths)).most_common(1)[0]
        if width <= 1:
            return 0
        cells = sample[-1][:500].split(None if separator == " " else separator)
        numbers = sum(bool(re.fullmatch(r"-?\d+([.,]\d+)?", cell.strip())) for cell in cells)
        return alike + 1.5 * numbers / len(cells)

    return max(_SEPARATORS, key=merit)


def _split(block: list[str], following: Iterator[str], separator: str, place: str, done: int) -> pa.Array:
    """A list of cells for each line. A quoted line break leaves an empty list, and may reach `following`."""
    if separator == " " and not any('"' in line for line in block):
        return pc.ascii_split_whitespace(pa.array([line.strip() for line in block], pa.large_string()))
    # Splitting is five times quicker than parsing, so needless quotes, such as those of R's names, go first.
    needless = re.compile(rf'"(?<![^{separator}]")([^"{separator}]*)"(?![^{separator}\n])')
    bare = [needless.sub(itemgetter(1), line) if '"' in line else line for line in block]
    if separator != " " and not any('"' in line for line in bare):
        return pc.split_pattern(pa.array(bare, pa.large_string()), separator)
    trimmed = (line.strip(" \n") + "\n" for line in chain(block, following))
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        while len(rows) < len(block):
            rows.append(next(reader) or [""])
            rows += [[] for _ in range(reader.line_num - len(rows))]
    except csv.Error as error:
        raise InputError(
            f"{place} {done + len(rows) + 1}: a quotation mark is out of place ({error})"
        ) from None
    return pa.array(rows, pa.list_(pa.large_string()))
