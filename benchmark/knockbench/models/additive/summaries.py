"""What a fit says beyond its inclusion probabilities: its terms and remarks, and how noise would fare."""

from collections import defaultdict

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.contract.results import Term
from knockbench.data.outcomes import Outcome
from knockbench.models.additive.model import AdditiveModel, Posterior
from knockbench.models.additive.posterior import LIKELY
from knockbench.models.additive.prior import IN_FAMILY
from knockbench.models.additive.rounds import Chain
from knockbench.models.additive.shapes import FAMILY, PRODUCT, SQUARE

FLIPS = 199  # of the test of the whole table


def terms(
    model: AdditiveModel, posterior: Posterior, position: IntArray, categorical: BoolArray | None
) -> list[Term]:
    """The likely effects, given the `position` (columns,) of each of the model's columns in the table."""
    effects, mains = posterior.draws.effects, posterior.scale.outcome.predictors
    alike = defaultdict(list)
    for effect in np.flatnonzero(posterior.draws.inclusion > LIKELY / 10):
        first, second = int(position[effects.column[effect]]), int(position[effects.partner[effect]])
        if effects.term[effect] >= mains:
            shape = "modifier"
        elif effects.kind[effect] == PRODUCT:
            shape = "product"
        elif categorical is not None and categorical[first]:
            shape = "levels"
        else:
            shape = "line" if effects.kind[effect] < SQUARE else "curve"
        alike[tuple(sorted({first, second})), shape].append(effect)
    included = posterior.draws.included.tocsc()
    found = [
        Term(columns, shape, len(np.unique(included[:, members].indices)) / posterior.draws.sweeps)
        for (columns, shape), members in alike.items()
    ]
    return sorted((term for term in found if term.inclusion > LIKELY), key=lambda term: -term.inclusion)


def remarks(posterior: Posterior) -> list[str]:
    """Sentences on what the fit did that its reader would not expect."""
    said, scale = [], posterior.scale
    if scale.reason:
        said.append(f"For the selection, the outcome was taken as {scale.name}, because {scale.reason}.")
    if posterior.background:
        said.append(
            "Many variables seem to have small effects, which were modelled together and not located."
        )
    if posterior.factor_curves:
        said.append(
            "The outcome follows a curve in a factor that many variables share. The selection adjusted for "
            "that factor, so it lists only the variables that add to it."
        )
    return said


def noise_tail(model: AdditiveModel, posterior: Posterior, log_odds: FloatArray) -> FloatArray:
    """The probability that a variable of pure noise would reach each of these posterior log odds.

    Its z-score for each effect is standard normal. The effects of one family are so alike that they count as
    one test, and the tests of the families, and of the classes or arms, are added (Bonferroni).
    """
    weight = IN_FAMILY @ posterior.draws.weight
    weight[FAMILY[PRODUCT]] *= posterior.inclusion.sum() / 2  # it can have a product with any active variable
    ways, z = len(posterior.tested), np.linspace(-8, 8, 801)
    factor = model.settings.prior.log_bayes_factor(z, np.ones(1), weight[:, None] / weight.sum())
    reached = factor.ravel() + np.log(posterior.draws.activity / ways)
    mass = np.tile(np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum(), len(weight))
    return np.minimum(ways * (reached >= log_odds[:, None]) @ mass, 1)


def table_p_value(model: AdditiveModel, y: Outcome, rng: Rng) -> float:
    """Goeman's global test that no column predicts the outcome, or changes the treatment's effect.

    The statistic is the sum of the columns' squared scores, given the adjusters. Its null distribution comes
    from flipping the signs of the residuals, a whole subject or matched set at a time.
    """
    chain = Chain(model.columns, model.rows, y, model.settings, rng)
    adjustment, clusters = chain.null_fit(), model.rows.clusters
    working = adjustment.working
    residual = adjustment.left(working.whiten(working.residual).ravel()).reshape(working.residual.shape)
    signs = rng.choice([-1.0, 1.0], (FLIPS + 1, clusters.max() + 1))[:, None, clusters]
    signs[0] = 1
    flipped = adjustment.left((signs * residual).reshape(FLIPS + 1, -1))
    flipped /= np.linalg.norm(flipped, axis=1, keepdims=True) + 1e-300
    whitened, statistic = working.whiten(flipped.reshape(-1, *residual.shape)), np.zeros(FLIPS + 1)
    for term in chain.tested:
        scores = model.columns.products(np.sum(whitened * working.loading[term], axis=1))
        statistic += np.vecdot(scores, scores)
    return float(np.mean(statistic >= statistic[0] * (1 - 1e-6)))
