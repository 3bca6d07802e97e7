"""One analysis of a user's table: its selection, and the effects of what was selected."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from knockbench.analysis.effects import Effect, detectable_effect, effects
from knockbench.analysis.incidence import Cohort, FollowUp, cohorts
from knockbench.analysis.knockoff_check import KnockoffCheck, check_knockoffs
from knockbench.analysis.selection import run_method
from knockbench.analysis.terms import Variable
from knockbench.arrays import IntArray
from knockbench.config.methods import load_method
from knockbench.config.specs import MethodSpec
from knockbench.contract.protocols import Method
from knockbench.contract.results import Selection
from knockbench.covariates.imputation import completed
from knockbench.data.design import Design
from knockbench.data.survival import Survival
from knockbench.errors import NotApplicable
from knockbench.tables.dataset import Dataset
from knockbench.tables.frames import Covariates
from knockbench.tables.names import quoted

_SURVIVAL_PANELS = 6  # two rows of the report's curves


@dataclass(frozen=True)
class Analysis:
    """All that was computed for one table."""

    data: Dataset
    gaps: IntArray  # (p,): how many values of each variable were missing
    spec: MethodSpec
    method: Method
    fdr: float
    seed: int
    found: Selection
    findings: Sequence[Sequence[int]]  # the strongest first, and likewise within each
    effects: Mapping[int, Effect]  # for each of their columns
    joint: bool  # whether the effects come from one model
    detectable: float | None  # if nothing was found, the effect of one standard deviation that could be
    survival: Mapping[int | None, Sequence[Cohort]]  # by column; None is all rows
    check: KnockoffCheck | None  # of the method's model of the covariates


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


def analyse(data: Dataset, spec: MethodSpec, fdr: float, seed: int, overwrite: bool = False) -> Analysis:
    """Run a method on a data set, and fit the effects of what it finds.

    With `overwrite`, the gaps in the data set's own matrix are filled, so that it is not held twice.
    """
    method, covariates = spec.build(), data.covariates
    design, y = completed(data.design, covariates.X if overwrite else None), data.response.outcome
    try:
        found = run_method(method, spec.name, design, y, fdr, seed)
    except NotApplicable as reason:
        if reason.refused != "categorical":
            raise
        names = quoted(np.array(covariates.names)[covariates.categorical])
        raise NotApplicable(
            f"{reason}; use the default method, or name {names} in --adjust or --drop"
        ) from None
    findings = _ranked(found)
    variables = {j: _variable(covariates, j, design) for finding in findings for j in finding}
    fitted, joint = effects(design, y, findings, variables, fdr)
    detectable = None if findings else detectable_effect(design, y, fdr)
    drawn = {finding[0]: variables[finding[0]] for finding in findings[:_SURVIVAL_PANELS]}
    survival = _survival(data, drawn) if y.is_timed else {}
    check = None
    if method.covariate_model is not None:
        # A plugin may fit the whole table only, and a diagnostic must not lose a finished result.
        with suppress(Exception):
            check = check_knockoffs(method.covariate_model, design, seed)
    gaps = np.zeros(len(covariates.names), int) if design.gaps is None else design.gaps.sum(axis=0)
    return Analysis(
        data, gaps, spec, method, fdr, seed, found, findings, fitted, joint, detectable, survival, check
    )


def _ranked(found: Selection) -> list[list[int]]:
    """The findings by their highest score, with the sets last."""
    scores, in_sets = found.scores, {j for members in found.sets for j in members}
    assert scores is not None
    findings = [members[np.argsort(-scores[members], kind="stable")].tolist() for members in found.findings]
    return sorted(findings, key=lambda members: (members[0] in in_sets, -scores[members[0]]))


def _variable(columns: Covariates, j: int, design: Design) -> Variable:
    measured = np.ones(len(design.X), bool) if design.gaps is None else ~design.gaps[:, j]
    return Variable(design.X[:, j].copy(), measured, columns.levels.get(j, ()))


def _survival(data: Dataset, variables: Mapping[int, Variable]) -> dict[int | None, list[Cohort]]:
    y, competing = cast(Survival, data.response.outcome), data.response.competing
    follow_up = FollowUp(
        entry=np.full(len(y), -np.inf) if y.entry is None else y.entry,
        time=y.time,
        event=y.event,
        competing=np.zeros(len(y), dtype=bool) if competing is None else competing,
    )
    arms = None
    if data.treatment:
        arms = Variable(data.treatment.X[:, 0], np.ones(len(y), bool), data.treatment.levels[0])
    if not variables:
        return {None: cohorts(follow_up, None, arms)}
    return {j: cohorts(follow_up, variable, arms) for j, variable in variables.items()}
