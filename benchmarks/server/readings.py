"""How soon a reading reaches a client's frame, and whether 10,000 a second cost a tick.

Waiting for the next tick sets the floor: 5.6 ms at the median, and 11.0 ms at the 99th percentile.
"""

import asyncio
import gc

import numpy as np

from benchmarks.server.harness import (
    TICK,
    Light,
    Readings,
    arguments,
    cpu_seconds,
    feed,
    metrics,
    row,
    run,
    serving,
    transports,
)
from vrflow.server.launch import Child


async def trial(
    child: Child, transport: str, readings: Readings, step: float, batched: bool, seconds: float
) -> None:
    frames = []  # the newest reading in each, and when it came

    def note(frame: list, arrived: float) -> None:
        frames.extend(
            (u["start"] + u["spacing"], arrived)
            for u in frame[3]
            if u["type"] == "knots" and u["stream"] == "flow"
        )

    url, pid = transports(child)[transport], child.process.pid
    client = await Light.join(url, note, every_knot=True)
    await asyncio.sleep(0.5)
    frames.clear()
    before, cpu = await asyncio.to_thread(metrics, child.at.page), cpu_seconds(pid)
    t, left = np.array(await feed(url, readings, step, seconds, batched)).T
    share = (cpu_seconds(pid) - cpu) / seconds
    await asyncio.sleep(0.2)
    after = await asyncio.to_thread(metrics, child.at.page)
    client.transport.close()
    newest, arrived = np.array(frames).T
    delays = arrived[np.searchsorted(newest, t - step / 2).clip(max=len(newest) - 1)] - left
    taken, missed = (
        after[name] - before[name] for name in ("vrflow_readings_total", "vrflow_ticks_missed_total")
    )
    how = "through SensorSender" if batched else "each its own message"
    print(f"{1 / step:,.0f} readings a second of {len(readings.names)} channels over {transport}, {how}")
    row("  Reading to frame, median", f"{1000 * np.median(delays):.1f} ms", f"floor {500 * TICK:.1f} ms")
    p99 = np.percentile(delays, 99)
    row("  Reading to frame, 99th percentile", f"{1000 * p99:.1f} ms", f"floor {990 * TICK:.1f} ms")
    row("  Readings taken in", f"{taken:.0f} of {len(t)}")
    row("  Ticks missed", f"{missed:.0f}")
    row("  Server's share of a core", f"{share:.0%}")


def main() -> None:
    given = arguments(__doc__, 5).parse_args()
    readings = Readings(given.scene)
    with serving(given.scene, "--source", "live") as child:
        gc.freeze()  # a collection here would delay the client, and count against the server
        for transport in transports(child):
            for step, batched in ((0.002, False), (1e-4, True), (1e-4, False)):
                run(trial(child, transport, readings, step, batched, given.seconds))


if __name__ == "__main__":
    main()
