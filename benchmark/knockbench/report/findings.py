"""What the report of one selection shows, as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import yaml

from knockbench.analysis.effects import Effect, SurvivalPanel
from knockbench.analysis.table import Analysis
from knockbench.contract.results import Account, Selection
from knockbench.report import wording
from knockbench.tables.dataset import Dataset
from knockbench.tables.names import counted


@dataclass(frozen=True)
class Findings:
    """One selection, with all that was computed to describe it."""

    title: str
    headline: str
    variables: pd.DataFrame  # a row for each variable, the selected ones first
    found: Selection
    effects: Sequence[Effect]
    effect_axis: str
    survival: Sequence[SurvivalPanel]
    time_axis: str
    texts: Mapping[str, str]  # by section: "nothing", "table", "effects", "scores", "match" and "methods"
    facts: Sequence[tuple[str, str]]
    notes: Sequence[str]
    warnings: Sequence[str]
    settings: str


def describe(analysis: Analysis, command: str = "") -> Findings:
    """Put an analysis into words and a table. `command` is the one that repeats it."""
    data, spec, found, fdr = analysis.data, analysis.spec, analysis.found, analysis.fdr
    account, n = analysis.method.account(found, fdr), len(data.covariates.X)
    texts = {
        "nothing": "" if analysis.ranked else wording.why_nothing(account, n),
        "table": wording.table_caption(data, account),
        "effects": wording.effects_caption(data, analysis.joint),
        "scores": f"Selected variables are red. {account.scores}".strip(),
        "match": wording.match_caption(found, n),
        "methods": wording.methods_paragraph(analysis, account),
    }
    settings = {
        "command": command,
        "method": spec.name,
        "fdr": fdr,
        "seed": analysis.seed,
        "settings": spec.settings,
    }
    return Findings(
        title=f"Variables selected for {data.response.name}",
        headline=wording.headline(analysis, account),
        variables=_variables(analysis, account),
        found=found,
        effects=analysis.effects,
        effect_axis=wording.effect_axis(data),
        survival=analysis.survival,
        time_axis=data.response.name,
        texts=texts,
        facts=facts(data),
        notes=data.notes,
        warnings=[*data.warnings, *_warnings(analysis, account)],
        settings=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=100),
    )


def facts(data: Dataset) -> list[tuple[str, str]]:
    """What is analysed, a line each."""
    n, p = data.covariates.X.shape
    lines = [
        ("Data", f"{n:,} rows and {counted(p, 'variable')}"),
        ("Outcome", f"{data.response.name!r} is {data.response.description}"),
    ]
    if data.treatment:
        (first, second), treated = data.treatment.levels[0], int(data.treatment.X.sum())
        arms = f"{first!r} in {n - treated:,} rows and {second!r} in {treated:,}"
        lines.append(("Treatment", f"{data.treatment.names[0]!r} is {arms}"))
    if data.adjust:
        lines.append(("Adjusted for", ", ".join(map(repr, data.adjust.names))))
    return lines


def _variables(analysis: Analysis, account: Account) -> pd.DataFrame:
    data, covariates, found = analysis.data, analysis.data.covariates, analysis.found
    directions = {j: effect.direction for j, effect in zip(analysis.ranked, analysis.effects, strict=True)}
    every = range(len(covariates.names))
    table = pd.DataFrame(
        {
            "variable": covariates.names,
            "selected": np.isin(every, found.selected),
            "score": found.scores,
            "direction": [directions.get(j, "") for j in every],
        }
    )
    if account.stability:
        table["stability"] = found.stability
    if found.p_values is not None:
        table["p_value"] = found.p_values
    if data.groups:
        table["group"] = [label or "" for label in data.groups]
    elif found.groups is not None:
        table["group"] = pd.factorize(found.groups)[0] + 1
    table["type"] = ["categorical" if j in covariates.levels else "numeric" for j in every]
    return table.sort_values(["selected", "score"], ascending=False, kind="stable", ignore_index=True)


def _warnings(analysis: Analysis, account: Account) -> list[str]:
    covariates, found = analysis.data.covariates, analysis.found
    warnings = [account.caveat] if account.caveat else []
    if covariates.categorical.any() and "categorical" not in analysis.method.takes:
        warnings.append("this method reads the codes of categorical variables as numbers")
    by_chance = (2 / len(covariates.X)) ** 0.5
    if found.match and found.groups is None and wording.mismatch(found.match) > by_chance + 0.1:
        warnings.append(
            "the knockoffs match the data's correlations poorly, so the FDR may exceed its target"
        )
    return warnings
