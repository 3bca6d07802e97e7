"""What the YAML files and overrides come to: plain, resolved descriptions."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knockbench.config.faults import describe
from knockbench.config.sources import path_kept, refresh
from knockbench.config.targets import instantiate, locate, targets
from knockbench.errors import InputError, NotApplicable

if TYPE_CHECKING:
    from knockbench.contract.protocols import Method

FIGURE: dict[str, Any] = {
    "kind": "curves",
    "x": None,
    "measures": None,
    "methods": None,
    "rows": None,
    "columns": None,
    "xscale": None,
    "yscale": None,
    "style": None,
    "size": None,
    "limits": {},
    "labels": {},
    "math_labels": {},
    "markers": {},
}
TABLE: dict[str, Any] = {
    "rows": None,
    "columns": None,
    "measures": None,
    "digits": 2,
    "reference": None,
    "fdr": None,
    "width": 4.77,  # inches: the line of LaTeX's article class
}


def column_of(key: str) -> str:
    """The summary's column for a key of the study."""
    return "target_fdr" if key == "fdr" else key


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Report whatever goes wrong with a config, or with the code that it names, in one line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(f"{subject}: {describe(error)}") from error


@dataclass(frozen=True)
class Spec:
    """A method or a scenario, as a study lists it."""

    name: str
    base: str  # the config that it was made from, whose name enters its seeds
    settings: dict[str, Any]
    description: str
    label: str
    math_label: str | None  # for figures and LaTeX, with mathematics between dollar signs
    changed: dict[str, Any]  # the settings that differ from the base's
    files: tuple[str, ...]  # the files that it lists and its table, on which its results depend
    folders: tuple[str, ...]  # where its Python files are looked for
    written: dict[str, Any]  # the config that gives this spec again, with its interpolations intact

    def refresh(self) -> None:
        """Make the next import of the user's files that it names read them anew."""
        refresh(list(targets(self.settings)), self.folders)


@dataclass(frozen=True)
class MethodSpec(Spec):
    """A method with all its settings."""

    scenarios: tuple[str, ...] | None = None  # in a study, the only scenarios that it runs on
    colour: str | None = None

    def has_setting(self, name: str) -> bool:
        """Whether its function or class has an argument of this name."""
        with about(f"method {self.name}"), path_kept():
            self.refresh()
            target = locate(self.settings["_target_"])
            return callable(target) and name in inspect.signature(target).parameters

    def build(self) -> "Method":
        """The plugin, from the user's files as they are now."""
        from knockbench.contract.adapter import as_method

        with about(f"method {self.name}"):
            self.refresh()
            return as_method(instantiate(self.settings, "method"))


@dataclass(frozen=True)
class ScenarioSpec(Spec):
    """A scenario, whose settings are its covariates, signal and outcome."""

    amplitudes: tuple[float, ...]
    note: str = ""  # what a reader of its results must know; every table and figure prints it

    def check(self) -> list[str]:
        """Build the parts, so that bad settings are refused. Returns any notes on a table that was read."""
        with about(f"scenario {self.name}"):
            self.refresh()
            try:
                parts = instantiate(self.settings)
            except NotApplicable:  # its data are not on this machine, and each task will say so
                return []
            p = getattr(parts["covariates"], "columns", self.settings["covariates"].get("p"))
            if p is not None and hasattr(parts["signal"], "check_room"):
                parts["signal"].check_room(p)
            return getattr(parts["covariates"], "notes", [])


@dataclass(frozen=True)
class Point:
    """One point of a study's design. A study without `sweep` or `vary` has one point."""

    values: dict[str, Any]  # of the swept keys, and of the key that is varied here
    fdr: float
    seed: int
    scenarios: list[ScenarioSpec]
    methods: list[MethodSpec]
    varied: str | None = None  # the key of `vary` that leaves its baseline here


@dataclass(frozen=True)
class StudySpec:
    """A study, ready to plan."""

    name: str
    title: str
    points: list[Point]
    fdr: float  # the study's own target, whatever others it sweeps
    replications: int
    planned: dict[tuple[str, str], int]  # the replications of each scenario and method, after their caps
    replication_range: range  # those that this machine is to compute
    shard: tuple[int, int] | None  # (3, 10) for the third of ten, which gives that range
    precision: float | None
    tolerance: float
    metrics: list[Any]  # names, or the settings of the user's functions
    figure: dict[str, Any]
    table: dict[str, Any]
    jobs: int | None
    out: Path
    runner: dict[str, Any]
    time_limit: float | None
    yaml: str  # a study file that repeats this one
    portable: dict[str, str]  # each config folder and listed file, as seen from the study's folder
    notes: list[str] = field(default_factory=list)
