"""One table for a paper: methods by settings, with the best valid method in bold and violations marked."""

import html
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from knockbench.checks import check_count
from knockbench.config.methods import as_list
from knockbench.errors import InputError, unknown
from knockbench.report.studies import markup
from knockbench.report.studies.captions import PaperCaptions, column_of, swept
from knockbench.study.scoring.metrics import STANDARD, measure
from knockbench.study.scoring.summary import Summaries
from knockbench.study.scoring.verdicts import HELD, UNDECIDED, VIOLATED

_MARKS = {
    "†": "FDR above its target",
    "!": "some replications failed, and are left out",
    "‡": "fewer replications",
}
_NOT_RUN = "\N{EN DASH}"
Heading = tuple[str, ...]


class Entry(NamedTuple):
    """One estimate."""

    text: str
    bold: bool = False
    marks: str = ""


@dataclass(frozen=True, repr=False)
class PaperTable:
    """A table of estimates. It displays itself in a notebook."""

    corner: list[str]  # the names of the keys of the rows
    rows: list[Heading]
    columns: list[Heading]  # each ends in its measure
    entries: list[list[Entry]]
    note: str

    def __repr__(self) -> str:
        return f"{self.frame.to_string()}\n{self.note}"

    @property
    def frame(self) -> pd.DataFrame:
        """The entries as text, with `*` for bold. `result.summary` has the numbers."""
        rows, columns = (
            [tuple(map(markup.plain, each)) for each in side] for side in (self.rows, self.columns)
        )
        body = [[f"{e.text}{'*' if e.bold else ''}{e.marks}" for e in row] for row in self.entries]
        return pd.DataFrame(
            body, pd.MultiIndex.from_tuples(rows, names=self.corner), pd.MultiIndex.from_tuples(columns)
        )

    @property
    def markdown(self) -> str:
        """The table in GitHub's Markdown, which has room for one row of headings."""
        head = [*self.corner, *(markup.markdown(", ".join(column)) for column in self.columns)]
        rule = [*(":--" for _ in self.corner), *("--:" for _ in self.columns)]
        lines = [head, rule, *self._body(markup.markdown, "**{}**", "{}")]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{markup.markdown(self.note)}\n"

    @property
    def latex(self) -> str:
        """A `tabular` and its note, to put in a `table`.

        It needs booktabs and graphicx, and shrinks to fit.
        """
        blanks = ["" for _ in self.corner]
        lines = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('l' for _ in (*self.corner, *self.columns))}}}",
            r"\toprule",
        ]
        for spans in self._spans():
            headings = [rf"\multicolumn{{{width}}}{{c}}{{{markup.latex(text)}}}" for text, _, width in spans]
            lines.append(" & ".join([*blanks, *headings]) + r" \\")
            first = len(self.corner) + 1
            lines.append(
                "".join(rf"\cmidrule(lr){{{first + at}-{first + at + width - 1}}}" for _, at, width in spans)
            )
        measures = [rf"\multicolumn{{1}}{{c}}{{{markup.latex(column[-1])}}}" for column in self.columns]
        lines += [" & ".join([*map(markup.latex, self.corner), *measures]) + r" \\", r"\midrule"]
        lines += [
            " & ".join(row) + r" \\"
            for row in self._body(markup.latex, r"\textbf{{{}}}", r"\textsuperscript{{{}}}")
        ]
        note = rf"\par\smallskip{{\footnotesize {markup.latex(self.note)}\par}}"
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", note, ""])

    def _repr_html_(self) -> str:
        def text(caption: str) -> str:
            return html.escape(markup.plain(caption))

        blank = f'<th colspan="{len(self.corner)}"></th>'
        lines = [
            blank
            + "".join(
                f'<th colspan="{width}" style="text-align:center">{text(name)}</th>'
                for name, _, width in spans
            )
            for spans in self._spans()
        ]
        lines.append(
            "".join(f"<th>{text(name)}</th>" for name in (*self.corner, *(each[-1] for each in self.columns)))
        )
        lines += [
            "".join(f"<td>{each}</td>" for each in row)
            for row in self._body(text, "<b>{}</b>", "<sup>{}</sup>")
        ]
        rows = "".join(f"<tr>{line}</tr>" for line in lines)
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table><p>{text(self.note)}</p>'

    def _spans(self) -> Iterator[list[tuple[str, int, int]]]:
        """For each row of headings above the measures: each heading, its first column and its width."""
        for depth in range(1, len(self.columns[0])):
            starts = [column[:depth] for column in self.columns]
            yield [(start[-1], starts.index(start), starts.count(start)) for start in dict.fromkeys(starts)]

    def _body(self, escape: Callable[[str], str], bold: str, raised: str) -> Iterator[list[str]]:
        """The rows. A heading that repeats the one above is left out."""
        for above, heading, entries in zip([(), *self.rows], self.rows, self.entries, strict=False):
            row = [
                "" if heading[: at + 1] == above[: at + 1] else escape(text)
                for at, text in enumerate(heading)
            ]
            for entry in entries:
                text = bold.format(escape(entry.text)) if entry.bold else escape(entry.text)
                row.append(text + (raised.format(escape(entry.marks)) if entry.marks else ""))
            yield row


def chosen_measures(record: dict[str, Any], given: Any, sets: bool = False) -> list[str]:
    """The measures to show: those `given`, or else the FDR, the power and the metrics."""
    known = [*STANDARD, *record["metrics"]]
    for name in as_list(given):
        if name not in known:
            raise InputError(f"{unknown('measure', name, known)} Others must first be listed in `metrics`")
    return as_list(given) or [
        "fdr",
        "power",
        *(["findings_fdr", "resolution"] if sets else []),
        *record["metrics"],
    ]


def layout(cells: pd.DataFrame, keys: Sequence[str], options: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The keys of a table's rows and of its columns.

    A key that varies and is in neither joins one that is not given.
    """
    check_count("table.digits", options["digits"], 0)
    rows, columns = ([column_of(str(key)) for key in as_list(options[side])] for side in ("rows", "columns"))
    for place, key in enumerate(given := [*rows, *columns]):
        if key not in keys:
            raise unknown("key of a table's rows or columns:", key, keys)
        if key in given[:place]:
            raise InputError(f"a table can have {key} only once")
    by_scenario = cells.groupby("scenario")["amplitude"].nunique().max() == 1
    varying = [key for key in keys if cells[key].nunique() > 1 and not (key == "amplitude" and by_scenario)]
    free = [key for key in keys if key not in given and (key in varying or key == "method")]
    if options["rows"] is None and options["columns"] is None:
        # The last key goes across, and any others down, so that a table is long and not wide.
        settings = [key for key in free if key != "method"]
        return [*settings[:-1], "method"], settings[-1:]
    if options["columns"] is None:
        return rows or ["method"], [key for key in free if rows or key != "method"]
    return sorted(free, key=lambda key: key == "method") + rows or ["scenario"], columns


def paper_table(result: Summaries, options: dict[str, Any]) -> PaperTable:
    """The table that a study's `table` keys describe."""
    summary, captions = result.summary, PaperCaptions(result, result.record["figure"])
    row_keys, column_keys = layout(summary, result.keys, options)
    names = chosen_measures(result.record, options["measures"], summary["sets"].any())
    contest = summary.groupby(["scenario", "amplitude", *swept(summary)]).ngroup()
    valid = is_valid(summary, result.record["tolerance"])
    best = {name: summary[name].where(valid).groupby(contest).transform("max") for name in names}
    contested = summary["completed"].gt(0).groupby(contest).transform("sum") > 1
    marked = next((name for name in names if name in ("fdr", "findings_fdr")), names[0])

    def heading(row: pd.Series, key: str) -> str:
        if key in ("method", "scenario"):
            return captions.methods[row["method"]] if key == "method" else captions.scenario(row)
        return captions.setting(key, row[key])

    found: dict[tuple[Any, ...], Entry] = {}
    sides: tuple[dict[Any, Heading], dict[Any, Heading]] = {}, {}
    for place, row in summary.iterrows():
        down, across = (tuple(row[keys]) for keys in (row_keys, column_keys))
        sides[0][down], sides[1][across] = (
            tuple(heading(row, key) for key in keys) for keys in (row_keys, column_keys)
        )
        shown = {
            "†": row["verdict"] == VIOLATED,
            "!": row["failed"] > 0,
            "‡": row["planned"] < result.record["replications"],
        }
        for name in names:
            text = estimate_text(row[name], row[f"{name}_se"], f"z.{options['digits']}f") or _NOT_RUN
            bold = (
                measure(name).larger_is_better
                and valid[place]
                and contested[place]
                and row[name] == best[name][place] > 0
            )
            marks = "".join(
                mark for mark, applies in shown.items() if applies and name == marked and not row["skipped"]
            )
            found[down, across, name] = Entry(text, bool(bold), marks)

    rows, columns = (_nested(side) for side in sides)
    entries = [
        [found.get((down, across, name), Entry("")) for across in columns for name in names] for down in rows
    ]
    used = {mark for entry in found.values() for mark in entry.marks}
    note = [] if "target_fdr" in swept(summary) else [f"The target FDR is {summary['target_fdr'][0]:g}."]
    note.append("Monte Carlo standard errors are in brackets.")
    if any(entry.bold for entry in found.values()):
        note.append("Bold: the best of the methods that keep their FDR.")
    note += [f"{mark} {meaning}." for mark, meaning in _MARKS.items() if mark in used]
    return PaperTable(
        [key.capitalize() if key in ("method", "scenario") else captions.key(key) for key in row_keys],
        [sides[0][down] for down in rows],
        [(*sides[1][across], captions.measure(name)) for across in columns for name in names],
        entries,
        " ".join(note),
    )


def estimate_text(mean: float, error: float | None, form: str) -> str:
    """An estimate with its standard error in brackets, as far as they are known."""
    return "" if pd.isna(mean) else f"{mean:{form}}" + ("" if pd.isna(error) else f" ({error:{form}})")


def is_valid(summary: pd.DataFrame, tolerance: float) -> pd.Series:
    """Held; or undecided, with estimates within the tolerance even if every failure had an FDP of 1."""
    rate, done, failed = summary[["fdr", "findings_fdr"]].max(axis=1), summary["completed"], summary["failed"]
    plausible = (rate * done + failed) / (done + failed) <= summary["target_fdr"] + tolerance
    return (summary["verdict"] == HELD) | ((summary["verdict"] == UNDECIDED) & plausible)


def _nested(headings: dict[Any, Heading]) -> list[Any]:
    """Combinations of values, grouped by their first, then by their second, in order of appearance."""
    order: dict[Any, int] = {}
    for values in headings:
        for depth in range(len(values)):
            order.setdefault(values[: depth + 1], len(order))
    return sorted(headings, key=lambda values: [order[values[: depth + 1]] for depth in range(len(values))])
