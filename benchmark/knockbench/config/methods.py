"""Methods, from their YAML files and any changes to them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from knockbench.config.catalogue import Catalogue, has_target, literal, resolve
from knockbench.config.names import shortened
from knockbench.config.overrides import merge, parse
from knockbench.config.specs import MethodSpec, about
from knockbench.errors import InputError

_META = ("description", "label", "files", "scenarios", "colour")


def method_names() -> list[str]:
    """The packaged methods."""
    return list(Catalogue().paths("method"))


def load_method(name: str, overrides: Sequence[str] = (), config_dir: str | Path | None = None) -> MethodSpec:
    """A method by name, with overrides such as "offset=0" or "statistic.steps=50"."""
    changes = []
    for override in parse(overrides):
        if override.sweep:
            raise InputError(f"{override.key} takes one value here; only a study can sweep")
        changes.append((override.key.removeprefix(f"method.{name}."), override.values[0]))
    return method_spec(Catalogue([config_dir] if config_dir else []), name, name, changes)


def method_spec(
    catalogue: Catalogue,
    name: str,
    base: str,
    changes: Sequence[tuple[str, Any]],
    inline: dict[str, Any] | None = None,
) -> MethodSpec:
    """The method `base` after `changes`. A study may define it `inline`, and then it needs no file."""
    default, homes = catalogue.base("method", base, inline)
    written, default = shortened(inline or default), shortened(default)
    with about(f"method {name}"):
        merge(written, changes)
        written = shortened(written)
        config = resolve(written)
        if not has_target(config):
            raise InputError("it has no _target_")
        settings = {key: value for key, value in config.items() if key not in _META}
        files, only = listed_files(config.get("files"), homes), config.get("scenarios")
        return MethodSpec(
            name=name,
            base=base,
            settings=settings,
            description=str(config.get("description") or ""),
            label=str(config.get("label") or name),
            changed=dict(differences(settings, resolve(default))),
            files=files,
            folders=catalogue.import_folders(),
            written=written | ({"files": literal(files)} if files else {}),
            scenarios=None if only is None else tuple(as_list(only)),
            colour=config.get("colour"),
        )


def differences(settings: dict[str, Any], default: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The settings that are not the default's, by dotted key. A replaced part goes by its target's name."""
    for key, value in settings.items():
        usual = default.get(key)
        if not isinstance(value, dict):
            if value != usual:
                yield key, value
            continue
        if not isinstance(usual, dict) or usual.get("_target_") != value.get("_target_"):
            usual = {"_target_": value.get("_target_")}
            if has_target(value):
                yield key, str(value["_target_"]).rpartition(".")[2]
        yield from ((f"{key}.{inner}", each) for inner, each in differences(value, usual))


def as_list(value: Any) -> list[Any]:
    """A list as it is, and a lone value as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def listed_files(names: Any, homes: Sequence[Path]) -> tuple[str, ...]:
    """The full path of each named file, looked for in `homes` and then in the working folder."""
    found = []
    for name in as_list(names):
        paths = [home / Path(name).expanduser() for home in (*homes, Path.cwd())]
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            raise InputError(f"there is no file {name}")
        found.append(str(path.resolve()))
    return tuple(found)
