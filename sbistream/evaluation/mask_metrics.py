"""The seven metrics of changedetection.net (CDnet)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sbistream.arrays import Mask, Plane

STATIC, SHADOW, OUTSIDE, UNKNOWN, OBJECT = LABELS = (0, 50, 85, 170, 255)
"""Shadow counts as background. Outside and unknown are not scored."""


class Confusion(NamedTuple):
    """Counts of pixels."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0

    @classmethod
    def of(cls, mask: Mask, labels: Plane) -> "Confusion":
        found, objects, empty = mask > 0, labels == OBJECT, labels <= SHADOW
        tp, fp, positives, negatives = (
            int(np.count_nonzero(pixels)) for pixels in (found & objects, found & empty, objects, empty)
        )
        return cls(tp, fp, positives - tp, negatives - fp)

    @classmethod
    def total(cls, parts: Iterable["Confusion"]) -> "Confusion":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def f_measure(self) -> float | None:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def scores(self) -> dict[str, float | None]:
        """`pwc` is in percent and the rest in 0..1. A ratio with nothing to divide by is None."""
        tp, fp, fn, tn = self
        return {
            "recall": _ratio(tp, tp + fn),
            "specificity": _ratio(tn, tn + fp),
            "fpr": _ratio(fp, fp + tn),
            "fnr": _ratio(fn, tp + fn),
            "pwc": _ratio(100 * (fp + fn), sum(self)),
            "precision": _ratio(tp, tp + fp),
            "f_measure": self.f_measure,
        }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
