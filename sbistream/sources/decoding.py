"""Packets to pictures, and which of those pictures may be smeared."""

from collections.abc import Iterator
from typing import Any

import av

CHRONIC = 500
"""Frames without a clean keyframe after which errors are taken for a quirk of the camera. Otherwise one that
always upsets the decoder a little would never be learnt."""


def demux(container: av.container.InputContainer, *streams: av.VideoStream) -> Iterator["av.Packet[Any]"]:
    """Packets that may outlive `container`. A V4L2 device's point into memory that goes when it is closed."""
    packets = container.demux(*streams)
    return map(detached, packets) if "v4l2" in container.format.name else packets


def detached(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    if not packet.size:
        return packet
    copy: av.Packet[Any] = av.Packet(packet.size)
    copy.update(bytes(packet))
    copy.stream, copy.time_base = packet.stream, packet.time_base
    copy.pts, copy.dts, copy.is_keyframe = packet.pts, packet.dts, packet.is_keyframe
    return copy


class Decoder:
    def __init__(self, context: av.VideoCodecContext) -> None:
        self.context = context
        self.failures = 0
        """Packets that could not be decoded at all."""
        self._frames_since_damage: int | None = None

    def decode(self, packet: "av.Packet[Any]") -> list[tuple[av.VideoFrame, bool]]:
        """The pictures that `packet` releases, each with whether it is damaged."""
        try:
            return [(picture, self._is_damaged(picture)) for picture in self.context.decode(packet)]
        except av.FFmpegError:
            self.failures += 1
            self._frames_since_damage = self._frames_since_damage or 0
            return []

    def _is_damaged(self, picture: av.VideoFrame) -> bool:
        """An error spreads from frame to frame, up to the next clean keyframe."""
        corrupt = picture.is_corrupt
        if not corrupt and (self._frames_since_damage is None or picture.key_frame):
            self._frames_since_damage = None
            return False
        self._frames_since_damage = (self._frames_since_damage or 0) + 1
        return self._frames_since_damage <= CHRONIC
