import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knockbench import InputError
from knockbench.covariates.gaussian.s_solvers import S_METHODS, constant_s, solve_s

KNOCKPY = json.loads((Path(__file__).parents[1] / "reference" / "s_knockpy.json").read_text())


def loss(method, R, s, copies=1):
    """Each criterion from its definition, on the joint covariance of originals and copies."""
    G = np.kron(np.ones((copies + 1, copies + 1)), R - np.diag(s)) + np.diag(np.tile(s, copies + 1))
    values = np.linalg.eigvalsh(G)
    if values[0] < -1e-9 or s.max() > 1:
        return np.inf
    if method in ("equi", "sdp"):
        return -s.sum()
    return np.sum(1 / values) if method == "mvr" else -np.log(values).sum()


@pytest.mark.parametrize("method", S_METHODS)
def test_s_matches_knockpy_at_an_objective_no_worse(method):
    R, theirs = np.array(KNOCKPY["correlation"]), np.array(KNOCKPY["s"][method])
    ours = solve_s(R, method)
    assert ours == pytest.approx(theirs, abs=0.02 if method == "sdp" else 0.005)  # its SDP is rough
    assert loss(method, R, ours) <= loss(method, R, theirs) + 1e-5 < np.inf


@pytest.mark.parametrize("rho", [0.3, 0.7, 0.999])
def test_closed_forms_for_a_pair(rho):
    R = np.array([[1, rho], [rho, 1]])
    assert solve_s(R, "equi") == pytest.approx(min(1, 2 * (1 - rho)))
    assert solve_s(R, "sdp") == pytest.approx(min(1, 2 * (1 - rho)), rel=1e-3)
    assert solve_s(R, "maxent") == pytest.approx((3 - np.sqrt(1 + 8 * rho**2)) / 2, rel=1e-5)


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("method", S_METHODS)
def test_equal_correlations_give_the_best_constant(method, copies):
    R = 0.6 + 0.4 * np.eye(30)
    assert solve_s(R, method, copies) == pytest.approx(
        constant_s(np.linalg.eigvalsh(R), method, copies), rel=1e-3
    )


@given(st.sampled_from(S_METHODS[1:]), st.integers(1, 12), st.integers(2, 20), st.integers(1, 5))
def test_no_small_move_improves_s(method, p, spare_rows, copies):
    rng = np.random.default_rng(p + spare_rows)
    R = np.atleast_2d(np.corrcoef(rng.standard_normal((p, p + spare_rows))))
    s = solve_s(R, method, copies)
    best = loss(method, R, s, copies)
    assert s.min() > 0 and best < np.inf
    for move in 1 + 0.02 * rng.standard_normal((20, p)):
        with np.errstate(invalid="ignore"):
            assert not loss(method, R, s * move, copies) < best - 1e-4


def test_a_singular_matrix_is_refused():
    with pytest.raises(InputError, match="positive definite"):
        solve_s(np.ones((3, 3)))
