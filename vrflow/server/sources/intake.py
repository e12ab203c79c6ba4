"""The one way in for live readings, from any number of senders with clocks of their own."""

import math
from collections.abc import Hashable

import numpy as np

from vrflow.data.scene_file import Timing
from vrflow.fields import Floats
from vrflow.pipeline.time_units import StampLimit
from vrflow.protocol.updates import Condition
from vrflow.recording.entries import Readings, Restart
from vrflow.server.clock import SceneClock
from vrflow.server.metrics import Metrics
from vrflow.server.sources.batches import Batches
from vrflow.server.sources.expected import ExpectedReadings
from vrflow.server.sources.flow_timing import FlowTiming
from vrflow.server.sources.sender_clocks import SenderClocks
from vrflow.server.sources.sender_time import UNKNOWN, Dispatch

_RUN = 128  # rows whose timestamps are checked together
_SAME_INSTANT = 0.03  # of a frame spacing


class Intake:
    """It steers `clock` by the senders' timestamps, and holds readings back for the slowest sender.

    With `expected`, it keeps several senders in step by the flow.
    """

    def __init__(self, clock: SceneClock, timing: Timing, expected: ExpectedReadings | None = None) -> None:
        self.touched, self.timing = False, timing
        self.port_notes: tuple[Condition, ...] = ()  # of those that are down
        self._clock, self._limit, self._batches = clock, StampLimit(timing), Batches(timing.horizon)
        self._senders: SenderClocks[Floats] = SenderClocks(clock, timing, self._restart)
        self._flow = FlowTiming(expected, timing.frame_spacing) if expected else None
        self._times: list[float] = []
        self._rows: list[Floats] = []  # (n, channels) each
        self._restarted = False
        self._refused = 0  # rows
        self._same_instant = _SAME_INSTANT * timing.frame_spacing
        self._wait = 0.0  # wall seconds by which the slowest of several senders may trail the clock

    @property
    def notes(self) -> tuple[Condition, ...]:
        """What clients should know about the senders."""
        return self.port_notes + self._senders.notes

    def take(
        self, sender: Hashable, t: Floats, values: Floats, wall: float, dispatch: Dispatch = UNKNOWN
    ) -> str | None:
        """Rows (n,) and (n, channels), on the sender's own clock. Returns anything that it must be told."""
        self.touched, fault, stamps, largest = True, None, t.tolist(), self._limit.largest
        if stamps and not -largest < min(stamps) <= max(stamps) < largest:
            sound = np.abs(t) < largest
            fault = f"readings were left out: {self._limit.fault(t[~sound][0])}"
            self._refused += len(t) - int(sound.sum())
            stamps, values = t[sound].tolist(), values[sound]
        if stamps:
            self._batches.note(sender, stamps[0], stamps[-1], wall, self._clock.rate)
            self._senders.delay = self._batches.delay
        for start in range(0, len(stamps), _RUN):
            self._place(sender, stamps[start : start + _RUN], values[start : start + _RUN], wall, dispatch)
        return fault or self._senders.advice(sender)

    def forget(self, sender: Hashable) -> None:
        self._senders.forget(sender)
        self._batches.forget(sender)

    def fed_until(self, wall: float) -> float:
        return self._clock.at(wall - self._batches.delay - self._wait)

    def read(self, wall: float) -> list[Readings | Restart]:
        """Call it once a tick."""
        if self._flow and (lead := self._senders.lead):
            self._flow.compare(lead)
        wait = self._senders.steer(wall)
        self._wait = max(self._clock.at(wall) - wait.due, 0.0) / self._clock.rate if wait else 0.0
        due: list[Readings | Restart] = [Restart()] if self._restarted else []
        self._restarted = False
        if not self._times:
            return due
        t, rows = np.array(self._times), np.concatenate(self._rows)
        self._times, self._rows = [], []
        if self._batches.delay or wait:
            complete = wait.complete if wait and not self._batches.delay else -math.inf
            early = t > max(complete + self._same_instant, self.fed_until(wall))
            self._times, self._rows, t, rows = t[early].tolist(), [rows[early]], t[~early], rows[~early]
        return [*due, Readings.of(t, rows)] if len(t) else due

    def add_metrics(self, metrics: Metrics) -> None:
        text = "Readings left out for their time"
        metrics.total("wild_timestamps", text, lambda: self._senders.wild + self._refused)

    def _place(
        self, sender: Hashable, stamps: list[float], values: Floats, wall: float, dispatch: Dispatch
    ) -> None:
        if (
            len(stamps) > 4
            and (placed := self._senders.place_run(sender, stamps, wall, dispatch)) is not None
        ):
            self._keep(sender, placed, values)
            return
        for index, stamp in enumerate(stamps):
            for scene_time, row in self._senders.place(
                sender, stamp, values[index : index + 1], wall, dispatch
            ):
                self._keep(sender, [scene_time], row)

    def _keep(self, sender: Hashable, times: list[float], rows: Floats) -> None:
        # A sender that is shifted onto a runaway clock can pass the limit with sound stamps of its own.
        if abs(times[-1]) < self._limit.largest:
            self._times += times
            self._rows.append(rows)
            if self._flow and self._senders.lead:
                self._flow.note(self._senders.trim_of(sender), times, rows)
        else:
            self._refused += len(times)

    def _restart(self) -> None:
        self._times, self._rows, self._restarted = [], [], True
        if self._flow:
            self._flow.clear()
