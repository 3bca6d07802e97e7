"""Posterior inclusion probabilities, by Gibbs sampling."""

from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.columns import standardise
from knockbench.data.outcomes import Outcome
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.models.additive.likelihood import Likelihood
from knockbench.models.additive.moves import Columns, Effects, expand, sweep, variances
from knockbench.models.additive.prior import draw_prior

_CHUNK = 100_000  # cells expanded at a time
_FULL_EVERY = 10  # sweeps; the others visit only the likeliest variables
_LIKELIEST = 60  # of those, beyond twice the number of effects


class AdditiveModel:
    """The outcome depends on a few variables, each through one shape of one of its rival columns.

    Parameters
    ----------
    Z : (n, rivals * p)
        Blocks of p columns. Columns j, p + j, ... are the rivals for variable j.
    adjust : (n, a)
        Always in the model. The columns must be orthonormal, and the first constant.
    modifiers
        Each (n,) vector multiplies a set of effects with a prior of its own: ones for main effects, a centred
        treatment for interactions.
    """

    def __init__(
        self, Z: FloatArray, rivals: int, adjust: FloatArray, modifiers: Sequence[FloatArray]
    ) -> None:
        n, width = Z.shape
        self.rivals, self.p = rivals, width // rivals
        self.adjust = np.ascontiguousarray(adjust.T) * np.sqrt(n)
        raw, score = np.empty((2, width, n), np.float32)
        scales: list[list[FloatArray]] = [[] for _ in modifiers]
        step = max(1, _CHUNK // n)
        for part in (slice(start, start + step) for start in range(0, width, step)):
            raw[part] = standardise(Z[:, part]).T
            score[part] = normal_scores(*rank_range(Z[:, part].T))
            shapes = expand(raw[part], score[part]).reshape(-1, n)
            for scale, modifier in zip(scales, modifiers, strict=True):
                total = np.square(shapes) @ np.square(modifier, dtype=np.float32)
                explained = shapes @ (adjust * modifier[:, None]).astype(np.float32)
                left = total - np.vecdot(explained, explained)
                scale.append(np.where(left > 1e-3 * total + 1e-6, left, np.inf) ** -0.5)
        self.terms = [
            Columns(raw, score, modifier, np.concatenate(scale, dtype=float).reshape(width, -1))
            for scale, modifier in zip(scales, modifiers, strict=True)
        ]

    def inclusion(self, y: Outcome, chains: int, sweeps: int, rng: Rng) -> FloatArray:
        """The chance (modifiers, rivals * p) of each column's effect. A fifth of a chain is warm-up."""
        y, _ = y.standardised()
        total = np.mean([self._chain(y, sweeps, rng) for _ in range(chains)], axis=0)
        return total.transpose(0, 2, 1).reshape(len(self.terms), -1)

    def _chain(self, y: Outcome, sweeps: int, rng: Rng) -> FloatArray:
        n, p, sets = len(y), self.p, len(self.terms)
        likelihood = Likelihood(y, self.adjust)
        states = [Effects(np.full(p, -1), np.zeros(p, np.int64), np.zeros(p)) for _ in self.terms]
        total, visits, interest = (
            np.zeros((sets, p, self.rivals)),
            np.zeros((sets, p, 1)),
            np.zeros((sets, p)),
        )
        terms = [columns._replace(scale=columns.scale.copy()) for columns in self.terms]
        likeliest = [np.arange(0)] * sets
        warm_up = sweeps // 5
        for step in range(sweeps):
            full = step < 3 or step % _FULL_EVERY == 0 or step == warm_up
            fit = likelihood.approximate(rng)
            for term, (columns, effects) in enumerate(zip(terms, states, strict=True)):
                prior = draw_prior(effects, self.rivals, n, rng)
                visit = rng.permutation(p) if step == 0 else np.arange(p) if full else likeliest[term]
                chances = sweep(columns, effects, prior, fit, visit, likeliest[term], rng)
                if full:
                    interest[term, visit] = 0.7 * interest[term, visit] + np.sqrt(chances.sum(axis=1))
                    active = effects.choice >= 0
                    ranked = np.argsort(-np.where(active, np.inf, interest[term]))
                    likeliest[term] = ranked[: _LIKELIEST + 2 * active.sum()]
                    if not (y.is_quadratic or y.is_timed):
                        self._reweigh(term, likeliest[term], fit.weight, columns.scale)
                if step >= warm_up:
                    total[term, visit] += chances
                    visits[term, visit] += 1
        return total / visits

    def _reweigh(self, term: int, variables: IntArray, weight: FloatArray, scale: FloatArray) -> None:
        """Fit some variables' `scale` to uneven row weights.

        Shapes that vary most on the heaviest rows would otherwise get inflated z-scores, and fill the model.
        A Cox model's weights are uneven mostly by the chance in each time, and fitting those costs power.
        """
        columns, even = self.terms[term], np.full(len(weight), 1 / len(weight))
        which = (variables + self.p * np.arange(self.rivals)[:, None]).ravel()
        ratio = variances(columns, which, even) / variances(columns, which, weight / weight.sum())
        scale[which] = columns.scale[which] * np.sqrt(ratio)
