"""A 20 Hz reader of a 90 Hz stream, here and on the Foxglove SDK's server; a far client; a stalled one.

Both slow readers are the same loop on the same WebSocket library. Foxglove's server runs with its default
backlog and with the least one, and its messages are as large as a typical frame with knots.
"""

import asyncio
import json
import struct
import threading
import time
from collections.abc import Callable

import msgpack
import numpy as np
import psutil
from websockets.sync.client import ClientConnection, connect

from benchmarks.server.harness import TICK, Light, arguments, now, quantity, row, run
from vrflow.server.launch import Child, serve_in_subprocess

READER_HZ = 20
MESSAGE_BYTES = 600


def read_slowly(link: ClientConnection, seconds: float, made_at: Callable[[bytes], float]) -> list[float]:
    start, ages = now(), []
    while now() - start < seconds:
        ages.append(-made_at(link.recv()) + now())
        time.sleep(max(0, start + len(ages) / READER_HZ - now()))
    return ages


def slow_vrflow(url: str, server_start: float, seconds: float) -> list[float]:
    with connect(url, proxy=None, close_timeout=0.1) as link:
        link.send(msgpack.packb({"type": "hello", "protocol": 2, "role": "viewer"}))
        link.recv(), link.recv()

        def apply(message: bytes) -> float:
            tick, wall, ack, _ = msgpack.unpackb(message)
            if ack:
                link.send(msgpack.packb([tick]))
            return server_start + wall

        return read_slowly(link, seconds, apply)


def slow_foxglove(backlog: int | None, seconds: float) -> list[float]:
    import foxglove

    context, done = foxglove.Context(), threading.Event()
    server = foxglove.start_server(host="127.0.0.1", port=0, context=context, message_backlog_size=backlog)
    channel = foxglove.Channel("/flow", context=context)  # it passes bytes on unread

    def publish() -> None:
        while not done.wait(TICK - now() % TICK):
            channel.log(struct.pack("<d", now()).ljust(MESSAGE_BYTES, b"x"))

    def made_at(message: bytes | str) -> float:
        while isinstance(message, str):
            message = link.recv()
        return struct.unpack_from("<d", message, len(message) - MESSAGE_BYTES)[0]

    threading.Thread(target=publish, daemon=True).start()
    address = f"ws://127.0.0.1:{server.port}"
    with connect(address, subprotocols=["foxglove.sdk.v1"], proxy=None, close_timeout=0.1) as link:
        link.send(json.dumps({"op": "subscribe", "subscriptions": [{"id": 1, "channelId": channel.id()}]}))
        ages = read_slowly(link, seconds, made_at)
    done.set()
    server.stop()
    return ages


async def slow_and_far(child: Child, seconds: float) -> None:
    near, arrivals = await Light.join(child.url), []
    start = await near.server_start()
    await Light.join(child.url, lambda _, arrived: arrivals.append(arrived), delay=0.04)
    ours, *theirs = await asyncio.gather(
        asyncio.to_thread(slow_vrflow, child.url, start, seconds),
        *(asyncio.to_thread(slow_foxglove, backlog, seconds) for backlog in (None, 1)),
    )
    quantity(f"20 Hz reader: oldest frame in {seconds:g} s", max(ours), "ms", 1000)
    row("  its last frame", f"{1000 * ours[-1]:.0f} ms")
    for ages, setting in zip(theirs, ("default backlog", "backlog of 1"), strict=True):
        row(f"  last message from the Foxglove SDK, {setting}", f"{1000 * ages[-1]:.0f} ms")
    settled = [moment for moment in arrivals if moment > arrivals[0] + 2]
    rate = (len(settled) - 1) / (settled[-1] - settled[0])
    row("Reader with an 80 ms round trip: frames a second", f"{rate:.1f}")


async def stalled(child: Child) -> None:
    delays, server = [], psutil.Process(child.process.pid)
    bystander = await Light.join(child.url)
    start = await bystander.server_start()
    bystander.on_frame = lambda frame, arrived: delays.append(arrived - start - frame[1])
    sleeper = await Light.join(child.url, name="sleeper")
    await asyncio.sleep(3)
    usual, memory, began = np.percentile(delays, 99), server.memory_info().rss, now()
    sleeper.transport.pause_reading()
    delays.clear()
    growth = 0
    while not any("Dropped 'sleeper'" in line for line in list(child.log)) and now() - began < 20:
        growth = max(growth, server.memory_info().rss - memory)
        await asyncio.sleep(0.1)
    quantity("Stalled client: dropped after", now() - began, "s")
    quantity("  growth of the server meanwhile", growth, "MB", 1e-6)
    figure = f"{1000 * usual:.2f}, {1000 * np.percentile(delays, 99):.2f} ms"
    row("  another's p99 delivery before, and meanwhile", figure)


def main() -> None:
    given = arguments(__doc__, 12).parse_args()
    # Without the wake lesson, whose history fills by 0.2 MB a second at first, with or without clients.
    with serve_in_subprocess("--scene", given.scene, "--logic", "flow") as child:
        run(slow_and_far(child, given.seconds))
        run(stalled(child))


if __name__ == "__main__":
    main()
