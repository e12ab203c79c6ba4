"""Which axes an array has beyond those of a plane's snapshots, and its runs, where they lie side by side."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.arrays.axes import given_letters
from vrflow.data.importers.containers import Array
from vrflow.data.importers.parts import Job
from vrflow.errors import InputError

Run = tuple[str, dict[str, Array], Job]  # its name, its arrays, and its options


def axis_letters(array: Array, arrays: dict[str, Array], roles: names.Roles) -> tuple[str, ...]:
    """For each of the array's named dimensions: x, y, z, t or r, or "" if the file does not tell."""
    letter_of = {"x": "x", "y": "y", "z": "z", "lon": "x", "lat": "y", "t": "t", "frame": "t", "run": "r"}
    if roles.plane != "xy":
        letter_of = {name: letter for name, letter in letter_of.items() if name not in names.AXES}
    own = {
        dims[0]: letter_of.get(axis, axis)
        for axis, name in roles.axes.items()
        if len(dims := arrays[name].dims) == 1 and dims[0] and axis != "position"
    }
    vertical = dict.fromkeys(names.HEIGHTS + names.LEVELS, "z") | {"number": "r"}
    return tuple(
        own.get(dim)
        or letter_of.get(names.role(dim) or "")
        or vertical.get(dim.rpartition("/")[2].lower(), "")
        for dim in array.dims
    )


def further_axes(
    main: Array, letter: str, arrays: dict[str, Array], roles: names.Roles, job: Job
) -> list[int]:
    """Those that may be `letter`: by --axes, by the names of the dimensions, or by their lengths."""
    long = [axis for axis, size in enumerate(main.shape) if size != 1]
    if given := given_letters(job):
        if (place := given.find(letter)) < 0:
            return []
        if len(given) == len(main.shape):
            return [place] * (place in long)
        if len(given) == len(long):
            return [long[place]]
        return {0: long[:1], len(given) - 1: long[-1:]}.get(place, long)  # beside flattened space, or in it
    if found := [a for a, own in enumerate(axis_letters(main, arrays, roles)) if own == letter and a in long]:
        return found[:1]
    lists = {axis[0]: arrays[name].sizes for axis, name in roles.axes.items() if axis != "frame"}
    if len(own := lists.pop(letter, ())) != 1:
        return []
    if own == lists.get("x") == lists.get("y") and main.sizes.count(own[0]) == 1:  # a list of points
        return []
    spare = Counter(main.sizes) - Counter(sizes[0] for sizes in lists.values() if len(sizes) == 1)
    if own[0] not in spare or len(main.sizes) < 3:
        return []
    return [axis for axis in long if main.shape[axis] == own[0]]


def coordinate(main: Array, axis: int, name: str | None, arrays: dict[str, Array]) -> str | None:
    """The array that lists the values along an axis: its dimension's, or else `name`."""
    found = next((each for each in (main.dims[axis] if main.dims else "", name) if each in arrays), None)
    return found if found and arrays[found].sizes == (main.shape[axis],) else None


def runs(path: Path, arrays: dict[str, Array], lead: str, roles: names.Roles, job: Job) -> Iterator[Run]:
    """The arrays cut along the axis of `lead` that counts runs, or nothing if it has none."""
    main = arrays[lead]
    if not (found := further_axes(main, "r", arrays, roles, job)):
        return
    axis, given = found[0], given_letters(job)
    if len(found) > 1:
        raise InputError(f"{path}: {lead} does not show which axis counts runs; name all, as in --axes rtyx")
    if len(given) not in (0, len(main.shape)):
        job = job.with_options(axes=given.replace("r", ""))
    listed = coordinate(main, axis, roles.axes.get("run"), arrays)
    for index, label in enumerate(
        arrays[listed].read().ravel() if listed else 1 + np.arange(main.shape[axis])
    ):
        yield f"{path.stem}_{label:g}", _cut(arrays, main, axis, index, roles), job


def _cut(
    arrays: dict[str, Array], main: Array, axis: int, index: int, roles: names.Roles
) -> dict[str, Array]:
    size, dim = main.shape[axis], main.dims[axis] if main.dims else ""

    def own_axis(name: str, array: Array) -> int | None:
        if dim and any(array.dims):
            return array.dims.index(dim) if dim in array.dims else None
        if array.shape[: axis + 1] == main.shape[: axis + 1] and len(array.sizes) >= len(main.sizes) - 1 > 2:
            return axis
        if array.shape == main.shape:
            return axis
        # The list of runs, or the times of each.
        listed = name == roles.axes.get("run") or (name == roles.axes.get("t") and len(array.sizes) == 2)
        return array.shape.index(size) if listed and size in array.shape else None

    return {
        name: array if (own := own_axis(name, array)) is None else array.cut(own, index, index + 1)
        for name, array in arrays.items()
    }
