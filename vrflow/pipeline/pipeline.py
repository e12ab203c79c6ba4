"""Readings in, knots out. `serve`, `reconstruct` and `evaluate` all run this one object."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

import msgspec
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from vrflow.data.scene_file import SceneFile, check_delays
from vrflow.errors import InputError, ProtocolError, SceneError
from vrflow.fields import Floats, Layout
from vrflow.models.device import choose_device
from vrflow.pipeline.bookkeeping import Bookkeeper, Estimates
from vrflow.pipeline.calibration import Calibration, Rating
from vrflow.pipeline.channel_fits import faults_by_channel
from vrflow.pipeline.engines.grid import check_abilities, is_moved, moved_calibration
from vrflow.pipeline.engines.loading import load_engine
from vrflow.pipeline.estimate import Estimate
from vrflow.pipeline.ring import ReadingRing
from vrflow.pipeline.sensitivity import Sensitivity
from vrflow.protocol.timeline import interpolate


class Pipeline:
    """For one thread at a time.

    A Voronoi model takes a moved `layout`, and an FNO a finer `resolution`. With `background`, a slow
    model runs on a thread of its own, and `estimate` gives the latest that it has finished.
    """

    def __init__(
        self,
        scene: SceneFile,
        model: str | None = None,
        device: str = "auto",
        *,
        layout: Layout | None = None,
        resolution: int = 1,
        background: bool = False,
    ) -> None:
        self.spec = spec = scene.model(model)
        if not spec.layout:
            raise SceneError(
                f"the model {model} of the scene {scene.name} reads no sensors, so it cannot be served"
            )
        self.layout = layout = layout or spec.layout
        check_abilities(spec, layout, resolution)
        check_delays(layout, spec.timing)
        self.device, self.device_note = choose_device(device)
        timing, channels = spec.timing, len(layout)
        try:
            calibration = msgspec.convert(spec.network.get("calibration"), Calibration)
            if len(calibration.low) != len(spec.layout):
                raise SceneError("its networks and layout do not belong together")
            self._engine, self.basis = load_engine(scene, spec, layout, resolution, self.device)
        except (SceneError, ProtocolError, msgspec.ValidationError) as error:
            raise SceneError(f"the scene {scene.name} is damaged: {error}") from None
        self.grid = spec.grid(self.basis.mask)
        self.output_grid = self._engine.grid  # of `fields_at` and `Estimate.fields`
        self.slow = self._engine.slow  # an estimate may take longer than a tick
        if is_moved(spec.layout, layout):
            calibration = moved_calibration(calibration, spec.layout, layout)
        self._ring = ReadingRing(timing, channels, layout)
        self.batch = self._engine.batch  # of `estimate_each`, which a model with none does not offer
        engine = self._engine
        sensitivity = Sensitivity.of(spec, layout, self.basis, engine.reading_weights, engine.mode_statistics)
        self.rating = Rating.of(spec.validation, calibration.bound)
        self.sensitivity, self.reading_bias = sensitivity, engine.reading_bias
        self._keeper = Bookkeeper(spec, calibration, sensitivity, engine)
        self._leads = timing.leads
        self._worker: ThreadPoolExecutor | None = None
        self._pending: Future[Estimate | None] | None = None
        self.reset()
        # The first estimate loads the compiled kernels, which must not happen inside a tick.
        self.ingest(0.0, np.ones(channels))
        self.estimate()
        self.reset()
        if background and self.slow:
            self._worker = ThreadPoolExecutor(
                1, "vrflow-model", torch.set_num_threads, (torch.get_num_threads(),)
            )

    def reset(self) -> None:
        """Forget every reading."""
        self._ring.clear()
        self._estimate: Estimate | None = None
        self._changed = False
        self._forgotten = True  # the other parts follow once no thread is using them

    def ingest(self, t: float, values: ArrayLike) -> None:
        """One value per channel as its probe reports it, NaN where missing, at scene time `t`."""
        self.ingest_many(np.array([t]), np.asarray(values)[None])

    def ingest_many(self, t: ArrayLike, values: ArrayLike) -> None:
        """(n,) times and (n, channels) values, in any order."""
        times, values = np.ascontiguousarray(t, np.float64), np.ascontiguousarray(values, np.float64)
        if times.ndim != 1 or values.shape != (len(times), len(self.layout)):
            raise InputError(
                f"expected {len(self.layout)} values at each of {times.size} times, not {values.shape}"
            )
        self._changed |= self._ring.add(times, values)

    def settled(self, timeout: float | None = 0.0) -> bool:
        """Whether the model in the background has finished, once it has had `timeout` seconds more."""
        return not (self._pending and wait([self._pending], timeout).not_done)

    def estimate(self) -> Estimate | None:
        """The same object until a new reading comes, and None while no sensor is usable."""
        if self._pending and self._pending.done():
            finished, self._pending = self._pending, None  # first, so that an error is raised only once
            found = finished.result()
            self._estimate = None if self._forgotten else found
        if self._changed and not self._pending:
            if self._forgotten:
                self._keeper.reset()
            self._changed = self._forgotten = False
            room = self._keeper.found
            room.times[0] = self._ring.read_window(room.windows[0])
            if self._worker:
                self._pending = self._worker.submit(self._infer)
            else:
                self._estimate = self._infer()
        return self._estimate

    def _infer(self) -> Estimate | None:
        self._keeper.work()
        found = self._keeper.found
        if not found.usable[0]:
            return None
        now = float(found.times[0, 0])
        detail = self._detail(now, now)
        return Estimate(
            now,
            now + self._leads,
            found.knots[0].copy(),
            found.bounds[0].copy(),
            bool(found.outside[0]),
            found.health[0].copy(),
            None if detail is None else self._to_si(detail),
            faults_by_channel(found.faults[0], self.spec.timing.frame_spacing),
        )

    def estimate_each(
        self, t: Floats, values: Floats, starts: NDArray[np.intp]
    ) -> Iterator[tuple[Estimates, NDArray[np.intp]]]:
        """From a reset, what `estimate` would give after the rows between each two `starts`, but sooner.

        It yields a `batch` at a time: estimates that the next overwrites, and the place of each among them.
        """
        size, count = self.batch, len(starts) - 1

        def fill(number: int, room: Estimates) -> None:
            cuts = starts[number * size : (number + 1) * size + 1]
            rows = slice(cuts[0], cuts[-1])
            readings = np.ascontiguousarray(values[rows], np.float64)
            room.due.fill(False)
            self._ring.add_and_read(t[rows], readings, cuts - cuts[0], room.windows, room.times, room.due)

        self.reset()
        for number, found in enumerate(self._keeper.work_through(-(-count // size), fill)):
            due = found.due[: min(size, count - number * size)]
            # A row that changes nothing has the estimate before it, which the spare row carries over.
            places = np.maximum.accumulate(np.where(due, np.arange(len(due)), -1))
            yield found, places
            for part in found[1:]:
                part[-1] = part[places[-1]]
        self.reset()

    def _detail(self, t: float, now: float) -> Floats | None:
        detail = self._engine.detail(t)
        if detail is None or (change := self._keeper.change_at(t - now)) is None:
            return detail
        return detail + self._engine.state(change)

    def read_window(self) -> tuple[float, Floats]:
        """When the window ends, and its readings (rows, channels) in SI units, sound or not."""
        window = np.empty_like(self._engine.window)
        return self._ring.read_window(window)[1], window

    def coefficients_at(self, t: float) -> Floats | None:
        """The flow at any instant from the start of the window to the horizon, as clients would show it."""
        estimate = self.estimate()
        if estimate is None:
            return None
        self.check_lead(t - estimate.t)
        if t >= estimate.knot_times[0]:
            return interpolate(estimate.knot_times, estimate.coefficients, t)[1]
        past, change = self._engine.past_coefficients(t), self._keeper.change_at(t - estimate.t)
        return past if change is None else past + change

    def state_at(self, t: float) -> Floats | None:
        """The model's best at any such instant, in a form that is quick to expand many at a time."""
        estimate = self.estimate()
        if estimate is None:
            return None
        self.check_lead(t - estimate.t)
        seen = t <= estimate.t + 0.01 * self.spec.timing.knot_spacing
        if seen and (detail := self._detail(t, estimate.t)) is not None:
            return detail
        coefficients = self.coefficients_at(t)
        return None if coefficients is None else self._engine.state(coefficients)

    def blank_state(self) -> Floats:
        """The state whose fields are NaN."""
        return np.full_like(self._engine.state(np.zeros(self.basis.shape[0], np.float32)), np.nan)

    def fields_of(self, states: Floats) -> Floats:
        """(..., fields, *shape) in SI units, on `output_grid`. `states` is used up."""
        return self._to_si(self._engine.expand(states))

    def fields_at(self, t: float) -> Floats | None:
        state = self.state_at(t)
        return None if state is None else self.fields_of(state)

    def check_lead(self, seconds: float) -> None:
        timing = self.spec.timing
        slack = 0.01 * timing.knot_spacing
        if not -timing.window - slack <= seconds <= timing.horizon + slack:
            raise InputError(
                f"cannot look {seconds:g} s ahead: this model reaches from {timing.window:g} s before the "
                f"newest reading to {timing.horizon:g} s after it"
            )

    def expand(self, coefficients: Floats) -> Floats:
        """(..., modes) to (..., fields, *shape) in SI units."""
        return self._to_si(self.basis.expand(coefficients))

    def _to_si(self, fields: Floats) -> Floats:
        for values, field in zip(
            np.moveaxis(fields, -1 - len(self.grid.axes), 0), self.spec.fields, strict=True
        ):
            values *= field.scale
            values += field.offset
        return fields
