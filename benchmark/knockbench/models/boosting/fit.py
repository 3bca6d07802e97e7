"""Component-wise gradient boosting for every outcome type, as in mboost."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Outcome
from knockbench.models.boosting.learners import Learners, Search

LEARNERS = ("spline", "linear", "tree")
RATE = 0.1  # mboost's default step length


class Step(NamedTuple):
    """A stack of fits after one step."""

    chosen: IntArray  # (fits,): the column used, or -1 before the first step
    eta: FloatArray  # (fits, n): the linear predictor, on held-out rows too
    loss: FloatArray  # (fits,): on the training rows


def boost(
    learners: Learners,
    y: Outcome,
    start: FloatArray,
    steps: int,
    sets: IntArray | None = None,
    barred: IntArray | None = None,
) -> Iterator[Step]:
    """Yield the fits at the start and after each step.

    Parameters
    ----------
    start : (sets, n) the linear predictor from which each set of training rows starts
    sets : (fits,) the set that each fit is trained on; by default, one fit for each
    barred : (fits,) a column that each fit may not use
    """
    sets = np.arange(len(start)) if sets is None else sets
    search = Search(learners, sets, np.full(len(sets), -1) if barred is None else barred)
    weights, eta, chosen = learners.weights[sets], start[sets], np.full(len(sets), -1)
    unit = y.null_fit().residual.std() or 1.0  # keeps the search's single precision in range
    for step in range(steps + 1):
        loss, residual, curvature = y.derivatives(eta, weights)
        yield Step(chosen, eta, loss)
        if step < steps:
            chosen, fitted = search.best(residual / unit)
            eta = eta + y.boosting_step(RATE, fitted * unit, weights, curvature)
