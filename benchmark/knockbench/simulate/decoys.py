"""Decoys: noisy functions of other columns, like the scores, ratios and flags of a clinical table.

A decoy is made from the columns that the methods see and from fresh noise. So given those columns it is
independent of any outcome, planted or real.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_choice
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.errors import InputError
from knockbench.simulate.data import Sample
from knockbench.simulate.signals import standard_scores

# Functions of the normal scores of three columns.
KINDS: dict[str, Callable[[FloatArray, FloatArray, FloatArray], FloatArray]] = {
    "copy": lambda a, b, c: a,
    "sum": lambda a, b, c: a + b,
    "maximum": lambda a, b, c: np.maximum(a, b),
    "flag": lambda a, b, c: 1.0 * (a > 1),
    "distance": lambda a, b, c: np.abs(a - b),
    "score": lambda a, b, c: 1.0 * (a > 0.5) + (b > 0.5) + (c > 0.5),
    "ratio": lambda a, b, c: np.exp(a / 2) / np.exp(b / 2),
    "product": lambda a, b, c: a * b,
    "square": lambda a, b, c: a**2,
}
USUAL_KINDS = ("copy", "sum", "maximum", "flag", "distance", "score")
_MEASURED = 20  # a column with more distinct values than this is a measurement


def checked_kinds(given: str | Sequence[str]) -> list[str]:
    """One kind of decoy or several, as a list."""
    kinds = list(given) if isinstance(given, list | tuple) and given else [given]
    for kind in kinds:
        check_choice("each of decoy_kinds", kind, KINDS)
    return [str(kind) for kind in kinds]


def with_decoys(sample: Sample, count: int, kinds: Sequence[str], noise: float, rng: Rng) -> Sample:
    """The sample with `count` decoys among its columns, at random places, so that no position marks one."""
    design, (n, p) = sample.design, sample.design.X.shape
    scores = _parent_scores(design)
    exact = np.empty((n, count))
    for j in range(count):
        a, b, c = scores[:, rng.choice(scores.shape[1], 3, replace=scores.shape[1] < 3)].T
        exact[:, j] = KINDS[kinds[j % len(kinds)]](a, rng.choice([-1, 1]) * b, c)
    decoys = standardise(exact) + noise * rng.standard_normal((n, count))

    places = np.sort(rng.choice(p + count, p, replace=False))
    order = np.argsort(np.concatenate([places, rng.permutation(np.setdiff1d(range(p + count), places))]))

    def joined(labels: IntArray | None) -> IntArray | None:
        """Labels of groups, in which each decoy stands alone."""
        if labels is None:
            return None
        return np.concatenate([np.unique(labels, return_inverse=True)[1], p + np.arange(count)])[order]

    categorical = None if design.categorical is None else np.pad(design.categorical, (0, count))[order]
    wider = design.with_columns(np.hstack([design.X, decoys]).take(order, axis=1), categorical)
    gaps = None if design.gaps is None else np.pad(design.gaps, [(0, 0), (0, count)])[:, order]
    wider = replace(wider, groups=joined(design.groups), gaps=gaps)
    return replace(sample, design=wider, units=joined(sample.units), places=places)


def _parent_scores(design: Design) -> FloatArray:
    """The normal scores of the measurements or, if there are fewer than three, of all columns that vary."""
    X = design.X
    if np.isnan(X).any():
        X = np.where(np.isnan(X), np.ma.median(np.ma.masked_invalid(X), axis=0).filled(0), X)
    distinct = 1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    measured = distinct > _MEASURED
    if design.categorical is not None:
        measured &= ~design.categorical
    parents = measured if measured.sum() >= 3 else distinct > 1
    if not parents.any():
        raise InputError("decoys need a column that varies")
    return standard_scores(X[:, parents])
