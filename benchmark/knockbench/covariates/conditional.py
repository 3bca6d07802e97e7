"""One column's regression on the others, whatever its form: the model from which its knockoffs come.

Forward selection adds lines, curves, surfaces in two columns, and a curve in the fit so far. A term enters if
it passes the risk inflation criterion (Foster and George 1994), so noise adds next to nothing. Ratios, sums,
maxima and flags of other columns are all within its reach.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.models.additive import shapes
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.rounds import Rows
from knockbench.models.projection import orthonormal, residual_on, whitening

NEIGHBOURS = 40  # the possible parents of a column: those most like it
_LEAST_GAIN = 0.01  # of the residual variance. With many rows, smaller terms pass the test but change nothing
_MOST_TERMS = 80  # and at most one for every eight rows
# The standard deviation of each curved shape of a normal score, once its straight part is removed.
_CURVE_SPREAD = np.array([1.4, 0.4, 0.3, 0.3, 0.33, 0.3])


def likeness(columns: Columns, some: IntArray) -> FloatArray:
    """The largest absolute product (some, columns) of two columns, with either one squared or as it is.

    A square or a product need not correlate with its parents, but it or its square does with their squares.
    """
    targets = _with_squares(columns.score(some))
    alike = np.empty((len(some), len(columns.source)), np.float32)
    for part in columns.parts():
        products = targets @ _with_squares(columns.score(part)).T
        alike[:, part] = np.abs(products).reshape(2, len(some), 2, -1).max(axis=(0, 2))
    return alike


def _with_squares(scores: FloatArray) -> FloatArray:
    """Standardised scores (any, n), and below them their standardised squares."""
    squares = scores**2 - 1
    spread = np.sqrt(np.vecdot(squares, squares) / scores.shape[1])
    return np.vstack([scores, squares / np.maximum(spread, 1e-3)[:, None]])


def closest(alike: FloatArray, among: IntArray) -> IntArray:
    """The neighbours of a column, given its likeness to every column."""
    if len(among) > NEIGHBOURS:
        among = np.sort(among[np.argpartition(-alike[among], NEIGHBOURS)[:NEIGHBOURS]])
    return among[np.argsort(-alike[among], kind="stable")]


class Block(NamedTuple):
    """Regressors that enter together."""

    parents: tuple[int, ...]  # their columns, as positions among the neighbours
    values: FloatArray  # (any, n)
    rivals: float  # how many like it were searched


class ConditionalModel:
    """A growing regression on some `neighbours` among the columns, and on the rows' adjusters and strata.

    Attributes
    ----------
    explained : (neighbours,)
        The sum of squares that each one's terms have explained. Those above 0 are the parents.
    """

    def __init__(self, columns: Columns, neighbours: IntArray, rows: Rows) -> None:
        self.rows, self.searched = rows, len(columns.source)
        self.raw, self.score = columns.raw(neighbours), columns.score(neighbours)
        self.curved = columns.distinct[neighbours, shapes.SQUARE]
        self.clipped = self.score.clip(-2.5, 2.5)
        fixed, n = rows.fixed.shape
        self.product_spread = np.sqrt(1 + (self.score @ self.score.T / n) ** 2)
        # Orthonormal regressors, of which the first `size` are in use. No block has more than 20.
        self.basis = np.empty((fixed + _MOST_TERMS + 20, n), np.float32)
        self.basis[:fixed], self.size = rows.fixed / np.sqrt(n), fixed
        self.most = fixed + min(_MOST_TERMS, rows.independent / 8)
        self.unexplained = np.sum(self.residual(self.score) ** 2, axis=1)  # of each neighbour
        self.explained = np.zeros(len(neighbours))

    def residual(self, values: FloatArray) -> FloatArray:
        """What the regression leaves of values (..., n)."""
        return residual_on(self.rows.within(values), self.basis[: self.size])

    def extend(self, target: FloatArray, free: BoolArray, further: int) -> None:
        """Add terms until none explains more of `target` (n,) than chance would.

        The parents may be any of the `free` neighbours, and so many `further` ones.
        """
        residual = self.residual(target)
        while self.size < self.most:
            used = free | (self.explained > 0)
            room = further - int(np.sum(used & ~free))
            if not len(used) or not (room or used.any()):
                return
            for block in self._proposals(target, residual, used, room):
                if (new := self._accepted(block, residual)) is not None:
                    break
            else:
                return
            slopes = new @ residual
            self.basis[self.size : self.size + len(new)] = new
            self.size += len(new)
            self.unexplained -= np.sum((self.score @ new.T) ** 2, axis=1)
            self.explained[list(block.parents)] += slopes @ slopes
            residual = residual - slopes @ new

    def _variance(self, residual: FloatArray) -> float:
        return max(float(residual @ residual), 1e-6 * len(residual)) / max(
            self.rows.independent - self.size, 1
        )

    def _accepted(self, block: Block, residual: FloatArray) -> FloatArray | None:
        """An orthonormal basis of what is new in a block, or None if it explains too little.

        It must explain more than its best rival would by chance, and not by a few rows.
        """
        values = self.rows.within(block.values)
        along, gram = values @ self.basis[: self.size].T, (values @ values.T).astype(float)
        rotation = whitening(gram - along @ along.T, 1e-4 * gram.diagonal().max()).astype(np.float32)
        slopes = rotation @ (values @ residual)
        gain, bar = float(slopes @ slopes), chdtri(max(len(slopes), 1), 1 / (4 * block.rivals))
        if gain <= max(_LEAST_GAIN * (residual @ residual) + 1e-9, self._variance(residual) * bar):
            return None
        # In single precision, one projection leaves a part along the basis, which the scaling magnifies.
        new = orthonormal(self.residual(self.residual(np.dot(rotation, values))), 0.5)
        fitted = np.dot(new @ residual, new)
        gain, sandwich = float(fitted @ fitted), float(np.sum((fitted * residual) ** 2))
        return new if gain**2 > sandwich / 3 * bar else None

    def _proposals(
        self, target: FloatArray, residual: FloatArray, used: BoolArray, room: int
    ) -> Iterator[Block]:
        """Blocks in the order in which to try them: by rough chi-squares, then the parents' own curves."""
        n, rows, variance = len(residual), self.rows.independent, self._variance(residual)
        allowed, rivals = used | (room > 0), self.searched if room else int(used.sum())
        lines = (self.score @ residual) ** 2 / np.maximum(self.unexplained, 1e-4 * n) * allowed / variance
        best = int(lines.argmax())
        line = Block((best,), self.score[[best]], rivals)
        if lines[best] > 0.1 * rows:  # it explains a tenth, so nothing else need be looked at
            yield line

        sums = shapes.products(self.raw, self.score, residual)[:, shapes.SQUARE :] / _CURVE_SPREAD
        curves = np.max(sums**2, axis=1) * (allowed & self.curved) / (n * variance)
        products = np.triu((self.clipped * residual) @ self.clipped.T, 1) / self.product_spread
        surfaces = products**2 * (np.add.outer(1 * ~used, 1 * ~used) <= room) / (n * variance)
        offers: list[tuple[float, tuple[int, ...], float]] = [(lines[best], (), rivals)]
        offers += [(curves[k], (k,), rivals) for k in np.argsort(-curves)[:2]]
        for pair in np.argsort(-surfaces, axis=None)[:2]:
            offers.append((surfaces.flat[pair], divmod(int(pair), len(used)), rivals * len(used) / 2))
        for square, parents, among in sorted(offers, key=lambda offer: 2 * np.log(offer[2]) - offer[0]):
            if not parents:
                if square > chdtri(1, 1 / (4 * among)):
                    yield line
            elif square > max(np.log(4 * among), _LEAST_GAIN * rows / 3):
                values = self._curve(*parents) if len(parents) == 1 else self._surface(*parents)
                yield Block(parents, values, among)

        leading = [k for k in np.argsort(-self.explained)[:3] if self.explained[k] > 0]
        if leading:
            yield Block((), shapes.hinges(target - residual, (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)), 10)
        for k in leading:
            if self.curved[k]:
                yield Block((k,), self._curve(k), 3)
        for place, second in enumerate(leading if rows > 500 else ()):
            for first in leading[:place]:
                yield Block((first, second), self._tensor(first, second), 3)

    def _curve(self, k: int) -> FloatArray:
        column = np.full(shapes.PRODUCT, k)
        return shapes.evaluate(self.raw, self.score, column, np.arange(shapes.PRODUCT), column)

    def _surface(self, first: int, second: int) -> FloatArray:
        """Two columns with their product, and with the larger and the smaller of them under either sign."""
        a, b = self.score[first], self.score[second]
        return np.array([a, b, a * b, np.abs(a - b), np.abs(a + b)])

    def _tensor(self, first: int, second: int) -> FloatArray:
        """That surface with the tensor product of two linear splines."""
        a, b = (shapes.hinges(self.score[k], (0.25, 0.75)) for k in (first, second))
        return np.vstack([a, b, (a[:, None] * b).reshape(-1, a.shape[1]), self._surface(first, second)[3:]])
