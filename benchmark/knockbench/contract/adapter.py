"""Gives a user's plain function or class the form of a protocol. Nothing else inspects a plugin.

A plain plugin is a callable whose first argument is a matrix. It may instead offer `prepare(matrix, rng)`,
which returns a callable of the remaining arguments. It receives an optional input only if its signature
names it. It gets its own copy of every array, and y as plain values, so it can disturb nothing else.
"""

import inspect
from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.contract.protocols import (
    CovariateModel,
    Draw,
    FittedCovariates,
    Importances,
    Method,
    Plugin,
    Selector,
    Statistic,
)
from knockbench.contract.results import Selection
from knockbench.data.design import INPUTS, Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, NotApplicable


def as_method(plugin: Any) -> Method:
    """A method as it is, or one made from `plugin(X, y, fdr, rng)`."""
    return plugin if _has_role(plugin, Method) else _PlainMethod(_usable(plugin, "method(X, y, fdr, rng)"))


def as_statistic(plugin: Any) -> Statistic:
    """A statistic as it is, or one made from `plugin(Z, y, rng)`."""
    return (
        plugin if _has_role(plugin, Statistic) else _PlainStatistic(_usable(plugin, "statistic(Z, y, rng)"))
    )


def as_covariate_model(plugin: Any) -> CovariateModel:
    """A covariate model as it is, or one made from `plugin(X, rng)`."""
    return plugin if _has_role(plugin, CovariateModel) else _PlainSampler(_usable(plugin, "sampler(X, rng)"))


def named_inputs(function: Any, design: Design) -> dict[str, Any]:
    """The optional inputs of a design that a plain function, such as a signal, names in its signature."""
    names = _names(function)
    return {name: design.input(name) for name in INPUTS if name in names}


def _has_role(plugin: Any, role: Any) -> bool:
    return not isinstance(plugin, type) and isinstance(plugin, role)


def _usable(plugin: Any, call: str) -> Any:
    role = call.partition("(")[0]
    if isinstance(plugin, type):
        raise InputError(f"a {role} must be a function or an instance, not the class {plugin.__name__}")
    if not (callable(plugin) or hasattr(plugin, "prepare")):
        raise InputError(f"a {role} must be callable as {call}, or have prepare(X, rng), not {plugin!r}")
    return plugin


def _names(plugin: Any) -> Set[str]:
    return inspect.signature(getattr(plugin, "prepare", plugin)).parameters.keys()


def _own(value: Any) -> Any:
    if isinstance(value, Outcome):
        return value.plain
    return value.copy() if isinstance(value, np.ndarray) else value


def _with_copies(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    return function(*map(_own, arguments), **{name: _own(value) for name, value in named.items()})


@dataclass(frozen=True)
class _Plain(Plugin):
    plugin: Any = field(repr=False)

    @cached_property
    def names(self) -> Set[str]:
        return _names(self.plugin)

    @property
    def takes(self) -> Set[str]:
        """What its signature names, and any outcome's needs, such as "entry", in its attribute `takes`."""
        return (INPUTS.keys() & self.names) | set(self._declared("takes") or ())

    @property
    def name(self) -> str:
        function = getattr(self.plugin, "func", self.plugin)  # its settings may have been bound to it
        return getattr(function, "__name__", type(function).__name__)

    def _declared(self, trait: str) -> Any:
        return getattr(getattr(self.plugin, "func", self.plugin), trait, False)

    def _first_stage(self, design: Design, rng: Rng, **offered: Any) -> tuple[Callable[..., Any], Any]:
        """The second stage, and what the plugin's own `prepare` returned, if it has one."""
        if design.arms > 2 and "treatment" in self.takes:
            raise NotApplicable(f"takes a treatment with two arms, not {design.arms}", refused="treatment")
        optional = {name: design.input(name) for name in design.given if name in self.takes}
        optional |= {name: value for name, value in offered.items() if name in self.names}
        if not hasattr(self.plugin, "prepare"):
            return partial(_with_copies, self.plugin, design.X, **optional), None
        prepared = _with_copies(self.plugin.prepare, design.X, rng, **optional)
        return partial(_with_copies, prepared), prepared


class _PlainMethod(_Plain, Method):
    @property
    def one_fit(self) -> bool:
        return self._declared("one_fit")

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        offered = {"fdr": fdr} if hasattr(self.plugin, "prepare") else {}
        second, _ = self._first_stage(design, rng, **offered)
        return lambda y, fdr, rng: _selection(second(y, fdr, rng))


def _selection(answer: Any) -> Selection:
    if not isinstance(answer, Selection):
        return Selection(answer)
    return replace(answer, groups=answer.details.get("groups"))


class _PlainStatistic(_Plain, Statistic):
    @property
    def posterior(self) -> bool:
        return self._declared("posterior")

    @property
    def sufficient(self) -> bool:
        return self._declared("sufficient")

    @property
    def pairs_copies(self) -> bool:
        return "copies" in self.names

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        return self._first_stage(design, rng, copies=copies)[0]


class _PlainSampler(_Plain, CovariateModel):
    @property
    def fixed_x(self) -> bool:
        return self._declared("fixed_x")

    @property
    def several_copies(self) -> bool:
        return "copies" in self.names

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        return _PlainFit(self, design)


class _PlainFit(FittedCovariates):
    """A plain sampler's `prepare` needs the number of copies, so its `factors` are known only after that."""

    def __init__(self, sampler: _PlainSampler, design: Design) -> None:
        self.sampler, self.design = sampler, design
        self.prepared: Any = None

    @property
    def factors(self) -> FloatArray | None:
        return getattr(self.prepared, "factors", None)

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        draw, self.prepared = self.sampler._first_stage(self.design, rng, copies=copies)
        return draw
