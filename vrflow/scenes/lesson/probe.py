"""A trainee's velocity probe: its arrow, its readout and the plot of its history."""

import math
from contextlib import suppress

import numpy as np

from vrflow.errors import InputError
from vrflow.fields import AXES, VELOCITY, Floats
from vrflow.protocol.layers import Plane, floats
from vrflow.protocol.updates import Curve, Curves, LayerData, Mark, Marks, Words
from vrflow.scenes.geometry import along_world, to_world, vector
from vrflow.scenes.lesson.wake import Wake
from vrflow.scenes.sampling import Flow

TIP, READOUT, PLOT = "probe-tip", "probe-readout", "probe-plot"
COLOR = "#ffd040"
_PLOT_POINTS = 120
_CURVE_COLORS = "#5ac8fa", "#ff9f43", "#7ee0a0"


def probe_displays(place: Floats, flow: Flow | None, wake: Wake, plane: Plane) -> list[LayerData]:
    """What a probe at `place`, in the grid's metres, shows now. `flow` is None while it is stale."""
    names, flat = VELOCITY[: len(place)], len(place) == 2
    size = (0.12 if flat else 0.06) * wake.length * math.hypot(*plane.x)
    position = vector(to_world(plane, place, size / 2 * flat))
    where = ", ".join(f"{axis} {1000 * along:.1f} mm" for axis, along in zip(AXES, place, strict=False))
    if flow is None:
        return [
            Marks(layer=TIP, marks=[Mark(position=position, size=size, color=COLOR)]),
            Words(layer=READOUT, text=f"{where}\nNo readings"),
            Curves(layer=PLOT, x_range=(0, 1), y_range=(0, 1), curves=[]),
        ]

    probe, wind = flow.model.probe(*place), max(wake.speed(), 1e-3)
    velocity, mean = flow.read(probe)[0, : len(names)], "u settling"
    with suppress(InputError):
        mean = _components(probe(wake.survey().mean)[0, : 1 if flat else 3])
    text = f"{where}\n{_components(velocity)}\nspeed {math.hypot(*velocity):.2f} m/s\nmean {mean}"
    # The free stream draws an arrow as long as the body.
    arrow = vector(along_world(plane, velocity) * wake.length / wind)

    count, history = wake.samples_watched(), wake.history
    stride = math.ceil(count / _PLOT_POINTS)
    series = np.full((count // stride, len(names)), np.nan)
    known = history.read(probe, len(series) * stride)[::-stride, 0][::-1, : len(names)]
    series[len(series) - len(known) :] = known
    reach = math.ceil(max(1.7 * wind, np.abs(known).max()))
    curves = [
        Curve(label=name, color=color, y=floats(values))
        for name, color, values in zip(names, _CURVE_COLORS, series.T, strict=False)
    ]
    times = (-1000 * (len(series) - 1) * stride * history.interval, 0.0)
    return [
        Marks(layer=TIP, marks=[Mark(position=position, size=size, color=COLOR, arrow=arrow)]),
        Words(layer=READOUT, text=text),
        Curves(layer=PLOT, x_range=times, y_range=(-reach, reach), curves=curves),
    ]


def _components(velocity: Floats) -> str:
    return ", ".join(f"{name} {value:+.2f}" for name, value in zip(VELOCITY, velocity, strict=False)) + " m/s"
