"""The daemon's configuration, as checked values. `configfile` reads them from YAML."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from sbistream import address
from sbistream.limits import MAX_CAMERAS
from sbistream.settings import Name, Settings
from sbistream.strict import AnyCase, Strict


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    return path


ExistingPath = Annotated[Path, AfterValidator(_existing)]


def _with_secret_from_file(values: Any, key: str) -> Any:
    """Fill `key` from the first line of the file that `<key>_file` names."""
    if not isinstance(values, Mapping):
        return values
    if key in values and values[key] in (None, ""):
        raise ValueError(f"{key}: is empty; quote it if it starts with # & or !")
    path = values.get(f"{key}_file")
    if not isinstance(path, str | Path):
        return values
    if key in values:
        raise ValueError(f"give {key} or {key}_file, not both")
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            secret = file.readline(4096).rstrip("\n")
    except (OSError, UnicodeError) as error:
        raise ValueError(f"{key}_file: {path}: {getattr(error, 'strerror', 'not UTF-8 text')}") from None
    if not secret:
        raise ValueError(f"{key}_file: {path} is empty")
    return {**values, key: secret}


class Account(Strict):
    username: str | None = None
    """The account to log in with."""
    password: SecretStr | None = None
    """Literal, never percent-encoded."""
    password_file: Path | None = None
    """A file whose first line is the password."""
    ca_file: ExistingPath | None = None
    """Certificates that vouch for the server over TLS, in place of the system's."""

    @model_validator(mode="before")
    @classmethod
    def _read_password(cls, values: Any) -> Any:
        return _with_secret_from_file(values, "password")

    @model_validator(mode="after")
    def _needs_username(self) -> Self:
        if self.password and self.username is None:
            raise ValueError("a password needs a username")
        return self


class Camera(Settings, Account):
    source: str = Field(min_length=1, repr=False)
    """A URL (RTSP, HTTP MJPEG, RTMP), a V4L2 device, a video file, a folder of images, or `synthetic://`."""
    loop: bool = False
    """Play a file again when it ends."""
    tls_verify: bool = True
    """Refuse a TLS source whose certificate cannot be verified."""
    timeout: float = Field(5, ge=1, le=600)
    """Seconds of silence after which a stream counts as lost."""
    hwaccel: str | None = None
    """An FFmpeg device type to decode a stream with, such as `cuda`. Software takes over if it fails."""

    @model_validator(mode="before")
    @classmethod
    def _move_login_out_of_url(cls, values: Any) -> Any:
        source = values.get("source") if isinstance(values, Mapping) else None
        if not isinstance(source, str) or source == address.SYNTHETIC or not address.is_url(source):
            return values
        try:
            url, username, password = address.split_login(source)
        except ValueError as error:
            raise ValueError(f"source: {error}") from None
        login = {"source": url, "username": username, "password": password}
        kept = {key: value for key, value in values.items() if not (password and key == "password_file")}
        return kept | {key: value for key, value in login.items() if value}

    @property
    def live(self) -> bool:
        return address.is_live(self.source)

    @property
    def path(self) -> Path | None:
        """The file or folder, if the source is one."""
        return None if self.live or self.source == address.SYNTHETIC else Path(self.source)


class Publish(Strict):
    endpoint: str = "tcp://127.0.0.1:5555"
    """Where subscribers connect: `tcp://HOST:PORT` or `ipc://PATH`."""
    key_file: ExistingPath | None = None
    """This daemon's `.key_secret` file, from `sbistream keygen`. Turns on CURVE."""
    clients: list[ExistingPath] = []
    """The `.key` files of the clients that may connect, or folders of them."""
    open: bool = False
    """Allow an endpoint beyond loopback with no keys, so that anyone who reaches it sees the pictures."""
    queue: int = Field(500, ge=10, le=1_000_000)
    """Messages held for a slow subscriber before it starts to miss some."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        transport, _, place = self.endpoint.partition("://")
        try:
            local = bool(transport == "ipc" and place) or address.is_loopback(address.host_and_port(place)[0])
        except ValueError:
            transport = ""
        if transport not in ("tcp", "ipc"):
            raise ValueError("endpoint: should be tcp://HOST:PORT or ipc://PATH")
        if bool(self.key_file) != bool(self.clients):
            raise ValueError("key_file and clients go together: one encrypts, the other says who may connect")
        if not (local or self.key_file or self.open):
            raise ValueError("an endpoint beyond loopback needs key_file and clients, or open: true")
        return self


class Http(Strict):
    listen: str = "127.0.0.1:9108"
    """Where metrics, health checks and the live page are served."""
    token: SecretStr | None = None
    """Needed for everything but `/healthz` and `/readyz`."""
    token_file: Path | None = None
    """A file whose first line is the token."""
    open: bool = False
    """Allow an address beyond loopback with no token, so that anyone who reaches it sees the pictures."""
    hosts: list[Annotated[str, AnyCase]] = []
    """With no token: DNS names under which the page may be opened. Addresses and `localhost` always work."""

    @model_validator(mode="before")
    @classmethod
    def _read_token(cls, values: Any) -> Any:
        return _with_secret_from_file(values, "token")

    @field_validator("listen")
    @classmethod
    def _is_address(cls, listen: str) -> str:
        address.host_and_port(listen)
        return listen

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (address.is_loopback(address.host_and_port(self.listen)[0]) or self.token or self.open):
            raise ValueError("listening beyond loopback needs a token, or open: true")
        return self


Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$", max_length=200)]


class Mqtt(Account):
    host: str = Field(pattern=r"^[\w.:-]+$")
    """The broker's name or address."""
    port: int = Field(1883, gt=0, lt=65536)
    """The broker's port."""
    tls: bool = False
    """Connect over TLS, and verify the broker. `ca_file` implies it."""
    topic: Topic = "sbistream"
    """Every topic starts with this."""
    discovery: Topic | None = "homeassistant"
    """Home Assistant's discovery prefix, or `null` for no discovery."""


class Log(Strict):
    level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"
    """The least severe lines to write."""
    format: Annotated[Literal["text", "json"], AnyCase] = "text"
    """`json` writes one object per line."""


class Config(Strict):
    defaults: dict[str, Any] = Field({}, exclude=True, repr=False)
    """Any camera key but `source`, for every camera that does not set it."""
    cameras: dict[Name, Camera] = Field(min_length=1, max_length=MAX_CAMERAS)
    """Cameras by name."""
    publish: Publish = Publish()
    """ZeroMQ."""
    http: Http = Http()
    """Metrics, health checks and the live page."""
    mqtt: Mqtt | None = None
    """A broker to send events to."""
    log: Log = Log()
    """The log, on standard error."""
    state_dir: Path | None = None
    """Where models are saved, so that a restart needs no bootstrap. Nothing is saved without it."""
    save_every: float = Field(300, ge=0.1)
    """Seconds between saves. State is also saved after a bootstrap and at a clean stop."""
    workers: int | None = Field(None, ge=1, le=256)
    """Worker processes. By default one per eight cameras, but at least two and at most one per core."""
    stuck_after: float = Field(30, ge=2)
    """Seconds without progress after which a worker is replaced."""
