"""What `vrflow.connect` and `vrflow.SensorSender` cost their caller, over both transports.

Times are this process's CPU time, on all its threads. Each floor is a blocking loop on the same kind of
socket that moves the same bytes at the same pace.
"""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from urllib.parse import urlsplit

import msgpack
import numpy as np
import zmq

import vrflow
from benchmarks.server.bare import bare_server
from benchmarks.server.framing import WebSocket
from benchmarks.server.harness import RATE, arguments, now, row, serving, transports
from vrflow.data.scene_file import load_scene

ROWS = 80_000  # in one call, which a sender need not pace
_FIRST_FIELDS = """
import sys, time
started = time.perf_counter()
import vrflow
with vrflow.connect(sys.argv[1]) as stream:
    next(stream).fields
    print(time.perf_counter() - started)
"""


def beside(what: str, ours: float, floor: float, unit: str = "us") -> None:
    factor = {"us": 1e6, "ms": 1e3, "s": 1}[unit]
    row(what, f"{factor * ours:.3g} {unit}", f"floor {factor * floor:.3g} {unit}: {ours / floor:.1f} times")


def cpu_each(work: Callable[[], object], times: int) -> float:
    work()
    started = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - started) / times


@contextmanager
def bare_link(like: str, size: int, role: bytes) -> Iterator[tuple[Callable, Callable]]:
    """Functions that send to and receive from a bare server."""
    with bare_server(like, size) as (url, _):
        if url.startswith("tcp"):
            with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
                dealer.linger = 0
                dealer.connect(url)
                dealer.send(role)
                yield dealer.send, dealer.recv
        else:
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as link:
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                link.sendall(WebSocket(url).wrap(role))
                yield link.sendall, lambda: link.recv(1 << 16)


def first_fields(url: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _FIRST_FIELDS, url]))


def reading(url: str, seconds: float) -> None:
    frames = int(RATE * seconds)
    with vrflow.connect(url) as stream:
        received, taken = stream.bytes_received, stream.frames_received
        cpu = cpu_each(stream.__next__, frames) * frames
        taken = stream.frames_received - taken
        size, waiting = (stream.bytes_received - received) // taken, [next(stream) for _ in range(21)]
    with bare_link(url, size, b"viewer") as (_, receive):
        beside(f"  connect: a frame of {size} bytes", cpu / taken, cpu_each(receive, frames // 2))
    parts = waiting[0].basis.local, waiting[0].basis.mix
    fields = cpu_each(lambda: waiting.pop().fields, 20)
    beside(
        f"  frame.fields, beside reading the basis's {sum(part.nbytes for part in parts) / 1e6:.1f} MB",
        fields,
        cpu_each(lambda: [part.max() for part in parts], 20),
    )


def paced(send: Callable[[float], object], rate: float, seconds: float) -> float:
    """CPU seconds for each call, at `rate` a second in bursts a millisecond or more apart."""
    start, cpu = now(), time.process_time()
    for sent in range(int(rate * seconds)):
        if (early := start + sent / rate - now()) > 0:
            time.sleep(max(early, 0.001))
        send(sent / rate)
    return (time.process_time() - cpu) / int(rate * seconds)


def sending(url: str, names: list[str], seconds: float) -> None:
    values = dict.fromkeys(names, 1.0)
    message = msgpack.packb({"channels": names, "t": bytes(8), "values": bytes(4 * len(names))})
    times, rows = np.arange(ROWS) * 1e-5, np.ones((ROWS, len(names)), np.float32)
    with bare_link(url, 0, b"sensor") as (send, _):
        for rate in (500, 10_000):
            with vrflow.SensorSender(url) as sender:
                ours = paced(lambda t, sender=sender: sender.send(t, values), rate, seconds)
            floor = paced(lambda _: send(message), rate, seconds / 2)
            beside(f"  SensorSender.send, {len(names)} channels at {rate:,} a second", ours, floor)
        with vrflow.SensorSender(url) as sender:
            started = time.process_time()
            sender.send_many(times, rows)
        ours, starts = (time.process_time() - started) / ROWS, count(0, 256)

        def send_block() -> None:
            block = slice(start := next(starts), start + 256)
            send(times[block].tobytes() + rows[block].tobytes())

        beside("  SensorSender.send_many, a row", ours, cpu_each(send_block, ROWS // 256 - 1) / 256)


def main() -> None:
    given = arguments(__doc__, 2).parse_args()
    started = now()
    subprocess.run([sys.executable, "-c", "import numpy"], check=True)
    numpy_alone = now() - started
    with serving(given.scene) as child:
        beside("A new program to its first fields, with no cache", first_fields(child.url), numpy_alone, "s")
        for name, url in transports(child).items():
            print(f"{given.scene} over {name}")
            beside("  A new program to its first fields", first_fields(url), numpy_alone, "s")
            reading(url, given.seconds)
    names = [channel.name for channel in load_scene(given.scene).model().layout]
    with serving(given.scene, "--source", "live") as child:
        for name, url in transports(child).items():
            print(f"{given.scene} over {name}")
            sending(url, names, given.seconds)


if __name__ == "__main__":
    main()
