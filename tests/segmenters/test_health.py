import io

import av
import cv2
import numpy as np
import pytest

from tests.segmenters.alterations import grainy
from tests.segmenters.scenes import SCENES, Camera, empty, started

SEGMENTERS = ["adaptive", "native"]


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_a_frozen_picture_is_reported_until_it_moves(segmenter):
    camera, still = started("street", fps=2, segmenter=segmenter), empty("street", 0)
    camera.film(28, lambda time: still)
    assert camera.pipeline.health == set()
    camera.film(5, lambda time: still)
    assert camera.pipeline.health == {"frozen"}
    camera.film(1, lambda time: empty("street", time))
    assert camera.said() == ["frozen", "unfrozen"]
    assert camera.pipeline.health == set()


def test_a_quiet_h264_scene_is_not_frozen():
    file = io.BytesIO()
    with av.open(file, "w", format="h264") as container:
        stream = container.add_stream(
            "libx264", 2, {"crf": "32", "g": "20", "preset": "ultrafast", "threads": "1"}
        )
        stream.width, stream.height = 320, 240
        for number in range(100):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(empty("street", number / 2), "bgr24")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file) as container:
        pictures = [decoded.to_ndarray(format="bgr24") for decoded in container.decode()]
    assert sum(map(np.array_equal, pictures, pictures[1:])) > 5
    camera = Camera(fps=2)
    for picture in pictures:
        camera.show(picture)
    assert camera.said() == []


@pytest.mark.parametrize("segmenter", SEGMENTERS)
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (20, 5), (170, 2)])
@pytest.mark.parametrize("scene", SCENES)
def test_a_cover_is_reported_and_not_learnt(scene, level, noise, segmenter):
    camera = started(scene, fps=5, absorb_after=2, segmenter=segmenter)
    camera.film(8, lambda time: grainy(np.full((240, 320, 3), level, np.uint8), time, noise))
    assert camera.pipeline.health == {"covered"}
    assert cv2.absdiff(camera.pipeline.background(), empty(scene, 0)).mean() < 4
    assert max(np.mean(mask > 0) for mask in camera.film(2, lambda time: empty(scene, time))) < 0.002
    assert camera.said() == ["covered", "uncovered"]


TURNS = {
    "pan": lambda picture: np.roll(picture, 90, axis=1),
    "tilt": lambda picture: np.roll(picture, 50, axis=0),
    "zoom": lambda picture: cv2.resize(picture[60:200, 30:220], (320, 240)),
}


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("scene", SCENES)
def test_a_turned_camera_bootstraps_again(scene, turn):
    camera = started(scene, fps=5)
    masks = camera.film(9, lambda time: TURNS[turn](empty(scene, time)))
    assert camera.said()[-2:] == ["turned", "bootstrap"]
    assert not masks[-1].any()
    assert cv2.absdiff(camera.pipeline.background(), TURNS[turn](empty(scene, 12))).mean() < 4


@pytest.mark.parametrize("scene", SCENES)
def test_a_lorry_that_hides_half_the_view_is_an_object(scene):
    camera = started(scene, fps=5)
    for time in camera.times(8):
        picture = empty(scene, time)
        picture[40:, :200] = cv2.resize(
            np.uint8([[(150, 60, 20), (200, 200, 200)] * 3]), (200, 200), interpolation=0
        )
        mask = camera.show(picture)
    assert np.mean(mask[40:, :200] > 0) > 0.8
    assert camera.said() == []
