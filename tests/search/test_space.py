import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import knockbench as kb
from knockbench.config.catalogue import Catalogue
from knockbench.config.targets import instantiate
from knockbench.search.factors import Range
from knockbench.search.space import Space, read_changes
from knockbench.simulate.data import draw_design, draw_outcome

CATALOGUE = Catalogue()
SPACE = Space(CATALOGUE, [("n", {"from": 100, "to": 300}), ("dataset", "diabetes")])


def drawn(changes, count=300):
    space = Space(CATALOGUE, list(changes.items()))
    settings = map(space.at, np.random.default_rng(0).random((count, len(space.factors))))
    return [space.scenario(setting) for setting in settings if space.admits(setting)]


def values(scenarios, part, key):
    return {repr(each.settings[part][key]) for each in scenarios if key in each.settings[part]}


@given(st.integers(0, 10**6))
def test_every_setting_gives_data_in_which_no_column_is_a_sum_of_others(seed):
    rng = np.random.default_rng(seed)
    setting = SPACE.at(rng.random(len(SPACE.factors)))
    assume(SPACE.admits(setting))
    scenario = SPACE.scenario(setting)
    parts = instantiate(scenario.settings)
    sample = draw_design(parts["covariates"], rng)
    y, truth, _ = draw_outcome(sample, parts["signal"], parts["outcome"], scenario.amplitudes[0], rng)
    X = sample.design.X
    assert len(y) == len(X) == setting.values["n"]
    assert np.linalg.matrix_rank(np.c_[X, np.ones(len(X))]) == min(len(X), X.shape[1] + 1)
    assert sample.places is None or set(truth) <= set(sample.places)


@given(st.integers(1, 5000), st.integers(1, 5000), st.booleans(), st.floats(0, 1))
def test_a_range_keeps_to_its_ends_and_to_whole_numbers(plain, far, log, coordinate):
    factor = Range("n", plain, far, log)
    assert (factor.at(0), factor.at(1)) == (plain, far)
    assert isinstance(factor.at(coordinate), int) and min(plain, far) <= factor.at(coordinate) <= max(
        plain, far
    )


def test_a_factor_plays_a_part_only_where_it_means_something():
    for setting in map(SPACE.at, np.random.default_rng(0).random((200, len(SPACE.factors)))):
        own = setting.values
        assert ("acts_by" in own) == (own["covariates"] == "adjusted")
        assert ("outcome" in own) == (own["covariates"] not in ("matched", "real"))
        assert ("decoy_noise" in own) == (own.get("decoys") != 0)
        assert ("rho" in own) == (own["covariates"] not in ("factor", "squares", "real"))


def test_what_a_user_narrows_holds_in_every_setting():
    scenarios = drawn({"outcome": "overdispersed", "amplitudes": [0.1, 0.2], "n": 150, "confounding": 0.5})
    assert values(scenarios, "outcome", "_target_") == {"'knockbench.Overdispersed'"}
    assert {each.amplitudes for each in scenarios} == {(0.1,), (0.2,)}
    assert values(scenarios, "covariates", "n") == {"150"} and values(scenarios, "signal", "confounding") == {
        "0.5"
    }
    assert values(drawn({"covariates": ["blocks"]}, 5), "covariates", "grouped") == {"False"}


def test_a_file_extends_the_space(tmp_path):
    (tmp_path / "more.yaml").write_text(
        "+covariates:\n  visits: {baseline_spread: 1}\nnoise_df: {from: 30.0, to: 2.5}\n", encoding="utf-8"
    )
    scenarios = drawn(dict(read_changes(tmp_path / "more.yaml")))
    kinds = values(scenarios, "covariates", "_target_")
    assert {"'knockbench.Visits'", "'knockbench.Autoregressive'"} < kinds
    assert len(values(scenarios, "outcome", "noise_df")) > 5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("roh", 0.5), "did you mean 'rho'"),
        (("covariates", ["ar2"]), "unknown covariates 'ar2'"),
        (("covariates", {"ar1": {"colour": 1}}), "unknown key of the space 'colour'"),
        (("signal", {"from": 1, "to": 2}), "names of parts"),
        (("n", {"low": 1, "high": 2}), "a range is written as"),
        (("n", {"from": 0, "to": 9, "log": True}), "`from` of n must be a number above 0"),
        (("n", []), "at least one value"),
        (("+n", [5]), "cannot be a range"),
    ],
)
def test_a_faulty_space_is_refused(change, cause):
    with pytest.raises(kb.InputError, match=cause):
        Space(CATALOGUE, [change])
