import os
import re
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.cli import main
from knockbench.study.store.database import StoreError, open_store
from knockbench.study.store.records import DONE, Result

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals"),
    pytest.mark.usefixtures("no_pictures"),
]
SLOW = ["method.top.pause=0.02", "replications=30"]


def running(pid):
    psutil = pytest.importorskip("psutil")
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def count_stored():
    with open_store(Path("results"), write=False) as store:
        return store.db.execute("SELECT count(*) FROM results").fetchone()[0]


def line_of(text):
    lines = Path(__file__).with_name("toys.py").read_text().splitlines()
    return f"(toys.py, line {1 + [text in line for line in lines].index(True)})"


def test_each_kind_of_fault_costs_only_its_own_result(lab, monkeypatch, capsys):
    errors = {
        "raise": f"ZeroDivisionError: oops {line_of('ZeroDivisionError')}",
        "nonsense": "must return integer positions",
        "exit": f"SystemExit: 3 {line_of('sys.exit(3)')}",
        "crash": f"the worker process crashed ({signal.strsignal(signal.SIGSEGV)}) {line_of('SIGSEGV')}",
        "hang": f"exceeded the time limit of 0.5 s {line_of('10**13')}",
    }
    words = [f"methods=[{','.join(errors)},top]", "time_limit=0.5", "replications=2", "name=faults"]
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


def test_an_error_names_the_users_line_and_the_call_that_replays_it(lab, capsys):
    source = "import numpy as np\n\ndef solve(X):\n    return np.linalg.inv(X)\n\n"
    lab.write(
        "mine.py",
        source + "def method(X, y, fdr, rng):\n    return solve(X) if y[0] > 1 and fdr > 0.1 else []",
    )
    lab.write("method/mine.yaml", {"_target_": "mine.method"})
    assert main(["run", "toy", "--config-dir", "own", "methods=[top,mine]", "fdr=0.1,0.2", "name=a b"]) == 1
    printed = capsys.readouterr().err
    assert re.search(r"mine failed \d times?: LinAlgError: .* \(mine.py, line 4\)", printed)
    failed = pd.read_csv("results/a b/replicates.csv").dropna(subset="error").iloc[0]
    assert f"First in replication {failed['replicate']} of ar1_linear" in printed
    again = eval(re.search(r"kb\.replay\(.*\)", printed)[0], {"kb": kb})
    assert isinstance(again.errors["mine"], np.linalg.LinAlgError) and not again.selections
    assert "line 4, in solve" in repr(again)
    with pytest.raises(kb.InputError, match="cells 0 to 7"):
        kb.replay("results/a b", cell=8)


def test_a_data_set_that_cannot_be_built_is_a_failure(lab):
    result = lab.run("scenarios=[weibull_cox]", "scenario.censoring_scale=1e-30")
    assert result.failed == 8
    assert result.replicates["error"].str.startswith("cannot build the data set: there are no events").all()


def test_runs_that_are_killed_or_interrupted_add_up_to_an_uninterrupted_one(lab):
    stored = 0
    for stop, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        driver = lab.start(*SLOW)
        lab.wait_for(lambda before=stored: count_stored() >= before + 4)
        os.kill(driver.pid, stop)
        assert driver.wait() == status and "Traceback" not in driver.log.read_text()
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
    limit = (100_000, 100_000)
    driver = lab.start("replications=5000", before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert driver.wait() == 1 and "Traceback" not in (messages := driver.log.read_text())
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
