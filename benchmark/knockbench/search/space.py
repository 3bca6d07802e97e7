"""A search space: its factors, and the scenario at each point of their unit cube."""

import inspect
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from knockbench.config.catalogue import PARTS, Catalogue, has_target
from knockbench.config.live import as_config
from knockbench.config.scenarios import scenario_spec
from knockbench.config.sources import path_kept
from knockbench.config.specs import ScenarioSpec
from knockbench.config.targets import locate
from knockbench.errors import InputError, unknown
from knockbench.search.factors import Choice, Factor, read_factor
from knockbench.study.store.keys import digest

_PACKAGED = Path(str(files("knockbench.conf") / "space.yaml"))
_TRIES = 64  # random settings, among which to find a valid one with a given option
Change = tuple[str, Any]  # a factor's name, after a + if its options are added, and its YAML


@dataclass(frozen=True)
class Setting:
    """One scenario of a space. Two are equal if their values are."""

    items: tuple[tuple[str, Any], ...]  # the value of each factor that plays a part in it
    point: tuple[float, ...] = field(compare=False)  # a coordinate for every factor of the space

    @property
    def values(self) -> dict[str, Any]:
        """The value of each factor that plays a part."""
        return dict(self.items)


class Space:
    """The packaged space, after a user's changes."""

    def __init__(self, catalogue: Catalogue, changes: Sequence[Change] = ()) -> None:
        self.catalogue = catalogue
        factors = {name: read_factor(name, written, None) for name, written in read_changes(_PACKAGED)}
        packaged = {key for factor in factors.values() for key in factor.names}
        replaced = {_name(typed) for typed, _ in changes if not typed.startswith("+")}
        factors = {name: _giving_way(factor, replaced) for name, factor in factors.items()}
        for typed, written in changes:
            name = _name(typed)
            before = factors.get(name)
            factors[name] = new = read_factor(name, written, before)
            if typed.startswith("+") and before is not None:
                if not (isinstance(before, Choice) and isinstance(new, Choice)):
                    raise InputError(f"{typed} adds options, so {name} cannot be a range; leave out the +")
                factors[name] = Choice(name, before.options | new.options)
        self.factors: list[Factor] = list(factors.values())
        self._changed = {_name(typed) for typed, _ in changes}
        self.refusals: dict[Setting, str] = {}  # the settings that were passed over, with the reason
        self._scenarios: dict[Setting, ScenarioSpec] = {}
        self._parts: dict[str, tuple[dict[str, Any], set[str]]] = {}
        self._check_keys(packaged)

    @property
    def key(self) -> str:
        """A digest of the factors."""
        return digest(repr(self.factors))

    def at(self, point: Sequence[float]) -> Setting:
        """The setting with these coordinates."""
        keys: dict[str, Any] = {}
        items = []
        for factor, coordinate in zip(self.factors, point, strict=True):
            if factor.name not in keys and self._plays_a_part(factor, keys):
                value = factor.at(float(coordinate))
                keys = factor.keys(value) | keys
                items.append((factor.name, value))
        return Setting(tuple(items), tuple(map(float, point)))

    def samples(self) -> list[Setting]:
        """Valid settings that between them show every option, and both halves of every range.

        An option of the user's for which none is found is an error.
        """
        points = np.random.default_rng(0).random((_TRIES, len(self.factors)))
        samples: dict[Setting, None] = {}
        for j, factor in enumerate(self.factors):
            steps = len(factor.options) if isinstance(factor, Choice) else 2
            for step in range(steps):
                moved = (self.at([*point[:j], (step + 0.5) / steps, *point[j + 1 :]]) for point in points)
                showing = [setting for setting in moved if factor.name in setting.values]
                if valid := next(filter(self.admits, showing), None):
                    samples[valid] = None
                elif showing and factor.name in self._changed:
                    value, reason = showing[0].values[factor.name], self.refusals[showing[0]]
                    raise InputError(f"no setting with {factor.name}={value} is valid: {reason}")
        self.refusals.clear()
        return list(samples)

    def admits(self, setting: Setting) -> bool:
        """Whether the parts accept a setting. They do not if, say, k is above p."""
        if setting not in self._scenarios and setting not in self.refusals:
            try:
                with path_kept():
                    scenario = scenario_spec(
                        self.catalogue, "searched", "searched", [], self._config(setting)
                    )
                    scenario.check()
                self._scenarios[setting] = scenario
            except InputError as error:
                self.refusals[setting] = str(error).removeprefix("scenario searched: ")
        return setting in self._scenarios

    def scenario(self, setting: Setting) -> ScenarioSpec:
        """The scenario of a setting that was admitted."""
        return self._scenarios[setting]

    def describe(self, setting: Setting) -> str:
        """A setting's values of the factors that vary."""
        varied = {factor.name for factor in self.factors if factor.varies} or PARTS
        return ", ".join(f"{name}={value}" for name, value in setting.items if name in varied)

    def _plays_a_part(self, factor: Factor, keys: Mapping[str, Any]) -> bool:
        """Whether a factor means anything beside the `keys` that earlier ones have set."""
        if factor.name in (*PARTS, "amplitude"):
            return True
        if factor.name.startswith("decoy_") and not keys.get("decoys"):
            return False
        return bool(self._holders(factor.name, keys))

    def _holders(self, key: str, keys: Mapping[str, Any]) -> list[str]:
        """The parts that take a key."""
        return [part for part in PARTS if key in self._part(part, keys[part])[1]]

    def _config(self, setting: Setting) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        factors = {factor.name: factor for factor in self.factors}
        for name, value in setting.items:
            keys = factors[name].keys(value) | keys
        config: dict[str, Any] = {part: deepcopy(self._part(part, keys[part])[0]) for part in PARTS}
        for key, value in keys.items():
            for part in self._holders(key, keys):
                config[part][key] = value
        return config | {"amplitudes": [keys["amplitude"]]}

    def _part(self, kind: str, given: Any) -> tuple[dict[str, Any], set[str]]:
        """A part's settings, from its name or written out, and the keys that it takes."""
        if (label := f"{kind} {given}") not in self._parts:
            part = given if has_target(given) else self.catalogue.read(kind, self.catalogue.find(kind, given))
            self._parts[label] = part, {*part, *_packaged_keys(str(part.get("_target_")))} - {"_target_"}
        return self._parts[label]

    def _check_keys(self, packaged: set[str]) -> None:
        """Refuse an unknown part, and a key that no part takes, unless the packaged space has it."""
        options = [
            keys for each in self.factors if isinstance(each, Choice) for keys in each.options.values()
        ]
        known = set(packaged)
        for factor in self.factors[: len(PARTS)]:
            if not isinstance(factor, Choice):
                raise InputError(f"{factor.name} takes the names of parts, not a range")
        for part in PARTS:
            known |= {key for keys in options if part in keys for key in self._part(part, keys[part])[1]}
        for key in sorted({key for factor in self.factors for key in factor.names} - known):
            raise unknown("key of the space", key, sorted(known))


def read_changes(space: str | Path | Mapping[str, Any] | None) -> list[Change]:
    """The changes in a user's space file, or in its content."""
    if space is None:
        return []
    if isinstance(space, Mapping):
        written = as_config(space)
    elif (path := Path(space).expanduser()).is_file():
        written = Catalogue().read("study", path)
    else:
        raise InputError(f"there is no space file {space}")
    return [(str(name), value) for name, value in written.items()]


def _name(typed: str) -> str:
    """The factor that a user's key means: rho for +covariates.rho."""
    name = re.sub(rf"^\+?(({'|'.join(PARTS)})\.)?", "", typed)
    return "amplitude" if name == "amplitudes" else name


def _giving_way(factor: Factor, replaced: set[str]) -> Factor:
    """A packaged factor whose options do not set the keys that a user has `replaced`.

    An option that needs a part of its own, as matched sets need their outcome, is left out instead, unless
    the user lists the options.
    """
    if not isinstance(factor, Choice):
        return factor
    others = replaced - {factor.name}
    return Choice(
        factor.name,
        {
            label: {key: value for key, value in keys.items() if key in PARTS or key not in others}
            for label, keys in factor.options.items()
            if factor.name in replaced or not others.intersection(PARTS, keys)
        },
    )


@cache
def _packaged_keys(target: str) -> tuple[str, ...]:
    """All the keys of a packaged part, also those that its YAML file leaves out."""
    return tuple(inspect.signature(locate(target)).parameters) if target.startswith("knockbench.") else ()
