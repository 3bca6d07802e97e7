"""Folds for cross-validation, and permutations of the rows, that respect subjects and strata."""

from collections import defaultdict

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.design import Design
from knockbench.data.strata import SMALL_STRATUM
from knockbench.data.units import components
from knockbench.errors import NotApplicable

_FEWEST = 4  # below this, a fold is trained on too few to have a spread


def folds_of(design: Design, folds: int, rng: Rng) -> FloatArray:
    """Random folds of equal size, as a (folds, n) matrix with 1 on each fold's training rows.

    Each subject's rows are in one fold, and so is each matched set. A larger stratum is spread evenly.
    """
    subject, strata = _subjects_and_strata(design)
    what = "rows" if design.subject is None else "subjects"
    if design.matched is not None:
        small, count = design.matched.sizes[strata] < SMALL_STRATUM, subject.max() + 1
        joined = components(count + len(design.matched), subject[small], count + strata[small])[subject]
        subject, what = np.unique(joined, return_inverse=True)[1], "separate matched sets"
        strata = np.where(small, -1, strata)
    home = strata[np.unique(subject, return_index=True)[1]]  # the stratum of each subject's first row
    least = max(folds, _FEWEST)
    if len(home) < least:
        raise NotApplicable(f"{folds}-fold cross-validation needs at least {least} {what}, not {len(home)}")
    turn = np.argsort(np.lexsort((rng.permutation(len(home)), home)))  # in which they are dealt to the folds
    return (turn[subject] % folds != np.arange(folds)[:, None]).astype(float)


def permutations_of(design: Design, count: int, rng: Rng) -> IntArray:
    """Random orders of the rows, with shape (count, n).

    Rows stay in their stratum. A subject's rows move together, to a subject with as many rows in the same
    strata, so a subject that is like no other stays in place.
    """
    orders = np.tile(np.arange(len(design.X)), (count, 1))
    if design.subject is None and design.strata is None:
        return rng.permuted(orders, axis=1)
    subject, strata = _subjects_and_strata(design)
    alike = defaultdict(list)
    for rows in np.split(np.lexsort((strata, subject)), np.cumsum(np.bincount(subject))[:-1]):
        alike[tuple(strata[rows])].append(rows)
    for members in map(np.array, alike.values()):
        orders[:, members] = members[rng.permuted(np.tile(np.arange(len(members)), (count, 1)), axis=1)]
    return orders


def _subjects_and_strata(design: Design) -> tuple[IntArray, IntArray]:
    n = len(design.X)
    subject = np.arange(n) if design.subject is None else design.subject
    return subject, np.zeros(n, np.intp) if design.strata is None else design.strata
