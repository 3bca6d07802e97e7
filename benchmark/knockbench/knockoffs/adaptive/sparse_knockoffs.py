"""Gaussian knockoffs from a sparse precision matrix L'L, using only products with sparse matrices.

With m copies and c = (m + 1) / m, write the matrix of s as D = c T T' with T block-diagonal, and let H = L T.
Knockoffs exist if the eigenvalues of G = H'H are at most 1, and their shared noise is c T (I - G)^(1/2) times
white noise. A Chebyshev polynomial in G stands in for the root.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.models.blocks import column_blocks

_RADIUS = 0.97  # G's eigenvalues stay below this, where the polynomials converge quickly
_DEGREE = 16
_PROBES = 32
_ROUNDS = 12


class SparseKnockoffs:
    """Knockoffs for variables with the precision root `root`, swapped together where `group` is equal."""

    def __init__(self, root: sparse.csr_array, group: IntArray, copies: int, rng: Rng) -> None:
        self.copies = copies
        blocks = _conditional_roots(root, group)
        shares = _maximum_entropy((root @ blocks).astype(np.float32), group, copies, rng)
        self.T = (blocks @ sparse.diags_array(np.sqrt(shares))).astype(np.float32).tocsr()
        self.H = (root @ self.T).astype(np.float32).tocsr()

    def departures(self, innovations: FloatArray, noise: FloatArray) -> Iterator[FloatArray]:
        """Each copy less the original, from L times the centred original, and white noise (copies, q, n)."""
        c, mean = (self.copies + 1) / self.copies, noise.mean(axis=0)
        # The noise's mean is independent of the deviations from it, so it can drive the shared part.
        shared = _apply(lambda x: np.sqrt(1 - x), self.H, mean * self.copies**0.5)
        shared = c * (shared - self.H.T @ innovations) - c**0.5 * mean
        return (self.T @ (shared + c**0.5 * own) for own in noise)


def _conditional_roots(root: sparse.csr_array, group: IntArray) -> sparse.csr_array:
    """A block-diagonal root of each group's covariance given all other variables."""
    columns = root.tocsc()
    sizes = np.bincount(group)
    alone = np.flatnonzero(sizes[group] == 1)
    rows, places, values = [alone], [alone], [columns.power(2).sum(axis=0)[alone] ** -0.5]
    order, stops = np.argsort(group, kind="stable"), np.cumsum(sizes)
    for label in np.flatnonzero(sizes > 1):
        members = order[stops[label] - sizes[label] : stops[label]]
        part = columns[:, members]
        eigenvalues, vectors = np.linalg.eigh((part.T @ part).toarray())
        rows.append(np.repeat(members, len(members)))
        places.append(np.tile(members, len(members)))
        values.append((vectors / np.sqrt(eigenvalues.clip(1e-9))).ravel())
    return sparse.csr_array(
        (np.concatenate(values), (np.concatenate(rows), np.concatenate(places))), root.shape
    )


def _maximum_entropy(H: sparse.csr_array, group: IntArray, copies: int, rng: Rng) -> FloatArray:
    """Scale factors for the squares of H's columns, near those that maximise the entropy of all copies.

    At that optimum the diagonal of (I - G)^-1 averages m + 1 in each group. Random probes estimate it. Their
    error costs a little power and no validity, because the last step bounds G's eigenvalues.
    """
    sizes, most = np.bincount(group), copies / (copies + 1)

    def pooled(values: FloatArray) -> FloatArray:
        return (np.bincount(group, values) / sizes)[group]

    def scaled(shares: FloatArray) -> sparse.csr_array:
        return sparse.csr_array(
            (H.data * np.sqrt(shares, dtype=np.float32)[H.indices], H.indices, H.indptr), H.shape
        )

    shares = np.minimum(most, _RADIUS / pooled(abs(H.T @ H).sum(axis=1)))  # Gershgorin's bound
    for step in np.geomspace(0.15, 0.04, _ROUNDS):
        probes = rng.choice(np.array([-1, 1], np.float32), (len(group), _PROBES))
        diagonal = pooled(
            np.square(_apply(lambda x: (1 - x) ** -0.5, scaled(shares), probes), dtype=float).mean(axis=1)
        )
        shares = np.minimum(most, shares * np.clip((copies + 1) / diagonal, 0.1, 2) ** step)
    return shares * min(1, _RADIUS / _largest_eigenvalue(scaled(shares), rng))


def _largest_eigenvalue(H: sparse.csr_array, rng: Rng) -> float:
    gram = (H.T @ H).astype(float)
    if H.shape[0] < 100:
        return float(np.linalg.eigvalsh(gram.toarray())[-1])
    from scipy.sparse.linalg import eigsh

    return float(eigsh(gram, 1, which="LA", v0=rng.standard_normal(H.shape[0]), tol=1e-3)[0][0])


def _apply(
    function: Callable[[FloatArray], FloatArray], H: sparse.csr_array, vectors: FloatArray
) -> FloatArray:
    """function(H'H) @ vectors, by Chebyshev's recurrence."""
    size, width = vectors.shape
    if width > 4 * size:
        return _apply(function, H, np.eye(size, dtype=np.float32)) @ vectors
    coefficients = np.polynomial.Chebyshev.interpolate(function, _DEGREE, (0, _RADIUS)).coef.tolist()
    right, left = H, (H.T * np.float32(4 / _RADIUS)).tocsr()
    result = np.empty_like(vectors)
    for block in column_blocks(size, width):
        previous = np.ascontiguousarray(vectors[:, block])
        current = left @ (right @ previous) / 2 - previous
        total = coefficients[0] * previous + coefficients[1] * current
        for coefficient in coefficients[2:]:
            following = left @ (right @ current)
            following -= 2 * current + previous
            previous, current = current, following
            total += coefficient * current
        result[:, block] = total
    return result
