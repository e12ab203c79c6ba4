"""The wing lesson's four tasks, and how each is marked."""

import math

from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.scenes.lesson.exercise import Exercise
from vrflow.scenes.lesson.tasks import POINTS, Result, Task, points_for
from vrflow.scenes.wing.wake import LEFT, RIGHT, ROLLED_UP, WingWake

CLOCKWISE, ANTICLOCKWISE, DOWNWASH = "clockwise", "anticlockwise", "downwash"
_CHORDS_OFF, _SHARE_OFF = (0.12, 0.4), (0.1, 0.4)
_NEAR = f"within {_CHORDS_OFF[0]:g} chords"

TASKS = CORE, SENSE, SINKING, SEPARATION = (
    Task(
        "Core of a tip vortex",
        "Air spills round each tip and rolls up into a vortex that trails behind. Put the probe in the "
        "middle of either one, half a chord or more behind the wing, and press Mark.",
        "Cut across the wake, and look for the round patch of strong vorticity just inboard of a tip.",
        _NEAR,
    ),
    Task(
        "Its sense",
        "Stand behind the wing and look upstream. Follow the smoke, or compare v on either side of a core.",
        "The pressure is higher under the wing, so the air rises outside each tip and sinks inside it.",
        "the right sense",
        (CLOCKWISE, ANTICLOCKWISE),
    ),
    Task(
        "Downwash",
        "Between the tip vortices the air sinks. Find where mean v is most negative in one section across "
        "the wake, and enter that speed.",
        "Go by the readout's mean v, and search from a core towards the middle of the span.",
        f"within {_SHARE_OFF[0]:.0%}",
        (DOWNWASH,),
    ),
    Task(
        "Separation",
        "On the middle of the wing the flow leaves the upper side. Move the probe back from the nose, just "
        "above the surface, to where mean u turns negative, and press Mark.",
        "Keep the probe close to the surface: a little higher, the air still runs forwards.",
        _NEAR,
    ),
)


class WingExercise(Exercise[WingWake]):
    TASKS, LENGTHS = TASKS, "chords"

    def particulars(self) -> list[str]:
        if self.task is SENSE:
            return [f"Which way does the vortex on your {self._hand()[0]} turn?"]
        if self.task is SINKING:
            return [f"The section is at x = {1000 * self.wake.section_x:.1f} mm, where the cut began."]
        return []

    def judge_place(self, place: Floats) -> Result:
        wake, (x, _, z) = self.wake, place
        if self.task is SEPARATION:
            return self.by_distance(place, lambda survey: wake.separation(survey, z), _CHORDS_OFF)
        if x < wake.tail[0] + ROLLED_UP * wake.length:
            raise InputError("Move the probe further behind the wing, where the vortex has rolled up.")
        return self.by_distance(place, lambda survey: wake.core(survey, x, wake.side_of(place)), _CHORDS_OFF)

    def judge(self, control: str, value: float) -> Result:
        surveys = [each.survey for each in self.key.since(self.answered)]
        if self.task is SENSE:
            hand, side = self._hand()
            right = ANTICLOCKWISE if self.wake.turns_anticlockwise(surveys[0], side) else CLOCKWISE
            return Result(POINTS * (control == right), f"you said {control}; the {hand} one turns {right}")
        known = [(*self.wake.downwash(survey), survey.speed) for survey in surveys]
        if not (known := [each for each in known if each[0] > 0]):
            raise InputError("The air does not sink there just now. Have the angle raised.")
        sinking, place, wind = min(known, key=lambda each: abs(abs(value) / each[0] - 1))
        remark = (
            f"you said {abs(value):.2f} m/s; it is {sinking:.2f} m/s, "
            f"or {math.degrees(math.atan2(sinking, wind)):.0f} degrees in this wind"
        )
        return Result(points_for(abs(abs(value) / sinking - 1), _SHARE_OFF), remark, place=place)

    def _hand(self) -> tuple[str, int]:
        """The other one at each attempt."""
        return ("right", RIGHT) if self.attempt % 2 else ("left", LEFT)
