"""Panels and signs: the status, the guide's marker, and each trainee's own debrief."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from vrflow.protocol.layers import floats
from vrflow.protocol.updates import Curve, Curves, Mark, Marks, Words
from vrflow.scenes.deicing.aircraft.shape import NO_SPRAY
from vrflow.scenes.deicing.display import layout
from vrflow.scenes.deicing.display.guide import next_step
from vrflow.scenes.deicing.display.status import own_lines, status
from vrflow.scenes.deicing.job.exercise import Exercise
from vrflow.scenes.deicing.marking.advice import own_debrief
from vrflow.scenes.deicing.marking.results import Result
from vrflow.scenes.geometry import vector
from vrflow.scenes.logic import Shown

Addressed = Iterator[tuple[Shown, str | None]]

_NO_DEBRIEF = (
    Words(layer=layout.OWN_DEBRIEF, text=""),
    Curves(layer=layout.TIMELINE, x_range=(0, 1), y_range=(0, 1), curves=[]),
)
_FAULTS_MARKED = 12
_RED, _GUIDE = "#ff6b5e", "#ffe14d"
_INLET = NO_SPRAY[0][1]


class Panels:
    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        self._debriefs: dict[str, tuple[Words, Curves]] = {}  # by trainee, until the next attempt starts
        self._result: Result | None = None  # of the last that ended
        self.scores: dict[str, object] = {}

    def debrief(self, result: Result) -> None:
        self._result, (iced, litres) = result, np.transpose(result.timeline)
        of_par = 100 * litres / result.scenario.marking.par_litres
        curves = [
            Curve(label="Iced", color="#74bff3", y=floats(100 * iced)),
            Curve(label="Fluid, of par", color="#ffb057", y=floats(of_par)),
        ]
        ranges = {"x_range": (0, max(len(iced) - 1, 1)), "y_range": (0, max(100.0, float(of_par[-1])))}
        plot = replace(_NO_DEBRIEF[1], curves=curves, **ranges)
        self._debriefs = {
            key: (Words(layer=layout.OWN_DEBRIEF, text=own_debrief(card, result)), plot)
            for key, card in zip(self._exercise.attempt.tallies, result.trainees, strict=True)
        }

    def updates(self, instructors: set[str]) -> Addressed:
        exercise, attempt = self._exercise, self._exercise.attempt
        ended, supervised = exercise.phase == "ended", bool(instructors)
        result = self._result if ended and self._result else attempt.result()
        cards, coaching = dict(zip(attempt.tallies, result.trainees, strict=False)), attempt.scenario.coached
        if exercise.phase == "running":
            self._debriefs = {}
        public = status(exercise, result, coached=coaching, in_charge=False, supervised=supervised)
        signs = self._signs(result)
        yield Words(layer=layout.STATUS, text=public), None
        yield Marks(layer=layout.SIGNS, marks=signs), None
        for key, trainee in exercise.trainees.items():
            coached, in_charge = coaching or key in instructors, key in instructors or not supervised
            lines = [status(exercise, result, coached=coached, in_charge=in_charge, supervised=supervised)]
            lines += own_lines(exercise, trainee, cards.get(key), coached)
            marker = []
            if attempt.scenario.mode == "guided" and not ended:
                text, place, sign = next_step(attempt, trainee, result.findings)
                lines.append(f"Next: {text}")
                if place is not None:
                    marker = [Mark(position=vector(place.round(2)), size=0.12, color=_GUIDE, label=sign)]
            yield from ((part, key) for part in self._debriefs.get(key, _NO_DEBRIEF))
            yield Words(layer=layout.STATUS, text="\n".join(lines)), key
            yield Marks(layer=layout.SIGNS, marks=signs + marker), key
        self.scores = {
            key: f"{card.score:g} {result.verdict}" if result.ending else f"{card.score:.0f} so far"
            for key, card in cards.items()
        }

    def _signs(self, result: Result) -> list[Mark]:
        """Once it has ended, the faults are marked where they happened."""
        if result.ending:
            placed = [(fault.position, fault.text) for fault in result.faults if fault.position]
            return [
                Mark(position=at, size=0.1, color=_RED, label=text[0].upper() + text[1:])
                for at, text in placed[-_FAULTS_MARKED:]
            ]
        sides = {part.side for part in self._exercise.attempt.surface.skin.parts.values()}
        return [
            Mark(
                position=(_INLET.front, _INLET.y - 0.8, side * _INLET.z),
                size=0.05,
                color=_RED,
                label="No spray",
            )
            for side in sorted(sides) * result.scenario.coached
        ]
