import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

import knockbench as kb
from knockbench.analysis.effects import effects, survival_panels
from knockbench.tables.arguments import read_arguments
from knockbench.tables.dataset import Dataset
from knockbench.tables.frames import coded
from knockbench.tables.responses import Response

OUTCOMES = {
    "continuous": lambda eta, rng: kb.Continuous(1e6 * (eta + rng.standard_normal(len(eta)))),
    "binary": lambda eta, rng: kb.Binary(eta > rng.logistic(size=len(eta))),
    "separated": lambda eta, rng: kb.Binary(eta > 0),
    "count": lambda eta, rng: kb.Count(rng.poisson(np.exp(eta / 2))),
    "survival": lambda eta, rng: kb.Survival(rng.exponential(np.exp(-eta)), rng.random(len(eta)) < 0.8),
}


def encode(X, what):
    if isinstance(X, np.ndarray):
        return coded(X, [f"x{j}" for j in range(X.shape[1])], {})
    return read_arguments(X, np.random.default_rng(1).random(len(X))).data.covariates


def dataset(X, outcome, treatment=None):
    return Dataset(encode(X, "X"), Response(outcome, "y", ""), None, treatment, None, [], [])


@pytest.mark.parametrize("kind", OUTCOMES)
def test_directions_are_given_the_other_variables(kind, rng):
    x, stage = rng.standard_normal((4, 600)), rng.choice(list("abc"), 600)
    x[1] = 0.8 * x[0] + 0.6 * x[1]  # alone, it would seem to raise the outcome
    eta = 2 * x[0] - x[1] + 0.6 * (x[2] ** 2 - x[3] ** 2) + 1.5 * (stage == "b")
    data = dataset(pd.DataFrame(x.T).assign(stage=stage), OUTCOMES[kind](eta, rng))
    directions = [effect.direction for effect in effects(data, range(5))[0]]
    assert directions == ["increasing", "decreasing", "U-shaped", "inverted U", "highest for b"]


def test_the_treatment_effect_agrees_with_lifelines(rng):
    table = pd.DataFrame({"marker": rng.integers(2, size=800), "arm": rng.integers(2, size=800)})
    table["both"] = table.marker * table.arm
    y = OUTCOMES["survival"](0.5 * table.marker - table.both, rng)
    cox = CoxPHFitter().fit(table.assign(time=y.time, event=y.event), "time", "event")
    (effect,), _ = effects(dataset(table[["marker"]], y, encode(table[["arm"]], "arm")), [0])
    np.testing.assert_allclose(effect.fit, [cox.params_.arm, cox.params_.arm + cox.params_.both], atol=0.02)
    assert effect.error[0] == pytest.approx(cox.standard_errors_.arm, rel=0.05)


def test_kaplan_meier_curves_by_thirds():
    time = np.arange(1.0, 31)
    (panel,) = survival_panels(dataset(time[:, None], kb.Survival(time, np.ones(30))), [0])
    assert [curve[0] for curve in panel.curves] == ["≤ 10, n = 10", "10 to 20, n = 10", "> 20, n = 10"]
    np.testing.assert_allclose(panel.curves[0][4], np.linspace(1, 0, 11), atol=1e-12)
