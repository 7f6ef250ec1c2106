import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbistream
from tests.segmenters.scenes import empty, found, put_crate, put_person, stray


def walk(number):
    picture = empty("street", number / 10)
    return picture, put_person(picture, 9 * number)


def ready(form=lambda picture: picture, **options):
    subtractor = sbistream.Subtractor(fps=10, bootstrap=2, **options)
    for number in range(21):
        assert not subtractor.ready
        mask = subtractor.apply(form(walk(number)[0]))
        assert mask.any() == subtractor.ready
    return subtractor


def read_only(picture):
    picture.flags.writeable = False
    return picture


@pytest.mark.parametrize(
    "form",
    [
        lambda picture: picture,
        lambda picture: cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY),
        lambda picture: cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[..., None],
        lambda picture: cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA),
        lambda picture: picture[..., ::-1],
        np.asfortranarray,
        read_only,
    ],
)
def test_a_walker_is_found_in_every_form_of_frame(form):
    picture, person = walk(21)
    mask = ready(form).apply(form(picture))
    assert (mask.shape, mask.dtype, set(np.unique(mask))) == ((240, 320), np.uint8, {0, 255})
    assert found(mask, person) > 0.8
    assert stray(mask, person) == 0


def test_the_background_has_no_walker():
    assert sbistream.Subtractor().getBackgroundImage() is None
    assert cv2.absdiff(ready().getBackgroundImage(), empty("street", 0)).max() < 40


@pytest.mark.parametrize("options", [{}, {"initializer": "median", "refresh": 0.5}, {"segmenter": "native"}])
def test_the_caller_may_reuse_its_buffers(options):
    buffer = np.empty((240, 320, 3), np.uint8)
    reusing, copying = (sbistream.Subtractor(fps=10, bootstrap=2, **options) for _ in range(2))
    for number in range(30):
        buffer[:] = walk(number)[0]
        mask = reusing.apply(buffer)
        np.testing.assert_array_equal(mask, copying.apply(buffer.copy()))
        buffer[:], mask[:] = 7, 7
        if reusing.ready:
            reusing.getBackgroundImage()[:] = 7


def test_a_learning_rate_of_zero_learns_nothing():
    subtractor, picture = ready(absorb_after=1), empty("street", 0)
    crate = put_crate(picture, 20)
    masks = [subtractor.apply(picture, learningRate=0) for _ in range(40)]
    assert found(masks[0], crate) > 0.9
    np.testing.assert_array_equal(masks[0], masks[-1])
    events = [event.type for _ in range(25) for event in (subtractor.apply(picture), subtractor.events)[1]]
    assert events == ["object_left", "object_absorbed"]


def test_a_learning_rate_of_one_starts_again():
    subtractor = ready()
    assert not subtractor.apply(walk(21)[0], learningRate=1).any()
    assert not subtractor.ready


def test_a_given_mask_is_filled():
    given_mask = np.zeros((240, 320), np.uint8)
    assert ready().apply(walk(21)[0], given_mask) is given_mask
    assert given_mask.any()


def test_a_reduced_frame_gives_a_full_size_mask():
    picture, person = walk(21)
    assert found(ready(max_width=160).apply(picture), person) > 0.9


def test_ignored_areas_are_never_foreground():
    picture, person = walk(21)
    mask = ready(ignore=[[[0, 0.6], [1, 0.6], [1, 1], [0, 1]]]).apply(picture)
    assert not mask[143:].any()
    assert found(mask[:140], person[:140]) > 0.9


def test_min_area_and_sensitivity_choose_what_is_found():
    def sees(side, levels, **options):
        picture = empty("street", 0)
        picture[190 : 190 + side, 20 : 20 + side] += np.uint8(levels)
        return ready(**options).apply(picture).any()

    assert sees(10, 90) and not sees(10, 90, min_area=0.005)
    assert sees(20, 16, sensitivity=0.9) and not sees(20, 16)
    assert sees(20, 40) and not sees(20, 40, sensitivity=0.1)


@settings(max_examples=30)
@given(
    st.sampled_from([1, 2, 3, 5, 47, 64, 65, 131]),
    st.sampled_from([1, 2, 5, 49, 63, 64, 67, 130]),
    st.integers(0, 99),
)
def test_any_size_and_content_works(height, width, seed):
    random = np.random.default_rng(seed)
    subtractor = sbistream.Subtractor(fps=5, bootstrap=1.2, absorb_after=1)
    scene = cv2.resize(random.integers(0, 256, (20, 20, 3), np.uint8), (width, height))
    for _ in range(9):
        moved = np.roll(scene, random.integers(-12, 12, 2), (0, 1))
        picture = [scene, moved, scene // 3, scene * 0, ~scene, scene // 2 + scene[0] // 2][
            random.integers(6)
        ]
        for _ in range(random.integers(1, 9)):
            mask = subtractor.apply(picture)
            assert mask.shape == (height, width)
            assert set(np.unique(mask)) <= {0, 255}


def test_a_constant_picture_has_no_foreground():
    subtractor = sbistream.Subtractor(fps=5, bootstrap=1)
    assert not any(subtractor.apply(np.full((70, 90), 200, np.uint8)).any() for _ in range(20))
    assert subtractor.ready


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sbistream.Subtractor().apply(None), "NoneType"),
        (lambda: sbistream.Subtractor().apply(np.zeros((4, 4), np.float32)), "float32"),
        (lambda: sbistream.Subtractor().apply(np.zeros((0, 4), np.uint8)), "4x0"),
        (lambda: sbistream.Subtractor().apply(np.zeros((4, 4), np.uint8), 0.1), "learningRate"),
        (lambda: sbistream.Subtractor(history=500), "valid keys"),
        (lambda: sbistream.Subtractor(fps=0), "fps"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(sbistream.InputError, match=message):
        call()
