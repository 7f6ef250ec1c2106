import copy
import json
import math

import numpy as np

from sbistream import certify, initializers
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate
from sbistream.initializers.nrpca import initializer as module
from tests.nrpca.clips import like_the_papers, scene, walk

TINT = np.array([-10, 0, 8])


def coloured(grey, light=0):
    return np.clip(grey[..., None] * 0.8 + 20 + TINT + light, 0, 255).round().astype(np.uint8)


def fed(frames, max_bytes=2**30, seconds=math.inf, **options):
    nrpca = initializers.create("nrpca", options, seconds, max_bytes)
    for number, frame in enumerate(frames):
        nrpca.add(Frame.of(frame, number, number / 25))
    return nrpca


def test_background_illumination_and_certificate():
    light = np.rint(12 * np.sin(np.arange(300) / 20))
    clip = coloured(like_the_papers(), light[:, None, None, None])
    estimate = fed(clip).snapshot()()
    diagnostics = json.loads(json.dumps(estimate.diagnostics, allow_nan=False))
    assert np.abs(estimate.image - (coloured(scene(40, 50)) + np.median(light))).max() <= 1
    assert np.allclose((np.array(diagnostics["illumination"]) - 1) * 5120, light - np.median(light), atol=0.6)
    assert diagnostics["certificate"] == certify(clip).report
    assert diagnostics["certificate"]["certified"]
    assert estimate.maps["certificate"].shape == estimate.image.shape


def test_a_later_frame_in_other_light_is_masked_from_a_bare_estimate():
    box = list(walk(300, 40, 50))[123]
    expected = np.zeros((40, 50), np.uint8)
    expected[box] = 255
    frame = Frame.of(coloured(like_the_papers(noise=2)[123], light=25), 0, 0.0)
    assert np.array_equal(fed([]).mask(frame, Estimate(coloured(scene(40, 50)))), expected)
    assert not fed([], threshold=100).mask(frame, Estimate(coloured(scene(40, 50)))).any()


def test_a_thinned_window_says_so():
    diagnostics = fed(coloured(like_the_papers()), max_bytes=500_000).snapshot()().diagnostics
    certificate = diagnostics["certificate"]
    assert certificate["stride"] == diagnostics["stride"] > 1
    assert certificate["frames"] == diagnostics["frames"] == len(diagnostics["illumination"])
    assert "about the frames kept" in certificate["scope"]


def test_each_solve_starts_from_the_last_and_follows_a_new_scene(monkeypatch):
    starts, solve = [], module.solve
    monkeypatch.setattr(module, "solve", lambda *given: starts.append(given[2]) or solve(*given))
    nrpca = fed(coloured(like_the_papers()), seconds=4)
    nrpca.snapshot()()
    twin, other = copy.deepcopy(nrpca), coloured(255 - scene(40, 50))
    for number in range(300, 420):
        nrpca.add(Frame.of(other, number, number / 25))
    assert np.array_equal(nrpca.snapshot()().image, other)
    assert starts[0] is None and np.abs(starts[1].u - 5020 - 0.8 * scene(40, 50).ravel()).max() < 3
    assert np.array_equal(twin.snapshot()().image, coloured(scene(40, 50)))


def test_rescaling_keeps_the_background_at_full_size():
    estimate = fed(coloured(like_the_papers()), square="rescale").snapshot()()
    assert np.array_equal(estimate.image, coloured(scene(40, 50)))
    assert estimate.diagnostics["certificate"]["width"] == 19
