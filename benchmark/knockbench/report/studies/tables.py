"""A study's full tables, one for each scenario and sweep point, for a terminal, Markdown or LaTeX."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from knockbench.report.studies.captions import Captions, number, swept
from knockbench.report.studies.markup import flat, latex, markdown
from knockbench.report.studies.paper import estimate_text
from knockbench.study.scoring.metrics import measure
from knockbench.study.scoring.summary import Summaries

MOST_METHODS_PAIRED = 4  # with more, the tables compare each with the first; the CSV file has every pair
_TEXT = ("Method", "Minus", "Verdict")
_OF_SETS = ("findings_fdr", "resolution")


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


def verdict_rule(result: Summaries) -> str:
    """What the columns mean."""
    rule = (
        "Monte Carlo standard errors are in brackets. None: the chance of selecting nothing. "
        f"Held: the FDR is at most {result.record['tolerance']:g} above its target. Violated: it is above "
        "its target. Either has 95% confidence over all cells together. An undecided cell shows how many "
        "replications would settle it."
    )
    if result.summary["sets"].any():
        rule += (
            " Findings are single variables and sets together, and a verdict covers both FDRs. Resolution is "
            "the power when a true finding counts 1 / its size."
        )
    if result.failed:
        rule += " Failures are left out of the estimates, but held supposes that each had an FDP of 1."
    return rule


def summary_tables(result: Summaries, by_name: bool = False) -> list[TextTable]:
    """One table for each scenario and sweep point. Methods go by their labels, or `by_name`."""
    summary, captions = result.summary, Captions(result)
    shown = {name: name if by_name else label for name, label in captions.labels.items()}
    text = pd.DataFrame(_summary_row(row, shown[row["method"]], result) for row in summary.to_dict("records"))
    tables = []
    for heading, rows in captions.panels(swept(summary)):
        methods = rows.drop_duplicates("method")
        notes = [
            f"{shown[row.method]}: {captions.methods[row.method] if by_name else row.settings}"
            for row in methods.itertuples()
            if row.settings or (row.oracle and by_name)
        ]
        skips = rows[rows["skipped"] > 0].drop_duplicates(["method", "note"])
        notes += [f"{shown[row.method]} was skipped: {row.note}" for row in skips.itertuples()]
        notes += [f"{shown[name]} is scored by groups" for name in rows["method"][rows["grouped"]].unique()]
        for cap, capped in methods[methods["planned"] < result.record["replications"]].groupby("planned"):
            who = "Every method" if len(capped) == len(methods) else ", ".join(capped["method"].map(shown))
            notes.append(f"{who}: capped at {cap} replications")
        first = rows.iloc[0]
        heading = f"{first['scenario']}: {heading}" if by_name else heading
        target = "" if "target_fdr" in swept(summary) else f", target FDR {first['target_fdr']:g}"
        unused = [] if rows["sets"].any() else [measure(name).title for name in _OF_SETS]
        tables.append(TextTable(heading + target, text.loc[rows.index].drop(columns=unused), notes))
    return tables


def difference_tables(result: Summaries) -> list[TextTable]:
    """The paired differences, one table for each scenario and sweep point."""
    captions, by = Captions(result), ["scenario", *swept(result.summary)]
    tables = []
    for heading, rows in captions.panels(by[1:]):
        pairs = result.differences[(result.differences[by] == rows.iloc[0][by]).all(axis=1)]
        if len(pairs) and rows["method"].nunique() > MOST_METHODS_PAIRED:
            pairs = pairs[(pairs["method"] == pairs["method"].iloc[0]) | pairs["setting"].notna()]
        names = ["power", "fdr", *(_OF_SETS if rows["sets"].any() else ()), *result.record["metrics"]]
        body = pd.DataFrame(
            {
                "Method": captions.labels[pair["method"]],
                "Minus": _other(pair, captions),
                "Amplitude": number(pair["amplitude"]),
                **{measure(name).title: _interval(pair, name) for name in names},
                "Pairs": str(pair["pairs"]),
                "Failed": str(pair["failed"]),
            }
            for _, same in pairs.groupby(["method", "other"], sort=False)
            for pair in same.to_dict("records")
        )
        if len(body):
            tables.append(TextTable(f"{heading}: paired differences, with 95% intervals", body, []))
    return tables


def failures(result: Summaries) -> pd.DataFrame:
    """Each distinct failure, with how often it happened and the first place where it did."""
    failed = result.replicates[result.replicates["error"].notna()]
    cause = ["scenario", "method", "error"]
    counted = failed.assign(count=failed.groupby(cause)["replicate"].transform("size"))
    return counted.drop_duplicates(cause)[[*cause, "count", "amplitude", "replicate"]]


def plugin_warnings(result: Summaries) -> pd.DataFrame:
    """Each method's distinct warnings, with the number of replications that gave each.

    Numbers do not distinguish.
    """
    repeats = pd.Series([cell["key"] for cell in result.record["cells"]]).duplicated()  # in a sweep
    rows = result.replicates[~repeats.to_numpy()[result.replicates.index]]
    warned = rows[["method", "warnings"]].dropna().reset_index(drop=True)
    lines = warned.assign(warning=warned["warnings"].map(str.splitlines)).explode("warning").reset_index()
    lines["kind"] = lines["warning"].astype(str).str.replace(r"\d[\d.e+-]*", "", regex=True)
    kinds = lines.groupby(["method", "kind"], sort=False).agg(
        warning=("warning", "first"), count=("index", "nunique")
    )
    return kinds.reset_index().drop(columns="kind").sort_values("count", ascending=False, kind="stable")


def as_terminal(table: TextTable) -> str:
    """A table for a fixed-width font."""
    lines = ["  ".join(row).rstrip() for row in _padded(table, [[*table.body], *table.body.to_numpy()])]
    return "\n".join(map(flat, [table.heading, *lines, *table.notes]))


def as_markdown(table: TextTable) -> str:
    """A table in GitHub's Markdown."""
    rule = [":--" if is_text else "--:" for is_text in table.is_text]
    rows = [[*map(markdown, table.body)], rule, *table.body.map(markdown).to_numpy()]
    lines = [f"| {' | '.join(row)} |" for row in _padded(table, rows)]
    notes = ["", *(f"- {markdown(note)}" for note in table.notes)] if table.notes else []
    return "\n".join([f"## {markdown(table.heading)}", "", *lines, *notes, ""])


def as_latex(table: TextTable) -> str:
    """A table that needs only the package booktabs. Each method heads its rows, so that they fit a page."""
    names = [name for name in ("Method", "Minus") if name in table.body]
    body = table.body.drop(columns=[*names, "Selected"], errors="ignore")

    def line(row: list[str]) -> str:
        return " & ".join(map(latex, row)) + r" \\"

    caption = " ".join(latex(sentence) + "." for sentence in [table.heading, *table.notes])
    columns = "".join("l" if name in _TEXT else "r" for name in body)
    rows = []
    for methods, own in body.groupby([table.body[name] for name in names], sort=False):
        subject = latex(" minus ".join(methods))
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


def _summary_row(row: dict, method: str, result: Summaries) -> dict[str, str]:
    def shown(name: str, form: str = ".3f") -> str:
        return estimate_text(row[name], row[f"{name}_se"], form)

    absent = "failed" if row["failed"] else "skipped" if row["skipped"] else "not run"
    verdict = row["verdict"] if row["completed"] else absent
    return {
        "Method": method,
        "Amplitude": number(row["amplitude"]),
        "FDR": shown("fdr"),
        "Power": shown("power"),
        **{measure(name).title: shown(name) if row["sets"] else "" for name in _OF_SETS},
        **{measure(name).title: shown(name) for name in result.record["metrics"]},
        "None": shown("empty", ".2f"),
        "Selected": estimate_text(row["selected"], None, ".1f"),
        "Seconds": shown("seconds"),
        "Done": str(row["completed"]),
        "Failed": str(row["failed"]),
        "Verdict": verdict if pd.isna(row["needed"]) else f"{verdict} ({row['needed']:,})",
    }


def _other(pair: dict, captions: Captions) -> str:
    if pd.isna(pair["setting"]):
        return captions.labels[pair["other"]]
    setting = pair["setting"].removeprefix(f"method.{pair['method']}.")
    return f"itself at {setting}={number(pair['other_value'])}"


def _interval(pair: dict, name: str) -> str:
    mean, low, high = (pair[f"{name}_{part}"] for part in ("difference", "low", "high"))
    return "" if pd.isna(mean) else f"{mean:z.3f}" + ("" if pd.isna(low) else f" ({low:z.3f}, {high:z.3f})")


def _padded(table: TextTable, rows: list[list[str]]) -> Iterator[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        entries = zip(row, widths, table.is_text, strict=True)
        yield [entry.ljust(width) if is_text else entry.rjust(width) for entry, width, is_text in entries]
