"""The plain words of a selection's report, around those that the method gives of itself."""

from collections.abc import Sequence

import numpy as np

from knockbench.analysis.effects import POWER, Comparison
from knockbench.analysis.knockoff_check import KnockoffCheck
from knockbench.analysis.table import Analysis
from knockbench.analysis.terms import short_number
from knockbench.contract.results import Account, Match
from knockbench.report.table.measure import Measure
from knockbench.tables.names import counted

_MOST_NAMED = 8  # in a sentence
_SWAP_LEVEL = 0.01  # so that one sound model in a hundred is called imperfect


def listed(words: Sequence[str], most: int | None = _MOST_NAMED) -> str:
    """Words as "a, b and c", of which those beyond the `most` are only counted."""
    if most is not None and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def what_was_found(analysis: Analysis) -> str:
    """Such as "6 of 17 variables and 1 set of look-alikes"."""
    found, p = analysis.found, len(analysis.data.covariates.names)
    text = f"{len(found.selected):,} of {counted(p, 'variable')}"
    if found.groups is not None and len(found.selected):
        text += f" (in {counted(len(found.findings) - len(found.sets), 'group')})"
    if len(found.sets):
        text += f" and {counted(len(found.sets), 'set')} of look-alikes"
    return text


def headline(analysis: Analysis, account: Account) -> str:
    """The result in one sentence, for a terminal."""
    text = f"Selected {what_was_found(analysis)}"
    if treatment := analysis.data.treatment:
        text += f" as changing the effect of {treatment.names[0]!r}"
    return f"{text} at a target FDR of {analysis.fdr:g}." if account.targets_fdr else f"{text}."


def title(analysis: Analysis) -> str:
    """The answer, as a heading."""
    data, found = analysis.data, analysis.found
    subject = data.response.name
    if data.response.outcome.is_timed:
        subject = f"the risk of the event ({data.response.positive or data.response.name})"
    if data.treatment:
        subject = f"the effect of {data.treatment.names[0]} on {subject}"
    if not analysis.findings:
        return f"No variable was found to be linked to {subject}"
    one = len(found.selected) + len(found.sets) == 1
    return f"{what_was_found(analysis)} {'is' if one else 'are'} linked to {subject}"


def answer(analysis: Analysis, account: Account) -> list[str]:
    """What was found, and how far to trust it, as paragraphs."""
    data, measure = analysis.data, Measure(analysis.data)
    names, first = data.covariates.names, analysis.findings[0][0]
    labels = [finding_name(analysis, finding) for finding in analysis.findings]
    text = f"The {'finding is' if len(labels) == 1 else 'findings are'} {listed(labels)}."
    if account.conditional:
        text += " A finding tells something that the other variables in the table do not."
    text += f" {_example(measure, names[first], analysis.effects[first].main)}"
    return [text, f"{_trust(analysis, account)} A link need not be a cause."]


def finding_name(analysis: Analysis, finding: Sequence[int]) -> str:
    """A variable's name, or that of a set or group by its strongest member."""
    first, *others = (analysis.data.covariates.names[j] for j in finding)
    if not others:
        return first
    link = "with" if finding[0] in analysis.found.selected else "or"
    return f"{first} ({link} {others[0] if len(others) == 1 else f'{len(others):,} others'})"


def _example(measure: Measure, name: str, comparison: Comparison) -> str:
    if comparison.shrunk is None:
        return f"The effect of {name} has no finite estimate, as when a variable separates the outcomes."
    value, low, high = measure.texts(comparison.shrunk)
    quantity, label = measure.quantity(comparison.side), comparison.label
    change = "multiplied" if measure.is_ratio else "shifted"
    when = f"{label} of {name}" if label.startswith("per ") else f"when {name} is {label}"
    return (
        f"The {quantity} {'are' if quantity.startswith('odds') else 'is'} {change} by {value} {when} "
        f"(95% interval {low} to {high})."
    )


def _trust(analysis: Analysis, account: Account) -> str:
    if not account.targets_fdr:
        return "This method sets no limit on false findings, so any number of them may be due to chance."
    share, count = f"{100 * analysis.fdr:g}%", len(analysis.findings)
    text = (
        f"The search aimed at a false discovery rate (FDR) of {share}: on average over studies like this "
        f"one, at most {share} of the findings are false."
    )
    if account.caveat:
        return f"{text} This method may miss that aim; see the warning."
    if (false := round(analysis.fdr * count)) >= 1:
        text += f" That would be up to about {false:,} of these {count:,}, likeliest among the low scores."
    return text


def why_nothing(analysis: Analysis, account: Account) -> list[str]:
    """Why a selection is empty, and what could have been found, as paragraphs."""
    data, measure, size = analysis.data, Measure(analysis.data), analysis.detectable
    assert size is not None
    y = data.response.outcome
    if measure.is_ratio:
        effect = f"{measure.number(size):.2f} or more (or {measure.number(-size):.2f} or less)"
    else:
        effect = f"{short_number(size)} or more in {data.response.name}"
    rows, called = y.informative_rows()
    meaning = " The FDR, or false discovery rate, is the share of findings that may be false, on average."
    return [
        account.nothing + (meaning if account.targets_fdr else ""),
        f"This does not show that no variable matters. With {rows:,} {called} and "
        f"{counted(len(data.covariates.names), 'variable')}, the table can detect "
        f"{'an' if measure.name.startswith('o') else 'a'} {measure.name} of about {effect} for one standard "
        f"deviation of a variable, with {POWER:.0%} power at best. Weaker effects are easily missed. The "
        "search can miss stronger ones too, above all in a variable that closely follows others.",
        "Report this result as it stands: a search that is repeated until it finds something has no error "
        "control. The command knockbench audit measures the power in this table, or in a larger study.",
    ]


def forest_caption(analysis: Analysis) -> str:
    """How to read the effects."""
    data, measure = analysis.data, Measure(analysis.data)
    model = "allows for the other findings" if analysis.joint else "comes from a model of that variable alone"
    text = [
        f"A square is the {measure.name} for the stated comparison, in the table's own units"
        + (f" after the {data.transform} transform" if data.transform else "")
        + f", and a line is its 95% interval; {1 if measure.is_ratio else 0} means no effect.",
        f"Each {model}{', and for the adjustment covariates' if data.adjust else ''}.",
        "Variables are picked for looking strong, so the estimates are shrunk and the intervals widened to "
        "allow for that. A borderline finding's interval may then include no effect.",
    ]
    if data.subject:
        text.append(f"The intervals allow for rows that share a {data.subject.names[0]}.")
    if data.treatment:
        text.append(
            f"The treatment's effect is the {measure.simple_name} between the arms. If the arms were not "
            "randomised, its sizes here allow only for the confounders named in --adjust."
        )
    if data.response.competing is not None:
        text.append(
            "A cause-specific hazard is the rate of the event among those who have had no event of any kind; "
            "it does not give the share who will have it."
        )
    return " ".join(text)


def curves_caption(analysis: Analysis) -> str:
    """How to read the effect curves."""
    measure = Measure(analysis.data)
    shown = f"The {measure.name} against the variable's median"
    if analysis.data.treatment:
        shown = f"The treatment's effect (a {measure.simple_name}) at each value of the variable"
    return (
        f"{shown}, over the middle 90% of its values, with a 95% band that does not allow for selection. "
        "A curve is called U-shaped only if it clearly rises on both sides; other bends may be chance."
    )


def survival_caption(analysis: Analysis) -> str:
    """How to read the survival curves."""
    data, response = analysis.data, analysis.data.response
    shown = "The share without the event (Kaplan-Meier)"
    if response.competing is not None:
        shown = (
            "The share who have had the event (Aalen-Johansen), allowing for the competing events "
            f"({response.competing_labels}) that prevent it"
        )
    text = [f"{shown}, against {response.name}. The rows of figures are the numbers at risk."]
    if response.entry:
        text.append(f"A row is at risk only after its {response.entry}, so a curve may start from few rows.")
    elif data.subject:
        text.append("They count rows, not subjects.")
    text.append("The curves are not adjusted for anything.")
    if analysis.findings:
        text.append(
            "The variables were chosen on these same outcomes, so the gaps are exaggerated, and a log-rank "
            "test would not be valid. Rows where the variable is missing are left out."
        )
    return " ".join(text)


def mismatch(match: Match) -> float:
    """The root mean square difference between correlations in the data and those with a knockoff."""
    return float(np.sqrt(np.mean((match.data - match.mixed) ** 2))) if len(match.data) else 0.0


def swap_sentence(check: KnockoffCheck) -> str:
    """What the swap test shows."""
    swap, (n, p) = check.swap, check.shape
    verdict = "That shows no fault in the model of the covariates, but does not prove it right."
    if swap.p_value < _SWAP_LEVEL:
        verdict = "So the model of the covariates is imperfect, and the knockoffs are a weaker safeguard."
    return (
        f"On {n:,} rows and {counted(p, 'variable')}, a classifier told the data from their knockoffs in "
        f"{swap.accuracy:.0%} of test rows; chance is 50%, with a standard error of "
        f"{100 * swap.standard_error:.1f} points. {verdict}"
    )


def match_caption(match: Match, n: int, has_groups: bool) -> str:
    """How to read the comparison of n rows with their knockoffs."""
    grouped = "; pairs within a group need not match there" if has_groups else ""
    return (
        "Knockoffs are decoy variables, made without the outcome, that show how strong chance can look. Good "
        "ones keep the data's correlations (across), so the first two plots should follow the diagonal. "
        f"In the first, the typical gap is {mismatch(match):.2f}; chance alone gives up to about "
        f"{(2 / n) ** 0.5:.2f}. Half of the pairs join a variable to its closest partner, where a poor "
        f"fit shows first{grouped}. The last counts the variables by their correlation with their own "
        f"knockoff. High ones cost power; the median is {np.median(match.own):.2f}."
    )
