import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.simulate.data import draw_design, draw_outcome

P = 8


def truth_of(signal, amplitude=1.0, covariates=None):
    rng = np.random.default_rng(0)
    sample = draw_design(covariates or kb.Autoregressive(30, P, 0.3), rng)
    return [each.tolist() for each in draw_outcome(sample, signal, kb.Gaussian(), amplitude, rng)[1:]]


def returning(*answer):
    return lambda X, amplitude, rng: (X[:, 0], *answer)


@given(st.sets(st.integers(0, P - 1)))
def test_every_form_of_a_truth_means_the_same(true):
    positions = sorted(true)
    mask = np.isin(np.arange(P), positions)
    forms = [true, positions[::-1], np.nonzero(mask), np.array(positions, float), mask, mask[:, None]]
    forms += [mask.astype(int), mask.astype(float), mask.astype(int).tolist(), 0.4 * mask, -1 * mask]
    for form in forms:
        assert truth_of(returning(form))[0] == positions


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ([0, 1, 0, 1], "one entry for each of 8 columns, not 4"),
        ([True, False], "one entry for each of 8 columns, not 2"),
        ([2, 0, 0, 2, 0, 0, 0, 0], "could be positions or one value a column"),
        ([0.5, 1.5], "whole numbers from 0 to 7"),
        ([-1], "whole numbers from 0 to 7"),
        ([8], "whole numbers from 0 to 7"),
        (["a"], "must hold positions"),
    ],
)
def test_a_truth_that_is_unclear_is_refused(truth, cause):
    with pytest.raises(kb.InputError, match=cause):
        truth_of(returning(truth))


def test_with_two_columns_only_a_packaged_signal_can_give_both_positions():
    two = kb.Autoregressive(30, 2, 0.3)
    assert truth_of(kb.Planted(2), covariates=two)[0] == [0, 1]
    with pytest.raises(kb.InputError, match="return a boolean for each column"):
        truth_of(returning([0, 1]), covariates=two)


def test_signs_follow_their_columns():
    assert truth_of(returning([5, 2], [-3, 1])) == [[2, 5], [1, -1]]
    assert truth_of(returning([5, 2], np.arange(P) - 3)) == [[2, 5], [-1, 1]]
    assert truth_of(returning([5, 2])) == [[2, 5], [0, 0]]
    assert truth_of(kb.Planted(2, signs="alternating", support=[5, 2]), -1) == [[2, 5], [1, -1]]
    assert truth_of(kb.Planted(2, "squared"))[1] == [0, 0]


def test_at_amplitude_zero_the_columns_that_still_have_an_effect_are_true():
    def decibels(X, amplitude, rng):
        columns = np.sort(rng.choice(P, 3, replace=False))
        return 10 ** (amplitude / 20) * X[:, columns].sum(axis=1), columns

    def partly_fixed(X, amplitude, rng):
        return X[:, 1] + amplitude * X[:, 4], [1, 4]

    def confounded(X, amplitude, rng, adjust):
        return amplitude * X[:, 4] + adjust[:, 0] + rng.standard_normal(len(X)), [4]

    assert truth_of(decibels, 0) == truth_of(decibels, 3) != [[], []]
    assert truth_of(partly_fixed, 0)[0] == [1]
    assert truth_of(confounded, 0, kb.Confounded(30, P, 0.5))[0] == []
    assert truth_of(kb.Coefficients([1, 4], slopes=[1, 1], offsets=[-2, 0]), 0) == [[1], [-1]]
