"""The server's side, for all clients at once: the scene, and the newest value of everything in it."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import convert
from msgspec.structs import replace

from vrflow.codec import arrays
from vrflow.codec.basis import Basis
from vrflow.codec.bounds import DEFAULT_BOUND, with_holdable_range
from vrflow.errors import InputError
from vrflow.fields import Bools, Field, Floats, Grid, Layout, velocity_of
from vrflow.protocol.layers import Blob, Channel, Role, Stream
from vrflow.protocol.messages import Scene
from vrflow.protocol.scene_checks import complete
from vrflow.protocol.sending.published import Published, PublishedArrays, PublishedKnots
from vrflow.protocol.sending.stream_coder import Forecast, Snapshot, StreamCoder
from vrflow.protocol.sending.wording import SourceState, Wording
from vrflow.protocol.timeline import GAP
from vrflow.protocol.update_keys import Key, key_of
from vrflow.protocol.updates import Clock, Hidden, LayerData, Rows, Setting, Status, Texture
from vrflow.protocol.wire import encode_frame

# In wall seconds: how far ahead knots are sent, and how much of that is left when more follow.
LOOK_AHEAD = 0.48
RENEW_AHEAD = 0.36

Recipient = str | None  # a client's id, or none for everyone
Feeds = dict[Recipient, dict[Key, Published]]


def describe_stream(
    name: str,
    fields: Sequence[Field],
    grid: Grid,
    basis: Basis | None = None,
    *,
    bound: float = DEFAULT_BOUND,
    optional: bool = False,
    channels: Layout = (),
) -> Stream:
    return Stream(
        name=name,
        fields=[with_holdable_range(field) for field in fields],
        nx=len(grid.x),
        ny=len(grid.y),
        nz=1 if grid.z is None else len(grid.z),
        extent=grid.extent,
        has_w="w" in velocity_of(fields),
        basis=Blob(basis.hash, len(basis.blob)) if basis else None,
        modes=basis.shape[0] if basis else 0,
        bound=bound,
        optional=optional,
        channels=convert(channels, list[Channel], from_attributes=True),
    )


@dataclass
class _Newest:
    """The newest of one stream, for everyone or for one client."""

    forecast: Forecast | None = None
    run: PublishedKnots | None = None  # the part of it that has been offered
    snapshot: Snapshot | None = None


class Broadcast:
    """Publish to it at any pace. Each `Session` takes the newest whenever its client has room for a frame.

    With `client`, a value goes to that client alone, in place of the shared one.
    `loss` is that of the main stream's basis, as `StreamCoder` takes it.
    """

    def __init__(self, scene: Scene, bases: Iterable[Basis], rate: float, loss: Floats | None = None) -> None:
        self.rate, self.bases, self._loss = rate, {basis.hash: basis for basis in bases}, loss
        self._coders: dict[str, StreamCoder] = {}
        self._begin()
        self.describe(scene)
        self.publish(self._clock)

    def _begin(self) -> None:
        self.revision = self.withdrawals = 0
        self.feeds: Feeds = {None: {}}
        self.demand: Counter[tuple[str, bool, float]] = Counter()  # clients by stream, plain and rate
        self._stored_at: dict[Key, int] = {}  # the revision of the last change, for any client
        self._changed: dict[int, set[Key]] = {}
        self._newest: dict[tuple[str, Recipient], _Newest] = {}
        self._begun: dict[tuple[Key, Recipient], object] = {}  # what each texture's last job was made from
        self._running: set[tuple[Key, Recipient]] = set()
        self._finished: deque[tuple[Key, Recipient, _Newest, Texture | Exception]] = deque()
        self._frames: dict[tuple[bool, tuple[bytes, ...]], bytes] = {}
        self._frames_tick = -1
        self._now = 0.0
        self._clock = Clock(wall=0.0, scene=0.0, paused=True)
        self._wording = Wording()

    def branch(self) -> "Broadcast":
        """An empty one of the same scene, which is quick to make. A session can go over to it and back."""
        branch = copy(self)
        branch._begin()
        return branch

    def describe(self, scene: Scene) -> None:
        """Set the scene. Every client gets it anew, so use `Hidden` and `Setting` for frequent changes."""
        self.scene = complete(scene)
        self._main = scene.main_stream
        coders = {}
        for stream in scene.streams:
            old = self._coders.get(stream.name)
            if old and old.stream == stream:
                coders[stream.name] = old
            else:
                self._drop_stream(stream.name)
                basis = self.bases[stream.basis.hash] if stream.basis else None
                coders[stream.name] = StreamCoder(stream, basis, self._loss if stream is self._main else None)
        self._coders = coders

    def follow_scene(self, other: "Broadcast") -> None:
        """For a branch, whose streams are the other's."""
        self.scene, self._main, self._coders = other.scene, other._main, other._coders

    def publish(
        self, update: Clock | Status | LayerData | Hidden | Setting, client: Recipient = None
    ) -> None:
        """It costs little and sends nothing to publish the same again.

        The main stream's status gets its conditions here, whatever it came with.
        """
        if isinstance(update, Status) and self._main and update.stream == self._main.name:
            update = self._worded(self._main, update)
        key, published = key_of(update), Published(update)
        old = self.feeds.get(client, {}).get(key)
        if published.encoded() != (old and old.encoded()):
            self._store(key, client, published)
        if isinstance(update, Clock):
            if update.epoch != self._clock.epoch:
                for stream in self._coders:
                    self._drop_stream(stream)
            self._clock = update
            self._reword()

    def publish_setting(self, setting: Setting) -> None:
        """Like `publish`, and quicker for one that mostly stays the same."""
        held = self.feeds[None].get(("setting", setting.control))
        if not held or held.update != setting:
            self.publish(setting)

    def take(self, key: Key, client: Recipient, published: Published) -> None:
        """Publish what another broadcast holds, and share its encodings."""
        if published is not self.feeds.get(client, {}).get(key):
            self._store(key, client, published)

    def withdraw(self, key: Key) -> None:
        """Of what is shared. Clients that hold it are sent the scene anew, which makes them forget it."""
        self.feeds[None].pop(key, None)
        if key[0] in ("knots", "texture"):
            self._newest.pop((key[1], None), None)
        self.withdrawals += 1

    def set_source_state(self, state: SourceState) -> None:
        """It costs nothing to set the same again."""
        if state != self._wording.source:
            self._wording.source = state
            self._reword()

    def publish_knots(
        self,
        stream: str,
        times: Floats,
        coefficients: Floats,
        error: Floats | None = None,
        *,
        spacing: float | None = None,
        client: Recipient = None,
    ) -> None:
        """Evenly spaced scene times (n,), and (n, modes). A lone knot needs the `spacing` to the next."""
        forecast = self._coder(stream).forecast(times, coefficients, error, spacing)
        newest = self._newest.setdefault((stream, client), _Newest())
        newest.forecast, newest.run = forecast, None
        self._offer_knots(stream, client, newest)

    def coded(
        self, stream: str, times: Floats, coefficients: Floats, error: Floats, spacing: float
    ) -> Published:
        """Knots as `publish_knots` takes them, for keeping and not for sending."""
        return self._coder(stream).forecast(times, coefficients, error, spacing).until(math.inf)

    def thins(self, spacing: float) -> bool:
        """Whether the main stream passes so many knots to a picture that clients get just one of them."""
        return not self._clock.paused and self._clock.rate / self.rate > GAP * spacing

    def times_wanted(self, spacing: float, now: float) -> tuple[float, float, float]:
        """The scene times from which and until which clients need knots, and up to which to give them."""
        self._now = now
        if self.thins(spacing):
            return (self._clock.scene_time(now + 1 / self.rate),) * 3
        return self._clock.scene_time(now), self._scene_time_in(RENEW_AHEAD), self._scene_time_in(LOOK_AHEAD)

    def publish_fields(
        self,
        stream: str,
        t: float,
        fields: Floats,
        error: float | None = None,
        *,
        mask: Bools | None = None,
        client: Recipient = None,
    ) -> None:
        """(fields, *shape) in SI units, perhaps on a finer grid, which the caller must not change afterwards.

        In a stream with a basis, publish knots that cover `t` first: what they leave is sent as a residual.
        """
        self._coder(stream)
        newest = self._newest.setdefault((stream, client), _Newest())
        newest.snapshot = Snapshot(t, fields, mask, error, newest.forecast)

    def publish_arrays(
        self, layer: str, wall: float, columns: Mapping[str, tuple[Floats, float]], client: Recipient = None
    ) -> None:
        """Each column is its values (count,) and the step that they are rounded to."""
        steps = {name: float(step) for name, (_, step) in columns.items()}
        integers = arrays.quantise([values for values, _ in columns.values()], list(steps.values()))
        self._store(("arrays", layer), client, PublishedArrays(layer, wall, steps, integers))

    def forget(self, client: str) -> None:
        """Drop all that was published for this client alone."""
        self.feeds.pop(client, None)
        self._newest = {key: newest for key, newest in self._newest.items() if key[1] != client}
        self._begun = {key: source for key, source in self._begun.items() if key[1] != client}

    def clear(self) -> None:
        """Withdraw all but the clock. Clients hold on to what they have until the next `describe`."""
        self.feeds = {None: {key: held for key, held in self.feeds[None].items() if key[0] == "clock"}}
        self._newest, self._begun = {}, {}

    def copy_of_feeds(self) -> Feeds:
        return {client: feed.copy() for client, feed in self.feeds.items()}

    def keep_textures(self) -> None:
        """Make the textures of the streams that every client gets, even while there is no client."""
        self.demand.update(
            (stream.name, False, self.rate) for stream in self.scene.streams if not stream.optional
        )

    def lists(self, content_hash: str, client: str, role: Role) -> bool:
        """Whether a table that this client sees lists the document."""
        seen = self.feeds[None] | self.feeds.get(client, {})
        tables = (seen.get(("rows", layer.id)) for layer in self.scene.layers if role in layer.roles)
        rows = (
            row for table in tables if table and isinstance(table.update, Rows) for row in table.update.rows
        )
        return any(document.blob.hash == content_hash for row in rows for document in row.documents)

    def changed_since(self, revision: int) -> set[Key]:
        if revision not in self._changed:
            self._changed[revision] = {key for key, stored in self._stored_at.items() if stored > revision}
        return self._changed[revision]

    def watched(self, stream: str) -> bool:
        return any(name == stream for name, _, _ in self.demand)

    def jobs(self, now: float) -> list[Callable[[], None]]:
        """Call once a tick, and run each job on another thread: they encode the textures that are wanted.

        The next call publishes their results, and raises their errors.
        """
        self._now = now
        for (stream, client), newest in self._newest.items():
            self._offer_knots(stream, client, newest)
        if self._wording.error_due(now):
            self._reword()
        while self._finished:
            key, client, newest, result = self._finished.popleft()
            self._running.discard((key, client))
            if isinstance(result, Exception):
                raise result
            if self._newest.get((key[1], client)) is newest:
                self._store(key, client, Published(result))
        rates: dict[tuple[str, bool], float] = {}
        for stream, plain, rate in self.demand:
            rates[stream, plain] = max(rate, rates.get((stream, plain), 0.0))
        jobs: list[Callable[[], None]] = []
        for (stream, client), newest in self._newest.items():
            for plain in (False, True):
                key = ("plain" if plain else "texture", stream)
                if (stream, plain) not in rates:
                    # Nobody keeps this texture up to date, so the next client must not be given it.
                    self._begun.pop((key, client), None)
                    self.feeds.get(client, {}).pop(key, None)
                elif (key, client) not in self._running:
                    work = self._work(key, client, newest, now, rates[stream, plain])
                    if work:
                        self._running.add((key, client))
                        jobs.append(partial(self._run, key, client, newest, work))
        return jobs

    def frame(self, tick: int, now: float, ack: bool, updates: list[bytes]) -> bytes:
        if tick != self._frames_tick:
            self._frames, self._frames_tick = {}, tick
        key = ack, tuple(updates)
        if not (frame := self._frames.get(key)):
            frame = self._frames[key] = encode_frame(tick, now, ack, updates)
        return frame

    def _reword(self) -> None:
        if not (main := self._main):
            return
        held = self.feeds[None].get(("status", main.name))
        if held and isinstance(held.update, Status):
            self.publish(held.update)
        elif main.channels:
            self.publish(Status(stream=main.name, stale=True))

    def _worded(self, stream: Stream, status: Status) -> Status:
        newest = self._newest.get((stream.name, None))
        if not newest or self._clock.paused or self._wording.error_due(self._now):
            self._wording.set_error(self._error_of(newest) if newest else math.nan, self._now)
        return replace(status, conditions=self._wording.conditions(stream, status, self._clock, bool(newest)))

    def _error_of(self, newest: _Newest) -> float:
        """The estimate for the picture that clients show now, or NaN."""
        if (forecast := newest.forecast) and forecast.error is not None:
            t = self._clock.scene_time(max(self._now, self._clock.wall))
            return float(np.interp(t, forecast.times, forecast.error))
        return newest.snapshot.error if newest.snapshot and newest.snapshot.error is not None else math.nan

    def _scene_time_in(self, seconds: float) -> float:
        """For the client that has asked for the lowest rate, and so waits longest for its next frame."""
        lowest = min((rate for _, plain, rate in self.demand if not plain), default=self.rate)
        return self._clock.scene_time(max(self._now, self._clock.wall) + seconds + 1 / lowest - 1 / self.rate)

    def _offer_knots(self, stream: str, client: Recipient, newest: _Newest) -> None:
        """Those that pictures will use. A forecast's far knots wait, since a newer one mostly comes first."""
        if not (forecast := newest.forecast):
            return
        run = newest.run
        if forecast.error is None:
            run = forecast.until(math.inf)
        elif not run or len(run.integers) < forecast.count_until(self._scene_time_in(RENEW_AHEAD)):
            run = forecast.until(self._scene_time_in(LOOK_AHEAD))
        shown, feed = run, self.feeds.setdefault(client, {})
        if self._main and stream == self._main.name and self.thins(forecast.spacing):
            shown = forecast.lone(self._clock.scene_time(max(self._now, self._clock.wall) + 1 / self.rate))
            feed["run", stream] = run
        else:
            feed.pop(("run", stream), None)
        if shown is not feed.get(("knots", stream)) or run is not newest.run:
            self._store(("knots", stream), client, shown)
        newest.run = run

    def _work(
        self, key: Key, client: Recipient, newest: _Newest, now: float, rate: float
    ) -> Callable[[], Texture] | None:
        coder, plain = self._coders[key[1]], key[0] == "plain"
        if newest.snapshot:
            source: object = newest.snapshot
            work = partial(coder.texture, newest.snapshot, plain)
        elif newest.forecast and plain:
            t = min(self._clock.scene_time(now + 1 / self.rate), float(newest.forecast.times[-1]))
            still = self._clock.paused or t == newest.forecast.times[-1]
            source = (newest.forecast, t) if still else int(now * rate)
            work = partial(coder.expanded, newest.forecast, t)
        else:
            return None
        if self._begun.get((key, client)) == source:
            return None
        self._begun[key, client] = source
        return work

    def _run(self, key: Key, client: Recipient, newest: _Newest, work: Callable[[], Texture]) -> None:
        try:
            self._finished.append((key, client, newest, work()))
        except Exception as error:
            self._finished.append((key, client, newest, error))

    def _coder(self, stream: str) -> StreamCoder:
        if stream not in self._coders:
            raise InputError(f"the scene has no stream {stream!r}; it has {', '.join(self._coders)}")
        return self._coders[stream]

    def _store(self, key: Key, client: Recipient, published: Published) -> None:
        self.feeds.setdefault(client, {})[key] = published
        self._stored_at[key] = self.revision = self.revision + 1
        self._changed.clear()

    def _drop_stream(self, stream: str) -> None:
        self._newest = {key: newest for key, newest in self._newest.items() if key[0] != stream}
        for feeds in self.feeds.values():
            for kind in ("knots", "run", "texture", "plain"):
                feeds.pop((kind, stream), None)
