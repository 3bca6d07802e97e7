"""From a study to its cells, and from the cells that lack results to tasks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from knockbench.arrays import BoolArray
from knockbench.config.specs import MethodSpec, Point, ScenarioSpec, StudySpec
from knockbench.errors import InputError
from knockbench.study.keys import Keys, digest
from knockbench.study.records import Case, Recipe, Task


@dataclass(frozen=True)
class Cell:
    """One row of the summary. Cells with one key, as in a sweep of another method, share their results."""

    key: str
    point: Point
    scenario: ScenarioSpec
    method: MethodSpec
    amplitude: float
    recipe: Recipe
    replications: int


@dataclass(frozen=True)
class Plan:
    """All that a study asks for."""

    study: StudySpec
    source: str  # the key of knockbench's numerical source
    cells: list[Cell] = field(default_factory=list)

    def tasks(self, missing: Mapping[str, BoolArray]) -> Iterator[Task]:
        """Tasks for each cell's missing replications, made one at a time."""
        recipes = {cell.recipe.key: cell.recipe for cell in self.cells if missing[cell.key].any()}
        for replicate in range(self.study.replications if recipes else 0):
            for recipe in recipes.values():
                if cells := [key for key in recipe.cases if missing[key][replicate : replicate + 1].any()]:
                    yield Task(recipe, replicate, cells)


def make_plan(study: StudySpec) -> Plan:
    """List a study's cells. Scenarios whose covariates have the same settings share one recipe a method."""
    keys = Keys()
    plan = Plan(study, keys.source)
    recipes: dict[str, Recipe] = {}
    for point in study.points:
        methods = [(method, keys.of(method)) for method in point.methods]
        for scenario in point.scenarios:
            scenario_key = keys.of(scenario)
            covariates, signal, outcome = scenario.settings.values()
            for method, method_key in methods:
                if method.scenarios is not None and scenario.name not in method.scenarios:
                    continue
                shared = digest(method_key, covariates, point.seed, point.fdr)
                new = Recipe(shared, method.base, method.settings, covariates, point.seed, point.fdr, {})
                recipe = recipes.setdefault(shared, new)
                for amplitude in scenario.amplitudes:
                    key = digest(method_key, scenario_key, amplitude, point.seed, point.fdr)
                    recipe.cases[key] = Case(scenario.base, signal, outcome, amplitude)
                    plan.cells.append(
                        Cell(
                            key,
                            point,
                            scenario,
                            method,
                            amplitude,
                            recipe,
                            study.planned[scenario.name, method.name],
                        )
                    )
    if not plan.cells:
        raise InputError("every method is limited to scenarios that this run does not have")
    return plan


def check_plan(plan: Plan) -> dict[str, Any]:
    """Build every scenario and method, so that bad settings stop a run before it starts.

    Returns what the store records of the study: all that its tables and figures need besides the results.
    """
    from matplotlib.colors import is_color_like

    from knockbench.methods.interface import is_oracle

    study = plan.study
    for method in study.points[0].methods:
        if method.colour is not None and not is_color_like(method.colour):
            raise InputError(f"method {method.name}: matplotlib knows no colour {method.colour!r}")
    scenarios = {digest(cell.scenario.settings): cell.scenario for cell in plan.cells}
    notes = [note for scenario in scenarios.values() for note in scenario.check()]
    methods = {digest(cell.method.settings): cell.method for cell in plan.cells}
    oracles = {key: is_oracle(method.build()) for key, method in methods.items()}
    axes = [key for key in study.points[0].values if key != "fdr"]

    def changed(spec: MethodSpec | ScenarioSpec, prefix: str) -> str:
        swept = [axis.removeprefix(prefix) for axis in axes if axis.startswith(prefix)]
        swept += [axis.partition(".")[2] for axis in swept if prefix == "scenario."]
        shown = {key: value for key, value in spec.changed.items() if key not in swept}
        return ", ".join(f"{key}={_text(value)}" for key, value in shown.items())

    cells = [
        {
            "key": cell.key,
            "scenario": cell.scenario.name,
            "method": cell.method.name,
            "amplitude": cell.amplitude,
            "target_fdr": cell.point.fdr,
            **{axis: _axis_value(cell.point.values[axis]) for axis in axes},
            "planned": cell.replications,
            "scenario_label": cell.scenario.label,
            "scenario_settings": changed(cell.scenario, "scenario."),
            "label": cell.method.label,
            "settings": changed(cell.method, f"method.{cell.method.name}."),
            "oracle": oracles[digest(cell.method.settings)],
        }
        for cell in plan.cells
    ]
    return {
        **{
            key: getattr(study, key)
            for key in ("name", "title", "replications", "tolerance", "figure", "yaml")
        },
        "axes": axes,
        "colours": {method.name: method.colour for method in study.points[0].methods},
        "notes": list(dict.fromkeys([*study.notes, *notes])),
        "cells": cells,
    }


def _text(value: Any) -> str:
    """A setting as it is typed."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _axis_value(value: Any) -> Any:
    return value if type(value) in (int, float) else _text(value)
