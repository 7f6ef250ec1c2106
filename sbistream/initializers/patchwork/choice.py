"""Which look of each block is the background."""

import numpy as np

from sbistream.initializers.patchwork.grid import CELLS, CHANNELS, SPAN
from sbistream.kernel import inlined, kernel

CANDIDATES = 8
CONTOUR = 2.0
SEAM = 0.3
SEAM_FREE = 3.0
SWEEPS = 12


def choose(looks, grid):
    weights = looks.stillness + np.float32(0.02) * looks.seen.astype(np.float32)
    slots = np.argsort(-weights, axis=1, kind="stable")[:, :CANDIDATES]
    blocks = np.arange(len(slots))
    weights = weights[blocks[:, None], slots]
    counts = np.count_nonzero(weights, axis=1)
    sketches = looks.sketches[blocks[:, None], slots].reshape(len(slots), -1, SPAN, SPAN, CHANNELS)
    shares = weights / weights.sum(axis=1, keepdims=True)
    costs = -np.log(shares + 1e-9) + CONTOUR * _contours(sketches, counts).max(axis=2)
    labels = _propagate(costs.astype(np.float32), _seams(sketches, counts, grid.columns), counts, grid.columns)
    return slots[blocks, labels]


@inlined
def _gap(a, ay, ax, b, by, bx):
    gap = 0
    for c in range(3):
        gap = max(gap, abs(np.int32(a[ay, ax, c]) - np.int32(b[by, bx, c])))
    return gap


@kernel
def _contours(sketches, counts):
    evidence = np.zeros((len(counts), sketches.shape[1], sketches.shape[1]), np.float32)
    differs = np.empty((SPAN, SPAN), np.float32)
    for block in range(len(counts)):
        for i in range(counts[block]):
            for j in range(i):
                a, b = sketches[block, i], sketches[block, j]
                for y in range(SPAN):
                    for x in range(SPAN):
                        differs[y, x] = min(max((_gap(a, y, x, b, y, x) - 8) / 16, 0), 1)
                total = 0.0
                for y in range(SPAN):
                    for x in range(SPAN):
                        for v, u in ((y + 1, x), (y, x + 1)):
                            if v < SPAN and u < SPAN and differs[y, x] != differs[v, u]:
                                ea, eb = _gap(a, y, x, a, v, u), _gap(b, y, x, b, v, u)
                                total += abs(differs[y, x] - differs[v, u]) * (ea - eb) / (ea + eb + 8)
                evidence[block, i, j] = total / SPAN
                evidence[block, j, i] = -total / SPAN
    return evidence


@kernel
def _seams(sketches, counts, columns):
    seams = np.zeros((len(counts), 2, sketches.shape[1], sketches.shape[1]), np.float32)
    for block in range(len(counts)):
        for down in range(2):
            other = block + (columns if down else 1)
            if other >= len(counts) or (not down and other % columns == 0):
                continue
            dy, dx = CELLS * down, CELLS * (1 - down)
            for i in range(counts[block]):
                for j in range(counts[other]):
                    total = 0
                    for y in range(SPAN - dy):
                        for x in range(SPAN - dx):
                            for c in range(3):
                                gap = np.int32(sketches[block, i, y + dy, x + dx, c]) - np.int32(sketches[other, j, y, x, c])
                                total += gap * gap
                    seams[block, down, i, j] = SEAM * max(np.sqrt(total / (SPAN * 6)) - SEAM_FREE, 0)
    return seams


@kernel
def _propagate(costs, seams, counts, columns):
    blocks, most = costs.shape
    inbox = np.zeros((blocks, 2, 2, most), np.float32)
    belief = np.empty(most, np.float32)
    labels = np.zeros(blocks, np.int64)
    for sweep in range(2 * SWEEPS):
        back = sweep % 2
        for step in range(blocks):
            block = blocks - 1 - step if back else step
            best = 0
            for i in range(counts[block]):
                belief[i] = costs[block, i] + inbox[block, 0, 0, i] + inbox[block, 0, 1, i] + inbox[block, 1, 0, i] + inbox[block, 1, 1, i]
                if belief[i] < belief[best]:
                    best = i
            labels[block] = best
            for down in range(2):
                other = block + (columns if down else 1) * (1 - 2 * back)
                if not 0 <= other < blocks:
                    continue
                for j in range(counts[other]):
                    least = np.inf
                    for i in range(counts[block]):
                        seam = seams[other, down, j, i] if back else seams[block, down, i, j]
                        least = min(least, (belief[i] - belief[best]) / 2 - inbox[block, 1 - back, down, i] + seam)
                    inbox[other, back, down, j] = least
    return labels
