"""The pipeline's outputs as messages. Nothing is encoded until the publisher asks."""

from typing import Any

import cv2
import numpy as np

from sbistream.frame import Frame
from sbistream.pipeline import Background, Happened, Masked, Output
from sbistream.wire.message import pack_mask
from sbistream.wire.publisher import Publisher

JPEG_QUALITY = 80


def png(picture: np.ndarray) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def frame_fields(frame: Frame) -> dict[str, Any]:
    return {
        "frame": frame.number,
        "timestamp": frame.timestamp,
        "pts": frame.pts,
        "size": frame.size,
        "source_size": frame.source_size,
    }


def mask_fields(masked: Masked) -> dict[str, Any]:
    return {
        "background": masked.background_id,
        "damaged": masked.frame.damaged,
        "regions": [{"box": box, "area": area, "centre": centre} for box, area, centre in masked.regions()],
    }


def event_fields(happened: Happened) -> dict[str, Any]:
    return {**happened.event.details, **frame_fields(happened.frame), "type": happened.event.type}


def publish(publisher: Publisher, output: Output) -> None:
    fields = frame_fields(output.frame)
    if isinstance(output, Masked):
        publisher.publish("frame", lambda: (fields, jpeg(output.frame.bgr())))
        publisher.publish("mask", lambda: (fields | mask_fields(output), pack_mask(output.mask)))
    elif isinstance(output, Background):
        image = output.estimate.image
        fields = {**output.estimate.diagnostics, **fields, "background": output.id}
        publisher.publish("background", lambda: (fields, png(image)))
    else:
        publisher.publish("event", lambda: (event_fields(output), b""))
