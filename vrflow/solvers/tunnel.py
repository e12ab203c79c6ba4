"""Incompressible flow past a body in two or three dimensions. docs/solver.md describes the method."""

import math
from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from vrflow.config import validate
from vrflow.errors import InputError, SolverError
from vrflow.fields import Floats
from vrflow.solvers import kernels
from vrflow.solvers.bodies.walls import wall_friction
from vrflow.solvers.inflow import Follower
from vrflow.solvers.kernels import PAD
from vrflow.solvers.poisson import Poisson
from vrflow.solvers.settings import MAX_ANGLE_DEGREES, FlowSettings
from vrflow.solvers.threads import Threads

UNITS = {"u": "m/s", "v": "m/s", "w": "m/s", "p": "Pa"}

# The three stages are stable up to a Courant number of 1.62 and a diffusion number of 2.51.
_COURANT, _DIFFUSION = 1.3, 2.0
_RUNAWAY = 1000  # times the fastest wind so far


def step_rate(settings: FlowSettings, crossing: float) -> float:
    """Steps per second of scene time, where the fastest fluid crosses `crossing` cells per second."""
    return crossing / _COURANT + 4 * settings.viscosity * sum(1 / h**2 for h in settings.spacing) / _DIFFUSION


class Tunnel:
    """A wind tunnel that starts at `t = 0` with the wind already at `speed` (default: the settings').

    A large grid is stepped by up to `threads` threads (default: one a core).
    """

    def __init__(
        self,
        settings: FlowSettings | Mapping[str, Any],
        speed: float | None = None,
        angle_degrees: float = 0.0,
        threads: int | None = None,
    ) -> None:
        if not isinstance(settings, FlowSettings):
            settings = validate(settings, FlowSettings, "the tunnel's settings")
        self.settings, self.grid, self.t = settings, settings.grid(), 0.0
        inflow, shape, self._spacing = settings.inflow, self.grid.shape, settings.spacing
        self.force = np.zeros(len(shape))  # on the body along each axis, in N; on a plane, per metre of span
        speed = inflow.speed if speed is None else speed
        self._speed = Follower(speed, inflow.acceleration, inflow.smoothing)
        self._angle = Follower(angle_degrees, inflow.turn_rate_degrees, inflow.smoothing)
        self._top_speed = 0.0
        self.set_inflow(speed, angle_degrees)

        self._padded, self._inner = tuple(n + 2 * PAD for n in shape), (slice(PAD, -PAD),) * len(shape)
        size = math.prod(self._padded)
        self._strides = tuple(math.prod(self._padded[len(shape) - axis :]) for axis in range(len(shape)))
        self._rows, self._rows_before = _rows(shape, self._strides)
        self._profile = _profile(settings, self.grid.axes)
        self._slip = 1.0 if settings.sides == "free-stream" else -1.0
        self._velocity, *self._stages = np.zeros((3, len(shape), size), np.float32)
        self._pressure = np.zeros(size, np.float32)
        self._potential = np.empty((len(self._rows), shape[-1]), np.float32)
        self._threads = Threads(threads, self.grid.mask.size)
        self._poisson = Poisson(shape, self._spacing[::-1], self._threads)
        self._solid = np.flatnonzero(~self.grid.mask)
        self._walls = [self._wall(component) for component in range(len(shape))]
        self._start()

    @property
    def inflow(self) -> float:
        """The wind's speed now, in m/s."""
        return self._speed.value

    @property
    def angle_degrees(self) -> float:
        """The wind's direction now; positive blows towards +y."""
        return self._angle.value

    def set_inflow(self, speed: float, angle_degrees: float | None = None) -> None:
        """Set the target that the wind follows smoothly from now on."""
        if not 0 < speed < math.inf:
            raise InputError(f"the inflow must be a positive speed, not {speed}")
        if angle_degrees is not None:
            if not abs(angle_degrees) <= MAX_ANGLE_DEGREES:
                raise InputError(
                    f"the inflow angle {angle_degrees} is not within ±{MAX_ANGLE_DEGREES:g} degrees"
                )
            if angle_degrees and self.settings.sides != "free-stream":
                raise InputError('an inflow at an angle needs sides = "free-stream"')
            self._angle.target = angle_degrees
        self._speed.target = speed
        self._top_speed = max(self._top_speed, speed)

    def advance(self, t: float) -> None:
        """Step to exactly the scene time `t`. A time that has passed changes nothing."""
        dx, inflow = self._spacing[0], self.settings.inflow
        while self.t < t:
            crossing = kernels.fastest_crossing(self._velocity, self._spacing)
            if not crossing < _RUNAWAY * self._top_speed / min(self._spacing):
                raise SolverError(
                    f"the flow blew up at t = {self.t:g} s, with an inflow of {self.inflow:g} m/s"
                )
            # Leave room for what the wind can gain within the step.
            gain = min(abs(self._speed.target - self.inflow) / dx, math.sqrt(inflow.acceleration / dx))
            rate = step_rate(self.settings, crossing + gain)
            steps = math.ceil((t - self.t) * rate)
            dt = (t - self.t) / steps
            self._step(dt, max(dt, 0.5 / rate))
            self.t = t if steps == 1 else self.t + dt

    def snapshot(self, pressure: bool = False) -> Floats:
        """The velocity and on request p at the cell centres: (fields, *shape) float32, zero inside the body.

        The pressure is relative to its mean over the outlet.
        """
        fields = np.empty((len(self._spacing) + pressure, *self.grid.shape), np.float32)
        kernels.centre(fields.reshape(-1, *self._potential.shape), self._velocity, self._rows, self._strides)
        if pressure:
            inner = self._pressure.reshape(self._padded)[self._inner]
            fields[-1] = self.settings.density * (inner - inner[..., -1].mean())
        fields.reshape(len(fields), -1)[:, self._solid] = 0
        return fields

    def _wall(self, component: int) -> tuple[np.ndarray, Floats]:
        """The faces at which the body brakes that component, and how hard."""
        faces = list(self.grid.axes)
        faces[component] = faces[component] - self._spacing[component] / 2
        friction = np.pad(wall_friction(self.settings.body.surface(), faces, component), PAD).ravel()
        return np.flatnonzero(friction), self.settings.viscosity * friction[friction > 0]

    def _wind(self) -> tuple[float, ...]:
        angle = math.radians(self.angle_degrees)
        return (self.inflow * math.cos(angle), self.inflow * math.sin(angle), 0.0)[: len(self._spacing)]

    def _start(self) -> None:
        """Potential flow round the body, plus a puff along y behind it that sets off the shedding."""
        (low, high), wind = self.settings.body.surface().bounds, self._wind()
        radius = max((high[1] - low[1]) / 2, self._spacing[1])
        puff = zip(self.grid.axes, [high[0] + radius, *(low + high)[1:] / 2], strict=True)
        squared = reduce(np.add.outer, [(axis - middle) ** 2 for axis, middle in puff][::-1])
        u, v = (component.reshape(self._padded) for component in self._velocity[:2])
        u[self._inner[:-1]] = wind[0] * self._profile.reshape(*self.grid.shape[:-1], 1)
        v[...] = wind[1]
        v[self._inner] += self.inflow * np.exp(-squared / radius**2)
        for _ in range(40):
            for component, (faces, friction) in zip(self._velocity, self._walls, strict=True):
                component[faces[np.isinf(friction)]] = 0
            self._project(self._velocity, 1.0)
        self._pressure[:] = 0

    def _step(self, dt: float, memory: float) -> None:
        """Three Runge-Kutta stages under the last pressure, then one projection that updates it.

        Pressure and force are averaged over `memory`, at least `dt`. A sliver of a step would otherwise
        turn the last step's small slip at the wall into a spike.
        """
        constants = self._pressure, self._strides, self._spacing, self.settings.viscosity
        margin = PAD * self._strides[-1]
        start = latest = self._velocity
        first, second = self._stages
        elapsed, removed = 0.0, []
        for span, out in ((dt / 3, first), (dt / 2, second), (dt, first)):
            self._speed.advance(span - elapsed)
            self._angle.advance(span - elapsed)
            stage = partial(kernels.momentum, out, start, latest, *constants, span)
            self._threads.share(stage, margin, len(self._pressure) - margin)
            removed = [kernels.brake(out[n], *wall, span) for n, wall in enumerate(self._walls)]
            self._set_boundaries(out, start, span)
            elapsed, latest = span, out
        self._project(first, memory)
        self._velocity, self._stages = first, [start, second]
        momentum = self.settings.density * math.prod(self._spacing) * np.array(removed)
        self.force = self.force * (1 - dt / memory) + momentum / memory

    def _project(self, velocity: Floats, dt: float) -> None:
        potential, rows, spacing = self._potential, self._rows, self._spacing

        def diverge(first: int, last: int) -> None:
            kernels.divergence(potential[first:last], velocity, rows[first:last], self._strides, spacing)

        self._threads.share(diverge, 0, len(rows))
        self._poisson.solve(potential.reshape(self.grid.shape))
        correct = partial(kernels.correct, velocity, self._pressure, potential, rows, self._rows_before)
        self._threads.share(partial(correct, spacing, dt), 0, len(rows))
        self._set_boundaries(velocity, velocity, 0.0)

    def _set_boundaries(self, new: Floats, old: Floats, elapsed: float) -> None:
        wind, nx = self._wind(), self.settings.cells[0]
        kernels.ends(new, old, self._rows, nx, self._profile, wind, wind[0] * elapsed / self._spacing[0])
        kernels.sides(new, self._strides, wind, self._slip)


def _rows(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Where each row starts in the padded layout, and (axes - 1, rows): the row before it along y and z."""
    places = np.indices(shape[:-1]).reshape(len(shape) - 1, -1)[::-1]
    rows_apart = np.array([1, shape[-2]])[: len(places), None]
    starts = PAD + np.array(strides[1:]) @ (places + PAD)
    return starts, np.ascontiguousarray(np.arange(len(starts)) - rows_apart * (places > 0))


def _profile(settings: FlowSettings, axes: tuple[Floats, ...]) -> Floats:
    """The wind at the start of each row, as a share of its mean."""
    shares = [axis / length for axis, length in zip(axes[1:], settings.size[1:], strict=True)]
    parabolic = settings.inflow.profile == "parabolic"
    factors = [share * (1 - share) if parabolic else np.ones_like(share) for share in shares]
    factors[0] = factors[0] * (1 + settings.inflow.shear * (2 * shares[0] - 1))
    profile = reduce(np.multiply.outer, factors[::-1]).ravel()
    return np.asarray(profile / profile.mean())
