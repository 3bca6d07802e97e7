"""Running a method in settings of a space, through the runner and the store of an ordinary study."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.config.specs import Point, StudySpec
from knockbench.errors import InputError
from knockbench.search.space import Setting, Space
from knockbench.study.running.plan import Plan, make_plan
from knockbench.study.running.runner import Workers, accept_current, complete
from knockbench.study.scoring.metrics import counted_measures
from knockbench.study.store.database import Store
from knockbench.study.store.keys import Keys, digest
from knockbench.study.store.provenance import Snapshot
from knockbench.study.store.records import DONE, FAILED, Result

# What hears how many results are to come, and what hears of each task's.
Listeners = tuple[Callable[[int], None], Callable[[Iterable[Result]], None]]
Progress = Callable[[str], AbstractContextManager[Listeners]]


@dataclass(frozen=True)
class Tally:
    """A setting's stored results, one row a data set."""

    rows: np.ndarray

    @property
    def both_fdps(self) -> FloatArray:
        """The FDP of single variables and of all findings, with shape (2, rows). NaN marks no result."""
        measures = counted_measures(self.rows)
        return np.stack([measures["fdr"], measures["findings_fdr"]])

    @property
    def fdp(self) -> FloatArray:
        """The completed data sets' FDP, of the kind whose mean is higher, since a verdict judges both."""
        both = self.both_fdps[:, self.rows["status"] == DONE]
        return both[both.sum(axis=1).argmax()]


class Trials:
    """All that a search has run. `study` gives the method, the target, the seed and the runner."""

    def __init__(self, space: Space, study: StudySpec, store: Store, workers: Workers) -> None:
        self.space, self.study, self.store, self.workers = space, study, store, workers
        self.tallies: dict[Setting, Tally] = {}
        self._snapshot = Snapshot(workers.plan.folders)

    def run(self, more: Mapping[Setting, int], listeners: Listeners) -> None:
        """Give each setting so many further data sets. Those that the store holds are not computed again."""
        counts = {setting: self.count(setting) + each for setting, each in more.items()}
        if not counts:
            return
        plan = self._plan(counts)
        accept_current(plan, self.store, self._snapshot)
        if changed := complete(plan, self.store, self._snapshot, *listeners, self.workers):
            raise InputError(f"{', '.join(changed)} changed during the search; run it again")
        for setting, cell in zip(counts, plan.cells, strict=True):
            self.tallies[setting] = Tally(self.store.results(cell.key, cell.replications))

    def count(self, setting: Setting) -> int:
        """How many data sets a setting has had."""
        return len(self.tallies[setting].rows) if setting in self.tallies else 0

    def seconds(self, settings: Iterable[Setting]) -> FloatArray:
        """The method's time on each data set of some settings. A failure counts as the time limit, if any."""
        rows = np.concatenate([self.tallies[setting].rows for setting in settings])
        return np.where(rows["status"] == FAILED, self.study.time_limit or 0, rows["seconds"])

    def _plan(self, counts: Mapping[Setting, int]) -> Plan:
        """A cell for each setting, with a seed of its own that no study has, the confirmation included."""
        first, keys = self.study.points[0], Keys()
        points: list[Point] = []
        planned = {}
        for setting, count in counts.items():
            scenario = replace(self.space.scenario(setting), name=str(len(points)))
            seed = int(digest("search", first.seed, keys.of(scenario), scenario.amplitudes)[:15], 16)
            points.append(replace(first, seed=seed, scenarios=[scenario]))
            planned[scenario.name, first.methods[0].name] = count
        most = max(counts.values())
        sized = {"replications": most, "replication_range": range(most), "precision": None, "metrics": []}
        return make_plan(replace(self.study, points=points, planned=planned, **sized))  # type: ignore[arg-type]
