"""Deep knockoffs. Without the extra `deep`, only its absence is tested."""

import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import knockbench as kb


def test_without_the_extra_the_error_gives_the_command(monkeypatch, rng):
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(kb.NotApplicable, match=r"pip install 'knockbench\[deep\]'"):
        kb.DeepSampler()(rng.standard_normal((20, 3)), rng)


def test_the_kernel_distance_follows_its_definition(rng):
    pytest.importorskip("optax")
    import jax

    from knockbench.covariates.deep.network import swap_distance

    x, knockoff = rng.standard_normal((20, 3)), rng.normal(1, 2, (20, 3))
    rows = np.hstack([x, knockoff])
    twins = rows[:, [3, 1, 2, 0, 4, 5]]

    def kernel(a, b):
        distances = cdist(a, b, "sqeuclidean")[~np.eye(20, dtype=bool)]
        return np.mean([np.exp(-distances / (12 * h)) for h in (0.25, 1, 4)])

    expected = kernel(rows, rows) + kernel(twins, twins) - 2 * kernel(rows, twins)
    found = jax.jit(swap_distance)(x, knockoff, np.array([True, False, False]))
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_short_training_gives_knockoffs_that_are_no_copies(rng):
    pytest.importorskip("optax")
    X = kb.LogNormal(200, 3, 0.5)(rng).X
    assert (
        -0.8
        < np.corrcoef(X.ravel(), kb.DeepSampler("adversarial", steps=20, width=8)(X, rng).ravel())[0, 1]
        < 0.8
    )
