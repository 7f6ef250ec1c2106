"""Any source as plain frames, read as fast as they are asked for."""

from itertools import islice, pairwise

from sbistream import address
from sbistream.config import Camera
from sbistream.errors import Failure, InputError
from sbistream.frame import reduced_size
from sbistream.sources.recording import Recording, open_recording, read_video
from sbistream.sources.stream import open_stream
from sbistream.sources.synthetic import street_frames

PROBED_FRAMES = 12


def open_frames(camera: Camera, part: slice = slice(None)) -> Recording:
    if camera.path:
        return open_recording(camera.path, camera.source_fps, camera.max_width, part)
    length = part.stop and part.stop - (part.start or 0)
    if not camera.live:
        street = (frame.reduced(camera.max_width) for frame in street_frames())
        return Recording(islice(street, part.start, part.stop), length)
    place = address.shown(camera.source)
    container = open_stream(camera)
    if not (length or container.duration):
        container.close()
        raise InputError(f"{place}: a live source has no end; say how much to take, as in --frames 0:250")
    return read_video(container.streams.video[0], place, camera.source_fps, camera.max_width, part)


def probe(camera: Camera) -> tuple[bool, str]:
    """Whether a camera gives frames, and what they are like or why not."""
    try:
        frames = list(open_frames(camera.model_copy(update={"max_width": 64}), slice(PROBED_FRAMES)))
    except (InputError, Failure) as error:
        return False, str(error)
    size = frames[-1].source_size
    # The first frames of a stream come in a burst, with uneven timestamps.
    gaps = sorted(after.time - before.time for before, after in pairwise(frames))
    rate = f" at {1 / gaps[len(gaps) // 2]:.3g} frames a second" if gaps else ""
    return True, "{}x{}{}, processed at {}x{}".format(*size, rate, *reduced_size(size, camera.max_width))
