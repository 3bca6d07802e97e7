"""From p-values to a selection."""

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.contract.results import Selection

BENJAMINI_HOCHBERG = "Benjamini and Hochberg (1995), Journal of the Royal Statistical Society B"
CORRECTIONS = ("bh", "by")


def adjusted(p: FloatArray, correction: str = "bh") -> FloatArray:
    """The smallest target at which Benjamini and Hochberg's rule, or Benjamini and Yekutieli's, rejects each.

    NaN marks a hypothesis that was not tested. It does not count toward the number of tests, and gets 1.
    """
    from scipy.stats import false_discovery_control

    tested, least = ~np.isnan(p), np.ones(len(p))
    least[tested] = false_discovery_control(np.minimum(p[tested], 1), method=correction)
    return least


def select_by_p_values(p: FloatArray, fdr: float, correction: str = "bh") -> Selection:
    """The selection, with -log10 p as its scores."""
    scores, least = np.abs(np.log10(np.maximum(np.fmin(p, 1), 1e-300))), adjusted(p, correction)
    return Selection(np.flatnonzero(least <= fdr), scores, p_values=p, least_fdr=least)
