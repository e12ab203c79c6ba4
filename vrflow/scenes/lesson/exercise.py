"""One trainee's way through a lesson's tasks."""

from collections.abc import Callable
from typing import ClassVar, Generic

import numpy as np

from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.scenes.lesson.answers import AnswerKey, AnyWake
from vrflow.scenes.lesson.tasks import MARK, POINTS, Limits, Result, Task, advice, marks, points_for
from vrflow.scenes.lesson.wake import Survey


class Exercise(Generic[AnyWake]):
    """An answer that cannot be marked raises an `InputError`, and costs nothing."""

    TASKS: ClassVar[tuple[Task, ...]]
    LENGTHS: ClassVar[str]  # what the wake's length is called

    def __init__(self, key: AnswerKey[AnyWake], attempt: int) -> None:
        self.key, self.wake, self.attempt = key, key.wake, attempt
        self.results: list[Result] = []
        self.answered = key.utc  # when the present task began
        self._marked: Floats | None = None

    @property
    def task(self) -> Task | None:
        return self.TASKS[len(self.results)] if len(self.results) < len(self.TASKS) else None

    @property
    def score(self) -> str:
        total = f"{sum(result.points for result in self.results)}/{POINTS * len(self.results)}"
        progress = f", on task {len(self.results) + 1}" if self.task else ""
        return total + progress + (f" (attempt {self.attempt})" if self.attempt > 1 else "")

    def mark_place(self, place: Floats | None) -> None:
        if not (self.task and MARK in self.task.controls):
            raise InputError("No task asks for a position now.")
        if place is None:
            raise InputError("Put the probe in the flow first.")
        if self._marked is not None and np.array_equal(place, self._marked):
            raise InputError("The probe is still at your last answer. Move it first.")
        self._add(self.judge_place(place))
        self._marked = place

    def answer(self, control: str, value: float, noun: str) -> None:
        if not (self.task and control in self.task.controls):
            raise InputError(f"No task asks for {noun} now.")
        self._add(self.judge(control, value))

    def skip(self) -> None:
        if not self.task:
            raise InputError("The exercise is over.")
        self._add(Result(0, "skipped", speed=self.key.wind()))

    def text(self) -> str:
        points = [result.points for result in self.results]
        lines = marks(self.TASKS, points, [result.remark for result in self.results])
        if self.task:
            heading = f"Task {len(self.results) + 1} of {len(self.TASKS)}: {self.task.title}"
            lines += [heading, self.task.guide, *self.particulars()]
        else:
            lines += [f"Score: {self.score}", "To do better: " + " ".join(advice(self.TASKS, points))]
        return "\n".join(lines)

    def particulars(self) -> list[str]:
        """What the present task needs beside its guide."""
        raise NotImplementedError

    def judge_place(self, place: Floats) -> Result:
        raise NotImplementedError

    def judge(self, control: str, value: float) -> Result:
        """An answer through any other control than `MARK`."""
        raise NotImplementedError

    def by_distance(self, place: Floats, find: Callable[[Survey], Floats | None], limits: Limits) -> Result:
        """Against any wind that has held during this task, since someone else may have changed it."""
        found = (find(each.survey) for each in self.key.since(self.answered))
        if not (known := [right for right in found if right is not None]):
            raise InputError("The flow shows no such place just now. Have the wind changed.")
        right = min(known, key=lambda each: float(np.linalg.norm(place - each)))
        off = float(np.linalg.norm(place - right)) / self.wake.length
        return Result(points_for(off, limits), f"{off:.2f} {self.LENGTHS} off", place=right)

    def _add(self, result: Result) -> None:
        self.results.append(result)
        self.answered = self.key.utc
