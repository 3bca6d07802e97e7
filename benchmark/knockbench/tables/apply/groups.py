"""A file that assigns variables to groups."""

import re
from collections.abc import Sequence
from pathlib import Path

from knockbench.errors import InputError
from knockbench.tables.formats.files import read_grid
from knockbench.tables.formats.grid import COMMENT_MARKS
from knockbench.tables.names import counted, fold, quoted

_GROUP_NAME = re.compile(r"group|cluster|pathway|module|set|block", re.IGNORECASE)


def read_groups(path: str | Path, names: Sequence[str], notes: list[str]) -> list[str | None]:
    """Each variable's group, or None, from a column of variables and one of groups. A header is optional."""
    path = Path(path).expanduser()
    grid = read_grid(path)
    rows = [grid.line(i) for i in range(len(grid.lengths))]
    places = {fold(name): j for j, name in enumerate(names)} | {name: j for j, name in enumerate(names)}
    rows = [row for row in rows if any(row) and (row[0] in places or not row[0].startswith(COMMENT_MARKS))]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    found = [[places.get(row[k], places.get(fold(row[k]))) for row in rows] for k in range(width)]
    key = max(range(width), key=lambda k: len(set(found[k]) - {None}), default=0)
    listed = [i for i in range(len(rows)) if found[key][i] is not None]
    others = [k for k in range(width) if k != key and any(rows[i][k] for i in listed)]
    if not others:
        raise InputError(
            f"{path.name} must have a column of variables, such as {names[0]!r}, and one of their groups"
        )
    header = rows[listed[0] - 1] if listed[0] else [""] * width
    if header[0] == "" or len(others) > 1:
        others = (
            [k for k in others if _GROUP_NAME.search(header[k])] or [k for k in others if k > key] or others
        )
    if len(others) > 1:
        raise InputError(f"{path.name} has several columns that could hold the groups; call one 'group'")

    labels: dict[int | None, str] = {}
    spellings: dict[str, str] = {}
    for i in listed:
        typed = re.sub(r"^(\d+)[.,]0+$", r"\1", rows[i][others[0]])
        if fold(typed) in ("", "na", "n/a", "nan", "#n/a"):
            continue
        label = spellings.setdefault(fold(typed), typed)
        if labels.setdefault(found[key][i], label) != label:
            raise InputError(f"{path.name} puts {rows[i][key]!r} in two groups; groups must not overlap")
    groups, alone = counted(len(set(labels.values())), "group"), len(names) - len(labels)
    notes.append(f"{path.name} puts {counted(len(labels), 'variable')} in {groups}; {alone:,} stand alone")
    if unknown := [rows[i][key] for i in range(listed[0], len(rows)) if found[key][i] is None]:
        notes.append(
            f"{path.name} lists {counted(len(unknown), 'name')} that no variable has: {quoted(unknown)}"
        )
    return [labels.get(j) for j in range(len(names))]
