import numpy as np
import pytest

import knockbench as kb
from knockbench.covariates.conditional import ConditionalModel, closest, likeness
from knockbench.data.coded import Coded
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.rounds import Rows

FUNCTIONS = {
    "sum": lambda a, b: a + b,
    "maximum": np.maximum,
    "distance": lambda a, b: np.abs(a - b),
    "product": lambda a, b: a * b,
    "ratio": lambda a, b: np.exp((a - b) / 2),
    "nothing": lambda a, b: 0 * a,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_regression_leaves_only_the_noise(name, rng):
    X, noise = rng.standard_normal((2000, 15)), 0.3 * rng.standard_normal(2000)
    target = (FUNCTIONS[name](X[:, 3], X[:, 8]) + noise).astype(np.float32)
    columns = Columns.of(Coded.of(X), None, np.arange(15))
    model = ConditionalModel(columns, np.arange(15), Rows.of(columns, kb.Design(X)))
    model.extend(target, np.zeros(15, bool), 15)
    assert np.corrcoef(model.residual(target), noise)[0, 1] > 0.93
    parents = np.flatnonzero(model.explained > 0.03 * max(model.explained.sum(), 100))
    assert parents.tolist() == ([] if name == "nothing" else [3, 8])


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "nothing"])
def test_the_parents_are_among_the_neighbours_in_a_wide_table(name, rng):
    X = rng.standard_normal((500, 1000))
    X[:, 0] = FUNCTIONS[name](X[:, 3], X[:, 8]) + 0.3 * X[:, 0]
    X[:, 1] += 3 * X[:, 5] ** 2
    alike = likeness(Columns.of(Coded.of(X), None, np.arange(1000)), np.arange(2))
    assert {3, 8} <= set(closest(alike[0], np.arange(2, 1000)))
    assert 5 in closest(alike[1], np.arange(2, 1000))
