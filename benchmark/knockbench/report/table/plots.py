"""The geometry of a selection's plots, which templates/plots.html writes as SVG.

The browser draws them. So names are text in whatever font has their script, a plot fits any width, and a page
of them takes milliseconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from knockbench.analysis.effects import Curve
from knockbench.analysis.incidence import Cohort
from knockbench.analysis.shrinkage import Z_95, Interval
from knockbench.analysis.terms import round_step
from knockbench.arrays import FloatArray
from knockbench.contract.results import Match

_ACROSS, _UP = (52.0, 284.0), (150.0, 8.0)  # the ends of a panel's axes, in the units of plots.html
_MOST_TICKS = 6
_MOST_POINTS = 1500  # of a scatter plot
_RATIO_LADDERS = ((1, 1.25, 1.5, 2, 3, 4, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


@dataclass(frozen=True)
class Axis:
    """Maps the values from `low` to `high` to the places `ends`. `ticks` are values with their labels."""

    low: float
    high: float
    ends: tuple[float, float]
    ticks: Sequence[tuple[float, str]]

    def place(self, values: FloatArray | float) -> FloatArray:
        """Where values lie."""
        return np.round(np.interp(values, (self.low, self.high), self.ends), 1)


class Mark(NamedTuple):
    """An SVG path, and the CSS classes that style it."""

    path: str
    style: str


class Key(NamedTuple):
    """A survival curve's entry in the legend, with its numbers at risk at each tick."""

    label: str
    style: str
    at_risk: Sequence[int]


@dataclass(frozen=True)
class Panel:
    """One small plot."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    keys: Sequence[Key] = field(default_factory=list)


def linear_axis(low: float, high: float, ends: tuple[float, float]) -> Axis:
    """An axis with ticks at round numbers."""
    if not low < high:
        low, high = low - 1, high + 1
    step = round_step((high - low) / 3.5)
    values = step * np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) + 0.0
    return Axis(low, high, ends, [(value, f"{value:.6g}") for value in values])


def effect_axis(values: Sequence[float] | FloatArray, is_ratio: bool, ends: tuple[float, float]) -> Axis:
    """An axis of the linear predictor that holds `values` and no effect. It is labelled in ratios if so."""
    low, high = min(*values, 0.0), max(*values, 0.0)
    margin = 0.04 * (high - low) or 0.1
    low, high = low - margin, high + margin
    if not is_ratio:
        return linear_axis(low, high, ends)
    low, high = np.clip(low, -30, -0.001), np.clip(high, 0.001, 30)
    if high - low < 0.7:
        ratios = np.array([value for value, _ in linear_axis(np.exp(low), np.exp(high), ends).ticks])
    else:
        for ladder in _RATIO_LADDERS:
            ratios = np.outer(10.0 ** np.arange(-13, 14), ladder).ravel()
            ratios = ratios[(low <= np.log(ratios)) & (np.log(ratios) <= high)]
            if len(ratios) <= _MOST_TICKS:
                break
        every = -(-len(ratios) // _MOST_TICKS)
        ratios = ratios[np.abs(np.log(ratios)).argmin() % every :: every]
    return Axis(low, high, ends, [(np.log(ratio), f"{ratio:g}") for ratio in ratios])


def forest_axis(intervals: Sequence[Interval | None], is_ratio: bool) -> Axis:
    """The axis of a forest plot, whose places are percentages of its width."""
    values = [end for each in intervals if each for end in each]
    return effect_axis(values, is_ratio, (4, 96)) if values else Axis(-1, 1, (4, 96), [])


def curve_panel(title: str, curve: Curve, is_ratio: bool) -> Panel:
    """A curve with its 95% band; or points with their intervals, for a variable with levels."""
    low, high = curve.fit - Z_95 * curve.error, curve.fit + Z_95 * curve.error
    y = effect_axis(np.append(low, high), is_ratio, _UP)
    if curve.labels:
        at = np.arange(len(curve.x), dtype=float)
        room = max(36 // len(at), 2)  # characters
        ticks = [(k, _short(label, room)) for k, label in zip(at, curve.labels, strict=True)]
        x = Axis(-0.5, len(at) - 0.5, _ACROSS, ticks)
        bars = "".join(_line(x, y, [k, k], ends) for k, *ends in zip(at, low, high, strict=True))
        marks = [Mark(bars, "line level-0"), Mark(_dots(x, y, at, curve.fit), "dots large")]
    else:
        x = linear_axis(curve.x[0], curve.x[-1], _ACROSS)
        band = _line(x, y, np.append(curve.x, curve.x[::-1]), np.append(low, high[::-1]))
        marks = [Mark(band, "band"), Mark(_line(x, y, curve.x, curve.fit), "line level-0")]
    return Panel(title, x, y, [Mark(_line(x, y, [x.low, x.high], [0, 0]), "guide"), *marks])


def survival_panel(title: str, cohorts: Sequence[Cohort], rising: bool) -> Panel:
    """The cumulative incidence if `rising`, and otherwise the share without the event."""
    x = linear_axis(0, max(each.follow_up.time.max() for each in cohorts), _ACROSS)
    y = Axis(0, 1, _UP, [(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)])
    ticks = np.array([value for value, _ in x.ticks])
    by_arm = any(each.arm for each in cohorts)
    marks, keys = [], []
    for each in cohorts:
        times, incidence = each.follow_up.incidence()
        grid = np.linspace(0, each.follow_up.time.max(), 240)  # about one point a pixel
        shares = np.append(0, incidence)[np.searchsorted(times, grid, side="right")]
        heights = np.repeat(shares if rising else 1 - shares, 2)[:-1]
        style = f"line level-{each.level} dash-{(each.arm if by_arm else each.level) % 4}"
        marks.append(Mark(_line(x, y, np.repeat(grid, 2)[1:], heights), style))
        at_risk = each.follow_up.at_risk(ticks)
        at_risk[0] = np.sum(each.follow_up.entry <= 0)  # those who start at the origin
        keys.append(Key(each.label, style, at_risk.tolist()))
    return Panel(title, x, y, marks, keys)


def match_panels(match: Match) -> list[Panel]:
    """The knockoffs' correlations against the data's, and each variable's with its own knockoff."""
    x, y = linear_axis(-1, 1, _ACROSS), linear_axis(-1, 1, _UP)
    some = slice(None, None, -(-len(match.data) // _MOST_POINTS))
    diagonal = Mark(_line(x, y, [-1, 1], [-1, 1]), "guide")
    pairs = {"A variable and another's knockoff": match.mixed, "Two knockoffs": match.knockoff}
    panels = [
        Panel(title, x, y, [diagonal, Mark(_dots(x, y, match.data[some], values[some]), "dots")])
        for title, values in pairs.items()
    ]
    counts, edges = np.histogram(match.own.clip(-1, 1), bins=40, range=(-1, 1))
    y = linear_axis(0, max(counts.max(), 4), _UP)
    outline = _line(x, y, np.repeat(edges, 2), np.concatenate([[0], np.repeat(counts, 2), [0]]))
    return [*panels, Panel("A variable and its own knockoff", x, y, [Mark(outline, "bars")])]


def _points(
    x: Axis, y: Axis, across: Sequence[float] | FloatArray, up: Sequence[float] | FloatArray
) -> list[str]:
    places = zip(x.place(np.asarray(across)), y.place(np.asarray(up)), strict=True)
    return [f"{left:g},{top:g}" for left, top in places]


def _line(x: Axis, y: Axis, across: Sequence[float] | FloatArray, up: Sequence[float] | FloatArray) -> str:
    return "M" + " ".join(_points(x, y, across, up))


def _dots(x: Axis, y: Axis, across: FloatArray, up: FloatArray) -> str:
    """Lines of no length, which round caps turn into dots."""
    return "".join(f"M{point}h0" for point in _points(x, y, across, up))


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
