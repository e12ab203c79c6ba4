"""What a picture costs the viewer in each shipped scene, and how soon the first one comes.

With Mesa, the viewer runs a second time on the driver that draws nothing. That leaves Python's share, on
the path that a graphics card takes.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import Mock, patch

from vispy import gloo

from vrflow.cli.threads import use_one_thread
from vrflow.client import connect
from vrflow.server.launch import serve_in_subprocess
from vrflow.viewer import capture
from vrflow.viewer.canvas import Offscreen, hidden_canvas
from vrflow.viewer.gpu import build_program, read_glsl
from vrflow.viewer.viewer import Viewer

SIZE, SECONDS, RATE = (1440, 810), 1.2, 60


def timed(work, clock=time.perf_counter, seconds=SECONDS):
    """Median milliseconds a call, with the GPU's work finished, and no more often than a screen would ask."""
    times, end = [], time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        start = clock()
        work()
        gloo.finish()
        times.append(clock() - start)
        time.sleep(max(began + 1 / RATE - time.perf_counter(), 0))
    return 1000 * median(times)


def cost(work, seconds=SECONDS):
    wall, cpu = (timed(work, clock, seconds) for clock in (time.perf_counter, time.process_time))
    return f"{wall:5.1f} ms, and {cpu:.1f} ms of CPU time"


def report(what, figure):
    print(f"  {what:44}{figure}", flush=True)


def pictures(url):
    """In a process of its own, as Mesa chooses its driver once."""
    with closing(hidden_canvas()), connect(url, role="trainee") as client:
        viewer, offscreen = Viewer(client), Offscreen(SIZE)

        def picture():
            viewer.advance()
            offscreen.draw(viewer)
            gloo.finish()

        picture()
        while not viewer.complete:
            picture()
        first = time.time() - float(os.environ["STARTED"])
        capture.wait_for_data(viewer, lambda: None)
        gpu, frame = viewer.state.gpu, client.sample()
        flat = build_program("vec4 compute(vec2 uv) { return vec4(uv, 0, 1); }\n" + read_glsl("fill"))
        flat["a_uv"] = gpu.quad

        def fill(count):
            with offscreen.framebuffer:
                gloo.set_viewport(0, 0, *SIZE)
                for _ in range(count):
                    flat.draw("triangle_strip")

        if (renderer := gloo.gl.glGetParameter(gloo.gl.GL_RENDERER)) == "NOOP":
            with patch.object(gloo.Program, "draw", autospec=True, side_effect=gloo.Program.draw) as draw:
                timed(counted := Mock(side_effect=picture), seconds=0.5)
            count = round(draw.call_count / counted.call_count)
            report("Python's share, in CPU time", f"{timed(picture, time.thread_time):5.1f} ms")
            floor = timed(lambda: fill(count), time.thread_time, 0.5)
            report(f"  floor: {count} bare draws through vispy", f"{floor:5.1f} ms")
            return
        if os.environ.get("GALLIUM_NOOP"):
            return
        report(f"the first picture, on {renderer.split()[0]}", f"{first:5.2f} s")
        report(f"a {SIZE[0]}x{SIZE[1]} picture", cost(picture))
        if compared := viewer.stage.compared:
            compared.comparing = False
            report("without the truth", cost(picture))
        floor = cost(lambda: (fill(1), gpu.software and frame.basis.expand(frame.coefficients)), 0.25)
        report("  floor: one fill" + " and one sum of the modes" * gpu.software, floor)


def run(*arguments, **environment):
    start = time.time()
    command = [sys.executable, "-m", *map(str, arguments)]
    quiet = subprocess.DEVNULL if arguments[0] == "vrflow" else None
    subprocess.run(command, env=os.environ | environment | {"STARTED": str(start)}, stdout=quiet, check=True)
    return f"{time.time() - start:5.2f} s"


def measure(scene, folder):
    print(scene, flush=True)
    screenshot = "vrflow", "preview", "--screenshot", folder / "picture.png", "--overwrite"
    report("--screenshot, starting the scene itself", run(*screenshot, "--scene", scene, "--port", 0))
    with serve_in_subprocess("--scene", scene) as server:
        report("--screenshot of a running server", run(*screenshot, server.url))
        run("benchmarks.clients.viewer", server.url)
        run("benchmarks.clients.viewer", server.url, GALLIUM_NOOP="1")


if __name__ == "__main__":
    if sys.argv[1:]:
        pictures(sys.argv[1])
    else:
        use_one_thread()  # for the processes that it starts
        with tempfile.TemporaryDirectory() as scratch:
            for name in ("cylinder", "wing", "deicing"):
                measure(name, Path(scratch))
