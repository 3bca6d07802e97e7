"""What is stored of a method's own output, and of its time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import knockbench as kb
from knockbench.data.design import Design
from knockbench.study.scoring.score import score
from knockbench.study.store.database import open_store
from knockbench.study.store.encoding import decode, encode

OWN = """
import numpy as np
import knockbench as kb

def method(X, y, fdr, rng):
    least = rng.uniform(size=X.shape[1])
    known = {"least_fdr": least, "p_values": least, "threshold": 2 * fdr}
    return kb.Selection(least <= fdr, y @ X, {"target": fdr}, **known)
method.one_fit = True

def last(ranking):
    ranking[:-1] = 0
    return ranking[-1]
def worst(scores, ranking): return np.argmin(scores) + 1000 * len(set(ranking))
def null_p(details, truth): return np.delete(details["p_values"], truth).mean()
def cut(details): return details["threshold"] + details["target"]
"""
TIMED = """
import subprocess, sys, time
BURN = "import time\\nstart = time.process_time()\\nwhile time.process_time() < start + 0.1: pass"
SERVE = f"import sys\\nfor line in sys.stdin: exec({BURN!r}); print(flush=True)"
STANDING = []
def sleeps(X, y, fdr, rng): return time.sleep(0.1) or []
def burns(X, y, fdr, rng): return exec(BURN) or []
def runs(X, y, fdr, rng): return subprocess.call([sys.executable, "-S", "-c", BURN]) or []
def asks(X, y, fdr, rng):
    if not STANDING:
        STANDING.append(subprocess.Popen([sys.executable, "-S", "-c", SERVE], stdin=-1, stdout=-1, bufsize=0))
    STANDING[0].stdin.write(b"\\n")
    return STANDING[0].stdout.readline() and []
"""


def test_a_metric_reads_the_whole_ranking_the_scores_and_the_details(lab):
    lab.write("own.py", OWN)
    words = ["methods=[{name:own,_target_:own.method}]", "scenario.p=150", "amplitudes=[1]", "replications=2"]
    metrics = (
        "metrics=["
        + ",".join(f"{{_target_:own.{name}}}" for name in ("last", "worst", "null_p", "cut"))
        + "]"
    )
    assert lab.run(*words, "fdr=0.1,0.3").selections()["ranking"].map(len).tolist() == [100] * 4
    assert lab.lacking(*words, "fdr=0.1,0.3", metrics) == {"own": 4}
    rows = lab.run(*words, "fdr=0.1,0.3", metrics).replicates
    assert lab.lacking(*words, "fdr=0.1,0.3", metrics) == lab.lacking(*words, "fdr=0.1,0.3") == {"own": 0}
    for row in rows.itertuples():
        again = kb.replay("toy", [*words, f"fdr={row.target_fdr}"], lab.own, replicate=row.replicate)
        worst = np.argmin(again.y @ again.X)
        assert (row.last, row.worst, row.cut) == (worst, 150_000 + worst, pytest.approx(3 * row.target_fdr))
        assert row.null_p == np.delete(again.selections["own"].p_values, again.truth).mean()


def test_a_ranking_that_was_stored_whole_is_not_computed_again(lab):
    lab.write("own.py", OWN)
    lab.run("methods=[correlations]")
    assert lab.lacking("methods=[correlations]", "metrics=[{_target_:own.last}]") == {"correlations": 0}


def test_cpu_time_counts_a_methods_programs_and_not_its_waiting(lab):
    lab.write("timed.py", TIMED)
    methods = ",".join(f"{{_target_:timed.{name}}}" for name in ("sleeps", "burns", "runs", "asks"))
    result = lab.run(f"methods=[{methods}]", "amplitudes=[1]", "replications=2")
    with open_store(result.folder.parent) as store:
        store.accepted = set(result.record["provenances"])
        sleeps, *others = (store.results(cell["key"], 2) for cell in result.record["cells"])
    assert sleeps["seconds"].min() >= 0.1 and 0 < sleeps["cpu_seconds"].max() < 0.05
    for rows in others:  # the system counts a program's time in hundredths of a second
        assert rows["cpu_seconds"].min() >= 0.08 and (rows["cpu_seconds"] <= rows["seconds"] + 0.04).all()


KEYS = st.integers() | st.text(max_size=3) | st.tuples(st.integers(), st.booleans())
LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sets(KEYS, max_size=2)
)
LEAVES |= arrays.arrays(st.sampled_from([bool, np.int8, np.float32, float]), arrays.array_shapes(min_side=0))


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=5))
def test_details_come_back_as_they_were(value):
    np.testing.assert_equal(decode(encode({"array": value})), {"array": value})


def test_what_is_no_plain_value_is_converted_or_named():
    with pytest.warns(UserWarning, match="of type object"):
        back = decode(
            encode({"fit": object(), "series": pd.Series([1.5]), "count": np.int64(3), "pair": (1, "a")})
        )
    np.testing.assert_equal(back, {"fit": None, "series": np.array([1.5]), "count": 3, "pair": [1, "a"]})


def test_a_result_says_which_groups_it_was_scored_by():
    def grouped(labels):
        return score(kb.Selection(np.array([0]), groups=labels), np.array([0]), Design(np.eye(4)), 0).grouped

    first, relabelled, other = (
        grouped(np.array(each)) for each in ([0, 0, 1, 2], [7, 7, 3, 5], [0, 1, 1, 2])
    )
    assert grouped(None) == 0 < first == relabelled != other
