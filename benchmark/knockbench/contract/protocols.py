"""The three roles that a plugin can have: a method, a knockoff statistic and a model of the covariates.

Each works in two stages. The first gets the `Design`, and does all the work that needs no outcome; a study
shares it between amplitudes. `takes` names the optional inputs of the design that a plugin honours. A user's
plain function gets the same form from `adapter`.
"""

from collections.abc import Callable, Sequence, Set
from dataclasses import fields, is_dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.contract.results import Account, Selection
from knockbench.data.columns import as_matrix
from knockbench.data.design import Design
from knockbench.data.outcome_types import as_outcome
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError

Selector = Callable[[Outcome, float, Rng], Selection]  # from the outcome and the target FDR
Importances = Callable[[Outcome, Rng], FloatArray]  # gives one importance a column
Draw = Callable[[Rng], FloatArray]  # gives knockoffs of shape (copies, n, p)


class Plugin(Protocol):
    """What every role declares."""

    @property
    def takes(self) -> Set[str]:
        """The optional inputs of a `Design` that it honours, and the `needs` of outcomes that it meets."""
        return frozenset()

    @property
    def name(self) -> str:
        """What messages call it."""
        return type(self).__name__

    @property
    def description(self) -> str:
        """A phrase that completes "selected by", "scored by" or "drawn from"."""
        return f"the plugin {self.name}"

    @property
    def references(self) -> Sequence[str]:
        """Its sources."""
        return ()


@runtime_checkable
class Method(Plugin, Protocol):
    """Selects columns at a target FDR."""

    @property
    def caveat(self) -> str:
        """Why the FDR may not hold, as a clause."""
        return "knockbench knows of no FDR guarantee for this method"

    @property
    def targets_fdr(self) -> bool:
        """Whether the target has any effect."""
        return True

    @property
    def conditional(self) -> bool:
        """Whether it tests each variable given all the others."""
        return False

    @property
    def covariate_model(self) -> "CovariateModel | None":
        """The model of X on which its guarantee rests, if any, for a report to check."""
        return None

    @property
    def one_fit(self) -> bool:
        """Whether one fit serves every target: the selection at q is then `least_fdr <= q`, with no sets."""
        return not self.targets_fdr

    @property
    def draws_shown(self) -> int | None:
        """The `draws` with which a report shows stability, if they are more than the method's own."""
        return None

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Do the work that needs no outcome."""
        ...

    def account(self, found: Selection, fdr: float) -> Account:
        """The words of a report on `found`."""
        target = f", at a target FDR of {fdr:g}" if self.targets_fdr else ""
        texts: dict[str, Any] = {}
        if found.p_values is not None:
            least = np.nanmin(found.p_values, initial=1)
            texts["scores"] = "Scores are -log10 p."
            texts["nothing"] = (
                f"The smallest p-value, {least:.2g}, is too large after allowing for all the tests."
            )
        return Account(
            procedure=[f"Variables were selected by {described(self)}{target}."],
            guarantee=f"Note that {self.caveat}.",
            references=self.references,
            caveat=self.caveat,
            targets_fdr=self.targets_fdr,
            conditional=self.conditional,
            **texts,
        )

    def __call__(self, X: Any, y: Any, fdr: float, rng: Rng, **inputs: Any) -> Selection:
        """Both stages at once, on X (n, p) and y (n,). `inputs` are further fields of a `Design`."""
        design, outcome = _data(self, X, y, inputs)
        return self.prepare(design, fdr, rng)(outcome, fdr, rng)


@runtime_checkable
class Statistic(Plugin, Protocol):
    """Gives each column an importance, be it an original or a knockoff."""

    @property
    def posterior(self) -> bool:
        """Whether the importances are probabilities of an effect, of which a variable's copies share one."""
        return False

    @property
    def sufficient(self) -> bool:
        """Whether it depends on the data only through Z'Z and Z'y, as fixed-X knockoffs require."""
        return False

    @property
    def pairs_copies(self) -> bool:
        """Whether it relies on columns j, p + j, 2p + j, ... being the copies of one variable."""
        return False

    @property
    def limits(self) -> str:
        """A sentence on where the filter's guarantee is only approximate with this statistic, if anywhere."""
        return ""

    def prepare(self, design: Design, copies: int, rng: Rng) -> Importances:
        """Do the work that needs no outcome. The design's X has `copies` + 1 blocks of columns."""
        ...

    def __call__(self, Z: Any, y: Any, rng: Rng, copies: int = 0, **inputs: Any) -> FloatArray:
        """Both stages at once, on Z (n, columns) and y (n,). `inputs` are further fields of a `Design`."""
        design, outcome = _data(self, Z, y, inputs)
        return self.prepare(design, copies, rng)(outcome, rng)


class FittedCovariates(Protocol):
    """A model of X after its fit."""

    @property
    def factors(self) -> FloatArray | None:
        """Covariates (n, k) given which knockoffs are drawn, and which a statistic should adjust for."""
        return None

    @property
    def is_drawn(self) -> bool:
        """Whether the fit is itself a random draw, so that independent knockoffs need a fit each."""
        return False

    def knockoffs(self, copies: int, rng: Rng) -> Draw:
        """A way to draw `copies` knockoffs of every column."""
        ...


@runtime_checkable
class CovariateModel(Plugin, Protocol):
    """A model of X, from which knockoffs can be drawn."""

    @property
    def fixed_x(self) -> bool:
        """Whether its knockoffs treat X as fixed, and so need a sufficient statistic and a linear model."""
        return False

    @property
    def caveat(self) -> str:
        """Why its knockoffs carry no guarantee, as a clause, if they do not."""
        return ""

    @property
    def several_copies(self) -> bool:
        """Whether it can draw more than one knockoff of a variable."""
        return True

    def fit(self, design: Design, rng: Rng) -> FittedCovariates:
        """Fit the model."""
        ...

    def __call__(self, X: Any, rng: Rng, **inputs: Any) -> FloatArray:
        """One knockoff matrix for X (n, p). `inputs` are further fields of a `Design`."""
        design = Design(as_matrix(X), **inputs)
        design.require(self.takes)
        return self.fit(design, rng).knockoffs(1, rng)(rng)[0]


def described(plugin: Plugin) -> str:
    """A plugin's description, with its settings in brackets."""
    settings: dict[str, Any] = {}
    if is_dataclass(plugin):
        settings = {each.name: getattr(plugin, each.name) for each in fields(plugin) if each.repr}
    listed = ", ".join(f"{key} = {value}" for key, value in settings.items() if value is not None)
    return f"{plugin.description} ({' '.join(listed.split())})" if listed else plugin.description


def _data(plugin: Plugin, X: Any, y: Any, inputs: dict[str, Any]) -> tuple[Design, Outcome]:
    design, outcome = Design(as_matrix(X), **inputs), as_outcome(y)
    if len(outcome) != len(design.X):
        raise InputError(f"X has {len(design.X)} rows but the outcome has {len(outcome)}")
    design.require(plugin.takes)
    return design, design.outcome_for(plugin.takes, outcome)
