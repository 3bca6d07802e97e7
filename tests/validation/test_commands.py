import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.cli import main

STORED = Path(__file__).with_name("format_1")
OPTIONS = "--outcome days --event status --adjust age --method bh_screening --fdr 0.05"
MARKER = "<b>=marker</b>"


def cohort(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"patient": [f"H{seed}-{k}" for k in range(n)], "site": np.arange(n) % 3})
    table["age"], table["stage"] = rng.normal(60, 9, n).round(), rng.choice(["I", "II", "III"], n)
    table[[MARKER, "noise"]] = rng.normal(5, 1, (n, 2)).round(2)
    time = rng.exponential(np.exp(13 - table.age / 30 - table[MARKER] - 1.5 * (table.stage == "III")))
    end = rng.uniform(100, 2000, n)
    table["days"], table["status"] = np.ceil(np.minimum(time, end)), np.where(time < end, "dead", "alive")
    table.loc[::15, MARKER] = np.nan
    return table


def select(folder, *words):
    cohort(180, 1).to_csv(folder / "first.csv", index=False)
    words = [
        *[
            "--outcome",
            "days",
            "--event",
            "status",
            "--adjust",
            "age",
            "--method",
            "bh_screening",
            "--fdr",
            "0.05",
        ],
        *words,
    ]
    with joblib.parallel_config(backend="sequential"):
        return main(["select", str(folder / "first.csv"), *words, "--out", str(folder)])


def validate(model, table, folder, *words):
    table.to_csv(folder / "second.csv", index=False)
    return main(["validate", str(model), str(folder / "second.csv"), "--out", str(folder / "out"), *words])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    assert select(folder, "--strata", "site", "--folds", "3") == 0
    return folder


def test_select_reports_its_folds_and_its_strata(first):
    measures, page = pd.read_csv(first / "validation.csv"), (first / "report.html").read_text()
    assert list(measures) == ["measure", "estimate", "low", "high"]
    assert measures.set_index("measure").low["concordance_gain"] > 0.05
    assert pd.read_csv(first / "conjunction.csv").set_index("finding").in_all[MARKER]
    assert "How well the findings predict" in page and "--folds 3" in page and MARKER not in page
    assert "H1-" not in (first / "model.json").read_text()


def test_a_run_without_folds_saves_the_same_model_and_removes_their_file(first, tmp_path):
    assert select(tmp_path, "--strata", "site", "--folds", "2") == select(tmp_path, "--strata", "site") == 0
    assert (tmp_path / "model.json").read_text() == (first / "model.json").read_text()
    assert not (tmp_path / "validation.csv").exists()


def test_a_second_cohort_is_scored_in_its_order_and_judged_where_it_has_an_outcome(first, tmp_path, capsys):
    from lifelines.utils import concordance_index

    table = cohort(120, 2).assign(site="elsewhere").drop(columns="noise").iloc[::-1, ::-1]
    table.loc[[3, 4], "days"] = np.nan
    assert validate(first, table, tmp_path) == 0
    scores, known = pd.read_csv(tmp_path / "out/predictions.csv"), table.days.notna().to_numpy()
    assert list(scores) == ["patient", "score"] and list(scores.patient) == list(table.patient)
    np.testing.assert_allclose(scores.score, kb.validate(first, table).scores)
    expected = concordance_index(table.days[known], -scores.score[known], table.status[known] == "dead")
    measures = pd.read_csv(tmp_path / "out/validation.csv", index_col=0)
    assert measures.estimate["concordance"] == pytest.approx(expected)
    assert "2 of 2 findings" in capsys.readouterr().out
    page = (tmp_path / "out/validation.html").read_text()
    assert "High score" in page and "&lt;b&gt;=marker" in page and MARKER not in page

    assert validate(first, table.drop(columns=["days", "status"]), tmp_path) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/predictions.csv"), scores)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "predictions.csv",
        "validation.html",
    ]
    assert validate(first, table.drop(columns=["days", "status"]).head(1), tmp_path) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/predictions.csv"), scores.head(1))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(columns="age"), ["lacks", "'age'"]),
        (lambda table: table.drop(columns="status"), ["lacks", "'status'"]),
        (lambda table: table.replace({"stage": {"III": "IV"}}), ["'stage'", "'IV'"]),
        (lambda table: table.assign(age=12 * table.age), ["'age'", "another scale"]),
        (lambda table: table.assign(days=table.days / 365), ["'days'", "another scale"]),
        (lambda table: table.replace({"patient": {"H2-5": "h1-17"}}), ["first table", "'h1-17'"]),
        (
            lambda table: pd.concat([table, cohort(180, 1)[:2].assign(patient=["new", "newer"])]),
            ["first table", "'new'"],
        ),
    ],
)
def test_a_table_that_does_not_fit_is_refused_by_name(first, tmp_path, capsys, change, words):
    assert validate(first, change(cohort(60, 2)), tmp_path) == 2
    error = capsys.readouterr().err
    assert all(word in error for word in words) and not (tmp_path / "out").exists()


def test_the_files_of_select_are_not_replaced(first, tmp_path, capsys):
    cohort(60, 2).to_csv(tmp_path / "second.csv", index=False)
    assert main(["validate", str(first), str(tmp_path / "second.csv"), "--out", str(first)]) == 2
    assert "will not replace validation.csv" in capsys.readouterr().err


def test_a_stored_model_of_format_1_gives_what_it_gave(tmp_path):
    """Never rewrite these files: users hold models like this one."""
    table = pd.read_csv(STORED / "second.csv")
    assert validate(STORED, table, tmp_path) == 0
    np.testing.assert_allclose(
        *(pd.read_csv(each / "predictions.csv").score for each in (tmp_path / "out", STORED))
    )
    for name, columns in (
        ("validation.csv", ["estimate"]),
        ("replication.csv", ["first_effect", "second_effect"]),
    ):
        now, then = (pd.read_csv(each / name, index_col=0)[columns] for each in (tmp_path / "out", STORED))
        pd.testing.assert_frame_equal(now.loc[then.index], then, rtol=1e-4)
    with pytest.raises(kb.InputError, match="first table have 1 row here, by their labels"):
        kb.validate(STORED, table.replace({"patient": {"H2-5": "H1-5"}}).set_index("patient"))
    with pytest.raises(kb.InputError, match="first table have 3 rows here, by their values"):
        kb.validate(
            STORED, pd.concat([table, pd.read_csv(STORED / "first_rows.csv")]).drop(columns="patient")
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: json.dumps(model | {"format": 2}), "needs a later knockbench"),
        (lambda model: json.dumps(model)[:500], "is damaged"),
        (lambda model: json.dumps(model | {"score": model["score"] | {"correlation": [1]}}), "is damaged"),
        (lambda model: "[]", "is damaged"),
        (None, "name the folder that select wrote"),
    ],
)
def test_a_later_or_damaged_model_is_refused(tmp_path, capsys, change, message):
    if change:
        (tmp_path / "model.json").write_text(change(json.loads((STORED / "model.json").read_text())))
    assert validate(tmp_path, cohort(20, 2), tmp_path) == 2
    assert message in capsys.readouterr().err
