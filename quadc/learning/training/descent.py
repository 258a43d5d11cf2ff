"""Descends the cost's gradient over short windows of flight, with Adam.

Each window goes on from the last, so the policy meets long flights and its own steady errors.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quadc.learning.randomising import Randomizer
from quadc.learning.training.closed_loop import ClosedLoop
from quadc.support.arguments import Bits, Floats

_AT_ONCE = 64  # vehicles
_NOISE_TABLES = 512
_STEP_SIZE, _MEMORIES = 0.01, (0.8, 0.98)  # Adam's
_WINDOWS = 8  # in an episode, on average


@dataclass(frozen=True)
class Descent:
    """`costs` has each update's median cost for an action."""

    weights: Bits
    costs: Floats
    actions: int


def noise_tables(
    loop: ClosedLoop,
    randomizer: Randomizer,
    rng: np.random.Generator,
    shape: tuple[int, int],
    rate: float,
) -> Bits:
    """For so many actions and vehicles."""
    spread = loop.noise_on_inputs(randomizer.noise).astype(np.float32)
    tables = np.zeros((shape[0], len(spread) + 6, shape[1]), np.float32)
    noisy = np.flatnonzero(spread)
    tables[:, noisy] = (
        rng.standard_normal((shape[0], len(noisy), shape[1]), np.float32) * spread[noisy, None]
    )
    if push := randomizer.push:
        when, who = np.nonzero(rng.random(shape) < 1 / (push.every * rate))
        sizes = np.repeat([push.velocity, push.body_rates], 3)
        tables[when, -6:, who] = sizes * rng.uniform(-1, 1, (len(when), 6))
    return tables


def descend(
    loop: ClosedLoop,
    episodes: int,
    randomizer: Randomizer,
    rng: np.random.Generator,
    rate: float,
    window: int,
    updates: int,
    progress: Callable[[int], None],
) -> Descent:
    """On the loop's first `episodes`. A `window` is a number of actions."""
    weights = _first_weights(loop, rng)
    noise = noise_tables(loop, randomizer, rng, (_NOISE_TABLES + window, _AT_ONCE), rate)
    x, z, c = (np.ascontiguousarray(each[:, :_AT_ONCE]) for each in (loop.x, loop.z, loop.c))
    own, costs = loop.named("z", z), np.zeros(updates)
    mean, square, largest = np.zeros_like(weights), np.zeros_like(weights), 10.0
    for update in range(updates):
        begin = rng.integers(_NOISE_TABLES)
        descent = 1 - 0.5 / window, largest  # a discount, and a cap on one flight's gradient
        gradient, sizes = loop.rollouts.run(
            x, z, c, noise[begin : begin + window], weights, descent
        )
        largest = 2 * usual if 0 < (usual := _median(sizes)) < math.inf else largest
        costs[update] = _median(x[-1]) / window

        gradient /= np.sqrt(np.square(gradient).sum()) + 1e-20
        mean += (1 - _MEMORIES[0]) * (gradient - mean)
        square += (1 - _MEMORIES[1]) * (gradient * gradient - square)
        size = _STEP_SIZE * min(1, (update + 1) / 20) * (1.01 - update / updates)
        size *= math.sqrt(1 - _MEMORIES[1] ** (update + 1))
        weights -= np.float32(size) * mean / (np.sqrt(square) + np.float32(1e-8))

        ended = np.flatnonzero(is_lost(loop, x, z) | (rng.random(_AT_ONCE) < 1 / _WINDOWS))
        new = rng.integers(episodes, size=len(ended))
        x[:, ended], z[:, ended], c[:, ended] = loop.x[:, new], loop.z[:, new], loop.c[:, new]
        loop.objective.refill(own)
        progress(update + 1)
    return Descent(weights, costs, updates * window * _AT_ONCE)


def is_lost(loop: ClosedLoop, x: Bits, z: Bits) -> Bits:
    """Far from its target, upside down, spinning, or not finite. The error is the last of z."""
    with np.errstate(all="ignore"):
        is_upright = x[7] * x[7] + x[8] * x[8] < 0.5
        flies: Bits = (
            (z[-1] < loop.objective.lost) & is_upright & (np.abs(x[10:13]).max(axis=0) < 20)
        )
    return ~flies


def _median(values: Bits) -> float:
    """What is not finite counts as largest."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _first_weights(loop: ClosedLoop, rng: np.random.Generator) -> Bits:
    """The last layer starts near 0, which is the hover's command."""
    layers = []
    for (outputs, inputs), gain in zip(loop.rollouts.shapes, (0.5, 0.7, 0.01), strict=True):
        layers.append(gain / math.sqrt(inputs) * rng.standard_normal((outputs, inputs)))
        layers[-1][:, -1] = 0
    return np.concatenate(layers, axis=None).astype(np.float32)
