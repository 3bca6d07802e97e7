import numpy as np
import pandas as pd
import pytest

from knockbench.errors import InputError
from knockbench.tables.dataset import Request, load_dataset

EVENTS = np.arange(40) % 5 < 2


@pytest.fixture
def load(save):
    def run(table, outcome="y", clinical=None, **request):
        outcome_file = None if clinical is None else save(clinical, "clinical.csv")
        return load_dataset(Request(save(table), outcome, outcome_file=outcome_file, **request))

    return run


@pytest.fixture
def followed(frame):
    return frame.assign(y=frame.y.abs() * 100, status=EVENTS.astype(int))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("P{:03}", "P{:03}"),
        ("p.{}", "P-{}"),
        ("X{}", "{}"),
        ("{:04}", "{}.0"),
        ("TCGA.AB.{:04}.06", "TCGA-AB-{:04}"),
        ("TCGA-AB-{:04}-01A-11R", "TCGA-AB-{:04}-01"),
    ],
)
def test_rows_are_joined_by_identifier(ours, theirs, frame, load):
    clinical = pd.DataFrame({"Case ID": map(theirs.format, range(40)), "y": frame.y, "other": frame.gene * 2})
    table = frame.drop(columns="y").assign(patient=list(map(ours.format, range(40))))
    data = load(table[:-1], clinical=clinical[2:].sample(frac=1, random_state=0))
    assert data.response.outcome.values.tolist() == frame.y[2:-1].tolist()
    assert data.covariates.names == ["age", "stage", "cells", "gene"]
    notes = "\n".join(data.notes)
    assert "2 rows of table.csv with no match" in notes
    assert "1 row of clinical.csv with no match" in notes
    assert "did not use 1 other column of clinical.csv: 'other'" in notes


def test_row_numbers_never_join(frame, load):
    with pytest.raises(InputError, match="no identifier column"):
        load(frame[["age", "gene"]].to_csv(), clinical=frame[["y"]].to_csv())
    table = frame.drop(columns="y").assign(patient=np.arange(40) + 1)
    clinical = pd.DataFrame({"nr": np.arange(40) + 1, "patient": np.arange(42, 2, -1), "y": frame.y})
    assert load(table, clinical=clinical).response.outcome.values.tolist() == frame.y[:1:-1].tolist()


def test_one_sample_of_each_tcga_patient_remains(frame, load):
    samples = [f"TCGA-AB-{i // 2:04}-{'01' if i % 2 else '11'}" for i in range(40)]
    clinical = pd.DataFrame({"patient": [sample[:12] for sample in samples[::2]], "os": frame.y[:20]})
    data = load(frame.assign(patient=samples), "os", clinical)
    assert data.covariates.X[:, 0].tolist() == frame.age[1::2].tolist()
    assert any("20 further samples" in note for note in data.notes)


def test_faulty_joins(frame, load):
    table, clinical = frame.drop(columns="y"), frame[["patient", "y"]]
    with pytest.raises(InputError, match="no identifiers match.*'P000'.*'Q000'"):
        load(table, clinical=clinical.assign(patient=clinical.patient.str.replace("P", "Q")))
    with pytest.raises(InputError, match="clinical.csv has repeated identifiers.*'P001'"):
        load(table, clinical=clinical.replace("P002", "P001"))
    with pytest.raises(InputError, match="table.csv has repeated identifiers.*'P001'"):
        load(table.replace("P002", "P001"), clinical=clinical)
    with pytest.raises(InputError, match="--transpose"):
        load(table.set_index("patient")[["age", "gene"]].T.to_csv(index_label="gene"), clinical=clinical)


@pytest.mark.parametrize(
    ("event", "censored"),
    [(1, 0), ("1.0", "0.0"), ("TRUE", "FALSE"), ("Dead", "Alive"), ("1:DECEASED", "0:LIVING"), ("yes", "No")],
)
def test_event_codings(event, censored, followed, load):
    data = load(followed.assign(status=np.where(EVENTS, event, censored)), event="status")
    assert data.response.outcome.event.tolist() == EVENTS.tolist()
    assert data.covariates.names == ["age", "stage", "cells", "gene"]


@pytest.mark.parametrize(("name", "event", "censored"), [("s", 2, 1), ("s", "A", "B"), ("CNSR", 0, 1)])
def test_an_ambiguous_event_coding_must_be_spelt_out(name, event, censored, followed, load):
    table = followed.drop(columns="status").assign(**{name: np.where(EVENTS, event, censored)})
    with pytest.raises(InputError, match=f"ambiguous.*'{min(event, censored)}', '{max(event, censored)}'"):
        load(table, event=name)
    assert (
        load(table, event=name, event_value=[str(event)]).response.outcome.event.tolist() == EVENTS.tolist()
    )


@pytest.mark.parametrize(
    ("values", "options", "kind"),
    [
        (np.arange(40) % 17, {}, "count"),
        (np.arange(40) % 3 + 1, {}, "multiclass"),
        (np.resize(["a", "b", "c"], 40), {}, "multiclass"),
        (np.arange(40) % 7, {"outcome_type": "ordinal"}, "ordinal"),
        (np.arange(40) % 7, {"outcome_type": "continuous"}, "continuous"),
        (np.arange(40) % 7 + 50, {"outcome_type": "count"}, "count"),
        (EVENTS + 1, {}, "binary"),
        (np.where(EVENTS, "ill", "well"), {}, "binary"),
        (np.resize(["CR", "PR", "PD", "SD"], 40), {"event_value": ["CR", "pr"]}, "binary"),
    ],
)
def test_outcome_types(values, options, kind, frame, load):
    response = load(frame.assign(y=values), **options).response
    assert response.outcome.kind == kind
    assert response.description.startswith(kind)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"outcome": "celss"}, "no column 'celss'.*did you mean 'cells'"),
        ({"y": 3}, {}, "'y' is constant"),
        ({"y": "ill"}, {}, "'y' is constant"),
        ({"y": None}, {}, "missing in every row"),
        ({"y": ["wel", *np.resize(["ill", "well"], 39)]}, {}, "3 labels, and 'wel' is in only 1 row"),
        ({"y": np.resize(["a", "b", "c"], 40)}, {"outcome_type": "binary"}, "3 labels"),
        ({"y": np.resize(["low", "mid", "top"], 40)}, {"outcome_type": "ordinal"}, "order.*unknown"),
        ({"y": [np.inf, *range(39)]}, {}, "line 2.*infinite"),
        ({"y": [1, 2, 5] + [None] * 37}, {}, "too few rows: 3 samples.*37 rows with a missing"),
        ({"status": 0}, {"event": "status"}, "no events"),
        ({"y": np.arange(40) % 9 - 1}, {"event": "status"}, "line 2.*cannot be negative"),
        ({"y": "2020-01-05"}, {"event": "status"}, "is a date"),
        ({"y": np.where(EVENTS, np.arange(40), np.nan)}, {"event": "status"}, "whose status is '0'"),
        ({}, {"outcome_type": "survival"}, "needs --event"),
        ({}, {"treatment": "gene"}, "needs two arms to 10"),
        ({}, {"strata": "gene"}, "most strata"),
        ({}, {"id": "stage"}, "repeated identifiers in column 'stage'"),
        ({}, {"adjust": ["y"]}, "only one of"),
        ({}, {"adjust": ["patient"]}, "too many different labels"),
    ],
)
def test_faulty_outcomes(changes, options, message, followed, load):
    with pytest.raises(InputError, match=message):
        load(followed.assign(**changes), **options)


def test_the_outcome_does_not_leak_into_the_predictors(followed, load):
    table = followed.assign(
        months=(followed.y / 30).round(1),
        vital=np.where(EVENTS, "Dead", "Alive"),
        death=followed.y.where(EVENTS | (followed.age > 50)),
        PFS_MONTHS=followed.y / followed.age,
    )
    data = load(table, clinical=followed[["patient", "y", "status"]], event="status")
    assert data.covariates.names == ["age", "stage", "cells", "gene", "PFS_MONTHS"]
    assert "PFS_MONTHS" in data.warnings[0]


def test_a_marker_that_separates_the_classes_must_be_kept_by_name(frame, load):
    table = frame.assign(y=frame.gene > 0)
    with pytest.raises(InputError, match="'gene' all but gives the outcome away.*--drop.*--keep"):
        load(table)
    assert "gene" in load(table, keep=["gene"]).covariates.names


def test_adjustment_and_treatment(frame, load):
    table = frame.assign(dose=np.arange(40) % 4, drug=np.arange(40) % 4 > 0).astype({"drug": object})
    table.loc[0, "drug"] = None
    data = load(table, adjust=["stage,age"], treatment="drug")
    assert data.covariates.names == ["cells", "gene"]
    assert (data.adjust.names, data.adjust.categorical.tolist()) == (["stage", "age"], [True, False])
    assert data.treatment.X[:, 0].tolist() == table.drug[1:].tolist()


@pytest.mark.parametrize(
    "content",
    [
        "age,1\ngene,1\ngone,2\n",
        "Groups\n\ngroup;variable\n1;AGE\n1;gene\n",
        ",variable,set\n1,age,1\n2,gene,1\n",
    ],
)
def test_groups_file(content, frame, load, save):
    assert load(frame, groups=save(content, "groups.csv")).groups == ["1", None, None, "1"]


@pytest.mark.parametrize(
    ("content", "message"), [("age,a\nage,b\n", "two groups"), ("u,a\n", "such as 'age'")]
)
def test_faulty_groups_file(content, message, frame, load, save):
    with pytest.raises(InputError, match=message):
        load(frame, groups=save(content, "groups.csv"))
