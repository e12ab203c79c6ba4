"""The solver against the published sphere at Re 300, and the wing scene's grid against both.

python -m benchmarks.solvers.volumes [sphere] [coarser] [scene-cells] [scene-tunnel] [wing] [speed]
"""

import argparse
import time

from msgspec.structs import replace

from benchmarks.solvers.wake_figures import measure
from vrflow.config import find_config
from vrflow.solvers.bodies import Sphere
from vrflow.solvers.plan import load_simulation
from vrflow.solvers.threads import core_count
from vrflow.solvers.tunnel import Tunnel

# Johnson and Patel (1999), and Kim, Kim and Choi (2001).
PUBLISHED = {"strouhal": (0.137, 0.134), "mean_drag": (0.656, 0.657), "mean_lift": (0.069, 0.067)}
SCENE = load_simulation(find_config("wing")).flow
DIAMETER = SCENE.body.chord
WIDE = (11.0, 7.0, 7.0)  # diameters


def sphere(size, cells, upstream=3.5, settle=70, watch=24) -> None:
    size = tuple(DIAMETER * side for side in size)
    body = Sphere((upstream * DIAMETER, size[1] / 2, size[2] / 2), DIAMETER)
    flow = replace(SCENE, size=size, cells=cells, body=body)
    across = " x ".join(f"{DIAMETER / step:.1f}" for step in flow.spacing)
    print(f"Sphere at Re 300 on {cells} cells, {across} across", flush=True)
    figures = measure(Tunnel(flow, 300 * flow.viscosity / DIAMETER), settle, watch)
    for name, published in PUBLISHED.items():
        value = abs(getattr(figures, name))
        misses = " and ".join(f"{value / each - 1:+.1%} from {each}" for each in published)
        print(f"  {name:10} {value:.4f}  {misses}", flush=True)


def wing() -> None:
    print("The wing at its default wind: cells, f c / U, mean drag, mean lift")
    raised = SCENE.body.leading_edge[1] + SCENE.spacing[1] / 2
    moved = replace(SCENE.body, leading_edge=(SCENE.body.leading_edge[0], raised, SCENE.body.leading_edge[2]))
    for note, flow in (
        ("the scene", SCENE),
        ("half a cell higher", replace(SCENE, body=moved)),
        ("twice as fine", replace(SCENE, cells=tuple(2 * count for count in SCENE.cells))),
    ):
        found = measure(Tunnel(flow), 22, 8)
        figures = f"{found.strouhal:.3f}  {found.mean_drag:.3f}  {found.mean_lift:.3f}"
        print(f"  {note:18} {flow.cells}  {figures}", flush=True)


def speed() -> None:
    for threads in sorted({1, core_count()}):
        tunnel = Tunnel(SCENE, threads=threads)
        tunnel.advance(0.03)
        started = time.perf_counter()
        tunnel.advance(0.13)
        print(f"The wing on {threads} threads: {10 * (time.perf_counter() - started):.1f} s a scene second")


CASES = {
    "sphere": lambda: sphere((10.0, 7.0, 7.0), (250, 175, 175), settle=56, watch=20),
    "coarser": lambda: sphere(WIDE, (220, 140, 140)),
    "scene-cells": lambda: sphere(WIDE, (200, 128, 90)),
    "scene-tunnel": lambda: sphere([side / DIAMETER for side in SCENE.size], SCENE.cells, 1.5),
    "wing": wing,
    "speed": speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="|".join(CASES))
    for name in parser.parse_args().cases or CASES:
        CASES[name]()
