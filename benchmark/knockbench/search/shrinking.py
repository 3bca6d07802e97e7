"""Making a setting in which a method seems to break as plain and as small as still breaks."""

import math
from collections.abc import Sequence

from knockbench.arrays import FloatArray
from knockbench.search.factors import Factor
from knockbench.search.space import Setting
from knockbench.search.trials import Listeners, Trials

_HALVINGS = 2  # of an ordered factor's distance from its plainest value, if it cannot go all the way
_LEAST_DATA_SETS = 4  # for one step; a small budget takes fewer steps
_MARGIN = 4  # standard errors of the confirmation: about 2.6 for its verdict, and the rest to pass it


def shrink(
    trials: Trials, finalists: Sequence[Setting], data_sets: int, confirming: int, listeners: Listeners
) -> dict[Setting, Setting]:
    """A plainer setting for each finalist that has one, found with so many data sets in all.

    Each factor in turn is moved to its plainest value, and then the ordered ones are bisected. A move is kept
    if a confirmation with `confirming` replications would still be likely to show a break.
    """
    space, target = trials.space, trials.study.points[0].fdr

    def breaks(setting: Setting) -> bool:
        return _is_confirmable(trials.tallies[setting].fdp, target, confirming)

    current = {finalist: finalist for finalist in finalists if breaks(finalist)}
    steps = _steps(space.factors)
    if not (current and steps):
        return {}
    too_plain: dict[
        tuple[Setting, int], float
    ] = {}  # by finalist and factor, a coordinate that did not break
    for done, j in enumerate(steps):
        moved = {}
        for finalist, setting in current.items():
            point = list(setting.point)
            point[j] = (too_plain[finalist, j] + point[j]) / 2 if (finalist, j) in too_plain else 0.0
            if (plainer := space.at(point)) != setting:
                moved[finalist] = plainer
        tried = [setting for setting in dict.fromkeys(moved.values()) if space.admits(setting)]
        each = max(data_sets // (len(current) * (len(steps) - done)), _LEAST_DATA_SETS)
        if each * len(tried) > data_sets:
            break
        trials.run(dict.fromkeys(tried, each), listeners)
        data_sets -= each * len(tried)
        for finalist, plainer in moved.items():
            if plainer in tried and breaks(plainer):
                current[finalist] = plainer
            else:
                too_plain[finalist, j] = plainer.point[j]
    return {finalist: setting for finalist, setting in current.items() if setting != finalist}


def _steps(factors: Sequence[Factor]) -> list[int]:
    """The factors to move, in order: the kinds of part first, since the sizes that break depend on them."""
    moved = [j for j, factor in enumerate(factors) if factor.varies and factor.name != "amplitude"]
    first = ("decoys", "outcome", "signal", "covariates")
    moved.sort(key=lambda j: first.index(factors[j].name) if factors[j].name in first else len(first))
    return moved + _HALVINGS * [j for j in moved if factors[j].ordered]


def _is_confirmable(fdp: FloatArray, target: float, replications: int) -> bool:
    """Whether the mean FDP, less its own standard error, is far enough above the target to confirm."""
    if len(fdp) < 2:
        return False
    spread = max(fdp.std(ddof=1), 0.1)  # a few equal values do not show that there is none
    return bool(
        fdp.mean() - spread / math.sqrt(len(fdp))
        > target + _MARGIN * spread / math.sqrt(max(replications, 1))
    )
