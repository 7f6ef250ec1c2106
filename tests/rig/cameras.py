"""Stand-ins for IP cameras: clips, and what sends them in real time."""

import contextlib
import http.server
import itertools
import ssl
import threading
import time
from fractions import Fraction

import av
import cv2

from sbistream.sources.synthetic import street_frames

ENCODER_OPTIONS = {
    "libx264": {"preset": "veryfast", "bf": "0", "sc_threshold": "0"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:bframes=0"},
}


def street(count, size=(320, 180), fps=12.5):
    frames = itertools.islice(street_frames(), 0, None, round(25 / fps))
    return [
        cv2.resize(frame.bgr(), size, interpolation=cv2.INTER_AREA)
        for frame in itertools.islice(frames, count)
    ]


def write_clip(path, pictures, fps=12.5, codec="libx264", keyframes_every=6, **options):
    """Encode BGR pictures as a camera would: no B-frames, and regular keyframes."""
    with av.open(str(path), "w") as container:
        options = ENCODER_OPTIONS.get(codec, {}) | {"g": str(keyframes_every)} | options
        stream = container.add_stream(codec, Fraction(fps), options)
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path


class RtspCamera(threading.Thread):
    """Publishes a clip to an RTSP server, round and round, and comes back when the server does."""

    def __init__(self, clip, port, path="cam", skip=0):
        super().__init__(daemon=True)
        self.url = f"rtsp://127.0.0.1:{port}/{path}"
        self.clip = clip
        """Assign another to have the camera come back with it."""
        self.spoil = lambda data: data
        self.clock_error = 0
        """Seconds added to its timestamps."""
        self.sent = 0
        self._skip = skip
        self._stopped = threading.Event()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self.join(3)

    def run(self):
        while not self._stopped.wait(0.1):
            with contextlib.suppress(av.FFmpegError):
                self._publish(self.clip)

    def _publish(self, clip):
        options = {"rtsp_transport": "tcp", "timeout": "1000000"}
        with av.open(str(clip)) as source, av.open(self.url, "w", "rtsp", options) as server:
            video = source.streams.video[0]
            stream, unit, gap = (
                server.add_stream_from_template(video),
                video.time_base,
                1 / video.average_rate,
            )
            packets = [(bytes(p), p.pts - p.dts, p.is_keyframe) for p in source.demux(video) if p.size]
            server.start_encoding()
            start = time.monotonic()
            for number, (data, delay, key) in enumerate(
                itertools.islice(itertools.cycle(packets), self._skip, None)
            ):
                if self._stopped.wait(start + number * float(gap) - time.monotonic()) or clip != self.clip:
                    return
                packet = av.Packet(data if key else self.spoil(data))
                packet.stream, packet.time_base, packet.is_keyframe = stream, unit, key
                packet.dts = int((number * gap + self.clock_error) / unit)
                packet.pts = packet.dts + delay
                server.mux(packet)
                self.sent += 1


class MjpegCamera(http.server.ThreadingHTTPServer):
    """Serves pictures as multipart JPEG, twenty a second. Assign `pictures` to change them in mid-stream."""

    def __init__(self, pictures, authorization=None, certificate=None):
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.pictures, self.authorization = pictures, authorization
        self.url = f"{'https' if certificate else 'http'}://localhost:{self.server_port}/video"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.pictures = None
        self.shutdown()
        self.server_close()


class _MjpegHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        allowed = self.headers["Authorization"] == self.server.authorization
        self.send_response(200 if allowed else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="camera"')
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=cut")
        self.end_headers()
        with contextlib.suppress(OSError):
            for number in itertools.takewhile(lambda _: allowed, itertools.count()):
                if not (pictures := self.server.pictures):
                    return
                data = cv2.imencode(".jpg", pictures[number % len(pictures)])[1].tobytes()
                head = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
                self.wfile.write(head + data + b"\r\n")
                time.sleep(0.05)

    def log_message(self, *_):
        pass
