"""What a replay gave, and how it scores."""

from typing import Any

from sbistream.evaluation.pairing import MaskTally
from sbistream.evaluation.truth import BackgroundTruth, MaskTruth
from sbistream.export.sizes import source_background, source_mask
from sbistream.pipeline import Background, Masked, Output


class ReplaySummary:
    """Counts what a replay gives, and scores its masks or its backgrounds if there is a truth."""

    def __init__(self, truth: BackgroundTruth | MaskTruth | None) -> None:
        self._truth = truth if isinstance(truth, BackgroundTruth) else None
        self._tally = MaskTally(truth) if isinstance(truth, MaskTruth) else None
        self._backgrounds: list[dict[str, Any]] = []
        self._last_scores: dict[str, Any] = {}
        self._frames = self._events = 0

    def add(self, output: Output) -> None:
        if isinstance(output, Masked):
            self._frames += 1
            if self._tally:
                self._tally.add(output.frame.number, source_mask(output))
        elif isinstance(output, Background):
            if self._truth:
                self._last_scores = self._truth.score(source_background(output))
            place = {"id": output.id, "frame": output.frame.number, "time": round(output.frame.time, 6)}
            self._backgrounds.append(
                {**place, **self._last_scores, "diagnostics": output.estimate.diagnostics}
            )
        else:
            self._events += 1

    def result(self, part: bool, thinned: bool) -> dict[str, Any]:
        """`part` and `thinned` say that only some of the recording's frames were asked for."""
        scores = self._tally.scores(part, thinned) if self._tally else {}
        if self._truth:
            scores = {**self._last_scores, "derived": self._truth.derived}
        return {**scores, "frames": self._frames, "events": self._events, "backgrounds": self._backgrounds}
