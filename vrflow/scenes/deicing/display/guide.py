"""The guided mode: the next thing to do, and where."""

import math
from typing import NamedTuple

import numpy as np

from vrflow.fields import Bools, Floats
from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.scenes.deicing.aircraft.skin import BAY_PARTS
from vrflow.scenes.deicing.job.attempt import Attempt
from vrflow.scenes.deicing.job.trainee import Trainee
from vrflow.scenes.deicing.marking.marks import PAR_COVERED, misreported
from vrflow.scenes.deicing.marking.results import Findings
from vrflow.scenes.deicing.physics.fluids import FLUIDS, MARGIN, TYPE_I, TYPE_IV, leanest_mix
from vrflow.scenes.deicing.physics.survey import State

_WITHIN_RANGE = 4.0  # m from the basket


class Step(NamedTuple):
    text: str
    place: Floats | None = None
    sign: str = ""  # on a marker at that place


def next_step(attempt: Attempt, trainee: Trainee, findings: Findings) -> Step:
    """It follows from the state of the aircraft, so it holds whatever the trainee has done."""
    scenario, air = attempt.scenario, attempt.weather.air_celsius
    if scenario.procedure and trainee.choices.mix < (needed := leanest_mix(air)):
        return Step(
            f"Type I must freeze {MARGIN:g} K below the air's {air:g} °C. Set its glycol to {needed}%."
        )
    boom = trainee.boom
    for part in sorted(attempt.surface.skin.parts, key=lambda part: not boom or part != boom.station):
        if not (step := _on_part(attempt, trainee, part)):
            continue
        if trainee.must_ride and not (boom and boom.station == part):
            return Step(f"Send the truck to the {PARTS[part].name}.")
        if boom and step.place is not None and math.dist(boom.basket, step.place) > _WITHIN_RANGE:
            drive = "Drive the basket towards the marker, with the sticks or with W, A, S, D, Q and E."
            return step._replace(text=f"{drive} Keep {scenario.marking.clearance_m:g} m from the aircraft.")
        return step
    due, report = findings.due, findings.report
    if scenario.procedure and due and (not report or misreported(report, due) or findings.checked < 1):
        return Step(
            f"Holdover counts from the start of the last application. Report to the flight deck: {due}."
        )
    return Step("The job is done. Press Finish.")


def _on_part(attempt: Attempt, trainee: Trainee, part: int) -> Step | None:
    scenario, surface, procedure = attempt.scenario, attempt.surface, attempt.procedure
    skin, rows = surface.skin, surface.skin.rows_of(part)
    allowed = scenario.marking.allowed_ice_m2 / len(skin.parts)

    def spray(fluid: int, where: Bools, text: str) -> Step:
        if trainee.choices.fluid != FLUIDS[fluid]:
            return Step(f"Choose {FLUIDS[fluid]} as your fluid.")
        return Step(text, _outermost(attempt, where, part), f"{FLUIDS[fluid]} here")

    iced, clear = surface.where(State.ICED), surface.where(State.CLEAR)
    seen = iced & ~clear
    if skin.area_by_part(seen)[part] > allowed:
        nearest, farthest = scenario.marking.stand_off_m
        text = (
            f"Spray at the marker from {nearest:g} to {farthest:g} m, at about 45°, until the metal shines."
        )
        return spray(TYPE_I, seen, f"{text} Sweep from the leading edge aft, and work towards the root.")
    unchecked = procedure.unchecked[BAY_PARTS[procedure.unchecked] == part]
    if scenario.procedure and len(unchecked):
        bay = np.broadcast_to((skin.bay == unchecked[-1])[:, None], skin.shape)
        text = "Take the tactile wand. Hold its trigger, and run its tip along the skin at the marker."
        return Step(text, skin.middle(bay, part), "Feel here")
    if skin.area_by_part(iced)[part] > allowed:
        return spray(
            TYPE_I, iced, "Clear ice is hard to see, and feels hard. Hold a jet on it until it has gone."
        )
    thin = ~surface.where(State.COVERED)
    if scenario.two_steps and thin[rows].mean() > 1 - PAR_COVERED:
        return spray(TYPE_IV, thin, "Lay Type IV evenly from the tip to the root, until all of it is green.")
    return None


def _outermost(attempt: Attempt, where: Bools, part: int) -> Floats:
    skin = attempt.surface.skin
    bay = skin.bay[where.any(1) & (skin.part == part)].max()
    return skin.middle(where & (skin.bay == bay)[:, None], part)
