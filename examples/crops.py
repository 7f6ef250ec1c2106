"""Saves a picture of each moving thing: `python crops.py FOLDER [ENDPOINT] [COUNT]`."""

import sys
from pathlib import Path

from PIL import Image

import sbistream


def crops(endpoint):
    frames = {}
    for message in sbistream.subscribe(endpoint, kinds=["frame", "mask"]):
        if message.kind == "frame":
            frames[message.camera] = message
        elif (frame := frames.get(message.camera)) and frame.frame == message.frame:
            scale = message.header["size"][0] / message.header["source_size"][0]
            for region in message.regions:
                x, y, width, height = (round(value * scale) for value in region["box"])
                yield Image.fromarray(frame.array[y : y + height, x : x + width, ::-1])


def main(folder, endpoint="tcp://127.0.0.1:5555", count="100"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, crop in zip(range(int(count)), crops(endpoint), strict=False):
        crop.save(Path(folder) / f"{number:04d}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
