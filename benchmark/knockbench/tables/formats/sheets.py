"""A workbook -> the cells of its sheet of data."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from knockbench.errors import InputError
from knockbench.tables.formats import cells
from knockbench.tables.formats.grid import Grid, check_size

_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
# A formula whose result is empty text is marked t="str"; any other without a value was never calculated.
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_STORED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^>]*(?:/>|>[^<]*</f>)<v>([^<]+)</v>')
_BYTES_A_CELL = 150  # as calamine's cell, as a Python object and in the grid


def read_sheet(path: Path, wanted: Sequence[str], decimal: str | None) -> Grid:
    """Of the visible sheets, the largest that holds the `wanted` names."""
    uncalculated = _survey(path) if path.suffix.lower() != ".xls" else []
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [about.name for about in book.sheets_metadata if (about.typ, about.visible) == shown]

    def merit(sheet: CalamineSheet) -> tuple[int, int]:
        top = {str(cell).strip().casefold() for row in sheet.to_python(nrows=30) for cell in row}
        return sum(name.casefold() in top for name in wanted), sheet.height * sheet.width

    sheet = max((book.get_sheet_by_name(name, load_merged_cells=True) for name in names), key=merit)
    if sheet.start is None:
        raise InputError(f"{path.name} is empty")
    values = np.array(sheet.to_python(False, preserve_errors=True, empty_as_none=True), dtype=object)
    for formulas in uncalculated:  # those of the sheet that was read are all empty or 0
        places = [(int(row) - 1, column_index_from_string(letters.decode()) - 1) for letters, row in formulas]
        held = [values[i, j] for i, j in places if i < len(values) and j < values.shape[1]]
        if held and all(value in (None, 0) for value in held):
            raise InputError(
                f"{path.name} has uncalculated formulas, as in {b''.join(formulas[0]).decode()}; "
                "the workbook must be recalculated: open it in a spreadsheet program, and save it"
            )
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        values[top : bottom + 1, left : left + 1] = values[top : top + 1, left : left + 1]
    values = values[:, sheet.start[1] :]

    flat = np.array([cell.value if isinstance(cell, CellError) else cell for cell in values.flat], object)
    numbers, texts = cells.split_objects(flat)
    rows = pa.LargeListArray.from_arrays(np.arange(len(values) + 1) * values.shape[1], texts)
    grid = Grid(path, len(values), "row")
    grid.write(0, rows, cells.find_notation(rows, decimal=decimal))
    np.copyto(grid.numbers, numbers.reshape(values.shape), where=np.isnan(grid.numbers))
    if len(book.sheet_names) > 1:
        grid.notes.append(f"read the sheet {sheet.name!r}")
    return grid


def _survey(path: Path) -> list[list[tuple[bytes, bytes]]]:
    """Check each sheet's extent, which calamine allocates whole, and list its uncalculated formulas."""
    uncalculated = []
    with zipfile.ZipFile(path) as archive:
        check_size(path.name, size=sum(member.file_size for member in archive.infolist()))
        # Some programs store 0 for every formula, and ask the spreadsheet to calculate when it loads.
        books = [archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml")]
        pending = any(re.search(rb'fullCalcOnLoad="(1|true)"', book) for book in books)
        for name in archive.namelist():
            if "worksheets/" in name and (filled := _FILLED.findall(xml := archive.read(name))):
                width = max(column_index_from_string(letters.decode()) for letters, _ in filled)
                check_size(path.name, int(filled[-1][1]), width, bytes_a_cell=_BYTES_A_CELL)
                stored = _STORED.findall(xml) if pending else []
                calculated = {letters for letters, _, value in stored if value != b"0"}
                zeros = [(letters, row) for letters, row, _ in stored if letters not in calculated]
                uncalculated.append(_UNCALCULATED.findall(xml) + zeros)
    return uncalculated
