"""The whole aircraft with four trainees, one to a part.

python -m benchmarks.server.deicing [DROPLETS ...]

First they work `two-step-snow` by the book. Then they flood thick ice with lukewarm fluid, under the thermal
view, which keeps most droplets melting. DROPLETS is the number on one wing.
"""

import dataclasses
import math
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

import numpy as np

import vrflow
from benchmarks.server.harness import cpu_seconds, peak_memory
from examples.deicing_procedure import POSES_A_SECOND, Operator
from tests.server.rig import metrics, wait_for
from vrflow.data.scene_file import load_scene, save_scene
from vrflow.scenes.deicing.aircraft.meshes import SKINS
from vrflow.scenes.deicing.aircraft.shape import PARTS
from vrflow.server.launch import serve_in_subprocess

FLOOD = f"""
title = "Flood"
parts = {[part.name for part in PARTS]}
ice = {{ load_kg_m2 = 1.5, radius_mm = [1.8, 2.5] }}
fluid = {{ celsius = 25.0, litres_per_minute = 280.0 }}
"""
LEAD_IN, MEASURED = 7.0, 15.0  # seconds


def by_the_book(client, part):
    return Operator(client).job([part.name])


def flooding(client, part):
    client.set("thermal", "on")
    for t in count(step=1 / POSES_A_SECOND):
        x, y, z, chord = part.station(2 * abs(t / 5.9 % 1 - 0.5))
        along = 2 * abs(t / 0.37 % 1 - 0.5)
        yield "nozzle", (x + chord * (0.7 * along - 0.05), y + 2.0, z), (0.0, -1.0, 0.0), 1.0, (0, 0, 0)


def play(jobs, seconds):
    started, together = time.perf_counter(), zip(*jobs.values(), strict=False)
    for number, poses in enumerate(islice(together, round(seconds * POSES_A_SECOND))):
        for client, pose in zip(jobs, poses, strict=True):
            client.pose(*pose)
        time.sleep(max(started + (number + 1) / POSES_A_SECOND - time.perf_counter(), 0))


def tick_quantile(before, after, share):
    """The upper edge of the histogram's bucket that holds it."""
    prefix = "vrflow_tick_seconds_bucket["
    counts = {
        float(key[len(prefix) : -1]): after[key] - before[key] for key in after if key.startswith(prefix)
    }
    return min(edge for edge, count in counts.items() if count >= share * counts[math.inf])


def attempt_seconds(client):
    minutes, seconds = re.search(r"(\d+):(\d+) of", client.layer("status").text).groups()
    return 60 * int(minutes) + int(seconds)


def measure(scene, scenario, job):
    with serve_in_subprocess("--scene", scene, "--scenario", scenario) as server, ExitStack() as stack:
        clients = [
            stack.enter_context(vrflow.connect(server.url, role="trainee", name=part.name)) for part in PARTS
        ]
        for client in clients:
            wait_for(lambda client=client: (panel := client.layer("status")) and "Air" in panel.text)
        time.sleep(0.3)  # for each one's own panel
        jobs = {client: job(client, part) for client, part in zip(clients, PARTS, strict=True)}
        clients[0].set("start")
        play(jobs, LEAD_IN)
        before, received = metrics(server.at.page), [client.bytes_received for client in clients]
        started, pid = time.perf_counter(), server.process.pid
        cpu, simulated = -cpu_seconds(pid), -attempt_seconds(clients[0])
        play(jobs, MEASURED)
        cpu += cpu_seconds(pid)
        simulated += attempt_seconds(clients[0])
        after, seconds = metrics(server.at.page), time.perf_counter() - started
        rate = max(each.bytes_received - old for each, old in zip(clients, received, strict=True)) / seconds
        wet = np.concatenate([clients[0].layer(skin).values["wet"] for skin in SKINS]) > 0

        started = time.perf_counter()
        with vrflow.connect(server.url) as late:
            wait_for(lambda: all(map(late.layer, SKINS)), every=0.002)
            joined = time.perf_counter() - started
        memory = peak_memory(pid)

    ticks, busy = (
        after[key] - before[key] for key in ("vrflow_tick_seconds_count", "vrflow_tick_seconds_sum")
    )
    p99 = tick_quantile(before, after, 0.99)
    print(
        f"  {job.__name__.replace('_', ' ')}, with {wet.mean():.0%} of the skin wet at the end:\n"
        f"    {ticks / seconds:.1f} ticks a second\n"
        f"    tick: mean {1e3 * busy / ticks:.1f} ms, p99 under {1e3 * p99:g} ms\n"
        f"    the attempt's clock ran {simulated} s in {seconds:.1f} s\n"
        f"    the server took {cpu / seconds:.0%} of a core, and {memory / 1e6:.0f} MB at its peak\n"
        f"    {rate / 1e3:.0f} kB/s to a client\n"
        f"    a late joiner has the aircraft after {joined:.2f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VRFLOW_HOME"] = folder  # these attempts are no one's
        flood, shipped = Path(folder, "flood.toml"), load_scene("deicing")
        flood.write_text(FLOOD)
        for droplets in map(int, sys.argv[1:] or [10_800]):
            scene = Path(folder, f"{droplets}.vrscene")
            save_scene(
                dataclasses.replace(shipped, settings=shipped.settings | {"droplets": droplets}), scene
            )
            print(f"{droplets:,} droplets on a wing")
            measure(scene, "two-step-snow", by_the_book)
            measure(scene, flood, flooding)
