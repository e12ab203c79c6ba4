"""What the Unity client's core costs its main thread, on Mono, with a user at work in each scene.

python -m benchmarks.clients.unity [SCENE ...]

A picture's time covers the client, the input, the menu and every renderer, and one copy of each upload. It
leaves out Unity's side of each graphics call, and the GPU. The GPU's bytes are counted from the textures that
the core makes and binds. It needs Mono, the .NET SDK and the shader tools (docs/unity.md).
"""

import argparse
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

import vrflow
from benchmarks.server.harness import quantity, row
from tests.unity import toolchain
from tests.unity.driver import App, Runner, floats, look
from tests.unity.gpu import Gpu
from vrflow.server.launch import serve_in_subprocess


@contextmanager
def others_spraying(url, count=3):
    stop = threading.Event()

    def spray(clients):
        while not stop.wait(1 / 30):
            for index, client in enumerate(clients):
                tip = 2.0 + 0.5 * np.sin(time.perf_counter()), 4.0, 3.0 + index
                client.pose("nozzle", tip, (0.0, -1.0, 0.0), 1.0)

    with ExitStack() as cleanup:
        clients = [cleanup.enter_context(vrflow.connect(url, role="trainee")) for _ in range(count)]
        thread = threading.Thread(target=spray, args=(clients,))
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(stop.set)
        yield


def work(app, scene):
    """Take up the scene's tool and pull its trigger."""
    app.ready()
    if scene == "cylinder":
        app.click("Probe")
        app.aim((0.1, 1.05, 0.0), start=(0.1, 1.2, -0.15))
    elif scene == "wing":
        app.aim((-0.3, 1.2, 0.0), start=(-0.3, 1.2, -0.2))
    else:
        app.senses["right"]["aim"] = (0.2, 1.3, 0.3), look((0, -0.6, 1))
    app.pull(True)


def measure(scene, assembly, gpu, folder, seconds):
    scenario = ["--scenario", "two-step-snow"] * (scene == "deicing")
    with serve_in_subprocess("--scene", scene, *scenario) as server, Runner(assembly, "mono") as runner:
        with vrflow.connect(server.url) as probe:
            next(probe)
        with App(runner, server.url, mkdtemp(dir=folder), rig="headset") as app:
            cold = runner("Timing.Run", senses=app.senses, seconds=None)
        quantity(f"{scene}: first picture, with no cache and a cold JIT", cold["elapsed"], "s")

        with App(runner, server.url, mkdtemp(dir=folder), rig="headset") as app, ExitStack() as cleanup:
            loading = floats(runner("Timing.Run", senses=app.senses, seconds=None)["seconds"])
            quantity(f"{scene}: longest picture while the scene loads", loading.max(), "ms", 1000)
            work(app, scene)
            if scenario:
                cleanup.enter_context(others_spraying(server.url))
            runner("Timing.Run", senses=app.senses, seconds=4)
            steady = runner("Timing.Run", senses=app.senses, seconds=seconds)
            assert app.step().state == "Live" and app.now.tool

        with App(runner, server.url, mkdtemp(dir=folder), gpu=gpu, rig="headset") as app:
            work(app, scene)
            read, held = app.count_bytes()
    quantity(f"{scene}: read for an expansion", read, "MB", 1e-6)
    quantity(f"{scene}: textures", held, "MB", 1e-6)
    times, allocated = floats(steady["seconds"]), floats(steady["bytes"])
    quantity(f"{scene}: a picture, mean", times.mean(), "ms", 1000)
    row(
        f"{scene}: a picture, median and p99",
        "{:.3f}, {:.3f} ms".format(*np.percentile(1000 * times, (50, 99))),
    )
    row(f"{scene}: graphics calls in a picture", str(steady["calls"]))
    row(f"{scene}: allocated in {len(times)} pictures", f"{allocated.sum():.0f} B")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6.0, help="of steady pictures in each scene")
    parser.add_argument("scenes", nargs="*", default=["cylinder", "wing", "deicing"])
    options, software = parser.parse_args(), Gpu()
    with TemporaryDirectory() as scratch:
        built = toolchain.build_runner(Path(scratch))
        for name in options.scenes:
            measure(name, built, software, scratch, options.seconds)
