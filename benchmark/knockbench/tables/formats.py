"""Formats that declare their columns' types: one library call for each."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knockbench.errors import InputError
from knockbench.tables.grid import check_size
from knockbench.tables.names import SAMPLE_ID
from knockbench.tables.table import Origin, Table, from_frame, from_series

_BYTES_A_CELL = 30  # in the library's buffers, its frame and the table
_STATISTICAL = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}


def _parquet(path: Path, decimal: str | None) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path, pre_buffer=False) as file:
        check_size(path, file.metadata.num_rows, file.metadata.num_columns, bytes_a_cell=_BYTES_A_CELL)
        stored = file.read(use_threads=False)
    names, index = stored.column_names, (stored.schema.pandas_metadata or {}).get("index_columns", [])
    index_first = sorted(range(len(names)), key=lambda j: names[j] not in index)  # pandas puts it last
    stored = stored.select(index_first)
    frame = stored.to_pandas(split_blocks=True, ignore_metadata=True)  # so that nothing is copied
    frame.columns = frame.columns.str.replace(r"__index_level_\d+__", "", regex=True)
    table = from_frame(frame, _rows(path, len(frame)), decimal)
    del stored, frame
    pa.default_memory_pool().release_unused()
    return table


def _statistical(path: Path, decimal: str | None) -> Table:
    """SAS, Stata or SPSS. A column of which every value has a label holds categories, in its codes' order."""
    read = getattr(_library("pyreadstat", path), f"read_{_STATISTICAL[path.suffix.lower()]}")
    about = read(str(path), metadataonly=True)[1]
    check_size(path, about.number_rows or 0, about.number_columns, bytes_a_cell=_BYTES_A_CELL)
    frame, about = read(str(path))
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(list(labels)).all():
            order = dict.fromkeys(labels[code] for code in sorted(frame[name].dropna().unique()))
            frame[name] = pd.Categorical(frame[name].map(labels), list(order))
    return from_frame(frame, _rows(path, len(frame)), decimal)


def _annotated(path: Path, decimal: str | None) -> Table:
    """AnnData: `X` holds the variables, and `obs` describes the samples."""
    data = _library("anndata", path).read_h5ad(path, backed="r")
    check_size(path, *data.shape)
    X = data.X[:]
    data.file.close()
    numbers = X.astype(float).toarray() if hasattr(X, "toarray") else np.asarray(X, float)
    table = Table(list(data.var_names), numbers, _rows(path, len(numbers)))
    return _described(table, data.obs.rename_axis(SAMPLE_ID).reset_index(allow_duplicates=True))


def _plink(path: Path, decimal: str | None) -> Table:
    """Counts of each variant's first allele, with the .fam file's columns, in which 0 means unknown."""
    with _library("bed_reader", path).open_bed(path) as bed:
        check_size(path, *bed.shape)
        table = Table(bed.sid.tolist(), bed.read(dtype="float64", order="F"), _rows(path, bed.shape[0]))
        family = pd.DataFrame({SAMPLE_ID: bed.iid, "family": bed.fid, "sex": bed.sex, "phenotype": bed.pheno})
    unknown = (
        ["-9", "0"] if family.phenotype.isin(["-9", "0", "1", "2"]).all() and "2" in bed.pheno else ["-9"]
    )
    return _described(table, family.mask(family.isin({"sex": [0], "phenotype": unknown})))


def _library(name: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"reading {path.name} needs an extra: pip install 'knockbench[formats]'") from None


def _rows(path: Path, n: int) -> Origin:
    if not n:
        raise InputError(f"{path.name} has no rows of data")
    return Origin(path.name, "row", np.arange(n) + 1)


def _described(table: Table, samples: pd.DataFrame) -> Table:
    return replace(table, extras=[from_series(column, table.origin) for _, column in samples.items()])


READERS = {".parquet": _parquet, ".pq": _parquet, ".h5ad": _annotated, ".bed": _plink}
READERS |= dict.fromkeys(_STATISTICAL, _statistical)
