"""The chosen looks as one picture, each averaged with the other looks wherever they agree with it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.initializers.patchwork.candidates import MEDIAN, Candidates
from sbistream.initializers.patchwork.exposure import CLIPPED
from sbistream.initializers.patchwork.gathering import Gathering
from sbistream.initializers.patchwork.grid import CELLS, SPAN, Sketches, colour_gap
from sbistream.initializers.patchwork.looks import Looks
from sbistream.kernel import kernel

AGREE = 38.0, 3.0
"""Levels, and multiples of the noise, beyond which a look has no say in a cell."""
RARE = 0.15
"""Share of the frames below which being seen still less gives a block little more say in the exposure."""
LOCAL_EXPOSURE = 1.02
"""The factor by which a part of the picture may keep the exposure at which it was seen."""
GAIN_NOISE = 0.003
"""The share by which measured gains scatter at a steady exposure."""
EXPOSURE_BLUR = 2.0
"""Blocks."""
SCATTER = 3.0
"""Levels within which looks are averaged. Beyond it they pull only as hard as in a median."""
ROUNDS = 3

Floats = NDArray[np.float32]


def blend(gathering: Gathering, candidates: Candidates, labels: NDArray[np.intp]) -> Image:
    looks, grid, scale = gathering.looks, gathering.grid, gathering.scale
    picked = np.arange(grid.blocks), labels
    from_median = candidates.slots[picked] == MEDIAN
    chosen = np.where(from_median, candidates.slots[:, 0], candidates.slots[picked])
    # However long an object stayed, it must not outvote the scene where their colours are close.
    weights = np.minimum(looks.weights, candidates.weights[picked][:, None])
    shares = np.zeros((*weights.shape, CELLS, CELLS), np.float32)
    _share_out(looks, chosen, weights, scale.levels(*AGREE), shares)
    _favour_the_middle(looks.sketches, scale.levels(SCATTER), shares)
    image = np.empty((grid.rows * grid.side, grid.columns * grid.side, 3), np.uint8)
    exposure = _exposure(gathering, chosen, candidates.sketches.max(axis=(1, 2)) >= CLIPPED)
    _paint(looks, shares, exposure, image.reshape(len(image), -1))
    if from_median.any():
        _paste_medians(gathering, np.flatnonzero(from_median), exposure, image)
    return np.ascontiguousarray(image[: grid.size[1], : grid.size[0]])


def _paste_medians(gathering: Gathering, blocks: NDArray[np.intp], exposure: Floats, image: Image) -> None:
    grid = gathering.grid
    rows, columns = np.divmod(blocks, grid.columns)
    tiled = grid.rows, grid.side, grid.columns, grid.side, 3
    gains = (exposure[blocks] / gathering.mean_gain)[:, None, None]
    medians = gathering.median.image().reshape(tiled)[rows, :, columns] * gains
    image.reshape(tiled)[rows, :, columns] = np.minimum(medians + 0.5, 255)


def _exposure(gathering: Gathering, chosen: NDArray[np.intp], clipped: NDArray[np.bool_]) -> Floats:
    """The gain for each block. Rarely seen blocks count most: they were seen when the scene was emptiest."""
    looks, grid = gathering.looks, gathering.grid
    picked = np.arange(grid.blocks), chosen
    gains = looks.gains[picked]
    # A highlight that clips splits into looks as the exposure changes, without ever being hidden.
    shown = np.where(clipped, 1, looks.seen[picked] / gathering.frames)
    overall = np.average(gains, axis=0, weights=(shown + RARE) ** -3)
    local = cv2.GaussianBlur(gains.reshape(grid.rows, grid.columns, 3), (0, 0), EXPOSURE_BLUR).reshape(-1, 3)
    local -= overall * np.clip(local / overall - 1, -GAIN_NOISE, GAIN_NOISE)
    return np.asarray(np.clip(local, overall / LOCAL_EXPOSURE, overall * LOCAL_EXPOSURE), np.float32)


@kernel
def _share_out(
    looks: Looks, chosen: NDArray[np.intp], weights: Floats, tolerance: float, shares: Floats
) -> None:
    """Each look's weight in each cell, which falls with its distance from the chosen look around there."""
    squares = np.empty(SPAN * SPAN, np.float32)
    for block in range(len(chosen)):
        for slot in range(weights.shape[1]):
            if not weights[block, slot]:
                break
            a, b = looks.sketches[chosen[block], block], looks.sketches[slot, block]
            for cell in range(SPAN * SPAN):
                squares[cell] = (colour_gap(a, cell, b, cell) / tolerance) ** 2
            for y in range(CELLS):
                for x in range(CELLS):
                    total = 0.0
                    for near in range(9):
                        total += squares[(y + near // 3) * SPAN + x + near % 3]
                    shares[block, slot, y, x] = weights[block, slot] * max(1 - total / 9, 0.0) ** 2


@kernel
def _favour_the_middle(sketches: Sketches, scatter: float, shares: Floats) -> None:
    """Reweight each cell's looks from their mean towards their median, as shadows only ever darken."""
    first, greens = np.zeros(shares.shape[1], np.float32), np.zeros(shares.shape[1], np.float32)
    for block in range(len(shares)):
        for place in range(CELLS * CELLS):
            y, x, used = place // CELLS, place % CELLS, 0
            for slot in range(shares.shape[1]):
                first[slot] = shares[block, slot, y, x]
                if first[slot]:
                    greens[slot], used = sketches[slot, block, ((y + 1) * SPAN + x + 1) * 3 + 1], slot + 1
            for _ in range(ROUNDS if used > 1 else 0):
                moment = total = 0.0
                for slot in range(used):
                    moment += shares[block, slot, y, x] * greens[slot]
                    total += shares[block, slot, y, x]
                for slot in range(used):
                    apart = greens[slot] - moment / total
                    shares[block, slot, y, x] = first[slot] / np.sqrt(apart * apart + scatter * scatter)


@kernel
def _paint(looks: Looks, shares: Floats, exposure: Floats, image: NDArray[np.uint8]) -> None:
    """`image` is H x (W * 3). A pixel is the mean of the looks by their shares, at one exposure."""
    side = int(np.sqrt(looks.sums.shape[2] // 3))
    cell, columns = side // CELLS, image.shape[1] // (3 * side)
    mean = np.zeros((cell, 3 * cell), np.float32)
    for block in range(len(shares)):
        for place in range(CELLS * CELLS):
            row, column, total = place // CELLS, place % CELLS, 0.0
            top, left = row * cell, column * cell * 3
            for slot in range(shares.shape[1]):
                share = shares[block, slot, row, column]
                total += share
                for channel in range(3 if share else 0):
                    gain = exposure[block, channel] / looks.gains[block, slot, channel]
                    each = 1 / looks.samples[block, slot]
                    for y in range(cell):
                        for x in range(channel, 3 * cell, 3):
                            value = looks.sums[slot, block, (top + y) * 3 * side + left + x] * each
                            mean[y, x] += share * (value * gain if value < CLIPPED else value)
            top, left = top + block // columns * side, left + block % columns * side * 3
            for y in range(cell):
                for x in range(3 * cell):
                    image[top + y, left + x] = min(mean[y, x] / total + 0.5, 255)
                    mean[y, x] = 0
