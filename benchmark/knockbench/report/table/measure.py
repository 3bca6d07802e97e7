"""Effects as a reader knows them: hazard ratios, odds ratios or differences, as numbers and as text."""

from dataclasses import dataclass

import numpy as np

from knockbench.analysis.effect_model import Side
from knockbench.analysis.effects import Comparison
from knockbench.analysis.shrinkage import Z_95, Interval
from knockbench.analysis.terms import short_number
from knockbench.tables.dataset import Dataset

# By the scale of an outcome's linear predictor: an effect's name, the quantity that changes, and the model.
_SCALES = {
    "": ("mean difference", "mean {name}", "linear regression"),
    "log odds": ("odds ratio", "odds of {name} being {positive}", "logistic regression"),
    "log odds of a higher level": ("odds ratio", "odds of a higher {name}", "proportional-odds regression"),
    "log mean": ("ratio of means", "mean {name}", "Poisson regression"),
    "log hazard": ("hazard ratio", "hazard of the event", "Cox regression with Breslow's rule for ties"),
}


@dataclass(frozen=True)
class Measure:
    """How the effects in one data set are stated."""

    data: Dataset

    @property
    def is_ratio(self) -> bool:
        """Whether effects multiply, so that 1 means none."""
        return bool(self.data.response.outcome.scale)

    @property
    def simple_name(self) -> str:
        """What one group's outcome against another's is called."""
        name = _SCALES[self.data.response.outcome.scale][0]
        return name if self.data.response.competing is None else f"cause-specific {name}"

    @property
    def name(self) -> str:
        """What a variable's effect is called. With a treatment, it compares the treatment's effects."""
        if not self.data.treatment:
            return self.simple_name
        return f"{'ratio of' if self.is_ratio else 'difference in'} treatment effects"

    @property
    def model(self) -> str:
        """The regression that gives the effects."""
        return _SCALES[self.data.response.outcome.scale][2]

    def quantity(self, side: Side) -> str:
        """What an effect changes, to follow "the"."""
        response = self.data.response
        positive = response.positive
        if side.classes:
            positive = " rather than ".join(response.levels[k] for k in side.classes)
        changed = _SCALES[response.outcome.scale][1].format(name=response.name, positive=positive)
        return (
            changed if side.arm is None else f"effect of {self.side(Side(None, side.arm))} on the {changed}"
        )

    def side(self, side: Side) -> str:
        """The class and the arm that an effect is about, where there is a choice."""
        words = []
        if side.classes:
            words.append("class " + " vs ".join(self.data.response.levels[k] for k in side.classes))
        if side.arm is not None and self.data.treatment:
            arms = self.data.treatment.levels[0]
            words.append(f"arm {arms[side.arm]} vs {arms[0]}")
        return "; ".join(words)

    def label(self, comparison: Comparison) -> str:
        """All that a comparison compares."""
        return "; ".join(filter(None, [comparison.label, self.side(comparison.side)]))

    def number(self, value: float) -> float:
        """A value of the linear predictor as a ratio or a difference."""
        return float(np.exp(min(value, 700)) if self.is_ratio else value)

    def texts(self, interval: Interval) -> list[str]:
        """An estimate and its limits, with no more digits than mean something."""
        if self.is_ratio:
            return [_ratio(self.number(value)) for value in interval]
        decimals = max(1 - int(np.floor(np.log10(max(interval.high - interval.low, 1e-300)))), 0)
        if decimals > 6 or abs(interval.value) > 1e9:
            return [f"{value:.3g}" for value in interval]
        return [f"{round(value, decimals) + 0.0:,.{decimals}f}" for value in interval]

    def text(self, interval: Interval | None, z: float) -> str:
        """An estimate with its interval, or why there is none."""
        if interval is not None:
            return "{} ({} to {})".format(*self.texts(interval))
        if abs(z) < Z_95:
            return "cannot be estimated"
        return f"{'higher' if z > 0 else 'lower'}, by too much to estimate"


def _ratio(value: float) -> str:
    return f"{value:.2f}" if 0.1 <= value < 10 else short_number(value)
