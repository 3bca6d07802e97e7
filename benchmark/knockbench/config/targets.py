"""From settings with a `_target_` to the object itself.

This is Hydra's `instantiate` with two more rules: a function gets its settings bound to it, and a
scikit-learn estimator is adapted to its role. Every task builds its method anew, so workers do without
Hydra's own, whose import and whose copying of the config would cost more than a task's whole overhead.
"""

import importlib
import inspect
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache, partial
from typing import Any

from knockbench.config import live
from knockbench.errors import InputError, unknown

_HYDRA_KEYS = ("_target_", "_args_", "_partial_", "_convert_", "_recursive_")
# The arguments that a study passes by position to a function in each role.
_PASSED = {
    "method": ("X", "y", "fdr", "rng"),
    "statistic": ("Z", "y", "rng"),
    "sampler": ("X", "rng"),
    "covariates": ("rng",),
    "signal": ("X", "amplitude", "rng"),
    "outcome": ("eta", "rng"),
}


def targets(node: Any) -> Iterator[str]:
    """Every `_target_` in some settings, at any depth."""
    if isinstance(node, dict):
        if "_target_" in node:
            yield str(node["_target_"])
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from targets(child)


def strings(node: Any) -> Iterator[str]:
    """Every string among the values of some settings, at any depth."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from strings(child)


def with_strings(node: Any, changes: dict[str, str]) -> Any:
    """A copy of some settings in which each string among `changes` is replaced."""
    if isinstance(node, dict):
        return {key: with_strings(child, changes) for key, child in node.items()}
    if isinstance(node, list):
        return [with_strings(child, changes) for child in node]
    return changes.get(node, node) if isinstance(node, str) else node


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
    target, arguments = locate(str(node["_target_"])), instantiate(node.get("_args_", []))
    built = _called(target, arguments, settings, role, only_bind=bool(node.get("_partial_")))
    if role in ("method", "statistic") and hasattr(built, "fit") and not callable(built):
        from knockbench.methods.estimators import EstimatorImportance, EstimatorSelection

        return EstimatorSelection(built) if role == "method" else EstimatorImportance(built)
    return built


def locate(name: str) -> Any:
    """The function, class or live object that a `_target_` names."""
    if name.startswith(live.PREFIX):
        return live.unpickled(name)
    module, _, attribute = name.rpartition(".")
    if module in ("", "__main__"):
        raise InputError(f"_target_ must be module.name, in a file that workers can import, not {name!r}")
    home = importlib.import_module(module)
    if not hasattr(home, attribute):
        raise unknown(f"name in {module}:", attribute, [each for each in dir(home) if each[0] != "_"])
    return getattr(home, attribute)


def _called(target: Any, arguments: Any, settings: dict[str, Any], role: str, only_bind: bool) -> Any:
    if not isinstance(arguments, list):
        raise InputError(f"_args_ must be a list, not {arguments!r}")
    is_instance = not (inspect.isclass(target) or inspect.isroutine(target) or isinstance(target, partial))
    if is_instance:
        if not (settings or arguments):
            return target
        if not (callable(target) and isinstance(target, Hashable)):
            raise InputError(f"a built {type(target).__name__} takes no settings; give its class instead")
    names, required = _parameters(target)
    for key in settings:
        if names is not None and key not in names:
            raise unknown("setting", key, names)
    complete = set(required[len(arguments) :]) <= settings.keys()
    if not only_bind and (inspect.isclass(target) or complete):
        return target(*arguments, **settings)
    passed = _PASSED.get(role, ())
    for key in (names or passed)[len(arguments) : len(arguments) + len(passed)]:
        if key in settings:
            hint = "; set the study's own fdr instead" if key == "fdr" else ""
            raise InputError(f"{key} cannot be a setting, since a {role} is given it with each call{hint}")
    return _bound(target, arguments, settings)


@lru_cache(maxsize=256)  # more than a study has parts; each copy of a live function would add one
def _parameters(target: Callable[..., Any]) -> tuple[list[str] | None, list[str]]:
    """The keywords that a target takes (None: any), and the arguments that it cannot do without."""
    parameters = inspect.signature(target).parameters.values()
    named = [each for each in parameters if each.kind != each.VAR_KEYWORD]
    required = [each.name for each in named if each.default is each.empty]
    return [each.name for each in named] if len(named) == len(parameters) else None, required


def _bound(function: Any, arguments: list[Any], settings: dict[str, Any]) -> Any:
    if not (arguments or settings):
        return function
    bound: Any = partial(function, *arguments, **settings)
    if hasattr(function, "prepare") and not inspect.isclass(function):
        names = _parameters(function.prepare)[0]
        taken = {key: value for key, value in settings.items() if names is None or key in names}
        bound.prepare = partial(function.prepare, **taken)
    return bound
