"""What benchmarks share: the data, one thread, and a fair way to time rivals."""

import os
import time
from pathlib import Path

import cv2

DATA = Path(os.environ.get("SBISTREAM_DATA", Path(__file__).parents[2] / "shared" / "data"))

cv2.setNumThreads(1)


def race(rivals, rounds=3):
    """Each rival's least CPU time in seconds, by name. They take turns, so a busy spell hits all alike."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, work in rivals.items():
            start = time.process_time()
            work()
            best[name] = min(best[name], time.process_time() - start)
    return best


def table(header, rows):
    """Print a Markdown table."""
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |"
        )
