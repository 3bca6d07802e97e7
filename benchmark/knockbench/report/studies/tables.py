"""A study's full tables, one for each scenario, and its lists of failures and warnings."""

import pandas as pd

from knockbench.report.studies import marks
from knockbench.report.studies.captions import Captions, number
from knockbench.report.studies.dimensions import grouped, places
from knockbench.report.studies.paper import digits_for
from knockbench.report.studies.table import Entry, Table, estimate, interval
from knockbench.study.scoring.metrics import measure
from knockbench.study.scoring.summary import Summaries

MOST_METHODS_PAIRED = 4  # with more, the tables compare each with the first; the CSV file has every pair
_OF_SETS = ("findings_fdr", "resolution")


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


def time_measure(result: Summaries) -> str:
    """CPU time, unless the results come from a release that did not keep it."""
    return "cpu_seconds" if result.summary["cpu_seconds"].notna().any() else "seconds"


def summary_tables(result: Summaries) -> list[tuple[Table, pd.Index]]:
    """One table for each scenario, with the rows of the summary that it shows."""
    captions, data_marks, tables = Captions(result), marks.data_marks(result), []
    keys = ["method", *captions.keys]
    for rows in grouped(result.summary, ["scenario"]):
        rows = rows.loc[places(rows, keys).sort_values().index]
        names = ["fdr", "power", *(_OF_SETS if rows["sets"].any() else ()), *result.record["metrics"]]
        digits = dict.fromkeys(names, 3) | {"empty": 2, "selected": 1, time_measure(result): 2}
        counts = {"completed": "Done", "failed": "Failed"} | (
            {"skipped": "Skipped"} if rows["skipped"].any() else {}
        )
        records = rows.to_dict("records")
        entries = [
            [
                *(
                    estimate(row[name], row[f"{name}_se"], digits_for(name, row[name], digits[name]))
                    for name in digits
                ),
                *(Entry(f"{row[name]:,}", marks=data_marks[cell] * (name == "completed")) for name in counts),
                _verdict(row),
            ]
            for cell, row in zip(rows.index, records, strict=True)
        ]
        note = [*captions.baseline(rows), *marks.explained(data_marks[rows.index])]
        note += _shortfalls(rows, captions, result.record["replications"])
        titles = [*(measure(name).title for name in digits), *counts.values(), "Verdict"]
        table = Table(
            [captions.key(key) for key in keys],
            [(captions.methods[row["method"]], *_setting(captions, row)) for row in records],
            [(title,) for title in titles],
            entries,
            " ".join([*note, *marks.remarks(result, rows, names)]),
            _title(captions, rows),
            result.record["table"]["width"],
        )
        tables.append((table, rows.index))
    return tables


def difference_tables(result: Summaries) -> list[Table]:
    """The paired differences, one table for each scenario."""
    captions, reference, tables = Captions(result), result.record["table"]["reference"], []
    for rows in grouped(result.summary, ["scenario"]):
        pairs = result.differences[result.differences["scenario"] == rows["scenario"].iloc[0]]
        if len(pairs) and (reference or rows["method"].nunique() > MOST_METHODS_PAIRED):
            kept = pairs["other"] == reference if reference else pairs["method"] == pairs["method"].iloc[0]
            pairs = pairs[kept | pairs["setting"].notna()]
        if not len(pairs):
            continue
        pairs = pairs.assign(pair=[_pair(pair, captions) for pair in pairs.to_dict("records")])
        records = pairs.loc[places(pairs, ["pair", *captions.keys]).sort_values().index].to_dict("records")
        names = ["power", "fdr", *(_OF_SETS if rows["sets"].any() else ()), *result.record["metrics"]]
        counts = ["pairs", *(name for name in ("failed", "skipped") if pairs[name].any())]
        note = ["Each pair is one data set that both methods completed."]
        if (
            result.comparisons.loc[rows.index[rows["completed"] > 0]]
            .groupby("setting")["contest"]
            .nunique()
            .max()
            > 1
        ):
            note.append("Methods that are scored in different units, such as groups, are not compared.")
        table = Table(
            ["Difference", *map(captions.key, captions.keys)],
            [(pair["pair"], *_setting(captions, pair)) for pair in records],
            [*((measure(name).title,) for name in names), *((name.capitalize(),) for name in counts)],
            [
                [*(_interval(pair, name) for name in names), *(Entry(f"{pair[name]:,}") for name in counts)]
                for pair in records
            ],
            " ".join([*note, *marks.remarks(result, rows, names)]),
            f"{_title(captions, rows)}: paired differences, with 95% intervals",
            result.record["table"]["width"],
        )
        tables.append(table)
    return tables


def failures(result: Summaries) -> pd.DataFrame:
    """Each distinct failure, with how often it happened and where it first did, indexed by that cell."""
    failed = result.replicates[result.replicates["error"].notna()]
    cause = ["scenario", "method", "error"]
    counted = failed.assign(count=failed.groupby(cause)["replicate"].transform("size"))
    return counted.drop_duplicates(cause)[[*result.keys, "error", "count", "replicate"]]


def plugin_warnings(result: Summaries) -> pd.DataFrame:
    """Each method's distinct warnings, with the number of replications that gave each.

    Numbers do not distinguish.
    """
    repeats = pd.Series([cell["key"] for cell in result.record["cells"]]).duplicated()  # in a sweep
    rows = result.replicates[~repeats.to_numpy()[result.replicates.index]]
    warned = rows[["method", "warnings"]].dropna().reset_index(drop=True)
    lines = warned.assign(warning=warned["warnings"].map(str.splitlines)).explode("warning").reset_index()
    lines["kind"] = _without_numbers(lines["warning"])
    kinds = lines.groupby(["method", "kind"], sort=False).agg(
        warning=("warning", "first"), count=("index", "nunique")
    )
    return kinds.reset_index().drop(columns="kind").sort_values("count", ascending=False, kind="stable")


def _shortfalls(rows: pd.DataFrame, captions: Captions, replications: int) -> list[str]:
    """Sentences on why a scenario's cells have fewer results than the study's `replications`."""
    skips = rows[rows["skipped"] > 0]
    skips = skips.assign(reason=_without_numbers(skips["note"])).drop_duplicates(["method", "reason"])
    sentences = [
        f"{captions.methods[row.method]} was skipped: {row.note.rstrip('.')}." for row in skips.itertuples()
    ]
    for cap, capped in rows[rows["planned"] < replications].groupby("planned"):
        names = ", ".join(capped["method"].drop_duplicates().map(captions.methods))
        sentences.append(
            f"{'Every method' if len(capped) == len(rows) else names}: capped at {cap} replications."
        )
    return sentences


def _without_numbers(messages: pd.Series) -> pd.Series:
    return messages.astype(str).str.replace(r"\d[\d.e+-]*", "", regex=True)


def _setting(captions: Captions, row: dict) -> list[str]:
    """A row's headings. The last has a column of its own, whose heading names its key."""
    last = [key for key in captions.keys[-1:] if key != "vary"]
    return [number(row[key]) if key in last else captions.heading(row, key) for key in captions.keys]


def _title(captions: Captions, rows: pd.DataFrame) -> str:
    target = f", target FDR {rows['target_fdr'].iloc[0]:g}" if rows["target_fdr"].nunique() == 1 else ""
    return captions.heading(rows.iloc[0], "scenario") + target


def _verdict(row: dict) -> Entry:
    if not row["completed"]:
        return Entry("failed" if row["failed"] else "skipped" if row["skipped"] else "not run")
    return Entry(
        row["verdict"], "" if pd.isna(row["needed"]) else f"({row['needed']:,})", row["verdict"] == "violated"
    )


def _pair(pair: dict, captions: Captions) -> str:
    method = captions.methods[pair["method"]]
    if pd.isna(pair["setting"]):
        return f"{method} minus {captions.methods[pair['other']]}"
    setting = pair["setting"].removeprefix(f"method.{pair['method']}.")
    return f"{method} minus itself at {setting}={number(pair['other_value'])}"


def _interval(pair: dict, name: str) -> Entry:
    mean, low, high = (pair[f"{name}_{part}"] for part in ("difference", "low", "high"))
    return interval(mean, low, high, digits_for(name, mean, 3), "+")
