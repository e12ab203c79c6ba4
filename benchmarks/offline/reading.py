"""Import and log reading: time and peak memory on small and large inputs, beside the floor.

Every measurement has a process of its own. Scratch files take about 3 times --gigabytes.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd
import psutil
import pyarrow.compute  # noqa: F401, so that neither side's time holds the loading of its parser

from vrflow.data.importers import import_files
from vrflow.data.logs import read_log

NY, NX = 140, 240
CHANNELS = [f"p{number:02}_{part}" for number in range(32) for part in "uv"]


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def _timed(work: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def measure(work: Callable[[Path], object], path: Path) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future, peak = pool.submit(_timed, work, path), 0
        worker = psutil.Process(multiprocessing.active_children()[0].pid)
        while wait([future], timeout=0.005).not_done:
            peak = max(peak, worker.memory_info().rss)
        cost = Cost(future.result(), peak)
    path.with_name("out.h5").unlink(missing_ok=True)
    return cost


def write_arrays(path: Path, size: float, time_last: bool = False) -> None:
    count = round(size / (8 * NY * NX))
    shape = (NY, NX, count) if time_last else (count, NY, NX)
    row = np.random.default_rng(0).random(shape[1:], np.float32)
    with h5py.File(path, "w") as file:
        file["x"], file["y"] = np.arange(NX), np.arange(NY)
        for name in "uv":
            array = file.create_dataset(name, shape, np.float32)
            for index in range(shape[0]):
                array[index] = row


def write_turned_arrays(path: Path, size: float) -> None:
    write_arrays(path, size, time_last=True)


def import_arrays(path: Path) -> None:
    with h5py.File(path) as file:
        axes = "tyx" if file["u"].shape[1:] == (NY, NX) else "yxt"
    import_files(path, path.with_name("out.h5"), dt=1, length_unit="m", axes=axes)


def copy_arrays(path: Path) -> None:
    with h5py.File(path) as source, h5py.File(path.with_name("out.h5"), "w") as target:
        for name, array in source.items():
            copy = target.create_dataset(name, array.shape, array.dtype)
            step = max(1, (1 << 21) * len(array) // array.size)
            for start in range(0, len(array), step):
                copy[start : start + step] = array[start : start + step]


def write_piv(path: Path, size: float) -> None:
    x, y = np.meshgrid(np.arange(114) / 3, np.arange(60) / 3)
    u, v = np.random.default_rng(0).normal(size=(2, x.size))
    table = pd.DataFrame({"x [mm]": x.ravel(), "y [mm]": y.ravel(), "u [m/s]": u, "v [m/s]": v})
    text = table.to_csv(sep="\t", index=False, float_format="%.5g")
    path.mkdir()
    for number in range(round(size / len(text))):
        (path / f"B{number}.txt").write_text(text)


def import_piv(path: Path) -> None:
    import_files(path, path.with_name("out.h5"), dt=1)


def parse_piv(path: Path) -> None:
    for file in path.iterdir():
        pd.read_csv(file, sep="\t")


def write_log(path: Path, size: float) -> None:
    readings = np.random.default_rng(0).normal(size=(100, len(CHANNELS)))
    readings[np.abs(readings) > 2.5] = np.nan
    rows = pd.DataFrame(readings).to_csv(header=False, index=False, float_format="%.5f").splitlines()
    with path.open("w") as file:
        file.write(",".join(["t", *CHANNELS]) + "\n")
        file.writelines(f"{i / 500},{rows[i % 100]}\n" for i in range(round(size / len(rows[0]))))


def parse_log(path: Path) -> None:
    read_log(path, CHANNELS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=0.8, help="the size of the large arrays")
    parser.add_argument("--folder", type=Path, help="where the scratch files go")
    arguments = parser.parse_args()
    large = arguments.gigabytes * 1e9
    cases = [
        ("HDF5, time first", write_arrays, import_arrays, "h5py copy", copy_arrays, (large / 10, large)),
        ("HDF5, time last", write_turned_arrays, import_arrays, "h5py copy", copy_arrays, (large / 2, large)),
        ("PIV text", write_piv, import_piv, "pandas.read_csv", parse_piv, (5e6, 50e6)),
        ("Sensor log", write_log, parse_log, "pandas.read_csv", pd.read_csv, (5e6, 50e6)),
    ]
    print("Input                  MB      s   s/GB  peak MB   floor                 s  peak MB  ratio")
    for name, write, ours, floor_name, floor, sizes in cases:
        for size in sizes:
            with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
                write(path := Path(folder, "input.h5" if "HDF5" in name else "input"), size)
                least, cost = measure(floor, path), measure(ours, path)
            print(
                f"{name:<18}{size / 1e6:>7.0f}{cost.seconds:>7.2f}{cost.seconds / size * 1e9:>7.1f}"
                f"{cost.peak_bytes / 1e6:>9.0f}   {floor_name:<17}{least.seconds:>6.2f}"
                f"{least.peak_bytes / 1e6:>9.0f}{cost.seconds / least.seconds:>7.2f}"
            )


if __name__ == "__main__":
    main()
