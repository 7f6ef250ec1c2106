"""A camera that is reconnected for ever, and never lags.

A reader thread only takes packets off the network and stamps them, so lateness is always known. The caller's
thread decodes them: a late frame is decoded but not processed, and when even that falls behind, packets
are thrown away up to the next keyframe.
"""

import logging
import queue
import threading
import time
from collections import deque
from typing import Any, NamedTuple

import av

from sbistream import address
from sbistream.backoff import Backoff
from sbistream.config import Camera
from sbistream.errors import InputError
from sbistream.frame import Frame
from sbistream.sources.decoding import Decoder, demux
from sbistream.sources.feed import HOPELESS, LATE, Feed, FeedCounts
from sbistream.sources.pictures import PictureReader
from sbistream.sources.stream import LoginRefused, StreamLost, explain, open_stream

log = logging.getLogger(__name__)

STABLE = 3.0
"""Seconds that a connection must have lasted for the back-off to start again from its shortest wait."""
UNDECODABLE = 20.0
"""Seconds of packets without a picture after which the stream's format is taken to have changed."""
MAX_QUEUED = 250
MAX_REORDER = 32


class Arrival(NamedTuple):
    packet: "av.Packet[Any]"
    decoder: Decoder
    monotonic: float
    unix: float
    lost: int
    """Packets just before it for which the queue had no room."""


class LiveFeed(Feed):
    def __init__(self, camera: Camera, counts: FeedCounts) -> None:
        super().__init__(counts, camera.fps)
        self.trouble = "connecting"
        self._camera = camera
        self._arrivals: queue.SimpleQueue[Arrival] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._pictures = PictureReader(camera.max_width)
        self._decoder: Decoder | None = None
        self._decoded: deque[tuple[av.VideoFrame, bool, Arrival]] = deque()
        self._in_decoder: dict[int | None, Arrival] = {}
        self._awaiting_keyframe = True
        self._decoding_since = 0.0
        self._unusable: str | None = None
        self._time = 0.0
        self._previous: float | None = None
        self._reader = threading.Thread(target=self._read, name=threading.current_thread().name, daemon=True)

    def close(self) -> None:
        self._closed.set()

    def next(self, timeout: float) -> Frame | None:
        if self._reader.ident is None:
            self._reader.start()
        if not self._decoded:
            try:
                arrival = self._arrivals.get(timeout=timeout)
            except queue.Empty:
                if not self._reader.is_alive():
                    raise RuntimeError("the stream's reader has stopped") from None
                return None
            self._decode(arrival)
        return self._frame(*self._decoded.popleft()) if self._decoded else None

    def _decode(self, arrival: Arrival) -> None:
        start = time.monotonic()
        packet = arrival.packet
        if arrival.decoder is not self._decoder:
            self._decoder, self._previous, self._decoding_since = arrival.decoder, None, start
            self._awaiting_keyframe = True
        self.counts.read += arrival.lost
        self.counts.dropped += arrival.lost
        # A keyframe is the place to start again only if it is not late itself.
        if arrival.lost or start - arrival.monotonic > HOPELESS:
            self._awaiting_keyframe = True
        if self._awaiting_keyframe:
            if not packet.is_keyframe or start - arrival.monotonic > LATE:
                if self._previous is not None:
                    self._admits(self._clock(arrival), HOPELESS)
                return
            self._awaiting_keyframe, self._decoding_since = False, start
            self._in_decoder.clear()
            arrival.decoder.context.flush_buffers()
        self._in_decoder[packet.pts] = arrival
        if len(self._in_decoder) > MAX_REORDER:
            del self._in_decoder[next(iter(self._in_decoder))]
        pictures = arrival.decoder.decode(packet)
        self._decoded += [(picture, damaged, arrival) for picture, damaged in pictures]
        if pictures:
            self._decoding_since = start
        elif start - self._decoding_since > UNDECODABLE:
            self._unusable = "its packets cannot be decoded"
        self.decode_seconds = time.monotonic() - start

    def _frame(self, decoded: av.VideoFrame, damaged: bool, released_by: Arrival) -> Frame | None:
        """With B-frames a picture leaves the decoder on a later packet than its own."""
        start = time.monotonic()
        own = self._in_decoder.pop(decoded.pts, released_by)
        self.counts.damaged += damaged
        number, now = self.counts.read, self._clock(released_by)
        if not self._admits(now, start - released_by.monotonic):
            return None
        try:
            picture, source_size = self._pictures.read(decoded)
        except InputError as error:
            self._unusable = str(error)
            return None
        self.arrival = own.monotonic
        self.decode_seconds += time.monotonic() - start
        return Frame(picture, number, now, source_size, own.unix, decoded.time, damaged)

    def _clock(self, arrival: Arrival) -> float:
        """Time by arrival, as cameras' own timestamps jump or are invented. It stands still while offline."""
        gap = 1 / self._camera.source_fps if self._previous is None else arrival.monotonic - self._previous
        self._previous = arrival.monotonic
        self._time += gap
        return self._time

    def _read(self) -> None:
        retries = Backoff(0.5, 10)
        logins = Backoff(30, 600)  # cameras lock an account after a few wrong passwords
        while not self._closed.is_set():
            start = time.monotonic()
            try:
                self._follow()
            except StreamLost as error:
                if self.trouble is None:
                    logins.reset()
                    if time.monotonic() - start > STABLE:
                        retries.reset()
                refused = isinstance(error, LoginRefused)
                self.reason, self.trouble = str(error), "unauthorized" if refused else "offline"
                log.warning("%s", self.reason)
                self._closed.wait((logins if refused else retries).next())
                self.counts.reconnects += 1

    def _follow(self) -> None:
        """Queue one connection's packets until it is lost or the feed is closed."""
        with open_stream(self._camera) as container:
            stream = container.streams.video[0]
            decoder, lost, self._unusable = Decoder(stream.codec_context), 0, None
            try:
                for packet in demux(container, stream):
                    if self._closed.is_set():
                        return
                    if self._unusable or not packet.size:
                        break
                    self.trouble = None
                    full = self._arrivals.qsize() >= MAX_QUEUED
                    if not full:
                        self._arrivals.put(Arrival(packet, decoder, time.monotonic(), time.time(), lost))
                    lost = lost + 1 if full else 0
            except av.FFmpegError as error:
                raise explain(error, self._camera) from None
        raise StreamLost(f"{address.shown(self._camera.source)}: {self._unusable or 'the stream ended'}")
