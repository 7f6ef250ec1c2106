import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream.colour import Colorimetry, Planes, to_bgr, to_planes

COLORIMETRIES = st.sampled_from([Colorimetry(), Colorimetry(full_range=True), Colorimetry(0.2126, 0.0722)])
PICTURES = st.tuples(st.integers(1, 9), st.integers(1, 200), st.integers(0, 99))


def ranges(colorimetry):
    return (0, 1, 1) if colorimetry.full_range else (16, 219 / 255, 224 / 255)


@given(PICTURES, COLORIMETRIES)
def test_planes_follow_the_standard(picture, colorimetry):
    height, width, seed = picture
    image = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    (kr, kb, _), (black, luma_span, chroma_span) = colorimetry, ranges(colorimetry)
    even = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    means = even.reshape(len(even) // 2, 2, -1, 2, 3).mean((1, 3))
    weights = [kb, 1 - kr - kb, kr]
    y, u, v, _ = to_planes(image, colorimetry)
    np.testing.assert_allclose(y, black + luma_span * (image @ weights), atol=0.55)
    np.testing.assert_allclose(
        u, 128 + chroma_span * (means[..., 0] - means @ weights) / (2 - 2 * kb), atol=1.1
    )
    np.testing.assert_allclose(
        v, 128 + chroma_span * (means[..., 2] - means @ weights) / (2 - 2 * kr), atol=1.1
    )


@given(PICTURES, COLORIMETRIES)
def test_bgr_follows_the_standard(picture, colorimetry):
    height, width, seed = picture
    random = np.random.default_rng(seed)
    y = random.integers(0, 256, (height, width), np.uint8)
    u, v = random.integers(0, 256, (2, (height + 1) // 2, (width + 1) // 2), np.uint8)
    (kr, kb, _), (black, luma_span, chroma_span) = colorimetry, ranges(colorimetry)
    cb, cr = ((c.repeat(2, 0).repeat(2, 1)[:height, :width] - 128.0) / chroma_span for c in (u, v))
    luma = (y - float(black)) / luma_span
    blue, red = luma + (2 - 2 * kb) * cb, luma + (2 - 2 * kr) * cr
    expected = np.dstack([blue, (luma - kr * red - kb * blue) / (1 - kr - kb), red]).clip(0, 255)
    image = to_bgr(Planes(y, u, v, colorimetry))
    assert image.flags.c_contiguous
    np.testing.assert_allclose(image, expected, atol=0.7)


@pytest.mark.parametrize("full_range", [False, True])
def test_grey_has_no_chroma_and_comes_back(full_range):
    image = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    planes = to_planes(image, Colorimetry(full_range=full_range))
    assert (planes.u == 128).all() and (planes.v == 128).all()
    np.testing.assert_allclose(to_bgr(planes), image, atol=0 if full_range else 1)


def test_views_and_read_only_pictures_convert_like_copies():
    image = np.random.default_rng(0).integers(0, 256, (8, 256, 3), np.uint8)[::-1, ::2]
    frozen = image.copy()
    frozen.flags.writeable = False
    for picture in image, frozen:
        np.testing.assert_array_equal(
            to_planes(picture, Colorimetry()).y, to_planes(image.copy(), Colorimetry()).y
        )
