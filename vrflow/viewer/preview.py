"""`vrflow preview`, from its checked options."""

import math
from contextlib import closing
from pathlib import Path

from vrflow.files import atomic_output, check_output
from vrflow.viewer import capture
from vrflow.viewer.canvas import hidden_canvas, window_canvas
from vrflow.viewer.joining import Joining
from vrflow.viewer.scenery.sound import Loudspeaker
from vrflow.viewer.viewer import Viewer


def preview(
    joining: Joining,
    size: tuple[int, int],
    view: str | None,
    screenshot: Path | None,
    video: Path | None,
    seconds: float,
    overwrite: bool,
) -> None:
    """What can be refused is, before any server starts."""
    for path in filter(None, (screenshot, video)):
        check_output(path, overwrite)
    if video:
        capture.check_video(video, size, seconds)
    if not (screenshot or video):
        with closing(window_canvas(size)) as canvas, joining.client(patience=math.inf) as (client, check):
            from vrflow.viewer.window import run_window  # glfw may not load where there is no display

            with closing(Loudspeaker()) as loudspeaker:
                run_window(canvas, Viewer(client, view), loudspeaker, check)
        return
    with closing(hidden_canvas()), joining.client() as (client, check):
        viewer = Viewer(client, view)
        capture.wait_for_data(viewer, check)
        if screenshot:
            with atomic_output(screenshot, overwrite) as partial:
                capture.write_screenshot(viewer, partial, size)
        if video:
            with atomic_output(video, overwrite) as partial:
                capture.write_video(viewer, partial, video.suffix.lower(), size, seconds, check)
