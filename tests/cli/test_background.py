import numpy as np
import pytest

from sbistream.sources.images import read_image, write_image
from tests.evaluation.scenes import FRAMES, refusal, run, run_json, scene, write_sbi, write_series
from tests.support import cli_json, data

MEDIAN = "--initializer", "median"


@pytest.fixture
def park(tmp_path):
    return write_sbi(tmp_path / "park")


def test_the_median_of_cavignal_is_the_papers_row_to_every_digit(tmp_path):
    sequence = data("sbi/CaVignal")
    truth = sequence / "GT_CaVignal.png"
    scores = cli_json("background", sequence / "input", "-o", tmp_path / "b.png", *MEDIAN, "--truth", truth)
    row = {"age": 10.3082, "eps": 2846, "ceps": 2205, "ms_ssim": 0.7984, "psnr": 18.1355}
    row |= {"cqm": 18.0867, "cqm_saturated": 33.1438, "peps": 0.1046, "pceps": 0.0811}
    assert {key: round(scores[key], 4) for key in row} == row
    assert run_json("score", tmp_path / "b.png", truth).items() <= scores.items()


def test_it_works_at_full_size_unless_asked_and_writes_at_source_size(tmp_path):
    wide, output = write_sbi(tmp_path / "wide", (1001, 9)), tmp_path / "new" / "b.png"
    run("background", wide, "-o", output, *MEDIAN)
    assert np.array_equal(read_image(output), scene((1001, 9))[0])
    scores = run_json("background", wide, "-o", output, *MEDIAN, "--truth", wide, "--set", "max_width=500")
    assert read_image(output).shape == (9, 1001, 3)
    assert 0 < scores["age"] < 10


@pytest.mark.parametrize("shape", [(1, 1, 3), (5, 3)])
def test_one_tiny_frame_is_its_own_background(tmp_path, shape):
    frames = write_series(tmp_path / "frames", [np.full(shape, 77, np.uint8)], "{}.png")
    assert run_json("background", frames, "--truth", frames / "0.png")["age"] == 0


def test_a_part_of_the_frames(park):
    assert (
        run_json("background", park, *MEDIAN, "--truth", park / "PNG/scene_000004.png", "--frames", "4:5")[
            "age"
        ]
        == 0
    )


def test_thinning_is_reported(park, caplog):
    result = run_json("background", park, *MEDIAN, "--truth", park, "--set", "max_window_mb=0.08")
    kept, stride = result["diagnostics"]["frames"], result["diagnostics"]["stride"]
    assert kept < FRAMES
    assert f"kept {kept} frames, one in {stride}" in caplog.text


def test_the_initializer_option_wins(tmp_path, park):
    config = tmp_path / "config.yaml"
    config.write_text("defaults: {initializer: ws2006}")
    command = "background", park, "--truth", park, "--config", config
    assert run_json(*command)["initializer"] == "ws2006"
    assert run_json(*command, *MEDIAN, "--set", "initializer=patchwork")["initializer"] == "median"


def test_the_input_is_never_overwritten(tmp_path, park):
    (tmp_path / "link.png").symlink_to(park / "GT_park.png")
    assert "is an input" in refusal("background", park, "--truth", park, "-o", tmp_path / "link.png")
    for source in park, park / "PNG":
        assert "one of the images" in refusal("background", source, "-o", park / "PNG/scene_000000.png")
    photographs = write_series(tmp_path / "photographs", scene()[1][:2], "{}.png")
    assert "one of the images" in refusal("background", photographs, "-o", photographs / "empty.png")


def test_a_background_written_beside_a_series_is_not_read_as_a_frame(park):
    command = "background", park, *MEDIAN, "--truth", park, "-o", park / "PNG/empty.png"
    assert [run_json(*command)["diagnostics"]["frames"] for _ in range(2)] == [FRAMES] * 2


def test_bad_arguments_get_one_line(tmp_path, park):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("words\n" * 500)
    write_image(tmp_path / "small.png", scene()[0][1:])
    output = "-o", tmp_path / "b.png"
    assert "no such file" in refusal("background", tmp_path / "nothing.mp4", *output)
    assert "no images" in refusal("background", tmp_path / "empty", *output)
    assert "no video" in refusal("background", tmp_path / "notes.txt", *output)
    assert "valid names" in refusal("background", park, *output, "--initializer", "mean")
    assert "64x47" in refusal("background", park, *output, "--truth", tmp_path / "small.png")
    assert "-o FILE" in refusal("background", park)
    assert ".png" in refusal("background", park, "-o", tmp_path / "b.gif")
    assert "not a folder" in refusal("background", park, "-o", tmp_path / "notes.txt" / "b.png")
    assert not (tmp_path / "b.png").exists()
