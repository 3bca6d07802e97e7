"""A hidden Markov model with one strand or two, and its exact knockoffs (Sesia et al. 2019, Algorithm 2).

Each strand is a Markov chain of hidden states, and emits a symbol 0, 1, ... at every position. The data show
the sum of the strands' symbols, as a genotype sums two alleles. So that one code serves both kinds, a single
strand gets a partner that has one state and always emits 0.

Arrays have the rows of the data on their last axis, so that each step works on all rows at once.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.covariates.choices import Choose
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
    def partner(self) -> tuple[FloatArray, FloatArray]:
        """The second strand's `moves` and `emits`."""
        certain = np.ones((len(self.top), 1, 1), dtype=self.moves.dtype)
        return (self.moves, self.emits) if self.strands == 2 else (certain, certain)

    @cached_property
    def shows(self) -> FloatArray:
        """(p, codes + 1, K, K'): the chance of each code given both states. The last is for `MISSING`."""
        first, second, places = self.emits, self.partner[1], np.arange(len(self.top))
        table = np.zeros((len(places), self.top.max() + 2, first.shape[1], second.shape[1]), first.dtype)
        for u, v in np.ndindex(first.shape[2], second.shape[2]):
            table[places, np.minimum(u + v, self.top)] += first[:, :, None, u] * second[:, None, :, v]
        table[:, MISSING] = 1
        return table

    def in_parts(self, codes: IntArray) -> list[IntArray]:
        """Codes (p, n), split by rows so that each part's forward probabilities fit in memory."""
        return np.array_split(codes, ceil(codes.shape[1] * self.shows[:, 0].size / MOST_HELD), axis=1)

    def indicators(self, codes: IntArray) -> FloatArray:
        """Codes (p, n) as 0/1 values (p, codes + 1, n), in the order of `shows`."""
        return (codes[:, None] == np.r_[: self.top.max() + 1, MISSING][:, None]).astype(self.moves.dtype)

    def likelihood(self, j: int, indicators: FloatArray) -> FloatArray:
        """(K, K', n): the chance of each row's code at j, given both states."""
        table = self.shows[j]
        return (table.reshape(len(table), -1).T @ indicators[j]).reshape(*table.shape[1:], -1)

    def forward(self, indicators: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The states' law (p, K, K', n) given the codes so far, and each code's chance (p, n) in turn."""
        (p, _, n), states = indicators.shape, self.shows.shape[2:]
        filtered, chance = np.empty((p, *states, n), self.moves.dtype), np.empty((p, n), self.moves.dtype)
        before = np.full_like(filtered[0], 1 / np.prod(states))
        for j in range(p):
            moved = (self.moves[j].T @ before.reshape(len(before), -1)).reshape(before.shape)
            joint = self.partner[0][j].T @ moved
            joint *= self.likelihood(j, indicators)
            chance[j] = joint.sum(axis=(0, 1))
            before = np.divide(joint, chance[j], out=filtered[j])
        return filtered, chance

    def paths(self, codes: IntArray, choose: Choose) -> IntArray:
        """(p, strands, n): hidden states, drawn backward from their law given the codes (p, n)."""
        filtered, _ = self.forward(self.indicators(codes))
        p, n = codes.shape
        path, rows = np.zeros((p, 2, n), dtype=np.int16), np.arange(n)
        onward = [np.ones((states, n), filtered.dtype) for states in filtered.shape[1:3]]
        for j in reversed(range(p)):
            path[j, 0] = choose(np.einsum("abn,bn->an", filtered[j], onward[1]) * onward[0])
            onward[0] = self.moves[j].take(path[j, 0], axis=1)
            if self.strands == 2:
                path[j, 1] = choose(filtered[j, path[j, 0], :, rows].T * onward[1])
                onward[1] = self.moves[j].take(path[j, 1], axis=1)
        return path[:, : self.strands]

    def knockoffs(self, codes: IntArray, starts: IntArray, copies: int, choose: Choose) -> IntArray:
        """(copies, p, n): draw the hidden paths, make knockoffs of each strand, and emit from those.

        The runs of positions that begin at `starts` are exchangeable as wholes.
        """
        p, n = codes.shape
        path = np.concatenate([self.paths(part, choose) for part in self.in_parts(codes)], axis=2)
        moves = self.moves.astype(float)  # a product over many copies would underflow in single precision
        states = chain_knockoffs(path.reshape(p, -1), moves, starts, copies, choose)
        drawn = np.empty((copies, p, n), dtype=codes.dtype)
        for copy, j in np.ndindex(copies, p):
            symbols = choose(self.emits[j].T.take(states[copy, j], axis=1))
            drawn[copy, j] = np.minimum(symbols.reshape(self.strands, n).sum(axis=0), self.top[j])
        return drawn
