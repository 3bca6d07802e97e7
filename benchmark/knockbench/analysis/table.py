"""One analysis of a user's table: its selection, and the effects of what was selected."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.analysis.effects import Effect, SurvivalPanel, effects, survival_panels
from knockbench.analysis.selection import run_method
from knockbench.config.methods import load_method
from knockbench.config.specs import MethodSpec
from knockbench.contract.protocols import Method
from knockbench.contract.results import Selection
from knockbench.errors import NotApplicable
from knockbench.tables.dataset import Dataset
from knockbench.tables.names import quoted

_SURVIVAL_PANELS = 6  # two rows of the report's figure


@dataclass(frozen=True)
class Analysis:
    """All that was computed for one table."""

    data: Dataset
    spec: MethodSpec
    method: Method
    fdr: float
    seed: int
    found: Selection
    ranked: list[int]  # the selected columns, strongest first
    effects: list[Effect]  # one for each of those
    joint: bool  # whether the effects come from one model
    survival: list[SurvivalPanel]


def reported_method(
    name: str, overrides: Sequence[str] = (), config_dir: str | None = None, clustered: bool = False
) -> MethodSpec:
    """A method with its overrides, and with as many draws as it needs to show stability."""
    method = load_method(name, (), config_dir).build()
    added = []
    if clustered:
        if not hasattr(method, "clusters"):
            raise NotApplicable(f"--groups auto needs a knockoff method, which {name} is not")
        added.append("clusters=auto")
    chosen = any(word.partition("=")[0].lstrip("+").rpartition(".")[2] == "draws" for word in overrides)
    if method.draws_shown and not chosen:
        added.append(f"draws={method.draws_shown}")
    spec = load_method(name, [*added, *overrides], config_dir)
    spec.build()  # so that a bad setting is refused before any work
    return spec


def analyse(data: Dataset, spec: MethodSpec, fdr: float, seed: int) -> Analysis:
    """Run a method on a data set, and fit the effects of what it selects."""
    method, covariates = spec.build(), data.covariates
    try:
        found = run_method(method, spec.name, data.design, data.response.outcome, fdr, seed)
    except NotApplicable as reason:
        if reason.refused != "categorical":
            raise
        names = quoted(np.array(covariates.names)[covariates.categorical])
        raise NotApplicable(
            f"{reason}; use the default method, or name {names} in --adjust or --drop"
        ) from None
    assert found.scores is not None
    ranked = found.selected[np.argsort(-found.scores[found.selected], kind="stable")].tolist()
    curves, joint = effects(data, ranked)
    survival = survival_panels(data, ranked[:_SURVIVAL_PANELS])
    return Analysis(data, spec, method, fdr, seed, found, ranked, curves, joint, survival)
