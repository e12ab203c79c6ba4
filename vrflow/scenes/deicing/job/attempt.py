"""One attempt at a scenario: a simulation in fixed steps, with no clock and no I/O."""

import math

import numpy as np

from vrflow.fields import Floats
from vrflow.models.forecaster import Forecaster
from vrflow.scenes.deicing.aircraft.shape import NO_SPRAY, PARTS
from vrflow.scenes.deicing.aircraft.skin import Skin
from vrflow.scenes.deicing.job.boom import Mishap
from vrflow.scenes.deicing.job.inspection import Inspection
from vrflow.scenes.deicing.job.log import Hint, Log
from vrflow.scenes.deicing.job.procedure import Procedure
from vrflow.scenes.deicing.job.trainee import Choices, Nozzle
from vrflow.scenes.deicing.marking.marks import Job, card, misreported
from vrflow.scenes.deicing.marking.results import Ending, Report, Result, Tally, crew_tally
from vrflow.scenes.deicing.physics import fluids, patch
from vrflow.scenes.deicing.physics.fluids import FLUIDS, KG_PER_LITRE, TYPE_I, TYPE_IV, Fluid
from vrflow.scenes.deicing.physics.spray import NONE, PARCELS, Air, position_of
from vrflow.scenes.deicing.physics.surface import STEP, Surface
from vrflow.scenes.deicing.physics.survey import State
from vrflow.scenes.deicing.scenario import Scenario

STEPS_A_SECOND = round(1 / STEP)
_SEPARATE_HITS = 2 * STEPS_A_SECOND  # a pause this long in a no-spray zone makes the next drop a new hit
_TOUCHING, _PRESSED_IN = 0.15, 0.5  # m of a wand's tip from the skin, and under it


class Attempt:
    def __init__(self, skin: Skin, network: Forecaster, scenario: Scenario) -> None:
        self.scenario, self.weather = scenario, scenario.weather
        self.surface, self.log = Surface(skin, scenario, network), Log()
        self.procedure = Procedure(self.surface, scenario)
        self.inspection = Inspection(self.surface, self.procedure, scenario, self.log)
        self.steps = 0
        self.ending: Ending | None = None
        self.tallies: dict[str, Tally] = {}  # by trainee, from their first work
        self.dislodged: dict[str, float] = {}  # by trainee: the kg of snow and ice in their last step
        self.timeline = [(self.inspection.share(State.ICED), 0.0)]
        self.stalled_seconds = 0.0
        self._weather_changed = False
        self._heat_sprayed = 0.0
        self._last_hit: dict[tuple[str, int], int] = {}  # by trainee and zone
        self._is_treated = np.array(
            [*(index in skin.parts for index in range(len(PARTS))), False]
        )  # NONE is last

    @property
    def seconds(self) -> float:
        return self.steps / STEPS_A_SECOND

    def tally(self, trainee: str, name: str) -> Tally:
        """Asking for it makes them one of the crew."""
        if trainee not in self.tallies:
            self.tallies[trainee] = Tally(name)
        return self.tallies[trainee]

    def fluid(self, choices: Choices) -> Fluid:
        scenario = self.scenario
        if choices.fluid == FLUIDS[TYPE_IV]:
            return Fluid(TYPE_IV, self.weather.air_celsius, fluids.TYPE_IV_GLYCOL)
        return Fluid(
            TYPE_I, scenario.fluid.celsius, choices.mix / 100 if scenario.procedure else scenario.fluid.glycol
        )

    def spray(self, trainee: str, name: str, nozzle: Nozzle, fluid: Fluid, air: Air) -> None:
        """One step's spray from one nozzle."""
        supply, celsius = self.scenario.fluid, self.weather.air_celsius
        flow = supply.type_iv_litres_per_minute if fluid.kind == TYPE_IV else supply.litres_per_minute
        litres = nozzle.trigger * flow / 60 * STEP
        landings = air.carry(nozzle.position, nozzle.direction, nozzle.pattern, self.steps)
        mass = litres * KG_PER_LITRE
        self.dislodged[trainee] = self.surface.wet(landings, mass / PARCELS, fluid, celsius, self.seconds)
        self._heat_sprayed += (
            mass * patch.capacity(1 - fluid.glycol, fluid.glycol) * (fluid.celsius - celsius)
        )
        self.log.trace(trainee, fluid.kind, nozzle.position)

        tally, landed = self.tally(trainee, name), landings[self._is_treated[landings["part"]]]
        self._count(tally, litres, landed)
        if landings["zone"].max() != NONE:
            self._count_hits(trainee, litres / PARCELS, landings[landings["zone"] != NONE])
        if self.scenario.procedure:
            if fluid.kind == TYPE_I:
                self._count_mix(trainee, litres, fluid, nozzle.position)
            if len(landed):
                self._count_moves(trainee, litres / PARCELS, fluid, landed)

    def touch(self, trainee: str, name: str, tip: Floats) -> str:
        """What a wand feels, or nothing if it is on none of the parts that are treated."""
        skin = self.surface.skin
        place, point = skin.section.under(tip)
        x, y, z = tip - point
        if place.part not in skin.parts or math.hypot(x, z) > _TOUCHING or not -_PRESSED_IN < y < _TOUCHING:
            return ""
        self.tally(trainee, name)
        return self.procedure.touch(trainee, place, point)

    def mishap(self, trainee: str, name: str, mishap: Mishap, basket: Floats) -> None:
        tally, struck = self.tally(trainee, name), mishap == "collision"
        tally.collisions += struck
        tally.near_misses += not struck
        text = "struck the aircraft with the boom" if struck else "drove the basket too close"
        self.log.fault(text, basket, Hint("clearance", f"You {text}. Back away.", trainee), tally.name)

    def report(self, trainee: str, name: str, report: Report) -> None:
        self.procedure.send(report)
        self.log.note(f"{name} reported {report}")
        if (checked := self.procedure.checked) < 1:
            hint = Hint("fault", "The check is not complete. Finish it, and report again.", trainee)
            self.log.fault(f"reported the check complete with {checked:.0%} of it done", None, hint, name)
        due = self.procedure.due(self.inspection.share(State.COVERED))
        if due and (wrong := " and ".join(misreported(report, due))):
            hint = Hint("fault", f"Your report has the wrong {wrong}. Send it again.", trainee)
            self.log.fault(f"reported the wrong {wrong}: it was {due}", None, hint, name)

    def step(self) -> None:
        self.surface.step(self.steps, self.weather)
        self._weather_changed |= self.weather != self.scenario.weather
        self.steps += 1
        self.log.seconds = self.seconds
        if self.steps % STEPS_A_SECOND:
            return
        litres = sum(tally.litres for tally in self.tallies.values())
        self.timeline.append((round(self.inspection.share(State.ICED), 4), round(litres, 2)))
        self.inspection.watch()
        self.procedure.forget_washed_off(self.inspection.share(State.COVERED))
        if self.procedure.withdraw_stale_report():
            self.log.note("More was sprayed after the report, so it no longer stands")
            self.log.hints.append(Hint("fault", "More has been sprayed, so report again at the end."))

    def credit(self, trainee: str, name: str, formerly: tuple[str, ...] = ()) -> None:
        """Put what they have done, under any of their ids, to their present name."""
        theirs = [self.tallies[key] for key in (trainee, *formerly) if key in self.tallies]
        if theirs:
            names = {tally.name: tally.name for tally in self.tallies.values()}
            self.log.rename(names | {tally.name: name for tally in theirs})
            self.tallies = {key: tally for key, tally in self.tallies.items() if key not in formerly}
            self.tallies[trainee] = crew_tally(theirs)
            self.tallies[trainee].name = name

    def result(self, ending: Ending | None = None) -> Result:
        """The result if it ended now. Only one that has ended lists what was left undone."""
        ending, left, tallies = self.ending or ending, self.inspection.ice_left(), list(self.tallies.values())
        ice = sum(left.values())
        cleared = max(1 - ice / self.surface.skin.area, 0.0)
        job = Job(self.scenario, crew_tally(tallies), self.seconds, ice, cleared, self.inspection.findings())
        return Result(
            self.scenario,
            ending,
            job.passed,
            self.seconds,
            left,
            cleared,
            self._heat_sprayed / 1e6,
            float(self.surface.ledger[patch.TO_ICE]) / 1e6,
            card(job.crew, job),
            [card(tally, job) for tally in tallies],
            self.log.notes,
            self.timeline,
            cut_short=not (job.passed or job.crew.collisions)
            and ending in ("reset", "server stopped", "interrupted"),
            weather_changed=self._weather_changed,
            stalled_seconds=self.stalled_seconds,
            findings=job.findings,
            faults=self.log.faults + (self.inspection.left_undone(job) if self.ending else []),
        )

    def _count(self, tally: Tally, litres: float, landed: np.ndarray) -> None:
        (nearest, farthest), parcel = self.scenario.marking.stand_off_m, litres / PARCELS
        distances = landed["distance"].tolist()
        tally.litres += litres
        tally.on_wing_litres += parcel * len(distances)
        tally.in_band_litres += parcel * sum(nearest <= distance <= farthest for distance in distances)
        tally.litre_metres += parcel * sum(distances)
        tally.aftward_litres += parcel * sum(push > 0 for push in landed["push_aft"].tolist())

    def _count_hits(self, trainee: str, parcel: float, hits: np.ndarray) -> None:
        tally, zone = self.tallies[trainee], int(hits["zone"][0])
        tally.no_spray_litres += parcel * len(hits)
        last, self._last_hit[trainee, zone] = self._last_hit.get((trainee, zone), -_SEPARATE_HITS), self.steps
        if self.steps - last >= _SEPARATE_HITS:
            tally.no_spray_hits += 1
            name = NO_SPRAY[zone][0]
            hint = Hint("no-spray", f"Keep the spray off the {name}.", trainee)
            self.log.fault(f"sprayed the {name}", position_of(hits[:1])[0], hint, tally.name)

    def _count_mix(self, trainee: str, litres: float, fluid: Fluid, position: Floats) -> None:
        tally, air = self.tallies[trainee], self.weather.air_celsius
        mix, needed = round(100 * fluid.glycol), fluids.leanest_mix(air)
        if mix < needed and not tally.lean_litres:
            hint = Hint("fault", f"That mix is too lean. At {air:g} °C it takes {needed}% or more.", trainee)
            self.log.fault(
                f"sprayed a mix of {mix}%, where the air called for {needed}%", position, hint, tally.name
            )
        tally.type_i_litres += litres
        tally.lean_litres += litres * (mix < needed)
        tally.rich_litres += litres * (mix > needed + fluids.ALLOWANCE)

    def _count_moves(self, trainee: str, parcel: float, fluid: Fluid, landed: np.ndarray) -> None:
        tally = self.tallies[trainee]
        moves = self.procedure.applied(trainee, fluid, landed, parcel, self.seconds)
        if 1 in moves and not tally.outboard_moves:
            hint = Hint("fault", "Work from the tip towards the root.", trainee)
            self.log.fault("worked towards the tip", position_of(landed[:1])[0], hint, tally.name)
        tally.inboard_moves += moves.count(-1)
        tally.outboard_moves += moves.count(1)
