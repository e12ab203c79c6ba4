"""Time and peak memory of `vrflow train` as a volume grows to 128 cells a side, by 1,000 snapshots.

The flow has more modes than a basis keeps. Training takes few steps, since the networks' time does not depend
on the grid. The largest dataset takes 26 GB in the temporary folder.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.offline.costs import Meter
from benchmarks.offline.synthetic import Case, Flow
from vrflow.codec.basis import decode_basis
from vrflow.data.scene_file import load_scene

STEP = 0.01


def measure(meter, case, folder):
    data, config, path = folder / "data.h5", folder / "quick.toml", folder / "my.vrscene"
    Flow(case, waves=200, harmonics=5).write(data, {"train": STEP * np.arange(case.snapshots)})
    config.write_text("[train]\nsteps = 40\n")
    cost = meter.command("train", data, output=path, sensors=case.sensors, config=config, device="cpu")
    scene, gigabytes = load_scene(path), data.stat().st_size / 1e9
    basis = decode_basis(scene.parts[scene.model().basis])
    print(
        f"{case}: {gigabytes:.1f} GB in {cost.seconds:.0f} s, {cost.seconds / gigabytes:.1f} s for each GB, "
        f"within {cost.peak / 1e9:.1f} GB; {basis.shape[0]} modes, {basis.bytes_read / 1e6:.0f} MB to expand",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="*", type=int, default=[64, 128], help="cells along each axis")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; not on Windows")
    given = parser.parse_args()
    meter = Meter(given.cpu_time)
    for side in given.sides:
        with tempfile.TemporaryDirectory() as folder:
            measure(meter, Case(side, side, 16, 1000, side), Path(folder))


if __name__ == "__main__":
    main()
