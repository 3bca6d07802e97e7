"""Folds for cross-validation."""

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.errors import NotApplicable


def draw_folds(n: int, folds: int, rng: Rng) -> FloatArray:
    """Random folds of equal size, as a (folds, n) matrix with 1 on each fold's training rows."""
    if n < max(folds, 4):
        raise NotApplicable(f"{folds}-fold cross-validation needs at least {max(folds, 4)} rows, not {n}")
    return (rng.permutation(n) % folds != np.arange(folds)[:, None]).astype(float)
