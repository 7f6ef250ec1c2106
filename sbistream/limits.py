"""Stated limits on input, each well above real use."""

from sbistream.errors import InputError

MAX_PIXELS = 8192 * 8192
MAX_CAMERAS = 10_000
MAX_CONFIG_BYTES = 4 * 2**20


def check_frame_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"a frame of {width}x{height} is outside the limit of 1 to {MAX_PIXELS:,} pixels")
