"""Which of all possible effects a chain should consider next: those likeliest to enter its present model.

This needs only rough odds, since the chain weighs each candidate exactly. An effect that is left out has odds
too small to matter.
"""

from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.models.additive import shapes
from knockbench.models.additive.columns import Columns, Effects
from knockbench.models.additive.prior import FURTHER_SHAPE
from knockbench.models.additive.regression import Adjustment

CANDIDATES = (200, 4)  # effects of one column: so many, and so many more for each effect in the model
PRODUCTS = (20, 8)  # the same for products
_ANCHORS = 32  # columns whose products with all others are tried: so many by their effects, and by the spread
_LEAST_KIND = 0.01  # the least odds of a shape, so that one that the model lacks can still be found


class Present(NamedTuple):
    """The model, and the prior as it has been learned."""

    effects: Effects  # those that were often in it
    size: FloatArray  # (effects,): their z-scores
    log_odds: FloatArray  # (terms, blocks): that a unit is active
    kind_odds: FloatArray  # (kinds,)
    precision: float  # one over the scale of the working residuals


class Search:
    """The search among `columns`, of which `free` (columns,) is the share that adjusters do not explain."""

    def __init__(self, columns: Columns, free: FloatArray) -> None:
        self.columns, self.free = columns, free.clip(0.02).astype(np.float32)[:, None]
        self.weight: FloatArray | None = None
        self.norms: list[FloatArray] = []

    def candidates(self, present: Present, adjustment: Adjustment) -> Effects:
        """The present effects, and then the likeliest others."""
        columns, effects = self.columns, present.effects
        pull = (present.precision * adjustment.pull()).astype(np.float32)
        self._weigh(np.sum(adjustment.working.loading**2, axis=1).astype(np.float32))
        assert self.weight is not None
        members, place = np.unique([effects.column, effects.partner], return_inverse=True)
        alike = np.abs(columns.score[members] @ columns.score.T) / pull.shape[1]
        first, second = place.reshape(2, -1)

        odds = np.empty((len(pull), len(columns.unit), shapes.PRODUCT), np.float32)
        for term, vector in enumerate(pull):
            z = np.abs(shapes.products(columns.raw, columns.score, vector)) / self.norms[term]
            slot_odds = present.log_odds[term, columns.block]
            active = np.isin(columns.slot, columns.slot[members])
            prior = np.where(active, np.maximum(np.log(FURTHER_SHAPE), slot_odds), slot_odds)
            odds[term] = z**2 / 2 + prior[:, None] + np.log(present.kind_odds[:-1].clip(_LEAST_KIND))
            for kind in np.unique(effects.kind[effects.term == term]):
                if kind != shapes.PRODUCT:
                    which = (effects.kind == kind) & (effects.term == term)
                    exchange = _exchange(z[:, kind], alike[first[which]], present.size[which])
                    odds[term, :, kind] = np.maximum(
                        odds[term, :, kind], exchange + slot_odds - slot_odds.max()
                    )
            odds[term, :, 1:][~columns.curved] = -np.inf
            odds[term, ~np.isfinite(slot_odds)] = -np.inf
        terms, column, kind = _largest(odds, CANDIDATES[0] + CANDIDATES[1] * len(effects.kind))
        found = [effects, Effects(column, kind, column, terms)]

        residual = np.sum(adjustment.working.residual**2, axis=0).astype(np.float32)
        anchors = self._anchors(present, residual)
        for term in range(adjustment.terms):
            z = np.abs((columns.score[anchors] * pull[term]) @ columns.score.T) / np.sqrt(
                self.weight[term].sum()
            )
            slot_odds = present.log_odds[term, columns.block]
            prior = np.where(np.isin(columns.slot, columns.slot[members]), 0, slot_odds).astype(np.float32)
            paired = z**2 / 2 + prior + prior[anchors, None]
            products = np.flatnonzero((effects.kind == shapes.PRODUCT) & (effects.term == term))
            for k in products:
                for kept, replaced in ((first[k], second[k]), (second[k], first[k])):
                    row = np.searchsorted(anchors, members[kept])
                    exchange = _exchange(z[row], alike[[replaced]], present.size[[k]])
                    paired[row] = np.maximum(paired[row], exchange + slot_odds - slot_odds.max())
            paired[columns.unit[anchors, None] == columns.unit] = -np.inf
            row, other = _largest(paired, PRODUCTS[0] + PRODUCTS[1] * len(products))
            pair, same = np.sort([anchors[row], other], axis=0), np.ones(len(row), np.int64)
            found.append(Effects(pair[0], shapes.PRODUCT * same, pair[1], term * same))

        every = np.hstack(found)
        key = np.ravel_multi_index(tuple(every), every.max(axis=1, initial=0) + 1)
        return Effects(*np.ascontiguousarray(every[:, np.sort(np.unique(key, return_index=True)[1])]))

    def _weigh(self, weight: FloatArray) -> None:
        """Keep `norms`, of the centred shapes in each term, true to the rows' weights (terms, n)."""
        if self.weight is not None and np.allclose(
            weight / weight.sum(), self.weight / self.weight.sum(), 0.2, 0
        ):
            self.norms = [norms * np.sqrt(weight.sum() / self.weight.sum()) for norms in self.norms]
            self.weight = self.weight * (weight.sum() / self.weight.sum())
            return
        self.weight, self.norms = weight, []
        for row in weight:
            total = shapes.squares(self.columns.raw, self.columns.score, row)
            centred = total - shapes.products(self.columns.raw, self.columns.score, row) ** 2 / row.sum()
            self.norms.append(np.where(centred > 1e-4 * total, np.sqrt(np.abs(centred) * self.free), np.inf))

    def _anchors(self, present: Present, squared_residual: FloatArray) -> IntArray:
        """Columns that may be part of a product. Where one is far from 0, the residuals are more spread."""
        effects, columns = present.effects, self.columns
        excess = np.minimum(squared_residual, np.quantile(squared_residual, 0.98))
        excess = (excess - excess.mean()).astype(np.float32)
        spread = shapes.products(columns.raw, columns.score, excess)[:, 2] / self.norms[0][:, 2]
        spread[~np.isfinite(present.log_odds[0, columns.block])] = -np.inf
        strongest = effects.column[np.argsort(-present.size)[:_ANCHORS]]
        products = effects.take(effects.kind == shapes.PRODUCT)
        return np.unique(
            np.concatenate([*_largest(spread, _ANCHORS), strongest, products.column, products.partner])
        )


def _exchange(z: FloatArray, alike: FloatArray, size: FloatArray) -> FloatArray:
    """The rough log odds that each column takes the place of one of some effects.

    Without an effect of z-score s, a column that correlates c with it has a z-score of up to z + c s.
    """
    size = size.astype(np.float32)[:, None]
    return np.where(alike > 0.4, ((z + alike * size) ** 2 - size**2) / 2, -np.inf).max(axis=0)


def _largest(odds: FloatArray, count: int) -> tuple[IntArray, ...]:
    """The indexes of the largest finite values."""
    flat = odds.ravel()
    best = np.argpartition(flat, -count)[-count:] if count < len(flat) else np.arange(len(flat))
    return np.unravel_index(np.sort(best[np.isfinite(flat[best])]), odds.shape)
