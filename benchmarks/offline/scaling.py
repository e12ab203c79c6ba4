"""Time and peak memory of the offline commands and Python calls as a job grows, beside their floors.

A floor is what it takes to start Python with the library that a job needs, plus the job's arithmetic and
traffic at the rates measured here, or the arrays that it must hold. Each job has a process of its own and one
thread. Training takes few steps, so that its preparation shows.
"""

import argparse
import json
import math
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.offline.costs import Floor, Meter
from benchmarks.offline.synthetic import Case, Flow
from vrflow.assets import CONFIGS
from vrflow.data.layout import write_layout
from vrflow.data.scene_file import load_scene
from vrflow.fields import Sampler
from vrflow.models.flow_model import MODAL
from vrflow.models.flronet import FNO_3D, GRID_KINDS
from vrflow.pipeline.pipeline import Pipeline

STEPS, BATCH, GRID_STEPS, GRID_BATCH, ROWS, STEP = 40, 256, 10, 2, 100, 0.01
RIG_SNAPSHOTS = 20
LEADS = 10  # about as many times as `evaluate` scores for each reading
SMALL, TENFOLD = Case(32, 32, 4, 300), Case(101, 101, 40, 300)
# The paper has 240 x 140 cells, 32 sensors and 50,000 snapshots.
CASES = {
    "small": SMALL,
    "paper": Case(240, 140, 32, 300),
    "cells": Case(759, 443, 32, 300),
    "sensors": Case(240, 140, 320, 300),
    "snapshots": Case(16, 16, 32, 500_000),
    "volume": Case(40, 28, 16, 300, 24),
    "large-volume": Case(86, 60, 16, 300, 52),
}
TICKS = """
import sys, numpy as np
from vrflow.data.scene_file import load_scene
from vrflow.pipeline.pipeline import Pipeline
pipeline, times = Pipeline(load_scene(sys.argv[1]), device="cpu"), []
for row in np.loadtxt(sys.argv[2], delimiter=",", skiprows=1):
    started = clock()
    pipeline.ingest(row[0], row[1:])
    pipeline.estimate()
    times.append(clock() - started)
print([sum(times), float(np.median(times))])
"""
READ_LOG = """
import sys
from vrflow.data.layout import read_layout
from vrflow.data.logs import read_log
read_log(sys.argv[1], read_layout(sys.argv[2]))
"""
FOLLOW_LOG = """
import sys
from vrflow.data.layout import read_layout
from vrflow.data.logs import LogFollower
follower = LogFollower(sys.argv[1], read_layout(sys.argv[2]))
while not follower.caught_up:
    follower.poll()
"""
CHANNEL = """
[flow]
size = {size}
cells = {cells}
viscosity = 1e-4
body = {{ shape = "{shape}", centre = {centre}, diameter = 0.04 }}
inflow = {{ speed = 4.0, low = 0.5, high = 5.0, acceleration = 50.0, smoothing = 0.005 }}
[runs]
snapshots = 300
interval = 0.001
steady.train = [4.0]
"""


class Rig:
    """A dataset, with held-out snapshots, and the files that are made from it."""

    def __init__(self, case, folder):
        self.case, self.flow, self.values = case, Flow(case), len(case.cells) * math.prod(case.cells)
        self.data, self.log, self.config = folder / "data.h5", folder / "log.csv", folder / "quick.toml"
        self.held_out = STEP * (case.snapshots + np.arange(max(ROWS, case.snapshots // 500)))
        self.flow.write(self.data, {"train": STEP * np.arange(case.snapshots), "test": self.held_out})
        self.config.write_text(f"[train]\nsteps = {STEPS}\nbatch = {BATCH}\n")

    def write_log(self, layout, t, strength=1):
        sample = Sampler(self.flow.grid, list(self.flow.names), layout)
        readings = np.concatenate([sample(self.flow.at(part, strength)) for part in np.array_split(t, 10)])
        header = ",".join(["t", *(channel.name for channel in layout)])
        np.savetxt(self.log, np.c_[t, readings], "%.10g", ",", header=header, comments="")
        return readings


def grid_flops(scene, t, readings):
    """Of the matrix products and convolutions for one new reading. Fourier transforms are left out."""
    pipeline = Pipeline(scene, device="cpu")
    pipeline.ingest_many(t[:-1], readings[:-1])
    with FlopCounterMode(display=False) as counter:
        pipeline.estimate()
    # With nothing cached, that took every frame of the window through the network.
    return counter.get_total_flops() / (1 if scene.model().kind == FNO_3D else scene.model().timing.frames)


def model_jobs(meter, run, rig, kind=MODAL):
    """`run` is the meter's `command` or its `call`."""
    folder, snapshots, rows = rig.data.parent, rig.case.snapshots, len(rig.held_out)
    path, options = folder / "my.vrscene", {"sensors": rig.case.sensors, "config": rig.config, "model": kind}
    if kind != MODAL:
        options["size"] = folder / "sizes.toml"
        compact, table = (CONFIGS / "sizes/compact.toml").read_text(), f"[{kind}]\n"
        options["size"].write_text(compact.replace(table, f"{table}steps = {GRID_STEPS}\n"))
    cost = run("train", rig.data, output=path, device="cpu", **options)
    scene = load_scene(path)
    spec, readings = scene.model(), rig.write_log(scene.model().layout, rig.held_out)
    modes, parameters = spec.network["sizes"]["modes"], spec.recipe["parameters"]
    product, read = 2 * rig.values * modes / meter.flops, 4 * rig.values / meter.reading
    held, tick = 4 * (modes * rig.values + parameters), 4 * parameters / meter.reading
    if kind == MODAL:
        step, steps = 6 * BATCH * parameters / meter.flops, STEPS
    else:
        frame = grid_flops(scene, rig.held_out, readings) / meter.flops
        window = frame * (1 if kind == FNO_3D else spec.timing.frames)
        tick, step, steps = tick + frame, 3 * (GRID_BATCH * window + tick), GRID_STEPS
    # One pass of the POD, which takes two products, then the projection and the steps.
    work = min(snapshots, 30_000) * (read + 2 * product) + snapshots * (read + product) + steps * step
    reduced = 4 * snapshots * (modes + len(spec.layout))
    meter.show("train", cost, Floor("torch", work, held + reduced), f"{modes} modes")
    if kind != MODAL:
        meter.show_step(
            "a step (wall clock)", spec.recipe["field_seconds"] / spec.recipe["done"]["steps"], step
        )

    cost = run("evaluate", rig.data, scene=path, clean_only=True, device="cpu")
    meter.show("evaluate", cost, Floor("torch", rows * (tick + read + LEADS * product), held))
    cost = run("reconstruct", rig.log, scene=path, output=folder / "out.h5", device="cpu")
    work = rows * (tick + product + 4 * rig.values / meter.writing)
    meter.show("reconstruct", cost, Floor("torch", work, held))
    if kind == MODAL:
        cost = meter.script(TICKS, path, rig.log)
        ticking, median = json.loads(cost.output)
        meter.show("Pipeline()", cost._replace(seconds=cost.seconds - ticking), Floor("torch", 0, held))
        meter.show_step("a tick", median, tick)
        adapt_jobs(meter, run, rig, path, Floor("torch", RIG_SNAPSHOTS * (read + 2 * product), held))
    return path


def adapt_jobs(meter, run, rig, scene, floor):
    """To a few snapshots of a rig whose flow is a tenth stronger, and then to a layout with a sensor less."""
    folder, layout = rig.data.parent, load_scene(scene).model().layout
    rig.flow.write(folder / "rig.h5", {"train": rig.held_out[-ROWS :: ROWS // RIG_SNAPSHOTS]}, 1.1)
    rig.write_log(layout, STEP * np.arange(-ROWS, ROWS) + rig.held_out[-1], 1.1)
    cost = run("adapt", folder / "rig.h5", scene=scene, log=rig.log, output=folder / "rig.vrscene")
    meter.show("adapt", cost, floor)
    write_layout(layout[len(rig.flow.names) :], folder / "fewer.csv")
    cost = run("adapt", None, scene=scene, sensors=folder / "fewer.csv", output=folder / "fewer.vrscene")
    meter.show("adapt, other sensors", cost, floor._replace(seconds=0))


def modal(meter, name):
    for rig in rigs(name, [CASES[name]]):
        scene = model_jobs(meter, meter.command, rig)
        meter.show("info, scene", meter.command("info", scene), Floor("h5py"))
        meter.show("info, dataset", meter.command("info", rig.data), Floor("h5py"))


def grid_model(meter, kind):
    for rig in rigs(kind, [SMALL, TENFOLD]):
        model_jobs(meter, meter.command, rig, kind)


def file_jobs(meter, run, rig):
    folder, case, size = rig.data.parent, rig.case, 4 * rig.values * rig.case.snapshots
    copy = Floor("h5py", size / meter.reading + size / meter.writing, 4 * rig.values)
    axes = "xyz"[: len(case.cells)]
    with h5py.File(rig.data) as data, h5py.File(folder / "lab.h5", "w") as lab:
        for name in (*axes, *(f"runs/train/{field}" for field in rig.flow.names)):
            data.copy(name, lab, name.rpartition("/")[2])
    order = f"t{axes[::-1]}"
    cost = run("import", folder / "lab.h5", output=folder / "in.h5", dt=STEP, length_unit="m", axes=order)
    meter.show("import", cost, copy, "the command also draws a picture" * (run == meter.command))
    meter.show("export", run("export", folder / "in.h5", output=folder / "series.pvd"), copy)

    sides = [0.24 * count / case.nx for count in case.cells]
    centre = [0.07, *(side / 2 for side in sides[1:])]
    shape = "sphere" if case.nz else "circle"
    config = CHANNEL.format(size=sides, cells=list(case.cells), shape=shape, centre=centre)
    (folder / "channel.toml").write_text(config)
    cost = run("simulate", folder / "channel.toml", output=folder / "wake.h5", jobs=1)
    # In a step the wind crosses at most a cell, and three stages each read and write the velocity and p.
    steps, traffic = 0.3 * 4.0 * case.nx / 0.24, 8 * (rig.values + math.prod(case.cells))
    work = steps * 3 * traffic / meter.reading + size / meter.writing
    meter.show("simulate", cost, Floor("numba", work, 20 * rig.values))


def files(meter):
    for rig in rigs("files", [Case(76, 44, 4, 300), CASES["paper"], CASES["volume"], CASES["large-volume"]]):
        file_jobs(meter, meter.command, rig)


def calls(meter):
    for rig in rigs("calls", [Case(48, 32, 4, 300), Case(152, 101, 40, 300)]):
        layout = load_scene(model_jobs(meter, meter.call, rig)).model().layout
        file_jobs(meter, meter.call, rig)
        write_layout(layout, layout_path := rig.log.with_name("layout.csv"))
        readings = rig.write_log(layout, STEP * np.arange(5000))
        floor = Floor("numpy", rig.log.stat().st_size / meter.reading, readings.nbytes)
        meter.show("read_log", meter.script(READ_LOG, rig.log, layout_path), floor)
        meter.show("LogFollower", meter.script(FOLLOW_LOG, rig.log, layout_path), floor._replace(held=0))


def start(meter):
    print("start")
    for name, arguments in (
        ("import vrflow", ("-c", "import vrflow")),
        ("--help", ("-m", "vrflow", "--help")),
    ):
        meter.show(name, min(meter.python(*arguments) for _ in range(3)), Floor("python"))


def rigs(name, cases):
    for case in cases:
        print(f"{name}: {case}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            yield Rig(case, Path(folder))


PARTS = {
    "start": start,
    **{name: partial(modal, name=name) for name in CASES},
    **{kind: partial(grid_model, kind=kind) for kind in GRID_KINDS},
    "files": files,
    "calls": calls,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; not on Windows")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {min(unknown)}: choose from {', '.join(PARTS)}")
    meter = Meter(arguments.cpu_time)
    print(
        f"One thread: {meter.flops / 1e9:.0f} GFLOP/s, {meter.reading / 1e9:.0f} GB/s from memory and "
        f"{meter.writing / 1e9:.1f} GB/s to a file."
    )
    for name in arguments.parts or PARTS:
        PARTS[name](meter)


if __name__ == "__main__":
    main()
