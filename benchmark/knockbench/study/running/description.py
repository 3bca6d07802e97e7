"""Checking a plan before it runs, and describing it for the store."""

from typing import Any

from knockbench.config.catalogue import PARTS, Catalogue, has_target
from knockbench.config.distinctions import shown_settings
from knockbench.config.formulas import is_tied, readable
from knockbench.config.live import plain_name
from knockbench.config.sources import path_kept
from knockbench.config.specs import StudySpec, column_of
from knockbench.errors import InputError
from knockbench.study.running.plan import Cell, Plan
from knockbench.study.running.sweeps import check_effects
from knockbench.study.scoring.metrics import metric_names, own_metrics
from knockbench.study.store.keys import digest
from knockbench.study.store.records import Recipe

_RECORDED = ("name", "title", "fdr", "replications", "precision", "tolerance", "figure", "table", "yaml")
_ABSENT = object()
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
    notes += check_effects(plan)
    axes = [*dict.fromkeys(key for point in study.points for key in point.values)]
    factors = [*dict.fromkeys(point.varied for point in study.points if point.varied)]
    method_settings, scenario_settings = (_captioned(study, kind, axes) for kind in ("method", "scenario"))
    tied = [
        f"scenario.{key}" for each in first.scenarios for key in each.changed if is_tied(each.changed[key])
    ]
    tied = [key for key in tied if key not in (*axes, "scenario.amplitude")]
    axes = [key for key in axes if key not in ("fdr", "amplitude")]
    cells = [
        {
            "key": cell.key,
            "twin": cell.twin and cell.twin.key,
            "scenario": cell.scenario.name,
            "method": cell.method.name,
            "amplitude": cell.amplitude,
            "target_fdr": cell.point.fdr,
            **({"varied": column_of(cell.point.varied)} if cell.point.varied else {}),
            **{axis: _value_at(cell, axis) for axis in axes},
            "planned": cell.replications,
            "scenario_label": cell.scenario.label,
            "scenario_settings": scenario_settings[cell.scenario.name],
            "label": cell.method.label,
            "settings": method_settings[cell.method.name],
            "oracle": oracles[digest(cell.method.settings)],
            **{key: _shown(_setting(cell, key)) for key in tied if _setting(cell, key) is not _ABSENT},
        }
        for cell in plan.cells
    ]
    files = {path: state for recipe in plan.recipes.values() for path, state in recipe.files.items()}
    return {
        **{key: getattr(study, key) for key in _RECORDED},
        "axes": axes,
        "vary": list(map(column_of, factors)),
        "baselines": _baselines(plan, factors),
        "scenario_notes": {scenario.name: scenario.note for scenario in first.scenarios if scenario.note},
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


def _captioned(study: StudySpec, kind: str, axes: list[str]) -> dict[str, str]:
    """By name, the settings in each method's or scenario's caption: those that hold at every point."""
    packaged = Catalogue().paths(kind)
    first, *others = (shown_settings(getattr(point, f"{kind}s"), packaged) for point in study.points)
    captions = {}
    for name, settings in first.items():
        prefix = "scenario." if kind == "scenario" else f"method.{name}."
        swept = [axis.removeprefix(prefix) for axis in axes if axis.startswith(prefix)]
        swept += [axis.partition(".")[2] for axis in swept if kind == "scenario"]
        fixed = [
            key for key in settings if all(each[name].get(key, _ABSENT) == settings[key] for each in others)
        ]
        captions[name] = ", ".join(f"{key}={_shown(settings[key])}" for key in fixed if key not in swept)
    return captions


def _baselines(plan: Plan, factors: list[str]) -> dict[str, dict[str, Any]]:
    """By scenario, the value that each factor has, as it is written, while the others are varied."""
    baselines: dict[str, dict[str, Any]] = {}
    for cell in plan.cells:
        for key in factors:
            if key != cell.point.varied:
                value = _shown(_setting(cell, key, "written"))
                baselines.setdefault(cell.scenario.name, {})[column_of(key)] = value
    return baselines


def _value_at(cell: Cell, key: str) -> Any:
    """The value of a swept or varied key in a cell."""
    if key in cell.point.values:
        return _shown(cell.point.values[key])
    if (value := _setting(cell, key)) is _ABSENT:
        raise InputError(f"{key} is varied, but has no baseline; give it one with {key}=VALUE")
    return _shown(value)


def _setting(cell: Cell, key: str, form: str = "settings") -> Any:
    """What a key is in a cell, in its specs' `settings` or as it is `written`. A part goes by its name."""
    own = {"fdr": cell.point.fdr, "seed": cell.point.seed, "amplitude": cell.amplitude}
    parts = getattr(cell.scenario, form)
    flat = {name: value for part in PARTS for name, value in parts[part].items()}
    roots = {"scenario.": cell.scenario.written | flat | {part: parts[part] for part in PARTS}}
    roots |= {f"method.{method.name}.": getattr(method, form) for method in cell.point.methods}
    prefix = max((prefix for prefix in roots if key.startswith(prefix)), key=len, default="")
    node: Any = roots.get(prefix, own)
    for name in key.removeprefix(prefix).split("."):
        node = node.get(name, _ABSENT) if isinstance(node, dict) else _ABSENT
    return plain_name(node["_target_"]) if has_target(node) else node


def _shown(value: Any) -> int | float | str:
    """A number as it is, and any other setting as it is typed."""
    if type(value) in (int, float):
        return value
    if is_tied(value):
        return readable(value)
    if isinstance(value, list):
        return f"[{', '.join(str(_shown(each)) for each in value)}]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
