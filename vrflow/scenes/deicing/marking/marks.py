"""The marks: what each is worth, how it is put into words, and what fails an attempt."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from vrflow.scenes.deicing.marking.results import Card, Findings, Report, Result, Tally, clock
from vrflow.scenes.deicing.scenario import Scenario

FAIL_SHARE = 0.49
LEAST_COVERED = 0.8  # by Type IV, for a pass
PAR_COVERED, PAR_ALIKE, _PAR_AFTWARD = 0.95, 0.9, 0.75
_MOST_BURIED = 0.5  # m2, which lose the whole mark
_MOST_LATE = 0.25
_NEAR_MISS = 0.25  # of the mark
_REPORTED_WITHIN = 60.0  # s


class Job(NamedTuple):
    """What the crew has in common."""

    scenario: Scenario
    crew: Tally
    seconds: float
    ice_m2: float
    cleared: float
    findings: Findings

    @classmethod
    def of(cls, result: Result) -> "Job":
        ice = sum(result.ice_left_m2.values())
        return cls(result.scenario, result.crew.tally, result.seconds, ice, result.cleared, result.findings)

    @property
    def iced(self) -> bool:
        return self.ice_m2 > self.scenario.marking.allowed_ice_m2

    @property
    def breaches(self) -> list[str]:
        """What fails it, besides ice."""
        found = self.findings
        causes = {
            "a basket struck the aircraft": self.crew.collisions,
            f"Type IV covers only {found.covered:.0%}": self.scenario.two_steps
            and found.covered < LEAST_COVERED,
            "the flight deck had no report": self.scenario.procedure and not found.report,
        }
        return [cause for cause, holds in causes.items() if holds]

    @property
    def passed(self) -> bool:
        return not (self.iced or self.breaches)


class Judgement(NamedTuple):
    value: float  # 0 to 1
    done: str
    par: str
    remedy: str


class Mark(NamedTuple):
    label: str
    shared: bool  # it is the crew's, and the same for each of them
    judge: Callable[[Tally, Job], Judgement]


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _litres(_: Tally, job: Job) -> Judgement:
    used, par = job.crew.litres, job.scenario.marking.par_litres
    remedy = "Use less fluid: move on as soon as the ice has gone."
    return Judgement(par / max(used, par), f"{used:.0f} L", f"{par:g} L", remedy)


def _time(_: Tally, job: Job) -> Judgement:
    par = job.scenario.marking.par_seconds
    remedy = "Work faster: sweep the wing once, in strips that overlap."
    return Judgement(par / max(job.seconds, par), clock(job.seconds), clock(par), remedy)


def _on_target(tally: Tally, job: Job) -> Judgement:
    par = job.scenario.marking.par_on_target
    remedy = "Keep the spray on the wing: aim into the wind, and let go at the edges."
    return Judgement(min(tally.on_target / par, 1.0), f"{tally.on_target:.0%}", f"{par:.0%}", remedy)


def _stand_off(tally: Tally, job: Job) -> Judgement:
    (nearest, farthest), distance = job.scenario.marking.stand_off_m, tally.stand_off
    move = "Stand closer" if distance > farthest else "Stand back" if distance < nearest else "Hold steadier"
    band = f"{nearest:g} to {farthest:g} m"
    remedy = f"{move}: keep the nozzle {band} from the wing."
    return Judgement(_share(tally.in_band_litres, tally.on_wing_litres), f"{distance:.1f} m", band, remedy)


def _no_spray(tally: Tally, job: Job) -> Judgement:
    value = max(1 - tally.no_spray_litres / job.scenario.marking.no_spray_litres, 0.0)
    remedy = "Keep the spray off the inlets, the windows, the probes, the static ports and the wheels."
    return Judgement(value, _count(tally.no_spray_hits, "hit", "hits"), "none", remedy)


def _clearance(tally: Tally, job: Job) -> Judgement:
    value = 0.0 if tally.collisions else max(1 - _NEAR_MISS * tally.near_misses, 0.0)
    done = (
        "struck the aircraft" if tally.collisions else _count(tally.near_misses, "near miss", "near misses")
    )
    remedy = (
        f"Keep the basket {job.scenario.marking.clearance_m:g} m from the aircraft: rise before you move in."
    )
    return Judgement(value, done, "none", remedy)


def _both_sides(_: Tally, job: Job) -> Judgement:
    alike = 1 - job.findings.unlike
    remedy = f"Treat both sides alike: the {job.findings.neglected} had less than its twin."
    return Judgement(min(alike / PAR_ALIKE, 1.0), f"{alike:.0%} alike", f"{PAR_ALIKE:.0%}", remedy)


def _mix(tally: Tally, job: Job) -> Judgement:
    tally = tally if tally.type_i_litres else job.crew
    lean, rich = (_share(litres, tally.type_i_litres) for litres in (tally.lean_litres, tally.rich_litres))
    done = f"{lean:.0%} too lean" if lean else f"{rich:.0%} too rich" if rich else "right"
    remedy = (
        "Set the mix before you spray: Type I must freeze 10 K below the air, and need not be much richer."
    )
    return Judgement(1 - lean - rich / 2, done, "right", remedy)


def _order(tally: Tally, _: Job) -> Judgement:
    aftward = _share(tally.aftward_litres, tally.on_wing_litres)
    inboard = 1 - _share(tally.outboard_moves, tally.inboard_moves + tally.outboard_moves)
    direction = min(aftward / _PAR_AFTWARD, 1.0)
    remedy = (
        "Spray from the leading edge towards the trailing edge."
        if direction < inboard
        else "Start at the tip, and work towards the root."
    )
    done = f"{aftward:.0%} aft, {inboard:.0%} inboard"
    return Judgement((direction + inboard) / 2, done, f"{_PAR_AFTWARD:.0%} aft, all inboard", remedy)


def _check(_: Tally, job: Job) -> Judgement:
    checked = job.findings.checked
    remedy = "Run the wand along every bay after its Type I: clear ice is found by touch."
    return Judgement(checked, f"{checked:.0%} felt", "100%", remedy)


def misreported(report: Report, due: Report) -> list[str]:
    apart = abs((report.start - due.start + 43_200) % 86_400 - 43_200)
    wrong = {
        "fluid": report.fluid != due.fluid,
        "concentration": abs(report.concentration - due.concentration) >= 2.5,
        "start time": apart > _REPORTED_WITHIN,
    }
    return [item for item, is_wrong in wrong.items() if is_wrong]


def _report(_: Tally, job: Job) -> Judgement:
    report, due = job.findings.report, job.findings.due
    if not (report and due):
        return Judgement(0.0, "none", "right", "End the job with a report to the flight deck.")
    wrong = misreported(report, due)
    remedy = f"Report the last application, and when it began: {due}."
    return Judgement(
        1 - len(wrong) / 3, f"wrong {' and '.join(wrong)}" if wrong else "right", "right", remedy
    )


def _coverage(_: Tally, job: Job) -> Judgement:
    covered = job.findings.covered
    remedy = "Lay Type IV evenly over everything, until it starts to drip from the edges."
    return Judgement(min(covered / PAR_COVERED, 1.0), f"{covered:.0%}", f"{PAR_COVERED:.0%}", remedy)


def _second_step(_: Tally, job: Job) -> Judgement:
    late, wait = job.findings.late, clock(job.scenario.longest_wait)
    remedy = f"Follow Type I with Type IV within {wait}: finish one surface before you start the next."
    return Judgement(max(1 - late / _MOST_LATE, 0.0), f"{late:.0%} late", f"within {wait}", remedy)


def _on_ice(_: Tally, job: Job) -> Judgement:
    buried = job.findings.buried_m2
    remedy = "Lay Type IV only on a clean surface: it is cold, and removes no ice."
    return Judgement(max(1 - buried / _MOST_BURIED, 0.0), f"{buried:.2f} m²", "none", remedy)


MARKS = {
    "litres": Mark("Fluid used", True, _litres),
    "time": Mark("Time", True, _time),
    "on_target": Mark("Share on target", False, _on_target),
    "stand_off": Mark("Stand-off", False, _stand_off),
    "no_spray": Mark("No-spray zones", False, _no_spray),
    "clearance": Mark("Basket's clearance", False, _clearance),
    "both_sides": Mark("Both sides", True, _both_sides),
    "mix": Mark("Mix", False, _mix),
    "order": Mark("Order of work", False, _order),
    "check": Mark("Check", True, _check),
    "report": Mark("Report", True, _report),
    "coverage": Mark("Type IV coverage", True, _coverage),
    "second_step": Mark("Second step", True, _second_step),
    "on_ice": Mark("Type IV on ice", True, _on_ice),
}


def judgements(tally: Tally, job: Job) -> dict[str, Judgement]:
    """One who only checked or drove shares the crew's marks for spraying."""
    if not tally.litres:
        tally = msgspec.structs.replace(job.crew, near_misses=tally.near_misses, collisions=tally.collisions)
    return {name: MARKS[name].judge(tally, job) for name in job.scenario.weights}


def card(tally: Tally, job: Job) -> Card:
    """A fail scales the score by half the share that was cleared, so it is under 50."""
    marks, weights = {name: each.value for name, each in judgements(tally, job).items()}, job.scenario.weights
    score = 100 * sum(weights[name] * value for name, value in marks.items()) / sum(weights.values())
    score *= 1.0 if job.passed else FAIL_SHARE * job.cleared
    return Card(msgspec.structs.replace(tally), marks, round(score, 1))
