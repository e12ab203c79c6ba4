"""The way from one port's lines to the intake."""

import logging
import math
from functools import lru_cache
from itertools import groupby

import numpy as np

from vrflow.data.logs.channels import channel_names
from vrflow.data.logs.options import current_options
from vrflow.data.scene_file import LONGEST_GAP
from vrflow.fields import Layout
from vrflow.protocol.updates import Condition
from vrflow.server.inputs.lines import Line, LineReader, Rows
from vrflow.server.inputs.named import NamedValues
from vrflow.server.inputs.port import Port
from vrflow.server.inputs.rhythm import Rhythm
from vrflow.server.sources.intake import Intake
from vrflow.server.sources.sender_time import UNKNOWN, Dispatch
from vrflow.server.throttle import Allowance

log = logging.getLogger(__name__)

MAX_DEVICES = 64  # addresses or topics on one port; the longest silent is forgotten for the next
_GRACE = 1.0  # wall seconds without a reading, after which bad lines are shown to clients
_MOST_WHILE_GARBLED = 200  # lines of one tick that are looked at, since bad ones are slow to read


class _Device:
    """One sender, to the intake. Each of its addresses or topics may sample at a time of its own."""

    def __init__(self, reader: LineReader, longest_step: float, most_origins: int) -> None:
        self.reader, self.rhythm_of = reader, lru_cache(most_origins)(lambda _: Rhythm(longest_step))


class Feed:
    def __init__(
        self, port: Port, intake: Intake, layout: Layout, titles: list[str], time_scale: float
    ) -> None:
        self.port, self.skipped = port, 0
        self._intake, self._layout, self._titles, self._time_scale = intake, layout, titles, time_scale
        self._names, self._options = channel_names(layout), current_options()
        self._named = NamedValues(self._names, self._options.time_column)
        # By origin, and by the name of the time for lines that name their values. The longest silent first.
        self._devices: dict[tuple[str, str | None], _Device] = {}
        self._refused, self._bad_since = 0, math.inf  # when lines were first skipped after the last reading
        self._grace = max(_GRACE, intake.timing.horizon / time_scale)
        self._warnings, self._garbled = Allowance(0.1, 3, 0.0), False

    def note(self) -> Condition | None:
        """For clients, who are told no path or address."""
        if self.port.fault:
            return Condition(f"{self.port.kind} input down", "error")
        return Condition(f"{self.port.kind} input unreadable", "error") if self._garbled else None

    def deliver(self, wall: float) -> None:
        read = False
        for (origin, time_title), lines in self._sorted_lines().items():
            device = self._device(origin, time_title)
            reader, skipped = device.reader, device.reader.skipped
            unseen = max(len(lines) - _MOST_WHILE_GARBLED, 0) * self._garbled
            self.skipped += unseen
            for rows in reader.read(lines[unseen:]):
                self._take(device, rows, wall)
                read = True
            if reader.skipped > skipped:
                self._skip(reader.skipped - skipped, reader.cause, wall)
        if (refused := self.port.refused) > self._refused:
            self._skip(refused - self._refused, self.port.refusal, wall)
            self._refused = refused
        if read:
            self._bad_since = math.inf
        garbled = wall - self._bad_since > self._grace
        if garbled and not self._garbled:
            log.warning("Nothing from %s can be read%s", self.port.name, self.port.advice)
        self._garbled = garbled

    def _sorted_lines(self) -> dict[tuple[str, str | None], list[Line]]:
        sorted_lines: dict[tuple[str, str | None], list[Line]] = {}
        for origin, lines, wall, stale in self.port.take():
            for data in lines:
                if not (text := data.decode(errors="replace").strip("\0\ufeff ")).strip():
                    continue
                key: tuple[str, str | None] = origin, None
                if named := self._named.as_row(text):
                    # With no clock of their own, a topic for each channel is still one device.
                    key, text = (origin if named[0] else "", named[0]), named[1]
                sorted_lines.setdefault(key, []).append(Line(text, wall, stale, origin))
        return sorted_lines

    def _device(self, origin: str, time_title: str | None) -> _Device:
        if not (device := self._devices.pop((origin, time_title), None)):
            titles, options = self._titles, self._options
            if time_title is not None:
                titles = [time_title] * bool(time_title) + self._names
                options = options._replace(time_column=time_title or None)
            source = f"{self.port.name} ({origin[:80]!a})" if origin else self.port.name
            longest_step = LONGEST_GAP * self._intake.timing.frame_spacing / self._time_scale
            device = _Device(
                LineReader(source, self._layout, options, titles), longest_step, len(self._layout)
            )
            if len(self._devices) >= MAX_DEVICES:
                self._intake.forget(self._devices.pop(next(iter(self._devices))))
        self._devices[origin, time_title] = device
        return device

    def _take(self, device: _Device, rows: Rows, now: float) -> None:
        """As they arrived, since the intake learns a sender's rhythm from that."""
        stop = 0
        for (wall, origin), together in groupby(rows.lines, lambda line: (line.wall, line.origin)):
            start, stop = stop, stop + len(list(together))
            if rows.t is None:
                present = np.isfinite(rows.values[start:stop])
                t = self._time_scale * device.rhythm_of(origin).times(present, wall)
                # Each link has a delay of its own, so no two devices count as sharing this clock.
                dispatch = Dispatch(wall, f"arrivals from device {id(device)}")
            else:
                t, dispatch = rows.t[start:stop], UNKNOWN
            fault = self._intake.take(device, t, rows.values[start:stop], wall, dispatch)
            if fault and self._warnings.take(now):
                log.warning("From %s, %s, or head the column as in 't [ms]'", self.port.name, fault)

    def _skip(self, count: int, cause: str, wall: float) -> None:
        self.skipped, self._bad_since = self.skipped + count, min(self._bad_since, wall)
        if self._warnings.take(wall):
            log.warning("Skipping lines from %s (%d so far): %s", self.port.name, self.skipped, cause)
