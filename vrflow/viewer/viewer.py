"""The whole picture, in whatever GL context is current: the stage, with the sidebar, panels and status."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from vispy import gloo

from vrflow.client.client import Client
from vrflow.errors import InputError
from vrflow.protocol.messages import Scene
from vrflow.viewer.drawing import SceneState
from vrflow.viewer.gpu import Gpu, rgba
from vrflow.viewer.gui import sidebar, status_line
from vrflow.viewer.gui.context import Gui
from vrflow.viewer.gui.notices import Notices
from vrflow.viewer.gui.panels import MARGIN, Panels
from vrflow.viewer.gui.table_panel import TablePanel
from vrflow.viewer.gui.theme import PANEL
from vrflow.viewer.scenery.sound import Loudspeaker
from vrflow.viewer.screen import Screen
from vrflow.viewer.space import Rect
from vrflow.viewer.stage import Stage

_COMPARISON_SHARE = 0.3  # of the width beside the sidebar


class Viewer:
    """Call `advance` and then `draw` for each picture."""

    def __init__(self, client: Client, view: str | None = None) -> None:
        self.client, self._gpu = client, Gpu()
        self.gui = Gui(self._lay_out)
        self._notices = Notices(self.gui)
        self._status = status_line.StatusLine(self.gui, client)
        self._table = TablePanel(self.gui, client, self._notices)
        self.cursor: tuple[float, float] | None = None  # while it is over the 3-D picture, or drags the tool
        self.pressed = False
        self.wish = np.zeros(3)  # of the keys that drive
        self.muted = False
        self.hint = ""  # for the status line's far end
        self._last_scene: Scene  # each reconnection brings a new object, mostly of the same content
        self._load()
        if view is not None:
            self._choose(view)

    @property
    def complete(self) -> bool:
        """Whether every stream in the picture has data."""
        return all(self.state.frames.values())

    def advance(self, ahead: float = 0.0) -> None:
        """Move on to the moment `ahead` wall seconds from now, when the picture will be seen."""
        scene = self.client.scene
        if scene is not self._last_scene and scene != self.scene:
            self._load()
        self._last_scene = scene
        with self.tolerating_a_new_scene():
            self.state.begin(ahead)
            self.point()
            self._status.update(time.perf_counter(), self.state.main_frame)
            self.stage.advance()
        for event in self.client.events():
            self._notices.add(event.text, event.level)

    @contextmanager
    def tolerating_a_new_scene(self) -> Iterator[None]:
        """The client's thread may take in a scene without a stream or control at any moment."""
        try:
            yield
        except InputError:
            if self.client.scene is self._last_scene:
                raise

    def draw(self, screen: Screen) -> None:
        """Into the current framebuffer."""
        self.gui.screen = screen
        self.gui.lay_out()
        gloo.set_state(blend=True, blend_func=("src_alpha", "one_minus_src_alpha", "zero", "one"))
        gloo.clear((*rgba(self.scene.viewpoint.background)[:3], 1.0), depth=True)
        # In software, this is far cheaper than a background that ImGui blends in.
        screen.clear(Rect(0, 0, sidebar.WIDTH, screen.size[1]), PANEL)
        screen.set_viewport(self.camera.rect)
        self.stage.draw(screen.ratio)
        self.gui.draw()

    def point(self) -> None:
        """Move the tool to the cursor, unless that is on a widget."""
        self.hand.point(None if self.gui.has_mouse else self.cursor, self.pressed, self.wish)

    def toggle_sound(self) -> None:
        self.muted = not self.muted

    def sound(self, loudspeaker: Loudspeaker) -> None:
        if trouble := loudspeaker.play([] if self.muted else self.stage.voices):
            self._notices.add(trouble, "info")

    def close_table(self) -> None:
        self._sidebar.table = None

    def _lay_out(self) -> None:
        width, height = self.gui.screen.size
        height = max(height - status_line.HEIGHT, 1)
        area, compared = Rect(sidebar.WIDTH, 0, max(width - sidebar.WIDTH, 1), height), self.stage.compared
        self.camera.rect = main = area._replace(width=area.width * (1 - _COMPARISON_SHARE * bool(compared)))
        with self.tolerating_a_new_scene():
            self._sidebar.lay_out(Rect(0, 0, sidebar.WIDTH, height))
        self._panels.labels()
        if self._sidebar.table:
            self._table.lay_out(self._sidebar.table, area.inset(MARGIN))
        else:
            self._panels.corners(main)
            if compared:
                self._panels.comparisons(area._replace(x=main.right, width=area.right - main.right), compared)
        self._notices.lay_out(main)
        self._status.lay_out(Rect(0, height, width, status_line.HEIGHT), self.state.main_frame, self.hint)

    def _load(self) -> None:
        self.state = state = SceneState(self.client, self._gpu)
        self.scene, self.camera, self.hand = state.scene, state.camera, state.hand
        self._last_scene = state.scene
        self.stage: Stage = Stage(state)
        self._sidebar = sidebar.Sidebar(self.gui, state, self.stage.slices, self._notices)
        self._panels = Panels(self.gui, state, self.stage)

    def _choose(self, label: str) -> None:
        views = [(drawing, view) for drawing in self.stage.slices for view in drawing.layer.views]
        chosen = [(drawing, view) for drawing, view in views if view.label.casefold() == label.casefold()]
        if not chosen:
            known = ", ".join(repr(view.label) for _, view in views) or "none"
            raise InputError(f"the scene has no view {label!r}; it has {known}")
        for drawing, view in chosen:
            drawing.view = view
