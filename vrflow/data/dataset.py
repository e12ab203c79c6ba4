"""The HDF5 dataset layout of docs/formats.md: reading it in pieces, and writing it as it comes."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike

from vrflow.data.kinds import DATASET, other_kind
from vrflow.errors import InputError
from vrflow.fields import AXES, Bools, Floats, Grid, velocity_in
from vrflow.files import atomic_output

SPLITS = ("train", "validation", "test")
_BLOCK_BYTES = 8 << 20


@dataclass(frozen=True, eq=False)
class Run:
    """One time series of snapshots. `split` is one of SPLITS, or None where the file does not say."""

    name: str
    t: Floats
    split: str | None
    inputs: dict[str, Floats]
    arrays: list[h5py.Dataset]

    def read(self, rows: slice, slab: slice = slice(None)) -> Floats:
        """(snapshots, fields, *shape), float32, of `slab` along the first axis. NaN marks a missing value."""
        count, depth = (
            len(range(n)[part]) for n, part in zip(self.arrays[0].shape, (rows, slab), strict=False)
        )
        block = np.empty((count, len(self.arrays), depth, *self.arrays[0].shape[2:]), np.float32)
        for index, array in enumerate(self.arrays):
            try:
                block[:, index] = array[rows, slab]
            except OSError as error:
                raise _fault(array, f"is damaged: {error}") from None
        return block

    def blocks(self, rows: slice = slice(None)) -> Iterator[tuple[slice, Floats]]:
        """The snapshots in `rows`, in pieces small enough to keep memory flat."""
        start, stop, step = rows.indices(len(self.t))
        span = step * max(1, _BLOCK_BYTES // (4 * len(self.arrays) * math.prod(self.arrays[0].shape[1:])))
        for first in range(start, stop, span):
            piece = slice(first, min(first + span, stop), step)
            yield piece, self.read(piece)


@dataclass(frozen=True, eq=False)
class Dataset:
    path: Path
    grid: Grid
    units: dict[str, str]  # by field, in the order that `Run.read` uses: the velocity, then the rest by name
    runs: list[Run]
    origin: datetime | None = None  # the date at t = 0

    @property
    def field_names(self) -> list[str]:
        return list(self.units)

    @property
    def velocity(self) -> list[str]:
        return velocity_in(self.units)


def check_axes(dataset: Dataset, scene: Grid) -> None:
    if dataset.grid.z is not None and scene.z is None:
        raise InputError(f"{dataset.path} is 3-D, and the scene 2-D; cut it with vrflow import --plane")
    if dataset.grid.z is None and scene.z is not None:
        raise InputError(f"{dataset.path} is 2-D, and the scene 3-D, so it needs snapshots of the volume")


@contextmanager
def open_dataset(path: Path) -> Iterator[Dataset]:
    if not path.is_file():
        raise InputError(f"no dataset {path}: there is no such file")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        cause = _hdf5_cause(error)
        raise InputError(
            other_kind(path, DATASET) or f"{path} is not a readable HDF5 dataset: {cause}"
        ) from None
    with file:
        groups = file.get("runs")
        if not isinstance(groups, h5py.Group) or not len(groups):
            raise InputError(
                f"{path} has no runs: it needs /runs/<name>/t and /runs/<name>/<field>, "
                "which vrflow import makes from other HDF5 files"
            )
        grid = _read_grid(file)
        first = next(iter(groups.values()))
        names = _field_names(first)
        units = {name: attribute_text(first[name].attrs.get("units", "")) for name in names}
        units = {name: units[name] for name in velocity_in(units)} | units
        runs = [_read_run(group, list(units), grid) for group in groups.values()]
        yield Dataset(path, grid, units, runs, _read_origin(file))


def _read_origin(file: h5py.File) -> datetime | None:
    text = attribute_text(file.attrs.get("date_at_zero", ""))
    try:
        return datetime.fromisoformat(text) if text else None
    except ValueError:
        raise _fault(file, f"has the date_at_zero {text!r}; write it as in 2024-03-01 10:15:00") from None


def _hdf5_cause(error: Exception) -> str:
    """HDF5 wraps the system's complaint in several lines of its own state."""
    text = str(error)
    if "truncated file" in text:
        return "it is cut short"
    if "unable to lock" in text:
        return "another program has it open"
    found = re.search(r"error message = '(.*?)'", text) or re.search(r"\((.*)\)", text)
    return found[1] if found else text


def attribute_text(value: Any) -> str:
    value = np.ravel(value)[0] if np.size(value) else ""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _fault(node: h5py.HLObject, cause: str) -> InputError:
    return InputError(f"{node.file.filename}: {node.name} {cause}")


def _array(group: h5py.Group, name: str, shape: tuple[int, ...] | None = None) -> h5py.Dataset:
    array = group.get(name)
    if not isinstance(array, h5py.Dataset) or array.dtype.kind not in "fiub":
        raise _fault(group, f"has no numeric array {name!r}")
    if shape is not None and array.shape != shape:
        raise _fault(array, f"has the shape {array.shape}, but its axes call for {shape}")
    return array


def _axis(group: h5py.Group, name: str, least: int) -> Floats:
    array = _array(group, name)
    if array.ndim != 1 or len(array) < least:
        raise _fault(array, f"must be a list of at least {least} values, but has the shape {array.shape}")
    values = array[()].astype(np.float64)
    if not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        raise _fault(array, "must be finite and strictly ascending")
    return values


def _read_grid(file: h5py.File) -> Grid:
    first = next(iter(file["runs"].values()))
    volume = _array(first, _field_names(first)[0]).ndim == 4
    axes = [_axis(file, name, 2) for name in AXES[: 2 + volume]]
    shape = tuple(len(axis) for axis in axes[::-1])
    mask = _array(file, "mask", shape)[()].astype(bool) if "mask" in file else np.ones(shape, bool)
    if not mask.any():
        raise _fault(file["mask"], "is false everywhere, but must be true in the fluid")
    return Grid.of(axes, mask)


def _field_names(group: h5py.HLObject) -> list[str]:
    members = group if isinstance(group, h5py.Group) else {}
    # A field may be called "quality" too, but it is no group.
    rated = isinstance(members.get("quality"), h5py.Group)
    names = [name for name in members if name not in ("t", "inputs", *["quality"] * rated)]
    if not names:
        raise _fault(group, "holds no field")
    return sorted(names)


def _read_run(group: h5py.Group, names: list[str], grid: Grid) -> Run:
    if _field_names(group) != sorted(names):
        raise _fault(group, f"holds the fields {_field_names(group)}, but the first run holds {names}")
    t = _axis(group, "t", 1)
    split = attribute_text(group.attrs["split"]) if "split" in group.attrs else None
    if split not in (None, *SPLITS):
        raise _fault(group, f"has the split {split!r}, which is none of {', '.join(SPLITS)}")
    if isinstance(group.get("inputs"), h5py.Dataset):
        raise _fault(group["inputs"], "must be a group that holds an array for each input")
    inputs = {name: _array(group["inputs"], name, t.shape)[()] for name in group.get("inputs", ())}
    arrays = [_array(group, name, (len(t), *grid.shape)) for name in names]
    return Run(group.name.rpartition("/")[2], t, split, inputs, arrays)


class RunWriter:
    def __init__(self, group: h5py.Group, units: Mapping[str, str]) -> None:
        self._group, self._units = group, units
        self._arrays: dict[str, h5py.h5d.DatasetID] = {}

    def append(
        self, t: ArrayLike, fields: Mapping[str, ArrayLike], inputs: Mapping[str, ArrayLike] | None = None
    ) -> None:
        """Add n snapshots: `t` and each input are (n,), each field (n, *shape)."""
        self._extend("t", np.asarray(t, np.float64))
        for name, values in fields.items():
            self._extend(name, np.asarray(values, np.float32))
        for name, values in (inputs or {}).items():
            self._extend(f"inputs/{name}", np.asarray(values, np.float64))

    def append_quality(self, error: ArrayLike, outside: ArrayLike) -> None:
        """For n estimated snapshots: the bound on each one's error, and whether it was flagged."""
        self._extend("quality/error", np.asarray(error, np.float32))
        self._extend("quality/outside", np.asarray(outside, bool))

    def reorder(self, order: ArrayLike, t: ArrayLike) -> None:
        """Make snapshot `order[i]` the i-th, at the time `t[i]`, holding one snapshot in memory."""
        for name in self._arrays.keys() - {"t"}:
            array, sources = self._group[name], np.asarray(order).tolist()
            for start in range(len(sources)):
                if sources[start] == start:
                    continue
                first, row = array[start], start
                while (source := sources[row]) != start:
                    array[row], sources[row], row = array[source], row, source
                array[row], sources[row] = first, row
        self._group["t"][:] = t

    def _extend(self, name: str, values: Floats | Bools) -> None:
        if name not in self._arrays:
            row = values.shape[1:]
            chunks = (max(1, 4096 // int(np.prod(row))), *row)
            array = self._group.create_dataset(
                name, (0, *row), values.dtype, maxshape=(None, *row), chunks=chunks
            )
            if self._units.get(name):
                array.attrs["units"] = self._units[name]
            self._arrays[name] = array.id
        # Through h5py's slicing, a small snapshot would take several times as long.
        stored = self._arrays[name]
        start, *row = stored.shape
        if list(values.shape[1:]) != row:
            raise ValueError(f"{name} has rows of the shape {tuple(row)}, so it cannot take {values.shape}")
        stored.set_extent((start + len(values), *row))
        target = stored.get_space()
        target.select_hyperslab((start, *[0] * len(row)), values.shape)
        stored.write(h5py.h5s.create_simple(values.shape), target, np.ascontiguousarray(values))


class DatasetWriter:
    def __init__(self, file: h5py.File, units: Mapping[str, str]) -> None:
        self._runs, self._units = file.create_group("runs", track_order=True), units

    def set_mask(self, mask: Bools) -> None:
        """For a mask that is known only once every snapshot has been seen."""
        self._runs.file["mask"][...] = mask

    def set_origin(self, origin: datetime) -> None:
        """The date at t = 0."""
        self._runs.file.attrs["date_at_zero"] = origin.isoformat(" ")

    def add_run(self, name: str, split: str | None = None) -> RunWriter:
        group = self._runs.create_group(name)
        if split is not None:
            group.attrs["split"] = split
        return RunWriter(group, self._units)


@contextmanager
def write_dataset(
    path: Path, grid: Grid, units: Mapping[str, str], overwrite: bool = False
) -> Iterator[DatasetWriter]:
    """The file takes its name only once the block has ended well."""
    with atomic_output(path, overwrite) as partial:
        # With a chunk cache, a full disk shows only as an array is freed, where HDF5 crashes on it.
        file = h5py.File(partial, "w", rdcc_nbytes=0)
        try:
            file.update(zip(AXES, grid.axes, strict=False), mask=grid.mask)
            yield DatasetWriter(file, units)
            file.close()
        except (OSError, RuntimeError) as error:
            if partial.name not in str(error):
                raise
            raise InputError(f"cannot write {path}: {_hdf5_cause(error)}") from None
        finally:
            with suppress(OSError, RuntimeError):
                file.close()
