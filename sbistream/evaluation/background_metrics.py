"""The eight metrics of the SBI benchmark, with the conventions that reproduce its Table II."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image, Plane

ERROR_THRESHOLD = 20
"""An error pixel's luminance is off by strictly more than this."""
PEAK = 255
PSNR_OF_EQUALS = 99.0
SCALE_EXPONENTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
SSIM_SIGMA = 1.5
SSIM_WINDOW = 11
C1, C2 = (0.01 * PEAK) ** 2, (0.03 * PEAK) ** 2
CQM_LUMA_WEIGHT = 0.9449

Floats = NDArray[np.float64]


def score_background(estimate: Image, truth: Image) -> dict[str, float]:
    """The metrics of two BGR images of one size. Shares are in 0..1."""
    ours, theirs = luminance(estimate), luminance(truth)
    difference = cv2.absdiff(ours, theirs)
    errors = (difference > ERROR_THRESHOLD).view(np.uint8)
    # Erosion takes what lies outside the image as set, and so does the benchmark.
    clustered = cv2.erode(errors, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    eps, ceps = int(np.count_nonzero(errors)), int(np.count_nonzero(clustered))
    luma, saturated_luma, u, v = map(_psnr, _cqm_bands(estimate), _cqm_bands(truth))
    chroma = (1 - CQM_LUMA_WEIGHT) * (u + v) / 2
    return {
        "age": float(difference.mean()),
        "eps": eps,
        "peps": eps / errors.size,
        "ceps": ceps,
        "pceps": ceps / errors.size,
        "psnr": _psnr(ours, theirs),
        "ms_ssim": _ms_ssim(ours.astype(np.float64), theirs.astype(np.float64)),
        "cqm": CQM_LUMA_WEIGHT * luma + chroma,
        "cqm_saturated": CQM_LUMA_WEIGHT * saturated_luma + chroma,
    }


def luminance(image: Image) -> Plane:
    """Studio-range BT.601 luma, in whole numbers so that halves round up exactly."""
    blue, green, red = (channel.astype(np.int32) for channel in cv2.split(image))
    return np.asarray(16 + (65481 * red + 128553 * green + 24966 * blue + 127500) // 255000, np.uint8)


def _psnr(a: Plane, b: Plane) -> float:
    squared = cv2.norm(a, b, cv2.NORM_L2SQR)
    return 10 * math.log10(PEAK**2 * a.size / squared) if squared else PSNR_OF_EQUALS


def _cqm_bands(image: Image) -> list[Plane]:
    """Y, then Y as the paper's script has it, with its sum saturated at 8 bits, then U and V."""
    blue, green, red = cv2.split(image)
    total = 2 * green.astype(np.uint16) + red + blue
    bands = total // 4, (np.minimum(total, 255) + 2) // 4, cv2.subtract(red, green), cv2.subtract(blue, green)
    return [np.asarray(band, np.uint8) for band in bands]


def _ms_ssim(a: Floats, b: Floats) -> float:
    side = max(min(SSIM_WINDOW, min(a.shape) // 16), 1)  # still fits after four halvings
    # OpenCV's own Gaussian of an even side is too peaked, which shows in the fourth digit.
    window = np.exp(-((np.arange(side) - (side - 1) / 2) ** 2) / (2 * SSIM_SIGMA**2))
    window /= window.sum()

    def local_mean(plane: Floats) -> Floats:
        filtered = cv2.sepFilter2D(plane, -1, window, window, anchor=(0, 0))
        return np.asarray(filtered, np.float64)[: plane.shape[0] - side + 1, : plane.shape[1] - side + 1]

    result = 1.0
    for scale, exponent in enumerate(SCALE_EXPONENTS, 1):
        mean_a, mean_b = local_mean(a), local_mean(b)
        product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
        similarity = (2 * (local_mean(a * b) - product) + C2) / (local_mean(a * a + b * b) - squares + C2)
        if scale == len(SCALE_EXPONENTS):
            similarity *= (2 * product + C1) / (squares + C1)
        result *= max(float(similarity.mean()), 0) ** exponent  # a negative base has no real power
        a, b = _halved(a), _halved(b)
    return result


def _halved(plane: Floats) -> Floats:
    even = cv2.copyMakeBorder(plane, 0, plane.shape[0] % 2, 0, plane.shape[1] % 2, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.float64)
