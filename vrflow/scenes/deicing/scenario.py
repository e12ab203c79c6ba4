"""Scenario files: the weather, the ice, the job and how an attempt is marked."""

import math
import re
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from vrflow.assets import CONFIGS
from vrflow.config import Settings, load_config
from vrflow.scenes.deicing.aircraft.shape import LEFT_WING, PARTS

Mode = Literal["practice", "guided", "assessment"]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1000)]
Millimetres = Annotated[float, Meta(ge=0.8, le=2.5)]  # the sizes that the droplet model was trained on
Metres = Annotated[float, Meta(ge=0, le=20)]
Fall = Annotated[float, Meta(ge=0, le=20)]  # mm of water an hour
Flow = Annotated[float, Meta(ge=10, le=280)]  # litres a minute


def _check_order(key: str, pair: tuple[float, float]) -> None:
    if pair[0] > pair[1]:
        raise ValueError(f"{key} must be [least, most], but {pair[0]} is above {pair[1]}")


class Weather(Settings, frozen=True):
    air_celsius: Annotated[float, Meta(ge=-20, le=-1)] = -5.0
    wind: Annotated[float, Meta(ge=1, le=10)] = 2.0  # m/s, from the leading edge aft
    span_wind: Annotated[float, Meta(ge=-8, le=8)] = 0.0  # m/s, towards the left wing's tip
    gustiness: Annotated[float, Meta(ge=0, le=0.9)] = 0.1  # the largest swing, as a share of either wind
    drizzle_mm_per_hour: Fall = 0.0
    rain_mm_per_hour: Fall = 0.0
    snow_mm_per_hour: Fall = 0.0


class Ice(Settings, frozen=True):
    load_kg_m2: Annotated[float, Meta(ge=0.05, le=3)] = 0.4
    patchiness: Share = 0.3
    leading_edge_factor: Annotated[float, Meta(ge=0.2, le=5)] = 1.3
    engine_factor: Annotated[float, Meta(ge=0.2, le=5)] = 1.0  # on the wing above the engine
    radius_mm: tuple[Millimetres, Millimetres] = (0.8, 1.3)
    kind: Literal["frost", "frozen drizzle"] | None = None  # by default, the latter in drizzle or rain
    snow_kg_m2: Annotated[float, Meta(ge=0, le=10)] = 0.0  # on top of the ice
    clear_patches: Annotated[int, Meta(ge=0, le=8)] = 0  # of clear ice, on each wing
    clear_kg_m2: Annotated[float, Meta(ge=0.1, le=5)] = 1.5

    def __post_init__(self) -> None:
        _check_order("radius_mm", self.radius_mm)


class Fluid(Settings, frozen=True):
    celsius: Annotated[float, Meta(ge=0, le=85)] = 70.0
    glycol: Annotated[float, Meta(ge=0, le=0.6)] = 0.45  # by mass
    litres_per_minute: Flow = 50.0
    type_iv_litres_per_minute: Flow = 40.0


class Procedure(Settings, frozen=True):
    """With one, the crew chooses the mix, works in order, checks the surfaces and reports."""

    steps: Annotated[int, Meta(ge=1, le=2)] = 1
    second_step_s: Annotated[float, Meta(ge=1, le=3600)] = 180.0  # the longest wait for Type IV


class Weights(Settings, frozen=True):
    litres: Weight = 25.0
    time: Weight = 15.0
    on_target: Weight = 20.0
    stand_off: Weight = 20.0
    no_spray: Weight = 20.0
    clearance: Weight = 20.0
    both_sides: Weight = 20.0
    mix: Weight = 20.0
    order: Weight = 20.0
    check: Weight = 30.0
    report: Weight = 40.0
    coverage: Weight = 30.0
    second_step: Weight = 30.0
    on_ice: Weight = 40.0


class Marking(Settings, frozen=True):
    allowed_ice_m2: Annotated[float, Meta(ge=0, le=5)] = 0.02
    par_litres: Annotated[float, Meta(gt=0, le=10_000)] = 100.0
    par_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120.0
    par_on_target: Annotated[float, Meta(gt=0, le=1)] = 0.85
    stand_off_m: tuple[Metres, Metres] = (0.6, 1.8)
    no_spray_litres: Annotated[float, Meta(gt=0, le=1000)] = 2.0  # this much loses the whole mark
    clearance_m: Annotated[float, Meta(ge=0.1, le=1)] = 0.5  # between the basket and the aircraft
    weights: Weights = Weights()

    def __post_init__(self) -> None:
        _check_order("stand_off_m", self.stand_off_m)


class Scenario(Settings, frozen=True):
    title: Annotated[str, Meta(min_length=1, max_length=40)]
    brief: Annotated[str, Meta(max_length=200)] = ""
    seed: Annotated[int, Meta(ge=0, le=2**32)] = 0
    time_limit_s: Annotated[float, Meta(ge=5, le=3600)] = 600.0
    weather: Weather = Weather()
    ice: Ice = Ice()
    fluid: Fluid = Fluid()
    marking: Marking = Marking()
    mode: Mode = "practice"
    parts: Annotated[tuple[str, ...], Meta(min_length=1)] = (LEFT_WING.name,)  # those to be treated
    boom: bool = False
    night: bool = False
    clock: str = "06:40"  # the time of day at the start
    procedure: Procedure | None = None

    def __post_init__(self) -> None:
        names = [part.name for part in PARTS]
        if len(set(self.parts)) < len(self.parts) or not set(self.parts) <= set(names):
            raise ValueError(f"parts takes each of {names} at most once, but is {list(self.parts)}")
        if not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d", self.clock, re.ASCII):
            raise ValueError(f'clock must be a time of day such as "06:40", not {self.clock!r}')
        if not any(self.weights.values()):
            raise ValueError(f"at least one weight must be above zero, of {', '.join(self.weights)}")

    @property
    def coached(self) -> bool:
        return self.mode != "assessment"

    @property
    def ice_kind(self) -> str:
        wet = self.weather.drizzle_mm_per_hour or self.weather.rain_mm_per_hour
        return self.ice.kind or ("frozen drizzle" if wet else "frost")

    @property
    def two_steps(self) -> bool:
        return self.procedure is not None and self.procedure.steps == 2

    @property
    def longest_wait(self) -> float:
        """Seconds from Type I to Type IV."""
        return self.procedure.second_step_s if self.procedure and self.two_steps else math.inf

    @property
    def subject(self) -> str:
        return "aircraft" if len(self.parts) > 1 else self.parts[0].split()[-1]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Of indices in PARTS, left and right, where both are treated."""
        treated = [index for index, part in enumerate(PARTS) if part.name in self.parts]
        return [(index, index + 1) for index in treated if PARTS[index].side > 0 and index + 1 in treated]

    @property
    def weights(self) -> dict[str, float]:
        """Of the marks that this job has."""
        names = ["litres", "time", "on_target", "stand_off", "no_spray"]
        names += ["clearance"] * self.boom + ["both_sides"] * bool(self.pairs)
        names += ["mix", "order", "check", "report"] * bool(self.procedure)
        names += ["coverage", "second_step", "on_ice"] * self.two_steps
        return {name: getattr(self.marking.weights, name) for name in names}

    def time_of_day(self, seconds: float) -> float:
        """In seconds since midnight, so many seconds into the attempt."""
        hours, minutes = map(int, self.clock.split(":"))
        return (3600 * hours + 60 * minutes + seconds) % 86400


def shipped_scenarios() -> list[Scenario]:
    return [load_config(path, Scenario) for path in sorted((CONFIGS / "deicing").glob("*.toml"))]


class Gusts:
    """A seeded swing between -1 and 1, with periods of 3 to 20 seconds."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        self._rates = 2 * np.pi / np.geomspace(3, 20, 5) * rng.uniform(0.9, 1.1, 5)
        self._phases = rng.uniform(0, 2 * np.pi, 5)

    def winds(self, weather: Weather, t: float) -> tuple[float, float]:
        """The wind along the chord and along the span, in m/s."""
        factor = 1 + weather.gustiness * float(np.tanh(0.6 * np.sin(self._rates * t + self._phases).sum()))
        return weather.wind * factor, weather.span_wind * factor
