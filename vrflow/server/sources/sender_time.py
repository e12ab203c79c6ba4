"""What one sender's timestamps and their arrivals show. A lag is rate * wall - timestamp."""

import math
import statistics
from collections import deque
from typing import Any, Generic, NamedTuple, TypeVar

from vrflow.server.sources.trim import Trim

Payload = TypeVar("Payload")

# All in wall seconds.
SLOWEST_LINK = 0.25  # that is reckoned with where nothing has measured it
_PACE_BUCKET = 0.3
_JITTER_MEMORY = 2.0


class Dispatch(NamedTuple):
    """What is known of how a message was sent."""

    left: float | None = None  # on the server's wall clock, as the sender reckons it from round trips
    clock: str = ""  # the sender's name for the clock of its timestamps
    longest_trip: float = SLOWEST_LINK  # that its link may take, where `left` is not given


UNKNOWN = Dispatch()


class RecentLeast:
    """The least value of the last `memory` seconds, as of the last one added."""

    def __init__(self) -> None:
        self._ascending: deque[tuple[float, float]] = deque()

    def add(self, wall: float, value: float, memory: float) -> float:
        kept = self._ascending
        while kept and kept[-1][1] >= value:
            kept.pop()
        kept.append((wall, value))
        while kept[0][0] < wall - memory:
            kept.popleft()
        return kept[0][1]


class Pace:
    """A sender's seconds per wall second, from its least delayed readings. A pause does not sway it."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, float]] = deque(maxlen=8)
        self._bucket_end = -math.inf

    def add(self, wall: float, t: float, rate: float) -> float | None:
        points = self._points
        if wall < self._bucket_end:
            if t - points[-1][1] > rate * (wall - points[-1][0]):
                points[-1] = wall, t
            return None
        done = list(points)
        points.append((wall, t))
        self._bucket_end = wall + _PACE_BUCKET
        slopes = [(t2 - t1) / (w2 - w1) for (w1, t1), (w2, t2) in zip(done, done[2:], strict=False)]
        return statistics.median(slopes) if len(slopes) >= 3 else None


class Sender(Generic[Payload]):
    """One sender's timestamps, in its own seconds."""

    def __init__(self, t: float, wall: float, rate: float, dispatch: Dispatch) -> None:
        self.held: list[tuple[float, Payload]] = []
        self.trim = Trim(0.0)
        self.step = 0.0
        self.dispatch = dispatch  # of its newest reading
        self.twin: Sender[Any] | None = None  # the one whose clock it is taken to share
        self.advice: str | None = None  # that it has yet to be told
        self.asked_of_unit = False
        self.begin(t, wall, rate)

    def begin(self, t: float, wall: float, rate: float) -> None:
        self.newest, self.heard, self.trim = t, wall, Trim(self.offset)
        self.unit_fault: str | None = None  # why its readings are left out
        self.apart = math.nan  # how far its timestamps usually are from the lead's newest
        self.compared = -math.inf  # when it last was, with all the others
        self.pace = Pace()
        self.forget_lags(rate)

    @property
    def offset(self) -> float:
        """Scene time less this sender's."""
        return self.trim.offset

    @property
    def namesake(self) -> "Sender[Any] | None":
        """Its twin, if both say that they share the clock."""
        return self.twin if self.twin and self.twin.dispatch.clock and self.dispatch.clock else None

    @property
    def measured(self) -> bool:
        return self.dispatch.left is not None

    def forget_lags(self, rate: float) -> None:
        self._arrivals, self._departures, self._late_arrivals = RecentLeast(), RecentLeast(), RecentLeast()
        self.note_lags(rate, 0.0)

    def note_lags(self, rate: float, memory: float) -> None:
        """Of its newest reading. The least lag is the truest, since nothing is sent before it is read."""
        wall, left = self.heard, self.dispatch.left
        lag = rate * wall - self.newest
        self.arrival_lag = self._arrivals.add(wall, lag, memory)
        self.greatest_lag = -self._late_arrivals.add(wall, -lag, _JITTER_MEMORY)
        # `lag` is the best guess without the link's share, and `link` the most that this share can be.
        if left is None:
            self.lag, self.link = self.arrival_lag, rate * self.dispatch.longest_trip
        else:
            self.lag = self._departures.add(wall, rate * left - self.newest, memory)
            self.link = 2 * max(self.arrival_lag - self.lag, 0.0)
