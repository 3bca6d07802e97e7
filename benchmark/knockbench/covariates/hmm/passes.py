"""The forward and backward passes of a hidden Markov model, on many rows at once.

`moves` and `shows` are as in `HiddenMarkov`, in one floating-point type. A law of both strands' states has
shape (K, K', n), so that a strand's move is a matrix product. Two strands are alike, and their law is
symmetric.
"""

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel


@kernel
def forward(
    before: FloatArray, codes: IntArray, moves: FloatArray, shows: FloatArray, filtered: FloatArray
) -> FloatArray:
    """Fill `filtered` (p, K, K', n) with the states' law given the codes so far, from the law `before` them.

    Returns the chance (p, n) of each code given the earlier ones.
    """
    p, states, others, n = filtered.shape
    chance, halfway, joint = np.zeros((p, n), moves.dtype), np.empty_like(before), np.empty_like(before)
    seen, likelihood = np.empty((shows.shape[1], n), moves.dtype), np.empty((states * others, n), moves.dtype)
    pairs = joint.reshape(-1, n)
    for j in range(p):
        _move_second_strand(moves[j].T, filtered[j - 1] if j else before, joint, halfway)
        _product(moves[j].T, halfway.reshape(states, -1), joint.reshape(states, -1))
        _likelihood(codes[j], shows[j], seen, likelihood)
        now, total = filtered[j].reshape(-1, n), chance[j]
        for pair in range(len(pairs)):
            for i in range(n):
                total[i] += pairs[pair, i] * likelihood[pair, i]
        scale = np.reciprocal(total)
        for pair in range(len(pairs)):
            for i in range(n):
                now[pair, i] = pairs[pair, i] * likelihood[pair, i] * scale[i]
    return chance


@kernel
def add_expected_counts(
    filtered: FloatArray,
    chance: FloatArray,
    codes: IntArray,
    moves: FloatArray,
    shows: FloatArray,
    moved: FloatArray,
    shown: FloatArray,
) -> None:
    """The backward pass, after `forward`. It adds to two arrays of expected counts.

    `moved` (p, K, K) counts the first strand's moves, and `shown` each code in both states, laid out as
    `shows`.
    """
    p, states, others, n = filtered.shape
    later = np.ones((states, others, n), moves.dtype)  # the later codes' chance given the states, rescaled
    halfway, spare = np.empty_like(later), np.empty_like(later)
    seen, likelihood = np.empty((shows.shape[1], n), moves.dtype), np.empty((states * others, n), moves.dtype)
    posterior, pairs, flows = spare.reshape(-1, n), later.reshape(-1, n), np.empty_like(moves[0])
    for j in range(p - 1, -1, -1):
        _likelihood(codes[j], shows[j], seen, likelihood)
        now, scale = filtered[j].reshape(-1, n), np.reciprocal(chance[j])
        for pair in range(len(pairs)):
            for i in range(n):
                posterior[pair, i] = now[pair, i] * pairs[pair, i]
                pairs[pair, i] *= likelihood[pair, i] * scale[i]
        _add_inner_products(seen, posterior, shown[j].reshape(len(seen), -1))
        if j == 0:
            break
        _move_second_strand(moves[j], later, spare, halfway)
        flows.fill(0)
        _add_inner_products(filtered[j - 1].reshape(states, -1), halfway.reshape(states, -1), flows)
        for a in range(states):
            for b in range(states):
                moved[j, a, b] += moves[j, a, b] * flows[a, b]
        _product(moves[j], halfway.reshape(states, -1), later.reshape(states, -1))


@kernel
def _move_second_strand(matrix: FloatArray, law: FloatArray, spare: FloatArray, out: FloatArray) -> None:
    """Apply `matrix` along the second axis of `law`: by symmetry, along the first, and then transpose."""
    states, others, n = law.shape
    if others > 1:
        _product(matrix, law.reshape(states, -1), spare.reshape(states, -1))
    for a in range(states):
        for b in range(others):
            source = spare[b, a] if others > 1 else law[a, 0]
            for i in range(n):
                out[a, b, i] = source[i]


@kernel
def _likelihood(codes: IntArray, shows: FloatArray, seen: FloatArray, likelihood: FloatArray) -> None:
    """Set `seen` to one position's codes as indicators, and `likelihood` to their chance in both states."""
    seen.fill(0)
    for i in range(len(codes)):
        seen[codes[i], i] = 1  # a missing value's code of -1 is the last row
    _product(shows.reshape(len(shows), -1).T, seen, likelihood)


@kernel
def _product(A: FloatArray, B: FloatArray, out: FloatArray) -> None:
    """out = A @ B, from four rows of B at a time. On so few rows, BLAS takes over twice as long."""
    grouped = len(B) // 4 * 4
    out.fill(0)
    for a in range(len(out)):
        for c in range(0, grouped, 4):
            t, u, v, w = A[a, c], A[a, c + 1], A[a, c + 2], A[a, c + 3]
            for i in range(out.shape[1]):
                out[a, i] += t * B[c, i] + u * B[c + 1, i] + v * B[c + 2, i] + w * B[c + 3, i]
        for c in range(grouped, len(B)):
            t = A[a, c]
            for i in range(out.shape[1]):
                out[a, i] += t * B[c, i]


@kernel
def _add_inner_products(A: FloatArray, B: FloatArray, out: FloatArray) -> None:
    """out += A @ B.T, from four rows of A at a time."""
    grouped, zero = len(A) // 4 * 4, out.dtype.type(0)
    for b in range(len(B)):
        for a in range(0, grouped, 4):
            t = u = v = w = zero
            for i in range(B.shape[1]):
                x = B[b, i]
                t, u, v, w = t + x * A[a, i], u + x * A[a + 1, i], v + x * A[a + 2, i], w + x * A[a + 3, i]
            out[a, b] += t
            out[a + 1, b] += u
            out[a + 2, b] += v
            out[a + 3, b] += w
        for a in range(grouped, len(A)):
            t = zero
            for i in range(B.shape[1]):
                t += B[b, i] * A[a, i]
            out[a, b] += t
