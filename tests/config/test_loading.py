import sys

import pandas as pd
import pytest
import yaml
from hydra import compose, initialize_config_dir
from hypothesis import given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.api.studies import checked
from knockbench.config.catalogue import Catalogue
from knockbench.config.interpolation import literal, resolve
from knockbench.config.methods import load_method
from knockbench.config.studies import load_study
from knockbench.study.running.plan import make_plan


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    return write


def keys(study):
    return [cell.key for cell in make_plan(study).cells]


@pytest.mark.parametrize("name", Catalogue().paths("study"))
def test_a_packaged_study_is_valid_and_its_saved_config_repeats_it(name, write, rng):
    pd.DataFrame(rng.normal(size=(50, 60))).add_prefix("x").to_csv("table.csv", index=False)
    study = load_study(name, ["scenario.path=table.csv", f"name={name}"] * (name in ("audit", "planted")))
    checked(make_plan(study))
    again = load_study(write(f"results/{name}/config.yaml", study.yaml))
    assert (again.name, again.yaml, keys(again)) == (name, study.yaml, keys(study))


def test_figure1_is_the_papers_protocol_whatever_the_defaults(write):
    plan = make_plan(load_study("figure1"))
    assert len(plan.cells) * plan.study.replications == 900 * 3
    assert len({cell.recipe.key for cell in plan.cells}) == 3  # 30 matrices serve all data sets
    for study in ("figure1", "figure_a1"):
        for method in load_study(study).points[0].methods:
            assert method.settings.get("offset", 0) == 0
    boosting, lcd, _ = plan.study.points[0].methods
    assert lcd.settings["sampler"] == boosting.settings["sampler"]
    assert lcd.changed == {"sampler": "ShrinkageSampler", "offset": 0}
    assert load_study("figure1", ["methods=knockoff_lcd"]).points[0].methods == [lcd]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("replicatons=5", "did you mean 'replications'"),
        ("scenario.rh=0.5", "did you mean 'rho'"),
        ("methods=[knockoff_lcdd]", "did you mean 'knockoff_lcd'"),
        ("scenarios=[AR1_linear]", "did you mean 'ar1_linear'"),
        ("method.lasso_cv.fold=3", "did you mean 'folds'"),
        ("method.lasso.folds=3", "did you mean 'lasso_cv'"),
        ("method.lasso_cv.colour=reddish", "no colour 'reddish'"),
        ("method.lasso_cv.scenarios=[lognormel]", "did you mean 'lognormal'"),
        ("scenario.rho=0.3,1.5", "rho must be a number above -1 and below 1, not 1.5"),
        ("scenario.covariates=equicorrelated scenario.rho=-0.5", "rho must be a number above -0.00503"),
        ("scenario.k=201", "k = 201 signals do not fit in p = 200"),
        ("scenario.n=2.5", "n must be a whole number"),
        ("scenario.n=100000000", "at most 1,000,000,000"),
        ("fdr=20", "fdr must be a number above 0 and below 1"),
        ("amplitudes=[a]", "an amplitude must be a number"),
        ("amplitudes=[]", "one or more different numbers"),
        ("amplitudes=range(0,1,1e-9)", "between 1 and 1000 values"),
        ("methods=[]", "lists no methods"),
        ("methods=[lasso_cv,lasso_cv]", "listed twice"),
        ("methods=[{name:mine,_target_:scipy.stats.pearsonr,method:exact}]", "put both under `settings`"),
        ("methods=[a", "cannot read 'methods=\\[a'"),
        ("replications=0", "at least 1"),
        ("replications=5,10", "cannot be swept"),
        ("name=../up", "plain file name"),
        ("runner=slurm", "choose from dask, local"),
        ("runner.address=x", "unknown key of the runner local"),
        ("figure.x=scenario.rho", "figure.x must be one of amplitude"),
        ("scenarios=[table]", "needs a table"),
    ],
)
def test_bad_input_is_refused_in_one_line(words, message):
    with pytest.raises(kb.InputError, match=message) as refusal:
        checked(make_plan(load_study("talk_lasso", ["scenario={}", *words.split()])))
    assert "\n" not in str(refusal.value)


def test_hydra_habits_work():
    study = load_study("talk_lasso", ["methods=lasso_cv,bh_screening", "+amplitudes=range(0.1,0.4,0.1)"])
    assert [method.name for method in study.points[0].methods] == ["lasso_cv", "bh_screening"]
    assert study.points[0].scenarios[0].amplitudes == (0.1, 0.2, 0.3)
    swept = load_study("talk_lasso", ["scenario.rho=range(0,0.7,0.3)", "out=données (1)"])
    assert [point.scenarios[0].settings["covariates"]["rho"] for point in swept.points] == [0, 0.3, 0.6]
    assert swept.out.name == "données (1)"


def test_the_name_is_tagged_only_when_results_change():
    def name(*words):
        return load_study("talk_lasso", words).name

    assert name("jobs=1", "out=x", "replications=100", "scenario.n=500", "runner=dask") == "talk_lasso"
    assert name("replications=5", "name=mine") == "mine"
    tagged = {name(word) for word in ("replications=5", "seed=1", "scenario.n=99", "method.lasso_cv.folds=3")}
    assert len(tagged) == 4 and all(each.startswith("talk_lasso-") for each in tagged)


def test_a_study_can_list_things_twice_limit_methods_and_set_amplitudes(write):
    content = {
        "scenarios": ["ar1_linear", {"name": "few", "scenario": "ar1_linear", "k": 3, "amplitudes": [0.6]}],
        "amplitudes": [0.2, 0.3],
        "methods": [
            {"method": "knockoff_lcd", "label": "Plus"},
            {"method": "knockoff_lcd", "label": "Plain", "offset": 0, "scenarios": ["few"]},
        ],
        "sweep": {"scenario.n": [100, 200]},
    }
    path = write("two.yaml", content)
    cells = checked(make_plan(load_study(path, ["scenario.n=50"])))["cells"]
    assert [(c["scenario"], c["method"], c["amplitude"], c["settings"]) for c in cells] == [
        ("ar1_linear", "Plus", 0.2, "offset=1"),
        ("ar1_linear", "Plus", 0.3, "offset=1"),
        ("few", "Plus", 0.6, "offset=1"),
        ("few", "Plain", 0.6, "offset=0"),
    ]
    study = load_study(path, ["scenarios=[ar1_linear]", "method.Plus.draws=2"])
    assert len(keys(study)) == 4 and keys(load_study(write("again.yaml", study.yaml))) == keys(study)


def test_a_users_config_wins_over_a_packaged_one_and_says_so(write):
    write("own/method/lasso_cv.yaml", {"defaults": ["elastic_net_cv", "_self_"], "folds": 7})
    write("own/scenarios/outcome/gaussian.yaml", {"_target_": "knockbench.simulate.responses.Poisson"})
    study = load_study("talk_lasso", config_dir="own")
    assert study.points[0].methods[0].settings["folds"] == 7 and study.name != "talk_lasso"
    assert study.points[0].scenarios[0].settings["outcome"]["_target_"].endswith("Poisson")
    assert "takes the place of the packaged method lasso_cv" in "".join(study.notes)


def test_a_setting_reaches_its_part_however_it_is_written(write):
    write(
        "own/scenario/small.yaml",
        {"defaults": ["ar1_linear", "_self_"], "covariates": {"n": 50}, "k": "${p}"},
    )

    def parts(*words):
        study = load_study("talk_lasso", ["scenarios=[small]", *words], "own")
        return study.points[0].scenarios[0].settings

    write("own/study/talk_lasso.yaml", {"methods": ["lasso_cv"]})
    assert parts()["covariates"]["n"] == 50
    assert parts("scenario.covariates.rho=0.1")["covariates"]["rho"] == 0.1
    assert parts("scenario.p=7")["signal"]["k"] == 7
    assert parts("scenario.covariates=mixed")["covariates"]["p"] == 2000


def test_a_broken_file_is_named(write):
    for content in ("methods: [a", "- a list", "", "defaults: [nowhere]"):
        with pytest.raises(kb.InputError, match="cannot read .*broken.yaml"):
            load_study(write("broken.yaml", content))
    write("own/method/mine.yaml", {"_target_": "mine.method"})
    write("own/mine.py", "def method(:")
    with pytest.raises(kb.InputError, match="method mine: SyntaxError"):
        load_method("mine", config_dir="own").build()
    write("own/method/clash.yaml", {"_target_": "statistics.mine"})
    write("own/statistics.py", "def mine(X, y, fdr, rng): return []")
    with pytest.raises(kb.InputError, match="rename your statistics.py"):
        load_method("clash", config_dir="own").build()


def test_loading_works_inside_a_users_hydra_app(write):
    app = write("app/config.yaml", {"answer": 42})
    with initialize_config_dir(str(app.parent), version_base=None):
        assert load_study("talk_lasso").points[0].scenarios[0].settings["signal"]["k"] == 50
        assert load_method("knockoff_boosting", ["statistic.steps=50"]).build().statistic.steps == 50
        assert compose("config").answer == 42


@given(st.text("a${}/:\\ "))
def test_a_plain_value_is_never_interpolated(text):
    assert resolve({"path": literal(text)}) == {"path": text}
