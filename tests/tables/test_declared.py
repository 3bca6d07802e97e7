"""What a file declares wins over any guess, and a damaged or foreign file is named as such."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.errors import InputError
from knockbench.tables.arguments import read_arguments
from knockbench.tables.dataset import Request, load_dataset

CASES = Path(__file__).parent / "cases"
pyreadstat = pytest.importorskip("pyreadstat")


def load(name, outcome="y", **request):
    return load_dataset(Request(CASES / name, outcome, **request))


def column(data, name):
    return data.covariates.X[:, data.covariates.names.index(name)]


@pytest.fixture
def spss(frame, tmp_path):
    def write(labels, **columns):
        table = frame.assign(**columns)
        pyreadstat.write_sav(table, str(tmp_path / "a.sav"), variable_value_labels=labels)
        return tmp_path / "a.sav"

    return write


def test_a_labelled_outcome_keeps_its_codes():
    labelled, plain = load("case_control.sav", "group").response, load("case_control.csv", "group").response
    assert labelled.outcome.values.tolist() == plain.outcome.values.tolist()
    assert labelled.positive == "'Case'"


@pytest.mark.parametrize(
    ("options", "positive", "arms"),
    [
        ({}, "Objective response", ["Placebo", "Active"]),
        ({"event_value": ["1"]}, "Objective response", ["Placebo", "Active"]),
        ({"event_value": ["progressive disease"]}, "Progressive disease", ["Placebo", "Active"]),
        ({"reference": ["resp=1.0", "arm=Active"]}, "Progressive disease", ["Active", "Placebo"]),
    ],
)
def test_a_level_is_named_by_its_code_or_its_label(options, positive, arms):
    data = load("labelled_arms.dta", "resp", treatment="arm", **options)
    assert (data.response.positive, data.treatment.levels[0]) == (repr(positive), arms)
    assert data.treatment.X[0, 0] == arms.index("Placebo")
    assert data.covariates.levels[7] == ["none", "mild", "moderate", "severe"]


def test_a_labelled_event_is_read_by_its_labels(spss):
    path = spss(
        {"status": {1: "Dead", 2: "Alive"}}, y=np.arange(40) * 7 % 41 + 0.5, status=np.arange(40) % 2 + 1
    )
    assert load(path, event="status").response.outcome.event[:2].tolist() == [True, False]


def test_labels_of_columns(frame, tmp_path, save):
    pyreadstat.write_dta(frame, str(tmp_path / "a.dta"), column_labels={"age": "Age at entry", "y": "Score"})
    assert load(tmp_path / "a.dta").labels == {"age": "Age at entry", "y": "Score"}
    text = frame.to_csv(index=False, lineterminator="\n").replace("\n", "\n,years,,per ml,,mm\n", 1)
    assert load(save(text)).units == {"age": "years", "cells": "per ml", "y": "mm"}


def test_labelled_refusals_are_missing():
    data = load("refused.sav")
    assert np.nanmax(column(data, "cigs")) < 97 and np.isnan(column(data, "cigs")).sum() == 30
    assert any("Refused" in note for note in data.notes)


@pytest.mark.parametrize(
    ("values", "labels", "gone", "levels"),
    [
        ([1, 2, 2, 9], {1: "Yes", 2: "No", 9: "Don't know"}, [9], ["Yes", "No"]),
        ([0, 3, 6, 10], {0: "no pain", 10: "worst pain"}, [], None),
        ([20, 45, 70, 99], {99: "99 or older"}, [], None),
        ([20, 45, 70, -2], {-2: "Verweigert"}, [-2], None),
        ([1, 2, 3, 9], {1: "a", 2: "b", 3: "c", 9: "other"}, [], ["a", "b", "c", "other"]),
    ],
)
def test_which_labelled_values_are_missing(values, labels, gone, levels, spss):
    data = load(spss({"q": labels}, q=np.resize(values, 40)))
    assert np.isnan(column(data, "q")).tolist() == np.isin(np.resize(values, 40), gone).tolist()
    assert data.covariates.levels.get(4) == levels


def test_categories_of_numbers_in_parquet():
    data = load("integer_categories.parquet", "grade")
    assert (data.response.outcome.kind, data.covariates.levels) == ("ordinal", {6: ["1", "2", "3", "4"]})


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, 45, name="nb"), pd.Index(np.arange(40) * 37 % 101, name="nb")]
)
def test_a_named_index_is_the_key(index, frame, tmp_path, save):
    table = frame.drop(columns="patient").set_axis(index)
    table.drop(columns="y").to_parquet(tmp_path / "a.parquet")
    data = load(tmp_path / "a.parquet", outcome_file=save(table.y[::-1].to_csv()))
    assert data.response.outcome.values.tolist() == frame.y.tolist() and "nb" not in data.covariates.names
    assert read_arguments(table.drop(columns="y"), table.y).data.identifiers == list(map(str, index))


def test_a_named_index_shows_repeats_and_can_be_the_subject(frame):
    table = frame.assign(patient=np.arange(40) // 2).set_index("patient")
    with pytest.raises(InputError, match="repeated identifiers in column 'patient'"):
        read_arguments(table[["age", "gene"]], table.y)
    assert read_arguments(table[["age", "gene"]], table.y, subject="patient").data.design.subject.max() == 19


def test_the_order_of_pandas_categories(frame):
    def ordered(*labels):
        return pd.Series(pd.Categorical(np.resize(labels, 40), labels))

    X = frame[["age", "gene"]].assign(smoker=ordered("never", "ex", "current"))
    y, arm = ordered("control", "case"), ordered("placebo", "drug").iloc[np.arange(40) // 2].set_axis(X.index)
    data = read_arguments(X, y, treatment=arm).data
    assert data.response.outcome.values.tolist() == y.cat.codes.tolist()
    assert data.design.treatment.tolist() == arm.cat.codes.tolist()
    assert (data.covariates.levels[2], data.references["smoker"]) == (["never", "ex", "current"], "never")
    fit = kb.HorseshoeRegression("bernoulli", draws=20, warmup=20, chains=1, random_state=0)
    with np.errstate(all="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("knockbench.models.horseshoe.estimator.MOST_R_HAT", np.inf)
        assert fit.fit(X[["gene"]].assign(sign=y.cat.codes + X.gene / 2), y).coef_[1] > 0


def test_a_flag_of_censoring_is_never_taken_for_the_event():
    table = pd.read_csv(CASES / "cnsr.csv")
    X, y = table.iloc[:, :6], table[["time", "CNSR"]]
    for given in (y, y.iloc[:, ::-1], y.astype({"CNSR": bool}).to_records(index=False)):
        with pytest.raises(InputError, match="ambiguous.*CNSR"):
            kb.select(X, given)
    with pytest.raises(InputError, match="ambiguous.*CNSR"):
        kb.HorseshoeRegression("survival", formula="Surv(time, CNSR) ~ m0").fit(table)
    renamed = read_arguments(X, y.set_axis(["days", "dead"], axis=1)).data.response.outcome
    assert renamed.event.tolist() == (table.CNSR == 1).tolist()


def test_gct_has_a_missing_value_of_its_own():
    y = load("minus_666.gct", "auc").response.outcome.values
    assert len(y) == 76 and y.min() > 0


def test_plink_phenotypes(save):
    pytest.importorskip("bed_reader")
    assert np.bincount(
        load("missing_phenotype.bed", "phenotype").response.outcome.values.astype(int)
    ).tolist() == [24, 47]
    assert len(set(load("family_key.bed", "phenotype").identifiers)) == 80
    family = (
        pd.read_csv(CASES / "family_key.fam", sep=" ", header=None)
        .iloc[:, :2]
        .set_axis(["FID", "IID"], axis=1)
    )
    family["y"] = status = np.resize(["1", "2", "2", "0", "-9", "1", "none"], 80)
    data = load("family_key.bed", outcome_file=save(family[::-1].to_csv(sep=" ", index=False), "a.phe"))
    assert data.response.outcome.values.tolist() == (status[np.isin(status, ["1", "2"])] == "2").tolist()
    plain = save(pd.DataFrame({"id": [f"i{i}" for i in range(80)], "y": np.arange(80) % 3}))
    with pytest.raises(InputError, match="PLINK takes 0 as missing.*--missing 'y=0'"):
        load("missing_phenotype.bed", outcome_file=plain)


def test_both_channels_of_a_series_matrix():
    for name in ("disease state", "disease state:ch2"):
        assert "'case' in 50" in load("two_channel_series_matrix.txt", name).response.description
    with pytest.raises(InputError, match="constant: every value is 'reference'"):
        load("two_channel_series_matrix.txt", "disease state:ch1")


@pytest.mark.parametrize("name", ["flags.xpt", "flags.xpt.gz"])
def test_flags_of_a_mark_or_a_blank(name):
    data = load(name, "CHG")
    assert data.covariates.levels == {4: ["N", "Y"], 5: ["N", "Y"]}
    assert column(data, "PRIORFL")[:3].tolist() == [0, 1, 0]


def test_a_flag_can_be_the_event(frame, save):
    data = load(save(frame.assign(y=frame.y.abs(), DTHFL=np.resize(["Y", "", ""], 40))), event="DTHFL")
    assert data.response.outcome.event.tolist() == (np.arange(40) % 3 == 0).tolist()


def test_a_transport_file_in_windows_1252():
    assert "Zürich" in load("windows_1252.xpt", "resp").covariates.levels[9]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("unnamed_rows.h5ad", {"outcome_file": CASES / "unnamed_rows_outcome.csv"}, "no identifier column"),
        ("cut_short.xpt", {}, "damaged"),
        ("short_fam.bed", {}, "damaged"),
        ("zero_formulas.xlsx", {}, "H2.*must be recalculated"),
        ("proteins.adat", {}, "SomaScan.*save it as CSV"),
        ("workbench.txt", {}, "Metabolomics Workbench.*export"),
        ("typo.csv", {"decimal": "."}, "line 9.*correct the cell(?!.*--decimal)"),
    ],
)
def test_files_that_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        load(name, **options)


@pytest.mark.parametrize(
    ("name", "outcome", "cut"),
    [
        ("flags.xpt", "CHG", 800),
        ("case_control.sav", "group", 560),
        ("labelled_arms.dta", "resp", 3000),
        ("two_channel_series_matrix.txt", "disease state", 26),
    ],
)
def test_a_file_that_is_cut_short(name, outcome, cut, tmp_path):
    (tmp_path / name).write_bytes((CASES / name).read_bytes()[:-cut])
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / name, outcome)


@pytest.mark.parametrize("name", ["case_control.sav", "integer_categories.parquet", "strict.xlsx"])
def test_any_format_may_be_compressed(name, tmp_path):
    with (CASES / name).open("rb") as plain, gzip.open(tmp_path / f"{name}.gz", "wb") as packed:
        shutil.copyfileobj(plain, packed)
    outcome = "group" if name.endswith("sav") else "y"
    found, expected = (load(path, outcome).covariates.X for path in (tmp_path / f"{name}.gz", name))
    np.testing.assert_array_equal(found, expected)
