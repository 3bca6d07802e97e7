"""The basis of the adjusters."""

import numpy as np
import pytest
from scipy.interpolate import BSpline

import knockbench as kb
from knockbench.data.adjusters import AdjusterBasis, Spline
from knockbench.models.regression import explained_basis

N = 1000
SHAPES = {
    "square": lambda a, b, sex: a**2,
    "corner": lambda a, b, sex: np.abs(a - 0.5),
    "wave": lambda a, b, sex: np.sin(4 * a),
    "step": lambda a, b, sex: a > 0.37,
    "window": lambda a, b, sex: (a > -0.4) & (a < 0.1),
    "log": lambda a, b, sex: np.log(b),
    "product": lambda a, b, sex: a * np.log(b),
    "curve in one sex": lambda a, b, sex: (2 * sex - 1) * a**2,
    "step in one sex": lambda a, b, sex: sex * (a > 0),
}


def adjusters(rng, n=N):
    return np.column_stack([rng.standard_normal(n), rng.lognormal(size=n), rng.random(n) < 0.5])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strata", [None, np.arange(N) // 2], ids=["unmatched", "pairs"])
def test_too_little_of_a_shared_effect_is_left_to_confound(shape, strata, rng):
    adjust = adjusters(rng)
    effect = 1.0 * SHAPES[shape](*adjust.T)
    effect /= effect.std()
    X = np.outer(effect, np.arange(30) < 15) + rng.standard_normal((N, 30))
    design = kb.Design(X, adjust=adjust, strata=strata)
    basis, effect = explained_basis(N, design.fixed), design.within(effect)
    left = effect - basis @ (basis.T @ effect)
    # With the same effect on an outcome of unit noise, this is the bias of a marker's z-score.
    assert left @ left / np.sqrt(N - design.absorbed) < 0.5


@pytest.mark.parametrize(("n", "terms"), [(35, 0), (200, 4), (1000, 11)])
def test_covariates_that_are_linear_in_the_adjusters_cost_only_what_the_rows_afford(n, terms, rng):
    adjust = adjusters(rng, n)
    X = adjust @ rng.standard_normal((3, 50)) + rng.standard_t(3, (n, 50)) + rng.standard_normal((n, 1))
    assert len(kb.Design(X, adjust=adjust).adjuster_basis.terms) == terms


def test_dummies_and_constants_stay_as_they_are(rng):
    adjust = np.column_stack([np.eye(5)[rng.integers(5, size=N), 1:], np.ones(N)])
    assert np.array_equal(kb.Design(rng.standard_normal((N, 5)), adjust=adjust).fixed, adjust)


def test_a_matching_variable_leaves_exact_zeros(rng):
    pair = np.arange(N) // 2
    assert not kb.Design(rng.random((N, 5)), adjust=rng.random(N)[pair], strata=pair).fixed.any()


def test_new_rows_get_the_same_functions_and_level_terms_beyond_the_range(rng):
    adjust = adjusters(rng)
    design = kb.Design((adjust[:, :1] > 0) + 0.3 * rng.standard_normal((N, 5)), adjust=adjust)
    assert np.array_equal(design.adjuster_basis(adjust[7:8]), design.fixed[7:8])
    beyond = design.adjuster_basis(np.array([adjust.max(axis=0), [99, 1e6, 1]]))
    assert np.array_equal(beyond[0, 3:], beyond[1, 3:]) and beyond[1, 0] == 99


def test_other_columns_of_the_same_rows_share_the_basis_and_factors_get_a_slope(rng):
    adjust, noise = adjusters(rng), rng.standard_normal((N, 2))
    design = kb.Design(np.column_stack([adjust[:, 0] > 0, noise]), adjust=adjust)
    for other in design.with_columns(noise), design.take(columns=np.array([1])):
        assert np.array_equal(other.fixed, design.fixed)
    assert design.with_linear_adjusters(noise).fixed.shape[1] == design.fixed.shape[1] + 2
    assert np.array_equal(kb.Design(noise).with_linear_adjusters(adjust).fixed, adjust)


def test_units_change_nothing(rng):
    adjust = adjusters(rng)
    X = (adjust[:, :1] > 0) + rng.standard_normal((N, 9))
    first, second = (kb.Design(X, adjust=each).fixed[:, 3:] for each in (adjust, 1e5 + 1e3 * adjust))
    np.testing.assert_allclose(first, second, atol=1e-8)


@pytest.mark.parametrize("knots", [(0, 1, 2.5, 3, 7), (0, 0, 0, 1, 7), (0, 7, 7, 7), (0, 7)])
def test_splines_are_scipys(knots):
    x = np.linspace(0, 6.99, 50)
    found = AdjusterBasis(((Spline(0, knots),),), (0,), (7,))(x[:, None])[:, 1]
    np.testing.assert_allclose(found, BSpline.basis_element(knots)(x), atol=1e-12)
