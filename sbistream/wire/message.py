"""The three parts of a message: topic, JSON header and payload. docs/messages.md is the specification."""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from isal import isal_zlib

from sbistream.arrays import Mask
from sbistream.errors import InputError
from sbistream.limits import MAX_PIXELS

VERSION = 1
KINDS = ("mask", "background", "event", "status", "frame")
ENCODINGS = {"mask": "bits+zlib", "background": "png", "frame": "jpeg"}

_REQUIRED: dict[str, Any] = {
    "kind": str,
    "camera": str,
    "run": str,
    "sequence": int,
    "timestamp": int | float,
}


class MessageError(InputError):
    """What arrived is not a message of this format."""


def topic(kind: str, camera: str | None = None) -> bytes:
    """Topics match by prefix; the closing slash keeps `cam1` from matching `cam10`."""
    return (f"{kind}/" if camera is None else f"{kind}/{camera}/").encode()


def pack_mask(mask: Mask) -> bytes:
    """ISA-L writes zlib's format in a third of the time."""
    return isal_zlib.compress(np.packbits(mask, axis=1).data, 1)


@dataclass(frozen=True, eq=False)
class Message:
    kind: str
    camera: str
    run: str
    """Changes whenever the camera starts, and `sequence` then counts from 0."""
    sequence: int
    timestamp: float
    header: dict[str, Any] = field(repr=False)
    payload: bytes = field(repr=False)
    missed: int = 0
    """Messages of this camera and kind that were lost just before this one."""

    @classmethod
    def decode(cls, parts: Sequence[bytes]) -> "Message":
        try:
            _, text, payload = parts
            header = json.loads(text)
            version = header["version"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise MessageError(
                "a message must have a topic, a JSON header with a version, and a payload"
            ) from None
        if version != VERSION:
            raise MessageError(
                f"a message has format version {version!r:.20}, and this release reads {VERSION}"
            )
        for key, kind in _REQUIRED.items():
            if not isinstance(header.get(key), kind):
                raise MessageError(f"a message's header has no valid {key!r}")
        return cls(**{key: header[key] for key in _REQUIRED}, header=header, payload=payload)

    @property
    def frame(self) -> int | None:
        """The source frame's number."""
        return self.header.get("frame")

    @property
    def regions(self) -> list[dict[str, Any]]:
        """A mask's regions, largest first, each with `box`, `area` and `centre` in source pixels."""
        regions: list[dict[str, Any]] = self.header.get("regions", [])
        return regions

    @cached_property
    def array(self) -> np.ndarray | None:
        """A 0/255 mask, a BGR background or frame, or None. Decoded when first asked for."""
        if self.kind not in ENCODINGS:
            return None
        match self.header.get("size"):
            case [int(width), int(height)] if width > 0 and 0 < width * height <= MAX_PIXELS:
                return self._mask(width, height) if self.kind == "mask" else self._picture(width, height)
        raise MessageError("a message's header has no valid 'size'")

    def _mask(self, width: int, height: int) -> Mask:
        try:
            packed = zlib.decompressobj().decompress(self.payload, (width + 7) // 8 * height + 1)
            rows = np.frombuffer(packed, np.uint8).reshape(height, (width + 7) // 8)
        except (zlib.error, ValueError):
            raise MessageError(f"the payload is not a {width}x{height} mask") from None
        mask = np.unpackbits(rows, axis=1, count=width)
        mask *= 255
        return mask

    def _picture(self, width: int, height: int) -> np.ndarray:
        from PIL import Image

        try:
            picture = Image.open(io.BytesIO(self.payload), formats=[ENCODINGS[self.kind]])
            if picture.size == (width, height):
                bgr = bytearray(picture.convert("RGB").tobytes("raw", "BGR"))
                return np.frombuffer(bgr, np.uint8).reshape(height, width, 3)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            pass
        raise MessageError(f"the payload is not a {width}x{height} picture")
