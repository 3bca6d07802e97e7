"""How many replications make a cell's standard errors small enough.

The rule looks at the first n results for a few fixed n, so the answer depends on nothing else in the store.
A verdict's error rate is shared among those looks (Bonferroni), which keeps it whenever the rule stops.
"""

import math

import numpy as np

from knockbench.study.scoring.metrics import RATES, counted_measures

_GROWTH = 1.5  # between looks: at most half as many replications again as were needed, for few looks


def looks(precision: float | None, most: int) -> list[int]:
    """The numbers of replications at which a cell can stop. No fewer than 1 / precision can be enough."""
    sizes = [most if precision is None else min(most, math.ceil(1 / precision))]
    while sizes[-1] < most:
        sizes.append(min(most, math.ceil(_GROWTH * sizes[-1])))
    return sizes


def enough(rows: np.ndarray, precision: float, most: int) -> int:
    """The first look at which a cell's stored `rows` are precise enough, or which they have not reached."""
    measures = counted_measures(rows)
    for size in looks(precision, most):
        reached = np.count_nonzero(rows["replicate"] < size) == size
        if not reached or all(_cautious_error(measures[name][:size]) <= precision for name in RATES):
            break
    return size


def _cautious_error(values: np.ndarray) -> float:
    """The standard error had there also been a 0 and a 1, so that a run of equal values stops nothing."""
    values = values[~np.isnan(values)]
    return float(np.append(values, [0, 1]).std(ddof=1) / np.sqrt(len(values) + 2)) if len(values) else 0.0
