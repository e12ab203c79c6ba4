"""An array in a file, which is read in pieces."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vrflow.fields import Bools, Floats

IN_MEMORY_BYTES = 64 << 20
Index = tuple[slice | int, ...]


@dataclass
class Array:
    """An array with its axes in the order that its own program shows them."""

    shape: tuple[int, ...]
    fetch: Callable[[Index], np.ndarray]
    column_major: bool = False
    chunks: tuple[int, ...] | None = None
    dims: tuple[str, ...] = ()
    unit: str = ""
    standard_name: str = ""
    downwards: bool = False  # it is a vertical coordinate that counts depth
    calendar: str = "standard"
    time: float | None = None  # of a snapshot that carries its own
    stored: Callable[[int], Bools] | None = None  # where along an axis the file holds any chunk

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(size for size in self.shape if size != 1)

    def read(self, index: Index = (), dtype: type = np.float64) -> Floats:
        """A new array."""
        with np.errstate(over="ignore"):
            return np.asarray(self.fetch(index), dtype)

    def cut(self, axis: int, start: int, stop: int) -> "Array":
        def fetch(index: Index) -> np.ndarray:
            own = [*index, *[slice(None)] * (len(self.shape) - len(index))]
            within = range(start, stop)[own[axis]]
            own[axis] = within if isinstance(within, int) else slice(within.start, within.stop)
            return self.fetch(tuple(own))

        shape = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        return replace(self, shape=shape, fetch=fetch, stored=None)


Arrays = dict[str, Array | str | None]  # with texts, and None for whatever else a file has


def held(values: np.ndarray, unit: str = "") -> Array | None:
    if values.dtype.kind not in "fiub":
        return None
    return Array(values.shape, lambda index: np.array(values[index]), values.flags.fnc, unit=unit)


def npy_array(path: Path) -> Array | None:
    with path.open("rb") as file:
        first = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        shape, column_major, dtype = read_header(file)
        needed = file.tell() + math.prod(shape) * dtype.itemsize
    if dtype.kind == "M":
        return dated(np.load(path))
    if dtype.kind not in "fiub":
        return None
    # Asked to map past a file's end, Windows says only that it lacks memory.
    if (size := path.stat().st_size) < needed:
        raise EOFError(f"it has {size:,} of the {needed:,} bytes that its header gives")
    # Mapped anew for each piece, so that the pages already read do not stay resident.
    return Array(shape, lambda index: np.array(np.load(path, mmap_mode="r")[index]), column_major)


def dated(stamps: np.ndarray) -> Array | None:
    """NumPy's dates, as seconds since the first one's day."""
    day = stamps.min().astype("datetime64[D]")
    return held((stamps - day) / np.timedelta64(1, "s"), f"s since {day}")
