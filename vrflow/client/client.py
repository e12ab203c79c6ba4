"""A live scene, to be sampled at display times: all that a renderer needs."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from vrflow.client import keeping
from vrflow.client.bases import Bases
from vrflow.client.connection import Connection, now
from vrflow.client.frame import Frame
from vrflow.client.own_time import OwnTime
from vrflow.errors import ConnectionFailed, InputError, VrflowError
from vrflow.instruments.names import FILES
from vrflow.protocol import requests
from vrflow.protocol.layers import Blob, Control
from vrflow.protocol.messages import Event, Ping, Pose, Scene, Set, Welcome
from vrflow.protocol.receiving.conditions import DISCONNECTED, RECONNECTING, filled
from vrflow.protocol.receiving.scene_state import DecodedArrays, SceneState, StreamState
from vrflow.protocol.updates import Clock, Condition, LayerData, Setting
from vrflow.protocol.wire import encode

if TYPE_CHECKING:
    from vrflow.instruments.excerpt import Excerpt

_HITCH = 0.15  # wall seconds between two samples
_ANSWER_SECONDS = 30.0


class Client(Connection):
    """Any thread may call its methods, and only `fetch` and those of `time` wait.

    What they return is never changed later.
    """

    _sampled = _recovered = -math.inf

    @cached_property
    def _bases(self) -> Bases:
        return Bases(self._receiver, self._decode)

    @property
    def time(self) -> OwnTime:
        """Freeze, step, seek and slow down what this client alone is shown."""
        return OwnTime(self._set_and_wait)

    @property
    def welcome(self) -> Welcome:
        assert self._receiver.welcome is not None
        return self._receiver.welcome

    @property
    def scene(self) -> Scene:
        """A new object whenever the server sends the scene, as it does after each reconnection."""
        return self._held.scene

    @property
    def clock(self) -> Clock | None:
        return self._held.clock

    @property
    def hidden(self) -> frozenset[str]:
        return self._held.hidden

    @property
    def frames_received(self) -> int:
        return self._receiver.frames

    @property
    def bytes_received(self) -> int:
        return self._receiver.bytes

    @property
    def round_trip(self) -> float:
        return self._receiver.sync.round_trip

    def wall(self) -> float:
        """The server's wall clock now."""
        return self._receiver.wall(now())

    def layer(self, layer: str) -> DecodedArrays | LayerData | None:
        """A layer's newest data: the same object until more comes."""
        return self._held.layers.get(layer)

    def setting(self, control: str) -> Setting:
        return self._held.settings.get(control) or Setting(control=control)

    def conditions(self, frame: Frame | None = None) -> list[Condition]:
        """What to tell the user about the link and the frame that is shown, the weightiest first."""
        if self.problem:
            cause = f"{self.problem[0].upper()}{self.problem[1:]}."
            return [filled(DISCONNECTED if self._failure else RECONNECTING, cause)]
        return self._receiver.conditions(now(), frame.behind if frame else 0.0)

    def events(self) -> list[Event]:
        """Those that have come since the last call."""
        with self._changed:
            events = list(self._receiver.events)
            self._receiver.events.clear()
        return events

    def sample(
        self, stream: str | None = None, *, ahead: float = 0.0, t: float | None = None
    ) -> Frame | None:
        """A stream (the first by default) as it should be seen `ahead` wall seconds from now.

        With `t`, it is at that scene time, or the nearest that has knots. None until there is data.
        """
        with self._changed:
            self._raise_failure()
            frame = self._frame(self._state(stream), ahead, t)
        return None if math.isnan(frame.t) else frame

    def subscribe(self, stream: str, on: bool = True) -> None:
        with self._changed:
            self._post(self._receiver.subscribe(self._state(stream).stream.name, on))

    def set(self, control: str, value: float | str | None = None) -> None:
        """Move a slider, enter a number, choose an option or, with no value, press a button."""
        request = Set(
            control=control, value=value if value is None or isinstance(value, str) else float(value)
        )
        self._post([encode(requests.checked_set(request, self._control(control)))])

    def pose(
        self,
        tool: str,
        position: Sequence[float],
        direction: Sequence[float],
        trigger: float = 0.0,
        drive: Sequence[float] = (0.0, 0.0, 0.0),
    ) -> None:
        """Hold a pointer with its tip at `position`. Call it 30 to 90 times a second.

        `drive` moves what the user rides, by a share of its full speed along each of the world's axes.
        """
        position, direction, drive = (
            (float(x), float(y), float(z)) for x, y, z in (position, direction, drive)
        )
        wall, trigger = self.wall(), float(trigger)
        pose = Pose(
            tool=tool, wall=wall, position=position, direction=direction, trigger=trigger, drive=drive
        )
        pose = requests.checked_pose(pose, self._control(tool), wall)
        if not self._receiver.silent(now()):  # or else the clock may be a previous server's
            self._post([encode(pose)])

    def fetch(self, blob: Blob, timeout: float = 60.0) -> bytes:
        """Download a document that a table offers."""
        with self._changed:
            self._post(self._receiver.fetch(blob))
            if not self._wait(lambda: blob.hash in self._receiver.fetched, timeout):
                raise ConnectionFailed(f"{self.address} did not send the document within {timeout:g} s")
            content = self._receiver.fetched.pop(blob.hash)
        if content is None:
            raise InputError(f"{self.address} has no such document for the role {self.welcome.role}")
        return content

    def keep(
        self, seconds: float | None = None, start: float | None = None, timeout: float = 60.0
    ) -> "Excerpt":
        """Download that many scene seconds of the flow, from `start` or else up to the time shown.

        It gives as much of that as the server has kept. See docs/instruments.md.
        """
        from vrflow.instruments.excerpt import Excerpt  # with h5py and scipy, which few clients need

        before = keeping.newest_number(self.layer(FILES))
        for control, value in keeping.request(self.scene, seconds, start):
            self.set(control, value)
        if not self._wait(lambda: keeping.answer(self.layer(FILES), before), timeout):
            raise ConnectionFailed(f"{self.address} did not send the stretch within {timeout:g} s")
        document = keeping.answer(self.layer(FILES), before)
        assert document
        return Excerpt.load(self.fetch(document.blob, timeout), self._bases.basis(self._state(None).stream))

    @property
    def _held(self) -> SceneState:
        assert self._receiver.state is not None
        return self._receiver.state

    def _set_and_wait(self, settings: Sequence[tuple[str, float | str | None]]) -> Frame | None:
        for control, value in settings:
            self.set(control, value)
        with self._changed:
            # The server takes messages in order, so a frame that follows the pong shows what was set.
            self._post([encode(Ping(t=(asked := now())))])
            if not self._wait(lambda: self._receiver.answered >= asked, _ANSWER_SECONDS):
                raise ConnectionFailed(f"{self.address} did not answer within {_ANSWER_SECONDS:g} s")
        return self.sample()

    def _ready(self) -> bool:
        held = self._receiver.state
        if held is None or not self._receiver.frames:  # the first frame sets the clock
            return False
        return all(not s.basis or self._bases.basis(s) for s in held.scene.streams)

    def _control(self, name: str) -> Control:
        self._raise_failure()
        controls = {control.id: control for control in self.scene.controls}
        if name not in controls:
            usable = ", ".join(controls) or 'none; connect with role="trainee" or "instructor"'
            raise InputError(f"the role {self.welcome.role} has no control {name!r}: it has {usable}")
        return controls[name]

    def _state(self, stream: str | None) -> StreamState:
        streams = self._held.streams
        name = next(iter(streams), "") if stream is None else stream
        if name not in streams:
            raise InputError(f"the scene has no stream {name!r}; it has {', '.join(streams) or 'none'}")
        return streams[name]

    def _frame(self, state: StreamState, ahead: float, t: float | None) -> Frame:
        """Its `t` is NaN if there is nothing to show."""
        receiver, clock, local = self._receiver, self.clock, now()
        wall, stale = receiver.wall(local), state.status.stale or receiver.silent(local)
        basis, texture, timeline = self._bases.basis(state.stream), state.texture, state.timeline
        shown, found, error, behind = math.nan, None, None, 0.0
        if local - self._sampled > _HITCH:
            self._recovered = local + 2 * _HITCH
        self._sampled, held_up = local, local < self._recovered
        if state.stream.basis and basis and clock:
            found = timeline.play(clock, wall + ahead, stale, held_up) if t is None else timeline.at(t)
            if found:
                shown, behind = found.t, timeline.behind
                error = None if math.isnan(found.error) else found.error
                if held_up and t is None and not (stale or clock.paused):
                    behind = max(0.0, (clock.scene_time(wall + ahead) - shown) / clock.rate)
        elif texture and not state.stream.basis and clock:
            shown, error = texture.t, texture.error
            behind = 0.0 if stale else max(0.0, (clock.scene_time(wall + ahead) - shown) / clock.rate)
        empty = math.isnan(shown)
        return Frame(
            t=shown,
            stale=stale or empty,
            behind=behind,
            error=error,
            outside=state.status.outside,
            tick=receiver.tick,
            age=wall - receiver.frame_wall,
            stream=state.stream,
            basis=basis,
            coefficients=found.coefficients if found else None,
            knot_times=found.knot_times if found else None,
            knots=found.knots if found else None,
            texture=None if empty else texture,
            health_codes=state.status.health,
        )

    def _received(self) -> None:
        if self._receiver.state:
            self._post(self._bases.update(self.scene))

    def _decode(self, work: Callable[[], None]) -> None:
        """Decoding a basis takes a while, and frames must be acknowledged meanwhile."""

        def run() -> None:
            try:
                work()
            except VrflowError as error:
                self._fail(error)
            with self._changed:
                self._notify()

        threading.Thread(target=run, name="vrflow basis", daemon=True).start()
