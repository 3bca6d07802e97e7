"""From knockoff scores to a selection whose false discovery rate is controlled."""

import numpy as np

from knockbench.arrays import BoolArray, FloatArray

# An estimate that equals the target must pass, however its division rounds.
_ROUNDING = 1e-12


def within(wins: FloatArray, losses: FloatArray, fdr: float, offset: int, odds: float) -> BoolArray:
    """Whether the estimated FDP of so many winners and losers is within `fdr`."""
    return _estimated_fdp(wins, losses, offset, odds) <= fdr + _ROUNDING


def threshold(w: FloatArray, fdr: float, offset: int = 1, odds: float = 1) -> float:
    """Smallest t > 0 whose estimated FDP is within `fdr`; infinity if there is none.

    `offset=1` (knockoff+) controls the FDR; `offset=0` controls only a modified FDR. A null variable's
    score is negative `odds` times as often as positive: m times, if it must beat m copies (Gimenez and Zou
    2019).
    """
    candidates, wins, losses = _tally(w)
    return float(candidates[within(wins, losses, fdr, offset, odds)].min(initial=np.inf))


def least_fdr(scores: FloatArray, w: FloatArray, offset: int = 1, odds: float = 1) -> FloatArray:
    """The smallest target at which the `threshold` of `w` is at most each of `scores`; 1 if there is none."""
    candidates, wins, losses = _tally(w)
    estimates = _estimated_fdp(wins, losses, offset, odds) - _ROUNDING
    best_so_far = np.minimum.accumulate(np.append(1.0, estimates)).clip(0)
    return best_so_far[np.searchsorted(candidates, scores, side="right")]


def fewest(fdr: float, offset: int = 1, odds: float = 1) -> int:
    """The least number of variables that `threshold` can select, short of none."""
    return max(1, int(np.ceil(offset / (odds * (fdr + _ROUNDING)))))


def e_values(w: FloatArray, fdr: float, odds: float = 1) -> FloatArray:
    """One draw's evidence against each variable being null (Ren and Barber 2024)."""
    candidates, wins, _ = _tally(w)
    # Stopping once too few winners remain to reach `fdr` lets those few keep their evidence.
    cut = candidates[wins < fewest(fdr, 1, odds)].min(initial=threshold(w, fdr, 1, odds))
    return odds * len(w) * (w >= cut) / (1 + (w <= -cut).sum())


def e_bh(evidence: FloatArray, fdr: float) -> BoolArray:
    """The Benjamini-Hochberg procedure for e-values, which holds under any dependence."""
    ordered = np.sort(evidence)[::-1]
    passes = ordered * np.arange(1, len(ordered) + 1) * (fdr + _ROUNDING) >= len(ordered)
    return evidence >= ordered[passes].min(initial=np.inf)


def _estimated_fdp(wins: FloatArray, losses: FloatArray, offset: int, odds: float) -> FloatArray:
    return (offset + losses) / (odds * np.maximum(wins, 1))


def _tally(w: FloatArray) -> tuple[FloatArray, np.ndarray, np.ndarray]:
    """Every candidate threshold t, with the number of scores of at least t and of at most -t."""
    ordered, candidates = np.sort(w), np.unique(np.abs(w[w != 0]))
    return (
        candidates,
        len(w) - np.searchsorted(ordered, candidates),
        np.searchsorted(ordered, -candidates, "right"),
    )
