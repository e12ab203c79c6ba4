"""The scene as clients are told of it: its layers, controls, colours and viewpoint."""

import typing

from vrflow.protocol import layers
from vrflow.protocol.layers import ACTORS, Control, Layer, Panel, Plane, Scale, View, Viewpoint
from vrflow.scenes.deicing.aircraft import meshes as aircraft
from vrflow.scenes.deicing.particles import ICE, RUN_OFF
from vrflow.scenes.deicing.records import Record
from vrflow.scenes.deicing.scenario import Weather
from vrflow.scenes.deicing.spray import PATTERNS
from vrflow.scenes.deicing.wing import ROOT_CHORD, ROOT_Z, SPAN, TIP_CHORD, Wing, station
from vrflow.scenes.logic import FLOW

NOZZLE, PATTERN, FINISH = "nozzle", "pattern", "finish"
SCENARIO, START, PAUSE, RESET = "scenario", "start", "pause", "reset"
SPRAY, SIGNS, STATUS, DROPLET, CAPTION, DEBRIEFS = (
    "spray",
    "signs",
    "status",
    "droplet",
    "caption",
    "debriefs",
)
OWN_DEBRIEF, TIMELINE = "own-debrief", "timeline"
WEATHER = {
    "air_celsius": ("Air", "°C", 0.5),
    "wind": ("Wind", "m/s", 0.5),
    "span_wind": ("Span wind", "m/s", 0.5),
    "gustiness": ("Gustiness", "", 0.05),
    "drizzle_mm_per_hour": ("Drizzle", "mm/h", 0.5),
}

VIEWPOINT = Viewpoint(
    eye=(-4.3, 7.9, 11.3), target=(1.9, 2.5, 6.3), stand=(0.6, 2.0, 7.4), roam=8.0, background="#18222f"
)
COLORMAPS = {
    "ice": ["#e9f6ff", "#b5dffc", "#74bff3", "#3e9be8"],
    "run-off": ["#58b4f8", "#ff9a2e"],
    "skin": ["#9db7d500", "#e0a86010", "#f0a04060", "#f88c28b0", "#f2591ce8", "#dc2f1aff"],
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


def section_plane(wing: Wing) -> Plane:
    """The wind's grid, at the station where the wing has the section's own chord."""
    z = ROOT_Z + SPAN * (ROOT_CHORD - wing.section.chord) / (ROOT_CHORD - TIP_CHORD)
    x, y, _ = station(z)
    return Plane((x - wing.section.leading_edge[0], y - wing.section.leading_edge[1], z))


def describe_layers(wing: Wing) -> list[Layer]:
    plane = section_plane(wing)
    scales = {
        "temperature": Scale("melt", -20, 80, "Temperature", "K above melting"),
        "liquid": Scale("ice", 0, 1, "Liquid fraction"),
        "speed": Scale("viridis", 0, 1e-3, "Flow in the melt", "m/s"),
    }
    views = [
        View(label=scale.label, stream=DROPLET, quantity=name, scale=scale) for name, scale in scales.items()
    ]
    return [
        *aircraft.meshes(wing, Scale("skin", -10, 40, "Skin", "°C")),
        layers.Particles(id=ICE, label="Ice", scale=Scale("ice")),
        layers.Particles(id=RUN_OFF, label="Run-off", scale=Scale("run-off")),
        layers.Tracers(
            id="wind",
            label="Wind",
            stream=FLOW,
            plane=plane,
            count=500,
            life=2.5,
            size=0.018,
            color="#d8e8ff70",
        ),
        layers.Emitter(
            id=SPRAY,
            label="Spray",
            tool=NOZZLE,
            rate=9000,
            life=0.8,
            size=0.022,
            color="#ffb057c0",
            drag=1 / PATTERNS["Cone"].drag_time,
            stream=FLOW,
            plane=plane,
        ),
        layers.Markers(id=SIGNS, label="Signs"),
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
        layers.Table(
            id=DEBRIEFS,
            label="Debriefs",
            roles=("instructor",),
            columns=Record.HEADINGS,
        ),
    ]


def describe_controls(titles: list[str]) -> list[Control]:
    limits = {
        name: hint.__metadata__[0]
        for name, hint in typing.get_type_hints(Weather, include_extras=True).items()
    }
    return [
        layers.Pointer(
            id=NOZZLE,
            label="Nozzle",
            shape="nozzle",
            color="#f2c230",
            length=0.35,
            surfaces=aircraft.TARGETS,
            standoff=1.2,
        ),
        layers.Choice(id=PATTERN, label="Spray", options=list(PATTERNS)),
        layers.Button(id=FINISH, label="Finish"),
        layers.Choice(id=SCENARIO, label="Scenario", group="Exercise", options=titles),
        *(
            layers.Button(id=name, label=name.capitalize(), group="Exercise")
            for name in (START, PAUSE, RESET)
        ),
        *(
            layers.Slider(
                id=name,
                label=label,
                group="Weather",
                low=limits[name].ge,
                high=limits[name].le,
                step=step,
                units=units,
            )
            for name, (label, units, step) in WEATHER.items()
        ),
    ]
