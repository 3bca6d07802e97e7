"""A file of any format -> a table."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from knockbench.errors import InputError, one_line
from knockbench.tables.formats import turning
from knockbench.tables.formats.grid import Grid, check_size
from knockbench.tables.formats.layout import find_layout
from knockbench.tables.formats.text import read_text
from knockbench.tables.formats.typed import READERS
from knockbench.tables.names import starred
from knockbench.tables.table import Table

_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_COMPRESSED = (".gz", ".bz2", ".zst")
# Formats that are not read: their suffixes, how their text begins, their name, and the way out.
_FOREIGN = [
    (
        ".adat",
        rb"\^HEADER\b",
        "a SomaScan ADAT file",
        "read it with SomaDataIO or somadata, and save it as CSV",
    ),
    (
        ".mwtab",
        rb"#METABOLOMICS WORKBENCH",
        "a Metabolomics Workbench (mwTab) file",
        "export its data as CSV",
    ),
    (".vcf .bcf", rb"##fileformat=VCF", "a VCF file", "convert it with plink2 --vcf FILE --make-bed"),
    (".pgen .bgen .ped", b"", "a file of genotypes", "convert it with plink2 --make-bed"),
    (".bim .fam", b"", "a part of a PLINK data set", "name its .bed file instead"),
    (".soft", rb"\^(DATABASE|SERIES|DATASET) =", "a GEO SOFT file", "download the series matrix instead"),
    (".mztab", rb"MTD\tmzTab", "an mzTab file", "export its table of abundances as CSV"),
    (".mtx .loom .h5 .gctx .biom", rb"%%MatrixMarket", "a matrix file", "save the table as .h5ad or CSV"),
    (".rds .rda .rdata", b"", "an R file", "save the table as CSV with write.csv, or as Parquet"),
    (".mzml .mzxml .fcs .cel .idat", b"", "an instrument's raw file", "export a table of samples as CSV"),
    (".zip .tar .7z .xz", b"", "an archive", "unpack it, and name the table"),
    (".ods .xlsb .numbers .json .feather .pkl .mat", b"", "in a format", "save the table as CSV or .xlsx"),
]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file. Each field is the option of `knockbench select` of that name."""

    id: str | None = None
    drop: Sequence[str] = ()
    transpose: bool = False
    header_row: int | None = None
    columns: Sequence[str] = ()
    decimal: str | None = None


def read_table(
    path: str | Path,
    how: Reading,
    notes: list[str],
    wanted: Sequence[str] = (),
    samples: Collection[str] = (),
) -> Table:
    """Read a file by its suffix, and add to `notes` what was skipped or changed.

    The names of `wanted` columns help to find the sheet and the header. Columns whose stars match known
    `samples` show that the file must be turned.
    """
    path = Path(path).expanduser()
    if declares_layout(path):
        if how.transpose or how.header_row:
            raise InputError(f"{path.name} declares its own layout; leave out --transpose and --header-row")
        with _opened(path) as plain:
            table, said = READERS[plain.suffix.lower()](plain, how.decimal), list[str]()
    else:
        grid = read_grid(path, wanted, how.decimal)
        table, said = _arranged(grid, how, wanted, samples), grid.notes
    table = table.with_unique_names(said)
    notes += [f"{path.name}: {note}" for note in said]
    return table


def declares_layout(path: str | Path) -> bool:
    """Whether a file's format says where its names and its samples are."""
    return _suffix(Path(path)) in READERS


def read_grid(path: Path, wanted: Sequence[str] = (), decimal: str | None = None) -> Grid:
    """The cells of a text file or a workbook."""
    with _opened(path) as plain:
        if _suffix(path) not in _WORKBOOKS:
            return read_text(plain, decimal)
        from knockbench.tables.formats.sheets import read_sheet

        return read_sheet(plain, wanted, decimal)


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


@contextmanager
def _opened(path: Path) -> Iterator[Path]:
    """A path that the format's library can read. The library's complaint about it becomes one line."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a table" if path.is_dir() else f"there is no file {path}")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty")
    check_size(path.name, size=path.stat().st_size)
    try:
        with pa.input_stream(path, compression="detect") as stream:
            _check_format(path, block := stream.read(1 << 16))
            if path.suffix.lower() not in _COMPRESSED or _suffix(path) not in (*READERS, *_WORKBOOKS):
                yield path
                return
            with TemporaryDirectory() as folder:
                with (plain := Path(folder, path.stem)).open("wb") as file:
                    while file.write(block):
                        check_size(path.name, size=file.tell())
                        block = stream.read(1 << 20)
                yield plain
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f'{path.name} is not in UTF-8, UTF-16 or Windows-1252; save it as "CSV UTF-8"'
        ) from None
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"cannot read {path.name}, which may be damaged: {one_line(error)}") from error


def _check_format(path: Path, head: bytes) -> None:
    if _suffix(path) == ".bed" != path.suffix.lower():
        raise InputError(f"{path.name} is compressed; unpack it beside its .bim and .fam files")
    for suffixes, start, name, advice in _FOREIGN:
        if _suffix(path) in suffixes.split() or (start and re.search(rb"(?m)^\W*?" + start, head[:200])):
            raise InputError(f"{path.name} is {name} that knockbench does not read; {advice}")


def _arranged(grid: Grid, how: Reading, wanted: Sequence[str], samples: Collection[str]) -> Table:
    if (table := turning.declared(grid, how.id, how.drop, how.columns)) is not None:
        return table
    layout = find_layout(grid, () if how.transpose else wanted, how.header_row)
    stems = list(filter(None, starred(layout.names, how.columns, grid.path.name))) if how.columns else []
    if how.transpose or sum(stem in samples for stem in stems) > len(stems) / 2:
        return turning.turned(grid, layout, how.id, how.drop, how.columns)
    return turning.upright(grid, layout)
