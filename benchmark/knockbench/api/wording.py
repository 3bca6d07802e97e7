"""The sentences of a selection's report. Each is built from the method as it ran, not from its name."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from knockbench.api.selection import Found
from knockbench.arrays import FloatArray
from knockbench.methods.knockoff import KnockoffMethod
from knockbench.tables.dataset import Dataset
from knockbench.tables.names import counted

_PARTS = {
    "FactorGraphSampler": "a copula model with latent factors and a sparse graph of neighbouring variables",
    "ShrinkageSampler": "a Gaussian model with a shrinkage estimate of the covariance",
    "GaussianSampler": "a second-order Gaussian model",
    "FixedXSampler": "the fixed-X construction",
    "SequentialSampler": "sequential out-of-fold regressions (Shen et al. 2019)",
    "EffectPosterior": "the posterior evidence for an effect in a Bayesian sparse additive model",
    "InteractionPosterior": "the posterior evidence for an interaction with the treatment in a Bayesian "
    "sparse additive model",
    "RiskReduction": "the reduction of risk in component-wise boosting",
    "RSquaredDifference": "the loss of cross-validated fit when a variable is left out",
    "LassoCoefficient": "the absolute coefficient in a cross-validated lasso",
    "LassoEntry": "the penalty at which a variable enters the lasso path",
    "ForestImportance": "importance in a random forest",
    "LightGBMGain": "the gain of splits in gradient-boosted trees",
    "MarginalTests": "a test of each variable alone, with a step-up correction for multiplicity",
    "RegressionTests": "the Wald tests of one multiple regression, with the Benjamini-Hochberg procedure",
    "CrossValidatedLasso": "penalised regression at the penalty with the least cross-validated loss",
    "PermutationLasso": "the lasso at a penalty set by permuting the outcome",
    "HorseshoeMethod": "the Benjamini-Hochberg procedure on posterior sign probabilities under a "
    "horseshoe prior",
}
_WITHOUT_TARGET = ("CrossValidatedLasso", "PermutationLasso")


def _described(plugin: Any) -> str:
    name = getattr(plugin, "__name__", type(plugin).__name__)
    settings = (
        {field.name: getattr(plugin, field.name) for field in fields(plugin)} if is_dataclass(plugin) else {}
    )
    listed = ", ".join(f"{key} = {value}" for key, value in settings.items() if value is not None)
    return _PARTS.get(name, f"the plugin {name}") + (f" ({' '.join(listed.split())})" if listed else "")


def caveat(method: Any) -> str:
    """Why this method does not control the FDR, or "" if it is a knockoff filter that does."""
    name = type(method).__name__
    if isinstance(method, KnockoffMethod):
        return (
            "" if method.offset else "with offset 0, the threshold controls only a modified FDR, not the FDR"
        )
    if name in _WITHOUT_TARGET:
        return "this method ignores the target and does not control the FDR"
    if name == "MarginalTests":
        return (
            "the target holds for marginal associations, so a mere correlate of a true marker counts as true"
        )
    if name == "RegressionTests":
        return "the target holds only approximately, and only if the regression model is right"
    return "knockbench knows of no FDR guarantee for this method"


def headline(data: Dataset, method: Any, found: Found, fdr: float) -> str:
    """The result in one sentence."""
    text = f"Selected {len(found.selected):,} of {counted(len(found.scores), 'variable')}"
    if "groups" in found.details and found.names:
        text += f", in {counted(len(set(found.details['groups'][found.selected])), 'group')},"
    if data.treatment:
        text += f" as changing the effect of {data.treatment.names[0]!r}"
    return (
        text.rstrip(",") + "."
        if type(method).__name__ in _WITHOUT_TARGET
        else f"{text} at a target FDR of {fdr:g}."
    )


def methods_paragraph(data: Dataset, name: str, method: Any, found: Found, fdr: float, seed: int) -> str:
    """A paragraph for a paper."""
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
    if isinstance(method, KnockoffMethod):
        text += _knockoff_sentences(method, found.details, fdr)
    else:
        target = "" if type(method).__name__ in _WITHOUT_TARGET else f", at a target FDR of {fdr:g}"
        text.append(f"Variables were selected by {_described(method)}{target}.")
    if limit := caveat(method):
        text.append(f"{limit[0].upper()}{limit[1:]}." if not limit.startswith("knockbench") else f"{limit}.")
    text.append(f"This selected {counted(len(found.selected), 'variable')}.")
    text.append(f"The analysis used knockbench {version('knockbench')} (method {name}, seed {seed}).")
    return " ".join(text)


def _knockoff_sentences(method: KnockoffMethod, details: Mapping[str, Any], fdr: float) -> list[str]:
    copies, fixed = details["copies"], getattr(method.sampler, "fixed_x", False)
    source = "Barber and Candès 2015" + ("" if fixed else "; Candès et al. 2018")
    text = [
        f"We used the knockoff filter ({source}) at a target false discovery rate (FDR) of {fdr:g}.",
        f"For each variable, {'one knockoff was' if copies == 1 else f'{copies} knockoffs were'} drawn from "
        f"{_described(method.sampler)}{'' if copies == 1 else ', following Gimenez and Zou (2019)'}.",
        f"Variables and knockoffs were scored by {_described(method.statistic)}"
        + (", after a screening that treats both alike." if method.screen else "."),
    ]
    if copies > 1 and getattr(method.statistic, "posterior", False):
        text.append(
            "The ranks among the copies that count as wins were chosen blind to which is the original."
        )
    if "groups" in details:
        text.append(
            f"The variables formed {counted(len(set(details['groups'])), 'group')}; each was selected as a "
            "whole, and the target applies to groups."
        )
    if method.derandomise:
        text.append(f"The selection combines {method.draws} draws through e-values (Ren and Barber 2024).")
    else:
        text.append(f"We applied the {'knockoff+' if method.offset else 'knockoff'} threshold.")
        if method.draws > 1:
            text.append(
                f"The selection is that of the first of {method.draws} draws, which gave its stability."
            )
    if method.offset:
        assumed = (
            "a linear model with Gaussian errors holds" if fixed else "the model of the covariates is right"
        )
        text.append(f"The FDR is controlled to the extent that {assumed}.")
    if type(method.statistic).__name__ == "InteractionPosterior":
        text.append("For variables that are only prognostic, that control is approximate.")
    return text


def why_nothing(method: Any, found: Found, fdr: float, n: int) -> str:
    """Why a selection is empty, in plain words."""
    ending = (
        f"This does not show that no variable matters: effects may be too weak to find in {n:,} samples. "
        "`knockbench audit` measures how strong they must be in this table."
    )
    if not isinstance(method, KnockoffMethod):
        if "p_values" not in found.details:
            return f"No variable had enough evidence for this method to keep it. {ending}"
        least = np.nanmin(found.details["p_values"], initial=1)
        return f"The smallest p-value, {least:.2g}, is too large after allowing for all the tests. {ending}"
    w, fewest = found.scores, found.details["fewest"]
    leading = int(np.sum(w > max(-w.min(), 0)))
    if method.derandomise:
        text = f"No variable beat its knockoffs consistently enough over the {method.draws} draws."
    elif not (w > 0).any():
        text = "No variable scored higher than its knockoffs, which are decoys made without the outcome."
    else:
        text = (
            "The variables did not stand out enough from their knockoffs, which are decoys made without the "
            f"outcome: at every cut-off, the estimated share of false discoveries was above {fdr:g}."
        )
    if fewest > 1 and (leading or fewest > len(w)):
        text += (
            f" At this target the method cannot report fewer than {fewest} variables, and only {leading} "
            "outscored every knockoff. The setting `copies` (knockoffs a variable) lowers that floor."
        )
    own = found.details["match"]["self"]
    if np.median(own) > 0.8:
        text += (
            " The variables are highly correlated, which makes them hard to tell apart; try `--groups auto`."
        )
    return f"{text} {ending}"


def table_caption(data: Dataset, method: Any) -> str:
    """What the columns of the table of selected variables mean."""
    text = f"Direction says how {effect_axis(data)} changes as the variable rises."
    if isinstance(method, KnockoffMethod) and method.draws > 1:
        text += (
            f" Stability is the share of {method.draws} independent knockoff draws that select the variable."
        )
    return text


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


def scores_caption(method: Any, details: Mapping[str, Any]) -> str:
    """What the scores mean."""
    if not isinstance(method, KnockoffMethod):
        return "Selected variables are red." + " Scores are -log10 p." * ("p_values" in details)
    text = "A score is positive if the variable beat its knockoffs, and negative (black) if a knockoff won. "
    if (copies := details["copies"]) > 1:
        text = (
            f"A score is positive if the variable ranked high among its {copies} knockoffs, and negative "
            f"(black) if low. Without an effect, negative is {details['odds']:.3g} times as likely. "
        )
    if method.derandomise:
        return text + "Scores and threshold are the first draw's, but the selection (red) combines all draws."
    if not np.isfinite(details["threshold"]):
        return text + "No threshold met the target."
    return (
        text
        + "Those at or above the threshold (red) are selected; those below its negative estimate the errors."
    )


def mismatch(match: Mapping[str, FloatArray]) -> float:
    """The root mean square difference between correlations in the data and those with a knockoff."""
    return float(np.sqrt(np.mean((match["data"] - match["mixed"]) ** 2))) if len(match["data"]) else 0.0


def match_caption(details: Mapping[str, Any], n: int) -> str:
    """How to read the comparison of knockoffs and data."""
    match = details["match"]
    return (
        "Good knockoffs keep the data's correlations, so the first two panels should follow the diagonal. "
        f"On the left, the typical gap is {mismatch(match):.2f}; chance alone gives up to about "
        f"{(2 / n) ** 0.5:.2f}. Half of the pairs join a variable to its closest partner, where a poor "
        f"fit shows first{'; pairs within a group need not match there' if 'groups' in details else ''}. "
        f"On the right, knockoffs close to their originals cost power; "
        f"the median is {np.median(match['self']):.2f}."
    )
