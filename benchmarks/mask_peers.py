"""The rival subtractors. As a program it serves one to `benchmarks.masks` from another Python environment.

`python mask_peers.py NAME` reads frames.npy where it runs, and writes masks and CPU time to results.npz.
"""

import sys
import time
from pathlib import Path

import numpy as np

BUILT_IN = ["MOG2", "KNN"]
OPTIONAL = ["CNT", "GSOC", "SuBSENSE"]


def create(name):
    """A function from a BGR frame to a mask, with the peer's default settings."""
    if name == "SuBSENSE":
        import pybgs

        Path("config").mkdir(exist_ok=True)
        return pybgs.SuBSENSE().apply
    import cv2

    cv2.setNumThreads(1)
    return getattr(cv2 if name in BUILT_IN else cv2.bgsegm, f"createBackgroundSubtractor{name}")().apply


def timed(apply, frames):
    """The masks of `frames`, and the CPU seconds that they took."""
    start = time.process_time()
    masks = [apply(frame) for frame in frames]
    return masks, time.process_time() - start


if __name__ == "__main__":
    subtract = create(sys.argv[1])
    results, seconds = timed(lambda frame: np.array(subtract(frame)), np.load("frames.npy"))
    np.savez("results.npz", masks=results, seconds=seconds)
