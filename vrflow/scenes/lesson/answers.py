"""The wake at each wind that has lately held steady, as measured with every sensor on."""

import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from vrflow.errors import InputError
from vrflow.scenes.lesson.wake import Survey, Wake

AnyWake = TypeVar("AnyWake", bound=Wake)
_SAME_WIND = 0.05  # as a share
_SAME_DEGREES = 0.7
_WINDS_KEPT = 4
_INTERVAL = 1.0  # wall seconds between measurements
_REMEMBERED = 90.0  # wall seconds for which a wind that has gone can still be answered for


@dataclass(frozen=True, eq=False)
class Answers:
    survey: Survey
    setting: float | None  # of the inflow slider, if there is one
    turn: float | None  # of the angle's slider
    utc: float  # when they last held

    @property
    def wind(self) -> float:
        """The slider's round figure, once the flow has followed it."""
        speed = self.survey.speed
        return self.setting if self.setting and _same(self.setting, speed) else speed


class AnswerKey(Generic[AnyWake]):
    def __init__(self, wake: AnyWake) -> None:
        self.wake, self.utc = wake, 0.0
        self._recent: deque[Answers] = deque(maxlen=_WINDS_KEPT)
        self._setting: float | None = None
        self._turn: float | None = None
        self._looked = -math.inf
        self._spoiled: float | None = None  # the scene time at which a sensor was last off

    def follow(
        self, utc: float, setting: float | None, turn: float | None, all_on: bool, wanted: bool
    ) -> None:
        """Call on every tick, after the wake has followed the flow."""
        self.utc, self._setting, self._turn = utc, setting, turn
        if not all_on:
            self._spoiled = self.wake.history.newest
        if wanted and abs(utc - self._looked) >= _INTERVAL:
            self._looked = utc
            self.measure()

    def measure(self) -> None:
        with suppress(InputError):
            self.now()

    def now(self) -> Answers:
        """Raises an `InputError` that tells the trainee what to wait for."""
        wake, last = self.wake, self._recent[-1] if self._recent else None
        if self._is_spoiled():
            if not (last and (last.setting, last.turn) == (self._setting, self._turn)):
                raise InputError(
                    "Nothing can be marked at this wind until every sensor has been on for a while."
                )
            if not (last.setting or _same(last.survey.speed, wake.speed())):
                raise InputError("The wind has changed. Switch every sensor on, and let the wake settle.")
            answers = replace(last, utc=self.utc)
        else:
            answers = Answers(wake.survey(), self._setting, self._turn, self.utc)
        # A flow that has yet to follow the slider is still the last wind's.
        if last and _same_wind(last.survey, answers.survey):
            self._recent.pop()
            if answers.wind == answers.survey.speed:
                answers = replace(answers, setting=last.setting)
        self._recent.append(answers)
        return answers

    def since(self, utc: float) -> list[Answers]:
        """For every wind that a trainee can have measured since then. The newest come first."""
        earliest = max(utc, self.utc - _REMEMBERED)
        try:
            self.now()
        except InputError:
            if not (len(self.wake.history) and self._recent and self._recent[-1].utc >= earliest):
                raise
        return [answers for answers in reversed(self._recent) if answers.utc >= earliest]

    def wind(self) -> float | None:
        return self._setting or (self.wake.speed() if len(self.wake.history) else None)

    def _is_spoiled(self) -> bool:
        history = self.wake.history
        if self._spoiled is None or not len(history):
            return False
        return 0 <= history.newest - self._spoiled < 1.5 * self.wake.samples_watched() * history.interval


def _same_wind(one: Survey, other: Survey) -> bool:
    return _same(one.speed, other.speed) and abs(one.angle_degrees - other.angle_degrees) <= _SAME_DEGREES


def _same(speed: float, other: float) -> bool:
    return abs(speed - other) <= _SAME_WIND * other
