"""The one kind of table that a study prints, as LaTeX, HTML, Markdown or plain text."""

import html
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from knockbench.config.specs import TABLE
from knockbench.report.studies import markup, typesetting

Heading = tuple[str, ...]


class Entry(NamedTuple):
    """What stands in one place of a table."""

    text: str
    bracket: str = ""  # a standard error or an interval, with its brackets
    bold: bool = False
    marks: str = ""

    def written(self, escape: Callable[[str], str] = str, bold: str = "{}*", raised: str = "{}") -> str:
        """The entry on one line. `bold` and `raised` are the formats of bold text and of the marks."""
        text = escape(f"{self.text} {self.bracket}".strip())
        return (bold.format(text) if self.bold else text) + (self.marks and raised.format(escape(self.marks)))


@dataclass(frozen=True, repr=False)
class Table:
    """A table of estimates. It displays itself in a notebook."""

    corner: list[str]  # the names of the keys of the rows
    rows: list[Heading]
    columns: list[Heading]
    entries: list[list[Entry]]
    note: str = ""
    title: str = ""
    width: float = TABLE["width"]  # of the line that its LaTeX is to fit, in inches

    def __repr__(self) -> str:
        return f"{self.text}\n{self.plain_note}"

    @property
    def plain_note(self) -> str:
        """The note, with any mathematics between dollar signs."""
        return markup.plain(self.note)

    @property
    def frame(self) -> pd.DataFrame:
        """The entries as text, with `*` for bold. `result.summary` has the numbers."""
        rows, columns = (
            [tuple(map(markup.plain, each)) for each in side] for side in (self.rows, self.columns)
        )
        return pd.DataFrame(
            [[entry.written() for entry in row] for row in self.entries],
            pd.MultiIndex.from_tuples(rows, names=self.corner),
            pd.MultiIndex.from_tuples(columns),
        )

    @property
    def text(self) -> str:
        """The table for a fixed-width font, without its note."""
        return "\n".join("  ".join(line).rstrip() for line in _padded(self._lines(markup.plain, "{}*")))

    @property
    def markdown(self) -> str:
        """The table in GitHub's Markdown, which has room for one row of headings."""
        head, *body = self._lines(markup.markdown, "**{}**")
        rule = [*(":--" for _ in self.corner), *("--:" for _ in self.columns)]
        table = "".join(f"| {' | '.join(line)} |\n" for line in _padded([head, rule, *body]))
        title = self.title and f"## {markup.markdown(self.title)}\n\n"
        return title + table + (self.note and f"\n{markup.markdown(self.note)}\n")

    @property
    def latex(self) -> str:
        """The table and its note, to put in a `table` environment. It needs booktabs and graphicx."""
        return typesetting.for_one_float(self)

    def html(self, last_column: Mapping[str, Sequence[str]] | None = None) -> str:
        """The table as HTML, without its note. `last_column` maps a heading to HTML for each row."""

        def escape(caption: str) -> str:
            return html.escape(markup.plain(caption))

        body = list(self._body(escape, "<b>{}</b>", "<sup>{}</sup>"))
        columns = [tuple(map(escape, each)) for each in (*((name,) for name in self.corner), *self.columns)]
        for heading, cells in (last_column or {}).items():
            body, columns = (
                [[*row, cell] for row, cell in zip(body, cells, strict=True)],
                [*columns, (heading,)],
            )
        with typesetting.styler(body, columns) as styler:
            page = styler.to_html(table_attributes='class="tex2jax_ignore mathjax_ignore estimates"')
        return page[page.index("<table") :]  # without its empty style sheet

    def _repr_html_(self) -> str:
        return f"{self.html()}<p>{html.escape(self.plain_note)}</p>"

    def _lines(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        head = [*map(escape, self.corner), *(escape(", ".join(column)) for column in self.columns)]
        return [head, *self._body(escape, bold, "{}")]

    def _body(self, escape: Callable[[str], str], bold: str, raised: str) -> Iterator[list[str]]:
        """The rows. A heading that repeats the one above is left out."""
        for above, heading, entries in zip([(), *self.rows], self.rows, self.entries, strict=False):
            keys = ["" if heading[: at + 1] == above[: at + 1] else text for at, text in enumerate(heading)]
            yield [*map(escape, keys), *(entry.written(escape, bold, raised) for entry in entries)]


def estimate(mean: float, error: float, digits: int, sign: str = "") -> Entry:
    """An estimate with its standard error, as far as they are known. `sign` is "+" for a difference."""
    if pd.isna(mean):
        return Entry("\N{EN DASH}")
    return Entry(f"{mean:{sign}z.{digits}f}", "" if pd.isna(error) else f"({error:.{digits}f})")


def interval(mean: float, low: float, high: float, digits: int, sign: str = "") -> Entry:
    """An estimate with its confidence interval."""
    bracket = "" if pd.isna(low) else f"({low:z.{digits}f}, {high:z.{digits}f})"
    return estimate(mean, math.nan, digits, sign)._replace(bracket=bracket)


def _padded(lines: list[list[str]]) -> Iterator[list[str]]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ([text.ljust(width) for text, width in zip(line, widths, strict=True)] for line in lines)
