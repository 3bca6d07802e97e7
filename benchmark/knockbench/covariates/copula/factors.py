"""The latent factors that many variables share: how many there are, and a draw of their scores."""

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.covariates.copula.graph import Search

_MARGIN = 1.02  # by which a factor's eigenvalue clears the largest that noise gives
_GAP = 1.5  # a ratio of successive eigenvalues
# Factors are estimated from the same rows, so they must be few for the data.
_ROWS_PER_FACTOR, _COLUMNS_PER_FACTOR = 8, 25
_ENOUGH = 4000  # variables, evenly spaced, from which the factors are counted


def find_factors(search: Search, count: int | str, rng: Rng) -> FloatArray:
    """Factor scores (n, count), drawn from their posterior under probabilistic principal components.

    The components themselves would leave residuals with an exact linear dependence that knockoffs lack.
    """
    q, n = search.residuals.shape
    count = min(_standing_out(search) if count == "auto" else int(count), n // 2, q - 1)
    if not count:
        return np.empty((n, 0))
    values, vectors = np.linalg.eigh(_smaller_gram(search.compact) / n)
    noise = values[:-count].clip(0).sum() / ((q - count) * (1 - count / n))
    values, vectors = values[-count:].clip(1e-12), vectors[:, -count:]
    scores = vectors * np.sqrt(n) if n < q else search.residuals.T @ vectors / np.sqrt(values)
    doubt = np.minimum(noise / values, 1)
    return np.sqrt(1 - doubt) * scores + np.sqrt(doubt) * rng.standard_normal(scores.shape)


def _standing_out(search: Search) -> int:
    """How many directions stand out from noise, by Marchenko and Pastur's law, in what a graph alone leaves.

    The variables' own eigenvalues would also count clusters of neighbours, which as factors cost much
    power. A graph can mimic a few strong factors, though, so all eigenvalues before a wide gap count too.
    """
    if len(search.residuals) > _ENOUGH:
        spaced = np.arange(_ENOUGH) * len(search.residuals) // _ENOUGH
        search = Search(search.residuals[spaced], search.freedom)
    q, n = search.residuals.shape
    most = min(n // _ROWS_PER_FACTOR, q // _COLUMNS_PER_FACTOR)
    if not most:
        return 0
    innovations = search.fit(dense=True)[1].astype(np.float32) @ search.compact
    own, left = (np.linalg.eigvalsh(_smaller_gram(each) / n)[::-1] for each in (search.compact, innovations))
    before_gap = np.flatnonzero(own[:most] > _GAP * own[1 : most + 1].clip(1e-5 * own[0])).max(initial=-1) + 1
    return int(max(before_gap, np.sum(left[:most] > _MARGIN * (1 + np.sqrt(q / n)) ** 2)))


def _smaller_gram(variables: FloatArray) -> FloatArray:
    q, n = variables.shape
    return variables.T @ variables if n < q else variables @ variables.T
