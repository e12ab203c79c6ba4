"""The virtual wind tunnel's own process, from both sides. It answers orders, and ends with the server.

execnet starts it, since multiprocessing would import the caller's main module, and perhaps torch with it.
"""

import shlex
import sys
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import execnet
import msgspec
import numpy as np
import psutil

import vrflow
from vrflow.errors import VrflowError
from vrflow.fields import Field, Layout, Sampler, conversions

_Child = tuple[execnet.Channel, psutil.Process]


class Start(msgspec.Struct):
    settings: dict[str, Any]
    layout: Layout
    truth_fields: list[Field]  # none if the scene's are not the tunnel's
    basis: bytes
    wind: tuple[float, float]


class Order(msgspec.Struct):
    t: float  # the solver's time to step to
    wind: tuple[float, float]  # m/s and degrees
    with_truth: bool


class Sample(msgspec.Struct, tag=True):
    readings: bytes  # float32 (channels,) as a probe would report them
    knot: bytes  # float32 (modes,) of the truth, or empty
    truth: memoryview  # float32 (fields, *shape) in SI units, or empty. A view saves the server a copy.
    wall_seconds: float  # what it took


class Failure(msgspec.Struct, tag=True):
    cause: str
    of_solver: bool = False  # rather than of the process


class TunnelProcess:
    """Starting, sending and ending can all wait on the child, so a thread does them in turn, off the tick."""

    def __init__(self, start: Start) -> None:
        self.answers: deque[Sample | Failure] = deque()
        self._group, self._thread = execnet.Group(), ThreadPoolExecutor(1, "vrflow tunnel")
        self._started = self._thread.submit(self._launch)
        self._ended = False
        self.send(start)

    @property
    def pid(self) -> int:
        return self._started.result()[1].pid

    def send(self, message: Start | Order) -> None:
        if not self._ended:  # if the child has died this fails unseen, and its last answer says so
            self._thread.submit(lambda: self._started.result()[0].send(msgspec.msgpack.encode(message)))

    def end(self, wait: bool = False) -> None:
        if not self._ended:
            self._ended = True
            self._started.add_done_callback(_kill)  # not in turn, since a send may be stuck
            self._thread.submit(self._group.terminate, timeout=1.0)
        self._thread.shutdown(wait)

    def _launch(self) -> _Child:
        spec = execnet.XSpec("popen//execmodel=main_thread_only")
        spec.python = shlex.join([sys.executable, "-P"])  # which imports nothing from the working folder
        try:
            gateway = self._group.makegateway(spec)
            channel = gateway.remote_exec(_start, home=str(Path(vrflow.__file__).parents[1]))
            process = psutil.Process(channel.receive())
        except Exception as error:
            self.answers.append(Failure(f"its process did not start: {error}"))
            raise
        channel.setcallback(self._receive, endmarker=None)
        return channel, process

    def _receive(self, answer: bytes | None) -> None:
        ended = Failure("its process has ended")
        self.answers.append(msgspec.msgpack.decode(answer, type=Sample | Failure) if answer else ended)


def _kill(started: Future[_Child]) -> None:
    if not started.exception():
        with suppress(psutil.NoSuchProcess):
            started.result()[1].kill()


def _start(channel: "execnet.Channel", home: str) -> None:
    """execnet sends this function's source, so it can use none of this module's names."""
    import os
    import signal
    import sys

    # The terminal's signals are the server's to act on.
    for name in ("SIGINT", "SIGBREAK", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    channel.send(os.getpid())
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if home not in sys.path:
        sys.path.insert(0, home)
    from vrflow.server.sources.tunnel_process import answer_orders

    answer_orders(channel)


def answer_orders(channel: execnet.Channel) -> None:
    from vrflow.codec.basis import decode_basis
    from vrflow.codec.bounds import to_texture
    from vrflow.solvers.threads import core_count
    from vrflow.solvers.tunnel import Tunnel

    try:
        start = msgspec.msgpack.decode(channel.receive(), type=Start)
        tunnel, layout = Tunnel(start.settings, *start.wind, threads=max(1, core_count() - 1)), start.layout
        pressure = "p" in [field.name for field in start.truth_fields] + [each.quantity for each in layout]
        names = tunnel.settings.velocity + ["p"] * pressure
        sample, wanted = (
            Sampler(tunnel.grid, names, layout),
            [names.index(field.name) for field in start.truth_fields],
        )
        gain, offset = conversions(layout).astype(np.float32)
        basis = decode_basis(start.basis)
        for message in channel:
            order, started = msgspec.msgpack.decode(message, type=Order), time.perf_counter()
            tunnel.set_inflow(*order.wind)
            tunnel.advance(order.t)
            snapshot = tunnel.snapshot(pressure)
            readings = ((sample(snapshot) - offset) / gain).astype(np.float32).tobytes()
            knot = truth = b""
            if order.with_truth:
                knot = basis.project(to_texture(snapshot[wanted], start.truth_fields)).tobytes()
                truth = snapshot[wanted].tobytes()
            sampled = Sample(readings, knot, memoryview(truth), time.perf_counter() - started)
            channel.send(msgspec.msgpack.encode(sampled))
    except VrflowError as error:
        channel.send(msgspec.msgpack.encode(Failure(str(error), of_solver=True)))
    except (EOFError, OSError):
        pass  # the server has gone
