"""CURVE keys, in ZeroMQ's own certificate files: `NAME.key` is public and `NAME.key_secret` is not."""

import os
from collections.abc import Iterable
from pathlib import Path

import zmq
import zmq.auth
from zmq.utils import z85

from sbistream.errors import InputError


def generate(stem: Path) -> tuple[Path, Path]:
    """Write a new pair, and return the public and the secret file."""
    public, secret = (stem.parent / f"{stem.name}{suffix}" for suffix in (".key", ".key_secret"))
    for path in public, secret:
        if path.exists():
            raise InputError(f"{path}: exists already, and a key is never overwritten")
    stem.parent.mkdir(parents=True, exist_ok=True)
    secret.touch(0o600)
    zmq.auth.create_certificates(stem.parent, stem.name)
    return public, secret


def _read(path: str | os.PathLike[str]) -> tuple[bytes, bytes | None]:
    try:
        public, secret = zmq.auth.load_certificate(path)
        if len(z85.decode(public)) == 32 and (secret is None or len(z85.decode(secret)) == 32):
            return public, secret
    except (OSError, ValueError, KeyError, IndexError):
        pass
    raise InputError(f"{path}: cannot be read as a key; `sbistream keygen` makes them")


def public_key(path: str | os.PathLike[str]) -> bytes:
    return _read(path)[0]


def public_keys(places: Iterable[Path]) -> set[bytes]:
    """The keys in the given files, and in the `.key` files of the given folders."""
    files = [file for place in places for file in (place.glob("[!.]*.key") if place.is_dir() else [place])]
    if not files:
        raise InputError("there is no client's .key file in the folders given")
    return set(map(public_key, files))


def key_pair(path: str | os.PathLike[str]) -> tuple[bytes, bytes]:
    public, secret = _read(path)
    if secret is None:
        raise InputError(f"{path}: holds no secret key; give the .key_secret file")
    return public, secret
