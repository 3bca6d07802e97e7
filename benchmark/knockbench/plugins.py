"""How any plugin is called, be it a method, a statistic or a sampler.

A plugin is a callable whose first argument is a matrix. It may offer `prepare(matrix, rng)`, which does the
work that needs no outcome and returns a callable of the remaining arguments. It receives an optional
input, such as `categorical`, only if it names it.
"""

import inspect
from collections.abc import Callable, Set
from functools import cache
from typing import Any

from knockbench.arrays import FloatArray, Rng, as_matrix
from knockbench.errors import InputError
from knockbench.outcomes import Outcome, as_outcome


class Staged:
    """Base of the built-in plugins, which define only `prepare` and take y as an `Outcome`."""

    prepare: Callable[..., Callable[..., Any]]

    def __call__(self, X: Any, y: Any, *rest: Any, **optional: Any) -> Any:
        """Both stages at once. The last of `rest` is the random generator."""
        matrix, outcome = as_matrix(X), as_outcome(y)
        if len(outcome) != len(matrix):
            raise InputError(f"X has {len(matrix)} rows but the outcome has {len(outcome)}")
        return self.prepare(matrix, rest[-1], **optional)(outcome, *rest)


def inputs(plugin: Any) -> Set[str]:
    """The inputs that a plugin asks for: its `inputs` attribute, or else the names in its signature."""
    if hasattr(plugin, "inputs"):
        return plugin.inputs
    if isinstance(plugin, Staged):
        return _staged_inputs(type(plugin).prepare)
    return inspect.signature(getattr(plugin, "prepare", plugin)).parameters.keys()


@cache
def _staged_inputs(prepare: Callable[..., Any]) -> Set[str]:
    return inspect.signature(prepare).parameters.keys()


def prepare(plugin: Any, X: FloatArray, rng: Rng, **offered: Any) -> Callable[..., Any]:
    """Run a plugin's first stage with those offered inputs that it names and that are not None.

    A user's plugin gets its own copy of every array, and y as plain values, so it can disturb nothing else.
    """
    optional = {
        name: value for name, value in offered.items() if value is not None and name in inputs(plugin)
    }
    if isinstance(plugin, Staged):
        return plugin.prepare(X, rng, **optional)

    def own(value: Any) -> Any:
        return (
            value.plain if isinstance(value, Outcome) else value.copy() if hasattr(value, "copy") else value
        )

    def call(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        return function(*map(own, arguments), **{name: own(value) for name, value in named.items()})

    if hasattr(plugin, "prepare"):
        second = call(plugin.prepare, X, rng, **optional)
        return lambda *rest: call(second, *rest)
    return lambda *rest: call(plugin, X, *rest, **optional)
