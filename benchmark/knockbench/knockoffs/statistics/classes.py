"""Statistics for several classes, from those for two."""

import numpy as np

from knockbench.contract.protocols import Importances


def over_classes(importances: Importances) -> Importances:
    """The sum of the importances for each class against the rest. Other outcomes pass through."""
    return lambda y, rng: np.sum([importances(each, rng) for each in y.one_at_a_time()], axis=0)
