"""Which connected groups of changed cells are objects."""

import numpy as np

from sbistream.events.runs import LABEL, Runs
from sbistream.kernel import kernel
from sbistream.segmenters.adaptive.evidence import STRONG
from sbistream.segmenters.adaptive.layout import (
    AREA,
    BLINKS,
    CALM,
    SOLID,
    TRUST,
    Stack,
    Table,
    enclose,
    stretch,
)
from sbistream.segmenters.adaptive.surroundings import novel, windy
from sbistream.simd import LANES, load, store, total, where

# Columns of a table of blobs.
STRONG_CELLS, NOVEL_CELLS, RESTLESS_CELLS, TRUSTED_CELLS, TRUST_SUM, STEADY_CELLS, SHOWN, CREDIT = range(
    5, 13
)

STRONG_SHARE, NOVEL_SHARE = 0.15, 0.15
FULL_CREDIT = 10
"""Ticks for which an object stays trusted after it last showed new colours or stood still."""
FLURRY = 8
"""Faint blobs in one frame that tell of rain or snow, in which a small new object must be plain to see."""
FLICKERING = 52
"""BLINKS of a cell that changes every four seconds."""


@kernel
def _measure(cells: Stack, nearby: Stack, runs: Runs, blobs: Table) -> None:
    for run in range(len(runs)):
        y, start, end, blob = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, LABEL]
        enclose(blobs, blob, y, start, end)
        for first in range(start, end, LANES):
            x, inside = stretch(cells, first, end)
            trust = where(inside, load(cells, (TRUST, y, x)), 0)
            restless = (load(cells, (BLINKS, y, x)) >= FLICKERING) | windy(nearby, y, x)
            blobs[blob, STRONG_CELLS] += total(inside & (load(cells, (SOLID, y, x)) >= STRONG))
            blobs[blob, NOVEL_CELLS] += total(inside & novel(cells, nearby, y, x))
            blobs[blob, RESTLESS_CELLS] += total(inside & restless)
            blobs[blob, TRUSTED_CELLS] += total(trust > 0)
            blobs[blob, TRUST_SUM] += total(trust)
            blobs[blob, STEADY_CELLS] += total(inside & (load(cells, (CALM, y, x)) > 2))


@kernel
def show(cells: Stack, plane: int, runs: Runs, table: Table, column: int) -> None:
    """Paint each component into `plane` with its value in `column`, unless that is 0."""
    for run in range(len(runs)):
        value = table[runs[run, LABEL], column]
        for first in range(runs[run, 1], runs[run, 2] if value else 0, LANES):
            x, inside = stretch(cells, first, runs[run, 2])
            store(
                cells, (plane, runs[run, 0], x), where(inside, value, load(cells, (plane, runs[run, 0], x)))
            )


@kernel
def judge(cells: Stack, nearby: Stack, runs: Runs, count: int, least: float, reach: int) -> Table:
    """Measure each blob, and say which are objects of at least `least` cells.

    Leaves, ripples and a shaking edge only move the background's own colours about. A blob with other
    colours is trusted, and hands that on to the blobs that follow it. An untrusted one in a restless place
    is dropped.
    """
    blobs = np.zeros((count, CREDIT + 1), np.int32)
    _measure(cells, nearby, runs, blobs)
    specks = 0
    for blob in range(count):
        specks += blobs[blob, STRONG_CELLS] == 0
    for blob in range(count):
        area, trusted = blobs[blob, AREA], blobs[blob, TRUSTED_CELLS]
        restless = 3 * blobs[blob, RESTLESS_CELLS] >= area
        doubtful = specks >= FLURRY and area < 2 * reach * reach and not trusted
        if area >= least and blobs[blob, STRONG_CELLS] >= (0.5 if doubtful else STRONG_SHARE) * area:
            if blobs[blob, NOVEL_CELLS] >= max(NOVEL_SHARE * area, 0.375 * reach * reach if restless else 2):
                blobs[blob, CREDIT] = FULL_CREDIT
            elif 3 * trusted >= area:
                blobs[blob, CREDIT] = blobs[blob, TRUST_SUM] // trusted - (
                    blobs[blob, STEADY_CELLS] < 0.7 * area
                )
            blobs[blob, SHOWN] = blobs[blob, CREDIT] > 0 or not restless
    return blobs
