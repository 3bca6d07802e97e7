import subprocess
import sys

import numpy as np
import pytest

import knockbench as kb


def test_selections_depend_on_nothing_else_in_the_run(lab):
    crowd = ["methods=[vandal,staged,from_global,top]", "scenarios=[ar1_squared,ar1_linear]", "jobs=2"]
    together = lab.picks(*crowd, "out=together")
    alone = lab.picks("methods=[top,from_global,staged]", "amplitudes=[1]", "replications=3")
    assert len(alone) == 9 and alone.items() <= together.items()
    for method in ("top", "from_global", "staged"):  # the vandal's seed froze nobody's draws
        assert len({str(found) for key, (found, _) in together.items() if key[1] == method}) > 3
    truths = {(key[0], *key[2:], str(truth)) for key, (_, truth) in together.items()}
    assert len(truths) == 2 * 2 * 4  # every method saw the same data


def test_scenarios_share_one_preparation_and_each_is_charged_for_it(lab):
    words = ["methods=[staged,threads]", "method.staged.pause=0.05", "replications=2"]
    result = lab.run(*words, "scenarios=[ar1_linear,ar1_squared,weibull_cox]")
    assert len(lab.calls("prepare")) == 2
    assert (result.replicates.query("method == 'staged'")["seconds"] >= 0.05).sum() == 12
    assert result.selections().query("method == 'threads'")["selected"].tolist() == [[1]] * 12


def test_changing_the_extent_of_a_study_recomputes_and_deletes_nothing(lab):
    ten = lab.picks("replications=10")
    twenty = lab.picks("replications=20")
    assert len(lab.calls("top")) == 40 and ten.items() <= twenty.items()
    assert lab.run("replications=5").summary["replications"].tolist() == [5, 5]
    assert lab.lacking("replications=20", "methods=[vandal,top]") == {"vandal": 40, "top": 0}
    assert lab.lacking("amplitudes=[1,2]", "name=other", "jobs=2", "method.top.label=New") == {"top": 4}
    one = lab.run("replications=1").summary
    assert one[["fdr", "power"]].notna().all(axis=None) and one.filter(regex="_se$").isna().all(axis=None)
    assert len(lab.calls("top")) == 40
    for change in ("seed=1", "fdr=0.1", "scenario.rho=0.4", "scenario.noise=2", "method.top.k=4"):
        assert lab.lacking(change) == {"top": 8}


def test_a_sweep_gives_one_table_and_shares_what_it_can(lab):
    summary = lab.run("scenario.rho=0,0.6", "method.staged.pause=0,0.001", "methods=top,staged").summary
    assert list(summary)[3:6] == ["target_fdr", "scenario.rho", "method.staged.pause"]
    assert len(summary) == 16 and len(lab.calls("top")) == 2 * 2 * 4


def test_a_skip_is_no_failure_and_an_oracle_is_labelled(lab):
    result = lab.run("methods=[choosy,oracle]", "amplitudes=[0]")
    choosy, oracle = result.summary.itertuples()
    assert (choosy.skipped, choosy.failed, choosy.note, choosy.oracle) == (4, 0, "needs more luck", False)
    assert np.isnan(choosy.fdr) and result.replicates["error"].isna().all()
    assert (oracle.oracle, oracle.fdr) == (True, 1) and np.isnan(oracle.power)


def test_editing_a_users_file_refreshes_only_its_own_results(lab):
    sources = {
        "own_method.py": "from helper import PICK\ndef method(X, y, fdr, rng): return [PICK]\n",
        "helper.py": "PICK = 1\n",
        "own_statistic.py": "def statistic(Z, y, rng): return abs(y @ Z)\n",
        "own_sampler.py": "def sampler(X, rng): return rng.standard_normal(X.shape)\n",
        "own_noise.py": "def outcome(eta, rng, df): return eta + rng.standard_t(df, len(eta))\n",
        "signal.py": "raise RuntimeError('not the standard module')\n",
        "script.R": "# a file that the method lists\n",
    }
    for name, source in sources.items():
        lab.write(name, source)
    parts = {part: {"_target_": f"own_{part}.{part}"} for part in ("sampler", "statistic")}
    lab.write("method/mine.yaml", {"_target_": "own_method.method", "files": ["script.R"]})
    lab.write("method/filter.yaml", {"_target_": "knockbench.KnockoffMethod", **parts})
    noise = {"_target_": "own_noise.outcome", "df": 3}
    lab.write("scenario/heavy.yaml", {"defaults": ["ar1_linear", "_self_"], "outcome": noise})
    words = ["methods=[top,mine,filter]", "scenarios=[ar1_linear,heavy]", "replications=1", "amplitudes=[1]"]
    assert lab.run(*words).failed == 0

    for name, stale in {
        "own_method.py": (0, 2, 0),
        "helper.py": (0, 2, 0),
        "script.R": (0, 2, 0),
        "own_statistic.py": (0, 0, 2),
        "own_sampler.py": (0, 0, 2),
        "own_noise.py": (1, 1, 1),
    }.items():
        lab.write(name, sources[name] + "# edited\n")
        assert tuple(lab.lacking(*words).values()) == stale, name
        lab.write(name, sources[name])
    lab.write("helper.py", "PICK = 2\n")
    assert [found for found, _ in lab.picks(*words, method="mine").values()] == [[2], [2]]
    assert kb.replay("toy", words, lab.own, scenario="heavy").selections["mine"].selected.tolist() == [2]


def test_replay_gives_the_data_and_selections_of_the_run(lab):
    words = ["methods=[top,from_global,vandal,choosy]"]
    stored = lab.picks(*words)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    again = kb.replay("toy", words, lab.own, amplitude=1, replicate=2)
    assert np.array_equal(before, np.random.get_state()[1])  # noqa: NPY002
    for method in ("top", "from_global", "vandal"):
        found = again.selections[method].selected.tolist(), again.truth.tolist()
        assert found == stored["ar1_linear", method, 1.0, 2]
    assert again.X.shape == (30, 12) and again.X.std() > 0.5 and again.y.std() > 0.5
    assert isinstance(again.errors["choosy"], kb.NotApplicable)
    with pytest.raises(kb.InputError, match="give amplitude=, one of 0.5, 1.0"):
        kb.replay("toy", words, lab.own)


def test_a_script_needs_no_main_guard_and_its_saved_config_repeats_it(lab, no_pictures):
    script = lab.folder / "script.py"
    script.write_text(
        "import knockbench as kb\n"
        "result = kb.run_study('toy', ['jobs=2', 'methods=[top,threads]', 'name=mine'], config_dir='own')\n"
        "print('rows', len(result.summary), result.selections()['selected'].iloc[-1])\n"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, text=True).stdout == "rows 4 [1]\n"
    first = (lab.folder / "results/mine/summary.csv").read_text()
    assert kb.run_study("results/mine/config.yaml").folder.name == "mine"
    assert (lab.folder / "results/mine/summary.csv").read_text() == first and len(lab.calls("top")) == 8


def test_an_entry_can_cap_its_replications(lab, no_pictures):
    study = {
        "scenarios": ["ar1_linear", {"scenario": "ar1_squared", "replications": 3}, "ar1_count"],
        "scenario": {"n": 30, "p": 12, "k": 3},
        "amplitudes": [0.5],
        "methods": ["top", {"method": "staged", "replications": {"ar1_count": 1, "default": 4}}],
        "replications": 5,
        "jobs": 1,
    }
    lab.write("study/capped.yaml", study)
    result = kb.run_study("capped", config_dir=lab.own)
    assert result.summary["replications"].tolist() == result.summary["planned"].tolist() == [5, 4, 3, 3, 5, 1]
    assert "staged: capped at 4 replications" in (result.folder / "summary.md").read_text()
    assert lab.run(study="results/capped/config.yaml").summary["planned"].tolist() == [5, 4, 3, 3, 5, 1]
    assert lab.run("replications=2", study="capped").summary["replications"].tolist() == [2, 2, 2, 2, 2, 1]
    assert len(lab.calls("top")) == 13


def test_a_design_can_carry_its_covariance_as_a_matrix(lab):
    own = ["~scenario", "scenario.k=3", "scenario.covariates={_target_:toys.known_covariance}"]
    assert lab.run(*own, "methods=[oracle]").summary["completed"].tolist() == [4, 4]
