"""Flows that a scene makes up, by taking its own forecasts for its next readings.

They stand in for the training data, which a scene does not hold.
"""

import dataclasses

import numpy as np
from msgspec.structs import replace

from vrflow.adaptation.correction import Examples
from vrflow.data.scene_file import SceneFile
from vrflow.errors import SceneError
from vrflow.fields import VELOCITY_QUANTITIES, channel_at
from vrflow.models.adapted import ModalModel
from vrflow.pipeline.pipeline import Pipeline
from vrflow.protocol.timeline import interpolate

_FLOWS, _SETTLING, _KEPT = 24, 12, 24  # the last two in frames
_WINDS = (0.3, 1.7)  # times the middle of the readings' ranges
_STIRRING = 0.3  # of a channel's spread
_MOST_OUT_OF_RANGE = 0.1


def imagine(scene: SceneFile, name: str, model: ModalModel) -> Examples:
    """`model` is the scene's model of that name."""
    spec = scene.model(name)
    plain = replace(spec, layout=tuple(channel_at(c.name, c.position, c.quantity) for c in spec.layout))
    pipeline = Pipeline(dataclasses.replace(scene, models={name: plain}), device="cpu")
    low, high, spread = (np.array(spec.network["calibration"][key]) for key in ("low", "high", "spread"))
    moving = np.array([channel.quantity in VELOCITY_QUANTITIES for channel in spec.layout])
    timing, random, windows = spec.timing, np.random.default_rng(0), []
    step = min(timing.frame_spacing, timing.horizon or timing.frame_spacing)
    settling = round((timing.history + _SETTLING * timing.frame_spacing) / step)
    for wind in np.linspace(*_WINDS, _FLOWS):
        pipeline.reset()
        readings = (low + high) / 2 + _STIRRING * spread * random.standard_normal(len(low))
        readings = np.clip(np.where(moving, wind * readings, readings), low, high)
        for count in range(settling + _KEPT):
            pipeline.ingest(count * step, readings)
            if not (estimate := pipeline.estimate()):
                break
            if count >= settling and ((readings < low) | (readings > high)).mean() <= _MOST_OUT_OF_RANGE:
                windows.append(pipeline.read_window()[1])
            following = interpolate(estimate.knot_times, estimate.coefficients, (count + 1) * step)[1]
            readings = following @ model.reading_weight.numpy() + model.reading_bias.numpy()
    if len(windows) < 2 * _KEPT:
        raise SceneError(
            f"the forecasts of the scene {scene.name} run away when it feeds on them, so it cannot tell what "
            "other sensors would read; train it again with those sensors"
        )
    return Examples.of(model, np.zeros(len(windows)), np.array(windows))
