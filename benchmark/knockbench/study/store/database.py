"""The results of every study under one `out`, in an SQLite file that only drivers write.

The file uses SQLite's rollback journal, since the write-ahead log does not work on network file systems.
"""

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from knockbench.errors import InputError
from knockbench.study.store import schema
from knockbench.study.store.provenance import identity
from knockbench.study.store.records import DONE, FAILED, SKIPPED, Result

FILE_NAME = "store.sqlite"
_COUNTS = ("discoveries", "true_discoveries", "signals", "grouped", "set_count", "true_sets")
_ROW = np.dtype(
    [("replicate", int), ("provenance", int), ("status", object), ("message", object), ("warnings", object)]
    + [("seconds", float), ("set_credit", float)]
    + [(name, np.int32) for name in _COUNTS]
)


class StoreError(OSError):
    """The store cannot be read or written, as when the disk is full."""


class Store:
    """Results by cell, replication and provenance. Only a failure or a skip is ever replaced.

    It serves the results whose provenance is among `accepted`, and the failures, which have none.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self.accepted: set[int] = set()
        self._filed: set[str] = {""}

    def add_all(self, finished: Iterable[tuple[int, Mapping[str, Result]]]) -> None:
        """Store each replication's result in each cell: all or none."""
        flat = [(cell, replicate, result) for replicate, each in finished for cell, result in each.items()]
        new = {result.provenance for *_, result in flat} - self._filed
        with self.db:
            schema.insert(self.db, "provenances", [(identity(text), text) for text in new])
            self.db.executemany(
                f"DELETE FROM results WHERE cell = ? AND replicate = ? AND status = '{FAILED}'",
                [place[:2] for place in flat],
            )
            schema.insert(self.db, "results", [schema.result_row(*each) for each in flat])
        self._filed |= new

    def held(self, cell: str, replications: range) -> set[int]:
        """Those of some replications that have a result other than a failure."""
        rows = self._served("", cell, replications.stop)
        return {replicate for replicate, _, status in rows if status != FAILED and replicate in replications}

    def results(self, cell: str, replications: int) -> np.ndarray:
        """A cell's results without their positions, as a structured array in order of replication."""
        rows = self._served(", ".join(["", *(_ROW.names or ())[3:]]), cell, replications)
        return np.fromiter(((*row[:2], *map(sys.intern, row[2:5]), *row[5:]) for row in rows), _ROW)

    def details(self, cell: str, replications: int) -> dict[int, dict[str, Any]]:
        """Each completed replication's `p`, and its lists of positions, ranks and signs."""
        rows = self._served(", p, lists", cell, replications)
        return {
            replicate: {"p": p} | {name: [] for name in schema.LISTS} | json.loads(lists)
            for replicate, _, status, p, lists in rows
            if status == DONE
        }

    def first_skip(self, cell: str) -> tuple[int, str] | None:
        """A cell's first skipped replication, with the reason."""
        rows = self._served(", message", cell, sys.maxsize)
        return next(((replicate, why) for replicate, _, status, why in rows if status == SKIPPED), None)

    def forget_skips(self, cell: str) -> None:
        """Have a cell's skipped replications computed again."""
        with self.db:
            self.db.execute("DELETE FROM results WHERE cell = ? AND status = ?", (cell, SKIPPED))

    def provenances(self, cells: Iterable[str]) -> dict[int, str]:
        """Every provenance that a result of these cells has, accepted or not, by its number."""
        query = "SELECT DISTINCT provenance FROM results WHERE cell = ?"
        used = {number for cell in cells for (number,) in self.db.execute(query, (cell,))}
        return {n: text for n, text in self.db.execute("SELECT number, inputs FROM provenances") if n in used}

    def record(self, study: Mapping[str, Any]) -> None:
        """Note which cells make up a study."""
        with self.db:
            schema.insert(self.db, "studies", [(study["name"], json.dumps(study))], replace=True)

    def studies(self) -> dict[str, dict[str, Any]]:
        """The recorded studies, by name."""
        return {name: json.loads(text) for name, text in self.db.execute("SELECT name, record FROM studies")}

    def keep_measures(self, study: str, values: Iterable[tuple[str, str, int, float]]) -> None:
        """Replace what a study's own metrics gave, by metric, cell and replication."""
        rows = [(study, *each) for each in values if not np.isnan(each[-1])]
        with self.db:
            self.db.execute("DELETE FROM measures WHERE study = ?", (study,))
            schema.insert(self.db, "measures", rows)

    def measures(self, study: str, metric: str, cell: str) -> dict[int, float]:
        """What one of a study's own metrics gave in a cell, by replication."""
        query = "SELECT replicate, value FROM measures WHERE study = ? AND metric = ? AND cell = ?"
        return dict(self.db.execute(query, (study, metric, cell)))

    def _served(self, columns: str, cell: str, replications: int) -> Iterator[tuple[Any, ...]]:
        """One row a replication, a result before a failure, with further `columns` after its status."""
        rows = self.db.execute(
            f"SELECT replicate, provenance, status{columns} FROM results WHERE cell = ? AND replicate < ? "
            f"ORDER BY replicate, status = '{FAILED}', status",
            (cell, replications),
        )
        accepted = (row for row in rows if not row[1] or row[1] in self.accepted)
        return (next(same) for _, same in groupby(accepted, key=lambda row: row[0]))


@contextmanager
def open_store(results: Path, write: bool = True) -> Iterator[Store]:
    """The store in a `results` folder.

    Without `write`, nothing changes on disk, and an absent store is empty.
    """
    path = results / FILE_NAME
    if write:
        results.mkdir(parents=True, exist_ok=True)
    with store_errors(path), closing(connect(path if write or path.exists() else ":memory:")) as db:
        found = schema.format_of(db)
        if found > schema.FORMAT:
            raise InputError(f"{path} has format {found}, but this knockbench reads format {schema.FORMAT}")
        with closing(db if write or found == schema.FORMAT else _copy(db)) as current:
            if found != schema.FORMAT:
                schema.upgrade(current)
            yield Store(current)


def connect(path: str | Path) -> sqlite3.Connection:
    """A connection that waits for other drivers, and that the thread which commits results can use too."""
    return sqlite3.connect(path, timeout=120, check_same_thread=False)


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    """Report SQLite's errors in one line."""
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"cannot use {path}: {error}. Nothing that it holds was removed") from None


def _copy(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = connect(":memory:")
    db.backup(copy)
    return copy
