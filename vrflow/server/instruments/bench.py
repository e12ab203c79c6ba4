"""Every viewer's instruments. The tick only copies, and one thread measures for each viewer in turn."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np

from vrflow.errors import InputError
from vrflow.instruments import names, writer
from vrflow.instruments.figures import span_text, time_text
from vrflow.instruments.keeping import Drawing, dataset_bytes
from vrflow.instruments.sensors import SensorModel
from vrflow.pipeline.calibration import Rating
from vrflow.protocol.layers import MAX_BLOB_BYTES
from vrflow.protocol.messages import Pose, Set
from vrflow.scenes.kept import Kept
from vrflow.scenes.logic import FLOW, Logic, Moment, Picture, Shown
from vrflow.server.instruments.desk import Desk, Wishes
from vrflow.server.instruments.displays import Displays, Measured
from vrflow.server.instruments.downloads import Download, Downloads
from vrflow.server.instruments.offer import KEEPS, STREAMS, TRUST_PANEL, Offer
from vrflow.server.instruments.sample import Times, gather, joined, times_of

Steps = Generator[None, None, None]  # work that yields until the next tick

# In wall seconds.
_REFRESH, _MAP_REFRESH = 0.15, 1.0
_SHORT = 0.004  # work that is over long before the next tick
_RESTING = 4  # times as long as a viewer's measuring took, before they have another turn
_DESKS_KEPT = 200  # of those who have left, and may come back
_SUFFIXES = {names.DATASET: ".h5", names.PROBES: ".csv", names.PICTURE: ".png", names.COEFFICIENTS: ".npz"}


@dataclass
class _Turns:
    """When one viewer was last measured for, and what from."""

    rested: float = 0.0
    due: float = 0.0
    map_due: float = 0.0
    measured: tuple[Wishes | None, object] = None, None
    mapped: tuple[object, object] = None, None


class Bench:
    """It adds its layers and controls to `logic`, and shows through it. `report` is told of any error."""

    def __init__(
        self,
        logic: Logic,
        kept: Kept,
        model: SensorModel,
        rating: Rating,
        report: Callable[[Exception], None],
    ) -> None:
        self._offer = offer = Offer(logic, logic.setup.model, kept)
        self._logic, self._report = logic, report
        self._name = re.sub(r"[^\w-]+", "-", logic.setup.scene.name)[:60].strip("-") or "flow"
        self._displays, self._downloads = Displays(offer, model, rating), Downloads()
        self._thread = ThreadPoolExecutor(1, "vrflow instruments")
        self._desks: dict[str, Desk] = {}
        self._away: dict[str, Desk] = {}
        self._busy: dict[str, _Turns] = {}  # only those with something to measure, the longest waiting first
        self._moved: set[str] = set()  # whose settings are yet to be published
        self._keeping: deque[Steps] = deque()
        self._measuring: Steps | None = None
        self._wall = self._rested = 0.0
        self._origin: datetime | None = None
        for setting in Desk(offer).settings():
            logic.show(setting)

    def join(self, person: str) -> None:
        if desk := self._away.pop(person, None):
            self._desks[person] = desk
            self._touch(person)

    def leave(self, person: str) -> None:
        self._busy.pop(person, None)
        self._moved.discard(person)
        self._downloads.forget(person)
        if desk := self._desks.pop(person, None):
            self._away[person] = desk
            if len(self._away) > _DESKS_KEPT:
                del self._away[next(iter(self._away))]

    def pose(self, person: str, pose: Pose) -> None:
        before = (desk := self._desk(person)).wishes
        desk.pose(pose)
        if desk.wishes != before:
            self._touch(person)

    def control(
        self, person: str, request: Set, moment: Moment | None, origin: datetime | None = None
    ) -> None:
        """`origin` is the date at scene time 0."""
        self._origin = origin
        try:
            if request.control in KEEPS:
                self._keep(person, request.control, moment)
            else:
                self._desk(person).control(request.control, request.value)
                self._touch(person)
        except InputError as refusal:
            self._logic.tell(str(refusal), "rejected", "warning", to=person)

    def document(self, content_hash: str) -> bytes | None:
        return self._downloads.content(content_hash)

    def advance(self, wall: float, moment: Moment | None, epoch: int) -> None:
        """Call it once a tick. Clients drop their maps when the clock's `epoch` changes."""
        if self._downloads.writing:
            for download in self._downloads.collect():
                self._announce(download)
        if self._keeping and _finished(self._keeping[0]):
            self._keeping.popleft()
        self._wall = wall
        if self._measuring and _finished(self._measuring):
            self._measuring = None
        if self._busy and moment and not self._measuring and wall >= self._rested:
            self._measuring = self._next_turn(moment, epoch)
        while self._moved:
            person = self._moved.pop()
            for setting in self._desks[person].settings():
                self._show(setting, person)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._downloads.close()

    def _show(self, what: Shown, person: str) -> None:
        self._logic.outbox.append((what, person))  # `show` would spend the tick on checking it

    def _desk(self, person: str) -> Desk:
        if person not in self._desks:
            self._desks[person] = Desk(self._offer)
        return self._desks[person]

    def _touch(self, person: str) -> None:
        self._moved.add(person)
        if self._desks[person].wishes.measuring:
            self._busy.setdefault(person, _Turns())

    def _next_turn(self, moment: Moment, epoch: int) -> Steps | None:
        wall = self._wall
        for person, turns in self._busy.items():
            wishes = self._desks[person].wishes
            changed = wishes != turns.measured[0]
            if wall < (turns.rested if changed else max(turns.due, turns.rested)):
                continue
            times = times_of(moment, person, wishes)
            of_map = wishes.statistic, wishes.length, wishes.start, wishes.to_fit, epoch
            with_map = of_map != turns.mapped[0] or (times != turns.mapped[1] and wall >= turns.map_due)
            turns.due = wall + _REFRESH
            if with_map:
                turns.mapped, turns.map_due = (of_map, times), wall + _MAP_REFRESH
            elif (wishes, times) == turns.measured:
                continue
            turns.measured, self._busy[person] = (wishes, times), self._busy.pop(person)
            steps = self._measure(person, turns, wishes, moment, times, with_map)
            next(steps)
            return steps
        return None

    def _measure(
        self, person: str, turns: _Turns, wishes: Wishes, moment: Moment, times: Times | None, with_map: bool
    ) -> Steps:
        sample = None
        if times and wishes.measuring:
            sample = yield from gather(moment, person, times, wishes.panel == TRUST_PANEL)
        work = self._thread.submit(_timed, partial(self._displays.show, wishes, sample, with_map))
        yield
        while not work.done():
            yield
        try:
            shown, seconds = work.result()
        except Exception as error:
            turns.rested = self._wall + _MAP_REFRESH
            self._report(error)
            return
        # The thread shares the interpreter with the tick, so it works half the time at most.
        self._rested = self._wall + seconds - _SHORT
        if self._busy.get(person) is not turns:
            return
        rest, desk = _RESTING * seconds, self._desks[person]
        if with_map:  # a slow one puts off the next map, while the probes go on
            turns.map_due, rest = max(turns.map_due, self._wall + rest), min(rest, _MAP_REFRESH)
        turns.rested = self._wall + rest
        for update in shown.updates:
            self._show(update, person)
        if shown.fields is not None:
            self._show(Picture(STREAMS[wishes.statistic], shown.fields), person)
        if shown.fitted:
            desk.fitted(shown.fitted)
            self._moved.add(person)
        if not (wishes.measuring or desk.wishes.measuring):
            del self._busy[person]

    def _keep(self, person: str, control: str, moment: Moment | None) -> None:
        desk, download = self._desk(person), self._downloads.add(person, KEEPS[control])
        wishes, view = desk.wishes, desk.view(desk.wishes.view)
        limits, colors = (view.scale.low, view.scale.high), self._offer.colormaps[view.scale.colormap]
        marked, through = ([*wishes.probes], [*wishes.line]), desk.last_probe or self._offer.start
        picture = Drawing(view.quantity, wishes.statistic, None, limits, colors, *marked, through)
        try:
            if not moment or not (times := times_of(moment, person, wishes)):
                raise InputError("There is no flow to keep.")
            self._check(control, times, wishes)
        except InputError as refusal:
            download.failure = str(refusal)
        else:
            self._keeping.append(self._write(download, moment, times, _SUFFIXES[control], picture))
        self._announce(download)

    def _write(
        self, download: Download, moment: Moment, times: Times, suffix: str, picture: Drawing
    ) -> Steps:
        instant = suffix == ".png" and picture.statistic in ("now", "error")
        sample = yield from gather(
            moment, download.person, times._replace(end=-math.inf) if instant else times
        )
        pieces = ([sample.shown] if instant else sample.pieces) if sample else []
        spacing = self._offer.spacing
        if not self._downloads.holds(download):
            return
        if pieces:
            ends = np.array([pieces[0].t[0], pieces[-1].t[-1]])
            download.stretch = f"{time_text(ends[0], spacing)} s" if instant else span_text(ends, spacing)
            name = f"{self._name}_{download.stretch.replace(' ', '')}{suffix}"
            order, origin = writer.Order(name, picture), self._origin
            self._downloads.write(download, lambda: self._displays.excerpt(joined(pieces), origin), order)
        else:
            download.failure = "No flow is kept in this stretch."
        self._announce(download)

    def _check(self, control: str, times: Times, wishes: Wishes) -> None:
        offer, view = self._offer, self._offer.slice.views[wishes.view]
        longest = (0.98 * MAX_BLOB_BYTES // dataset_bytes(offer.space, 1)) * offer.spacing
        if control == names.DATASET and times.end - times.start > longest:
            raise InputError(
                f"A dataset of {times.end - times.start:.3g} s is past the limit of {longest:.3g} s. Keep a "
                "shorter stretch, or its coefficients, from which Python writes a dataset of any length."
            )
        if control == names.PROBES and not (wishes.probes or offer.pressure):
            raise InputError("Place a probe first.")
        if control == names.PICTURE and (view.stream != FLOW or view.minus):
            raise InputError(f"Only the estimate can be kept, and not the view {view.label}.")

    def _announce(self, download: Download) -> None:
        self._show(self._downloads.table(download.person), download.person)
        if not download.pending:
            text = f"{download.what}: {download.failure or 'ready in the table Kept.'}"
            self._logic.tell(text, "instruments", "warning" if download.failure else "info", download.person)


def _finished(steps: Steps) -> bool:
    """It takes one step first."""
    return next(steps, True) is True


def _timed(work: Callable[[], Measured]) -> tuple[Measured, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started
