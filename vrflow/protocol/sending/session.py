"""The server's side of one connection, from the welcome on. All times are the server's wall seconds."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from vrflow.codec.texture import FREE_VALUES, MAX_SIDE
from vrflow.errors import ProtocolError
from vrflow.protocol import requests
from vrflow.protocol.layers import Control, Role
from vrflow.protocol.messages import (
    CHUNK_BYTES,
    VERSION,
    Ack,
    Bye,
    Chunk,
    Event,
    Fetch,
    Hello,
    Ping,
    Pong,
    Pose,
    Reading,
    Readings,
    Refusal,
    Scene,
    Set,
    Subscribe,
    Upstream,
    Welcome,
)
from vrflow.protocol.requests import Measured, Rejected
from vrflow.protocol.sending.broadcast import Broadcast
from vrflow.protocol.sending.published import Published
from vrflow.protocol.sending.send_window import SendWindow
from vrflow.protocol.update_keys import Key, keys_of
from vrflow.protocol.updates import Setting, Status
from vrflow.protocol.wire import VersionMismatch, encode

LOWEST_RATE = 2.0
ARRAY_BYTES_PER_SECOND = 200_000  # for each client: past it, arrays come less often
_GONE_WITH_AN_EPOCH = ("knots", "texture", "plain")

Request = Set | Pose | Measured | Bye


def cannot_show(scene: Scene, hello: Hello) -> Refusal | None:
    """Why a client that gets frames could not take this scene's."""
    if hello.protocol != VERSION:
        return Refusal(reason="version", text=str(VersionMismatch(hello.protocol)))
    for stream in scene.streams if hello.plain else ():
        if len(stream.fields) * math.prod(stream.shape) > FREE_VALUES or stream.nz * stream.ny > MAX_SIDE:
            size = f"{len(stream.fields)} fields on {' x '.join(map(str, stream.shape[::-1]))} cells"
            limit = f"{FREE_VALUES} values and {MAX_SIDE} rows"
            text = f"the stream {stream.name} has {size}, past the limit of {limit} for plain textures"
            return Refusal(reason="size", text=text)
    return None


def _seen_by(scene: Scene, role: Role, plain: bool) -> Scene:
    return replace(
        scene,
        streams=[replace(stream, basis=None, modes=0) if plain else stream for stream in scene.streams],
        layers=[layer for layer in scene.layers if role in layer.roles],
        controls=[control for control in scene.controls if role in control.roles],
    )


class Session:
    """Send `greeting()`, then whatever `receive` and `poll` return, in order. Call `close` at the end.

    `documents` gives the content for a hash, if this client may have it.
    """

    def __init__(
        self,
        broadcast: Broadcast,
        hello: Hello,
        welcome: Welcome,
        now: float,
        documents: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        self._documents = documents
        self.client, self.role, self.name = welcome.client, welcome.role, welcome.name
        self.rate = min(broadcast.rate, max(hello.rate or broadcast.rate, LOWEST_RATE))
        self.window = SendWindow(self.rate, now)
        self.frames_sent = self.frames_skipped = 0
        self._withdrawals = broadcast.withdrawals
        self._broadcast, self._welcome, self._plain = broadcast, welcome, hello.plain
        self._asked_for_every_knot = self._every_knot = hello.every_knot
        self._columns = {name: column for column, name in enumerate(welcome.channels)}
        self._scene: Scene | None = None
        self._seen = Scene(title="")
        self._controls: dict[str, Control] = {}
        self._choices: dict[str, bool] = {}
        self._streams: list[str] = []
        self._left: set[str] = set()  # streams that the client has yet to be told are stale
        self._keys: dict[Key, int] = {}  # with their places in a frame
        self._sent: dict[Key, tuple[Published, int]] = {}  # and the tick of its frame
        self._revision = -1
        self._slot = -1
        self._arrays_due = now
        self._last_rejection = "", now

    def greeting(self) -> list[bytes]:
        return [encode(self._welcome), *self._new_scene()]

    def close(self) -> None:
        self._watch([])

    @property
    def broadcast(self) -> Broadcast:
        return self._broadcast

    def go_over_to(self, broadcast: Broadcast) -> None:
        """A branch of its broadcast, or the one that it is a branch of. Their clocks differ in epoch."""
        streams = self._streams
        self._watch([])
        self._broadcast, self._revision, self._withdrawals = broadcast, -1, -1
        self._watch(streams)
        self._sent = {key: sent for key, sent in self._sent.items() if key[0] not in _GONE_WITH_AN_EPOCH}

    def expired(self, now: float) -> bool:
        """Whether the client has stopped reading, and should be dropped."""
        return self.window.expired(now)

    def receive(self, message: Upstream | Ack, now: float) -> tuple[list[bytes], Request | None]:
        """The replies to send, and a request for the scene if the message is a valid one of this role."""
        if isinstance(message, Ack):
            self.window.acknowledge(message.tick, now)
            return [], None
        try:
            match message:
                case Pose():
                    return [], requests.checked_pose(message, self._usable(message.tool), now)
                case Reading() | Readings():
                    if self.role != "sensor":
                        raise Rejected(f"readings need the role sensor, not {self.role}")
                    rows, unknown = requests.measured(message, self._columns, now)
                    text = requests.unknown_channels(unknown, self._columns) if unknown else ""
                    return self._rejection(text, now) if unknown else [], rows
                case Set():
                    return [], requests.checked_set(message, self._usable(message.control))
                case Ping():
                    return [encode(Pong(t=message.t, wall=now))], None
                case Fetch():
                    return [self._chunk(message)], None
                case Subscribe():
                    self._subscribe(message)
                    return [], None
                case Bye():
                    return [], message
        except Rejected as error:
            return self._rejection(str(error), now), None
        raise ProtocolError("a second hello came on one connection")

    def poll(self, tick: int, now: float) -> list[bytes]:
        """Call once a tick, after publishing: this tick's frame, if the client has room for it."""
        if self.role == "sensor":
            return []
        broadcast, window = self._broadcast, self.window
        slot = tick if self.rate == broadcast.rate else int(tick * self.rate / broadcast.rate)
        if slot == self._slot:
            return []
        if not window.open:
            self.frames_skipped += 1
            return []
        self._slot = slot
        if self._withdrawals != broadcast.withdrawals:
            self._withdrawals = broadcast.withdrawals
            if not all(map(self._newest, self._sent)):
                self._scene = None
        messages = [] if self._scene is broadcast.scene else self._new_scene()
        updates, ack = ([], False) if self._revision == broadcast.revision else self._changes(tick, now)
        ack = ack or window.wants_ack(tick, sum(map(len, updates)) if updates else 0)
        frame = broadcast.frame(tick, now, ack, updates)
        window.sent(tick, len(frame), ack, now)
        self.frames_sent += 1
        messages.append(frame)
        return messages

    def _newest(self, key: Key) -> Published | None:
        feeds = self._broadcast.feeds
        return feeds.get(self.client, {}).get(key) or feeds[None].get(key)

    def _changes(self, tick: int, now: float) -> tuple[list[bytes], bool]:
        broadcast, since = self._broadcast, self._revision
        self._revision = broadcast.revision
        shared, own = broadcast.feeds[None], broadcast.feeds.get(self.client)
        updates, ack = [], False
        while self._left:
            updates.append(encode(Status(stream=(stream := self._left.pop()), stale=True)))
            self._sent.pop(("status", stream), None)
        # All arrays go together or wait together, so that a large layer cannot starve a small one.
        arrays_due = now >= self._arrays_due
        for key in sorted(self._keys.keys() & broadcast.changed_since(since), key=self._keys.__getitem__):
            newest = (own and own.get(key)) or shared.get(key)
            if self._every_knot and key[0] == "knots":
                newest = shared.get(("run", key[1]), newest)
            held, sent_at = self._sent.get(key, (None, -1))
            if newest is None or newest is held:
                continue
            acknowledged = self.window.delivered(sent_at)
            if newest.bulky and held and not (acknowledged and arrays_due):
                self._revision = since
                continue
            updates.append(newest.encoded(held if acknowledged else None))
            if newest.bulky and held:
                self._arrays_due = (
                    max(self._arrays_due, now - 0.1) + len(updates[-1]) / ARRAY_BYTES_PER_SECOND
                )
            self._sent[key] = newest, tick
            ack = ack or newest.has_deltas
        return updates, ack

    def _new_scene(self) -> list[bytes]:
        if self.role == "sensor":
            return []
        self._scene = self._broadcast.scene
        self._seen = _seen_by(self._scene, self.role, self._plain)
        self._controls = {control.id: control for control in self._seen.controls}
        self._sent.clear()
        self._left.clear()
        self._follow_choices()
        return [encode(self._seen)]

    def _subscribe(self, message: Subscribe) -> None:
        if all(stream.name != message.stream for stream in self._seen.streams):
            raise Rejected(f"the scene has no stream {message.stream!r}")
        self._choices[message.stream] = message.on
        if message.stream in self._streams and not message.on:
            self._left.add(message.stream)
        self._follow_choices()

    def _follow_choices(self) -> None:
        self._watch([s.name for s in self._seen.streams if self._choices.get(s.name, not s.optional)])
        self._keys = {key: place for place, key in enumerate(keys_of(self._seen, self._streams, self._plain))}
        # A difference from an optional stream needs the main one at that stream's times.
        optional = any(s.optional and s.name in self._streams for s in self._seen.streams)
        self._every_knot = self._asked_for_every_knot or optional
        self._revision = -1

    def _watch(self, streams: list[str]) -> None:
        demand = self._broadcast.demand
        demand.subtract((name, self._plain, self.rate) for name in self._streams)
        demand.update((name, self._plain, self.rate) for name in streams)
        self._broadcast.demand = +demand
        self._streams = streams

    def _usable(self, control: str) -> Control | None:
        setting = self._newest(("setting", control))
        if setting and isinstance(setting.update, Setting) and not setting.update.enabled:
            raise Rejected(f"{control!r} is disabled for this client now")
        return self._controls.get(control)

    def _chunk(self, fetch: Fetch) -> bytes:
        basis = self._broadcast.bases.get(fetch.hash) if self.role != "sensor" else None
        content = basis.blob if basis else self._documents(fetch.hash) or b""
        data = content[fetch.offset : fetch.offset + CHUNK_BYTES]
        return encode(Chunk(hash=fetch.hash, offset=fetch.offset, data=data))

    def _rejection(self, text: str, now: float) -> list[bytes]:
        # Poses and readings come many times a second, each with the same fault.
        if text == self._last_rejection[0] and now - self._last_rejection[1] < 1:
            return []
        self._last_rejection = text, now
        return [encode(Event(kind="rejected", text=text, level="warning"))]
