"""The tables for a paper: methods by settings, and power at equal realised FDR."""

import math
from typing import Any

import pandas as pd

from knockbench.checks import check_between, check_count
from knockbench.errors import InputError, unknown
from knockbench.report.studies import marks, typesetting
from knockbench.report.studies.captions import PaperCaptions, number
from knockbench.report.studies.dimensions import chosen_measures, places, setting_keys, sides, tradeoff_keys
from knockbench.report.studies.table import Entry, Table, estimate, interval
from knockbench.study.scoring.metrics import OPTIONAL, RATES, measure
from knockbench.study.scoring.summary import Summaries

Layout = tuple[list[str], list[str]]  # the keys of the rows, and those of the columns
Entries = dict[int, dict[str, Entry]]  # by cell, and by the heading of a column


def check_table(cells: pd.DataFrame, record: dict[str, Any], options: dict[str, Any]) -> None:
    """Refuse `table` keys that cannot work."""
    check_count("table.digits", options["digits"], 0)
    check_between("table.width, in inches,", options["width"], 2, 100, closed=True)
    if options["fdr"] is not None:
        check_between("table.fdr", options["fdr"], 0, 1)
    if options["reference"] not in (None, *cells["method"]):
        raise unknown("method for table.reference:", options["reference"], cells["method"])
    chosen_measures(record, options["measures"])
    _layouts(cells, record, options)


def paper_table(result: Summaries, options: dict[str, Any]) -> Table:
    """The table that a study's `table` keys describe."""
    summary, captions = result.summary, PaperCaptions(result, result.record["figure"])
    check_table(summary, result.record, options)
    names = chosen_measures(result.record, options["measures"], summary["sets"].any())
    titles = _distinct([captions.measure(name) for name in names])
    judged = next((name for name in names if name in ("fdr", "findings_fdr")), names[0])
    verdict_marks, data_marks = (
        summary["verdict"].map(marks.VERDICT_MARKS).fillna(""),
        marks.data_marks(result),
    )
    references = _references(result, options["reference"])

    entries: Entries = {cell: {} for cell in summary.index}
    for name, title in zip(names, titles, strict=True):
        digits = {cell: digits_for(name, mean, options["digits"]) for cell, mean in summary[name].items()}
        best = marks.is_best(result, summary, name, max(digits.values())) & measure(name).larger_is_better
        for cell, mean, error in summary[[name, f"{name}_se"]].itertuples():
            entry = estimate(mean, error, digits[cell])
            if cell in references:
                other = references[cell]
                mean, error, _ = (
                    (math.nan, math.nan, 0) if other is None else result.paired(name, cell, other)
                )
                entry = estimate(mean, error, digits[cell], "+")
            shown = data_marks[cell] if name == judged or not math.isnan(mean) else ""
            shown = verdict_marks[cell] * (name == judged) + shown
            entries[cell][title] = entry._replace(bold=bool(best[cell]), marks=shown)

    note = [] if summary["target_fdr"].nunique() > 1 else [f"The target FDR is {summary['target_fdr'][0]:g}."]
    note += _replications(summary["completed"], entries)
    note.append("Monte Carlo standard errors are in brackets.")
    if options["reference"] is not None:
        note.append(
            f"Signed entries are paired differences from {captions.methods[options['reference']]}, "
            "on the data sets that both methods completed; their marks concern the method itself."
        )
    if any(entry.bold for row in entries.values() for entry in row.values()):
        note.append(
            f"Bold: the best of the methods whose FDR is held (at most {result.record['tolerance']:g} above "
            "its target, with 95% confidence)"
            + (", leaving out any that failed or skipped." if result.comparisons["lost"].any() else ".")
        )
    note += marks.explained([*verdict_marks, *data_marks]) + marks.remarks(result, summary, names)
    return _fitted(summary, entries, _layouts(summary, result.record, options), captions, note, options)


def tradeoff_table(result: Summaries, found: pd.DataFrame, options: dict[str, Any]) -> Table:
    """The table of `found`, each method's power at one realised FDR."""
    if not len(found):
        raise InputError("power at equal FDR needs true variables, and a sweep such as fdr=0.05,0.1,0.2,0.4")
    captions, digits = PaperCaptions(result, result.record["figure"]), options["digits"]
    cells, level, other = (
        result.summary.loc[found.index],
        found["realised_fdr"].iloc[0],
        found["other"].iloc[0],
    )
    keys = tradeoff_keys(result.summary, result.record)
    curves = [key for key in result.keys if key != "target_fdr"]
    data_marks = marks.data_marks(result).groupby(places(result.summary, curves)).transform("sum")
    entries: Entries = {}
    for row in found.itertuples():
        power = interval(row.power, row.power_low, row.power_high, digits)
        difference = interval(row.difference, row.difference_low, row.difference_high, digits, "+")
        reached = dict.fromkeys(f"{fdr:.{digits}f}" for fdr in (row.lowest_fdr, row.highest_fdr))
        entries[row.Index] = {
            "Power": power._replace(marks="".join(dict.fromkeys(data_marks[row.Index]))),
            "Difference": Entry("") if row.method == row.other else difference,
            "FDRs reached": Entry("\N{EN DASH}".join(reached) if row.replications else "\N{EN DASH}"),
        }
    note = [
        f"Power at a realised FDR of {number(level)}, interpolated between the targets that were run.",
        f"Differences are from {captions.methods[other]}, on the data sets that both methods completed.",
        "Brackets hold 95% intervals from a paired bootstrap of the data sets.",
        *_replications(found["replications"], entries),
        *(["A dash: the targets do not reach that FDR."] if found["power"].isna().any() else []),
        *marks.explained(data_marks[found.index]),
        *marks.remarks(result, cells),
    ]
    rows = [*(key for key in keys if places(cells, [key]).any()), "method"]
    return _fitted(cells, entries, [(rows, [])], captions, note, options, keys)


def digits_for(name: str, mean: float, digits: int) -> int:
    """The digits after the point. A time or a user's metric gets enough for two significant ones."""
    has_fixed_scale = name in (*RATES, *OPTIONAL, "empty", "selected") or name.startswith("fdp_q")
    if has_fixed_scale or not 1e-12 < abs(mean) < math.inf:
        return digits
    return max(digits, 1 - math.floor(math.log10(abs(mean))))


def _layouts(cells: pd.DataFrame, record: dict[str, Any], options: dict[str, Any]) -> list[Layout]:
    """The layouts to choose from, the best first. A key that varies and is not given joins a free side."""
    keys = ["scenario", "method", *setting_keys(cells, record)]
    constant = [key for key in ("amplitude", "target_fdr") if key not in (*keys, *record["vary"])]
    rows, columns = sides("table", options, [*keys, *constant])
    free = [
        key
        for key in keys
        if key not in (*rows, *columns) and (key == "method" or places(cells, [key]).any())
    ]
    settings = [key for key in free if key != "method"]
    if options["rows"] is None and options["columns"] is None:
        across = [(settings, ["method"])] if settings else []
        return [([*settings[:-1], "method"], settings[-1:]), *across, ([*settings, "method"], [])]
    if options["columns"] is None:
        return [(rows or ["method"], [key for key in free if rows or key != "method"])]
    return [(sorted(free, key=lambda key: key == "method") + rows or ["scenario"], columns)]


def _fitted(
    cells: pd.DataFrame,
    entries: Entries,
    layouts: list[Layout],
    captions: PaperCaptions,
    note: list[str],
    options: dict[str, Any],
    keys: list[str] | None = None,
) -> Table:
    """The table in the layout that splits it least. Its note begins with those `keys` that no heading has."""
    tables, titles = [], list(next(iter(entries.values())))
    for row_keys, column_keys in layouts:
        down, across = places(cells, row_keys), places(cells, column_keys)
        rows, columns = (
            cells.loc[side.drop_duplicates().sort_values().index].to_dict("records")
            for side in (down, across)
        )
        body = [[Entry("")] * (len(columns) * len(titles)) for _ in rows]
        for cell, row, column in zip(cells.index, down, across, strict=True):
            body[row][column * len(titles) : (column + 1) * len(titles)] = entries[cell].values()
        common = [key for key in keys or ["scenario", *captions.keys] if key not in (*row_keys, *column_keys)]
        about = [captions.headings(cells.iloc[0], common) + "."] if common else []
        tables.append(
            Table(
                [captions.key(key) for key in row_keys],
                [tuple(captions.heading(row, key) for key in row_keys) for row in rows],
                [
                    (*(captions.heading(row, key) for key in column_keys), title)
                    for row in columns
                    for title in titles
                ],
                body,
                " ".join([*about, *captions.baseline(cells), *note]),
                width=options["width"],
            )
        )
    return min(tables, key=lambda table: len(typesetting.parts(table))) if len(tables) > 1 else tables[0]


def _replications(counts: pd.Series, entries: Entries) -> list[str]:
    """A sentence with the number of replications. If the cells' numbers differ, they get a column."""
    ran = counts[counts > 0]
    if ran.nunique() <= 1:
        return [f"Replications: {count:,}." for count in ran.unique()]
    for cell, count in counts.items():
        entries[cell]["Runs"] = Entry(f"{count:,}")
    return ["Runs: the replications that were completed."]


def _references(result: Summaries, reference: str | None) -> dict[int, int | None]:
    """For each cell of another method, the reference's cell in its contest, or None if there is none."""
    if reference is None:
        return {}
    contests, is_reference = result.comparisons["contest"], result.summary["method"] == reference
    own = {contest: cell for cell, contest in contests[is_reference].items()}
    return {cell: own.get(contest) for cell, contest in contests[~is_reference].items()}


def _distinct(titles: list[str]) -> list[str]:
    """Headings of which none repeats, even if two measures were given one label."""
    return [title + " " * titles[:place].count(title) for place, title in enumerate(titles)]
