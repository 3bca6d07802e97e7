"""The results of every study under one `out`, in an SQLite file that only drivers write.

The file uses SQLite's rollback journal, since the write-ahead log does not work on network file systems.
"""

import json
import random
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from knockbench.errors import InputError
from knockbench.study.store import encoding, schema
from knockbench.study.store.provenance import identity
from knockbench.study.store.records import DONE, FAILED, SKIPPED, Result

FILE_NAME = "store.sqlite"
_COUNTS = ("discoveries", "true_discoveries", "signals", "grouped", "set_count", "true_sets")
_ROW = np.dtype(
    [("replicate", int), ("provenance", int), ("status", object), ("message", object), ("warnings", object)]
    + [("seconds", float), ("set_credit", float)]
    + [(name, np.int32) for name in _COUNTS]
    + [("cpu_seconds", float)]  # NaN in a failure, a skip, or a result of version 0.2 or earlier
)
_WAIT_SECONDS = 600  # for another driver, which may be migrating a large store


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
        columns = ["", *(_ROW.names or ())[3:-1], "json_extract(lists, '$.cpu_seconds')"]
        rows = self._served(", ".join(columns), cell, replications)
        return np.fromiter(((*row[:2], *map(sys.intern, row[2:5]), *row[5:]) for row in rows), _ROW)

    def details(self, cell: str, replications: int) -> dict[int, dict[str, Any]]:
        """Each completed replication's `p`, and its lists of positions, ranks and signs."""
        return {replicate: lists for replicate, lists, _ in self._completed(cell, replications)}

    def with_outputs(self, cell: str, replications: int) -> Iterator[tuple[int, dict[str, Any]]]:
        """Like `details`, one at a time, with the method's own `scores` and `details` if they were kept."""
        for replicate, lists, outputs in self._completed(cell, replications):
            yield replicate, lists | (encoding.decode(outputs) if outputs else {})

    def _completed(self, cell: str, replications: int) -> Iterator[tuple[int, dict[str, Any], str]]:
        """The rows are fetched first, since an open query would keep other drivers from writing."""
        for replicate, _, status, p, text in list(self._served(", p, lists", cell, replications)):
            if status == DONE:
                stored = json.loads(text)
                lists = {name: stored.get(name, []) for name in schema.LISTS}
                yield replicate, {"p": p} | lists, stored.get("outputs", "")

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
        """Replace what a study's own metrics gave, by metric, cell and replication. NaN is not stored."""
        rows = [(study, *each) for each in values]
        forget = "DELETE FROM measures WHERE study = ? AND metric = ? AND cell = ? AND replicate = ?"
        with self.db:
            self.db.executemany(forget, [row[:-1] for row in rows])
            schema.insert(self.db, "measures", [row for row in rows if not np.isnan(row[-1])])

    def forget_stale_measures(self, study: str) -> None:
        """Drop what a study's own metrics gave on results that are no longer served."""
        accepted = ", ".join(map(str, self.accepted))
        with self.db:
            self.db.execute(
                "DELETE FROM measures WHERE study = ? AND NOT EXISTS (SELECT 1 FROM results WHERE "
                f"cell = measures.cell AND replicate = measures.replicate AND provenance IN ({accepted}))",
                (study,),
            )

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
    with store_errors(path), closing(_current(path, write)) as db:
        yield Store(db)


def _current(path: Path, write: bool) -> sqlite3.Connection:
    """A connection to the store in the present format: to a migrated copy, if it must not be written.

    Format 1 has a write-ahead log, which SQLite gives up only when no one else has the file open, and it
    does not wait for that. So each driver lets go of the file and tries again.
    """
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            return _opened(path, write)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(random.SystemRandom().uniform(0.01, 0.2))


def _opened(path: Path, write: bool) -> sqlite3.Connection:
    with ExitStack() as on_error:
        db = on_error.enter_context(closing(connect(path if write or path.exists() else ":memory:")))
        found = schema.format_of(db)
        if found > schema.FORMAT:
            raise InputError(f"{path} has format {found}, but this knockbench reads format {schema.FORMAT}")
        if found < schema.FORMAT:
            if not write:
                with closing(db) as original:
                    db = on_error.enter_context(closing(connect(":memory:")))
                    original.backup(db)
            schema.upgrade(db)
        on_error.pop_all()
        return db


def connect(path: str | Path) -> sqlite3.Connection:
    """A connection that waits for other drivers, and that the thread which commits results can use too."""
    return sqlite3.connect(path, timeout=_WAIT_SECONDS, check_same_thread=False)


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    """Report SQLite's errors in one line."""
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"cannot use {path}: {error}. Nothing that it holds was removed") from None
