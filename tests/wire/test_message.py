import json
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sbistream.wire.message import Message, MessageError, pack_mask

HEADER = {
    "version": 1,
    "kind": "mask",
    "camera": "a",
    "run": "r",
    "sequence": 0,
    "timestamp": 1.0,
    "size": [9, 4],
}
PICTURE = np.arange(108, dtype=np.uint8).reshape(4, 9, 3)
PAYLOADS = {
    "mask": pack_mask(PICTURE[..., 0]),
    "background": cv2.imencode(".png", PICTURE)[1].tobytes(),
    "frame": cv2.imencode(".jpg", PICTURE)[1].tobytes(),
}
JSON = st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=5), st.lists, max_leaves=3)


def decoded(payload, **fields):
    return Message.decode([b"topic", json.dumps(HEADER | fields).encode(), payload])


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70)))
def test_any_mask_comes_back(bits):
    mask = bits.astype(np.uint8) * 255
    assert np.array_equal(decoded(pack_mask(mask), size=mask.shape[::-1]).array, mask)


def test_a_background_is_writable_bgr_and_other_kinds_have_no_array():
    array = decoded(PAYLOADS["background"], kind="background").array
    assert np.array_equal(array, PICTURE) and array.flags.writeable and array.flags.c_contiguous
    assert decoded(b"", kind="status").array is None


@settings(max_examples=600)
@given(
    kind=st.sampled_from(sorted(PAYLOADS)),
    fields=st.dictionaries(st.sampled_from(sorted(HEADER)), JSON, max_size=1),
    at=st.integers(0, 700),
    filler=st.binary(max_size=6),
)
def test_a_damaged_message_gives_a_clear_error_or_an_array_of_its_size(kind, fields, at, filler):
    payload = PAYLOADS[kind][:at] + filler + PAYLOADS[kind][at + len(filler) :]
    try:
        message = decoded(payload, **{"kind": kind} | fields)
        assert message.array is None or list(message.array.shape[1::-1]) == message.header["size"]
    except MessageError as error:
        assert "\n" not in str(error)


@given(st.lists(st.binary(max_size=20) | st.sampled_from([b"[]", b"{}", b"[" * 9999]), max_size=4))
def test_anything_else_is_refused(parts):
    with pytest.raises(MessageError):
        Message.decode(parts)


def test_a_newer_version_and_a_bomb_are_refused():
    with pytest.raises(MessageError, match="version 2"):
        decoded(b"", version=2)
    with pytest.raises(MessageError, match="not a 9x4 mask"):
        _ = decoded(zlib.compress(bytes(10**7))).array
