"""What version 0.1 wrote still opens, and still repeats its study."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from knockbench.config.methods import load_method
from knockbench.config.names import _RELEASED_PATHS
from knockbench.config.targets import locate

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def released(lab):
    """The released project in the working folder. Returns its selections and truths."""
    (lab.folder / "results/old").mkdir(parents=True)
    shutil.copy(RELEASED / "config.yaml", "results/old")
    shutil.copy(RELEASED / "mine.py", lab.own)
    with closing(sqlite3.connect("results/store.sqlite")) as db:
        db.executescript((RELEASED / "store.sql").read_text())
        cells = json.loads(db.execute("SELECT record FROM studies").fetchone()[0])["cells"]
        places = {cell["key"]: (cell["scenario"], cell["method"], cell["amplitude"]) for cell in cells}
        rows = db.execute("SELECT cell, replicate, selected, truth FROM results WHERE status = 'done'")
        return {(*places[cell], r): (json.loads(found), json.loads(truth)) for cell, r, found, truth in rows}


def test_a_released_config_gives_the_released_selections(lab, released):
    assert len(released) == 34
    assert lab.picks("out=again", "jobs=1", study="results/old/config.yaml") == released


def test_every_released_path_names_a_part_that_exists():
    assert all(callable(locate(short)) for short in _RELEASED_PATHS)


@pytest.mark.parametrize("module", ["knockoffs.gaussian", "covariates.gaussian.second_order"])
def test_a_long_and_a_short_name_are_one_part(lab, module):
    long = load_method("knockoff_lcd", [f"sampler._target_=knockbench.{module}.GaussianSampler"])
    assert long == load_method("knockoff_lcd") and not long.changed
    paths = ("knockbench.Autoregressive", "knockbench.simulate.covariates.Autoregressive")
    assert len({lab.plan(f"scenario.covariates._target_={path}").cells[0].key for path in paths}) == 1
