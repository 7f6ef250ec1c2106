"""The pipeline on a recording, with a mask for every frame."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from sbistream.frame import Frame
from sbistream.pipeline import Background, Masked, Output, Pipeline
from sbistream.settings import Settings


def replay(frames: Iterable[Frame], settings: Settings) -> Iterator[Output]:
    """What the daemon would publish for `frames`, and masks for each bootstrap window's own frames too.

    Those follow the background that their window gave, and come from a throw-away copy of the model. Until
    then the frames wait in memory or, past the byte cap, in a nameless temporary file.
    """
    pipeline = Pipeline(settings, rehearse=True)
    with SpooledTemporaryFile(max_size=settings.max_window_bytes) as held:

        def with_window(outputs: list[Output]) -> Iterator[Output]:
            for output in outputs:
                yield output
                if isinstance(output, Background) and pipeline.understudy:
                    understudy, pipeline.understudy = pipeline.understudy, None
                    end = held.tell()
                    held.seek(0)
                    while held.tell() < end:
                        frame = pickle.load(held)
                        yield Masked(frame, understudy.apply(frame, not frame.damaged).mask, output.id)
                    held.seek(0)
                    held.truncate()

        size = None
        for frame in frames:
            if size not in (None, (frame.source_size, frame.colorimetry)):
                yield from with_window(pipeline.finish())  # a window cannot span two sizes
            size = frame.source_size, frame.colorimetry
            frame = frame.reduced(settings.max_width)
            outputs = pipeline.push(frame)
            yield from with_window(outputs)
            if not any(isinstance(output, Masked) for output in outputs):
                pickle.dump(frame, held, pickle.HIGHEST_PROTOCOL)
        yield from with_window(pipeline.finish())
