"""The knockoff filter's words for a report. Each sentence is built from the parts as they ran."""

from typing import NamedTuple

import numpy as np

from knockbench.contract.protocols import CovariateModel, Statistic, described
from knockbench.contract.results import Account, Selection
from knockbench.testing.false_counts import JANSON_SU

BARBER_CANDES = "Barber and Candès (2015), Annals of Statistics"
CANDES = "Candès, Fan, Janson and Lv (2018), Journal of the Royal Statistical Society B"
GIMENEZ_ZOU = "Gimenez and Zou (2019), AISTATS"
REN_BARBER = "Ren and Barber (2024), Journal of the Royal Statistical Society B"
_NEAR_COPY = 0.8  # a knockoff this correlated with its original leaves little power


class Rule(NamedTuple):
    """The settings of a `KnockoffMethod` that are not its parts'."""

    screen: bool
    offset: int
    draws: int
    derandomise: bool
    control: str
    false_discoveries: int


def account(model: CovariateModel, statistic: Statistic, rule: Rule, found: Selection, fdr: float) -> Account:
    """How `found` was made, and what is known of it."""
    references = [BARBER_CANDES] if model.fixed_x else [BARBER_CANDES, CANDES]
    if found.details["copies"] > 1:
        references.append(GIMENEZ_ZOU)
    if rule.derandomise:
        references.append(REN_BARBER)
    if rule.control != "fdr":
        references.append(JANSON_SU)
    if rule.offset and not model.caveat:
        assumed = "the model of the covariates is right"
        if model.fixed_x:
            assumed = "a linear model with Gaussian errors holds"
        error = "The FDR" if rule.control == "fdr" else "That error"
        caveat, guarantee = "", f"{error} is controlled to the extent that {assumed}. {statistic.limits}"
    else:
        caveat = model.caveat or "with offset 0, the threshold controls only a modified FDR, not the FDR"
        guarantee = f"Note that {caveat}."
    stability = f"Stability is the share of {rule.draws} independent knockoff draws that select the variable."
    return Account(
        procedure=_procedure(model, statistic, rule, found, fdr),
        guarantee=guarantee.strip(),
        references=list(dict.fromkeys([*references, *model.references, *statistic.references])),
        caveat=caveat,
        targets_fdr=rule.control == "fdr",
        conditional=True,
        scores=_scores(rule, found),
        stability=stability if rule.draws > 1 else "",
        nothing=_why_nothing(rule, found, fdr),
    )


def _target(rule: Rule, fdr: float) -> str:
    if rule.control == "pfer":
        return f"with at most {rule.false_discoveries} false discoveries expected"
    if rule.control == "kfwer":
        return f"with a chance of at most {fdr:g} of {rule.false_discoveries} or more false discoveries"
    return f"at a target false discovery rate (FDR) of {fdr:g}"


def _procedure(
    model: CovariateModel, statistic: Statistic, rule: Rule, found: Selection, fdr: float
) -> list[str]:
    copies = found.details["copies"]
    source = "Barber and Candès 2015" + ("" if model.fixed_x else "; Candès et al. 2018")
    text = [
        f"We used the knockoff filter ({source}) {_target(rule, fdr)}.",
        f"For each variable, {'one knockoff was' if copies == 1 else f'{copies} knockoffs were'} drawn from "
        f"{described(model)}{'' if copies == 1 else ', following Gimenez and Zou (2019)'}.",
        f"Variables and knockoffs were scored by {described(statistic)}"
        + (", after a screening that treats both alike." if rule.screen else "."),
    ]
    if copies > 1 and statistic.posterior:
        text.append(
            "The ranks among the copies that count as wins were chosen blind to which is the original."
        )
    if found.groups is not None:
        text.append(
            f"The variables formed {len(np.unique(found.groups)):,} groups; each was selected as a whole, "
            "and the target applies to groups."
        )
    if rule.derandomise:
        text.append(f"The selection combines {rule.draws} draws through e-values (Ren and Barber 2024).")
    else:
        name = "knockoff+" if rule.offset else "knockoff"
        text.append(f"We applied the {name if rule.control == 'fdr' else 'Janson and Su (2016)'} threshold.")
        if rule.draws > 1:
            text.append(
                f"The selection is that of the first of {rule.draws} draws, which gave its stability."
            )
    return text


def _scores(rule: Rule, found: Selection) -> str:
    text = "A score is positive if the variable beat its knockoffs, and negative if a knockoff won."
    if (copies := found.details["copies"]) > 1:
        text = (
            f"A score is positive if the variable ranked high among its {copies} knockoffs, and negative "
            f"if low. Without an effect, negative is {found.details['odds']:.3g} times as likely."
        )
    if rule.derandomise:
        return f"{text} Scores and threshold are the first draw's, but the selection combines all draws."
    if found.threshold == np.inf:
        return f"{text} No threshold met the target."
    return (
        f"{text} Those at or above the threshold are selected; those below its negative estimate the errors."
    )


def _why_nothing(rule: Rule, found: Selection, fdr: float) -> str:
    w, fewest = found.scores, found.details["fewest"]
    assert w is not None and found.match is not None
    leading = int(np.sum(w > max(-w.min(), 0)))
    if rule.derandomise:
        text = f"No variable beat its knockoffs consistently enough over the {rule.draws} draws."
    elif rule.control != "fdr":
        return "No variable stood out enough from its knockoffs, which are decoys made without the outcome."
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
            "outscored every knockoff."
        )
    if np.median(found.match.own) > _NEAR_COPY:
        text += " The variables are highly correlated, which makes them hard to tell apart."
    return text
