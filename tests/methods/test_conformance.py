"""What every packaged method must do."""

from functools import cache

import numpy as np
import pytest

import knockbench as kb
from knockbench.config.methods import load_method, method_names
from knockbench.data.design import Design
from knockbench.data.outcomes import Derivatives
from knockbench.data.valued import Valued
from knockbench.methods.interface import prepare
from knockbench.methods.rivals.rival import Rival

N, P, FDR = 400, 30, 0.2
SIGNALS = [0, *range(3, 23, 2), P - 1]
# These need data or packages of their own, and have their own tests, as do the rivals.
APART = ("knockoff_hmm", "knockoff_metropolised", "knockoff_deep")
# By its bound, stability selection would keep three of these columns, and twelve are signals.
SETTINGS = {"stability_selection": ["false_selections=15", "pairs=20"]}
# Fewer repetitions of the same step, to save time.
SETTINGS |= {
    "data_splitting": ["splits=6", "folds=5"],
    "horseshoe": ["draws=150"],
    "horseshoe_projection": ["draws=40", "warmup=40", "folds=3"],
}
pytestmark = pytest.mark.filterwarnings("ignore:the horseshoe's chain")


@cache
def build(name):
    return load_method(name, SETTINGS.get(name, [])).build()


METHODS = [name for name in method_names() if name not in APART and not isinstance(build(name), Rival)]
every_method = pytest.mark.parametrize("name", METHODS)


def treatment_for(name, n):
    return np.arange(n) % 2.0 if name == "knockoff_predictive" else None


def run(name, X, y, seed=0):
    rng = np.random.default_rng(seed)
    return prepare(build(name), Design(X, treatment=treatment_for(name, len(X))), FDR, rng)(y, FDR, rng)


def planted(name, n=N, kind="continuous"):
    """Strong signals, which are interactions with the treatment for a method that takes one."""
    rng = np.random.default_rng(1)
    X, treatment = rng.standard_normal((n, P)), treatment_for(name, n)
    eta = (
        X[:, SIGNALS] @ np.resize([1.0, -1.0], len(SIGNALS)) * (1 if treatment is None else 2 * treatment - 1)
    )
    y = {
        "continuous": kb.Continuous(eta + rng.standard_normal(n) / 2),
        "binary": kb.Binary(eta + rng.logistic(size=n) > 0),
        "count": kb.Count(rng.poisson(np.exp(1 + eta / 4))),
        "survival": kb.Survival(rng.exponential(np.exp(-eta / 2)), rng.random(n) < 0.8),
    }
    return X, y[kind]


@cache
def first_run(name):
    return run(name, *planted(name))


@every_method
def test_it_repeats_under_a_seed_and_leaves_its_input_unchanged(name):
    X, y = planted(name)
    again = run(name, X, y)
    assert np.array_equal(again.selected, first_run(name).selected)
    assert np.array_equal(again.scores, first_run(name).scores)
    assert np.array_equal(X, planted(name)[0])
    assert np.array_equal(y.values, planted(name)[1].values)


@every_method
def test_signals_in_the_first_and_last_columns_are_found_there(name):
    selected = set(first_run(name).selected)
    assert {0, P - 1} <= selected
    assert len(selected) < P


@every_method
def test_shifting_and_scaling_columns_changes_nothing(name, rng):
    X, y = planted(name)
    moved = (X + rng.uniform(-100, 100, P)) * 10 ** rng.uniform(-6, 6, P)
    assert np.array_equal(run(name, moved, y).selected, first_run(name).selected)


@every_method
@pytest.mark.parametrize("kind", ["binary", "count", "survival"])
def test_other_outcomes_give_a_result(name, kind):
    found = result_or_skip(name, *planted(name, kind=kind))
    assert (found is None) == (name == "knockoff_fixed_x")
    assert found is None or np.isin(SIGNALS, found.selected).mean() >= 0.5


class Robust(Valued):
    """A further outcome type, which brings only its loss: the log of a hyperbolic cosine."""

    kind = "robust"

    def offset(self, weights):
        return self._mean(weights)

    def derivatives(self, eta, weights):
        error = self.values - eta
        slope = np.tanh(error)
        loss = np.vecdot(weights, np.logaddexp(error, -error))
        return Derivatives(loss, weights * slope, weights * (1 - slope**2))


@every_method
def test_a_new_outcome_type_needs_only_its_loss(name):
    X, y = planted(name)
    found = result_or_skip(name, X, Robust(y.values / 4))
    assert (found is None) == (name in ("horseshoe", "horseshoe_projection", "knockoff_fixed_x"))
    assert found is None or np.isin(SIGNALS, found.selected).mean() >= 0.5


@every_method
def test_select_gives_one_answer_for_any_layout_of_a_read_only_matrix(name):
    X, y = planted(name)
    layouts = [X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]]
    for matrix in layouts:
        matrix.flags.writeable = False
    first, *others = (kb.select(each, y, method=name, treatment=treatment_for(name, N)) for each in layouts)
    for found in others:
        assert np.array_equal(found.selected, first.selected)
        assert np.allclose(found.scores, first.scores, rtol=1e-4)


@every_method
@pytest.mark.parametrize("n", [24, 150])
@pytest.mark.parametrize("fault", ["constant", "duplicate", "collinear"])
def test_degenerate_columns_give_a_result_unless_the_method_cannot_have_one(name, fault, n):
    X, y = planted(name, n)
    X[:, 1] = {"constant": 0.1, "duplicate": X[:, 0], "collinear": X[:, 0] - 2 * X[:, 2]}[fault]
    found = result_or_skip(name, X, y)
    too_wide = n <= P and name in ("knockoff_fixed_x", "regression_bh")
    assert (found is None) == (too_wide or (name, fault) == ("knockoff_fixed_x", "collinear"))
    if found is not None and fault == "constant":
        assert 1 not in found.selected


def result_or_skip(name, X, y):
    try:
        found = run(name, X, y)
    except kb.NotApplicable as skip:
        assert len(str(skip).split()) >= 3
        return None
    assert found.scores is None or not np.isnan(found.scores).any()
    return found
