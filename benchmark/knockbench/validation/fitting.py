"""Fitting a score: a ridge regression whose penalties come from the marginal likelihood.

Coefficients come in blocks, and those of a pool of blocks share a normal prior. Its variance is found by
MacKay's (1992) update, sum(coef^2) / (effective degrees of freedom). All findings' lines are one pool. Each
curve, a linear spline (Ruppert, Wand and Carroll 2003), is a pool of its own, and vanishes without evidence.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.errors import InputError
from knockbench.models.regression import Fit, newton, subject_sums
from knockbench.validation.cohort import Cohort
from knockbench.validation.score import Equation, Score, Term, look_up
from knockbench.validation.variables import (
    PREDICTOR,
    TREATMENT,
    Variable,
    knot_weights,
    line_correlation,
    rounded,
)

_MOST_CURVES = 30  # the adjusters and the strongest findings; the cost grows with the square
_ROWS_PER_CURVE = 15  # or events
# Added to the degrees of freedom in a curve's update, unless the method found that curve. One coefficient
# then needs z^2 > 3.7, or about p < 0.05, to stay.
_HURDLE = 0.5
_START, _VANISHED, _LEAST_KEPT, _MOST = 0.1, 1e-7, 1e-3, 25.0  # prior variances of standardised coefficients
_ROUNDS, _UPDATES = 3, 20  # fits, and updates of the variances on the quadratic approximation at each
_FREE = 1e-3  # the ridge on the intercept and the strata's baselines
_HAZARD_SHARES = np.linspace(0.02, 0.98, 25)  # of the events, at which the baseline hazard is kept

Shapes = Collection[tuple[int, ...]]  # variables with a curve, and pairs with a product


class _Block(NamedTuple):
    variables: tuple[int, ...]
    tables: FloatArray  # (knots, columns) or (knots, knots, columns)
    pool: object
    is_curve: bool = False
    hurdle: float = 0.0


def fit_score(variables: Sequence[Variable], cohort: Cohort, shapes: Shapes = ()) -> Score:
    """The score of these variables, given the `shapes` in the model that selected them."""
    correlation = line_correlation(variables, cohort.X)
    given = sum(each.role != PREDICTOR for each in variables)
    fitted = []
    for k in (len(variables), given):
        weights = knot_weights(variables[:k], correlation[:k, :k], cohort.X[:, :k])
        fitted.append([_equation(variables[:k], weights, shapes, y, cohort.design) for y in cohort.outcomes])
    return Score(variables, correlation, *fitted)


def _equation(
    variables: Sequence[Variable],
    weights: Sequence[FloatArray],
    shapes: Shapes,
    y: Outcome | None,
    design: Design,
) -> Equation:
    if y is None:
        raise InputError("a class of the outcome has no rows")
    blocks = list(_blocks(variables, weights, shapes, y.informative_rows()[0] // _ROWS_PER_CURVE))
    columns = [look_up(block.tables, [weights[j] for j in block.variables]) for block in blocks]
    parts: dict[tuple[int, ...], list[tuple[FloatArray, FloatArray]]] = defaultdict(list)
    for block, coef in zip(blocks, _ridge(blocks, columns, y, design) if blocks else [], strict=True):
        if coef.any() or not block.is_curve:
            parts[block.variables].append((block.tables, coef))
    terms = [
        Term(
            key, np.sum([tables @ coef for tables, coef in each], axis=0), sum(len(coef) for _, coef in each)
        )
        for key, each in parts.items()
    ]
    none = np.empty(0)
    eta = Equation(0.0, terms, none, none, none)(weights, len(y))
    intercept = _intercept(eta, y)
    times, hazard = _breslow(eta + intercept, y) if isinstance(y, Survival) else (none, none)
    return Equation(intercept, terms, _thirds(eta + intercept), times, hazard)


def _blocks(
    variables: Sequence[Variable], weights: Sequence[FloatArray], shapes: Shapes, room: int
) -> Iterator[_Block]:
    for j, each in enumerate(variables):
        # The dummies of an adjuster such as the centre may need more shrinkage than the other adjusters.
        yield _Block((j,), _plain(each), j if each.role != PREDICTOR and len(each.levels) > 2 else each.role)
    measured = [j for j, each in enumerate(variables) if not each.levels and len(each.knots) > 2]
    for j in sorted(measured, key=lambda j: (j,) not in shapes)[: min(room, _MOST_CURVES)]:
        for kind, tables in enumerate(_curves(variables[j], weights[j])):
            yield _Block((j,), tables, (j, kind), True, 0.0 if (j,) in shapes else _HURDLE)
    found = [j for j, each in enumerate(variables) if each.role == PREDICTOR]
    pairs = [shape for shape in shapes if len(shape) == 2 and max(shape) < len(variables)]
    pairs += [(j, arm) for arm, each in enumerate(variables) if each.role == TREATMENT for j in found]
    for first, second in pairs:
        tables = np.einsum("ka,lb->klab", _plain(variables[first]), _plain(variables[second]))
        yield _Block((first, second), tables.reshape(*tables.shape[:2], -1), "products")


def _plain(variable: Variable) -> FloatArray:
    """The tables (knots, columns) of a variable's line, or of a centred dummy for each of its levels."""
    if len(variable.levels) > 2:
        return np.eye(len(variable.levels)) - variable.shares
    return variable.line[:, None]


def _curves(variable: Variable, weights: FloatArray) -> Iterator[FloatArray]:
    """What a spline adds to a variable's line, and what its plain values add to normal scores."""
    line, knots = variable.line, variable.knots
    corners = line[2:-2] if len(line) > 5 else line[1:-1]
    straight = np.column_stack([np.ones(len(line)), line])
    for tables in (np.maximum(line[:, None] - corners, 0), (knots[:, None] - knots[0]) / np.ptp(knots)):
        tables = tables - straight @ np.linalg.lstsq(weights @ straight, weights @ tables)[0]
        size = np.sqrt((weights @ tables).var(axis=0).sum())
        if size > 1e-6:
            yield tables / size


def _ridge(
    blocks: Sequence[_Block], columns: Sequence[FloatArray], y: Outcome, design: Design
) -> list[FloatArray]:
    """Each block's coefficients, beside a baseline for each stratum."""
    (scaled, unit), ones = y.stratified(design.strata).standardised(), np.ones(len(y))
    baselines = [] if y.is_timed or design.dummies is None else [design.dummies]
    X = np.column_stack([*columns, *baselines, ones])
    widths = [each.shape[1] for each in columns]
    pools = {block.pool: block for block in blocks}  # with any one of its blocks
    pool = np.repeat([list(pools).index(block.pool) for block in blocks], widths)
    hurdles, is_curve = np.array([(block.hurdle, block.is_curve) for block in pools.values()]).T
    free = np.full(X.shape[1] - len(pool), _FREE)

    variances, dispersion, coef = np.full(len(pools), _START), 1.0, np.zeros(X.shape[1])
    coef[-1] = scaled.offset(ones) * scaled.has_intercept
    for is_last in [False] * _ROUNDS + [True]:
        live = np.append(variances[pool], free) > 0  # a curve that has vanished costs no more time
        own, Z = pool[live[: len(pool)]], X[:, live]
        fit = newton(Z, scaled, coef[live], ones, np.append(dispersion / variances[own], free))
        coef[live], coef[~live] = fit.coef, 0
        if is_last:
            break
        information = fit.information(Z)
        target = information @ fit.coef + Z.T @ fit.at.residual
        for update in range(_UPDATES):
            ridge = np.append(dispersion / variances[own], free)
            inverse = np.linalg.inv(information + np.diag(ridge))
            freedom = 1 - ridge * inverse.diagonal()
            if update == 0:
                dispersion = _dispersion(fit, freedom.sum(), design.subject)
                least = np.where(is_curve, _VANISHED, _LEAST_KEPT) * min(dispersion, 1)
                continue
            squares, used = (
                np.bincount(own, x[: len(own)], len(pools)) for x in ((inverse @ target) ** 2, freedom)
            )
            variances = np.clip(squares / np.maximum(used + hurdles, 1e-12), least, _MOST)
        variances[(is_curve > 0) & (variances <= least)] = 0
    return np.split(unit * coef[: len(pool)], np.cumsum(widths)[:-1])


def _dispersion(fit: Fit, freedom: float, subject: IntArray | None) -> float:
    """The factor by which the likelihood overstates the evidence, with the design effect of any subjects."""
    y, residual, factor = fit.y, fit.at.residual, 1.0
    if y.has_dispersion:
        factor = max(fit.pearson / max(len(y) - y.absorbed - freedom, 1), 1e-6)
    if subject is not None and residual.any():
        factor *= max(float(np.sum(subject_sums(residual, subject) ** 2) / np.sum(residual**2)), 1)
    return factor


def _intercept(eta: FloatArray, y: Outcome) -> float:
    """The one that suits all strata together, since a new row may belong to none of them."""
    ones = np.ones(len(y))
    intercept = float(y.offset(ones) - eta.mean())
    for _ in range(30 if y.has_intercept else 0):
        at = y.derivatives(eta + intercept, ones)
        intercept += float(np.clip(at.residual.sum() / max(at.curvature.sum(), 1e-12), -1, 1))
    return intercept


def _breslow(score: FloatArray, y: Survival) -> tuple[FloatArray, FloatArray]:
    """Round times, and Breslow's estimate of the cumulative hazard at each, for a score of 0."""
    sets = y.risk_sets
    steps = sets.at_event(1.0 * y.event[None]) / np.maximum(
        sets.at_risk(np.exp(score.clip(-50, 50))[None]), 1e-300
    )
    events = np.unique(y.time[y.event])
    start = 0.0 if y.entry is None else y.entry.min()
    times = np.unique(rounded(np.append(start, np.quantile(y.time[y.event], _HAZARD_SHARES)), y.time))
    return times, np.append(0, steps[0].cumsum())[np.searchsorted(events, times, side="right")]


def _thirds(score: FloatArray) -> FloatArray:
    """The two cuts between different scores that come nearest to making thirds. They may be the same."""
    values, counts = np.unique(score, return_counts=True)
    if len(values) == 1:
        return np.empty(0)
    below = counts.cumsum()[:-1] / len(score)
    return ((values[1:] + values[:-1]) / 2)[[np.abs(below - share).argmin() for share in (1 / 3, 2 / 3)]]
