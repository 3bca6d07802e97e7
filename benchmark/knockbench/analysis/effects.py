"""The effects of what was found: their sizes, their shapes, and how they differ between strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from knockbench.analysis.effect_model import Coefficients, EffectModel, Side
from knockbench.analysis.shrinkage import Z_95, Interval, given_selection, ordinary, scaled, selection_cut
from knockbench.analysis.terms import Term, Variable
from knockbench.arrays import FloatArray, IntArray
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome

MOST_DETAILED = 60  # findings with a curve and with effects by stratum; nobody reads more
MOST_STRATA = 20  # the largest are shown
TURNS = ("U-shaped", "inverted U")
POWER = 0.8  # at which an effect is called detectable
_NEAR_COPY = 0.99  # variables this correlated cannot share a model
_TURN = 2.5  # standard errors by which each arm of a U must rise; above 1.96, as the turn is searched for
_LEAST_ARM = 0.25  # of the taller arm: a cubic through a curve that only levels off overshoots by less
_SHARES = np.linspace(0.05, 0.95, 19)  # the quantiles at which a curve is read
_PROBES = 15  # variables whose median precision stands for the table's


class Comparison(NamedTuple):
    """One effect, on the scale of the linear predictor."""

    label: str  # such as "per 10 units" or "male vs female"
    side: Side
    z: float
    plain: Interval | None  # None if the data do not settle its size
    shrunk: Interval | None = None  # allowing for selection


class Curve(NamedTuple):
    """A variable's effect against its median; with a treatment, the treatment's effect along the variable."""

    side: Side
    x: FloatArray
    fit: FloatArray
    error: FloatArray
    labels: Sequence[str]  # one for each of `x` if the variable is no measurement, else none


@dataclass(frozen=True)
class Effect:
    """All that is estimated for one variable."""

    direction: str
    comparisons: Sequence[Comparison]
    curves: Sequence[Curve]
    by_stratum: Mapping[int, Comparison]  # the `main` comparison, by the stratum's code

    @property
    def main(self) -> Comparison:
        """The comparison with the most evidence."""
        return self.comparisons[_strongest(self.comparisons)]


def effects(
    design: Design,
    y: Outcome,
    findings: Sequence[Sequence[int]],
    variables: Mapping[int, Variable],
    fdr: float,
) -> tuple[dict[int, Effect], bool]:
    """The effect of each variable that was found, and whether they come from one model.

    That model holds the first variable of each finding. Any other takes the place of its finding's first, as
    a near copy takes that of its original. If the data cannot support the model, each is fitted alone.

    Parameters
    ----------
    design, y
        The data, with n rows and p columns.
    findings : lists of positions
        The strongest first, and likewise within each.
    variables : dict
        The variable at each of those positions.
    fdr : float
        The target at which they were selected.
    """
    if not findings:
        return {}, False
    model, cut = EffectModel(design, y), selection_cut(len(findings), design.X.shape[1], fdr)
    place = _shared_model(model, findings, variables)
    curved = _fit_each(model, {j: variable.curved for j, variable in variables.items()}, place)
    turns = {j: _turn(variable, curved[j]) for j, variable in variables.items()}
    terms = {j: variable.curved if turns[j] else variable.plain for j, variable in variables.items()}
    fitted = _fit_each(model, terms, place)
    detailed = {finding[0] for finding in findings[:MOST_DETAILED]}
    found = {}
    for j, variable in variables.items():
        comparisons = _shrunk(_comparisons(terms[j], fitted[j]), cut)
        main = _strongest(comparisons)
        curves, by_stratum = [], {}
        if j in detailed and comparisons[main].plain and (variable.is_measurement or design.arms):
            curves = [curve for each in curved[j] if len((curve := _curve(variable, each)).x) > 1]
        if j in detailed and design.strata is not None:
            others = [terms[k] for k in _companions(j, place)]
            by_stratum = _by_stratum(model, terms[j], others, design.strata, main)
        direction = turns[j] or _direction(variable, comparisons[main], fitted[j])
        found[j] = Effect(direction, comparisons, curves, by_stratum)
    return found, len(set(place.values())) > 1


def detectable_effect(design: Design, y: Outcome, fdr: float) -> float:
    """The effect of one standard deviation that a lone signal needs to be found with chance `POWER`.

    It is the usual formula for the power of a test at the `selection_cut`, and a best case: it takes
    the signal to be a straight line, in a variable that the others do not explain.
    """
    model, p = EffectModel(design, y), design.X.shape[1]
    errors = []
    for j in np.unique(np.linspace(0, p - 1, _PROBES).astype(int)):
        term = Term(Variable(design.X[:, j], np.ones(len(y), dtype=bool)).scores[:, None], np.eye(1), [""])
        errors += [each.contrasts(term.contrasts).error[0] for each in model.fit([term])[0]]
    return float((selection_cut(1, p, fdr) + ndtri(POWER)) * np.median(errors))


def _shared_model(
    model: EffectModel, findings: Sequence[Sequence[int]], variables: Mapping[int, Variable]
) -> dict[int, int]:
    """For each variable, the member of the shared model whose place it takes. Empty if there is no model."""
    firsts = [finding[0] for finding in findings]
    if not model.has_room([variables[j].plain for j in firsts]):
        return {}
    Z = standardise(np.column_stack([variables[j].x for j in firsts]))
    originals = (np.abs(Z.T @ Z) >= _NEAR_COPY * len(Z)).argmax(axis=0)
    place: dict[int, int] = {}
    for finding, original in zip(findings, originals, strict=True):
        place |= dict.fromkeys(finding, place.get(firsts[original], finding[0]))
    terms = [variables[j].plain for j in dict.fromkeys(place.values())]
    settled = [
        all(each.contrasts(term.contrasts).settled.all() for each in sides)
        for term, sides in zip(terms, model.fit(terms), strict=True)
    ]
    return place if np.mean(settled) >= 0.5 else {}


def _companions(j: int, place: Mapping[int, int]) -> list[int]:
    """The variables that share a model with j."""
    return [k for k in dict.fromkeys(place.values()) if k != place[j]]


def _fit_each(
    model: EffectModel, terms: Mapping[int, Term], place: Mapping[int, int]
) -> dict[int, list[Coefficients]]:
    members = list(dict.fromkeys(place.values()))
    fitted = dict(zip(members, model.fit([terms[j] for j in members]), strict=True)) if members else {}
    for j in terms.keys() - fitted.keys():
        fitted[j] = model.fit([terms[k] for k in (j, *_companions(j, place))])[0]
    return fitted


def _comparisons(term: Term, sides: Sequence[Coefficients]) -> list[Comparison]:
    """Every comparison on every side, as yet unshrunk."""
    found = []
    for each in sides:
        estimates = each.contrasts(term.contrasts)
        for label, value, error, settled in zip(term.comparisons, *estimates, strict=True):
            found.append(
                Comparison(label, each.side, value / error, ordinary(value, error) if settled else None)
            )
    return found


def _shrunk(comparisons: Sequence[Comparison], cut: float) -> list[Comparison]:
    """A variable owes its place to its strongest comparison. The others shrink by the same factor."""
    main = comparisons[_strongest(comparisons)]
    cut = round(min(cut, abs(main.z)), 1)  # one that was selected below the cut did not have to pass it
    factor = given_selection(main.z, 1, cut).value / main.z if main.plain and main.z else 1.0
    found = []
    for each in comparisons:
        if each.plain is None:
            found.append(each)
        elif each is main:
            error = (each.plain.high - each.plain.value) / Z_95
            found.append(each._replace(shrunk=given_selection(each.plain.value, error, cut)))
        else:
            found.append(each._replace(shrunk=scaled(each.plain, factor)))
    return found


def _strongest(comparisons: Sequence[Comparison]) -> int:
    return int(np.argmax([abs(each.z) for each in comparisons]))


def _by_stratum(
    model: EffectModel, term: Term, others: Sequence[Term], strata: IntArray, main: int
) -> dict[int, Comparison]:
    """The comparison at position `main` within each of the largest strata. The others' effects are shared."""
    shown = np.sort(np.argsort(-np.bincount(strata), kind="stable")[:MOST_STRATA])
    stratum = np.where(np.isin(strata, shown), np.searchsorted(shown, strata), len(shown))
    side, row = divmod(main, len(term.comparisons))
    split = Term(term.basis, term.contrasts[[row]], [term.comparisons[row]]).within(stratum)
    comparisons = _comparisons(split, [model.fit([split, *others])[0][side]])
    return dict(zip(shown.tolist(), comparisons, strict=False))


def _curve(variable: Variable, fitted: Coefficients) -> Curve:
    x = np.unique(variable.quantiles(_SHARES)) if variable.is_measurement else variable.values
    basis = variable.curved.basis
    rows = basis[variable.rows(x)]
    if fitted.side.arm is None:
        rows = rows - basis[variable.rows(variable.quantiles([0.5]))]
    else:
        rows = np.column_stack([rows, np.ones(len(x))])
    value, error, settled = fitted.contrasts(rows)
    x, value, error = x[settled], value[settled], error[settled]
    labels = [] if variable.is_measurement else [variable.label(each) for each in x]
    return Curve(fitted.side, x, value, error, labels)


def _turn(variable: Variable, sides: Sequence[Coefficients]) -> str:
    """The name of the shape, if the curve clearly goes both ways from an inner point; otherwise empty."""
    if not variable.is_measurement:
        return ""
    rows = variable.curved.basis[variable.rows(np.unique(variable.quantiles(_SHARES)))]
    for each in sides:
        for name, signed in zip(TURNS, (rows, -rows), strict=True):
            lowest = each.contrasts(signed).value.argmin()
            rise, error, settled = each.contrasts(signed[[0, -1]] - signed[lowest])
            if settled.all() and (rise > _TURN * error).all() and rise.min() >= _LEAST_ARM * rise.max():
                return name
    return ""


def _direction(variable: Variable, main: Comparison, sides: Sequence[Coefficients]) -> str:
    if abs(main.z) < Z_95:
        return "unclear"
    if not variable.labels:
        return "increasing" if main.z > 0 else "decreasing"
    fitted = next(each for each in sides if each.side == main.side)
    heights = fitted.contrasts(variable.plain.basis[variable.rows(variable.values)]).value
    return f"highest for {variable.label(variable.values[heights.argmax()])}"
