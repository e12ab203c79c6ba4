"""Where the values of arrays lie: by lists of x, y and z, by whole arrays of them, or by --spacing."""

import math
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.arrays.axes import FLAT, AxisOrder
from vrflow.data.importers.arrays.sections import coordinate, further_axes
from vrflow.data.importers.containers import Array
from vrflow.data.importers.gridding.points import Points
from vrflow.data.importers.gridding.regrid import Regrid, asked_plane, asked_spacing, check_size
from vrflow.data.importers.names import Roles
from vrflow.data.importers.parts import Job
from vrflow.data.units import conversion
from vrflow.errors import InputError
from vrflow.fields import Floats


@dataclass
class Place:
    """What the coordinates say."""

    space: str = "yx"  # the letters of the fields' axes in space
    known: dict[str, int] = field(default_factory=dict)  # the lengths of those
    hint: str = ""  # their order in whole arrays of coordinates
    lines: dict[str, Floats] = field(default_factory=dict)  # of the grid
    points: Points | None = None  # where the coordinates list every point, or every point of a layer
    used: list[str] = field(default_factory=list)  # the coordinates' names

    @property
    def layered(self) -> bool:
        """Whether z is an axis of the arrays that is also one of the grid."""
        return "z" in self.space and "z" not in self.hint * bool(self.points)


def find_place(path: Path, roles: Roles, arrays: dict[str, Array], main: Array, job: Job) -> Place:
    own = {axis: arrays[roles.axes[axis]] for axis in names.AXES if axis in roles.axes}
    used = [roles.axes[axis] for axis in own]
    place = _of_coordinates(path, own, main, roles, job) if own.keys() >= {"x", "y"} else Place()
    place.used = used
    each_point_has_z = place.points and "z" in own and own["z"].sizes == own["x"].sizes
    if "z" not in place.space and roles.plane == "xy" and not each_point_has_z:
        _add_layers(place, roles, arrays, main, job)
    return place


def _add_layers(place: Place, roles: Roles, arrays: dict[str, Array], main: Array, job: Job) -> None:
    """To what x and y have said, if `main` has an axis z or has one flattened into its snapshots."""
    layers, listed = further_axes(main, "z", arrays, roles, job), roles.axes.get("z")
    if listed and len(arrays[listed].sizes) != 1:
        listed = None
    cells = math.prod(place.known.values()) if place.known and not place.points else 0
    if not layers and not (listed and cells * arrays[listed].sizes[0] in main.sizes):
        return
    place.space = "z" + place.space
    if layers and len(main.sizes) > 2:
        listed = coordinate(main, layers[0], listed, arrays) or listed
    if listed:
        roles.axes["z"], place.lines["z"] = listed, arrays[listed].read().ravel()
        place.known["z"] = len(place.lines["z"])
        place.used.append(listed)
    else:
        roles.axes.pop("z", None)


def _of_coordinates(path: Path, own: dict[str, Array], main: Array, roles: Roles, job: Job) -> Place:
    shape, name = own["x"].sizes, roles.axes["x"]
    if len(shape) > 2:
        if len(shape) > 3 or "z" not in own or own["z"].sizes != shape:
            raise InputError(f"{path}: {name} has the shape {own['x'].shape}, which needs a z like it")
        check_size(shape, path, "keep x, y and z as lists, and take a --region or a --plane")
    given = {a: array.read().squeeze() for a, array in own.items() if array.sizes == shape or a == "y"}
    if len(shape) == given["y"].ndim == 1:
        count = shape[0]
        if len(given["y"]) != count or main.sizes.count(count) != 1 or {count**2, count**3} & set(main.sizes):
            return _on_lines({axis: given[axis] for axis in "xy"})
        return _on_points(given, FLAT, shape, path, roles, job)
    if given["y"].shape != shape or not shape:
        raise InputError(f"{path}: {name} has the shape {shape}, but {roles.axes['y']} {given['y'].shape}")
    if len(shape) == 2:
        if "z" in given and (level := [axis for axis in "xy" if not np.ptp(given[axis])]):
            roles.turn(names.AXES.replace(level[0], ""), job)
            given = {new: given[old] for new, old in zip("xy", roles.plane, strict=True)}
        given.pop("z", None)
    space = "".join(given)[::-1]
    for hint in map("".join, permutations(space)):
        lines = {a: np.moveaxis(given[a], hint.index(a), 0).reshape(shape[hint.index(a)], -1) for a in given}
        if all(np.ptp(each, axis=1).max() <= 1e-5 * np.ptp(each) for each in lines.values()):
            return _on_lines({axis: each[:, 0].copy() for axis, each in lines.items()}, hint)
    job.note("the file's grid is curved or turned; the velocity's components are taken to lie along the axes")
    return _on_points(
        {axis: values.ravel() for axis, values in given.items()}, space, shape, path, roles, job
    )


def _on_lines(lines: dict[str, Floats], hint: str = "") -> Place:
    return Place("".join(lines)[::-1], {axis: len(line) for axis, line in lines.items()}, hint, lines)


def _on_points(
    given: dict[str, Floats], space: str, shape: tuple[int, ...], path: Path, roles: Roles, job: Job
) -> Place:
    points = job.keep(Points)
    points.place(given, path, job)
    roles.turn(points.along, job)
    known, lines = dict(zip(space, shape, strict=True)), dict(zip(names.AXES, points.axes, strict=False))
    return Place(space, known, space.replace(FLAT, ""), lines, points)


def find_grid(
    path: Path, place: Place, order: AxisOrder, main: Array, roles: Roles, arrays: dict[str, Array], job: Job
) -> tuple[Regrid, tuple[Floats, ...]]:
    """How the arrays' grid becomes the dataset's, and the axes of that. It turns the `roles` to a plane."""
    lines, sizes = dict(place.lines), {axis: order.size(axis, main) for axis in "xyz"[: 2 + place.layered]}
    units = roles.units({name: array.unit for name, array in arrays.items()})
    projected = all(names.DEGREES.match(units.get(axis, "")) for axis in "xy") and job.options.spacing
    if "x" not in lines or (projected and not place.points):
        # In the user's own projection, east must still be to the right and north up.
        steps = {axis: -1 if line[1] < line[0] else 1 for axis, line in lines.items()}
        lines |= {axis: _spaced(path, axis, sizes, roles.plane, job)[:: steps.get(axis, 1)] for axis in "xy"}
        roles.axes = {axis: name for axis, name in roles.axes.items() if axis not in ("x", "y")}
    across = (asked_plane(job) or ("",))[0] if place.layered else ""
    if place.layered and "z" not in lines:
        if across == "z" and len(job.options.steps) < 3:
            job.note("the file has no z, so --plane counts its planes from 0, unless --spacing gives a DZ")
            lines["z"] = np.arange(sizes["z"], dtype=np.float64)
        else:
            lines["z"] = _spaced(path, "z", sizes, roles.plane, job)
    cut_only = bool(place.points)  # which have had their --region and --spacing
    if place.points and not place.layered:
        job = job.with_options(plane=None)
    elif roles.plane != "xy" and len(job.options.steps) == 3:
        job = job.with_options(
            spacing=tuple(job.options.steps[names.AXES.index(axis)] for axis in roles.plane)
        )
    regrid = Regrid([lines[axis] for axis in names.AXES if axis in lines], job, path, cut_only)
    axes = dict(zip(regrid.along, regrid.axes, strict=True))
    if place.layered and "z" in axes and "z" in roles.axes:
        axes["z"] = _heights(path, roles.axes["z"], arrays[roles.axes["z"]], axes["z"], job)
    if place.layered:
        roles.turn(regrid.along, job, volume=True)
    return regrid, tuple(axes.values())


def _spaced(path: Path, axis: str, sizes: dict[str, int], plane: str, job: Job) -> Floats:
    given, along = job.options.steps, "xyz" if "z" in sizes else plane
    if not given or (axis == "z" and len(given) == 2):
        lacking, steps = "z" if axis == "z" else "x and y", ",".join(f"D{a.upper()}" for a in sizes)
        raise InputError(
            f"{path} has no {lacking}; pass --spacing {steps}, or name as in --variable {axis}=NAME"
        )
    spacing = asked_spacing(along if len(given) != 2 else "xy", job)
    assert spacing is not None
    number = names.AXES.index(axis)
    return (*(job.use("origin") or (0, 0)), 0)[number] + spacing[number] * np.arange(sizes[axis])


def _heights(path: Path, name: str, array: Array, levels: Floats, job: Job) -> Floats:
    word, unit = name.rpartition("/")[2].lower(), conversion(array.unit)
    if (
        word in names.LEVELS
        and name not in job.options.variables.values()
        and not (unit and unit.unit == "m")
    ):
        raise InputError(
            f"{path}: {name} does not give heights, so it makes no volume; "
            f"choose one level, as in --plane {word}={levels[len(levels) // 2]:.7g}"
        )
    if array.downwards or word == "depth":
        job.note(f"{name} counts downwards, so the height is its negative; w is taken to point up")
        return -levels
    return levels
