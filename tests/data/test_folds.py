import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.data.folds import folds_of, permutations_of

seeds = given(st.integers(0, 10**6))


def pooled(rng):
    subject = rng.integers(30, size=80)
    return kb.Design(np.zeros((80, 1)), subject=subject.astype(str), strata=rng.integers(3, size=30)[subject])


@seeds
def test_a_subject_has_one_fold_and_each_stratum_is_spread_evenly(seed):
    rng = np.random.default_rng(seed)
    design = pooled(rng)
    training = folds_of(design, 5, rng)
    assert (training.sum(axis=0) == 4).all()
    places = np.unique([design.subject, design.strata, training.argmin(axis=0)], axis=1)
    assert places.shape[1] == design.subject.max() + 1
    assert all(np.ptp(np.bincount(places[2, places[1] == k], minlength=5)) <= 1 for k in set(places[1]))


@seeds
def test_permutations_move_whole_subjects_within_their_strata(seed):
    rng = np.random.default_rng(seed)
    design = pooled(rng)
    orders, together = permutations_of(design, 5, rng), np.equal.outer(design.subject, design.subject)
    assert (np.sort(orders) == np.arange(80)).all() and (orders != np.arange(80)).any()
    assert (design.strata[orders] == design.strata).all()
    assert all(np.array_equal(together[np.ix_(order, order)], together) for order in orders)


def test_too_few_subjects_are_a_skip(rng):
    with pytest.raises(kb.NotApplicable, match="at least 5 subjects, not 3"):
        folds_of(kb.Design(np.zeros((30, 1)), subject=np.arange(30) % 3), 5, rng)


def test_labels_become_codes_and_idle_ones_are_dropped():
    design = kb.Design(np.eye(3), adjust=[5, 6, 7], subject=[9, 4, 7], strata=["b", "a", "b"], gaps=np.eye(3))
    assert design.subject is None and design.strata.tolist() == [1, 0, 1]
    part = design.take(np.array([0, 2]), np.array([2]))
    assert part.strata is None and part.gaps.tolist() == [[False], [True]]
    with pytest.raises(kb.InputError, match="subject has missing values, the first at position 1"):
        kb.Design(np.eye(3), subject=["a", None, "a"])
