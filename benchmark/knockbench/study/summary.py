"""From stored results to tables: one row a replication, one a cell, and one for each pair of methods."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from knockbench.arrays import FloatArray
from knockbench.study.records import DONE, FAILED, SKIPPED
from knockbench.study.store import Store, open_store
from knockbench.study.verdicts import judge

_VERDICT = ("fdr_low", "fdr_high", "verdict", "needed")


@dataclass(frozen=True, repr=False)
class StudyResult:
    """A study's results.

    Attributes
    ----------
    summary, replicates, differences : pandas.DataFrame
        The tables that are saved under these names. `replicates` is indexed by the row of `summary`.
    folder : Path
        Where they are saved.
    """

    record: dict[str, Any]
    folder: Path
    summary: pd.DataFrame
    replicates: pd.DataFrame
    differences: pd.DataFrame
    versions: list[dict[str, str]]

    def __repr__(self) -> str:
        return f"StudyResult({self.record['name']!r}, {len(self.summary)} cells, {self.failed} failed)"

    @property
    def failed(self) -> int:
        """How many replications failed, over all cells."""
        return int(self.summary["failed"].sum())

    @property
    def keys(self) -> list[str]:
        """The columns that identify a cell."""
        return _keys(self.record)

    def selections(self) -> pd.DataFrame:
        """The `selected` and the `truth` positions among the `p` columns of each completed replication."""
        with open_store(self.folder.parent, create=False) as store:
            rows = [
                [place, *(cell[key] for key in self.keys), *row]
                for place, cell in enumerate(self.record["cells"])
                for row in store.positions(cell["key"], self.summary["planned"][place].item())
            ]
        return pd.DataFrame(
            rows, columns=["cell", *self.keys, "replicate", "p", "selected", "truth"]
        ).set_index("cell")


def summarise(store: Store, record: dict[str, Any], results: Path) -> StudyResult:
    """The tables of a recorded study, from the store in the folder `results`."""
    cells, keys = pd.DataFrame(record["cells"]), _keys(record)
    cells["planned"] = cells.get("planned", record["replications"])
    cells["key"] = list(zip(cells["key"], cells["planned"], strict=True))
    stored = {key: store.results(*key) for key in cells["key"]}
    measured = {key: _measures(rows) for key, rows in stored.items()}
    judged = sum((rows["status"] == DONE).any() for rows in stored.values())
    estimates = pd.DataFrame(
        _estimates(stored[key], measured[key], target, record["tolerance"], judged)
        for key, target in zip(cells["key"], cells["target_fdr"], strict=True)
    ).astype({"needed": "Int64"})
    summary = pd.concat([cells[keys], estimates, cells.drop(columns=["key", *keys])], axis=1)

    def column(source: dict[str, Any], name: str) -> np.ndarray:
        return np.concatenate([source[key][name] for key in cells["key"]])

    status, message = column(stored, "status"), column(stored, "message")
    replicates = cells[keys].take(np.repeat(cells.index, summary["replications"]))
    replicates["replicate"] = column(stored, "replicate")
    for name, source in (("selected", "discoveries"), ("true_positives", "true_discoveries")):
        replicates[name] = pd.arrays.IntegerArray(column(stored, source), status != DONE)
    for name in ("fdp", "power", "seconds"):
        replicates[name] = column(measured, name)
    for name, kind in (("error", FAILED), ("skipped", SKIPPED)):
        replicates[name] = np.where(status == kind, message, np.array(None))

    used = set(np.unique(column(stored, "versions")).tolist())
    versions = [each for number, each in store.versions().items() if number in used]
    differences = _differences(record | {"cells": cells.to_dict("records")}, stored, measured)
    return StudyResult(record, results / record["name"], summary, replicates, differences, versions)


def _keys(record: dict[str, Any]) -> list[str]:
    return ["scenario", "method", "amplitude", "target_fdr", *record["axes"]]


def _measures(rows: np.ndarray) -> dict[str, FloatArray]:
    """Each replication's measures: NaN unless it was completed, and power NaN without a true variable."""
    found, true, signals = rows["discoveries"], rows["true_discoveries"], rows["signals"]
    measures = {
        "fdp": (found - true) / np.maximum(found, 1),
        "power": true / np.where(signals > 0, signals, np.nan),
        "selected": found,
        "seconds": rows["seconds"],
        "empty": found == 0,
    }
    done = rows["status"] == DONE
    return {name: np.where(done, values, np.nan) for name, values in measures.items()}


def _mean_and_error(values: FloatArray) -> tuple[float, float, int]:
    """The mean of the values that are there, its standard error, and their number."""
    values = values[~np.isnan(values)]
    n = len(values)
    return values.mean() if n else np.nan, values.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan, n


def _estimates(
    rows: np.ndarray, measures: dict[str, FloatArray], target: float, tolerance: float, cells: int
) -> dict[str, Any]:
    done, skipped = rows["status"] == DONE, rows["status"] == SKIPPED
    row: dict[str, Any] = {"replications": len(rows), "failed": int((rows["status"] == FAILED).sum())}
    for measure, values in measures.items():
        name = "fdr" if measure == "fdp" else measure
        row[name], row[f"{name}_se"], _ = _mean_and_error(values)
    blank = dict.fromkeys(_VERDICT[:2], np.nan) | dict.fromkeys(_VERDICT[2:])
    row |= judge(measures["fdp"][done], target, tolerance, cells) if done.any() else blank
    return row | {
        "completed": int(done.sum()),
        "skipped": int(skipped.sum()),
        "note": rows["message"][skipped][0] if skipped.any() else None,
        "grouped": bool(rows["grouped"].any()),
    }


def _differences(
    record: dict[str, Any], stored: dict[str, np.ndarray], measured: dict[str, dict[str, FloatArray]]
) -> pd.DataFrame:
    """`method` less `other` on the data sets that both completed, with 95% t intervals."""
    shared = [key for key in _keys(record) if key != "method"]
    rivals = defaultdict(list)
    for cell in record["cells"]:
        if (stored[cell["key"]]["status"] == DONE).any():
            rivals[tuple(cell[key] for key in shared)].append((cell["method"], cell["key"]))
    rows = []
    for place, methods in rivals.items():
        for (method, first), (other, second) in combinations(methods, 2):
            _, left, right = np.intersect1d(
                stored[first]["replicate"], stored[second]["replicate"], return_indices=True
            )
            failed = (stored[first]["status"][left] == FAILED) | (stored[second]["status"][right] == FAILED)
            row = [*place, method, other, int(failed.sum())]
            for measure in ("power", "fdp"):
                mean, error, n = _mean_and_error(
                    measured[first][measure][left] - measured[second][measure][right]
                )
                margin = error * stdtrit(n - 1, 0.975)
                row += [mean, error, mean - margin, mean + margin]
            rows.append([*row, n])
    measures = [f"{name}_{part}" for name in ("power", "fdr") for part in ("difference", "se", "low", "high")]
    return pd.DataFrame(rows, columns=[*shared, "method", "other", "failed", *measures, "pairs"])
