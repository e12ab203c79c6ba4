"""The scene as clients are told of it: its layers, colours and viewpoints."""

from msgspec.structs import replace

from vrflow.protocol import layers
from vrflow.protocol.layers import ACTORS, Layer, Mesh, Panel, Scale, View, Viewpoint
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.aircraft import meshes
from vrflow.scenes.deicing.aircraft.shape import LEFT_WING, PARTS
from vrflow.scenes.deicing.aircraft.skin import Section
from vrflow.scenes.deicing.job.trainee import NOZZLE, WAND
from vrflow.scenes.deicing.records import Record
from vrflow.scenes.deicing.scenario import Scenario
from vrflow.scenes.logic import FLOW

SPRAY, TOUCH, RUN_OFF, DEBRIS, SIGNS = "spray", "touch", "run-off", "debris", "signs"
STATUS, DROPLET, CAPTION = "status", "droplet", "caption"
OWN_DEBRIEF, TIMELINE, DEBRIEFS = "own-debrief", "timeline", "debriefs"

COLORMAPS = look.COLORMAPS | {
    "ice": ["#e9f6ff", "#b5dffc", "#74bff3", "#3e9be8"],
    "thermal": ["#1b1464d8", "#7a1fa2d8", "#e0433cd8", "#fca50ae0", "#fcffa4e8"],
    "melt": [
        "#b9d9f7",
        "#e2f1ff",
        "#ffffff",
        "#4aa3f0",
        "#2f7fd8",
        "#39b6b0",
        "#9ad06a",
        "#f2d544",
        "#f59a2a",
        "#e8531c",
        "#b81d18",
    ],
}
_ONE_WING = Viewpoint(
    eye=(-4.0, 7.0, 11.2), target=(2.0, 2.6, 6.4), stand=(0.6, 2.0, 7.4), roam=8.0, background="#18222f"
)
_AIRCRAFT = replace(_ONE_WING, eye=(-13.0, 13.0, 19.0), target=(2.5, 2.5, 1.5), roam=25.0)


def viewpoint(scenario: Scenario) -> Viewpoint:
    """A user who has no basket stands ahead of the first part."""
    if scenario.parts == (LEFT_WING.name,):
        return _ONE_WING
    first = next(part for part in PARTS if part.name in scenario.parts)
    x, y, z, _ = first.station(0.65).tolist()
    (eye_x, eye_y, eye_z), (at_x, at_y, at_z) = _AIRCRAFT.eye, _AIRCRAFT.target
    eye, target = (eye_x, eye_y, first.side * eye_z), (at_x, at_y, first.side * at_z)
    return replace(_AIRCRAFT, eye=eye, target=target, stand=(x - 1.2, y - 0.7, z))


def aircraft(section: Section) -> list[Mesh]:
    return [*meshes.meshes(section, Scale("thermal", -20, 40, "Skin", "°C")), *look.airframe()]


def scenery(body: list[Mesh]) -> list[Layer]:
    return [
        *body,
        *look.layers(),
        look.spray(SPRAY, NOZZLE),
        layers.Emitter(id=RUN_OFF, label="Run-off", rate=40, life=0.8, size=0.016, drag=0.8),
        layers.Emitter(
            id=DEBRIS, label="Flying snow", rate=260, life=0.6, size=0.03, color="#f4f8ffe0", drag=2.0
        ),
        layers.Markers(id=SIGNS, label="Signs"),
    ]


def aids(scenario: Scenario, section: Section) -> list[Layer]:
    """The wands are an emitter of nothing, which shows the others' and lets a hand feel."""
    # The wind's grid lies at the station where the left wing has the section's own chord.
    root, tip, (front, height) = LEFT_WING.root[3], LEFT_WING.tip[3], section.naca.leading_edge
    x, y, z, _ = LEFT_WING.station((root - section.naca.chord) / (root - tip)).tolist()
    plane = layers.Plane((x - front, y - height, z))
    wind = layers.Tracers(
        id="wind", label="Wind", stream=FLOW, plane=plane, count=500, life=2.5, size=0.018, color="#d8e8ff70"
    )
    wands = layers.Emitter(id=TOUCH, label="Wands", tool=WAND, rate=0)
    return [*[wind] * scenario.coached, *[wands] * bool(scenario.procedure)]


def panels() -> list[Layer]:
    scales = {
        "temperature": Scale("melt", -20, 80, "Temperature", "K above melting"),
        "liquid": Scale("ice", 0, 1, "Liquid fraction"),
        "speed": Scale("viridis", 0, 1e-3, "Flow in the melt", "m/s"),
    }
    views = [
        View(label=scale.label, stream=DROPLET, quantity=name, scale=scale) for name, scale in scales.items()
    ]
    return [
        layers.Text(id=STATUS, label="De-icing", panel=Panel("top-left", (-0.75, 1.75, -1.2), 0.55)),
        layers.Text(
            id=OWN_DEBRIEF, label="Your debrief", roles=ACTORS, panel=Panel("top-right", (0, 1.7, -1.3), 0.8)
        ),
        layers.Plot(
            id=TIMELINE,
            label="Your attempt",
            roles=ACTORS,
            panel=Panel("bottom-left", (-1.15, 1.7, -0.75), 0.5),
            x_label="Time, s",
            y_label="%",
        ),
        layers.Slice(
            id=DROPLET, label="Droplet", views=views, panel=Panel("bottom-right", (0.75, 1.7, -1.2), 0.45)
        ),
        layers.Text(id=CAPTION, label="Close-up", panel=Panel("bottom-right", (0.75, 1.95, -1.2), 0.45)),
        layers.Table(id=DEBRIEFS, label="Debriefs", roles=("instructor",), columns=Record.HEADINGS),
    ]
