"""A knockoff method: a sampler, a statistic and a threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from knockbench import plugins
from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.errors import InputError, NotApplicable, check_choice, check_count
from knockbench.knockoffs import filter as knockoff_filter
from knockbench.knockoffs import thresholds
from knockbench.knockoffs.filter import Scorer
from knockbench.knockoffs.units import find_units
from knockbench.methods.interface import Selection, Selector
from knockbench.outcomes import Outcome

CLUSTER_CORRELATION = 0.7
MOST_COPIES = 10
MOST_CELLS = 52_000_000  # of the matrix of all copies, beyond which `copies="auto"` economises


@dataclass(frozen=True)
class KnockoffMethod(plugins.Staged):
    """The knockoff filter.

    Parameters
    ----------
    sampler, statistic
        Plugins: `sampler(X, rng)` gives knockoffs, and `statistic(Z, y, rng)` one importance per column.
    screen
        Score only the n columns, originals or knockoffs, that fit best alone.
    offset
        1 controls the FDR. 0, the paper's rule, does not.
    copies
        Knockoffs per variable. "auto" takes enough to report a single variable, size permitting.
    draws
        Independent draws of the knockoffs, over which `details["stability"]` is the selection frequency.
    derandomise
        Select from all draws by their e-values, instead of from the first.
    clusters
        Without given groups, select clusters of columns with this mean absolute correlation; "auto" is 0.7.
    """

    sampler: Any
    statistic: Any
    screen: bool = False
    offset: int = 1
    copies: int | str = 1
    draws: int = 1
    derandomise: bool = False
    clusters: float | str | None = None

    def __post_init__(self) -> None:
        for name in ("sampler", "statistic"):
            if not callable(getattr(self, name)) and not hasattr(getattr(self, name), "prepare"):
                raise InputError(f"{name} must be a plugin with a _target_, not {getattr(self, name)!r}")
        check_choice("screen", self.screen, (False, True))
        check_choice("offset", self.offset, (0, 1))
        check_choice("derandomise", self.derandomise, (False, True))
        check_count("draws", self.draws)
        if self.copies != "auto":
            check_count("copies", self.copies)
        if self.copies != 1 and "copies" not in plugins.inputs(self.sampler):
            raise InputError(f"{_name(self.sampler)} draws one copy only, so copies must be 1")
        if self.derandomise and (self.draws < 2 or self.offset != 1):
            raise InputError("derandomise needs draws of 2 or more, and offset 1")
        if self.clusters not in (None, "auto") and not (
            isinstance(self.clusters, float) and 0 < self.clusters < 1
        ):
            raise InputError(f"clusters must be auto or a correlation between 0 and 1, not {self.clusters!r}")
        if getattr(self.sampler, "fixed_x", False) and (
            self.screen or not getattr(self.statistic, "sufficient", False)
        ):
            raise InputError(
                "fixed-X knockoffs need an unscreened statistic that depends only on Z'Z and Z'y, "
                f"which {_name(self.statistic)}{' with screening' * self.screen} is not"
            )

    @property
    def inputs(self) -> set[str]:
        """Adjustment needs both parts. Groups and categories are refused later, with a reason."""
        sampler, statistic = plugins.inputs(self.sampler), plugins.inputs(self._scorer)
        passed_on = {"adjust"} & set(sampler) & set(statistic) | {"covariance"} & set(sampler)
        return {"fdr", "categorical", "groups"} | passed_on | {"treatment"} & set(statistic)

    @property
    def _scorer(self) -> Any:
        if not self.screen:
            return self.statistic
        from knockbench.knockoffs.screening import Screened

        return Screened(self.statistic)

    def prepare(self, X: FloatArray, rng: Rng, fdr: float | None = None, **known: Any) -> Selector:
        """Draw the knockoffs and prepare the statistic. `known` holds the optional inputs."""
        run = _Filter(self, X, int(rng.integers(2**63)), **known)
        if fdr is not None or self.copies != "auto":
            run.prepared(run.copies(fdr or 1.0))
        return run.select


class _Filter:
    """A knockoff method, bound to one set of covariates."""

    def __init__(
        self,
        method: KnockoffMethod,
        X: FloatArray,
        seed: int,
        categorical: BoolArray | None = None,
        groups: IntArray | None = None,
        covariance: FloatArray | None = None,
        adjust: FloatArray | None = None,
        treatment: FloatArray | None = None,
    ) -> None:
        # Sums then round alike, however the caller's matrix is laid out.
        X = np.require(X, requirements=["C", "W"])
        if groups is None and method.clusters is not None:
            from knockbench.knockoffs.neighbours import cluster

            groups = cluster(X, CLUSTER_CORRELATION if method.clusters == "auto" else float(method.clusters))
        self.method, self.seed, self.adjust, self.treatment = method, seed, adjust, treatment
        self.grouped = groups is not None
        self.units = find_units(X, categorical, groups)
        kept = self.units.kept
        self.X = X if len(kept) == X.shape[1] else X[:, kept]
        self.unit = self.units.label[kept]
        self.categorical = categorical[kept] if categorical is not None and categorical[kept].any() else None
        self.groups = self.unit if self.units.count < len(kept) else None
        self.covariance = None if covariance is None else covariance[np.ix_(kept, kept)]
        for name, what in (("categorical", "categorical variables"), ("groups", "groups")):
            if getattr(self, name) is not None and name not in plugins.inputs(method.sampler):
                raise NotApplicable(f"{_name(method.sampler)} cannot draw knockoffs of {what}")
        self.prepared = cache(self._prepare)

    def copies(self, fdr: float) -> int:
        if self.method.copies != "auto":
            return int(self.method.copies)
        affordable = max(2, MOST_CELLS // self.X.size - 1)
        return min(thresholds.fewest(fdr), MOST_COPIES, affordable)

    def select(self, y: Outcome, fdr: float, rng: Rng) -> Selection:
        method, copies = self.method, self.copies(fdr)
        first, later, match = self.prepared(copies)
        level = fdr / 2 if method.derandomise else fdr  # as Ren and Barber advise
        # Later draws are made again for each outcome, so that memory does not grow with their number.
        draws = [
            first(y, level, rng),
            *(later(number)(y, level, rng) for number in range(2, method.draws + 1)),
        ]
        cuts = [thresholds.threshold(w, fdr, method.offset, odds) for w, odds in draws]
        passed = [draw.w >= cut for draw, cut in zip(draws, cuts, strict=True)]
        chosen = passed[0]
        if method.derandomise:
            chosen = thresholds.e_bh(
                np.mean([thresholds.e_values(w, level, odds) for w, odds in draws], axis=0), fdr
            )
        details = {
            "threshold": cuts[0],
            "copies": copies,
            "odds": draws[0].odds,
            "offset": method.offset,
            "fewest": thresholds.fewest(fdr, method.offset, draws[0].odds),
            "stability": self.units.spread(np.mean(passed, axis=0)),
            "match": match,
        }
        if self.grouped:
            label = self.units.label
            details["groups"] = np.where(label < 0, self.units.count + np.cumsum(label < 0) - 1, label)
        return Selection(np.flatnonzero(self.units.spread(chosen)), self.units.spread(draws[0].w), details)

    def _prepare(self, copies: int) -> tuple[Scorer, Callable[[int], Scorer], dict[str, Any]]:
        """The first draw, a way to make others, and how well the first matches the data."""
        known = {name: getattr(self, name) for name in ("categorical", "groups", "covariance", "adjust")}
        sample = plugins.prepare(self.method.sampler, self.X, self._rng(0), copies=copies, **known)
        given = [part for part in (self.adjust, getattr(sample, "factors", None)) if part is not None]
        offered = {
            "copies": copies,
            "categorical": None if self.categorical is None else np.tile(self.categorical, copies + 1),
            "adjust": np.hstack(given) if given else None,
            "treatment": self.treatment,
        }
        match: dict[str, Any] = {}

        def draw(number: int) -> Scorer:
            rng = self._rng(number)
            knockoffs = knockoff_filter.checked_knockoffs(sample(rng), self.X, copies)
            if not match:
                match.update(knockoff_filter.match(self.X, knockoffs[0]))
            Z, original = knockoff_filter.hide(self.X, knockoffs, self.unit, rng)
            del knockoffs
            return knockoff_filter.prepare_scores(
                self.method._scorer, Z, original, self.unit, self.method.offset, rng, **offered
            )

        return draw(1), draw, match

    def _rng(self, stream: int) -> Rng:
        return np.random.default_rng([self.seed, stream])


def _name(plugin: Any) -> str:
    return getattr(plugin, "__name__", type(plugin).__name__)
