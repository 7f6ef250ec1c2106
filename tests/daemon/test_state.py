import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sbistream.daemon.state import StateFile
from sbistream.pipeline import Background, Masked, Pipeline
from sbistream.settings import Settings
from sbistream.sources.synthetic import street_frames

ARRAYS = {"background": np.arange(60, dtype=np.uint8).reshape(4, 5, 3), "segmenter.time": np.array([1.5])}


@pytest.fixture
def file(tmp_path):
    file = StateFile(tmp_path, "door.1", Settings())
    file.save(ARRAYS)
    return file


def same(arrays):
    return arrays.keys() == ARRAYS.keys() and all(np.array_equal(arrays[key], ARRAYS[key]) for key in ARRAYS)


def test_it_comes_back_whole_and_writable(file):
    assert same(file.load()) and file.load()["background"].flags.writeable
    assert [path.name for path in file.path.parent.iterdir()] == ["door.1.npz"]


@pytest.mark.parametrize("name", ["v1-patchwork-adaptive", "v1-som-native"])
def test_what_a_release_saved_opens_whole(tmp_path, name):
    """The files are the daemon's own, of the synthetic street. Add to them; never make them again."""
    saved = dict(np.load(shutil.copy(Path(__file__).with_name("saved") / f"{name}.npz", tmp_path)))
    del saved["about"]
    _, initializer, segmenter = name.split("-")
    methods = {"initializer": initializer, "segmenter": segmenter}
    camera = Settings.parse({**methods, "max_width": saved["background"].shape[1]})
    pipeline = Pipeline(camera)
    pipeline.learning = False
    pipeline.resume(StateFile(tmp_path, name, camera).load())
    assert [type(output) for output in pipeline.push(next(street_frames()))] == [Background, Masked]
    state = pipeline.state()
    assert state.keys() == saved.keys()
    assert np.abs(state.pop("background") - saved["background"].astype(int)).mean() < 2
    assert all(np.array_equal(state[key], saved[key]) for key in state)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(at=st.integers(0, 900), length=st.integers(0, 40), filler=st.binary(max_size=8))
def test_a_damaged_file_is_set_aside_or_gives_only_what_was_saved(file, at, length, filler):
    file.save(ARRAYS)
    data = file.path.read_bytes()
    damaged = data[:at] + filler + data[at + length :]
    file.path.write_bytes(damaged)
    if (arrays := file.load()) is None:
        assert file.path.with_suffix(".rejected").read_bytes() == damaged and not file.path.exists()
    else:
        assert all(np.array_equal(array, ARRAYS[key]) for key, array in arrays.items())


@pytest.mark.parametrize(
    ("arrays", "reason"),
    [
        ({"about": np.frombuffer(b'{"version": 2}', np.uint8)}, "format version 2"),
        ({"about": np.frombuffer(b'{"version": 1, "initializer": "som"}', np.uint8)}, "another initializer"),
        ({"about": np.array([print], object)}, "corrupt"),
    ],
)
def test_other_versions_methods_and_pickles_are_not_used(file, caplog, arrays, reason):
    np.savez(file.path, **arrays)
    assert file.load() is None and reason in caplog.text
