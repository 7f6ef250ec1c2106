"""Image files, and folders of them in numeric order."""

import logging
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from sbistream.arrays import Image, Plane
from sbistream.errors import InputError
from sbistream.limits import MAX_PIXELS, check_frame_size

log = logging.getLogger(__name__)

# A damaged or oversized image gets our one line, and no other.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)
warnings.filterwarnings("ignore", module=r"PIL\.")

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
WRITABLE_SUFFIXES = IMAGE_SUFFIXES - {".pgm"}
OFFICIAL, DERIVED = "gt_", "derived_"
"""How the name of a sequence's true background starts."""
INPUT_VIDEOS = ("input.mkv", "input.mp4", "input.avi", "input.mov")
HIGHEST_INDEX = 24
"""Masks that never go above this level hold numbers of objects, not shades of grey."""
DIGITS = re.compile(r"[0-9]+")


def read_image(path: Path) -> Image:
    """The picture in `path` as upright 8-bit BGR."""
    with _opened(path):
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(f"{path}: the image is damaged")
    return np.asarray(image, np.uint8)


def read_levels(path: Path, indices: bool | None = None) -> Plane:
    """A mask or label image as levels of 0..255, be it in colour, a palette or 16 bits.

    With `indices`, every level above 0 is an object. For one of a series, ask `hold_indices` about them all.
    """
    with _opened(path) as image:
        if image.mode == "P":  # most truth: one look-up is quicker than three channels
            palette = np.resize(np.array(image.getpalette(), np.uint8), (256, 3))
            levels = cv2.LUT(np.asarray(image), palette.max(axis=1))
        elif image.mode in ("L", "I", "I;16", "I;16B", "F"):
            levels = np.array(image)
        else:
            levels = reduce(np.maximum, map(np.asarray, image.convert("RGB").split()))
    if levels.dtype.kind == "f" and levels.max() <= 1:
        levels = levels * 255
    top = levels.max()
    if top <= HIGHEST_INDEX if indices is None else indices:
        levels = np.where(levels, np.uint8(255), np.uint8(0))
    return np.asarray(levels // 257 if top > 255 else levels, np.uint8)


def hold_indices(paths: Iterable[Path]) -> bool:
    """Whether masks are 0/1 or number their objects. One alone may just be a faint frame of probabilities."""
    return all(read_levels(path, indices=False).max() <= HIGHEST_INDEX for path in paths)


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    """The image with its size checked, before any pixel is decoded."""
    try:
        with PIL.Image.open(path) as image:
            check_frame_size(*image.size)
            yield image
    except (InputError, PIL.Image.DecompressionBombError):
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{path}: not an image") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's readers raise all three
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or 'the image is damaged'}") from None


def check_image_name(path: Path) -> None:
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        raise InputError(f"{path}: an image's name must end in one of {', '.join(sorted(WRITABLE_SUFFIXES))}")


def write_image(path: Path, image: np.ndarray) -> None:
    check_image_name(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()


def is_true_background(path: Path) -> bool:
    """Whether `path` is named like `GT_<name>.png`. `gt_000001.png` is a mask."""
    named = path.name.lower().startswith((OFFICIAL, DERIVED)) and not path.stem.partition("_")[2].isdigit()
    return named and is_image(path)


def child(folder: Path, name: str) -> Path | None:
    """The entry of `folder` that is called `name`, which is in lower case, in whatever case it is spelled."""
    entries = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (no Path for each of many frames)
    return next((folder / entry for entry in sorted(entries) if entry.lower() == name), None)


def sequence_input(folder: Path) -> Path | None:
    """Where a sequence in the SBI or CDnet layout keeps its frames: `input/`, `PNG/` or a video `input.*`."""
    entries = list(folder.iterdir()) if folder.is_dir() else []
    inputs = [entry for entry in entries if entry.name.lower() in ("input", "png") and entry.is_dir()]
    videos = [entry for entry in entries if entry.name.lower() in INPUT_VIDEOS]
    return next(iter(sorted(inputs) + sorted(videos)), None)


def numbered_images(folder: Path) -> list[tuple[int, Path]]:
    """The images of `folder` in numeric order, each with the last number in its name.

    Where the names give no rising numbers, as with dates or with no digits, they count from 0. A few images
    that are named unlike the series around them are left out.
    """
    paths, strays = _frames_among(folder, filter(is_image, folder.iterdir()))
    if strays:
        log.warning("%s: left out %d image(s) named unlike the rest: %s", folder, len(strays), strays[0].name)
    for first, second in pairwise(paths):
        if _natural(first) == _natural(second):
            raise InputError(f"{folder}: {first.name} and {second.name} are the same frame; remove one")
    numbers = [digits[-1] for path in paths if (digits := _numbers(path))]
    rising = len(numbers) == len(paths) and all(a < b for a, b in pairwise(numbers))
    return list(zip(numbers, paths, strict=True)) if rising else list(enumerate(paths))


def would_be_frame(path: Path) -> bool:
    """Whether a file written to `path` would be read as one of its folder's frames."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return False
    return path in _frames_among(path.parent, {path, *filter(is_image, path.parent.iterdir())})[0]


def _frames_among(folder: Path, images: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The frames in order, and the strays."""
    series: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(images, key=_natural):
        series[DIGITS.sub("#", path.stem.casefold())].append(path)
    for name in [name for name, paths in series.items() if len(paths) == 1]:
        if is_true_background(series[name][0]):  # it may be kept beside the frames, but is never one of them
            del series[name]
    if not series:
        raise InputError(f"{folder}: there are no images in this folder")
    paths, *others = sorted(series.values(), key=len, reverse=True)
    strays = [path for other in others for path in other]
    if len(paths) > 2 * len(strays):
        return paths, strays
    if len(others[0]) > 1 and {_numbers(path) for path in paths} & {_numbers(path) for path in others[0]}:
        raise InputError(f"{folder}: holds two series of images, {paths[0].name} and {others[0][0].name}")
    return sorted(paths + strays, key=_natural), []


def trailing_number(path: Path) -> int | None:
    return next(reversed(_numbers(path)), None)


def _numbers(path: Path) -> tuple[int, ...]:
    return tuple(map(int, DIGITS.findall(path.stem)))


def _natural(path: Path) -> str:
    return DIGITS.sub(lambda digits: digits[0].lstrip("0").rjust(30, "0"), path.stem.casefold())
