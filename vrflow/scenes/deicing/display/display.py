"""Turns the exercise into layer data. Each kind has its own rate, and they take different ticks."""

import math

import numpy as np
from msgspec.structs import replace

from vrflow.protocol.layers import Vector
from vrflow.protocol.updates import Sources
from vrflow.scenes.deicing import look
from vrflow.scenes.deicing.display import layout, plumes
from vrflow.scenes.deicing.display.closeup import CloseUp
from vrflow.scenes.deicing.display.coats import Coats
from vrflow.scenes.deicing.display.panels import Addressed, Panels
from vrflow.scenes.deicing.job.exercise import Exercise
from vrflow.scenes.deicing.job.trainee import WAND
from vrflow.scenes.geometry import vector

_PERIOD = 0.1  # s, of everything but tools and moving trucks, which go three times as often
_SLOTS = 9
_COAT_SLOTS = (1, 4, 2, 2)  # by part
_MOST_TRUCKS = 48  # whose mounts fit in one update


class Display:
    def __init__(self, exercise: Exercise, close_up: CloseUp) -> None:
        self._exercise, self._close_up, self.panels = exercise, close_up, Panels(exercise)
        attempt = exercise.attempt
        self._coats, self._rng = Coats(attempt.surface, attempt.scenario), np.random.default_rng(0)
        self._coats.columns(min(attempt.surface.skin.parts), 0.0, False)  # compiles before the first tick
        self._slot = -1
        self._drawn: dict[int, tuple] = {}  # by part: the state that its coats were last drawn from
        self.instructors: set[str] = set()  # their ids
        self.thermal = False

    def updates(self, t: float) -> Addressed:
        slot = math.floor(t / _PERIOD * _SLOTS)
        due = {passed % _SLOTS for passed in range(max(self._slot + 1, slot - _SLOTS + 1), slot + 1)}
        self._slot, exercise = slot, self._exercise
        if due & {0, 3, 6}:
            yield from self._tools()
            yield from self._trucks(t, always=0 in due)
        for part, part_slot in enumerate(_COAT_SLOTS):
            if part_slot in due:
                yield from self._coat(part)
        if 5 in due:
            yield from self._close_up.updates(exercise, _PERIOD)
        if 7 in due:
            yield from self.panels.updates(self.instructors)
        if 8 in due:
            yield from self._weather()

    @property
    def _wind(self) -> Vector:
        along, across = self._exercise.wind
        return round(along, 1), 0.0, round(across, 1)

    def _coat(self, part: int) -> Addressed:
        attempt = self._exercise.attempt
        if self._coats.surface is not attempt.surface:
            self._coats = Coats(attempt.surface, attempt.scenario)
        state = attempt, attempt.steps if part in attempt.surface.skin.parts else 0, self.thermal
        if self._drawn.get(part) != state:
            self._drawn[part] = state
            yield self._coats.columns(part, attempt.weather.air_celsius, self.thermal), None

    def _tools(self) -> Addressed:
        exercise, attempt = self._exercise, self._exercise.attempt
        sprays, wands, debris = [], [], []
        for key, trainee in exercise.trainees.items():
            if nozzle := trainee.nozzle:
                nozzle = nozzle._replace(trigger=nozzle.trigger * exercise.live)
                fluid = attempt.fluid(trainee.choices).kind
                source, landings = plumes.spray(nozzle, exercise.air, fluid, key)
                sprays.append(source)
                if nozzle.trigger and attempt.dislodged.get(key):
                    debris.append(plumes.debris(nozzle, landings, attempt.dislodged[key]))
            elif trainee.hand and (tip := trainee.tip(WAND)) is not None:
                wands.append(plumes.wand(key, tip, trainee.hand.direction, trainee.feel))
        yield Sources(layer=layout.DEBRIS, sources=debris, wind=self._wind), None
        held = {layout.SPRAY: sprays} | ({layout.TOUCH: wands} if attempt.scenario.procedure else {})
        for layer, sources in held.items():
            yield Sources(layer=layer, sources=sources), None
            if self.instructors:
                named = [replace(each, label=exercise.trainees[each.client].name) for each in sources]
                yield from ((Sources(layer=layer, sources=named), reader) for reader in self.instructors)

    def _trucks(self, t: float, always: bool) -> Addressed:
        booms = {key: trainee.boom for key, trainee in self._exercise.trainees.items() if trainee.boom}
        if always or any(boom.moving for boom in booms.values()):
            # A basket always faces aft, since turning its floor would make a rider in a headset ill.
            trucks = [
                look.Truck(key, vector(boom.base)[::2], boom.heading, vector(boom.basket), 0.0)
                for key, boom in booms.items()
            ]
            yield look.mounts(trucks[:_MOST_TRUCKS], self._wind, t), None

    def _weather(self) -> Addressed:
        attempt, wind, live = self._exercise.attempt, self._wind, self._exercise.live
        weather, surface = attempt.weather, attempt.surface
        water = weather.drizzle_mm_per_hour + weather.rain_mm_per_hour
        night, snow = attempt.scenario.night, weather.snow_mm_per_hour
        yield look.outdoors(night=night, wind=wind, snow=snow, drizzle=water), None
        yield plumes.steam(surface, weather.air_celsius, wind) if live else look.steam([], wind), None
        yield plumes.run_off(surface, live, wind, self._rng), None
