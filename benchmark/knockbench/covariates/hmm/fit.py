"""Fitting a hidden Markov model by EM (Baum and Welch), in steps on batches of rows."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.covariates.hmm.model import MOST_HELD, HiddenMarkov
from knockbench.covariates.hmm.passes import add_expected_counts

_BATCH = 128  # rows a step: on mouse genotypes, so few fitted new rows about as well as 600 did
_ROWS_AT_ONCE = 64  # so that one position's arrays stay in the processor's cache
_FULL_STEPS = 2  # the last steps use all rows, since a batch misses rare alleles
_PRIOR = 0.1  # added to each state's counts, spread over its options, so that no chance reaches zero
_STAY = 0.9  # the first guess at keeping one's state: haplotypes run over many markers


def fit_hidden_markov(
    codes: IntArray, top: IntArray, states: int, strands: int, steps: int, rng: Rng
) -> HiddenMarkov:
    """A model of codes (p, n), whose highest are `top` (p,), from a random start."""
    p, n = codes.shape
    moves = np.tile(_STAY * np.eye(states) + (1 - _STAY) / states, (p, 1, 1))
    emits = rng.dirichlet(np.full(2 if strands == 2 else top.max() + 1, 5.0), (p, states))
    model = _maximise(moves * n, emits * n, top, strands)
    # A study's workers allow BLAS one thread, and so get one here. The result does not depend on the number.
    allowed = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    with ThreadPoolExecutor(min(allowed, default=1)) as executor:
        for remaining in range(steps, 0, -1):
            rows = rng.permutation(n)[: n if remaining <= _FULL_STEPS else _BATCH]
            halves = executor.map(partial(expected_counts, model), np.array_split(codes[:, rows], 2, axis=1))
            moved, emitted = (n / len(rows) * (one + other) for one, other in zip(*halves, strict=True))
            model = _maximise(moved, emitted, top, strands)
    return model


def expected_counts(model: HiddenMarkov, codes: IntArray) -> tuple[FloatArray, FloatArray]:
    """The E step: how often each move and each emission happened, given codes (p, n).

    Two strands are alike, so the first one's counts are doubled.
    """
    (p, n), partner_emits = codes.shape, model.partner_emits
    moved, shown = np.zeros_like(model.moves), np.zeros_like(model.shows)
    cells = model.shows[:, 0].size
    width = min(_ROWS_AT_ONCE, MOST_HELD // cells)
    memory = np.empty(cells * width, moved.dtype)
    for start in range(0, n, width):
        part = np.ascontiguousarray(codes[:, start : start + width], np.int8)
        out = memory[: cells * part.shape[1]].reshape(p, *shown.shape[2:], -1)
        add_expected_counts(*model.forward(part, out=out), part, model.moves, model.shows, moved, shown)
    moved[0] = shown[0].sum(axis=(0, 2))

    # Each code's count is shared among the pairs of symbols that give it.
    emitted = np.zeros_like(model.emits)
    for u, v in np.ndindex(emitted.shape[2], partner_emits.shape[2]):
        code = np.arange(p), np.minimum(u + v, model.top)
        ratio = shown[code] / model.shows[code]
        emitted[:, :, u] += model.emits[:, :, u] * np.einsum("jab,jb->ja", ratio, partner_emits[:, :, v])
    return model.strands * moved, model.strands * emitted


def _maximise(moved: FloatArray, emitted: FloatArray, top: IntArray, strands: int) -> HiddenMarkov:
    """The M step, from the counts of moves and of emissions."""
    moves, emits = ((each + _PRIOR / each.shape[2]).astype(np.float32) for each in (moved, emitted))
    moves[0] = moves[0].mean(axis=0)
    return HiddenMarkov(
        moves / moves.sum(axis=2, keepdims=True), emits / emits.sum(axis=2, keepdims=True), top, strands
    )
