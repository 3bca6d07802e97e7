"""Further metrics, sweeps of the target, and the rule for `precision`."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve

import knockbench as kb
from knockbench.study.scoring import precision
from knockbench.study.scoring.metrics import counted_measures, estimate
from knockbench.study.scoring.verdicts import judge
from knockbench.study.store.database import _ROW
from knockbench.study.store.records import DONE

OWN = """
def first_missed(selected, truth, weight=1):
    return weight * (truth[0] not in selected)
def fit(X, y, selected):
    return X[0, selected[0]] * y[0]
"""


def test_each_metric_is_what_an_independent_computation_gives(lab):
    lab.write("own_metrics.py", OWN)
    words = ["methods=[correlations]", "method.correlations.noise=0.1", "amplitudes=[0.5]", "replications=6"]
    lab.run(*words)
    own = "{_target_:own_metrics.first_missed,weight:2},{name:product,_target_:own_metrics.fit}"
    names = f"metrics=[pfer,exceedance,fdp_q90,f1,matched_power,average_precision,{own}]"
    result = lab.run(*words, names, "fdr=0.2")
    assert len(lab.calls("correlations")) == 6  # nothing was computed again
    expected = []
    for replicate in range(6):
        again = kb.replay("toy", words, lab.own, replicate=replicate)
        found = again.selections["correlations"]
        true, picked = (np.isin(range(12), each) for each in (again.truth, found.selected))
        precisions, recalls, _ = precision_recall_curve(true, found.scores)
        expected.append(
            {
                "pfer": np.sum(picked & ~true),
                "exceedance": np.sum(picked & ~true) / 4 > 0.2,
                "f1": f1_score(true, picked),
                "matched_power": recalls[precisions >= 0.8].max(),
                "average_precision": average_precision_score(true, found.scores),
                "first_missed": 2 * (again.truth[0] not in found.selected),
                "product": again.X[0, found.selected[0]] * again.y[0],
            }
        )
    row = result.summary.iloc[0]
    for name in expected[0]:
        values = np.array([each[name] for each in expected], float)
        assert result.replicates[name].tolist() == pytest.approx(values), name
        assert (row[name], row[f"{name}_se"]) == pytest.approx((values.mean(), stats.sem(values)))
    assert row["fdp_q90"] == np.quantile(result.replicates["fdp"], 0.9)


@pytest.mark.parametrize("part", ["Weibull", "CompetingRisks", "DelayedEntry", "StartStop", "Events"])
def test_strong_effects_on_survival_have_no_sign_errors(lab, part):
    outcome = {"_target_": f"knockbench.{part}"} | ({"event_rate": 0.7} if part == "Events" else {})
    scenario = {
        "name": "timed",
        "covariates": {"_target_": "knockbench.Visits", "n": 400, "p": 6, "rho": 0.0},
        "signal": {"_target_": "knockbench.Planted", "k": 3},
        "outcome": outcome,
        "amplitudes": [1.0],
    }
    study = {"scenarios": [scenario], "methods": ["bh_screening", "lasso_cv"], "metrics": ["sign_errors"]}
    summary = lab.run("replications=2", "jobs=1", study=study).summary
    assert (summary["power"] > 0.8).all() and (summary["sign_errors"] == 0).all()


def test_signs_agreement_warnings_and_a_swept_setting(lab):
    methods = "methods=[correlations,{name:flipped,method:correlations,flip:true},fussy]"
    words = ["~scenario", "scenario.signal={_target_:toys.first_three}", "scenario.n=200", "scenario.p=12"]
    words += ["amplitudes=[2]", "method.correlations.noise=0,9", "metrics=[sign_errors,agreement]"]
    result = lab.run(methods, *words)
    summary = result.summary.set_index(["method", "method.correlations.noise"])
    assert summary["sign_errors"]["correlations", 0] == 0 and summary["sign_errors"]["flipped", 0] == 0.75
    assert summary["agreement"]["correlations", 0] == 1 and summary["agreement"]["correlations", 9] < 0.6
    assert np.isnan(summary["agreement"]["fussy", 0])
    (pair,) = result.differences.dropna(subset="setting").to_dict("records")
    assert (pair["method"], pair["other"], pair["other_value"]) == ("correlations", "correlations", 9)
    assert pair["agreement_difference"] == pytest.approx(1 - summary["agreement"]["correlations", 9])
    (warning,) = result.warnings.to_dict("records")
    assert (warning["method"], warning["count"]) == ("fussy", 4) and "stopped after" in warning["warning"]


def test_a_sweep_of_the_target_fits_once_and_gives_what_separate_runs_give(lab):
    methods = "methods=[adjusted,top,bh_screening,knockoff_lcd]"
    swept = lab.run(methods, "fdr=0.1,0.5", "replications=2").selections()
    assert (len(lab.calls("adjusted")), len(lab.calls("top"))) == (4, 8)
    alone = lab.run(methods, "fdr=0.5", "replications=2", "out=alone").selections()
    assert swept.query("target_fdr == 0.5")["selected"].tolist() == alone["selected"].tolist()
    assert all(rows.map(len).sum() for _, rows in alone.groupby("method")["selected"])


def test_a_quantiles_standard_error_is_its_spread(rng):
    samples = rng.beta(2, 6, (300, 200))
    errors = [estimate("fdp_q90", sample)[1] for sample in samples[:30]]
    assert np.mean(errors) == pytest.approx(np.quantile(samples, 0.9, axis=1).std(), rel=0.2)


def test_precision_stops_each_cell_when_it_is_precise_enough(lab):
    words = ["methods=[top,vandal,choosy]", "amplitudes=[1]", "replications=500"]
    lab.run(*words, "precision=0.02")
    result = lab.run(*words, "precision=0.04")  # what else is stored makes no difference
    top, vandal, choosy = result.summary.itertuples()
    assert 25 < top.replications < 100 and max(top.fdr_se, top.power_se) <= 0.04
    assert vandal.replications == choosy.replications == 25 and result.lacking == 0


@pytest.mark.parametrize(("rate", "wrong"), [(0.2, "violated"), (0.251, "held")])
@pytest.mark.parametrize(
    "size", [1, 4]
)  # selections; with one, the FDP is 0 or 1 and its spread follows its mean
def test_stopping_does_not_bias_the_verdicts(rate, wrong, size, rng):
    most, goal, studies = 2000, 0.025, 400
    rows = np.zeros(most, _ROW)
    rows["replicate"], rows["status"], rows["discoveries"] = range(most), DONE, size
    verdicts, means = [], []
    for _ in range(studies):
        rows["true_discoveries"] = rng.binomial(size, 1 - rate, most)
        fdp = counted_measures(rows[: precision.enough(rows, goal, most)])["fdr"]
        verdicts.append(judge(fdp, 0.2, 0.05, len(precision.looks(goal, most)))["verdict"])
        means.append(fdp.mean())
    print(f"wrong {verdicts.count(wrong) / studies}, bias {np.mean(means) - rate:.4f}")
    assert verdicts.count(wrong) / studies <= 0.05 and abs(np.mean(means) - rate) < goal / 4
