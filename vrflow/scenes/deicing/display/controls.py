"""The controls that a scenario offers. Those that are a trainee's own have the names of their `Choices`."""

import typing

from vrflow.protocol.layers import Button, Choice, Control, Pointer, Slider
from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.scenes.deicing.job.trainee import NOZZLE, WAND
from vrflow.scenes.deicing.physics.fluids import FLUIDS, MIXES
from vrflow.scenes.deicing.physics.spray import PATTERNS
from vrflow.scenes.deicing.scenario import Mode, Scenario, Weather

TRUCK, REPORT, FINISH = "truck", "report", "finish"
SCENARIO, MODE, THERMAL, START, PAUSE, RESET = "scenario", "mode", "thermal", "start", "pause", "reset"
NO_TRUCK, OFF, ON = "none", "off", "on"
STATIONS = [part.name for part in PARTS]
WEATHER = {
    "air_celsius": ("Air", "°C", 0.5),
    "wind": ("Wind", "m/s", 0.5),
    "span_wind": ("Span wind", "m/s", 0.5),
    "gustiness": ("Gustiness", "", 0.05),
    "drizzle_mm_per_hour": ("Drizzle", "mm/h", 0.5),
    "rain_mm_per_hour": ("Rain", "mm/h", 0.5),
    "snow_mm_per_hour": ("Snow", "mm/h", 0.5),
}


def describe(scenario: Scenario, titles: list[str], surfaces: list[str]) -> list[Control]:
    """`surfaces` are the layers that a mouse can point at."""
    nozzle = Pointer(
        id=NOZZLE,
        label="Nozzle",
        shape="nozzle",
        color="#f2c230",
        length=0.35,
        surfaces=surfaces,
        standoff=sum(scenario.marking.stand_off_m) / 2 if scenario.boom else 1.2,
        standoffs=(0.4, 5.0),
    )
    stations = [NO_TRUCK, *(name for name in STATIONS if name in scenario.parts)]
    return [
        nozzle,
        Choice(id="pattern", label="Spray", options=list(PATTERNS)),
        *[Choice(id=TRUCK, label="Truck", options=stations)] * scenario.boom,
        *(_procedure(surfaces, scenario.two_steps) if scenario.procedure else ()),
        Button(id=FINISH, label="Finish", group="Flight deck" if scenario.procedure else ""),
        Choice(id=SCENARIO, label="Scenario", group="Exercise", options=titles),
        Choice(id=MODE, label="Mode", group="Exercise", options=list(typing.get_args(Mode))),
        Choice(id=THERMAL, label="Thermal view", group="Exercise", options=[OFF, ON]),
        *(Button(id=name, label=name.capitalize(), group="Exercise") for name in (START, PAUSE, RESET)),
        *_weather(),
    ]


def _procedure(surfaces: list[str], two_steps: bool) -> list[Control]:
    group, fluids = "Flight deck", list(FLUIDS)
    return [
        Pointer(id=WAND, label="Tactile wand", color="#e8edf2", length=1.0, surfaces=surfaces),
        *[Choice(id="fluid", label="Fluid", options=fluids)] * two_steps,
        Slider(id="mix", label="Glycol in Type I", low=MIXES[0], high=MIXES[-1], step=MIXES.step, units="%"),
        Choice(id="report_fluid", label="Last fluid", group=group, options=fluids),
        Slider(
            id="report_concentration", label="Concentration", group=group, low=0, high=100, step=5, units="%"
        ),
        Slider(id="report_hour", label="Begun at, hour", group=group, low=0, high=23, step=1),
        Slider(id="report_minute", label="Begun at, minute", group=group, low=0, high=59, step=1),
        Button(id=REPORT, label="Report: check complete", group=group),
    ]


def _weather() -> list[Control]:
    hints = typing.get_type_hints(Weather, include_extras=True)
    limits = {name: hint.__metadata__[0] for name, hint in hints.items()}
    return [
        Slider(
            id=name,
            label=label,
            group="Weather",
            low=limits[name].ge,
            high=limits[name].le,
            step=step,
            units=units,
        )
        for name, (label, units, step) in WEATHER.items()
    ]
