"""From a YAML file and the command line to a `Config`."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sbistream import address, yamltext
from sbistream.config import Camera, Config
from sbistream.errors import InputError
from sbistream.limits import MAX_CAMERAS, MAX_CONFIG_BYTES
from sbistream.settings import Settings, merged

log = logging.getLogger(__name__)

PATH_KEYS = {"source", "password_file", "ca_file", "key_file", "clients", "token_file", "state_dir"}
SECRET_KEYS = ("password", "token")
VERBATIM_KEYS = ("source", "username", *SECRET_KEYS)

Values = dict[str, Any]


def parse_value(key: str, text: str) -> Any:
    """The value of `--set key=text`."""
    return text if key in VERBATIM_KEYS else yamltext.parse(os.fsencode(text), f"--set {key}")


def load(path: Path, changes: Values | None = None, sections: Values | None = None) -> Config:
    """The config in `path`, with `changes` to every camera and dotted `sections` keys set over it."""
    document = _read(path)
    cameras = _mapping(document.get("cameras"), f"{path}: cameras")
    if not 0 < len(cameras) <= MAX_CAMERAS:
        raise InputError(
            f"{path}: cameras: there must be 1 to {MAX_CAMERAS:,}, and there are {len(cameras):,}"
        )
    defaults = _defaults(document, path)
    checked = {}
    for name, values in cameras.items():
        where = f"{path}: cameras.{name.partition(':')[0]}"
        own = _resolved(values, where, path)
        checked[name] = _camera(_over(defaults, own), changes or {}, where)
    return Config.parse(merged(_sections(document, path), sections or {}) | {"cameras": checked}, str(path))


def for_source(name: str, camera: Camera, path: Path | None, sections: Values) -> Config:
    """A config of one camera, with everything but the cameras from the file in `path`, if any."""
    values = _sections(_read(path), path) if path else {}
    return Config.parse(merged(values, sections) | {"cameras": {name: camera}}, str(path or ""))


def camera_for(source: str, path: Path | None, name: str | None, changes: Values, defaults: Values) -> Camera:
    """Settings for `source`: `defaults`, then those of a camera in the file, then `changes`.

    That camera is the one named, the one with this source, or the only one. Its login is not carried over
    to another source.
    """
    values = dict(defaults)
    if path:
        document = _read(path)
        cameras = _mapping(document.get("cameras"), f"{path}: cameras")
        cameras = {key: _mapping(own, f"{path}: cameras.{key}") for key, own in cameras.items()}
        same = [key for key, own in cameras.items() if _is_source(own.get("source"), source, path)]
        name = name or next(iter(same or (cameras if len(cameras) == 1 else ())), None)
        if name is not None and name not in cameras:
            raise InputError(f"{path}: there is no camera {name!r}; valid names: {', '.join(cameras)}")
        if name is None and cameras:
            log.warning("%s: only its defaults apply; name a camera with --camera", path)
        own = _over(_mapping(document.get("defaults"), f"{path}: defaults"), cameras.get(name or "", {}))
        foreign = (
            set(Camera.model_fields) - set(Settings.model_fields) if cameras and name not in same else set()
        )
        own = {key: value for key, value in own.items() if key not in foreign}
        values = merged(values, _resolved(own, f"{path}: {f'cameras.{name}' if name else 'defaults'}", path))
        Camera.parse(values | {"source": address.SYNTHETIC}, str(path))
    elif name:
        raise InputError("--camera needs --config")
    return _camera(values | {"source": source}, changes, "")


def _camera(values: Values, changes: Values, where: str) -> Camera:
    return Camera.parse(_over(values, changes), f"{where} (with --set)" if where and changes else where)


def _over(base: Values, changes: Values) -> Values:
    """Like `merged`, but a secret given either way replaces one given the other way."""
    ways = [{key, f"{key}_file"} for key in SECRET_KEYS]
    replaced = {key for pair in ways if pair & changes.keys() for key in pair}
    return merged({key: value for key, value in base.items() if key not in replaced}, changes)


def _is_source(configured: object, source: str, path: Path) -> bool:
    if not isinstance(configured, str) or address.is_url(source) or "\0" in configured:
        return configured == source
    return (path.parent / configured).resolve() == Path(source).resolve()


def _read(path: Path) -> Values:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(text) > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_CONFIG_BYTES // 2**20} MiB")
    document = _mapping(yamltext.parse(text, str(path)), str(path))
    try:
        Config.refuse_unknown_keys(document)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return document


def _defaults(document: Values, path: Path) -> Values:
    where = f"{path}: defaults"
    defaults = _resolved(document.get("defaults"), where, path)
    # Stand-ins for what each camera may yet supply.
    Camera.parse(merged({"username": ""}, defaults) | {"source": address.SYNTHETIC}, where)
    return defaults


def _sections(document: Values, path: Path) -> Values:
    sections = {}
    for key, value in document.items():
        if key not in ("cameras", "defaults") and value is not None:
            where = f"{path}: {key}"
            expanded = (
                _anchored(key, yamltext.expand(value, where), path) if isinstance(value, str) else value
            )
            sections[key] = _resolved(value, where, path) if isinstance(value, dict) else expanded
    return sections


def _mapping(value: object, where: str) -> Values:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{where}: should be a mapping of keys to values")
    return dict(value or {})


def _resolved(values: object, where: str, path: Path) -> Values:
    expanded = yamltext.expand(_mapping(values, where), where)
    return {key: _anchored(key, value, path) for key, value in expanded.items()}


def _anchored(key: str, value: Any, path: Path) -> Any:
    """A path relative to the config file, made absolute."""
    if key not in PATH_KEYS or not value:
        return value
    if isinstance(value, list):
        return [_anchored(key, item, path) for item in value]
    if not isinstance(value, str) or address.is_url(value):
        return value
    return str(path.absolute().parent / (Path.home() / value[2:] if value.startswith("~/") else value))
