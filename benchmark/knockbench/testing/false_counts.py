"""From knockoff scores to a selection with few false discoveries in number (Janson and Su 2016).

Walk down by |W| and stop at the v-th negative score. If a null score is negative `odds` times as often as
positive, the false selections on the way are at most negative binomial, with the mean v / odds.
"""

import numpy as np

from knockbench.arrays import FloatArray

JANSON_SU = "Janson and Su (2016), Electronic Journal of Statistics"


def pfer_threshold(w: FloatArray, expected: float, odds: float = 1) -> float:
    """The least score selected, if at most `expected` selections may be false on average."""
    return _before_negative(w, int(expected * odds + 1e-9))


def kfwer_threshold(w: FloatArray, k: int, level: float, odds: float = 1) -> float:
    """The least score selected, if the chance of `k` or more false selections may be at most `level`."""
    from scipy.stats import nbinom

    tails = nbinom.sf(k - 1, np.arange(1, len(w) + 2), odds / (1 + odds))
    return _before_negative(w, int(np.sum(tails <= level + 1e-12)))


def _before_negative(w: FloatArray, v: int) -> float:
    """The least positive score above the size of the v-th largest negative one; infinity if there is none."""
    negatives = np.sort(-w[w < 0])[::-1]
    bar = np.inf if v == 0 else negatives[v - 1] if v <= len(negatives) else 0.0
    return float(w[w > bar].min(initial=np.inf))
