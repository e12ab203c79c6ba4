"""One set of named arrays as coordinates, fields and masks."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.arrays import reading
from vrflow.data.importers.arrays.axes import OrderFinder
from vrflow.data.importers.arrays.places import Place, find_grid, find_place
from vrflow.data.importers.arrays.sections import axis_letters, runs
from vrflow.data.importers.arrays.sources import Sources
from vrflow.data.importers.containers import Array, Arrays
from vrflow.data.importers.gridding.regrid import Regrid
from vrflow.data.importers.names import IN_PLANE, VECTOR, Roles
from vrflow.data.importers.parts import Block, Job, Part
from vrflow.data.importers.selection import note_left_out
from vrflow.data.tables import listing
from vrflow.errors import InputError
from vrflow.fields import VELOCITY, Bools


def interpret(path: Path, kind: str, found: Arrays, job: Job, finished: bool = False) -> Iterator[Part]:
    """`finished` is for a file that is known to be whole, and in which a name means just what it says."""
    arrays = {name: array for name, array in found.items() if isinstance(array, Array) and all(array.shape)}
    roles = _roles(path, arrays, job, finished)
    if not roles.fields:
        raise InputError(f"{path} holds no field on a grid; it has {listing(list(found)) or 'nothing'}")
    cut = False
    for run, own, own_job in runs(path, arrays, roles.fields[_lead(roles, arrays, job)], roles, job):
        cut = True
        for part in interpret(path, kind, {**found, **own}, own_job):
            yield replace(part, run=run)
    if not cut:
        yield _part(path, kind, found, arrays, roles, job, finished)


def _roles(path: Path, arrays: dict[str, Array], job: Job, finished: bool) -> Roles:
    """What the names mean, corrected by the shapes: a list called T is the time, and one number no axis."""
    most = max((len(array.sizes) for array in arrays.values()), default=0)
    hints = {name: role for name, array in arrays.items() if (role := names.role(array.standard_name))}
    gridded = {name for name, array in arrays.items() if len(array.sizes) == most > 1}
    across = [arrays[name].sizes for name in arrays if names.role(name) == "x"]
    plain = [
        name
        for name in gridded
        if names.role(name) in ("run", "frame", "status")[: 2 + finished]
        or (names.role(name) == "z" and arrays[name].sizes not in across)
    ]
    usable = [name for name, a in arrays.items() if a.sizes or hints.get(name, names.role(name)) == "t"]
    usable = [name for name in usable if not re.search(r"(^|_)(bnds|bounds)(_|$)", name)]  # cells' edges
    usable += [name for name in job.options.variables.values() if name in arrays and name not in usable]
    units = {name: array.unit for name, array in arrays.items()}
    roles = names.assign(usable, job, path, units=units, hints={**hints, **dict.fromkeys(plain)})
    if "t" not in roles.axes and "T" in roles.fields and len(arrays[roles.fields["T"]].sizes) == 1 < most:
        roles.axes["t"] = roles.fields.pop("T")
    roles.fields = {meaning: name for meaning, name in roles.fields.items() if arrays[name].sizes}
    both = arrays.get(listed := roles.axes.pop("position", ""))
    if both and "x" not in roles.axes and len(both.shape) == 2 and min(both.shape) in (2, 3):
        for index, axis in enumerate(names.AXES[: min(both.shape)]):
            roles.axes[axis] = f"{listed}/{axis}"
            arrays[roles.axes[axis]] = both.cut(int(np.argmin(both.shape)), index, index + 1)
    return roles


def _lead(roles: Roles, arrays: dict[str, Array], job: Job) -> str:
    """The field whose axes the others follow."""
    asked = job.options.fields or ("u",)
    preferred = (*IN_PLANE, VECTOR) * any(name in asked for name in VELOCITY) + asked
    lead = next((meaning for meaning in preferred if meaning in roles.fields), None)
    return lead or max(roles.fields, key=lambda meaning: math.prod(arrays[roles.fields[meaning]].shape))


def _part(
    path: Path, kind: str, found: Arrays, arrays: dict[str, Array], roles: Roles, job: Job, finished: bool
) -> Part:
    place = find_place(path, roles, arrays, arrays[roles.fields[_lead(roles, arrays, job)]], job)
    lead = _lead(roles, arrays, job)
    name, main = roles.fields[lead], arrays[roles.fields[lead]]
    clock = arrays.get(roles.axes.get("t", ""))
    t = clock.read().ravel() if clock else None
    known = ({"t": len(t)} if t is not None and job.options.dt is None else {}) | place.known
    vector = lead == VECTOR or (lead == "u" and "v" not in roles.fields)
    labelled = replace(main, dims=axis_letters(main, arrays, roles))
    order = OrderFinder(path, name, labelled, place.space, known, place.hint, job).find(vector, roles.plane)
    count = order.size("t", main)
    if t is not None and len(t) != count:
        if job.options.dt is None:
            raise InputError(f"{path}: {roles.axes['t']} holds {len(t)} times, but {name} {count} snapshots")
        t = None
    if t is None and count == 1 and main.time is not None:
        t = np.array([main.time])
    regrid, grid = find_grid(path, place, order, main, roles, arrays, job)
    sources = Sources(path, arrays, roles, name, order, job, regrid.along if place.layered else "")
    if not finished or job.options.fields:
        sources.select(volume=len(grid) == 3)
    used = [*roles.axes.values(), *place.used, *sources.used]
    note_left_out(list(found), used + [name.rpartition("/")[0] for name in used], job)
    sound = np.ones(count, bool) if finished else sources.written(t)
    count = int(np.flatnonzero(sound).max(initial=0)) + 1
    if not sound.all():
        last = (
            f"the last {len(sound) - count} are left out" if count < len(sound) else "they count as missing"
        )
        job.note(f"{(~sound).sum()} snapshots of {path.name} were never written; {last}")
    units = roles.units({name: array.unit for name, array in arrays.items()})
    if order.size("c", main) > 1:
        units |= dict.fromkeys(roles.components(order.size("c", main)), units[lead])
    return Part(
        path=path,
        format=kind,
        axes=grid,
        t=None if t is None else t[:count],
        count=count,
        blocks=_blocks(sources, place, regrid, sound[:count], job),
        fields=list(sources.fields),
        units=units,
        calendar=clock.calendar if clock else "standard",
        mirrored=roles.mirrored,
        keeps_w=roles.plane == "xy",
    )


def _blocks(sources: Sources, place: Place, regrid: Regrid, sound: Bools, job: Job) -> Iterator[Block]:
    # Where the grid's axes are the arrays' own, only what is needed of them is read.
    own = "z" * place.layered if place.points else names.AXES
    window = {a: part for a, part in regrid.window.items() if a in own and a in sources.order.letters}
    cells = max(math.prod(map(len, regrid.axes)), sources.snapshot_values(window))
    rows = max(1, reading.BLOCK_VALUES // cells)
    for start, block in zip(range(0, len(sound), rows), sources.blocks(rows, window), strict=False):
        block = {name: values[: len(sound) - start] for name, values in block.items()}
        for values in block.values():
            values[~sound[start : start + len(values)]] = np.nan
        if points := place.points:
            outer = values.shape[: 1 + place.layered]
            block = points.arrange({n: v.reshape(math.prod(outer), -1) for n, v in block.items()}, job)
            block = {name: values.reshape(*outer, *values.shape[1:]) for name, values in block.items()}
        yield regrid(regrid.narrowed(block, list(window)), job)
