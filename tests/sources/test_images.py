import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream.errors import InputError
from sbistream.sources.images import numbered_images, read_image, read_levels, write_image

NOISE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
SHAPE = np.triu(np.ones((6, 9), np.uint8))


def listed(folder, *names):
    for name in names:
        (folder / name).touch()
    return [(number, path.name) for number, path in numbered_images(folder)]


@given(
    st.sets(st.integers(0, 10**7), min_size=1, max_size=12), st.integers(0, 6), st.sampled_from(["", "cam2_"])
)
def test_images_come_in_numeric_order_however_they_are_padded(tmp_path_factory, numbers, padding, prefix):
    expected = [(number, f"{prefix}{number:0{padding}d}.png") for number in sorted(numbers)]
    assert listed(tmp_path_factory.mktemp("frames"), *(name for _, name in expected)) == expected


def test_letter_case_and_stray_files_change_nothing(tmp_path, caplog):
    (tmp_path / "in4.png").mkdir()
    strays = "Thumbs.db", "._in1.jpg", "notes.txt", "ROI.bmp"
    frames = listed(tmp_path, "in1.JPG", "IN2.jpeg", "in10.jpg", *strays)
    assert frames == [(1, "in1.JPG"), (2, "IN2.jpeg"), (10, "in10.jpg")]
    assert "ROI.bmp" in caplog.text


def test_the_truth_is_never_a_frame(tmp_path):
    assert listed(tmp_path, "GT_park.png", "dawn.jpg", "noon.jpg") == [(0, "dawn.jpg"), (1, "noon.jpg")]


def test_dates_are_put_in_order_and_counted(tmp_path):
    names = "2024-01-09_23.jpg", "2024-01-10_00.jpg", "2024-01-10_01.jpg"
    assert listed(tmp_path, *names) == list(enumerate(names))


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["notes.txt"], "no images"),
        (["in1.png", "in01.jpg"], "same frame"),
        (["in1.png", "in2.png", "gt1.png", "gt2.png"], "two series"),
    ],
)
def test_an_ambiguous_folder_names_the_cause(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        listed(tmp_path, *names)


@pytest.mark.parametrize("name", ["a.png", "é ü.PNG", "a.bmp", "a.tif", "a.ppm", "a.webp"])
def test_what_is_written_is_read_back(tmp_path, name):
    write_image(tmp_path / "new" / name, NOISE)
    assert np.array_equal(read_image(tmp_path / "new" / name), NOISE)


def test_alpha_grey_and_16_bits_become_8_bit_bgr(tmp_path):
    write_image(tmp_path / "alpha.png", cv2.cvtColor(NOISE, cv2.COLOR_BGR2BGRA))
    write_image(tmp_path / "deep.png", NOISE.astype(np.uint16) * 257)
    write_image(tmp_path / "grey.png", NOISE[..., 0])
    assert np.array_equal(read_image(tmp_path / "alpha.png"), NOISE)
    assert np.array_equal(read_image(tmp_path / "deep.png"), NOISE)
    assert np.array_equal(read_image(tmp_path / "grey.png"), NOISE[..., [0, 0, 0]])


def test_a_photograph_is_turned_upright(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(NOISE).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").shape == (60, 40, 3)


def with_palette(colour):
    image = PIL.Image.fromarray(SHAPE)
    image.putpalette([0, 0, 0, *colour])
    return image


@pytest.mark.parametrize(
    "image",
    [
        *map(PIL.Image.fromarray, [SHAPE * 255, SHAPE, SHAPE > 0, np.dstack([SHAPE * 255] * 3)]),
        *(PIL.Image.fromarray(SHAPE.astype(np.uint16) * top) for top in (1, 255, 65535)),
        PIL.Image.fromarray(np.dstack([SHAPE * 255] * 3 + [np.full_like(SHAPE, 255)])),
        with_palette([255, 255, 255]),
        with_palette([0, 0, 255]),
    ],
)
def test_a_mask_is_the_same_however_it_was_saved(tmp_path, image):
    image.save(tmp_path / "mask.png")
    assert np.array_equal(read_levels(tmp_path / "mask.png"), SHAPE * 255)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")  # pytest sets aside the module's own filter
@pytest.mark.parametrize("read", [read_image, read_levels])
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif", ".ppm"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.6])
def test_a_cut_off_image_gets_one_error_and_no_other_output(tmp_path, capfd, read, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    write_image(path, NOISE)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"cut\."):
        read(path)
    assert capfd.readouterr().err == ""


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 9000 9000 255\n")
    with pytest.raises(InputError, match="larger than the limit"):
        read_image(tmp_path / "huge.ppm")
