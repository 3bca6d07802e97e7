"""A conventional regression, put together from the forms of variables and their products."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knockbench.analysis.regression import Fitted, Regression, Test
from knockbench.analysis.variables import BEND, Variable
from knockbench.arrays import FloatArray, IntArray


class Piece(NamedTuple):
    """A block of a model's columns: one form of a variable, or its product with a form of a partner."""

    variable: Variable
    form: str
    partner: Variable | None = None
    partner_form: str = ""

    @property
    def factors(self) -> list["Piece"]:
        """The two pieces of a product, or else the piece itself."""
        return [Piece(*self[:2]), Piece(self.partner, self.partner_form)] if self.partner else [self]

    @property
    def variables(self) -> frozenset[Variable]:
        """Its one or two variables."""
        return frozenset(each.variable for each in self.factors)

    @property
    def parents(self) -> list["Piece"]:
        """The pieces that a model must hold beside it: a product's factors, and the line under a bend."""
        lines = [self._replace(form=self.variable.usual)] if self.form == BEND else []
        return lines + (self.factors if self.partner else [])

    @property
    def width(self) -> int:
        """The number of its columns."""
        own = self.variable.forms[self.form].shape[1]
        return own * self.partner.forms[self.partner_form].shape[1] if self.partner else own

    @property
    def columns(self) -> FloatArray:
        """Those columns, with shape (n, width)."""
        own = self.variable.forms[self.form]
        return _products(own, self.partner.forms[self.partner_form]) if self.partner else own


def width(pieces: Collection[Piece]) -> int:
    """The number of their columns."""
    return sum(piece.width for piece in pieces)


def usual_pieces(variables: Sequence[Variable]) -> list[Piece]:
    """Each variable in the form that suits its distribution."""
    return [Piece(variable, variable.usual) for variable in variables]


@dataclass(frozen=True, eq=False)
class Model:
    """A fit of some pieces, for each class of the outcome."""

    regression: Regression
    pieces: Sequence[Piece]
    fits: Sequence[Fitted]

    @classmethod
    def of(cls, regression: Regression, pieces: Sequence[Piece], near: "Model | None" = None) -> "Model":
        """Fit the pieces, each once. A model that is `near` gives the starting values."""
        pieces, start = list(dict.fromkeys(pieces)), None
        if near is not None and set(near.pieces) <= set(pieces):
            start = np.zeros((len(near.fits), width(pieces)))
            start[:, _places(pieces, near.pieces)] = [fit.values for fit in near.fits]

        def columns() -> FloatArray:
            return np.hstack([np.empty((len(regression.y), 0)), *(piece.columns for piece in pieces)])

        return cls(regression, pieces, regression.fit(columns, start))

    def refit(self, pieces: Sequence[Piece]) -> "Model":
        """The same regression on other pieces."""
        return self if set(pieces) == set(self.pieces) else Model.of(self.regression, pieces, self)

    def without_products(self) -> "Model":
        """The model of the main effects alone."""
        return self.refit([piece for piece in self.pieces if piece.partner is None])

    @cached_property
    def variables(self) -> list[Variable]:
        """All that it holds, in order."""
        return list(dict.fromkeys(piece.variable for piece in self.pieces))

    def places(self, pieces: Sequence[Piece]) -> IntArray:
        """The positions of these pieces' coefficients."""
        return _places(self.pieces, pieces)

    def own(self, variable: Variable, partner: Variable | None = None) -> list[Piece]:
        """The pieces of a variable's own effect, or those of its product with a partner."""
        variables = {variable} if partner is None else {variable, partner}
        return [piece for piece in self.pieces if piece.variables == variables]

    def without(self, variables: Collection[Variable]) -> list[Piece]:
        """The pieces that hold none of these variables."""
        return [piece for piece in self.pieces if piece.variables.isdisjoint(variables)]

    def test(self, pieces: Sequence[Piece]) -> Test:
        """Wald's test that these pieces add nothing."""
        places = self.places(pieces)
        return Test.of([fit.wald(places) for fit in self.fits], len(places))

    def score_tests(self, pieces: Sequence[Piece]) -> list[Test]:
        """For each of these further pieces, the test that it would add nothing."""
        if not pieces:
            return []
        blocks = [piece.columns for piece in pieces]
        statistics = zip(*(fit.score_statistics(blocks) for fit in self.fits), strict=True)
        return [Test.of(each, piece.width) for each, piece in zip(statistics, pieces, strict=True)]

    def simple_form(self, variable: Variable, partner: Variable | None = None) -> tuple[str, Test]:
        """The simple form nearest to a variable's fitted effect, and the test of what it misses."""
        own = self.own(variable, partner)
        if len(own) == 1:
            return own[0].form, Test(0, 0, 1)
        misses = {
            each.form: self.test([rest for rest in own if rest != each]) for each in own if each.form != BEND
        }
        return min(misses.items(), key=lambda item: item[1].chi_square)

    def rows(
        self,
        variable: Variable,
        weights: FloatArray,
        partner: Variable | None = None,
        at: FloatArray | None = None,
    ) -> FloatArray:
        """The combinations (m, k) of the coefficients that give a variable's comparisons `weights` (m, n).

        The `partner` is held where the weights `at` (m, n) put it, and all else at its mean. If those weights
        sum to 0, they compare two such places, and the result is an interaction.
        """
        rows = np.zeros((len(weights), width(self.pieces)))
        for piece in self.own(variable):
            rows[:, self.places([piece])] = weights @ piece.columns
        if partner is not None and at is not None:
            rows *= at.sum(axis=1, keepdims=True)
            for piece in self.own(variable, partner):
                parts = [
                    (weights if each.variable is variable else at) @ each.columns for each in piece.factors
                ]
                rows[:, self.places([piece])] = _products(*parts)
        return rows


def _places(pieces: Sequence[Piece], wanted: Sequence[Piece]) -> IntArray:
    widths = [piece.width for piece in pieces]
    ends = dict(zip(pieces, np.cumsum(widths), strict=True))
    return np.array([k for piece in wanted for k in range(ends[piece] - piece.width, ends[piece])], int)


def _products(first: FloatArray, second: FloatArray) -> FloatArray:
    """Row by row, each column of the first times each of the second."""
    return (first[:, :, None] * second[:, None, :]).reshape(-1, first.shape[1] * second.shape[1])
