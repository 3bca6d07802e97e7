import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from knockbench.errors import InputError
from knockbench.tables.dataset import Request, load_covariates, load_dataset


def test_parquet_keeps_its_types(frame, tmp_path, save):
    keys = 12_345_678_901 + 7 * np.arange(40)
    table = frame.assign(patient=keys.astype(float), grade=pd.Categorical(np.resize(list("1234"), 40)))
    table.assign(tags=[["a", "b"]] * 40).drop(columns="y").to_parquet(tmp_path / "a.parquet")
    clinical = save(pd.DataFrame({"patient": keys, "y": frame.y})[::-1])
    data = load_dataset(Request(tmp_path / "a.parquet", "y", outcome_file=clinical))
    assert data.covariates.names == ["age", "stage", "cells", "gene", "grade"]
    assert data.covariates.levels[4] == ["1", "2", "3", "4"]
    assert data.response.outcome.values.tolist() == frame.y.tolist()
    assert any("'tags'" in note for note in data.notes)


def test_a_parquet_index_is_read_as_columns(frame, tmp_path):
    frame.set_index(["patient", "stage"]).to_parquet(tmp_path / "a.parquet")
    assert load_covariates(tmp_path / "a.parquet").names == ["stage", "age", "cells", "gene", "y"]


def test_keys_too_long_for_a_float(frame, tmp_path, save):
    table = frame.assign(patient=10**17 + np.arange(40))
    table.drop(columns="y").to_parquet(tmp_path / "a.parquet")
    data = load_dataset(
        Request(tmp_path / "a.parquet", "y", outcome_file=save(table[["patient", "y"]][::-1]))
    )
    assert data.response.outcome.values.tolist() == frame.y.tolist()


@pytest.mark.parametrize("ordered", [False, True])
def test_an_ordered_factor_is_an_ordinal_outcome(ordered, frame, tmp_path):
    stage = pd.Categorical(frame.stage, ["early", "middle", "late"], ordered=ordered)
    frame.assign(stage=stage).to_parquet(tmp_path / "a.parquet")
    kind = None if ordered else "ordinal"
    response = load_dataset(Request(tmp_path / "a.parquet", "stage", outcome_type=kind)).response
    assert (response.outcome.kind, response.levels) == ("ordinal", ("early", "middle", "late"))
    assert response.outcome.values.tolist() == stage.codes.tolist()


@pytest.mark.parametrize(("suffix", "writer"), [("sav", "sav"), ("dta", "dta"), ("xpt", "xport")])
def test_statistical_packages(suffix, writer, frame, tmp_path):
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{writer}")
    table, labels = frame.assign(gene=frame.gene.mask(frame.index == 3)), {}
    if suffix != "xpt":
        table["stage"] = table.stage.map({"early": 1, "middle": 2, "late": 3})
        labels = {
            "variable_value_labels": {"stage": {1: "early", 2: "middle", 3: "late"}, "age": {57: "odd"}}
        }
    write(table, str(tmp_path / f"a.{suffix}"), **labels)
    found = load_covariates(tmp_path / f"a.{suffix}")
    order = ["early", "middle", "late"] if labels else ["early", "late", "middle"]
    assert (found.names, found.levels) == (list(frame)[1:], {1: order})
    np.testing.assert_allclose(found.X[:, [0, 3]], table[["age", "gene"]])


@pytest.mark.parametrize("sparse", [False, True])
def test_anndata(sparse, frame, tmp_path, rng):
    from scipy.sparse import csr_matrix

    anndata, X = pytest.importorskip("anndata"), rng.poisson(1, (40, 3)).astype("float32")
    genes = pd.DataFrame(index=["A", "B", "C"])
    cells = anndata.AnnData(csr_matrix(X) if sparse else X, frame.set_index("patient"), genes)
    cells.write_h5ad(tmp_path / "a.h5ad")
    data = load_dataset(Request(tmp_path / "a.h5ad", "y", strata="stage"))
    assert (data.covariates.names, data.covariates.X.tolist()) == (["A", "B", "C"], X.tolist())
    assert (data.response.outcome.values.tolist(), data.design.strata.max()) == (frame.y.tolist(), 2)


def test_plink(frame, tmp_path, rng, save):
    X, status = rng.choice([0, 1, 2, np.nan], (40, 3)), rng.choice(["0", "1", "2"], 40)
    about = {"iid": frame.patient.tolist(), "sid": ["rs1", "rs2", "rs3"], "pheno": status}
    pytest.importorskip("bed_reader").to_bed(tmp_path / "a.bed", X, properties=about)
    data = load_dataset(Request(tmp_path / "a.bed", "y", outcome_file=save(frame[::-1])))
    np.testing.assert_array_equal(data.covariates.X, X)
    assert (data.covariates.names, data.response.outcome.values.tolist()) == (about["sid"], frame.y.tolist())
    cases = load_dataset(Request(tmp_path / "a.bed", "phenotype")).response.outcome.values
    assert cases.tolist() == (status[status != "0"] == "2").tolist()


def test_a_missing_extra_gives_its_command(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match="pip install .*pyreadstat"):
        load_covariates(save("x", "a.sav"))


def test_a_value_in_a_sheets_last_cell_is_refused_before_it_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="too large"):
        load_covariates(tmp_path / "a.xlsx")


def test_what_will_not_fit_in_memory_is_refused_with_the_figure(save, monkeypatch):
    import psutil

    monkeypatch.setattr(psutil, "virtual_memory", lambda: type("Memory", (), {"available": 5e8}))
    with pytest.raises(InputError, match="needs about 1.8 GB of memory, and 0.5 GB are free"):
        load_covariates(save(("1," * 999 + "1\n") * 60 + "\n" * 100_000))
