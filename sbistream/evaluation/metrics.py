"""How each metric is named, printed and ranked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Scores = Mapping[str, float | None]
"""Values by metric key. None is a ratio with nothing to divide by."""


class Metric(NamedTuple):
    key: str
    label: str
    form: str
    higher_is_better: bool

    def show(self, value: float | None) -> str:
        return "n/a" if value is None else self.form.format(value)


BACKGROUND_METRICS = (
    Metric("age", "AGE", "{:.4f}", False),
    Metric("eps", "EPs", "{:.0f}", False),
    Metric("peps", "pEPs", "{:.4%}", False),
    Metric("ceps", "CEPs", "{:.0f}", False),
    Metric("pceps", "pCEPs", "{:.4%}", False),
    Metric("ms_ssim", "MS-SSIM", "{:.4f}", True),
    Metric("psnr", "PSNR", "{:.4f}", True),
    Metric("cqm", "CQM", "{:.4f}", True),
)
SATURATED_CQM = Metric("cqm_saturated", "CQM sat.", "{:.4f}", True)
MASK_METRICS = (
    Metric("recall", "Recall", "{:.4f}", True),
    Metric("specificity", "Specificity", "{:.4f}", True),
    Metric("fpr", "FPR", "{:.4f}", False),
    Metric("fnr", "FNR", "{:.4f}", False),
    Metric("pwc", "PWC", "{:.4f}", False),
    Metric("precision", "Precision", "{:.4f}", True),
    Metric("f_measure", "F-measure", "{:.4f}", True),
)
METRICS = {"backgrounds": BACKGROUND_METRICS, "masks": MASK_METRICS}


def thinning(diagnostics: Mapping[str, Any]) -> str:
    """How a windowed initializer thinned its frames, in words, or nothing if it kept them all."""
    if diagnostics.get("stride", 1) == 1:
        return ""
    return "kept {frames} frames, one in {stride}, to stay within max_window_mb".format_map(diagnostics)


def describe(scores: Scores) -> str:
    """One line for each metric in `scores`."""
    present = [metric for metric in BACKGROUND_METRICS + MASK_METRICS if metric.key in scores]
    return "\n".join(f"{metric.label:<12}{metric.show(scores[metric.key]):>10}" for metric in present)
