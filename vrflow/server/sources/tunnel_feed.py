"""Keeping the tunnel's process a little ahead of the scene clock, and replacing it when it fails."""

import asyncio
import logging
import time
from collections import deque
from typing import Any

import numpy as np

from vrflow.config import validate
from vrflow.data.scene_file import ModelSpec
from vrflow.errors import InputError, ServerError
from vrflow.fields import SPEED, Floats, Layout, stamped_late
from vrflow.server.clock import SceneClock
from vrflow.server.sources.truth import Truth
from vrflow.server.sources.tunnel_process import Failure, Order, Start, TunnelProcess
from vrflow.server.throttle import Allowance
from vrflow.solvers.settings import FlowSettings

log = logging.getLogger(__name__)

RESTARTS, RESTART_MINUTES = 3, 5
# All in wall seconds.
_LOOK_AHEAD = 0.1
_SILENCE, _FIRST_SILENCE = 10.0, 120.0  # the first answer may wait for the solver to be compiled
_MOST_BEHIND = 1.0
_MOST_ORDERS = 32
_HEADROOM = 0.8


class TunnelFeed:
    """It starts solving at once: `warm_up` scene seconds and the model's memory come before time 0."""

    def __init__(
        self,
        table: dict[str, Any],
        spec: ModelSpec,
        basis: bytes,
        layout: Layout,
        warm_up: float | None,
        wall: float,
    ) -> None:
        self.settings = validate(table, FlowSettings, "the scene's tunnel")
        solved = {*self.settings.velocity, "p"}
        if foreign := [channel for channel in layout if channel.quantity not in (*solved, SPEED)]:
            raise InputError(
                f"the tunnel cannot measure {foreign[0].quantity!r} for the channel {foreign[0].name}; "
                "use --source live or a log"
            )
        fields = [field.name for field in spec.fields]
        cells = tuple(len(axis) for axis in (spec.x, spec.y, spec.z) if axis)
        self.knows_truth = {*fields} <= solved and self.settings.cells == cells
        self.wind = self._own_wind = (self.settings.inflow.speed, 0.0)  # m/s and degrees
        self.wants_truth = False
        self._truths: list[Truth] = []
        self._truth_shape = len(fields), *cells[::-1]
        self._steered = False
        self.restarts = 0
        self._polled = wall
        self._restarted = False  # and not yet put on the scene clock
        self._opening = (table, layout, spec.fields if self.knows_truth else [], basis)
        self._timing, self._layout = spec.timing, layout
        usual = 3 * (spec.timing.window + spec.timing.horizon)
        # The memory's rows must be of a flow that has settled, as the frames are.
        self._warm_up = (usual if warm_up is None else warm_up) + spec.timing.history - spec.timing.window
        self._allowed_restarts = Allowance(RESTARTS / (60 * RESTART_MINUTES), RESTARTS, wall)
        self._warnings = Allowance(1 / 60, 1, wall)
        self._nominal_rate: float | None = None
        self._start(wall)
        self._shift = -self._ordered * self._timing.reading_interval  # scene time less the solver's

    @property
    def pid(self) -> int:
        return self._process.pid

    def close(self) -> None:
        self._process.end(wait=True)

    async def warm_up(self, stopping: asyncio.Event) -> None:
        """Wait for the flow that the scene starts with. The wall clock stands at 0 meanwhile."""
        deadline = time.perf_counter() + _FIRST_SILENCE
        while not (self._warm(0.0) or stopping.is_set()):
            if time.perf_counter() > deadline:
                raise ServerError(f"the wind tunnel did not warm up within {_FIRST_SILENCE:g} s")
            await asyncio.sleep(0.01)

    def take_truths(self) -> list[Truth]:
        """Those that were made while `wants_truth` was set."""
        truths, self._truths = self._truths, []
        return truths

    def _warm(self, wall: float) -> bool:
        self._collect(wall)
        return self._answered >= self._warm_count

    def poll(self, clock: SceneClock, wall: float) -> tuple[Floats, Floats]:
        """The readings that are due: times (n,) and values (n, channels)."""
        interval, now = self._timing.reading_interval, clock.at(wall)
        due: list[tuple[int, Floats]] = []
        if self._warm(wall):
            if now - self._time(self._answered) > _MOST_BEHIND * clock.rate + interval or self._restarted:
                self._shift, self._restarted = now - self._answered * interval, False
            self._keep_pace(clock, wall)
            while self._ready and self._time(self._ready[0][0]) <= now:
                due.append(self._ready.popleft())
        values = np.array([readings for _, readings in due], np.float32).reshape(-1, len(self._layout))
        return stamped_late(np.array([self._time(index) for index, _ in due]), values, self._layout)

    def order_ahead(self, clock: SceneClock, wall: float) -> None:
        """Call it after `poll`, once frames have left: the solver may share the server's core."""
        if self._answered < self._warm_count:
            return
        tick, self._polled = min(wall - self._polled, _MOST_BEHIND), wall
        until = clock.at(wall) + max((_LOOK_AHEAD + tick) * clock.rate, 2 * self._timing.reading_interval)
        while self._time(self._ordered + 1) <= until and self._ordered - self._answered < _MOST_ORDERS:
            self._order(wall)

    def _time(self, index: int) -> float:
        return index * self._timing.reading_interval + self._shift

    def _start(self, wall: float) -> None:
        self._process = TunnelProcess(Start(*self._opening, self.wind))
        self._ordered = self._answered = 0
        self._ready: deque[tuple[int, Floats]] = deque()
        self._cost = 0.0  # wall seconds a reading
        self._warm_count = max(1, round(self._warm_up / self._timing.reading_interval))
        for _ in range(self._warm_count):
            self._order(wall)

    def _order(self, wall: float) -> None:
        if self._ordered == self._answered:
            self._waiting_since = wall
        self._ordered += 1
        with_truth = self.wants_truth and self.knows_truth and self._ordered > self._warm_count
        self._steered |= self.wind != self._own_wind
        self._process.send(Order(self._ordered * self._timing.reading_interval, self.wind, with_truth))

    def _collect(self, wall: float) -> None:
        while self._process.answers:
            answer = self._process.answers.popleft()
            if isinstance(answer, Failure):
                self._recover(answer, wall)
                return
            self._answered, self._waiting_since = self._answered + 1, wall
            self._ready.append((self._answered, np.frombuffer(answer.readings, np.float32)))
            if self._answered > 1:
                self._cost += (answer.wall_seconds - self._cost) / min(self._answered - 1, 30)
            if answer.knot:
                knot, values = (np.frombuffer(each, np.float32) for each in (answer.knot, answer.truth))
                self._truths.append(
                    Truth(self._time(self._answered), knot, values.reshape(self._truth_shape))
                )
        patience = _SILENCE if self._answered > 1 else _FIRST_SILENCE
        if self._ordered > self._answered and wall - self._waiting_since > patience:
            self._recover(Failure(f"it gave nothing for {patience:g} s"), wall)

    def _recover(self, failure: Failure, wall: float) -> None:
        self._process.end()
        # A wind that upsets the solver may be a trainee's doing, and must not end the server.
        if not (failure.of_solver and self._steered) and not self._allowed_restarts.take(wall):
            raise ServerError(f"the wind tunnel keeps failing: {failure.cause}")
        log.error("The wind tunnel failed: %s. Restarting it; frames are stale meanwhile", failure.cause)
        self.restarts, self._restarted = self.restarts + 1, True
        self._start(wall)

    def _keep_pace(self, clock: SceneClock, wall: float) -> None:
        """Slow the clock to what the solver can do, rather than show stale frames for good."""
        self._nominal_rate = nominal = self._nominal_rate or clock.rate
        rate = min(nominal, _HEADROOM * self._timing.reading_interval / max(self._cost, 1e-9))
        if rate < 0.85 * clock.rate or rate > 1.15 * clock.rate or rate == nominal != clock.rate:
            if clock.rate == nominal and self._warnings.take(wall):
                log.warning(
                    "The wind tunnel cannot keep time scale %.3g here; playing at %.3g", nominal, rate
                )
            clock.adjust(wall, rate=rate)
