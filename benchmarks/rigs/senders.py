"""The shipped cylinder at time scale 1, fed by two senders of which one has a slower link.

    python -m benchmarks.rigs.senders FOLDER [--rig NAME | --gusts] [--jitter MS] [--drift PPM] [--seeds N]

FOLDER keeps the flow, as for `python -m benchmarks.rigs`. Time is simulated; the senders' clock sync, the
server's intake and the pipeline are the real ones. Each sender has every other sensor. Each trip, either way,
takes its link's delay and an exponential jitter. A cell is the error as a multiple of one sender's. A `?`
means that clients were told "Timing unsure" in most ticks, and a `~` that they were told "Timing assumed".
A `!` means that the error was over its bound in more than a fifth of the ticks.
"""

import argparse
import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.rigs.catalogue import RIGS
from benchmarks.rigs.flows import CYLINDER, STEP, kept, solve, wandering
from vrflow.data.scene_file import load_scene
from vrflow.pipeline.pipeline import Pipeline
from vrflow.protocol.receiving.clock_sync import SenderSync
from vrflow.recording.entries import Readings
from vrflow.scenes.kept import Kept
from vrflow.server.sources.alignment import ASSUMED, UNSURE
from vrflow.server.sources.expected import ExpectedReadings
from vrflow.server.sources.sender_time import Dispatch
from vrflow.server.sources.senders import SenderSource

SLOWER_BY = (0.0, 0.006, 0.01, 0.03, 0.1)
_QUICK_LINK, _TICK, _PING = 0.0005, 1 / 90, 0.1
_START = 20.0  # of the flow, on the server's clock. The senders ping until then.
_LEAD_IN = 1200  # rows of missing values before it


class Case(NamedTuple):
    shared: bool  # both senders stamp by one clock
    stamps_sending: bool = True  # as SensorSender does, and that of 0.2.0 did not
    one_way: bool = False  # the slower link is slower only towards the server
    named: bool = False
    busy: bool = False  # the time goes between taking a reading and sending it, and not on the link
    slow_leads: bool = False


CASES = {
    "One clock": Case(True),
    "One clock, senders of 0.2.0": Case(True, stamps_sending=False),
    "One clock, slower one way": Case(True, one_way=True),
    "One named clock, slower one way": Case(True, one_way=True, named=True),
    "Two clocks": Case(False),
    "Two clocks, senders of 0.2.0": Case(False, stamps_sending=False),
    "Two clocks, slower one way": Case(False, one_way=True),
    "Two clocks, slow to send": Case(False, busy=True),
    "The same, and the slow one leads": Case(False, busy=True, slow_leads=True),
}


def messages(case, t, values, slower_by, own_clock, jitter, rng):
    """(arrival, stamp, row, dispatch) for readings taken at `t` on the server's clock."""
    busy, slower_by = (slower_by, 0.0) if case.busy else (0.0, slower_by)
    up, down = _QUICK_LINK + slower_by, _QUICK_LINK + slower_by * (not case.one_way)
    sync, pings = SenderSync(), iter(np.arange(0.0, t[-1] + 1, _PING))
    sent, arrival = next(pings), 0.0
    for taken, row in zip(t.tolist(), values, strict=True):
        while sent + up + down < taken:
            answered = sent + up + rng.exponential(jitter)
            sync.pong(own_clock(sent), answered, own_clock(answered + down + rng.exponential(jitter)))
            sent = next(pings)
        arrival = max(arrival, taken + busy + up + rng.exponential(jitter))  # a socket keeps the order
        dispatch = Dispatch(own_clock(taken + busy) + sync.offset, "rig" * case.named)
        old = Dispatch(longest_trip=up + down + 2 * jitter)
        yield arrival, own_clock(taken), row[None], dispatch if case.stamps_sending else old


def serve(pipeline, run, case, slower_by, given, seed):
    """The mean error just after the newest reading, and the shares of ticks with each mark."""
    rng, drift, channels = np.random.default_rng(seed), 1e-6 * given.drift, run.readings.shape[1]
    t = _START + STEP * np.arange(-_LEAD_IN, len(run.t))
    values = np.vstack([np.full((_LEAD_IN, channels), np.nan, np.float32), run.readings])

    def first_clock(wall):
        return 1000 + (1 + drift / 2) * wall

    second_clock = first_clock if case and case.shared else lambda wall: 77 + (1 - drift / 2) * wall
    second = np.arange(channels) // 2 % 2 == 1 if case else np.zeros(channels, bool)
    first_by, second_by = (slower_by, 0.0) if case and case.slow_leads else (0.0, slower_by)
    senders = [(~second, first_by, first_clock), (second, second_by, second_clock)][: 2 if case else 1]
    queue = [
        (*message, key)
        for key, (own, slower, clock) in enumerate(senders)
        for message in messages(
            case or Case(True), t, np.where(own, values, np.nan), slower, clock, given.jitter / 1000, rng
        )
    ]
    # The first sender must lead, since the snapshots are found by its clock.
    queue = sorted((m for m in queue if m[0] >= queue[0][0]), key=lambda message: message[0])[::-1]
    timing, snapshots, scores = pipeline.spec.timing, first_clock(_START + STEP * run.rows), []
    knots = Kept(timing.knot_spacing, pipeline.basis.shape[0], channels, 1.0)
    source = SenderSource(timing, 1.0, ExpectedReadings(pipeline, knots))
    pipeline.reset()
    for wall in np.arange(t[0] + rng.uniform(0, _TICK), t[-1], _TICK).tolist():
        while queue and queue[-1][0] <= wall:
            arrival, stamp, row, dispatch, key = queue.pop()
            source.intake.take(key, np.array([stamp]), row, arrival, dispatch)
        for entry in source.read(wall, None):
            if isinstance(entry, Readings):
                pipeline.ingest_many(*entry.rows(channels))
        if estimate := pipeline.estimate():
            knots.add(estimate)
        if estimate and snapshots[0] < estimate.t < snapshots[-1]:
            index = np.searchsorted(snapshots, estimate.t - 0.1 * STEP)
            shown = pipeline.fields_at(snapshots[index])[:2]
            error, notes = (
                np.abs(shown - run.fields[index])[:, pipeline.grid.mask].mean(),
                source.state().notes,
            )
            bound = np.interp(snapshots[index], estimate.knot_times, estimate.error)
            scores.append((error, UNSURE in notes, ASSUMED in notes, error > bound))
    return np.mean(scores, 0)


def gusty(folder, layout):
    winds = wandering(3.3, 0.1, 3000, 1)
    return kept(folder / "cylinder-gusts.npz", lambda: solve(CYLINDER, winds, layout, 3).part(0.5, 1, 1500))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rig", default="own-solver", help="any that the shipped cylinder serves")
    parser.add_argument("--gusts", action="store_true", help="a wind that strays by 10%% of its speed")
    parser.add_argument("--jitter", type=float, default=0.5, help="the mean, in ms")
    parser.add_argument(
        "--drift", type=float, default=30, help="between the two clocks, in parts per million"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cases", nargs="*", default=list(CASES), choices=list(CASES))
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.WARNING)
    pipeline = Pipeline(load_scene("cylinder"), device="cpu")
    run = gusty(given.folder, pipeline.layout) if given.gusts else RIGS[given.rig](given.folder).tuning

    def measure(case, slower_by):
        return np.mean([serve(pipeline, run, case, slower_by, given, seed) for seed in range(given.seeds)], 0)

    alone = measure(None, 0.0)[0]
    print(f"One sender errs by {alone:.4f} m/s.")
    print(f"{'Slower by':32}", *(f"{1000 * slower_by:5g} ms " for slower_by in SLOWER_BY))
    for name in given.cases:
        found = [measure(CASES[name], slower_by) for slower_by in SLOWER_BY]
        cells = (
            f"{e / alone:7.2f}{'?' if unsure > 0.5 else '~' if assumed > 0.5 else ' '}{' !'[int(over > 0.2)]}"
            for e, unsure, assumed, over in found
        )
        print(f"{name:32}", *cells, flush=True)


if __name__ == "__main__":
    main()
