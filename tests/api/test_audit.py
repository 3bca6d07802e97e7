import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.analysis.audit import audit_overrides

N = 80
FIRST = np.arange(N) < 20


@pytest.fixture
def words(tmp_path, rng):
    X = rng.standard_normal((N + 10, 12))
    X[:, 1], X[:, 2] = X[:, 0] + 0.5 * X[:, 1], X[:, 2] > 0.5
    pd.DataFrame(X).add_prefix("x").to_csv(tmp_path / "pilot.csv", index=False)
    return [
        "scenarios=[table]",
        f"scenario.path={tmp_path / 'pilot.csv'}",
        "methods=[bh_screening]",
        "amplitudes=[0.4]",
    ]


def simulated(y, words, **options):
    return kb.replay("audit", [*audit_overrides(y, **options), *words])


def test_simulated_outcomes_have_the_real_ones_rate(words):
    assert simulated(kb.Survival(np.arange(1, N + 1), FIRST), words).y.event.tolist().count(True) == 20
    assert np.bincount(simulated(kb.Binary(FIRST), words).y.astype(int)).tolist() == [60, 20]
    grades = kb.Ordinal(np.repeat([0, 1, 2], [40, 30, 10]))
    assert np.bincount(simulated(grades, words).y.astype(int)).tolist() == [40, 30, 10]
    assert simulated(kb.Count(np.arange(N) % 3 + 30), words).y.mean() == pytest.approx(31, abs=2)


def test_unordered_classes_stay_unordered_and_measurements_stay_gaussian():
    assert "scenario.ordered=False" in audit_overrides(kb.Multiclass(np.arange(N) % 3))
    assert audit_overrides(kb.Continuous(np.arange(N))) == [f"scenario.n={N}"]


def test_more_rows_come_from_the_model_and_are_labelled(words, tmp_path):
    drawn = simulated(kb.Binary(FIRST), words, rows=2000)
    assert drawn.X.shape == (2000, 12) and drawn.y.sum() == 500 and set(drawn.X[:, 2]) == {0, 1}
    assert np.corrcoef(drawn.X[:, :2].T)[0, 1] == pytest.approx(0.89, abs=0.1)
    out = tmp_path / "plan, é (1)"
    kb.run_study("audit", [*audit_overrides(None, 300, out), *words, "replications=2", "jobs=1"])
    (page,) = out.rglob("*.html")
    assert "300 simulated rows" in page.read_text(encoding="utf-8")
