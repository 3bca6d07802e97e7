"""Stability selection with complementary pairs (Meinshausen and Buhlmann 2010; Shah and Samworth 2013)."""

from dataclasses import dataclass
from math import ceil, floor, sqrt

import numpy as np

from knockbench.arrays import BoolArray, IntArray, Rng
from knockbench.checks import check_between, check_choice, check_count
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import expand_categories
from knockbench.data.design import ANY_LOSS, Design
from knockbench.data.folds import folds_of
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.models.lasso.fit import Lasso


@dataclass(frozen=True)
class StabilitySelection(Method):
    """Select the variables that are among the lasso's first m in most half-samples.

    m is the largest for which Shah and Samworth's bound on the expected number of false selections holds.
    It is the m of R's package stabs.

    Parameters
    ----------
    pairs : int
        Random splits of the rows, or of the subjects, into two halves.
    cut : float
        The least share of the halves that must keep a variable, above 0.5.
    false_selections : float
        The bound, which sets m.
    assumption : str
        "unimodal" assumes that each null's frequency of selection has a unimodal law, as stabs does by
        default. With "none" the bound is m^2 / ((2 cut - 1) p), which is about twice as strict.
    """

    pairs: int = 50
    cut: float = 0.75
    false_selections: float = 1.0
    assumption: str = "unimodal"

    takes = ANY_LOSS - {"multiclass"}
    caveat = "this method ignores the target: it bounds the expected number of false selections, not the FDR"
    targets_fdr = False
    description = "stability selection on the lasso, with complementary pairs of half-samples"
    references = ("Shah and Samworth (2013), Journal of the Royal Statistical Society B",)

    def __post_init__(self) -> None:
        check_count("pairs", self.pairs)
        check_between("cut", self.cut, 0.5, 1)
        check_between("false_selections", self.false_selections, 0)
        check_choice("assumption", self.assumption, ("unimodal", "none"))

    def kept(self, p: int) -> int:
        """m, the number of variables that each fit keeps among p. The bound is m^2 / (divisor p)."""
        cut, step, most = self.cut, 1 / (2 * self.pairs), p  # frequencies are multiples of the step
        if self.assumption == "none":
            divisor = 2 * cut - 1
        elif cut > 0.75:
            divisor = (1 + 2 * step) / (4 * (1 - cut + step))
        else:
            divisor = max(2 * (2 * cut - 1 - step), 0)
            most = ceil(p * sqrt(max(cut - 0.5, 4 / 3 * (cut - 0.5 - step)))) - 1  # up to which it is proved
        return min(floor(sqrt(self.false_selections * divisor * p) + 1e-9), most)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Standardise X (n, p) and draw the halves."""
        p = design.X.shape[1]
        m = self.kept(p)
        if m < 1:
            raise NotApplicable(f"cannot keep any of {p} variables within its bound on false selections")
        features, source = expand_categories(design.X, design.categorical)
        halves = np.vstack([folds_of(design, 2, rng) for _ in range(self.pairs)])
        lasso = Lasso(features, adjust=design.fixed, training=halves, gram=False)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            share = _first_to_enter(lasso, y, source, m, len(halves)).mean(axis=0)
            return Selection(np.flatnonzero(share >= self.cut), share, {"kept": m}, stability=share)

        return select


def _first_to_enter(lasso: Lasso, y: Outcome, source: IntArray, m: int, fits: int) -> BoolArray:
    """Each fit's first m variables, with shape (fits, p). At one penalty, the larger enters first."""
    starts = np.flatnonzero(np.diff(source, prepend=-1))
    kept = np.zeros((fits, len(starts)), dtype=bool)
    for coefficients in lasso.fold_path(y):
        size = np.add.reduceat(np.abs(coefficients), starts, axis=1)
        size[kept] = 0
        room = m - kept.sum(axis=1)
        for fit in np.flatnonzero(room):
            new = np.flatnonzero(size[fit])
            kept[fit, new[np.argsort(-size[fit, new])[: room[fit]]]] = True
        if (kept.sum(axis=1) == m).all():
            break
    return kept
