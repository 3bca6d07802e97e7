"""What all rivals share: a check that they are installed, a numeric matrix, and a seed."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.columns import contrasts_of, varies
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError, NotApplicable

NUMERIC = ("continuous", "binary", "count")


@dataclass(frozen=True, kw_only=True)
class Rival(Method):
    """Someone else's method. The seed that it was given is the selection's `details["seed"]`.

    It sees no constant column, and a categorical one as dummies, of which any selects the column.

    Parameters
    ----------
    options : dict
        Further arguments for the package. Without them it runs as its documentation and examples do.
    """

    options: Mapping[str, Any] = field(default_factory=dict)

    takes = frozenset({"categorical"})
    fewest_columns = 1

    def __post_init__(self) -> None:
        if not isinstance(self.options, Mapping):
            raise InputError(f"options must hold keys and values, not {self.options!r}")

    @property
    def kinds(self) -> Sequence[str]:
        """The outcome types that it can fit."""
        return NUMERIC

    @abstractmethod
    def load(self) -> None:
        """Load the package, or raise `NotApplicable` with the command that installs it."""

    @abstractmethod
    def run(self, X: FloatArray, y: Outcome, fdr: float, seed: int) -> Selection:
        """Call the package on X (n, p), which is its own to change. Any scores have shape (p,)."""

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        self.load()
        terms, source = contrasts_of(design.X, design.categorical)
        live = varies(terms)
        if not live.any():
            raise NotApplicable("every column is constant")
        if live.sum() < self.fewest_columns:
            raise NotApplicable(f"needs at least {self.fewest_columns} columns that vary")

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            if y.kind not in self.kinds:
                raise NotApplicable(f"cannot take a {y.kind} outcome")
            seed = int(rng.integers(2**30))  # which leaves room for the packages that add to it
            with _global_seed(seed):
                found = self.run(terms.compress(live, axis=1), y, fdr, seed)
            scores = None
            if found.scores is not None:
                scores = np.zeros(design.X.shape[1])
                scores[source[live]] = -np.inf
                np.maximum.at(scores, source[live], found.scores)
            return Selection(np.unique(source[live][found.selected]), scores, {"seed": seed})

        return select


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seed NumPy's global generator, which most of the packages draw from, and then put it back."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
