"""The settings that a caption shows: those that were changed, and those that tell related entries apart."""

import inspect
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from knockbench.config.catalogue import PARTS, has_target
from knockbench.config.live import plain_name
from knockbench.config.specs import MethodSpec, Spec
from knockbench.config.targets import is_packaged, locate

_NO_SETTINGS = ("description", "note", "label", "math_label", "scenarios", "colour", "files", "amplitudes")
_PATHS = ("path", "script", "folder")


def shown_settings(specs: Sequence[Spec], packaged: Container[str]) -> dict[str, dict[str, Any]]:
    """By name, each method's or each scenario's settings to show. `packaged` are the packaged configs' names.

    Entries are related if they have one label, start from one packaged config, or are a user's definitions
    of the same code. Of two entries with n = 250 and n = 500, both then show n, even if one is the default.
    """

    def family(spec: Spec) -> Any:
        parts = [spec.settings] if isinstance(spec, MethodSpec) else spec.settings.values()
        return spec.base if spec.base in packaged else [part["_target_"] for part in parts]

    shown = {spec.name: _changed(spec) for spec in specs}
    for spec in specs:
        own = {key: value for key, value in spec.written.items() if key not in _NO_SETTINGS}
        for other in specs:
            if other is not spec and (spec.label == other.label or family(spec) == family(other)):
                for key, value in _differing(own, other.written):
                    part, _, inner = key.partition(".")
                    flat = inner if inner and part in PARTS else key
                    shown[spec.name].setdefault(flat, Path(str(value)).name if flat in _PATHS else value)
    for settings in shown.values():
        if "table" in settings:  # which names the file
            settings.pop("path", None)
    order = dict.fromkeys(key for settings in shown.values() for key in settings)
    return {name: {key: own[key] for key in order if key in own} for name, own in shown.items()}


def _changed(spec: Spec) -> dict[str, Any]:
    """What was changed. A packaged part that replaces another is named, so its defaults go without saying."""
    changed = dict(spec.changed)
    for name, part in spec.settings.items():
        if name in spec.changed and has_target(part) and is_packaged(part):
            prefix = f"{name}." if isinstance(spec, MethodSpec) else ""
            for key, parameter in inspect.signature(locate(part["_target_"])).parameters.items():
                if key in part and part[key] == parameter.default:
                    changed.pop(prefix + key, None)
    return changed


def _differing(own: dict[str, Any], other: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The settings that `other` lacks or has otherwise, by dotted key. Another part goes by its name."""
    for key, value in own.items():
        theirs: Any = other.get(key)
        if key == "_target_" or value == theirs:
            continue
        if has_target(value) and not (has_target(theirs) and theirs["_target_"] == value["_target_"]):
            yield key, plain_name(str(value["_target_"]))
        elif isinstance(value, dict) and isinstance(theirs, dict):
            yield from ((f"{key}.{inner}", each) for inner, each in _differing(value, theirs))
        else:
            yield key, value
