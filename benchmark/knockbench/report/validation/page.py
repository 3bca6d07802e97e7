"""The page of a second cohort, and the sections of select's report on its folds and its strata."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from knockbench.analysis.numbers import short_number
from knockbench.analysis.shrinkage import Interval
from knockbench.report.pages import render
from knockbench.report.table import plots as shared_plots
from knockbench.report.table.measure import differences, p_value
from knockbench.report.validation import frames, plots
from knockbench.tables.dataset import Response
from knockbench.tables.names import counted, quoted
from knockbench.validation.cohort import Cohort
from knockbench.validation.folds import HeldOut
from knockbench.validation.measures import WITHIN, measures
from knockbench.validation.model import Model
from knockbench.validation.score import Predictions
from knockbench.validation.second_cohort import Scored
from knockbench.validation.training import Training
from knockbench.validation.variables import ADJUSTER, TREATMENT

PAGE = "validation.html"
_MOST_DRAWN = 60  # findings; the files have them all
_CALIBRATION = {  # each measure's name, and its value for a score that is right
    "calibration_slope": ("Calibration slope", "1; less if the scores are too extreme"),
    "observed_over_expected": ("Observed over expected", "1; more if the predictions are too low"),
    "observed_minus_expected": ("Observed minus expected", "0; more if the predictions are too low"),
    "brier": ("Brier score", "0; guessing one half for everyone gives 0.25"),
}
_EFFECTS = {"continuous": "Mean difference", "count": "Ratio of means", "survival": "Hazard ratio"}


class Output(NamedTuple):
    """Files by name, a page or a section of one, and what the command prints."""

    files: dict[str, str]
    html: str
    lines: list[str]


def second_cohort(scored: Scored, fdr: float, source: str) -> Output:
    """All that `validate` writes about the table called `source`."""
    model, assessment, response = scored.model, scored.assessment, scored.rows.response
    files = {frames.PREDICTIONS: frames.as_csv(frames.predictions_frame(scored))}
    variables = counted(len(model.score.variables) - model.score.given, "selected variable")
    lines = [
        f"Scored {counted(scored.scores.shape[1], 'row')} with {variables}, fitted in {model.rows:,} rows."
    ]
    values: dict[str, Any] = {"performance": None, "forest": None}
    if assessment is None or response is None:
        lines.append(f"The table has no outcome {model.outcome!r}, so nothing was measured.")
    else:
        replication = frames.replication_frame(scored, fdr)
        files[frames.MEASURES] = frames.as_csv(frames.measures_frame(assessment.measures))
        files[frames.REPLICATION] = frames.as_csv(replication)
        lines += [f"The outcome is {response.description}.", *_verdict(model, assessment.measures)]
        values["performance"] = _performance(
            model, assessment.measures, assessment.predictions, assessment.cohort, response
        )
        if model.findings:
            held = replication["finding"][replication["replicated"]]
            lines.append(
                f"Replicated at a false discovery rate of {fdr:g}: {len(held):,} of "
                f"{counted(len(replication), 'finding')}" + (f" ({quoted(held)})." if len(held) else ".")
            )
            values["forest"] = _forest(scored, fdr)
    effect = _EFFECTS.get(model.kind, "Odds ratio")
    if any(each.role == TREATMENT for each in model.score.variables):
        effect = "Change in the treatment's " + effect.lower()
    page = render(
        "validation.html",
        title=f"The score for {model.outcome} in {source}",
        lines=lines,
        warnings=scored.warnings,
        notes=scored.rows.notes,
        model=model,
        effect=effect,
        fdr=fdr,
        **values,
    )
    return Output(files, page, [*lines, *(f"Check: {warning}." for warning in scored.warnings)])


def cross_validation(training: Training, held_out: HeldOut) -> Output:
    """The file, the section and the lines of `--folds`."""
    model, sizes = training.model, [len(each) for each in held_out.columns]
    found = measures(held_out.predictions, held_out.cohort, held_out.fold)
    span = f"{min(sizes):,} to {max(sizes):,}" if min(sizes) < max(sizes) else f"{sizes[0]:,}"
    lines = [
        f"The whole analysis was repeated in {len(sizes)} folds, whose scores use {span} of the variables."
    ]
    lines += _verdict(model, found, "In the rows that were left out, the")
    uses = Counter(j for columns in held_out.columns for j in columns)
    repeats = [(training.searched[j], uses[j]) for j in training.columns[:_MOST_DRAWN]]
    performance = _performance(model, found, held_out.predictions, held_out.cohort, training.data.response)
    section = render(
        "validation_folds.html", lines=lines, performance=performance, repeats=repeats, folds=len(sizes)
    )
    return Output({frames.MEASURES: frames.as_csv(frames.measures_frame(found))}, section, lines)


def strata_claims(training: Training) -> Output:
    """The file, the section and the lines on which findings hold in several strata."""
    frame, strata = frames.conjunction_frame(training), training.data.strata
    assert strata is not None
    count = len(strata.levels[0])
    claims = (
        {"in_two": "both strata"}
        if count == 2
        else {"in_two": "at least two strata", "in_all": f"all {count} strata"}
    )
    lines = [
        f"Shown to hold in {where} of {strata.names[0]!r}: {quoted(frame.finding[frame[claim]]) or 'none'}."
        for claim, where in claims.items()
    ]
    rows = frame.head(_MOST_DRAWN).to_dict("records")
    section = render(
        "validation_strata.html", lines=lines, rows=rows, fdr=training.fdr, searched=len(training.searched)
    )
    return Output({frames.CONJUNCTION: frames.as_csv(frame)}, section, lines)


def _text(interval: Interval) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(*(round(value, 3) + 0.0 for value in interval))


def _measure_names(model: Model) -> dict[str, str]:
    concordance = {"binary": "AUC", "multiclass": "mean AUC of the classes"}.get(model.kind, "concordance")
    return {"r2": "R²", "concordance": concordance}


def _verdict(model: Model, found: Mapping[str, Interval], start: str = "The") -> list[str]:
    """The main measure and its gain, in two sentences. Within strata, where there are such."""
    name = "r2" if model.kind == "continuous" else "concordance"
    suffix = WITHIN if name + WITHIN in found else ""
    if name + suffix not in found:
        return ["No two rows could be compared, so the score's discrimination is unknown."]
    own, base, gain = (found[name + part + suffix] for part in ("", "_adjusters", "_gain"))
    # Useless adjusters tend to fall below chance in folds, and to beat that alone is no gain.
    is_gain = gain.low > 0 and (name == "r2" or own.low > 0.5)
    judged = "a gain" if is_gain else "a loss" if gain.high < 0 else "no clear gain"
    label = _measure_names(model)[name] + suffix.replace("_", " ")
    return [
        f"{start} {label} is {_text(own)}, against {base.value:.3f} with {_rival(model)}.",
        f"The difference is {_text(gain)}: {judged}.",
    ]


def _rival(model: Model) -> str:
    """What the score is compared with."""
    roles = {each.role for each in model.score.variables}
    given = [words for role, words in ((ADJUSTER, "the adjusters"), (TREATMENT, "the arm")) if role in roles]
    return f"{' and '.join(given)} alone" if given else "no variables"


def _performance(
    model: Model, found: Mapping[str, Interval], predictions: Predictions, cohort: Cohort, response: Response
) -> dict[str, Any]:
    """What the template's `performance` shows."""
    discrimination = [
        (
            label[0].upper() + label[1:] + suffix.replace("_", " "),
            [_text(found[name + part + suffix]) for part in ("", "_adjusters", "_gain")],
        )
        for name, label in _measure_names(model).items()
        for suffix in ("", WITHIN)
        if name + suffix in found
    ]
    groups = []
    for label, rows, observed, expected in plots.risk_groups(predictions):
        per = 1 if model.kind == "survival" else rows
        predicted = "–" if np.isnan(expected) else short_number(expected / per)
        groups.append((label, f"{rows:,}", short_number(observed / per), predicted))
    horizon = model.score.equations[0].times[-1:]
    return {
        "rival": _rival(model).capitalize(),
        "discrimination": discrimination,
        "calibration": [
            (label, _text(found[name]), ideal)
            for name, (label, ideal) in _CALIBRATION.items()
            if name in found
        ],
        "groups": groups,
        "what": {"survival": "events", "binary": "share", "ordinal": "mean level, from 0"}.get(
            model.kind, "mean"
        ),
        "horizon": short_number(horizon[0]) if len(horizon) else "",
        "panels": plots.panels(predictions, cohort, response, model),
    }


def _forest(scored: Scored, fdr: float) -> shared_plots.Forest:
    """Each finding in both cohorts."""
    assert scored.assessment is not None
    is_ratio, blocks = scored.model.kind != "continuous", []

    def row(label: str, effect: Interval | None, note: str = "") -> shared_plots.Row:
        if effect is None:
            return shared_plots.Row(label, None, "cannot be estimated", text_note=note)
        texts = [short_number(np.exp(min(each, 700))) for each in effect] if is_ratio else differences(effect)
        return shared_plots.Row(label, effect, "{} ({} to {})".format(*texts), text_note=note)

    tests = scored.assessment.p_values, scored.assessment.least_fdr
    for finding, (first, second), p, least in zip(
        scored.model.findings, frames.effects_of(scored), *tests, strict=True
    ):
        verdict = f"{'replicated' if least <= fdr else 'not shown'}, {p_value(p)}"
        rows = [row("First", first), row("Second", second, verdict)]
        blocks.append(
            shared_plots.Block(frames.name_of(finding), rows, frames.comparison_of(scored, finding))
        )
    return shared_plots.forest(blocks[:_MOST_DRAWN], is_ratio)
