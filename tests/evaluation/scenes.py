"""A tiny sequence with known truth, and the commands run in this process, which spares each its start-up."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from sbistream.cli import main
from sbistream.sources.images import write_image

FRAMES = 12


def scene(size=(64, 48)):
    """The background, and the frames and masks of a box that crosses it."""
    coarse = np.random.default_rng(0).integers(60, 140, (6, 8, 3), np.uint8)
    background = cv2.resize(coarse, size)
    masks = np.zeros((FRAMES, *size[::-1]), np.uint8)
    for number, mask in enumerate(masks):
        left = number * size[0] // (FRAMES + 2)
        mask[size[1] // 3 : 2 * size[1] // 3 + 1, left : left + size[0] // 6 + 1] = 255
    return background, np.where(masks[..., None], np.uint8([250, 250, 250]), background), masks


def write_series(folder, images, pattern, first=0):
    for number, image in enumerate(images, first):
        write_image(folder / pattern.format(number), image)
    return folder


def write_sbi(folder, size=(64, 48), prefix="GT"):
    background, frames, _ = scene(size)
    write_series(folder / "PNG", frames, "scene_{:06d}.png")
    write_image(folder / f"{prefix}_{folder.name}.png", background)
    return folder


def write_cdnet(folder, size=(64, 48)):
    _, frames, masks = scene(size)
    write_series(folder / "input", frames, "in{:06d}.png", 1)
    write_series(folder / "groundtruth", masks, "gt{:06d}.png", 1)
    (folder / "temporalROI.txt").write_text(f"3 {FRAMES}")
    return folder


def run(*arguments, status=0):
    """Standard output and standard error."""
    out, err = io.StringIO(), io.StringIO()
    argv = patch.object(sys, "argv", ["sbistream", *map(str, arguments)])
    with argv, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == status, err.getvalue()
    return out.getvalue(), err.getvalue()


def run_json(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status)[0], parse_constant=pytest.fail)


def refusal(*arguments):
    """The one line with which the command refuses its input."""
    out, err = run(*arguments, status=2)
    assert not out and err.count("\n") == 1
    return err
