"""Opening a stream or device. FFmpeg's errors hold the URL with its password, so none leaves this module."""

import logging
import ssl
from urllib.parse import quote

import av
from av.codec.hwaccel import HWAccel, hwdevices_available

from sbistream import address
from sbistream.config import Camera
from sbistream.errors import Failure, InputError
from sbistream.limits import MAX_PIXELS, check_frame_size

log = logging.getLogger(__name__)


class StreamLost(Failure):
    pass


class LoginRefused(StreamLost):
    pass


def explain(error: av.FFmpegError, camera: Camera) -> StreamLost:
    place = address.shown(camera.source)
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return LoginRefused(f"{place}: the login was refused")
    reason = error.strerror
    if isinstance(error, av.InvalidDataError):
        reason = "no answer, or not a video stream"
    elif camera.source.startswith(("rtsps", "https", "rtmps")) and camera.tls_verify and error.errno == 5:
        reason = "the TLS connection failed; if the certificate is self-signed, name it in ca_file"
    return StreamLost(f"{place}: {reason}")


def open_stream(camera: Camera) -> av.container.InputContainer:
    """Connect, or raise `StreamLost`. Only the thread that calls this may read or close the container."""
    container = _open(camera)
    try:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise InputError("there is no video that can be decoded")
        decoder = container.streams.video[0].codec_context
        check_frame_size(decoder.width or 1, decoder.height or 1)
    except InputError as error:
        container.close()
        raise StreamLost(f"{address.shown(camera.source)}: {error}") from None
    decoder.thread_count = 1  # frame threads each add a frame of delay, and cameras already fill the cores
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    if camera.hwaccel and not decoder.is_hwaccel:
        log.warning(
            "decoding in software, not with %s: no such device here can decode %s (FFmpeg was built for %s)",
            *(camera.hwaccel, decoder.name, ", ".join(hwdevices_available())),
        )
    return container


def _open(camera: Camera) -> av.container.InputContainer:
    if camera.hwaccel and camera.hwaccel in hwdevices_available():
        try:
            return _connect(camera, HWAccel(camera.hwaccel, allow_software_fallback=True))
        except av.HTTPClientError as error:  # a second try would count against the account
            raise explain(error, camera) from None
        except (av.FFmpegError, RuntimeError):
            pass  # a missing device raises in spite of the fallback
    try:
        return _connect(camera, None)
    except av.FFmpegError as error:
        raise explain(error, camera) from None


def _connect(camera: Camera, hwaccel: HWAccel | None) -> av.container.InputContainer:
    scheme, separator, rest = camera.source.partition("://")
    if not separator:
        return av.open(camera.source, format="v4l2", hwaccel=hwaccel)
    login = ""
    if camera.username is not None:
        password = camera.password.get_secret_value() if camera.password else ""
        login = f"{quote(camera.username, safe='')}:{quote(password, safe='')}@"
    url = f"{scheme}://{login}{rest}"
    return av.open(
        url, container_options=_options(scheme, camera), hwaccel=hwaccel, metadata_errors="replace"
    )


def _options(scheme: str, camera: Camera) -> dict[str, str]:
    # FFmpeg's own time-out, since PyAV's takes the GIL at every read. It fires at about twice its value.
    microseconds = str(int(camera.timeout * 1e6 / 2))
    options = {"tls_verify": str(int(camera.tls_verify))}
    if ca_file := camera.ca_file or ssl.get_default_verify_paths().cafile:
        options["ca_file"] = str(ca_file)
    if scheme.startswith("rtsp"):
        # The session description says all that is needed, so probing would only delay the first frame.
        quick = {"probesize": "32", "analyzeduration": "0", "allowed_media_types": "video"}
        return options | quick | {"rtsp_transport": "tcp", "timeout": microseconds}
    # A proxy from the environment would see the login.
    return options | {"rw_timeout": microseconds, "http_proxy": "", "analyzeduration": "500000"}
