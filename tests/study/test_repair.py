"""A damaged store never gives other numbers, and stores from several machines join or are refused."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knockbench.cli import main
from knockbench.study.store import schema
from knockbench.study.store.database import FILE_NAME, open_store
from knockbench.study.store.provenance import identity
from knockbench.study.store.records import DONE, Result
from knockbench.study.store.repair import is_damaged, mend

WRITTEN = {r: [r, r + 1, 2 * r + 5] for r in range(400)}


def stored(folder):
    with open_store(folder, write=False) as store:
        store.accepted = {identity("[]")}
        return {replicate: lists["selected"] for replicate, lists in store.details("cell", 400).items()}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with open_store(folder) as store:
        store.add_all(
            (r, {"cell": Result(DONE, selected=each, provenance="[]")}) for r, each in WRITTEN.items()
        )
    assert mend(folder) == []
    return (folder / FILE_NAME).read_bytes()


@pytest.mark.parametrize("lost", [1, 500, 4096, 9000])
def test_a_store_that_is_cut_short_is_kept_and_its_sound_rows_recovered(sound, lost, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(sound[:-lost])
    assert "was damaged" in mend(tmp_path)[0] and not is_damaged(tmp_path / FILE_NAME)
    assert [path.read_bytes() for path in tmp_path.glob("*.damaged-*")] == [sound[:-lost]]
    assert len(stored(tmp_path)) > 250 and stored(tmp_path).items() <= WRITTEN.items()


@given(data=st.data())
def test_a_changed_byte_is_found_or_harmless(sound, tmp_path_factory, data):
    folder, content = tmp_path_factory.mktemp("changed"), bytearray(sound)
    content[data.draw(st.integers(4096, len(sound) - 1))] ^= data.draw(st.integers(1, 255))
    (folder / FILE_NAME).write_bytes(content)
    assert is_damaged(folder / FILE_NAME) or stored(folder) == WRITTEN


def test_ranges_from_two_machines_merge_into_the_whole_study(lab, capsys):
    run = ["run", "toy", "--config-dir", "own", "metrics=[pfer]"]
    for out, words in {
        "a": ["replication_range=[0,3]"],
        "b": ["replication_range=[2,4]"],
        "whole": [],
    }.items():
        assert main([*run, f"out={out}", *words]) == 0
    assert len(lab.calls("top")) == 2 * (3 + 2 + 4)
    assert main(["merge", "a", "b", "--into", "both"]) == 0
    both, whole = (
        pd.read_csv(f"{out}/results/toy/replicates.csv").drop(columns="seconds") for out in ("both", "whole")
    )
    assert len(both) == 8 and both.equals(whole) and lab.lacking("out=both") == {"top": 0}

    with closing(sqlite3.connect("b/results/store.sqlite")) as db, db:
        *row, _, _ = db.execute("SELECT * FROM results WHERE replicate = 2").fetchone()
        schema.insert(db, "results", [(*row, '{"selected":[11]}')], replace=True)
    capsys.readouterr()
    assert main(["merge", "a", "b", "--into", "refused"]) == 2
    assert "disagree on replication 2" in capsys.readouterr().err
    lab.write("toys.py", "def top(X, y, fdr, rng): return [7]\n")
    lab.run("metrics=[pfer]", "out=c", "replication_range=[3,4]")
    assert main(["merge", "a", "c", "--into", "refused"]) == 2
    assert "different versions of toys" in capsys.readouterr().err and not Path("refused").exists()
