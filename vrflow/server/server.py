"""The running server: a tick at each deadline, and what happens when one fails."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import msgspec
from aiohttp.web import Response

from vrflow.errors import ServerError, VrflowError
from vrflow.server import metrics
from vrflow.server.assembly import prepare
from vrflow.server.clients.room import Room
from vrflow.server.http.class_pages import ClassPages
from vrflow.server.http.pages import MEDIA_TYPES, respond
from vrflow.server.inputs.inputs import Inputs, named_ports
from vrflow.server.listeners import Listeners
from vrflow.server.options import Announcement, ServeOptions
from vrflow.server.scene_choice import SceneChoice
from vrflow.server.throttle import Allowance
from vrflow.server.ticker import Ticker

log = logging.getLogger(__name__)

FAILED_TICKS, FAILED_TICKS_A_SECOND = 30, 0.5
_DEADLINE_SECONDS = 0.1
_REVIEW_SECONDS = 1.0
_FAREWELL_SECONDS = 0.05


class Server:
    """Making one loads everything, and blocks. Then `serve` once on `loop`, and let `cleanup` close."""

    def __init__(
        self,
        options: ServeOptions,
        cleanup: ExitStack,
        loop: asyncio.AbstractEventLoop,
        scenes: SceneChoice | None = None,
    ) -> None:
        self._scenes = scenes
        self.options, ports, build = options, named_ports(options), prepare(options)
        self._started: float | None = None
        self._listeners = Listeners(options, loop)
        cleanup.callback(self._listeners.release)
        self._worker = ThreadPoolExecutor(1, "vrflow textures")
        cleanup.callback(self._worker.shutdown, wait=False, cancel_futures=True)
        self.metrics = metrics.Metrics()
        self._reports = Allowance(0.1, 3, 0.0)
        with self._listeners.answering():
            self.service = build(cleanup, self.report)
        self.inputs: Inputs | None = None
        if ports and self.service.intake:
            self.inputs = Inputs(ports, options, self.service.intake, self.service.layout)
            self.inputs.add_metrics(self.metrics)
            cleanup.callback(self.inputs.close)
        self._broadcast = self.service.broadcast
        self.room = Room(self.service, self.metrics, options.max_clients, self.now, self.report)
        self._add_metrics()
        self._allowed_failures = Allowance(FAILED_TICKS_A_SECOND, FAILED_TICKS, 0.0)
        self._failing = False
        self._ticks = 0
        self._last_tick = self._next_deadlines = self._next_review = 0.0
        self._stopping = asyncio.Event()
        self._fault: VrflowError | None = None

    def now(self) -> float:
        """The server's wall clock: seconds since it began to serve."""
        return 0.0 if self._started is None else time.perf_counter() - self._started

    def stop(self) -> None:
        """Call it on the event loop."""
        self._stopping.set()

    async def serve(self, ready: Callable[[Announcement], None]) -> None:
        """Until `stop`. Raises if the server cannot go on."""
        try:
            await self.service.warm_up(self._stopping)
            of_class = ClassPages(self.service.archive.gradebook, self.room.clients, self._scenes, self.stop)
            announcement = self._listeners.open(
                self.room,
                {"/healthz": self._health},
                {"/metrics": self._figures},
                of_class.answer,
                self._broadcast.scene.title,
            )
            self.service.begin()
            self._started = time.perf_counter()
            if self.inputs:
                self.inputs.open(announcement, self.now)
            ticker = Ticker(self.options.rate, self._tick)
            try:
                ready(announcement)
                await self._stopping.wait()
            finally:
                ticker.stop()
            self._next_review = 0.0
            if not self._fault:
                self._tick(0)  # so that a recording ends with everyone's last score
            changing = self._scenes and self._scenes.wanted
            cause = "the instructor is changing the scene" if changing else "the server has stopped"
            self.room.close(f"the server has failed: {self._fault}" if self._fault else cause)
            await asyncio.sleep(_FAREWELL_SECONDS)
        finally:
            await self._listeners.close()
        if self._fault:
            raise self._fault
        self.service.finish(self.now())

    def report(self, error: Exception) -> None:
        self.metrics.errors.inc()
        if self._reports.take(self.now()):
            log.error(
                "%s: %s",
                type(error).__name__,
                error,
                exc_info=None if isinstance(error, VrflowError) else error,
            )

    def _tick(self, missed: int) -> None:
        self._ticks += 1 + missed
        self._last_tick = now = self.now()
        jobs = []
        try:
            if self.inputs:
                self.inputs.deliver(now)
            for event, to in self.service.advance(now):
                self.room.tell(event, to)
            jobs = self._broadcast.jobs(now)
            self._failing = False
        except Exception as error:
            self._recover(error, now)
        try:
            jobs += self.room.send_frames(self._ticks, now)
            self._run_slower_checks(now)
            self.service.after_frames(now)
        except Exception as error:
            self._recover(error, now)
        for job in jobs:
            self._worker.submit(job)
        self.metrics.tick_seconds.observe(self.now() - now)
        if missed:
            self.metrics.ticks_missed.inc(missed)

    def _recover(self, error: Exception, now: float) -> None:
        """Failures end the server only while they cannot be the doing of a peer or a file."""
        self._failing = True
        self.service.show_failure()
        if isinstance(error, ServerError):
            self._fault = error
        else:
            self.report(error)
            if not (self.service.touched or self._allowed_failures.take(now)):
                cause = " ".join(str(error).split())
                self._fault = ServerError(f"ticks keep failing: {type(error).__name__}: {cause}")
        if self._fault:
            self.stop()

    def _run_slower_checks(self, now: float) -> None:
        if now >= self._next_deadlines:
            self._next_deadlines = now + _DEADLINE_SECONDS
            self.room.check_deadlines(now)
        if now >= self._next_review:
            self._next_review = now + _REVIEW_SECONDS
            self.room.follow_roster()
            self.service.review(self.room.members())
            self.room.post_notices(self.service.problems())

    def _health(self) -> Response:
        failing = self._failing or self.now() - self._last_tick > 2
        status = "failing" if failing else "degraded" if self.service.problems() else "ok"
        report = {"status": status, "stale": self.service.stale, "scene": self.service.name}
        return respond(503 if failing else 200, msgspec.json.encode(report), MEDIA_TYPES[".json"])

    def _figures(self) -> Response:
        return respond(200, self.metrics.render(), metrics.MEDIA_TYPE)

    def _add_metrics(self) -> None:
        self.metrics.sensors(self.service.layout, self.service.health, self.service.faults)
        self.metrics.gauge("stale", "1 while frames are marked stale", lambda: self.service.stale)
        self.metrics.gauge(
            "slowest_round_trip_seconds",
            "The longest time from a frame to its ack, among clients",
            lambda: max((link.round_trip for _, link in self.room.members() if link), default=0.0),
        )
        self.service.add_metrics(self.metrics)
