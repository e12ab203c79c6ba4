"""A live scene: readings go from the source through the world to the presenter, and people act on it."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from vrflow.instruments.names import PREFIX as INSTRUMENTS
from vrflow.pipeline.estimate import Fault
from vrflow.protocol.messages import Pose, Set
from vrflow.protocol.people import Hand, Person
from vrflow.protocol.sending.time_words import duration_words
from vrflow.recording import entries
from vrflow.server.confirmations import Confirmations
from vrflow.server.metrics import Metrics
from vrflow.server.own_results import OwnResults
from vrflow.server.presenter import Outbox, Presenter
from vrflow.server.roster import Member
from vrflow.server.services.service import Service
from vrflow.server.sources.source import Source
from vrflow.server.stored_archive import StoredArchive
from vrflow.server.timeline.capture import Capture
from vrflow.server.timeline.own_time import OwnTimes
from vrflow.server.timeline.recorder import Recorder
from vrflow.server.world import World

if TYPE_CHECKING:
    from vrflow.server.instruments.bench import Bench

log = logging.getLogger(__name__)

HAND_SECONDS = 0.5  # without a pose, after which a tool counts as put down


class LiveService(Service):
    """`report` is told of any error that the logic raises at something that a person did."""

    def __init__(
        self,
        source: Source,
        world: World,
        presenter: Presenter,
        archive: StoredArchive,
        opening: entries.Opening,
        record: Path | None,
        report: Callable[[Exception], None],
        bench: "Bench | None" = None,
    ) -> None:
        self.name, self.origin, self.layout = opening.scene, source.description, opening.layout
        self.broadcast, self.intake = presenter.broadcast, source.intake
        self.source, self.world, self._logic, self._presenter = source, world, world.logic, presenter
        self.archive, self._opening, self._record, self._report = archive, opening, record, report
        self._own_results, self._listed = OwnResults(archive, self.broadcast), -1
        self._confirmations = Confirmations()
        self._clock, self._bench = source.clock, bench
        self.own_times = OwnTimes(presenter.past.leave_present)
        self._recorder: Recorder | None = None
        self._hands: dict[str, tuple[entries.Pose, float]] = {}  # by person, with when each came
        self._wall = 0.0  # of the last tick
        self._visited, self._logged_stale = False, True

    @property
    def stale(self) -> bool:
        return self._presenter.stale

    @property
    def touched(self) -> bool:
        return self._visited or self.source.touched

    def summary(self) -> list[str]:
        rate, kept = self._clock.rate, self.world.kept
        speed = f" at 1/{1 / rate:.3g} speed" if rate < 1 else f" at {rate:g}x" if rate > 1 else ""
        return [
            f"Serving {self.broadcast.scene.title} from {self.origin}{speed}, "
            f"{self.broadcast.rate:g} frames a second.",
            f"Model {self._opening.model}: {self.world.device_note}",
            f"Viewers can look back up to {duration_words(kept.seconds)}, kept in {kept.bytes / 1e6:.0f} MB.",
            *([f"Recording to {self._record}"] if self._record else []),
        ]

    def health(self) -> bytes:
        return self._presenter.health()

    def faults(self) -> Mapping[int, Fault]:
        return self._presenter.faults()

    def document(self, content_hash: str) -> bytes | None:
        try:
            return self.archive.read(content_hash)
        except (KeyError, OSError):
            return self._bench.document(content_hash) if self._bench else None

    def problems(self) -> list[str]:
        failures = self._recorder and self._recorder.failure, self.archive.failure
        return [text for text in (*failures, self.archive.gradebook.database.failure) if text]

    def add_metrics(self, metrics: Metrics) -> None:
        metrics.gauge(
            "frame_age_seconds", "Wall age of the newest reading in the last frame", self._frame_age
        )
        metrics.gauge(
            "recording",
            "1 while a recording is written",
            lambda: bool(self._recorder and not self._recorder.failure),
        )
        metrics.total("readings", "Rows of readings taken in", lambda: self.world.readings)
        self.source.add_metrics(metrics)

    async def warm_up(self, stopping: asyncio.Event) -> None:
        await self.source.warm_up(stopping)

    def begin(self) -> None:
        if self._record:
            self._recorder = Recorder(self._record, Capture(self.broadcast.bases, self.archive.kept_now))
            self._recorder.add(self._opening)
            self.broadcast.keep_textures()

    def advance(self, wall: float) -> Outbox:
        for person, (_, posed) in list(self._hands.items()):
            if wall - posed > HAND_SECONDS:
                self._put_down(person, wall)
        t, self._wall = self._logic_time(wall), wall
        try:
            for entry in self.source.read(wall, self._logic.wind):
                self._apply(entry)
            fed_until = self.source.fed_until(wall)
            busy, looking_back = self.world.busy(), self.own_times.times()
            self._apply(entries.Tick(wall, time.time(), fed_until, self._clock.rate, t, busy, looking_back))
        except Exception:
            self._present(wall)  # or what the logic has shown would pile up for as long as it fails
            raise
        return self._present(wall)

    def show_failure(self) -> None:
        self._presenter.present_failure()

    def after_frames(self, wall: float) -> None:
        self.source.after_frames(wall)
        if self._bench:
            self._bench.advance(wall, self.world.moment, self._clock.update.epoch)
        if self._recorder:
            self._recorder.add(self._presenter.sight(wall))

    def review(self, members: Sequence[Member]) -> None:
        if (revision := self.archive.gradebook.database.revision) != self._listed:
            self._listed = revision
            self._own_results.refresh()
            for table in list(self.archive.tables.values()):
                self._logic.show(table())
        if self._recorder or any(member.person.role == "instructor" for member in members):
            self._presenter.present_tables(members, self._logic.scores)
        if self.stale != self._logged_stale and self._wall > 0.5:
            self._logged_stale = self.stale
            log.info("Readings have stopped; frames are stale" if self.stale else "Readings are coming in")

    def finish(self, wall: float) -> None:
        """What the logic keeps and says as it closes is recorded too."""
        self._logic.close()
        self._present(wall)
        self.after_frames(self._wall)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def join(self, person: Person) -> None:
        self._visited = True
        self.source.join(person)
        self._act(entries.Joined(person))
        if self._bench:
            self._bench.join(person.id)
        self._own_results.join(person)

    def leave(self, person: Person, wall: float) -> None:
        self._presenter.forget(person.id)
        self._put_down(person.id, wall)
        self._act(entries.Left(person))
        if self._bench:
            self._bench.leave(person.id)
        self._own_results.leave(person)

    def pose(self, person: Person, pose: Pose, wall: float) -> None:
        if self._bench and pose.tool.startswith(INSTRUMENTS):
            self._bench.pose(person.id, pose)
            return
        t = self._logic_time(min(pose.wall, wall))
        if held := self._hands.get(person.id):
            if held[0].hand.tool == pose.tool:
                t = max(t, held[0].hand.t)
            else:
                self._put_down(person.id, wall)
        entry = entries.Pose(
            person,
            Hand(pose.tool, max(t, 0.0), pose.position, pose.direction, pose.trigger, drive=pose.drive),
        )
        self._hands[person.id] = entry, wall
        if pose.trigger > 0.5:
            self._own_results.began_work(person)
        self._act(entry)

    def control(self, person: Person, request: Set) -> None:
        if self._bench and request.control.startswith(INSTRUMENTS):
            self._bench.control(person.id, request, self.world.moment, self.source.origin)
            return
        self._own_results.began_work(person)
        if any(control.id == request.control for control in self.source.controls):
            self.own_times.forget(person.id)  # one who steers the log wants to see it
            self.source.control(person, request.control, request.value)
        elif (question := self._logic.question(person, request.control, request.value)) and not (
            self._confirmations.confirms(person.id, request, self._wall)
        ):
            self._logic.tell(question, "rejected", "warning", to=person.id)
        else:
            self._act(entries.Control(person, request.control, request.value))

    def _logic_time(self, wall: float) -> float:
        return self.world.t + (0.0 if self._clock.paused else self._clock.rate * (wall - self._wall))

    def _put_down(self, person: str, wall: float) -> None:
        if held := self._hands.pop(person, None):
            pose = held[0]
            self._act(
                replace(pose, hand=replace(pose.hand, t=self._logic_time(wall), trigger=0.0, held=False))
            )

    def _act(self, entry: entries.Input) -> None:
        try:
            self._apply(entry)
        except Exception as error:
            self._report(error)

    def _apply(self, entry: entries.Input) -> None:
        if self._recorder:
            self._recorder.add(entry)
        self.world.apply(entry)

    def _present(self, wall: float) -> Outbox:
        events = self._presenter.present(wall)
        if self._recorder:
            for event, to in events:
                self._recorder.add(entries.Event(event.kind, event.text, to, event.level))
        return events

    def _frame_age(self) -> float:
        estimate = self.world.estimate
        return (self._clock.at(self._wall) - estimate.t) / self._clock.rate if estimate else float("nan")
