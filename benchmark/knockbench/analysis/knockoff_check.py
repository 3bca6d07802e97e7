"""How well a model of the covariates imitates a table, judged on a part of it that is quick to fit."""

from typing import NamedTuple

import numpy as np

from knockbench.contract.protocols import CovariateModel
from knockbench.contract.results import Match
from knockbench.covariates.swap_test import SwapTest, swap_test
from knockbench.data.design import Design
from knockbench.knockoffs.filter import match
from knockbench.knockoffs.tested import find_tested

_MOST_ROWS, _MOST_COLUMNS = 1000, 300  # a fit then takes a fraction of a second


class KnockoffCheck(NamedTuple):
    """Fresh knockoffs of part of a table, compared with it."""

    shape: tuple[int, int]  # of that part
    match: Match
    swap: SwapTest


def check_knockoffs(model: CovariateModel, design: Design, seed: int) -> KnockoffCheck:
    """Check `model` on random rows or subjects, and on adjacent columns, which are often the most alike."""
    n, p = design.X.shape
    (rng,) = np.random.default_rng(seed).spawn(1)  # not the stream from which data may have been simulated
    subject = np.arange(n) if design.subject is None else design.subject
    rows = np.argsort(rng.permutation(subject.max() + 1)[subject], kind="stable")[:_MOST_ROWS]
    part = design.take(np.sort(rows), np.arange(min(p, _MOST_COLUMNS)))
    part = find_tested(part, None, model).design
    knockoffs = model.fit(part, rng).knockoffs(1, rng)(rng)[0]
    swap = swap_test(part.X, knockoffs, rng, part.groups, part.subject)
    return KnockoffCheck((len(part.X), part.X.shape[1]), match(part.X, knockoffs), swap)
