"""The pointer tool that the mouse holds, and the driving of what the user rides."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vrflow.client.client import Client
from vrflow.fields import Floats
from vrflow.protocol.layers import Mesh, Pointer
from vrflow.protocol.messages import Scene
from vrflow.protocol.requests import Rejected
from vrflow.viewer.camera import Camera
from vrflow.viewer.flow.cuts import MovableCut
from vrflow.viewer.space import Surface, unit

_POSE_INTERVAL = 1 / 90
_NOTCH = 1.1  # what the wheel does to a standoff
_FARTHEST_MISS = 1.5  # times the last hit's distance
_HAND = 0.25, -0.4, 0.0  # from a rider's eye
_ARM = 1.2
_STILL = 0.0, 0.0, 0.0


@dataclass(frozen=True)
class Held:
    tool: Pointer
    tip: Floats
    direction: Floats
    trigger: float
    drive: tuple[float, ...] = _STILL


class Hand:
    def __init__(self, client: Client, scene: Scene, camera: Camera, cuts: dict[str, MovableCut]) -> None:
        self._client, self._scene, self._camera, self._cuts = client, scene, camera, cuts
        self.tools = [control for control in scene.controls if isinstance(control, Pointer)]
        self.tool = self.tools[0] if self.tools else None
        self.held: Held | None = None  # none while the cursor is off the picture
        self._standoffs = {tool.id: tool.standoff for tool in self.tools}
        self._surfaces: dict[tuple[str, frozenset[str]], Surface] = {}
        self._last_hit = np.array(scene.viewpoint.target)
        self._distance = camera.distance
        self._ray = b""
        self._sent = -math.inf

    def pick(self, tool: Pointer) -> None:
        self._put_down()
        self.tool, self._ray = tool, b""

    def pick_next(self) -> None:
        if self.tool:
            self.pick(self.tools[(self.tools.index(self.tool) + 1) % len(self.tools)])

    def stand_off(self, notches: float) -> bool:
        """Nearer by so many notches of the wheel. False for a tool that keeps its distance."""
        if not (self.tool and self.tool.standoffs):
            return False
        low, high = self.tool.standoffs
        self._standoffs[self.tool.id] = min(max(self._standoffs[self.tool.id] / _NOTCH**notches, low), high)
        return True

    def point(self, cursor: tuple[float, float] | None, pressed: bool, wish: Floats) -> None:
        """Call it for each picture, and when the button changes. A rider's `wish` is right, up and ahead."""
        was, wall, drive, rect = self.held, self._client.wall(), self._drive(wish), self._camera.rect
        if cursor is None and any(drive):
            cursor, pressed = (rect.x + rect.width / 2, rect.y + rect.height / 2), False
        if cursor is None or self.tool is None or not self._client.setting(self.tool.id).enabled:
            self._put_down()
            return
        self.held = Held(self.tool, *self._placed(self.tool, cursor), float(pressed), drive)
        changed = not was or was.trigger != pressed or any(was.drive) != any(drive)
        if changed or abs(wall - self._sent) >= _POSE_INTERVAL:
            self._sent = wall
            self._send(self.held)

    def _put_down(self) -> None:
        was, self.held = self.held, None
        if was and self._client.setting(was.tool.id).enabled:
            self._send(Held(was.tool, was.tip, was.direction, 0.0))

    def _send(self, held: Held) -> None:
        with suppress(Rejected):  # the camera has taken the tool out of the world
            self._client.pose(
                held.tool.id, held.tip.tolist(), held.direction.tolist(), held.trigger, held.drive
            )

    def _drive(self, wish: Floats) -> tuple[float, ...]:
        if not self._camera.ridden:
            return _STILL
        right, up, ahead = wish
        side = self._camera.axes[0]
        level = unit(right * side + ahead * np.cross((0, 1, 0), side))
        return tuple(np.clip((level[0], up, level[2]), -1, 1).tolist())

    def _placed(self, tool: Pointer, cursor: tuple[float, float]) -> tuple[Floats, Floats]:
        """The tip, and the direction."""
        eye, direction, standoff = self._camera.eye, self._camera.ray(*cursor), self._standoffs[tool.id]
        if (ray := eye.tobytes() + direction.tobytes()) != self._ray:
            self._ray = ray
            self._aim(tool, eye, direction)
        aim = eye + self._distance * direction
        if not self._camera.through_eyes:
            return aim - standoff * direction, direction
        hand = eye + _HAND @ self._camera.axes
        reach = float(np.linalg.norm(aim - hand)) - standoff
        direction = unit(aim - hand)
        return hand + (min(max(reach, tool.length), _ARM) if tool.standoffs else reach) * direction, direction

    def _aim(self, tool: Pointer, eye: Floats, direction: Floats) -> None:
        if distance := self._hit(tool, eye, direction):
            self._distance, self._last_hit = distance, eye + distance * direction
        elif tool.standoffs:
            to_level = (self._last_hit[1] - eye[1]) / (direction[1] or 1e-300)
            farthest = _FARTHEST_MISS * math.dist(self._last_hit, eye)
            self._distance = min(to_level, farthest) if to_level > 0 else farthest

    def _hit(self, tool: Pointer, eye: Floats, direction: Floats) -> float | None:
        shown = frozenset(tool.surfaces) - self._client.hidden
        if (tool.id, shown) not in self._surfaces:
            meshes = [each for each in self._scene.layers if each.id in shown and isinstance(each, Mesh)]
            triangles = [mesh.points[mesh.faces] for mesh in meshes if not mesh.mount]
            self._surfaces[tool.id, shown] = Surface(np.concatenate(triangles or [np.empty((0, 3, 3), "f4")]))
        distances = [self._cuts[name].distance(eye, direction) for name in shown & self._cuts.keys()]
        distances.append(self._surfaces[tool.id, shown].distance(eye, direction))
        return min(filter(None, distances), default=None)
