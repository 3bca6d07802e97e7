"""The store's tables, and the migration from format 1. Every row ends in a checksum of the rest."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from knockbench.config.specs import FIGURE, TABLE
from knockbench.study.store.provenance import PACKAGE, UNKNOWN, Source, as_text, identity
from knockbench.study.store.records import FAILED, Result

FORMAT = 2
TABLES = {
    "studies": "name TEXT UNIQUE, record TEXT",
    "provenances": "number INTEGER UNIQUE, inputs TEXT",
    "results": """cell TEXT, replicate INTEGER, provenance INTEGER, status TEXT, message TEXT, warnings TEXT,
        seconds REAL, set_credit REAL, discoveries INTEGER, true_discoveries INTEGER, signals INTEGER,
        grouped INTEGER, set_count INTEGER, true_sets INTEGER, p INTEGER, lists TEXT""",
    "measures": "study TEXT, metric TEXT, cell TEXT, replicate INTEGER, value REAL",
}
_UNIQUE = {"results": "cell, replicate, provenance", "measures": "study, metric, cell, replicate"}
# The column `lists` is a JSON object with these, and with `cpu_seconds` and `outputs`. Any can be absent.
LISTS = ("selected", "truth", "sets", "ranking", "ranks", "signs", "true_signs")
FORMAT_1_TABLES = ("studies", "versions", "results")

Row = tuple[Any, ...]


def format_of(db: sqlite3.Connection) -> int:
    """A store's format, which is 0 while it is empty."""
    return db.execute("PRAGMA user_version").fetchone()[0]


def checksum(row: Row) -> int:
    """The number that ends a row with these values."""
    return zlib.crc32(ascii(row).encode())


def insert(db: sqlite3.Connection, table: str, rows: Iterable[Row], replace: bool = False) -> None:
    """Add rows with their checksums. One that is there already stays, unless `replace`."""
    marks = ", ".join("?" for _ in TABLES[table].split(","))
    statement = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO {table} VALUES ({marks}, ?)"
    db.executemany(statement, ((*row, checksum(row)) for row in rows))


def result_row(cell: str, replicate: int, result: Result) -> Row:
    """A result with the types that SQLite gives back."""
    lists = {name: getattr(result, name) for name in (*LISTS, "outputs") if getattr(result, name)}
    if result.cpu_seconds is not None:
        lists["cpu_seconds"] = result.cpu_seconds
    counts = result.discoveries, result.true_discoveries, result.signals, int(result.grouped)
    return (
        *(cell, replicate, identity(result.provenance), result.status, result.message, result.warnings),
        *(float(result.seconds), float(result.set_credit), *counts, result.set_count, result.true_sets),
        *(result.p, json.dumps(lists, separators=(",", ":"))),
    )


def upgrade(db: sqlite3.Connection) -> None:
    """Bring an empty store, or one of format 1, to the present format: wholly or not at all."""
    db.execute("PRAGMA journal_mode = DELETE")
    with db:
        db.execute("BEGIN EXCLUSIVE")
        found = format_of(db)  # another driver may have come first
        if found == FORMAT:
            return
        for table in FORMAT_1_TABLES if found else ():
            db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        for table, columns in TABLES.items():
            unique = f", UNIQUE ({_UNIQUE[table]})" if table in _UNIQUE else ""
            db.execute(f"CREATE TABLE {table} ({columns}, checksum INTEGER{unique})")
        if found:
            old = {table: db.execute(f"SELECT * FROM old_{table}") for table in FORMAT_1_TABLES}
            for table, rows in from_format_1(old):
                insert(db, table, rows)
            for table in FORMAT_1_TABLES:
                db.execute(f"DROP TABLE old_{table}")
        db.execute(f"PRAGMA user_version = {FORMAT}")


def from_format_1(old: Mapping[str, Iterable[Row]]) -> Iterator[tuple[str, Iterable[Row]]]:
    """Each table's rows, from those of format 1. That kept the libraries' versions, but not what ran."""
    code = Source(UNKNOWN, "knockbench itself"), "0.1"
    provenances = {
        number: as_text([code, *((Source(PACKAGE, name), at) for name, at in json.loads(libraries).items())])
        for number, libraries in [*old["versions"], (None, "{}")]
    }

    def result(row: Row) -> Row:
        cell, replicate, *fields, selected, truth, versions = row
        stored = Result(*fields)._replace(selected=json.loads(selected), truth=json.loads(truth))
        provenance = "" if stored.status == FAILED else provenances.get(versions, provenances[None])
        return result_row(cell, replicate, stored._replace(provenance=provenance))

    def study(name: str, text: str) -> Row:
        record = json.loads(text)
        record["cells"] = [
            cell | {"twin": None, "planned": record["replications"]} for cell in record["cells"]
        ]
        record |= {"precision": None, "metrics": [], "figure": FIGURE | record["figure"], "table": TABLE}
        record |= {"math_labels": {"method": {}, "scenario": {}}, "folders": [], "files": {}}
        return name, json.dumps(record | {"provenances": [identity(text) for text in provenances.values()]})

    yield "provenances", [(identity(text), text) for text in provenances.values()]
    yield "studies", [study(*row) for row in old["studies"]]
    yield "results", map(result, old["results"])
