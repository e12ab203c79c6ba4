"""The scene's controls, and the viewer's own choices, down the side of the window."""

import math
import time
from collections.abc import Callable, Iterable
from functools import partial

from slimgui import imgui

from vrflow.protocol.layers import Choice, Control, Number, Pointer, Slider, Table
from vrflow.protocol.requests import Rejected
from vrflow.protocol.updates import Rows
from vrflow.viewer.drawing import SceneState
from vrflow.viewer.flow.slices import SliceDrawing
from vrflow.viewer.gpu import rgba
from vrflow.viewer.gui import theme
from vrflow.viewer.gui.context import Gui, hidden_label
from vrflow.viewer.gui.notices import Notices
from vrflow.viewer.gui.text import RIGHT
from vrflow.viewer.gui.theme import ACCENT, BOLD, DIM, FRAME_HEIGHT, GAP, KNOB, RULE, SMALL, packed
from vrflow.viewer.space import Rect

WIDTH = 236
_SET_INTERVAL = 1 / 20
_ENTRY_WIDTH = 104
_ENTRY = (
    imgui.InputTextFlags.CHARS_SCIENTIFIC
    | imgui.InputTextFlags.AUTO_SELECT_ALL
    | imgui.InputTextFlags.ENTER_RETURNS_TRUE
)


class Sidebar:
    def __init__(self, gui: Gui, state: SceneState, slices: list[SliceDrawing], notices: Notices) -> None:
        self._gui, self._slices, self._notices = gui, slices, notices
        self._text, self._client, self._scene, self._hand = gui.text, state.client, state.scene, state.hand
        self.table: Table | None = None  # the one that is open
        self._dragged: dict[str, float] = {}  # the value of the slider that is held
        self._sent = -math.inf, math.nan  # when, and what
        self._actions: list[Callable[[], None]] = []
        self._row = ""  # the kind of buttons that the last row holds, if the last item was one

    def lay_out(self, rect: Rect) -> None:
        """The client is told once the window is closed, since it raises if the scene has just changed."""
        with self._gui.bar("sidebar", rect, theme.CLEAR):
            self._text.wrapped(self._scene.title, font=theme.TITLE)
            # Hidden slices keep their place, or the controls would jump about under the cursor.
            self._views(drawing for drawing in self._slices if not drawing.layer.panel)
            controls = [
                each for each in self._scene.controls if not (isinstance(each, Choice) and each.layer)
            ]
            for group in dict.fromkeys(control.group for control in controls):
                self._heading(group or "Controls")
                for control in controls:
                    if control.group == group:
                        setting = self._client.setting(control.id)
                        imgui.begin_disabled(not setting.enabled)
                        self._control(control, setting.value)
                        imgui.end_disabled()
            self._views(drawing for drawing in self._slices if drawing.layer.panel)
            self._tables()
        while self._actions:
            self._actions.pop(0)()

    def _set(self, control: Control, value: float | str | None = None) -> None:
        self._actions.append(partial(self._send, control, value))

    def _send(self, control: Control, value: float | str | None) -> None:
        if not self._client.connected:
            self._notices.add("Not connected, so nothing was changed", "warning")
            return
        try:
            self._client.set(control.id, value)
        except Rejected as error:
            self._notices.add(str(error), "warning")

    def _heading(self, text: str) -> None:
        imgui.dummy((0, 0))
        self._text.line(text.upper(), DIM, theme.HEADING)
        self._row = ""

    def _button(self, row: str, key: str, label: str, chosen: bool = False) -> bool:
        """Beside the last one, if that is of the same `row` and there is room."""
        end = imgui.get_cursor_screen_pos()[0] + imgui.get_content_region_avail()[0]
        if row == self._row and imgui.get_item_rect_max()[0] + GAP + self._gui.button_width(label) <= end:
            imgui.same_line()
        self._row = row
        return self._gui.button(f"{row} {key}", label, chosen)

    def _views(self, slices: Iterable[SliceDrawing]) -> None:
        for drawing in slices:
            if len((layer := drawing.layer).views) == 1:
                continue
            self._heading(layer.label or "View")
            for index, view in enumerate(layer.views):
                if self._button(f"views {layer.id}", str(index), view.label, view is drawing.view):
                    drawing.view = view
            if drawing.comparisons and self._button(self._row, "compare", "Side by side", drawing.comparing):
                drawing.comparing = not drawing.comparing

    def _tables(self) -> None:
        tables = [x for x in self._scene.layers if isinstance(x, Table) and x.id not in self._client.hidden]
        tables = [x for x in tables if isinstance(data := self._client.layer(x.id), Rows) and data.rows]
        if self.table not in tables:
            self.table = None
        if tables:
            self._heading("Tables")
        for table in tables:
            if self._button("tables", table.id, table.label or table.id, table is self.table):
                self.table = None if table is self.table else table

    def _control(self, control: Control, setting: float | str | None) -> None:
        label = control.label or control.id
        if isinstance(control, Slider):
            value = setting if isinstance(setting, float) else None
            (self._number if isinstance(control, Number) else self._slider)(control, label, value)
            self._row = ""
        elif isinstance(control, Choice):
            self._text.line(label)
            for index, option in enumerate(control.options):
                if self._button(f"choice {control.id}", str(index), option, option == setting):
                    self._set(control, option)
        elif isinstance(control, Pointer):
            if self._button("tools", control.id, label, control is self._hand.tool):
                self._actions.append(partial(self._hand.pick, control))
        elif self._button("buttons", control.id, label):
            self._set(control)

    def _slider(self, control: Slider, label: str, value: float | None) -> None:
        (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
        value, span = self._dragged.get(control.id, value), control.high - control.low
        taken = self._text.put(x + width, y + 9, _quantity(value, control), font=BOLD, align=RIGHT, room=120)
        self._text.line(label, room=width - taken - GAP)
        share = 0.0 if value is None else min(max((value - control.low) / (span or 1), 0.0), 1.0)
        # ImGui's floats are too coarse for a range such as a time, so it moves only the share.
        share = _track(hidden_label(f"slider {control.id}"), share, width)
        if imgui.is_item_active():
            offset = round(share * span / control.step) * control.step if control.step else share * span
            self._dragged[control.id] = value = float(min(control.low + offset, control.high))
            if (now := time.perf_counter()) - self._sent[0] >= _SET_INTERVAL and value != self._sent[1]:
                self._sent = now, value
                self._set(control, value)
        elif control.id in self._dragged:
            if (value := self._dragged.pop(control.id)) != self._sent[1]:
                self._set(control, value)
            self._sent = -math.inf, math.nan

    def _number(self, control: Slider, label: str, value: float | None) -> None:
        (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
        self._text.put(x, y + FRAME_HEIGHT / 2, label, room=width - _ENTRY_WIDTH - GAP)
        imgui.set_cursor_screen_pos((x + width - _ENTRY_WIDTH, y))
        imgui.set_next_item_width(_ENTRY_WIDTH)
        imgui.push_style_var(imgui.StyleVar.FRAME_BORDER_SIZE, 1)
        held = "" if value is None else f"{value:g}"
        entered, typed = imgui.input_text(hidden_label(f"number {control.id}"), held, _ENTRY)
        imgui.pop_style_var()
        if self._text.width(typed) + min(self._text.width(control.units, SMALL), 40) < _ENTRY_WIDTH - 18:
            self._text.put(
                x + width - 8, y + FRAME_HEIGHT / 2, control.units, DIM, SMALL, align=RIGHT, room=40
            )
        if entered and typed:
            try:
                self._set(control, float(typed))
            except ValueError:
                self._notices.add(f"{typed} is not a number", "warning")


def _track(label: str, share: float, width: float) -> float:
    """A slider from 0 to 1, with a thin track in place of ImGui's box."""
    imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - GAP)
    (x, y), window = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    for color, part in ((RULE, 1), (ACCENT, share)):
        end = x + 2 + KNOB / 2 + part * (width - 4 - KNOB), y + 11
        window.add_rect_filled((x + 2, y + 7), end, imgui.get_color_u32(packed(color)), 2)
    for box in (imgui.Col.FRAME_BG, imgui.Col.FRAME_BG_HOVERED, imgui.Col.FRAME_BG_ACTIVE):
        imgui.push_style_color(box, rgba(theme.CLEAR))
    imgui.push_style_var_y(imgui.StyleVar.FRAME_PADDING, 0)
    imgui.set_next_item_width(width)
    flags = imgui.SliderFlags.NO_INPUT | imgui.SliderFlags.NO_ROUND_TO_FORMAT
    share = imgui.slider_float(label, share, 0, 1, "", flags)[1]
    imgui.pop_style_var()
    imgui.pop_style_color(3)
    return share


def _quantity(value: float | None, control: Slider) -> str:
    if value is None:
        return ""
    resolution = control.step or abs(control.high - control.low) / 100 or 1
    decimals = (
        len(f"{resolution:.6f}".rstrip("0").split(".")[1])
        if control.step
        else -math.floor(math.log10(resolution))
    )
    return f"{value:.{max(decimals, 0)}f} {control.units}".strip()
