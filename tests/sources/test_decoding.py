from types import SimpleNamespace

from sbistream.sources.decoding import CHRONIC, Decoder


def damage(*pictures):
    """For pictures written as `K` (a keyframe), `P`, and the same in lower case when corrupt."""
    context = SimpleNamespace(
        decode=lambda code: [SimpleNamespace(is_corrupt=code.islower(), key_frame=code in "Kk")]
    )
    decoder = Decoder(context)
    return [damaged for code in pictures for _, damaged in decoder.decode(code)]


def test_damage_lasts_until_a_clean_keyframe():
    assert damage(*"KPpPkPKP") == [False, False, True, True, True, True, False, False]


def test_a_camera_whose_every_keyframe_is_flagged_is_trusted_in_the_end():
    assert damage(*"kP" * CHRONIC, *"Kp") == [True] * CHRONIC + [False] * (CHRONIC + 1) + [True]
