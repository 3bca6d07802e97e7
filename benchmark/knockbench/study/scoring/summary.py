"""From stored results to tables: one row a replication, one a cell, and one for each pair of methods."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from knockbench.arrays import FloatArray
from knockbench.config.specs import FIGURE, TABLE
from knockbench.study.scoring import metrics, precision
from knockbench.study.scoring.comparisons import comparisons
from knockbench.study.scoring.differences import differences
from knockbench.study.scoring.verdicts import judge_both
from knockbench.study.store.database import Store, open_store
from knockbench.study.store.provenance import PACKAGE, inputs_of
from knockbench.study.store.records import DONE, FAILED, SKIPPED

_PER_REPLICATION = {"fdr": "fdp", "findings_fdr": "findings_fdp"}


@dataclass(frozen=True, repr=False)
class Summaries:
    """A study's results as data frames. `replicates` is indexed by the row of `summary`."""

    record: dict[str, Any]
    folder: Path
    summary: pd.DataFrame
    replicates: pd.DataFrame
    differences: pd.DataFrame
    versions: dict[str, str]
    wanted: list[int]  # each cell's replications, after any cap and the rule for `precision`
    notes: list[str]  # what a reader must know before trusting the numbers
    values: list[dict[str, np.ndarray]]  # for each cell, its `replicate` numbers and each measure in them
    comparisons: pd.DataFrame  # which cells can be compared, indexed as `summary`

    @property
    def failed(self) -> int:
        """How many replications failed, over all cells."""
        return int(self.summary["failed"].sum())

    @property
    def lacking(self) -> int:
        """How many results are yet to be computed."""
        return sum(self.wanted) - int(self.summary["replications"].sum())

    @property
    def keys(self) -> list[str]:
        """The columns that identify a cell."""
        return cell_keys(self.record)

    def paired(self, name: str, cell: int, other: int) -> tuple[float, float, int]:
        """A measure in one cell less that in another, with its standard error and the number of pairs."""
        first, second = self.values[cell], self.values[other]
        _, left, right = np.intersect1d(first["replicate"], second["replicate"], return_indices=True)
        return metrics.estimate(name, first[name][left], second[name][right])

    def selections(self) -> pd.DataFrame:
        """What each completed replication found, indexed by the row of `summary`.

        `selected`, `truth`, `sets` and `ranking` are positions among the `p` columns. `ranking` has the best
        100, or all if a metric reads it. `signs` go with `selected`, and `true_signs` with `truth`. `ranks`
        are those of the true variables, sorted.
        """
        names = ["p", "selected", "truth", "sets", "ranking", "ranks", "signs", "true_signs"]
        with open_store(self.folder.parent, write=False) as store:
            store.accepted = set(self.record["provenances"])
            rows = [
                [place, *(cell[key] for key in self.keys), replicate, *(lists[name] for name in names)]
                for place, cell in enumerate(self.record["cells"])
                for replicate, lists in store.details(cell["key"], self.wanted[place]).items()
            ]
        return pd.DataFrame(rows, columns=["cell", *self.keys, "replicate", *names]).set_index("cell")


def cell_keys(record: dict[str, Any]) -> list[str]:
    """The columns that identify a cell of a recorded study."""
    varied = ["varied"] if record["vary"] else []
    return ["scenario", "method", "amplitude", "target_fdr", *varied, *record["axes"]]


def _with_defaults(record: dict[str, Any]) -> dict[str, Any]:
    """A record with the defaults of the keys that its release did not have."""
    targets = [cell["target_fdr"] for cell in record["cells"]]
    added = {"fdr": median_low(targets), "vary": [], "baselines": {}, "scenario_notes": {}}
    looks = {"figure": FIGURE | record.get("figure", {}), "table": TABLE | record.get("table", {})}
    return added | record | looks


def summarise(store: Store, record: dict[str, Any], results: Path, notes: list[str]) -> Summaries:
    """The tables of a recorded study, from the store in the folder `results`."""
    record = _with_defaults(record)
    store.accepted = set(record["provenances"])
    cells, keys = record["cells"], cell_keys(record)
    stored = [store.results(cell["key"], cell["planned"]) for cell in cells]
    wanted = [cell["planned"] for cell in cells]
    if record["precision"]:
        wanted = [
            precision.enough(rows, record["precision"], most)
            for rows, most in zip(stored, wanted, strict=True)
        ]
        stored = [rows[rows["replicate"] < most] for rows, most in zip(stored, wanted, strict=True)]
    measured = [_measures(store, record, *each) for each in zip(cells, stored, wanted, strict=True)]

    # Each bound that could give a verdict takes its share of the error rate.
    bounds = {
        cell["key"]: (2 if rows["set_count"].any() else 1)
        * len(precision.looks(record["precision"], cell["planned"]))
        for cell, rows in zip(cells, stored, strict=True)
        if (rows["status"] == DONE).any()
    }
    estimates = pd.DataFrame(
        _estimates(rows, values, cell["target_fdr"], record["tolerance"], sum(bounds.values()))
        for cell, rows, values in zip(cells, stored, measured, strict=True)
    ).astype({"needed": "Int64"})
    frame = pd.DataFrame(cells)
    summary = pd.concat([frame[keys], estimates, frame.drop(columns=["key", "twin", *keys])], axis=1)

    used = {number for rows in stored for number in np.unique(rows["provenance"]).tolist()}
    texts = [
        text for number, text in store.provenances({cell["key"] for cell in cells}).items() if number in used
    ]
    packages = sorted(
        {(source.name, at) for text in texts for source, at in inputs_of(text) if source.kind == PACKAGE}
    )
    versions = {name: ", ".join(at for each, at in packages if each == name) for name, _ in packages}
    shown = [
        "power",
        "fdr",
        *(["resolution", "findings_fdr"] if summary["sets"].any() else []),
        *record["metrics"],
    ]
    return Summaries(
        record,
        results / record["name"],
        summary,
        _replicates(frame[keys], stored, measured, record["metrics"]),
        differences(cells, keys, stored, measured, shown, record["table"]["reference"]),
        versions,
        wanted,
        notes,
        [{"replicate": rows["replicate"]} | each for rows, each in zip(stored, measured, strict=True)],
        comparisons(cells, keys, stored),
    )


def _measures(
    store: Store, record: dict[str, Any], cell: dict[str, Any], rows: np.ndarray, wanted: int
) -> dict[str, FloatArray]:
    """Each measure's value in each of a cell's replications."""
    counted = metrics.counted_measures(rows, cell["target_fdr"])
    values = {name: counted[name] for name in metrics.STANDARD}
    answers = {}
    if any(metrics.measure(name).of_answer for name in record["metrics"]):
        twins = store.details(cell["twin"], wanted) if cell["twin"] else {}
        for replicate, lists in store.details(cell["key"], wanted).items():
            answers[replicate] = metrics.Answer(lists, cell["target_fdr"], twins.get(replicate))
    for name in record["metrics"]:
        if name in counted or metrics.is_quantile(name):
            values[name] = counted.get(name, counted["fdr"])
            continue
        if of_answer := metrics.measure(name).of_answer:
            known = {replicate: of_answer(answer) for replicate, answer in answers.items()}
        else:
            known = store.measures(record["name"], name, cell["key"])
        found = [known.get(replicate, np.nan) for replicate in rows["replicate"].tolist()]
        values[name] = np.where(rows["status"] == DONE, found, np.nan)
    return values


def _estimates(
    rows: np.ndarray, measures: dict[str, FloatArray], target: float, tolerance: float, bounds: int
) -> dict[str, Any]:
    done, skipped = rows["status"] == DONE, rows["status"] == SKIPPED
    row: dict[str, Any] = {"replications": len(rows), "failed": int((rows["status"] == FAILED).sum())}
    for name, values in measures.items():
        row[name], row[f"{name}_se"], _ = metrics.estimate(name, values)
    fdps = measures["fdr"][~skipped], measures["findings_fdr"][~skipped]
    return (
        row
        | judge_both(*fdps, target, tolerance, bounds)
        | {
            "completed": int(done.sum()),
            "skipped": int(skipped.sum()),
            "note": rows["message"][skipped][0] if skipped.any() else None,
            "grouped": bool(rows["grouped"].any()),
            "sets": bool(rows["set_count"].any()),
            "warned": int(np.count_nonzero(rows["warnings"] != "")),
        }
    )


def _replicates(
    places: pd.DataFrame, stored: list[np.ndarray], measured: list[dict[str, FloatArray]], extra: list[str]
) -> pd.DataFrame:
    def column(source: list[Any], name: str) -> np.ndarray:
        return np.concatenate([each[name] for each in source])

    status, message, warned = (column(stored, name) for name in ("status", "message", "warnings"))
    table = places.take(np.repeat(places.index, [len(rows) for rows in stored]))
    table["replicate"] = column(stored, "replicate")
    for name, source in (("selected", "discoveries"), ("true_positives", "true_discoveries")):
        table[name] = pd.arrays.IntegerArray(column(stored, source), status != DONE)
    for name in ("fdr", "power", *metrics.TIMES, "findings_fdr", "resolution", *extra):
        if not metrics.is_quantile(name):
            table[_PER_REPLICATION.get(name, name)] = column(measured, name)
    for name, kind in (("error", FAILED), ("skipped", SKIPPED)):
        table[name] = np.where(status == kind, message, np.array(None))
    table["warnings"] = np.where(warned != "", warned, np.array(None))
    return table
