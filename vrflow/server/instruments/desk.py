"""What one viewer has asked of the instruments, and how their controls and tools change that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from vrflow.errors import InputError
from vrflow.fields import Floats, positions
from vrflow.instruments import names
from vrflow.instruments.figures import label_of, number
from vrflow.instruments.keeping import Statistic
from vrflow.protocol.layers import Scale, View
from vrflow.protocol.messages import Pose
from vrflow.protocol.updates import Setting
from vrflow.scenes.geometry import to_grid
from vrflow.scenes.logic import FLOW
from vrflow.server.instruments.offer import (
    PROBE_COLORS,
    PROBES_PANEL,
    SCATTER_COLORS,
    SHOWN,
    STREAMS,
    TRUST_PANEL,
    Offer,
    Point,
)

RangeKey = tuple[Statistic, int]  # and the number of a view

_REACH = 0.025  # of the picture's size: a press this near a probe takes hold of it


@dataclass(frozen=True)
class Wishes:
    """Nothing in it changes, so another thread may have it."""

    length: float  # of the stretch, in scene seconds
    start: float | None = None  # with none, the stretch ends at the time shown
    view: int = 0
    statistic: Statistic = "now"
    panel: str = PROBES_PANEL
    probes: tuple[Point, ...] = ()
    line: tuple[Point, ...] = ()  # its two ends
    channel: int = 0
    ranges: Mapping[RangeKey, tuple[float, float]] = field(default_factory=dict)  # of the colours
    to_fit: frozenset[RangeKey] = frozenset()

    @property
    def measuring(self) -> bool:
        return (
            bool(self.probes or self.line or self.to_fit)
            or self.statistic != "now"
            or self.panel != PROBES_PANEL
        )


class Desk:
    def __init__(self, offer: Offer) -> None:
        self.wishes = Wishes(offer.usual_length)
        self._offer, self._views = offer, offer.slice.views
        self._probe = 0  # the one that was last touched
        self._pressed = ""  # the tool whose trigger is down

    @property
    def last_probe(self) -> Point | None:
        return self.wishes.probes[self._probe] if self.wishes.probes else None

    def control(self, control: str, value: float | str | None) -> None:
        """The value is valid for the control."""
        wishes, key = self.wishes, self._key(self.wishes.view)
        match control, value:
            case names.VIEW, str(label):
                wishes = replace(wishes, view=[view.label for view in self._views].index(label))
            case names.SHOW, str(label):
                wishes = replace(wishes, statistic=SHOWN[label])
            case names.PANEL, str(label):
                wishes = replace(wishes, panel=label)
            case _, float(at) if control in names.PLACE:
                place = list(self.last_probe or self._offer.start)
                place[names.PLACE.index(control)] = at * self._offer.metres
                wishes = self._with_probe(tuple(place))
            case names.CLEAR, _:
                wishes, self._probe = replace(wishes, probes=(), line=()), 0
            case names.LENGTH, float(length):
                wishes = replace(wishes, length=min(max(length, self._offer.spacing), self._offer.longest))
            case names.START, float(start):
                wishes = replace(wishes, start=start)
            case names.FOLLOW, _:
                wishes = replace(wishes, start=None)
            case names.LOW | names.HIGH, float(end):
                wishes = replace(wishes, ranges={**wishes.ranges, key: self._range_with(control, end)})
                wishes = replace(wishes, to_fit=wishes.to_fit - {key})
            case names.FIT, _:
                wishes = replace(wishes, to_fit=wishes.to_fit | {key})
            case names.RESET, _:
                wishes = replace(wishes, ranges={k: ends for k, ends in wishes.ranges.items() if k != key})
        self.wishes = wishes
        if wishes.statistic in ("rms", "error"):  # which have no range until one is fitted
            keys = {key for key in map(self._key, range(len(self._views))) if key[0] != "now"}
            self.wishes = replace(wishes, to_fit=wishes.to_fit | (keys - wishes.ranges.keys()))

    def pose(self, pose: Pose) -> None:
        was, self._pressed = self._pressed, pose.tool if pose.trigger > 0.5 else ""
        if not self._pressed:
            return
        wishes, offer, fresh = self.wishes, self._offer, was != pose.tool
        tip = to_grid(offer.slice.plane, pose.position, len(offer.edges))
        place = tuple(np.clip(tip, *offer.edges.T).tolist())
        if fresh and math.dist(tip, place) > _REACH * offer.side:
            self._pressed = ""
        elif pose.tool == names.PROBE:
            if fresh:
                self._probe = self._probe_at(place)
            self.wishes = self._with_probe(place)
        elif pose.tool == names.LINE:
            start = place if fresh or not wishes.line else wishes.line[0]
            self.wishes = replace(wishes, line=(start, place), panel=PROBES_PANEL)
        elif fresh:
            self.wishes = replace(wishes, panel=TRUST_PANEL, channel=self._channel_at(tip))

    def fitted(self, ranges: Mapping[RangeKey, tuple[float, float]]) -> None:
        """One that has been set by hand since it was asked for stays."""
        wishes = self.wishes
        if wanted := {key: ends for key, ends in ranges.items() if key in wishes.to_fit}:
            self.wishes = replace(
                wishes, ranges={**wishes.ranges, **wanted}, to_fit=wishes.to_fit - wanted.keys()
            )

    def view(self, index: int) -> View:
        """What is drawn in place of the slice's own."""
        view, key = self._views[index], self._key(index)
        scale, statistic = view.scale, key[0]
        if statistic != "now":
            label = label_of(view.quantity, statistic)
            scatter = Scale(SCATTER_COLORS, 0.0, (scale.high - scale.low) / 10, label, scale.units)
            scale = structs.replace(scale, label=label) if statistic == "mean" else scatter
            view = structs.replace(view, stream=STREAMS[statistic])
        low, high = self.wishes.ranges.get(key, (scale.low, scale.high))
        return structs.replace(view, scale=structs.replace(scale, low=low, high=high))

    def settings(self) -> list[Setting]:
        wishes, views = self.wishes, [self.view(index) for index in range(len(self._views))]
        view, step = views[wishes.view], min(self._offer.space.grid.spacing) / 100 / self._offer.metres
        place: list[float | None] = [None] * len(self._offer.edges)
        if probe := self.last_probe:
            place = [float(number(at / self._offer.metres, step)) for at in probe]
        values: dict[str, float | str | None] = {
            names.SHOW: next(label for label, statistic in SHOWN.items() if statistic == wishes.statistic),
            names.PANEL: wishes.panel,
            **dict(zip(names.PLACE, place, strict=False)),
            names.LOW: view.scale.low,
            names.HIGH: view.scale.high,
            names.LENGTH: wishes.length,
            names.START: wishes.start,
        }
        enabled = {
            names.CLEAR: bool(wishes.probes or wishes.line),
            names.FIT: not view.minus,
        }
        return [
            Setting(control=names.VIEW, value=view.label, views=views if views != self._views else []),
            *(Setting(control=control, value=value) for control, value in values.items()),
            *(Setting(control=control, enabled=usable) for control, usable in enabled.items()),
        ]

    def _key(self, index: int) -> RangeKey:
        """Only the estimate has statistics, and the truth has none."""
        view = self._views[index]
        return self.wishes.statistic if view.stream == FLOW and not view.minus else "now", index

    def _range_with(self, control: str, end: float) -> tuple[float, float]:
        """An end that passes the other takes it along, so that either may be entered first."""
        scale = self.view(self.wishes.view).scale
        width = scale.high - scale.low
        low, high = (end, scale.high) if control == names.LOW else (scale.low, end)
        if low >= high:
            low, high = (end, end + width) if control == names.LOW else (end - width, end)
        if not np.float32(low) < np.float32(high):
            raise InputError(f"The colours cannot tell {low:.9g} from {high:.9g}.")
        return low, high

    def _probe_at(self, place: Point) -> int:
        """The nearest, or a new one if there is room and none is near."""
        probes = self.wishes.probes
        distances = [math.dist(place, probe) for probe in probes]
        if len(probes) < len(PROBE_COLORS) and min(distances, default=math.inf) > _REACH * self._offer.side:
            return len(probes)
        return int(np.argmin(distances))

    def _with_probe(self, place: Point) -> Wishes:
        before, after = self.wishes.probes[: self._probe], self.wishes.probes[self._probe + 1 :]
        return replace(self.wishes, probes=(*before, place, *after), panel=PROBES_PANEL)

    def _channel_at(self, place: Floats) -> int:
        """Each press on a sensor gives its next channel."""
        distances = np.linalg.norm(
            positions(self._offer.space.layout, self._offer.space.grid) - place, axis=1
        )
        channels = np.flatnonzero(distances == distances.min()).tolist()
        shown = self.wishes.channel if self.wishes.panel == TRUST_PANEL else -1
        return next((channel for channel in channels if shown in channels and channel > shown), channels[0])
