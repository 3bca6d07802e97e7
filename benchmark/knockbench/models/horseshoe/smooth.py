"""The columns of a smooth term."""

from typing import Any

import numpy as np
from formulaic.utils.stateful_transforms import stateful_transform
from scipy.linalg import null_space

from knockbench.arrays import FloatArray
from knockbench.checks import check_count
from knockbench.errors import InputError


@stateful_transform
def smooth(x: Any, k: int = 5, _state: Any = None) -> dict[str, FloatArray]:
    """`s(x, k)` in a formula: a natural cubic spline with k knots at quantiles of the distinct values.

    It gives x itself, then k - 2 columns orthogonal to it. Their coefficients' sum of squares is proportional
    to the integrated squared second derivative, and their mean squares sum to 1.
    """
    x = np.asarray(x, dtype=float)
    if not _state:
        check_count("k", k, least=3)
        distinct = np.unique(x)
        if len(distinct) < k:
            raise InputError(f"a smooth term with k={k} needs {k} distinct values, but has {len(distinct)}")
        _state.update(centre=x.mean(), spread=x.std())
        _state["knots"] = (np.quantile(distinct, np.linspace(0, 1, k)) - x.mean()) / x.std()
    z, knots = (x - _state["centre"]) / _state["spread"], _state["knots"]
    line, cubes = np.vander(z, 2), np.abs(z[:, None] - knots) ** 3
    if "rotation" not in _state:
        natural = null_space(np.vander(knots, 2).T)
        roughness, shapes = np.linalg.eigh(natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural)
        _state["trend"] = np.linalg.lstsq(line, cubes)[0]
        rotation = (natural @ shapes / np.sqrt(roughness))[:, ::-1]
        size = np.linalg.norm((cubes - line @ _state["trend"]) @ rotation) / np.sqrt(len(x))
        _state["rotation"] = rotation * np.sign(rotation[0]) / size
    curves = (cubes - line @ _state["trend"]) @ _state["rotation"]
    return {"linear": x} | {f"curve{place}": curve for place, curve in enumerate(curves.T, 1)}
