"""Other scales for a continuous outcome that no link and noise can fit as it stands.

A variable is null or not whatever increasing function of the outcome is taken, so the question is the same.
"""

import numpy as np

from knockbench.data.ordinal import Ordinal
from knockbench.data.outcomes import Outcome
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.data.valued import Continuous

_TIED = 0.15  # of the rows at the lowest or the highest value, as at a floor: they have no noise to model
_LEVELS = 10  # for the other rows, which keep all but about 1% of their information
_WILD = 5.0  # standard deviation over interquartile range; a few rows then hold nearly all of the variance


def tamed(y: Outcome) -> Outcome:
    """Ordered classes for an outcome with a floor or a ceiling, normal scores for a wild one, or else `y`."""
    values = y.response()
    at_ends = np.mean(values == values.min()), np.mean(values == values.max())
    if max(at_ends) >= _TIED and max(at_ends) * len(values) >= 3:
        cuts = np.quantile(values, np.linspace(0, 1, _LEVELS + 1)[:-1], method="lower")
        inner = np.searchsorted(np.unique(np.append(cuts, values.min())), values, side="left")
        return Ordinal(inner + ((values == values.max()) & (at_ends[1] >= _TIED)))
    low, high = np.quantile(values, [0.25, 0.75])
    return by_ranks(y) if values.std() > _WILD * (high - low) else y


def by_ranks(y: Outcome) -> Outcome:
    """The outcome's normal scores."""
    return Continuous(normal_scores(*rank_range(y.response()[None]))[0])
