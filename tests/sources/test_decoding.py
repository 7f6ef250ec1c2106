from types import SimpleNamespace

import av
import cv2

from sbistream.sources.decoding import CHRONIC, Decoder, detached
from tests.rig.cameras import street, write_clip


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


def test_detached_packets_decode_after_their_container_has_closed(tmp_path):
    pictures = street(8)
    with av.open(str(write_clip(tmp_path / "clip.mp4", pictures))) as container:
        decoder, packets = (
            Decoder(container.streams.video[0].codec_context),
            list(map(detached, container.demux())),
        )
    decoded = [picture for packet in packets for picture, _ in decoder.decode(packet)]
    assert [round(picture.time * 12.5) for picture in decoded] == list(range(8))
    assert cv2.PSNR(decoded[-1].to_ndarray(format="bgr24"), pictures[-1]) > 25
