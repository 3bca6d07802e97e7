"""Shards and ranges from several machines join into the whole study, or are refused."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from knockbench.cli import main
from knockbench.study.store import schema

pytestmark = pytest.mark.usefixtures("no_pictures")
HITS = "def hits(selected, truth): return len(set(selected) & set(truth))\n"


def replicates(out):
    return pd.read_csv(f"{out}/results/toy/replicates.csv").filter(regex="^(?!.*seconds)")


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
    assert len(replicates("both")) == 8 and replicates("both").equals(replicates("whole"))
    assert lab.lacking("out=both") == {"top": 0}

    capsys.readouterr()
    assert main(["merge", "a", "typo", "--into", "refused"]) == 2
    assert "typo holds no stored results" in capsys.readouterr().err
    with closing(sqlite3.connect("b/results/store.sqlite")) as db, db:
        *row, _, _ = db.execute("SELECT * FROM results WHERE replicate = 2").fetchone()
        schema.insert(db, "results", [(*row, '{"selected":[11]}')], replace=True)
    assert main(["merge", "a", "b", "--into", "refused"]) == 2
    assert "disagree on replication 2" in capsys.readouterr().err
    lab.write("toys.py", "def top(X, y, fdr, rng): return [7]\n")
    lab.run("metrics=[pfer]", "out=c", "replication_range=[3,4]")
    assert main(["merge", "a", "c", "--into", "refused"]) == 2
    assert "different versions of toys" in capsys.readouterr().err and not Path("refused").exists()


def test_merge_names_the_missing_shards_until_they_add_up_to_the_whole_study(lab, capsys):
    lab.write("measures.py", HITS)
    methods = "methods=[top,{method:staged,replications:3}]"
    words = [methods, "name=toy", "replications=8", "metrics=[{_target_:measures.hits}]"]
    assert main(["run", "toy", "--config-dir", "own", *words, "shard=2/6", "out=shards/2"]) == 0
    assert "toy, shard 2 of 6:" in capsys.readouterr().out and set(replicates("shards/2")["replicate"]) == {
        1,
        7,
    }
    lab.run(*words, "shard=6/6", "out=shards/6")
    folders = [f"shards/{shard}" for shard in range(1, 7)]
    assert main(["merge", *folders, "--into", "."]) == 0
    assert "Shards 1,3-5 of 6 are missing" in capsys.readouterr().err
    assert "Shards 1,3-5 of 6 are missing" in Path("results/toy/report.html").read_text()

    for shard in (1, 3, 4, 5):
        lab.run(*words, f"shard={shard}/6", f"out=shards/{shard}")
    assert main(["merge", *folders, "--into", "."]) == 0
    assert capsys.readouterr().err == ""  # the plugins are found from the new folder too
    assert len(lab.calls("top")) == 2 * 8
    merged = replicates(".")
    assert main(["run", "results/toy", "out=whole", "jobs=1"]) == 0
    assert merged["hits"].notna().all() and merged.equals(replicates("whole"))

    lab.write("measures.py", HITS.replace("return", "return 2 *"))
    lab.run(*words, "shard=1/6", "out=shards/1")
    assert main(["merge", *folders, "--into", "refused"]) == 2
    assert "ran with other files" in capsys.readouterr().err


def test_a_copy_of_another_machines_results_keeps_its_paths(lab, capsys):
    lab.run("shard=1/1")
    shutil.move("results", "copied/results")
    assert main(["merge", "copied", "--into", "."]) == 0
    assert capsys.readouterr().err == "" and "- ../../own" in Path("results/toy/config.yaml").read_text()


def test_shards_can_share_one_store_and_there_can_be_more_than_replications(lab, capsys):
    lab.write("measures.py", HITS)
    lab.write(
        "late.py", "def method(X, y, fdr, rng):\n    if y[0] > 0: import fractions, toys\n    return [0]"
    )
    words = ["methods=[{name:late,_target_:late.method}]", "name=toy", "metrics=[{_target_:measures.hits}]"]
    drivers = [lab.start(*words, f"shard={shard}/5") for shard in (1, 2)]
    assert [driver.wait() for driver in drivers] == [0, 0]
    lab.run(*words, "shard=4/5")
    assert main(["report", "."]) == 0 and "Shard 3 of 5 is missing" in capsys.readouterr().err
    for shard in (5, 3):
        assert main(["run", "toy", "--config-dir", "own", *words, f"shard={shard}/5"]) == 0
        assert ("missing" in capsys.readouterr().err) == (shard == 5)
    assert replicates(".")["hits"].notna().sum() == 8
