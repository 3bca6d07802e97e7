"""One replication again, in this process, for debugging."""

import traceback
from dataclasses import dataclass
from functools import cached_property

from threadpoolctl import threadpool_limits

from knockbench.arrays import FloatArray, IntArray
from knockbench.checks import check_count
from knockbench.config.sources import path_kept
from knockbench.contract.results import Selection
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, unknown
from knockbench.study.running import tasks
from knockbench.study.running.plan import Cell, Plan
from knockbench.study.running.seeds import global_generators_kept


@dataclass(frozen=True, repr=False)
class Replay:
    """A data set of a study, and what each method makes of it."""

    design: Design
    outcome: Outcome
    truth: IntArray
    selections: dict[str, Selection]  # by method
    errors: dict[str, Exception | SystemExit]  # by method: its skip or its failure, with the traceback

    def __repr__(self) -> str:
        lines = [f"Replay of a data set of shape {self.design.X.shape}, with the truth {self.truth.tolist()}"]
        lines += [f"{name} selected {found.selected.tolist()}" for name, found in self.selections.items()]
        for name, error in self.errors.items():
            lines.append(f"{name} raised:\n{''.join(traceback.format_exception(error)).rstrip()}")
        return "\n".join(lines)

    @cached_property
    def X(self) -> FloatArray:
        """The covariates, of shape (n, p)."""
        return self.design.X.copy()

    @property
    def y(self) -> object:
        """The outcome as a user's method receives it."""
        return self.outcome.plain


def chosen_cells(plan: Plan, scenario: str | None, amplitude: float | None, row: int | None) -> list[Cell]:
    """The cells of the one data set that the arguments pick out. None will do where there is no choice."""
    if row is not None:
        check_count("cell", row, 0)
        if row >= len(plan.cells):
            raise InputError(f"the study has the cells 0 to {len(plan.cells) - 1}, not {row}")
        if scenario is not None or amplitude is not None:
            raise InputError("a cell has its own scenario and amplitude, so give cell= without those")
        return [plan.cells[row]]
    if len(plan.study.points) > 1:
        axes = ", ".join(dict.fromkeys(key for point in plan.study.points for key in point.values))
        raise InputError(f"the study sweeps {axes}; give one value of each as an override, or give cell=")
    cells = _only(plan.cells, "scenario", scenario, [cell.scenario.name for cell in plan.cells])
    return _only(cells, "amplitude", amplitude, [cell.amplitude for cell in cells])


def replay_cells(cells: list[Cell], replicate: int) -> Replay:
    """Make the cells' data set of one replication, and run their methods on it."""
    check_count("replicate", replicate, 0)
    simulator, selections, errors = tasks.Simulator(), {}, {}
    with threadpool_limits(1), global_generators_kept(), path_kept():
        cells[0].scenario.refresh()
        design = simulator.design(cells[0].recipe, replicate)
        for cell in cells:
            recipe, case = cell.recipe, cell.recipe.cases[cell.key]
            y, truth, _ = simulator.outcome(recipe, replicate, case)
            cell.method.refresh()
            tasks.load(recipe.settings)
            try:
                selections[cell.method.name] = tasks.Prepared(recipe, replicate, design, case.fdr).select(
                    case, y
                )
            except tasks.FAULTS as error:
                errors[cell.method.name] = error
    return Replay(design, y, truth, selections, errors)


def _only(cells: list[Cell], what: str, wanted: object, values: list[object]) -> list[Cell]:
    choices = list(dict.fromkeys(values))
    if wanted is None and len(choices) > 1:
        raise InputError(f"give {what}=, one of {', '.join(map(str, choices))}")
    if wanted is not None and wanted not in choices:
        raise unknown(what, wanted, choices)
    return [cell for cell, value in zip(cells, values, strict=True) if wanted in (None, value)]
