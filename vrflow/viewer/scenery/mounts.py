"""A scene's mounts, eased from one update to the next. No GL."""

import math
from itertools import zip_longest

import numpy as np
from msgspec.structs import replace

from vrflow.fields import Floats
from vrflow.protocol.updates import Mount

_EASING = 0.1  # wall seconds
_JUMP = 3.0  # metres


def eased(shown: list[Mount], goals: list[Mount], elapsed: float) -> list[Mount]:
    share = 1 - math.exp(-elapsed / _EASING)
    return [_towards(last, goal, share) for last, goal in zip_longest(shown[: len(goals)], goals)]


def axes_of(yaw: float, pitch: float) -> Floats:
    """Rows: where a mount's x, y and z point."""
    level, side = np.array([(math.cos(yaw), 0, -math.sin(yaw)), (math.sin(yaw), 0, math.cos(yaw))])
    up, (cos, sin) = np.array([0.0, 1.0, 0.0]), (math.cos(pitch), math.sin(pitch))
    return np.array([cos * level + sin * up, cos * up - sin * level, side])


def _towards(last: Mount | None, goal: Mount, share: float) -> Mount:
    if last is None or last.name != goal.name or not math.dist(last.position, goal.position) <= _JUMP:
        return goal
    return replace(
        goal,
        position=tuple(a + share * (b - a) for a, b in zip(last.position, goal.position, strict=True)),
        yaw=last.yaw + share * math.remainder(goal.yaw - last.yaw, math.tau),
        pitch=last.pitch + share * math.remainder(goal.pitch - last.pitch, math.tau),
        stretch=last.stretch + share * (goal.stretch - last.stretch),
    )
