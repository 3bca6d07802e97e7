import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

import knockbench as kb
from knockbench.cli import main
from knockbench.search.budget import Budget

SPACE = {
    "covariates": ["ar1", "lognormal", "mixture"],
    "signal": {"given": {"slopes": [1, 1, 1]}},
    "outcome": ["gaussian", "student"],
    "decoys": 0,
    "n": {"from": 20, "to": 100},
    "p": {"from": 5, "to": 40},
}
PLUGIN = """
def picky(X, y, fdr, rng):
    '''Wrong only on positive columns in over 50 rows. The signal `given` has the first three columns.'''
    if X.shape[1] == 39:
        raise ValueError("<b>39</b> columns")
    return [0, 3, 4] if X.min() > 0 and len(X) > 50 else [0]
"""


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress")
    (folder / "toy.py").write_text(PLUGIN)

    def run():
        words = ["fdr=0.1", "data_sets=400", "finalists=2", "jobs=1", "name=mine", f"out={folder}"]
        with pytest.warns(UserWarning, match="failures, first at .*p=39"):
            return kb.stress("toy.picky", words, folder, space=SPACE)

    return SimpleNamespace(folder=folder, run=run, result=run())


def stored(folder):
    with closing(sqlite3.connect(folder / "results" / "store.sqlite")) as db:
        return db.execute("SELECT cell, replicate, seconds FROM results WHERE status = 'done'").fetchall()


def test_the_break_is_found_confirmed_and_shrunk_to_its_cause(search):
    result = search.result
    (found,) = result.breaks.to_dict("records")
    values = dict(pair.split("=") for pair in found["setting"].split(", "))
    assert (values["covariates"], values["outcome"], values["p"]) == ("lognormal", "gaussian", "5")
    assert 50 < int(values["n"]) <= 70 and found["fdr"] == pytest.approx(2 / 3) and found["low"] > 0.1
    assert result.factors["factor"].unique()[:2].tolist() == ["covariates", "n"]
    assert result.settings["data_sets"].sum() + result.finalists["replications"].sum() in range(390, 401)


def test_the_confirmation_shares_no_result_with_the_search(search):
    result = search.result
    completed = result.settings["data_sets"].sum() + result.finalists["replications"].sum() - result.failed
    assert len(stored(search.folder)) == completed


def test_a_breaks_file_is_a_scenario(search):
    study = {"scenarios": [search.result.breaks["scenario"].iloc[0]], "methods": ["bh_screening"]}
    data = kb.replay(study, config_dir=search.result.confirmation.folder)
    assert data.X.min() > 0 and data.X.shape[1] == 5 and data.truth.tolist() == [0, 1, 2]


def test_the_page_names_the_break_and_the_failures_as_text(search):
    page = search.result.page.read_text(encoding="utf-8")
    assert "picky broke in 1 setting" in page and "data:image/png" in page
    assert "&lt;b&gt;39&lt;/b&gt; columns" in page and "worst_1_shrunk.yaml" in page


def test_the_same_call_takes_the_same_path_and_computes_nothing_anew(search):
    before = stored(search.folder)
    assert search.run().finalists.equals(search.result.finalists) and stored(search.folder) == before


def test_a_sound_method_is_not_accused_and_the_command_says_how_hard_it_looked(tmp_path, capsys):
    (tmp_path / "toy.py").write_text(
        "def sound(X, y, fdr, rng):\n    return [4 if rng.random() < fdr else 0]\n"
    )
    space = [
        "scenario.covariates=ar1",
        "scenario.signal={given:{slopes:[1,1,1]}}",
        "scenario.decoys=0",
        "scenario.n=30",
    ]
    words = ["data_sets=100", "finalists=2", "replications=25", "jobs=1", f"out={tmp_path}", *space]
    assert main(["stress", "toy.sound", "--config-dir", str(tmp_path), *words]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "No break of sound was confirmed" in said and "run 25 times each on fresh seeds" in said
    assert not list(tmp_path.rglob("worst_*.yaml"))


def test_an_outcome_that_comes_out_constant_is_not_the_methods_failure(tmp_path):
    (tmp_path / "first.py").write_text("def first(X, y, fdr, rng):\n    return [0]\n")
    space = SPACE | {"outcome": ["gaussian", "binary"], "intercept": {"from": 0.0, "to": 40.0}}
    space["covariates"] = ["ar1"]
    words = ["data_sets=60", "finalists=1", "replications=2", "jobs=1", f"out={tmp_path}"]
    with pytest.warns(UserWarning, match="cannot build the data set"):
        result = kb.stress("first.first", words, tmp_path, space=space)
    assert result.settings["failed"].sum() > 0 and result.failed == result.confirmation.failed


def test_a_time_budget_buys_what_the_stored_times_allow():
    trials = SimpleNamespace(seconds=lambda _: np.full(100, 0.09), tallies={}, study=SimpleNamespace(jobs=2))
    budget = Budget(minutes=1)  # 50 s for each of two workers, at 0.1 s a data set
    assert budget.allows(0.25, trials, []) == pytest.approx(250, abs=1)
    assert budget.left(trials) == pytest.approx(0.9)
    with pytest.raises(kb.InputError, match="only .* fit in 0.25 minutes"):
        Budget(minutes=0.25).check_time(trials)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fdr=0.1,0.2"], "one value of fdr"),
        (["scenarios=[ar1_linear]"], "draws them from its space"),
        (["data_sets=20"], "data_sets must be a whole number of at least 250"),
        (["data_sets=900", "minutes=3"], "not both"),
        (["scenario.rho=1.5", "scenario.covariates=ar1"], "rho must be a number"),
        (["space=absent.yaml"], "no space file"),
        (["name=taken"], "will not replace .*search.csv"),
    ],
)
def test_a_faulty_request_is_refused_before_anything_runs(words, cause, tmp_path):
    (tmp_path / "results" / "taken").mkdir(parents=True)
    (tmp_path / "results" / "taken" / "search.csv").write_text("mine")
    with pytest.raises(kb.InputError, match=cause):
        kb.stress("bh_screening", [f"out={tmp_path}", *words])
    assert not (tmp_path / "results" / "store.sqlite").exists()
