"""Things that change the picture and are no object."""

import cv2
import numpy as np
import pytest

from tests.segmenters import alterations
from tests.segmenters.scenes import SCENES, Camera, empty, found, put_person, started, stray


def clock(picture, time):
    seconds = 3590 + int(time)
    text = f"{11 + seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    for colour, thickness in (0, 3), (255, 1):
        cv2.putText(picture, text, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (colour,) * 3, thickness)
    return picture


def pulsing(picture, time):
    """Each keyframe is sharp, and the picture grows coarser until the next."""
    quality = round(90 - 65 * (time % 2) / 2)
    return cv2.imdecode(
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR
    )


NUISANCES = {
    "night": lambda picture, time: alterations.night(picture, None, time)[0],
    "noise sets in": lambda picture, time: alterations.grainy(picture, time, 16 * (time > 4)),
    "rain sets in": lambda picture, time: (
        alterations.rainy(picture, picture[..., 0], time)[0] if time > 4 else picture
    ),
    "pulsing": pulsing,
    "clock": clock,
}


@pytest.mark.parametrize("nuisance", NUISANCES)
@pytest.mark.parametrize("scene", SCENES)
def test_no_region_lasts_and_a_walker_is_still_found(scene, nuisance):
    camera, alter = Camera(), NUISANCES[nuisance]
    masks = camera.film(13, lambda time: alter(empty(scene, time), time))[20:]
    assert not any(np.min(masks[first : first + 7], axis=0).any() for first in range(len(masks) - 7))
    assert np.mean(masks) / 255 < 0.001
    assert camera.said() == []
    shares = []
    for time in camera.times(2):
        picture = empty(scene, time)
        person = put_person(picture, 100 * (time - 12))
        shares.append(found(camera.show(alter(picture, time)), person))
    assert np.mean(shares) > 0.8


def smeared(picture, kind):
    """What a decoder shows for lost slices, until the next keyframe."""
    if kind == "streaks":
        picture[128:] = picture[127]
    elif kind == "grey":
        picture[96:176] = 128
    else:
        picture[112:208] = np.roll(picture, (10, 14), (0, 1))[112:208]
    return picture


@pytest.mark.parametrize("damaged", [True, False])
@pytest.mark.parametrize("kind", ["streaks", "grey", "displaced"])
@pytest.mark.parametrize("scene", SCENES)
def test_smears_are_not_learnt(scene, kind, damaged):
    camera = started(scene)
    before = camera.pipeline.background()
    camera.film(3, lambda time: smeared(empty(scene, time), kind), damaged=damaged)
    assert np.mean(cv2.absdiff(camera.pipeline.background(), before).max(axis=2) > 20) < 0.001
    assert np.mean(camera.show(empty(scene, 0)) > 0) < 0.001
    assert camera.said() == []


@pytest.mark.parametrize("scene", SCENES)
def test_a_camera_that_starts_to_shake_gives_only_the_walker(scene):
    camera, shares, strays = started(scene), [], []
    for time in camera.times(4):
        picture = empty(scene, time)
        person = put_person(picture, 60 * (time - 2.5))
        move = np.hstack([np.eye(2), alterations.chance(time).uniform(-9, 9, (2, 1))])
        picture, person = (
            cv2.warpAffine(each, move, (320, 240), borderMode=cv2.BORDER_REFLECT)
            for each in (picture, 255 * np.uint8(person))
        )
        mask = camera.show(picture)
        shares.append(found(mask, person > 127))
        strays.append(stray(mask, person))
    assert np.mean(shares) > 0.85
    assert np.mean(strays) < 0.003


def test_the_background_follows_a_nudged_camera():
    def nudged(time):
        return np.roll(empty("street", time), (-3, 6), (0, 1))

    camera = started("street")
    assert not any(mask.any() for mask in camera.film(12, nudged))
    assert cv2.absdiff(camera.pipeline.background(), nudged(0)).mean() < 3
    assert camera.said() == []


@pytest.mark.parametrize("scene", SCENES)
def test_a_hard_shadow_is_not_foreground(scene):
    camera, shadows, shares = started(scene), [], []
    for time in camera.times(5):
        picture = empty(scene, time)
        person = put_person(picture, 45 * (time - 3))
        picture, labels = alterations.sunlit(picture, 255 * np.uint8(person), time)
        mask = camera.show(picture)
        shadows.append(found(mask, labels == 50))
        shares.append(found(mask, person))
    assert np.mean(shadows[5:]) < 0.2
    assert np.mean(shares) > 0.9


@pytest.mark.parametrize("light", [0.2, 0.5, 0.7])
def test_a_plain_grey_object_is_no_shadow(light):
    camera, shares = started("street"), []
    for time in camera.times(4):
        picture, x = empty("street", time), round(60 * (time - 2.5))
        picture[185:215, x : x + 40] = light * np.array([96, 92, 90])
        shares.append(np.mean(camera.show(picture)[185:215, x : x + 40] > 0))
    assert np.mean(shares) > 0.85


def test_a_pale_shirt_is_no_shadow():
    camera, picture = Camera(), np.full((240, 320, 3), 210, np.uint8)
    camera.film(3, lambda time: alterations.grainy(picture, time, 2))
    picture[80:140, 100:140], picture[140:200, 100:140] = 168, (110, 40, 10)
    assert np.mean(camera.show(picture)[80:140, 100:140] > 0) > 0.85


def test_a_plain_dark_object_keeps_its_lower_edge():
    camera, picture = started("street"), empty("street", 0)
    picture[4:44, 100:144] = 25
    assert np.mean(camera.show(picture)[4:44, 100:144] > 0) > 0.95
