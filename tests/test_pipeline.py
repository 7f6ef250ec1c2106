from concurrent.futures import Future

import cv2
import numpy as np
import pytest

from sbistream.frame import Frame
from sbistream.pipeline import Background, Masked, Pipeline
from sbistream.replay import replay
from sbistream.segmenters.window import MOST_FRAMES, WindowSample
from sbistream.settings import Settings
from tests.segmenters.scenes import SCENES, Camera, empty, found, put_crate, put_person, started, stray

SETTINGS = Settings(bootstrap=2, refresh=1)


def walk(count):
    frames = []
    for number in range(count):
        picture = empty("street", number / 10)
        put_person(picture, 7 * number)
        frames.append(Frame.of(picture, number, number / 10))
    return frames


def masks_of(outputs):
    return {output.frame.number: output.mask.tobytes() for output in outputs if isinstance(output, Masked)}


def test_replay_is_repeatable_and_gives_the_live_masks_and_the_windows():
    frames, pipeline = walk(40), Pipeline(SETTINGS)
    live = masks_of(output for frame in frames for output in pipeline.push(frame))
    replayed = masks_of(replay(frames, SETTINGS))
    assert (list(live), list(replayed)) == (list(range(20, 40)), list(range(40)))
    assert live.items() <= replayed.items()
    assert replayed == masks_of(replay(frames, SETTINGS))
    assert all(b"\xff" in mask for mask in replayed.values())


@pytest.mark.parametrize("count", [1, 2, 12])
def test_a_clip_shorter_than_the_window_gets_its_masks(count):
    assert list(masks_of(replay(walk(count), SETTINGS))) == list(range(count))


def test_masks_do_not_depend_on_how_long_the_estimate_takes():
    jobs = []

    def submit(work):
        jobs.append((work, Future()))
        return jobs[-1][1]

    frames, pipeline = walk(35), Pipeline(SETTINGS, submit)
    assert [output for frame in frames for output in pipeline.push(frame)] == []
    [(work, future)] = jobs
    future.set_result(work())
    late = masks_of(pipeline.poll())
    assert len(late) == 15
    assert late.items() <= masks_of(replay(frames, SETTINGS)).items()


def test_the_background_is_published_at_each_refresh():
    backgrounds = [output for output in replay(walk(45), SETTINGS) if isinstance(output, Background)]
    assert [(each.id, each.frame.number) for each in backgrounds] == [(0, 20), (1, 30), (2, 40)]


def test_a_rolling_initializer_keeps_the_background():
    camera = started("street", initializer="median", refresh=1)
    for time in camera.times(4):
        picture = empty("street", time)
        crate, person = put_crate(picture, y=20), put_person(picture, 60 * (time - 3))
        mask = camera.show(picture)
    assert found(mask, crate) == 0
    assert found(mask, person) > 0.9
    assert stray(mask, person) == 0


def test_a_new_size_bootstraps_again():
    camera = started("street")
    masks = camera.film(3, lambda time: empty("street", time)[:101, :203].copy())
    assert camera.said() == ["bootstrap"]
    assert masks[0] is None
    assert masks[-1].shape == (101, 203)


@pytest.mark.parametrize(("max_bytes", "most"), [(10**9, MOST_FRAMES), (10**6, 8), (1, 1)])
def test_the_window_sample_is_bounded_and_even(max_bytes, most):
    sample = WindowSample(max_bytes)
    for number in range(200):
        sample.add(Frame.of(np.full((240, 320), number, np.uint8), number, number))
    assert most / 2 <= len(sample.pictures) <= most
    steps = np.diff([int(picture.y[0, 0]) for picture in sample.pictures])
    assert most == 1 or np.ptp(steps) <= 1


def resumed(state, picture):
    camera = Camera()
    camera.pipeline.resume(state)
    return camera, camera.show(picture)


@pytest.mark.parametrize("gain", [1, 0.5, 1.3])
@pytest.mark.parametrize("scene", SCENES)
def test_the_same_view_resumes_under_other_light_and_with_people_in_it(scene, gain):
    camera, _ = resumed(started(scene).pipeline.state(), cv2.convertScaleAbs(empty(scene, 0), alpha=gain))
    for time in camera.times(1.5):
        picture = empty(scene, time)
        people = put_person(picture, 30 + 40 * time) | put_person(picture, 250 - 40 * time)
        mask = camera.show(cv2.convertScaleAbs(picture, alpha=gain))
    assert "state_rejected" not in camera.said()
    assert found(mask, people) > 0.75
    assert stray(mask, people) < 0.01


def test_what_was_learnt_survives():
    state = started("street").pipeline.state()
    assert set(state) == {"background", "segmenter.bounds", "segmenter.blinks", "segmenter.shadow_votes"}
    state["segmenter.bounds"][:] = 200
    picture = empty("street", 0)
    put_person(picture, 50)
    assert not resumed(state, picture)[1].any()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda state: {**state, "background": state["background"][::-1].copy()},
        lambda state: {**state, "background": state["background"][:100]},
        lambda state: {**state, "segmenter.bounds": state["segmenter.bounds"][:, :1]},
        lambda state: {**state, "segmenter.blinks": state["segmenter.blinks"].astype(np.int64)},
        lambda state: {**state, "segmenter.shadow_votes": state["segmenter.shadow_votes"] + np.nan},
        lambda state: {"background": state["background"]},
        lambda state: {},
    ],
)
def test_state_that_does_not_fit_is_rejected(spoil):
    camera, mask = resumed(spoil(started("street").pipeline.state()), empty("street", 0))
    assert (camera.said(), mask) == (["state_rejected"], None)
    assert not camera.film(2.5, lambda time: empty("street", time))[-1].any()
