"""Each rule of the model, on an outcome that calls it into play. The study `ablation` measures them."""

import numpy as np
import pytest

import knockbench as kb
from knockbench.models.additive.settings import RULES

pytestmark = pytest.mark.filterwarnings("ignore:the chains disagree")


def table(rng, n=300, p=40):
    """Independent columns, and the sum of the first four."""
    X = rng.standard_normal((n, p))
    return X, X[:, :4].sum(axis=1)


def link(rng):
    X, eta = table(rng)
    X[:, 4:8] = X[:, :4] * eta[:, None] + X[:, 4:8]  # null, but they follow the link's curvature
    return X, np.exp(eta / 2) + 0.1 * rng.standard_normal(300), {}, 4


def spread(rng):
    X, eta = table(rng)
    return X, eta + 2 * np.exp(0.5 * eta) * rng.standard_normal(300), {}, 4


def extremes(rng):
    scale = np.exp(0.5 * rng.standard_normal(400))  # of a row's columns and of its noise alike
    return table(rng, 400)[0] * scale[:, None], scale * rng.choice([-1, 1], 400), {}, 0


def tails(rng):
    X, eta = table(rng)
    return X, 0.5 * eta + rng.standard_t(2, 300) * np.where(rng.random(300) < 0.05, 8, 1), {}, 4


def sandwich(rng):
    X, treated = table(rng, 400)[0], np.arange(400) % 8 == 0
    return X, np.where(treated, 2, 1) * rng.uniform(-1, 1, 400), {"treatment": 1.0 * treated}, 0


def ranks(rng):
    X, eta = table(rng)
    return X, np.append(1e6, (eta / 2 + rng.standard_normal(300))[1:]), {}, 4


def floor(rng):
    X, eta = table(rng)
    return X, np.maximum(eta / 2 + rng.standard_normal(300), 1.5), {}, 4


def outliers(rng):
    X, eta = table(rng)
    return X, kb.Count(np.append(9999, rng.poisson(np.exp(1 + eta / 4))[1:])), {}, 4


def quasi(rng):
    X, _ = table(rng)
    return X, kb.Count(rng.poisson(50 * rng.gamma(0.1, 10, 300))), {}, 0


def separation(rng):
    X, _ = table(rng, 100, 300)
    cases = np.arange(100) % 2
    X[:, 0] += 10 * cases
    return X, kb.Binary(cases), {}, 1


def background(rng):
    X = rng.standard_normal((200, 20)) @ rng.standard_normal((20, 600)) + 3 * rng.standard_normal((200, 600))
    dense = X[:, :120].sum(axis=1)
    return X, 4 * dense / dense.std() + rng.standard_normal(200), {}, 120


def varying(rng):
    X, age = table(rng, 600, 12)[0], rng.standard_normal(600)
    X[:, 1:7] += age[:, None]  # null, but they follow the adjuster that changes the first one's effect
    return X, X[:, 0] * (1 + age) + rng.standard_normal(600), {"adjust": age}, 1


def factors(rng):
    factor = rng.standard_normal(400)
    X = factor[:, None] + rng.standard_normal((400, 80))  # all null, but they follow the outcome's cause
    return X, kb.Binary(rng.logistic(size=400) < 1.5 * (factor**2 - 1)), {}, 0


CASES = {case.__name__: case for case in (link, spread, extremes, tails, sandwich, ranks, floor, outliers)}
CASES |= {case.__name__: case for case in (quasi, separation, background, varying, factors)}


def mistakes(case, without):
    """The expected number of nulls in the model and of true variables out of it, over a few tables."""
    total = 0.0
    for seed in range(4):
        X, y, inputs, true = case(np.random.default_rng(seed))
        inclusion = (
            kb.SpikeSlabRegression(chains=1, sweeps=48, without=without).fit(X, y, **inputs).inclusion_
        )
        # The members of a dense signal are too weak to be found.
        total += inclusion[true:].sum() + (0 if case is background else np.sum(1 - inclusion[:true]))
    return total


@pytest.mark.parametrize("rule", RULES)
def test_the_model_makes_more_mistakes_without_the_rule(rule):
    assert mistakes(CASES[rule], []) < 0.7 * mistakes(CASES[rule], [rule])


def test_a_factor_is_adjusted_for_only_if_the_outcome_is_curved_in_it(rng):
    X, curved, _, _ = factors(rng)
    straight = kb.Binary(rng.logistic(size=400) < X[:, :4].sum(axis=1) / 2)
    assert any("a curve in a factor" in remark for remark in kb.select(X, curved).remarks)
    assert not kb.select(X, straight).remarks


def test_lines_in_skewed_columns_are_no_curve_in_their_factor(rng):
    X = np.exp(rng.standard_normal((300, 1)) + 0.5 * rng.standard_normal((300, 80)))
    found = kb.select(X, X[:, :4].sum(axis=1) + rng.standard_normal(300))
    assert set(found.selected) >= {0, 1, 2, 3} and not any("factor" in remark for remark in found.remarks)


def test_overdispersed_counts_in_strata_of_mixed_sizes_do_not_draw_in_nulls():
    nulls = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        strata = np.repeat(np.arange(150), rng.integers(2, 8, 150))
        X, eta = table(rng, len(strata), 30)
        mean = np.exp(2 + rng.standard_normal(150)[strata] + 0.5 * eta)
        y = kb.Count(rng.poisson(mean * rng.gamma(1, 1, len(strata))))
        nulls.append(
            kb.SpikeSlabRegression(chains=1, sweeps=48).fit(X, y, strata=strata).inclusion_[4:].sum()
        )
    assert np.mean(nulls) < 2


def test_several_classes_in_small_strata_are_refused(rng):
    with pytest.raises(kb.NotApplicable, match="several classes at once in small strata"):
        kb.select(table(rng)[0], kb.Multiclass(rng.integers(3, size=300)), strata=np.arange(300) // 3)
