import csv
import json
import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from sbistream import initializers
from sbistream.sources.images import write_image
from tests.evaluation.scenes import refusal, run, run_json, scene, write_cdnet, write_sbi, write_series
from tests.support import cli, data, program

MEDIAN = "--method", "median"
PLUG_IN = """
import os
from sbistream.initializers.median import Median

class Fragile(Median):
    def add(self, frame):
        if frame.size == (40, 30):
            os._exit(9)
        if frame.size == (64, 48):
            raise KeyError("a slip")
"""


@pytest.fixture
def dataset(tmp_path):
    write_sbi(tmp_path / "data/park")
    write_sbi(tmp_path / "data/yard", (40, 30), "DERIVED")
    return tmp_path / "data"


def scored(result, task="backgrounds"):
    return {(row["sequence"], row["method"]): row for row in result[task]["rows"]}


def test_every_method_runs_on_every_sequence(dataset):
    result = run_json("evaluate", dataset, "--jobs", 1)
    rows, methods = scored(result), {*initializers.names(), "som (oracle)"}
    assert rows.keys() == {(sequence, method) for sequence in ("park", "yard") for method in methods}
    assert result["backgrounds"]["method_ranks"].keys() == methods
    assert (rows["park", "median"]["derived"], rows["yard", "median"]["derived"]) == (False, True)
    assert rows["park", "som (oracle)"]["oracle"] and not rows["park", "som"]["oracle"]
    alone = run_json("background", dataset / "yard", "--truth", dataset / "yard")
    assert rows["yard", "patchwork"]["age"] == alone["age"]


def test_the_papers_row_stands_under_ours():
    text = run("evaluate", data("sbi"), "--sequence", "cavignal", *MEDIAN)[0]
    ours, paper = (re.search(rf"^ *{name} (.*)", text, re.M)[1].split() for name in ("median", "the paper"))
    assert ours.pop(-2) == "18.0867"
    assert ours == paper


def test_masks_agree_with_replay_and_take_another_tools_row(tmp_path):
    sequence = write_cdnet(tmp_path / "data/baseline/road")
    replayed = run_json("replay", sequence, "--truth", sequence)
    write_series(tmp_path / "theirs/baseline/road", scene()[2], "bin{:06d}.png", 1)
    options = "--method", "patchwork,median+native", "--results", tmp_path / "theirs", "--jobs", 1
    rows = scored(run_json("evaluate", tmp_path / "data", *options), "masks")
    assert [method for _, method in rows] == ["patchwork+adaptive", "median+native", "theirs"]
    assert rows["baseline/road", "patchwork+adaptive"]["f_measure"] == replayed["f_measure"]
    assert rows["baseline/road", "theirs"]["f_measure"] == 1


def test_written_backgrounds_score_the_same_as_results(tmp_path, dataset):
    run("evaluate", dataset, "--method", "patchwork", "--jobs", 1, "--out", tmp_path / "out")
    earlier = "--results", f"earlier={tmp_path}/out/backgrounds/patchwork"
    rows = scored(run_json("evaluate", dataset, "--method", "patchwork", "--jobs", 1, *earlier))
    assert rows["yard", "earlier"]["psnr"] == rows["yard", "patchwork"]["psnr"]
    assert "is an input" in refusal("evaluate", dataset, *earlier, "--out", tmp_path / "out")


def test_bad_sequences_are_reported_and_the_rest_are_kept(tmp_path, dataset):
    (write_sbi(dataset / "damaged") / "PNG/scene_000003.png").write_text("no picture")
    write_image(write_sbi(dataset / "resized") / "GT_resized.png", scene((9, 9))[0])
    (write_sbi(dataset / "unlabelled") / "GT_unlabelled.png").unlink()
    shutil.rmtree(write_sbi(dataset / "unfilmed") / "PNG")
    out, err = run("evaluate", dataset, *MEDIAN, "--jobs", 1, "--out", tmp_path / "out", status=2)
    assert [line.split()[1] for line in err.splitlines()] == ["damaged", "resized", "unfilmed", "unlabelled"]
    assert "yard (derived truth)" in out
    result = json.loads((tmp_path / "out/results.json").read_text())
    assert list(scored(result)) == [("park", "median"), ("yard", "median")]
    assert len(result["problems"]) == 4


def test_processes_give_the_same_rows_and_outlive_a_crash(tmp_path, dataset):
    (tmp_path / "fragile.py").write_text(PLUG_IN)
    (tmp_path / "fragile-1.dist-info").mkdir()
    (tmp_path / "fragile-1.dist-info/METADATA").write_text("Name: fragile\nVersion: 1\n")
    entry_point = "[sbistream.initializers]\nfragile = fragile:Fragile\n"
    (tmp_path / "fragile-1.dist-info/entry_points.txt").write_text(entry_point)
    options = *MEDIAN, "--method", "fragile", "--jobs", 2, "--json"
    done = cli("evaluate", dataset, *options, status=1, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    alone = run_json("evaluate", dataset, *MEDIAN, "--jobs", 1)
    assert json.loads(done.stdout)["backgrounds"] == alone["backgrounds"]
    assert "park (fragile): KeyError" in done.stderr
    assert "yard (fragile): its process died" in done.stderr


def test_the_report_stands_alone_and_users_text_stays_text(tmp_path):
    name, out = '=1+1,"<img src=x>', tmp_path / "out"
    write_sbi(tmp_path / "data" / name)
    write_cdnet(tmp_path / "data/road")
    (tmp_path / "data/@lost<hr>/input").mkdir(parents=True)
    run("evaluate", tmp_path / "data", *MEDIAN, "--jobs", 1, "--out", out, status=2)
    with (out / "results.csv").open(newline="") as file:
        assert [row["sequence"] for row in csv.DictReader(file)] == [f"'{name}", "road", "'@lost<hr>"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((out / "report.html").as_uri())
        assert page.get_by_role("heading", name=name).is_visible()
        assert page.locator("hr").count() == 0
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [64] * 3 + [128] * 3
        assert page.locator("path").last.evaluate("path => path.getTotalLength()") >= 100
        assert requests == [page.url]


def test_bad_arguments_get_one_line(tmp_path, dataset):
    (tmp_path / "median").mkdir()
    assert "no such folder" in refusal("evaluate", tmp_path / "nothing")
    assert "holds no sequence" in refusal("evaluate", tmp_path / "median")
    assert "valid names" in refusal("evaluate", dataset, "--method", "mean")
    assert "park, yard" in refusal("evaluate", dataset, "--sequence", "pork")
    assert "no such folder" in refusal("evaluate", dataset, "--results", "a=nothing")
    assert "our own rows" in refusal("evaluate", dataset, "--results", tmp_path / "median")
    assert "not a folder" in refusal("evaluate", dataset, "--out", dataset / "park/GT_park.png")
