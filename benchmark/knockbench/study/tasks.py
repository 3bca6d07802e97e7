"""What a task computes: the data, the method's selection, and its score."""

import math
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from knockbench.arrays import IntArray
from knockbench.config.names import seed_name
from knockbench.config.targets import instantiate, is_packaged, targets
from knockbench.contract.adapter import as_method
from knockbench.contract.results import Selection
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, NotApplicable, one_line
from knockbench.methods import interface
from knockbench.simulate.data import Sample, draw_design, draw_outcome
from knockbench.study.records import DONE, FAILED, SKIPPED, Case, Recipe, Result
from knockbench.study.seeds import stream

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

    def outcome(self, recipe: Recipe, replicate: int, case: Case) -> tuple[Outcome, IntArray]:
        """A data set's outcome and truth."""
        sample = self._sample(recipe, replicate)
        signal, outcome = self.part(case.signal, recipe.seed), self.part(case.outcome, recipe.seed)
        rng = stream(recipe.seed, "outcome", case.scenario, case.amplitude, replicate)
        return draw_outcome(sample, signal, outcome, case.amplitude, rng)[:2]


def load(settings: dict[str, Any]) -> None:
    """Import a plugin's files, so that what they draw at import is the same in every worker."""
    for target in targets(settings):
        stream("import")
        with suppress(*FAULTS):  # the task itself reports what is wrong
            import_module(target.rpartition(".")[0])


def prepare(recipe: Recipe, replicate: int, design: Design) -> Callable[[Case, Outcome], Selection]:
    """A method, newly built, after its work that needs no outcome."""
    rng = stream(recipe.seed, "prepare", recipe.method, seed_name(recipe.covariates["_target_"]), replicate)
    method = as_method(instantiate(recipe.settings, "method"))
    selector = interface.prepare(method, design, recipe.fdr, rng)
    state = rng.bit_generator.state

    def select(case: Case, y: Outcome) -> Selection:
        rng.bit_generator.state = state  # a plugin that keeps this generator must not feel the other cases
        own = stream(recipe.seed, "select", recipe.method, case.scenario, case.amplitude, replicate)
        return selector(y, recipe.fdr, own)

    return select


def score(selection: Selection, truth: IntArray, design: Design, seconds: float) -> Result:
    """Count the discoveries. A group is selected if any member is, and true if any member is."""
    groups = selection.groups if design.groups is None else design.groups
    selected, true = selection.selected.tolist(), truth.tolist()
    if groups is None:
        found, real = set(selected), set(true)
    else:
        found, real = set(groups[selection.selected].tolist()), set(groups[truth].tolist())
    counts = len(found), len(found & real), len(real)
    return Result(DONE, "", seconds, *counts, groups is not None, design.X.shape[1], selected, true)


def setback(error: BaseException, in_data: bool = False) -> Result:
    """The record of a skip or a failure."""
    if isinstance(error, NotApplicable) and not in_data:
        return Result(SKIPPED, one_line(error))
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if isinstance(error, InputError) else f" ({Path(frame.filename).name}, line {frame.lineno})"
    message = ("cannot build the data set: " if in_data else "") + one_line(error)[:500] + place
    return Result(FAILED, message.encode(errors="replace").decode())


def rehearse(simulator: Simulator, recipe: Recipe) -> None:
    """Run a packaged method on a corner of the data, so that no task is charged for compiling or imports."""
    if not is_packaged(recipe.settings):
        return
    with suppress(*FAULTS), warnings.catch_warnings(action="ignore"):
        whole = simulator.design(recipe, 0)
        n, p = whole.X.shape
        columns = np.clip(math.ceil(60 * p / n), 12, 64)  # the shape decides which kernels run
        design = whole.take(np.arange(min(n, 60)), np.arange(min(p, columns)))
        select = prepare(recipe, 0, design)
        eta = standardise(design.X[:, :1])[:, 0]
        for case in {case.outcome["_target_"]: case for case in recipe.cases.values()}.values():
            select(case, as_outcome(simulator.part(case.outcome, recipe.seed)(eta, stream("rehearsal"))))


def run_task(
    simulator: Simulator,
    recipe: Recipe,
    replicate: int,
    cells: list[str],
    clock: Callable[[float | None], None],
    report: Callable[[Result | None], None],
) -> None:
    """Report None once the method is prepared, and then each cell's result.

    `clock` is told the seconds that a method has used whenever it starts, and None whenever it stops.
    """

    def timed(used: float, function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        clock(used)
        start = perf_counter()
        try:
            return function(*arguments), used + perf_counter() - start
        finally:
            clock(None)

    design, lost = None, None
    try:
        design = simulator.design(recipe, replicate)
        select, preparing = timed(0.0, prepare, recipe, replicate, design)
    except FAULTS as error:
        lost = setback(error, in_data=design is None)
    report(None)
    for cell in cells:
        if lost or design is None:
            report(lost)
            continue
        case, y = recipe.cases[cell], None
        try:
            y, truth = simulator.outcome(recipe, replicate, case)
            selection, seconds = timed(preparing, select, case, y)
            result = score(selection, truth, design, seconds)
        except FAULTS as error:
            result = setback(error, in_data=y is None)
        report(result)
