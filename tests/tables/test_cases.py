"""Small invented files, as laboratories, registries and spreadsheets deliver them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.errors import InputError
from knockbench.tables.dataset import Request, load_dataset

CASES = Path(__file__).parent / "cases"
OUTCOMES = {"outcome_file": CASES / "outcome.csv"}
GDC = {"outcome_file": CASES / "gdc_clinical.tsv", "event": "demographic.vital_status"}


def load(name, outcome="y", **request):
    return load_dataset(Request(CASES / name, outcome, **request))


def column(data, name):
    return data.covariates.X[:, data.covariates.names.index(name)]


def assert_same(found, expected):
    assert found.covariates.names == expected.covariates.names
    np.testing.assert_array_equal(found.covariates.X, expected.covariates.X)
    np.testing.assert_array_equal(found.response.outcome.values, expected.response.outcome.values)


@pytest.mark.parametrize("name", ["unlabelled_total.csv", "total_then_n.csv", "stray_format.xlsx"])
def test_what_lies_beyond_the_patients_changes_nothing(name):
    assert_same(load(name, "response"), load("clean.csv", "response"))


@pytest.mark.parametrize("label", ["", "Mittelwert", "Gesamt"])
@pytest.mark.parametrize("summaries", [["sum"], ["mean", "std", "count"]])
def test_closing_summaries_are_known_by_their_values(label, summaries, save):
    clean = pd.read_csv(CASES / "clean.csv")
    closing = clean.select_dtypes("number").agg(summaries).round(2)
    path = save(pd.concat([clean, closing.assign(patient_id=[label, *summaries[1:]])]))
    assert_same(load(path, "response"), load("clean.csv", "response"))


def test_a_designs_centre_points_are_no_summary(save, rng):
    design = pd.DataFrame([*[[-1, -1, 1], [1, -1, -1], [-1, 1, -1], [1, 1, 1]] * 4, [0, 0, 0]]) + 5
    assert len(load(save(design.add_prefix("x").assign(y=rng.normal(size=17)))).covariates.X) == 17


@pytest.mark.parametrize(("name", "site"), [("windows_1252.csv", "Malmö"), ("utf16.txt", "Lund")])
def test_encodings(name, site):
    data = load(name, "response")
    assert site in data.covariates.levels[0] and len(data.covariates.X) == 60


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_a_file(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr("knockbench.tables.formats.text._BLOCK", 64)
    text = (CASES / "clean.csv").read_text() + "P999,2021-01-01,Besançon,50,1.5,0.1,900,2.5\n"
    (tmp_path / "late.csv").write_text(text, encoding=encoding, newline="\r\n")
    assert load(tmp_path / "late.csv", "response").covariates.levels[0][0] == "Besançon"


def test_codes_for_a_missing_value():
    typed = pd.read_csv(CASES / "minus_99.csv").platelets
    data = load("minus_99.csv", "response")
    np.testing.assert_array_equal(column(data, "platelets"), typed.mask(typed == -99))
    assert any("'-99' as missing" in note for note in data.notes)
    named = load("minus_99.csv", "response", missing=["1895", "Lund"])
    np.testing.assert_array_equal(column(named, "platelets"), typed.mask(typed == 1895))
    assert named.covariates.levels[0] == ["Leeds", "Lyon"]


def test_values_below_a_limit_are_tied_there():
    data, clean = load("below_limit.csv", "response"), column(load("clean.csv", "response"), "platelets")
    np.testing.assert_array_equal(column(data, "platelets"), np.where(clean < 1500, 750, clean))
    assert any("'<1500'" in note for note in data.notes)


def test_the_decimal_mark_can_be_named():
    assert_same(load("thousands_points.tsv", decimal=","), load("thousands_clean.csv"))
    assert column(load("text_decimals.xlsx", decimal=","), "a")[0] == 8.728


@pytest.mark.parametrize(
    ("name", "outcome", "options", "message"),
    [
        ("thousands_points.tsv", "y", {}, "line 2: 'leuko' is '2.284'.*--decimal"),
        ("text_decimals.xlsx", "y", {}, "row 2: 'a' is '8,728'.*--decimal"),
        ("uncalculated.xlsx", "y", {}, "E2.*must be recalculated"),
        ("olink.csv", "y", OUTCOMES, "line 3 repeats 'Olink DEMO'.*--header-row"),
        ("olink.csv", "y", {"header_row": 7}, "nothing in that line"),
        ("maxquant.txt", "y", {**OUTCOMES, "transpose": True}, "no identifiers match.*--columns"),
        ("clean.csv", "response", {"columns": ["gene*"]}, "no column of clean.csv matches"),
        ("gdc_clinical.tsv", "demographic.vital_status", {}, "--subject 'cases.case_id'"),
        ("markers.csv", "demographic.days_to_death", GDC, "'Alive'.*--censor-time"),
        ("five_visits.csv", "y", {}, "--subject 'patient'"),
        ("five_visits.csv", "y", {"drop": ["patient,sample_id"]}, "--subject 'patient'"),
    ],
)
def test_where_the_file_leaves_doubt_the_error_names_the_option(name, outcome, options, message):
    with pytest.raises(InputError, match=message):
        load(name, outcome, **options)


@pytest.mark.parametrize(
    ("name", "outcome", "options", "rows", "names"),
    [
        ("hidden_sheet.xlsx", "y", {}, 40, ["a", "b"]),
        ("strict.xlsx", "y", {}, 40, ["a", "b"]),
        ("real_predictors.csv", "y", {}, 80, ["birthweight", "x0", "x1", "x2", "x3", "hla"]),
        ("redcap.csv", "weight", {}, 12, ["height"]),
        ("geo_series_matrix.txt", "age", {}, 12, ["0_at", "1_at", "2_at"]),
        ("metadata_rows.gct", "y", {**OUTCOMES, "adjust": ["dose"]}, 12, ["probe0", "probe1", "probe2"]),
        (
            "olink.csv",
            "y",
            {"header_row": 4, "columns": ["PROT*"], **OUTCOMES},
            12,
            ["PROTA", "PROTB", "PROTC"],
        ),
    ],
)
def test_the_rows_and_variables(name, outcome, options, rows, names):
    found = load(name, outcome, **options).covariates
    assert (len(found.X), found.names) == (rows, names)


def test_a_telephone_number_under_another_name(save):
    path = save((CASES / "redcap.csv").read_text().replace("phone", "contact"))
    assert load(path, "weight").covariates.names == ["height"]


def test_a_merged_cell_fills_its_rows():
    arm = column(load("merged_cells.xlsx"), "arm")
    assert np.isfinite(arm).all() and arm[::2].tolist() == arm[1::2].tolist()


def test_a_series_matrix_gives_its_characteristics():
    data = load("geo_series_matrix.txt", "age")
    assert (data.response.outcome.values[:2].tolist(), data.covariates.X[0, 1]) == ([31, 63], 4.84)


@pytest.mark.parametrize("transpose", [False, True])
def test_samples_join_by_what_the_star_matches(transpose):
    data = load("maxquant.txt", columns=["LFQ intensity *"], transpose=transpose, **OUTCOMES)
    assert (data.covariates.X.shape, data.covariates.X[1, 0]) == ((12, 4), 7029834)
    assert data.response.outcome.values[1] == 0.82


@pytest.mark.parametrize("event", [GDC["event"], None])
def test_an_outcome_file_whose_rows_agree(event):
    options = {**GDC, "event": event, "censor_time": "diagnoses.days_to_last_follow_up"}
    y = load("markers.csv", "demographic.days_to_death", **options).response.outcome
    assert (len(y), y.time[:3].tolist(), y.event[:3].tolist()) == (12, [587, 738, 340], [False, True, False])


def test_centres_are_adjusted_for_as_categories():
    data = load("centre_codes.csv", adjust=["centre"])
    expected = load("centre_codes.csv", adjust=["centre"], categorical=["centre"])
    np.testing.assert_array_equal(data.design.adjust, expected.design.adjust)
    assert data.design.adjust.shape == (240, 11)
    table = pd.read_csv(CASES / "centre_codes.csv")
    found = kb.select(
        table.drop(columns="y"), table.y, 0.1, method="bh_screening", adjust=table.centre.to_numpy()
    )
    assert (found.names, found.notes) == ([], ["adjusted for 'adjust[0]' as 12 categories"])


def test_the_numbering_of_classes_does_not_matter(save):
    table = pd.read_csv(CASES / "class_codes.csv")
    for labels in ({1: 1, 2: 2, 3: 3}, {1: 2, 2: 3, 3: 1}, {1: "basal", 2: "HER2", 3: "A"}):
        data = load(save(table.assign(subtype=table.subtype.map(labels))), "subtype")
        assert kb.select(data.covariates.X, data.response.outcome, 0.1, method="bh_screening").names == [
            "x0",
            "x1",
        ]
        assert data.response.levels[0] == str(labels[table.subtype[0]])
