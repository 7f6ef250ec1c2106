"""Pictures of a camera for HTTP, encoded when they are asked for and at no other time."""

import json
from base64 import b64encode

from sbistream.daemon.camera import CameraThread
from sbistream.daemon.messages import frame_fields, jpeg, mask_fields, png
from sbistream.daemon.report import Subject

THUMBNAIL_WIDTH = 400


def answer(camera: CameraThread, subject: Subject) -> bytes | None:
    """None if the camera has nothing of the kind yet."""
    frame, masked, background = camera.frame, camera.masked, camera.background
    if subject == "background.png" and background:
        return png(background.estimate.image)
    if subject == "certificate.png" and background and "certificate" in background.estimate.maps:
        return png(background.estimate.maps["certificate"])
    if subject == "thumbnail.jpg" and frame:
        return jpeg(frame.reduced(THUMBNAIL_WIDTH).bgr())
    if subject == "view" and frame:
        view = {}
        if masked and camera.report.status.state == "running":
            frame, view = masked.frame, mask_fields(masked) | {"mask": b64encode(png(masked.mask)).decode()}
        return json.dumps(
            view | frame_fields(frame) | {"picture": b64encode(jpeg(frame.bgr())).decode()}
        ).encode()
    return None
