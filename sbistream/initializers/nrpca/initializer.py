"""The `nrpca` initializer."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Mask
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate
from sbistream.initializers.nrpca.alternation import sample
from sbistream.initializers.nrpca.certificate import Certificate, note_thinning, to_levels
from sbistream.initializers.nrpca.medians import fit_frames, fit_pixels
from sbistream.initializers.nrpca.options import NrpcaOptions
from sbistream.initializers.nrpca.problem import WHITE, Fit, Problem, Vector
from sbistream.initializers.nrpca.solvers import solve
from sbistream.initializers.nrpca.window import Window, luminance
from sbistream.initializers.windowed import Windowed


class Nrpca(Windowed[NrpcaOptions]):
    """Non-negative rank-1 robust PCA of the window's luminance. Colour is then fitted with the same v."""

    Options = NrpcaOptions

    _last_u: Vector | None = None

    def estimate(self, frames: NDArray[np.uint8]) -> Estimate:
        options = self.options
        window = Window.of(luminance(frames)).squared(options)
        problem = Problem.whole(window.levels, options.shift)
        solution = solve(problem, options.solver, self._warm_start(problem))
        self._last_u = solution.fit.u
        certificate = Certificate.of(window, problem, solution, options)
        colour = fit_pixels(frames.reshape(len(frames), -1), options.shift, solution.fit.v, fraction_bits=0)
        return Estimate(
            to_levels(colour.u, options.shift).reshape(frames.shape[1:]),
            {"certificate": certificate.report, "illumination": colour.v.round(6).tolist()},
            {"certificate": certificate.map},
        )

    def snapshot(self) -> Callable[[], Estimate]:
        estimate_window = super().snapshot()

        def work() -> Estimate:
            estimate = estimate_window()
            note_thinning(estimate.diagnostics["certificate"], estimate.diagnostics["stride"])
            return estimate

        return work

    def mask(self, frame: Frame, estimate: Estimate) -> Mask:
        """The sparse term of the frame as one more column of X, with u held and its own v fitted."""
        shift = self.options.shift
        seen, scene = luminance(frame.bgr()), luminance(estimate.image)
        pixels = sample(seen.size)
        levels, u = seen.ravel()[pixels][None], scene.ravel()[pixels].astype(np.float64) + shift
        v = fit_frames(levels, shift, u, np.ones(len(pixels), np.bool_))
        relit = cv2.LUT(scene, to_levels((np.arange(WHITE + 1) + shift) * v, shift))
        sparse = cv2.threshold(cv2.absdiff(seen, relit), self.options.threshold, WHITE, cv2.THRESH_BINARY)[1]
        return np.asarray(sparse, np.uint8)

    def _warm_start(self, problem: Problem) -> Fit | None:
        """The last background. The frames have moved on since, so their v starts afresh."""
        u = self._last_u
        return None if u is None or len(u) != len(problem.inside) else Fit(u, np.ones(problem.frames))
