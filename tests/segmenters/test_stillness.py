import cv2
import numpy as np
import pytest

from tests.segmenters.scenes import SCENES, Camera, empty, found, put_crate, put_person, started, stray


def with_crate(scene, time, x=190):
    picture = empty(scene, time)
    put_crate(picture, x)
    return picture


CRATE = put_crate(np.zeros((240, 320, 3), np.uint8))


def crate_in_background(camera, scene):
    return cv2.absdiff(camera.pipeline.background(), with_crate(scene, 0))[CRATE].mean() < 8


@pytest.mark.parametrize("fps", [2, 5, 25])
@pytest.mark.parametrize("scene", SCENES)
def test_what_stops_stays_then_joins_the_background_and_leaves_no_ghost(scene, fps):
    camera = started(scene, fps=fps, absorb_after=6)
    camera.film(2, lambda time: with_crate(scene, time, 190 - 110 * (5 - time)))
    held = camera.film(5.5, lambda time: with_crate(scene, time))
    assert min(found(mask, CRATE) for mask in held) > 0.9
    assert cv2.absdiff(camera.pipeline.background(), empty(scene, 0))[CRATE].mean() < 8
    assert not camera.film(2.5, lambda time: with_crate(scene, time))[-1].any()
    assert crate_in_background(camera, scene)
    assert not camera.film(3, lambda time: empty(scene, time))[-1].any()
    assert camera.said() == ["object_left", "object_absorbed", "object_taken"]
    assert camera.when("object_absorbed") == pytest.approx(11.2, abs=0.5)
    for _, event in camera.events:
        assert event.details["box"] == pytest.approx([190, 160, 44, 36], abs=5)


def test_the_default_holds_an_object_for_five_minutes():
    camera = started("street", fps=2)
    assert min(found(mask, CRATE) for mask in camera.film(299, lambda time: with_crate("street", time))) > 0.9
    assert not camera.film(3, lambda time: with_crate("street", time))[-1].any()


@pytest.mark.parametrize("put", [put_crate, lambda picture: put_person(picture, 200)])
@pytest.mark.parametrize("scene", SCENES)
def test_what_stood_through_the_bootstrap_leaves_no_ghost(scene, put):
    camera = Camera()
    for time in camera.times(4):
        picture = empty(scene, time)
        place = put(picture)
        camera.show(picture)
    assert not camera.film(3, lambda time: empty(scene, time))[-1].any()
    assert set(camera.said()) == {"object_taken"}
    assert cv2.absdiff(camera.pipeline.background(), empty(scene, 7))[place].mean() < 8


def test_passers_by_do_not_restart_the_wait():
    camera = started("street", absorb_after=12)
    for time in camera.times(15):
        picture = with_crate("street", time)
        person = put_person(picture, 90 * (time - 3) % 400, top=130)
        mask = camera.show(picture)
    assert crate_in_background(camera, "street")
    assert stray(mask, person) == 0
    assert camera.said() == ["object_left", "object_absorbed"]


def test_someone_who_paces_on_the_spot_has_not_stopped():
    camera = started("street", absorb_after=3)
    for time in camera.times(12):
        picture = empty("street", time)
        person = put_person(picture, 150 + 14 * np.sin(2 * time))
        assert found(camera.show(picture), person) > 0.85


def test_boxes_are_in_source_pixels():
    camera = Camera(max_width=320, absorb_after=4)
    for time in camera.times(6):
        camera.show(cv2.resize(with_crate("street", time) if time > 3 else empty("street", time), (640, 480)))
    assert camera.events[0][1].details["box"] == pytest.approx([380, 320, 88, 72], abs=10)
