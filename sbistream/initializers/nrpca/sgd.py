"""The paper's solver: projected stochastic gradient descent with momentum, on X repeated to a square.

The paper gives no batch. Here a step reads one frame for u's gradient and one pixel for v's, as that fits its
account: a step costs O(pixels + frames), and the start grows to the data's size within its 5,000 steps.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from sbistream.initializers.nrpca.problem import WHITE, Fit, Indices, Levels, Problem, Singles
from sbistream.kernel import inlined, kernel

LEARNING_RATE = 1e-4
MOMENTUM = 0.9
BALANCE = 1.0
"""λ."""
STEPS = 5000
FINEST_STEP = 0.002
"""Grey levels. A constant rate only comes near the minimum, so it is halved until a step is this small."""


def anneal(problem: Problem, start: Fit | None) -> Iterator[Fit]:
    """Only the last fit of `descend`: the earlier ones still shake with the noise of their steps."""
    yield from deque(descend(problem, start), maxlen=1)


def descend(problem: Problem, start: Fit | None) -> Iterator[Fit]:
    """The fit after the paper's 5,000 steps, then after each further run at half the rate."""
    random = np.random.default_rng(0)
    if start is None:
        u, v = np.abs(random.standard_normal(len(problem.inside))), np.ones(problem.frames)
    else:
        scale = (np.mean(start.v**2) / np.mean(start.u**2)) ** 0.25
        u, v = start.u * scale, start.v / scale
    pixels, frames = (np.stack([part, 0 * part]).astype(np.float32) for part in (u, v))
    shares = (problem.inside / len(problem.pixels)).astype(np.float32)
    rate = LEARNING_RATE
    while rate * (problem.shift + WHITE) > FINEST_STEP:
        draws = np.stack([_draw(random, np.arange(problem.frames)), _draw(random, problem.pixels)], axis=1)
        _steps(problem.levels, np.float32(problem.shift), shares, pixels, frames, draws, np.float32(rate))
        u, v = (np.maximum(part[0].astype(np.float64), 1e-9) for part in (pixels, frames))
        yield Fit(u * v.mean(), v / v.mean())
        rate /= 2


def _draw(random: np.random.Generator, population: Indices) -> Indices:
    """Shuffled passes over `population`, which settle closer than independent draws."""
    passes = np.tile(population, (-(-STEPS // len(population)), 1))
    return random.permuted(passes, axis=1).ravel()[:STEPS]


@kernel
def _steps(
    levels: Levels,
    shift: np.float32,
    shares: Singles,
    pixels: Singles,
    frames: Singles,
    draws: Indices,
    rate: np.float32,
) -> None:
    """A step for each frame and pixel in `draws`. `pixels` and `frames` hold a factor and its velocity."""
    u, du, v, dv = pixels[0], pixels[1], frames[0], frames[1]
    counted = u * shares
    for k, h in draws:
        excess = np.float32(2 * BALANCE * np.sign(np.dot(u, counted) - np.dot(v, v) / len(v)))
        row, u_h, v_k = levels[k], u[h], v[k]
        for x in range(len(u)):
            u[x], du[x] = _step(u[x], du[x], v_k, np.float32(row[x]) + shift, excess, rate)
            counted[x] = u[x] * shares[x]
        for t in range(len(v)):
            v[t], dv[t] = _step(v[t], dv[t], u_h, np.float32(levels[t, h]) + shift, -excess, rate)


@inlined
def _step(
    own: np.float32,
    velocity: np.float32,
    other: np.float32,
    x: np.float32,
    excess: np.float32,
    rate: np.float32,
) -> tuple[np.float32, np.float32]:
    gradient = (other if own * other > x else -other) + excess * own
    velocity = np.float32(MOMENTUM) * velocity - rate * gradient
    return max(own + velocity, np.float32(0)), velocity
