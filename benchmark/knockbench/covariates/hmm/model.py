"""A hidden Markov model with one strand or two, and its exact knockoffs (Sesia et al. 2019, Algorithm 2).

Each strand is a Markov chain of hidden states, and emits a symbol 0, 1, ... at every position. The data show
the sum of the strands' symbols, as a genotype sums two alleles. So that one code serves both kinds, a single
strand gets a partner that has one state and always emits 0.

Arrays have the rows of the data on their last axis, so that each step works on all rows at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil, isqrt

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.covariates.choices import Choose
from knockbench.covariates.hmm import passes
from knockbench.covariates.hmm.chain import chain_knockoffs

MISSING = -1  # the code of a value that was not observed
MOST_HELD = 10**8  # forward probabilities in memory at once: 400 MB


@dataclass(frozen=True)
class HiddenMarkov:
    """The law of a sequence of p codes.

    Parameters
    ----------
    moves : array of shape (p, K, K)
        The chance of going from a state at j - 1 to one at j. Every row of `moves[0]` is the initial law.
    emits : array of shape (p, K, symbols)
        The chance of each symbol in each state.
    top : array of shape (p,)
        The highest code of each position. A larger sum shows as this code.
    strands : {1, 2}
    """

    moves: FloatArray
    emits: FloatArray
    top: IntArray
    strands: int

    @cached_property
    def partner_emits(self) -> FloatArray:
        """The second strand's `emits`."""
        return self.emits if self.strands == 2 else np.ones((len(self.top), 1, 1), dtype=self.emits.dtype)

    @cached_property
    def shows(self) -> FloatArray:
        """(p, codes + 1, K, K'): the chance of each code given both states. The last is for `MISSING`."""
        first, second, places = self.emits, self.partner_emits, np.arange(len(self.top))
        table = np.zeros((len(places), self.top.max() + 2, first.shape[1], second.shape[1]), first.dtype)
        for u, v in np.ndindex(first.shape[2], second.shape[2]):
            table[places, np.minimum(u + v, self.top)] += first[:, :, None, u] * second[:, None, :, v]
        table[:, MISSING] = 1
        return table

    def forward(
        self, codes: IntArray, first: int = 0, before: FloatArray | None = None, out: FloatArray | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """The states' law (p, K, K', n) given the codes (p, n) so far, and each code's chance (p, n) in turn.

        The codes may begin at a later position `first`, given the law `before` it. `out` can take the result.
        """
        (p, n), states, dtype = codes.shape, self.shows.shape[2:], self.moves.dtype
        before = np.full((*states, n), 1 / np.prod(states), dtype) if before is None else before
        filtered = np.empty((p, *states, n), dtype) if out is None else out
        moves, shows = (each[first : first + p] for each in (self.moves, self.shows))
        return filtered, passes.forward(before, np.ascontiguousarray(codes, np.int8), moves, shows, filtered)

    def paths(self, codes: IntArray, choose: Choose) -> IntArray:
        """(p, strands, n): hidden states, drawn backward from their law given the codes (p, n)."""
        p, n = codes.shape
        path, rows = np.zeros((p, 2, n), dtype=np.int16), np.arange(n)
        onward = [np.ones((states, n), self.moves.dtype) for states in self.shows.shape[2:]]
        for j, filtered in self._filtered_backward(codes):
            path[j, 0] = choose(np.einsum("abn,bn->an", filtered, onward[1]) * onward[0])
            onward[0] = self.moves[j].take(path[j, 0], axis=1)
            if self.strands == 2:
                path[j, 1] = choose(filtered[path[j, 0], :, rows].T * onward[1])
                onward[1] = self.moves[j].take(path[j, 1], axis=1)
        return path[:, : self.strands]

    def _filtered_backward(self, codes: IntArray) -> Iterator[tuple[int, FloatArray]]:
        """Each position with its filtered law, from the last.

        Only every sqrt(p)-th law is kept, and those between are computed again, to save memory.
        """
        length = isqrt(len(codes))
        firsts = range(0, len(codes), length)
        befores: list[FloatArray | None] = [None]
        for first in firsts[:-1]:
            befores.append(self.forward(codes[first : first + length], first, befores[-1])[0][-1].copy())
        for first in reversed(firsts):
            filtered, _ = self.forward(codes[first : first + length], first, befores.pop())
            yield from reversed(list(enumerate(filtered, first)))

    def knockoffs(self, codes: IntArray, starts: IntArray, copies: int, choose: Choose) -> IntArray:
        """(copies, p, n): draw the hidden paths, make knockoffs of each strand, and emit from those.

        The runs of positions that begin at `starts` are exchangeable as wholes.
        """
        p, n = codes.shape
        parts = np.array_split(codes, ceil(3 * isqrt(p) * self.shows[0, 0].size * n / MOST_HELD), axis=1)
        path = np.concatenate([self.paths(part, choose) for part in parts], axis=2)
        moves = self.moves.astype(float)  # a product over many copies would underflow in single precision
        states = chain_knockoffs(path.reshape(p, -1), moves, starts, copies, choose)
        drawn = np.empty((copies, p, n), dtype=codes.dtype)
        for copy, j in np.ndindex(copies, p):
            symbols = choose(self.emits[j].T.take(states[copy, j], axis=1))
            drawn[copy, j] = np.minimum(symbols.reshape(self.strands, n).sum(axis=0), self.top[j])
        return drawn
