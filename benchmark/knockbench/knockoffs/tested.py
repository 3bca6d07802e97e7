"""The columns that get knockoffs, and the way back from them to all columns."""

from dataclasses import dataclass, replace

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.checks import check_between
from knockbench.contract.protocols import Plugin
from knockbench.data.design import INPUTS, Design
from knockbench.data.units import Units, find_units
from knockbench.errors import InputError, NotApplicable

CLUSTER_CORRELATION = 0.7  # columns this close share half of their variance, and single ones lose most power


@dataclass(frozen=True)
class Tested:
    """A design without its constant and duplicate columns."""

    design: Design  # its `groups` are the units, where any unit has several columns
    units: Units
    labels: IntArray | None  # (all columns,): each one's group, if groups were given or formed

    @property
    def unit(self) -> IntArray:
        """The unit of each of the design's columns."""
        return self.units.label[self.units.kept]

    def given(self, factors: FloatArray | None) -> Design:
        """The design as a statistic gets it: adjusted also for what the knockoffs were drawn given."""
        if factors is None:
            return self.design
        parts = [factors] if self.design.adjust is None else [self.design.adjust, factors]
        return replace(self.design, adjust=np.hstack(parts))


def check_clusters(clusters: object) -> None:
    """Refuse a value that the setting `clusters` cannot have."""
    if isinstance(clusters, str) and clusters != "auto":
        raise InputError(f"clusters must be auto or a correlation between 0 and 1, not {clusters!r}")
    if clusters not in (None, "auto"):
        check_between("clusters", clusters, 0, 1)


def find_tested(design: Design, clusters: float | str | None, model: Plugin) -> Tested:
    """What `model`, usually a sampler, must test. Without given groups, `clusters` may form some."""
    X = np.ascontiguousarray(design.X)  # sums then round alike, however the caller's matrix is laid out
    groups = design.groups
    if groups is None and clusters is not None:
        from knockbench.covariates.neighbours import cluster

        groups = cluster(X, CLUSTER_CORRELATION if clusters == "auto" else float(clusters))
    units = find_units(X, design.categorical, groups)
    kept = replace(design, X=X)
    if len(units.kept) < X.shape[1]:
        kept = kept.take(columns=units.kept)
    kept = replace(kept, groups=units.label[units.kept] if units.count < len(units.kept) else None)
    for name in ("categorical", "groups"):
        if name in kept.given and name not in model.takes:
            raise NotApplicable(f"{model.name} cannot draw knockoffs of {INPUTS[name]['noun']}", refused=name)
    constant = units.label < 0  # each is a group of its own
    labels = np.where(constant, units.count + np.cumsum(constant) - 1, units.label)
    return Tested(kept, units, None if groups is None else labels)
