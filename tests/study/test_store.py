import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import knockbench as kb
from knockbench.study.store.database import StoreError, open_store
from knockbench.study.store.provenance import identity
from knockbench.study.store.records import DONE, FAILED, Result


def test_a_newer_or_foreign_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "store.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 3")
    for error, message in ((kb.InputError, "has format 3"), (StoreError, "not a database")):
        before = path.read_bytes()
        with pytest.raises(error, match=message), open_store(tmp_path):
            pass
        assert path.read_bytes() == before
        path.write_text("something else " * 100)


def test_only_a_failure_is_ever_replaced(tmp_path):
    with open_store(tmp_path) as store:
        store.accepted = {identity("[]")}
        for status, selected in ((FAILED, []), (DONE, [1]), (FAILED, []), (DONE, [2])):
            result = Result(status, selected=selected, provenance="[]" if selected else "")
            store.add_all([(0, {"cell": result})])
        assert store.details("cell", 1)[0]["selected"] == [1]


def test_a_table_counts_by_its_content_and_not_its_place(lab, rng):
    def key(name, table):
        table.to_csv(name, index=False)
        return lab.plan("scenarios=[table]", f"scenario.path={name}").cells[0].key

    table = pd.DataFrame(rng.normal(size=(40, 12))).add_prefix("x")
    assert key("a.csv", table) == key("b.csv", table) != key("b.csv", 2 * table)
