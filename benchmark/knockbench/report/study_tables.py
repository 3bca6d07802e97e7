"""A study's tables as text, and that text laid out for a terminal, Markdown or LaTeX."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from knockbench.report.captions import method_captions, method_labels, number, panels, swept
from knockbench.study.summary import StudyResult

MOST_METHODS_PAIRED = 4  # with more, the tables compare each with the first; the CSV file has every pair
_TEXT = ("Method", "Minus", "Verdict")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


@dataclass(frozen=True)
class TextTable:
    """A table whose entries are all plain text. Its index is the row of the frame that it came from."""

    heading: str
    body: pd.DataFrame
    notes: list[str]

    @property
    def is_text(self) -> list[bool]:
        """Which columns align to the left."""
        return [name in _TEXT for name in self.body]


def verdict_rule(result: StudyResult) -> str:
    """What the columns mean."""
    return (
        "Monte Carlo standard errors are in brackets. None: the chance of selecting nothing. "
        f"Held: the FDR is at most {result.record['tolerance']:g} above its target. Violated: it is above "
        "its target. Either has 95% confidence over all cells together. An undecided cell shows how many "
        "replications would settle it."
    )


def summary_tables(result: StudyResult, by_name: bool = False) -> list[TextTable]:
    """One table for each scenario and sweep point. Methods go by their labels, or `by_name`."""
    summary = result.summary
    labels, captions = method_labels(summary), method_captions(summary)
    shown = {name: name if by_name else label for name, label in labels.items()}
    text = pd.DataFrame(_summary_row(row, shown[row.method]) for row in summary.itertuples())
    tables = []
    for heading, rows in panels(summary, swept(summary)):
        methods = rows.drop_duplicates("method")
        notes = [
            f"{shown[row.method]}: {captions[row.method] if by_name else row.settings}"
            for row in methods.itertuples()
            if row.settings or (row.oracle and by_name)
        ]
        skips = rows[rows["skipped"] > 0].drop_duplicates(["method", "note"])
        notes += [f"{shown[row.method]} was skipped: {row.note}" for row in skips.itertuples()]
        notes += [f"{shown[name]} is scored by groups" for name in rows["method"][rows["grouped"]].unique()]
        capped = methods[methods["planned"] < result.record["replications"]]
        notes += [
            f"{shown[row.method]} is capped at {row.planned} replications" for row in capped.itertuples()
        ]
        first = rows.iloc[0]
        heading = f"{first['scenario']}: {heading}" if by_name else heading
        target = "" if "target_fdr" in swept(summary) else f", target FDR {first['target_fdr']:g}"
        tables.append(TextTable(heading + target, text.loc[rows.index], notes))
    return tables


def difference_tables(result: StudyResult) -> list[TextTable]:
    """The paired differences, one table for each scenario and sweep point."""
    labels, by = method_labels(result.summary), ["scenario", *swept(result.summary)]
    tables = []
    for heading, rows in panels(result.summary, by[1:]):
        pairs = result.differences[(result.differences[by] == rows.iloc[0][by]).all(axis=1)]
        if len(pairs) and rows["method"].nunique() > MOST_METHODS_PAIRED:
            pairs = pairs[pairs["method"] == pairs["method"].iloc[0]]
        body = pd.DataFrame(
            {
                "Method": labels[pair.method],
                "Minus": labels[pair.other],
                "Amplitude": number(pair.amplitude),
                "Power": _interval(pair.power_difference, pair.power_low, pair.power_high),
                "FDR": _interval(pair.fdr_difference, pair.fdr_low, pair.fdr_high),
                "Pairs": str(pair.pairs),
                "Failed": str(pair.failed),
            }
            for _, same in pairs.groupby(["method", "other"], sort=False)
            for pair in same.itertuples()
        )
        if len(body):
            tables.append(TextTable(f"{heading}: paired differences, with 95% intervals", body, []))
    return tables


def failures(result: StudyResult) -> pd.DataFrame:
    """Each distinct failure, with how often it happened and the first place where it did."""
    failed = result.replicates[result.replicates["error"].notna()]
    cause = ["scenario", "method", "error"]
    counted = failed.assign(count=failed.groupby(cause)["replicate"].transform("size"))
    return counted.drop_duplicates(cause)[[*cause, "count", "amplitude", "replicate"]]


def as_terminal(table: TextTable) -> str:
    """A table for a fixed-width font."""
    lines = ["  ".join(row).rstrip() for row in _padded(table, [[*table.body], *table.body.to_numpy()])]
    return "\n".join(map(_flat, [table.heading, *lines, *table.notes]))


def as_markdown(table: TextTable) -> str:
    """A table in GitHub's Markdown."""
    rule = [":--" if is_text else "--:" for is_text in table.is_text]
    rows = [[*table.body], rule, *table.body.map(_markdown).to_numpy()]
    lines = [f"| {' | '.join(row)} |" for row in _padded(table, rows)]
    notes = "".join(f"\n- {_markdown(note)}" for note in table.notes)
    return f"## {_markdown(table.heading)}\n\n" + "\n".join(lines) + "\n" + notes + "\n" * bool(notes)


def as_latex(table: TextTable) -> str:
    """A table that needs only the package booktabs. Each method heads its rows, so that they fit a page."""
    names = [name for name in ("Method", "Minus") if name in table.body]
    body = table.body.drop(columns=[*names, "Selected"], errors="ignore")

    def line(row: list[str]) -> str:
        return " & ".join(re.sub(r"(?<![^ (])-(?=\d)", "$-$", _latex(entry)) for entry in row) + r" \\"

    caption = " ".join(_latex(sentence) + "." for sentence in [table.heading, *table.notes])
    columns = "".join("l" if name in _TEXT else "r" for name in body)
    rows = []
    for methods, own in body.groupby([table.body[name] for name in names], sort=False):
        subject = _latex(" minus ".join(methods))
        rows += [r"\midrule", rf"\multicolumn{{{len(columns)}}}{{l}}{{\textit{{{subject}}}}} \\"]
        rows += map(line, own.to_numpy())
    head = [
        r"\begin{table}",
        r"\centering\scriptsize\setlength{\tabcolsep}{2.5pt}",
        rf"\caption{{{caption}}}",
    ]
    head += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line([*body])]
    foot = [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*head, *rows, *foot])


def _summary_row(row: pd.Series, method: str) -> dict[str, str]:
    verdict = (
        row.verdict if row.completed else "failed" if row.failed else "skipped" if row.skipped else "not run"
    )
    return {
        "Method": method,
        "Amplitude": number(row.amplitude),
        "FDR": _estimate(row.fdr, row.fdr_se, ".3f"),
        "Power": _estimate(row.power, row.power_se, ".3f"),
        "None": _estimate(row.empty, row.empty_se, ".2f"),
        "Selected": _estimate(row.selected, None, ".1f"),
        "Seconds": _estimate(row.seconds, row.seconds_se, ".3f"),
        "Done": str(row.completed),
        "Failed": str(row.failed),
        "Verdict": verdict if pd.isna(row.needed) else f"{verdict} ({row.needed:,})",
    }


def _estimate(mean: float, error: float | None, form: str) -> str:
    return "" if pd.isna(mean) else f"{mean:{form}}" + ("" if pd.isna(error) else f" ({error:{form}})")


def _interval(mean: float, low: float, high: float) -> str:
    return "" if pd.isna(mean) else f"{mean:z.3f}" + ("" if pd.isna(low) else f" ({low:z.3f}, {high:z.3f})")


def _padded(table: TextTable, rows: list[list[str]]) -> Iterator[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        entries = zip(row, widths, table.is_text, strict=True)
        yield [entry.ljust(width) if is_text else entry.rjust(width) for entry, width, is_text in entries]


def _flat(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def _markdown(text: str) -> str:
    marks = r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is no mark
    return html.escape(re.sub(marks, r"\\\g<0>", _flat(text)), quote=False)


def _latex(text: str) -> str:
    return _flat(text).translate(str.maketrans(_LATEX))
