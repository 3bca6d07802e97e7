"""Effects that allow for their selection: for the winner's curse, and for the correlates that lost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from knockbench.analysis.comparisons import Comparison, strongest
from knockbench.analysis.effects import Effect
from knockbench.analysis.model import Model, Piece, width
from knockbench.analysis.shrinkage import Z_95, Interval, given_selection, scaled
from knockbench.analysis.variables import Variable

_LEAST_INFLATION = 1.05  # of a standard error, by a variable that counts as a correlate
_JOINT_INFLATION = 3  # by all the spare variables together, for them to count as one
_SOME_EVIDENCE = 1.645  # standard errors: a p-value of 0.1


def shrunk(effect: Effect, cut: float, pair_cut: float, overfit: float) -> Effect:
    """The effect given that it passed the `cut`, or the `pair_cut` if only an interaction shows it.

    A variable owes its place to all its evidence, which for a plain slope is that of its `main` comparison.
    The main one shrinks as an estimate with so much evidence would, and the others by the same factor.

    `overfit` is the chi-square that other findings may owe to chance. It makes the model look more precise.
    For classes, `_inflation` alone was found to cover that.
    """
    main, factor, own = effect.main, 1.0, None
    if main.plain is not None and main.z:
        z = max(abs(main.z), evidence(effect))
        cut = pair_cut if main.condition and main.condition.partner else cut
        cut = round(min(cut, z), 1)  # one that was selected below the cut did not have to pass it
        error = np.sign(main.z) * (main.plain.high - main.plain.value) / Z_95
        middle, inner, outer = (error * (each - z) for each in given_selection(z, 1, cut))
        factor, value = max(1 + middle / main.plain.value, 0), main.plain.value
        y = effect.model.regression.y
        wider = 1.0 if y.is_classes else np.sqrt(1 + overfit / y.informative_rows()[0])
        limits = value * (1 - _inflation(effect.model)) + wider * inner, value + wider * outer
        own = Interval(factor * value, min(limits), max(limits))

    def allowing(each: Comparison) -> Comparison:
        return each._replace(shrunk=own if each is main else each.plain and scaled(each.plain, factor))

    overall, conditional = list(map(allowing, effect.overall)), list(map(allowing, effect.conditional))
    return replace(effect, overall=overall, conditional=conditional)


def evidence(effect: Effect) -> float:
    """The normal statistic that has the p-value of the effect's whole test."""
    return float(-ndtri(max(effect.test.p_value, 1e-300) / 2))


def _inflation(model: Model) -> float:
    """The other coefficients per event: about the share by which a log odds or hazard ratio is too large."""
    y, others = model.regression.y, width(model.pieces) - 1
    return 0.0 if y.has_dispersion else others / (others + y.informative_rows()[0])


def beside_rivals(effects: Sequence[Effect], spare: Sequence[Variable], cut: float) -> list[Effect]:
    """Effects of one model, each with an interval that holds whether or not a rival belongs in that model.

    A finding takes on the effect of any correlate that was left out. A rival is such a variable, of the
    `spare` ones, which shows some effect of its own, or beside which the finding would not pass the `cut`.
    The form that a skewed variable of the model did not get can be one too. They also count together, where
    they all but determine the finding, as parts do their total.
    """
    if not effects:
        return []
    model, treatment = effects[0].model, effects[0].treatment
    if treatment is None:
        pieces = [
            Piece(each, form) for each in dict.fromkeys([*spare, *model.variables]) for form in each.simple
        ]
    else:
        pieces = [Piece(each, form, treatment, treatment.usual) for each in spare for form in each.simple]
    pieces = [piece for piece in pieces if piece not in model.pieces]
    if not pieces:
        return list(effects)
    added = np.hstack([piece.columns for piece in pieces])
    owners = [piece.variable for piece in pieces for _ in range(piece.width)]
    has_room = width([*model.pieces, *pieces]) <= model.regression.room
    least = np.append(np.full(len(owners), _LEAST_INFLATION), _JOINT_INFLATION if has_room else np.inf)
    rows = np.array([effect.row for effect in effects])
    on_added = np.array(
        [(effect.weights @ added) * [each is effect.variable for each in owners] for effect in effects]
    )
    beside = {
        fitted: fitted.beside_each(rows, added, on_added) for fitted in {effect.fitted for effect in effects}
    }
    found = []
    for k, effect in enumerate(effects):
        main, (values, errors, evidence) = strongest(effect.overall), beside[effect.fitted]
        if main.shrunk is None or not main.z:
            found.append(effect)
            continue
        value, error = values[k], errors[k]
        z = np.sign(main.z) * value / error
        is_correlate = error > least * effect.fitted.contrasts(rows[[k]]).error[0]
        rivals = np.flatnonzero(is_correlate & ((np.abs(evidence[k]) > _SOME_EVIDENCE) | (z < cut)))
        low = (value - Z_95 * error)[rivals].min(initial=main.shrunk.low)
        high = (value + Z_95 * error)[rivals].max(initial=main.shrunk.high)
        wider = main._replace(shrunk=Interval(main.shrunk.value, low, high))
        named = np.array([j for j in rivals if j < len(owners) and owners[j] not in model.variables], int)
        is_lost = len(named) and effect.test.df == 1 and z[named].min() < Z_95 <= abs(main.z)
        rival = owners[named[z[named].argmin()]] if is_lost else None
        overall = [wider if each is main else each for each in effect.overall]
        found.append(replace(effect, overall=overall, rival=rival))
    return found
