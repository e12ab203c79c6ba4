"""The viewer in a window."""

import time
from collections.abc import Callable
from typing import Any

import glfw
from vispy import app

from vrflow.viewer.inputs import Button, Inputs
from vrflow.viewer.scenery.sound import Loudspeaker
from vrflow.viewer.screen import Screen
from vrflow.viewer.viewer import Viewer

_SHORTEST_PICTURE = 1 / 120  # for a driver that does not wait for the screen
_LONGEST_LEAD = 0.1
_KEYS = {
    glfw.KEY_ENTER: "Enter",
    glfw.KEY_KP_ENTER: "Enter",
    glfw.KEY_BACKSPACE: "Backspace",
    glfw.KEY_ESCAPE: "Escape",
    glfw.KEY_DELETE: "Delete",
    glfw.KEY_LEFT: "Left",
    glfw.KEY_RIGHT: "Right",
    glfw.KEY_HOME: "Home",
    glfw.KEY_END: "End",
}


def run_window(
    canvas: app.Canvas, viewer: Viewer, loudspeaker: Loudspeaker, check: Callable[[], None]
) -> None:
    """Until the window is closed. `check` is called for each picture, and may raise."""
    window, inputs = glfw.get_current_context(), Inputs(viewer)
    _listen(window, inputs)
    if (stretch := _ratio(window) / _density(window)) != 1:  # Windows and X11 size windows in pixels
        area = glfw.get_monitor_workarea(glfw.get_primary_monitor())[2:]
        glfw.set_window_size(
            window, *(int(min(stretch * a, 0.9 * b)) for a, b in zip(canvas.size, area, strict=True))
        )
    glfw.show_window(window)
    lead, title = 0.0, ""
    while not glfw.window_should_close(window):
        start = time.perf_counter()
        check()
        with viewer.tolerating_a_new_scene():
            glfw.poll_events()
        if title != viewer.scene.title:
            title = viewer.scene.title
            glfw.set_window_title(window, f"{title} - vrflow")
        pixels = glfw.get_framebuffer_size(window)
        if min(pixels) <= 0 or glfw.get_window_attrib(window, glfw.ICONIFIED):
            time.sleep(_LONGEST_LEAD)
            continue
        viewer.hint = inputs.hint
        viewer.advance(lead)
        viewer.sound(loudspeaker)
        viewer.draw(Screen(pixels, _ratio(window)))
        canvas.swap_buffers()
        # The next picture will be seen about as long after its start as the last ones were.
        taken = time.perf_counter() - start
        lead += 0.05 * (min(taken, _LONGEST_LEAD) - lead)
        time.sleep(max(_SHORTEST_PICTURE - taken, 0.0))


def _ratio(window: Any) -> float:
    """Pixels a point."""
    return glfw.get_window_content_scale(window)[0] or 1.0


def _density(window: Any) -> float:
    """Pixels in one of the units that glfw gives positions in."""
    return max(glfw.get_framebuffer_size(window)[0], 1) / max(glfw.get_window_size(window)[0], 1)


def _listen(window: Any, inputs: Inputs) -> None:
    """In place of vispy's events, which drop quick movements and the number pad."""

    def move(_: Any, x: float, y: float) -> None:
        scale = _density(window) / _ratio(window)
        inputs.move(scale * x, scale * y)

    def button(_: Any, which: int, action: int, modifiers: int) -> None:
        meaning: Button = "primary"
        if which == glfw.MOUSE_BUTTON_MIDDLE or modifiers & glfw.MOD_SHIFT:
            meaning = "pan"
        elif which != glfw.MOUSE_BUTTON_LEFT or modifiers & (glfw.MOD_CONTROL | glfw.MOD_ALT):
            meaning = "orbit"
        if action == glfw.PRESS:
            inputs.press(which, meaning)
        else:
            inputs.release(which)

    def key(_: Any, which: int, _code: int, action: int, modifiers: int) -> None:
        if which == glfw.KEY_Q and modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER):
            glfw.set_window_should_close(window, True)
        elif action != glfw.RELEASE and which in _KEYS:
            inputs.key(_KEYS[which])
        elif glfw.KEY_A <= which <= glfw.KEY_Z:
            inputs.hold(chr(which).lower(), action != glfw.RELEASE)

    def scroll(_: Any, _x: float, y: float) -> None:
        control = glfw.KEY_LEFT_CONTROL, glfw.KEY_RIGHT_CONTROL
        inputs.scroll(y, any(glfw.get_key(window, each) == glfw.PRESS for each in control))

    glfw.set_cursor_pos_callback(window, move)
    glfw.set_mouse_button_callback(window, button)
    glfw.set_key_callback(window, key)
    glfw.set_char_callback(window, lambda _, code: inputs.key(chr(code)))
    glfw.set_scroll_callback(window, scroll)
    glfw.set_cursor_enter_callback(window, lambda _, entered: None if entered else inputs.leave())
    glfw.set_window_close_callback(window, lambda _: None)  # vispy's would destroy it in mid-picture
