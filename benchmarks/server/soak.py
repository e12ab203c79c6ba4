"""Twenty minutes of clients that come, steer, stall and go, while the server records.

One client stays throughout and notes each frame's age. The first quarter counts as warming up.
"""

import asyncio
import random
import tempfile
from pathlib import Path

import numpy as np
import psutil

import vrflow
from benchmarks.server.harness import Light, arguments, metrics, now, quantity, row, run
from vrflow.server.launch import Child, serve_in_subprocess

VISITORS = 6


async def visit(child: Child, rng: random.Random) -> None:
    kind, stay = (
        rng.choice(["watch", "steer", "vanish", "stall", "zeromq", "plain", "truth"]),
        rng.uniform(1, 10),
    )
    if kind in ("zeromq", "plain"):
        async with vrflow.connect_async(
            child.at.zeromq if kind == "zeromq" else child.url, plain=True, rate=5
        ):
            await asyncio.sleep(stay)
        return
    peer = await Light.join(child.url, role=rng.choice(["trainee", "instructor"]))
    if kind == "steer":
        peer.send({"type": "set", "control": "inflow", "value": rng.uniform(2.5, 4)})
    if kind == "truth":
        peer.send({"type": "subscribe", "stream": "truth"})
    if kind == "stall":
        peer.transport.pause_reading()
    await asyncio.sleep(12 if kind == "stall" else stay)
    if kind not in ("vanish", "stall"):
        peer.send({"type": "bye"})
        await peer.closed.wait()
    peer.transport.abort()


async def soak(child: Child, seconds: float) -> None:
    server, frames, memory, visits = psutil.Process(child.process.pid), [], [], 0
    resident = await Light.join(child.url)
    start, clock, newest = await resident.server_start(), {}, [np.nan]
    resident.transport.close()

    def note(frame: list, arrived: float) -> None:
        for update in frame[3]:
            if update["type"] == "clock":
                clock.update(update)
            elif update["type"] == "knots":
                newest[0] = update["start"] + update["spacing"]
        reading_wall = clock["wall"] + (newest[0] - clock["scene"]) / clock["rate"]
        frames.append((arrived - start - frame[1], arrived - start - reading_wall))

    async def visitor(rng: random.Random) -> None:
        nonlocal visits
        while now() < end:
            await visit(child, rng)
            visits += 1

    await Light.join(child.url, note)
    end = now() + seconds
    visitors = asyncio.gather(*(visitor(random.Random(seed)) for seed in range(VISITORS)))
    while now() < end:
        memory.append(
            [sum(each.memory_info().rss for each in group) for group in ([server], server.children())]
        )
        await asyncio.sleep(1)
    ages, count = np.array_split(np.array(frames), 4), len(frames)
    await visitors
    figures = await asyncio.to_thread(metrics, child.at.page)

    row("Visits", str(visits))
    row("Frames a second at the client that stayed", f"{count / seconds:.1f}")
    row("Errors in the server", f"{figures['vrflow_errors_total']:.0f}")
    quarters = np.array([np.median(part, 0) for part in np.array_split(np.array(memory), 4)]) / 1e6
    for name, sizes in zip(("server", "tunnel"), quarters.T, strict=True):
        figure = " ".join(f"{size:.0f}" for size in sizes)
        row(f"Resident MB of the {name}, by quarter", figure)
    quantity("Peak of the server", np.max(memory, 0)[0], "MB", 1e-6)
    medians = 1000 * np.array([np.nanmedian(part, 0) for part in ages])
    for name, age in zip(("a frame", "its newest reading"), medians.T, strict=True):
        figure = " ".join(f"{each:.1f}" for each in age)
        row(f"Median age of {name} in ms, by quarter", figure)


def main() -> None:
    given = arguments(__doc__, 1200).parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serve_in_subprocess("--scene", given.scene, "--record", Path(folder, "soak.mcap")) as child,
    ):
        run(soak(child, given.seconds))


if __name__ == "__main__":
    main()
