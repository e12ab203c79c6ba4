"""What the instruments add to a scene: their streams, layers and controls."""

import math
from itertools import product

import numpy as np
from msgspec.structs import replace

from vrflow.data.flow_space import FlowSpace
from vrflow.fields import AXES
from vrflow.instruments import force, names
from vrflow.instruments.figures import duration_unit, length_unit, number, round_step
from vrflow.instruments.keeping import Statistic
from vrflow.instruments.quantities import Quantities
from vrflow.protocol import layers
from vrflow.protocol.colormaps import COLORMAPS
from vrflow.protocol.layers import WATCHERS, Panel
from vrflow.protocol.updates import Mark, Marks
from vrflow.scenes.geometry import along_world, to_world, vector
from vrflow.scenes.kept import Kept
from vrflow.scenes.logic import Logic
from vrflow.server.instruments.maps import Maps

Point = tuple[float, ...]  # in the grid's metres

SHOWN: dict[str, Statistic] = {"Instant": "now", "Mean": "mean", "RMS": "rms", "Likely error": "error"}
STREAMS: dict[Statistic, str] = {
    statistic: names.PREFIX + statistic for statistic in ("mean", "rms", "error")
}
PROBES_PANEL, TRUST_PANEL, FORCE_PANEL = "Probes", "Trust", "Force"
KEEPS = {
    names.DATASET: "Dataset",
    names.PROBES: "Probes",
    names.PICTURE: "Picture",
    names.COEFFICIENTS: "Coefficients",
}
PROBE_COLORS = ("#ffd040", "#5ac8fa", "#ff7ab8", "#7be08a")
WHITE, LINE_COLOR, SCATTER_COLORS = "#e8eef4", "#ff9f43", "inferno"

_USUAL_KNOTS = 500
_ANY = 1e30
_AXIS_COLOR, _TICKS = "#8a96a6", 10


class Offer:
    """It adds itself to `logic`, for the slice that `logic.instruments` names."""

    def __init__(self, logic: Logic, space: FlowSpace, kept: Kept) -> None:
        assert logic.instruments
        slices = {layer.id: layer for layer in logic.layers if isinstance(layer, layers.Slice)}
        self.slice, self.viscosity = slices[logic.instruments.layer], logic.instruments.viscosity
        self.space, self.quantities, self.pressure = space, Quantities(space), force.pressure_of(space)
        self.spacing, self.longest = kept.spacing, kept.seconds
        self.usual_length = float(f"{_USUAL_KNOTS * kept.spacing:.2g}")
        self.edges = np.reshape(space.grid.extent, (-1, 2))
        self.side = max(space.grid.sides)  # in the grid's metres
        # Where a typed probe starts, and a picture is cut if there is none.
        self.start: Point = space.grid.middle if space.grid.z is None else self.slice.cut.through
        self.size = self.side * math.hypot(*self.slice.plane.x)  # in the world's
        self.length_unit, self.metres = length_unit(space.grid)
        self.time_unit, self.seconds = duration_unit(self.usual_length)
        slow = self.seconds > 1
        self.frequency_unit, self.hertz = (f"1/{self.time_unit}", 1 / self.seconds) if slow else ("Hz", 1.0)
        self.colormaps = COLORMAPS | logic.colormaps
        logic.colormaps[SCATTER_COLORS] = self.colormaps[SCATTER_COLORS]
        scales = {view.quantity: view.scale for view in reversed(self.slice.views) if not view.minus}
        self.maps = Maps(self.quantities, scales)
        logic.streams |= {name: self.maps.stream(statistic) for statistic, name in STREAMS.items()}
        logic.layers += self._layers()
        logic.controls += [replace(control, roles=WATCHERS) for control in self._controls()]
        logic.show(self._axes())

    def mark(self, place: Point, size: float, color: str, label: str = "") -> Mark:
        """`size` is a share of the picture's."""
        position = vector(to_world(self.slice.plane, place, 0.002 * self.size * (len(place) == 2)))
        return Mark(position=position, size=size * self.size, color=color, label=label)

    def arrow(self, start: Point, end: Point, size: float, color: str, label: str = "") -> Mark:
        along = along_world(self.slice.plane, np.subtract(end, start))
        return replace(self.mark(start, size, color, label), arrow=vector(along))

    def _axes(self) -> Marks:
        """Rulers from the corner that is lowest, nearest and furthest left, where they hide least.

        A label stands to the right of its mark, so the ticks on the left are as long as one.
        """
        corners, marks = np.array(list(product(*self.edges))), []
        corner = corners[(to_world(self.slice.plane, corners) @ (-1, -1, 1)).argmax()]
        away = np.diag(np.sign(corner - self.space.grid.middle))
        for axis, (low, high) in enumerate(self.edges):
            step = round_step(min(self.side / _TICKS, (high - low) / 2))
            outwards = self.side * (0.075 * away[0] if axis else 0.025 * away[1])
            for tick in step * np.arange(math.ceil(low / step), math.floor(high / step) + 1):
                end = np.where(np.arange(len(corner)) == axis, tick, corner)
                label = f"{number(tick / self.metres, step / self.metres)} {self.length_unit}"
                marks.append(self.arrow(tuple(end + outwards), tuple(end), 0.005, _AXIS_COLOR, label))
        return Marks(layer=names.AXES, marks=marks)

    def _layers(self) -> list[layers.Layer]:
        return [
            layers.Markers(id=names.AXES, label="Axes"),
            layers.Markers(id=names.MARKS, label="Probes"),
            layers.Text(
                id=names.READOUT, label="Measurements", panel=Panel("top-left", (-0.7, 1.6, -1.0), 0.6)
            ),
            layers.Plot(
                id=names.HISTORY,
                label="History",
                panel=Panel("top-right", (0.7, 1.45, -1.0)),
                x_label=f"{self.time_unit} from the time shown",
            ),
            layers.Plot(
                id=names.SPECTRUM,
                label="Spectrum",
                panel=Panel("top-right", (0.7, 1.85, -1.0)),
                x_label=self.frequency_unit,
                y_label="dB",
            ),
            layers.Plot(
                id=names.PROFILE,
                label="Profile",
                panel=Panel("top-right", (0, 1.85, -1.2)),
                x_label=f"{self.length_unit} along the line",
            ),
            layers.Table(id=names.FILES, label="Kept", columns=["", "What", "Stretch", "Size"]),
            layers.Table(
                id=names.CHANNELS,
                label="Sensors and model",
                columns=["Channel", "Reading", "Model", "RMS misfit", "RMS of reading"],
            ),
        ]

    def _controls(self) -> list[layers.Control]:
        def entry(
            name: str, label: str, group: str, units: str = "", low: float = -_ANY, high: float = _ANY
        ) -> layers.Number:
            return layers.Number(id=name, label=label, group=group, low=low, high=high, units=units)

        surfaces, unit = [self.slice.id], self.length_unit
        places = zip(names.PLACE, AXES, (self.edges / self.metres).tolist(), strict=False)
        tools = (
            (names.PROBE, "Probe", PROBE_COLORS[0]),
            (names.LINE, "Line", LINE_COLOR),
            (names.SENSOR, "Sensor", WHITE),
        )
        labels = [view.label for view in self.slice.views]
        panels = [PROBES_PANEL, TRUST_PANEL, *[FORCE_PANEL] * bool(self.pressure)]
        return [
            *(
                layers.Pointer(id=name, label=label, group="Tools", color=color, surfaces=surfaces)
                for name, label, color in tools
            ),
            layers.Choice(id=names.VIEW, label="Quantity", group="View", options=labels, layer=self.slice.id),
            layers.Choice(id=names.SHOW, label="Map", group="View", options=list(SHOWN)),
            layers.Choice(id=names.PANEL, label="Panel", group="View", options=panels),
            *(entry(name, axis, "Probe", unit, *ends) for name, axis, ends in places),
            layers.Button(id=names.CLEAR, label="Clear probes and line", group="Probe"),
            entry(names.LOW, "From", "Colours"),
            entry(names.HIGH, "To", "Colours"),
            layers.Button(id=names.FIT, label="Fit", group="Colours"),
            layers.Button(id=names.RESET, label="Reset", group="Colours"),
            entry(names.LENGTH, "Length", "Stretch", "s", low=0.0),
            entry(names.START, "Start", "Stretch", "s"),
            layers.Button(id=names.FOLLOW, label="End at the time shown", group="Stretch"),
            *(layers.Button(id=name, label=label, group="Keep") for name, label in KEEPS.items()),
        ]
