import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from knockbench.api.studies import still_missing
from knockbench.config.studies import load_study
from knockbench.report.studies.outputs import StudyResult
from knockbench.study.running.description import check_plan
from knockbench.study.running.plan import make_plan
from knockbench.study.running.runner import accept_current, complete
from knockbench.study.scoring.own_measures import keep_own_measures
from knockbench.study.scoring.summary import summarise
from knockbench.study.store.database import open_store

TOYS = ["top", "from_global", "vandal", "choosy", "oracle", "threads", "Staged", "correlations", "adjusted"]
TOYS += ["fussy", "leaky", "with_child"]
STUDY = {
    "scenarios": ["ar1_linear"],
    "scenario": {"n": 30, "p": 12, "k": 3},
    "amplitudes": [0.5, 1.0],
    "methods": ["top"],
    "replications": 4,
    "jobs": 1,
}


class Lab:
    """A user's folder, with toy plugins and a small study called `toy`."""

    def __init__(self, folder):
        self.folder, self.own, self.started = folder, folder / "own", []
        self.write("study/toy.yaml", STUDY)
        shutil.copy(Path(__file__).with_name("toys.py"), self.own)
        for name in TOYS:
            self.write(f"method/{name.lower()}.yaml", {"_target_": f"toys.{name}"})
        for how in ("raise", "nonsense", "exit", "crash", "hang"):
            self.write(f"method/{how}.yaml", {"_target_": "toys.faulty", "how": how})

    def write(self, name, content):
        path = self.own / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    def plan(self, *overrides, study="toy"):
        return make_plan(load_study(study, overrides, self.own))

    def run(self, *overrides, study="toy"):
        """A run without its report."""
        plan = self.plan(*overrides, study=study)
        record, results = check_plan(plan), plan.study.out / "results"
        with open_store(results) as store:
            changed = complete(plan, store, accept_current(plan, store))
            store.record(record := record | {"provenances": sorted(store.accepted)})
            keep_own_measures(plan, store)
            return StudyResult(**vars(summarise(store, record, results, changed)))

    def picks(self, *overrides, method=None, study="toy"):
        """The selections of a run, by scenario, method, amplitude and replication."""
        rows = self.run(*overrides, study=study).selections().itertuples()
        found = {(r.scenario, r.method, r.amplitude, r.replicate): (r.selected, r.truth) for r in rows}
        return {key: value for key, value in found.items() if method in (None, key[1])}

    def lacking(self, *overrides, study="toy"):
        """How many results of each method a run would compute."""
        plan = self.plan(*overrides, study=study)
        missing, counts = still_missing(plan), {}
        for cell in plan.cells:
            counts[cell.method.name] = counts.get(cell.method.name, 0) + len(missing[cell.key])
        return counts

    def calls(self, what):
        """The process of each call that a toy has noted."""
        lines = (self.folder / "log").read_text().splitlines()
        return [int(line.split()[1]) for line in lines if line.startswith(f"{what} ")]

    def start(self, *words, **options):
        """The command line, in a process of its own."""
        main = "import sys; from knockbench.cli import main; sys.exit(main())"
        command = [sys.executable, "-c", main, "run", "toy", "--config-dir", self.own, *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, **pipes, **options))
        return self.started[-1]

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    (tmp_path / "log").touch()
    lab = Lab(tmp_path)
    yield lab
    for process in lab.started:
        process.kill()
        process.__exit__(None, None, None)
