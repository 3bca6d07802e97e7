"""Power at equal realised FDR: the fair comparison of methods that do not all keep their target.

A sweep of the target gives each method a curve of mean power against mean FDP. The power is read off that
curve where it first reaches a given FDR. Between two targets the curve is a straight line, which a random
choice between those targets attains.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from knockbench.arrays import FloatArray, IntArray
from knockbench.study.scoring.summary import Summaries

_RESAMPLES, _BATCH = 2000, 50
_ESTIMATES = ("power", "power_low", "power_high", "difference", "difference_low", "difference_high")


def curve_rows(summary: pd.DataFrame, keys: list[str]) -> Iterator[pd.DataFrame]:
    """For each setting in which the target is swept and there are signals, its rows in order of target."""
    for _, rows in summary.groupby([key for key in keys if key not in ("method", "target_fdr")], sort=False):
        if rows["target_fdr"].nunique() > 1 and rows["power"].notna().any():
            yield rows.sort_values("target_fdr", kind="stable")


def realised_level(record: dict[str, Any]) -> float:
    """The FDR at which a study's methods are compared: `table.fdr`, or else the study's own target."""
    return record["table"]["fdr"] or record["fdr"]


def power_at(level: float, fdr: FloatArray, power: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The least and the most power at the FDR `level`, for curves of shape (curves, targets).

    They are equal if a curve reaches that FDR. If it starts above, the power is between 0 and its first
    value. If it stays below, the power is between its last value and 1.
    """
    reached = fdr >= level - 1e-12
    curve, after = np.arange(len(fdr)), reached.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rise = fdr[curve, after] - fdr[curve, before]
    share = (level - fdr[curve, before]) / np.where(rise > 0, rise, 1)
    between = power[curve, before] + share * (power[curve, after] - power[curve, before])
    outside = [fdr[:, 0] > level + 1e-12, ~reached.any(axis=1)]
    return np.select(outside, [0, power[:, -1]], between), np.select(outside, [power[:, 0], 1], between)


def tradeoff(result: Summaries, level: float, reference: str | None) -> pd.DataFrame:
    """Each method's power at the realised FDR `level`, and its difference from the `reference` method's.

    The 95% intervals are percentiles of a bootstrap that resamples whole data sets, so a difference is paired
    across methods and targets. The index is a row of the summary, that of the method's lowest target.
    """
    keys = [key for key in result.keys if key != "target_fdr"]
    found, other = {}, reference or result.summary["method"][0]
    for rows in curve_rows(result.summary, result.keys):
        curves = {method: own.index for method, own in rows.groupby("method", sort=False)}
        for method, cells in curves.items():
            own = _completed(result, cells)
            row = dict(rows.loc[cells[0], keys]) | {"realised_fdr": level, "replications": len(own)}
            row |= dict.fromkeys([*_ESTIMATES, "lowest_fdr", "highest_fdr"], np.nan)
            row |= {"other": other, "pairs": 0}
            if len(own):
                fdr = _values(result, cells, "fdr", own).mean(axis=0)
                row |= {"lowest_fdr": fdr.min(), "highest_fdr": fdr.max()}
                row |= dict(
                    zip(_ESTIMATES[:3], _interval(*_resampled(result, cells, own, level)), strict=True)
                )
            if method != other and other in curves:
                contests = (result.comparisons["contest"][each].tolist() for each in (cells, curves[other]))
                shared = np.intersect1d(own, _completed(result, curves[other]))
                if len(shared) and next(contests) == next(contests):
                    least, most = _resampled(result, cells, shared, level)
                    their_least, their_most = _resampled(result, curves[other], shared, level)
                    difference = _interval(least - their_most, most - their_least)
                    row |= dict(zip(_ESTIMATES[3:], difference, strict=True)) | {"pairs": len(shared)}
            found[cells[0]] = row
    return pd.DataFrame.from_dict(found, orient="index")


def _completed(result: Summaries, cells: pd.Index) -> IntArray:
    """The replications that have a power in all of some cells."""
    values = (result.values[cell] for cell in cells)
    return reduce(np.intersect1d, (each["replicate"][~np.isnan(each["power"])] for each in values))


def _values(result: Summaries, cells: pd.Index, name: str, replicates: IntArray) -> FloatArray:
    """A measure with shape (replicates, cells)."""
    values = (result.values[cell] for cell in cells)
    return np.column_stack([each[name][np.isin(each["replicate"], replicates)] for each in values])


def _resampled(
    result: Summaries, cells: pd.Index, replicates: IntArray, level: float
) -> tuple[FloatArray, FloatArray]:
    """`power_at` for the data, and then for each resample. Equal `replicates` get the same resamples."""
    n, rng = len(replicates), np.random.default_rng(0)
    both = np.hstack([_values(result, cells, name, replicates) for name in ("fdr", "power")])
    means = [both.mean(axis=0, keepdims=True)]
    for _ in range(_RESAMPLES // _BATCH if n > 1 else 0):
        means.append(rng.multinomial(n, np.full(n, 1 / n), _BATCH) @ both / n)
    return power_at(level, *np.hsplit(np.vstack(means), 2))


def _interval(least: FloatArray, most: FloatArray) -> tuple[float, float, float]:
    """An estimate and its interval. A resample that misses the FDR counts at its worst, for each end."""
    if least[0] != most[0]:
        return np.nan, np.nan, np.nan
    if len(least) == 1:
        return least[0], np.nan, np.nan
    return least[0], float(np.quantile(least[1:], 0.025)), float(np.quantile(most[1:], 0.975))
