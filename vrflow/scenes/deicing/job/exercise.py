"""Running attempts: turns uneven ticks and time-stamped poses into fixed steps."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vrflow.models.forecaster import Forecaster
from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.scenes.deicing.aircraft.skin import Section, Skin
from vrflow.scenes.deicing.job.attempt import Attempt
from vrflow.scenes.deicing.job.boom import BERTHS, Boom
from vrflow.scenes.deicing.job.trainee import WAND, Choices, Nozzle, Trainee
from vrflow.scenes.deicing.physics.spray import PATTERNS, Air
from vrflow.scenes.deicing.physics.surface import SLICES, STEP
from vrflow.scenes.deicing.scenario import Gusts, Scenario
from vrflow.scenes.logic import Moment, Person, Setup

# The most steps in one tick, times a wing's droplets: over half a second's on the shipped wing. A server that
# falls further behind, and by over two frames, lets the attempt's clock run slow, so that the stream moves.
_CATCH_UP = 520_000
_LONGEST_MOVE = 0.2  # s of a basket's travel in one go, which is too short to pass through a wing
_ABSENT_KEPT = 1000
_STALL = 1.0  # wall seconds between two ticks
_SETTLE = 0.5  # s after a stall, by when the links that it broke have ended
_WAIT = 30.0  # s, at most, for one of the crew to come back

Phase = Literal["ready", "running", "paused", "ended"]


@dataclass(frozen=True)
class _Stall:
    began: float
    ended: float
    crew: dict[str, bool]  # those who were there, and whether each had a tool in hand


class Exercise:
    """`droplets` is the number on one wing."""

    def __init__(
        self, section: Section, droplets: int, network: Forecaster, scenario: Scenario, setup: Setup
    ) -> None:
        self._section, self._droplets, self._network = section, droplets, network
        self.air = Air(section, setup.model.grid)
        self._catch_up = max(STEP * max(2, _CATCH_UP // droplets), 2 * setup.frame_seconds)
        self.trainees: dict[str, Trainee] = {}
        self._absent: dict[str, Trainee] = {}  # longest gone first
        self.stale = True
        self.wind = (scenario.weather.wind, scenario.weather.span_wind)
        self.t = self._stepped_to = 0.0  # on the clock of `Moment.t`
        self._utc, self._longest_tick = math.inf, max(_STALL, 3 * setup.frame_seconds)
        self._crew: dict[str, bool] = {}  # at the last tick, as in a `_Stall`
        self._warm_up()
        self.begin(scenario)

    def _warm_up(self) -> None:
        """Compile or load every kernel now, which takes too long for a tick."""
        attempt = self._new_attempt(Scenario(title="Warm-up"))
        above = self._section.point(0, 0.5, 0.5) + np.array([0, 1, 0])
        nozzle = Nozzle(above, np.array([0.0, -1.0, 0.0]), 1.0, PATTERNS["Cone"])
        attempt.spray("", "", nozzle, attempt.fluid(Choices()), self.air)
        for _ in range(SLICES):
            attempt.step()
        Boom(0, 0, 1.0).step(np.ones(3), STEP)

    def _new_attempt(self, scenario: Scenario) -> Attempt:
        return Attempt(Skin(self._section, self._droplets, scenario.parts), self._network, scenario)

    def begin(self, scenario: Scenario) -> None:
        self.attempt, self._gusts = self._new_attempt(scenario), Gusts(scenario.seed)
        self.phase: Phase = "ready"
        self.stall: _Stall | None = None  # the one that the attempt is held for
        self._link_notes: list[str] = []
        everyone = self.trainees | self._absent
        for trainee in everyone.values():
            trainee.finished_at, trainee.held_over, trainee.boom = None, trainee.pulling, None
            trainee.choices = self._first_choices(trainee.choices.pattern)
        for key in self.trainees:
            self._seat(key)

    def _first_choices(self, pattern: str = Choices.pattern) -> Choices:
        scenario = self.attempt.scenario
        hour, minute = divmod(scenario.time_of_day(0) // 60, 60)
        mix = 5.0 * round(20 * scenario.fluid.glycol)
        return Choices(pattern, mix=mix, report_hour=float(hour), report_minute=float(minute))

    def _seat(self, key: str) -> None:
        """A trainee's truck starts at the part that has the fewest."""
        trainee = self.trainees[key]
        trainee.must_ride = self.attempt.scenario.boom and not trainee.instructs
        if trainee.must_ride and not trainee.boom:
            trucks = Counter(each.boom.station for each in self.trainees.values() if each.boom)
            self.send_truck(key, min(self.attempt.surface.skin.parts, key=trucks.__getitem__))

    def send_truck(self, key: str, station: int) -> None:
        """To an index in PARTS. One who has no truck finds one there."""
        trainee = self.trainees[key]
        booms = (each.boom for each in self.trainees.values() if each.boom and each is not trainee)
        taken = Counter(boom.berth for boom in booms if boom.station == station)
        berth = min(range(BERTHS), key=taken.__getitem__)
        if not trainee.boom:
            trainee.boom = Boom(station, berth, self.attempt.scenario.marking.clearance_m)
        elif trainee.boom.station != station:
            trainee.boom.send(station, berth)
            if self.phase == "running":
                self.attempt.log.note(f"{trainee.name} sent the truck to the {PARTS[station].name}")

    def join(self, person: Person) -> None:
        """One who comes back finds their controls and their truck as they left them, but for the trigger."""
        earlier = [self._absent.pop(key) for key in (person.id, *person.formerly) if key in self._absent]
        trainee = self.trainees[person.id] = Trainee(
            person.name, person.role == "instructor", self._first_choices()
        )
        if earlier:
            was = earlier[0]
            trainee.choices, trainee.boom, trainee.finished_at = was.choices, was.boom, was.finished_at
        self._seat(person.id)
        self.attempt.credit(person.id, person.name, person.formerly)
        self._note_link(person, "came back")

    def leave(self, person: Person) -> None:
        if trainee := self.trainees.pop(person.id, None):
            self._absent[person.id], trainee.left_at = trainee, self.t
            self._note_link(person, "lost the link")
        if len(self._absent) > _ABSENT_KEPT:
            del self._absent[next(iter(self._absent))]

    def _note_link(self, person: Person, what: str) -> None:
        # It is noted at the next tick, which knows whether the server's own stall was the cause.
        if person.id in self.attempt.tallies and self.phase != "ended":
            self._link_notes.append(f"{person.name} {what}")

    def run(self, since: float | None = None) -> None:
        """Start or resume, from the last tick or from a later time."""
        for trainee in (self.trainees | self._absent).values():
            if trainee.boom and self.phase == "ready":
                trainee.boom.forget_mishaps()
        self.phase, self._stepped_to = "running", max(self._stepped_to, since or 0.0)
        self.end_stall()

    @property
    def live(self) -> bool:
        return self.phase == "running" and not (self.stale or self.stall or self.called_clean)

    @property
    def out_of_time(self) -> bool:
        attempt = self.attempt
        return attempt.seconds >= attempt.scenario.time_limit_s

    @property
    def called_clean(self) -> bool:
        """Whether one of the crew has pressed Finish, and so have all of them who are there."""
        crew = self.attempt.tallies
        there = [self.trainees[key].finished for key in crew if key in self.trainees]
        return all(there) and any(
            there or (self._absent[key].finished for key in crew if key in self._absent)
        )

    @property
    def all_finished(self) -> bool:
        """It is called clean, and nobody who may only be reloading has yet to agree."""
        gone = (self._absent[key] for key in self.attempt.tallies if key in self._absent)
        agreed = (each.finished or self.t - each.left_at > _WAIT for each in gone)
        return self.phase == "running" and not self.stall and self.called_clean and all(agreed)

    def end_stall(self) -> None:
        if stall := self.stall:
            self.stall, paused = None, self.t - stall.began
            self.attempt.stalled_seconds += paused
            self.attempt.log.note(
                f"The server stalled for {stall.ended - stall.began:.0f} s. "
                f"The attempt was paused for {paused:.0f} s, until its crew could see again"
            )

    def _watch_for_stalls(self, moment: Moment, stale: bool) -> None:
        stalled = moment.utc - self._utc > self._longest_tick and moment.t - self.t > self._catch_up
        if stalled and self.phase == "running":
            earlier = self.stall or _Stall(self.t, self.t, self._crew)
            self.stall = _Stall(earlier.began, moment.t, earlier.crew)
        self.t, self._utc = moment.t, moment.utc
        crew = {key: self.trainees[key] for key in self.attempt.tallies if key in self.trainees}
        self._crew = {key: trainee.hand is not None for key, trainee in crew.items()}
        notes, self._link_notes = self._link_notes, []
        if stall := self.stall:
            settled = stall.ended + _SETTLE
            back = (
                key in crew and (crew[key].posed_at > settled or not held) for key, held in stall.crew.items()
            )
            if self.t > stall.ended + _WAIT or (self.t > settled and not stale and all(back)):
                self.end_stall()
                self._stepped_to = self.t
            return
        for text in notes:
            self.attempt.log.note(text)
        if stale != self.stale and self.phase == "running":
            text = (
                "The wind readings stopped, and so did the clock" if stale else "The wind readings came back"
            )
            self.attempt.log.note(text, "flow")

    def advance(self, moment: Moment) -> None:
        """Take the steps that are due."""
        attempt, stale = self.attempt, moment.stale or moment.flow is None
        self._watch_for_stalls(moment, stale)
        self.stale = stale
        if self.phase != "ended":
            attempt.log.wall = moment.wall
        if moment.flow and any(trainee.hand or trainee.hands for trainee in self.trainees.values()):
            self.air.velocity = moment.flow.fields
        if not self.live:
            self._idle(moment)
            return
        self._stepped_to = max(self._stepped_to, moment.t - self._catch_up)
        # The allowance keeps rounding from moving a step or a pose to the next tick.
        while self._stepped_to + STEP <= moment.t + 1e-6 and not self.out_of_time:
            self._stepped_to += STEP
            self._blow(attempt.seconds)
            for key, trainee in self.trainees.items():
                self._work(key, trainee)
            attempt.step()

    def _idle(self, moment: Moment) -> None:
        """Before and after an attempt the trucks move, and nothing is marked."""
        self._stepped_to, between = moment.t, self.phase in ("ready", "ended")
        self._blow(moment.t if between else self.attempt.seconds)
        for trainee in self.trainees.values():
            trainee.catch_up(moment.t)
            trainee.feel = ""
            if trainee.boom and between:
                trainee.boom.step(trainee.drive, min(moment.dt, _LONGEST_MOVE))

    def _work(self, key: str, trainee: Trainee) -> None:
        attempt, before = self.attempt, trainee.hand
        trainee.catch_up(self._stepped_to + 1e-6)
        if (boom := trainee.boom) and (mishap := boom.step(trainee.drive, STEP)):
            attempt.mishap(key, trainee.name, mishap, boom.basket)
        if not (trainee.hand and trainee.hand.trigger > 0):
            trainee.feel = ""
            return
        trainee.work_on(self._stepped_to)
        if nozzle := trainee.nozzle:
            trainee.feel = ""
            attempt.spray(key, trainee.name, nozzle, attempt.fluid(trainee.choices), self.air)
        elif trainee.hand is not before and (tip := trainee.tip(WAND)) is not None:
            trainee.feel = attempt.touch(key, trainee.name, tip)

    def _blow(self, t: float) -> None:
        self.wind = self._gusts.winds(self.attempt.weather, t)
        self.air.span_wind = self.wind[1]
