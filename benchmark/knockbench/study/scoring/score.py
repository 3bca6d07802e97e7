"""What is kept of a selection, once it is held against the truth."""

import zlib
from collections.abc import Collection
from typing import Any

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.contract.results import Selection
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import InputError
from knockbench.study.store.encoding import encode
from knockbench.study.store.records import DONE, RANKED, Result


def score(
    selection: Selection, truth: IntArray, design: Design, seconds: float, kept: Collection[str] = ()
) -> Result:
    """Count the findings, and keep in full those of the ranking, scores and details that are in `kept`.

    A group is selected if any member is, and a group or a set true if any member is.
    """
    p, groups = design.X.shape[1], selection.groups if design.groups is None else design.groups
    unit = np.arange(p) if groups is None else np.unique(groups, return_inverse=True)[1]
    found, real = set(unit[selection.selected].tolist()), set(unit[truth].tolist())
    # A set adds nothing if it reaches into a group that is already reported.
    sets, reported = [], set(found)
    for members in (set(unit[columns].tolist()) for columns in selection.sets):
        if members.isdisjoint(reported) or members.isdisjoint(real):
            sets.append(members)
            reported |= members
    true_sets = [members for members in sets if members & real]
    return Result(
        DONE,
        seconds=seconds,
        discoveries=len(found),
        true_discoveries=len(found & real),
        signals=len(real),
        grouped=0 if groups is None else _partition(unit),
        p=p,
        selected=selection.selected.tolist(),
        truth=truth.tolist(),
        set_count=len(sets),
        true_sets=len(true_sets),
        set_credit=sum(1 / len(members) for members in true_sets),
        sets=[columns.tolist() for columns in selection.sets],
        outputs=_outputs(selection, kept),
        **_ranked(selection, unit, sorted(real), p if "ranking" in kept else RANKED),
    )


def signed(result: Result, selection: Selection, true_signs: IntArray, design: Design, y: Outcome) -> Result:
    """The result with the true signs, and those of the selected effects: the method's, or else the data's."""
    if not true_signs.any():
        return result
    selected = selection.selected
    if "signs" in selection.details:
        given = np.asarray(selection.details["signs"], dtype=float)
        if given.shape not in ((result.p,), selected.shape):
            raise InputError(f'details["signs"] must hold one value a column, not shape {given.shape}')
        effects = given[selected] if given.shape == (result.p,) else given
    else:
        effects = _effects(design, y, selected) if result.true_discoveries else np.zeros(len(selected))
    signs = np.sign(np.nan_to_num(effects)).astype(int)
    return result._replace(signs=signs.tolist(), true_signs=true_signs.tolist())


def _effects(design: Design, y: Outcome, selected: IntArray) -> FloatArray:
    """The slopes of the null model's residual: on the selected columns together, if the rows are enough."""
    residual, X = y.null_fit().residual, design.X.take(selected, axis=1)
    if residual.shape != (len(X),):  # several classes have no one direction
        return np.zeros(len(selected))
    X = X if design.adjust is None else np.column_stack([X, design.adjust])
    means = X.mean(axis=0)
    if np.isnan(means).any():
        X = np.nan_to_num(X - np.nanmean(X, axis=0))
    else:
        X -= means
    slopes = residual @ X
    if X.shape[1] < len(X) / 2:
        gram = X.T @ X
        norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        correlation = gram / np.outer(norms, norms) + 1e-8 * np.eye(len(gram))  # the ridge is for duplicates
        slopes = np.linalg.solve(correlation, slopes / norms)
    return slopes[: len(selected)]


def _partition(unit: IntArray) -> int:
    """A number above 0 that is the same for the same groups, whatever their labels."""
    first_members = np.unique(unit, return_index=True)[1]
    return 1 + zlib.crc32(first_members[unit].astype("<i8").tobytes()) % (2**31 - 1)


def _outputs(selection: Selection, kept: Collection[str]) -> str:
    """The details include the selection's single numbers, such as its threshold, where it has them."""
    numbers = {name: getattr(selection, name) for name in ("threshold", "table_p_value", "converged")}
    details = {name: value for name, value in numbers.items() if value is not None} | dict(selection.details)
    offered = {"scores": selection.scores, "details": details}
    outputs = {name: value for name, value in offered.items() if name in kept}
    return encode(outputs) if outputs else ""


def _ranked(selection: Selection, unit: IntArray, real: list[int], most: int) -> dict[str, Any]:
    """The head of the ranking, and the true variables' ranks. A tie takes the worst of its ranks."""
    scores = selection.scores
    if scores is None and selection.p_values is not None:
        scores = -selection.p_values
    if scores is None:
        return {}
    scores = np.where(np.isnan(scores), -np.inf, scores)
    head = np.argsort(-scores, kind="stable")[:most]
    best = np.full(unit.max() + 1, -np.inf)
    np.maximum.at(best, unit, scores)
    ranks = len(best) - np.searchsorted(np.sort(best), best[real])
    return {"ranking": head.tolist(), "ranks": sorted(ranks.tolist())}
