"""Where a timeline's entries are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime

from vrflow.codec.basis import Basis, decode_basis
from vrflow.protocol.messages import Scene
from vrflow.protocol.updates import Condition
from vrflow.protocol.wire import decode_downstream
from vrflow.recording.entries import Entry
from vrflow.recording.reader import Recording


class Store(ABC):
    """Positions are the wall seconds of the run that was shown. Any number of players may share one."""

    description = "It plays what was shown, with no model and no logic."
    notes: tuple[Condition, ...] = ()  # what its viewers must always be told

    def __init__(self, recording: Recording) -> None:
        self.seconds, self.people, self.damage = recording.seconds, recording.people(), recording.damage
        self.origin: datetime | None = recording.opening.origin
        self._bases: dict[str, Basis] = {}
        self._scenes: dict[str, Scene | None] = {}

    def has(self, position: float) -> bool:
        """Whether it can be played up to there yet."""
        return True

    def work(self) -> None:  # noqa: B027
        """Called once a tick."""

    @abstractmethod
    def entries_from(self, position: float) -> Iterator[Entry]:
        """From the last keyframe at or before `position`, or else from the first."""

    @abstractmethod
    def blob(self, content_hash: str) -> bytes | None: ...

    def basis(self, content_hash: str) -> Basis:
        """One that a whole scene names."""
        if content_hash not in self._bases:
            self._bases[content_hash] = decode_basis(self.blob(content_hash) or b"")
        return self._bases[content_hash]

    def scene(self, content_hash: str) -> Scene | None:
        """The same object each time, if it is whole and so are its bases."""
        if content_hash not in self._scenes:
            scene = decode_downstream(message) if (message := self.blob(content_hash)) else None
            if not isinstance(scene, Scene) or not all(
                self.blob(s.basis.hash) for s in scene.streams if s.basis
            ):
                scene = None
            self._scenes[content_hash] = scene
        return self._scenes[content_hash]


class FileStore(Store):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._recording = recording

    def entries_from(self, position: float) -> Iterator[Entry]:
        return self._recording.entries_from(position)

    def blob(self, content_hash: str) -> bytes | None:
        return self._recording.blob(content_hash)
