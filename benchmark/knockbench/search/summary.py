"""Tables of a search: every setting that it tried, and how the FDP goes with each factor."""

from collections import Counter

import numpy as np
import pandas as pd

from knockbench.search.factors import Choice, Factor
from knockbench.search.space import Setting
from knockbench.search.trials import Trials
from knockbench.study.store.records import FAILED, SKIPPED

_BANDS = 4  # into which a range is cut


def settings_table(trials: Trials, explored: Counter[Setting]) -> pd.DataFrame:
    """A row for each setting: its values, its data sets and their mean FDP, and any failure or skip."""
    rows = []
    for setting, tally in trials.tallies.items():
        status, fdp = tally.rows["status"], tally.fdp
        first = {kind: next(iter(tally.rows["message"][status == kind]), None) for kind in (FAILED, SKIPPED)}
        rows.append(
            setting.values
            | {
                "explored": setting in explored,
                "data_sets": len(status),
                "mean_fdp": fdp.mean() if len(fdp) else np.nan,
                "failed": int(np.sum(status == FAILED)),
                "skipped": int(np.sum(status == SKIPPED)),
                "error": first[FAILED],
                "skip": first[SKIPPED],
            }
        )
    table = pd.DataFrame(rows).convert_dtypes(convert_string=False, convert_floating=False)
    factors = [factor.name for factor in trials.space.factors if factor.name in table]
    return table[[*factors, *table.columns.drop(factors)]]


def factors_table(trials: Trials, explored: Counter[Setting]) -> pd.DataFrame:
    """The mean FDP at each level of each factor, with the factors that explain most of its variance first.

    Only the data sets of the exploration count. They cover the space evenly, and no result chose them.
    """
    both = np.hstack([trials.tallies[setting].both_fdps[:, :count] for setting, count in explored.items()])
    fdp = pd.Series(both[np.nansum(both, axis=1).argmax()])
    values = pd.DataFrame([setting.values for setting in explored.elements()], dtype=object)[fdp.notna()]
    tables = [
        _levels(factor, values[factor.name].dropna(), fdp.dropna())
        for factor in trials.space.factors
        if factor.name in values and values[factor.name].nunique() > 1
    ]
    columns = ["factor", "explained", "level", "data_sets", "fdr", "fdr_se"]
    if not tables:
        return pd.DataFrame(columns=columns)
    return pd.concat(tables).sort_values("explained", ascending=False, kind="stable", ignore_index=True)[
        columns
    ]


def _levels(factor: Factor, values: pd.Series, fdp: pd.Series) -> pd.DataFrame:
    """`values` are the factor's in those data sets where it plays a part."""
    if isinstance(factor, Choice):
        names = dict(enumerate(map(str, factor.options)))
        level = values.map(list(factor.options).index)
    else:
        level = (values.astype(float).rank(method="min") - 1) * _BANDS // len(values)
        ends = values.astype(float).groupby(level).agg(["min", "max"]).itertuples()
        names = {band: f"{low:g}" if low == high else f"{low:g} to {high:g}" for band, low, high in ends}
    own = fdp[values.index]
    table = own.groupby(level).agg(data_sets="size", fdr="mean", fdr_se="sem")
    # The sum of squares between the levels, less what noise alone would give, as in Kelley's epsilon squared.
    between = (table["data_sets"] * (table["fdr"] - own.mean()) ** 2).sum()
    within = (own.var(ddof=0) * len(own) - between) / max(len(own) - len(table), 1)
    total = fdp.var(ddof=0) * len(fdp)
    explained = max(between - (len(table) - 1) * within, 0) / total if total > 0 else 0.0
    return table.assign(factor=factor.name, explained=explained, level=table.index.map(names))
