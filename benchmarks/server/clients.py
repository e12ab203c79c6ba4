"""Many clients of one server core, over both transports, beside a bare loop that sends the same bytes.

The server and its tunnel share one core, and all the clients share another. Delivery runs from the start of
a tick to a client's reading the frame, so it includes the clients' waiting for one another.
"""

import asyncio
import gc
from typing import NamedTuple

import numpy as np

from benchmarks.server.bare import bare_server
from benchmarks.server.harness import (
    RATE,
    TICK,
    Light,
    arguments,
    cpu_seconds,
    now,
    peak_memory,
    pin,
    row,
    run,
    serving,
    transports,
)
from vrflow.server.running import allow_open_files


class Figures(NamedTuple):
    rate: float  # frames a second at each client
    p99: float
    cpu: float  # the server's seconds for each frame to each client
    size: int  # of a frame
    memory: int


async def crowd(url: str, pid: int, counts: list[int], seconds: float, bare: bool = False) -> list[Figures]:
    delays: list[float] = []
    clients, figures = [await Light.join(url)], []
    start = 0.0 if bare else await clients[0].server_start()
    for count in counts:
        while len(clients) < count:
            clients += await asyncio.gather(*(Light.join(url) for _ in range(min(64, count - len(clients)))))
        gc.freeze()
        await asyncio.sleep(0.5)
        for client in clients:
            client.frame_bytes = 0
            client.on_frame = lambda frame, arrived: delays.append(arrived - start - frame[1])
        delays.clear()
        began, cpu = now(), cpu_seconds(pid)
        await asyncio.sleep(seconds)
        frames, size = len(delays), sum(client.frame_bytes for client in clients) // len(delays)
        rate, cpu = frames / count / (now() - began), (cpu_seconds(pid) - cpu) / frames
        figures.append(Figures(rate, np.percentile(delays, 99), cpu, size, peak_memory(pid)))
    if not bare:
        began = now()
        try:
            await Light.join(url)
        except SystemExit:
            row("One client past --max-clients is refused after", f"{1000 * (now() - began):.0f} ms")
    for client in clients:
        client.transport.abort()
    return figures


def compare(transport: str, scene: str, counts: list[int], seconds: float) -> None:
    with serving(scene, "--max-clients", max(counts) + (scene == "deicing")) as child:
        url = transports(child)[transport]
        ours = run(crowd(url, child.process.pid, counts, seconds))
    with bare_server(url, ours[0].size) as (bare_url, pid):
        pin(pid, 0)
        floors = run(crowd(bare_url, pid, counts, seconds / 2, bare=True))
    print(f"{scene} over {transport}, {ours[0].size} bytes a frame; the bare loop's figures are in brackets")
    print(
        f"{'clients':>8}{'frames/s each':>17}{'p99, ms':>17}{'CPU a frame, us':>19}{'ratio':>7}{'peak MB':>9}"
    )
    for count, got, floor in zip(counts, ours, floors, strict=True):
        print(
            f"{count:8}{got.rate:10.1f} ({floor.rate:4.1f}){1e3 * got.p99:10.1f} ({1e3 * floor.p99:4.1f})"
            f"{1e6 * got.cpu:12.1f} ({1e6 * floor.cpu:4.1f}){got.cpu / floor.cpu:7.1f}{got.memory / 1e6:9.0f}"
        )
    held = [count for count, got in zip(counts, ours, strict=True) if got.rate > RATE - 1 and got.p99 <= TICK]
    row("Most clients at the full rate, p99 within a tick", str(max(held, default=0)))


def main() -> None:
    parser = arguments(__doc__, 1.5)
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 256, 384, 512, 768])
    parser.add_argument("--transports", nargs="+", default=["WebSocket", "ZeroMQ"])
    given = parser.parse_args()
    allow_open_files(max(given.clients) + 100)
    for transport in given.transports:
        compare(transport, given.scene, sorted(given.clients), given.seconds)


if __name__ == "__main__":
    main()
