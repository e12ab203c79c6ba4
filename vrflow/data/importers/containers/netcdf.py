"""NetCDF files. Their own library unpacks the values, and masks those that the conventions call invalid."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from vrflow.data.dataset import attribute_text
from vrflow.data.importers.containers.array import Array, Arrays, Index


@contextmanager
def open_netcdf(path: Path) -> Iterator[Arrays]:
    import netCDF4

    try:
        file = netCDF4.Dataset(path)
    except OSError as error:  # with a number of its own, which would pass for the system's
        raise ValueError(error.strerror) from None
    with file:
        if file.data_model in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"):
            from scipy.io import netcdf_file

            # The library reads zeros past the end of a classic file that is cut short. SciPy refuses it.
            with path.open("rb") as stream:
                netcdf_file(stream, mmap=True).close()
        yield dict(_variables(file))


def _variables(group: Any) -> Iterator[tuple[str, Array | None]]:
    for name, variable in group.variables.items():
        numeric = isinstance(variable.datatype, np.dtype) and variable.dtype.kind in "fiub"
        yield f"{group.path}/{name}".lstrip("/"), _array(variable) if numeric else None
    for inner in group.groups.values():
        yield from _variables(inner)


def _array(variable: Any) -> Array:
    def fetch(index: Index) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # of a fill value that its type cannot hold
            values = variable[index or ...]
        return np.ma.filled(values if values.dtype.kind == "f" else values.astype(np.float64), np.nan)

    def text(name: str) -> str:
        return attribute_text(variable.getncattr(name)) if name in variable.ncattrs() else ""

    chunks = variable.chunking()
    return Array(
        variable.shape,
        fetch,
        chunks=tuple(chunks) if isinstance(chunks, list) else None,
        dims=tuple("" if dim.startswith("phony_dim") else dim for dim in variable.dimensions),
        unit=text("units") or text("unit"),
        standard_name=text("standard_name") or text("axis").replace("T", "time"),
        downwards=text("positive").lower() == "down" or text("standard_name") == "depth",
        calendar=text("calendar").lower() or "standard",
    )
