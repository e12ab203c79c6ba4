"""What is counted and found in an attempt. It is stored, so a new field needs a default."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from vrflow.protocol.layers import Vector
from vrflow.scenes.deicing.scenario import Scenario

Ending = Literal["finished", "time limit", "reset", "server stopped", "interrupted"]


class Tally(msgspec.Struct):
    """One trainee's work, or the whole crew's."""

    name: str
    litres: float = 0.0
    on_wing_litres: float = 0.0  # on any of the parts that are to be treated
    in_band_litres: float = 0.0  # of those, from within the stand-off band
    litre_metres: float = 0.0  # of those, times their distance
    no_spray_litres: float = 0.0
    no_spray_hits: int = 0
    aftward_litres: float = 0.0  # of those on the wing, that ran towards the trailing edge
    inboard_moves: int = 0  # from one fresh bay to the next
    outboard_moves: int = 0
    type_i_litres: float = 0.0
    lean_litres: float = 0.0  # of those, with too little glycol for the air
    rich_litres: float = 0.0
    near_misses: int = 0  # of the basket
    collisions: int = 0

    @property
    def on_target(self) -> float:
        return self.on_wing_litres / self.litres if self.litres else 0.0

    @property
    def stand_off(self) -> float:
        """The mean, in metres."""
        return self.litre_metres / self.on_wing_litres if self.on_wing_litres else 0.0


class Report(msgspec.Struct, frozen=True):
    """What the flight deck is told of the last application."""

    fluid: str
    concentration: float  # per cent
    start: float  # seconds since midnight

    def __str__(self) -> str:
        return f"{self.fluid}, {self.concentration:g}%, begun at {time_of_day(self.start)}"


class Findings(msgspec.Struct, frozen=True):
    """The state of the aircraft and of the procedure, which is the whole crew's. Shares are of the area."""

    clear_ice_m2: float = 0.0
    unlike: float = 0.0  # the most by which a part has had less of a fluid than its twin
    neglected: str = ""  # that part
    checked: float = 0.0  # the share of the bays
    covered: float = 0.0  # by Type IV
    late: float = 0.0
    buried_m2: float = 0.0
    report: Report | None = None
    due: Report | None = None  # what it should say; none while nothing has been applied


class Fault(msgspec.Struct, frozen=True):
    seconds: float
    wall: float  # its position in a recording
    text: str  # what `who` did, or else a whole sentence
    who: str = ""
    position: Vector | None = None


class Card(msgspec.Struct, frozen=True):
    tally: Tally
    marks: dict[str, float]  # 0 to 1, by the keys of the scenario's weights
    score: float  # 0 to 100


class Result(msgspec.Struct, frozen=True):
    scenario: Scenario
    ending: Ending | None  # none while it runs
    passed: bool
    seconds: float
    ice_left_m2: dict[str, float]
    cleared: float  # the share of the area that is free of ice
    heat_sprayed_mj: float  # above the air's temperature
    heat_absorbed_mj: float  # by the ice
    crew: Card
    trainees: list[Card]
    notes: list[tuple[float, str]]
    timeline: list[tuple[float, float]]  # each second: the share of the area still iced, and litres so far
    cut_short: bool = False  # it had not passed, but ended by no choice or fault of the crew's
    weather_changed: bool = False  # some of it ran in other weather than the scenario's
    stalled_seconds: float = 0.0  # for which it was paused because the server had stalled
    findings: Findings = Findings()
    faults: list[Fault] = []

    @property
    def verdict(self) -> str:
        return "pass" if self.passed else "unfinished" if self.cut_short else "fail"

    @property
    def outcome(self) -> str:
        return self.verdict if self.ending == "finished" else f"{self.verdict} ({self.ending})"

    @property
    def title(self) -> str:
        """Only attempts that can be compared have the same."""
        remarks: list[str] = [self.scenario.mode] * (self.scenario.mode != "practice")
        remarks += ["weather changed"] * self.weather_changed
        return self.scenario.title + (f" ({', '.join(remarks)})" if remarks else "")


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def time_of_day(seconds: float) -> str:
    return f"{int(seconds) // 3600:02}:{int(seconds) // 60 % 60:02}"


def renamed_notes(notes: list[tuple[float, str]], names: Mapping[str, str]) -> list[tuple[float, str]]:
    """A note about someone begins with their name."""
    longest_first = sorted(names, key=len, reverse=True)

    def renamed(text: str) -> str:
        old = next((name for name in longest_first if text.startswith(f"{name} ")), "")
        return names.get(old, "") + text.removeprefix(old)

    return [(t, renamed(text)) for t, text in notes]


def renamed_faults(faults: list[Fault], names: Mapping[str, str]) -> list[Fault]:
    return [msgspec.structs.replace(fault, who=names.get(fault.who, fault.who)) for fault in faults]


def crew_tally(tallies: list[Tally]) -> Tally:
    rows = [msgspec.structs.astuple(tally)[1:] for tally in tallies]
    return Tally("Crew", *map(sum, zip(*rows, strict=True)))
