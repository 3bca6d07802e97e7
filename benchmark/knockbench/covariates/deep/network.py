"""The networks of deep knockoffs, their losses and their training, in JAX.

A knockoff is g + shape(g) + network(x, g), where g is a Gaussian knockoff of the row x and carries the noise,
and `shape` bends each column on its own. Both corrections start at zero. The loss adds up how well a swap
can be seen, the gaps in the margins and in the second moments, and a penalty on self-correlation. The start
from Gaussian knockoffs and the term for margins are ours: they let a small network learn in seconds.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from knockbench.arrays import FloatArray, Rng

Layers = list[tuple[Array, Array]]  # the weights and biases of each
Generator = tuple[Layers, Array]  # the network, and each column's slopes at `_KNOTS`

_BATCH = 128  # rows; the kernel distance costs their square
_RATE = 0.003  # Adam's first step size, which then falls to zero
_KNOTS = np.linspace(-2, 2, 9)  # where a column can bend: most of a standard normal's range
_BANDWIDTHS = (0.25, 1.0, 4.0)  # squared, as shares of the mean squared distance between two rows
_MMD_WEIGHT = 100.0  # brings the kernel distance to the scale of the other terms
_MOMENT_WEIGHT = 0.1  # the moments start out matched, and with heavy tails their noise drowns the rest
_HINTED = 0.5  # the share of columns of which the adversary is told whether they were swapped


def trained(
    Z: FloatArray, examples: FloatArray, loss: str, steps: int, width: int, decorrelation: float, rng: Rng
) -> Callable[[FloatArray], FloatArray]:
    """A map from Gaussian knockoffs of Z (n, p) to deep ones, learnt from `examples` (draws, n, p)."""
    p = Z.shape[1]
    generator = _layers([2 * p, width, width, p], rng), jnp.zeros((len(_KNOTS), p))
    adversary = _layers([3 * p, width, width, p], rng) if loss == "adversarial" else None
    data, key = jnp.asarray(Z, dtype=jnp.float32), jax.random.key(rng.integers(2**31))
    generator = _train(generator, adversary, data, jnp.asarray(examples), decorrelation, key, steps)
    return lambda gaussian: np.asarray(_generate(generator, data, jnp.asarray(gaussian)), dtype=float)


@partial(jax.jit, static_argnames="steps")
def _train(
    generator: Generator,
    adversary: Layers | None,
    Z: Array,
    examples: Array,
    decorrelation: float,
    key: Array,
    steps: int,
) -> Generator:
    draws, n, p = examples.shape
    allowed = jnp.mean(Z * examples, axis=(0, 1))  # each column's correlation with its Gaussian knockoff
    optimiser = optax.adam(optax.cosine_decay_schedule(_RATE, steps), b1=0.5)

    def step(state: Any, key: Array) -> tuple[Any, None]:
        (generator, adversary), memory = state
        keys = jax.random.split(key, 4)
        rows = jax.random.randint(keys[0], (_BATCH,), 0, n)
        x, gaussian = Z[rows], examples[jax.random.randint(keys[1], (_BATCH,), 0, draws), rows]
        swapped = jax.random.bernoulli(keys[2], 0.5, (_BATCH, p))
        hinted = jax.random.bernoulli(keys[3], _HINTED, (_BATCH, p))

        def loss(generator: Generator, adversary: Layers | None) -> Array:
            knockoff = _generate(generator, x, gaussian)
            if adversary is None:
                seen = _MMD_WEIGHT * (
                    swap_distance(x, knockoff, swapped[0]) + swap_distance(x, knockoff, True)
                )
            else:
                seen = -_guessing_loss(adversary, x, knockoff, swapped, hinted)
            excess = jax.nn.relu(jnp.mean(x * knockoff, axis=0) / _spread(x) / _spread(knockoff) - allowed)
            margins = jnp.mean(jnp.abs(jnp.sort(x, axis=0) - jnp.sort(knockoff, axis=0)))  # Wasserstein
            return (
                seen
                + margins
                + _MOMENT_WEIGHT * moment_gap(x, knockoff)
                + decorrelation * jnp.mean(excess**2)
            )

        down, up = jax.grad(loss, argnums=(0, 1))(generator, adversary)  # the adversary climbs the same loss
        updates, memory = optimiser.update((down, jax.tree.map(jnp.negative, up)), memory)
        return (optax.apply_updates((generator, adversary), updates), memory), None

    start = (generator, adversary), optimiser.init((generator, adversary))
    ((generator, _), _), _ = jax.lax.scan(step, start, jax.random.split(key, steps))
    return generator


def swap_distance(x: Array, knockoff: Array, swapped: Array | bool) -> Array:
    """An unbiased estimate of the squared maximum mean discrepancy between rows and their swapped twins."""
    rows, twins = jnp.hstack([x, knockoff]), _swap(x, knockoff, swapped)

    def mean_kernel(a: Array, b: Array) -> Array:
        distance = jnp.sum(a**2, axis=1)[:, None] + jnp.sum(b**2, axis=1) - 2 * a @ b.T
        kernel = jnp.mean(jnp.array([jnp.exp(-distance / (2 * a.shape[1] * h)) for h in _BANDWIDTHS]), axis=0)
        return (kernel.sum() - jnp.trace(kernel)) / (len(a) * (len(a) - 1))

    # A swap keeps distances, so the twins are as alike among themselves as the rows are.
    return 2 * (mean_kernel(rows, rows) - mean_kernel(rows, twins))


def moment_gap(x: Array, knockoff: Array) -> Array:
    """The squared gaps, a column, in the means and second moments that a swap must keep.

    Each square is the product of the gaps in two halves of the rows. A plain square would also count their
    noise, which is least when a knockoff copies its original.
    """
    p = x.shape[1]

    def gaps(x: Array, knockoff: Array) -> Array:
        own = x.T @ x
        mixed = (x.T @ knockoff - own) * (1 - jnp.eye(p))
        return jnp.vstack([(knockoff - x).sum(axis=0), knockoff.T @ knockoff - own, mixed]) / len(x)

    return jnp.sum(gaps(x[::2], knockoff[::2]) * gaps(x[1::2], knockoff[1::2])) / p


def _guessing_loss(adversary: Layers, x: Array, knockoff: Array, swapped: Array, hinted: Array) -> Array:
    """The adversary's cross-entropy in guessing which of the columns without a hint were swapped."""
    hints = jnp.where(hinted, 2.0 * swapped - 1, 0)
    logits = _apply(adversary, jnp.hstack([_swap(x, knockoff, swapped), hints]))
    return jnp.mean(optax.sigmoid_binary_cross_entropy(logits, swapped), where=~hinted)


def _swap(x: Array, knockoff: Array, swapped: Array | bool) -> Array:
    return jnp.hstack([jnp.where(swapped, knockoff, x), jnp.where(swapped, x, knockoff)])


def _spread(values: Array) -> Array:
    return jnp.sqrt(jnp.mean(values**2, axis=0) + 1e-6)  # a batch may hold only zeros


def _generate(generator: Generator, x: Array, gaussian: Array) -> Array:
    layers, slopes = generator
    shape = jnp.sum(slopes * jax.nn.relu(gaussian[:, None] - _KNOTS[:, None]), axis=1)
    return gaussian + shape + _apply(layers, jnp.hstack([x, gaussian]))


def _layers(sizes: list[int], rng: Rng) -> Layers:
    """He's random start, with a last layer of zeros."""
    weights = [rng.normal(0, np.sqrt(2 / inputs), (inputs, units)) for inputs, units in pairwise(sizes)]
    weights[-1][:] = 0
    return [(jnp.asarray(each), jnp.zeros(each.shape[1])) for each in weights]


def _apply(layers: Layers, values: Array) -> Array:
    for weights, bias in layers[:-1]:
        values = jax.nn.leaky_relu(values @ weights + bias)
    weights, bias = layers[-1]
    return values @ weights + bias
