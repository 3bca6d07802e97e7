"""The latent factors that many variables share: how many there are, and a draw of their scores."""

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.covariates.copula.graph import Search

_MARGIN = 1.02  # by which a factor's eigenvalue clears the largest that noise gives
_GAP = 1.5  # a ratio of successive eigenvalues
# Factors are estimated from the same rows, so they must be few for the data.
_ROWS_PER_FACTOR, _COLUMNS_PER_FACTOR = 8, 25


def find_factors(search: Search, count: int | str, rng: Rng) -> FloatArray:
    """Factor scores (n, count), drawn from their posterior under probabilistic principal components.

    The components themselves would leave residuals with an exact linear dependence that knockoffs lack.
    """
    q, n = search.residuals.shape
    automatic = count == "auto"
    if automatic:
        count = min(n // _ROWS_PER_FACTOR, q // _COLUMNS_PER_FACTOR)
    count = min(int(count), n // 2, q - 1)
    if count:
        values, vectors = np.linalg.eigh(_smaller_gram(search.compact) / n)
        count = _standing_out(search, values[::-1], count) if automatic else count
    if not count:
        return np.empty((n, 0))
    noise = values[:-count].clip(0).sum() / ((q - count) * (1 - count / n))
    values, vectors = values[-count:].clip(1e-12), vectors[:, -count:]
    scores = vectors * np.sqrt(n) if n < q else search.residuals.T @ vectors / np.sqrt(values)
    doubt = np.minimum(noise / values, 1)
    return np.sqrt(1 - doubt) * scores + np.sqrt(doubt) * rng.standard_normal(scores.shape)


def _standing_out(search: Search, own: FloatArray, most: int) -> int:
    """How many directions stand out from noise, by Marchenko and Pastur's law, in what a graph alone leaves.

    The variables' `own` eigenvalues would also count clusters of neighbours, which as factors cost much
    power. A graph can mimic a few strong factors, though, so all eigenvalues before a wide gap count too.
    """
    q, n = search.residuals.shape
    innovations = search.fit(dense=True)[1].astype(np.float32) @ search.compact.astype(np.float32)
    left = np.linalg.eigvalsh(_smaller_gram(innovations) / n)[::-1]
    before_gap = np.flatnonzero(own[:most] > _GAP * own[1 : most + 1]).max(initial=-1) + 1
    return int(max(before_gap, np.sum(left[:most] > _MARGIN * (1 + np.sqrt(q / n)) ** 2)))


def _smaller_gram(variables: FloatArray) -> FloatArray:
    q, n = variables.shape
    return variables.T @ variables if n < q else variables @ variables.T
