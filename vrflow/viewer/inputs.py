"""What the mouse and the keyboard do. Positions are in points."""

import math
from typing import Literal

from vrflow.viewer.flow.cuts import MovableCut
from vrflow.viewer.viewer import Viewer

Button = Literal["primary", "orbit", "pan"]
_NOWHERE = -1.0, -1.0
_CLICK = 4  # the points that a click may move


class Inputs:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._gui = viewer, viewer.gui
        self._at = 0.0, 0.0
        self._drag: Button | Literal["widget"] | None = None  # what the button that is down does
        self._button: int | None = None
        self._travelled = 0.0  # since it went down

    @property
    def hint(self) -> str:
        tool = self._viewer.hand.tool
        drags = f"Left: {tool.label or tool.id}    Right: orbit" if tool else "Drag: orbit"
        return f"{drags}    Wheel: zoom    R: reset"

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

    def scroll(self, notches: float) -> None:
        self._gui.scroll(notches)
        if not self._gui.has_mouse:
            self._viewer.camera.zoom(notches)

    def key(self, key: str) -> None:
        """A character, or a name such as Enter."""
        viewer = self._viewer
        shortcuts = {
            "escape": viewer.close_table,
            "r": viewer.camera.reset,
            "t": viewer.hand.pick_next,
            "v": viewer.stage.next_views,
            "c": viewer.stage.toggle_comparisons,
        }
        if self._gui.has_keyboard:
            self._gui.key(key)
        elif action := shortcuts.get(key.lower()):
            action()

    def _held_cuts(self) -> list[MovableCut]:
        tool = self._viewer.hand.tool if self._drag == "primary" else None
        return [cut for cut in self._viewer.state.cuts.values() if tool and cut.tool == tool.id]

    def _update_tool(self) -> None:
        """At once, since a click may be over before the next picture."""
        self.move(*self._at)
        self._viewer.point()
