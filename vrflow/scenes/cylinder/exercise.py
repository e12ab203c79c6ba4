"""The wake lesson's four tasks, and how each is marked."""

from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.scenes.cylinder.wake import CylinderWake
from vrflow.scenes.lesson.exercise import Exercise
from vrflow.scenes.lesson.tasks import Result, Task, points_for

FREQUENCY = "frequency"
_DIAMETERS_OFF, _SHARE_OFF = (0.15, 0.5), (0.05, 0.25)
_NEAR, _CLOSE = f"within {_DIAMETERS_OFF[0]:g} diameters", f"within {_SHARE_OFF[0]:.0%}"
_SPEED_CHANGE, _LEEWAY = 0.2, 0.02  # the second is for a wind that is measured, or a slider that is dragged

TASKS = (
    Task(
        "Stagnation point",
        "Find where the oncoming air divides and comes to rest on the cylinder. "
        "Put the probe there and press Mark.",
        "Look on the upstream face of the cylinder, on the centre line, where the speed falls to zero.",
        _NEAR,
    ),
    Task(
        "End of recirculation",
        "Just behind the cylinder the air runs backwards on average. Move the probe along the centre line "
        "to where mean u turns from negative to positive, and press Mark.",
        "Go by the readout's mean u, not by u, and halve the gap between a negative and a positive place.",
        _NEAR,
    ),
    Task(
        "Shedding frequency",
        "Put the probe in the wake. Time a few whole swings of v on the plot or the scene clock, "
        "and enter the swings per scene second.",
        "Time several whole swings of v, not of u, which swings twice as fast, and divide.",
        _CLOSE,
        (FREQUENCY,),
    ),
    Task(
        "Frequency at another speed",
        f"Have the wind changed by {_SPEED_CHANGE:.0%} or more, let the wake settle and measure again.",
        "Wait until the swings on the plot are even again, and expect the frequency to follow the wind.",
        _CLOSE,
        (FREQUENCY,),
    ),
)


class WakeExercise(Exercise[CylinderWake]):
    TASKS, LENGTHS = TASKS, "diameters"

    def particulars(self) -> list[str]:
        first = self._first_wind()
        return [f"The wind must be {self._other_winds(first)}."] if first else []

    def judge_place(self, place: Floats) -> Result:
        find = self.wake.recirculation_end if self.results else self.wake.stagnation_point
        return self.by_distance(place, find, _DIAMETERS_OFF)

    def judge(self, control: str, value: float) -> Result:
        """Against any wind that has held during this task, since someone else may have changed it."""
        known = self.key.since(self.answered)
        if first := self._first_wind():
            known = [each for each in known if abs(each.wind / first - 1) >= _SPEED_CHANGE - _LEEWAY]
            if not known:
                self.key.now()
                raise InputError(f"The wind must be {self._other_winds(first)} for this task.")
        right = min(known, key=lambda each: abs(value / each.survey.frequency - 1))
        hertz, speed = right.survey.frequency, right.survey.speed
        remark = (
            f"you said {value:.1f} Hz; it is {hertz:.1f} Hz at {speed:.1f} m/s, "
            f"so St = f D / U = {hertz * self.wake.length / speed:.2f}"
        )
        return Result(points_for(abs(value / hertz - 1), _SHARE_OFF), remark, speed=right.wind)

    def _first_wind(self) -> float | None:
        """In the last task, that of the one before. None if no wind in reach is far enough from it."""
        first = self.results[-1].speed if self.task is TASKS[-1] else None
        return first if first and self._other_winds(first) else None

    def _other_winds(self, first: float) -> str:
        (slowest, fastest), change = self.wake.winds, first * _SPEED_CHANGE
        lower = [f"{first - change:.2f} m/s or less"] * (first - change >= slowest)
        return ", or ".join(lower + [f"{first + change:.2f} m/s or more"] * (first + change <= fastest))
