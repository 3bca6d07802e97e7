"""The columns that get knockoffs, and the way back from them to all columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.checks import check_between
from knockbench.contract.protocols import Plugin
from knockbench.data.design import INPUTS, Design
from knockbench.data.units import Units, find_units
from knockbench.errors import InputError, NotApplicable

CLUSTER_CORRELATION = 0.7  # columns this close share half of their variance, and single ones lose most power


@dataclass(frozen=True)
class Tested:
    """A design without its constant and duplicate columns."""

    whole: Design
    units: Units
    labels: IntArray | None  # (all columns,): each one's group, if groups were given or formed

    @property
    def unit(self) -> IntArray:
        """The unit of each of the design's columns."""
        return self.units.label[self.units.kept]

    @property
    def categorical(self) -> BoolArray | None:
        """Which of the design's columns are categorical, if any is."""
        mask = self.whole.categorical
        return mask[self.units.kept] if mask is not None and mask[self.units.kept].any() else None

    @property
    def groups(self) -> IntArray | None:
        """The units, if any has several columns."""
        return self.unit if self.units.count < len(self.units.kept) else None

    @cached_property
    def design(self) -> Design:
        """The design itself, which is a copy of the matrix wherever a column is left out."""
        # Sums then round alike, however the caller's matrix is laid out.
        kept = replace(self.whole, X=np.ascontiguousarray(self.whole.X))
        if len(self.units.kept) < kept.X.shape[1]:
            kept = kept.take(columns=self.units.kept)
        return replace(kept, groups=self.groups)

    def given(self, factors: FloatArray | None) -> Design:
        """The design as a statistic gets it: adjusted also for what the knockoffs were drawn given."""
        return self.design if factors is None else self.design.with_linear_adjusters(factors)


def check_clusters(clusters: object) -> None:
    """Refuse a value that the setting `clusters` cannot have."""
    if isinstance(clusters, str) and clusters != "auto":
        raise InputError(f"clusters must be auto or a correlation between 0 and 1, not {clusters!r}")
    if clusters not in (None, "auto"):
        check_between("clusters", clusters, 0, 1)


def find_tested(design: Design, clusters: float | str | None, model: Plugin) -> Tested:
    """What `model`, usually a sampler, must test. Without given groups, `clusters` may form some."""
    X, groups = design.X, design.groups
    if groups is None and clusters is not None:
        from knockbench.covariates.neighbours import cluster

        groups = cluster(X, CLUSTER_CORRELATION if clusters == "auto" else float(clusters))
    units = find_units(X, design.categorical, groups)
    constant = units.label < 0  # each is a group of its own
    labels = np.where(constant, units.count + np.cumsum(constant) - 1, units.label)
    tested = Tested(design, units, None if groups is None else labels)
    for name in ("categorical", "groups"):
        if getattr(tested, name) is not None and name not in model.takes:
            raise NotApplicable(f"{model.name} cannot draw knockoffs of {INPUTS[name]['noun']}", refused=name)
    return tested
