"""Scenarios: three parts, and flat keys such as `n` that go to whichever part has them."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from knockbench.checks import check_between
from knockbench.config.catalogue import PARTS, Catalogue, has_target, literal, resolve
from knockbench.config.methods import as_list, differences, listed_files
from knockbench.config.names import shortened
from knockbench.config.overrides import assign
from knockbench.config.specs import ScenarioSpec, about
from knockbench.errors import InputError, unknown

_OWN = (*PARTS, "amplitudes", "description", "label", "files")


def scenario_spec(
    catalogue: Catalogue,
    name: str,
    base: str,
    changes: Sequence[tuple[str, Any]],
    inline: dict[str, Any] | None = None,
) -> ScenarioSpec:
    """The scenario `base` after `changes`. A study may define it `inline`, and then it needs no file."""
    default, homes = catalogue.base("scenario", base, inline)
    with about(f"scenario {name}"):
        written = _routed(_changed(catalogue, inline or default, changes))
        config, usual = resolve(written), resolve(_routed(_changed(catalogue, default, [])))
        settings = {part: deepcopy(config[part]) for part in PARTS}
        changed = {key.partition(".")[2] or key: value for key, value in differences(settings, usual)}
        files = listed_files(config.get("files"), homes)
        if files:
            written["files"] = literal(files)
        if "path" in settings["covariates"]:
            if not settings["covariates"]["path"]:
                raise InputError("it needs a table: give scenario.path=FILE, or use knockbench audit")
            (path,) = listed_files(settings["covariates"]["path"], homes)
            settings["covariates"]["path"], written["covariates"]["path"] = path, literal(path)
            changed = {"table": Path(path).name} | changed
            for key in ("path", "id", "drop", "transpose"):
                changed.pop(key, None)
        return ScenarioSpec(
            name=name,
            base=base,
            settings=settings,
            description=str(config.get("description") or ""),
            label=str(config.get("label") or name),
            changed=changed,
            files=files,
            folders=catalogue.import_folders(),
            written=written,
            amplitudes=_amplitudes(config.get("amplitudes")),
        )


def _changed(
    catalogue: Catalogue, start: dict[str, Any], changes: Sequence[tuple[str, Any]]
) -> dict[str, Any]:
    """A config after `changes`, in which a part may be given by its name."""
    config = deepcopy(start)
    for part in PARTS:
        if part not in config:
            raise InputError(f"it has no {part}; a scenario needs {', '.join(PARTS)}")
        if not isinstance(config[part], dict):
            config[part] = catalogue.read(part, catalogue.find(part, config[part]))
    for key, value in changes:
        part, _, inner = key.partition(".")
        if key in PARTS and (has_target(value) or not isinstance(value, dict)):
            new = value if isinstance(value, dict) else catalogue.read(key, catalogue.find(key, value))
            for lost in config[key].keys() - new.keys():
                config.pop(lost, None)
            if not isinstance(value, dict):  # a part that is swapped by name keeps the scenario's sizes
                new |= {size: config[key][size] for size in "npk" if size in new and config[key].get(size)}
            config[key] = deepcopy(new)
        else:
            assign(config, key, value)
        if part in PARTS:  # what is set in a part must not lose to an older flat key
            for own in [inner] if inner else value if isinstance(value, dict) else ():
                if own in config and own in config[part]:
                    config[own] = config[part][own]
    return shortened(config)


def _routed(config: dict[str, Any]) -> dict[str, Any]:
    """A config with each flat key moved into the parts that have it. One that is interpolated also stays."""
    for part in PARTS:
        if not has_target(config[part]):
            raise InputError(f"its {part} has no _target_")
    known = [key for part in PARTS for key in config[part] if key != "_target_"]
    for key in [key for key in config if key not in _OWN]:
        referred_to = f"${{{key}}}" in repr(config)
        if key not in known and not referred_to:
            raise unknown("key", key, [*known, *_OWN])
        value = config[key] if referred_to else config.pop(key)
        for part in PARTS:
            if key in config[part]:
                config[part][key] = value
    return config


def _amplitudes(given: Any) -> tuple[float, ...]:
    amplitudes = as_list(given)
    for amplitude in amplitudes:
        check_between("an amplitude", amplitude)
    if not amplitudes or len(set(amplitudes)) < len(amplitudes):
        raise InputError(f"amplitudes must list one or more different numbers, not {given}")
    return tuple(sorted(map(float, amplitudes)))
