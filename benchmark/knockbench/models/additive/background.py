"""A dense background: the sum of very many small effects, which a sparse model would pin on their proxies."""

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.models.additive.columns import Columns

_DIRECTIONS = 24  # at most; and one for every ten rows or units
# A signal counts as dense if the expected number of effects among the slots with probabilities under 1/2
# passes all three limits. A module of ten correlated signals gives about five, and a hundred small effects
# fifteen or more.
_UNLOCATED = 11
_PER_LOCATED = 1.1  # times the expected number among the other slots
_PER_ROW = 1 / 25  # at this many, they explain a third as much variance as the noise


def is_needed(probabilities: FloatArray, rows: int) -> bool:
    """Whether these inclusion probabilities of a sparse model point to a dense signal.

    A background is not there from the start, since it would also explain away any module of true effects.
    """
    unlocated, located = probabilities[probabilities < 0.5].sum(), probabilities[probabilities >= 0.5].sum()
    return bool(unlocated > max(_UNLOCATED, _PER_LOCATED * located, _PER_ROW * rows))


def directions(columns: Columns, basis: FloatArray, most: int = _DIRECTIONS) -> FloatArray:
    """If every column had a small normal effect, their sum would lie mostly along these, (any, n).

    They are the leading principal components after adjustment for an orthonormal `basis` (n, a), each with
    its share of the variance as its mean square. Subspace iteration finds them, from a fixed start.
    """
    n = len(basis)
    count = min(most, n // 10, columns.units // 10)
    vectors = np.random.default_rng(0).standard_normal((n, 2 * count))
    for _ in range(3):
        vectors = np.linalg.qr(vectors - basis @ (basis.T @ vectors))[0]
        loadings = columns.products(vectors.T).T
        earlier, vectors = vectors, np.zeros(vectors.shape)
        for part in columns.parts():
            vectors += columns.score(part).T @ loadings[part]
    values, rotation = np.linalg.eigh((loadings.T @ loadings).astype(float))
    directions = earlier @ rotation * np.sqrt(values.clip(0) / len(loadings))
    return directions.T[::-1][:count].astype(np.float32)
