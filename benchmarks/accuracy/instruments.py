"""The force on a body beside the solver's own, and the map of the likely error beside the real error.

With no argument it gives the forces. With rigs of benchmarks.rigs, it scores the map on their held-out runs.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.rigs.__main__ import trained
from benchmarks.rigs.catalogue import RIGS
from benchmarks.rigs.flows import CYLINDER
from vrflow.codec.basis import Basis
from vrflow.data.flow_space import FlowSpace
from vrflow.data.scene_file import load_scene
from vrflow.fields import VELOCITY, Field
from vrflow.instruments.force import force_probe
from vrflow.instruments.quantities import Quantities
from vrflow.instruments.sensors import SensorModel, Sensors
from vrflow.pipeline.pipeline import Pipeline
from vrflow.solvers.tunnel import UNITS, Tunnel

WING = {"shape": "naca", "digits": "2418", "leading_edge": [0.05, 0.075], "chord": 0.06, "angle_degrees": 10}
WIDE = CYLINDER["body"] | {"diameter": 0.025}
BODIES = {  # the changes to the cylinder's tunnel, and the wind
    "Cylinder, 20 cells across, Re 840": ({}, 4.2),
    "Cylinder, 20 cells across, Re 100": ({}, 0.5),
    "Cylinder, 10 cells across, Re 200": ({"cells": [120, 70], "viscosity": 2e-4}, 2.0),
    "Cylinder, 5 cells across, Re 190": ({"cells": [48, 28], "viscosity": 4e-4, "body": WIDE}, 3.0),
    "NACA 2418 at 10 degrees, 40 cells long, Re 1200": ({"cells": [160, 94], "body": WING}, 2.0),
}


def forces(name, changes, speed):
    """From the solver's own fields, so that no model's error is in it."""
    tunnel, snapshots, true = Tunnel(CYLINDER | changes, speed), [], []
    for t in (0.5 + 0.004 * np.arange(60)) / speed:
        tunnel.advance(t)
        snapshots.append(tunnel.snapshot(pressure=True))
        true.append(tunnel.force)
    fields, basis = (
        [Field(name, UNITS[name]) for name in "uvp"],
        Basis.whole(np.array(snapshots), tunnel.grid.mask, b""),
    )
    viscosity = tunnel.settings.viscosity * tunnel.settings.density
    found = force_probe(FlowSpace(tunnel.grid, fields, (), basis), fields[2], viscosity).modes[:, 0]
    drag, lift = np.linalg.norm(found - true, axis=0) / np.linalg.norm(true, axis=0)
    print(f"{name}: the rms error is {drag:.1%} of the drag and {lift:.1%} of the lift")


def error_map(name, scene, run):
    pipeline, errors, bounds = Pipeline(scene, device="cpu"), [], []
    truths = dict(zip(run.rows.tolist(), run.fields, strict=True))
    for row, (t, readings) in enumerate(zip(run.t, run.readings, strict=True)):
        pipeline.ingest(t, readings)
        if (estimate := pipeline.estimate()) and row in truths:
            errors.append(np.abs(pipeline.expand(estimate.coefficients[1]) - truths[row]))
            bounds.append(estimate.error[1])
    space, seen = FlowSpace.of(pipeline.spec, pipeline.basis), pipeline.sensitivity
    sensors = Sensors(Quantities(space), SensorModel(seen.weights, pipeline.reading_bias, seen.variances))
    likely = sensors.likely_error(np.ones(len(space.layout), bool)).fields
    real, mapped = np.mean(errors, 0), np.mean(bounds) * np.stack([likely[each] for each in VELOCITY[:2]])
    real, mapped = (each[np.isfinite(real + mapped)] for each in (real, mapped))
    close = np.abs(np.log2(mapped / real)) < 1
    alike = np.corrcoef(real, mapped)[0, 1]
    print(
        f"{name}: a correlation of {alike:.2f}, and within a factor of 2 at {close.mean():.0%} of the cells"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", help=", ".join(RIGS))
    parser.add_argument("--scene", help="for the rigs, in place of one that is trained for each")
    given = parser.parse_args()
    for name, (changes, speed) in {} if given.rigs else BODIES.items():
        forces(name, changes, speed)
    with tempfile.TemporaryDirectory() as folder:
        for name in given.rigs:
            rig = RIGS[name](Path(folder))
            scene = given.scene or ("cylinder" if rig.shipped else None)
            error_map(name, load_scene(scene) if scene else trained(rig, Path(folder)), rig.held_out())


if __name__ == "__main__":
    main()
