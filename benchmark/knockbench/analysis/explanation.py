"""What was found, explained in a conventional regression that is checked and changed until it fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knockbench.analysis.allowance import beside_rivals, evidence, shrunk
from knockbench.analysis.comparisons import compare
from knockbench.analysis.effects import Effect, effect_of, in_periods, with_periods
from knockbench.analysis.findings import JOINED, MODULE, SET, Finding, findings_of, joined
from knockbench.analysis.influence import (
    has_unequal_variances,
    on_a_fitting_scale,
    outlying_rows,
    with_tails_drawn_in,
)
from knockbench.analysis.model import Model, Piece, usual_pieces, width
from knockbench.analysis.periods import Periods, hazard_tests, without_stand_ins
from knockbench.analysis.regression import Regression, Test
from knockbench.analysis.sample import Sample
from knockbench.analysis.shapes import LENIENT, LEVEL, Hints, with_products, with_shapes
from knockbench.analysis.shrinkage import selection_cut
from knockbench.analysis.variables import Variable
from knockbench.contract.results import Account, Selection

MOST_DETAILED = 60  # findings on a page; nobody reads more
_MOST_CHECKED = 120  # variables beyond the shared model, after which the rest get their usual forms unchecked
_CROWDED = (
    30  # the coefficients that a model holds, if every further finding needs a fit of its own beside them
)


@dataclass(frozen=True)
class Explanation:
    """The findings with their effects, and the conventional model's other estimates and checks."""

    sample: Sample
    findings: Sequence[Finding]  # by how much they explain, with the tentative ones last
    effects: Mapping[int, Effect]  # for each of their columns; the members of a module share its summary's
    others: Mapping[Variable, Effect]  # of the adjusters and the treatment, in `model`
    model: Model  # of all that has room in it, without the treatment's products
    joint: Model  # the same, or with a treatment, the model that has those products
    held: int  # how many of the method's findings they hold
    is_whole: bool  # whether that is all
    is_logged: bool  # whether they are of the outcome's logarithm
    is_huber: bool  # whether they are fitted by Huber's regression
    hints: Hints
    hazard_tests: Mapping[Variable, Test]
    determined: Mapping[Variable, Sequence[Variable]]  # by the others, so that it has no adjusted effect

    @property
    def leading(self) -> list[Effect]:
        """The effect that stands for each finding."""
        return [self.effects[finding.members[0]] for finding in self.findings]

    @property
    def shares(self) -> list[float]:
        """Each finding's share of what they all explain: its chi-square beyond the degrees of freedom."""
        sizes = np.array([_explained(effect) for effect in self.leading])
        return (sizes / (sizes.sum() or 1)).tolist()


def explain(sample: Sample, found: Selection, fdr: float, account: Account) -> Explanation:
    """Fit and check the conventional model of a selection, which was made at the target `fdr`.

    The model holds the adjusters, the treatment and the findings, the strongest first while there is room. A
    variable that it lacks is added to it alone. One that shares its finding takes that finding's place.
    """
    treatment, y = sample.treatment, sample.response.outcome
    given = [*sample.adjusters, *([treatment] if treatment else [])]
    regression = Regression(y, sample.design, np.ones(len(y), bool))
    findings = findings_of(found, sample.variables, account.probabilities)
    count = _room_for(findings, given, regression, treatment)
    if count < len(findings) and not account.conditional:
        count = 0  # the method did not hold the others fixed either
    held = [each for finding in findings[:count] for each in finding.held]

    first = _fitting_residuals(regression, [*held, *given])
    unclear = [each for each in held if first.test(first.own(each)).p_value > LENIENT]
    core, determined = joined(findings[:count], sample.adjusters, unclear)
    findings = [*core, *findings[count:]]
    hints = _hints(found, findings, sample.variables)
    members = {j for finding in findings for j in finding.members}
    spare = [each for j, each in sample.variables.items() if j not in members and len(each.values) > 1]

    model = with_shapes(first.regression, [*held, *given], hints=hints)
    alone = [finding.held[0] for finding in core if len(finding.held) == 1]
    model = without_stand_ins(with_products(model, [] if treatment else alone, spare, hints, treatment))
    if has_unequal_variances(model) != model.regression.robust:
        model = Model.of(replace(model.regression, robust=not model.regression.robust), model.pieces, model)
    if treatment is None and count == len(found.findings):
        model = with_tails_drawn_in(model)
    joint = with_shapes(model.regression, held, model.pieces, (), treatment) if treatment and held else model

    fitted = {each: effect_of(joint, each, treatment, hints) for each in alone}
    others = {each: effect_of(model, each) for each in given}
    tests = hazard_tests(model)
    if treatment is None:
        fitted, others = _over_time(model, tests, fitted, others)
    else:
        others = _over_time(model, tests, {}, others)[1]
    effects: dict[int, Effect] = {}
    for finding in findings:
        for j in finding.members:
            variable = finding.held[0] if finding.kind == MODULE else sample.variables[j]
            if variable not in fitted:
                may_lead = j == finding.members[0] or finding.kind != SET
                is_detailed = may_lead and len(fitted) < len(alone) + _MOST_CHECKED
                fitted[variable] = _beside(joint, variable, finding, treatment, spare, hints, is_detailed)
            effects[j] = fitted[variable]

    # A skewed variable had two chances to be found, one in each of its simple forms.
    searched = len(sample.names) * float(np.mean([len(each.simple) for each in [*held, *spare]] or 1))
    cut = selection_cut(max(len(findings), 1), searched, fdr)
    pair_cut = max(cut, selection_cut(1, len(sample.names) ** 2 / 2, fdr))
    weak = {each: _explained(fitted[each]) for each in alone if evidence(fitted[each]) < cut + 1}
    done = {
        each: shrunk(_completed(effect, determined), cut, pair_cut, sum(weak.values()) - weak.get(each, 0))
        for each, effect in fitted.items()
    }
    done |= zip(alone, beside_rivals([done[each] for each in alone], spare, cut), strict=True)
    effects = {j: done[effect.variable] for j, effect in effects.items()}
    others = {variable: _completed(effect, determined) for variable, effect in others.items()}
    return Explanation(
        sample=sample,
        findings=_ordered(findings, effects, found),
        effects=effects,
        others=others,
        model=model,
        joint=joint,
        held=count,
        is_whole=count == len(found.findings),
        is_logged=first.regression.y is not y,
        is_huber=model.regression.y is not first.regression.y,
        hints=hints,
        hazard_tests=tests,
        determined=determined,
    )


def overall_effect(effect: Effect) -> Effect:
    """A variable's link to the outcome over all arms together, where its `effect` is on a treatment's."""
    if effect.treatment is None:
        return effect
    model = effect.model
    return _completed(
        effect_of(
            model.refit([each for each in model.pieces if each.partner is not effect.treatment]),
            effect.variable,
        ),
        {},
    )


def _room_for(
    findings: Sequence[Finding], given: Sequence[Variable], regression: Regression, treatment: Variable | None
) -> int:
    """How many of the findings the shared model can hold."""
    arms = len(treatment.values) if treatment else 1
    sizes = np.cumsum(
        [arms * width(usual_pieces(finding.held)) for finding in findings[: regression.room + 1]]
    )
    room = regression.room - width(usual_pieces(given)) // 2  # adjusters were not chosen for their effects
    if len(sizes) == len(findings) and (len(findings) < 2 or sizes[-1] <= room):
        return len(findings)
    return int(np.searchsorted(sizes, min(room - arms, _CROWDED), side="right"))


def _fitting_residuals(regression: Regression, variables: Sequence[Variable]) -> Model:
    """A first model, on a scale that suits the outcome, without outlying rows, and with fitting errors."""
    both = [Piece(each, form) for each in variables for form in each.simple]
    pieces = both if width(both) <= regression.room else usual_pieces(variables)
    regression = on_a_fitting_scale(regression, pieces)
    regression = regression.among(~outlying_rows(regression, pieces))
    model = Model.of(regression, pieces)
    return (
        Model.of(replace(regression, robust=True), pieces, model) if has_unequal_variances(model) else model
    )


def _hints(found: Selection, findings: Sequence[Finding], variables: Mapping[int, Variable]) -> Hints:
    """The curves and products that the method's own model more likely has than not."""
    summaries = {
        j: finding.held[0] for finding in findings if finding.kind == MODULE for j in finding.members
    }
    stands_for = {**variables, **summaries}
    terms = [term for term in found.terms if term.shape in ("curve", "product") and term.inclusion >= 0.5]
    return {
        frozenset(stands_for[j] for j in term.columns)
        for term in terms
        if stands_for.keys() >= {*term.columns}
    }


def _beside(
    model: Model,
    variable: Variable,
    finding: Finding,
    treatment: Variable | None,
    spare: Sequence[Variable],
    hints: Hints,
    is_detailed: bool,
) -> Effect:
    """A variable's effect when it joins the model in the place of its finding."""
    held, own = model.without([*finding.held, variable]), usual_pieces([variable])
    if not is_detailed:
        own += [Piece(variable, variable.usual, treatment, treatment.usual)] if treatment else []
        return effect_of(Model.of(model.regression, [*held, *own], model), variable, treatment)
    model = with_shapes(model.regression, [variable], held, hints)
    if treatment is not None:
        return effect_of(
            with_shapes(model.regression, [variable], model.pieces, (), treatment), variable, treatment
        )
    model = without_stand_ins(with_products(model, [variable], spare, hints))
    return _over_time(model, hazard_tests(model), {variable: effect_of(model, variable, None, hints)}, {})[0][
        variable
    ]


def _over_time(
    model: Model,
    tests: Mapping[Variable, Test],
    findings: dict[Variable, Effect],
    others: dict[Variable, Effect],
) -> tuple[dict[Variable, Effect], dict[Variable, Effect]]:
    """Both sets of effects, with a hazard ratio for each period where hazards are not proportional."""
    levels = dict.fromkeys(others, LEVEL)
    levels |= {each: LENIENT if effect.test.p_value > LEVEL else LEVEL for each, effect in findings.items()}
    failing = [each for each, level in levels.items() if each in tests and tests[each].p_value < level]
    # One variable's change shows in its correlates' tests too, so each must change while the others may.
    while failing:
        periods = Periods.of_variables(model, failing)
        p_values = {each: periods.test(model.places(model.own(each))).p_value for each in failing}
        weakest = max(failing, key=p_values.__getitem__)
        if p_values[weakest] < LENIENT:
            break
        failing.remove(weakest)

    def over_time(effects: dict[Variable, Effect]) -> dict[Variable, Effect]:
        return effects | {each: with_periods(effects[each], periods) for each in failing if each in effects}

    return over_time(findings), over_time(others)


def _completed(effect: Effect, determined: Mapping[Variable, Sequence[Variable]]) -> Effect:
    """The effect with its unadjusted comparisons, in the rows where the variable was measured."""
    model, variable, treatment = effect.model, effect.variable, effect.treatment
    pieces = model.own(variable) + (
        model.own(treatment) + model.own(variable, treatment) if treatment else []
    )
    y, measured = model.regression.y, variable.measured
    regression = model.regression.among(measured) if y.parts[-1][measured].any() else model.regression
    alone = Model.of(regression, pieces)
    unadjusted = compare(alone, variable, effect.contrasts, treatment)
    if effect.periods:
        label, periods = effect.periods[0].label, Periods.of_variables(alone, [variable])
        weights = effect.contrasts.weights[[effect.contrasts.labels.index(label)]]
        unadjusted += in_periods(label, periods, periods.contrasts(alone.rows(variable, weights)[0]))
    effect = replace(effect, unadjusted=unadjusted)
    if variable not in determined:
        return effect
    overall = [each._replace(z=0.0, plain=None) for each in effect.overall]
    return replace(effect, overall=overall, conditional=(), turn="", test=Test(0, effect.test.df, 1))


def _explained(effect: Effect) -> float:
    return max(effect.test.chi_square - effect.test.df, 0)


def _ordered(findings: Sequence[Finding], effects: Mapping[int, Effect], found: Selection) -> list[Finding]:
    """The findings by how much they explain. Within each, that settles what the scores leave open."""
    assert found.scores is not None
    ordered = []
    for finding in findings:
        scores = np.zeros(len(found.scores)) if finding.kind == JOINED else found.scores
        members = sorted(finding.members, key=lambda j: (-scores[j], -_explained(effects[j])))
        ordered.append(replace(finding, members=members))
    return sorted(ordered, key=lambda each: (each.is_tentative, -_explained(effects[each.members[0]])))
