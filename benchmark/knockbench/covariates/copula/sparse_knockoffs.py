"""Gaussian knockoffs from a sparse precision matrix L'L, using only products with sparse matrices.

With m copies and c = (m + 1) / m, write the matrix of s as D = c T T' with T block-diagonal, and let H = L T.
Knockoffs exist if the eigenvalues of G = H'H are at most 1, and their shared noise is c T (I - G)^(1/2) times
white noise. A Chebyshev polynomial in G stands in for the root.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.compiled import kernel
from knockbench.data.blocks import column_blocks

_RADIUS = 0.97  # G's eigenvalues stay below this, where the polynomials converge quickly
_DEGREE = 16  # gives the root to about three digits up to that radius
_PROBES = 32  # a diagonal entry is then known to about a fifth, which the steps average out
_STEPS = np.geomspace(0.15, 0.04, 12)  # shrinking, as stochastic approximation needs


def _series(power: float) -> FloatArray:
    """Chebyshev's coefficients of (1 - x)^power, up to the radius."""
    return Chebyshev.interpolate(lambda x: (1 - x) ** power, _DEGREE, (0, _RADIUS)).coef.astype(np.float32)


_ROOT, _INVERSE_ROOT = _series(0.5), _series(-0.5)


class SparseKnockoffs:
    """Knockoffs for variables with the precision root `root`, swapped together where `group` is equal."""

    def __init__(self, root: sparse.csr_array, group: IntArray, copies: int, rng: Rng) -> None:
        self.copies = copies
        self.T = conditional_roots(root, group)
        self.H = (root @ self.T).astype(np.float32)
        scale = np.sqrt(_maximum_entropy(self.H, group, copies, rng))
        self.T = self.T.astype(np.float32)
        for matrix in (self.T, self.H):
            matrix.data *= scale[matrix.indices]

    def departures(self, innovations: FloatArray, noise: FloatArray) -> Iterator[FloatArray]:
        """Each copy less the original, from L times the centred original, and white noise (copies, q, n)."""
        c, mean = (self.copies + 1) / self.copies, noise.mean(axis=0)
        # The noise's mean is independent of the deviations from it, so it can drive the shared part.
        shared = _apply(_ROOT, self.H, np.ones(len(mean)), mean * self.copies**0.5)
        shared = c * (shared - self.H.T @ innovations) - c**0.5 * mean
        return (self.T @ (shared + c**0.5 * own) for own in noise)


def conditional_roots(root: sparse.csr_array, group: IntArray) -> sparse.csr_array:
    """A block-diagonal root of each group's covariance given all other variables."""
    sizes = np.bincount(group)
    alone = np.flatnonzero(sizes[group] == 1)
    rows, places, values = [alone], [alone], [np.bincount(root.indices, root.data**2)[alone] ** -0.5]
    order, stops = np.argsort(group, kind="stable"), np.cumsum(sizes)
    columns = root.tocsc()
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

    gram = H.T @ H
    shares = np.minimum(most, _RADIUS / pooled(abs(gram) @ np.ones(len(group))))  # Gershgorin's bound
    for step in _STEPS:
        probes = (2 * rng.integers(2, size=(len(group), _PROBES)) - 1).astype(np.float32)
        images = _apply(_INVERSE_ROOT, H, np.sqrt(shares), probes)
        diagonal = pooled(np.vecdot(images, images) / _PROBES)
        shares = np.minimum(most, shares * ((copies + 1) / diagonal).clip(0.1, 2) ** step)
    return shares * min(1, _RADIUS / _largest_eigenvalue(gram, np.sqrt(shares), rng))


def _largest_eigenvalue(gram: sparse.csc_array, scale: FloatArray, rng: Rng) -> float:
    """That of S gram S, where S = diag(scale)."""
    if len(scale) < 100:
        return float(np.linalg.eigvalsh(gram.toarray() * np.outer(scale, scale))[-1])
    from scipy.sparse.linalg import eigsh

    scaled = gram.multiply(scale).multiply(scale[:, None]).tocsr()
    return float(eigsh(scaled, 1, which="LA", v0=rng.standard_normal(len(scale)), tol=1e-3)[0][0])


def _apply(series: FloatArray, H: sparse.csr_array, scale: FloatArray, vectors: FloatArray) -> FloatArray:
    """A Chebyshev series in G = S H'H S, where S = diag(scale), times `vectors`."""
    size, width = vectors.shape
    if width > 4 * size:
        return _apply(series, H, scale, np.eye(size, dtype=np.float32)) @ vectors
    entries = H.data * (scale * (4 / _RADIUS) ** 0.5).astype(np.float32)[H.indices]
    starts, others = H.indptr.astype(np.uint64), H.indices.astype(np.uint64)
    result = np.empty_like(vectors)
    for block in column_blocks(size, width):
        result[:, block] = _recur(
            series, starts, others, entries, vectors[:, block].astype(np.float32, order="C")
        )
    return result


@kernel
def _recur(
    series: FloatArray, starts: IntArray, others: IntArray, entries: FloatArray, current: FloatArray
) -> FloatArray:
    """Chebyshev's recurrence in A'A / 2 - I, from the rows of a sparse A. It overwrites `current`."""
    size, width = current.shape
    following, total = np.zeros((size, width), np.float32), np.zeros((size, width), np.float32)
    product = np.empty(width, np.float32)
    for degree in range(len(series)):
        share, weight = np.float32(1 if degree else 0.5), series[degree]
        for row in range(size):  # `following` holds the term before `current`
            for i in range(width):
                total[row, i] += weight * current[row, i]
                following[row, i] = -following[row, i] - (share + share) * current[row, i]
        for row in range(size if degree + 1 < len(series) else 0):
            for i in range(width):
                product[i] = 0
            for place in range(starts[row], starts[row + 1]):
                other, entry = others[place], entries[place]
                for i in range(width):
                    product[i] += entry * current[other, i]
            for place in range(starts[row], starts[row + 1]):
                other, entry = others[place], share * entries[place]
                for i in range(width):
                    following[other, i] += entry * product[i]
        current, following = following, current
    return total
