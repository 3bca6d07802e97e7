"""Fitting a table to a page of LaTeX at a readable size, and splitting what cannot fit.

Widths are estimated from those of Computer Modern's letters. pandas' Styler writes the `tabular`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from knockbench.report.studies.captions import MATH
from knockbench.report.studies.markup import latex

if TYPE_CHECKING:
    from knockbench.report.studies.table import Entry, Table


class Look(NamedTuple):
    """How tightly a table is set."""

    points: int  # the font's size
    stacked: bool  # whether brackets go beneath their estimates


_LOOKS = (Look(9, False), Look(8, False), Look(9, True), Look(8, True))  # in order of preference
_POINTS_AN_INCH = 72.27
_PAGE = 490  # points: the article class has 550, of which a caption needs some
_GAP = 0.9  # ems between columns
_LEAST_STUB = 11  # ems, below which the rows' headings are not wrapped
_REMEMBERED = 4096  # texts, since each is measured for many layouts
_WORD = re.compile(rf"(?:{MATH}[^{MATH}]*{MATH}| = |[^ ])+")  # no line breaks in a formula
# Within a `table`, a further page needs a float of its own.
_NEXT_PAGE = (
    r"\def\kbfloat{table}\expandafter\ifx\csname @currenvir\endcsname\kbfloat"
    r"\end{table}\begin{table}[tp]\centering\else\par\bigskip\fi"
    "\n"
    r"{\footnotesize\textit{Table continued}\par\nobreak\smallskip}"
)


@dataclass(frozen=True)
class Part:
    """Some rows and columns of a table, which make one `tabular`."""

    table: "Table"
    look: Look
    columns: Sequence[int]
    rows: Sequence[int]


def parts(table: "Table") -> list[Part]:
    """The table in the first look that fits the line, or else in the fewest blocks of columns that do."""
    every, rows = range(len(table.columns)), range(len(table.rows))
    groups = [list(group) for _, group in groupby(every, lambda column: table.columns[column][:-1])]
    splits = [_split(groups, count) for count in range(1, len(groups) + 1)]
    most = max(map(len, groups))
    splits += [
        [block for group in groups for block in _split([[each] for each in group], min(count, len(group)))]
        for count in range(2, most + 1)
    ]
    widths = {look: _entry_widths(table, look) for look in _LOOKS}
    tries = ((blocks, look) for blocks in splits for look in _LOOKS)
    blocks, look = next(
        (
            (blocks, look)
            for blocks, look in tries
            if all(_Widths(Part(table, look, block, rows), widths[look]).fits for block in blocks)
        ),
        (splits[-1], _LOOKS[-1]),
    )
    return [each for block in blocks for each in _by_page(Part(table, look, block, rows))]


def for_one_float(table: "Table") -> str:
    """LaTeX for the user's own `table` environment. In a line narrower than was given, it shrinks to fit."""
    guard = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    pages = [
        "\\par\\medskip\n".join(f"\\noindent{guard}{tabular}" for tabular in page) for page in _pages(table)
    ]
    return f"{_note(table)}{_NEXT_PAGE}\n".join(pages) + _note(table)


def as_floats(table: "Table") -> str:
    """LaTeX with a `table` environment for each page. It needs only booktabs."""
    floats = []
    for number, page in enumerate(_pages(table)):
        caption = latex(table.title + (", continued." if number else "."))
        body = "\\par\\medskip\n".join(page) + _note(table)
        floats.append(
            f"\\begin{{table}}[!htbp]\\centering\n\\caption{{{caption}}}\\smallskip\n{body}\\end{{table}}\n"
        )
    return "\\clearpage\n".join(floats)


@contextmanager
def styler(body: list[list[str]], columns: list[tuple[str, ...]]) -> Iterator[Any]:
    """pandas' Styler for escaped text. A heading with fewer levels than the others stands at the bottom."""
    from pandas.io.formats.style import Styler

    depth = max(map(len, columns))
    headings = pd.MultiIndex.from_tuples([("",) * (depth - len(each)) + each for each in columns])
    headings = headings if depth > 1 else headings.get_level_values(0)
    whole = {"max_elements": 10**9, "max_rows": None, "max_columns": None}
    options = {f"styler.render.{key}": value for key, value in whole.items()}
    options |= {"styler.sparse.columns": True, "styler.format.escape": None, "styler.format.formatter": None}
    with pd.option_context(*(each for option in options.items() for each in option)):
        yield Styler(pd.DataFrame(body, columns=headings), uuid="", uuid_len=0, cell_ids=False).hide(
            axis="index"
        )


class _Widths:
    """A part's widths in ems, and its headings broken into lines that fit them.

    Only the rows' last key has a column. The others head the groups of rows.
    """

    def __init__(self, part: Part, entry_widths: np.ndarray | None = None) -> None:
        table, self.line = part.table, part.table.width * _POINTS_AN_INCH / part.look.points
        widths = (_entry_widths(table, part.look) if entry_widths is None else entry_widths)[
            list(part.columns)
        ]
        headings = [table.columns[column] for column in part.columns]
        self.headings: list[list[list[str]]] = [[] for _ in headings]
        for depth in reversed(range(len(headings[0]))):
            for start, span in groupby(range(len(headings)), lambda at: headings[at][: depth + 1]):  # noqa: B023
                spanned = list(span)
                room = widths[spanned].sum() + _GAP * (len(spanned) - 1)
                lines = _wrapped(start[-1], max(room, _ems(start[-1]) / 3, 4))
                widths[spanned] += max(0, max(map(_ems, lines)) - room) / len(spanned)
                for at in spanned:
                    self.headings[at].insert(0, lines)
        entries = widths.sum() + _GAP * (len(widths) + 1)
        natural = max(map(_ems, {table.corner[-1], *(row[-1] for row in table.rows)}))
        self.stub = min(natural, max(self.line - entries, _LEAST_STUB))
        self.whole = self.stub + entries
        self.fits = self.whole <= self.line + 1e-9

    def subheading(self, row: tuple[str, ...]) -> list[str]:
        """The lines that head a row's group."""
        return _wrapped(", ".join(row[:-1]), self.whole - _GAP) if len(row) > 1 else []


def _split(groups: list[list[int]], count: int) -> list[list[int]]:
    return [
        [each for at in block for each in groups[at]] for block in np.array_split(range(len(groups)), count)
    ]


def _entry_widths(table: "Table", look: Look) -> np.ndarray:
    def width(entry: "Entry") -> float:
        text, bracket = (_ems(each) * (1.15 if entry.bold else 1) for each in (entry.text, entry.bracket))
        marks = 0.8 * _ems(entry.marks)
        return max(text + marks, bracket) if look.stacked else text + 0.4 * bool(bracket) + bracket + marks

    return np.array([max(map(width, set(column))) for column in zip(*table.entries, strict=True)])


def _by_page(part: Part) -> Iterator[Part]:
    """A part in pieces that each fit a page, broken between groups of rows where that is possible."""
    widths = _Widths(part)
    rows: list[int] = []
    for _, members in groupby(part.rows, lambda row: part.table.rows[row][:-1]):
        group = list(members)
        for block in [group] if _fits_page(part, widths, group) else [[row] for row in group]:
            if rows and not _fits_page(part, widths, rows + block):
                yield Part(part.table, part.look, part.columns, rows)
                rows = []
            rows += block
    yield Part(part.table, part.look, part.columns, rows)


def _fits_page(part: Part, widths: _Widths, rows: list[int]) -> bool:
    return len(rows) < _PAGE / 10 and _height(part, widths, rows) <= _room(part.table)


def _room(table: "Table") -> float:
    """The points of a page that the note and the title leave."""
    line = 0.95 * table.width * _POINTS_AN_INCH
    return _PAGE - 10 * math.ceil(8 * _ems(table.note) / line) - 12 * (10 * _ems(table.title) // line)


def _height(part: Part, widths: _Widths, rows: Sequence[int]) -> float:
    """In points, with the headings and the rules."""
    table = part.table
    lines = sum(max(map(len, level)) + 0.5 for level in zip(*widths.headings, strict=True)) + 1.5
    for start, group in groupby(rows, lambda row: table.rows[row][:-1]):
        lines += len(widths.subheading((*start, ""))) + 0.5 * bool(start)
        for row in group:
            stacked = part.look.stacked and any(table.entries[row][at].bracket for at in part.columns)
            lines += max(len(_wrapped(table.rows[row][-1], widths.stub)), 1 + stacked) + 0.25 * stacked
    return lines * (part.look.points + 2)


def _pages(table: "Table") -> list[list[str]]:
    """Each page's `tabular`s."""
    pages: list[list[str]] = []
    left = 0.0
    for part in parts(table):
        widths = _Widths(part)
        height = _height(part, widths, part.rows)
        if height > left:
            pages.append([])
            left = _room(table)
        pages[-1].append(_tabular(part, widths))
        left -= height
    return pages


def _tabular(part: Part, widths: _Widths) -> str:
    table, (points, stacked) = part.table, part.look
    body: list[list[str]] = []
    for start, group in groupby(part.rows, lambda row: table.rows[row][:-1]):
        if start:
            lines = _lines(
                [rf"\textit{{{latex(line)}}}" for line in widths.subheading((*start, ""))], "t", "l"
            )
            body.append([r"\addlinespace" * bool(body) + rf"\rlap{{{lines}}}", *("" for _ in part.columns)])
        for at, row in enumerate(group):
            heading = _lines([*map(latex, _wrapped(table.rows[row][-1], widths.stub))], "t", "l")
            space = r"\addlinespace[2pt]" if stacked and at else ""
            body.append(
                [space + heading, *(_entry(table.entries[row][each], stacked) for each in part.columns)]
            )
    columns = [tuple(_lines([*map(latex, lines)], "b", "c") for lines in each) for each in widths.headings]
    with styler(body, [(latex(table.corner[-1]),), *columns]) as styled:
        text = styled.to_latex(column_format="l" * (len(columns) + 1), hrules=True, multicol_align="c")
    lines = text.splitlines()
    for depth in range(1, len(columns[0])):  # a rule beneath each heading that spans columns
        spans = [list(span) for _, span in groupby(range(len(columns)), lambda at: columns[at][:depth])]  # noqa: B023
        lines[1 + depth] += " " + "".join(rf"\cmidrule(lr){{{span[0] + 2}-{span[-1] + 2}}}" for span in spans)
    font = rf"\fontsize{{{points}}}{{{points + 2}}}\selectfont"
    gaps = rf"\setlength{{\tabcolsep}}{{{_GAP / 2 * points:.1f}pt}}"
    return "{" + font + gaps + "%\n" + "\n".join(lines) + "}"


def _entry(entry: "Entry", stacked: bool) -> str:
    formats = r"\textbf{{{}}}", r"\textsuperscript{{{}}}"
    if not (stacked and entry.bracket):
        return entry.written(latex, *formats)
    return _lines([entry._replace(bracket="").written(latex, *formats), latex(entry.bracket)], "t", "l")


def _lines(lines: list[str], anchor: str, align: str) -> str:
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _note(table: "Table") -> str:
    note = rf"\par\smallskip{{\footnotesize\raggedright {latex(table.note)}\par}}" if table.note else r"\par"
    return f"%\n{note}\n"


@lru_cache(_REMEMBERED)
def _wrapped(text: str, ems: float) -> list[str]:
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and _ems(f"{lines[-1]} {word}") <= ems + 1e-9:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


@lru_cache(_REMEMBERED)
def _ems(text: str) -> float:
    """About how wide a caption is in Computer Modern at 8 points, and rather more than less."""
    text = re.sub(rf"\\[a-zA-Z]+|[{MATH}^{{}}]", lambda found: "x" * (len(found[0]) > 1), text)
    return sum(
        0.31 if letter in ".,:;!'ijl[]|" else
        0.40 if letter in " ()frstI" else
        0.87 if letter in "mwMW%&=+<>" or not letter.isascii() else
        0.78 if letter.isupper() or letter == "-" else
        0.54
        for letter in text
    )  # fmt: skip
