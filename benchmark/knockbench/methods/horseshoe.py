"""Selection by horseshoe regression: posterior sign probabilities, then Benjamini-Hochberg."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import Rng
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import expand_categories, standardise, varies
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.errors import NotApplicable
from knockbench.models.horseshoe.families import read_outcome
from knockbench.models.horseshoe.posterior import Predictors, Run, sample
from knockbench.models.horseshoe.prior import Horseshoe
from knockbench.testing.p_values import select_by_p_values

FAMILIES = {
    "continuous": "gaussian",
    "binary": "bernoulli",
    "count": "negative_binomial",
    "survival": "survival",
}
MOST_COLUMNS, MOST_CELLS = 10_000, 5_000_000  # beyond these, one fit takes minutes
INTERVALS = 16  # of the baseline hazard, which is nearly constant on the clock used here
INTERCEPT_SD = 5.0  # wide, because nothing is known here of the outcome's level


@dataclass(frozen=True)
class HorseshoeMethod(Method):
    """Treat 2 min(P(b > 0), P(b < 0)) as a p-value, as Ohlssen et al. (2020) do. There is no FDR guarantee.

    Columns are standardised. A categorical variable gets its levels' least value, times their number.

    Parameters
    ----------
    prior, par_ratio, chains, draws, warmup
        As in `HorseshoeRegression`.
    """

    prior: str = "regularised"
    par_ratio: float = 0.2
    chains: int = 1
    draws: int = 500
    warmup: int = 60

    takes = frozenset({"categorical", "adjust"})
    description = "the Benjamini-Hochberg procedure on posterior sign probabilities under a horseshoe prior"
    references = ("Piironen and Vehtari (2017), Electronic Journal of Statistics",)

    def __post_init__(self) -> None:
        self._settings()

    def _settings(self) -> tuple[Horseshoe, Run]:
        return Horseshoe(self.prior, self.par_ratio, INTERCEPT_SD), Run(self.chains, self.draws, self.warmup)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        X, categorical, adjust = design.X, design.categorical, design.adjust
        n, p = X.shape
        columns, source = expand_categories(X, categorical)
        if len(source) > MOST_COLUMNS or columns.size > MOST_CELLS:
            raise NotApplicable(
                f"takes at most {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells, "
                f"not {n:,} x {len(source):,}"
            )
        source = source[varies(columns)]
        if adjust is not None:
            columns = np.hstack((columns, adjust))
        # Rounding keeps the columns' units from steering the chain through the last digits.
        columns = standardise(columns[:, varies(columns)]).astype(np.float32).astype(float)
        predictors = Predictors(columns, np.arange(columns.shape[1]) < len(source))
        levels = np.bincount(source, minlength=p)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            if y.kind not in FAMILIES:
                raise NotApplicable(f"has no family for a {y.kind} outcome")
            if y.is_timed:
                # Proportional hazards ignore the clock. On the Nelson-Aalen clock a few intervals fit any
                # baseline; on the raw one, null columns would be selected to make up for the misfit.
                event = y.parts[1]
                y = Survival(np.maximum(event - y.null_fit().residual, 0), event)
            family = read_outcome(FAMILIES[y.kind], y, INTERVALS)
            positive = sample(predictors, family, *self._settings(), rng).positive[: len(source)]
            p_values = np.where(levels > 0, 1.0, np.nan)
            np.minimum.at(p_values, source, 2 * np.minimum(positive, 1 - positive) * levels[source])
            return select_by_p_values(p_values, fdr)

        return select
