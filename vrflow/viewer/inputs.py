"""What the mouse and the keyboard do. Positions are in points."""

import math
from typing import Literal

import numpy as np

from vrflow.viewer.flow.cuts import MovableCut
from vrflow.viewer.viewer import Viewer

Button = Literal["primary", "orbit", "pan"]
_NOWHERE = -1.0, -1.0
# To the right, up and ahead
_DRIVING = {"w": (0, 0, 1), "a": (-1, 0, 0), "s": (0, 0, -1), "d": (1, 0, 0), "q": (0, -1, 0), "e": (0, 1, 0)}
_CLICK = 4  # the points that a click may move


class Inputs:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._gui = viewer, viewer.gui
        self._at = 0.0, 0.0
        self._drag: Button | Literal["widget"] | None = None  # what the button that is down does
        self._button: int | None = None
        self._travelled = 0.0  # since it went down
        self._down: set[str] = set()  # of the keys that drive

    @property
    def hint(self) -> str:
        tool = self._viewer.hand.tool
        drags = f"Left: {tool.label or tool.id}    Right: orbit" if tool else "Drag: orbit"
        wheel = "distance" if tool and tool.standoffs else "zoom"
        keys = "WASD, Q, E: drive    V: camera" if self._viewer.camera.ridden else "R: reset"
        return f"{drags}    Wheel: {wheel}    {keys}"

    def press(self, button: int, meaning: Button) -> None:
        if self._drag is not None:
            return
        self._drag, self._button, self._travelled = meaning, button, 0.0
        if meaning == "primary":
            self._gui.click(True)
            self._drag = "widget" if self._gui.has_mouse else meaning if self._viewer.hand.tool else "orbit"
        self._update_tool()

    def release(self, button: int) -> None:
        if button == self._button:
            for cut in self._held_cuts() if self._travelled < _CLICK else ():
                cut.turn()
            self._drag, self._button = None, None
            self._gui.click(False)
            self._update_tool()

    def move(self, x: float, y: float) -> None:
        viewer, drag = self._viewer, self._drag
        dx, dy, self._at = x - self._at[0], y - self._at[1], (x, y)
        self._gui.move(x, y)
        self._travelled += math.hypot(dx, dy)
        for cut in self._held_cuts():
            cut.drag(viewer.camera, dx, dy)
        if drag == "orbit":
            viewer.camera.orbit(dx, dy)
        elif drag == "pan":
            viewer.camera.pan(dx, dy)
        pointing = drag == "primary" or (drag is None and viewer.camera.rect.holds(x, y))
        viewer.cursor, viewer.pressed = self._at if pointing else None, drag == "primary"

    def leave(self) -> None:
        if self._drag is None:
            self.move(*_NOWHERE)

    def scroll(self, notches: float, zoom: bool = False) -> None:
        """With `zoom`, it moves the camera even if it could move the tool."""
        self._gui.scroll(notches)
        if not self._gui.has_mouse and (zoom or not self._viewer.hand.stand_off(notches)):
            self._viewer.camera.zoom(notches)

    def hold(self, key: str, down: bool) -> None:
        """A letter goes down or comes up."""
        self._down.discard(key)
        if down and key in _DRIVING and not self._gui.has_keyboard:
            self._down.add(key)
        self._viewer.wish = np.sum([(0, 0, 0), *(_DRIVING[each] for each in self._down)], 0)

    def key(self, key: str) -> None:
        """A character, or a name such as Enter."""
        viewer = self._viewer
        shortcuts = {
            "escape": viewer.close_table,
            "r": viewer.camera.reset,
            "t": viewer.hand.pick_next,
            "v": viewer.camera.change_sides if viewer.camera.ridden else viewer.stage.next_views,
            "m": viewer.toggle_sound,
            "c": viewer.stage.toggle_comparisons,
        }
        if self._gui.has_keyboard:
            self._gui.key(key)
        elif action := shortcuts.get(key.lower()):
            action()

    def _held_cuts(self) -> list[MovableCut]:
        held, stage = self._viewer.hand.held, self._viewer.stage
        if self._drag != "primary" or not held:
            return []
        return [each.cut for each in stage.slices if each in stage.visible and each.cut.tool == held.tool.id]

    def _update_tool(self) -> None:
        """At once, since a click may be over before the next picture."""
        self.move(*self._at)
        self._viewer.point()
