"""Synthetic clips whose foreground is known, for the tests and the benchmark."""

import numpy as np

OBJECT_CONTRAST = 90


def scene(height, width):
    """A textured picture from nearly black to nearly white."""
    y, x = np.mgrid[:height, :width]
    texture = np.random.default_rng(1).uniform(-25, 25, (height, width))
    return np.rint(128 + 45 * np.sin(x / 7) + 45 * np.cos(y / 5) + texture).astype(np.uint8)


def covering(levels):
    """Levels that are well away from `levels`, for an object to show in."""
    return np.where(levels < 128, levels + OBJECT_CONTRAST, levels - OBJECT_CONTRAST).astype(np.uint8)


def walk(frames, height, width):
    """For each frame, the rows and columns of a box of 1% of the picture, which crosses it in ten lanes."""
    for k in range(frames):
        lane, x = divmod(k * 10 * width // frames, width)
        top = lane * (height // 10)
        yield np.ix_(np.arange(top, top + height // 10), (x + np.arange(width // 10)) % width)


def like_the_papers(frames=300, height=40, width=50, noise=0.0):
    """A TxHxW grey clip with one small object, which covers no pixel for more than 1/70 of the time."""
    empty, random = scene(height, width), np.random.default_rng(2)
    clip = np.empty((frames, height, width), np.uint8)
    for frame, box in zip(clip, walk(frames, height, width), strict=True):
        frame[:] = empty
        frame[box] = covering(empty[box])
        if noise:
            frame[:] = np.clip(
                np.rint(frame + noise * random.standard_normal(empty.shape, np.float32)), 0, 255
            )
    return clip
