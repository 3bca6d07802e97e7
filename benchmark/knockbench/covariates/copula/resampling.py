"""Each variable redrawn given all the others: a knockoff of it alone, and far cheaper than joint ones.

A variable is its prediction from the others plus an error. Errors are exchanged among rows with nearly the
same prediction. That assumes no law for them, so ties, floors and a changing spread carry over to the copy.
"""

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.covariates.copula.rows import less, subject_means
from knockbench.covariates.copula.sparse_knockoffs import conditional_roots

_WINDOW = 12  # rows that exchange their errors; one of them keeps its own, on average


class Resampler:
    """For `latent` (q, n), whose `residuals` on `basis` have the precision root `root`.

    Variables with the same `group` are redrawn together. `spread` (n,) is each row's relative noise.

    Attributes
    ----------
    own_share : (q,)
        The share of each variable's variance that the others do not explain.
    """

    def __init__(
        self,
        latent: FloatArray,
        residuals: FloatArray,
        root: sparse.csr_array,
        group: IntArray,
        spread: FloatArray,
        basis: FloatArray,
        subject: IntArray | None,
    ) -> None:
        given_rest = conditional_roots(root, group)
        error = (given_rest @ (given_rest.T @ (root.T @ (root @ residuals)))).astype(np.float32)
        self.own_share = np.minimum(error.var(axis=1) / latent.var(axis=1), 1)
        lead = np.unique(group, return_index=True)[1][group]  # a group's errors move together
        self.prediction = latent.astype(np.float32) - error
        self.basis, self.subject, self.spread = basis, subject, spread.astype(np.float32).clip(0.1)
        if subject is not None:  # a subject's mean error moves to another subject
            shared = subject_means(error, subject)
            self.subjects = _Exchange(shared, subject_means(self.prediction[lead], subject))
            error = error - shared[:, subject]
        self.rows = _Exchange(error / self.spread, self.prediction[lead])

    def __call__(self, rng: Rng) -> FloatArray:
        """The latent variables (q, n), each redrawn given the others."""
        error = self.rows(rng) * self.spread
        if self.subject is not None:
            error -= subject_means(error, self.subject)[:, self.subject]
            error += self.subjects(rng)[:, self.subject]
        return self.prediction + less(error, self.basis)


class _Exchange:
    """Permutes each row of `errors` (q, n) within windows of neighbours in `prediction`."""

    def __init__(self, errors: FloatArray, prediction: FloatArray) -> None:
        q, n = errors.shape
        self.places = np.argsort(prediction, axis=1) + n * np.arange(q)[:, None]
        self.errors = np.ascontiguousarray(errors).ravel()[self.places]

    def __call__(self, rng: Rng) -> FloatArray:
        n = self.errors.shape[1]
        # Each variable has its own order, so one permutation of the places serves all.
        window = (np.arange(n) + rng.integers(_WINDOW)) // _WINDOW
        moved = np.empty(self.errors.size, np.float32)
        moved[self.places] = self.errors[:, np.lexsort((rng.random(n), window))]
        return moved.reshape(self.errors.shape)
