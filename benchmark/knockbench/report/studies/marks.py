"""What every table and figure must say of a cell, and which cells may be called the best."""

from collections.abc import Iterable

import pandas as pd

from knockbench.report.studies.dimensions import grouped, setting_keys
from knockbench.study.scoring.metrics import measure
from knockbench.study.scoring.summary import Summaries
from knockbench.study.scoring.verdicts import HELD, UNDECIDED, VIOLATED

VERDICT_MARKS = {VIOLATED: "†", UNDECIDED: "?"}
_MEANINGS = {
    "†": "Violated: the FDR is above its target",
    "?": "Undecided: too few replications to tell whether the FDR is held",
    "!": "Replications failed, and are left out",
    "§": "Replications were skipped, and are left out",
    "¶": "Replications are not yet computed",
    "‡": "On fewer data sets than other methods",
    "g": "Scored by groups, so not comparable with scores by variables or by other groups",
}


def data_marks(result: Summaries) -> pd.Series:
    """For each cell, the marks of all that makes its estimates less comparable."""
    summary = result.summary
    applies = pd.DataFrame(
        {
            "!": summary["failed"] > 0,
            "§": summary["skipped"] > 0,
            "¶": summary["replications"] < result.wanted,
        }
    )
    applies["‡"] = result.comparisons["fewer"] & ~applies.any(axis=1)
    applies["g"] = summary["grouped"]
    return pd.Series(["".join(applies.columns[row]) for row in applies.to_numpy()], summary.index)


def explained(marks: Iterable[str]) -> list[str]:
    """A sentence for each mark that is used."""
    used = "".join(marks)
    return [f"{mark}\N{NO-BREAK SPACE}{meaning}." for mark, meaning in _MEANINGS.items() if mark in used]


def is_best(result: Summaries, cells: pd.DataFrame, name: str, digits: int) -> pd.Series:
    """Which of some cells have the highest value of a measure in their contest, as it is printed.

    A cell can win only if its FDR is held, and it lost no data set that another completed. There is no
    winner without a rival, or at a value within two standard errors of 0, or below an undecided cell that
    was given fewer data sets: more replications must not buy a win.
    """
    standing, contests = result.comparisons.loc[cells.index], result.comparisons["contest"]
    printed = cells[name].map(lambda value: float(f"{value:.{digits}f}"))
    eligible = printed.where((cells["verdict"] == HELD) & ~standing["lost"])
    contested = printed.groupby(contests).transform("count") > 1
    above_zero = (printed > 0) & (cells[name] > 2 * cells[f"{name}_se"])
    short_of_data = (cells["verdict"] == UNDECIDED) & standing["fewer"] & ~standing["lost"]
    highest = eligible.mask(short_of_data, printed).groupby(contests).transform("max")
    return contested & above_zero & (eligible == highest)


def equally_replicated(result: Summaries, cells: pd.DataFrame) -> bool:
    """Whether the methods have equal replications in each setting, so that their verdicts can be counted."""
    ran = cells[cells["completed"] > 0]
    return bool((ran["replications"].groupby(result.comparisons["setting"]).nunique() <= 1).all())


def remarks(result: Summaries, cells: pd.DataFrame, measures: Iterable[str] = ()) -> list[str]:
    """Sentences for a reader of these cells: their scenarios' and measures' notes, and idle settings."""
    scenarios = cells.drop_duplicates("scenario").set_index("scenario")
    labels = scenarios["scenario_label"]
    labels = labels.mask(labels.duplicated(keep=False), labels + " (" + scenarios["scenario_settings"] + ")")
    notes = labels.index.to_series().map(result.record["scenario_notes"])
    sentences = [
        note if len(own) == len(labels) else f"{', '.join(labels[own.index])}: {note}"
        for note, own in notes.groupby(notes, sort=False)
    ]
    sentences += [measure(name).note for name in measures if measure(name).note]
    return sentences + [f"{key} changed no result." for key in _idle_settings(result, cells)]


def _idle_settings(result: Summaries, cells: pd.DataFrame) -> list[str]:
    """The swept settings of methods at whose values all estimates are equal, which only a run can show."""
    idle, keys = [], ["scenario", "method", *setting_keys(result.summary, result.record)]
    for axis in (axis for axis in result.record["axes"] if axis.startswith("method.")):
        rows = cells[cells["varied"] == axis] if axis in result.record["vary"] else cells
        own = [name for name in set(rows["method"]) if axis.startswith(f"method.{name}.")]
        rows = rows[rows["method"].isin(own) & (rows["selected"] > 0)]
        others = [key for key in keys if key != ("vary" if axis in result.record["vary"] else axis)]
        series = [each for each in grouped(rows, others) if len(each) > 1] if len(rows) else []
        estimates = ["fdr", "power", "selected", "resolution", *result.record["metrics"]]
        if series and all(len(each.drop_duplicates(estimates)) == 1 for each in series):
            idle.append(axis)
    return idle
