"""One selection in words, and as a table of every variable."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import yaml

from knockbench.analysis.effects import Effect
from knockbench.analysis.table import Analysis
from knockbench.contract.results import Account
from knockbench.report.table import wording
from knockbench.report.table.measure import Measure
from knockbench.tables.dataset import Dataset
from knockbench.tables.names import counted

_MOST_LISTED = 30  # findings, in a terminal
_SMALL_STRATUM = 10  # with m rows in each, a log odds ratio is too large by about 1 / (m - 1)
_NUMBERS = ("effect", "effect_low", "effect_high", "unshrunk_effect", "unshrunk_low", "unshrunk_high")


@dataclass(frozen=True)
class Findings:
    """An analysis, with what is said of it."""

    analysis: Analysis
    account: Account
    headline: str
    variables: pd.DataFrame  # a row for each variable, those that were found first
    warnings: Sequence[str]
    settings: str

    @property
    def lines(self) -> list[str]:
        """The result, for a terminal."""
        analysis = self.analysis
        found = _listing(analysis) if analysis.findings else wording.why_nothing(analysis, self.account)
        return [self.headline, *found, *(f"Check: {warning}" for warning in self.warnings)]


def describe(analysis: Analysis, command: str = "") -> Findings:
    """Put an analysis into words and a table. `command` is the one that repeats it."""
    account = analysis.method.account(analysis.found, analysis.fdr)
    settings = {
        "command": command,
        "method": analysis.spec.name,
        "fdr": analysis.fdr,
        "seed": analysis.seed,
        "settings": analysis.spec.settings,
    }
    return Findings(
        analysis=analysis,
        account=account,
        headline=wording.headline(analysis, account),
        variables=_variables(analysis, account),
        warnings=[*analysis.data.warnings, *_warnings(analysis, account)],
        settings=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=np.inf),
    )


def facts(data: Dataset) -> list[tuple[str, str]]:
    """What is analysed, a line each."""
    n, p = data.covariates.X.shape
    lines = [
        ("Data", f"{n:,} rows and {counted(p, 'variable')}"),
        ("Outcome", f"{data.response.name!r} is {data.response.description}"),
    ]
    for role, column in (("Treatment", data.treatment), ("Strata", data.strata)):
        if column:
            sizes = zip(column.levels[0], column.sizes, strict=True)
            parts = [f"{label!r} in {counted(size, 'row')}" for label, size in sizes]
            lines.append((role, f"{column.names[0]!r} is {wording.listed(parts)}"))
    if data.subject:
        lines.append(("Subjects", f"{len(data.subject.levels[0]):,}, by {data.subject.names[0]!r}"))
    if data.adjust:
        lines.append(("Adjusted for", ", ".join(data.adjust_coding)))
    return lines


def _listing(analysis: Analysis) -> list[str]:
    measure, names = Measure(analysis.data), analysis.data.covariates.names
    shown, scores = analysis.findings[:_MOST_LISTED], analysis.found.scores
    assert scores is not None
    width = max(len(names[finding[0]]) for finding in shown)
    lines = [f"{measure.name.capitalize()} (95% interval), allowing for selection:"]
    for first, *others in shown:
        effect = analysis.effects[first]
        size = measure.text(effect.main.shrunk, effect.main.z)
        remarks = f"{effect.direction}; score {scores[first]:.3g}"
        lines.append(f"  {names[first]:{width}}  {size}  {measure.label(effect.main)}  [{remarks}]")
        if others:
            link = "with" if first in analysis.found.selected else "or, as they cannot be told apart,"
            lines.append(f"    {link} {wording.listed([names[j] for j in others])}")
    if len(analysis.findings) > len(shown):
        lines.append(f"  and {len(analysis.findings) - len(shown):,} more")
    return lines


def _variables(analysis: Analysis, account: Account) -> pd.DataFrame:
    data, covariates, found = analysis.data, analysis.data.covariates, analysis.found
    every = range(len(covariates.names))
    table = pd.DataFrame(
        {
            "variable": covariates.names,
            "selected": np.isin(every, found.selected),
            "score": found.scores,
            "direction": [analysis.effects[j].direction if j in analysis.effects else "" for j in every],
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
    numbers = {j: number for number, finding in enumerate(analysis.findings, 1) for j in finding}
    table["finding"] = pd.Series(numbers, dtype="Int64")
    if found.least_fdr is not None:
        table["least_fdr"] = found.least_fdr
    measure = Measure(data)
    rows = [_effect_row(effect, measure) for effect in analysis.effects.values()]
    columns = ["measure", "comparison", *_NUMBERS, "other_comparisons"]
    table = table.join(pd.DataFrame(rows, index=list(analysis.effects), columns=columns))
    order = np.lexsort([-table["score"], table["finding"].isna(), ~table["selected"]])
    return table.iloc[order].reset_index(drop=True)


def _effect_row(effect: Effect, measure: Measure) -> dict[str, str | float]:
    main = effect.main
    others = [
        f"{measure.label(each)}: {measure.text(each.shrunk, each.z)}"
        for each in effect.comparisons
        if each is not main
    ]
    row: dict[str, str | float] = {"measure": measure.name, "comparison": measure.label(main)}
    if main.shrunk and main.plain:
        row |= dict(zip(_NUMBERS, map(measure.number, (*main.shrunk, *main.plain)), strict=True))
    return row | {"other_comparisons": " | ".join(others)}


def _warnings(analysis: Analysis, account: Account) -> list[str]:
    covariates, found = analysis.data.covariates, analysis.found
    warnings = [account.caveat] if account.caveat else []
    if covariates.categorical.any() and "categorical" not in analysis.method.takes:
        warnings.append("this method reads the codes of categorical variables as numbers")
    strata = analysis.data.strata
    small = strata and len(covariates.X) < _SMALL_STRATUM * len(strata.levels[0])
    if small and analysis.findings and analysis.data.response.outcome.is_classes:
        warnings.append("the strata are so small that a baseline for each inflates the odds ratios")
    by_chance = (2 / len(covariates.X)) ** 0.5
    if found.match and found.groups is None and wording.mismatch(found.match) > by_chance + 0.1:
        warnings.append(
            "the knockoffs match the data's correlations poorly, so the FDR may exceed its target"
        )
    return warnings
