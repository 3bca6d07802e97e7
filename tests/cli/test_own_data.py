import csv
import os
import shutil
import subprocess
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.cli import main

TRIAL = Path(__file__).parents[2] / "examples" / "trial.csv"
SIGNALS = {"age", "stage", *(f"gene_{j:02}" for j in (3, 8, 15, 21, 27, 34, 40, 47))}
ODD_NAMES = ["<b>x</b>", "=1+1", "a$b$", "TP53|7157", "Größe", r"$\frac$", "_z", "<script>alert(1)</script>"]


@pytest.fixture
def select(tmp_path, capsys):
    """Run the command, and return its table, page and printed text."""

    def run(*words):
        status = main(["select", *map(str, words), "--out", str(tmp_path / "out")])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
        return pd.read_csv(tmp_path / "out/variables.csv"), page, printed.out

    return run


def chosen(table):
    return set(table.variable[table.selected])


def test_the_example_gives_what_python_gives(select):
    table, _, printed = select(TRIAL, "--outcome", "response", "--seed", 2)
    trial = pd.read_csv(TRIAL, index_col="patient")
    assert (
        SIGNALS
        <= chosen(table)
        == set(kb.select(trial.drop(columns="response"), trial.response, seed=2).names)
    )
    assert len(table) == 63 and list(table.columns[:3]) == ["variable", "selected", "score"]
    directions = table.set_index("variable").direction
    assert directions[["gene_03", "gene_08", "gene_27"]].tolist() == ["increasing", "decreasing", "U-shaped"]
    assert table.stability[table.variable.isin(SIGNALS)].min() >= 0.8
    assert "'response' is continuous" in printed


def test_the_selection_does_not_depend_on_how_the_files_were_saved(select, tmp_path):
    trial = pd.read_csv(TRIAL).iloc[:, :12]
    trial.loc[::17, "gene_03"] = trial.loc[5, "sex"] = trial.loc[9, "response"] = np.nan
    trial.to_csv(tmp_path / "clean.csv", index=False)
    options = ("--outcome", "response", "draws=1")
    expected, _, printed = select(tmp_path / "clean.csv", *options)
    assert {"age", "gene_03"} <= chosen(expected)
    assert "1 row with a missing value of 'response'" in printed and "found 19 missing values" in printed

    style = {"sep": ";", "decimal": ",", "na_rep": "[Not Available]", "lineterminator": "\r\n"}
    body = trial.drop(columns="response").to_csv(quoting=csv.QUOTE_MINIMAL, **style)
    text = "\ufeffTrial 12\r\n# exported\r\n" + body.replace("\r\n7;", "\r\n\r\n;;;\r\n7;")
    (tmp_path / "genes.csv").write_bytes(text.encode())
    trial[["patient", "response"]].sample(frac=1, random_state=0).to_csv(tmp_path / "y.csv", **style)
    found = select(tmp_path / "genes.csv", "--outcome-file", tmp_path / "y.csv", *options)[0]
    pd.testing.assert_frame_equal(found, expected)


@pytest.fixture
def odd_table(tmp_path, rng):
    table = pd.DataFrame(rng.standard_normal((120, 8)), columns=ODD_NAMES)
    table[ODD_NAMES[0]] = np.where(table[ODD_NAMES[0]] > 0, "_<i>$", "$\\no$")
    risk = table.iloc[:, 1:].sum(axis=1) + 3 * (table[ODD_NAMES[0]] == "_<i>$")
    table.assign(**{"<u>$t_$": rng.exponential(np.exp(-risk)), "dead": 1}).to_csv(
        tmp_path / "é(1).csv", index=False
    )
    return tmp_path / "é(1).csv", "--outcome", "<u>$t_$", "--event", "dead", "draws=1"


def test_names_stay_text(select, odd_table):
    table, page, printed = select(*odd_table)
    assert chosen(table) == {"'=1+1", *ODD_NAMES} - {"=1+1"}
    assert all(escape(name) in page and name in printed for name in ODD_NAMES)
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>", "<script"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_names_as_text(select, odd_table, tmp_path):
    select(*odd_table)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page, profile = (tmp_path / "out/report.html").as_uri(), f"--user-data-dir={tmp_path / 'profile'}"
    shown = subprocess.run(["chromium", *flags.split(), profile, page], capture_output=True, timeout=120)
    assert all(f"<td>{escape(name)}</td>" in shown.stdout.decode() for name in ODD_NAMES)


def test_a_group_is_selected_whole(select, tmp_path):
    (tmp_path / "groups.csv").write_text("variable,group\ngene_03,A\ngene_60,A\n")
    table = select(TRIAL, "--outcome", "response", "--groups", tmp_path / "groups.csv", "draws=1")[0]
    assert chosen(table[table.group == "A"]) == {"gene_03", "gene_60"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--outcome respnse", "did you mean 'response'"),
        ("--outcome response --fdr 5", "above 0 and below 1"),
        ("--outcome response fdr=0.1", "--fdr VALUE"),
        ("--outcome response ofset=0", "ofset"),
        ("--outcome response --method lasso_cv --groups auto", "needs a knockoff method"),
        ("--outcome response --method nothing", "unknown method"),
        ("--outcome response --method bh_screening --treatment sex", "bh_screening does not apply"),
    ],
)
def test_bad_input_is_one_line(words, message, tmp_path, capsys):
    assert main(["select", str(TRIAL), "--out", str(tmp_path), *words.split()]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_users_own_file_is_never_replaced(tmp_path, capsys):
    own = shutil.copy(TRIAL, tmp_path / "variables.csv")
    assert main(["select", str(own), "--outcome", "response", "--out", str(tmp_path)]) == 2
    assert "another --out" in capsys.readouterr().err
    assert own.read_bytes() == TRIAL.read_bytes()


def test_audit(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TRIAL, "données (1).csv")
    keys = [
        "methods=[bh_screening]",
        "amplitudes=[1]",
        "replications=3",
        "jobs=1",
        "name=mine",
        "scenarios=[table]",
    ]
    assert main(["audit", "données (1).csv", "--drop", "response", *keys]) == 0
    assert "left out 1 column of identifiers: 'patient'" in capsys.readouterr().out
    summary = pd.read_csv("results/mine/summary.csv")
    assert summary.replications.tolist() == [3] and summary.power[0] > 0.5


def test_audit_reads_as_select_does(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial = pd.read_csv(TRIAL)
    trial.assign(gene_11=trial.gene_11.mask(trial.index < 4, 777), ill=trial.response > 12).to_csv("a.csv")
    words = "audit a.csv --outcome ill --columns gene_1* --missing 777 --out here --dry-run"
    assert main(words.split()) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("'ill' is binary", "4 missing values", "300 rows x 10 variables"))


def test_long_work_shows_progress(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("knockbench.cli.own_data._INTERVAL", 0.01)
    monkeypatch.setattr("knockbench.tables.formats.text._SLOW", 0)
    monkeypatch.chdir(tmp_path)
    assert main(["select", str(TRIAL), "--outcome", "response", "--method", "bh_screening"]) == 0
    error = capsys.readouterr().err
    assert "Reading trial.csv: 100%" in error and "s so far" in error


@pytest.mark.parametrize(
    ("words", "shape", "outcome"),
    [
        (
            "melanoma/expression.csv.gz --outcome-file melanoma/outcome.csv --outcome y",
            (358, 2000),
            "continuous",
        ),
        ("prostate/singh2002.csv.gz --outcome y", (102, 6033), "binary"),
        (
            "actg175/ACTG175.txt --outcome days --event cens --strata strat "
            "--drop offtrt,cd420,cd496,r,cd820",
            (2139, 17),
            "survival: 521 events",
        ),
    ],
)
def test_public_data_end_to_end(words, shape, outcome, select, real_data, monkeypatch):
    monkeypatch.chdir(real_data)
    table, _, printed = select(*words.split(), "--method", "bh_screening")
    assert len(table) == shape[1] and np.isfinite(table.score).all()
    assert f"{shape[0]:,} rows" in printed and f" is {outcome}" in printed
