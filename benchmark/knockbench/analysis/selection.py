"""One method on one data set."""

from dataclasses import replace

import numpy as np

from knockbench.checks import check_between, check_count
from knockbench.contract.protocols import Method
from knockbench.contract.results import Selection
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.methods import interface

# Data simulated from `default_rng(seed)` must not share their random numbers with their knockoffs.
_STREAM = 0x6B6E6F63


def default_method() -> str:
    """The method that runs when none is named."""
    return "knockoff_consensus"


def check_target(fdr: object, seed: object) -> None:
    """Refuse a target FDR or a seed that cannot be one."""
    check_between("fdr", fdr, 0, 1)
    if seed is not None:
        check_count("seed", seed, 0)


def run_method(
    method: Method, name: str, design: Design, y: Outcome, fdr: float, seed: int | None
) -> Selection:
    """A method's answer, which always has scores: 1 and 0 if the method has none of its own."""
    first, second = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM,))).spawn(2)
    try:
        if design.groups is not None and "groups" not in method.takes:
            raise NotApplicable("cannot take groups", refused="groups")
        found = interface.prepare(method, design, fdr, first)(y, fdr, second)
    except NotApplicable as reason:
        raise NotApplicable(f"{name} does not apply to these data: {reason}", reason.refused) from None
    if found.scores is None:
        return replace(found, scores=np.isin(np.arange(design.X.shape[1]), found.selected).astype(float))
    return found
