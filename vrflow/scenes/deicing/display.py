"""Turns the exercise into layer data. Each kind has its own rate, and they take different ticks."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from vrflow.protocol.layers import floats
from vrflow.protocol.updates import Curve, Curves, Hidden, Mark, Marks, Source, Sources, Words
from vrflow.scenes.deicing import layout
from vrflow.scenes.deicing.advice import clock, own_debrief, verdict_line
from vrflow.scenes.deicing.aircraft import meshes as aircraft
from vrflow.scenes.deicing.attempt import Nozzle
from vrflow.scenes.deicing.closeup import CloseUp, pointed_at
from vrflow.scenes.deicing.exercise import Exercise, Trainee
from vrflow.scenes.deicing.particles import IceParticles, RunOff
from vrflow.scenes.deicing.scoring import Card, Result
from vrflow.scenes.deicing.surface import TRACE
from vrflow.scenes.deicing.wing import ENGINE_RADIUS, INLET, ROOT_Z, SPAN, Wing, station
from vrflow.scenes.geometry import vector
from vrflow.scenes.logic import Coefficients, Columns, Shown

Addressed = Iterator[tuple[Shown, str | None]]

_PERIOD = 0.1  # s, of everything but the nozzles, which go three times as often
_SLOTS = 9
_TIP = station(ROOT_Z + SPAN)
_WIND_VANE = (_TIP[0] + 2.5, _TIP[1] + 0.3, ROOT_Z + SPAN - 1.5)
_NO_SPRAY_SIGN = Mark(
    position=(INLET[0], INLET[1] - ENGINE_RADIUS - 0.1, INLET[2] + 0.3),
    size=0.05,
    color="#ff6b5e",
    label="No spray",
)
_NO_DEBRIEF = (
    Words(layer=layout.OWN_DEBRIEF, text=""),
    Curves(layer=layout.TIMELINE, x_range=(0, 1), y_range=(0, 1), curves=[]),
)


class Display:
    def __init__(self, exercise: Exercise, wing: Wing, close_up: CloseUp) -> None:
        self._exercise, self._wing, self._close_up = exercise, wing, close_up
        self._ice, self._run_off = IceParticles(wing), RunOff(wing)
        rows, columns = wing.shape
        row = (aircraft.SKIN_OUT * rows).astype(int).clip(0, rows - 1)
        self._skin_patches = (
            row * columns + (aircraft.SKIN_AFT * columns).astype(int).clip(0, columns - 1)
        ).ravel()
        self._slot = -1
        self._shown: dict[str, tuple] = {}  # the attempt and step that a layer was last drawn from
        self._watched: dict[str, int | None] = {}
        self._debriefs: dict[str, tuple[Words, Curves]] = {}  # by trainee, until the next attempt starts
        self.instructors: set[str] = set()  # their ids
        self.scores: dict[str, object] = {}

    def note_step(self) -> None:
        self._run_off.collect(self._exercise.attempt.surface)

    def debrief(self, cards: dict[str, Card], result: Result) -> None:
        iced, litres = np.transpose(result.timeline)
        curves = [
            Curve(label="Wing iced", color="#74bff3", y=floats(100 * iced)),
            Curve(
                label="Fluid, of par",
                color="#ffb057",
                y=floats(100 * litres / result.scenario.marking.par_litres),
            ),
        ]
        top = max(100.0, 100 * float(litres[-1]) / result.scenario.marking.par_litres)
        plot = replace(_NO_DEBRIEF[1], x_range=(0, max(len(iced) - 1, 1)), y_range=(0, top), curves=curves)
        self._debriefs = {
            key: (Words(layer=layout.OWN_DEBRIEF, text=own_debrief(card, result)), plot)
            for key, card in cards.items()
        }

    def updates(self, t: float) -> Addressed:
        slot = math.floor(t / _PERIOD * _SLOTS)
        due = {passed % _SLOTS for passed in range(max(self._slot + 1, slot - _SLOTS + 1), slot + 1)}
        self._slot, surface = slot, self._exercise.attempt.surface
        if due & {0, 3, 6}:
            named = self._nozzles()
            yield replace(named, sources=[replace(each, label="") for each in named.sources]), None
            yield from ((named, instructor) for instructor in self.instructors)
        if 1 in due and self._is_new("ice"):
            yield self._ice.columns(surface), None
        if 2 in due and self._is_new("skin"):
            yield (
                Columns(
                    aircraft.SKIN, {"value": surface.patches["skin"][self._skin_patches]}, {"value": 0.5}
                ),
                None,
            )
        if 4 in due and (self._exercise.live or self._run_off.active):
            along, across = self._exercise.wind
            spill = surface.spilled / _PERIOD * self._exercise.live
            yield self._run_off.advance(_PERIOD, self._ice.places, spill, np.array([along, 0, across])), None
        if 5 in due:
            yield from self._close_ups()
        if 7 in due:
            yield from self._panels()
        if 8 in due:
            yield self._signs(), None

    def _is_new(self, layer: str) -> bool:
        state = self._exercise.attempt, self._exercise.attempt.steps
        old, self._shown[layer] = self._shown.get(layer), state
        return old != state

    def _nozzles(self) -> Sources:
        sources = [
            self._source(key, trainee.name, trainee.nozzle)
            for key, trainee in self._exercise.trainees.items()
            if trainee.nozzle
        ]
        return Sources(layer=layout.SPRAY, sources=sources, wind=(0.0, 0.0, round(self._exercise.wind[1], 1)))

    def _source(self, key: str, name: str, nozzle: Nozzle) -> Source:
        position, direction, trigger, pattern = nozzle
        distances = np.sort(self._exercise.air.carry(position, direction, pattern, 0).distance)
        return Source(
            client=key,
            label=name,
            position=vector(position),
            direction=vector(direction),
            trigger=trigger * self._exercise.live,
            angle=pattern.half_angle,
            speed=pattern.speed,
            reach=round(float(distances[len(distances) // 2]) + 0.1, 2),
        )

    def _signs(self) -> Marks:
        along, across = (round(speed, 1) for speed in self._exercise.wind)
        label = f"Wind {math.hypot(along, across):.0f} m/s"
        vane = Mark(
            position=_WIND_VANE,
            size=0.05,
            color="#d8e8ff",
            label=label,
            arrow=(0.15 * along, 0.0, 0.15 * across),
        )
        return Marks(layer=layout.SIGNS, marks=[vane, _NO_SPRAY_SIGN])

    def _close_ups(self) -> Addressed:
        exercise, surface = self._exercise, self._exercise.attempt.surface
        watched, self._watched = self._watched, {}
        for key, trainee in exercise.trainees.items():
            patch = watched.get(key)
            # Stay with a droplet that is melting under the spray until it has gone.
            following = (
                patch is not None and surface.awake[patch] and trainee.nozzle and trainee.nozzle.trigger > 0
            )
            if not following or surface.patches["load"][patch] < TRACE:
                patch = pointed_at(surface, exercise.air, trainee.nozzle) if trainee.nozzle else None
            self._watched[key], caption = patch, ""
            if patch is not None:
                now = surface.patches[patch]
                caption = (
                    f"Droplet {2000 * surface.radius[patch]:.1f} mm across, {now['liquid']:.0%} liquid\n"
                    f"Ice {now['load']:.2f} kg/m², skin {now['skin']:.0f} °C"
                )
                knots = np.tile(self._close_up.coefficients(surface, patch), (4, 1))
                yield Coefficients(layout.DROPLET, knots, _PERIOD), key
            yield Hidden(layers=[] if caption else [layout.DROPLET]), key
            yield Words(layer=layout.CAPTION, text=caption), key

    def _panels(self) -> Addressed:
        exercise, result = self._exercise, self._exercise.attempt.result()
        cards = dict(zip(exercise.attempt.tallies, result.trainees, strict=True))
        yield Words(layer=layout.STATUS, text=self._status(result, None)), None
        if exercise.phase == "running":
            self._debriefs = {}
        for key, trainee in exercise.trainees.items():
            yield from ((part, key) for part in self._debriefs.get(key, _NO_DEBRIEF))
            text = self._status(result, key)
            if card := cards.get(key):
                tally = card.tally
                text += (
                    f"\nYou: {tally.litres:.0f} L, {tally.on_target:.0%} on target, "
                    f"from {tally.stand_off:.1f} m"
                    f"\nNo-spray hits: {tally.no_spray_hits}" + self._closing_line(trainee, card.score)
                )
            yield Words(layer=layout.STATUS, text=text), key
        self.scores = {
            key: f"{card.score:g} {result.verdict}" if result.ending else f"{card.score:.0f} so far"
            for key, card in cards.items()
        }

    def _closing_line(self, trainee: Trainee, score: float) -> str:
        if self._exercise.phase == "ended":
            return f"\nYour score: {score:g}"
        return "\nWaiting for the others to finish." if trainee.finished else ""

    def _status(self, result: Result, reader: str | None) -> str:
        exercise, scenario = self._exercise, result.scenario
        left, litres = sum(result.ice_left_m2.values()), result.crew.tally.litres
        limit, fluid = clock(scenario.time_limit_s), "Crew's fluid" if len(result.trainees) > 1 else "Fluid"
        progress = f"{clock(result.seconds)} of {limit}   Ice left {left:.2f} m²\n{fluid} {litres:.0f} L"
        if exercise.phase == "ended":
            lines = [verdict_line(result), progress]
            if result.passed and result.ending == "time limit":
                lines.append("Time ran out.")
            if reader in self.instructors or (reader and not self.instructors):
                lines.append("Press Reset for a new wing.")
        elif exercise.stall:
            lines = ["The server stalled. The clock is stopped until the crew is back at work.", progress]
        elif exercise.stale:
            lines = ["No wind readings: the clock and the spray are stopped.", progress]
        elif exercise.phase == "ready":
            advice = "Wait for the instructor to start." if self.instructors else "Spray to start."
            lines = [
                scenario.brief,
                f"Time limit {limit}. " + ("Press Start." if reader in self.instructors else advice),
            ]
        elif exercise.phase == "running" and exercise.called_clean:
            lines = [progress, "The clock is stopped, in case a crew mate who lost the link comes back."]
        else:
            lines = [
                progress,
                "Paused." if exercise.phase == "paused" else "Press Finish when the wing is clean.",
            ]
        return "\n".join([result.title, *lines])
