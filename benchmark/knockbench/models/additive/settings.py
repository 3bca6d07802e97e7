"""What a fit of the additive model may be told: its prior, its tolerances, and rules to leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from knockbench.checks import check_between, check_count
from knockbench.errors import unknown
from knockbench.models.additive.prior import Prior

# Each departs from a plain generalised additive model. The study `ablation` measures what each is worth.
RULES = {
    "link": "a spline link between the predictor and a continuous outcome",
    "spread": "a noise variance that follows the predictor",
    "extremes": "a noise variance that follows how extreme a row's columns are",
    "tails": "Student's t noise",
    "sandwich": "a larger residual variance, if the rows with most weight are the noisier",
    "ranks": "normal scores for an outcome with gross outliers",
    "floor": "ordered classes for an outcome with a floor or a ceiling",
    "outliers": "a cap on counts that lie far above their fitted mean",
    "quasi": "a quasi-likelihood for counts beyond the negative binomial",
    "separation": "shrinking a fit that separates the classes",
    "background": "a dense background of small effects",
    "varying": "effects that vary with the adjusters",
    "factors": "curves in the factors that the columns share",
}


@dataclass(frozen=True)
class Settings:
    """The parameters of `SpikeSlabRegression`, which documents them."""

    prior: Prior = field(default_factory=Prior)
    chains: int | str = "auto"
    sweeps: int = 120
    tol: float = 0.03
    without: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.chains != "auto":
            check_count("chains", self.chains)
        check_count("sweeps", self.sweeps, least=5)
        check_between("tol", self.tol, 0, 1)
        for rule in self.without:
            if rule not in RULES:
                raise unknown("rule", rule, RULES)

    def uses(self, rule: str) -> bool:
        """Whether one of the `RULES` applies."""
        assert rule in RULES
        return rule not in self.without
