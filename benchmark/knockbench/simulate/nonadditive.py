"""Signals that no additive model contains. Each is called as `signal(X, amplitude, rng)`."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray, Rng
from knockbench.checks import check_count
from knockbench.simulate.signals import Planted
from knockbench.simulate.truth import Effect


@dataclass(frozen=True)
class Joint(Planted):
    """A random function of the k columns together, in which no column has a direction of its own."""

    def _effect(self, X: FloatArray, columns: IntArray, categorical: BoolArray | None, rng: Rng) -> Effect:
        if not len(columns):
            return super()._effect(X, columns, categorical, rng)
        terms = self._terms(X, columns, categorical, rng)[0] * self._weights(len(columns), rng)
        total, used = self._function(terms, rng)
        return Effect(total, columns[used], np.zeros(np.count_nonzero(used), np.intp))

    @abstractmethod
    def _function(self, terms: FloatArray, rng: Rng) -> tuple[FloatArray, BoolArray]:
        """The function of `terms` (n, k), and which of them it depends on."""


@dataclass(frozen=True)
class Trees(Joint):
    """A sum of random regression trees, each on `depth` of the k columns.

    Each level of a tree splits on one column, with a cut of its own in each node. Leaves are standard normal.

    Parameters
    ----------
    depth : int
        The other keys are `Planted`'s.
    """

    depth: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("depth", self.depth)

    def _function(self, terms: FloatArray, rng: Rng) -> tuple[FloatArray, BoolArray]:
        n, k = terms.shape
        total, used = np.zeros(n), np.zeros(k, dtype=bool)
        for tree in _runs(k, self.depth):
            node = np.zeros(n, np.intp)
            for j in tree:
                above = np.zeros(n, dtype=bool)
                for rows in (node == each for each in np.unique(node)):
                    above[rows] = _above_a_cut(terms[rows, j], 0.25, 0.75, rng)
                used[j] = above.any()
                node = np.unique(2 * node + above, return_inverse=True)[1]
            total += rng.standard_normal(node.max() + 1)[node]
        return total, used


@dataclass(frozen=True)
class Rules(Joint):
    """The number of rules that a row meets. A rule holds if each of its columns is beyond a cut.

    Parameters
    ----------
    conditions : int
        The columns of each rule. The other keys are `Planted`'s.
    """

    conditions: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("conditions", self.conditions)

    def _function(self, terms: FloatArray, rng: Rng) -> tuple[FloatArray, BoolArray]:
        n, k = terms.shape
        total, used = np.zeros(n), np.zeros(k, dtype=bool)
        for rule in _runs(k, self.conditions):
            met = np.all([_above_a_cut(terms[:, j], 0.3, 0.6, rng) for j in rule], axis=0)
            total += met
            used[rule] = met.any()
        return total, used


@dataclass(frozen=True)
class Network(Joint):
    """A neural network of the k columns, with one layer of tanh units and standard normal weights.

    Parameters
    ----------
    hidden : int
        The number of units. The other keys are `Planted`'s.
    """

    hidden: int = 6

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("hidden", self.hidden)

    def _function(self, terms: FloatArray, rng: Rng) -> tuple[FloatArray, BoolArray]:
        k = terms.shape[1]
        units = np.tanh(terms @ rng.standard_normal((k, self.hidden)) + rng.standard_normal(self.hidden))
        return units @ rng.standard_normal(self.hidden), np.ones(k, dtype=bool)


@dataclass(frozen=True)
class Maxima(Joint):
    """A sum of maxima, as where the worst of several organs decides.

    Parameters
    ----------
    among : int
        The columns of each maximum. The other keys are `Planted`'s.
    """

    among: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("among", self.among)

    def _function(self, terms: FloatArray, rng: Rng) -> tuple[FloatArray, BoolArray]:
        n, k = terms.shape
        total, used = np.zeros(n), np.zeros(k, dtype=bool)
        for run in _runs(k, self.among):
            total += terms[:, run].max(axis=1)
            used[run[terms[:, run].argmax(axis=1)]] = True
        return total, used


@dataclass(frozen=True)
class Subtypes(Joint):
    """Each row has a hidden subtype, drawn at random, and only that subtype's share of the k columns acts.

    Parameters
    ----------
    subtypes : int
        The other keys are `Planted`'s.
    """

    subtypes: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("subtypes", self.subtypes, 2)

    def _function(self, terms: FloatArray, rng: Rng) -> tuple[FloatArray, BoolArray]:
        n, k = terms.shape
        acts = rng.integers(self.subtypes, size=(n, 1)) == np.arange(k) % self.subtypes
        return (terms * acts).sum(axis=1), acts.any(axis=0)


def _runs(k: int, length: int) -> list[IntArray]:
    """The positions up to k, in runs of one length. The last may be shorter."""
    return np.split(np.arange(k), range(length, k, length))


def _above_a_cut(x: FloatArray, low: float, high: float, rng: Rng) -> BoolArray:
    """Which values exceed a random quantile between `low` and `high`. Some do, unless all are equal."""
    cut = np.quantile(x, rng.uniform(low, high))
    return x > cut if cut < x.max() else x > x[x < cut].max(initial=x.min())
