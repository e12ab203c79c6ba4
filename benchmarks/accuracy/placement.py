"""Placed sensors beside random layouts on the cylinder, each with a reconstructor trained for it.

python -m benchmarks.accuracy.placement cylinder.h5
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np
import torch

from benchmarks.accuracy.reduced import Reduced
from vrflow.codec.basis import decode_basis
from vrflow.data.dataset import open_dataset
from vrflow.data.scene_file import load_scene
from vrflow.fields import Channel
from vrflow.models.device import choose_device
from vrflow.models.modal import Reconstructor
from vrflow.training.fit import Schedule
from vrflow.training.modal.reconstructor import fit_reconstructor, history_of, scale_reconstructor
from vrflow.training.prepare.placement import candidate_cells, place_sensors
from vrflow.training.prepare.splits import split_dataset, thinned
from vrflow.training.prepare.textures import Textures
from vrflow.training.prepare.windows import Windows

COUNTS, RANDOM_LAYOUTS = (4, 8), 7


def random_layout(grid, count, random):
    rows, columns = np.unravel_index(
        random.choice(np.flatnonzero(grid.mask), count, replace=False), grid.shape
    )
    return tuple(
        Channel("", grid.x[i], grid.y[j], quantity)
        for j, i in zip(rows, columns, strict=True)
        for quantity in "uv"
    )


def error_with(reduced, truth, layout, columns, steps):
    timing = reduced.spec.timing
    training, validation, test = (
        Windows(
            dataclasses.replace(windows.series, readings=windows.series.readings[:, columns]), timing, layout
        )
        for windows in (reduced.training, reduced.validation, reduced.test)
    )
    torch.manual_seed(0)
    trunk = {"width": 256, "depth": 0, "waves": 64}
    network = Reconstructor(timing.frames, len(layout), len(truth.modes), 256, 2, trunk).to(training.device)
    scale_reconstructor(network, training.series, layout)
    fit_reconstructor(network, training, validation, 512, Schedule(steps))
    return truth.mae(history_of(network, timing.frames)(test.clean(truth.rows))[0][:, -1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scene", default="cylinder")
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()
    scene, random = load_scene(arguments.scene), np.random.default_rng(0)
    with open_dataset(arguments.data) as dataset:
        grid, basis = dataset.grid, decode_basis(scene.parts[scene.model().basis])
        textures = Textures(scene.model().fields, grid.mask, torch.device("cpu"))
        snapshots = torch.cat(
            [textures(block).view(block.shape) for block in thinned(split_dataset(dataset)[0], 500)]
        )
        cells = candidate_cells(max(COUNTS), grid, textures.fields, [snapshots.numpy()])
        groups = [
            [
                place_sensors(
                    count,
                    grid,
                    textures.fields,
                    basis,
                    [(snapshots - snapshots.mean(0)).flatten(1).numpy()],
                    cells,
                )
            ]
            + [random_layout(grid, count, random) for _ in range(RANDOM_LAYOUTS)]
            for count in COUNTS
        ]
        channels = tuple(channel for group in groups for layout in group for channel in layout)
        reduced = Reduced(dataset, scene, choose_device("auto")[0], channels)
        truth = reduced.truth("test", 7)
    for count, group in zip(COUNTS, groups, strict=True):
        placed, *others = (
            error_with(
                reduced, truth, layout, [channels.index(channel) for channel in layout], arguments.steps
            )
            for layout in group
        )
        print(
            f"{count} sensors, mean absolute error in m/s: placed {placed:.4f}; random median "
            f"{np.median(others):.4f}, best {min(others):.4f}, worst {max(others):.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
