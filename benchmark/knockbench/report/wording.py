"""The sentences of a selection's report, around those that the method gives of itself."""

from importlib.metadata import version

import numpy as np

from knockbench.analysis.table import Analysis
from knockbench.contract.results import Account, Match, Selection
from knockbench.tables.dataset import Dataset
from knockbench.tables.names import counted


def headline(analysis: Analysis, account: Account) -> str:
    """The result in one sentence."""
    data, found = analysis.data, analysis.found
    text = f"Selected {len(found.selected):,} of {counted(len(data.covariates.names), 'variable')}"
    if found.groups is not None and len(found.selected):
        text += f", in {counted(len(found.findings), 'group')},"
    if data.treatment:
        text += f" as changing the effect of {data.treatment.names[0]!r}"
    return f"{text} at a target FDR of {analysis.fdr:g}." if account.targets_fdr else text.rstrip(",") + "."


def methods_paragraph(analysis: Analysis, account: Account) -> str:
    """A paragraph for a paper."""
    data = analysis.data
    response, (n, p) = data.response, data.covariates.X.shape
    aim = f"that modify the effect of {data.treatment.names[0]} on" if data.treatment else "associated with"
    text = [
        f"We searched {counted(p, 'candidate variable')} in {n:,} samples for those {aim} the "
        f"{response.outcome.kind} outcome {response.name}"
        + (f", adjusting for {', '.join(data.adjust.names)}." if data.adjust else ".")
    ]
    if any(note.startswith("imputed") for note in data.notes):
        text.append(
            "Missing covariates were replaced by their median or commonest level, without the outcome."
        )
    text += [
        *account.procedure,
        account.guarantee,
        f"This selected {counted(len(analysis.found.selected), 'variable')}.",
        f"The analysis used knockbench {version('knockbench')} "
        f"(method {analysis.spec.name}, seed {analysis.seed}).",
    ]
    if account.references:
        text.append(f"References: {'; '.join(account.references)}.")
    return " ".join(text)


def why_nothing(account: Account, n: int) -> str:
    """Why a selection is empty, in plain words."""
    return (
        f"{account.nothing} This does not show that no variable matters: effects may be too weak to find in "
        f"{n:,} samples. `knockbench audit` measures how strong they must be in this table."
    )


def table_caption(data: Dataset, account: Account) -> str:
    """What the columns of the table of selected variables mean."""
    return (
        f"Direction says how {effect_axis(data)} changes as the variable rises. {account.stability}".strip()
    )


def effect_axis(data: Dataset) -> str:
    """The quantity that an effect curve shows."""
    response = data.response
    scale = response.outcome.scale or response.name
    scale += f" of {response.positive}" if response.positive else ""
    if not data.treatment:
        return scale
    first, second = data.treatment.levels[0]
    return f"{scale} (arm {second} less arm {first})"


def effects_caption(data: Dataset, joint: bool) -> str:
    """How the effect curves were fitted."""
    model = "one additive model of all selected variables" if joint else "a model of that variable alone"
    return (
        f"The vertical axis is {effect_axis(data)}{'' if data.treatment else ', centred'}. "
        f"Each curve comes from {model}{', with the adjustment covariates' if data.adjust else ''}. "
        "Bands span two standard errors. "
        "They are descriptive: choosing the variables on these same data inflates their effects."
    )


def mismatch(match: Match) -> float:
    """The root mean square difference between correlations in the data and those with a knockoff."""
    return float(np.sqrt(np.mean((match.data - match.mixed) ** 2))) if len(match.data) else 0.0


def match_caption(found: Selection, n: int) -> str:
    """How to read the comparison of knockoffs and data."""
    if (match := found.match) is None:
        return ""
    grouped = "" if found.groups is None else "; pairs within a group need not match there"
    return (
        "Good knockoffs keep the data's correlations, so the first two panels should follow the diagonal. "
        f"On the left, the typical gap is {mismatch(match):.2f}; chance alone gives up to about "
        f"{(2 / n) ** 0.5:.2f}. Half of the pairs join a variable to its closest partner, where a poor "
        f"fit shows first{grouped}. "
        f"On the right, knockoffs close to their originals cost power; "
        f"the median is {np.median(match.own):.2f}."
    )
