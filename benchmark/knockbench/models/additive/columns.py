"""The columns that can have effects, and a list of such effects."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.blocks import column_blocks
from knockbench.data.columns import expand_categories, standardise
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.models.additive import shapes

_SAME = 0.99  # values that correlate so well with their normal scores need no shape for the ranks


class Effects(NamedTuple):
    """Possible effects. Each array has one entry for each."""

    column: IntArray
    kind: IntArray  # a shape, or `shapes.PRODUCT`
    partner: IntArray  # the second column of a product; otherwise the column itself
    term: IntArray  # where it acts: on which class's predictor, or with which treatment

    def take(self, which: IntArray | BoolArray) -> "Effects":
        return Effects(*(part[which] for part in self))


@dataclass(frozen=True)
class Columns:
    """Blocks of columns. The blocks are rivals: a unit can have effects through at most one of them.

    A unit is what is selected: a numeric variable, the dummies of a categorical one, or a group.
    """

    raw: FloatArray  # (columns, n) float32: standardised values
    score: FloatArray  # (columns, n) float32: standardised normal scores
    distinct: BoolArray  # (columns, shapes): which shapes differ from those before them
    variable: IntArray  # (columns,): its place in a block of X
    unit: IntArray  # (columns,)
    block: IntArray  # (columns,)

    @classmethod
    def of(cls, X: FloatArray, categorical: BoolArray | None, unit: IntArray) -> "Columns":
        """From blocks X (n, blocks * p), in which the variables have the units `unit` (p,)."""
        X, source = expand_categories(X, categorical)
        n, width = X.shape
        raw, score = np.empty((2, width, n), np.float32)
        distinct = np.ones((width, shapes.PRODUCT), bool)
        for part in column_blocks(n, width):
            below, through = rank_range(X[:, part].T)
            raw[part] = standardise(X[:, part]).T
            score[part] = standardise(normal_scores(below, through).T).T
            has_middle = ((below > 0) & (through < n)).any(axis=1)  # two values allow one shape only
            distinct[part, 1:] = has_middle[:, None]
        distinct[:, 1] &= np.vecdot(raw, score) < _SAME * n
        block, variable = np.divmod(source, len(unit))
        return cls(raw, score, distinct, variable, unit[variable], block)

    def with_copies(self, copies: Sequence[IntArray]) -> "Columns":
        """These columns, and a block for each copy (p, n): the rows that lend a variable its values."""
        (width, n), blocks = self.raw.shape, len(copies) + 1
        raw, score = np.empty((2, blocks, width, n), np.float32)
        raw[0], score[0] = self.raw, self.score
        for block, rows in enumerate(copies, 1):
            cells = rows[self.variable] + n * np.arange(width)[:, None]
            raw[block], score[block] = self.raw.take(cells), self.score.take(cells)
        return Columns(
            raw.reshape(-1, n),
            score.reshape(-1, n),
            np.tile(self.distinct, (blocks, 1)),
            np.tile(self.variable, blocks),
            np.tile(self.unit, blocks),
            np.arange(blocks).repeat(width),
        )

    def first_block(self) -> "Columns":
        """The first block alone. Its columns keep their positions."""
        width = np.searchsorted(self.block, 1)
        return Columns(*(getattr(self, each.name)[:width] for each in fields(self)))

    @cached_property
    def units(self) -> int:
        return int(self.unit.max()) + 1

    @cached_property
    def blocks(self) -> int:
        return int(self.block.max()) + 1

    @cached_property
    def slot(self) -> IntArray:
        """For each column, a label of its unit and block together."""
        return self.block * self.units + self.unit

    def values(self, effects: Effects) -> FloatArray:
        """The effects' values, with shape (effects, n)."""
        return shapes.evaluate(self.raw, self.score, effects.column, effects.kind, effects.partner)
