"""Writing files so that a fault never leaves half of one, and so that text stays text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index."""
    with replacing(path) as draft:
        inert(table).to_csv(draft, index=False, lineterminator="\n", chunksize=5000)


def inert(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a leading ' on any text that a spreadsheet would run as a formula."""
    words = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: words[name].astype(object).map(_as_text) for name in words})
    return safe.rename(columns=_as_text)


def _as_text(value: Any) -> Any:
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
