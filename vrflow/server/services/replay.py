"""A replay: all watch one player unless they take their own time. Nothing reaches a model or a logic."""

from pathlib import Path

from vrflow.protocol import time_controls
from vrflow.protocol.messages import Set
from vrflow.protocol.people import Person
from vrflow.protocol.sending.wording import SourceState
from vrflow.protocol.updates import Status
from vrflow.recording.entries import Opening
from vrflow.scenes.logic import FLOW
from vrflow.server.presenter import FAILING, Outbox
from vrflow.server.services.service import Service
from vrflow.server.timeline.own_replay import OwnReplay
from vrflow.server.timeline.own_time import OwnTimes, publish_settings
from vrflow.server.timeline.player import Player, Steering
from vrflow.server.timeline.store import Store


class ReplayService(Service):
    def __init__(self, store: Store, path: Path, opening: Opening, rate: float) -> None:
        self._store, self._suited_speed = store, opening.suited_speed
        self._steering = Steering(store, path.name)
        self._player = Player(store, self._steering, rate)
        self.own_times = OwnTimes(lambda _: OwnReplay(store, self._steering, self._player, self._speed))
        self._watching: set[str] = set()
        self.name, self.origin, self.layout = opening.scene, f"the recording {path}", opening.layout
        self.broadcast = self._player.broadcast

    @property
    def stale(self) -> bool:
        return self._player.status.stale

    @property
    def touched(self) -> bool:
        return True

    def summary(self) -> list[str]:
        serving = f"Serving {self.broadcast.scene.title} from {self.origin}"
        return [f"{serving}, {self.broadcast.rate:g} frames a second.", self._store.description]

    def health(self) -> bytes:
        return self._player.status.health or bytes(len(self.layout))

    def document(self, content_hash: str) -> bytes | None:
        return self._store.blob(content_hash)

    def problems(self) -> list[str]:
        damage = self._store.damage
        more = f", and in {len(damage) - 3} more places" if len(damage) > 3 else ""
        return [f"The recording is damaged {', '.join(map(str, damage[:3]))}{more}."] if damage else []

    def advance(self, wall: float) -> Outbox:
        events = self._player.advance(wall)
        publish_settings(self.broadcast, time_controls.NOW, self._steering.head.reading, self._speed)
        return [(event, to) for event in events for to in self._watching - self.own_times.views.keys()]

    def show_failure(self) -> None:
        self.broadcast.set_source_state(SourceState(halted=FAILING))
        self.broadcast.publish(Status(stream=FLOW, stale=True))

    def after_frames(self, wall: float) -> None:
        self._store.work()

    def join(self, person: Person) -> None:
        self._watching.add(person.id)
        self._steering.head.join(person)

    def leave(self, person: Person, wall: float) -> None:
        self._watching.discard(person.id)

    def control(self, person: Person, request: Set) -> None:
        self.own_times.forget(person.id)  # one who steers the replay wants to see it
        self._steering.control(person, request.control, request.value)

    @property
    def _speed(self) -> float:
        """At which a viewer's own time starts to play."""
        return self._suited_speed or self._player.recorded_speed
