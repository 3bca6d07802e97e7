"""The methods paragraph of a selection's report, written to go into a paper."""

import re
from importlib.metadata import version

import numpy as np

from knockbench.analysis.incidence import median_follow_up
from knockbench.analysis.table import Analysis
from knockbench.arrays import IntArray
from knockbench.contract.results import Account
from knockbench.covariates import imputation
from knockbench.report.table.measure import Measure
from knockbench.report.table.wording import listed, what_was_found
from knockbench.tables.dataset import Dataset
from knockbench.tables.names import counted

_TRANSFORMS = {"log-cpm": "log counts per million", "clr": "centred log ratios"}
_ZHONG_PRENTICE = "Zhong and Prentice (2008), Biostatistics"
_ADVICE = re.compile(r"[;:] ([^;:]* )?--[a-z].*")  # a closing clause that names an option


def methods_paragraph(analysis: Analysis, account: Account, warnings: list[str]) -> str:
    """The data, the test, the estimates, every warning and the software."""
    data = analysis.data
    text = [
        *_sample(data),
        *_preparation(data, analysis.gaps),
        *account.procedure,
        *_hypothesis(analysis, account),
        account.guarantee,
        f"This selected {what_was_found(analysis)}.",
        *(_estimation(analysis) if analysis.findings else []),
        *(f"Note that {_ADVICE.sub('', each)}." for each in warnings if each not in account.guarantee),
        f"The analysis used knockbench {version('knockbench')} "
        f"(method {analysis.spec.name}, seed {analysis.seed}).",
    ]
    if references := [*account.references, *([_ZHONG_PRENTICE] if analysis.findings else [])]:
        text.append(f"References: {'; '.join(references)}.")
    return " ".join(filter(None, text))


def _sample(data: Dataset) -> list[str]:
    response, (n, p) = data.response, data.covariates.X.shape
    rows = f"{n:,} samples"
    if data.subject:
        rows = f"{n:,} observations of {len(data.subject.levels[0]):,} subjects ({data.subject.names[0]})"
    aim = f"that modify the effect of {data.treatment.names[0]} on" if data.treatment else "associated with"
    text = [f"We searched {counted(p, 'candidate variable')} in {rows} for those {aim} {_outcome(data)}."]
    if data.treatment:
        sizes = data.treatment.sizes
        arms = [f"{arm} (n = {size:,})" for arm, size in zip(data.treatment.levels[0], sizes, strict=True)]
        text.append(f"The arms were {listed(arms)}.")
    if response.entry:
        text.append(f"Each observation joined the risk set at its entry time ({response.entry}).")
    elif response.outcome.is_timed:
        time, event = response.outcome.parts
        ended = event > 0 if response.competing is None else (event > 0) | response.competing
        if np.isfinite(median := median_follow_up(time, ended)):
            text.append(f"The median follow-up, by the reverse Kaplan-Meier method, was {median:,.4g}.")
    if response.competing is not None:
        text.append(
            f"Competing events (n = {response.competing.sum():,}) ended follow-up, so hazards are "
            "cause-specific; cumulative incidence was estimated by the Aalen-Johansen method."
        )
    if data.adjust:
        text.append(f"We adjusted for {listed(data.adjust_coding, most=None)}.")
    if data.strata:
        count, name = len(data.strata.levels[0]), data.strata.names[0]
        text.append(f"The analysis was stratified by {name}, with a baseline for each of {count:,} strata.")
    return text


def _outcome(data: Dataset) -> str:
    response = data.response
    y, values = response.outcome, response.outcome.parts[-1]
    if y.is_timed:
        events = int(values.sum())
        event = f"; event: {response.positive}" if response.positive else ""
        others = len(y) - events - (0 if response.competing is None else int(response.competing.sum()))
        return f"the time to event ({response.name}{event}; {counted(events, 'event')}, {others:,} censored)"
    if response.levels:
        sizes = zip(response.levels, np.bincount(values.astype(int)), strict=True)
        summary = "; ".join(f"{level}, n = {size:,}" for level, size in sizes)
    elif y.is_classes:
        summary = f"{response.positive} in {int(values.sum()):,}, or {values.mean():.0%}"
    else:
        summary = f"mean {values.mean():.3g}, standard deviation {values.std(ddof=1):.3g}"
    return f"the {y.kind} outcome {response.name} ({summary})"


def _preparation(data: Dataset, gaps: IntArray) -> list[str]:
    text = [f"We {_ADVICE.sub('', note)}." for note in data.notes if "left out" in note]
    if data.transform:
        text.append(f"The variables were analysed as {_TRANSFORMS[data.transform]}.")
    if data.adjust:
        gaps = np.append(gaps, np.isnan(data.adjust.X).sum(axis=0))
    if not gaps.any():
        return [*text, "No covariate value was missing."]
    n = len(data.covariates.X)
    return [
        *text,
        f"Of the covariate values, {gaps.sum():,} ({100 * gaps.mean() / n:.2g}%) were missing, in "
        f"{counted(np.count_nonzero(gaps), 'variable')} and at most {100 * gaps.max() / n:.2g}% of any one.",
        imputation.DESCRIPTION,
        "This single imputation assumes that values are missing at random.",
    ]


def _hypothesis(analysis: Analysis, account: Account) -> list[str]:
    if not account.conditional:
        return []
    data = analysis.data
    null = "does not modify the treatment's effect" if data.treatment else "is independent of the outcome"
    given = " and the adjustment covariates" if data.adjust else ""
    return [
        f"The test is conditional on the other variables: each null hypothesis is that the variable {null}, "
        f"given all other candidates{given}."
    ]


def _estimation(analysis: Analysis) -> list[str]:
    data, measure = analysis.data, Measure(analysis.data)
    y = data.response.outcome
    model = measure.model + (" of each class against the commonest" if y.predictors > 1 else "")
    model += ", with all findings in one model" if analysis.joint else ", one variable at a time"
    model += ", as interactions with treatment" if data.treatment else ""
    text = [f"Effects were estimated by {model}, under a weak ridge penalty."]
    if data.subject:
        text.append("Standard errors are robust to clustering by subject.")
    elif y.overdisperses:
        text.append("Standard errors are robust to overdispersion.")
    text.append(
        "Estimates and 95% intervals allow for selection, by conditioning on a smoothed threshold for the "
        "Wald statistic (after Zhong and Prentice 2008); this correction is approximate."
    )
    return text
