"""From settings with a `_target_` to the object itself. Workers use this, so it does without Hydra."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from typing import Any

from knockbench.errors import InputError, unknown

_HYDRA_KEYS = ("_target_", "_partial_", "_convert_", "_recursive_")


def targets(node: Any) -> Iterator[str]:
    """Every `_target_` in some settings, at any depth."""
    if isinstance(node, dict):
        if "_target_" in node:
            yield str(node["_target_"])
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from targets(child)


def is_packaged(settings: Any) -> bool:
    """Whether settings name nothing but knockbench's own code."""
    return all(target.startswith("knockbench.") for target in targets(settings))


def instantiate(node: Any, role: str = "") -> Any:
    """Build what settings describe.

    A class is called with its settings. So is a function that needs nothing more; any other function gets
    them bound as keywords. A scikit-learn estimator in the `role` of method or statistic is adapted to it.
    """
    if isinstance(node, list):
        return [instantiate(child) for child in node]
    if not isinstance(node, dict):
        return node
    settings = {key: instantiate(child, key) for key, child in node.items() if key not in _HYDRA_KEYS}
    if "_target_" not in node:
        return settings
    target = _locate(str(node["_target_"]))
    names, required = _parameters(target)
    for key in settings:
        if names is not None and key not in names:
            raise unknown("setting", key, names)
    if node.get("_partial_") or not (inspect.isclass(target) or required <= settings.keys()):
        return _bound(target, settings)
    built = target(**settings)
    if role in ("method", "statistic") and hasattr(built, "fit") and not callable(built):
        from knockbench.methods.estimators import EstimatorImportance, EstimatorSelection

        return EstimatorSelection(built) if role == "method" else EstimatorImportance(built)
    return built


def _locate(name: str) -> Callable[..., Any]:
    module, _, attribute = name.rpartition(".")
    if module in ("", "__main__"):
        raise InputError(f"_target_ must be module.name, in a file that workers can import, not {name!r}")
    home = import_module(module)
    if not hasattr(home, attribute):
        raise unknown(f"name in {module}:", attribute, [each for each in dir(home) if each[0] != "_"])
    return getattr(home, attribute)


@cache
def _parameters(target: Callable[..., Any]) -> tuple[list[str] | None, set[str]]:
    """The keywords that a target takes (None: any), and the arguments that it cannot do without."""
    parameters = inspect.signature(target).parameters.values()
    named = [each for each in parameters if each.kind != each.VAR_KEYWORD]
    required = {each.name for each in named if each.default is each.empty}
    return [each.name for each in named] if len(named) == len(parameters) else None, required


def _bound(function: Any, settings: dict[str, Any]) -> Any:
    if not settings:
        return function
    bound: Any = partial(function, **settings)
    if hasattr(function, "prepare") and not inspect.isclass(function):
        names = _parameters(function.prepare)[0]
        taken = {key: value for key, value in settings.items() if names is None or key in names}
        bound.prepare = partial(function.prepare, **taken)
    return bound
