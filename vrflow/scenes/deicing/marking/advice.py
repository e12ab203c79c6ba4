"""A result in words: the verdict, one trainee's marks beside par, and what to do better."""

from vrflow.scenes.deicing.marking.marks import FAIL_SHARE, MARKS, Job, judgements
from vrflow.scenes.deicing.marking.results import Card, Result

_WORTH_SAYING = 1.0  # points lost
_PLACES_NAMED = 3


def verdict_line(result: Result) -> str:
    score = f"{'Crew score' if len(result.trainees) > 1 else 'Score'} {result.crew.score:g} of 100."
    if result.passed:
        return f"Pass: the {result.scenario.subject} is clean. {score}"
    job = Job.of(result)
    causes = ["time ran out"] * (result.ending == "time limit")
    causes += [f"ice is left ({_ice_left(result)})"] * job.iced + job.breaches
    return f"{result.verdict.capitalize()}: {', and '.join(causes)}. {score}"


def _ice_left(result: Result) -> str:
    left = sorted(((area, name) for name, area in result.ice_left_m2.items() if area >= 0.005), reverse=True)
    places = [f"{area:.2f} m² on the {name}" for area, name in left[:_PLACES_NAMED]]
    if elsewhere := sum(area for area, _ in left[_PLACES_NAMED:]):
        places.append(f"{elsewhere:.2f} m² elsewhere")
    clear = result.findings.clear_ice_m2
    return (", ".join(places) or "a trace") + f"; {clear:.2f} m² of it is clear ice" * (clear >= 0.005)


def label(mark: str, result: Result) -> str:
    return MARKS[mark].label + " (crew)" * (MARKS[mark].shared and len(result.trainees) > 1)


def scaling(card: Card, result: Result) -> str:
    """Why the score of an attempt that did not pass is below its marks."""
    if result.passed:
        return ""
    earned = 100 - sum(_losses(card, result).values())
    return (
        f"The marks come to {earned:.0f}. With no pass, that is multiplied by {FAIL_SHARE:g} and by the "
        f"{result.cleared:.0%} of the {result.scenario.subject} that was cleared, which gives {card.score:g}."
    )


def advice(card: Card, result: Result) -> list[str]:
    """The two or three things that cost the most."""
    job, losses = Job.of(result), _losses(card, result)
    judged = judgements(card.tally, job)
    said = [
        judged[name].remedy
        for name in sorted(losses, key=lambda name: -losses[name])
        if losses[name] >= _WORTH_SAYING
    ]
    if job.iced and result.findings.clear_ice_m2 > job.ice_m2 / 2:
        said.insert(0, "Feel for clear ice with the wand, and spray it until it has gone.")
    elif job.iced:
        worst = max(result.ice_left_m2, key=result.ice_left_m2.__getitem__)
        said.insert(0, f"Clear all the ice: most was left on the {worst}.")
    return said[: 3 if result.scenario.procedure else 2] or ["Nothing: every mark is at par."]


def own_debrief(card: Card, result: Result) -> str:
    """It names nobody."""
    marks = [
        f"{label(name, result)}: {each.done}, par {each.par}, mark {card.marks[name]:.0%}"
        for name, each in judgements(card.tally, Job.of(result)).items()
    ]
    better = "To do better: " + " ".join(advice(card, result))
    lines = [f"Your score: {card.score:g}, {result.outcome}", better, *marks, scaling(card, result)]
    if result.stalled_seconds:
        lines.append(f"The server stalled, so the clock was stopped for {result.stalled_seconds:.0f} s.")
    return "\n".join(filter(None, lines))


def _losses(card: Card, result: Result) -> dict[str, float]:
    """Points of 100, by mark."""
    weights = result.scenario.weights
    return {
        name: 100 * weight * (1 - card.marks[name]) / sum(weights.values())
        for name, weight in weights.items()
    }
