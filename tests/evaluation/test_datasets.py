import pytest

from sbistream.errors import InputError
from sbistream.evaluation.datasets import Sequence, find_sequences, result_background
from sbistream.evaluation.truth import background_truth_in


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


@pytest.mark.parametrize(
    ("frame", "truth"),
    [
        ("Park/PNG/Park_000000.png", "Park/GT_Park.png"),
        ("Park/PNG/Park_000000.png", "GT_Park.png"),
        ("Park/PNG/Park_000000.png", "Park/PNG/GT_Park.png"),
        ("Park/input/in0.jpg", "Park/GT/GT_Park.png"),
        ("Park/Input/in0.jpg", "Park/gt_PARK.PNG"),
        ("Park/input.mkv", "Park/DERIVED_Park.png"),
        ("Park/input.mkv", "Park/GT_its_old_name.png"),
        ("Park/0.png", "Park/GT_Park.png"),
    ],
)
def test_sbi_layouts(tmp_path, frame, truth):
    lay_out(tmp_path, frame, truth, "GT_Other.png", "README.txt", "docs/a.png", "__MACOSX/Park/input/._a.png")
    assert find_sequences(tmp_path) == [Sequence("Park", tmp_path / "Park")]
    assert background_truth_in(tmp_path / "Park") == tmp_path / truth


def test_an_official_truth_wins_and_two_are_refused(tmp_path):
    lay_out(tmp_path, "DERIVED_a.png", "GT_a.png")
    assert background_truth_in(tmp_path).name == "GT_a.png"
    with pytest.raises(InputError, match="two true backgrounds"):
        background_truth_in(lay_out(tmp_path, "GT_b.png"))


def test_masks_are_not_a_true_background(tmp_path):
    assert background_truth_in(lay_out(tmp_path, "GT/gt_0001.png", "input/in0001.png")) is None


def test_cdnet_with_categories_without_them_and_one_sequence(tmp_path):
    lay_out(
        tmp_path, "baseline/office/input/a.jpg", "baseline/lost/groundtruth/a.png", "ptz/zoom/input/a.jpg"
    )

    def names(folder):
        return [sequence.name for sequence in find_sequences(tmp_path / folder)]

    assert names(".") == ["baseline/lost", "baseline/office", "ptz/zoom"]
    assert names("baseline") == ["lost", "office"]
    assert names("ptz/zoom") == ["zoom"]


@pytest.mark.parametrize(
    "pattern", ["{}.png", "BC_{}.jpg", "{}_mine.png", "{}/background.png", "clutter/{}/RESULT_background.jpg"]
)
def test_another_tools_backgrounds_are_found_by_name(tmp_path, pattern):
    files = {"Foliage": "foliage", "PeopleAndFoliage": "People&Foliage", "HighwayII": "HighwayII"}
    lay_out(tmp_path, *map(pattern.format, files.values()), "GT_Foliage.png")
    for name, file in files.items():
        assert result_background(tmp_path, Sequence(name, tmp_path)) == tmp_path / pattern.format(file)
    with pytest.raises(InputError, match="no result for HighwayI"):
        result_background(tmp_path, Sequence("HighwayI", tmp_path))


def test_two_results_for_one_sequence_are_refused(tmp_path):
    with pytest.raises(InputError, match="both results"):
        result_background(lay_out(tmp_path, "a_Park.png", "b_Park.png"), Sequence("Park", tmp_path))
