"""Checking a plan before it runs, and describing it for the store."""

from typing import Any

from knockbench.config.sources import path_kept
from knockbench.config.specs import MethodSpec, ScenarioSpec
from knockbench.errors import InputError
from knockbench.study.running.plan import Plan
from knockbench.study.scoring.metrics import metric_names, own_metrics
from knockbench.study.store.keys import digest
from knockbench.study.store.records import Recipe

_RECORDED = ("name", "title", "replications", "precision", "tolerance", "figure", "table", "yaml")
_WORKER_BYTES = 250e6  # Python with numpy, scipy and numba's compiler
_MATRICES = 25  # of the size of X; knockoff_adaptive peaks at 23 on 2,000 x 2,000


@path_kept()
def check_plan(plan: Plan) -> dict[str, Any]:
    """Build every scenario, method and metric, so that bad settings stop a run before it starts.

    Returns what the store records of the study: all that its tables and figures need besides the results.
    """
    from matplotlib.colors import is_color_like

    from knockbench.methods.interface import is_oracle

    study, first = plan.study, plan.study.points[0]
    for method in first.methods:
        if method.colour is not None and not is_color_like(method.colour):
            raise InputError(f"method {method.name}: matplotlib knows no colour {method.colour!r}")
    scenarios = {digest(cell.scenario.settings): cell.scenario for cell in plan.cells}
    notes = [note for scenario in scenarios.values() for note in scenario.check()]
    methods = {digest(cell.method.settings): cell.method for cell in plan.cells}
    oracles = {key: is_oracle(method.build()) for key, method in methods.items()}
    own_metrics(study.metrics, plan.folders)
    axes = [key for key in first.values if key != "fdr"]

    def changed(spec: MethodSpec | ScenarioSpec, prefix: str) -> str:
        swept = [axis.removeprefix(prefix) for axis in axes if axis.startswith(prefix)]
        swept += [axis.partition(".")[2] for axis in swept if prefix == "scenario."]
        shown = {key: value for key, value in spec.changed.items() if key not in swept}
        return ", ".join(f"{key}={_text(value)}" for key, value in shown.items())

    cells = [
        {
            "key": cell.key,
            "twin": cell.twin and cell.twin.key,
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
    files = {path: state for recipe in plan.recipes.values() for path, state in recipe.files.items()}
    return {
        **{key: getattr(study, key) for key in _RECORDED},
        "axes": axes,
        "metrics": metric_names(study.metrics),
        "colours": {method.name: method.colour for method in first.methods},
        "math_labels": {
            kind: {spec.name: str(spec.math_label) for spec in specs if spec.math_label}
            for kind, specs in (("method", first.methods), ("scenario", first.scenarios))
        },
        "notes": list(dict.fromkeys([*study.notes, *notes])),
        "folders": [study.portable[folder] for folder in plan.folders],
        "files": {study.portable[path]: state for path, state in files.items()},
        "provenances": None,  # those of its results, once the run has ended
        "cells": cells,
    }


def memory_needed(plan: Plan) -> str:
    """A sentence on the memory that a worker needs for the largest covariates."""
    recipes = {digest(cell.recipe.covariates): cell.recipe for cell in plan.cells}
    n, p = max(map(_shape, recipes.values()), key=lambda shape: shape[0] * shape[1])
    whole, square = _WORKER_BYTES + 8 * n * p * _MATRICES, 8 * p * p
    return (
        f"Each worker needs roughly {whole / 1e9:.1f} GB for the largest data set ({n:,} x {p:,}), "
        f"and {square / 1e9:.2f} GB more for each p x p matrix that a method forms."
    )


def _shape(recipe: Recipe) -> tuple[int, ...]:
    """The covariates' shape: by their settings, since a draw could be huge, or else from one draw."""
    from knockbench.study.running import tasks
    from knockbench.study.running.seeds import global_generators_kept

    stated = tuple(recipe.covariates.get(size) for size in ("n", "p"))
    if all(isinstance(size, int) for size in stated):
        return stated  # type: ignore[return-value]
    try:
        with global_generators_kept():
            return tasks.Simulator().design(recipe, 0).X.shape
    except tasks.FAULTS:  # the run will say why
        return 0, 0


def _text(value: Any) -> str:
    """A setting as it is typed."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _axis_value(value: Any) -> Any:
    return value if type(value) in (int, float) else _text(value)
