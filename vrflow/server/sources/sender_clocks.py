"""Putting readings from senders with clocks of their own onto the one scene clock.

One sender leads: its timestamps are scene time, spacing untouched, and the scene clock follows it.
Each other takes the shift of one whose clock it shares, or else is shifted by when its readings were sent.
Unless they name the same clock, the flow then trims that shift.
"""

import logging
import math
import operator
from collections.abc import Callable, Hashable, Iterable
from itertools import takewhile
from typing import Generic

from vrflow.data.logs.order import CONFIRMATIONS
from vrflow.data.scene_file import Timing
from vrflow.pipeline.time_units import pace_fault, too_sparse
from vrflow.protocol.updates import Condition
from vrflow.server.clock import SceneClock
from vrflow.server.sources.alignment import HARMLESS_SHIFT, Review, Wait, share_a_clock, wait_for
from vrflow.server.sources.sender_time import SLOWEST_LINK, UNKNOWN, Dispatch, Pace, Payload, Sender
from vrflow.server.sources.trim import Trim

log = logging.getLogger(__name__)

_OLDEST_ON_ARRIVAL = 0.25  # of the horizon
# All in wall seconds.
_MEMORY = 0.5
_SILENCE = 1.0
_COMPARE_EVERY = 0.25
_PACE_TOLERANCE = 0.02
_SLOWEST, _FASTEST = 1e-6, 1e6  # scene seconds in a wall second
_DOUBTFUL_PACE = 100  # times the time scale


class SenderClocks(Generic[Payload]):
    """`restart` is called when scene time starts afresh, before any reading on the new time is returned."""

    def __init__(self, clock: SceneClock, timing: Timing, restart: Callable[[], None]) -> None:
        self.wild = 0  # readings left out for their timestamps
        self.delay = 0.0  # wall seconds by which the oldest reading of a batch is expected to be late
        self._clock, self._timing, self._restart = clock, timing, restart
        self._nominal = clock.rate
        self._senders: dict[Hashable, Sender[Payload]] = {}
        self._lead: Sender[Payload] | None = None
        self._newest = math.nan  # scene time
        self._wanted_lag: float | None = None  # rate * wall - scene time, for the clock to take
        self._review = Review(timing)

    @property
    def notes(self) -> tuple[Condition, ...]:
        return self._review.notes

    @property
    def lead(self) -> Trim | None:
        """The leading sender's, if there are several senders."""
        return self._lead.trim if self._lead and len(self._senders) > 1 else None

    def trim_of(self, key: Hashable) -> Trim:
        sender = self._senders[key]
        return (sender.namesake or sender).trim

    def forget(self, key: Hashable) -> None:
        self._review.forget(key)
        if self._senders.pop(key, None) is self._lead:
            self._lead = None

    def place(
        self, key: Hashable, t: float, payload: Payload, wall: float, dispatch: Dispatch = UNKNOWN
    ) -> list[tuple[float, Payload]]:
        """The readings to take in now, on scene time: none while a jump is in doubt, several after."""
        sender = self._senders.get(key)
        readings, news = [(t, payload)], True
        if sender is None:
            sender = self._senders[key] = Sender(t, wall, self._clock.rate, dispatch)
            self._begin(sender, t, wall)
        elif self._follows_on(sender, t, wall):
            self.wild += len(sender.held)
            sender.held.clear()
            # A repeated timestamp must not hold the clock back, or a hung rig would never turn stale.
            news = t > sender.newest
        elif self._confirms_jump(sender, t, payload):
            readings, sender.held = sender.held, []
            log.warning("A sender's clock jumped by %+.6g s; following it", readings[0][0] - sender.newest)
            sender.step, sender.dispatch = t - readings[-2][0], dispatch
            self._begin(sender, t, wall)
        else:
            return []
        if news:
            self._observe(sender, t, wall, dispatch)
        if sender.unit_fault:
            self.wild += len(readings)
            return []
        return [(time + sender.offset, each) for time, each in readings]

    def place_run(
        self, key: Hashable, t: list[float], wall: float, dispatch: Dispatch = UNKNOWN
    ) -> list[float] | None:
        """Scene times for many readings at once, or None unless they plainly follow on from the last."""
        sender = self._senders.get(key)
        if sender is None or sender.held or sender.unit_fault:
            return None
        steps = list(map(operator.sub, t, [sender.newest, *t]))
        if min(steps) < 0 or max(steps) > self._slack(sender):
            return None
        if t[-1] > sender.newest:
            sender.newest = t[-2]
            self._observe(sender, t[-1], wall, dispatch)
        return [time + sender.offset for time in t]

    def advice(self, key: Hashable) -> str | None:
        """Why the sender's readings are left out, or once, whatever is doubtful about its timestamps."""
        if sender := self._senders.get(key):
            advice, sender.advice = sender.advice, None
            return sender.unit_fault or advice
        return None

    def steer(self, wall: float) -> Wait | None:
        """Bring the scene clock to the lead's, once a tick. Returns how far several senders have all got."""
        lag, self._wanted_lag, rate = self._wanted_lag, None, self._clock.rate
        if lag is not None:
            self._clock.follow(wall, rate * wall - lag, rate)
        active = {key: each for key, each in self._senders.items() if self._active(each, wall)}
        lead = self._lead if len(active) > 1 and self._lead in active.values() else None
        self._review.update(active, lead, wall, rate)
        return wait_for(active.values(), lead, wall, rate) if lead else None

    def _slack(self, sender: Sender[Payload]) -> float:
        return max(self._timing.horizon, 4 * sender.step)

    def _follows_on(self, sender: Sender[Payload], t: float, wall: float) -> bool:
        slack = self._slack(sender)
        return (
            -slack - self._timing.window
            <= t - sender.newest
            <= slack + self._clock.rate * (wall - sender.heard)
        )

    def _confirms_jump(self, sender: Sender[Payload], t: float, payload: Payload) -> bool:
        held = sender.held
        if held and not 0 <= t - held[-1][0] <= max(self._slack(sender), 2 * abs(held[0][0] - sender.newest)):
            self.wild += len(held)
            held.clear()
        if held and t == held[-1][0]:
            self.wild += 1  # one wild stamp on many messages confirms nothing
        else:
            held.append((t, payload))
        return len(held) >= CONFIRMATIONS

    def _active(self, sender: Sender[Payload], wall: float) -> bool:
        silence = self.delay + max(_SILENCE, 2 * self._slack(sender) / self._clock.rate)
        return wall - sender.heard < silence and not sender.unit_fault

    def _begin(self, sender: Sender[Payload], t: float, wall: float) -> None:
        sender.begin(t, wall, self._clock.rate)
        others = [each for each in self._senders.values() if each is not sender and self._active(each, wall)]
        if others:
            if self._lead not in others:
                self._hand_over(others[0])
            return
        self._hand_over(sender)
        sender.trim = Trim(0.0)
        if not abs(t - self._newest) <= self._slack(sender):
            self._newest = t
            self._clock.restart(wall, t)
            self._restart()

    def _hand_over(self, sender: Sender[Payload]) -> None:
        self._lead, self._wanted_lag, sender.trim = sender, None, Trim(sender.offset)
        for each in self._senders.values():
            each.pace, each.twin, each.compared = Pace(), None, -math.inf

    def _observe(self, sender: Sender[Payload], t: float, wall: float, dispatch: Dispatch) -> None:
        advance = t - sender.newest
        if advance > 0:
            sender.step = advance if not sender.step else 0.8 * sender.step + 0.2 * advance
        sender.newest, sender.heard, sender.dispatch = t, wall, dispatch
        sender.note_lags(self._clock.rate, _MEMORY + self.delay)
        if pace := sender.pace.add(wall, t, self._clock.rate) if advance > 0 else None:
            self._check_unit(sender, pace)
        if sender.unit_fault:
            return
        lead = self._lead
        if lead is None or not self._active(lead, wall):
            self._hand_over(lead := sender)
        if sender is lead:
            if pace:
                self._adopt(min(max(pace, _SLOWEST), _FASTEST), wall)
            # A sender that has slowed down has not stopped, so the clock waits for it.
            oldest = _OLDEST_ON_ARRIVAL * self._timing.horizon + self.delay * self._clock.rate
            self._wanted_lag = max(sender.arrival_lag, self._clock.rate * wall - t - oldest) - sender.offset
        else:
            self._align(sender, lead, wall, max(advance, 0.0))
        self._newest = max(self._newest, t + sender.offset)

    def _align(self, sender: Sender[Payload], lead: Sender[Payload], wall: float, passed: float) -> None:
        twin = sender.twin = self._find_twin(sender, lead, wall)
        if twin:
            guess, limit = twin.offset, 0.0 if sender.namesake else 2 * abs(sender.lag - twin.lag)
        else:
            guess, limit = lead.offset + (sender.lag - lead.lag), SLOWEST_LINK * self._clock.rate
        sender.trim.follow(guess, limit, passed, HARMLESS_SHIFT * self._timing.frame_spacing)

    def _check_unit(self, sender: Sender[Payload], pace: float) -> None:
        """A quick replay has steps that the model can use. Milliseconds have the pace and the steps wrong."""
        sender.unit_fault = None
        if pace > _DOUBTFUL_PACE * max(self._nominal, 1.0) and too_sparse(sender.step, self._timing):
            sender.unit_fault = f"readings were left out: {pace_fault(pace)}"
        elif pace > _DOUBTFUL_PACE * self._nominal and not sender.asked_of_unit:
            sender.advice, sender.asked_of_unit = pace_fault(pace), True

    def _find_twin(
        self, sender: Sender[Payload], lead: Sender[Payload], wall: float
    ) -> Sender[Payload] | None:
        """The lead or an earlier sender, if this one shares its clock."""
        gap, rate = abs(sender.newest - lead.newest), self._clock.rate
        sender.apart = gap if math.isnan(sender.apart) else 0.8 * sender.apart + 0.2 * gap
        if share_a_clock(sender, lead, rate, in_step=sender.apart <= 1.1 * lead.step):
            return lead
        others: Iterable[Sender[Payload]] = [sender.twin] if sender.twin else []
        if wall >= sender.compared + _COMPARE_EVERY:
            sender.compared, others = wall, takewhile(lambda each: each is not sender, self._senders.values())
        return next((o for o in others if self._active(o, wall) and share_a_clock(sender, o, rate)), None)

    def _adopt(self, pace: float, wall: float) -> None:
        rate = self._nominal if math.isclose(pace, self._nominal, rel_tol=_PACE_TOLERANCE) else pace
        if math.isclose(rate, self._clock.rate, rel_tol=_PACE_TOLERANCE):
            return
        if not math.isclose(rate, self._clock.rate, rel_tol=0.5):
            log.warning("Timestamps advance at %.3g s a second; the scene now plays so", rate)
        self._clock.adjust(wall, rate=rate)
        for each in self._senders.values():
            each.forget_lags(rate)
