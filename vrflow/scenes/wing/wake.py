"""What the wing lesson asks for, from the mean flow. Positions are in the grid's own metres."""

from functools import cached_property

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.lesson.wake import Survey, U, V, W, Wake, first_rise
from vrflow.scenes.sampling import FlowSpace, Probe
from vrflow.solvers.bodies import Naca, Wing
from vrflow.solvers.settings import InflowSettings

LEFT, RIGHT = 1, -1  # along z, for one who stands behind the wing and looks upstream
# In chords behind the trailing edge.
ROLLED_UP, SECTION = 0.5, 1.5
_TIP_REACH = 0.5  # chords along the span; further in, the shed vortices have vorticity of their own
_CORE = 0.7  # of the peak vorticity: the core is the middle of all that is stronger
_STALLED = 0.6  # the share of the span on which separation is looked for, clear of the tips' flow
_OFF_THE_WALL = 1.0  # cells


class WingWake(Wake):
    lengths_watched = 8

    def __init__(self, model: FlowSpace, body: Wing, inflow: InflowSettings) -> None:
        x, y, self._middle = body.leading_edge
        outline = Naca(body.digits, (x, y), body.chord, body.angle_degrees).outline()
        self.tail, self._half_span = outline[0], body.span / 2
        self.section_x = float(self.tail[0] + SECTION * body.chord)
        super().__init__(model, inflow, body.chord, (self.section_x, self.tail[1], self._middle))
        self._upper = outline[: len(outline) // 2 - 8]  # from the tail to just short of the nose

    def side_of(self, place: Floats) -> int:
        return LEFT if place[2] > self._middle else RIGHT

    def core(self, survey: Survey, x: float, side: int) -> Floats:
        """Of that tip's vortex, in the section at `x`."""
        y, z, spin = self._spin(survey, x, side)
        weights = np.maximum(spin * np.sign(spin.sum()) - _CORE * np.abs(spin).max(), 0) + 1e-20
        return np.array([x, np.average(y, weights=weights), np.average(z, weights=weights)])

    def turns_anticlockwise(self, survey: Survey, side: int) -> bool:
        """As seen from behind."""
        return bool(self._spin(survey, self.section_x, side)[2].sum() > 0)

    def downwash(self, survey: Survey) -> tuple[float, Floats]:
        """The fastest that the air sinks in the section at `section_x`, and where."""
        points, probe = self._section
        sinking = -probe(survey.mean)[:, V]
        return float(sinking.max()), points[sinking.argmax()]

    def separation(self, survey: Survey, z: float) -> Floats | None:
        """Where the flow over the upper side turns backwards, as near to `z` as the wing is stalled."""
        reach = _STALLED * self._half_span
        z = float(np.clip(z, self._middle - reach, self._middle + reach))
        downstream = -np.gradient(self._upper, axis=0)
        downstream /= np.linalg.norm(downstream, axis=1, keepdims=True)
        above = self._upper + _OFF_THE_WALL * self.model.grid.spacing[1] * downstream[:, ::-1] * [-1, 1]
        mean = self.model.probe(*above.T, np.full(len(above), z))(survey.mean)
        index = np.arange(len(above), dtype=float)
        rise = first_rise((mean[:, [U, V]] * downstream).sum(1), index)
        return None if rise is None else np.array([*(np.interp(rise, index, a) for a in self._upper.T), z])

    @cached_property
    def _section(self) -> tuple[Floats, Probe]:
        points = self._across(self.section_x, self._middle, self._half_span).reshape(-1, 3)
        return points, self.model.probe(*points.T)

    def _spin(self, survey: Survey, x: float, side: int) -> tuple[Floats, Floats, Floats]:
        """y, z and the vorticity about x, round a tip."""
        points = self._across(x, self._middle + side * self._half_span, _TIP_REACH * self.length)
        mean = self.model.probe(*points.reshape(-1, 3).T)(survey.mean).reshape(*points.shape[:2], -1)
        _, dy, dz = self.model.grid.spacing
        spin = np.gradient(mean[..., W], dy, axis=0) - np.gradient(mean[..., V], dz, axis=1)
        return points[..., 1], points[..., 2], spin

    def _across(self, x: float, z: float, reach: float) -> Floats:
        """(y, z, 3): the grid's lines through a section, within `reach` of `z` and near the wing's height."""
        _, heights, along = self.model.grid.axes
        near = heights[np.abs(heights - self.tail[1]) < 0.8 * self.length], along[np.abs(along - z) < reach]
        return np.stack(np.meshgrid(x, *near, indexing="ij"), -1)[0]
