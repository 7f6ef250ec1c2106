"""What every initializer promises."""

import copy
import json
import math
import os
import re
import tomllib
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from sbistream import InputError, estimate_background, initializers
from sbistream.colour import Colorimetry, to_planes
from sbistream.frame import Frame
from tests.support import ROOT, cli

CAP = 512_000_000
every = pytest.mark.parametrize("name", initializers.BUILT_IN)


def scene(height=48, width=64):
    coarse = np.random.default_rng(0).integers(90, 170, (6, 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def clip(count=40, height=48, width=64):
    """A dark square crosses the scene in frames 8 to 19."""
    noise = np.random.default_rng(1).integers(-2, 3, (count, height, width, 3))
    frames = (scene(height, width) + noise).astype(np.uint8)
    for step, frame in enumerate(frames[8:20]):
        frame[16:28, 5 * step : 5 * step + 10] = 10
    return frames


def fed(name, frames, seconds=math.inf, max_bytes=CAP):
    initializer = initializers.create(name, {}, seconds, max_bytes)
    for number, frame in enumerate(frames):
        initializer.add(Frame.of(frame, number, number / 25))
    return initializer


def error(image, truth):
    return np.abs(image.astype(int) - truth)


@every
@pytest.mark.parametrize("seconds", [math.inf, 10])
def test_a_passing_object_is_left_out(name, seconds):
    estimate = fed(name, clip(), seconds).snapshot()()
    assert estimate.image.dtype == np.uint8 and estimate.image.flags.carray
    assert error(estimate.image, scene()).max() <= 10
    assert json.loads(json.dumps(estimate.diagnostics, allow_nan=False)).keys() == estimate.diagnostics.keys()


@every
def test_planes_are_taken_as_well(name):
    initializer = initializers.create(name, {}, 10, CAP)
    for number, image in enumerate(clip()):
        initializer.add(Frame(to_planes(image, Colorimetry()), number, number / 25, (64, 48)))
    assert error(initializer.snapshot()().image, scene()).mean() < 3


@every
@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 5, 3), (1, 70, 3), (33, 1, 3), (37, 51, 3), (18, 21)])
@pytest.mark.parametrize("count", [1, 2, 25])
def test_an_unchanging_picture_comes_back(name, shape, count):
    picture = np.random.default_rng(2).integers(0, 256, shape, np.uint8)
    expected = np.dstack([picture] * 3) if picture.ndim == 2 else picture
    image = estimate_background([picture] * count, name)
    assert image.shape == expected.shape
    assert error(image, expected).max() <= 1


@every
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_comes_back(name, level):
    assert (estimate_background(np.full((25, 20, 30, 3), level, np.uint8), name) == level).all()


@every
@pytest.mark.parametrize("seconds", [math.inf, 10])
def test_frames_are_neither_changed_nor_kept(name, seconds):
    frames, buffer = clip(), np.empty_like(scene())

    def reused():
        for frame in frames:
            buffer[:] = frame
            yield buffer
            assert np.array_equal(buffer, frame)
        buffer[:] = 0

    image = fed(name, reused(), seconds).snapshot()().image
    assert np.array_equal(image, fed(name, frames, seconds).snapshot()().image)


@every
def test_an_array_of_frames_is_not_changed_or_aliased(name):
    frames = clip()
    image = estimate_background(frames, name)
    assert np.array_equal(frames, clip()) and not np.shares_memory(image, frames)
    assert np.array_equal(image, estimate_background(list(frames), name))


@every
@pytest.mark.parametrize("seconds", [math.inf, 10])
def test_a_copy_goes_its_own_way(name, seconds):
    original = fed(name, clip(), seconds)
    twin = copy.deepcopy(original)
    for number in range(40, 100):
        twin.add(Frame.of(255 - scene(), number, number / 25))
    assert np.array_equal(original.snapshot()().image, fed(name, clip(), seconds).snapshot()().image)


@pytest.mark.parametrize("name", [n for n in initializers.BUILT_IN if initializers.load(n).keeps_learning])
def test_a_snapshot_is_untouched_by_later_frames(name):
    initializer = fed(name, clip(), 2)
    work = initializer.snapshot()
    with ThreadPoolExecutor(1) as pool:
        for number in range(40, 140):
            if number == 100:
                future = pool.submit(work)
            initializer.add(Frame.of(255 - scene(), number, number / 25))
    assert np.array_equal(future.result().image, fed(name, clip(), 2).snapshot()().image)


@every
def test_the_native_mask_finds_an_object(name):
    initializer = fed(name, clip(), 1)
    visited = scene()
    visited[10:30, 20:40] = (0, 0, 120)
    mask = initializer.mask(Frame.of(visited, 40, 1.6), initializer.snapshot()())
    assert mask.shape == (48, 64) and mask.dtype == np.uint8 and set(np.unique(mask)) == {0, 255}
    assert (mask[10:30, 20:40] > 0).mean() > 0.9
    mask[8:32, 18:42] = 0
    assert not mask.any()


@every
@pytest.mark.parametrize("seconds", [math.inf, 60])
def test_memory_stays_under_the_cap(name, seconds):
    frames, cap = clip(40, 96, 128), 8_000_000
    fed(name, frames[:25], seconds, cap).snapshot()()  # loading kernels allocates too
    tracemalloc.start()
    try:
        fed(name, (frames[number % 40] for number in range(680)), seconds, cap).snapshot()()
        assert tracemalloc.get_traced_memory()[1] < cap
    finally:
        tracemalloc.stop()


@every
def test_a_wrong_option_is_named(name):
    with pytest.raises(InputError, match="unknown key 'nonsense'; valid keys"):
        initializers.check(name, {"nonsense": 1})


@pytest.fixture
def plug_in(tmp_path):
    """The example of the manual, laid out as pip would install it, and beside it one that is broken."""
    page = (ROOT / "docs" / "writing-an-initializer.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    [(group, points)] = tomllib.loads(blocks["toml"])["project"]["entry-points"].items()
    (tmp_path / "brightest.py").write_text(blocks["python"])
    info = tmp_path / "brightest-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: brightest\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        f"[{group}]\nbrightest = {points['brightest']}\nbroken = gone:Gone\n"
    )
    return tmp_path


def test_the_manuals_plug_in_runs_from_the_command_line(plug_in):
    frames = clip(12)
    (plug_in / "clip").mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(plug_in / "clip" / f"{number}.png"), frame)
    options = ["--initializer", "brightest", "--set", "initializer.ceiling=150", "-o", plug_in / "empty.png"]
    cli("background", plug_in / "clip", *options, env={**os.environ, "PYTHONPATH": str(plug_in)})
    assert np.array_equal(cv2.imread(str(plug_in / "empty.png")), frames.max(axis=0).clip(max=150))


def test_plug_ins_are_listed_and_a_broken_one_is_named(plug_in, monkeypatch):
    monkeypatch.syspath_prepend(plug_in)
    with pytest.raises(InputError, match=r"valid names: patchwork, .*brightest"):
        estimate_background(clip(), "brightst")
    with pytest.raises(InputError, match=r"'broken' is installed but cannot be loaded: .*gone"):
        estimate_background(clip(), "broken")
