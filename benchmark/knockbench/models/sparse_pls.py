"""Out-of-fold predictions by sparse partial least squares (after Chun and Keles 2010).

Each step admits the predictors whose correlation with the residual is significant, adds their gradient as a
new component, and refits by least squares. A few strong predictors are so fitted without shrinkage, and many
correlated ones through their common factor. Knockoffs need both: a shrunken fit weakens their correlations.
"""

import numpy as np
from scipy.special import ndtri

from knockbench.arrays import BoolArray, FloatArray
from knockbench.models.lasso.products import column_products, predictor

_LEVEL = 0.1  # of the Benjamini-Hochberg test that admits predictors
_PATIENCE, _GAIN = 2, 0.005  # stop after so many steps that lower the error by less than this share
_STEPS = 15  # at most, to bound the time; the patience usually ends a fit well before


def predict_out_of_fold(
    predictors: FloatArray, allowed: BoolArray, target: FloatArray, training: FloatArray
) -> FloatArray:
    """Each row's prediction from the fold that left it out, at the step with the least held-out error.

    Parameters
    ----------
    predictors : (k, n) array
        One standardised predictor a row, in single precision.
    allowed : (k,) boolean array
        The predictors that may be used.
    target : (n,) array with mean 0
    training : (folds, n) array
        1 on each fold's training rows.
    """
    k = len(predictors)
    cutoffs = -ndtri(_LEVEL * np.arange(1, k + 1) / (2 * k))
    active = np.zeros((len(training), k), dtype=bool)
    fitted = np.zeros(training.shape)
    components: list[FloatArray] = []
    best, least, waited = np.zeros(len(target)), target @ target, 0
    for _ in range(_STEPS):
        residual = training * (target - fitted)
        z = column_products(_unit(residual, training).astype(np.float32), predictors, np.arange(k)) * allowed
        size = np.abs(z)
        ordered = -np.sort(-size, axis=1)
        active |= size >= np.where(ordered >= cutoffs, ordered, np.inf).min(axis=1, keepdims=True)
        used = np.flatnonzero(active.any(axis=0))
        if not len(used):
            break
        component = predictor((z * active).take(used, axis=1).astype(float), predictors, used).astype(float)
        for earlier in components:
            component -= np.vecdot(training * earlier, component)[:, None] * earlier
        components.append(_unit(component, training))
        fitted += np.vecdot(residual, components[-1])[:, None] * components[-1]
        prediction = np.sum(fitted * (1 - training), axis=0)
        error = np.sum((target - prediction) ** 2)
        waited = 0 if error < least * (1 - _GAIN) else waited + 1
        if error < least:
            best, least = prediction, error
        if waited == _PATIENCE or least < 1e-10 * len(target):
            break
    return best


def _unit(rows: FloatArray, training: FloatArray) -> FloatArray:
    """Each row scaled to length 1 over its training entries, or zeros if only rounding is left of it."""
    length = np.sqrt(np.vecdot(training * rows, rows))
    return rows / np.where(length > 1e-4, length, np.inf)[:, None]
