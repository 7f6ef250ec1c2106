"""Small random problems for the property tests."""

import numpy as np
from hypothesis import strategies as st

from sbistream.initializers.nrpca.problem import Fit, Problem

generators = st.integers(0, 2**32).map(np.random.default_rng)
shifts = st.sampled_from([1.0, 50.0, 5000.0, 1e6])


def some_pixels(random, count):
    inside = random.random(count) < random.choice([0.6, 1.0])
    inside[random.integers(count)] = True
    return inside


def planted(random, frames, pixels, shift, density):
    """A problem, its true fit, and its true foreground (frames x pixels), which is 30 or more levels off."""
    u = random.integers(*sorted(random.choice(np.arange(5, 245), 2, replace=False)), pixels) + shift
    v = 1 + random.uniform(-4, 4, frames) / (shift + 255)
    clean = np.rint(np.outer(v, u) - shift)
    hidden = random.random(clean.shape) < density
    levels = np.where(hidden, (clean + random.integers(30, 226, clean.shape)) % 256, clean)
    return Problem(levels.astype(np.uint8), shift, some_pixels(random, pixels)), Fit(u, v), hidden


def residuals(problem, fit):
    return problem.levels + problem.shift - np.outer(fit.v, fit.u)
