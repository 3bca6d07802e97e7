"""The check: does a variable explain the outcome better than its knockoffs do?

A function f of column j is its *shadow* E[f | the other columns], which its knockoffs share, plus a part r
of its own. If j is null, the score of r is normal with mean 0, whatever the outcome (Shah and Peters 2020).
The Bayes factor of f over that of its shadow then has mean 1: it is an e-value. docs/consensus.md has more.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from knockbench.arrays import FloatArray, IntArray
from knockbench.covariates.conditional import NEIGHBOURS, ConditionalModel, closest, likeness
from knockbench.models.additive.columns import Effects
from knockbench.models.additive.model import AdditiveModel, Posterior
from knockbench.models.additive.prior import log_sum_exp
from knockbench.models.additive.shapes import PRODUCT
from knockbench.models.projection import orthonormal, residual_on
from knockbench.models.regression import subject_sums
from knockbench.testing.posterior import Check

CHECKED = 0.15  # the inclusion probability from which a unit is checked; no other is listed on its own
SAME_MEASUREMENT = 0.9995  # the correlation of one measurement in two units, each of them rounded
# The regression grows in stages: on the model's other columns, then with one more parent, and with any.
_FURTHER_PARENTS = (0, 1, NEIGHBOURS)
_FURTHER_TERM = 0.01  # the prior weight of each further term in a combination, with its free coefficient
_UNRELATED = 0.3  # the prior chance that a variable's own effect is unrelated to what its shadow suggests


class Comparison(NamedTuple):
    """A column against one shadow. Each Bayes factor is a logarithm, against no effect."""

    shadow: float
    own: float  # of the column itself, with jackknife variances
    trusting: float  # the same with the model's variances
    p_value: float
    noncentrality: float  # the z-score that its own part should have, if the fitted effect is genuine


@dataclass(frozen=True)
class _Effects:
    """The possible effects of one column in one term, as columns of the working regression."""

    kind: IntArray  # (effects,)
    marginal: FloatArray  # (effects, rows): given the adjusters
    partial: FloatArray  # (effects, rows): given the model's other effects too
    fitted: IntArray  # those that the model has


class Checker:
    """The check of one fitted model."""

    def __init__(self, model: AdditiveModel, posterior: Posterior) -> None:
        self.columns, self.rows, self.prior = model.columns, model.rows, model.settings.prior
        # A propensity is a function of the columns, so it would leak each into its own shadow.
        self.given = model.rows_without_arms
        self.posterior, self.adjustment = posterior, posterior.linearise()
        working = self.working = self.adjustment.working
        self.loading = working.loading.astype(np.float32)
        self.response = self.adjustment.response(self.rows.absorbed)
        self.clusters = np.tile(self.rows.clusters, len(working.residual))

    def checks(self) -> list[Check]:
        """One for each unit that the model makes likely enough."""
        draws, columns = self.posterior.draws, self.columns
        units = np.flatnonzero(self.posterior.inclusion > CHECKED)
        if not len(units):
            return []
        # Each unit is checked within one typical draw in which it is active. The effects that are likelier
        # than not would be no model: they omit an effect that three near duplicates share.
        active, included = self.posterior.active[:, units].toarray(), draws.included.astype(np.float32)
        given_active = included.T @ active / active.sum(axis=0)
        typical = np.where(active, included @ (given_active - 0.5), -np.inf).argmax(axis=0)
        models = [draws.included[[sweep]].indices for sweep in typical]
        places = [self._strongest(int(unit), model) for unit, model in zip(units, models, strict=True)]

        pool = np.unique(np.concatenate(models))
        values = columns.values(draws.effects.take(pool))
        weighted = self.adjustment.weighted(values, draws.effects.term[pool])
        alikes = likeness(columns, np.array([column for column, _ in places]))
        found = []
        for (column, term), model, alike in zip(places, models, alikes, strict=True):
            among = np.searchsorted(pool, model)
            found.append(self._check(column, term, model, values[among], weighted[among], alike))
        return found

    def _strongest(self, unit: int, model: IntArray) -> tuple[int, int]:
        """The column and the term of a unit's largest tested effect in a model."""
        draws, unit_of = self.posterior.draws, self.columns.unit
        effects = draws.effects.take(model)
        first, second = unit_of[effects.column] == unit, unit_of[effects.partner] == unit
        own = (first | second) & np.isin(effects.term, self.posterior.tested)
        best = np.argmax(np.where(own, np.abs(draws.coefficients[model]), -1))
        return int(effects.column[best] if first[best] else effects.partner[best]), int(effects.term[best])

    def _check(
        self,
        column: int,
        term: int,
        model: IntArray,
        values: FloatArray,
        weighted: FloatArray,
        alike: FloatArray,
    ) -> Check:
        columns, draws = self.columns, self.posterior.draws
        unit, effects = columns.unit[column], draws.effects.take(model)
        in_unit = (columns.unit[effects.column] == unit) | (columns.unit[effects.partner] == unit)
        own = in_unit & np.isin(effects.term, self.posterior.tested)
        outside = np.flatnonzero(columns.unit != unit)
        members = np.intersect1d(np.append(effects.column[~own], effects.partner[~own]), outside)
        others = orthonormal(weighted[~own], 1e-6 * np.vecdot(weighted, weighted).max())

        # The column's possible effects: each shape, and its product with each other column of the model.
        kinds = np.flatnonzero(columns.distinct[column])
        partners = np.intersect1d(np.append(effects.column, effects.partner), outside)
        if len(self.rows.contrasts):
            partners = partners[:0]  # a difference between arms has no products
        repeated = np.full(len(kinds), column)
        curves = columns.values(Effects(repeated, kinds, repeated, repeated))
        score, beside = columns.score(np.array([column]))[0], columns.score(partners)
        marginal = self.adjustment.weighted(np.vstack([curves, score * beside]), term)
        kind = np.append(kinds, np.full(len(partners), PRODUCT))
        mine = own & (effects.term == term) & ((effects.column == column) | (effects.partner == column))
        is_product = effects.kind == PRODUCT
        fitted = np.append(
            np.isin(kinds, effects.kind[mine]),
            np.isin(partners, (effects.column + effects.partner - column)[mine & is_product]),
        )
        possible = _Effects(kind, marginal, residual_on(marginal, others), np.flatnonzero(fitted))
        response = residual_on(self.response, others)

        # The regression must predict the column's score, and its fitted curve if that differs from the score.
        curve = (draws.coefficients[model][mine & ~is_product] @ values[mine & ~is_product]).astype(
            np.float32
        )
        targets = [score]
        if curve.std() > 0 and abs(np.corrcoef(curve, score)[0, 1]) < 0.95:
            targets.append(curve / curve.std())
        priority = alike.copy()
        priority[members] *= 2
        neighbours = closest(priority, outside)
        regression, free = ConditionalModel(columns, neighbours, self.given), np.isin(neighbours, members)

        # Each stage gives a shadow, of which the column may be a proxy. That is likelier the better the
        # shadow predicts it, and a shadow in parents that the model lacks needs them to matter too.
        activity = draws.activity / (1 + draws.activity)
        stages, weights, size = [], [], -1
        for further in _FURTHER_PARENTS:
            for target in targets:
                regression.extend(target, free, further)
            if regression.size > size:
                size, residual = regression.size, regression.residual(score)
                own_share = min(float(np.mean(residual**2)), 1.0)
                shadows = np.vstack([curves - regression.residual(curves), (score - residual) * beside])
                shadows = residual_on(self.adjustment.weighted(shadows, term), others)
                stages.append(self._compare(possible, shadows, response))
                parents_matter = activity if regression.explained[~free].any() else 1
                weights.append(np.sqrt(1 - own_share) * parents_matter)
        prior = np.array(weights) / max(sum(weights), 1)
        proxy = prior * np.exp(np.clip([stage.shadow - stage.own for stage in stages], -30, 30))

        last, important = stages[-1], regression.explained > 0.03 * regression.explained.sum()
        tests = np.sum(columns.unit == unit) * len(self.posterior.tested)
        overconfidence = max(np.exp(-max(last.own, -30)) - np.exp(-max(last.trusting, -30)), 0)
        correlations = regression.raw @ columns.raw(np.array([column]))[0] / len(score)
        return Check(
            unit=int(unit),
            log_e_value=last.own - last.shadow,
            p_value=min(tests * last.p_value, 1.0),
            exposure=prior.sum(),
            proxy=proxy.sum(),
            proxy_of_model=proxy[0],
            fluke=overconfidence * tests / draws.activity,
            noncentrality=last.noncentrality,
            own_share=own_share,
            parents=frozenset(columns.unit[neighbours[important]].tolist()),
            new_parents=frozenset(columns.unit[neighbours[important & ~free]].tolist()),
            has_twin=bool(np.any(np.abs(correlations) > SAME_MEASUREMENT)),
        )

    def _compare(self, possible: _Effects, shadows: FloatArray, response: FloatArray) -> Comparison:
        """Bayes factors that average over the effects and a few of their combinations."""
        combined, kind, weight = _combinations(possible, shadows, response)
        effects = combined @ possible.partial
        # In the prior, a coefficient is a z-score given the adjusters alone.
        unit = self.working.shrinkage / np.sqrt(np.sum((combined @ possible.marginal) ** 2, axis=1) + 1e-9)
        span = orthonormal(shadows, 1e-4 * np.sum(self.loading[-1] ** 2))
        own, error = residual_on(effects, span), residual_on(response, span)
        information, score = np.vecdot(own, own) + 1e-9, own @ error
        inflation, variance = self._jackknife(own, error)

        u, d = score * unit, information * unit**2
        shadow_u = (effects @ response - score) * unit
        shadow_d = np.maximum(np.vecdot(effects, effects) - information, 0) * unit**2
        slab = self.posterior.draws.weight[kind] * weight[:, None]
        slab /= slab.sum()

        # Log Bayes factors of each combination: for the shadow, for the column, and for its own part alone.
        # The last two come with jackknife variances, and then with the model's.
        scores = [shadow_u, shadow_u + u / inflation, u / inflation, shadow_u + u, u]
        informations = [shadow_d, shadow_d + d / inflation, d / inflation, shadow_d + d, d]
        factors = self.prior.log_bayes_factor(np.array(scores), np.array(informations), slab)
        shadow, whole, own_part, trusted_whole, trusted_part = log_sum_exp(factors)

        def of_column(whole: float, own_part: float) -> float:
            return float(np.logaddexp(np.log1p(-_UNRELATED) + whole, np.log(_UNRELATED) + shadow + own_part))

        by_shadow, by_effect = factors[:2]
        best = by_effect.argmax()
        size = max(abs(shadow_u[best] + u[best]) / (shadow_d[best] + d[best] + 1e-9), 2)

        # Cauchy's rule (Liu and Xie 2020) joins the single effects' tests, as the shadows weigh them.
        single = len(possible.kind)
        p_values = (2 * ndtr(-np.abs(score) / np.sqrt(variance)))[:single].clip(1e-300, 0.9)
        share = np.exp(by_shadow[:single] - log_sum_exp(by_shadow[:single])) / 2 + 1 / (2 * single)
        return Comparison(
            shadow=float(shadow),
            own=of_column(whole, own_part),
            trusting=of_column(trusted_whole, trusted_part),
            p_value=float(np.arctan2(1, share @ (1 / np.tan(np.pi * p_values))) / np.pi),
            noncentrality=float(size * np.sqrt(d[best] / inflation[best])),
        )

    def _jackknife(self, own: FloatArray, error: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The variance of each score (own . error), from leaving out each subject or matched set in turn.

        It comes first as a factor on the model's variance, which is 1 unless it passes that by more than two
        standard errors, and then as the larger of the two variances.
        """
        squares, products = (own * own).astype(float), (own * error).astype(float)
        if self.clusters.max() + 1 < len(self.clusters):
            squares, products = (subject_sums(each.T, self.clusters).T for each in (squares, products))
        information = squares.sum(axis=1) + 1e-9
        leverage = np.minimum(squares / information[:, None], 0.999)
        left_out = (products - leverage * products.sum(axis=1, keepdims=True)) / (1 - leverage)
        variance, error_of_ratio = np.vecdot(left_out, left_out), np.sqrt(2 * np.vecdot(leverage, leverage))
        inflation = np.maximum(variance / information / (1 + 2 * error_of_ratio), 1)
        return inflation, np.maximum(variance, information)


def _combinations(
    possible: _Effects, shadows: FloatArray, response: FloatArray
) -> tuple[FloatArray, IntArray, FloatArray]:
    """The coefficients (any, effects) of what is tested, with the kind and the prior weight of each.

    Beside the single effects, these are the model's own effects as fitted to the column and to its shadow,
    and the shadow's best stepwise fit, so that neither side has the choice of shapes to itself.
    """
    effects, gram, score = possible.partial, (shadows @ shadows.T).astype(float), shadows @ response
    ridge = 1e-3 * np.vecdot(effects, effects) + 1e-9
    stepwise: list[int] = []
    while len(stepwise) < 6:
        gains = score**2 / np.maximum(gram.diagonal(), ridge)
        best = int(gains.argmax())
        if gains[best] < -2 * np.log(_FURTHER_TERM):
            break
        stepwise.append(best)
        slopes = gram[best] / gram[best, best]
        score, gram = score - slopes * score[best], gram - np.outer(slopes, gram[best])

    combined, kind, weight = list(np.eye(len(effects))), list(possible.kind), [1.0] * len(effects)
    for chosen, values in ((stepwise, shadows), (possible.fitted, shadows), (possible.fitted, effects)):
        if len(chosen) > 1:
            some, coefficients = values[chosen], np.zeros(len(effects))
            coefficients[chosen] = np.linalg.solve(some @ some.T + np.diag(ridge[chosen]), some @ response)
            leading = np.argmax(coefficients**2 * ridge)
            combined.append(coefficients / (coefficients[leading] or 1))
            kind.append(possible.kind[leading])
            weight.append(_FURTHER_TERM ** (len(chosen) - 1))
    return np.array(combined, np.float32), np.array(kind), np.array(weight)
