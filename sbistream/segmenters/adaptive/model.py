"""The arrays of one camera, and the order in which the kernels work on them."""

import cv2
import numpy as np

from sbistream.arrays import Mask
from sbistream.colour import Planes
from sbistream.segmenters.adaptive import (
    blobs,
    evidence,
    layout,
    learning,
    outline,
    resting,
    shadows,
    shapes,
    surroundings,
)
from sbistream.segmenters.adaptive.alignment import Aligner, Point, move, put
from sbistream.segmenters.adaptive.detection import detect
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
    LEFT,
    MASK,
    SEEN,
    TOP,
    TRUST,
    UNIT_GAIN,
    VIEW,
    WATCHED,
)
from sbistream.settings import Settings
from sbistream.simd import LANES

FINE_CORNER, NOWHERE = (2 * LEFT, 2 * TOP), (0, 0)


class Model:
    """Call `see` and `find_objects` for a frame, then `learn` if a tick is due, and `mask` last."""

    def __init__(self, settings: Settings, background: Planes, watched: Mask) -> None:
        self.colorimetry = background.colorimetry
        self.size = background.y.shape[1], background.y.shape[0]
        height, width = background.u.shape
        self.grid = width, height
        """The size in cells."""
        self.inside = np.s_[..., TOP : TOP + height, LEFT : LEFT + width]
        self.cells = layout.new_cells(height, width)
        _, rows, columns = self.cells.shape
        self.pixels = np.zeros((4, 2 * rows, 2 * columns), np.uint8)
        self.ages = np.zeros((2, rows, columns), np.int16)
        self.black = 0 if self.colorimetry.full_range else 16
        self.exposure = np.array([UNIT_GAIN, 0, 0, self.black], np.int32)
        self.votes = np.zeros((2, shadows.DEPTHS), np.float32)
        self.aligner = Aligner()
        self.least = settings.min_area * width * height
        """Cells in the smallest object."""
        self.changed = 0.0
        """Share of the frame that differs from the background."""
        self._floors = evidence.floors_for(settings.sensitivity)
        self._nearby = np.zeros(
            (surroundings.NEARBY_PLANES, -(-rows // surroundings.GROUP), columns), np.uint8
        )
        self._reach = surroundings.reach_for(width, height)
        self._listed, self._drawn = np.zeros((2, rows * columns // LANES, 2), np.int32)
        self.tiles = self._listed[:0]
        """The vectors that hold changed cells, as rows (y, x)."""
        self._drawn_count = 0
        self._view = np.where(watched[::2, ::2], WATCHED, IGNORED).astype(np.uint8)
        self._look_from(NOWHERE)
        self.set_background(background)

    def background(self) -> Planes:
        """At the latest frame's exposure."""
        gain, (width, height) = self.exposure[GAIN] / UNIT_GAIN, self.size
        luma = self.pixels[FINE_BACKGROUND, 2 * TOP : 2 * TOP + height, 2 * LEFT : 2 * LEFT + width]
        y = np.asarray(cv2.addWeighted(luma, gain, luma, 0, self.black * (1 - gain)), np.uint8)
        u, v = self.cells[EXPECTED + 1 : EXPECTED + 3][self.inside].copy()
        return Planes(y, u, v, self.colorimetry)

    def set_background(self, picture: Planes) -> None:
        put(*picture[:3], NOWHERE, self.pixels, FINE_BACKGROUND, self.cells, BACKGROUND)
        self.exposure[:BLACK] = UNIT_GAIN, 0, 0
        self.take_stock()

    def take_stock(self) -> None:
        """Bring up to date all that is derived from what has been learnt."""
        evidence.score(self.cells, self.exposure, self._floors)
        self._band = shadows.proven_band(self.votes)
        surroundings.survey(self.cells, self._nearby, self._reach)
        self.aligner.study(self.pixels[FINE_BACKGROUND], self.size)

    def _look_from(self, shift: Point) -> None:
        """Mark which cells the frame shows."""
        self._shift = shift
        dx, dy, (width, height) = shift[0] // 2, shift[1] // 2, self.grid
        view = self.cells[VIEW][self.inside]
        view[:] = 0
        shown = self._view[max(dy, 0) : height - max(-dy, 0), max(dx, 0) : width - max(-dx, 0)]
        view[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)] = shown

    def see(self, picture: Planes) -> None:
        """Take in a frame, at the background's place and exposure."""
        shift = self.aligner.locate(picture.y, self.pixels[FINE_BACKGROUND])
        if shift != self._shift:
            self._look_from(shift)
        put(*picture[:3], shift, self.pixels, FINE_SEEN, self.cells, SEEN)
        measure_exposure(self.cells, self.grid, self.exposure)

    def find_objects(self) -> None:
        terms = self.exposure, self._floors, self._band, self.least, self._reach
        listed, changed, self.runs, self.blobs = detect(
            self.cells, self._nearby, self._listed, len(self.tiles), terms
        )
        self.tiles, self.changed = self._listed[:listed], changed / self._view.size

    def mask(self) -> Mask:
        shapes.lift(self.cells, self.runs, self.blobs, self.black)
        self._drawn_count = outline.draw(
            self.cells, self.pixels, self.exposure, self._drawn, self._drawn_count
        )
        mask = np.empty(self.size[::-1], np.uint8)
        back = -self._shift[0], -self._shift[1]
        move(self.pixels[MASK], (*FINE_CORNER, *self.size), mask, (0, 0, *self.size), back)
        return mask

    def learn(self, tick: int, patience: int) -> None:
        cells, phase = self.cells, learning.dither(tick)
        cells[TRUST] = 0
        blobs.show(cells, TRUST, self.runs, self.blobs, blobs.CREDIT)
        learning.learn_cells(cells, self._nearby, self.ages, patience, phase)
        learning.learn_pixels(cells, self.pixels, self.exposure, phase)
        shadows.vote_on_depths(cells, self.tiles, self.votes)
        self._band = shadows.proven_band(self.votes)
        if tick % 2 == 0:
            surroundings.survey(cells, self._nearby, self._reach)
            self.aligner.study(self.pixels[FINE_BACKGROUND], self.size)

    def absorb(self) -> None:
        """Take the CHOSEN cells into the background."""
        resting.absorb(self.cells, self.pixels, self.ages, self.exposure)
        self.cells[CHOSEN] = 0
        evidence.score(self.cells, self.exposure, self._floors)
