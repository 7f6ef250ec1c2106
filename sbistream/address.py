"""Sources and listening addresses as users write them."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

SYNTHETIC = "synthetic://"
STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps")

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://([^/?#]*)(.*)", re.DOTALL)


class Login(NamedTuple):
    url: str
    """Without the credentials."""
    username: str | None
    password: str | None


def is_url(source: str) -> bool:
    """Also true for a mistyped URL with a password in it, which must not be shown as a missing file."""
    return "://" in source or re.search(r":.*@", source) is not None


def is_live(source: str) -> bool:
    return source != SYNTHETIC and (is_url(source) or source.startswith(("/dev/video", "/dev/v4l/")))


def shown(source: str) -> str:
    """A source as logs may show it. Some cameras take the password in the path or query, so those go too."""
    match = _URL.fullmatch(source)
    return f"{match[1]}://{match[2].rpartition('@')[2]}" if match else source


def split_login(url: str) -> Login:
    """Check a stream's URL, and take the credentials out of it."""
    match = _URL.fullmatch(url.strip())
    if not match or match[1].lower() not in STREAM_SCHEMES:
        raise ValueError(f"a URL starts with one of {', '.join(f'{s}://' for s in STREAM_SCHEMES)}")
    scheme, authority, rest = match.groups()
    if "@" in rest and ":" in authority + rest.rpartition("@")[0]:
        raise ValueError(
            "the URL is ambiguous: in it, write @ # / ? % of a password as %40 %23 %2F %3F %25, "
            "and @ of a path as %40; or use the username and password keys"
        )
    login, at, host = authority.rpartition("@")
    bare = f"{scheme.lower()}://{host}{rest}"
    try:
        valid = urlsplit(bare).hostname and urlsplit(bare).port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("the URL has no valid host and port")
    username, colon, password = login.partition(":")
    return Login(bare, unquote(username) if at else None, unquote(password) if colon else None)


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536:
        raise ValueError("should be HOST:PORT, such as 127.0.0.1:9108")
    return host.strip("[]"), int(port)


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address("127.0.0.1" if host.lower() == "localhost" else host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address is not None and address.is_loopback
