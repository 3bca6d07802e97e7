"""Whether a cell keeps its FDR, allowing for Monte Carlo error and for the number of cells."""

from bisect import bisect_left
from typing import Any

import numpy as np
from scipy.special import betaincinv

from knockbench.arrays import FloatArray

HELD, VIOLATED, UNDECIDED = "held", "violated", "undecided"
ERROR_RATE = 0.05  # of any false "held" in a study, and likewise of any false "violated"
_NEVER = 10**9  # replications, beyond any study


def lower_bound(mean: float, second: float, third: float, n: int, alpha: float) -> float:
    """A one-sided confidence bound for the expectation of n values in [0, 1], from their central moments.

    This is Gaffke's bound: a quantile of the Bayesian bootstrap's mean, with one more value at 0. That mean
    is taken to be a scaled beta variable with the same three moments, which is exact for values of 0 and 1
    (Clopper and Pearson's bound) and for equal values. A t interval would take equal values for certainty.
    """
    if mean < 1e-9:
        return 0.0
    centre, shift = n * mean / (n + 1), mean / (n + 1)
    variance = (n * (second + shift**2) + centre**2) / (n + 1) / (n + 2)
    skew = 2 * (n * (third + 3 * second * shift + shift**3) - centre**3) / (n + 1) / (n + 2) / (n + 3)
    gamma_skew = 2 * variance**2 / centre  # the most that a scaled beta variable can have
    weight = 2 * (variance * centre + skew - gamma_skew / 2) / max(gamma_skew - skew, 1e-6 * gamma_skew)
    scale = centre + variance * (weight + 1) / centre
    return float(scale * betaincinv(weight * centre / scale, weight * (1 - centre / scale), alpha))


def judge(fdp: FloatArray, target: float, tolerance: float, cells: int) -> dict[str, Any]:
    """A cell's verdict, its bounds on the FDR and, if it is undecided, the replications that would settle it.

    Violated: the lower bound is above the target. Held: otherwise, and the upper bound is within `tolerance`
    of it. A failure (NaN) could have had any FDP, so it counts as 0 in the lower bound and as 1 in the upper.
    The number needed supposes that the FDP keeps its distribution, failures included.
    """
    alpha = ERROR_RATE / cells
    below, above = _moments(np.nan_to_num(fdp, nan=0)), _moments(1 - np.nan_to_num(fdp, nan=1))

    def at(n: int) -> tuple[float, float, str]:
        low, high = lower_bound(*below, n, alpha), 1 - lower_bound(*above, n, alpha)
        return low, high, VIOLATED if low > target else HELD if high <= target + tolerance else UNDECIDED

    low, high, verdict = at(len(fdp))
    needed = None
    if verdict == UNDECIDED and at(_NEVER)[2] != UNDECIDED:
        enough = len(fdp)
        while at(enough)[2] == UNDECIDED:
            enough *= 2
        needed = bisect_left(range(enough), True, lo=enough // 2, key=lambda n: at(n)[2] != UNDECIDED)
    return {"fdr_low": low, "fdr_high": high, "verdict": verdict, "needed": needed}


def judge_both(
    fdp: FloatArray, findings_fdp: FloatArray, target: float, tolerance: float, cells: int
) -> dict[str, Any]:
    """The same for single variables and for all findings: held if both are, violated if either is."""
    if np.isnan(fdp).all():
        bounds = [f"{rate}_{side}" for rate in ("fdr", "findings_fdr") for side in ("low", "high")]
        return dict.fromkeys(bounds, np.nan) | {"verdict": None, "needed": None}
    single, findings = (judge(each, target, tolerance, cells) for each in (fdp, findings_fdp))
    verdicts = {single["verdict"], findings["verdict"]}
    verdict = VIOLATED if VIOLATED in verdicts else UNDECIDED if UNDECIDED in verdicts else HELD
    open_ones = [each["needed"] for each in (single, findings) if each["verdict"] == UNDECIDED]
    return {
        "fdr_low": single["fdr_low"],
        "fdr_high": single["fdr_high"],
        "findings_fdr_low": findings["fdr_low"],
        "findings_fdr_high": findings["fdr_high"],
        "verdict": verdict,
        "needed": max(open_ones) if verdict == UNDECIDED and None not in open_ones else None,
    }


def _moments(values: FloatArray) -> tuple[float, float, float]:
    """The mean, and the second and third central moments."""
    mean = float(values.mean())
    if len(values) == 1:  # nothing is known of the spread, so take the widest
        return mean, mean * (1 - mean), mean * (1 - mean) * (1 - 2 * mean)
    return mean, float(((values - mean) ** 2).mean()), float(((values - mean) ** 3).mean())
