"""Conditional means of the gaps in a Gaussian matrix, from a sparse regression of each variable on the rest.

The regressions are fitted as in chained equations (van Buuren 2007), with draws in the gaps: means there
would overstate every correlation. The means then solve x = prediction(x) in all the gaps at once, which for a
Gaussian is the mean given the row's observed values, whichever those are.
"""

from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.covariates.neighbours import nearest

_SETTLING, _AVERAGED = 2, 4  # rounds of regressions: those discarded, and those averaged
_SWEEPS = 25  # for the means; enough for runs of gaps among neighbours with a correlation of 0.95
_WORK = 4e9  # multiplications in a round, about half a second, which set the number of candidates
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 16, 100
_MOST_FACTORS = 20  # principal components, which stand in for the many weak correlates
_ROWS_PER_TERM = 4  # with fewer, a regression's own error outweighs what it explains
# Past 20 million cells, factors and neighbours are found in a sample of at least 1,000 rows. If under 3% of
# the cells are missing as well, there is one settling round and one averaged round.
_LARGE, _FEWEST_SAMPLED, _FEW_GAPS = 20_000_000, 1000, 0.03


def conditional_means(
    Z: FloatArray, gaps: Sequence[IntArray], source: IntArray, strata: IntArray
) -> FloatArray:
    """Put means in the gaps of `Z`, and return each variable's residual standard deviation, of shape (q,).

    Parameters
    ----------
    Z : array of shape (q, n), in single precision
        A standardised variable in each row, with 0 in its gaps.
    gaps : q arrays of positions
    source : array of shape (q,)
        Variables with one label, such as a category's dummies, do not predict one another.
    strata : array of shape (n,)
        Codes from 0. A stratum that never observed a variable gets no shift of its own.
    """
    q, n = Z.shape
    loadings, neighbours = _predictors(Z, source, strata)
    known = np.vstack([np.ones(n), strata == np.arange(strata.max() + 1)[:, None]])
    # The predictors that all variables have: a constant, the strata, and the factors' scores.
    shared = np.vstack([known, loadings.T @ Z])
    loadings = np.hstack([np.zeros((q, len(known))), loadings])
    # The squared t statistic at which a term enters. A neighbour is the best of q columns, so it needs 2 log
    # q, the risk inflation criterion of Foster and George (1994).
    price = np.repeat([0.0, 3.0, max(2 * np.log(q), 3.0)], [1, len(shared) - 1, neighbours.shape[1]])

    counts, rows = list(map(len, gaps)), np.concatenate(gaps)
    problem = rows, np.append(0, np.cumsum(counts)), neighbours, loadings
    quick = Z.size > _LARGE and len(rows) < _FEW_GAPS * Z.size
    settling, averaged = (1, 1) if quick else (_SETTLING, _AVERAGED)
    rng, drawn = np.random.default_rng(0), shared.copy()
    fits = [
        _refit(Z, drawn, *problem, source, price, rng.standard_normal(len(rows)))
        for _ in range(settling + averaged)
    ]
    coef, spread = (np.mean(each, axis=0) for each in zip(*fits[settling:], strict=True))
    Z[np.repeat(np.arange(q), counts), rows] = 0
    _solve(Z, shared, *problem, coef)
    return spread


def _predictors(Z: FloatArray, source: IntArray, strata: IntArray) -> tuple[FloatArray, IntArray]:
    """The loadings (q, factors) within strata, and each variable's closest correlates beyond the factors."""
    q, n = Z.shape
    count = min(q - 1, int(np.clip(np.sqrt(_WORK / Z.size), _FEWEST_CANDIDATES, _MOST_CANDIDATES)))
    rows = np.sort(np.random.default_rng(0).permutation(n)[: max(_LARGE // q, _FEWEST_SAMPLED)])
    residuals, strata = Z.take(rows, axis=1), np.unique(strata[rows], return_inverse=True)[1]
    dummies = (strata == np.arange(strata.max() + 1)[:, None]).astype(np.float32)
    residuals -= (residuals @ dummies.T / dummies.sum(axis=1))[:, strata]
    loadings = np.zeros((q, 0), np.float32)
    if factors := min(_MOST_FACTORS, n // 20, q // 10) if count < q - 1 else 0:
        from sklearn.utils.extmath import randomized_svd

        left, values, right = randomized_svd(residuals, factors, n_iter=2, random_state=0)
        residuals -= left * values @ right
        loadings = left * (np.bincount(source)[source] == 1)[:, None]
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-6)
    return loadings, nearest(residuals, count)[0]


@kernel
def _refit(
    Z: FloatArray,
    shared: FloatArray,
    gaps: IntArray,
    starts: IntArray,
    neighbours: IntArray,
    loadings: FloatArray,
    source: IntArray,
    price: FloatArray,
    noise: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Regress each variable on its observed rows, and draw its gaps afresh. Updates `Z` and `shared`.

    The gaps of variable j are `gaps[starts[j] : starts[j + 1]]`.
    """
    (q, n), common, terms = Z.shape, len(shared), len(price)
    coef, spread, table = np.zeros((q, terms)), np.zeros(q), np.empty((terms + 1, n), np.float32)
    for j in range(q):
        missing = gaps[starts[j] : starts[j + 1]]
        if not len(missing):
            continue
        for k in range(common):
            own = loadings[j, k]
            for i in range(n):
                table[k, i] = shared[k, i] - own * Z[j, i]  # less its own part in a factor
        for k in range(common, terms + 1):
            other = j if k == terms else neighbours[j, k - common]
            allowed = np.float32(k == terms or source[other] != source[j])
            for i in range(n):
                table[k, i] = allowed * Z[other, i]
        for row in table:
            for i in missing:
                row[i] = 0
        spread[j] = _forward_selection(table, n - len(missing), price, coef[j])
        errors = spread[j] * noise[starts[j] : starts[j + 1]]
        _fill(Z, shared, j, missing, neighbours[j], loadings[j], coef[j], errors)
    return coef, spread


@kernel
def _forward_selection(table: FloatArray, n: int, price: FloatArray, coef: FloatArray) -> float:
    """Add terms while one's squared t exceeds its `price`. Sets `coef`, and returns the residual SD.

    The response is the last row of `table`, and the constant the first. Few terms enter, so only their rows
    of the Cholesky factor of the inner products are formed.
    """
    last = len(price)
    # Each row's square, and its product with the response, after the admitted terms are taken out.
    square, cross = np.zeros(last + 1), _products(table, last)
    for k in range(last + 1):
        square[k] = _products(table[k : k + 1], 0)[0]
    floor, factor, admitted = 1e-8 * (square + 1), np.empty((last, last + 1)), np.empty(last, np.intp)
    size, best = 0, 0
    while best >= 0:
        products = _products(table, best)
        for earlier in factor[:size]:
            for k in range(last + 1):
                products[k] -= earlier[best] * earlier[k]
        factor[size], admitted[size] = products / np.sqrt(products[best]), best
        square -= factor[size] ** 2
        cross -= factor[size] * factor[size, last]
        size, best, most = size + 1, -1, 0.0
        if n < _ROWS_PER_TERM * (size + 1) or square[last] < floor[last]:
            break
        for k in range(last):
            if square[k] > floor[k]:  # which no admitted term is
                gain = cross[k] ** 2 / square[k]
                surplus = gain - price[k] * (square[last] - gain) / (n - size - 1)
                if surplus > most:
                    best, most = k, surplus
    for step in range(size - 1, -1, -1):
        later = np.sum(factor[step, :last] * coef)
        coef[admitted[step]] = (factor[step, last] - later) / factor[step, admitted[step]]
    return np.sqrt(max(square[last], 0.0) / max(n - size, 1))


@kernel
def _products(table: FloatArray, row: int) -> FloatArray:
    """Each row's inner product with one of them, summed in double precision."""
    products = np.empty(len(table))
    for k in range(len(table)):
        total = 0.0
        for i in range(table.shape[1]):
            total += np.float64(table[k, i]) * np.float64(table[row, i])
        products[k] = total
    return products


@kernel
def _solve(
    Z: FloatArray,
    shared: FloatArray,
    gaps: IntArray,
    starts: IntArray,
    neighbours: IntArray,
    loadings: FloatArray,
    coef: FloatArray,
) -> None:
    """Gauss-Seidel sweeps, which set each gap to its prediction."""
    for _ in range(_SWEEPS):
        for j in range(len(Z)):
            missing = gaps[starts[j] : starts[j + 1]]
            _fill(Z, shared, j, missing, neighbours[j], loadings[j], coef[j], np.zeros(len(missing)))


@kernel
def _fill(
    Z: FloatArray,
    shared: FloatArray,
    j: int,
    rows: IntArray,
    neighbours: IntArray,
    loadings: FloatArray,
    coef: FloatArray,
    values: FloatArray,
) -> None:
    """Add variable j's prediction in `rows` to `values`, put those in `Z`, and keep the factors in step."""
    common = len(shared)
    for k in np.flatnonzero(coef):
        for place, i in enumerate(rows):
            term = shared[k, i] - loadings[k] * Z[j, i] if k < common else Z[neighbours[k - common], i]
            values[place] += coef[k] * term
    # Separate regressions need not describe one law, and then their chain could run away.
    bound = np.sqrt(Z.shape[1])  # that no standardised value exceeds
    for place in range(len(rows)):
        values[place] = min(max(values[place], -bound), bound)
    for k in np.flatnonzero(loadings):
        for place, i in enumerate(rows):
            shared[k, i] += loadings[k] * (values[place] - Z[j, i])
    for place, i in enumerate(rows):
        Z[j, i] = values[place]
