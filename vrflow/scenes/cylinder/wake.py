"""The places that the wake lesson asks for, in the grid's own metres."""

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.lesson.wake import Survey, U, V, Wake, first_rise
from vrflow.scenes.sampling import FlowSpace
from vrflow.solvers.bodies import Circle
from vrflow.solvers.settings import InflowSettings


class CylinderWake(Wake):
    lengths_watched = 16

    def __init__(self, model: FlowSpace, body: Circle, inflow: InflowSettings) -> None:
        grid, (x, y), radius = model.grid, body.centre, body.diameter / 2
        super().__init__(model, inflow, body.diameter, (x + 2 * body.diameter, y))
        self._centre, cell = np.array(body.centre), grid.x[1] - grid.x[0]
        self._axis_x = grid.x[grid.x > x + radius + cell]
        self._axis = model.probe(self._axis_x, np.full_like(self._axis_x, y))
        self._angles = np.radians(np.linspace(-60, 60, 41))  # from the upstream direction, towards +y
        self._front = model.probe(*self._on_front(self._angles, radius + 2 * cell).T)

    def stagnation_point(self, survey: Survey) -> Floats | None:
        """Where the mean flow along the front of the body divides."""
        mean = self._front(survey.mean)
        along = mean[:, U] * np.sin(self._angles) + mean[:, V] * np.cos(self._angles)
        angle = first_rise(along, self._angles)
        return None if angle is None else self._on_front(angle, self.length / 2)

    def recirculation_end(self, survey: Survey) -> Floats | None:
        """Where the mean flow on the axis behind the body turns from backward to forward."""
        end = first_rise(self._axis(survey.mean)[:, U], self._axis_x)
        return None if end is None else np.array([end, self._centre[1]])

    def _on_front(self, angle: Floats | float, radius: float) -> Floats:
        return self._centre + radius * np.stack([-np.cos(angle), np.sin(angle)], -1)
