import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from knockbench.models.marginal import explained_squares, t_tail


@pytest.mark.parametrize("dof", [1, 8, 59, 60, 61, 298, 19_998, 2_000_000])
def test_the_tail_is_scipys(dof):
    t = np.append(0, np.geomspace(1e-4, 35, 400))
    found = t_tail(t**2, np.full(len(t), float(dof)))
    np.testing.assert_allclose(found, 2 * stats.t.sf(t, dof), rtol=1e-10)


def test_an_untested_column_has_no_tail():
    assert np.isnan(t_tail(np.array([np.nan, 1.0]), np.array([100.0, np.nan]))).all()


@given(st.integers(3, 13), st.sampled_from("CF"), st.floats(-1e6, 1e6))
def test_explained_squares_are_squared_correlations(n, order, mean):
    rng = np.random.default_rng(n)
    X, y = rng.standard_normal((n, 4)), rng.standard_normal(n)
    y -= y.mean()
    shifted = np.array(np.column_stack([X, np.zeros(n)]) + mean, order=order)
    *found, constant = explained_squares(shifted, y)
    np.testing.assert_allclose(found, np.corrcoef(y, X.T)[0, 1:] ** 2 * (y @ y), atol=1e-7)
    assert np.isnan(constant)
