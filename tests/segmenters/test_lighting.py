import cv2
import numpy as np
import pytest

from tests.segmenters.alterations import grainy, grey
from tests.segmenters.scenes import HEIGHT, SCENES, WIDTH, empty, found, put_crate, put_person, started, stray

Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)[..., None]
GLOW = np.exp(-((X - 120) ** 2 + (Y - 130) ** 2) / (2 * 70**2))


def infrared(picture, age):
    """Other tones, brightest near the camera's own lamp, and more noise."""
    tones = 255 * (picture @ np.float32([0.1, 0.25, 0.65]) / 255)[..., None] ** 0.7
    return grey(grainy(np.dstack([cv2.convertScaleAbs(tones * (0.55 + 0.4 * GLOW))] * 3), age, 6), 0, 0)[0]


CHANGES = {
    "exposure up": lambda picture, age: picture * np.float32(1.5),
    "exposure down": lambda picture, age: picture * np.float32(0.5),
    "lights out": lambda picture, age: picture * np.float32(0.25),
    "glare": lambda picture, age: picture + np.float32(45),
    "lamp": lambda picture, age: picture * (1 + GLOW * np.float32([0.5, 0.7, 0.9])),
    "half lit": lambda picture, age: picture * np.where(X < 170, np.float32(1.5), np.float32(1)),
    "cloud": lambda picture, age: picture * (1 - 0.45 * np.clip((400 * age - X) / 120, 0, 1)),
    "infrared": infrared,
}


def lit(change, picture, age):
    return cv2.convertScaleAbs(CHANGES[change](picture, age))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("scene", SCENES)
def test_a_change_of_light_is_reported_and_a_walker_is_still_found(scene, change):
    camera, shares, strays = started(scene), [], []
    for time in camera.times(6):
        picture = empty(scene, time)
        person = put_person(picture, 45 * (time - 3))
        mask = camera.show(lit(change, picture, time - 4) if time >= 4 else picture)
        if time >= 5 + (change == "cloud"):
            shares.append(found(mask, person))
            strays.append(stray(mask, person))
    assert max(strays) < 0.02
    assert np.mean(shares) > 0.7
    assert camera.said().count("lighting_change") == 1
    assert 4 <= camera.when("lighting_change") <= 5.5
    assert not {"covered", "turned", "object_left"} & set(camera.said())


@pytest.mark.parametrize("change", ["exposure up", "lamp", "infrared"])
@pytest.mark.parametrize("scene", SCENES)
def test_the_light_can_go_back(scene, change):
    camera = started(scene)
    camera.film(4, lambda time: lit(change, empty(scene, time), time))
    masks = camera.film(3, lambda time: empty(scene, time))
    assert max(np.mean(mask > 0) for mask in masks[10:]) < 0.02
    assert np.mean(masks[-1] > 0) < 0.003
    assert cv2.absdiff(camera.pipeline.background(), empty(scene, 10)).mean() < 6


@pytest.mark.parametrize("change", ["exposure down", "lamp", "infrared"])
def test_a_left_object_outlasts_a_change_of_light(change):
    camera = started("street")
    for time in camera.times(7):
        picture = empty("street", time)
        crate = put_crate(picture, 100, 4)
        mask = camera.show(lit(change, picture, time) if time > 6 else picture)
    assert found(mask, crate) > 0.7  # in infrared, part of it has the tone of a wall
    assert stray(mask, crate) < 0.005


def test_dusk_is_no_event():
    camera = started("street", fps=5)
    masks = camera.film(60, lambda time: cv2.convertScaleAbs(empty("street", time), alpha=0.98 ** (time - 3)))
    assert not any(mask.any() for mask in masks)
    assert camera.said() == []
    assert camera.pipeline.background().mean() == pytest.approx(0.3 * empty("street", 0).mean(), rel=0.05)
