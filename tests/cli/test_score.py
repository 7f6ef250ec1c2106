import shutil

import numpy as np
import pytest

from sbistream.sources.images import write_image
from tests.evaluation.scenes import (
    FRAMES,
    refusal,
    run,
    run_json,
    scene,
    write_cdnet,
    write_sbi,
    write_series,
)

BACKGROUND, _, MASKS = scene()


@pytest.fixture
def sequence(tmp_path):
    return write_cdnet(tmp_path / "scene")


@pytest.fixture
def masks(tmp_path):
    """Right from frame 5 on, and empty before it."""
    return write_series(tmp_path / "masks", [*MASKS[:4] * 0, *MASKS[4:]], "{}.png", 1)


def test_two_images_give_the_sbi_metrics(tmp_path):
    sequence = write_sbi(tmp_path / "park", prefix="DERIVED")
    write_image(tmp_path / "mine.png", BACKGROUND + 40)
    scores = run_json("score", tmp_path / "mine.png", sequence / "DERIVED_park.png")
    assert scores["age"] == pytest.approx(40 * 219 / 255, abs=0.1)
    assert (scores["eps"], scores["pceps"], scores["derived"]) == (64 * 48, 1, True)
    text = run("score", tmp_path / "mine.png", sequence)[0]
    assert "100.0000%" in text and "derived" in text


@pytest.mark.parametrize("truth", [".", "groundtruth"])
def test_only_the_temporal_roi_is_scored_however_the_truth_is_named(masks, sequence, truth, monkeypatch):
    (masks / "1.png").unlink()
    scores = run_json("score", masks, sequence / truth)
    assert (scores["recall"], scores["precision"], scores["scored_frames"]) == (0.8, 1, FRAMES - 2)
    monkeypatch.chdir(sequence / truth)
    assert run_json("score", masks, ".") == scores


@pytest.mark.parametrize("text", ["5 12\r\n", "\ufeff5\t12", " 05\n12\n\n", "5,12", "5 9999"])
def test_a_temporal_roi_as_people_save_it(masks, sequence, text):
    (sequence / "temporalROI.txt").unlink()
    (sequence / "TemporalROI.TXT").write_bytes(text.encode())
    assert run_json("score", masks, sequence)["f_measure"] == 1


@pytest.mark.parametrize(
    "text", [b"", b"5", b"12 5", b"5 8 12", b"5.5 12", b"20 30", "5 12".encode("utf-16")]
)
def test_an_unusable_temporal_roi_is_refused(masks, sequence, text):
    (sequence / "temporalROI.txt").write_bytes(text)
    assert "temporalROI.txt" in refusal("score", masks, sequence)


def test_frames_with_no_truth_are_skipped(masks, sequence):
    for number in 3, 4:
        (sequence / "groundtruth" / f"gt{number:06d}.png").unlink()
    scores = run_json("score", masks, sequence)
    assert (scores["f_measure"], scores["scored_frames"]) == (1, FRAMES - 4)


def test_truth_with_no_mask_or_of_another_size_is_refused(masks, sequence):
    write_image(masks / "7.png", MASKS[0, :-1])
    assert "is 64x48, but its frame is 64x47" in refusal("score", masks, sequence)
    (masks / "12.png").unlink()
    assert "gt000012.png: this truth has no mask" in refusal("score", masks, sequence)


def test_masks_are_never_paired_by_their_order(tmp_path, sequence):
    renamed = write_series(tmp_path / "renamed", MASKS, "{}_v2.png", 1)
    assert "last number" in refusal("score", renamed, sequence)


@pytest.mark.parametrize(
    ("name", "object_level", "rest"), [("png", 1, 0), ("png", 3, 0), ("png", 255, 127), ("jpg", 255, 0)]
)
def test_other_tools_masks(tmp_path, sequence, name, object_level, rest):
    saved = np.where(MASKS, object_level, rest).astype(np.uint8)
    assert run_json("score", write_series(tmp_path / "m", saved, "{}." + name, 1), sequence)["f_measure"] == 1


@pytest.mark.parametrize(("name", "level"), [("png", 1), ("jpg", 255)])
def test_truth_saved_as_0_and_1_or_as_jpeg(tmp_path, sequence, name, level):
    truth = write_series(tmp_path / "truth", MASKS // 255 * level, "{}." + name, 1)
    assert run_json("score", sequence / "groundtruth", truth)["f_measure"] == 1


def test_a_faint_frame_of_probabilities_is_not_taken_for_a_0_and_1_mask(tmp_path, sequence):
    faint = write_series(tmp_path / "faint", [*MASKS[:-1], MASKS[-1] * 0 + 1], "{}.png", 1)
    scores = run_json("score", faint, sequence)
    assert (scores["precision"], scores["recall"]) == (1, 0.9)


def test_truth_with_other_labels_is_refused(tmp_path, masks, sequence):
    truth = write_series(tmp_path / "truth", MASKS // 255 * 128, "{}.png", 1)
    assert "level 128 is none of the labels" in refusal("score", masks, truth)
    write_series(truth, MASKS * 0 + 85, "{}.png", 1)
    assert "no pixel" in refusal("score", masks, truth)


def test_undefined_ratios_are_null(tmp_path):
    empty = write_series(tmp_path, MASKS[:1] * 0, "{}.png")
    scores = run_json("score", empty, empty)
    assert (scores["f_measure"], scores["specificity"]) == (None, 1)
    assert "n/a" in run("score", empty, empty)[0]


def test_wrong_arguments(tmp_path, masks, sequence):
    write_image(tmp_path / "small.png", BACKGROUND[1:])
    assert "no such file" in refusal("score", tmp_path / "nothing", sequence)
    assert "two images or two folders" in refusal("score", masks, tmp_path / "small.png")
    assert "no GT_" in refusal("score", tmp_path / "small.png", sequence)
    assert "64x47" in refusal("score", tmp_path / "small.png", masks / "1.png")
    shutil.rmtree(sequence / "groundtruth")
    assert "no groundtruth/" in refusal("score", masks, sequence)
