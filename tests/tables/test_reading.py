import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knockbench.errors import InputError
from knockbench.tables.dataset import load_covariates
from knockbench.tables.formats import files, grid


def read_table(path, wanted=()):
    return files.read_table(path, files.Reading(), [], wanted)


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def grouped(frame, mark):
    return frame.assign(cells=[f"{value:,}".replace(",", mark) for value in frame.cells])


FORMS = {
    "tabs": lambda d: text(d, sep="\t"),
    "bars": lambda d: text(d, sep="|"),
    "aligned": lambda d: d.to_string(index=False),
    "spaces, decimal commas": lambda d: text(d, sep=" ", decimal=","),
    "comma and space": lambda d: text(d).replace(",", ", "),
    "semicolons": lambda d: text(d, sep=";", decimal=","),
    "quoted decimal commas": lambda d: text(d, decimal=","),
    "thousands": lambda d: text(grouped(d, ",")),
    "German thousands": lambda d: text(grouped(d, "."), sep=";", decimal=","),
    "French thousands": lambda d: text(grouped(d, "\u202f"), sep=";", decimal=","),
    "typeset minus": lambda d: text(d).replace("-", "−"),
    "byte-order mark": lambda d: "\ufeff" + text(d),
    "CRLF": lambda d: text(d, lineterminator="\r\n"),
    "CR": lambda d: text(d, lineterminator="\r"),
    "title": lambda d: "Study 12; final, checked\n" + text(d),
    "padded title": lambda d: "Study 12,,,,,\nExported,2024-01-05,,,,\n,,,,,\n" + text(d),
    "comments": lambda d: "# a,b,c,d,e,f\n#\n" + text(d) + "# end\n",
    "commented header": lambda d: "# made by a script\n#" + text(d),
    "units": lambda d: text(d).replace("\n", "\n,years,,per ml,log,mm\n", 1),
    "empty rows": lambda d: text(d).replace("\nP01", "\n\n,,,,,\nP01"),
    "repeated header": lambda d: text(d[:20]) + text(d[20:]),
    "totals and footnote": lambda d: text(d) + "Total,1,,2,3,4\nSource: the registry\n",
    "notes": lambda d: text(d) + "\nNotes:\nin mg\n\x1a",
    "subtotal": lambda d: text(d).replace("\nP020", "\nSubtotal,1,,2,3,4\nP020"),
    "trailing separators": lambda d: text(d).replace("\n", ",\n"),
    "write.csv": lambda d: text(d.set_axis(d.index + 1), index=True, quoting=csv.QUOTE_NONNUMERIC),
    "write.table": lambda d: text(d, index=True, index_label=False, sep=" ", quoting=csv.QUOTE_NONNUMERIC),
    "write.table, trailing tabs": lambda d: text(d, index=True, index_label=False, sep="\t").replace(
        "\n", "\t\n"
    ),
    "a label's case": lambda d: text(d).replace("late", " LATE", 1),
}


def assert_reads_as(found, frame):
    assert found.names == ["age", "stage", "cells", "gene", "y"]
    assert found.categorical.tolist() == [False, True, False, False, False]
    expected = frame.assign(stage=pd.Categorical(frame.stage).codes)[found.names]
    np.testing.assert_array_equal(found.X, expected.to_numpy(float))


@pytest.mark.parametrize("form", FORMS)
def test_text_as_people_save_it(form, frame, save):
    assert_reads_as(load_covariates(save(FORMS[form](frame))), frame)


def test_gzip_parquet_and_excel(frame, tmp_path):
    frame.to_csv(tmp_path / "a.csv.gz", index=False)
    frame.set_index("patient").to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["A trial"]}).to_excel(book, sheet_name="Cover")
        frame.assign(seen=pd.Timestamp("2020-01-02")).to_excel(book, index=False, startrow=2, startcol=1)
    for name in ("a.csv.gz", "a.parquet", "a.xlsx"):
        assert_reads_as(load_covariates(tmp_path / name), frame)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1, max_size=8),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), (" ", ".")]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, notation):
    path, values = tmp_path_factory.mktemp("numbers") / "a.txt", [*rows, (0.5, 0.25)]
    pd.DataFrame(values, columns=["a", "b"]).to_csv(path, index=False, sep=notation[0], decimal=notation[1])
    np.testing.assert_array_equal(read_table(path).numbers, values)


@pytest.mark.parametrize("header", ["gene\tEntrez_Gene_Id\t", "\tDescription\t", "Entrez_Gene_Id\t"])
def test_genes_in_rows(header, save):
    body = "TP53\t7157\t1.5\t2\t3\nKRAS\t3845\t4\t6\t5.5\nTotal\t\t5.5\t8\t8.5\n"
    found = load_covariates(save(header + "101\t205\t7\n" + body), transpose=True)
    assert found.names == ["TP53", "KRAS"]
    assert found.X.tolist() == [[1.5, 4], [2, 6], [3, 5.5]]


def test_genes_keep_apart_when_their_symbols_are_missing_or_shared(save):
    path = save("s1,Hugo_Symbol,Entrez_Gene_Id,s2,s3,s4\n1.5,A,1,2,4,3\n3,A,2,5,1,2\n6,NA,77,2,3,1\n")
    found = load_covariates(path, transpose=True)
    assert found.names == ["A", "A (2)", "77"]
    assert found.X[0].tolist() == [1.5, 3, 6]
    found = load_covariates(path, id="Entrez_Gene_Id", drop=["Hugo_Symbol", "s4", "2"], transpose=True)
    assert (found.names, len(found.X)) == (["1", "77"], 3)


def test_a_cell_that_spells_a_wanted_name_is_no_header(frame, save):
    path = save(frame.drop(columns="y").assign(smoker=np.resize(["n", "y"], 40)))
    assert read_table(path, wanted=["y"]).numbers.shape == (40, 6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        ("a,b\n", "no rows of data"),
        ("1.5,2.5\n0.1,3\n4,2.2\n", "has no header"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells"),
        ("a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "line 3 has 4 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', "line 3: a quotation mark"),
        ('a,b\n"x\ny",2\nx,3\nx,oops\nx,5\n', "line 5: 'b' is 'oops'"),
        ("a\tb\n1,234\t1\n987\t2\n2,500\t4\n", "line 2: 'a' is '1,234'.*decimal mark"),
        ("a;b\n1.234;1\n987;2\n2.500;4\n", "line 2: 'a' is '1.234'.*decimal mark"),
    ],
)
def test_unreadable_text_names_the_cause(content, message, save):
    with pytest.raises(InputError, match=message):
        load_covariates(save(content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"a\x81,b\n1,2\n", "not in UTF-8, UTF-16 or Windows-1252"),
        ("a.csv", b"a\0,b\n1,2\n", "NUL bytes"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n" * 99, mtime=0)[:-12], "cannot read"),
        ("a.xlsx", b"a,b", "cannot read"),
        ("a.parquet", b"a,b", "cannot read"),
        ("a.xls", b"a,b", "cannot read"),
        ("a.sav", b"a,b", "cannot read"),
        ("a.rds", b"a,b", "save the table as"),
    ],
)
def test_damaged_files(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_input_past_a_limit_is_refused(name, frame, tmp_path, monkeypatch):
    assert grid.MOST_CELLS >= 4 * 1000 * 60_000
    writer = {"parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(name.split(".")[-1], frame.to_csv)
    writer(tmp_path / name)
    monkeypatch.setattr(grid, "MOST_CELLS", 100)
    with pytest.raises(InputError, match="too large: the limit is 100 cells"):
        read_table(tmp_path / name)


def test_too_many_columns_or_rows(save):
    for unit, cell in (("columns", "a,"), ("rows", "1\n")):
        with pytest.raises(InputError, match=f"the limit is 2,000,000 {unit}"):
            read_table(save(cell * 2_100_000))


@pytest.mark.parametrize(
    ("name", "rows", "numeric", "labelled", "absent"),
    [
        ("layouts/LUAD_clinicalMatrix", 706, "days_to_birth", "tissue_source_site", "patient_id"),
        ("layouts/data_clinical_patient.txt", 442, "OS_MONTHS", "OS_STATUS", "OTHER_PATIENT_ID"),
        ("melanoma/skcm_tcga_clinical_data.tsv", 480, "breslow depth", "Sex", "Sample ID"),
        (
            "melanoma/nationwidechildrens.org_clinical_patient_skcm.txt",
            471,
            "breslow_thickness_at_diagnosis",
            "clark_level_at_diagnosis",
            "form_completion_date",
        ),
    ],
)
def test_clinical_files_as_delivered(name, rows, numeric, labelled, absent, real_data):
    found = load_covariates(real_data / name)
    assert len(found.X) == rows
    assert found.names.index(numeric) not in found.levels
    assert found.names.index(labelled) in found.levels
    assert absent not in found.names


def test_cbioportal_expression_as_delivered(real_data):
    found = load_covariates(real_data / "layouts/data_mrna_seq_v2_rsem_corner.txt", transpose=True)
    assert (found.X.shape, found.names[0], found.X[0, 0]) == ((6, 8), "A1CF", 10.1984)
    assert not found.levels
