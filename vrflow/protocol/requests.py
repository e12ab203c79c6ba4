"""Checks on what clients ask of a scene. A request that fails one is `Rejected` and changes nothing."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.protocol.layers import Button, Choice, Control, Pointer, Slider
from vrflow.protocol.messages import Pose, Reading, Readings, Set

MAX_DISTANCE = 1000.0
MAX_POSE_AGE = 10.0
MAX_VALUES = 1 << 20  # in the rows of one message, once they are widened to all the scene's channels


class Rejected(InputError):
    """A request that is well formed, but cannot be granted."""


@dataclass(frozen=True, eq=False)
class Measured:
    """Readings, with a column for each of the welcome's channels."""

    t: Floats  # (rows,) float64 on the sender's clock, all finite
    values: Floats  # (rows, channels) float32, NaN where missing
    wall: float | None = None
    clock: str = ""


def checked_set(request: Set, control: Control | None) -> Set:
    value, name = request.value, repr(request.control)
    if isinstance(control, Slider):
        # A client that holds the value as a float32 may round an end of the range outwards.
        margin = 1e-6 * max(abs(control.low), abs(control.high))
        if not isinstance(value, int | float) or not control.low - margin <= value <= control.high + margin:
            raise Rejected(
                f"{name} takes a number from {control.low:g} to {control.high:g}, not {value!r:.40}"
            )
        return replace(request, value=min(max(float(value), control.low), control.high))
    if isinstance(control, Choice):
        if value not in control.options:
            raise Rejected(f"{name} takes one of {', '.join(control.options)}, not {value!r:.40}")
        return request
    if isinstance(control, Button):
        return replace(request, value=None)
    raise Rejected(f"there is no control {name} that this client's role may set")


def checked_pose(pose: Pose, control: Control | None, now: float) -> Pose:
    """The pose with a direction of length 1."""
    if not isinstance(control, Pointer):
        raise Rejected(f"there is no pointer {pose.tool!r} that this client's role may hold")
    length = math.hypot(*pose.direction)
    if not math.hypot(*pose.position) <= MAX_DISTANCE:
        raise Rejected(f"a pose's position is not within {MAX_DISTANCE:g} m of the origin")
    if not 1e-6 < length < 1e6:
        raise Rejected("a pose's direction is zero or not a number")
    if not 0 <= pose.trigger <= 1:
        raise Rejected("a pose's trigger is not from 0 to 1")
    if not all(-1 <= share <= 1 for share in pose.drive):
        raise Rejected("a pose's drive is not from -1 to 1 along each axis")
    if not abs(pose.wall - now) <= MAX_POSE_AGE:
        raise Rejected(f"a pose's time is not within {MAX_POSE_AGE:g} s of the server's clock")
    x, y, z = pose.direction
    return replace(pose, direction=(x / length, y / length, z / length))


def measured(message: Reading | Readings, columns: dict[str, int], now: float) -> tuple[Measured, list[str]]:
    """The readings in the scene's channels, and the names of those that it lacks."""
    if isinstance(message, Reading):
        names, t = list(message.values), np.array([message.t])
        with np.errstate(over="ignore"):
            given = np.array(list(message.values.values()), np.float32)[None]
    else:
        names, t = message.channels, np.frombuffer(message.t, "<f8")
        given = np.frombuffer(message.values, "<f4").reshape(len(t), len(names))
    if not len(t) or not all(map(math.isfinite, t.tolist())):
        raise Rejected("a reading's time is missing or not a finite number")
    if len(t) * len(columns) > MAX_VALUES:
        raise Rejected(f"{len(t)} rows in one message are past the limit of {MAX_VALUES // len(columns)}")
    given = np.where(np.isinf(given), np.nan, given)
    # Readings that sat out a long stall are still good, though they say nothing of the link.
    wall = message.wall if message.wall is not None and abs(message.wall - now) <= MAX_POSE_AGE else None
    if names == list(columns):
        return Measured(t, given, wall, message.clock), []
    # Unknown channels land in one more column, which is cut off.
    places = [columns.get(name, len(columns)) for name in names]
    values = np.full((len(t), len(columns) + 1), np.nan, np.float32)
    values[:, places] = given
    unknown = [name for name in names if name not in columns] if len(columns) in places else []
    if unknown and len(unknown) == len(names):
        raise Rejected(unknown_channels(unknown, columns))
    return Measured(t, values[:, :-1], wall, message.clock), unknown


def unknown_channels(unknown: list[str], columns: dict[str, int]) -> str:
    known = ", ".join(list(columns)[:6]) + (", ..." if len(columns) > 6 else "")
    return f"the scene has no channel {unknown[0]!r:.60}; its channels are {known}"
