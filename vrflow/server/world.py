"""The pipeline and a scene's logic. They are driven by inputs alone, so recorded ones give the same again."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vrflow.errors import InputError
from vrflow.fields import Floats, conversions
from vrflow.pipeline.estimate import Estimate
from vrflow.protocol.people import Person
from vrflow.recording import entries
from vrflow.scenes.kept import Kept
from vrflow.scenes.logic import Logic, Moment
from vrflow.scenes.sampling import Flow, FlowSpace

if TYPE_CHECKING:
    from vrflow.pipeline.pipeline import Pipeline

_SLOWEST_MODEL = 1.0  # wall seconds by which a model beside the tick may trail the readings
_LARGEST_COEFFICIENT = 1000.0  # those of a flow like the scene's own are near 1
# Where a tick brings readings for longer than an estimate stays good, the model runs between them too.
_GOOD_UNTIL = 2.0  # times the bound at the newest reading
_MOST_FOR_ACCURACY, _MOST_TO_LEAVE_NO_GAP = 8, 16  # estimates in a tick


class World:
    """`keep` is how many scene seconds of the flow to hold for looking back, if not the default."""

    def __init__(
        self, pipeline: "Pipeline", space: FlowSpace, logic: Logic, keep: float | None = None
    ) -> None:
        self.pipeline, self.space, self.logic = pipeline, space, logic
        self.device_note = pipeline.device_note
        self.people: dict[str, Person] = {}  # who are there, by id
        self.readings = 0  # rows taken in
        self.t = 0.0  # what the logic was last told
        self.moment: Moment | None = None  # of the last tick
        self._rate, self._horizon = 1.0, pipeline.spec.timing.horizon
        self.kept = Kept(pipeline.spec.timing.knot_spacing, space.basis.shape[0], len(space.layout), keep)
        self._gain, self._offset = conversions(space.layout)
        self._forget_readings()

    def busy(self, patience: float = 0.0) -> bool | None:
        """Whether a model beside the tick is still at work after `patience` seconds. None with no such."""
        return not self.pipeline.settled(patience) if self.pipeline.slow else None

    def stale_at(self, scene_time: float) -> bool:
        """Whether readings have stopped. While a slow model works on newer ones, clients play behind."""
        if self.estimate is None:
            return True
        last_knot = float(self.estimate.knot_times[-1])
        return scene_time > min(max(last_knot, self._promised), last_knot + _SLOWEST_MODEL * self._rate)

    def apply(self, entry: entries.Input) -> None:
        match entry:
            case entries.Tick():
                self._tick(entry)
            case entries.Readings():
                self._ingest(entry)
            case entries.Pose():
                self.logic.pose(entry.person, entry.hand)
            case entries.Control():
                try:
                    self.logic.control(entry.person, entry.control, entry.value)
                except InputError as refusal:
                    self.logic.tell(str(refusal), "rejected", "warning", to=entry.person.id)
            case entries.Joined():
                self.people[entry.person.id] = entry.person
                self.logic.join(entry.person)
            case entries.Left():
                del self.people[entry.person.id]
                self.logic.leave(entry.person)
            case entries.Restart():
                self._forget_readings()

    def _forget_readings(self) -> None:
        self.pipeline.reset()
        self.estimate: Estimate | None = None
        self.absurd = False  # the newest readings gave a flow that cannot be real, which was not taken
        self._promised = -math.inf  # how far knots will reach once a slow model has had every reading
        self._jumped = True  # and no reading has yet said which way

    def _ingest(self, readings: entries.Readings) -> None:
        t, values = readings.rows(len(self.space.layout))
        if self.logic.switched_off:
            values[:, list(self.logic.switched_off)] = np.nan
        if self._jumped and len(t):
            self._jumped = False
            if t.min() <= self.kept.end:
                self.kept.clear()
        self.kept.add_readings(t, values * self._gain + self._offset)
        *earlier, last = self._portions(t)
        for rows in earlier:
            self.pipeline.ingest_many(t[rows], values[rows])
            self._take(self.pipeline.estimate())
        self.pipeline.ingest_many(t[last], values[last])
        self.readings += len(t)
        if self.pipeline.slow:
            newest = t.max(where=np.isfinite(values).any(1), initial=-math.inf)
            self._promised = max(self._promised, float(newest) + self._horizon)

    def _portions(self, t: Floats) -> Sequence[slice | NDArray[np.intp]]:
        """The rows, in parts that each deserve an estimate, so that slow motion has every knot."""
        estimate, spacing = self.estimate, self.kept.spacing
        if len(t) < 2 or estimate is None or self.pipeline.slow:
            return [slice(None)]
        span = float(t.max()) - max(estimate.t, float(t.min()) - self._horizon)
        # The first two knots are not forecast, and a cubic needs the last two beyond its time.
        good = int(np.count_nonzero(estimate.error[2:-2] <= _GOOD_UNTIL * estimate.error[1]))
        wanted = max(
            min(span / (max(good, 1) * spacing), _MOST_FOR_ACCURACY),
            min(span / max(self._horizon, spacing), _MOST_TO_LEAVE_NO_GAP),
        )
        if not wanted > 1.01:
            return [slice(None)]
        parts = min(math.ceil(wanted - 0.01), len(t))
        return np.array_split(np.argsort(t, kind="stable"), parts)

    def _take(self, estimate: Estimate | None) -> None:
        if estimate is self.estimate:
            return
        self.absurd = estimate is not None and not (
            np.abs(estimate.coefficients).max() < _LARGEST_COEFFICIENT and estimate.error.max() < 1e30
        )
        if estimate is None or self.absurd:
            self._promised = -math.inf
        else:
            self.estimate = estimate
            self.kept.add(estimate)

    def _tick(self, tick: entries.Tick) -> None:
        # Run again, a slow model starts and finishes on the ticks on which the recorded one did.
        if tick.busy is False:
            self.pipeline.settled(timeout=None)
        self._take(self.estimate if tick.busy and self.pipeline.slow else self.pipeline.estimate())
        self._rate = tick.rate
        flow = Flow(self.space, self.estimate, tick.scene_time) if self.estimate else None
        dt, self.t = tick.t - self.t, tick.t
        stale = self.stale_at(tick.scene_time)
        self.moment = Moment(tick.t, dt, flow, stale, tick.utc, self.kept, tick.looking_back, tick.wall)
        self.logic.tick(self.moment)
