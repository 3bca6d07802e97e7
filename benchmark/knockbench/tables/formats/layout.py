"""Where a table lies among the cells of its file: its header, its lines of data and its width."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knockbench.arrays import IntArray
from knockbench.errors import InputError
from knockbench.tables.formats.grid import COMMENT_MARKS, Grid
from knockbench.tables.names import ANNOTATION, CLOSING, IDENTIFIER, TOTAL, counted, is_called, quoted

_MOST_CLOSING = 8  # lines of totals, counts, means and the like
_LONGEST_UNIT = 16  # characters, as in "mL/min/1.73 m2"


class Layout(NamedTuple):
    """A table's place in its grid."""

    names: list[str]
    body: IntArray  # the lines of data
    units: Sequence[str] = ()  # from a line below the header


def find_layout(grid: Grid, wanted: Sequence[str] = (), header_row: int | None = None) -> Layout:
    """Find the table, and note what is skipped. The names of `wanted` columns help to find the header."""
    source, counts = grid.path.name, np.count_nonzero(grid.filled(...), axis=1)
    if not counts.any():
        raise InputError(f"{source} is empty")
    if header_row is not None and not (0 < header_row <= len(counts) and counts[header_row - 1]):
        raise InputError(f"--header-row is {header_row}, but {source} has nothing in that {grid.unit}")
    top = header_row - 1 if header_row else _find_header(grid, counts, {name.casefold() for name in wanted})
    if above := np.count_nonzero(counts[:top]):
        grid.notes.append(f"skipped {counted(above, 'line')} above the header")
    header = grid.line(top)
    named = list(filter(None, header))
    if not header_row and len(named) > 2 * len(set(named)):
        raise InputError(
            f"{source}, {grid.unit} {top + 1} repeats {quoted(named[-1:])}, so it is no header; "
            f"give the number of the {grid.unit} that holds the names with --header-row"
        )
    body = _find_body(grid, counts, top)
    if not body.size:
        raise InputError(f"{source} has a header but no rows of data")
    names = _fit_header(grid, header, body)
    names[0] = re.sub(r"^#+ ?(?=\w)(?!of )", "", names[0])
    between = (top + 1 + np.flatnonzero(counts[top + 1 : body[0]])).tolist()
    units = (
        grid.line(between[0])
        if len(between) == 1 and _further_headers(grid, np.r_[between, body[:99]])
        else []
    )
    return Layout(
        names, body, units if len(units) == len(names) and max(map(len, units)) <= _LONGEST_UNIT else ()
    )


def _find_header(grid: Grid, counts: IntArray, wanted: set[str]) -> int:
    """The first line that is no comment and is about as full as any, unless a later one fits better."""
    used = np.flatnonzero(counts)[:2000]
    comment = np.array([text.startswith(COMMENT_MARKS) for text in grid.spelt((used, 0))])
    plain = (used if comment.all() else used[~comment])[:100].tolist()
    most = counts[plain].max()

    def hits(line: int) -> int:
        texts = grid.texts[grid.codes[line, grid.has_text[line]]]
        return len(wanted.intersection(map(str.casefold, texts)))

    def has_numbers(lines: int | slice) -> bool:
        return not np.isnan(grid.numbers[lines]).all()

    # R leaves the header cell of its row names out or empty, which in a narrow table is a large share.
    nearly = [line for line in plain if counts[line] == most - 1 and (not grid.codes[line, 0] or hits(line))]
    full = [line for line in plain if counts[line] > 0.6 * most or line in nearly][:8]
    heading = [line for line in full[1:] if not has_numbers(line) and has_numbers(slice(line + 1, line + 4))]
    # A block of "key, value" lines ends at an empty line.
    top = max((line for line in heading if not counts[line - 1] and counts[line] == most), default=full[0])
    later = [line for line in heading if line > top]
    top = max([top, *later], key=lambda line: (hits(line), line <= top + 1 and counts[line] >= most - 1))
    above = used[used < top][-1:].tolist()
    commented = bool(above) and counts[above[0]] >= counts[top] - 1  # "#id,age,..." may be the header
    if not hits(top) and _is_data(grid, top, [line for line in plain if line > top][:5]):
        if commented:
            return above[0]
        raise InputError(
            f"{grid.path.name} has no header: {grid.unit} {top + 1} holds data; add a line of column names "
            f"or, if those are names, use --header-row {top + 1}"
        )
    return above[0] if commented and has_numbers(top) and hits(above[0]) > hits(top) else top


def _is_data(grid: Grid, line: int, below: list[int]) -> bool:
    """Whether a would-be header has numbers wherever the next rows do. Some headers are numbers too."""
    beneath = grid.numbers[[other for other in below if grid.lengths[other] == grid.lengths[line]]]
    numbers, first = grid.numbers[line, np.isfinite(grid.numbers[line])], grid.spelt(([line], 0))[0]
    if not (numbers.size and beneath.size and first) or is_called(first, IDENTIFIER, ANNOTATION):
        return False
    steps = np.diff(numbers)
    counting = (len(steps) > 1 and (steps == 1).all()) or (len(steps) > 8 and (steps > 0).all())
    keys = len(steps) > 3 and not (numbers % 1).any() and (beneath[np.isfinite(beneath)] % 1 > 0).mean() > 0.5
    return not (counting or keys or np.isfinite(beneath[:, grid.words(line)]).any())


def _find_body(grid: Grid, counts: IntArray, top: int) -> IntArray:
    """The lines below the header, but for empty ones, comments, further headers, footnotes and totals."""
    body = top + 1 + np.flatnonzero(counts[top + 1 :])
    if empty := np.count_nonzero(((counts == 0) & (grid.lengths > 0))[top : body.max(initial=top)]):
        grid.notes.append(f"skipped {counted(empty, 'empty row')}")
    if extra := _further_headers(grid, body[:100]):
        grid.notes.append(f"skipped {counted(extra, 'further header line')}")
    body, header = body[extra:], grid.line(top)
    first = grid.texts[grid.codes[body, 0]].tolist()
    labelled = len(set(first)) > len(first) / 2  # so that "total" is no category, as of a gastrectomy
    skip = np.zeros(len(body), bool)
    for k, (text, line) in enumerate(zip(first, body.tolist(), strict=True)):
        comment = text.startswith(COMMENT_MARKS) and (counts[line] == 1 or grid.lengths[line] < len(header))
        repeated = text == header[0] and counts[line] == counts[top] and grid.line(line) == header
        skip[k] = comment or repeated or (labelled and TOTAL.fullmatch(text) is not None)
    for k in reversed(range(len(body))):
        footnote = counts[body[k]] == 1 < len(header) and re.search(r" |\W$", first[k])
        if not (skip[k] or footnote or (is_called(first[k], CLOSING) and first.count(first[k]) == 1)):
            break
        skip[k] = True
    kept = np.flatnonzero(~skip)
    skip[kept[_first_summary(grid, body[kept]) :]] = True
    if skipped := [first[k] or f"{grid.unit} {body[k] + 1}" for k in np.flatnonzero(skip)]:
        grid.notes.append(
            f"skipped {counted(len(skipped), 'line')} of comments or totals: {quoted(skipped, 2)}"
        )
    return body[~skip]


def _further_headers(grid: Grid, lines: IntArray) -> int:
    """How many leading lines, such as units or TCGA's codes, have only words above the numeric columns."""
    has_number, words = ~np.isnan(grid.numbers[lines, :1000]), grid.words(np.s_[lines, :1000])
    leading = int(has_number.any(axis=1).argmax()) if len(lines) > 3 else 0
    numeric = has_number.any(axis=0) & ~words[leading:].any(axis=0)
    return int(np.cumprod(words[:leading, numeric].sum(axis=1) > 1).sum())


def _first_summary(grid: Grid, body: IntArray) -> int:
    """Where the closing lines begin, whatever their label: at the sums or means of the rest."""
    numbers = grid.numbers[body, :20]  # enough columns to leave no doubt
    filled = grid.filled(np.s_[body, :20])
    known = np.isfinite(numbers)
    totals, counts = np.where(known, numbers, 0).cumsum(axis=0), known.cumsum(axis=0)
    for k in range(max(len(body) - _MOST_CLOSING, 5), len(body)):
        shown = known[k] & (counts[k - 1] > 0)
        line, total = numbers[k, shown], totals[k - 1, shown]
        low, high = (extreme.reduce(numbers[:k])[shown] for extreme in (np.fmin, np.fmax))
        # The margins allow for rounding. A design's centre point is a mean too, but it lacks no label.
        unlabelled = (filled[:k].all(axis=0) & ~filled[k]).any()
        sums = (abs(line - total) < 0.005 * abs(line)) & (line != high) & (line != low)
        means = (abs(line - total / counts[k - 1, shown]) < 0.01 * (high - low)) & (line > low)
        agreeing = np.count_nonzero(sums | (means & unlabelled))
        if agreeing > len(line) / 2 and (agreeing > 1 or (unlabelled and sums.any())):
            return k
    return len(body)


def _fit_header(grid: Grid, header: list[str], body: IntArray) -> list[str]:
    """A name for each column. R leaves out that of its row names; any other misfit is an error."""
    lengths = grid.lengths[body]
    usual, named = int(np.bincount(lengths).argmax()), max(j for j, name in enumerate(header) if name) + 1
    beyond = usual == len(header) + 1 and any(grid.spelt((body[lengths == usual], named)))
    if beyond and len(set(grid.spelt((body, 0)))) > 0.9 * len(body):
        grid.notes.append("read the first column as row names, since the header is one cell short")
        header, named = ["", *header], named + 1
    width = max(named, min(usual, len(header)))
    spilt = grid.filled(np.s_[body, width:]).any(axis=1)
    for k in np.flatnonzero((lengths < width) | spilt):
        found = counted(lengths[k], "cell")
        raise InputError(f"{grid.path.name}, line {body[k] + 1} has {found}, but the header has {width:,}")
    return header[:width]
