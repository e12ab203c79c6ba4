"""The plain flow scene: a plane on a tilted table or a volume in the air, with its body and sensors."""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from vrflow.config import Settings, validate
from vrflow.fields import SPEED, VORTICITY, sensor_of_channel
from vrflow.pipeline.estimate import Health
from vrflow.protocol import layers
from vrflow.protocol.layers import ACTORS, Scale
from vrflow.protocol.updates import Mark, Marks
from vrflow.scenes import views
from vrflow.scenes.geometry import prism, solid_outlines, solid_skin, to_world, vector
from vrflow.scenes.logic import FLOW, Instruments, Moment, Person, Setup
from vrflow.scenes.pace import tracer_life
from vrflow.scenes.placing import place, usual_tilt
from vrflow.scenes.shared import SharedControls
from vrflow.solvers.bodies import Mesh, Naca, Positive, Section, Wing
from vrflow.solvers.bodies.mesh_file import MOST_TRIANGLES
from vrflow.solvers.settings import FlowSettings

INFLOW, ANGLE, SMOKE, CUT = "inflow", "angle", "smoke-wand", "cut"
_OUTLINE_POINTS = 180
# Shares of the top vorticity: the vortices' surface, the end of their colours, and where tracers gather
_VORTEX_SHARE, _SENSE_SHARE, _STIRRED_SHARE = 0.09, 0.9, 0.5
_MOSTLY_FLUID = 0.75  # with less, a volume's mask is a duct, whose walls would hide the flow
_HEALTH_COLORS = {
    Health.GOOD: "#ffffff",
    Health.DEAD: "#ff3b30",
    Health.STUCK: "#ff9500",
    Health.SPIKING: "#ff2dd4",
}
_OFF_COLOR = "#59616e"


class FlowOptions(Settings, frozen=True):
    size: Positive = 1.2  # world metres along the grid's longest side
    tilt_degrees: Annotated[float, Meta(ge=0, le=90)] | None = None  # 0 is a table, 90 a wall
    top_speed: Positive | None = None  # m/s at the end of the colour bar
    top_vorticity: Positive | None = None  # 1/s
    vortex_level: Positive | None = None  # 1/s, the swirl on the surface of a volume's vortices
    body: Mesh | None = None  # shown in place of the tunnel's body or the mask
    instruments: bool | None = None  # by default only in this plain scene, as they may give a task away
    viscosity: Positive | None = None  # dynamic, in Pa s, unless the scene has a tunnel that says


class FlowScene(SharedControls):
    Options = FlowOptions
    options: FlowOptions
    body_height = 0.05  # of a tunnel's body on a plane, as a share of the size

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        table, grid = setup.scene.settings.get("tunnel"), setup.model.grid
        self.tunnel = validate(table, FlowSettings, "the scene's tunnel") if table else None
        self.sensor_of_channel, self.axes = sensor_of_channel(setup.model.layout), len(grid.axes)
        self._marked: object = None
        self.colormaps |= views.COLORMAPS
        self.magnification = self.options.size / max(grid.sides)
        tilt = usual_tilt(setup.model) if self.options.tilt_degrees is None else self.options.tilt_degrees
        self.plane, self.viewpoint = place(grid, self.options.size, tilt)
        self._describe()
        if type(self) is FlowScene if self.options.instruments is None else self.options.instruments:
            of_tunnel = self.tunnel.viscosity * self.tunnel.density if self.tunnel else 0.0
            self.instruments = Instruments("field", self.options.viscosity or of_tunnel)
        body = self.tunnel.body if self.tunnel else None
        self._pitch = body.angle_degrees if isinstance(body, Naca | Wing) else None
        if setup.steerable and self.tunnel:
            self._add_wind_controls(self.tunnel)

    def control(self, person: Person, control: str, value: float | str | None) -> None:
        if control in (INFLOW, ANGLE) and control in self.shared and isinstance(value, float):
            self.share(control, value)
            speed, angle = self.shared[INFLOW], self.shared.get(ANGLE)
            assert isinstance(speed, float)
            self.wind = speed, angle - (self._pitch or 0.0) if isinstance(angle, float) else 0.0

    def tick(self, moment: Moment) -> None:
        fresh = moment.flow and not moment.stale
        health = moment.flow.estimate.health.tobytes() if moment.flow and fresh else None
        if (state := (health, frozenset(self.switched_off))) != self._marked:
            self._marked = state
            self.show(Marks(layer="sensors", marks=self._sensor_marks(*state)))

    def add_smoke(self, life: float) -> None:
        """A wand, whose smoke lasts `life` scene seconds."""
        self.layers.append(
            layers.Tracers(
                id="smoke",
                label="Smoke",
                roles=ACTORS,
                stream=FLOW,
                plane=self.plane,
                tool=SMOKE,
                count=3000,
                life=life,
                size=self.options.size / 200,
                color="#ffffffd0",
            )
        )
        self.add_tool(SMOKE, "Smoke wand", "#e8eef4")

    def add_tool(self, tool: str, label: str, color: str) -> None:
        """A pointer, which a mouse holds on the slice."""
        self.controls.append(
            layers.Pointer(id=tool, label=label, group="Tools", color=color, surfaces=["field"])
        )

    def _add_wind_controls(self, tunnel: FlowSettings) -> None:
        wind, pitch = tunnel.inflow, self._pitch or 0.0
        self.controls.append(
            layers.Slider(id=INFLOW, label="Inflow", low=wind.low, high=wind.high, units="m/s")
        )
        self.share(INFLOW, wind.speed)
        if turn := wind.max_angle_degrees:
            label = "Wind angle" if self._pitch is None else "Angle of attack"
            self.controls.append(
                layers.Slider(id=ANGLE, label=label, low=pitch - turn, high=pitch + turn, units="°")
            )
            self.share(ANGLE, pitch)

    def _describe(self) -> None:
        scales = views.scales_of(self.setup.model, self.options.top_speed, self.options.top_vorticity)
        volume = self.axes == 3
        offered = views.views_of(scales, self.setup.truth)
        cut, tool = (layers.Cut(vector(self.setup.model.grid.middle)), CUT) if volume else (layers.Cut(), "")
        self.layers.append(
            layers.Slice(id="field", label="Flow", views=offered, plane=self.plane, cut=cut, tool=tool)
        )
        if len(self.setup.model.velocity) >= self.axes:
            self._add_motion(scales[SPEED], scales[VORTICITY])
        if volume:
            self.add_tool(CUT, "Cutting plane", "#7ee0a0")
        self.layers += [*self._body(), layers.Markers(id="sensors", label="Sensors")]

    def _add_motion(self, speed: Scale, vorticity: Scale) -> None:
        crossing, played = max(self.setup.model.grid.sides) / speed.high, self.setup.suited_speed
        life = tracer_life(crossing, played) if played else crossing
        tracers = layers.Tracers(id="tracers", label="Tracers", stream=FLOW, plane=self.plane, life=life)
        if self.axes == 2:
            self.layers.append(tracers)
            return
        level = self.options.vortex_level or _VORTEX_SHARE * vorticity.high
        sense, stirred = _SENSE_SHARE * vorticity.high, _STIRRED_SHARE * vorticity.high
        streaks = Scale(views.STREAKS, 0.0, speed.high)
        ribbons = {"trail": 0.45 * crossing, "size": self.options.size / 480, "color": "#ffffffc0"}
        self.layers += [
            replace(tracers, count=800, gather=0.85, level=stirred, scale=streaks, **ribbons),
            layers.Vortices(
                id="vortices",
                label="Vortices",
                stream=FLOW,
                plane=self.plane,
                level=level,
                scale=Scale(views.TWO_SENSES, -sense, sense),
            ),
        ]
        self.add_smoke(2 * crossing)

    def _body(self) -> list[layers.Mesh]:
        grid, size = self.setup.model.grid, self.options.size
        body = self.options.body or (self.tunnel.body if self.tunnel else None)
        if isinstance(body, Section):
            outline = body.outline()
            outline = outline[:: math.ceil(len(outline) / _OUTLINE_POINTS)]
            vertices, triangles = prism(self.plane, [outline], self.body_height * size)
        elif body or (self.axes == 3 and _MOSTLY_FLUID < grid.mask.mean() < 1):
            surface = (body.surface() if body else solid_skin(grid)).simplified(MOST_TRIANGLES)
            vertices, triangles = to_world(self.plane, surface.vertices), surface.facets
        elif self.axes == 2 and not grid.mask.all():
            vertices, triangles = prism(self.plane, solid_outlines(grid), 0.005 * size)
        else:
            return []
        color = "#b0b8c0" if self.axes == 2 else "#66758c"  # on which white ribbons show
        packed = layers.floats(vertices), layers.indices(triangles)
        return [layers.Mesh(id="body", label="Body", vertices=packed[0], triangles=packed[1], color=color)]

    def _sensor_marks(self, health: bytes | None, off: frozenset[int]) -> list[Mark]:
        marks, layout = [], self.setup.model.layout
        for sensor in range(self.sensor_of_channel.max() + 1):
            channels = np.flatnonzero(self.sensor_of_channel == sensor).tolist()
            worst = max(channels, key=lambda channel: health[channel] if health else 0)
            color, label = _OFF_COLOR, ""
            if health and not off.issuperset(channels):
                state = Health(health[worst])
                color, label = (
                    _HEALTH_COLORS[state],
                    f"{layout[worst].name} {state.name.lower()}" if state else "",
                )
            position = to_world(self.plane, layout[worst].position[: self.axes], 0.002 * (self.axes == 2))
            marks.append(
                Mark(
                    position=vector(position),
                    size=self.options.size / (100 if self.axes == 2 else 160),
                    color=color,
                    label=label,
                )
            )
        return marks


LOGIC = FlowScene
