"""Memory, threads and descriptors over 30 minutes and 200 reconnects."""

import tempfile
from pathlib import Path

from benchmarks.timing import table
from tests.rig.cameras import street, write_clip
from tests.rig.soak import Sample, soak


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = list(
            soak(folder, write_clip(folder / "clip.mp4", street(50)), cameras=4, rounds=50, seconds=1800)
        )
    table(Sample._fields, [[str(value) for value in sample] for sample in [samples[0], *samples[9::10]]])


if __name__ == "__main__":
    main()
