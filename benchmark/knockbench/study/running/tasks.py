"""What a task computes: the data, the method's selection, and its score."""

import math
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from knockbench.arrays import IntArray
from knockbench.config.names import seed_name
from knockbench.config.targets import instantiate, is_packaged, locate, targets
from knockbench.contract.adapter import as_method
from knockbench.contract.results import Selection
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, NotApplicable, one_line
from knockbench.methods import interface
from knockbench.simulate.data import Sample, draw_design, draw_outcome
from knockbench.study.running.seeds import stream
from knockbench.study.scoring.score import score, signed
from knockbench.study.store.records import FAILED, SKIPPED, Case, Recipe, Result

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
        return self._sample(recipe, replicate).design

    def _sample(self, recipe: Recipe, replicate: int) -> Sample:
        wanted = (recipe.covariates, recipe.seed, replicate)
        if self._latest is None or self._latest[0] != wanted:
            self._latest = None  # free the old matrix first
            covariates = self.part(recipe.covariates, recipe.seed)
            rng = stream(recipe.seed, "covariates", seed_name(recipe.covariates["_target_"]), replicate)
            self._latest = wanted, draw_design(covariates, rng)
        return self._latest[1]

    def outcome(self, recipe: Recipe, replicate: int, case: Case) -> tuple[Outcome, IntArray, IntArray]:
        """A data set's outcome, its true columns and their signs."""
        sample = self._sample(recipe, replicate)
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
        self.rng.bit_generator.state = self.state  # a plugin that keeps it must not feel the other cases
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


def setback(error: BaseException, in_data: bool = False) -> Result:
    """The record of a skip or a failure.

    After a MemoryError there is none: the worker is not fit to go on.
    """
    if isinstance(error, MemoryError):
        raise error
    if isinstance(error, NotApplicable):
        return Result(SKIPPED, one_line(error))
    frames = [
        (Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    file, line = [each for each in frames if each[0] != Path(__file__).parents[1] / "store" / "tracing.py"][
        -1
    ]
    place = "" if isinstance(error, InputError) else f" ({file.name}, line {line})"
    return Result(FAILED, ("cannot build the data set: " if in_data else "") + one_line(error)[:500] + place)


def rehearse(simulator: Simulator, recipe: Recipe) -> None:
    """Run a packaged method on a corner of the data, so that no task is charged for compiling or imports."""
    if not is_packaged(recipe.settings):
        return
    with suppress(*FAULTS), warnings.catch_warnings(action="ignore"):
        whole = simulator.design(recipe, 0)
        n, p = whole.X.shape
        columns = np.clip(math.ceil(60 * p / n), 12, 64)  # the shape decides which kernels run
        design = whole.take(np.arange(min(n, 60)), np.arange(min(p, columns)))
        cases = {case.outcome["_target_"]: case for case in recipe.cases.values()}
        prepared = Prepared(recipe, 0, design, next(iter(cases.values())).fdr)
        eta = standardise(np.nan_to_num(design.X[:, :1]))[:, 0]
        for case in cases.values():
            y = simulator.part(case.outcome, recipe.seed)(eta, stream("rehearsal"))
            prepared.select(case._replace(fdr=prepared.fdr), as_outcome(y, codes=False))


class Replication:
    """One task in progress: a method on one matrix of covariates, for one case after another.

    `clock` is told the seconds that the method has used whenever it starts, and None whenever it stops.
    """

    def __init__(
        self, simulator: Simulator, recipe: Recipe, replicate: int, clock: Callable[[float | None], None]
    ) -> None:
        self.simulator, self.recipe, self.replicate, self.clock = simulator, recipe, replicate, clock
        self.prepared: Prepared | Result | None = None  # a Result if the method could not be prepared
        self.fdr, self.preparing = math.nan, 0.0
        self.fits: dict[str, tuple[Selection, float]] = {}  # by data set, where one fit serves every target

    def prepare(self, fdr: float) -> Prepared | Result:
        """The method prepared for a target, or the skip or failure that came of trying."""
        serves = isinstance(self.prepared, Prepared) and self.prepared.method.one_fit
        if self.prepared is None or not (serves or fdr == self.fdr):
            self.prepared, self.fdr, design = None, fdr, None
            try:
                design = self.simulator.design(self.recipe, self.replicate)
                self.prepared, self.preparing = self._timed(
                    0.0, Prepared, self.recipe, self.replicate, design, fdr
                )
            except FAULTS as error:
                self.prepared = setback(error, in_data=design is None)
        assert self.prepared is not None
        return self.prepared

    def result(self, case: Case) -> Result:
        """The method's scored answer in one case."""
        prepared, y = self.prepare(case.fdr), None
        if isinstance(prepared, Result):
            return prepared
        try:
            y, truth, signs = self.simulator.outcome(self.recipe, self.replicate, case)
            selection, seconds = self._selection(prepared, case, y)
            design = self.simulator.design(self.recipe, self.replicate)
            return signed(score(selection, truth, design, seconds), selection, signs, design, y)
        except FAULTS as error:
            return setback(error, in_data=y is None)

    def _selection(self, prepared: Prepared, case: Case, y: Outcome) -> tuple[Selection, float]:
        data_set = repr(case._replace(fdr=0))
        if data_set in self.fits:
            found, seconds = self.fits[data_set]
            if (again := prepared.retargeted(found, case.fdr)) is not None:
                return again, seconds
        fit = self._timed(self.preparing, prepared.select, case, y)
        if prepared.method.one_fit:
            self.fits[data_set] = fit
        return fit

    def _timed(self, used: float, function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        self.clock(used)
        start = perf_counter()
        try:
            return function(*arguments), used + perf_counter() - start
        finally:
            self.clock(None)
