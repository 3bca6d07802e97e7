"""Joining the stores of several machines."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from knockbench.errors import InputError
from knockbench.study.store import schema
from knockbench.study.store.database import FILE_NAME, Store, open_store
from knockbench.study.store.places import rehomed
from knockbench.study.store.provenance import Source, inputs_of
from knockbench.study.store.records import DONE
from knockbench.study.store.repair import is_damaged
from knockbench.study.store.reviewing import cell_keys_of

_DECISIVE = ("replications", "precision", "tolerance", "metrics")


def joined_records(sources: Sequence[Path], into: Path) -> dict[str, dict[str, Any]]:
    """By name, the studies of some `results` folders and of the folder `into`, as a merge would record them.

    Stores that cannot be merged are refused.
    """
    folders = [*sources, into] if (into / FILE_NAME).is_file() else list(sources)
    records: dict[str, dict[str, Any]] = {}
    states: dict[tuple[str, Source], tuple[str, Path]] = {}
    answers: dict[tuple[Any, ...], tuple[int, Path]] = {}
    for folder in folders:
        if is_damaged(folder / FILE_NAME):
            raise InputError(
                f"{folder / FILE_NAME} is damaged; knockbench report {folder} recovers what is sound"
            )
        with open_store(folder, write=False) as store:
            _check_rows(store, answers, folder)
            for name, record in store.studies().items():
                record["provenances"] = _check_study(store, record, states, answers, folder)
                if folder != into:
                    record = rehomed(record, folder / name, into / name)
                records[name] = _joined(records.get(name, record), record, folder)
    return records


def merge_stores(sources: Sequence[Path], into: Path, records: dict[str, dict[str, Any]]) -> None:
    """Add the stores of some `results` folders to another's, with their `joined_records`: all or nothing."""
    with open_store(into) as target, target.db:
        for folder in (each for each in sources if each != into):
            with open_store(folder, write=False) as store:
                for table in schema.TABLES.keys() - {"studies"}:
                    rows = (row[:-1] for row in store.db.execute(f"SELECT * FROM {table}"))
                    schema.insert(target.db, table, rows, replace=table == "measures")
        studies = [(name, json.dumps(record)) for name, record in records.items()]
        schema.insert(target.db, "studies", studies, replace=True)


def _check_rows(store: Store, answers: dict[Any, tuple[int, Path]], folder: Path) -> None:
    """Refuse a result that differs from another store's with the same settings and provenance."""
    query = "SELECT cell, replicate, provenance, lists FROM results WHERE status = ?"
    for *place, lists in store.db.execute(query, (DONE,)):
        _agree(answers, tuple(place), json.loads(lists), folder, f"replication {place[1]} of one cell")


def _check_study(
    store: Store,
    record: dict[str, Any],
    states: dict[tuple[str, Source], tuple[str, Path]],
    answers: dict[Any, tuple[int, Path]],
    folder: Path,
) -> list[int]:
    """Refuse a study that ran other code than elsewhere, or gave other answers. Returns its provenances."""
    name, cells = record["name"], record["cells"]
    stored = store.provenances(cell_keys_of(record))
    store.accepted = set(stored if record["provenances"] is None else record["provenances"]) & stored.keys()
    for source, state in {each for number in store.accepted for each in inputs_of(stored[number])}:
        anywhere = source._replace(name="") if source.anchor else source
        first, other = states.setdefault((name, anywhere), (state, folder))
        if state != first:
            raise InputError(f"{other} and {folder} ran {name} with different versions of {source.name}")
    for cell in cells:
        for replicate, lists in store.details(cell["key"], cell["planned"]).items():
            what = f"{cell['method']} on {cell['scenario']}, replication {replicate}"
            _agree(answers, (name, cell["key"], replicate), lists, folder, what)
    return sorted(store.accepted)


def _agree(
    answers: dict[Any, tuple[int, Path]], place: Any, lists: dict[str, Any], folder: Path, what: str
) -> None:
    answer = hash(repr([lists.get(name, []) for name in ("selected", "truth", "sets")]))
    first, other = answers.setdefault(place, (answer, folder))
    if answer != first:
        raise InputError(f"{other} and {folder} disagree on {what}; nothing was merged")


def _joined(first: dict[str, Any], second: dict[str, Any], folder: Path) -> dict[str, Any]:
    def decisive(record: dict[str, Any]) -> list[Any]:
        return [
            *(record[key] for key in _DECISIVE),
            *((cell["key"], cell["planned"]) for cell in record["cells"]),
        ]

    if decisive(first) != decisive(second):
        raise InputError(f"the study {first['name']} has other settings in {folder}; nothing was merged")
    if sorted(first["files"].values()) != sorted(second["files"].values()):
        raise InputError(f"the study {first['name']} ran with other files in {folder}; nothing was merged")
    return first | {
        "provenances": sorted({*first["provenances"], *second["provenances"]}),
        "shards": first.get("shards") or second.get("shards"),
    }
