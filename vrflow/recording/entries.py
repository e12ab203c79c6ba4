"""What a recording holds, in the order in which it happened. No entry holds a code, token or address."""

from datetime import datetime
from typing import Any, Literal

import msgspec
import numpy as np

from vrflow.errors import InputError
from vrflow.fields import Floats, Layout
from vrflow.protocol.people import Hand, Person
from vrflow.protocol.updates import Finite, Positive

FORMAT_VERSION = 3  # laid out as 2 is, with the layers and updates of protocol 2
PROFILE = "vrflow"


class _Entry(msgspec.Struct, frozen=True, tag_field="type", tag=str.lower):
    pass


class Opening(_Entry, frozen=True, kw_only=True):
    """How the server was set up."""

    format: int = FORMAT_VERSION
    scene: str
    model: str
    checksum: int  # CRC-32 of the model's weights and basis
    layout: Layout
    resolution: int
    logic: str
    steerable: bool
    scenario: dict[str, Any] | None
    scenario_name: str
    frame_seconds: Finite = 0.0
    origin: datetime | None = None  # the date at scene time 0, if the readings had dates
    suited_speed: Positive | None = None  # at which the eye can follow the flow


# All that the model and the logic are given.


class Readings(_Entry, frozen=True):
    t: bytes  # float64 scene seconds
    values: bytes  # float32, a row of all channels for each time, as reported

    @classmethod
    def of(cls, t: Floats, values: Floats) -> "Readings":
        return cls(np.asarray(t, "<f8").tobytes(), np.asarray(values, "<f4").tobytes())

    def rows(self, channels: int) -> tuple[Floats, Floats]:
        if len(self.t) % 8 or 2 * len(self.values) != len(self.t) * channels:
            raise InputError(f"recorded readings do not make rows of {channels} channels")
        t = np.frombuffer(self.t, "<f8").copy()
        return t, np.frombuffer(self.values, "<f4").reshape(len(t), channels).copy()


class Restart(_Entry, frozen=True):
    """Scene time jumped, so earlier readings no longer count."""


class Joined(_Entry, frozen=True):
    person: Person


class Left(_Entry, frozen=True):
    person: Person


class Control(_Entry, frozen=True):
    person: Person
    control: str
    value: float | str | None


class Pose(_Entry, frozen=True):
    person: Person
    hand: Hand


class Tick(_Entry, frozen=True):
    wall: Finite  # seconds since the server started
    utc: Finite
    scene_time: Finite
    rate: Positive
    t: Finite  # what the logic is told
    busy: bool | None = None  # whether a model beside the tick was still at work; none if there is no such
    looking_back: dict[str, Finite] = {}  # by person's id: the scene time shown to each who left the present


# What was shown. Format 1 has only the events.

Updates = list[tuple[str | None, msgspec.Raw]]  # as on the wire, each with its client's id or none for all


class Event(_Entry, frozen=True):
    kind: str
    text: str
    to: str | None
    level: Literal["info", "warning", "error"] = "info"


class Keyframe(_Entry, frozen=True):
    """All that is shown, whole. Playing can start at any of these."""

    wall: Finite
    scene: str  # the hash of the blob that holds the scene's message
    people: list[Person]  # all who have been there since the last keyframe
    poses: list[Pose]  # of the tools that are held
    updates: Updates


class Changes(_Entry, frozen=True):
    """What the last tick changed. Knots and arrays are coded against the entries before."""

    updates: Updates


class Piece(_Entry, frozen=True):
    """Of a blob: a scene's message, a basis or a document."""

    hash: str
    offset: int
    data: bytes


Input = Readings | Restart | Joined | Left | Control | Pose | Tick
Entry = Opening | Input | Event | Keyframe | Changes | Piece
