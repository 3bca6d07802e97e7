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
_SOME_EVIDENCE = 1.645  # standard errors: a p-value of 0.1


def shrunk(effect: Effect, cut: float) -> Effect:
    """The effect given that it passed the `cut`.

    A variable owes its place to all its evidence, which for a plain slope is that of its `main` comparison.
    The main one shrinks as an estimate with so much evidence would, and the others by the same factor.
    """
    main, factor, own = effect.main, 1.0, None
    if main.plain is not None and main.z:
        z = max(abs(main.z), float(-ndtri(max(effect.test.p_value, 1e-300) / 2)))
        cut = round(min(cut, z), 1)  # one that was selected below the cut did not have to pass it
        error = np.sign(main.z) * (main.plain.high - main.plain.value) / Z_95
        middle, *limits = (main.plain.value + error * (each - z) for each in given_selection(z, 1, cut))
        limits[0] -= main.plain.value * _inflation(effect.model)
        factor = max(middle / main.plain.value, 0)
        own = Interval(factor * main.plain.value, min(limits), max(limits))

    def allowing(each: Comparison) -> Comparison:
        return each._replace(shrunk=own if each is main else each.plain and scaled(each.plain, factor))

    overall, conditional = list(map(allowing, effect.overall)), list(map(allowing, effect.conditional))
    return replace(effect, overall=overall, conditional=conditional)


def _inflation(model: Model) -> float:
    """The other coefficients per event: about the share by which a log odds or hazard ratio is too large."""
    y, others = model.regression.y, width(model.pieces) - 1
    return 0.0 if y.has_dispersion else others / (others + y.informative_rows()[0])


def beside_rivals(effects: Sequence[Effect], spare: Sequence[Variable], cut: float) -> list[Effect]:
    """Effects of one model, each with an interval that holds whether or not a rival belongs in that model.

    A finding takes on the effect of any correlate that was left out. A rival is such a variable, of the
    `spare` ones, which shows some effect of its own, or beside which the finding would not pass the `cut`.
    """
    if not effects:
        return []
    model, treatment = effects[0].model, effects[0].treatment
    pieces = [
        Piece(each, form, treatment, treatment.usual) if treatment else Piece(each, form)
        for each in spare
        for form in each.simple
        if each not in model.variables
    ]
    if not pieces:
        return list(effects)
    added = np.hstack([piece.columns for piece in pieces])
    owners = [piece.variable for piece in pieces for _ in range(piece.width)]
    rows = np.array([effect.row for effect in effects])
    beside = {fitted: fitted.beside_each(rows, added) for fitted in {effect.fitted for effect in effects}}
    found = []
    for k, effect in enumerate(effects):
        main, (values, errors, evidence) = strongest(effect.overall), beside[effect.fitted]
        if main.shrunk is None or not main.z:
            found.append(effect)
            continue
        value, error = values[k], errors[k]
        z = np.sign(main.z) * value / error
        is_correlate = error > _LEAST_INFLATION * abs(effect.fitted.contrasts(rows[[k]]).error[0])
        rivals = np.flatnonzero(is_correlate & ((np.abs(evidence) > _SOME_EVIDENCE) | (z < cut)))
        low = (value - Z_95 * error)[rivals].min(initial=main.shrunk.low)
        high = (value + Z_95 * error)[rivals].max(initial=main.shrunk.high)
        wider = main._replace(shrunk=Interval(main.shrunk.value, low, high))
        is_lost = len(rivals) and effect.test.df == 1 and z[rivals].min() < Z_95 <= abs(main.z)
        rival = owners[rivals[z[rivals].argmin()]] if is_lost else None
        overall = [wider if each is main else each for each in effect.overall]
        found.append(replace(effect, overall=overall, rival=rival))
    return found
