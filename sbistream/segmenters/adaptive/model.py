"""The arrays of one camera, and the order in which the kernels work on them."""

import cv2
import numpy as np

from sbistream.arrays import Mask
from sbistream.colour import Planes
from sbistream.events.runs import components, gaps
from sbistream.segmenters.adaptive import blobs, evidence, layout, learning, outline, resting, shadows
from sbistream.segmenters.adaptive.alignment import Aligner, Point, halve, move
from sbistream.segmenters.adaptive.exposure import measure_exposure
from sbistream.segmenters.adaptive.layout import (
    BACKGROUND,
    BLACK,
    CHOSEN,
    EXPECTED,
    FINE_BACKGROUND,
    FINE_SEEN,
    GAIN,
    IGNORED,
    KEPT,
    LEFT,
    MASK,
    SEEN,
    SOLID,
    TOP,
    UNIT_GAIN,
    VIEW,
    WATCHED,
)
from sbistream.settings import Settings

CORNER, FINE_CORNER, NOWHERE = (LEFT, TOP), (2 * LEFT, 2 * TOP), (0, 0)

LUMA_FLOOR, LUMA_SLOPE, CHROMA_FLOOR = 7, 0.07, 5
"""The least differences that count, in levels, at the middle sensitivity. Luma's grows with brightness."""


class Model:
    def __init__(self, settings: Settings, background: Planes, watched: Mask) -> None:
        self.size = background.y.shape[1], background.y.shape[0]
        height, width = background.u.shape
        self.colorimetry = background.colorimetry
        self.grid = width, height
        self.inside = np.s_[..., TOP : TOP + height, LEFT : LEFT + width]
        self.fine_inside = np.s_[..., 2 * TOP : 2 * (TOP + height), 2 * LEFT : 2 * (LEFT + width)]
        self.cells = layout.new_cells(height, width)
        _, rows, columns = self.cells.shape
        self.pixels = np.zeros((4, 2 * rows, 2 * columns), np.uint8)
        self.ages = np.zeros((2, rows, columns), np.int16)
        self.ranges = np.zeros((8, -(-rows // learning.RANGE_ROWS), columns), np.uint8)
        self.exposure = np.array([UNIT_GAIN, 0, 0, 0 if background.colorimetry.full_range else 16], np.int32)
        scale = 2 ** (2 - 4 * settings.sensitivity) ** 1
        self.floors = np.array(
            [
                max(round(LUMA_FLOOR * scale), 2),
                LUMA_SLOPE * scale * 2**16,
                max(round(CHROMA_FLOOR * scale), 2),
            ],
            np.int32,
        )
        self.votes = np.zeros((2, shadows.DEPTHS), np.float32)
        self.aligner = Aligner()
        self.changed = 0.0
        self._band = shadows.SOFT, 0
        self.least = settings.min_area * width * height
        self._reach = min(max(round(max(width, height) / 40), 4), LEFT)
        self._listed, self._drawn = np.zeros((2, rows * columns // 32, 2), np.int32)
        self.tiles = self._listed[:0]
        self._drawn_count = 0
        self._view = np.where(watched[::2, ::2], WATCHED, IGNORED).astype(np.uint8)
        self._shift: Point | None = None
        self._look_from(NOWHERE)
        self.set_background(background)

    def set_background(self, picture: Planes) -> None:
        self._put(picture, FINE_BACKGROUND, BACKGROUND, NOWHERE)
        self.exposure[:BLACK] = UNIT_GAIN, 0, 0
        self.take_stock()

    def background(self) -> Planes:
        """At the latest frame's exposure."""
        gain, black = self.exposure[GAIN] / UNIT_GAIN, self.exposure[BLACK]
        luma = self.pixels[FINE_BACKGROUND][self.fine_inside][: self.size[1], : self.size[0]]
        y = np.asarray(cv2.addWeighted(luma, gain, luma, 0, black * (1 - gain)), np.uint8)
        u, v = self.cells[EXPECTED + 1 : EXPECTED + 3][self.inside].copy()
        return Planes(y, u, v, self.colorimetry)

    def take_stock(self) -> None:
        """Bring up to date what is derived from the background."""
        evidence.score(self.cells, self.exposure, self.floors)
        learning.find_ranges(self.cells, self.ranges, self.ranges[6:], self._reach)
        self.aligner.study(self.pixels[FINE_BACKGROUND], self.size)

    def _put(self, picture: Planes, fine: int, plane: int, shift: Point) -> None:
        half = shift[0] // 2, shift[1] // 2
        luma = picture.y
        if luma.shape[0] % 2 or luma.shape[1] % 2:
            luma = cv2.copyMakeBorder(luma, 0, luma.shape[0] % 2, 0, luma.shape[1] % 2, cv2.BORDER_REPLICATE)
        move(luma, NOWHERE, self.pixels[fine], FINE_CORNER, luma.shape[::-1], shift)
        move(picture.u, NOWHERE, self.cells[plane + 1], CORNER, self.grid, half)
        move(picture.v, NOWHERE, self.cells[plane + 2], CORNER, self.grid, half)
        halve(self.pixels, fine, self.cells, plane)

    def _look_from(self, shift: Point) -> None:
        """Mark which cells the frame shows."""
        if shift != self._shift:
            self._shift = shift
            dx, dy = shift[0] // 2, shift[1] // 2
            width, height = self.grid
            view = self.cells[VIEW][self.inside]
            view[:] = 0
            view[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)] = self._view[
                max(dy, 0) : height - max(-dy, 0), max(dx, 0) : width - max(-dx, 0)
            ]

    def see(self, picture: Planes) -> None:
        """Take in a frame, at the background's place and exposure."""
        shift = self.aligner.locate(picture.y, self.pixels[FINE_BACKGROUND])
        self._look_from(shift)
        self._put(picture, FINE_SEEN, SEEN, shift)
        measure_exposure(self.cells, self.grid, self.exposure)

    def find_objects(self) -> None:
        cells = self.cells
        shadows.wipe(cells, self.tiles)
        evidence.score(cells, self.exposure, self.floors)
        listed, changed = evidence.smooth(cells, self._listed)
        self.tiles, self.changed = self._listed[:listed], changed / self._view.size
        shadows.remove_shadows(cells, self.tiles, int(self.exposure[BLACK]), self._band)
        blobs.bridge(cells, self.tiles)
        self.runs, count = components(cells[SOLID])
        self.blobs = blobs.judge(cells, self.ranges, self.floors, self.runs, count, self.least)
        if count:
            blobs.fill_holes(cells, *gaps(cells[KEPT]))

    def mask(self) -> Mask:
        blobs.lift(self.cells, self.runs, self.blobs)
        self._drawn_count = outline.draw(
            self.cells, self.pixels, self.exposure, self._drawn, self._drawn_count
        )
        mask = np.empty(self.size[::-1], np.uint8)
        dx, dy = self.aligner.shift
        move(self.pixels[MASK], FINE_CORNER, mask, NOWHERE, self.size, (-dx, -dy))
        return mask

    def learn(self, tick: int, patience: int) -> None:
        blobs.hand_on_trust(self.cells, self.runs, self.blobs)
        learning.learn(self.cells, self.pixels, self.ages, self.exposure, patience, learning.dither(tick))
        self._band = shadows.vote_on_depths(self.cells, self.tiles, self.votes)
        learning.find_ranges(self.cells, self.ranges, self.ranges[6:], self._reach)
        self.aligner.study(self.pixels[FINE_BACKGROUND], self.size)

    def absorb(self) -> None:
        """Take the CHOSEN cells into the background."""
        resting.absorb(self.cells, self.pixels, self.ages, self.exposure)
        self.cells[CHOSEN] = 0
        evidence.score(self.cells, self.exposure, self.floors)
