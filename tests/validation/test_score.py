import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import knockbench as kb
from knockbench.contract.results import Term
from knockbench.validation import training


class Chosen(kb.Method):
    """Selects what it is told to."""

    takes = frozenset(
        {"categorical", "adjust", "strata", "subject", "treatment", "entry", "multiclass", "ordinal"}
    )

    def __init__(self, *columns, **parts):
        self.found = kb.Selection(np.array(columns, int), **parts)

    def prepare(self, design, fdr, rng):
        return lambda y, fdr, rng: self.found


def frame(rng, n, p=5):
    return pd.DataFrame(rng.normal(size=(n, p)), columns=list("abcdefgh"[:p]))


OUTCOMES = {
    "continuous": lambda eta, rng: 50 + eta + rng.normal(size=len(eta)),
    "binary": lambda eta, rng: np.where(eta + rng.logistic(size=len(eta)) > 0.5, "ill", "well"),
    "count": lambda eta, rng: kb.Count(rng.poisson(np.exp(eta))),
    "ordinal": lambda eta, rng: kb.Ordinal(np.digitize(eta + rng.logistic(size=len(eta)), [-1, 0, 1])),
    "survival": lambda eta, rng: kb.Survival(rng.exponential(np.exp(-eta)), rng.random(len(eta)) < 2),
}


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_score_is_the_true_linear_predictor_and_is_calibrated(kind, rng):
    X, new = frame(rng, 1500), frame(rng, 1500)
    eta, new_eta = (0.8 * each.a - 0.5 * each.b + 0.4 * each.e for each in (X, new))
    y, new_y = (OUTCOMES[kind](each.to_numpy(), rng) for each in (eta, new_eta))
    reference = {"y": "well"} if kind == "binary" else None
    found = kb.select(X, y, method=Chosen(0, 1, 2), adjust="e", reference=reference)
    result = kb.validate(found, new, new_y)
    assert np.std(result.scores - new_eta) < 0.2
    np.testing.assert_array_equal(result.scores, found.predict(new[["e", "c", "b", "a"]]))
    measures = result.measures.estimate
    assert measures["calibration_slope"] == pytest.approx(1, abs=0.2)
    assert measures.get("observed_over_expected", 1) == pytest.approx(1, abs=0.1)
    assert measures.get("observed_minus_expected", 0) == pytest.approx(0, abs=0.1)
    assert 0.5 < measures["concordance_adjusters"] < measures["concordance"] - 0.05
    assert result.replication.replicated[:2].all()
    assert (result.measures.low <= measures).all() and (measures <= result.measures.high).all()


def test_it_follows_curves_products_levels_and_skewed_values(rng):
    def cohort(n):
        X = frame(rng, n).assign(d=rng.lognormal(0, 2, n), e=rng.choice(list("xyz"), n))
        return X, (X.a**2 + X.b * X.c + np.log(X.d) / 2 + 2 * (X.e == "y")).to_numpy()

    (X, eta), (new, new_eta) = cohort(600), cohort(600)
    found = kb.select(
        X, eta + rng.normal(size=600), method=Chosen(*range(5), terms=[Term((1, 2), "product", 1)])
    )
    assert np.std(found.predict(new) - new_eta) < 0.25 * new_eta.std()
    assert kb.validate(found, new, new_eta + rng.normal(size=600)).replication.replicated.all()


def test_effects_are_those_of_least_squares_and_a_reversed_one_does_not_replicate(rng):
    from statsmodels.api import OLS, add_constant

    X, new = (1.0 * (frame(rng, 300) > 0) for _ in range(2))
    X, new = X.assign(z=rng.normal(size=300)), new.assign(z=rng.normal(size=300))
    y, new_y = X.a - X.b + X.c + rng.normal(size=300), new.a - new.b - new.c + rng.normal(size=300)
    table = kb.validate(kb.select(X, y, method=Chosen(0, 1, 2)), new, new_y).replication
    first, second = (
        OLS(b, add_constant(a[list("abc")])).fit(cov_type="HC3") for a, b in ((X, y), (new, new_y))
    )
    assert list(table.comparison) == ["1 vs 0"] * 3 and list(table.replicated) == [True, True, False]
    np.testing.assert_allclose(table.first_effect, first.params[1:], rtol=1e-3)
    np.testing.assert_allclose(table[["second_low", "second_high"]], second.conf_int()[1:], atol=0.003)


def test_a_gap_is_filled_from_its_own_row_and_the_first_cohort_alone(rng):
    X = frame(rng, 500)
    X["b"] = X.a + 0.1 * X.b
    y = X.a + X.b + rng.normal(size=500)
    found, new = kb.select(X.mask(rng.random(X.shape) < 0.1), y, method=Chosen(0, 1)), X.head(40)
    gappy = new.assign(a=new.a.mask(new.index % 2 == 0))
    assert np.std(found.predict(gappy) - found.predict(new)) < 0.2
    assert found.predict(gappy.head(1)) == pytest.approx(found.predict(gappy)[0])
    assert found.predict(new.head(1) * np.nan) == pytest.approx(y.mean(), abs=0.2)


def test_classes_are_matched_by_label_even_if_one_is_absent(rng):
    X, new = frame(rng, 400), frame(rng, 400)
    y, new_y = (
        np.array(["u", "v", "w"])[(2 * each.values[:, :3] + rng.gumbel(size=(400, 3))).argmax(1)]
        for each in (X, new)
    )
    found = kb.select(X, y, method=Chosen(0, 1, 2))
    best = np.array(found.model.classes)[found.predict(new).argmax(axis=1)]
    assert np.mean(best == new_y) > 0.6
    for rows in (np.argsort(new_y)[::-1], np.flatnonzero(new_y != y[0])):
        assert kb.validate(found, new.iloc[rows], new_y[rows]).measures.low["concordance"] > 0.75


def test_with_a_treatment_it_is_the_change_in_its_effect_that_must_replicate(rng):
    X, new = (frame(rng, 400).assign(arm=rng.choice(["drug", "placebo"], 400)) for _ in range(2))
    y = (X.arm == "drug") * (X.a + X.b) + rng.normal(size=400)
    found = kb.select(X, y, method=Chosen(0, 1), treatment="arm")
    new_y = (new.arm == "drug") * new.a + 2 * new.b + rng.normal(size=400)
    assert list(kb.validate(found, new, new_y, fdr=0.01, treatment="arm").replication.replicated) == [
        True,
        False,
    ]
    benefit = found.predict(new.assign(arm="drug")) - found.predict(new.assign(arm="placebo"))
    assert np.std(benefit - new.a - new.b) < 0.3
    with pytest.raises(kb.InputError, match="lacks the column 'arm'"):
        found.predict(new.drop(columns="arm"))


def test_matched_sets_are_conditioned_on(rng):
    def cohort():
        X = frame(rng, 600).assign(pair=np.arange(600) // 2)
        X["a"] += 3 * rng.normal(size=300).repeat(2)
        first = rng.random(300) < expit(X.a.values[::2] - X.a.values[1::2])
        return X, np.column_stack([first, ~first]).ravel()

    found = kb.select(*cohort(), method=Chosen(0), strata="pair")
    measures = kb.validate(found, *cohort()).measures.estimate
    assert measures["concordance_within_strata"] > 0.65
    assert measures["calibration_slope"] == pytest.approx(1, abs=0.4) and found.across_strata.empty


def test_claims_across_strata_need_an_effect_in_each_and_one_direction(rng):
    X, trial = frame(rng, 600), np.arange(600) % 3
    y = (
        X.a
        + X.b * (trial > 0)
        + 3 * X.c * (trial == 0)
        + X.d * np.array([2, 2, -1])[trial]
        + rng.normal(size=600)
    )
    claims = kb.select(X, y, 0.05, method=Chosen(0, 1, 2, 3), strata=trial).across_strata
    assert list(claims.in_two) == [True, True, False, True] and list(claims.in_all) == [
        True,
        False,
        False,
        False,
    ]


def test_without_findings_there_is_no_gain(rng):
    X, new = frame(rng, 60), frame(rng, 60)
    for adjust in (None, "e"):
        result = kb.validate(
            kb.select(X, X.e + rng.normal(size=60), method=Chosen(), adjust=adjust), new, new.e + new.a
        )
        assert (
            not result.measures.loc[["r2_gain", "concordance_gain"]].any(axis=None)
            and result.replication.empty
        )


def test_a_large_set_is_scored_by_its_leading_members_and_many_findings_by_the_strongest(rng, monkeypatch):
    X, scores = frame(rng, 40, 8), np.arange(8.0)
    y = X.h + rng.normal(size=40)
    found = kb.select(X, y, method=Chosen(0, scores=scores, sets=[np.arange(2, 8)]))
    assert found.model.columns == ["a", "h", "g", "f"] and len(found.model.findings[1].names) == 6
    monkeypatch.setattr(training, "MOST_VARIABLES", 6)
    found = kb.select(X, y, method=Chosen(*range(8), scores=scores))
    new = frame(rng, 10, 8)  # too few rows for one regression on all six
    assert list(kb.validate(found, new, new.h + 0.1 * new.a).replication.finding) == list("hgfedc")


def test_the_score_is_fitted_on_demand_from_a_copy(rng):
    X = np.asfortranarray(rng.normal(size=(80, 4)))
    y, kept = X[:, 0] + X[:, 3] + rng.normal(size=80), X.copy()
    found, twin = (kb.select(X, y, method=Chosen(0), adjust="x3") for _ in range(2))
    assert "score" not in vars(found._training)
    expected = twin.predict(kept)
    X[:], y[:] = 0, 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(found)).predict(kept), expected)
    with pytest.raises(kb.InputError, match="3 columns, but the first had 4"):
        found.predict(kept[:, :3])


@pytest.fixture
def clinic(rng):
    def cohort(n, prefix):
        X = pd.DataFrame(
            {"age": rng.normal(60, 9, n), "crp": rng.lognormal(1, 1, n), "flag": rng.integers(0, 2, n)}
        )
        X.index = pd.Index([f"{prefix}{k}" for k in range(n)], name="patient")
        return X, X.age / 9 + np.log(X.crp) + X.flag + rng.normal(size=n)

    return cohort


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("age", lambda x: 12 * x),
        ("age", lambda x: x / 10),
        ("age", lambda x: (x - 60) / 9),
        ("age", np.log),
        ("crp", lambda x: 10 * x),
        ("crp", lambda x: x / 1000),
        ("crp", lambda x: (x - x.mean()) / x.std()),
        ("flag", lambda x: x + 1),
        ("flag", lambda x: 9 * x * (np.arange(100) < 20)),
    ],
)
def test_another_scale_is_an_error_that_names_the_column(clinic, name, change):
    found, (new, y) = kb.select(*clinic(200, "A"), method=Chosen(0, 1, 2)), clinic(100, "B")
    new[name] = change(new[name])
    with pytest.raises(kb.InputError, match=f"'{name}' seems to be on another scale"):
        found.predict(new)
    assert any(name in note for note in kb.validate(found, new, y, keep=name).notes)


def test_an_older_and_sicker_cohort_or_one_extreme_patient_is_scored(clinic):
    found, (new, y) = kb.select(*clinic(200, "A"), method=Chosen(0, 1, 2)), clinic(100, "B")
    assert (
        found.predict(new.assign(age=new.age + 25, crp=3 * new.crp, flag=1)).mean()
        > found.predict(new).mean() + 3
    )
    assert found.predict(new.head(1).assign(age=18, crp=150)).shape == (1,)
    with pytest.raises(kb.InputError, match="'y' seems to be on another scale"):
        kb.validate(found, new, 1000 * y)


@pytest.mark.parametrize("prefix", ["A", ""])
def test_patients_of_the_first_table_are_refused_but_not_others_with_their_numbers(clinic, prefix):
    (X, y), (new, new_y) = clinic(200, prefix), clinic(100, prefix)
    found = kb.select(X, y, method=Chosen(0, 1, 2))
    if prefix:
        with pytest.raises(kb.InputError, match="were in the first table have 100 rows.*'A0'"):
            kb.validate(found, new, new_y)
    assert kb.validate(found, new, new_y, keep=["patient"] if prefix else ()).measures.low["r2"] > 0.5
    new.iloc[7], new_y.iloc[7] = X.iloc[50], y.iloc[50]
    with pytest.raises(kb.InputError, match=f"were in the first table have 1 row.*'{prefix}7'"):
        kb.validate(found, new, new_y, keep="patient")


def test_few_binary_values_match_by_chance_but_not_row_for_row(rng):
    X, new = (rng.integers(0, 2, (300, 30)) for _ in range(2))
    y, new_y = (each[:, 0] + rng.normal(size=300) > 0.5 for each in (X, new))
    found = kb.select(X, y, method=Chosen(0, 1, 2))
    assert kb.validate(found, new, new_y).measures.low["concordance"] > 0.5
    with pytest.raises(kb.InputError, match="first table have 300 rows"):
        kb.validate(found, X, y)


def test_a_saved_model_gives_the_same_and_holds_no_patient(clinic, tmp_path):
    (X, y), (new, new_y) = clinic(120, "Smith-"), clinic(60, "Jones-")
    families = [f"family-{k // 2}" for k in range(120)]
    found = kb.select(
        X, y, method=Chosen(0, 1, 2), subject=families, strata=[f"ward-{k // 4}" for k in range(120)]
    )
    found.model.save(path := tmp_path / "model.json")
    pd.testing.assert_frame_equal(
        kb.validate(path, new, new_y).measures, kb.validate(found, new, new_y).measures
    )
    text = path.read_text()
    assert not any(word in text for word in ("Smith-", "family-", "ward-"))
    assert not any(repr(value)[:8] in text for value in [*X.age, *X.crp, *y])
    with pytest.raises(FileExistsError):
        found.model.save(path)
    path.write_text(json.dumps({key: part for key, part in json.loads(text).items() if key != "patients"}))
    assert "no checksums" in " ".join(kb.validate(tmp_path, X, y).notes)
