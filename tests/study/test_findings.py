"""Scoring findings: single variables, and sets of which at least one matters."""

import numpy as np
import pytest

import knockbench as kb
from knockbench.data.design import Design
from knockbench.study.scoring.score import score
from knockbench.study.scoring.verdicts import judge, judge_both


def test_sets_reach_the_store_the_tables_and_the_verdict(lab):
    sets = {"good": [[1, 5], [2, 6, 7, 8]], "bad": [[1, 5], [6, 7], [8, 9]], "none": []}
    methods = [{"name": name, "_target_": "toys.with_sets", "sets": each} for name, each in sets.items()]
    scenario = {"n": 30, "p": 12, "signal": {"_target_": "toys.first_three"}}
    study = {"scenarios": ["ar1_linear"], "scenario": scenario, "amplitudes": [1], "methods": methods}
    result = kb.run_study(
        study | {"replications": 40, "jobs": 1, "figure": "leaderboard"}, config_dir=lab.own
    )
    summary = result.summary.set_index("method")
    assert (summary["fdr"] == 0).all() and summary["power"].tolist() == pytest.approx([1 / 3] * 3)
    assert summary["findings_fdr"].tolist() == [0, 0.5, 0]
    assert summary["resolution"].tolist() == pytest.approx([1.75 / 3, 1.5 / 3, 1 / 3])
    assert summary["verdict"].tolist() == ["held", "violated", "held"]
    assert result.selections().query("method == 'good'")["sets"].iloc[0] == sets["good"]
    assert result.replicates.query("method == 'bad'")["findings_fdp"].eq(0.5).all()
    assert "Resolution" in (result.folder / "report.html").read_text()
    rows = [label.get_text().partition(" (")[0] for label in result.figure().axes[0].get_yticklabels()]
    assert rows == ["good", "with its sets", "none", "bad", "with its sets"]


def test_sets_are_counted_in_groups_where_the_data_have_them():
    design = Design(np.zeros((2, 8)), groups=np.repeat([0, 1, 2, 3], 2))
    sets = [np.array(members) for members in ([1, 6], [2, 3, 4])]  # the first repeats the selected group
    found = score(kb.Selection(np.array([0]), sets=sets), np.array([0, 2]), design, 0)
    assert (found.set_count, found.true_sets, found.set_credit, found.signals) == (1, 1, 0.5, 2)


def test_a_verdict_covers_both_rates():
    low, middling, high = np.zeros(60), np.tile([0.0, 0.44], 30), np.ones(60)
    for first, second, verdict in (
        (low, low, "held"),
        (low, middling, "undecided"),
        (middling, high, "violated"),
    ):
        assert judge_both(first, second, 0.2, 0.05, 2)["verdict"] == verdict
        assert judge_both(second, first, 0.2, 0.05, 2)["verdict"] == verdict


def test_failures_count_against_a_verdict_and_never_for_one():
    fdp = np.repeat([0, np.nan], [590, 410])
    assert judge(fdp, 0.2, 0.05, 1)["verdict"] == "undecided" and judge(fdp, 0.2, 0.05, 1)["needed"] is None
    assert judge(fdp, 0.2, 0.05, 1)["fdr_high"] > 0.41
    assert judge(np.repeat([0, np.nan], [990, 10]), 0.2, 0.05, 1)["verdict"] == "held"
    assert judge(np.repeat([1, np.nan], [100, 900]), 0.2, 0.05, 1)["verdict"] == "undecided"
