"""The pointer tool that the mouse holds."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vrflow.client.client import Client
from vrflow.fields import Floats
from vrflow.protocol.layers import Mesh, Pointer
from vrflow.protocol.messages import Scene
from vrflow.protocol.requests import Rejected
from vrflow.viewer.flow.cuts import MovableCut
from vrflow.viewer.space import Camera, Surface

_POSE_INTERVAL = 1 / 90


@dataclass(frozen=True)
class Held:
    tool: Pointer
    tip: Floats
    direction: Floats
    trigger: float


class Hand:
    def __init__(self, client: Client, scene: Scene, camera: Camera, cuts: dict[str, MovableCut]) -> None:
        self._client, self._scene, self._camera, self._cuts = client, scene, camera, cuts
        self.tools = [control for control in scene.controls if isinstance(control, Pointer)]
        self.tool = self.tools[0] if self.tools else None
        self.held: Held | None = None  # none while the cursor is off the picture
        self._surfaces: dict[tuple[str, frozenset[str]], Surface] = {}
        self._distance = camera.distance
        self._ray = b""
        self._sent = -math.inf

    def pick(self, tool: Pointer) -> None:
        self.point(None, False)
        self.tool, self._ray = tool, b""

    def pick_next(self) -> None:
        if self.tool:
            self.pick(self.tools[(self.tools.index(self.tool) + 1) % len(self.tools)])

    def point(self, cursor: tuple[float, float] | None, pressed: bool) -> None:
        """Call it for each picture, and when the button changes."""
        was, wall = self.held, self._client.wall()
        if cursor is None or self.tool is None or not self._client.setting(self.tool.id).enabled:
            self.held = None
            if was and self._client.setting(was.tool.id).enabled:
                self._send(was, 0.0)
            return
        eye, direction = self._camera.eye, self._camera.ray(*cursor)
        if (ray := eye.tobytes() + direction.tobytes()) != self._ray:
            self._ray = ray
            self._distance = self._hit(self.tool, eye, direction) or self._distance
        tip = eye + (self._distance - self.tool.standoff) * direction
        self.held = Held(self.tool, tip, direction, float(pressed))
        if not was or was.trigger != pressed or abs(wall - self._sent) >= _POSE_INTERVAL:
            self._sent = wall
            self._send(self.held, float(pressed))

    def _send(self, held: Held, trigger: float) -> None:
        with suppress(Rejected):  # the camera has taken the tool out of the world
            self._client.pose(held.tool.id, held.tip.tolist(), held.direction.tolist(), trigger)

    def _hit(self, tool: Pointer, eye: Floats, direction: Floats) -> float | None:
        shown = frozenset(tool.surfaces) - self._client.hidden
        if (tool.id, shown) not in self._surfaces:
            meshes = [each for each in self._scene.layers if each.id in shown and isinstance(each, Mesh)]
            triangles = [np.empty((0, 3, 3)), *(mesh.points[mesh.faces] for mesh in meshes if not mesh.mount)]
            self._surfaces[tool.id, shown] = Surface(np.concatenate(triangles))
        surfaces = [self._surfaces[tool.id, shown], *(self._cuts[name] for name in shown & self._cuts.keys())]
        return min(filter(None, (each.distance(eye, direction) for each in surfaces)), default=None)
