"""One factor at a time, tied keys, and shards."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import knockbench as kb
from knockbench.config.formulas import with_formulas
from knockbench.config.interpolation import resolve
from knockbench.config.studies import load_study
from knockbench.study.running.description import check_plan
from knockbench.study.running.plan import make_plan

STUDY = {
    "name": "designed",
    "scenarios": ["ar1_linear"],
    "scenario": {"n": 60, "p": 20, "k": 4},
    "amplitudes": [0.5],
    "methods": ["bh_screening", "lasso_cv"],
    "replications": 10,
}


def parts(point):
    return {key: value for part in point.scenarios[0].settings.values() for key, value in part.items()}


def test_vary_changes_one_factor_at_a_time_and_its_saved_config_repeats_it(tmp_path):
    words = ["vary.scenario.rho=0,0.6", "vary.amplitude=[0.2,1]", "scenario.n=70"]
    study = load_study(STUDY | {"vary": {"scenario.n": [40, 80]}}, words)
    (tmp_path / "config.yaml").write_text(study.yaml)
    for each in (study, load_study(tmp_path)):
        found = [(parts(at)["n"], parts(at)["rho"], *at.scenarios[0].amplitudes) for at in each.points]
        assert found == [
            *((n, 0.3, 0.5) for n in (40, 80)),
            *((70, rho, 0.5) for rho in (0, 0.6)),
            *((70, 0.3, amplitude) for amplitude in (0.2, 1)),
        ]
    assert len(load_study(tmp_path, ["fdr=0.1,0.2", "~vary.amplitude"]).points) == 8
    assert len(load_study(tmp_path, ["~vary"]).points) == 1


def test_tied_keys_follow_a_sweep_and_one_another():
    words = ["scenario.p=20,50", "scenario.n=2*${p}+10", "scenario.k=${n}/10"]
    words += ["method.lasso_cv.folds='round(sqrt(${scenario.p}))'", "amplitudes=['5/${scenario.n}']"]
    points = load_study(STUDY, words).points
    assert [(parts(at)["n"], parts(at)["k"]) for at in points] == [(50, 5), (110, 11)]
    assert [at.methods[1].settings["folds"] for at in points] == [4, 7]
    assert points[0].scenarios[0].amplitudes == (0.1,) and type(parts(points[0])["k"]) is int


@settings(max_examples=10)
@given(st.integers(-9, 9), st.integers(1, 9))
def test_a_formula_is_pythons_arithmetic_and_joined_text_stays_text(a, b):
    config = {"a": a, "b": b, "word": "w", "tag": "${a}-${b}", "path": "${word}/${b}"}
    config["value"] = "${a} ** 2 - 3 * ${a} // ${b}"
    resolved = resolve(with_formulas(config))
    assert [resolved[key] for key in ("value", "tag", "path")] == [
        a**2 - 3 * a // b,
        f"{a}-{b}",
        f"w/{b}",
    ]


def test_the_shards_cover_each_replication_once():
    ranges = [load_study(STUDY, [f"shard={number}/3"]).replication_range for number in (1, 2, 3)]
    assert sorted(replicate for each in ranges for replicate in each) == list(range(10))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("shard=0/3", "i from 1 to N"),
        ("shard=1/3 precision=0.1", "cannot go with shard"),
        ("vary=[scenario.n]", "takes keys and values"),
        ("vary.replications=1,2", "cannot be varied"),
        ("vary.scenario.rh=0,0.5", "did you mean 'rho'"),
        ("vary.scenario.n=50,50", "needs different values"),
        ("vary.fdr=0.1,0.2 fdr=0.1,0.3", "both swept and varied"),
        ("scenario.n=${p}/0", "cannot compute 20/0"),
        ("scenario.n=9**9**9**${p}", "cannot compute"),
        ("scenario.n=2*${p} scenario.p=${n}/2", "[Rr]ecursive"),
    ],
)
def test_a_design_that_cannot_work_is_refused(words, message):
    with pytest.raises(kb.InputError, match=message):
        load_study(STUDY, words.split())


def record(*words, **keys):
    return check_plan(make_plan(load_study(STUDY | keys, words)))


@pytest.mark.parametrize(
    "words",
    [
        "scenario.density=0.2 scenario.k=5,10",
        "scenario.density=0.2 vary.scenario.k=5,10 vary.scenario.rho=0,0.5",
        "scenario.k=0 scenario.signs=same,random",
        "method.lasso_cv.label=a,b",
    ],
)
def test_a_sweep_of_a_key_that_has_no_effect_is_refused(words):
    with pytest.raises(
        kb.InputError, match=r"(scenario.k|scenario.signs|method.lasso_cv.label) has no effect"
    ):
        record(*words.split())


def test_a_key_that_acts_on_some_scenarios_only_gets_a_note():
    scenarios = ["ar1_linear", {"scenario": "ar1_linear", "name": "dense", "density": 0.5}]
    assert record("scenario.k=2,4", scenarios=scenarios)["notes"] == [
        "scenario.k has no effect on the scenario dense."
    ]


def test_captions_show_every_setting_in_which_related_entries_differ():
    def mine(X, y, fdr, rng, need=0):
        return []

    scenarios = [
        {"scenario": "ar1_linear", "name": name, "rho": rho} for name, rho in (("low", 0.3), ("high", 0.8))
    ]
    methods = ["lasso_cv", {"method": "lasso_cv", "name": "quick", "folds": 3}, "bh_screening"]
    methods += [{"name": f"need{need}", "_target_": mine, "need": need} for need in (0, 5)]
    cells = record(scenarios=scenarios, methods=methods, scenario={})["cells"]
    assert [cell["settings"] for cell in cells[:5]] == ["folds=5", "folds=3", "", "need=0", "need=5"]
    assert [cell["scenario_settings"] for cell in cells[::5]] == ["rho=0.3", "rho=0.8"]


def test_each_cell_of_a_varied_study_has_every_factors_value_and_the_baseline_runs_once():
    vary = {
        "scenario.n": [40, 60],
        "method.lasso_cv.folds": [3, 5],
        "scenario.outcome": ["gaussian", "binary"],
    }
    cells = record(vary=vary, methods=["lasso_cv"])["cells"]
    assert [[cell[key] for key in vary] for cell in cells[:3]] == [
        [40, 5, "Gaussian"],
        [60, 5, "Gaussian"],
        [60, 3, "Gaussian"],
    ]
    assert len({cell["key"] for cell in cells}) == 4


def test_a_caption_names_a_replaced_part_but_not_its_defaults():
    signal = {"_target_": "knockbench.Planted", "k": 4, "shape": "linear", "signs": "same"}
    scenario = {"scenario": "trial_predictive", "signal": signal}
    (cell, _) = record(scenarios=[scenario], scenario={})["cells"]
    assert cell["scenario_settings"] == "signal=Planted, k=4, signs=same"
