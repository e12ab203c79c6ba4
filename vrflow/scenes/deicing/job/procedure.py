"""The course of the procedure: the order of work, the check by touch and the report."""

from collections import defaultdict

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.deicing.aircraft.skin import BAY_PARTS, Place, bay_at
from vrflow.scenes.deicing.marking.results import Report
from vrflow.scenes.deicing.physics.fluids import FLUIDS, TYPE_I, TYPE_IV, Fluid
from vrflow.scenes.deicing.physics.patch import ICES, TRACE
from vrflow.scenes.deicing.physics.surface import Surface, frozen_on
from vrflow.scenes.deicing.physics.survey import State
from vrflow.scenes.deicing.scenario import Scenario

SNOW, CLEAN = "snow", "clean skin"  # what a wand may feel, besides ICES

_WORKED = 0.5  # L/m2 on a bay that are work on it, and not overspray
_STROKE = 0.5  # m that the wand must travel in a bay
_LONGEST_SLIDE = 0.2  # m from one touch to the next; more is a jump
_WAND_RADIUS = 0.06
_SECOND_STEP = 0.1  # the share of the area that Type IV must cover to be the last application
_WASHED_OFF = 0.25  # of the most that it has covered
_AFTER_REPORT = 2.0  # litres on the aircraft that make a report void


class Procedure:
    def __init__(self, surface: Surface, scenario: Scenario) -> None:
        self._surface, self._skin, self._scenario = surface, surface.skin, scenario
        self.bays = np.unique(self._skin.bay)  # those of this job
        self._bay_area = self._skin.area_by_bay(np.ones(self._skin.shape, bool))
        self._stroked, self._since_stroked = np.zeros((2, len(BAY_PARTS)))  # m, and litres of Type I
        self._laid: dict[tuple[str, int], Floats] = {}  # by trainee and fluid: the litres on each bay
        self._last_bay: dict[tuple[str, int, int], int] = {}  # by trainee, fluid and part
        self._touched: dict[str, Floats] = {}
        self._mixes: dict[int, float] = defaultdict(
            float
        )  # litres of Type I on the aircraft, by concentration
        self._began: dict[int, float] = {}  # by fluid: when it first landed
        self._most_covered = 0.0
        self.report: Report | None = None
        self._since_report = self._checked_at_report = 0.0

    @property
    def checked(self) -> float:
        """The share of the bays. A report says that the check is complete, so nothing after it counts."""
        share = 1 - len(self.unchecked) / len(self.bays)
        return min(share, self._checked_at_report) if self.report else share

    @property
    def unchecked(self) -> np.ndarray:
        return self.bays[self._stroked[self.bays] < _STROKE]

    def applied(self, trainee: str, fluid: Fluid, landed: np.ndarray, litres: float, now: float) -> list[int]:
        """Follow parcels of `litres` each. Returns each move to a fresh bay: -1 inboard, and 1 outboard."""
        amounts = litres * np.bincount(bay_at(landed["part"], landed["out"]), minlength=len(BAY_PARTS))
        self._began.setdefault(fluid.kind, now)
        self._since_report += litres * len(landed)
        worked = _WORKED * self._bay_area
        if fluid.kind == TYPE_I:
            self._mixes[round(100 * fluid.glycol)] += litres * len(landed)
            self._since_stroked += amounts
            self._stroked[self._since_stroked > worked] = 0
        laid = self._laid.setdefault((trainee, fluid.kind), np.zeros(len(BAY_PARTS)))
        fresh = np.flatnonzero((laid < worked) & (laid + amounts >= worked)).tolist()
        laid += amounts
        moves = []
        for bay in fresh:
            key = trainee, fluid.kind, int(BAY_PARTS[bay])
            if key in self._last_bay:
                moves.append(1 if bay > self._last_bay[key] else -1)
            self._last_bay[key] = bay
        return moves

    def touch(self, trainee: str, place: Place, position: Floats) -> str:
        """Returns what the wand feels. It checks a bay only once most of that has been treated."""
        skin, bay = self._skin, int(bay_at(place.part, place.out))
        slide = float(np.linalg.norm(position - self._touched.get(trainee, position)))
        self._touched[trainee] = position
        if slide <= _LONGEST_SLIDE and self._surface.where(State.TREATED)[skin.bay == bay].mean() > 0.5:
            self._stroked[bay] += slide
            self._since_stroked[bay] = 0
        patches = self._surface.patches[skin.around(place, _WAND_RADIUS)]
        frozen = frozen_on(patches)
        worst = patches[frozen.argmax()]
        return (
            CLEAN
            if frozen.max() < TRACE
            else SNOW
            if worst["snow"] > frozen.max() / 2
            else ICES[worst["kind"]]
        )

    def send(self, report: Report) -> None:
        self.report, self._since_report = report, 0.0
        self._checked_at_report = 1 - len(self.unchecked) / len(self.bays)

    def withdraw_stale_report(self) -> bool:
        """Whether more has been sprayed since the report, which then no longer stands."""
        stale = self.report is not None and self._since_report > _AFTER_REPORT
        self.report = None if stale else self.report
        return stale

    def last_application(self, covered: float) -> tuple[int, float] | None:
        """Its fluid and its start, from which holdover counts. Type IV `covered` this share of the area."""
        if TYPE_IV in self._began and (covered >= _SECOND_STEP or TYPE_I not in self._began):
            return TYPE_IV, self._began[TYPE_IV]
        return (TYPE_I, self._began[TYPE_I]) if self._began else None

    def forget_washed_off(self, covered: float) -> None:
        """Type IV that has mostly been removed again was no application."""
        if covered < _WASHED_OFF * self._most_covered:
            self._began.pop(TYPE_IV, None)
            self._most_covered = 0.0
        self._most_covered = max(self._most_covered, covered)

    def due(self, covered: float) -> Report | None:
        if not (last := self.last_application(covered)):
            return None
        fluid, start = last
        concentration = 100 if fluid == TYPE_IV else max(self._mixes, key=self._mixes.__getitem__)
        return Report(FLUIDS[fluid], concentration, self._scenario.time_of_day(start))
