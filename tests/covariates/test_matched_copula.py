"""The copula's knockoffs in matched strata, where only differences within a stratum count."""

import numpy as np
import pytest

import knockbench as kb
from knockbench.covariates.copula.matched import Contrasts
from knockbench.data.strata import Strata


def chain_in_strata(sizes, rng):
    """Eight columns with correlation 0.6 between neighbours, and a baseline that all share in a stratum."""
    strata = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    root = np.linalg.cholesky(0.6 ** np.abs(np.subtract.outer(range(8), range(8))))
    return rng.standard_normal((len(strata), 8)) @ root.T + rng.standard_normal((len(sizes), 1))[
        strata
    ], strata


def knockoff(design, rng):
    return kb.FactorGraphSampler().fit(design, rng).knockoffs(1, rng)(rng)[0]


def test_contrasts_are_orthonormal_and_span_the_differences_within_strata(rng):
    strata = Strata(rng.permutation(np.repeat(np.arange(5), [1, 2, 3, 7, 2])))
    contrasts = Contrasts(strata)
    matrix = contrasts.of(np.eye(15))
    assert np.allclose(matrix.T @ matrix, np.eye(10))
    assert np.allclose(contrasts.rows(matrix), strata.centred(np.eye(15)))


@pytest.mark.parametrize("sizes", [[2] * 3000, [1, 2, 3, 6] * 500], ids=["pairs", "mixed"])
@pytest.mark.parametrize("binary", [False, True])
def test_knockoffs_have_their_originals_covariance_within_strata(sizes, binary, rng):
    X, strata = chain_in_strata(sizes, rng)
    design = kb.Design(1.0 * (X > 0.5) if binary else X, strata=strata)
    own, copy = design.within(design.X), design.within(knockoff(design, rng))
    wanted, others = own.T @ own, ~np.eye(8, dtype=bool)
    scale = np.diag(wanted).mean()
    # An entry's sampling error is about 0.03 on this scale.
    assert np.abs(copy.T @ copy - wanted).max() < 0.12 * scale
    assert np.abs(own.T @ copy - wanted)[others].max() < 0.12 * scale
    assert np.diag(own.T @ copy).mean() < 0.6 * scale


def test_knockoffs_keep_the_means_of_strata_and_the_variables_that_were_matched_on(rng):
    X, strata = chain_in_strata([2] * 500, rng)
    matching = np.column_stack([rng.standard_normal(500), rng.random(500) < 0.4])[strata]
    design = kb.Design(np.hstack([X, matching]), strata=strata, adjust=rng.standard_normal((1000, 1)))
    copy = knockoff(design, rng)
    assert np.array_equal(copy[:, 8:], matching)
    assert np.std(design.matched.sums((copy[:, :8] - X).T) / 2) < 0.1
