"""Meshes, whichever solver wrote them, as fields on a grid."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vrflow.data.importers import names
from vrflow.data.importers.meshes import sources
from vrflow.data.importers.meshes.foam import read_foam
from vrflow.data.importers.meshes.resampling import Resampler, single_mesh
from vrflow.data.importers.meshes.sampling import is_field
from vrflow.data.importers.meshes.sources import Snapshot
from vrflow.data.importers.names import VECTOR
from vrflow.data.importers.parts import Job, Part, blaming
from vrflow.data.importers.selection import note_left_out, select
from vrflow.data.importers.validity import apply_roles
from vrflow.errors import InputError

_READERS = {
    "mesh": sources.read_file,
    "series": sources.read_series,
    "fluent": sources.read_fluent,
    "tecplot": sources.read_tecplot,
    "foam": read_foam,
}
# The only vector of a mesh is its velocity if its name says no more than these do.
_NO_OTHER_VECTOR = re.compile(
    r"(vec(tors?)?|field|data|flow|wind|f|u|v|uh|sol(ution)?)([\W_]*\d+)?|.*vel.*", re.I
)


def read_mesh(kind: str, path: Path, job: Job) -> Iterator[Part]:
    for snapshot in _READERS[kind](path, job):
        yield _part(snapshot, single_mesh(snapshot.mesh), job)


def read_bundle(files: Mapping[str, Path], job: Job) -> Iterator[Part]:
    """Files of one mesh that hold a variable each."""
    for first, *others in zip(*(_blamed(path, job) for path in files.values()), strict=True):
        mesh = single_mesh(first.mesh)
        for other in others:
            more = single_mesh(other.mesh)
            if other.t != first.t or not np.array_equal(more.points, mesh.points):
                raise InputError(f"{first.path} and {other.path} must have the same mesh and the same time")
            mesh.point_data.update(more.point_data)
            mesh.cell_data.update(more.cell_data)
        yield _part(first, mesh, job)


def _blamed(path: Path, job: Job) -> Iterator[Snapshot]:
    with blaming(path):
        yield from sources.read_file(path, job)


def _part(snapshot: Snapshot, mesh: Any, job: Job) -> Part:
    path, stated = snapshot.path, snapshot.units or {}
    if not mesh.n_points:
        raise InputError(f"{path} holds no mesh")
    axes, along, data = job.keep(Resampler)(mesh, path, job)
    shape = tuple(map(len, axes[::-1]))
    vectors = [name for name, values in data.items() if values.ndim == 2 and values.shape[1] in (2, 3)]
    usable = [n for n, values in data.items() if n in vectors or values.ndim == 1 if is_field(n, values)]
    hints = {name: None for name in vectors if VECTOR not in (names.role(name) or "")}
    roles = names.assign(usable, job, path, vectors, stated, hints)
    placed = list(roles.axes.values())
    roles.turn(along, job)
    others = [name for name in roles.fields.values() if name in vectors]
    if not roles.fields.keys() & {VECTOR, "u"} and len(others) == 1 and _NO_OTHER_VECTOR.fullmatch(others[0]):
        job.note(f"{others[0]}, the only vector, is taken for the velocity")
        roles.fields[VECTOR] = others[0]
    offered = {meaning: name for meaning, name in roles.fields.items() if name not in vectors}
    values, units = {meaning: data[name] for meaning, name in offered.items()}, roles.units(stated)
    if (velocity := roles.fields.get(VECTOR, "")) in vectors:
        for component, place in roles.components(data[velocity].shape[1]).items():
            if component != "w" or "w" not in offered or along != "xy":  # a plane may have a w of its own
                offered[component], values[component] = velocity, data[velocity][:, place]
                units[component] = units[VECTOR]
    fields = select(offered, job, path, vectors=others, volume=len(axes) == 3)
    block = {name: np.array(values[name], np.float32).reshape(1, *shape) for name in fields}
    more = {name: data[name].reshape(1, *shape) for name in filter(None, [*roles.flags, roles.density])}
    apply_roles(block, more, roles, job, path)
    hidden = data["vtkGhostType"].reshape(shape) & (2 | 32) if "vtkGhostType" in data else None
    used = [*placed, *more, *(offered[meaning] for meaning in fields)]
    note_left_out([name for name in data if is_field(name, data[name])], used, job)
    return Part(
        path=path,
        format=snapshot.format,
        axes=axes,
        t=None if snapshot.t is None else np.array([snapshot.t]),
        count=1,
        blocks=[block],
        fields=fields,
        units={name: unit for name, unit in units.items() if name != "t"},
        fluid=None if hidden is None else hidden == 0,
        run=snapshot.run,
        several=snapshot.total > 1,
        si=snapshot.si,
        mirrored=roles.mirrored,
        share=1 / snapshot.total,
    )
