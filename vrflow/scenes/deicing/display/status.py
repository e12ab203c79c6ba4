"""The words on the status panel. An assessment gives trainees only what an operator would know."""

import math

from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.scenes.deicing.job.exercise import Exercise
from vrflow.scenes.deicing.job.procedure import CLEAN, SNOW
from vrflow.scenes.deicing.job.trainee import Trainee
from vrflow.scenes.deicing.marking.advice import verdict_line
from vrflow.scenes.deicing.marking.results import Card, Result, clock, time_of_day
from vrflow.scenes.deicing.physics.fluids import TYPE_IV, freezes_at
from vrflow.scenes.deicing.physics.patch import ICES

FEELS = dict(
    zip(
        (*ICES, SNOW, CLEAN),
        ("rough frost", "frozen drops", "hard, glassy ice", "soft snow", "clean skin"),
        strict=True,
    )
)


def status(exercise: Exercise, result: Result, *, coached: bool, in_charge: bool, supervised: bool) -> str:
    """The reader may be `in_charge` of the shared controls. `supervised` means an instructor is there."""
    scenario, progress = result.scenario, _progress(exercise, result, coached or exercise.phase == "ended")
    if exercise.phase == "ended":
        lines = [verdict_line(result), progress]
        lines += ["Time ran out."] * (result.passed and result.ending == "time limit")
        lines += ["Press Reset for a new wing."] * in_charge
    elif exercise.stall:
        lines = ["The server stalled. The clock is stopped until the crew is back at work.", progress]
    elif exercise.stale:
        lines = ["No wind readings: the clock and the spray are stopped.", progress]
    elif exercise.phase == "ready":
        start = "Press Start." if in_charge else "Wait for the instructor to start."
        limit = f"Time limit {clock(scenario.time_limit_s)}. {start if supervised else 'Spray to start.'}"
        lines = [scenario.brief, _conditions(exercise), limit]
    elif exercise.phase == "paused":
        lines = [progress, "Paused."]
    elif exercise.called_clean:
        lines = [progress, "The clock is stopped, in case a crew mate who lost the link comes back."]
    else:
        done = "the flight deck has your report" if scenario.procedure else f"the {scenario.subject} is clean"
        lines = [progress, _conditions(exercise), f"Press Finish when {done}."]
    return "\n".join(filter(None, [result.title, *lines]))


def own_lines(exercise: Exercise, trainee: Trainee, card: Card | None, coached: bool) -> list[str]:
    """One trainee's equipment and, if they are coached, how they are doing."""
    attempt, lines = exercise.attempt, []
    if exercise.phase == "ended":
        return [*_tallied(card), f"Your score: {card.score:g}"] if card else []
    if attempt.scenario.procedure:
        mix, thickened = trainee.choices.mix, attempt.fluid(trainee.choices).kind == TYPE_IV
        hot = f"Type I, {mix:g}%, freezes at {freezes_at(mix):.0f} °C"
        lines.append(f"Nozzle: {'Type IV, 100%, cold' if thickened else hot}")
    if trainee.feel:
        lines.append(f"The wand feels {FEELS[trainee.feel]}.")
    if (boom := trainee.boom) and boom.travelling:
        lines.append(f"The truck is on its way to the {PARTS[boom.station].name}.")
    elif boom and coached:
        lines.append(f"Basket: {boom.gap:.1f} m from the aircraft")
    elif trainee.must_ride and not boom:
        lines.append("Choose a truck to work from.")
    return (
        lines + _tallied(card if coached else None) + ["Waiting for the others to finish."] * trainee.finished
    )


def _tallied(card: Card | None) -> list[str]:
    if not card:
        return []
    tally = card.tally
    return [
        f"You: {tally.litres:.0f} L, {tally.on_target:.0%} on target, from {tally.stand_off:.1f} m",
        f"No-spray hits: {tally.no_spray_hits}",
    ]


def _conditions(exercise: Exercise) -> str:
    attempt = exercise.attempt
    air, wind = attempt.weather.air_celsius, math.hypot(*exercise.wind)
    now = f"Clock {time_of_day(attempt.scenario.time_of_day(attempt.seconds))}   "
    return now * bool(attempt.scenario.procedure) + f"Air {air:g} °C   Wind {wind:.0f} m/s"


def _progress(exercise: Exercise, result: Result, coached: bool) -> str:
    scenario, found = result.scenario, result.findings
    lines = [
        f"{clock(result.seconds)} of {clock(scenario.time_limit_s)}"
        + f"   Ice left {sum(result.ice_left_m2.values()):.2f} m²" * coached,
        ("Crew's fluid" if len(result.trainees) > 1 else "Fluid") + f" {result.crew.tally.litres:.0f} L",
    ]
    if coached and scenario.procedure:
        lines[-1] += (
            f"   Checked {found.checked:.0%}" + f"   Type IV {found.covered:.0%}" * scenario.two_steps
        )
        lines += [f"Holdover runs from {time_of_day(found.due.start)}"] if found.due else []
    return "\n".join(lines + [f"Reported: {found.report}"] * bool(found.report))
