"""Where the picture is seen from: round a target, or through the eyes of a rider. No GL."""

import math

import numpy as np
from numpy.typing import ArrayLike

from vrflow.fields import Floats
from vrflow.protocol.layers import Viewpoint
from vrflow.protocol.updates import Mount
from vrflow.viewer.scenery.mounts import axes_of
from vrflow.viewer.space import Rect, unit

_NARROWEST = 1.4  # a narrower picture sees further up and down, so that the scene keeps its sides
_STEEPEST = math.radians(89)
_ZOOM_RANGE = 50.0
_EYE_HEIGHT = 0.0, 1.65, 0.0


class _Gaze:
    """Its yaw and pitch are those of a mount whose x is the line of sight."""

    opening = math.tan(math.radians(45 / 2))  # of half the vertical field of view
    near = 0.1
    yaw = pitch = 0.0

    def turn(self, right: float, down: float) -> None:
        self.yaw -= right
        self.pitch = min(max(self.pitch - down, -_STEEPEST), _STEEPEST)
        ahead, up, side = axes_of(self.yaw, self.pitch)
        self.axes = np.array([side, up, -ahead])


class _Orbit(_Gaze):
    def __init__(self, viewpoint: Viewpoint) -> None:
        self.target = np.array(viewpoint.target, float)
        x, y, z = viewpoint.eye - self.target
        self.distance = self._first_distance = math.hypot(x, y, z) or 1.0
        self.turn(-math.atan2(x, z) - math.pi / 2, math.atan2(y, math.hypot(x, z)))
        self.zoom(1.0)

    @property
    def eye(self) -> Floats:
        return self.target + self.distance * self.axes[2]

    def pan(self, right: float, down: float) -> None:
        self.target = self.target + np.array([-right, down]) @ self.axes[:2] * self.distance

    def zoom(self, factor: float) -> None:
        limits = self._first_distance / _ZOOM_RANGE, self._first_distance * _ZOOM_RANGE
        self.distance = float(np.clip(self.distance * factor, *limits))
        self.near = 0.02 * self.distance


class _Eyes(_Gaze):
    opening = math.tan(math.radians(60 / 2))

    def __init__(self, mount: Mount) -> None:
        self._mount_yaw, self.pitch = 0.0, math.radians(-25)
        self.follow(mount)

    def follow(self, mount: Mount) -> None:
        self.eye = np.add(mount.position, _EYE_HEIGHT)
        self.turn(self._mount_yaw - mount.yaw, 0.0)
        self._mount_yaw = mount.yaw

    def pan(self, right: float, down: float) -> None:
        self.turn(-right, -down)

    def zoom(self, factor: float) -> None:
        self.opening = min(max(self.opening * factor, 0.15), 1.0)


class Camera:
    """It fills `rect`. Drags are in points, to the right and down."""

    def __init__(self, viewpoint: Viewpoint, rect: Rect = Rect(0, 0, 1, 1)) -> None:  # noqa: B008
        self._viewpoint, self.rect = viewpoint, rect
        self._outside = False  # a rider has chosen to orbit
        self.ridden: Mount | None = None
        self.reset()

    def reset(self) -> None:
        self._orbit, self._eyes = _Orbit(self._viewpoint), _Eyes(self.ridden) if self.ridden else None

    def ride(self, mount: Mount | None) -> None:
        self.ridden, self._eyes = mount, (self._eyes or _Eyes(mount)) if mount else None
        if mount and self._eyes:
            self._eyes.follow(mount)

    def change_sides(self) -> None:
        self._outside = not self._outside

    @property
    def through_eyes(self) -> bool:
        return self._gaze is self._eyes

    def orbit(self, dx: float, dy: float) -> None:
        """Through a rider's eyes, the world follows the drag."""
        turn = -1 / self.focal if self.through_eyes else 1 / 200
        self._gaze.turn(turn * dx, turn * dy)

    def pan(self, dx: float, dy: float) -> None:
        self._gaze.pan(dx / self.focal, dy / self.focal)

    def zoom(self, notches: float) -> None:
        self._gaze.zoom(0.9**notches)

    @property
    def eye(self) -> Floats:
        return self._gaze.eye

    @property
    def axes(self) -> Floats:
        """Rows: right, up and back."""
        return self._gaze.axes

    @property
    def distance(self) -> float:
        """Of the orbit."""
        return self._orbit.distance

    @property
    def focal(self) -> float:
        """Points across a metre that is a metre away."""
        return min(self.rect.height, self.rect.width / _NARROWEST) / (2 * self._gaze.opening)

    @property
    def matrix(self) -> Floats:
        """(4, 4) from the world to clip space, with no far limit."""
        view = np.column_stack([self.axes, -self.axes @ self.eye])
        depth = -view[2] - [0, 0, 0, 2 * self._gaze.near]
        lens = 2 * self.focal / np.array([[self.rect.width], [self.rect.height]])
        return np.vstack([lens * view[:2], depth, -view[2]])

    def ray(self, x: float, y: float) -> Floats:
        """The direction through a point of the window."""
        rect = self.rect
        return unit(
            np.array([x - rect.x - rect.width / 2, rect.y + rect.height / 2 - y, -self.focal]) @ self.axes
        )

    def project(self, position: ArrayLike) -> tuple[float, float] | None:
        """The point of the window where a point of the world is drawn; none if it is behind the eye."""
        right, up, back = self.axes @ np.subtract(position, self.eye)
        if back >= 0:
            return None
        rect, zoom = self.rect, -self.focal / back
        return rect.x + rect.width / 2 + right * zoom, rect.y + rect.height / 2 - up * zoom

    @property
    def _gaze(self) -> _Orbit | _Eyes:
        return self._eyes if self._eyes and not self._outside else self._orbit
