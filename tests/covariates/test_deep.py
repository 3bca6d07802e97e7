"""Deep knockoffs. Without the extra `deep`, only its absence is tested."""

import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp

import knockbench as kb


def test_without_the_extra_the_error_gives_the_command(monkeypatch, rng):
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(kb.NotApplicable, match=r"pip install 'knockbench\[deep\]'"):
        kb.DeepSampler()(rng.standard_normal((20, 3)), rng)


def test_the_kernel_distance_follows_its_definition(rng):
    pytest.importorskip("optax")
    from knockbench.covariates.deep.network import swap_distance

    x, knockoff = rng.standard_normal((20, 3)), rng.normal(1, 2, (20, 3))
    rows = np.hstack([x, knockoff])
    twins = rows[:, [3, 1, 2, 0, 4, 5]]

    def kernel(a, b):
        distances = cdist(a, b, "sqeuclidean")[~np.eye(20, dtype=bool)]
        return np.mean([np.exp(-distances / (12 * h)) for h in (0.25, 1, 4)])

    expected = kernel(rows, rows) + kernel(twins, twins) - 2 * kernel(rows, twins)
    assert swap_distance(x, knockoff, np.array([True, False, False])) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("loss", ["mmd", "adversarial"])
def test_it_learns_skewed_margins_without_copying_and_repeats_under_a_seed(loss, rng):
    pytest.importorskip("optax")
    X, sampler = kb.LogNormal(2000, 4, 0.5)(rng).X, kb.DeepSampler(loss)
    deep, gaussian = sampler(X, np.random.default_rng(1)), kb.GaussianSampler()(X, rng)
    assert ks_2samp(X.ravel(), deep.ravel()).statistic < 0.8 * ks_2samp(X.ravel(), gaussian.ravel()).statistic
    assert np.corrcoef(X.ravel(), deep.ravel())[0, 1] < 0.7
    assert np.array_equal(deep, sampler(X, np.random.default_rng(1)))
