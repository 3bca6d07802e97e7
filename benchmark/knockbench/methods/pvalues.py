"""From p-values to a selection."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.methods.interface import Selection


def benjamini_hochberg(p: FloatArray, fdr: float) -> IntArray:
    """The positions, in order, that the step-up rule of Benjamini and Hochberg (1995) rejects.

    NaN marks a hypothesis that was not tested, and does not count toward the number of tests.
    """
    ordered = np.sort(p[~np.isnan(p)])
    passing = ordered[ordered * len(ordered) <= fdr * np.arange(1, len(ordered) + 1)]
    return np.flatnonzero(p <= passing.max(initial=-1))


def benjamini_yekutieli(p: FloatArray, fdr: float) -> IntArray:
    """The same at the level that controls the FDR under any dependence (Benjamini and Yekutieli 2001)."""
    tests = max(int(np.sum(~np.isnan(p))), 1)
    return benjamini_hochberg(p, fdr / np.sum(1 / np.arange(1, tests + 1)))


CORRECTIONS = {"bh": benjamini_hochberg, "by": benjamini_yekutieli}


def select_by_p_values(p: FloatArray, fdr: float, correction: str = "bh") -> Selection:
    """The selection, with -log10 p as its scores and `p_values` in its details."""
    scores = np.abs(np.log10(np.maximum(np.fmin(p, 1), 1e-300)))
    return Selection(CORRECTIONS[correction](p, fdr), scores, {"p_values": p})
