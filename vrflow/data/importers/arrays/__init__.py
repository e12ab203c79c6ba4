"""Snapshots out of named arrays, whichever files they came in."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.arrays.interpret import interpret
from vrflow.data.importers.arrays.steps import read_steps
from vrflow.data.importers.containers import Array, Arrays, open_arrays
from vrflow.data.importers.parts import Job, Part, blaming
from vrflow.errors import InputError

Opener = Callable[[Path, Path], AbstractContextManager[tuple[str, Arrays]]]


def read_container(path: Path, job: Job) -> Iterator[Part]:
    with open_arrays(path, job.scratch) as (kind, arrays):
        runs = list(dict.fromkeys(name.split("/")[1] for name in arrays if name.startswith("runs/")))
        if runs and all(f"runs/{run}/t" in arrays for run in runs) and h5py.is_hdf5(path):
            yield from _read_dataset(path, arrays, job)
        else:
            yield from read_steps(path, kind, arrays, job)


def _read_dataset(path: Path, arrays: Arrays, job: Job) -> Iterator[Part]:
    """vrflow's own layout, which fixes the names, the units, the order of the axes and the mask's sense."""
    shared = {{"mask": "fluid"}.get(name, name): arrays[name] for name in arrays if "/" not in name}
    volume = any(isinstance(array, Array) and len(array.shape) == 4 for array in arrays.values())
    job = job.with_options(axes=job.options.axes or ("tzyx" if volume else "tyx"))
    with h5py.File(path, "r") as file:
        splits = {run: group.attrs.get("split") for run, group in file["runs"].items()}
    for run, split in splits.items():
        own = {n.removeprefix(f"runs/{run}/"): a for n, a in arrays.items() if n.startswith(f"runs/{run}/")}
        inputs = {n.removeprefix("inputs/"): a for n, a in own.items() if n.startswith("inputs/")}
        own = {name: array for name, array in own.items() if "/" not in name}
        for part in interpret(path, "vrflow dataset", shared | own, job, finished=True):
            part.inputs = {name: array.read() for name, array in inputs.items() if isinstance(array, Array)}
            split = split.decode() if isinstance(split, bytes) else split
            yield replace(part, run=run, split=split, si=True, share=1 / len(splits))


def read_bundle(files: Mapping[str, Path], job: Job, opener: Opener = open_arrays) -> Iterator[Part]:
    """Files that hold a variable each, by the name that each stands for."""
    merged: Arrays = {}
    owners: dict[str, Path] = {}
    with ExitStack() as stack:
        for variable, path in files.items():
            with blaming(path):
                kind, arrays = stack.enter_context(opener(path, job.scratch))
                for name, array in _named(arrays, variable).items():
                    if name in merged and not _same(merged[name], array):
                        raise InputError(
                            f"{owners[name]} and {path} each have another {name}; "
                            "files of one variable each must share their grid and their times"
                        )
                    merged[name], owners[name] = array, path
        largest = max(files.values(), key=lambda path: (names.role(path.stem) is None, path.stat().st_size))
        yield from read_steps(largest, kind, merged, job)


def _named(arrays: Arrays, variable: str) -> Arrays:
    """A file's only field takes the file's name, unless its own says what it is."""
    numeric = [name for name, array in arrays.items() if isinstance(array, Array)]
    fields = [name for name in numeric if names.role(name) not in (*names.COORDINATES, "lon", "lat")]
    if len(fields) != 1 or names.role(fields[0]) or names.is_known_scalar(fields[0]):
        return arrays
    return {variable if name == fields[0] else name: array for name, array in arrays.items()}


def _same(one: Array | str | None, other: Array | str | None) -> bool:
    if not isinstance(one, Array) or not isinstance(other, Array):
        return True
    alike = (one.shape, one.unit) == (other.shape, other.unit) and len(one.sizes) <= 3
    return alike and np.array_equal(one.read(), other.read(), equal_nan=True)


def read_cfdbench(case: Path, job: Job) -> Iterator[Part]:
    """case.json gives the domain and any body; u.npy and v.npy are (t, y, x) in SI units."""
    path = case / "case.json"
    try:
        given = json.loads(path.read_text(encoding="utf-8-sig"))
        edges = [
            (float(given[f"{axis}_min"]), float(given[f"{axis}_max"]))
            if "x_min" in given
            else (0, float(given[size]))
            for axis, size in (("x", "width"), ("y", "height"))
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} does not give the size of the domain: {error!r}") from None
    fixed = job.with_options(axes="tyx", spacing=1.0, region=None)
    files = {file.stem: file for file in sorted(case.glob("*.npy"))}
    part = next(read_bundle(files, replace(fixed, used=set())))
    x, y = (
        low + (np.arange(len(cells)) + 0.5) * (high - low) / len(cells)
        for (low, high), cells in zip(edges, part.axes, strict=True)
    )
    if "radius" in given and "x_min" in given:
        part.fluid = np.hypot(x, y[:, None]) > given["radius"]
    elif "barrier_width" in given:  # the dam stands 0.5 m from the inlet
        part.fluid = (x < 0.5) | (x > 0.5 + given["barrier_width"]) | (y[:, None] > given["barrier_height"])
    speeds = [given[name] for name in ("vel_in", "vel_top", "velocity") if name in given]
    inputs = {"inflow": np.full(part.count, float(speeds[0]))} if speeds else {}
    yield replace(part, path=case, format="CFDBench", axes=(x, y), inputs=inputs, run=case.name, si=True)
