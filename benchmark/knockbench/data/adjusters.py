"""Functions of the adjustment covariates that a model must hold, so as to condition on them.

An adjuster confounds a covariate with the outcome only through the part of its effect that the model misses
in both. So the basis has two parts, and neither sees the outcome. Every model gets a spline for each adjuster
and their products, as far as the rows afford. A forward search then adds whichever steps, finer splines and
products still explain the covariates, as MARS does (Friedman 1991).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.blocks import column_blocks
from knockbench.data.columns import standardise
from knockbench.data.strata import Strata

ROWS_PER_STANDING_TERM, MOST_STANDING = 40, 40  # of the terms that every model gets
ROWS_PER_FOUND_TERM, MOST_FOUND = 10, 60  # of those that the search adds
LEVEL = 0.05  # the chance that the search adds a term which explains nothing
_TARGETS = 100  # the search looks at this many covariates: those that depend most on the adjusters
_CANDIDATE_CELLS = 5_000_000  # of the matrix of candidate terms
_DEPENDENT = 1e-8  # a term with a smaller share of its variance left is a combination of the others


class Spline(NamedTuple):
    """One B-spline of one adjuster. Its degree is two less than its number of knots, so two give a step."""

    column: int
    knots: tuple[float, ...]


Term = tuple[Spline, ...]  # their product


@dataclass(frozen=True)
class AdjusterBasis:
    """The adjusters themselves, and then some `terms`. Beyond the range `low` to `high`, terms stay level."""

    terms: tuple[Term, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @classmethod
    def fit(cls, adjust: FloatArray, X: FloatArray, strata: IntArray | None) -> "AdjusterBasis":
        """The basis for `adjust` (n, a), given the covariates X (n, p) and any codes of strata."""
        search = _Search(adjust, Strata(np.zeros(len(X), np.intp) if strata is None else strata))
        search.add_standing_terms()
        search.add_terms_that_explain(X)
        return cls(tuple(search.terms), tuple(adjust.min(0).tolist()), tuple(adjust.max(0).tolist()))

    def __call__(self, adjust: FloatArray) -> FloatArray:
        """The columns (rows, a + terms) at any rows of adjusters (rows, a)."""
        if not self.terms:
            return adjust
        inside = adjust[:, : len(self.low)].clip(self.low, self.high)
        return np.hstack([adjust, _evaluate(self.terms, inside).T])


class _Search:
    """The terms so far. The orthonormal rows of `span` span them and the adjusters, within strata."""

    def __init__(self, adjust: FloatArray, strata: Strata) -> None:
        self.adjust, self.strata, self.rows = adjust, strata, len(adjust) - len(strata)
        values = [len(np.unique(column)) for column in adjust.T]
        self.lines = [self._splines(j, 1, 1)[1] for j, count in enumerate(values) if count > 1]
        self.curved = [j for j, count in enumerate(values) if count > 2]
        _, sizes, vectors = np.linalg.svd(strata.centred(standardise(adjust).T), full_matrices=False)
        self.span = vectors[sizes**2 > _DEPENDENT * len(adjust)]
        self.terms: list[Term] = []

    def add_standing_terms(self) -> None:
        """A spline for each adjuster with n^(1/5) + 1 degrees of freedom, then all products of two."""
        room = min(self.rows // ROWS_PER_STANDING_TERM, MOST_STANDING)
        freedom = 1 + min(round(self.rows**0.2), room // max(len(self.curved), 1))
        degree = min(freedom, 3)
        for j in self.curved:
            for spline in self._splines(j, degree, freedom - degree + 1):
                self._add((spline,))
        room -= len(self.terms)
        products = list(islice(self._products(), room + 1))
        if len(products) <= room:
            for term in products:
                self._add(term)

    def add_terms_that_explain(self, X: FloatArray) -> None:
        """Add the term that best explains the covariates, for as long as one does so beyond chance."""
        most = max(_CANDIDATE_CELLS // len(X), 100)
        candidates, targets = list(islice(self._candidates(), most)), self._targets(X)
        values, factors = self.strata.centred(_evaluate(candidates, self.adjust)), list(self.lines)
        for _ in range(min(self.rows // ROWS_PER_FOUND_TERM, MOST_FOUND)):
            term = self._best(candidates, values, targets)
            if term is None or not self._add(term):
                break
            # A term that matters may matter differently at each level of another adjuster.
            columns = {spline.column for spline in term}
            children = [(*term, other) for other in factors if other.column not in columns]
            factors += term if len(term) == 1 else ()
            candidates = (children + candidates)[:most]
            values = np.vstack([self.strata.centred(_evaluate(children, self.adjust)), values])[:most]

    def _splines(self, column: int, degree: int, cells: int) -> list[Spline]:
        """All B-splines of a degree on an adjuster, with knots at quantiles that cut it into `cells`.

        The outer cells hold fewer rows, since equal shares would leave a long tail with no knot.
        """
        shares = (1 - np.cos(np.linspace(0, np.pi, cells + 1))) / 2
        edges = np.unique(np.quantile(self.adjust[:, column], shares))
        edges[-1] = np.nextafter(edges[-1], np.inf)  # so that the last cell holds the largest value
        knots = np.pad(edges, degree, mode="edge").tolist()
        return [Spline(column, tuple(knots[k : k + degree + 2])) for k in range(len(knots) - degree - 1)]

    def _products(self) -> Iterator[Term]:
        """Those of two adjusters, but for the dummies of one category, whose product is 0."""
        raised = (self.adjust > self.adjust.min(axis=0)).astype(np.float32)
        together = raised.T @ raised
        return (pair for pair in combinations(self.lines, 2) if together[pair[0].column, pair[1].column])

    def _candidates(self) -> Iterator[Term]:
        """The simplest first: coarse splines, products of adjusters, fine splines, products of splines."""
        coarse = {j: self._splines(j, 3, 2) for j in self.curved}
        yield from ((spline,) for splines in coarse.values() for spline in splines)
        yield from self._products()
        for cells, j in product((4, 8, 16), self.curved):
            yield from ((spline,) for spline in self._splines(j, 3, cells))
        for pair in self._products():
            if any(line.column in coarse for line in pair):
                yield from product(*([line, *coarse.get(line.column, ())] for line in pair))

    def _targets(self, X: FloatArray) -> FloatArray:
        """The standardised covariates (any, n) that the terms so far explain best."""
        explained = np.empty(X.shape[1])
        for block in column_blocks(*X.shape):
            explained[block] = np.square(self.span @ standardise(X[:, block])).sum(axis=0)
        best = np.argsort(-explained, kind="stable")[:_TARGETS]
        return self.strata.centred(standardise(X[:, best[np.isfinite(explained[best])]]).T)

    def _left(self, values: FloatArray) -> FloatArray:
        return values - values @ self.span.T @ self.span

    def _add(self, term: Term) -> bool:
        """Add a term, unless the others span it."""
        values = _evaluate([term], self.adjust)[0]
        left = self._left(self._left(self.strata.centred(values)))  # twice, against rounding
        if left @ left <= _DEPENDENT * len(values) * max(values.var(), _DEPENDENT):
            return False
        self.span = np.vstack([self.span, left / np.linalg.norm(left)])
        self.terms.append(term)
        return True

    def _best(self, candidates: list[Term], values: FloatArray, targets: FloatArray) -> Term | None:
        """The candidate or step with the most evidence, if that passes Bonferroni's bound.

        A term may explain one target well, or many a little. So its z-scores are judged by their largest
        square, and by their sum of squares, whose tail Laurent and Massart (2000) bound.
        """
        (n, _), freedom = self.adjust.shape, self.rows - len(self.span)
        residuals = self._left(targets)
        residuals = residuals[residuals.var(axis=1) > _DEPENDENT]
        if freedom < ROWS_PER_FOUND_TERM or not len(residuals) or not candidates:
            return None
        # Clipping keeps a covariate's outlier from earning a term of its own.
        residuals = self._left(self.strata.centred(standardise(residuals.T).T.clip(-3, 3)))
        residuals *= np.sqrt(freedom) / np.linalg.norm(residuals, axis=1, keepdims=True)
        spectrum = np.linalg.eigvalsh(residuals @ residuals.T / freedom)
        rarity = np.log((len(candidates) + len(self.curved) * np.log(n)) / LEVEL)
        one_bound = 2 * (rarity + np.log(len(residuals)))
        sum_bound = 2 * np.sqrt(rarity * spectrum @ spectrum) + 2 * rarity * spectrum[-1]

        def evidence(scores: FloatArray, spanned: FloatArray, squares: FloatArray) -> FloatArray:
            """From terms' products with the residuals, with the span and with themselves. Above 1 passes."""
            left = squares - np.vecdot(spanned, spanned)
            z2 = scores**2 / np.where(left > 100 * _DEPENDENT * (squares + 1), left, np.inf)[:, None]
            return np.maximum(z2.max(axis=1) / one_bound, (z2.sum(axis=1) - len(residuals)) / sum_bound)

        found = evidence(values @ residuals.T, values @ self.span.T, np.vecdot(values, values))
        best, most = candidates[found.argmax()], found.max()
        for j in self.curved:  # running sums, from the largest value down, give every step at once
            order = np.argsort(-self.adjust[:, j], kind="stable")
            scores, spanned = (rows.T[order].cumsum(axis=0) for rows in (residuals, self.span))
            found, x = evidence(scores, spanned, self._squares_of_steps(order))[:-1], self.adjust[order, j]
            found[x[:-1] == x[1:]] = 0
            if found.max() > most:
                knots = float(x[found.argmax()]), float(np.nextafter(x[0], np.inf))
                best, most = (Spline(j, knots),), found.max()
        return best if most > 1 else None

    def _squares_of_steps(self, order: IntArray) -> FloatArray:
        """The sum of squares within strata of the indicator of the first 1, 2, ..., n rows in `order`."""
        codes = self.strata.codes[order]
        earlier = np.argsort(np.argsort(codes, kind="stable")) - self.strata.bounds[codes]  # in its stratum
        return np.cumsum(1 - (2 * earlier + 1) / self.strata.sizes[codes])


def _evaluate(terms: Sequence[Term], adjust: FloatArray) -> FloatArray:
    """The terms' values (terms, n)."""
    splines = {spline: _de_boor(adjust[:, spline.column], spline.knots) for spline in set().union(*terms)}
    values = np.ones((len(terms), len(adjust)))
    for row, term in zip(values, terms, strict=True):
        for spline in term:
            row *= splines[spline]
    return values


def _de_boor(x: FloatArray, knots: tuple[float, ...]) -> FloatArray:
    """One B-spline. SciPy has them too, but importing it takes longer than the whole search."""
    if knots[0] == knots[-1]:
        return np.zeros(len(x))
    if len(knots) == 2:
        return ((knots[0] <= x) & (x < knots[1])).astype(float)
    rising = (x - knots[0]) / (knots[-2] - knots[0] or 1) * _de_boor(x, knots[:-1])
    return rising + (knots[-1] - x) / (knots[-1] - knots[1] or 1) * _de_boor(x, knots[1:])
