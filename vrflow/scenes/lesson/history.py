"""The flow's recent past, kept as coefficients so that any point's history can be read afterwards."""

from collections import deque

import numpy as np

from vrflow.fields import Floats
from vrflow.protocol.timeline import interpolate
from vrflow.scenes.sampling import Flow, Probe


class History:
    """Up to `capacity` unbroken samples, `interval` scene seconds apart whatever the tick rate."""

    def __init__(self, modes: int, interval: float, capacity: int) -> None:
        self.interval, self.capacity = interval, capacity
        self.newest = 0.0  # the scene time of the last sample
        self._rows = np.zeros((2 * capacity, modes), np.float32)
        self._end = 0
        # Knot times, knots and a time. They are interpolated only if someone reads them.
        self._due: deque[tuple[Floats, Floats, float]] = deque(maxlen=capacity)
        self._previous: Flow | None = None

    def __len__(self) -> int:
        return min(self._end + len(self._due), self.capacity)

    def follow(self, flow: Flow | None) -> None:
        """Call on every tick, with None while the flow is stale. A gap or a jump starts the history anew."""
        previous, self._previous = self._previous, flow
        if flow is None:
            self._clear()
        elif not (
            previous and self.newest - self.interval <= flow.scene_time <= previous.estimate.knot_times[-1]
        ):
            self._clear()
            self._append(flow, flow.scene_time)
        else:
            # The last tick's estimate reaches forward over the time since, and is what clients showed.
            while self.newest + self.interval <= flow.scene_time:
                self._append(previous, self.newest + self.interval)

    def read(self, probe: Probe, count: int) -> Floats:
        """(samples, points, fields) for the last `count` samples, or all if there are fewer."""
        return probe(self._last(count))

    def mean(self, weights: Floats) -> Floats:
        """(modes,): the last `len(weights)` samples under weights that sum to 1."""
        return weights.astype(np.float32) @ self._last(len(weights))

    def _clear(self) -> None:
        self._end = 0
        self._due.clear()

    def _append(self, flow: Flow, t: float) -> None:
        self._due.append((flow.estimate.knot_times, flow.estimate.coefficients, t))
        self.newest = t

    def _last(self, count: int) -> Floats:
        while self._due:
            if self._end == len(self._rows):
                self._rows[: self.capacity] = self._rows[self.capacity :]
                self._end = self.capacity
            self._rows[self._end] = interpolate(*self._due.popleft())[1]
            self._end += 1
        return self._rows[self._end - min(count, len(self)) : self._end]
