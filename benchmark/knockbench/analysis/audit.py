"""The settings that make an audit resemble the user's own study, and its check of the knockoffs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from knockbench.analysis.knockoff_check import KnockoffCheck, check_knockoffs
from knockbench.checks import check_count
from knockbench.covariates.copula.model import FactorGraphSampler
from knockbench.data.outcomes import Outcome
from knockbench.simulate.table import Table


def audit_overrides(y: Outcome | None, rows: int | None = None, out: str | Path | None = None) -> list[str]:
    """The `key=value` words for the study `audit`.

    Parameters
    ----------
    y : Outcome of length n, optional
        The real outcome. Simulated ones get its type, its number of rows, and its event rate, class sizes,
        or mean and spread as a count. Nothing else of it is used.
    rows : int, optional
        Draw so many rows from a model of the covariates, in place of the table's own.
    out : path, optional
        The folder for the results.
    """
    words = [] if y is None else _like(y)
    if rows is not None:
        check_count("--rows", rows, 10)
        words += [
            "scenario.covariates._target_=knockbench.ModelledTable",
            f"scenario.covariates.rows={rows}",
            f"title=Audit on {rows:,} simulated rows, drawn from a model of your covariates",
        ]
    elif y is not None:
        words.append(f"scenario.n={len(y)}")
    if out is not None:
        words.append(f"out={Path(out).expanduser().absolute()}")
    return words


def check_table(path: str, options: Mapping[str, Any]) -> KnockoffCheck:
    """How well the default model of the covariates imitates a table. `options` are those of `Table`."""
    return check_knockoffs(FactorGraphSampler(), Table(path, **options)(np.random.default_rng(0)), 0)


def _like(y: Outcome) -> list[str]:
    values = y.parts[-1]
    if y.is_timed:
        return ["scenario.outcome=events", f"scenario.event_rate={values.mean():.4g}"]
    if y.is_classes:
        sizes = ",".join(map(str, np.bincount(values.astype(int))))
        return [
            "scenario.outcome=shares",
            f"scenario.shares=[{sizes}]",
            f"scenario.ordered={y.predictors == 1}",
        ]
    if y.overdisperses:
        mean = values.mean()
        excess = max(values.var() - mean, 0) / mean**2
        return [
            "scenario.outcome=overdispersed",
            f"scenario.mean_count={mean:.4g}",
            f"scenario.excess={excess:.3g}",
        ]
    return []
