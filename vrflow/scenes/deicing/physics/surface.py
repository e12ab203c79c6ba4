"""The surfaces that are treated: snow, ice, film and skin, with a droplet model for every patch."""

import math
from typing import NamedTuple

import numpy as np

from vrflow.fields import Bools, Floats
from vrflow.models.forecaster import Forecaster
from vrflow.scenes.deicing.aircraft.skin import Skin
from vrflow.scenes.deicing.physics import film, impact
from vrflow.scenes.deicing.physics.contamination import contaminate
from vrflow.scenes.deicing.physics.fluids import TYPE_IV, Fluid
from vrflow.scenes.deicing.physics.patch import LEDGER, NEVER, PATCH
from vrflow.scenes.deicing.physics.survey import State, survey
from vrflow.scenes.deicing.scenario import Scenario, Weather
from vrflow.solvers.droplet import cells as droplet_cells
from vrflow.solvers.droplet.model import MELTED, Droplets, Indices

SLICES = 9  # the rows take turns, so that a step's work is a ninth of the aircraft
STEP = droplet_cells.STEP / SLICES
_LEAST_TURN = 1200  # patches: a smaller turn would cost more in calls than in work
_TYPE_IV_CLINGS = 1.5  # kg/m2, on a slope of ten degrees
_COVERS, _COVERS_A_SLOPE = 0.8, 0.6  # kg/m2 of Type IV, and the share of what clings if that is less


class Holdover(NamedTuple):
    """The constants that benchmarks/accuracy/holdover.py fits to published holdover times of Type I."""

    clinging: float = 0.18  # kg/m2 of Type I that stay on a slope of ten degrees
    washing: float = 3.35  # kg of film that a kg of drizzle or rain splashes off


FITTED = Holdover()


class Surface:
    """`grid` is (rows, columns) of PATCH, and `patches` is the same, row after row."""

    def __init__(
        self, skin: Skin, scenario: Scenario, network: Forecaster, holdover: Holdover = FITTED
    ) -> None:
        self.skin, self._holdover = skin, holdover
        self.grid = np.zeros(skin.shape, PATCH)
        self.patches = self.grid.reshape(-1)
        self.radius = contaminate(self.grid, skin, scenario)
        self.patches["heated_at"] = self.patches["coated_at"] = NEVER
        self.patches["skin"] = self._floor = scenario.weather.air_celsius
        self.ledger = np.zeros(len(LEDGER))
        self.spilled = np.zeros((skin.shape[0], 2))  # the kg off each row's two edges in its last turn
        # (2, columns) the kg/m2 of each fluid that cling. A steeper skin holds less.
        self.held = np.outer(
            (holdover.clinging, _TYPE_IV_CLINGS), np.sqrt(0.17 / np.abs(skin.slope).clip(0.06))
        )
        self._droplets = Droplets(network, len(self.patches))
        self._start = np.zeros(len(self.patches), np.float32)  # each droplet's temperature when it woke
        turns = min(math.ceil(len(self.patches) / _LEAST_TURN), SLICES)
        self._turns = [np.arange(turn, skin.shape[0], turns) for turn in range(turns)]
        self._weather: Weather | None = None
        self._standards = np.minimum(_COVERS_A_SLOPE * self.held[TYPE_IV], _COVERS), scenario.longest_wait
        self._states = np.zeros(skin.shape, np.uint8)
        survey(self.grid, np.arange(skin.shape[0]), *self._standards, 0.0, self._states)

    def where(self, state: State) -> Bools:
        """(rows, columns), as of each row's last turn."""
        return self._states & np.uint8(state) != 0

    @property
    def frozen(self) -> Floats:
        """(rows, columns) kg/m2 of ice and snow."""
        return frozen_on(self.grid)

    def coefficients(self, patch: int) -> Floats:
        """Of the fields in a droplet that is awake, each over its mode's amplitude."""
        return self._droplets.coefficients(np.array([patch]))[0]

    def wet(self, landings: np.ndarray, parcel_mass: float, fluid: Fluid, air: float, now: float) -> float:
        """Returns the kg of snow and ice that the impact dislodges."""
        where = self.grid, self.skin.sizes, self.skin.starts, landings
        what = fluid.kind == TYPE_IV, float(fluid.celsius), float(fluid.glycol)
        return impact.land(*where, parcel_mass, what, float(air), now, self.ledger)

    def step(self, number: int, weather: Weather) -> None:
        """Advance the rows whose turn it is by the droplet model's own step."""
        if number == 0:
            self.patches["skin"] = self._floor = weather.air_celsius
        if weather is not self._weather:
            self._floor = max(self._floor, weather.air_celsius)
            self._weather, self._around = weather, tuple(map(float, self._surroundings(weather)))
        if number % SLICES >= len(self._turns):
            return
        rows, skin = self._turns[number % SLICES], self.skin
        film.conduct(self.grid, rows, skin.sizes, skin.part)
        which, heating = film.exchange(
            self.grid, rows, skin.patch_area, self._around, number * STEP, self.ledger
        )
        if len(which):
            self._melt(which, heating, weather.air_celsius)
        film.drain(self.grid, rows, skin.sizes, skin.slope, self.held, self.spilled, self.ledger)
        survey(self.grid, rows, *self._standards, number * STEP, self._states)

    def _surroundings(self, weather: Weather) -> film.Surroundings:
        to_air = 12.0 + 3.5 * math.hypot(weather.wind, weather.span_wind)
        water = (weather.drizzle_mm_per_hour + weather.rain_mm_per_hour) / 3600
        falling = water, weather.snow_mm_per_hour / 3600, self._holdover.washing * water
        return film.Surroundings(weather.air_celsius, self._floor, to_air, *falling)

    def _melt(self, which: Indices, heating: Floats, air: float) -> None:
        waking = which[~self.patches["awake"][which]]
        if len(waking):
            self._start[waking] = air
            self._droplets.freeze(waking, self._start[waking])
        start = self._start[which]
        liquid, enthalpy = self._droplets.step(which, np.vstack([self.radius[which], start, heating]))
        outcome = liquid.astype(float), (enthalpy - droplet_cells.frozen_enthalpy(start)).astype(float)
        film.melt(self.grid, self.skin.patch_area, which, *outcome, MELTED, float(self._floor), self.ledger)


def frozen_on(patches: np.ndarray) -> Floats:
    return patches["snow"] + patches["load"] * (1 - patches["liquid"])
