"""The chain for outcomes that are not Gaussian: quadratic proposals, corrected by the exact likelihood."""

import math

import numpy as np
from scipy.linalg import lapack

from knockbench.arrays import FloatArray, IntArray
from knockbench.models.horseshoe import kernels, prior
from knockbench.models.horseshoe.chain import Chain, Start, cholesky
from knockbench.models.horseshoe.likelihoods import Curvature, Likelihood

MOST_LEAPS, MOST_BLOCKS = 24, 64  # each costs a pass over the likelihood, so these bound the cost of a draw
ROUNDS = 4  # one more than for a Gaussian outcome, because some sweeps are refused
# The shares of moves that the warm-up aims to accept. That of the leaps is high, as for Stan's, because the
# curvature changes after the warm-up.
SWEEPS_ACCEPTED, LEAPS_ACCEPTED = 0.7, 0.85
PULL = 4  # standard errors: a score that noise alone rarely reaches, even among thousands of columns


class CorrectedChain(Chain):
    """`columns` has shape (d, n). The warm-up tunes the proposals, which are then fixed."""

    def __init__(
        self, columns: FloatArray, likelihood: Likelihood, start: Start, offset: FloatArray | float = 0.0
    ) -> None:
        super().__init__(start)
        self.columns, self.likelihood, self.offset = columns, likelihood, offset
        self.leap, self.blocks, self.tuning = 0.5, 2.0, 0.0  # a cautious start for the warm-up
        self.anchor = self.coef.copy()
        self.place(self.coef, likelihood.start)
        self._set_curvature(likelihood.curvature(self.eta, self.own))

    def place(self, coef: FloatArray, own: FloatArray) -> None:
        """Put the chain at these coefficients and unconstrained extras."""
        self.coef, self.own, self.eta = coef, own, self.offset + coef @ self.columns
        self.density = self.likelihood.density(self.eta, own)

    def step(self) -> None:
        for _ in range(ROUNDS):
            self._sweep_in_blocks()
            self._move_tau()
        if len(self.twins):
            self._swap(self._anchored(np.unique(self.twins[:, :2])))
        self._move_jointly()
        self.scales.local = prior.draw_local(self.scales, self.coef[: self.shrunk], self.rng)
        self._stretch()
        self._move_slab_and_pools()
        if len(self.own) == 1:  # a negative binomial shape has a long tail, which leaps cross slowly
            self._move_extra()

    def extras(self) -> FloatArray:
        return self.likelihood.natural(self.own)

    def warm_up(self, steps: int) -> None:
        for done in range(steps):
            # Follow the chain at first, then average over the rest of the warm-up.
            share = 1 / max(2, done - steps // 3)
            self.tuning = 0.8 * math.sqrt(share / 2)  # a gain that dies away, as in Robbins and Monro
            self._release()
            self.step()
            self.anchor += share * (self.coef - self.anchor)
            pairs = zip(self.curvature, self.likelihood.curvature(self.eta, self.own), strict=True)
            self._set_curvature(Curvature(*(old + share * (new - old) for old, new in pairs)))
        self.tuning = 0.0

    def _set_curvature(self, curvature: Curvature) -> None:
        self.curvature, self.spread = curvature, np.sqrt(curvature.rows + 1e-8)
        self.root = self.columns * self.spread
        self.information = np.vecdot(self.root, self.root)

    def _release(self) -> None:
        """Widen the prior of coefficients that the data pull hard on, so that they join the joint move.

        Far from its mode the likelihood is not quadratic, and a sweep's long jump would always be refused.
        """
        information, local = self.information[: self.shrunk], self.scales.local
        pulled = (self.columns[: self.shrunk] @ self.density.residual) ** 2 > PULL**2 * information
        # Three standard errors wide, the prior leaves the data nine tenths of the say.
        local[pulled] = np.maximum(local[pulled], 3 / np.sqrt(information[pulled]))

    def _residual(self, part: FloatArray) -> FloatArray:
        return self.likelihood.density(self.eta - part / self.spread, self.own).residual / self.spread - part

    def _accept(self, before: FloatArray, after: FloatArray) -> bool:
        change = before - after
        eta = self.eta + change / self.spread
        density = self.likelihood.density(eta, self.own)
        error = density.value - self.density.value - change @ (before + after) / 2
        if accepted := bool(-error < self.rng.standard_exponential()):
            self.eta, self.density = eta, density
        return accepted

    def _anchored(self, block: IntArray) -> FloatArray:
        """The residual for a move of `block`, from an approximation that does not depend on what it moves."""
        return self._residual(kernels.combine(self.root, block, self.coef[block] - self.anchor[block]))

    def _sweep_in_blocks(self) -> None:
        """Sweep twice over each of some random blocks, small enough for the approximation to hold."""
        order, count = self.rng.permutation(self.shrunk), min(round(self.blocks), self.shrunk)
        for first in range(count):
            block = order[first::count].copy()
            accepted = self._sweep(np.append(block, self.rng.permutation(block)), self._anchored(block))
            self.blocks *= math.exp(self.tuning * (SWEEPS_ACCEPTED - accepted) / count)
        self.blocks = min(max(self.blocks, 1), MOST_BLOCKS)

    def _stretch(self) -> None:
        """Multiply all shrunk coefficients and their scales by one factor, which separation leaves loose."""
        scales, part = self.scales, self.coef[: self.shrunk] @ self.columns[: self.shrunk]

        def log_density(f: float) -> float:
            value = self.likelihood.density(self.eta + (f - 1) * part, self.own).value
            value += prior.log_half_cauchy(f * scales.tau, self.global_scale)
            return value + prior.log_slab_prior(f * f * scales.slab)

        factor = prior.slice_positive(log_density, 1.0, self.rng, width=1)
        scales.tau, scales.local, scales.slab = (
            factor * scales.tau,
            factor * scales.local,
            factor**2 * scales.slab,
        )
        self.coef[: self.shrunk] *= factor
        self.place(self.coef, self.own)

    def _move_extra(self) -> None:
        factor = prior.slice_positive(
            lambda f: self.likelihood.density(self.eta, self.own + math.log(f)).value, 1.0, self.rng
        )
        self.place(self.coef, self.own + math.log(factor))

    def _move_jointly(self) -> None:
        """Hamiltonian Monte Carlo on the informed coefficients and the extras, whitened by the curvature."""
        precision = self.scales.precision()
        block = self._informed(precision)
        k, rows, precision = len(block), self.columns[block], precision[block]
        mass = np.empty((k + len(self.own),) * 2)
        weighted = rows * self.spread
        mass[:k, :k], mass[k:, k:] = weighted @ weighted.T, self.curvature.extras
        mass[:k, k:] = rows @ self.curvature.cross
        mass[k:, :k] = mass[:k, k:].T
        whiten = lapack.dtrtri(cholesky(mass, precision), lower=True, overwrite_c=True)[0]

        position, eta, density = np.concatenate((self.coef[block], self.own)), self.eta, self.density
        momentum = self.rng.standard_normal(len(mass))

        def force() -> FloatArray:
            pull = rows @ density.residual - precision * position[:k]
            return whiten @ np.concatenate((pull, density.gradient))

        def energy() -> float:
            return float(momentum @ momentum + precision @ position[:k] ** 2) / 2 - density.value

        # A quarter turn gives an independent draw from a Gaussian. Short leaps get out of stiff corners.
        leap = self.leap * self.rng.uniform(0.5, 1.3)
        start = energy()
        for done in range(min(math.ceil(1.5 / leap), MOST_LEAPS)):
            momentum += (leap if done else leap / 2) * force()
            change = leap * momentum @ whiten
            position += change
            eta = eta + change[:k] @ rows
            density = self.likelihood.density(eta, position[k:])
        momentum += leap / 2 * force()
        error = energy() - start
        chance = math.exp(-max(error, 0)) if math.isfinite(error) else 0.0
        if self.rng.random() < chance:
            self.coef[block], self.own, self.eta, self.density = position[:k], position[k:], eta, density
        self.leap = min(self.leap * math.exp(self.tuning * (chance - LEAPS_ACCEPTED)), 1.0)
