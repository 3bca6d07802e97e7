"""A sparse Gaussian model, in which each variable is regressed on a few earlier ones.

Its precision matrix is L'L, where row j of the sparse matrix L takes the variables to j's standardised
residual. Variables are rows throughout.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.compiled import kernel
from knockbench.covariates.neighbours import nearest
from knockbench.data.strata import Strata

_NEIGHBOURS = 64  # candidate parents; forward selection costs their square
_TREE_EDGES = 250_000  # in a larger graph, each variable offers the spanning tree only its strongest edges
_TALL = 4  # rows per variable, from which a root of the Gram matrix is quicker to work with
_LEAST_VARIANCE = 1e-6  # keeps the precision finite when variables are collinear

Sparse = tuple[IntArray, IntArray, FloatArray]  # where each row starts, the columns and the entries


class Search:
    """Each variable's nearest predecessors, given `residuals` (q, n) with `freedom` degrees of freedom."""

    def __init__(self, residuals: FloatArray, freedom: int) -> None:
        self.residuals, self.freedom = residuals.astype(np.float32, copy=False), freedom

    @cached_property
    def compact(self) -> FloatArray:
        """Variables with the residuals' inner products, and no more columns than those need."""
        q, n = self.residuals.shape
        if n < _TALL * q:
            return self.residuals
        residuals = self.residuals.astype(float)
        values, vectors = np.linalg.eigh(residuals @ residuals.T)
        return np.ascontiguousarray(vectors * np.sqrt(values.clip(0)), np.float32)

    @cached_property
    def candidates(self) -> IntArray:
        """The possible parents of each variable, padded with -1."""
        lengths = np.sqrt(np.vecdot(self.compact, self.compact) + _LEAST_VARIANCE)
        unit = np.divide(self.compact, lengths[:, None], dtype=np.float32)
        index, strength = nearest(unit, min(len(unit) - 1, _NEIGHBOURS))
        strongest = slice(max(_TREE_EDGES // len(index), 8))
        position = _tree_order(index[:, strongest], strength[:, strongest])
        earlier = position[index] < position[:, None]
        return np.take_along_axis(np.where(earlier, index, -1), np.argsort(~earlier, 1, kind="stable"), 1)

    def fit(self, dense: bool = False) -> tuple[IntArray, sparse.csr_array]:
        """The parents, padded with -1, by forward selection among the candidates, and the matrix L."""
        q, width = self.candidates.shape
        # About the largest squared z-score that chance gives among q candidates.
        # In dense data, a variable with several parents has weaker real edges too. In sparse data, lowering
        # the bar like this would let one chance edge bring in the next, and cost knockoffs their distance.
        entry = np.maximum(2 * np.log(q) - 1 - 5 * dense * np.log(np.arange(width).clip(1)), 4.0)
        entry[self.freedom // 5 :] = np.inf
        fitted = _regress(self.compact, self.candidates, self.freedom, entry)
        return fitted[0], _root(*fitted)


def fit_root(residuals: FloatArray, parents: IntArray, freedom: int) -> sparse.csr_array:
    """The matrix L, by least squares on the given parents."""
    return _root(*_regress(residuals.astype(np.float32), parents, freedom, np.zeros(parents.shape[1])))


def _root(parents: IntArray, coefficients: FloatArray, variance: FloatArray) -> sparse.csr_array:
    q = len(parents)
    columns = np.column_stack([np.arange(q), parents])
    entries = np.column_stack([np.ones(q), -coefficients]) / np.sqrt(variance)[:, None]
    present = columns >= 0
    return sparse.csr_array(
        (entries[present], columns[present], np.append(0, present.sum(1).cumsum())), (q, q)
    )


def _tree_order(index: IntArray, strength: FloatArray) -> IntArray:
    """Positions along the strongest spanning tree, parents first: so a tree needs no extra edge."""
    from scipy.sparse import csgraph

    q, count = index.shape
    # An extra node, far from all others, joins the trees of a forest.
    starts = np.append(np.arange(q + 1) * count, q * (count + 1)).astype(np.int32)
    tails = np.append(index, np.arange(q)).astype(np.int32)
    lengths = np.append(2.0 - strength, np.full(q, 3.0))
    graph = sparse.csr_array((lengths, tails, starts), shape=(q + 1, q + 1))
    graph.sort_indices()
    tree = csgraph.minimum_spanning_tree(graph, overwrite=True)
    return np.argsort(csgraph.breadth_first_order(tree, q, directed=False, return_predecessors=False)[1:])


@kernel
def _regress(
    variables: FloatArray, candidates: IntArray, freedom: int, entry: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Forward selection, while the best candidate's squared z-score exceeds the step's `entry`."""
    q, width = candidates.shape
    parents, coefficients, variance = np.full((q, width), -1), np.zeros((q, width)), np.empty(q)
    norms = np.empty(q)
    for j in range(q):
        norms[j] = _dot(variables[j], variables[j])
    # The Cholesky factor of the chosen parents grows a row at a time, over all candidates and then the child.
    factor, left, cross = np.empty((width, width + 1)), np.empty(width), np.empty(width)
    chosen = np.empty(width, np.int64)
    for j in range(q):
        count = 0
        while count < width and candidates[j, count] >= 0:
            left[count] = norms[candidates[j, count]]
            cross[count] = _dot(variables[candidates[j, count]], variables[j])
            count += 1
        rest, size = norms[j], 0
        while size < count and rest > _LEAST_VARIANCE * freedom:
            best, gain = -1, 0.0
            for c in range(count):
                if left[c] > _LEAST_VARIANCE * freedom and cross[c] ** 2 / left[c] > gain:
                    best, gain = c, cross[c] ** 2 / left[c]
            if best < 0 or gain <= rest * -np.expm1(-entry[size] / (freedom - size)):
                break
            pivot = np.sqrt(left[best])
            factor[size, width] = cross[best] / pivot
            for c in range(count):
                if left[c] <= _LEAST_VARIANCE * freedom:  # chosen already, or spanned by those that are
                    continue
                product = _dot(variables[candidates[j, c]], variables[candidates[j, best]])
                for k in range(size):
                    product -= factor[k, c] * factor[k, best]
                factor[size, c] = product / pivot
                left[c] -= factor[size, c] ** 2
                cross[c] -= factor[size, c] * factor[size, width]
            chosen[size], parents[j, size] = best, candidates[j, best]
            rest -= gain
            size += 1
        for k in range(size - 1, -1, -1):
            value = factor[k, width]
            for later in range(k + 1, size):
                value -= factor[k, chosen[later]] * coefficients[j, later]
            coefficients[j, k] = value / factor[k, chosen[k]]
        variance[j] = max(rest / (freedom - size), _LEAST_VARIANCE)
    return parents, coefficients, variance


@kernel
def _dot(a: FloatArray, b: FloatArray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += np.float64(a[i]) * np.float64(b[i])
    return total


def impute(
    latent: FloatArray,
    residuals: FloatArray,
    root: sparse.csr_array,
    loose: IntArray,
    lower: FloatArray,
    upper: FloatArray,
    rng: Rng,
) -> None:
    """Redraw the `loose` latent variables within their bounds, each given all the others."""
    _impute(latent, residuals, _precision(root), loose, lower, upper, rng)


def impute_matched(
    latent: FloatArray,
    residuals: FloatArray,
    root: sparse.csr_array,
    parents: IntArray,
    strata: Strata,
    loose: IntArray,
    lower: FloatArray,
    upper: FloatArray,
    rng: Rng,
) -> None:
    """As `impute`, where `residuals` and `root` are those within matched `strata`.

    The strata's means get a graph of their own, on the same `parents`. Were they free, those of strata whose
    rows all tie would drift without bound.
    """
    sizes = strata.sizes
    means = strata.sums(latent) / sizes - latent.mean(axis=1, keepdims=True)
    # A mean varies by the stratum's own effect, and by the error that its few rows leave.
    error = np.vecdot(residuals, residuals)[:, None] / (sizes.sum() - len(strata)) / sizes
    effect = np.mean(means**2 - error, axis=1, keepdims=True).clip(_LEAST_VARIANCE)
    scale = (effect + error) ** -0.5
    means *= scale
    between = _precision(fit_root(means, parents[:, : len(strata) // 5].copy(), len(strata)))
    within, slope = _precision(root), scale / sizes
    _impute_matched(latent, residuals, within, means, between, slope, strata.codes, loose, lower, upper, rng)


def _precision(root: sparse.csr_array) -> Sparse:
    precision = (root.T @ root).tocsr()
    return precision.indptr.astype(np.int64), precision.indices.astype(np.int64), precision.data


@kernel
def _impute(
    latent: FloatArray,
    residuals: FloatArray,
    precision: Sparse,
    loose: IntArray,
    lower: FloatArray,
    upper: FloatArray,
    rng: Rng,
) -> None:
    for row, j in enumerate(loose):
        pull, own = _pull(precision, residuals, j)
        for i in range(len(pull)):
            height, place = rng.standard_exponential(), rng.random()
            change = _slice_step(latent[j, i], pull[i], own, lower[row, i], upper[row, i], height, place)
            latent[j, i] += change
            residuals[j, i] += change


@kernel
def _impute_matched(
    latent: FloatArray,
    residuals: FloatArray,
    within: Sparse,
    means: FloatArray,
    between: Sparse,
    slope: FloatArray,
    codes: IntArray,
    loose: IntArray,
    lower: FloatArray,
    upper: FloatArray,
    rng: Rng,
) -> None:
    """A change of 1 in variable j of a row moves its stratum's standardised mean by `slope[j, stratum]`."""
    sizes = np.bincount(codes)
    for row, j in enumerate(loose):
        pull, own = _pull(within, residuals, j)
        mean_pull, mean_own = _pull(between, means, j)
        moved = np.zeros(len(sizes))  # the sum of the changes so far in each stratum
        for i, s in enumerate(codes):
            coupling = mean_own * slope[j, s] ** 2 - own / sizes[s]  # between any two rows of the stratum
            gradient = pull[i] + slope[j, s] * mean_pull[s] + coupling * moved[s]
            height, place = rng.standard_exponential(), rng.random()
            change = _slice_step(
                latent[j, i], gradient, own + coupling, lower[row, i], upper[row, i], height, place
            )
            latent[j, i] += change
            residuals[j, i] += change
            moved[s] += change
        for i, s in enumerate(codes):
            residuals[j, i] -= moved[s] / sizes[s]
        for s in range(len(sizes)):
            means[j, s] += slope[j, s] * moved[s]


@kernel
def _pull(precision: Sparse, variables: FloatArray, j: int) -> tuple[FloatArray, float]:
    """Row j of the precision matrix times `variables`, and that row's diagonal entry."""
    starts, others, entries = precision
    pull, own = np.zeros(variables.shape[1]), 0.0
    for place in range(starts[j], starts[j + 1]):
        if others[place] == j:
            own = entries[place]
        for i in range(len(pull)):
            pull[i] += entries[place] * variables[others[place], i]
    return pull, own


@kernel
def _slice_step(
    value: float, pull: float, own: float, lower: float, upper: float, height: float, place: float
) -> float:
    """The change of a bounded normal `value` with precision `own`, whose log density has the slope -`pull`.

    One step of slice sampling needs no normal quantiles, and is safe far out in a tail. `height` is an
    exponential draw, and `place` a uniform one.
    """
    centre = value - pull / own
    reach = np.sqrt((pull**2 / own + 2 * height) / own)
    low, high = max(lower, centre - reach), min(upper, centre + reach)
    return low + place * (high - low) - value
