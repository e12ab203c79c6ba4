"""What training measured of a model's sensors and errors."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from vrflow.pipeline.error_bound import BoundFit

_BEYOND_SCORES = 3.0  # times the mean error of a forecast


class Calibration(msgspec.Struct, frozen=True):
    """Measured on training and validation data. Each list has one entry per channel."""

    low: list[float]
    high: list[float]
    spread: list[float]
    misfit: list[float]  # the most that a sound channel differs from the model, per unit of network error
    bound: BoundFit

    def __post_init__(self) -> None:
        if not len(self.low) == len(self.high) == len(self.spread) == len(self.misfit):
            raise ValueError("its calibration's lists differ in length")


class Rating(NamedTuple):
    """How far a model may be trusted, where its validation says."""

    unexplained: float | None = None  # the share of the flow's fluctuation that the sensors missed
    validated_error: float | None = None  # the largest error bound that has been tried against the truth

    @classmethod
    def of(cls, validation: Mapping[str, Any], fit: BoundFit) -> "Rating":
        """An adapted model is no longer the one whose share was measured, and has errors on its own rig."""
        adaptations = validation.get("adaptations", [])
        gains = [each["gain"] for each in adaptations if each.get("gain")]
        errors = [gain["after_at_horizon"] or gain["after"] for gain in gains]
        scored = max([validation.get("mean_absolute_error_at_horizon", 0.0), *errors])
        unexplained = None if adaptations else validation.get("unexplained")
        return cls(unexplained, max(fit.largest, _BEYOND_SCORES * scored) or None)
