"""The de-icing scene at its busiest: four trainees keep nearly every droplet on the wing melting.

python -m benchmarks.server.deicing [DROPLETS ...]

The floor is a step's arithmetic at the rate of a large matrix product, plus one read and one write of the
state that it advances, at the rate of a large copy. Both are measured here, for one core.
"""

import dataclasses
import math
import os
import re
import sys
import tempfile
import time
import timeit
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch
from vrflow.scenes.deicing.surface import SLICES

import vrflow
from benchmarks.server.harness import cpu_seconds, peak_memory
from tests.server.rig import metrics, wait_for
from vrflow.data.scene_file import load_scene, save_scene
from vrflow.scenes.deicing import film
from vrflow.scenes.deicing.wing import ROOT_Z, SPAN, station
from vrflow.server.launch import serve_in_subprocess
from vrflow.solvers.droplet import cells as droplet_cells
from vrflow.solvers.droplet import model as droplet

# Thick ice and lukewarm fluid, so that the droplets are still melting when the time is up.
SCENARIO = """
title = "Flood"
ice = { load_kg_m2 = 1.5, radius_mm = [1.8, 2.5] }
fluid = { celsius = 25.0, litres_per_minute = 200.0 }
"""
TRAINEES, WETTING, MEASURED = 4, 3.0, 9.0  # seconds
CELL_OPERATIONS, SIGMOID_OPERATIONS = 22, 18  # for a cell's substep, and for an activation


def sweep(clients, seconds):
    end = time.perf_counter() + seconds
    while (now := time.perf_counter()) < end:
        for number, client in enumerate(clients):
            z = ROOT_Z + SPAN * (number + 2 * abs(now / 2.9 % 1 - 0.5)) / len(clients)
            x, y, chord = station(z)
            along = 2 * abs(now / 0.37 % 1 - 0.5)
            client.pose(
                "nozzle", (x + chord * (0.7 * along - 0.05), y + 2.0, z + 0.1), (0.0, -1.0, -0.05), 1.0
            )
        time.sleep(1 / 90 - now % (1 / 90))


def tick_quantile(before, after, share):
    """The upper edge of the histogram's bucket that holds it."""
    prefix = "vrflow_tick_seconds_bucket["
    counts = {
        float(key[len(prefix) : -1]): after[key] - before[key] for key in after if key.startswith(prefix)
    }
    return min(edge for edge, count in counts.items() if count >= share * counts[math.inf])


def scene_seconds(client):
    """How far the attempt has got, from the fluid that it has used."""
    litres = int(re.search(r"Fluid (\d+) L", client.layer("status").text)[1])
    return litres / (TRAINEES * 200 / 60)


def droplet_floor(network):
    """Seconds for one droplet's step."""

    def best(work):
        """In CPU time, so that more threads do not raise the rate."""
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=7))

    square, (source, target) = np.ones((1024, 1024), np.float32), np.ones((2, 1 << 25), np.float32)
    flops = 2 * 1024**3 / best(lambda: square @ square)
    bandwidth = 2 * source.nbytes / best(lambda: np.copyto(target, source))
    layers = network.embed, network.tcn, network.memory
    width, hidden = network.tcn.width, network.memory.width
    operations = 2 * sum(weights.numel() for layer in layers for weights in layer.parameters())
    operations += SIGMOID_OPERATIONS * (len(network.tcn.layers) * width + 5 * hidden)
    operations += CELL_OPERATIONS * droplet_cells.COUNT * droplet_cells.SUBSTEPS
    state = droplet_cells.COUNT + sum(part.numel() for part in network.initial_state(torch.zeros(1)))
    traffic = 2 * (4 * state + film.PATCH.itemsize)
    print(
        f"A droplet's step is {operations:,} operations at {flops / 1e9:.0f} G a second, "
        f"and {traffic:,} bytes at {bandwidth / 1e9:.0f} GB/s"
    )
    return operations / flops + traffic / bandwidth


def measure(scene, scenario, floor):
    with serve_in_subprocess("--scene", scene, "--scenario", scenario) as server, ExitStack() as stack:
        clients = [
            stack.enter_context(vrflow.connect(server.url, role="trainee", name=f"Trainee {number + 1}"))
            for number in range(TRAINEES)
        ]
        wait_for(lambda: (frame := clients[0].sample()) and not frame.stale)
        sweep(clients, WETTING)
        before, received = metrics(server.at.page), [client.bytes_received for client in clients]
        started, pid = time.perf_counter(), server.process.pid
        cpu, simulated = -cpu_seconds(pid), -scene_seconds(clients[0])
        sweep(clients, MEASURED)
        cpu += cpu_seconds(pid)
        simulated += scene_seconds(clients[0])
        after, seconds = metrics(server.at.page), time.perf_counter() - started
        rate = (
            max(client.bytes_received - old for client, old in zip(clients, received, strict=True)) / seconds
        )
        liquid = clients[0].layer("ice").values["value"]

        started = time.perf_counter()
        with vrflow.connect(server.url) as late:
            wait_for(lambda: late.layer("ice") and late.layer("skin"), every=0.002)
            joined = time.perf_counter() - started
        memory = peak_memory(pid)

    ticks, busy = (
        after[key] - before[key] for key in ("vrflow_tick_seconds_count", "vrflow_tick_seconds_sum")
    )
    p99 = tick_quantile(before, after, 0.99)
    step, least = cpu / simulated / 90, floor * len(liquid) / SLICES
    print(
        f"{len(liquid):,} droplets, {np.mean(liquid > 0):.0%} of them melting at the end:\n"
        f"  {ticks / seconds:.1f} ticks a second (target: 90)\n"
        f"  tick: mean {1e3 * busy / ticks:.1f} ms, p99 under {1e3 * p99:g} ms (target at 10,800: 8 ms)\n"
        f"  the attempt runs at {simulated / seconds:.0%} of real time (target: 100%)\n"
        f"  {1e3 * step:.1f} ms of the server's CPU time for each of the 90 steps a second: "
        f"{step / least:.1f} times the droplets' floor of {1e3 * least:.2f} ms\n"
        f"  the server's peak memory: {memory / 1e6:.0f} MB\n"
        f"  {rate / 1e3:.0f} kB/s to a client (target: 250)\n"
        f"  a late joiner has the wing after {joined:.2f} s (target: 1 s)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VRFLOW_HOME"] = folder  # these attempts are no one's
        scenario, shipped = Path(folder, "flood.toml"), load_scene("deicing")
        scenario.write_text(SCENARIO)
        floor = droplet_floor(droplet.load_network(shipped))
        for count in map(int, sys.argv[1:] or (10_800, 100_000)):
            scene = Path(folder, f"{count}.vrscene")
            save_scene(dataclasses.replace(shipped, settings=shipped.settings | {"droplets": count}), scene)
            measure(scene, scenario, floor)
