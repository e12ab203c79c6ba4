"""The tunnel's own field as a stream, for as long as anyone watches it."""

from collections import deque
from typing import NamedTuple

import numpy as np

from vrflow.fields import Bools, Floats
from vrflow.protocol.sending.broadcast import Broadcast
from vrflow.protocol.updates import Status
from vrflow.scenes.logic import TRUTH

_KNOTS = 6


class Truth(NamedTuple):
    t: float  # scene time
    coefficients: Floats
    fields: Floats  # (fields, *shape) in SI units


class TruthStream:
    """The tunnel runs ahead of the clock, so the knots do too. Each residual waits for its time."""

    def __init__(self, interval: float, mask: Bools) -> None:
        self._interval, self._mask = interval, mask
        self._knots: deque[tuple[float, Floats]] = deque(maxlen=_KNOTS)
        self._snapshots: deque[tuple[float, Floats]] = deque(maxlen=_KNOTS)

    def publish(self, broadcast: Broadcast, truths: list[Truth], now: float) -> None:
        for truth in truths:
            self._add(truth)
        if truths:
            times, coefficients = map(np.array, zip(*self._knots, strict=True))
            broadcast.publish_knots(TRUTH, times, coefficients, spacing=self._interval)
        while self._snapshots and self._snapshots[0][0] <= now + self._interval / 2:
            broadcast.publish_fields(TRUTH, *self._snapshots.popleft(), mask=self._mask)
        stale = not self._knots or now > self._knots[-1][0] + self._interval
        broadcast.publish(Status(stream=TRUTH, stale=stale))

    def _add(self, truth: Truth) -> None:
        if self._knots and abs(truth.t - self._knots[-1][0] - self._interval) > 1e-3 * self._interval:
            self._knots.clear()
            self._snapshots.clear()
        self._knots.append((truth.t, truth.coefficients))
        self._snapshots.append((truth.t, truth.fields))
