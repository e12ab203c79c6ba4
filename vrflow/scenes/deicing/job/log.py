"""What happened in an attempt, and where."""

from collections.abc import Mapping
from typing import NamedTuple

from vrflow.fields import Floats
from vrflow.scenes.deicing.marking.results import Fault, renamed_faults, renamed_notes
from vrflow.scenes.geometry import vector

_MOST_NOTES, _MOST_FAULTS = 1000, 200
_PATH_INTERVAL, _PATH_BREAK = 0.25, 0.6  # s


class Hint(NamedTuple):
    """What a coach would say at once."""

    kind: str
    text: str
    to: str | None = None  # a trainee's id


class Stroke(NamedTuple):
    """A nozzle's path while its trigger was held."""

    fluid: int
    points: list[tuple[float, float]]  # x and z


class Log:
    def __init__(self) -> None:
        self.seconds = 0.0  # into the attempt
        self.wall = 0.0  # the same moment in a recording
        self.notes: list[tuple[float, str]] = []
        self.faults: list[Fault] = []
        self.hints: list[Hint] = []  # until the scene takes them
        self.strokes: list[Stroke] = []
        self._last_topic = ""
        self._drawing: dict[str, tuple[float, Stroke]] = {}  # by trainee, with the time of its last point

    def note(self, text: str, topic: str = "") -> None:
        """A note replaces the last if that was on the same `topic` a moment ago."""
        if topic and topic == self._last_topic and self.seconds - self.notes[-1][0] < 2:
            self.notes.pop()
        if len(self.notes) < _MOST_NOTES:
            self.notes.append((self.seconds, text))
            self._last_topic = topic

    def dated(self, text: str, position: Floats | None = None, who: str = "") -> Fault:
        where = None if position is None else vector(position.round(2))
        return Fault(round(self.seconds, 2), round(self.wall, 2), text, who, where)

    def fault(self, text: str, position: Floats | None, hint: Hint, who: str = "") -> None:
        self.hints.append(hint)
        if len(self.faults) < _MOST_FAULTS:
            self.faults.append(self.dated(text, position, who))

    def trace(self, trainee: str, fluid: int, position: Floats) -> None:
        at, stroke = self._drawing.get(trainee, (-_PATH_BREAK, None))
        if self.seconds - at < _PATH_INTERVAL:
            return
        if not stroke or stroke.fluid != fluid or self.seconds - at > _PATH_BREAK:
            self.strokes.append(stroke := Stroke(fluid, []))
        stroke.points.append((position[0], position[2]))
        self._drawing[trainee] = self.seconds, stroke

    def rename(self, names: Mapping[str, str]) -> None:
        self.notes, self.faults = renamed_notes(self.notes, names), renamed_faults(self.faults, names)
