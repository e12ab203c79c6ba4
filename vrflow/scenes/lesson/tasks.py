"""A lesson's tasks, and the words for how they went."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vrflow.fields import Floats

POINTS = 25  # for each task
MARK = "mark"  # the button that answers with the probe's position
Limits = tuple[float, float]  # full marks up to the first error, falling evenly to none at the second


@dataclass(frozen=True)
class Task:
    title: str
    guide: str
    advice: str  # for one who did badly
    par: str  # what earns full marks
    controls: tuple[str, ...] = (MARK,)  # that answer it


@dataclass(frozen=True, eq=False)
class Result:
    points: int
    remark: str
    place: Floats | None = None  # the right position
    speed: float | None = None  # the wind at which it was answered


def points_for(error: float, limits: Limits) -> int:
    return round(float(np.interp(error, limits, (POINTS, 0))))


def marks(tasks: Sequence[Task], points: list[int], remarks: list[str]) -> list[str]:
    return [
        f"{task.title}: {earned}/{POINTS}, {remark} (par: {task.par})."
        for task, earned, remark in zip(tasks, points, remarks, strict=False)
    ]


def advice(tasks: Sequence[Task], points: list[int]) -> list[str]:
    """For the one or two tasks that cost the most."""
    worst = sorted(zip(tasks, points, strict=False), key=lambda pair: pair[1])[:2]
    said = [task.advice for task, earned in worst if earned < POINTS]
    return said or ["Nothing: every answer is at par."]
