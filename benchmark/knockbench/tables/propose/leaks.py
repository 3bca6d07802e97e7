"""Columns that give the outcome or the treatment away, and so are no predictors."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import lgamma, log

import numpy as np

from knockbench.arrays import BoolArray, FloatArray
from knockbench.data.outcomes import Outcome
from knockbench.tables.table import Table

RESTATING, AFTER_THE_EVENT = "restating the outcome", "that the outcome decides whether to fill (a leak)"
NEARLY_RESTATING = "all but gives the outcome away, as if it were measured after baseline"
REASONS = RESTATING, AFTER_THE_EVENT, NEARLY_RESTATING
_FEWEST_ROWS = 15  # with fewer, two columns may well agree by chance
_FOLLOW_UP = re.compile(
    r"(^|[\W_])(os|dss|dfs|pfs|rfs|pfi|dfi|event|death|vital|survival|censored|cnsr"
    r"|follow[ _]?up|last_contact)($|[\W_])",
    re.IGNORECASE,
)
AFTERWARDS = re.compile(
    r"(.* )?(death|dead|died|deceased|dth\w*|expired?|mortality|autopsy|discharge\w*|relapsed?|recurr\w+"
    r"|progress\w+|follow ?up|fu|last (seen|contact|visit|alive))( .*)?"
)
_LAST_SEEN = re.compile(r"(.* )?(follow ?up|last ?(seen|contact|visit|alive|fu)|end|exit|death)( .*)?")
_ENTRY = re.compile(r"(left |delayed )?entry( time)?|t ?start|start( time)?|time ?0")
_SERIAL_DAYS = 10_000, 60_000  # dates of recent decades, as SAS, Stata, R and spreadsheets count them
_PROBED = 40  # rows, at which a look rules nearly every column out


def leaking(table: Table, outcome: Outcome) -> dict[int, str]:
    """The columns that give the outcome away, each with the words that follow "column"."""
    found = {j: RESTATING for part in outcome.parts for j in _restating(table, part)}
    if outcome.is_classes or outcome.is_timed:
        classes = outcome.parts[-1]
        found |= {j: RESTATING for j in table.special if _decides(_codes(table, j), classes)}
        found |= dict.fromkeys(_filled_by_class(table, classes), AFTER_THE_EVENT)
    return found


def nearly_leaking(table: Table, outcome: Outcome) -> list[int]:
    """The columns from which classes or survival times can be read with hardly an error."""
    if len(table) < 2 * _FEWEST_ROWS or not (outcome.is_classes or outcome.is_timed):
        return []
    classes = outcome.parts[-1]
    members = [classes == code for code in np.unique(classes)]
    found = _following_time(table, outcome.parts[0]) if outcome.is_timed else set()
    if len(members) < 2:
        return sorted(found)
    named = set(table.called(AFTERWARDS))
    # Chance must be far from making any column so good: there are "n choose k" ways to place a class.
    n, k = len(table), min(rows.sum() for rows in members)
    if lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) < log(len(table.names)) + 12:
        return sorted(found)
    spread = [np.resize(np.flatnonzero(rows), _PROBED) for rows in members]
    first, last = table.numbers[spread[0]], table.numbers[spread[-1]]
    rising, falling = (last > first).sum(axis=0), (last < first).sum(axis=0)
    one_sided = np.maximum(rising, falling) >= np.maximum(10 * np.minimum(rising, falling), _PROBED / 5)
    for j in {*np.flatnonzero(one_sided).tolist(), *table.special, *named}:
        codes = _codes(table, j)
        separates = not table.column(j).words.any() and _separates(codes, members)
        if separates or (len(members) == 2 and _implies(codes, members, outcome.is_timed, j in named)):
            found.add(j)
    return sorted(found)


def determines(table: Table, j: int, outcome: Outcome) -> bool:
    """Whether a column that is conditioned on leaves nothing of the outcome to explain."""
    if not outcome.is_classes:
        return j in _restating(table, outcome.parts[0])
    codes, classes = _codes(table, j), outcome.parts[0]
    return _decides(codes, classes) or bool(j in nearly_leaking(table, outcome) and _apart(table, classes)[j])


def entry_times(table: Table, time: FloatArray) -> list[int]:
    """The columns whose name and values suggest the time at which a row comes to be at risk."""
    named = table.called(_ENTRY)
    return [j for j in named if table.numbers[:, j].any() and (table.numbers[:, j] <= time).all()]


def revealing_arm(table: Table, arm: FloatArray) -> list[int]:
    """The columns from which the arm can be read off, such as a finer coding of the treatment."""
    if len(arm) < _FEWEST_ROWS:
        return []
    X, members = table.numbers, [arm == code for code in np.unique(arm)]
    # A look at a few rows rules nearly every column out: it holds fractions, or a value occurs in two arms.
    first, second = (X[np.flatnonzero(rows)[:20]] for rows in members[:2])
    with np.errstate(invalid="ignore"):
        coded = ~(X[:20] % 1 > 0).any(axis=0) & ~(first[:, None] == second).any(axis=(0, 1))
    deciding = [j for j in np.flatnonzero(coded).tolist() if _decides(_codes(table, j), arm)]
    return [*np.flatnonzero(_apart(table, arm)).tolist(), *deciding]


def follow_up_names(names: Sequence[str]) -> list[str]:
    """The names that suggest an endpoint rather than something known at baseline."""
    return [name for name in names if _FOLLOW_UP.search(name) or name.casefold() in ("cens", "status")]


def _apart(table: Table, classes: FloatArray) -> BoolArray:
    """Which columns take values in ranges that no two classes share."""
    members = [(classes == code)[:, None] for code in np.unique(classes)]
    lows, highs = (
        np.sort([extreme.reduce(table.numbers, where=rows, initial=np.nan) for rows in members], axis=0)
        for extreme in (np.fmin, np.fmax)
    )
    return np.asarray((highs[:-1] < lows[1:]).all(axis=0))


def _separates(values: FloatArray, members: list[BoolArray]) -> bool:
    """Whether cuts of some values give the classes, with at most 2% of the rows on the wrong side."""
    groups = [np.sort(values[rows & np.isfinite(values)]) for rows in members]
    if any(len(group) < rows.sum() / 2 for group, rows in zip(groups, members, strict=True)):
        return False
    groups.sort(key=np.mean)
    errors = 0
    for low, high in pairwise(groups):
        cuts, rows = np.unique(np.concatenate([low, high]), return_counts=True)
        # Rounding may put the cut's own value in both classes. A value that many rows share is no such cut.
        rounded = (rows <= 0.1 * rows.sum()) & (len(cuts) > 10)
        below = np.where(rounded, high.searchsorted(cuts, "left"), high.searchsorted(cuts, "right"))
        errors += (len(low) - low.searchsorted(cuts, "right") + below).min()
    return errors <= min(0.02 * sum(map(len, groups)), 0.1 * min(map(len, groups)))


def _implies(codes: FloatArray, members: list[BoolArray], timed: bool, named: bool) -> bool:
    """Whether some of a few levels nearly always mean the event, as does death in hospital.

    They must hold half of the events or, if the column is `named` for follow-up, enough to rule out chance.
    """
    seen = np.isfinite(codes)
    level, rows = np.unique(codes[seen], return_inverse=True, return_counts=True)[1:]
    if not 2 <= len(rows) <= 10:
        return False
    for events in members[1:] if timed else members:
        rate, hits = events.mean(), np.bincount(level, events[seen])
        if not (timed or named or rate <= 0.6):
            continue  # where nearly nobody is ill, many a level means health
        pure = 1 - hits / rows <= 0.05 * (1 - rate)
        surprise = -rows[pure].sum() * log(rate)  # minus the log of the chance that they all have the event
        if surprise > 7 if named else surprise > 20 and hits[pure].sum() >= events.sum() / 2:
            return True
    return False


def _following_time(table: Table, time: FloatArray) -> set[int]:
    """The columns that move nearly in step with the time, or rise with it as a date of last contact does."""
    X, ranks = table.numbers, ranks_of(time)
    probe = X[np.argsort(time)[np.linspace(0, len(X) - 1, _PROBED).astype(int)]]
    half = _PROBED // 2
    rising, falling = (probe[half:] > probe[:half]).sum(axis=0), (probe[half:] < probe[:half]).sum(axis=0)
    found = set()
    named = set(table.called(_LAST_SEEN))
    serial = (np.fmin.reduce(probe) > _SERIAL_DAYS[0]) & (np.fmax.reduce(probe) < _SERIAL_DAYS[1])
    for j in {*np.flatnonzero((np.minimum(rising, falling) <= 1) | serial).tolist(), *named}:
        seen = np.isfinite(X[:, j])
        if seen.sum() < 2 * _FEWEST_ROWS or not np.ptp(X[seen, j]) or not np.ptp(time[seen]):
            continue
        spearman = np.corrcoef(ranks_of(X[seen, j]), ranks[seen])[0, 1]
        dated = serial[j] and not (X[seen, j] % 1).any() and np.ptp(X[seen, j]) < _SERIAL_DAYS[0]
        plain = spearman > max(0.3, 4 / np.sqrt(seen.sum()))
        if abs(spearman) > 0.97 or (plain and (dated or j in named)):
            found.add(j)
    return found


def ranks_of(values: FloatArray) -> FloatArray:
    """Ranks, in which ties share their mean."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _restating(table: Table, values: FloatArray) -> list[int]:
    """The columns that, wherever they are filled, are `values` in other units."""
    order = np.argsort(values, kind="stable")
    probe = order[np.linspace(0, len(order) - 1, _PROBED).astype(int)]
    with np.errstate(invalid="ignore"):
        steps = np.diff(table.numbers[probe], axis=0)
        tied = np.diff(values[probe]) == 0
        mixed = (steps[~tied] > 0).any(axis=0) & (steps[~tied] < 0).any(axis=0)
        possible = ~mixed & ~(np.abs(steps[tied]) > 0).any(axis=0)
    found = []
    for j in np.flatnonzero(possible).tolist():
        rows = order[np.isfinite(table.numbers[order, j])]
        steps, rises = np.diff(table.numbers[rows, j]), np.diff(values[rows]) > 0
        monotone = (steps >= 0).all() or (steps <= 0).all()
        # Rounding may tie a few of its values.
        alike = not steps[~rises].any() and np.count_nonzero(steps) > rises.sum() / 2
        if len(rows) >= _FEWEST_ROWS and monotone and alike:
            found.append(j)
    return found


def _codes(table: Table, j: int) -> FloatArray:
    column = table.column(j)
    return np.where(column.filled, column.tally[1], np.nan) if column.words.any() else column.numbers


def _decides(codes: FloatArray, classes: FloatArray) -> bool:
    """Whether each of a few codes occurs in one class only, and between them they span the classes."""
    seen = np.isfinite(codes)
    levels = np.unique(codes[seen])
    if seen.sum() < _FEWEST_ROWS or len(levels) > seen.sum() / 5 or not np.ptp(classes[seen]):
        return False
    order = np.argsort(codes[seen])
    return not np.diff(classes[seen][order])[np.diff(codes[seen][order]) == 0].any()


def _filled_by_class(table: Table, classes: FloatArray) -> list[int]:
    """The columns that are filled for most of one class and hardly any other row, as is a cause of death."""
    filled = ~np.isnan(table.numbers)
    for j, column in table.special.items():
        filled[:, j] = column.filled
    found = np.zeros(filled.shape[1], bool)
    for inside in (classes == code for code in np.unique(classes)):
        if min(inside.sum(), (~inside).sum()) >= _FEWEST_ROWS / 2:
            # A few cells may be typed in the wrong row.
            found |= (filled[inside].mean(axis=0) > 0.75) & (filled[~inside].mean(axis=0) < 0.02)
    return np.flatnonzero(found).tolist()
