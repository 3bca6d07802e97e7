"""Fitting a hidden Markov model by EM (Baum and Welch), in steps on batches of rows."""

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.covariates.hmm.model import HiddenMarkov

_BATCH = 128  # rows a step: on mouse genotypes, so few fitted new rows about as well as 600 did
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
    for remaining in range(steps, 0, -1):
        rows = rng.permutation(n)[: n if remaining <= _FULL_STEPS else _BATCH]
        moved, emitted = np.zeros_like(model.moves), np.zeros_like(model.emits)
        for part in model.in_parts(codes[:, rows]):
            counts = expected_counts(model, part)
            moved += counts[0]
            emitted += counts[1]
        model = _maximise(moved * (n / len(rows)), emitted * (n / len(rows)), top, strands)
    return model


def expected_counts(model: HiddenMarkov, codes: IntArray) -> tuple[FloatArray, FloatArray]:
    """The E step: how often each move and each emission happened, given codes (p, n).

    Two strands are alike, so the first one's counts are doubled.
    """
    indicators = model.indicators(codes)
    filtered, chance = model.forward(indicators)
    (p, states, _, n), (partner_moves, partner_emits) = filtered.shape, model.partner
    moved, shown = np.empty_like(model.moves), np.empty_like(model.shows)
    later = np.ones_like(filtered[0])  # the chance of the codes after j given the states, over their chance
    for j in reversed(range(p)):
        posterior = filtered[j] * later
        shown[j] = (indicators[j] @ posterior.reshape(-1, n).T).reshape(shown[j].shape)
        if j == 0:
            moved[0] = posterior.sum(axis=(1, 2))
            break
        later *= model.likelihood(j, indicators)
        later /= chance[j]
        ahead = (partner_moves[j] @ later).reshape(states, -1)
        moved[j] = model.moves[j] * (filtered[j - 1].reshape(states, -1) @ ahead.T)
        later = (model.moves[j] @ ahead).reshape(later.shape)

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
