"""Risk groups with their curves, and calibration plots."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from knockbench.analysis import incidence
from knockbench.analysis.numbers import short_number
from knockbench.analysis.shrinkage import Interval
from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.data.survival import Survival
from knockbench.report.table import plots
from knockbench.tables.dataset import Response
from knockbench.validation.cohort import Cohort
from knockbench.validation.measures import intervals_of, ratio
from knockbench.validation.model import Model
from knockbench.validation.score import Predictions

_GROUPS = ("Low score", "Middle score", "High score")
_ROWS_PER_POINT, _MOST_POINTS = 30, 10  # of a calibration plot


class Group(NamedTuple):
    """A risk group's outcome, beside what its scores predict: means, or for survival numbers of events."""

    label: str
    rows: int
    observed: float
    expected: float


def risk_groups(predictions: Predictions) -> list[Group]:
    """The groups that have rows. There are none if the score is constant, or has several classes."""
    if len(predictions.score) > 1:
        return []
    own = Predictions(*(part[0] for part in predictions))
    masks = [(label, own.group == k) for k, label in enumerate(_GROUPS)]
    return [
        Group(label, rows.sum(), own.observed[rows].sum(), own.expected[rows].sum())
        for label, rows in masks
        if rows.any()
    ]


def panels(predictions: Predictions, cohort: Cohort, response: Response, model: Model) -> list[plots.Panel]:
    """For survival, the risk groups' curves; and a calibration plot for each equation that has one."""
    y, intervals, found = response.outcome, intervals_of(cohort), []
    if predictions.group.max() < 0:
        return []
    if isinstance(y, Survival):
        follow_up = incidence.FollowUp.of(y, response.competing, cohort.design.subject)
        found.append(_curves(predictions.group[0], follow_up, response))
        # The saved hazard gives a risk only from the origin, and only if no other event comes first.
        if y.entry is None and response.competing is None:
            moment = model.score.equations[0].moment(y)
            title = f"Calibration at {response.name} = {short_number(moment)}"
            found.append(
                _calibration(title, predictions.predicted[0], partial(_risk, follow_up, moment), "risk")
            )
        return found

    def mean(observed: FloatArray, rows: BoolArray) -> Interval:
        estimate = ratio(observed * rows, 1.0 * rows)
        return intervals.share(estimate, rows.sum()) if y.is_classes else intervals.plain(estimate)

    titles = [f"Calibration for {label}" for label in model.classes] or ["Calibration"]
    for title, predicted, observed in zip(titles, predictions.predicted, predictions.observed, strict=True):
        if np.isfinite(predicted).all():
            found.append(
                _calibration(title, predicted, partial(mean, observed), "share" if y.is_classes else "mean")
            )
    return found


def _curves(group: IntArray, follow_up: incidence.FollowUp, response: Response) -> plots.Panel:
    curves = []
    for k, label in enumerate(_GROUPS):
        if (rows := (group == k) & follow_up.until_first_event).any():
            censored = follow_up.time[rows & follow_up.is_censored]
            curves.append(incidence.Cohort(label, k, 0, follow_up.take(rows), censored))
    return plots.survival_panel("Risk groups", curves, response.competing is not None, response.name)


def _risk(follow_up: incidence.FollowUp, moment: float, rows: BoolArray) -> Interval:
    """One minus the Kaplan-Meier estimate."""
    own, at = follow_up.take(rows), np.array([moment])
    return Interval(*np.concatenate([own.incidence_at(at), *own.band(at)]))


def _calibration(
    title: str, predicted: FloatArray, observed: Callable[[BoolArray], Interval], what: str
) -> plots.Panel:
    """What is observed against the mean prediction, in groups of about equal size by prediction."""
    count = int(np.clip(len(predicted) // _ROWS_PER_POINT, 3, _MOST_POINTS))
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    groups = [bins == k for k in np.unique(bins)]
    predicted = np.array([predicted[rows].mean() for rows in groups])
    points = np.array([observed(rows) for rows in groups])
    low, high = min(predicted.min(), points.min()), max(predicted.max(), points.max())
    low, high = low - 0.03 * (high - low), high + 0.03 * (high - low)
    across, up = plots.linear_axis(low, high, plots.ACROSS), plots.linear_axis(low, high, plots.UP)
    bars = "".join(
        plots.line(across, up, [x, x], point[1:]) for x, point in zip(predicted, points, strict=True)
    )
    marks = [
        plots.Mark(plots.line(across, up, [low, high], [low, high]), "guide"),
        plots.Mark(bars, "line level-0"),
        plots.Mark(plots.dots(across, up, predicted, points[:, 0]), "dots large"),
    ]
    return plots.Panel(title, across, up, marks, x_title=f"Predicted {what}", y_title=f"Observed {what}")
