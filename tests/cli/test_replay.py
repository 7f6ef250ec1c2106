import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sbistream
from sbistream.pipeline import Masked
from sbistream.replay import replay
from sbistream.settings import Settings
from sbistream.sources.images import read_image, read_levels, write_image
from sbistream.sources.recording import open_recording
from tests.evaluation.scenes import FRAMES, refusal, run, run_json, scene, write_cdnet, write_sbi
from tests.sources.videos import write_video

EXACT = "--set", "initializer=median", "--set", "segmenter=native"
"""On the tiny scene these give the true background and the true masks."""


@pytest.fixture
def sequence(tmp_path):
    return write_cdnet(tmp_path / "scene")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_frame_gets_a_mask_numbered_like_its_file(tmp_path, sequence):
    out = tmp_path / "out"
    scores = run_json("replay", sequence / "input", "--truth", sequence, "--out", out, *EXACT)
    assert (scores["frames"], scores["scored_frames"]) == (FRAMES, FRAMES - 2)
    assert scores["f_measure"] > 0.95
    names = [f"masks/bin{number:06d}.png" for number in range(1, FRAMES + 1)]
    assert sorted(contents(out)) == ["background.png", "events.jsonl", *names]
    assert np.array_equal(read_image(out / "background.png"), scene()[0])
    assert run_json("score", out, sequence).items() <= scores.items()


def test_the_defaults_give_the_same_files_twice_and_a_video_counts_from_0(tmp_path):
    clip = write_video(tmp_path / "clip.mp4", list(scene()[1]))
    for out in "first", "second":
        run("replay", clip, "--out", tmp_path / out, "--set", "bootstrap=0.3")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    masks = [read_levels(tmp_path / f"first/masks/bin{number:06d}.png") for number in range(FRAMES)]
    assert np.unique(masks).tolist() == [0, 255]
    outputs = replay(open_recording(clip), Settings(bootstrap=0.3))
    assert np.array_equal(masks, [output.mask.copy() for output in outputs if isinstance(output, Masked)])


def test_reduced_frames_are_scored_and_written_at_source_size(tmp_path):
    sequence, out = write_cdnet(tmp_path / "scene", (201, 99)), tmp_path / "out"
    scores = run_json("replay", sequence, "--truth", sequence, "--out", out, "--set", "max_width=101", *EXACT)
    assert scores["f_measure"] > 0.9
    mask = read_levels(out / "masks/bin000005.png")
    assert mask.shape == read_image(out / "background.png").shape[:2] == (99, 201)
    assert np.unique(mask).tolist() == [0, 255]


def test_a_truth_image_scores_each_background_and_the_last_is_on_top(tmp_path):
    park = write_sbi(tmp_path / "park")
    timing = "--set", "bootstrap=0.04", "--set", "window=10", "--set", "refresh=0.2"
    result = run_json("replay", park, "--truth", park / "GT_park.png", *timing, *EXACT)
    assert [background["frame"] for background in result["backgrounds"]] == [1, 6, 11]
    assert result["backgrounds"][0]["eps"] > result["backgrounds"][-1]["eps"] == result["eps"] == 0
    assert "from frame 11: AGE 0.0000" in run("replay", park, "--truth", park, *timing, *EXACT)[0]


def test_truth_with_no_frame_is_refused_unless_a_part_was_asked_for(tmp_path, sequence):
    from_zero = write_video(tmp_path / "clip.mp4", list(scene()[1]))
    assert "gt000012.png: this truth has no frame" in refusal(
        "replay", from_zero, "--truth", sequence, *EXACT
    )
    command = "replay", sequence, "--truth", sequence, *EXACT
    assert run_json(*command, "--frames", "4:9")["scored_frames"] == 5
    assert "no pixel" in refusal(*command, "--frames", ":2")
    (sequence / "input/in000007.png").unlink()
    assert "gt000007.png" in refusal(*command, "--frames", "4:9")


def test_with_fps_the_frames_that_are_processed_are_scored(sequence):
    slow = "--set", "fps=12.5", *EXACT
    replayed = run_json("replay", sequence, "--truth", sequence, *slow)
    [row] = run_json("evaluate", sequence, "--method", "median", *slow)["masks"]["rows"]
    assert (replayed["scored_frames"], row["scored_frames"], row["tp"]) == (5, 5, replayed["tp"])


def test_events_are_written(tmp_path, sequence):
    zone = "--set", "zones={gate: {min_duration: 0}}", "--set", "bootstrap=0.3"
    result = run_json("replay", sequence, "--out", tmp_path / "out", *zone, *EXACT)
    events = list(map(json.loads, (tmp_path / "out/events.jsonl").read_text().splitlines()))
    assert [(event["type"], event["zone"]) for event in events] == [
        ("motion_start", "gate"),
        ("motion_end", "gate"),
    ]
    assert (events[-1]["frame"], result["events"]) == (FRAMES, 2)


def test_an_earlier_replay_is_replaced_whole_or_not_at_all(tmp_path, sequence):
    out = tmp_path / "out"
    run("replay", sequence, "--out", out, *EXACT)
    before = contents(out)
    write_image(sequence / "input/in000012.png", scene((8, 8))[0])
    assert "8x8" in refusal("replay", sequence, "--out", out, "--set", "bootstrap=0.1", *EXACT)
    assert contents(out) == before
    run("replay", sequence, "--out", out, "--frames", ":5", *EXACT)
    assert len(list((out / "masks").iterdir())) == 5
    assert "has no mask" in refusal("score", out, sequence)


def test_no_file_of_the_users_is_lost(tmp_path, sequence):
    out, clip = tmp_path / "out", write_video(tmp_path / "clip.mp4", list(scene()[1]))
    run("replay", sequence, "--out", out, *EXACT)
    write_image(tmp_path / "drawn/masks/gate.png", scene()[2][0])
    before = contents(tmp_path)
    assert "is an input" in refusal("replay", sequence, "--out", out, "--truth", out / "background.png")
    assert "is an input" in refusal("replay", clip, "--video", clip)
    assert "masks" in refusal("replay", sequence, "--out", out, "--truth", out / "masks")
    assert "masks" in refusal("replay", out / "masks/bin000001.png", "--out", out)
    assert "would be lost" in refusal("replay", sequence, "--out", tmp_path / "drawn")
    assert "not a folder" in refusal("replay", sequence, "--out", clip)
    assert ".mp4" in refusal("replay", sequence, "--video", tmp_path / "a.gif")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("name", "size"), [("a.mp4", (129, 95)), ("a.MKV", (128, 96))])
def test_the_video_shows_each_mask_over_its_frame(tmp_path, name, size):
    background, _, masks = scene(size)
    run(
        "replay",
        write_cdnet(tmp_path / "scene", size),
        "--video",
        tmp_path / name,
        "--set",
        "source_fps=5",
        *EXACT,
    )
    frames = list(open_recording(tmp_path / name))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(FRAMES) / 5)
    for frame, mask in zip(frames, masks, strict=True):
        picture = frame.bgr()[: size[1], : size[0]].astype(int)
        blue, _, red = np.median(picture[mask > 0], axis=0)
        assert red > blue + 100
        assert np.median(np.abs(picture - background)[mask == 0]) < 5


def test_a_subscriber_gets_every_mask(tmp_path_factory, sequence):
    endpoint = f"ipc://{tmp_path_factory.mktemp('ipc')}/s"
    with ThreadPoolExecutor(1) as thread:
        messages = sbistream.subscribe(endpoint, kinds=["mask"], timeout=120)
        received = thread.submit(
            lambda: [message for _, message in zip(range(FRAMES), messages, strict=False)]
        )
        run("replay", sequence, "--publish", endpoint, "--out", sequence / "out", *EXACT)
    assert [message.frame for message in received.result()] == list(range(1, FRAMES + 1))
    assert np.array_equal(received.result()[4].array, read_levels(sequence / "out/masks/bin000005.png"))
