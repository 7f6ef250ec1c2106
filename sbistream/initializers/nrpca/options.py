"""What the initializer and `certify` can be told."""

from typing import Literal

from pydantic import Field

from sbistream.strict import Strict

SolverName = Literal["medians", "sgd"]
MOST_SHIFT = 1e6


class NrpcaOptions(Strict):
    shift: float = Field(5000.0, ge=1, le=MOST_SHIFT)
    """Added to every grey level. A large shift brings κ near 1, and makes v an offset more than a gain."""
    threshold: float = Field(20.0, ge=0, lt=255)
    """Grey levels above which a residual is foreground. Smaller ones are noise."""
    solver: SolverName = "medians"
    """`medians` alternates weighted medians. `sgd` is the paper's solver."""
    square: Literal["repeat", "rescale"] = "repeat"
    """How frames come to equal pixels. `rescale` reduces the picture first, and certifies the small one."""
