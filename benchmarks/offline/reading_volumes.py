"""Importing volumes: time and peak memory on an input and on ten times as much, beside the quickest peer.

Each peer writes the same arrays with h5py, and checks nothing. Scratch files take about 2 GB.
"""

import argparse
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pyvista as pv
from pyarrow import csv, table
from scipy.interpolate import LinearNDInterpolator

from benchmarks.offline.reading import copy_arrays, measure
from vrflow.data.importers import import_files

SNAPSHOTS = 16
RANDOM = np.random.default_rng(0)


def ours(path: Path, **options: object) -> None:
    import_files(path, path.with_name("out.h5"), dt=1, length_unit="m", **options)


def store(path: Path, snapshots: Iterable[np.ndarray]) -> None:
    with h5py.File(path.with_name("out.h5"), "w") as file:
        for number, snapshot in enumerate(snapshots):
            file[str(number)] = np.asarray(snapshot, np.float32)


def lines(cells: float) -> list[np.ndarray]:
    return [np.arange(round(cells ** (1 / 3)) + extra, dtype=np.float64) for extra in (1, 0, -1)]


def points(cells: float) -> np.ndarray:
    return np.stack(np.meshgrid(*lines(cells)[::-1], indexing="ij")[::-1], -1).reshape(-1, 3)


def write_arrays(path: Path, cells: float, time_last: bool = False) -> None:
    axes = lines(cells)
    values = RANDOM.random((SNAPSHOTS, *map(len, axes[::-1])), np.float32)
    with h5py.File(path, "w") as file:
        file.update(zip("xyz", axes, strict=True))
        file.update(dict.fromkeys("uvw", np.ascontiguousarray(values.T) if time_last else values))


def turn_arrays(path: Path) -> None:
    with h5py.File(path) as file:
        store(path, (np.ascontiguousarray(file[name][()].T) for name in "uvw"))


def cut_arrays(path: Path) -> None:
    with h5py.File(path) as file:
        store(path, (file[name][:, :, 7] for name in "uvw"))


def write_tables(path: Path, cells: float) -> None:
    places = points(cells)
    columns = [*places.T, *RANDOM.normal(size=places.T.shape).round(5)]
    path.mkdir()
    for number in range(SNAPSHOTS):
        csv.write_csv(table(columns, list("xyzuvw")), path / f"B{number}.csv")


def parse_tables(path: Path) -> None:
    tables = (csv.read_csv(file, csv.ReadOptions(use_threads=False)) for file in path.iterdir())
    store(path, (np.array(each.columns[3:]) for each in tables))


def write_meshes(path: Path, cells: float, bent: bool = True) -> None:
    mesh = pv.RectilinearGrid(*lines(cells))
    if bent:
        mesh = mesh.cast_to_structured_grid().cast_to_unstructured_grid()
        mesh.points = mesh.points + 0.3 * np.sin(mesh.points[:, ::-1])
    mesh.cell_data["U"] = RANDOM.random((mesh.n_cells, 3), np.float32)
    path.mkdir()
    for number in range(SNAPSHOTS):
        mesh.save(path / f"flow_{number}.{'vtu' if bent else 'vtr'}", compression=None)


def read_grids(path: Path) -> None:
    store(path, (pv.read(file)["U"] for file in path.iterdir()))


def sample_meshes(path: Path) -> None:
    def sampled(mesh: pv.DataSet) -> np.ndarray:
        sides = np.rint(np.ptp(np.reshape(mesh.bounds, (3, 2)), axis=1)).astype(int)
        grid = pv.ImageData(dimensions=sides, origin=np.add(mesh.bounds[::2], 0.5))
        return grid.sample(mesh.cell_data_to_point_data())["U"]

    store(path, (sampled(pv.read(file)) for file in path.iterdir()))


def write_cloud(path: Path, cells: float) -> None:
    places = RANDOM.uniform(0, cells ** (1 / 3), (round(cells), 3))
    with h5py.File(path, "w") as file:
        file.update(xyz=places, velocity=RANDOM.random((SNAPSHOTS, *places.shape), np.float32))


def interpolate_cloud(path: Path) -> None:
    with h5py.File(path) as file:
        places, values = file["xyz"][()], file["velocity"][()].swapaxes(0, 1)
    store(path, LinearNDInterpolator(places, values)(points(len(places))).swapaxes(0, 1))


turned_arrays, grids = partial(write_arrays, time_last=True), partial(write_meshes, bent=False)
CASES = {  # the input's name, what writes it, its cells, the import's options, and the peer
    "HDF5": ("a.h5", write_arrays, 2.1e6, {}, "h5py copy", copy_arrays),
    "HDF5, time last": ("a.h5", turned_arrays, 2.1e6, {}, "numpy, whole", turn_arrays),
    "HDF5, one plane": ("a.h5", write_arrays, 2.1e6, {"plane": "y=7"}, "h5py slice", cut_arrays),
    "CSV": ("a", write_tables, 2e5, {}, "pyarrow.csv", parse_tables),
    "VTK grid": ("a", grids, 1e6, {}, "pyvista read", read_grids),
    "VTK mesh": ("a", write_meshes, 2e5, {"spacing": 1}, "pyvista sample", sample_meshes),
    "Scattered points": ("a.h5", write_cloud, 5e4, {"spacing": 1}, "scipy", interpolate_cloud),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the start of the names of the cases to run")
    only = parser.parse_args().only
    print(f"{SNAPSHOTS} snapshots           cells      s  peak MB   peer                 s  peak MB  ratio")
    for name, (file, write, most, options, peer_name, peer) in CASES.items():
        for cells in (most / 10, most) * name.startswith(only):
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, file), cells)
                theirs, own = measure(peer, path), measure(partial(ours, **options), path)
            print(
                f"{name:<18}{cells:>10,.0f}{own.seconds:>7.2f}{own.peak_bytes / 1e6:>9.0f}   {peer_name:<15}"
                f"{theirs.seconds:>7.2f}{theirs.peak_bytes / 1e6:>9.0f}{own.seconds / theirs.seconds:>7.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
