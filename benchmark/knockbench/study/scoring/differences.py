"""Paired differences: between methods, and between the values of a method's swept setting."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from knockbench.arrays import FloatArray
from knockbench.study.scoring.comparisons import same_units
from knockbench.study.scoring.metrics import estimate
from knockbench.study.store.records import DONE, FAILED, SKIPPED


def differences(
    cells: list[dict[str, Any]],
    keys: list[str],
    stored: list[np.ndarray],
    measured: list[dict[str, FloatArray]],
    measures: list[str],
    reference: str | None,
) -> pd.DataFrame:
    """`method` less `other` on the data sets that both completed, with 95% t intervals.

    Where a `setting` is named, `other` is the same method with that setting at `other_value`. The method
    `reference` is always the `other`. Cells that count different units, such as groups, make no pair.
    """
    shared = [key for key in keys if key != "method"]
    ran = [place for place, rows in enumerate(stored) if (rows["status"] == DONE).any()]
    rows = []
    for key, first, second in _pairs(cells, keys, ran):
        if not same_units(stored[first], stored[second]):
            continue
        if key == "method" and cells[first]["method"] == reference:
            first, second = second, first
        _, left, right = np.intersect1d(
            stored[first]["replicate"], stored[second]["replicate"], return_indices=True
        )
        statuses = np.stack([stored[first]["status"][left], stored[second]["status"][right]])
        row = [*(cells[first][name] for name in shared), cells[first]["method"], cells[second]["method"]]
        row += [int((statuses == status).any(axis=0).sum()) for status in (FAILED, SKIPPED)]
        used = {}
        for name in measures:
            mean, error, used[name] = estimate(
                name, measured[first][name][left], measured[second][name][right]
            )
            margin = error * stdtrit(used[name] - 1, 0.975)
            row += [mean, error, mean - margin, mean + margin]
        rows.append([*row, used["fdr"], *([None, None] if key == "method" else [key, cells[second][key]])])
    estimates = [f"{name}_{part}" for name in measures for part in ("difference", "se", "low", "high")]
    return pd.DataFrame(
        rows,
        columns=[
            *shared,
            "method",
            "other",
            "failed",
            "skipped",
            *estimates,
            "pairs",
            "setting",
            "other_value",
        ],
    )


def _pairs(cells: list[dict[str, Any]], keys: list[str], ran: list[int]) -> Iterator[tuple[str, int, int]]:
    """Each two cells that differ only in their method, or only in one of their method's settings."""
    for key in (key for key in keys if key.partition(".")[0] == "method"):
        alike = defaultdict(list)
        for place in ran:
            if key == "method" or key.startswith(f"method.{cells[place]['method']}."):
                alike[tuple(cells[place][other] for other in keys if other != key)].append(place)
        for places in alike.values():
            yield from ((key, *pair) for pair in combinations(places, 2))
