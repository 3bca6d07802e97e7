"""Each variable redrawn given all the others: a knockoff of it alone, and far cheaper than joint ones.

A variable is its prediction from the others plus an error. Errors are exchanged among rows with nearly the
same prediction. That assumes no law for them, so ties, floors and a changing spread carry over to the copy.
"""

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.compiled import kernel
from knockbench.covariates.copula.margins import Copula
from knockbench.covariates.copula.matched import Contrasts
from knockbench.covariates.copula.rows import less, residuals_of, row_variance, subject_means
from knockbench.covariates.copula.sparse_knockoffs import conditional_roots
from knockbench.data.blocks import column_blocks
from knockbench.data.ranks import row_order

_WINDOW = 12  # rows that exchange their errors; one of them keeps its own, on average
# Random noise of this size orders rows with equal predictions. Otherwise the rows' order or a rounding error
# would, and either can follow the variable's own value, which makes the copy nearly the original.
_JITTER = 1e-3


class Resampler:
    """For a copula whose latent variables' residuals on `basis` have the precision root `root`.

    Variables with the same `group` are redrawn together.

    Attributes
    ----------
    own_share : (q,)
        The share of each variable's variance that the others do not explain.
    """

    def __init__(
        self,
        copula: Copula,
        root: sparse.csr_array,
        group: IntArray,
        basis: FloatArray,
        subject: IntArray | None,
    ) -> None:
        self.copula, self.basis, self.subject = copula, basis, subject
        # One matrix holds the residuals, then the innovations, and then the errors.
        self.error = error = residuals_of(copula, Contrasts(None), basis)
        _multiply(root, error)
        self.spread = np.sqrt(row_variance(error, basis), dtype=np.float32).clip(0.1)
        given_rest = conditional_roots(root, group)
        _multiply((given_rest @ given_rest.T @ root.T).tocsr(), error)
        q, n = error.shape
        self.own_share = np.minimum(np.vecdot(error, error) / n, 1)

        lead = np.unique(group, return_index=True)[1][group]  # a group's errors move together
        self.rows = np.empty((q, n), np.min_scalar_type(n))
        self.subjects = np.empty((q, 0 if subject is None else subject.max() + 1), self.rows.dtype)
        noise = _JITTER * np.random.default_rng(0).standard_normal(n + q, np.float32)
        jitter = np.lib.stride_tricks.sliding_window_view(noise, n)  # a different stretch for each variable
        for part in column_blocks(n, q):
            prediction = copula.scores(lead[part]) - error[lead[part]] + jitter[lead[part]]
            self.rows[part] = row_order(prediction)
            if subject is not None:
                self.subjects[part] = row_order(subject_means(prediction, subject))

    def __call__(self, code: IntArray, rng: Rng) -> None:
        """Fill `code` (p, n) with the codes of the columns, each redrawn given the others."""
        # Each variable has its own order, so one permutation of the places serves all.
        among_rows, subject = _within_windows(self.copula.n, rng), self.subject
        among_subjects = None if subject is None else _within_windows(self.subjects.shape[1], rng)

        def latent(part: slice) -> FloatArray:
            own = error = self.error[part]
            if subject is not None:
                shared = subject_means(error, subject).astype(np.float32)
                own = error - shared[:, subject]
            moved = _exchange(own / self.spread, self.rows[part], among_rows) * self.spread
            if subject is not None and among_subjects is not None:  # a subject's mean error moves to another
                shared = _exchange(shared, self.subjects[part], among_subjects)
                moved += (shared - subject_means(moved, subject))[:, subject]
            return self.copula.scores(part) - error + less(moved, self.basis)

        self.copula.encode(latent, code)


def _multiply(matrix: sparse.csr_array, variables: FloatArray) -> None:
    """Replace `variables` (q, n) by their product with a matrix (q, q), taken in double precision."""
    for samples in column_blocks(*variables.shape):
        variables[:, samples] = matrix @ variables[:, samples]


def _within_windows(n: int, rng: Rng) -> IntArray:
    """A permutation of n places that keeps each within a window of its neighbours."""
    window = (np.arange(n) + rng.integers(_WINDOW)) // _WINDOW
    return np.lexsort((rng.random(n), window))


@kernel
def _exchange(errors: FloatArray, order: IntArray, permutation: IntArray) -> FloatArray:
    """Each row of `errors`, permuted as it stands in its own `order`."""
    moved = np.empty(errors.shape, np.float32)
    for j in range(len(errors)):
        own, rows, out = errors[j], order[j], moved[j]
        for place in range(len(permutation)):
            out[rows[place]] = own[rows[permutation[place]]]
    return moved
