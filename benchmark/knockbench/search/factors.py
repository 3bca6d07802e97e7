"""The factors of a search space. Each turns a coordinate between 0 and 1 into a value."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from knockbench.checks import check_between, check_choice
from knockbench.config.live import plain_name
from knockbench.errors import InputError, unknown


@dataclass(frozen=True)
class Range:
    """Numbers from `plain` to `far`, spread evenly or on a log scale. Whole ends give whole numbers."""

    name: str
    plain: float
    far: float
    log: bool

    ordered = True

    @property
    def varies(self) -> bool:
        """Whether it has more than one value."""
        return self.plain != self.far

    @property
    def names(self) -> set[str]:
        """The scenario's keys that it can set."""
        return {self.name}

    def at(self, coordinate: float) -> float:
        """The value there, with two significant digits where the range is wide enough for that."""
        if self.log:
            value = self.plain * (self.far / self.plain) ** coordinate
        else:
            value = self.plain + (self.far - self.plain) * coordinate
        low, high = sorted((self.plain, self.far))
        if 0 < coordinate < 1 and high - low > abs(value) / 2:
            value = min(max(float(f"{value:.2g}"), low), high)
        return round(value) if isinstance(self.plain + self.far, int) else round(value, 12)

    def keys(self, value: float) -> dict[str, Any]:
        """The scenario's keys that a value sets."""
        return {self.name: value}

    def __str__(self) -> str:
        low, high = sorted((self.plain, self.far))
        return f"{low:g} to {high:g}" + (", on a log scale" if self.log else "")


@dataclass(frozen=True)
class Choice:
    """Equally likely options, each with the scenario's keys that it sets."""

    name: str
    options: dict[Any, dict[str, Any]]

    @property
    def ordered(self) -> bool:
        """Whether the options are numbers."""
        return all(isinstance(each, Real) and not isinstance(each, bool) for each in self.options)

    @property
    def varies(self) -> bool:
        """Whether it has more than one value."""
        return len(self.options) > 1

    @property
    def names(self) -> set[str]:
        """The scenario's keys that it can set."""
        return {key for keys in self.options.values() for key in keys}

    def at(self, coordinate: float) -> Any:
        """The option there."""
        return list(self.options)[min(math.floor(coordinate * len(self.options)), len(self.options) - 1)]

    def keys(self, value: Any) -> dict[str, Any]:
        """The scenario's keys that an option sets."""
        return self.options[value]

    def __str__(self) -> str:
        return ", ".join(map(str, self.options))


Factor = Range | Choice


def read_factor(name: str, written: Any, before: Factor | None) -> Factor:
    """A factor from its YAML: a range, a value, a list of values, or options with their keys.

    An option that is only named keeps the keys that it had `before`.
    """
    if isinstance(written, dict) and written.keys() & {"from", "to"}:
        return _range(name, written)
    known = before.options if isinstance(before, Choice) else {}
    options = {}
    if isinstance(written, dict) and "_target_" not in written:
        for label, keys in written.items():
            if not isinstance(keys, dict | None):
                raise InputError(
                    f"the option {label} of {name} takes keys and values, not {keys!r}; "
                    "a range is written as {from: 1, to: 9}"
                )
            options[label] = known.get(label, {name: label}) | (keys or {})
    else:
        for value in written if isinstance(written, list) else [written]:
            label = _label(value)
            options[label] = known.get(label, {name: value})
    if not options:
        raise InputError(f"{name} needs at least one value")
    return Choice(name, options)


def _label(value: Any) -> Any:
    if isinstance(value, dict) and "_target_" in value:
        return plain_name(str(value["_target_"]))
    return str(value) if isinstance(value, list | dict) or value is None else value


def _range(name: str, written: dict[str, Any]) -> Range:
    for key in written.keys() - {"from", "to", "log"}:
        raise unknown(f"key in the range of {name}:", key, ("from", "to", "log"))
    check_choice(f"`log` of {name}", log := written.get("log", False), (False, True))
    for end in ("from", "to"):
        check_between(f"`{end}` of {name}", written.get(end), 0 if log else -math.inf)
    return Range(name, written["from"], written["to"], log)
