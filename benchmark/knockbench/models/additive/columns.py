"""The columns that can have effects, and a list of such effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.blocks import column_blocks
from knockbench.data.coded import Coded, look_up
from knockbench.models.additive import shapes

_SAME = 0.99  # values that correlate so well with their normal scores need no shape for the ranks
_WIDTH = 64  # columns in a product of matrices, at least; fewer leave the library idle


class Effects(NamedTuple):
    """Possible effects. Each array has one entry for each."""

    column: IntArray
    kind: IntArray  # a shape, or `shapes.PRODUCT`
    partner: IntArray  # the second column of a product; otherwise the column itself
    term: IntArray  # where it acts: on which class's predictor, or with which treatment

    def take(self, which: IntArray | BoolArray) -> "Effects":
        return Effects(*(part[which] for part in self))

    @classmethod
    def union(cls, lists: Sequence["Effects"]) -> tuple["Effects", IntArray]:
        """The distinct effects in order of first appearance, and each given effect's position among them."""
        every = np.hstack(lists)
        key = np.ravel_multi_index(tuple(every), every.max(axis=1, initial=0) + 1)
        _, first, distinct = np.unique(key, return_index=True, return_inverse=True)
        return cls(*np.ascontiguousarray(every[:, np.sort(first)])), first.argsort().argsort()[distinct]


@dataclass(frozen=True)
class Columns:
    """Blocks of columns. The blocks are rivals: a unit can have effects through at most one of them.

    A unit is what is selected: a numeric variable, the dummies of a categorical one, or a group. Columns are
    stored as in `Coded`, and looked up a few at a time.
    """

    code: IntArray  # (blocks * p, n)
    raw_table: FloatArray  # float32: standardised values
    score_table: FloatArray  # float32: standardised normal scores
    source: IntArray  # (columns,): its row of `code`
    start: IntArray  # (columns,): of its entries in the tables
    distinct: BoolArray  # (columns, shapes): which shapes differ from those before them
    unit: IntArray  # (columns,)
    block: IntArray  # (columns,)

    @classmethod
    def of(cls, coded: Coded, categorical: BoolArray | None, unit: IntArray) -> "Columns":
        """From blocks of variables, which in each block have the units `unit` (p,)."""
        variables, n = coded.code.shape
        categorical = np.zeros(variables, bool) if categorical is None else categorical
        source = np.arange(variables).repeat(np.where(categorical, coded.sizes, 1))
        raw, score, start = coded.raw, coded.score, coded.start[source]
        if categorical.any():
            dummies = [_dummies(coded.count[coded.entries(j)] / n) for j in np.flatnonzero(categorical)]
            raw, score = (np.concatenate([table, *dummies]) for table in (raw, score))
            sizes = coded.sizes[source[categorical[source]]]
            start[categorical[source]] = len(coded.raw) + np.cumsum(sizes) - sizes
        distinct = np.ones((variables, shapes.PRODUCT), bool)
        distinct[:, 1:] = ((coded.sizes > 2) & ~categorical)[:, None]  # two values allow one shape only
        distinct[:, 1] &= coded.mean(coded.raw * coded.score) < _SAME
        block, variable = np.divmod(source, len(unit))
        return cls(coded.code, raw, score, source, start, distinct[source], unit[variable], block)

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

    @cached_property
    def extremity(self) -> FloatArray:
        """The log of each row's mean squared score. Extreme rows weigh most in every square and product."""
        squares = np.zeros(self.code.shape[1])
        for part in self.parts():
            scores = self.score(part)
            squares += np.einsum("ji,ji->i", scores, scores)
        return np.log(squares / len(self.source) + 0.01)

    def raw(self, which: slice | IntArray) -> FloatArray:
        """The standardised values (any, n) of some columns."""
        return look_up(self.code, self.source[which], self.raw_table, self.start[which])

    def score(self, which: slice | IntArray) -> FloatArray:
        """Their standardised normal scores."""
        return look_up(self.code, self.source[which], self.score_table, self.start[which])

    def parts(self, least: int = _WIDTH) -> list[slice]:
        """All the columns, in runs that fit the cache. Runs that share their tables follow each other."""
        runs = column_blocks(self.code.shape[1], len(self.source), least)
        return sorted(runs, key=lambda run: self.start[run.start])

    def products(self, vectors: FloatArray) -> FloatArray:
        """Vectors (any, n) times each column's scores, as (any, columns)."""
        vectors = vectors.astype(np.float32, copy=False)
        found = np.empty((len(vectors), len(self.source)), np.float32)
        for part in self.parts() if len(vectors) else ():
            np.matmul(vectors, self.score(part).T, out=found[:, part])
        return found

    def shape_sums(self, sums: list[tuple[shapes.Sum, FloatArray]]) -> FloatArray:
        """For each pair of `shapes.products` or `shapes.squares` and a vector, its (columns, shapes)."""
        found = np.empty((len(sums), len(self.source), shapes.PRODUCT), np.float32)
        for part in self.parts(least=1):
            raw, score = self.raw(part), self.score(part)
            for place, (function, vector) in enumerate(sums):
                found[place, part] = function(raw, score, vector)
        return found

    def values(self, effects: Effects) -> FloatArray:
        """The effects' values, with shape (effects, n)."""
        used, place = np.unique([effects.column, effects.partner], return_inverse=True)
        column, partner = place.reshape(2, -1)
        return shapes.evaluate(self.raw(used), self.score(used), column, effects.kind, partner)


def _dummies(shares: FloatArray) -> FloatArray:
    """The tables of a categorical variable's standardised dummies, one after another."""
    spread = np.sqrt(shares * (1 - shares)).clip(1e-12)
    return ((np.eye(len(shares)) - shares[:, None]) / spread[:, None]).astype(np.float32).ravel()
