"""`Covariates`: typed variables as one matrix, with categories as codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.columns import contrasts_of


@dataclass(frozen=True)
class Covariates:
    """Variables that are ready for a `Design`."""

    X: FloatArray  # (n, p) and column-major, with NaN where a value is missing
    names: list[str]
    categorical: BoolArray  # (p,): columns that hold codes of three or more levels
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)  # the labels behind a column's codes
    notes: Sequence[str] = ()  # what was dropped or changed

    @property
    def sizes(self) -> IntArray:
        """How many rows have each level of a lone column of codes, such as the arms."""
        return np.bincount(self.X[:, 0].astype(int))

    def take(self, columns: Sequence[int] | IntArray) -> "Covariates":
        """These columns only."""
        levels = {new: self.levels[old] for new, old in enumerate(columns) if old in self.levels}
        return coded(self.X[:, columns], [self.names[j] for j in columns], levels)


def coded(X: FloatArray, names: list[str], levels: Mapping[int, Sequence[str]]) -> Covariates:
    """Variables, given the labels of those columns that have any."""
    categorical = np.zeros(len(names), dtype=bool)
    categorical[[j for j, labels in levels.items() if len(labels) > 2]] = True
    return Covariates(X, names, categorical, {j: labels for j, labels in levels.items() if labels})


def dummies(covariates: Covariates) -> FloatArray | None:
    """The columns that vary, with each categorical one as dummies of all its levels but the first."""
    gaps = np.isnan(covariates.X)
    X, source = contrasts_of(
        np.where(gaps, np.fmin.reduce(covariates.X), covariates.X), covariates.categorical
    )
    varying = np.ptp(X, axis=0) > 0
    return np.where(gaps[:, source], np.nan, X)[:, varying] if varying.any() else None
