import os
import signal
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from knockbench.cli import main
from knockbench.study.store.database import StoreError, open_store
from knockbench.study.store.records import DONE, Result

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
SLOW = ["method.top.pause=0.02", "replications=30"]


def running(pid):
    psutil = pytest.importorskip("psutil")
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_each_kind_of_fault_costs_only_its_own_result(lab, monkeypatch, capsys):
    errors = {
        "raise": "ZeroDivisionError: oops (toys.py, line",
        "nonsense": "must return integer positions",
        "exit": "SystemExit: 3",
        "crash": "the worker process crashed (Segmentation fault",
        "hang": "exceeded the time limit of 1 s",
    }
    words = [f"methods=[{','.join(errors)},top]", "time_limit=1", "replications=2", "name=faults"]
    assert main(["run", "toy", "--config-dir", "own", *words]) == 1
    assert "the next run tries them again" in capsys.readouterr().err
    rows, summary = (pd.read_csv(f"results/faults/{name}.csv") for name in ("replicates", "summary"))
    failed = rows.query("method == 'raise'")["error"].notna().to_numpy()
    assert 0 < failed.sum() < 4
    for method, message in errors.items():
        own = rows[rows["method"] == method]
        assert np.array_equal(own["error"].notna(), failed)
        assert all(message in error for error in own["error"][failed])
        assert own[failed][["selected", "fdp", "power"]].isna().all(axis=None)
        assert (own["selected"][~failed] == 1).all()
    assert summary.groupby("method")["failed"].sum().to_dict() == dict.fromkeys(errors, failed.sum()) | {
        "top": 0
    }
    assert (summary.query("method != 'top'")["selected"].dropna() == 1).all()  # no failure counts as empty
    assert "oops" in (lab.folder / "results/faults/report.html").read_text()

    assert lab.lacking(*words) == dict.fromkeys(errors, failed.sum()) | {"top": 0}
    monkeypatch.setenv("TOY_MENDED", "1")
    mended = lab.picks(*words)
    assert len(mended) == 6 * 4 and len(lab.calls("top")) == 4
    assert all(truth == mended[key[0], "top", *key[2:]][1] for key, (_, truth) in mended.items())


def test_a_data_set_that_cannot_be_built_is_a_failure(lab):
    result = lab.run("scenarios=[weibull_cox]", "scenario.censoring_scale=1e-30")
    assert result.failed == 8
    assert result.replicates["error"].str.startswith("cannot build the data set: there are no events").all()


def test_runs_that_are_killed_or_interrupted_add_up_to_an_uninterrupted_one(lab):
    stored = 0
    for stop, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        driver = lab.start(*SLOW, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
        lab.wait_for(lambda before=stored: lab.lacking(*SLOW)["top"] <= 60 - before - 4)
        driver.send_signal(stop)
        assert driver.wait() == status and "Traceback" not in driver.stderr.read()
        lab.wait_for(lambda: not any(map(running, set(lab.calls("top")))))
        stored = 60 - lab.lacking(*SLOW)["top"]
    begun = len(lab.calls("top"))
    resumed = lab.picks(*SLOW)
    assert stored >= 8 and len(lab.calls("top")) - begun == 60 - stored
    assert resumed == lab.picks("replications=30", "out=uninterrupted")


def test_neither_a_busy_worker_nor_its_program_outlives_a_killed_driver(lab):
    driver = lab.start("methods=[with_child,hang]", "jobs=2", "amplitudes=[0.5,1,2,3]", "replications=1")
    lab.wait_for(lambda: lab.calls("hang") and lab.calls("child"))
    driver.kill()
    lab.wait_for(lambda: not any(map(running, lab.calls("hang") + lab.calls("child"))))


def test_a_worker_that_ran_out_of_memory_is_replaced(lab):
    assert lab.run("methods=[leaky]", "replications=3").summary["completed"].tolist() == [3, 3]


def test_two_runs_in_one_folder_and_a_killed_worker_lose_nothing(lab):
    drivers = [lab.start(*SLOW, "name=both") for _ in range(2)]
    lab.wait_for(lambda: len(lab.calls("top")) > 3)
    os.kill(lab.calls("top")[-1], signal.SIGKILL)
    assert [driver.wait() for driver in drivers] == [0, 0]
    assert lab.lacking(*SLOW) == {"top": 0}
    assert pd.read_csv("results/both/replicates.csv")["fdp"].notna().sum() == 60


def test_a_full_disk_gives_one_line_and_keeps_what_was_stored(lab):
    import resource

    before = lab.picks()
    limit = (200_000, 200_000)
    driver = lab.start(
        "replications=5000", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    messages = driver.communicate()[1]
    assert driver.returncode == 1 and "Traceback" not in messages
    assert "Nothing that it holds was removed" in messages.splitlines()[-1]
    assert 0 < lab.lacking("replications=5000")["top"] < 10_000 - 8
    assert lab.picks() == before
    with closing(sqlite3.connect("results/store.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_task_that_does_not_fit_is_stored_wholly_or_not_at_all(tmp_path):
    with pytest.raises(StoreError, match="full"), open_store(tmp_path) as store:
        store.add_all([(0, {"a": Result(DONE)})])
        store.db.execute("PRAGMA max_page_count = 1")
        store.add_all([(1, {"a": Result(DONE), "b": Result(DONE, selected=list(range(10_000)))})])
    with open_store(tmp_path) as store:
        assert store.held("a", range(2)) == {0}
