"""A study's file and overrides, turned into a checked `StudySpec`."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from knockbench.checks import check_between, check_choice, check_count
from knockbench.config.catalogue import SUFFIXES, Catalogue, literal, resolve
from knockbench.config.entries import Entry, read_entries
from knockbench.config.methods import as_list, method_spec
from knockbench.config.overrides import MOST_POINTS, Override, assign, parse
from knockbench.config.scenarios import scenario_spec
from knockbench.config.specs import MethodSpec, Point, StudySpec
from knockbench.config.targets import is_packaged
from knockbench.errors import InputError, unknown

MOST_REPLICATIONS = 10_000_000
FIGURES = ("curves", "leaderboard", "picks")
_SAVED: dict[str, Any] = {
    "name": None,
    "title": None,
    "description": "",
    "replications": 100,
    "fdr": 0.2,
    "seed": 0,
    "tolerance": 0.05,
    "time_limit": None,
    "figure": {"kind": "curves", "x": None},
}
_DEFAULTS = _SAVED | {"jobs": None, "out": ".", "runner": "local"}
_LISTS = ("scenarios", "methods", "amplitudes")
_KEYS = (*_DEFAULTS, *_LISTS, "scenario", "method", "sweep")


@dataclass
class _Draft:
    """A study while its keys are being set, first from its file and then from the overrides."""

    values: dict[str, Any] = field(default_factory=lambda: deepcopy(_DEFAULTS))
    scenarios: list[Entry] = field(default_factory=list)
    methods: list[Entry] = field(default_factory=list)
    changes: list[tuple[str, Any]] = field(default_factory=list)  # keys under scenario., method. and runner.
    sweep: dict[str, list[Any]] = field(default_factory=dict)

    def set(self, key: str, value: Any) -> None:
        head, _, rest = key.partition(".")
        if head not in _KEYS or (rest and head not in ("scenario", "method", "runner", "figure")):
            raise unknown("key", key, [*_KEYS, *(f"scenario.{each}" for each in ("n", "p", "k", "rho"))])
        self.sweep.pop(key, None)
        if key in ("scenarios", "methods"):
            setattr(self, key, read_entries(key[:-1], value, getattr(self, key)))
        elif key == "amplitudes":
            if value is not None:
                self.changes.append(("scenario.amplitudes", value))
        elif key in ("scenario", "method", "sweep") or (head == "method" and "." not in rest):
            if not isinstance(value, dict | None):
                raise InputError(f"{key} takes keys and values; to choose, give {head}s=[...]")
            for inner, each in (value or {}).items():
                if key == "sweep":
                    self.vary(str(inner), as_list(each))
                else:
                    self.set(f"{key}.{inner}", each)
        elif rest and head != "figure":
            self.changes.append((key, value))
        else:
            assign(self.values, key, {"kind": value} if key == "figure" and isinstance(value, str) else value)

    def vary(self, key: str, values: list[Any]) -> None:
        """Add a sweep axis. For a key that takes a list, the values are that list."""
        if key in _LISTS or key == "scenario.amplitudes":
            return self.set(key, values)
        if key not in ("fdr", "seed") and not key.startswith(("scenario.", "method.")):
            deepcopy(self).set(key, values[0] if values else None)
            raise InputError(f"{key} cannot be swept; fdr, seed, scenario.KEY and method.NAME.KEY can")
        if not values or any(value in values[:place] for place, value in enumerate(values)):
            raise InputError(f"a sweep of {key} needs different values, not {values}")
        self.sweep[key] = values
        return None

    def under(self, prefix: str) -> list[tuple[str, Any]]:
        return [(key.removeprefix(prefix), value) for key, value in self.changes if key.startswith(prefix)]


def load_study(
    study: str | Path,
    overrides: Sequence[str] = (),
    config_dir: str | Path | None = None,
    scenario: Mapping[str, Any] | None = None,
) -> StudySpec:
    """A study by name or path, after its overrides. `scenario` sets scenario keys from plain values."""
    catalogue, path, written = _open(study, config_dir)
    draft = _Draft(deepcopy(_DEFAULTS) | {"name": literal(path.stem)})
    # Amplitudes that are set for one scenario beat the file's common ones.
    common = written.pop("amplitudes", None)
    for key in sorted(written, key=lambda key: key == "sweep"):
        draft.set(str(key), written[key])
    _check_methods(draft, [*catalogue.paths("method")], draft.changes)
    as_filed, from_file = deepcopy(draft), len(draft.changes)

    given = [Override(f"scenario.{key}", [literal(value)]) for key, value in (scenario or {}).items()]
    given += parse(overrides)
    for override in given:
        if override.sweep:
            draft.vary(override.key, override.values)
        elif override.key == "scenario.path" and override.values[0]:
            draft.set(override.key, str(Path(str(override.values[0])).expanduser().absolute()))
        else:
            draft.set(override.key, override.values[0])
    _check_methods(draft, [], [*draft.changes[from_file:], *draft.sweep.items()])

    values = _checked(resolve(draft.values))
    points = _points(draft, catalogue, common)
    listed = [entry.name for entry in (*as_filed.scenarios, *draft.scenarios)] + [
        *catalogue.paths("scenario")
    ]
    for method, entry in zip(points[0].methods, draft.methods, strict=True):
        for stranger in {*(method.scenarios or ()), *entry.replications} - {"default", *listed}:
            raise unknown(f"scenario of method {method.name}:", stranger, listed)
    if not any(override.key == "name" for override in given):
        # A user's own file of a packaged name must not redraw a packaged study's figure either.
        shadowed = bool(catalogue.shadows) and path.parent == catalogue.places("study")[-1]
        fingerprint = _fingerprint(draft, points, values)
        if shadowed or (given and fingerprint != _filed_fingerprint(as_filed, catalogue, common)):
            values["name"] += f"-{fingerprint}"
    return StudySpec(
        name=values["name"],
        title=str(values["title"] or values["name"]),
        points=points,
        planned=_planned(draft, values["replications"]),
        **{key: values[key] for key in ("replications", "tolerance", "figure", "jobs", "time_limit")},
        out=Path(str(values["out"] or ".")).expanduser(),
        runner=_runner(values["runner"], draft.under("runner."), catalogue),
        yaml=_as_yaml(draft, values["name"], points, catalogue),
        notes=sorted(catalogue.shadows),
    )


def _open(study: str | Path, config_dir: str | Path | None) -> tuple[Catalogue, Path, dict[str, Any]]:
    """Read a study's file. One that is given by path brings its own folder, or its `config_dir`."""
    folders = [Path(config_dir)] if config_dir else []
    catalogue, path = Catalogue(folders), Path(study).expanduser()
    if path.suffix not in SUFFIXES and len(path.parts) == 1:
        path, beside = catalogue.find("study", str(study)), []
    elif (path := (path / "config.yaml" if path.is_dir() else path).resolve()).is_file():
        beside = ["..", "."] if path.parent.name in ("study", "studies") else ["."]
    else:
        raise InputError(f"there is no study file {study}")
    written = catalogue.read("study", path)
    own = [path.parent / str(folder) for folder in as_list(written.pop("config_dir", beside))]
    extended = Catalogue([*folders, *(folder for folder in own if folder.is_dir())])
    extended.shadows = catalogue.shadows
    return extended, path, written


def _check_methods(draft: _Draft, others: list[str], changes: list[tuple[str, Any]]) -> None:
    names = [entry.name for entry in draft.methods] + others
    for key, _ in changes:
        if key.startswith("method.") and not any(key.startswith(f"method.{name}.") for name in names):
            raise unknown("method of this study", key.split(".")[1], names)


def _checked(values: dict[str, Any]) -> dict[str, Any]:
    values["name"] = name = str(values["name"] or "")
    if not re.fullmatch(r"\w[^/\\:*?\"<>|\x00-\x1f]{0,150}", name):
        raise InputError(f"name must be a plain file name that starts with a letter or digit, not {name!r}")
    check_count("replications", values["replications"])
    if values["replications"] > MOST_REPLICATIONS:
        raise InputError(f"replications must be at most {MOST_REPLICATIONS:,}")
    check_between("tolerance", values["tolerance"], 0, 1)
    if values["jobs"] == -1:  # joblib's way to say all cores
        values["jobs"] = None
    if values["jobs"] is not None:
        check_count("jobs", values["jobs"])
    if values["time_limit"] is not None:
        check_between("time_limit", values["time_limit"], 0, 1e6)
    if not isinstance(values["figure"], dict):
        raise InputError(f"figure must be one of {', '.join(FIGURES)}, not {values['figure']!r}")
    for key in values["figure"].keys() - _SAVED["figure"].keys():
        raise unknown("figure key", key, _SAVED["figure"])
    check_choice("figure.kind", values["figure"]["kind"], FIGURES)
    return values


def _points(draft: _Draft, catalogue: Catalogue, amplitudes: Any) -> list[Point]:
    for kind in ("scenarios", "methods"):
        if not getattr(draft, kind):
            raise InputError(f"the study lists no {kind}")
    if math.prod(map(len, draft.sweep.values())) > MOST_POINTS:
        raise InputError(f"a sweep can have at most {MOST_POINTS} points")
    check_choice("figure.x", draft.values["figure"]["x"] or "amplitude", ["amplitude", *draft.sweep])
    common = [] if amplitudes is None else [("amplitudes", amplitudes)]
    points = []
    for combination in product(*draft.sweep.values()):
        swept = dict(zip(draft.sweep, combination, strict=True))
        at = replace(draft, values=dict(draft.values), changes=list(draft.changes), sweep={})
        for key, value in swept.items():
            at.set(key, value)
        values = resolve(at.values)
        check_between("fdr", values["fdr"], 0, 1)
        check_count("seed", values["seed"], 0)
        scenarios = [
            scenario_spec(catalogue, e.name, e.base, [*common, *e.changes, *at.under("scenario.")], e.inline)
            for e in at.scenarios
        ]
        methods = [
            method_spec(catalogue, e.name, e.base, [*e.changes, *at.under(f"method.{e.name}.")], e.inline)
            for e in at.methods
        ]
        points.append(Point(swept, float(values["fdr"]), values["seed"], scenarios, methods))
    return points


def _planned(draft: _Draft, most: int) -> dict[tuple[str, str], int]:
    return {
        (scenario.name, method.name): int(min(most, scenario.cap(scenario.name), method.cap(scenario.name)))
        for scenario, method in product(draft.scenarios, draft.methods)
    }


def _fingerprint(draft: _Draft, points: list[Point], values: dict[str, Any]) -> str:
    """A short tag of all that decides the numbers in a study's tables."""
    decisive = [_planned(draft, values["replications"]), values["tolerance"], values["time_limit"]]
    for point in points:
        decisive += [point.fdr, point.seed, [(s.name, s.settings, s.amplitudes) for s in point.scenarios]]
        decisive += [(method.name, method.settings, method.scenarios) for method in point.methods]
    return hashlib.sha256(repr(decisive).encode()).hexdigest()[:6]


def _filed_fingerprint(draft: _Draft, catalogue: Catalogue, amplitudes: Any) -> str | None:
    """The fingerprint without overrides, if the file is complete without them."""
    try:
        return _fingerprint(draft, _points(draft, catalogue, amplitudes), _checked(resolve(draft.values)))
    except InputError:
        return None


def _runner(name: Any, changes: list[tuple[str, Any]], catalogue: Catalogue) -> dict[str, Any]:
    if isinstance(name, dict):
        name, changes = name.get("backend", "dask"), [*name.items(), *changes]
    own = catalogue.read("runner", catalogue.find("runner", name)) | dict(changes)
    packaged = Catalogue()
    runner = packaged.read("runner", packaged.find("runner", own.get("backend")))
    for key in own.keys() - runner.keys():
        raise unknown(f"key of the runner {name}", key, runner)
    return resolve(runner | own)


def _as_yaml(draft: _Draft, name: str, points: list[Point], catalogue: Catalogue) -> str:
    """The study with every setting spelt out, and without the keys that say where it runs."""
    first = points[0]

    def limited(method: MethodSpec) -> dict[str, Any]:
        kept = [scenario.name for scenario in first.scenarios if scenario.name in (method.scenarios or ())]
        return method.written | ({} if method.scenarios is None else {"scenarios": kept})

    packaged = all(is_packaged(spec.settings) for p in points for spec in (*p.scenarios, *p.methods))
    config: dict[str, Any] = {key: draft.values[key] for key in _SAVED} | {
        "name": literal(name),
        "config_dir": [] if packaged else [str(folder) for folder in catalogue.folders],
        "sweep": draft.sweep,
        "scenarios": [{"name": s.name, "scenario": s.base, "settings": s.written} for s in first.scenarios],
        "methods": [{"name": m.name, "method": m.base, "settings": limited(m)} for m in first.methods],
    }
    names = ["default", *(scenario.name for scenario in first.scenarios)]
    for kind in ("scenarios", "methods"):
        for entry, saved in zip(getattr(draft, kind), config[kind], strict=True):
            if caps := {name: cap for name, cap in entry.replications.items() if name in names}:
                saved["replications"] = caps["default"] if list(caps) == ["default"] else caps
    return OmegaConf.to_yaml(config)
