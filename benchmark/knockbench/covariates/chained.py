"""Conditional means of the gaps in a Gaussian matrix, from a sparse regression of each variable on the rest.

The regressions are fitted as in chained equations (van Buuren 2007), with draws in the gaps: means there
would overstate every correlation. The means then solve x = prediction(x) in all the gaps at once, which for a
Gaussian is the mean given the row's observed values, whichever those are.
"""

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.covariates.neighbours import nearest

_SETTLING, _AVERAGED = 2, 4  # rounds; each shrinks the start's error by about the share that is missing
_SWEEPS = 25  # for the means; enough for runs of gaps among neighbours with a correlation of 0.95
_WORK = 4e9  # multiplications in a round, about half a second, which set the number of candidates
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 16, 100
_MOST_FACTORS = 20  # principal components, which stand in for the many weak correlates
_ROWS_PER_TERM = 4  # with fewer, a regression's own error outweighs what it explains


def conditional_means(
    Z: FloatArray, gaps: BoolArray, source: IntArray, strata: IntArray
) -> tuple[FloatArray, FloatArray]:
    """`Z` with means in its gaps, and each variable's residual standard deviation, with shape (q,).

    Parameters
    ----------
    Z, gaps : arrays of shape (q, n)
        A standardised variable in each row, with 0 in its gaps.
    source : array of shape (q,)
        Variables with one label, such as a category's dummies, do not predict one another.
    strata : array of shape (n,)
        Codes from 0. A stratum that never observed a variable gets no shift of its own.
    """
    q, n = Z.shape
    count = min(q - 1, int(np.clip(np.sqrt(_WORK / Z.size), _FEWEST_CANDIDATES, _MOST_CANDIDATES)))
    dummies = (strata == np.arange(strata.max() + 1)[:, None]).astype(float)
    known = np.vstack([np.ones(n), dummies])
    residuals = (Z - (Z @ dummies.T / dummies.sum(axis=1))[:, strata]).astype(np.float32)
    loadings = np.zeros((q, 0))
    if factors := min(_MOST_FACTORS, n // 20, q // 10) if count < q - 1 else 0:
        from sklearn.utils.extmath import randomized_svd

        left, values, right = randomized_svd(residuals, factors, n_iter=2, random_state=0)
        residuals -= left * values @ right
        loadings = left * (np.bincount(source)[source] == 1)[:, None]
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-6)
    neighbours = nearest(residuals, count)[0]
    loadings = np.hstack([np.zeros((q, len(known))), loadings])

    def shared(values: FloatArray) -> FloatArray:
        """The predictors that all variables have: a constant, the strata, and the factors' scores."""
        return np.vstack([known, loadings[:, len(known) :].T @ values])

    # The squared t that admits a term. Neighbours are the best of q, so they pay Foster and George's price.
    price = np.repeat([0.0, 3.0, max(2 * np.log(q), 3.0)], [1, loadings.shape[1] - 1, count])
    rng, drawn = np.random.default_rng(0), Z.copy()
    problem = gaps, source, neighbours, loadings, price
    fits = [
        _refit(drawn, shared(drawn), *problem, rng.standard_normal(gaps.sum()))
        for _ in range(_SETTLING + _AVERAGED)
    ]
    coef, spread = (np.mean(each, axis=0) for each in zip(*fits[_SETTLING:], strict=True))
    means = Z.copy()
    _solve(means, shared(means), gaps, neighbours, loadings, coef)
    return means, spread


@kernel
def _refit(
    Z: FloatArray,
    shared: FloatArray,
    gaps: BoolArray,
    source: IntArray,
    neighbours: IntArray,
    loadings: FloatArray,
    price: FloatArray,
    noise: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Regress each variable on its observed rows, and draw its gaps afresh. Updates `Z` and `shared`."""
    common, terms, used = len(shared), len(price), 0
    coef, spread = np.zeros((len(Z), terms)), np.zeros(len(Z))
    for j in range(len(Z)):
        seen, missing = np.flatnonzero(~gaps[j]), np.flatnonzero(gaps[j])
        if not len(missing):
            continue
        table = np.zeros((terms + 1, len(seen)))
        for place, i in enumerate(seen):
            table[terms, place] = Z[j, i]
        for k in range(common):
            for place, i in enumerate(seen):
                table[k, place] = shared[k, i] - loadings[j, k] * Z[j, i]  # less its own part in a factor
        for k, other in enumerate(neighbours[j]):
            if source[other] != source[j]:
                for place, i in enumerate(seen):
                    table[common + k, place] = Z[other, i]
        spread[j] = _forward_selection(table @ table.T, len(seen), price, coef[j])
        errors = spread[j] * noise[used : used + len(missing)]
        _fill(Z, shared, j, missing, neighbours[j], loadings[j], coef[j], errors)
        used += len(missing)
    return coef, spread


@kernel
def _forward_selection(gram: FloatArray, n: int, price: FloatArray, coef: FloatArray) -> float:
    """Sweep in, one at a time, the terms that pay their price. Sets `coef`, and returns the residual spread.

    The response comes last in `gram`, and the constant first.
    """
    last, floor = len(price), 1e-8 * (np.diag(gram) + 1)
    inside, size, best = np.zeros(last, np.bool_), 0, 0
    while best >= 0:
        pivot = gram[best] / gram[best, best]
        for a in range(last + 1):
            factor = gram[a, best]
            for b in range(last + 1):
                gram[a, b] = pivot[b] if a == best else gram[a, b] - factor * pivot[b]
        inside[best], size, best, most = True, size + 1, -1, 0.0
        if n < _ROWS_PER_TERM * (size + 1) or gram[last, last] < floor[last]:
            break
        for k in range(last):
            if not inside[k] and gram[k, k] > floor[k]:
                gain = gram[k, last] ** 2 / gram[k, k]
                surplus = gain - price[k] * (gram[last, last] - gain) / (n - size - 1)
                if surplus > most:
                    best, most = k, surplus
    for k in range(last):
        coef[k] = gram[k, last] if inside[k] else 0.0
    return np.sqrt(max(gram[last, last], 0.0) / max(n - size, 1))


@kernel
def _solve(
    Z: FloatArray,
    shared: FloatArray,
    gaps: BoolArray,
    neighbours: IntArray,
    loadings: FloatArray,
    coef: FloatArray,
) -> None:
    """Gauss-Seidel sweeps, which set each gap to its prediction."""
    for _ in range(_SWEEPS):
        for j in range(len(Z)):
            missing = np.flatnonzero(gaps[j])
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
