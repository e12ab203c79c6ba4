"""All that was shown, to everyone, at one position on a timeline."""

from collections import deque
from collections.abc import Container, Iterator
from itertools import count
from typing import NamedTuple

import msgspec
import numpy as np

from vrflow.codec.arrays import decode_arrays
from vrflow.codec.integers import Ints
from vrflow.codec.knots import Coded, decode_knots
from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.protocol.messages import Scene
from vrflow.protocol.sending.broadcast import Recipient
from vrflow.protocol.update_keys import Key, key_of
from vrflow.protocol.updates import Arrays, Clock, Knots, Update
from vrflow.recording.entries import Changes, Entry, Event, Keyframe, Pose, Tick
from vrflow.server.timeline.store import Store

_UPDATES = msgspec.msgpack.Decoder(Update)


def _decode_update(coded: msgspec.Raw) -> Update:
    try:
        return _UPDATES.decode(coded)
    except ValueError as error:
        raise InputError(f"the recording holds a malformed update: {str(error)[:200]}") from None


class Held:
    """Knots and arrays that stand alone are decoded only when they are used, so a seek skips them."""

    def __init__(self, update: Update, modes: int = 0, earlier: "Held | None" = None) -> None:
        self.update, self._modes = update, modes
        self._integers: Ints | None = None
        is_delta = getattr(update, "delta", False) or getattr(update, "shift", None) is not None
        if is_delta:
            self._integers = self._decode(earlier.integers if earlier else None)

    @property
    def integers(self) -> Ints:
        """Of knots and arrays, with their deltas added up."""
        if self._integers is None:
            self._integers = self._decode(None)
        return self._integers

    @property
    def times(self) -> Floats:
        knots = self.update
        assert isinstance(knots, Knots)
        return knots.start + knots.spacing * np.arange(len(knots.coarse))

    def knots(self) -> tuple[Floats, Floats, Floats | None]:
        """Their times, coefficients and any errors."""
        knots = self.update
        assert isinstance(knots, Knots)
        error = np.frombuffer(knots.error, "<f4") if knots.error else None
        return self.times, (self.integers * knots.step).astype(np.float32), error

    def _decode(self, earlier: Ints | None) -> Ints:
        if isinstance(update := self.update, Knots):
            return decode_knots(
                Coded(update.shift, update.coarse, update.sums, update.data), self._modes, earlier
            )
        assert isinstance(update, Arrays)
        return decode_arrays(update.data, (len(update.columns), update.count), earlier)


Feeds = dict[Recipient, dict[Key, Held]]


class _Step(NamedTuple):
    entry: Entry
    scene: Scene
    changes: Feeds


def _steps(store: Store, position: float) -> Iterator[_Step]:
    newest: Feeds = {}
    for entry in store.entries_from(position):
        if isinstance(entry, Keyframe):
            if not (scene := store.scene(entry.scene)):
                raise InputError(f"the recording has lost its scene at {entry.wall:.2f} s")
            newest, modes = {}, {stream.name: stream.modes for stream in scene.streams}
        changes: Feeds = {}
        for to, coded in entry.updates if isinstance(entry, Keyframe | Changes) else ():
            update, feed = _decode_update(coded), newest.setdefault(to, {})
            key = key_of(update)
            feed[key] = changes.setdefault(to, {})[key] = Held(update, modes.get(key[1], 0), feed.get(key))
        assert scene is not None
        yield _Step(entry, scene, changes)


class Cursor:
    """It moves only forwards. To go back or far, make another."""

    def __init__(self, store: Store, position: float) -> None:
        self.poses: dict[str, Pose] = {}  # of the tools that are held, by person
        self._feeds: Feeds = {}
        self._store = store
        self._steps, self._ahead = _steps(store, position), deque[_Step]()
        self._apply(next(self._steps))
        self.move_to(position)

    @property
    def clock(self) -> Clock:
        clock = self._feeds[None]["clock", ""].update
        assert isinstance(clock, Clock)
        return clock

    def seen_by(self, clients: Container[str]) -> dict[Key, Held]:
        """What all were shown, with these clients' own in its place."""
        seen = dict(self._feeds[None])
        for client, feed in self._feeds.items():
            if client in clients:
                seen |= feed
        return seen

    def move_to(self, position: float) -> list[Event]:
        """Returns the events on the way."""
        events = []
        while (step := self._peek(0)) and not _is_after(step.entry, position):
            if isinstance(step.entry, Event):
                events.append(step.entry)
            self._apply(self._ahead.popleft())
        return events

    def later(self, key: Key, position: float) -> Iterator[Held]:
        """The shared updates of this key that come up to that position, or until the clock jumps."""
        epoch = self.clock.epoch
        for index in count():
            if not (step := self._peek(index)) or _is_after(step.entry, position):
                return
            if isinstance(step.entry, Tick) and not self._store.has(step.entry.wall):
                return  # reading on would end the entries, where the store is still filling
            shared = step.changes.get(None, {})
            if (clock := shared.get(("clock", ""))) and getattr(clock.update, "epoch", epoch) != epoch:
                return
            if key in shared:
                yield shared[key]

    def _peek(self, index: int) -> _Step | None:
        if index == len(self._ahead) and (step := next(self._steps, None)):
            self._ahead.append(step)
        return self._ahead[index] if index < len(self._ahead) else None

    def _apply(self, step: _Step) -> None:
        self.scene = step.scene
        match entry := step.entry:
            case Keyframe():
                self._feeds, self.poses = {}, {pose.person.id: pose for pose in entry.poses}
            case Pose() if entry.hand.held:
                self.poses[entry.person.id] = entry
            case Pose():
                self.poses.pop(entry.person.id, None)
        for to, changes in step.changes.items():
            self._feeds.setdefault(to, {}).update(changes)


def _is_after(entry: Entry, position: float) -> bool:
    return isinstance(entry, Tick | Keyframe) and entry.wall > position
