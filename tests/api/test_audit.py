import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.analysis.audit import audit_study
from knockbench.cli import main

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
    return kb.replay(audit_study(y, **options), words)


def test_simulated_outcomes_have_the_real_ones_rate(words):
    assert simulated(kb.Survival(np.arange(1, N + 1), FIRST), words).y.event.tolist().count(True) == 20
    assert np.bincount(simulated(kb.Binary(FIRST), words).y.astype(int)).tolist() == [60, 20]
    grades = kb.Ordinal(np.repeat([0, 1, 2], [40, 30, 10]))
    assert np.bincount(simulated(grades, words).y.astype(int)).tolist() == [40, 30, 10]
    assert simulated(kb.Count(np.arange(N) % 3 + 30), words).y.mean() == pytest.approx(31, abs=2)


def test_unordered_classes_stay_unordered_and_measurements_stay_gaussian():
    assert audit_study(kb.Multiclass(np.arange(N) % 3))["scenarios"][0]["ordered"] is False
    assert audit_study(kb.Continuous(np.arange(N)))["scenarios"][0] == {"scenario": "table", "n": N}


def test_more_rows_come_from_the_model_and_are_labelled(words, tmp_path):
    drawn = simulated(kb.Binary(FIRST), words, rows=2000)
    assert drawn.X.shape == (2000, 12) and drawn.y.sum() == 500 and set(drawn.X[:, 2]) == {0, 1}
    assert np.corrcoef(drawn.X[:, :2].T)[0, 1] == pytest.approx(0.89, abs=0.1)
    out = tmp_path / "plan, é (1)"
    kb.run_study(audit_study(rows=300), [f"out={out}", *words, "replications=2", "jobs=1"])
    (page,) = out.rglob("*.html")
    assert "300 simulated rows" in page.read_text(encoding="utf-8")


def test_the_real_outcome_meets_decoys_beside_the_planted_signals(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = rng.standard_normal((N, 4)).round(3)
    ids = [f"p{i}" for i in range(N)]
    time = np.exp(X[:, 0] + 0.7 * rng.standard_normal(N)).round(3)
    pd.DataFrame(X).add_prefix("x").assign(id=ids).to_csv("a ${b}.csv", index=False)
    pd.DataFrame({"id": ids, "months": time, "died": ~FIRST})[::-1].to_csv("y.csv", index=False)
    options = ["--outcome-file", "y.csv", "--outcome", "months", "--event", "died"]
    keys = ["scenarios=[table,table_decoys]", "methods=[bh_screening]", "replications=3", "jobs=1", "name=a"]
    assert main(["audit", "a ${b}.csv", *options, *keys, "scenario.k=2", "amplitudes=[1]"]) == 0
    summary = pd.read_csv("results/a/summary.csv", index_col="scenario")
    assert summary.loc["table_decoys", "fdr"] > 0.3 and summary.loc["table", "completed"] == 3
    data = kb.replay("results/a", scenario="table_decoys")
    assert data.X.shape == (N, 28) and np.array_equal(data.X[:, data.truth], X)
    assert np.array_equal(data.y.time, time)
