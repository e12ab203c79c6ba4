"""What the server's benchmarks share: a cheap client, real readings, and the table that they print."""

import argparse
import asyncio
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import msgpack
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

import vrflow
from benchmarks.server.framing import framing
from vrflow.data.scene_file import load_scene
from vrflow.fields import Floats, Sampler
from vrflow.server.launch import Child, serve_in_subprocess
from vrflow.server.running import new_event_loop

now = time.perf_counter  # one clock for all processes on a machine
RATE = 90
TICK = 1 / RATE


def arguments(description: str | None, seconds: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scene", default="cylinder")
    parser.add_argument("--seconds", type=float, default=seconds)
    return parser


def row(what: str, figure: str, note: str = "") -> None:
    print(f"{what:<58}{figure:>22}   {note}".rstrip(), flush=True)


def quantity(what: str, value: float, unit: str, factor: float = 1.0) -> None:
    row(what, f"{value * factor:.3g} {unit}")


def run(work: Coroutine[Any, Any, Any]) -> Any:
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        return runner.run(work)


def pin(pid: int, core: int) -> None:
    """Keep a process and its children on one core, where the system allows it."""
    process = psutil.Process(pid)
    with suppress(AttributeError, ValueError):
        for each in (process, *process.children()):
            for thread in each.threads() if psutil.LINUX else ():
                psutil.Process(thread.id).cpu_affinity([core])
            each.cpu_affinity([core])


def _spray(url: str, ready: Any) -> None:
    from benchmarks.server.deicing import PARTS, flooding, play

    with vrflow.connect(url, role="trainee") as trainee:
        jobs = {trainee: flooding(trainee, PARTS[0])}
        trainee.set("start")
        play(jobs, 0.5)
        ready.set()
        play(jobs, 3600)


@contextmanager
def serving(scene: str | Path, *options: object) -> Iterator[Child]:
    """A server on the first core, and this process on the second. In de-icing, a trainee sprays."""
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, VRFLOW_HOME=home),
        ExitStack() as stack,
    ):
        child = stack.enter_context(serve_in_subprocess("--scene", scene, *options))
        pin(os.getpid(), 1)
        pin(child.process.pid, 0)
        if scene == "deicing":
            spawn = multiprocessing.get_context("spawn")
            trainee = spawn.Process(target=_spray, args=(child.url, ready := spawn.Event()), daemon=True)
            trainee.start()
            stack.callback(trainee.kill)
            if not ready.wait(60):
                raise SystemExit("the trainee did not start to spray")
        yield child


def transports(child: Child) -> dict[str, str]:
    return {"WebSocket": child.url, "ZeroMQ": child.at.zeromq}


def cpu_seconds(pid: int) -> float:
    if psutil.LINUX:  # the process's own clock, where psutil counts in steps of 10 ms
        return time.clock_gettime(~pid << 3 | 2)
    return sum(psutil.Process(pid).cpu_times()[:2])


def peak_memory(pid: int) -> int:
    """Resident bytes: the most so far on Linux, and elsewhere the present ones."""
    if psutil.LINUX:
        return 1024 * int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    return psutil.Process(pid).memory_info().rss


def metrics(page: str) -> dict[str, float]:
    text = build_opener(ProxyHandler({})).open(f"{page}metrics").read().decode()
    families = text_string_to_metric_families(text)
    return {
        sample.name: sample.value for family in families for sample in family.samples if not sample.labels
    }


class Readings:
    """What the scene's sensors read in its tunnel, looped where the flow most nearly repeats."""

    def __init__(self, scene_name: str, count: int = 240) -> None:
        from vrflow.solvers.tunnel import Tunnel

        scene = load_scene(scene_name)
        spec, tunnel = scene.model(), Tunnel(scene.settings["tunnel"])
        self.names, self.interval = [channel.name for channel in spec.layout], spec.timing.reading_interval
        sample, rows = Sampler(tunnel.grid, tunnel.settings.velocity, spec.layout), []
        for index in range(count):
            tunnel.advance((100 + index) * self.interval)
            rows.append(sample(tunnel.snapshot()))
        end = count // 2 + np.abs(np.array(rows[count // 2 :]) - rows[0]).sum(1).argmin()
        self._rows = np.array([*rows[:end], rows[0]])

    def at(self, t: float) -> Floats:
        whole, share = divmod(t / self.interval, 1)
        index = int(whole) % (len(self._rows) - 1)
        return (1 - share) * self._rows[index] + share * self._rows[index + 1]

    def message(self, t: float) -> dict[str, Any]:
        return {"type": "reading", "t": t, "values": dict(zip(self.names, self.at(t).tolist(), strict=True))}


class Light(asyncio.Protocol):
    """A peer that acknowledges frames and decodes no knots, so that one core can be hundreds.

    `on_frame` gets the frame and the moment at which it came. `delay` holds back each direction.
    """

    def __init__(self, url: str, on_frame: Callable[[list[Any], float], object] | None, delay: float) -> None:
        self.on_frame, self._delay = on_frame, delay
        self.frame_bytes = 0
        self._framing, self._unread = framing(url), b""
        self._loop = asyncio.get_running_loop()
        self.answers: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self.opened, self.closed = asyncio.Event(), asyncio.Event()

    @classmethod
    async def join(cls, url: str, on_frame: Any = None, delay: float = 0.0, **hello: Any) -> "Light":
        place, peer = urlsplit(url), cls(url, on_frame, delay)
        await asyncio.get_running_loop().create_connection(lambda: peer, place.hostname, place.port)
        await peer.opened.wait()
        peer.send({"type": "hello", "protocol": 2, "role": "viewer"} | hello)
        if (answer := await peer.answers.get())["type"] != "welcome":
            raise SystemExit(answer["text"])
        return peer

    async def server_start(self) -> float:
        """The moment, by `now`, at which the server's wall clock read 0."""
        trips = []
        while len(trips) < 30:
            self.send({"type": "ping", "t": now()})
            while (answer := await self.answers.get())["type"] != "pong":
                pass
            trips.append((now() - answer["t"], (now() + answer["t"]) / 2 - answer["wall"]))
        return min(trips)[1]

    def send(self, message: Any) -> None:
        self._later(self._write, self._framing.wrap(msgpack.packb(message)))

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        transport.write(self._framing.opening)

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def data_received(self, data: bytes) -> None:
        self._later(self._read, data)

    def _later(self, work: Callable[[bytes], None], data: bytes) -> None:
        self._loop.call_later(self._delay, work, data) if self._delay else work(data)

    def _write(self, data: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(data)

    def _read(self, data: bytes) -> None:
        arrived, data, at = now(), self._unread + data, 0
        if not self.opened.is_set() and (at := self._framing.opened_at(data)):
            self.opened.set()
        while self.opened.is_set() and at + 2 <= len(data):
            is_message, start, size = self._framing.header(data, at)
            if start + size > len(data):
                break
            at = start + size
            if is_message:
                self._take(data[start:at], arrived)
        self._unread = data[at:]

    def _take(self, data: bytes, arrived: float) -> None:
        message = msgpack.unpackb(data)
        if isinstance(message, dict):
            self.answers.put_nowait(message)
            return
        self.frame_bytes += len(data)
        if message[2]:
            self.send(message[:1])
        if self.on_frame:
            self.on_frame(message, arrived)


async def feed(
    url: str, readings: Readings, step: float, seconds: float, batched: bool = False
) -> list[tuple[float, float]]:
    """A reading every `step` in real time. Returns each one's time, and when it was handed over.

    Each is a message of its own or, if `batched`, goes through `SensorSender`, which packs those that wait.
    """
    sender = await (
        asyncio.to_thread(vrflow.SensorSender, url) if batched else Light.join(url, role="sensor")
    )
    start, sent = now(), []
    while len(sent) < seconds / step:
        while (t := len(sent) * step) <= now() - start:
            message = readings.message(t)
            sent.append((t, now()))
            sender.send(t, message["values"]) if batched else sender.send(message)
        await asyncio.sleep(0.001)
    if batched:
        await asyncio.to_thread(sender.close)
    else:
        sender.send({"type": "bye"})
        await asyncio.sleep(0.1)
        sender.transport.close()
    return sent
