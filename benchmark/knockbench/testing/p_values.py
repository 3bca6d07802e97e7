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
    """
    from scipy.stats import false_discovery_control

    tested, least = ~np.isnan(p), np.ones(len(p))
    known = np.minimum(p[tested], 1)
    least[tested] = (
        _holm(known) if correction == "holm" else false_discovery_control(known, method=correction)
    )
    return least


def _holm(p: FloatArray) -> FloatArray:
    """The k-th smallest of m is multiplied by m - k + 1, and none falls below one before it."""
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def select_by_p_values(p: FloatArray, fdr: float, correction: str = "bh") -> Selection:
    """The selection, with -log10 p as its scores."""
    scores, least = np.abs(np.log10(np.maximum(np.fmin(p, 1), 1e-300))), adjusted(p, correction)
    return Selection(np.flatnonzero(least <= fdr), scores, p_values=p, least_fdr=least)
