"""What passes between the driver, the workers and the store. All of it is plain data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

DONE, FAILED, SKIPPED = "done", "failed", "skipped"
NO_DATA = "cannot build the data set: "  # starts the message of a failure that is not the method's
# A result holds these in full only if a metric reads them, since each can be as long as X is wide.
KEPT_ON_DEMAND = ("ranking", "scores", "details")
RANKED = 100  # columns otherwise kept of a ranking, in about 500 bytes


class Case(NamedTuple):
    """One scenario at one amplitude and one target FDR."""

    scenario: str
    signal: dict[str, Any]
    outcome: dict[str, Any]
    amplitude: float
    fdr: float


class Recipe(NamedTuple):
    """One method on one kind of covariates, with the cases that share them."""

    key: str
    method: str  # the name from which its random streams derive
    settings: dict[str, Any]
    covariates: dict[str, Any]
    seed: int
    files: dict[str, str]  # the digest that each listed file had when the keys were made
    cases: dict[str, Case]  # by the key of their cell
    family: str = ""  # recipes of one family can share a worker; see `running.families`


class Task(NamedTuple):
    """One replication of a recipe, over the cells that lack it."""

    recipe: Recipe
    replicate: int
    cells: list[str]


class Result(NamedTuple):
    """One method on one data set. Counts and ranks are of groups if `grouped`. Positions are of columns."""

    status: str
    message: str = ""
    seconds: float = 0.0
    discoveries: int = 0
    true_discoveries: int = 0
    signals: int = 0
    grouped: int = 0  # a checksum of the groups; 1 for any groups in a result of version 0.2 or earlier
    p: int = 0
    selected: Sequence[int] = ()
    truth: Sequence[int] = ()
    set_count: int = 0
    true_sets: int = 0
    set_credit: float = 0.0  # the sum over the true sets of 1 / size
    sets: Sequence[Sequence[int]] = ()
    ranking: Sequence[int] = ()  # the columns with the highest scores, best first
    ranks: Sequence[int] = ()  # for each true variable, how many variables score at least as high; sorted
    signs: Sequence[int] = ()  # of the effects of `selected`, as estimated; 0 if unknown
    true_signs: Sequence[int] = ()  # of the effects of `truth`; 0 where an effect has no direction
    cpu_seconds: float | None = None
    outputs: str = ""  # the method's `scores` and `details`, encoded, if a metric reads them
    warnings: str = ""  # one a line
    provenance: str = ""  # what it ran; see `provenance`
