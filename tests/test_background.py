import numpy as np
import pytest

from sbistream import InputError, estimate_background

FRAMES = np.random.default_rng(0).integers(0, 256, (9, 24, 40, 3), np.uint8)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.concatenate([array.ravel()[:1], array.ravel()])[1:].reshape(array.shape)


def with_alpha(array):
    return np.concatenate([array, array[..., :1]], axis=-1)


@pytest.mark.parametrize("name", ["patchwork", "median"])
@pytest.mark.parametrize("form", [np.array, iter, tuple, read_only, unaligned, with_alpha, np.asfortranarray])
def test_any_form_of_the_frames_gives_one_result(name, form):
    assert np.array_equal(estimate_background(form(FRAMES), name), estimate_background(list(FRAMES), name))


def test_grey_frames_give_a_grey_bgr_image():
    image = estimate_background(FRAMES[..., 0], "median")
    assert np.array_equal(image, np.dstack([np.median(FRAMES[..., 0], axis=0)] * 3))


def test_the_size_is_kept_unless_asked():
    wide = np.zeros((2, 10, 2000, 3), np.uint8)
    assert estimate_background(wide, "median").shape == (10, 2000, 3)
    assert estimate_background(wide, "median", max_width=1000).shape == (5, 1000, 3)


def test_the_cap_thins_an_array_too():
    thinned = estimate_background(FRAMES, "median", max_window_mb=13 * FRAMES[0].nbytes / 1e6)
    assert np.array_equal(thinned, estimate_background(FRAMES[::2], "median"))


@pytest.mark.parametrize("name", ["patchwork", "median"])
@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "no frames"),
        (FRAMES[:0], "no frames"),
        (FRAMES[:, :0], "outside the limit"),
        (FRAMES[0], "is one picture"),
        (FRAMES / 255, "frame 0 is float64"),
        ([FRAMES[0], None], "frame 1 is NoneType"),
        ([FRAMES[0], FRAMES[1, :10]], "frame 1 is 40x10, but the first is 40x24"),
    ],
)
def test_bad_frames_are_named(name, frames, message):
    with pytest.raises(InputError, match=message):
        estimate_background(frames, name)
