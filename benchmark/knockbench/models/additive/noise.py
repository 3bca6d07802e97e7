"""How a continuous outcome depends on its predictor: the link, the spread and the tails, fitted to the data.

Each departs from the plain choice (a line, one variance, normal errors) only on strong evidence, since
effects that are yet to be found look like all three.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from knockbench.arrays import FloatArray
from knockbench.models.additive.settings import Settings

_KNOTS = (0.1, 0.5, 0.9, 0.98)  # quantiles; a convex link bends most among the few highest rows
_DEGREES_OF_FREEDOM = (2.0, 4.0, 10.0)  # of Student's t
_TAIL_EVIDENCE = 12.0  # nats by which heavy tails must beat normal ones
_SPREAD_EVIDENCE = 4.0  # the z-score at which the variance is taken to follow the predictor
_EXTREMES_EVIDENCE = 3.0  # and to follow the rows' extremity, which was not fitted to the outcome
_ITERATIONS = 4  # of reweighting, which every round of the chain repeats


class Noise(NamedTuple):
    """The outcome near a predictor eta, as a regression with unit variance: a step of Fisher scoring."""

    slope: FloatArray  # (n,): of the link
    precision: FloatArray  # (n,): the root of each row's information on its mean
    residual: FloatArray  # (n,): each row's score, over that root


def fit_noise(
    eta: FloatArray,
    y: FloatArray,
    extremity: FloatArray | None,
    linked: bool,
    share: float,
    settings: Settings,
) -> Noise:
    """The best link, unless `linked` is false, and then the variance and the tails of what it leaves.

    The variance may follow the predictor, and the rows' `extremity` if that is given. Evidence for each
    counts only by `share`, the number of subjects over that of rows.
    """
    mean, slope = _link(eta, y, share) if linked and eta.std() > 0 else (eta, np.ones(len(y)))
    error = y - mean
    spread = _spread(error, eta, share, _SPREAD_EVIDENCE) if settings.uses("spread") else np.ones(len(y))
    if extremity is not None:
        spread = spread * spread_of_extremes(error / spread, extremity, share)
    error = error / spread
    variance = np.mean(error**2) + 1e-10
    best, df = -len(y) * (np.log(2 * np.pi * variance) + 1) / 2 + _TAIL_EVIDENCE / share, np.inf
    for choice in _DEGREES_OF_FREEDOM if settings.uses("tails") else ():
        fit, scale = _student(error, choice)
        if fit > best:
            best, df, variance = fit, choice, scale
    error = error / np.sqrt(variance)
    information = (1 + 1 / df) / (1 + 3 / df)
    score = error * (1 + 1 / df) / (1 + error**2 / df)
    return Noise(slope, np.sqrt(information / variance) / spread, score / np.sqrt(information))


def spread_of_extremes(error: FloatArray, extremity: FloatArray, share: float) -> FloatArray:
    """Each row's relative standard deviation, as its extremity predicts it; all 1 if that is in doubt."""
    return _spread(error, extremity, share, _EXTREMES_EVIDENCE)


def _spline_basis(eta: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A cubic spline's truncated powers of the predictor, (n, terms) from 1 up, and their slopes."""
    unit = eta.std() or 1.0
    x = ((eta - eta.mean()) / unit)[:, None]
    beyond = np.maximum(x - np.quantile(x, _KNOTS), 0)
    basis = np.hstack([np.ones_like(x), x, x**2, x**2 * x, beyond**2 * beyond])
    slopes = np.hstack([np.zeros_like(x), np.ones_like(x), 2 * x, 3 * x**2, 3 * beyond**2])
    return basis, slopes / unit


def _link(eta: FloatArray, y: FloatArray, share: float) -> tuple[FloatArray, FloatArray]:
    """The mean and its slope under a line, a cubic or a spline, whichever has the best Schwarz criterion."""
    basis, slopes = _spline_basis(eta)
    best, found, weights = -np.inf, (eta, np.ones(len(y))), np.ones(len(y))
    for terms in (2, 4, basis.shape[1]):
        if terms > 2 and share * len(y) < 15 * terms:
            break
        part = basis[:, :terms]
        # Under Student's t, so that outliers do not bend the link.
        for _ in range(_ITERATIONS if terms == 2 else 2):
            weighted = part.T * weights
            coefficients = np.linalg.solve(weighted @ part + 1e-6 * np.eye(terms), weighted @ y)
            error = y - part @ coefficients
            weights = 5 / (4 + error**2 / (np.mean(weights * error**2) + 1e-10))
        cost = terms if terms == 2 else terms + 2  # the predictor was fitted to these rows too
        fit = share * _student(error, 4.0)[0] - cost * np.log(share * len(y)) / 2
        if fit > best:
            best = fit
            if terms > 2:
                slope = slopes[:, :terms] @ coefficients
                steepest = 3 * np.quantile(np.abs(slope), 0.98)  # a lone extreme row can have any slope
                found = y - error, slope.clip(-steepest, steepest)
    return found


def _spread(error: FloatArray, along: FloatArray, share: float, evidence: float) -> FloatArray:
    """Each row's relative standard deviation, whose log is linear in the values `along` or else 0."""
    x = ((along - along.mean()) / (along.std() or 1.0)).clip(-3, 3)
    slope = 0.0
    for step in range(2 * _ITERATIONS):
        squares = error**2 * np.exp(-slope * x)
        squares = np.minimum(squares, np.sort(squares)[len(x) * 49 // 50]) + 1e-20
        change = squares / squares.mean() - 1
        if step == 0 and abs(change @ x) * np.sqrt(share) <= evidence * np.linalg.norm(change * x):
            break
        slope += change @ x / len(x)
    return np.exp(np.clip(slope, -2, 2) * x / 2)


def _student(error: FloatArray, df: float) -> tuple[float, float]:
    """The log likelihood of Student's t at its best squared scale, and that."""
    squares = error**2
    trimmed = np.sort(squares)[: len(squares) * 19 // 20 + 1].mean()
    floor = 0.05 * trimmed + 1e-10  # where most rows tie, the scale would fall to 0
    scale = trimmed + 1e-10
    for _ in range(_ITERATIONS):
        weights = 1 / (df + squares / scale)
        scale = max(weights @ squares / weights.sum(), floor)
    constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(np.pi * df * scale) / 2
    return len(error) * constant - (df + 1) / 2 * np.log1p(squares / (df * scale)).sum(), scale
