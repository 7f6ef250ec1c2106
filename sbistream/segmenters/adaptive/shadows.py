"""Cast shadows: cells that are darker, and have kept their colour and texture."""

import numpy as np
from numpy.typing import NDArray

from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.evidence import WEAK, blurred
from sbistream.segmenters.adaptive.layout import (
    CHANGE,
    EXPECTED,
    SCORE,
    SEEN,
    SHADE,
    SHADOW,
    SOLID,
    SPARE,
    Stack,
    Table,
    next_digit,
)
from sbistream.simd import LANES, Vector, load, maximum, minimum, store, to_bits, where, widen

DEPTHS = 32
SOFT = 24
"""A drop to this many 32nds of the light, or more, can be a shadow in any scene."""
FLAT = 6
"""Levels by which a shadowed cell's gradients may differ from the background's, dimmed alike."""
SHARP = 20
"""Levels by which the light must drop within three cells for an outline. No light shadow begins so fast."""
PENUMBRA = 3
"""Cells by which a shadow spreads from its core, over its own edge."""
PROOF = 0.28
"""Share of the background's texture that must survive at a depth for it to count as the scene's shadow."""
DOUBT = 100
"""Votes against that each depth starts with."""
MEMORY = 0.995
"""What is left of the votes after a tick."""

Votes = NDArray[np.float32]
"""2 x DEPTHS: the texture that survived at each depth, and the number of votes."""


@inlined
def _size(words: Vector) -> Vector:
    return maximum(words, 0 - words)


@inlined
def _slope(cells: Stack, plane: int, y: int, x: int, dy: int, dx: int) -> Vector:
    return widen(load(cells, (plane, y + dy, x + dx))) - widen(load(cells, (plane, y - dy, x - dx)))


@inlined
def _keeps_colour(cells: Stack, channel: int, y: int, x: int, depth: Vector) -> Vector:
    """Chroma fades with the light, though less; and the deeper the shade, the more the sky tints it."""
    known = widen(load(cells, (EXPECTED + channel, y, x))) - 128
    off = widen(load(cells, (SEEN + channel, y, x))) - 128 - ((known * (3 * depth + DEPTHS) + 64) >> 7)
    return _size(off) <= (_size(known) >> 3) + ((88 - depth) >> 4)


@kernel
def _find_cores(cells: Stack, tiles: Table, black: int, band: tuple[int, int]) -> None:
    """Fill SHADE, and set SPARE to 1 where a cell looks like the middle of a shadow."""
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        rest, known = load(cells, (SEEN, y, x)) - black + 2, load(cells, (EXPECTED, y, x)) - black + 2
        darker = (rest < known) & (load(cells, (CHANGE, y, x)) > 0)
        if not to_bits(darker):
            continue
        depth = where(darker, 0, 0)
        for _ in range(5):
            depth, rest = next_digit(depth, rest, known)
        wide = widen(depth)
        shaded = darker & _keeps_colour(cells, 1, y, x, wide) & _keeps_colour(cells, 2, y, x, wide)
        store(cells, (SHADE, y, x), where(shaded, maximum(depth, 1), 0))
        across = (_slope(cells, EXPECTED, y, x, 0, 1) * wide + 16) >> 5
        down = (_slope(cells, EXPECTED, y, x, 1, 0) * wide + 16) >> 5
        seen_across, seen_down = _slope(cells, SEEN, y, x, 0, 1), _slope(cells, SEEN, y, x, 1, 0)
        texture, misfit = _size(across) + _size(down), _size(seen_across - across) + _size(seen_down - down)
        lost = (_size(seen_across) + _size(seen_down)) * 3 + 3 < texture
        fits = where(lost, 255, misfit) <= FLAT + (texture * 5 >> 4)
        likely = (depth >= SOFT) | ((depth >= band[0]) & (depth <= band[1]))
        store(cells, (SPARE, y, x), where(shaded & fits & likely, 1, 0))


@kernel
def _spread(cells: Stack, tiles: Table, source: int, target: int, deepest: int) -> None:
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        around = minimum(load(cells, (CHANGE, y - 3, x)), load(cells, (CHANGE, y + 3, x)))
        around = minimum(around, minimum(load(cells, (CHANGE, y, x - 3)), load(cells, (CHANGE, y, x + 3))))
        near = blurred(cells, source, y, x) > where(around == 0, 0, 3)
        store(cells, (target, y, x), where(near & (load(cells, (SHADE, y, x)) >= deepest), 1, 0))


@inlined
def _dimming(cells: Stack, y: int, x: int) -> Vector:
    return load(cells, (EXPECTED, y, x)) - load(cells, (SEEN, y, x))


@kernel
def _reclaim_clothes(cells: Stack, tiles: Table) -> None:
    """A pale shirt before a paler wall looks like a light shadow, but has an outline above and legs below."""
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        light = (load(cells, (SHADE, y, x)) >= SOFT - 4) & (load(cells, (SOLID, y, x)) == 0)
        outline = _dimming(cells, y + 1, x) - _dimming(cells, y - 2, x) >= SHARP
        above = (load(cells, (SOLID, y - 1, x)) > 0) | (load(cells, (SPARE, y - 1, x)) > 0)
        store(cells, (SPARE, y, x), where(light & (outline | above), 1, 0))
    for tile in range(len(tiles) - 1, -1, -1):
        y, x = tiles[tile, 0], tiles[tile, 1]
        worn = (load(cells, (SPARE, y, x)) > 0) & (load(cells, (SOLID, y + 1, x)) > 0)
        store(cells, (SOLID, y, x), where(worn, load(cells, (CHANGE, y, x)), load(cells, (SOLID, y, x))))
        store(cells, (SHADOW, y, x), where(worn, 0, load(cells, (SHADOW, y, x))))


@kernel
def remove_shadows(cells: Stack, tiles: Table, black: int, band: tuple[int, int]) -> None:
    """Fill SHADOW and SOLID in the listed vectors. `band` holds the depths of the scene's hard shadows."""
    _find_cores(cells, tiles, black, band)
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        store(cells, (SHADOW, y, x), where(blurred(cells, SPARE, y, x) > 8, 1, 0))
    deepest = max(band[0] - 2, 1)
    for step in range(PENUMBRA):
        _spread(cells, tiles, SHADOW + step % 2, SPARE - step % 2, deepest)
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        shadow = load(cells, (SHADOW + PENUMBRA % 2, y, x))
        store(cells, (SHADOW, y, x), shadow)
        store(cells, (SPARE, y, x), where(shadow > 0, 0, load(cells, (SCORE, y, x))))
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        change, rest = load(cells, (CHANGE, y, x)), blurred(cells, SPARE, y, x)
        mean = where(blurred(cells, SHADOW, y, x) > 0, rest, change)
        store(cells, (SOLID, y, x), where((mean >= WEAK) & (change > 0), mean, 0))
    _reclaim_clothes(cells, tiles)


@kernel
def wipe(cells: Stack, tiles: Table) -> None:
    """Clear what `remove_shadows` wrote, so that quiet vectors need no work at all."""
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        nothing = load(cells, (SOLID, y, x)) & 0
        for plane in range(SHADE, SOLID + 1):
            store(cells, (plane, y, x), nothing)


@kernel
def vote_on_depths(cells: Stack, tiles: Table, votes: Votes) -> None:
    """Learn at which depths the background's texture shows through.

    Dark clothes and paint hide the texture, so they never pass for the scene's shadow.
    """
    for tile in range(0, len(tiles), len(tiles) // 256 + 1):
        y = tiles[tile, 0]
        for x in range(tiles[tile, 1], tiles[tile, 1] + LANES):
            depth = cells[SHADE, y, x]
            for dy in range(2 if depth else 0):
                dx = 1 - dy
                known = (
                    (float(cells[EXPECTED, y + dy, x + dx]) - cells[EXPECTED, y - dy, x - dx])
                    * depth
                    / DEPTHS
                )
                seen = float(cells[SEEN, y + dy, x + dx]) - cells[SEEN, y - dy, x - dx]
                if abs(known) > 1.5 and abs(seen) < 1.5 * abs(known) + 3:
                    votes[0, depth] += min(max(seen / known, -2), 2)
                    votes[1, depth] += 1
    for depth in range(DEPTHS):
        votes[0, depth] *= MEMORY
        votes[1, depth] *= MEMORY


@kernel
def proven_band(votes: Votes) -> tuple[int, int]:
    """The deepest and the lightest of the scene's hard shadows. Empty until texture has shown through one."""
    peak, best = 0, PROOF
    for depth in range(1, SOFT):
        if votes[0, depth] > best * (votes[1, depth] + DOUBT):
            peak, best = depth, votes[0, depth] / (votes[1, depth] + DOUBT)
    if not peak:
        return SOFT, 0
    low, high, bar = peak, peak, max(PROOF, 0.6 * best)
    while low > 1 and votes[0, low - 1] > bar * (votes[1, low - 1] + DOUBT):
        low -= 1
    while high < SOFT and votes[0, high + 1] > bar * (votes[1, high + 1] + DOUBT):
        high += 1
    return low, high
