"""A recording's inputs, run through today's model and logic to make a timeline of what those show."""

import logging
import math
import re
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from tempfile import TemporaryFile

import msgspec

from vrflow.protocol import messages
from vrflow.protocol.layers import Panel, Text
from vrflow.protocol.sending.wording import RECOMPUTED
from vrflow.protocol.updates import Words
from vrflow.recording.entries import Entry, Event, Keyframe, Left, Piece, Readings, Restart, Tick
from vrflow.recording.reader import Recording
from vrflow.scenes.archive import Archive
from vrflow.server.options import ServeOptions
from vrflow.server.presenter import Presenter
from vrflow.server.roster import Member
from vrflow.server.sources.source import Source
from vrflow.server.timeline.capture import Capture, Sight
from vrflow.server.timeline.store import Store
from vrflow.server.world import World

log = logging.getLogger(__name__)

RESULTS = Text(id="replay.results", label="Recomputed", panel=Panel("top-right", (0.0, 2.15, -1.2), 0.6))
_WARNING = "The picture, panels and debriefs are computed by today's model and logic, and may differ."
_RESULTS_SHOWN = 3
_WORK_A_TICK = 0.006  # wall seconds

_decode_entries = msgspec.msgpack.Decoder(list[Entry]).decode


class RecomputedStore(Store):
    """It fills a scratch file a little at each tick, ahead of the player, so nothing is computed twice.

    Events are the recorded ones, and never the logic's of today.
    """

    notes = (RECOMPUTED,)

    def __init__(
        self,
        recording: Recording,
        world: World,
        archive: Archive,
        title: str,
        options: ServeOptions,
        report: Callable[[Exception], None],
    ) -> None:
        super().__init__(recording)
        self.description = f"It is computed again by today's logic and model: {world.device_note}"
        self._world, self._logic, self._source, self._report = world, world.logic, Source(1.0), report
        self._presenter = Presenter(
            self._source, world, title, options.bound, options.rate, [RESULTS], headsets=options.lan
        )
        self._broadcast = self._presenter.broadcast
        self._broadcast.keep_textures()
        self._capture = Capture(self._broadcast.bases, archive.kept_now)
        self._file = TemporaryFile()  # noqa: SIM115
        self._batches: list[tuple[int, int]] = []  # the offset and length of each list of entries in it
        self._keyframes: list[tuple[float, int]] = []  # the wall time of each, and the batch that it begins
        self._batch: list[Entry] = []
        self._blobs: dict[str, bytes] = {}
        self._inputs = recording.inputs()
        self._next = next(self._inputs, None)
        self._wall, self._tables_due, self._jumped = 0.0, 0.0, False
        self._results: list[str] = []
        self._show_results()
        while self._next and not (self._keyframes and self._wall > self._keyframes[0][0]):
            self.work()
        if not self._keyframes:  # it was cut off before its first tick
            self._present(Tick(0.0, 0.0, 0.0, 1.0, 0.0))
            self._write_batch()

    def close(self) -> None:
        self._file.close()

    def has(self, position: float) -> bool:
        return self._next is None or position < self._wall

    def work(self) -> None:
        deadline = time.perf_counter() + _WORK_A_TICK
        while (entry := self._next) and (left := deadline - time.perf_counter()) > 0:
            if isinstance(entry, Tick) and entry.busy is False and self._world.busy(left):
                break
            self._next = next(self._inputs, None)
            if isinstance(entry, Event):
                self._tell(entry)
                continue
            if not isinstance(entry, Readings):
                self._keep(entry)
            self._jumped |= isinstance(entry, Restart)
            if isinstance(entry, Left):
                self._broadcast.forget(entry.person.id)
            try:
                self._world.apply(entry)
                if isinstance(entry, Tick):
                    self._present(entry)
            except Exception as error:
                self._report(error)
        self._write_batch()

    def entries_from(self, position: float) -> Iterator[Entry]:
        batch = self._keyframes[max(0, bisect_right(self._keyframes, (position, math.inf)) - 1)][1]
        while batch < len(self._batches):
            offset, length = self._batches[batch]
            self._file.seek(offset)
            yield from _decode_entries(self._file.read(length))
            batch += 1

    def blob(self, content_hash: str) -> bytes | None:
        return self._blobs.get(content_hash)

    def _tell(self, event: Event) -> None:
        if event.kind == "result":
            self._results.append(f"Recorded result at {self._wall:.0f} s: {event.text}")
            event = msgspec.structs.replace(event, text=f"Recorded result: {event.text}")
            self._show_results()
            self._keep(self._presenter.sight(self._wall))
        self._keep(event)

    def _show_results(self) -> None:
        text = "\n".join([_WARNING, *self._results[-_RESULTS_SHOWN:]])
        self._broadcast.publish(Words(layer=RESULTS.id, text=text))

    def _present(self, tick: Tick) -> None:
        clock, self._wall = self._source.clock, tick.wall
        if self._jumped:
            self._jumped = False
            clock.restart(tick.wall, tick.scene_time)
        clock.follow(tick.wall, tick.scene_time, tick.rate)
        self._presenter.present(tick.wall)
        if tick.wall >= self._tables_due:
            self._tables_due = tick.wall + 1
            scores = {who: f"{score} (recomputed)" for who, score in self._logic.scores.items()}
            self._presenter.present_tables(map(Member, self._world.people.values()), scores)
        for job in self._broadcast.jobs(tick.wall):
            job()
        self._keep(self._presenter.sight(tick.wall))

    def _keep(self, what: Entry | Sight) -> None:
        for entry in self._capture.entries(what):
            if isinstance(entry, Piece):
                self._blobs[entry.hash] = self._blobs.get(entry.hash, b"") + entry.data
                continue
            if isinstance(entry, Keyframe):
                self._write_batch()
                self._keyframes.append((entry.wall, len(self._batches)))
            self._batch.append(entry)

    def _write_batch(self) -> None:
        if self._batch:
            end = self._file.seek(0, 2)
            self._batches.append((end, self._file.write(msgspec.msgpack.encode(self._batch))))
            self._batch = []


def run_to_end(recording: Recording, world: World) -> None:
    """With no timeline, as fast as it goes. It warns where the logic's result is not the recorded one."""
    logic, recorded, computed = world.logic, list[str](), set[str]()

    def collect() -> None:
        outbox, logic.outbox = logic.outbox, []
        computed.update(what.text for what, _ in outbox if isinstance(what, messages.Event))

    for entry in recording.inputs():
        if not isinstance(entry, Event):
            world.apply(entry)
            collect()
        elif entry.kind == "result":
            recorded.append(entry.text)
    logic.close()
    collect()
    for text in recorded:
        if _figures(text) not in map(_figures, computed):
            log.warning("This run differs from the recorded result, which was: %s", text)


def _figures(text: str) -> list[str]:
    """A result's words may change between releases."""
    return re.findall(r"\d+(?:\.\d+)?", text) or [text]
