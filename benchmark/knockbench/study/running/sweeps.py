"""Refusing a swept or varied key that has no effect, since its table would show a flat line as a finding."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from knockbench.errors import InputError
from knockbench.study.running.plan import Cell, Plan
from knockbench.study.running.seeds import global_generators_kept

_TRIES = 10  # data sets; a small change can leave one of them as it was
_MOST_VALUES = 10**7  # of a matrix that is drawn for this check


def check_effects(plan: Plan) -> list[str]:
    """Refuse a key that changes nothing. Returns a note for each scenario that a key leaves unchanged."""
    notes = []
    for key in dict.fromkeys(key for point in plan.study.points for key in point.values):
        series = _series(plan, key)
        if not series or not key.startswith(("scenario.", "method.")):
            continue
        changes = _changes_data if key.startswith("scenario.") else _changes_settings
        idle = [name for name, groups in series.items() if not any(map(changes, groups))]
        if len(idle) == len(series):
            same = "data sets; another setting may override it" if changes is _changes_data else "method"
            raise InputError(f"{key} has no effect: all its values give the same {same}")
        notes += [f"{key} has no effect on the scenario {name}." for name in idle if changes is _changes_data]
    return notes


def _series(plan: Plan, key: str) -> dict[str, list[list[Cell]]]:
    """By scenario, the groups of cells that differ only in their value of `key`."""
    groups = defaultdict(list)
    for cell in plan.cells:
        if key in cell.point.values:
            others = repr([value for name, value in cell.point.values.items() if name != key])
            rank = cell.scenario.amplitudes.index(cell.amplitude)  # since an amplitude can be tied to the key
            groups[cell.scenario.name, cell.method.name, cell.point.varied, others, rank].append(cell)
    series = defaultdict(list)
    for (scenario, *_), cells in groups.items():
        if len(cells) > 1:
            series[scenario].append(cells)
    return series


def _changes_settings(cells: Sequence[Cell]) -> bool:
    return len({cell.key for cell in cells}) > 1


def _changes_data(cells: Sequence[Cell]) -> bool:
    """Whether the cells' first data sets differ, or the settings of a method that is tied to the key."""
    from joblib import hash as digest

    from knockbench.study.running import tasks

    if any(cell.method.settings != cells[0].method.settings for cell in cells):
        return True
    sizes = {(cell.recipe.covariates.get("n"), cell.recipe.covariates.get("p")) for cell in cells}
    if any(isinstance(n, int) and isinstance(p, int) and n * p > _MOST_VALUES for n, p in sizes):
        return _changes_settings(cells)
    simulator = tasks.Simulator()

    def data_set(cell: Cell, replicate: int) -> str | None:
        y, truth, _ = simulator.outcome(cell.recipe, replicate, cell.recipe.cases[cell.key])
        design = simulator.design(cell.recipe, replicate)
        inputs = [getattr(design, field.name) for field in fields(design)]
        return digest([y.parts, truth, [each for each in inputs if isinstance(each, np.ndarray)]])

    try:
        with global_generators_kept():
            for replicate in range(_TRIES):
                first = data_set(cells[0], replicate)
                if any(data_set(cell, replicate) != first for cell in reversed(cells[1:])):
                    return True
    except tasks.FAULTS:  # the run will say what is wrong
        return True
    return False
