"""Thirty viewers at thirty times on a rig at its real speed: their seeks, the live ticks, and the memory.

Each seeks somewhere in the kept stretch, plays from there at a speed of its own, and seeks again. The stretch
is short, so that a short run wraps it several times. These viewers acknowledge frames and decode no knots.
"""

import asyncio
import random
from typing import Any

import numpy as np
import psutil

from benchmarks.server.harness import (
    Light,
    Readings,
    arguments,
    cpu_seconds,
    feed,
    metrics,
    now,
    quantity,
    row,
    run,
    serving,
)
from vrflow.protocol import time_controls as ids
from vrflow.server.launch import Child

SPEEDS = 0.001, 0.005, 0.02, 0.1, 0.5, 1.0, None  # none stays frozen
ALONE = 0.2  # of the run, with no viewer in the past


async def look_around(
    url: str, present: dict[str, Any], kept: float, rng: random.Random, waits: list[float]
) -> None:
    sought, shown = np.nan, asyncio.Event()

    def note(frame: list[Any], _: float) -> None:
        clock, knots = ([each for each in frame[3] if each["type"] == kind] for kind in ("clock", "knots"))
        if clock and knots and clock[0]["scene"] == sought >= knots[0]["start"]:
            shown.set()

    viewer = await Light.join(url, note)
    await asyncio.sleep(rng.uniform(0, 2))
    while True:
        shown.clear()
        sought, started = present["start"] - rng.uniform(0.05, 0.9) * kept, now()
        viewer.send({"type": "set", "control": ids.STATE, "value": ids.FROZEN})
        viewer.send({"type": "set", "control": ids.GO_TO, "value": sought})
        await shown.wait()
        waits.append(now() - started)
        if speed := rng.choice(SPEEDS):
            viewer.send({"type": "set", "control": ids.SPEED, "value": speed})
        await asyncio.sleep(rng.uniform(1, 3))


async def measure(child: Child, readings: Readings, viewers: int, kept: float, seconds: float) -> None:
    present: dict[str, Any] = {}
    ticks, waits, pid = [], list[float](), child.process.pid

    def note(frame: list[Any], _: float) -> None:
        ticks.append(frame[0])
        present.update(*[each for each in frame[3] if each["type"] == "knots"])

    async def watch(title: str, length: float) -> list[int]:
        ticks.clear()
        memory, spent, started = [], cpu_seconds(pid), now()
        while now() < started + length:
            await asyncio.sleep(0.5)
            memory.append(psutil.Process(pid).memory_info().rss)
        due = ticks[-1] - ticks[0] + 1
        row(f"{title}: ticks that the live viewer lost", f"{due - len(ticks)} of {due}")
        row(f"{title}: the server's share of a core", f"{(cpu_seconds(pid) - spent) / (now() - started):.0%}")
        return memory

    await Light.join(child.url, note)
    sending = asyncio.create_task(feed(child.url, readings, readings.interval, 2 * seconds))
    await asyncio.sleep(1)
    await watch("Alone", max(ALONE * seconds, kept))
    looking = (look_around(child.url, present, kept, random.Random(seed), waits) for seed in range(viewers))
    tasks = [sending, *map(asyncio.create_task, looking)]
    await asyncio.sleep(1)  # they join
    memory = await watch(f"With {viewers}", length := (1 - ALONE) * seconds)
    for task in tasks:
        task.result() if task.done() else task.cancel()
    row(f"Median of {len(waits)} seeks", f"{1000 * np.median(waits):.0f} ms")
    quantity("Longest", max(waits), "ms", 1000)
    sizes = " ".join(f"{np.median(part) / 1e6:.1f}" for part in np.array_split(memory, 4))
    row(f"Resident MB by quarter, as the stretch wraps {length / kept:.0f} times", sizes)
    row(
        "Errors in the server",
        f"{(await asyncio.to_thread(metrics, child.at.page))['vrflow_errors_total']:.0f}",
    )


def main() -> None:
    parser = arguments(__doc__, 60)
    parser.add_argument("--viewers", type=int, default=30)
    parser.add_argument("--look-back", type=float, default=6.0)
    given = parser.parse_args()
    readings = Readings(given.scene)
    with serving(given.scene, "--source", "live", "--look-back", given.look_back) as child:
        run(measure(child, readings, given.viewers, given.look_back, given.seconds))


if __name__ == "__main__":
    main()
