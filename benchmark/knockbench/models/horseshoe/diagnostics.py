"""Whether chains have converged, and the summary of their draws, for which ArviZ is an extra."""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from knockbench.arrays import FloatArray

Labels = Mapping[str, Sequence[str]]  # for each parameter that is a vector, the names of its entries
FEWEST_DRAWS = 4  # each half of a chain needs a variance
BATCH = 256  # parameters whose ranks are held at once


def r_hat(draws: FloatArray) -> FloatArray:
    """The rank-normalised split R-hat of Vehtari et al. (2021), for draws of shape (chains, draws, k).

    Every fit is checked, so it cannot wait for ArviZ. It is infinite for a parameter that never moved, and
    where the draws are too few to tell.
    """
    half, result = draws.shape[1] // 2, np.full(draws.shape[2], np.inf)
    if draws.shape[1] < FEWEST_DRAWS:
        return result
    for first in range(0, len(result), BATCH):
        batch = np.moveaxis(draws[..., first : first + BATCH], 2, 0)
        halves = np.concatenate((batch[..., :half], batch[..., -half:]), axis=1)
        folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
        result[first : first + BATCH] = np.maximum(_r_hat_of_ranks(halves), _r_hat_of_ranks(folded))
    return result


def _r_hat_of_ranks(halves: FloatArray) -> FloatArray:
    """For an array of shape (k, half chains, draws)."""
    k, chains, length = halves.shape
    ranks = rankdata(halves.reshape(k, -1), axis=1).reshape(halves.shape)
    normal = ndtri((ranks - 3 / 8) / (chains * length + 1 / 4))
    within, between = normal.var(axis=2, ddof=1).mean(axis=1), normal.mean(axis=2).var(axis=1, ddof=1)
    return np.sqrt(1 - 1 / length + np.divide(between, within, out=np.full(k, np.inf), where=within > 0))


def all_r_hats(draws: Mapping[str, FloatArray], labels: Labels) -> pd.Series:
    """R-hat for every parameter, under its name in the summary."""
    return pd.concat(
        pd.Series(r_hat(np.atleast_3d(values)), _row_names(name, labels)) for name, values in draws.items()
    )


def to_arviz(draws: Mapping[str, FloatArray], labels: Labels) -> Any:
    """An `InferenceData` with ArviZ 0.x, and a `DataTree` with later versions."""
    arviz = _arviz()
    axes = {
        "dims": {name: [f"{name}_name"] for name in labels},
        "coords": {f"{name}_name": list(entries) for name, entries in labels.items()},
    }
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(posterior=draws, **axes)
    return arviz.from_dict({"posterior": draws}, **axes)


def summarise(draws: Mapping[str, FloatArray], labels: Labels, level: float) -> pd.DataFrame:
    """One row for each parameter, with a central interval that holds the share `level` of its draws."""
    points = {
        f"q{50 - 50 * level:g}": 0.5 - level / 2,
        "median": 0.5,
        f"q{50 + 50 * level:g}": 0.5 + level / 2,
    }
    arviz, data = _arviz(), to_arviz(draws, labels)
    checks = {
        "ess_bulk": arviz.ess(data, method="bulk"),
        "ess_tail": arviz.ess(data, method="tail", prob=(0.05, 0.95)),
    }
    tables = []
    for name, values in draws.items():
        flat = values.reshape(values.shape[0] * values.shape[1], -1)
        table = {"mean": flat.mean(axis=0), "sd": flat.std(axis=0)}
        table |= zip(points, np.quantile(flat, list(points.values()), axis=0), strict=True)
        table |= {check: np.ravel(result[name]) for check, result in checks.items()}
        tables.append(pd.DataFrame(table, index=_row_names(name, labels)))
    summary = pd.concat(tables).rename_axis("parameter")
    return summary.assign(r_hat=all_r_hats(draws, labels).to_numpy())


def _row_names(name: str, labels: Labels) -> list[str]:
    if name not in labels:
        return [name]
    return [entry if name == "coef" else f"{name}[{entry}]" for entry in labels[name]]


def _arviz() -> ModuleType:
    try:
        import arviz
    except ImportError:
        raise ImportError("diagnostics need ArviZ: pip install arviz") from None
    return arviz
