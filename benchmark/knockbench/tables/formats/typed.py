"""Formats that declare their columns' types: one library call for each, and checks that the file is whole."""

import mmap
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knockbench.errors import InputError, install_command
from knockbench.tables.formats.frames import described, from_frame, with_keys
from knockbench.tables.formats.grid import check_size
from knockbench.tables.names import SAMPLE_ID
from knockbench.tables.schema import Entry
from knockbench.tables.table import Origin, Table, spell

_BYTES_A_CELL = 30  # in the library's buffers, its frame and the table
_STATISTICAL = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}
_MEASURES = {"nominal": "category", "ordinal": "ordinal"}  # SPSS's levels of measurement
_MOST_CODES = 12  # SPSS marks any column with few values as nominal, unasked
_XPORT_RECORD = 80  # bytes


def _parquet(path: Path, decimal: str | None) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path, pre_buffer=False) as file:
        check_size(path.name, file.metadata.num_rows, file.metadata.num_columns, bytes_a_cell=_BYTES_A_CELL)
        stored = file.read(use_threads=False)
    about, origin = stored.schema.pandas_metadata or {}, _rows(path, len(stored))
    index = [name for name in about.get("index_columns", []) if isinstance(name, str)]
    for run in about.get("index_columns", []):
        if isinstance(run, dict) and run["name"]:  # an index that counts is stored as its range
            stored = stored.append_column(run["name"], [np.arange(run["start"], run["stop"], run["step"])])
            index.append(run["name"])
    names, metadata = stored.column_names, {each.name: each.metadata for each in stored.schema}
    stored = stored.select(sorted(range(len(names)), key=lambda j: names[j] not in index))
    frame = stored.to_pandas(split_blocks=True, ignore_metadata=True)  # so that nothing is copied
    for each in about.get("columns", []):  # Parquet itself keeps only categories of text
        if each["pandas_type"] == "categorical" and frame[name := each["field_name"]].dtype != "category":
            frame[name] = pd.Categorical(frame[name], ordered=each["metadata"]["ordered"])
    frame.columns = frame.columns.str.replace(r"__index_level_\d+__", "", regex=True)
    table = with_keys(from_frame(frame, origin, decimal), [name for name in index if name in frame])
    del stored, frame
    pa.default_memory_pool().release_unused()
    words = {
        name: Entry(
            **{key: found[key.encode()].decode() for key in ("label", "unit") if key.encode() in found}
        )
        for name, found in metadata.items()
        if found
    }
    declared = {name: entry.over(table.declared.get(name, Entry())) for name, entry in words.items()}
    return replace(table, declared={**table.declared, **declared})


def _statistical(path: Path, decimal: str | None) -> Table:
    """SAS, Stata or SPSS. The library turns their own missing values into NaN."""
    library = _library("pyreadstat", path)
    read = getattr(library, f"read_{_STATISTICAL[path.suffix.lower()]}")

    def load(**options: Any) -> Any:
        try:
            return read(str(path), **options)
        except (UnicodeError, library.ReadstatError):  # older formats do not name their encoding
            return read(str(path), encoding="WINDOWS-1252", **options)

    rows, columns = (about := load(metadataonly=True)[1]).number_rows or 0, about.number_columns
    check_size(path.name, rows, columns, bytes_a_cell=_BYTES_A_CELL)
    if path.suffix.lower() == ".xpt":
        _check_transport(path, sum(about.variable_storage_width.values()))
    frame, about = load()
    if len(frame) < rows:
        raise InputError(f"{path.name} is damaged: it declares {rows:,} rows, but holds {len(frame):,}")
    table, declared = from_frame(frame, _rows(path, len(frame)), decimal), {}
    for j, name in enumerate(table.names):
        labels = sorted(about.variable_value_labels.get(name, {}).items(), key=lambda pair: str(pair[0]))
        codes = {
            code.strip() if isinstance(code, str) else spell(code): text for code, text in labels if text
        }
        kind = _MEASURES.get(about.variable_measure.get(name))
        if kind:
            values = np.unique(table.numbers[np.isfinite(table.numbers[:, j]), j])
            kind = kind if 2 < len(values) <= _MOST_CODES and not (values % 1).any() else None
        label = about.column_labels[j] if about.column_labels[j] != name else None
        if (entry := Entry(type=kind, codes=codes or None, label=label or None)).stated:
            declared[name] = entry
    return replace(table, declared=declared)


def _check_transport(path: Path, width: int) -> None:
    """A transport file has no count of its rows, but it ends in a whole row and blanks to fill a record."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(b"HEADER RECORD*******OBS") + _XPORT_RECORD
        if re.compile(rb"HEADER RECORD\*{7}MEMB").search(content, start):
            raise InputError(f"{path.name} holds several tables; export one of them")
        rest = content[len(content) - (len(content) - start) % max(width, 1) :]
        if len(content) % _XPORT_RECORD or rest.strip(b" \0"):
            raise InputError(
                f"{path.name} is damaged: it is cut short in the middle of a record; copy it again"
            )


def _annotated(path: Path, decimal: str | None) -> Table:
    """AnnData: `X` holds the variables, and `obs` describes the samples."""
    data = _library("anndata", path).read_h5ad(path, backed="r")
    check_size(path.name, *data.shape)
    X = data.X[:]
    data.file.close()
    numbers = X.astype(float).toarray() if hasattr(X, "toarray") else np.asarray(X, float)
    table, key = Table(list(data.var_names), numbers, _rows(path, len(numbers))), data.obs.index.name
    if not key and all(map(str.isdigit, data.obs_names)) and min(map(int, data.obs_names)) < 10:
        # Rows without names are numbered, and keep those numbers in a subset. They are no key unless named.
        return described(table, data.obs.rename_axis("obs index").reset_index())
    samples = data.obs.rename_axis(key or SAMPLE_ID).reset_index(drop=(key or SAMPLE_ID) in data.obs)
    return described(table, samples, [key or SAMPLE_ID])


def _plink(path: Path, decimal: str | None) -> Table:
    """Counts of each variant's first allele, with the .fam file's columns."""
    with _library("bed_reader", path).open_bed(path) as bed:
        check_size(path.name, *bed.shape)
        _check_bed(path, *bed.shape)
        table = Table(bed.sid.tolist(), bed.read(dtype="float64", order="F"), _rows(path, bed.shape[0]))
        # Only the family and the individual together need tell the rows apart.
        key = bed.iid if len(set(bed.iid)) == len(table) else bed.fid + " " + bed.iid
        samples = {SAMPLE_ID: key, "family": bed.fid, "individual": bed.iid, "phenotype": bed.pheno}
        family = pd.DataFrame({**samples, "sex": np.where(bed.sex > 0, bed.sex, np.nan)})
    return described(table, family, [SAMPLE_ID])


def _check_bed(path: Path, n: int, p: int) -> None:
    """After three bytes, each variant packs four samples into a byte, and pads its last byte alike."""
    width = -(-n // 4)
    fits = path.stat().st_size == 3 + width * p
    if fits and (content := np.memmap(path, np.uint8, "r"))[2]:  # 0 marks the old order, by sample
        last = content[3:].reshape(p, width)[:10_000, -1]
        surplus = n % 4 and np.ptp(last >> 2 * (n % 4))
        invented = p >= 30 and not (last >> 2 * ((n - 1) % 4)).any() and (content[3::width] & 3).mean() > 0.5
        fits = not (surplus or invented)
    if not fits:
        raise InputError(
            f"{path.name} is damaged, or its .fam and .bim files are not its own: "
            f"it does not hold their {n:,} samples and {p:,} variants"
        )


def _library(name: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"reading {path.name} needs an extra: {install_command('formats')}") from None


def _rows(path: Path, n: int) -> Origin:
    if not n:
        raise InputError(f"{path.name} has no rows of data")
    return Origin(path.name, "row", np.arange(n) + 1)


READERS = {".parquet": _parquet, ".pq": _parquet, ".h5ad": _annotated, ".bed": _plink}
READERS |= dict.fromkeys(_STATISTICAL, _statistical)
