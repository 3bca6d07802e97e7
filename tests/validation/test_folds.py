from dataclasses import replace

import joblib
import numpy as np
import pytest

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.tables.arguments import read_arguments
from knockbench.validation.folds import cross_validate, deal
from knockbench.validation.measures import measures


def held_out(data, fold, fdr=0.2):
    with joblib.parallel_config(backend="sequential"):
        return cross_validate(data, load_method("bh_screening"), fdr, 0, fold)


@pytest.mark.parametrize("transform", [None, "clr"])
def test_nothing_is_learned_from_the_rows_that_are_left_out(rng, transform):
    X = rng.poisson(rng.lognormal(2, 1.5, (90, 12))) * (rng.random((90, 12)) < 0.8)
    y, X = np.log1p(X[:, 0]) + rng.normal(size=90) / 2, np.where(rng.random(X.shape) < 0.05, np.nan, X)
    age, fold = rng.normal(size=90), np.arange(90) % 3
    others = np.flatnonzero(fold == 0)[1:]  # all that are left out with the first row

    def first_score():
        data = read_arguments(X, y, transform=transform, adjust=age).data
        result = held_out(data, fold)
        assert 0 in result.columns[0]
        return result.predictions.score[0, [0, 1]]

    X[0, 0], X[0, 1] = 0, np.nan
    before = first_score()
    X[others], y[others], age[others] = X[others] ** 3, -y[others], age[others] + 2
    after = first_score()
    assert after[0] == pytest.approx(before[0], abs=1e-9) and after[1] != pytest.approx(before[1])


def test_variables_that_are_selected_from_noise_show_no_gain(rng):
    gains = []
    while len(gains) < 8:
        data = read_arguments(rng.normal(size=(60, 300)), rng.random(60) < 0.5).data
        result = held_out(data, deal(data, 3, 0), fdr=0.99)
        assert any(result.columns)
        gains.append(measures(result.predictions, result.cohort, result.fold)["concordance_gain"].value)
    assert abs(np.mean(gains)) < 0.08  # three standard errors; on the rows that selected, the gain is 0.5


def test_subjects_stay_together_and_cases_are_spread(rng):
    subject = np.arange(120) // 3
    data = read_arguments(rng.normal(size=(120, 3)), subject < 10, subject=subject).data
    fold = deal(data, 5, 0)
    assert (fold == fold[::3].repeat(3)).all() and np.bincount(fold[subject < 10]).tolist() == [6] * 5
    assert (fold != deal(data, 5, 1)).any()


@pytest.mark.parametrize(
    ("count", "message"), [(1, "at least 2"), (21, "at most 20"), (4, "one fold holds them all")]
)
def test_folds_that_cannot_work_are_refused(rng, count, message):
    data = read_arguments(rng.normal(size=(40, 3)), rng.normal(size=40)).data
    data = replace(data, response=replace(data.response, outcome=kb.Binary(np.arange(40) == 0)))
    with pytest.raises(kb.InputError, match=message):
        deal(data, count, 0)
