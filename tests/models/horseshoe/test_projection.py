"""The forward search. tests/reference/projection_projpred.py made R's numbers, from the same draws."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

import knockbench as kb
from knockbench.models.horseshoe.divergences import Squares
from knockbench.models.horseshoe.outcome import read_outcome
from knockbench.models.horseshoe.projection import (
    ALWAYS,
    Reference,
    forward_search,
    search,
    validated_size,
)

CASES = json.loads((Path(__file__).parents[2] / "reference" / "projection_projpred.json").read_text())


def problem(name, **changes):
    """The columns, their variables, the family and the reference."""
    case = CASES[name] | changes
    X, source = np.array(case["X"]), np.arange(len(case["X"][0]))
    family = read_outcome(name, kb.Survival(*case["y"]) if name == "survival" else case["y"], case["cuts"])
    eta = np.array(case["intercept"])[:, None] + case["coef"] @ X.T
    if family.has_intercept:
        X, source = np.column_stack((X, np.ones(len(X)))), np.append(source, ALWAYS)
    return X, source, family, Reference(np.arange(len(X)), eta, np.array(case["extras"]))


@pytest.mark.parametrize("name", CASES)
def test_the_order_and_coefficients_are_those_of_r(name):
    size, theirs = CASES[name]["size"], CASES[name]["r"]
    *_, model = islice(search(*problem(name)), size + 1)
    assert list(model.variables) == theirs["order"]
    np.testing.assert_allclose(model.coef[-size:], theirs["coef"], atol=1e-4)


@pytest.mark.parametrize("name", ["gaussian", "bernoulli"])
def test_the_scores_on_new_rows_and_the_size_are_projpreds(name):
    case = CASES[name]
    both = {"X": case["X"] + case["new_X"], "y": case["y"] + case["new_y"]}
    X, source, family, reference = problem(name, **both)
    old, new = np.split(reference.train, 2)
    fold = reference._replace(train=old)
    models = islice(search(X, source, family, fold), case["size"] + 1)
    scores = [
        family.log_likelihood(m.coef[None] @ X.T[m.columns], m.extras[None])[0, new].sum() for m in models
    ]
    np.testing.assert_allclose(scores, case["r"]["scores"], atol=1e-3)
    sizes = [validated_size(X, source, family, [fold], case["size"], negligible) for negligible in (0, 4)]
    assert sizes == case["r"]["suggested"]


def test_log_likelihoods_are_those_of_the_distributions():
    _, _, family, (_, eta, shape) = problem("negative_binomial")
    expected = stats.nbinom.logpmf(family.values, shape, shape / (shape + np.exp(eta)))
    np.testing.assert_allclose(family.log_likelihood(eta, shape), expected)

    family = read_outcome("ordinal", [1, 2, 3])
    chances = np.exp(family.log_likelihood(np.full((1, 3), 0.5), np.array([[0.0, 2.0]])))
    np.testing.assert_allclose(chances[0], np.diff([0, expit(-0.5), expit(1.5), 1]))

    family = read_outcome("survival", kb.Survival([3, 0.5], [1, 0], entry=[0.5, 0]), [1])
    found = family.log_likelihood(np.log([[2, 1]]), np.log([[0.1, 0.3]]))
    np.testing.assert_allclose(found[0], [np.log(0.6) - 0.5 * 0.2 - 2 * 0.6, -0.05])


def test_where_no_submodel_matches_the_reference_the_best_one_sets_the_size(rng):
    X = rng.normal(size=(200, 4))
    eta = X @ [3, 2, 1, 1]
    family, rows = read_outcome("gaussian", rng.normal(eta, 0.1)), np.arange(200)
    folds = [Reference(rows[k::2], eta[None], np.array([[0.1]])) for k in (0, 1)]
    assert [validated_size(X, np.arange(4), family, folds, most, 0) for most in (2, 9)] == [2, 4]


@given(st.integers(0, 1000))
def test_each_step_adds_the_variable_that_least_squares_prefers(seed):
    rng = np.random.default_rng(seed)
    numbers, dummies = rng.normal(size=(30, 4)), np.eye(3)[np.arange(30) % 3]
    X = np.column_stack((numbers, dummies, -numbers[:, 0], np.ones(30)))
    source, target = np.array([0, 1, 2, 3, 4, 4, 4, 5, ALWAYS]), rng.normal(size=30)

    def squares(variables):
        Z = X[:, np.isin(source, [*variables, ALWAYS])]
        return np.sum((target - Z @ np.linalg.lstsq(Z, target)[0]) ** 2)

    models = list(forward_search(X, source, Squares(target, np.ones(30))))
    assert len(models) == 6  # the duplicate adds nothing
    for model in models[1:]:
        best = min(squares([*model.variables[:-1], other]) for other in range(6))
        assert -2 * model.density.value == pytest.approx(best)
