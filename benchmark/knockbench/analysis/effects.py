"""Descriptions of selected variables for a report: effect curves, directions and Kaplan-Meier curves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.columns import standardise
from knockbench.data.outcomes import Outcome
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.models.regression import newton
from knockbench.tables.dataset import Dataset
from knockbench.tables.frames import dummies

_RIDGE = np.array([0.5, 4.0, 12.0])  # in rows' worth of information, on a linear, quadratic and cubic term
_MOST_POINTS = 21  # on a curve, which a cubic needs no more of


@dataclass(frozen=True)
class Effect:
    """A variable's fitted effect at some of its values."""

    name: str
    direction: str
    x: FloatArray
    fit: FloatArray
    error: FloatArray
    labels: Sequence[str]  # one for each of `x` if the variable is discrete, else none


@dataclass(frozen=True)
class SurvivalPanel:
    """Kaplan-Meier curves, each as (label, stratum, arm, times, survival)."""

    title: str
    curves: Sequence[tuple[str, int, int, FloatArray, FloatArray]]


@dataclass(frozen=True)
class _Term:
    """One variable's centred, orthogonal basis."""

    basis: FloatArray  # (n, k)
    ridge: FloatArray  # (k,)


def effects(data: Dataset, selected: Sequence[int]) -> tuple[list[Effect], bool]:
    """Each variable's effect, and whether they come from one joint model.

    That takes ten rows a variable and no near duplicates; otherwise each is fitted alone.
    """
    if not selected:
        return [], False
    X = data.covariates.X[:, selected]
    scores = normal_scores(*rank_range(X.T))
    terms = [_term(X[:, k], scores[k], bool(data.covariates.categorical[j])) for k, j in enumerate(selected)]
    joint = 1 < len(selected) <= min(len(X) / 10, 100)
    if joint:
        Z = standardise(scores.T)
        joint = bool(np.abs(np.triu(Z.T @ Z, 1)).max() < 0.9 * len(X))
    curves = _curves(data, terms) if joint else [_curves(data, [term])[0] for term in terms]
    return [_effect(data, j, scores[k], *curves[k]) for k, j in enumerate(selected)], joint


def _term(x: FloatArray, score: FloatArray, categorical: bool) -> _Term:
    """Polynomials of the normal scores, which outliers cannot bend, or a factor's contrasts."""
    levels = np.unique(x)
    raw = x[:, None] == levels if categorical else np.vander(score, min(len(levels), 4), increasing=True)
    basis = np.linalg.qr(np.column_stack([np.ones(len(x)), raw[:, 1:]]))[0][:, 1:] * np.sqrt(len(x))
    k = basis.shape[1]
    return _Term(basis, np.full(k, _RIDGE[0]) if categorical else _RIDGE[:k])


def _curves(data: Dataset, terms: Sequence[_Term]) -> list[tuple[FloatArray, FloatArray]]:
    """Each term's fitted values and their standard errors: its effect, or the treatment's effect along it."""
    outcome = data.response.outcome
    blocks, ridges = [term.basis for term in terms], [term.ridge for term in terms]
    bounds = np.cumsum([0, *map(len, ridges)])
    shown = [np.arange(start, stop) for start, stop in zip(bounds, bounds[1:], strict=False)]
    ones = np.ones((len(outcome), 1))
    if data.treatment:
        arm = data.treatment.X - data.treatment.X.mean()
        blocks, ridges = [*(arm * block for block in blocks), arm, *blocks], [*ridges, _RIDGE[:1], *ridges]
        shown = [np.append(columns, bounds[-1]) for columns in shown]
    if data.adjust and (adjust := dummies(data.adjust)) is not None:
        blocks.append(standardise(adjust))
        ridges.append(np.full(adjust.shape[1], _RIDGE[0]))
    beta, covariance = _fit(np.hstack([*blocks, ones]), np.concatenate([*ridges, [0.0]]), outcome)
    curves = []
    for term, columns in zip(terms, shown, strict=True):
        basis = np.hstack([term.basis, ones]) if data.treatment else term.basis
        variance = np.vecdot(basis @ covariance[np.ix_(columns, columns)], basis)
        curves.append((basis @ beta[columns], np.sqrt(variance)))
    return curves


def _fit(design: FloatArray, ridge: FloatArray, outcome: Outcome) -> tuple[FloatArray, FloatArray]:
    """Ridge-penalised coefficients, which exist even under separation, and their approximate covariance.

    The intercept comes last.
    """
    ones = np.ones(len(design))
    ridge = ridge * outcome.null_fit().curvature.mean()
    fit = newton(design, outcome, np.append(np.zeros(len(ridge) - 1), outcome.offset(ones)), ones, ridge)
    dispersion = fit.pearson / max(len(design) - len(ridge), 1) if outcome.has_dispersion else 1.0
    return fit.coef, dispersion * np.linalg.inv(fit.information(design) + np.diag(ridge))


def _effect(data: Dataset, j: int, score: FloatArray, fit: FloatArray, error: FloatArray) -> Effect:
    x, labels = data.covariates.X[:, j], list(data.covariates.levels.get(j, ()))
    levels, rows = np.unique(x, return_index=True)
    discrete = bool(labels) or len(levels) <= 4
    if labels:
        direction = f"highest for {labels[int(x[fit.argmax()])]}"
    else:
        direction = _shape(score, fit)
        labels = [f"{level:g}" for level in levels] if discrete else []
    if len(levels) > 20 and not discrete:  # the outer 2% would squeeze the rest of the axis
        rows = rows[
            (levels >= np.quantile(x, 0.02, method="lower"))
            & (levels <= np.quantile(x, 0.98, method="higher"))
        ]
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_POINTS).astype(int))]
    return Effect(data.covariates.names[j], direction, x[rows], fit[rows], error[rows], labels)


def _shape(score: FloatArray, fit: FloatArray) -> str:
    """A curve in a word, by the polynomial term that explains most of it."""
    linear = standardise(score[:, None])[:, 0]
    bend = linear**2 - 1 - np.mean(linear**3) * linear
    centred = fit - fit.mean()
    slope, curvature = linear @ centred, bend @ centred / max(float(bend.std()), 1e-6)
    if abs(slope) >= abs(curvature):
        return "increasing" if slope > 0 else "decreasing"
    return "U-shaped" if curvature > 0 else "inverted U"


def survival_panels(data: Dataset, selected: Sequence[int]) -> list[SurvivalPanel]:
    """Kaplan-Meier curves by each variable's levels or thirds; with a treatment, by arm and half."""
    outcome = data.response.outcome
    if not outcome.is_timed:
        return []
    from lifelines import KaplanMeierFitter

    time, event = outcome.parts
    arms = [("", np.ones(len(outcome), dtype=bool))]
    if data.treatment:
        name, labels = data.treatment.names[0], data.treatment.levels[0]
        arms = [(f"{name} {label}", data.treatment.X[:, 0] == k) for k, label in enumerate(labels)]
    splits = [(data.covariates.names[j], *_strata(data, j, 2 if data.treatment else 3)) for j in selected]
    panels = []
    for title, stratum, names in splits or [("All rows", np.zeros(len(outcome), dtype=int), [""])]:
        curves = []
        for level in np.sort(np.argsort(-np.bincount(stratum), kind="stable")[:4]):
            for arm, (arm_name, in_arm) in enumerate(arms):
                if (rows := in_arm & (stratum == level)).any():
                    curve = KaplanMeierFitter().fit(time[rows], event[rows]).survival_function_
                    label = ", ".join(filter(None, [names[level], arm_name, f"n = {rows.sum():,}"]))
                    curves.append((label, int(level), arm, curve.index.to_numpy(), curve.to_numpy()[:, 0]))
        panels.append(SurvivalPanel(title, curves))
    return panels


def _strata(data: Dataset, j: int, parts: int) -> tuple[IntArray, list[str]]:
    x = data.covariates.X[:, j]
    levels, codes = np.unique(x, return_inverse=True)
    if j in data.covariates.levels or len(levels) <= parts:
        return codes, list(data.covariates.levels.get(j, [f"{level:g}" for level in levels]))
    cuts = np.unique(np.minimum(np.quantile(x, np.arange(1, parts) / parts, method="lower"), levels[-2]))
    between = [f"{low:.3g} to {high:.3g}" for low, high in zip(cuts, cuts[1:], strict=False)]
    return np.searchsorted(cuts, x), [f"≤ {cuts[0]:.3g}", *between, f"> {cuts[-1]:.3g}"]
