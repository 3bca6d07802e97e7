"""What a task computes: the data, the method's selection, and its score."""

import math
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from knockbench.arrays import IntArray
from knockbench.config.faults import describe
from knockbench.config.names import seed_name
from knockbench.config.targets import instantiate, is_packaged, locate, strings, targets
from knockbench.contract.adapter import as_method
from knockbench.contract.results import Selection
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable, one_line
from knockbench.methods import interface
from knockbench.simulate.data import Observed, Sample, draw_design, draw_outcome
from knockbench.study.running.seeds import stream
from knockbench.study.running.stopwatch import Times, timed
from knockbench.study.scoring.score import score, signed
from knockbench.study.store.records import FAILED, NO_DATA, SKIPPED, Case, Recipe, Result

FAULTS = (Exception, SystemExit)


class Simulator:
    """Makes a study's data sets, which depend on no method. It keeps the latest covariates."""

    def __init__(self) -> None:
        self._parts: dict[str, Any] = {}
        self._latest: tuple[Any, Sample] | None = None

    def part(self, settings: dict[str, Any], seed: int) -> Any:
        """A scenario's part, built once."""
        key = repr((settings, seed))
        if key not in self._parts:
            load(settings)
            stream(seed, "part")
            self._parts[key] = instantiate(settings)
        return self._parts[key]

    def design(self, recipe: Recipe, replicate: int) -> Design:
        """A replication's covariates, as the methods get them."""
        return self.sample(recipe, replicate).design

    def sample(self, recipe: Recipe, replicate: int) -> Sample:
        """A replication's draw of the covariates."""
        wanted = (recipe.covariates, recipe.seed, replicate)
        if self._latest is None or self._latest[0] != wanted:
            self._latest = None  # free the old matrix first
            covariates = self.part(recipe.covariates, recipe.seed)
            rng = stream(recipe.seed, "covariates", seed_name(recipe.covariates["_target_"]), replicate)
            self._latest = wanted, draw_design(covariates, rng)
        return self._latest[1]

    def outcome(self, recipe: Recipe, replicate: int, case: Case) -> tuple[Outcome, IntArray, IntArray]:
        """A data set's outcome, its true columns and their signs."""
        sample = self.sample(recipe, replicate)
        signal, outcome = self.part(case.signal, recipe.seed), self.part(case.outcome, recipe.seed)
        rng = stream(recipe.seed, "outcome", case.scenario, case.amplitude, replicate)
        return draw_outcome(sample, signal, outcome, case.amplitude, rng)


def load(settings: dict[str, Any]) -> None:
    """Import a plugin's files, so that what they draw at import is the same in every worker."""
    for target in targets(settings):
        stream("import")
        with suppress(*FAULTS):  # the task itself reports what is wrong
            locate(target)


class Prepared:
    """A method, newly built, after its work on one replication's covariates that needs no outcome."""

    def __init__(self, recipe: Recipe, replicate: int, design: Design, fdr: float) -> None:
        self.recipe, self.replicate, self.fdr = recipe, replicate, fdr
        self.rng = stream(
            recipe.seed, "prepare", recipe.method, seed_name(recipe.covariates["_target_"]), replicate
        )
        self.method = as_method(instantiate(recipe.settings, "method"))
        self.selector = interface.prepare(self.method, design, fdr, self.rng)
        self.state = self.rng.bit_generator.state

    def select(self, case: Case, y: Outcome) -> Selection:
        """The method's answer for one outcome."""
        self.rng.bit_generator.state = self.state  # a plugin may have kept this generator
        own = stream(
            self.recipe.seed, "select", self.recipe.method, case.scenario, case.amplitude, self.replicate
        )
        return self.selector(y, case.fdr, own)

    def retargeted(self, found: Selection, fdr: float) -> Selection | None:
        """What the fit behind an answer selects at another target, if that needs no new fit."""
        if not self.method.targets_fdr:
            return found
        return (
            None
            if found.least_fdr is None
            else replace(found, selected=np.flatnonzero(found.least_fdr <= fdr))
        )


def skip_or_failure(error: BaseException, in_data: bool = False) -> Result:
    """The record of a skip or a failure.

    A MemoryError is raised again, since the worker must then be replaced.
    """
    if isinstance(error, MemoryError):
        raise error
    if isinstance(error, NotApplicable):
        return Result(SKIPPED, one_line(error))
    return Result(FAILED, (NO_DATA if in_data else "") + describe(error))


def warm_up_key(recipe: Recipe) -> str:
    """Recipes with one key run the same kernels, so a worker warms up only the first of them."""
    n, p = (recipe.covariates.get(size) for size in ("n", "p"))
    wide = isinstance(n, int) and isinstance(p, int) and p >= n
    outcomes = sorted({case.outcome["_target_"] for case in recipe.cases.values()})
    return repr([recipe.settings, list(strings(recipe.covariates)), wide, outcomes])


def warm_up(simulator: Simulator, recipe: Recipe) -> None:
    """Run a packaged method on a corner of the data, so that no task is charged for compiling or imports."""
    if not is_packaged(recipe.settings):
        return
    with suppress(*FAULTS), warnings.catch_warnings(action="ignore"):
        sample = simulator.sample(recipe, 0)
        n, p = sample.design.X.shape
        rows = min(n, 60) if sample.y is None else n  # a real outcome goes with all the rows
        columns = np.clip(math.ceil(60 * p / n), 12, 64)  # the shape decides which kernels run
        design = sample.design.take(np.arange(rows), np.arange(min(p, columns)))
        cases = {case.outcome["_target_"]: case for case in recipe.cases.values()}
        prepared = Prepared(recipe, 0, design, next(iter(cases.values())).fdr)
        eta = standardise(np.nan_to_num(design.X[:, :1]))[:, 0]
        for case in cases.values():
            outcome = simulator.part(case.outcome, recipe.seed)
            y = sample.y if isinstance(outcome, Observed) else outcome(eta, stream("rehearsal"))
            prepared.select(case._replace(fdr=prepared.fdr), as_outcome(y, codes=False))


class Replication:
    """One task in progress: a method on one matrix of covariates, for one case after another.

    `clock` is told the seconds that the method has used whenever it starts, and None whenever it stops.
    `kept` names the method's outputs that the results are to hold in full.
    """

    def __init__(
        self,
        simulator: Simulator,
        recipe: Recipe,
        replicate: int,
        clock: Callable[[float | None], None],
        kept: Collection[str],
    ) -> None:
        self.simulator, self.recipe, self.replicate, self.clock = simulator, recipe, replicate, clock
        self.kept = kept
        self.prepared: Prepared | Result | None = None  # a Result if the method could not be prepared
        self.fdr, self.preparing = math.nan, Times()
        self.fits: dict[str, tuple[Selection, Times]] = {}  # by data set, where one fit serves every target

    def prepare(self, fdr: float) -> Prepared | Result:
        """The method prepared for a target, or the skip or failure that came of trying."""
        reusable = isinstance(self.prepared, Prepared) and self.prepared.method.one_fit
        if self.prepared is None or not (reusable or fdr == self.fdr):
            self.prepared, self.fdr, design = None, fdr, None
            try:
                design = self.simulator.design(self.recipe, self.replicate)
                first_stage = partial(Prepared, self.recipe, self.replicate, design, fdr)
                self.prepared, self.preparing = self._timed(first_stage, Times())
            except FAULTS as error:
                self.prepared = skip_or_failure(error, in_data=design is None)
        assert self.prepared is not None
        return self.prepared

    def result(self, case: Case) -> Result:
        """The method's scored answer in one case."""
        prepared, y = self.prepare(case.fdr), None
        if isinstance(prepared, Result):
            return prepared
        try:
            y, truth, signs = self.simulator.outcome(self.recipe, self.replicate, case)
            selection, times = self._selection(prepared, case, y)
            sample = self.simulator.sample(self.recipe, self.replicate)
            result = score(selection, truth, sample.scored, times.wall, self.kept)
            return signed(result._replace(cpu_seconds=times.cpu), selection, signs, sample.design, y)
        except FAULTS as error:
            return skip_or_failure(error, in_data=y is None)

    def _selection(self, prepared: Prepared, case: Case, y: Outcome) -> tuple[Selection, Times]:
        data_set = repr(case._replace(fdr=0))
        if data_set in self.fits:
            found, times = self.fits[data_set]
            if (again := prepared.retargeted(found, case.fdr)) is not None:
                return again, times
        fit = self._timed(partial(prepared.select, case, y), self.preparing)
        if prepared.method.one_fit and "details" not in self.kept:  # details belong to one target
            self.fits[data_set] = fit
        return fit

    def _timed(self, call: Callable[[], Any], used: Times) -> tuple[Any, Times]:
        self.clock(used.wall)
        try:
            return timed(call, used)
        finally:
            self.clock(None)
