"""The default segmenter. docs/masks.md describes the method."""

from sbistream.segmenters.adaptive.segmenter import Adaptive

__all__ = ["Adaptive"]
