"""The exact samplers hold the FDR on their own models, and the deep sampler learns."""

import numpy as np
import pytest
from scipy import stats
from test_exact_samplers import random_model, rows_of

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.methods.interface import prepare


def own_data(name, rng):
    if name == "knockoff_metropolised":
        return kb.StudentChain(200, 30, 0.6)(rng)
    return kb.Design(rows_of(random_model(30, 4, 2, rng, stay=0.85, alike=0.5), 200, rng))


@pytest.mark.parametrize("name", ["knockoff_hmm", "knockoff_metropolised"])
def test_the_fdr_holds_on_the_samplers_own_model(name, rng):
    method, results = load_method(name).build(), []
    for _ in range(40):
        design, true = own_data(name, rng), rng.choice(30, 8, replace=False)
        y = kb.Continuous(design.X[:, true] @ rng.choice([-0.7, 0.7], 8) + rng.standard_normal(200))
        right = np.isin(prepare(method, design, 0.2, rng)(y, 0.2, rng).selected, true)
        results.append(((~right).sum() / max(1, len(right)), right.sum() / 8))
    (fdr, power), (error, _) = np.mean(results, axis=0), stats.sem(results)
    assert fdr <= 0.2 + 2.5 * error and power > 0.5


@pytest.mark.parametrize("loss", ["mmd", "adversarial"])
def test_it_learns_skewed_margins_without_copying_and_repeats_under_a_seed(loss, rng):
    pytest.importorskip("optax")
    X, sampler = kb.LogNormal(2000, 4, 0.5)(rng).X, kb.DeepSampler(loss)
    deep, gaussian = sampler(X, np.random.default_rng(1)), kb.GaussianSampler()(X, rng)
    assert (
        stats.ks_2samp(X.ravel(), deep.ravel()).statistic
        < 0.8 * stats.ks_2samp(X.ravel(), gaussian.ravel()).statistic
    )
    assert np.corrcoef(X.ravel(), deep.ravel())[0, 1] < 0.7
    assert np.array_equal(deep, sampler(X, np.random.default_rng(1)))
