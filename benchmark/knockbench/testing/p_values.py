"""From p-values to a selection."""

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.contract.results import Selection

BENJAMINI_HOCHBERG = "Benjamini and Hochberg (1995), Journal of the Royal Statistical Society B"
CORRECTIONS = {
    "bh": BENJAMINI_HOCHBERG,
    "by": "Benjamini and Yekutieli (2001), Annals of Statistics",
    "holm": "Holm (1979), Scandinavian Journal of Statistics",
}


def adjusted(p: FloatArray, correction: str = "bh") -> FloatArray:
    """The smallest target at which one of the `CORRECTIONS` rejects each hypothesis.

    NaN marks a hypothesis that was not tested. It does not count toward the number of tests, and gets 1.
    SciPy has two of these rules, but importing `scipy.stats` costs each worker a third of a second.
    """
    m = np.count_nonzero(~np.isnan(p))
    order, rank = np.argsort(p)[:m], np.arange(1, m + 1)  # NaN sorts last
    if correction == "holm":  # none falls below one before it
        stepped = np.maximum.accumulate(p[order] * (m - rank + 1))
    else:  # none stays above one after it
        dependence = np.sum(1 / rank) if correction == "by" else 1.0
        stepped = np.minimum.accumulate((p[order] * (m / rank) * dependence)[::-1])[::-1]
    least = np.ones(len(p))
    least[order] = np.minimum(stepped, 1)
    return least


def select_by_p_values(p: FloatArray, fdr: float, correction: str = "bh") -> Selection:
    """The selection, with -log10 p as its scores."""
    scores, least = np.abs(np.log10(np.maximum(np.fmin(p, 1), 1e-300))), adjusted(p, correction)
    return Selection(np.flatnonzero(least <= fdr), scores, p_values=p, least_fdr=least)
