"""What passes between the driver, the workers and the store. All of it is plain data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

DONE, FAILED, SKIPPED = "done", "failed", "skipped"


class Case(NamedTuple):
    """One scenario at one amplitude."""

    scenario: str
    signal: dict[str, Any]
    outcome: dict[str, Any]
    amplitude: float


class Recipe(NamedTuple):
    """One method on one kind of covariates, with the cases that share them."""

    key: str
    method: str
    settings: dict[str, Any]
    covariates: dict[str, Any]
    seed: int
    fdr: float
    cases: dict[str, Case]  # by the key of their cell


class Task(NamedTuple):
    """One replication of a recipe, over the cells that lack it."""

    recipe: Recipe
    replicate: int
    cells: list[str]


class Result(NamedTuple):
    """One method on one data set. The counts are of groups if `grouped`, and the positions of columns."""

    status: str
    message: str = ""
    seconds: float = 0.0
    discoveries: int = 0
    true_discoveries: int = 0
    signals: int = 0
    grouped: bool = False
    p: int = 0
    selected: Sequence[int] = ()
    truth: Sequence[int] = ()
