import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knockbench.knockoffs.contrast import lead, posterior_lead
from knockbench.testing import thresholds

scores = st.lists(st.integers(-5, 12), max_size=40).map(lambda w: np.array(w, float))


@given(scores, st.sampled_from([0.1, 0.2, 0.5]), st.sampled_from([0, 1]), st.sampled_from([1, 2, 5]))
def test_the_threshold_is_the_smallest_that_meets_its_definition(w, fdr, offset, odds):
    passing = [
        t
        for t in np.abs(w[w != 0])
        if 100 * (offset + sum(w <= -t)) <= round(100 * fdr) * odds * max(1, sum(w >= t))
    ]
    assert thresholds.threshold(w, fdr, offset, odds) == min(passing, default=np.inf)


@pytest.mark.parametrize(("fdr", "odds", "least"), [(0.2, 1, 5), (0.1, 1, 10), (0.1, 4, 3), (0.2, 5, 1)])
def test_fewest_is_the_floor_of_the_threshold(fdr, odds, least):
    assert thresholds.fewest(fdr, 1, odds) == least
    assert thresholds.threshold(np.ones(least), fdr, 1, odds) == 1
    assert thresholds.threshold(np.ones(least - 1), fdr, 1, odds) == np.inf


@given(scores, st.sampled_from([1, 3]))
def test_e_values_of_one_draw_give_back_its_selection(w, odds):
    selected = w >= thresholds.threshold(w, 0.2, 1, odds)
    assert np.array_equal(thresholds.e_bh(thresholds.e_values(w, 0.2, odds), 0.2), selected)


@pytest.mark.parametrize("odds", [1, 4])
def test_null_e_values_average_at_most_one(odds, rng):
    means = [
        thresholds.e_values(
            np.arange(1.0, 31) * np.where(rng.random(30) < 1 / (odds + 1), 1, -1), 0.2, odds
        ).mean()
        for _ in range(3000)
    ]
    assert 0.5 < np.mean(means) <= 1 + 3 * np.std(means) / np.sqrt(len(means))


def test_with_one_knockoff_the_score_is_the_difference(rng):
    importance, original = rng.random((2, 20)), rng.integers(2, size=20)
    own = np.arange(20)
    assert np.allclose(
        lead(importance, original).w, importance[original, own] - importance[1 - original, own]
    )


@pytest.mark.parametrize(("signals", "size", "crowded"), [(3, 5.0, False), (100, 1.7, True)])
def test_the_rehearsed_split_keeps_the_fdr_and_widens_for_many_weak_signals(signals, size, crowded, rng):
    fdp, odds, gain = [], [], 0
    for _ in range(200):
        original, z = rng.integers(6, size=200), rng.standard_normal((6, 200))
        z[original[:signals], np.arange(signals)] += size
        weight = signals / (200 - signals) / 6 * np.exp(size * z - size**2 / 2)
        chance = weight / (1 + weight.sum(axis=0))
        found, plain = posterior_lead(chance, original, 0.2, 1, rng), lead(chance, original)
        selected = found.w >= thresholds.threshold(found.w, 0.2, 1, found.odds)
        fdp.append(selected[signals:].sum() / max(1, selected.sum()))
        odds.append(found.odds)
        gain += selected[:signals].sum() - sum(plain.w[:signals] >= thresholds.threshold(plain.w, 0.2, 1, 5))
    assert np.mean(fdp) <= 0.2 + 3 * np.std(fdp) / np.sqrt(len(fdp))
    assert (np.median(odds) < 5 and gain > 0) if crowded else np.median(odds) >= 3


def test_the_split_does_not_depend_on_which_copy_is_the_original(rng):
    chance = rng.dirichlet(np.full(7, 0.3), 80).T[:6]
    first, second = (
        posterior_lead(chance, rng.integers(6, size=80), 0.2, 1, np.random.default_rng(1)) for _ in range(2)
    )
    both = (first.w != 0) & (second.w != 0)
    assert first.odds == second.odds
    assert both.any()
    assert np.array_equal(abs(first.w[both]), abs(second.w[both]))
