"""Several senders over links of different speeds. Each reading's value is the true time of its taking."""

import time

import numpy as np
import pytest

import vrflow
from benchmarks.stream.impaired_link import Link, proxy
from tests.server.rig import serving, wait_for
from tests.server.sources.test_sender_clocks import TIMING
from vrflow.protocol.receiving.clock_sync import SenderSync
from vrflow.recording.entries import Readings
from vrflow.server.sources.alignment import TOO_LATE, UNSURE, WAITING
from vrflow.server.sources.sender_time import Dispatch
from vrflow.server.sources.senders import SenderSource

STEP, TICK = 0.004, 1 / 90


def sender(origin=0.0, link=0.0, clock="", measured=True, busy=0.0, trip=0.25, span=(0.0, np.inf)):
    """`link` is its delay, or a function of the time. It takes `busy` seconds to send a reading."""

    def messages(t, rng):
        t = t[(span[0] <= t) & (t < span[1])]
        delays = (link(t) if callable(link) else link) + rng.exponential(0.0005, len(t))
        for taken, arrival in zip(t, np.maximum.accumulate(t + busy + delays), strict=True):
            yield arrival, taken, origin + taken, Dispatch(taken + busy if measured else None, clock, trip)

    return messages


class Run:
    def __init__(self, *senders, seconds=1.6):
        rng, source = np.random.default_rng(0), SenderSource(TIMING, 1.0)
        t = np.arange(0, seconds, STEP)
        queue = sorted(((*m, key) for key, each in enumerate(senders) for m in each(t, rng)), reverse=True)
        self.told, self.ticks = [], []
        for wall in np.arange(0, seconds, TICK):
            while queue and queue[-1][0] <= wall:
                arrival, taken, stamp, dispatch, key = queue.pop()
                row = np.where(np.arange(len(senders)) == key, np.float32(taken), np.float32("nan"))
                if advice := source.intake.take(key, np.array([stamp]), row[None], arrival, dispatch):
                    self.told.append(advice)
            due = [
                entry.rows(len(senders)) for entry in source.read(wall, None) if isinstance(entry, Readings)
            ]
            self.ticks += [rows for rows in due if wall > 0.5]
        self.notes, self.wait = set(source.state().notes), source.clock.at(wall) - source.fed_until(wall)

    @property
    def shift(self):
        """The most by which two readings were put out of step."""
        shifts = np.concatenate([t[:, None] - values for t, values in self.ticks])
        return np.nanmax(shifts) - np.nanmin(shifts)

    @property
    def whole(self):
        """The share of ticks that brought every sender up to the same time."""
        return np.mean([np.ptp(np.fmax.reduce(values)) == 0 for _, values in self.ticks])


@pytest.mark.parametrize("origin", [0.0, 1.8e9])
@pytest.mark.parametrize("link", [0.006, 0.1])
@pytest.mark.parametrize("slow_one_leads", [False, True])
def test_a_slower_link_is_waited_for_and_shifts_nothing(origin, link, slow_one_leads):
    run = Run(sender(span=(0.2 * slow_one_leads, np.inf)), sender(origin, link))
    assert run.shift < 2e-6
    assert run.whole > 0.97
    assert run.notes == (
        {WAITING, UNSURE} if origin else {WAITING}
    )  # with no flow to bear the round trips out
    assert len(run.told) == bool(origin)
    assert run.wait == pytest.approx(0 if slow_one_leads else link, abs=0.006)


@pytest.mark.parametrize("origin", [0.0, 50.0])
def test_a_link_that_slows_down_shifts_nothing(origin):
    run = Run(sender(), sender(origin, lambda t: 0.002 + 0.09 * (t > 0.6)))
    assert run.shift < 2e-6
    assert run.wait == pytest.approx(0.092, abs=0.006)


def test_senders_that_share_a_clock_with_each_other_but_not_with_the_lead_keep_in_step():
    run = Run(sender(), sender(50, 0.002), sender(50, 0.03, measured=False))
    assert run.shift < 2e-6


@pytest.mark.parametrize(
    ("first", "second", "shift", "advice"),
    [
        ({"clock": "a"}, {"clock": "a", "busy": 0.03}, 0, None),
        ({"clock": "a"}, {"clock": "b", "origin": -0.003}, 0, None),
        ({"measured": False}, {"measured": False, "link": 0.1}, 0, "taken to share"),
        ({}, {"origin": -0.003}, 0.003, "taken to share"),
        ({}, {"busy": 0.03}, 0.03, "shifted by 30 ms"),
        ({}, {"origin": 0.1}, 0, "shifted by 100 ms"),
        (
            {"measured": False, "trip": 0.001},
            {"measured": False, "trip": 0.001, "origin": -0.1},
            0,
            "shifted by",
        ),
        ({}, {"measured": False, "origin": 50, "link": 0.01}, 0.01, "unknown delay"),
        ({"clock": "a"}, {"clock": "a", "origin": 50}, 0, "names another sender's clock"),
    ],
)
def test_every_guess_is_told_once_and_shown_while_it_lasts(first, second, shift, advice):
    run = Run(sender(**first), sender(**second))
    assert run.shift == pytest.approx(shift, abs=1e-4)
    assert (UNSURE in run.notes) == bool(advice)
    assert [advice in text for text in run.told] == [True] * bool(advice)


def test_the_picture_does_without_a_sender_that_is_too_late_or_has_stopped():
    late = Run(sender(), sender(link=1.7), seconds=3)
    assert (late.notes, late.shift < 2e-6) == ({TOO_LATE}, True)
    assert late.wait < 0.006 and "too late" in late.told[0]
    stopped = Run(sender(), sender(link=0.1, span=(0, 0.8)), seconds=2.6)
    assert (stopped.notes, stopped.wait) == (set(), 0)
    assert len(stopped.ticks) >= int(2.1 / TICK) - 1


@pytest.mark.parametrize("drift", [-1e-4, 0.0, 5e-5])
def test_a_sender_reckons_the_servers_clock_despite_drift_and_jitter(drift):
    rng, sync = np.random.default_rng(0), SenderSync()
    for sent in np.arange(0, 20, 0.1):
        answered, heard = sent + np.cumsum(0.03 + rng.exponential(0.0005, 2))
        sync.pong(77 + (1 + drift) * sent, answered, now := 77 + (1 + drift) * heard)
    assert now + sync.offset == pytest.approx(heard, abs=3e-5)


def test_a_real_sender_behind_a_slow_link_keeps_in_step_on_a_clock_of_its_own(monkeypatch):
    delay, taken = 0.2, []
    with (
        serving(source="live") as running,
        proxy(running.url, Link(delay)) as link,
        vrflow.connect(running.url) as viewer,
        vrflow.SensorSender(link.url) as far,
        vrflow.SensorSender(running.at.zeromq) as near,
    ):
        world, (one, other, *_), start = running.server.service.world, near.channels, time.perf_counter()
        monkeypatch.setattr(
            world, "_ingest", lambda readings: taken.append(readings.rows(len(near.channels)))
        )

        def in_step():
            t = time.perf_counter() - start
            near.send(t, {one: t})
            far.send(t + 5000, {other: t})
            shifts = np.concatenate([np.zeros((0, 2)), *(t[:, None] - rows[:, :2] for t, rows in taken[-5:])])
            both = np.isfinite(shifts).any(0).all() and np.nanmax(shifts) - np.nanmin(shifts) < delay / 10
            return both and {WAITING, UNSURE} <= {*viewer.conditions()}

        wait_for(in_step, every=0.005)
