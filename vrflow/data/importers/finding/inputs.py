"""Which files an import reads, and with which reader."""

import glob
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from vrflow.data.importers import arrays, tecplot, text
from vrflow.data.importers.finding.bundles import Bundle, bundle
from vrflow.data.importers.finding.series import TIME_FOLDER, Place, arrange, ending
from vrflow.data.importers.parts import Job, Part
from vrflow.data.kinds import WORKBOOK_SUFFIXES, other_kind, unread_format
from vrflow.data.tables import listing, typed
from vrflow.errors import InputError, MissingExtra

# Each of these names the other files that belong to it.
_LISTS = (".pvd", ".series", ".case", ".encas", ".xdmf", ".xmf", ".nek5000", ".cas", ".foam")
_KINDS = {
    "npy": (".npy",),
    "container": (".npz", ".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4", ".cdf", ".mat"),
    "mesh": (
        *(".vtk", ".vtu", ".vti", ".vtr", ".vts", ".vtp", ".vtm", ".vtmb", ".vtpd", ".vtkhdf"),
        *(".pvtu", ".pvti", ".pvtr", ".cgns", ".e", ".exo", ".ex2", *_LISTS[2:-1]),
    ),
    "series": _LISTS[:2],
    "foam": (".foam",),
    "vc7": (".vc7",),
    "text": (".txt", ".dat", ".vec", ".v3d", ".csv", ".tsv", ".raw", ".xy", ".tec", *WORKBOOK_SUFFIXES),
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes}


class Input(NamedTuple):
    path: Path
    read: Callable[[Job], Iterator[Part]]
    place: Place


def _kind(path: Path) -> str | None:
    if path.name.endswith((".cas.h5", ".dat.h5")):
        return "fluent"
    return _KIND_OF.get(ending(path))


def _is_foam(folder: Path) -> bool:
    meshes = (place / "constant" / "polyMesh" for place in (folder, folder / "processor0"))
    return (folder / "system" / "controlDict").is_file() or any(mesh.is_dir() for mesh in meshes)


def _is_cfdbench(folder: Path) -> bool:
    return (folder / "case.json").is_file() and (folder / "u.npy").is_file()


def _among(path: Path, outputs: Sequence[Path]) -> bool:
    return any(map(path.samefile, outputs))


def _expand(path: Path, job: Job, outputs: Sequence[Path]) -> list[Path]:
    if path.name in ("case.json", "u.npy", "v.npy") and _is_cfdbench(path.parent):
        return [path.parent]
    if path.is_file() or _is_foam(path) or _is_cfdbench(path):
        return [path]
    if not path.is_dir():
        if not (matches := glob.glob(str(path))):  # noqa: PTH207, since Path.glob takes no absolute pattern
            raise InputError(f"cannot import {path}: there is no such file")
        return [found for match in matches for found in _expand(Path(match), job, outputs)]
    if cases := [file.parent for depth in ("*", "*/*") for file in path.glob(f"{depth}/case.json")]:
        return cases
    files = [file for file in sorted(path.glob("[!.]*")) if file.is_file() and not _among(file, outputs)]
    readable = [file for file in files if _kind(file)]
    if not readable and (times := [each for each in path.glob("*/") if TIME_FOLDER.fullmatch(each.name)]):
        return [found for folder in times for found in _expand(folder, job, outputs)]
    if lists := [file for file in readable if ending(file) in _LISTS]:
        return lists
    readable = readable or [file for file in files if not ending(file)]
    if len(suffixes := sorted(set(map(ending, readable)))) > 1:
        most = max(suffixes, key=list(map(ending, readable)).count)
        raise InputError(
            f"{path} holds files of several kinds ({listing(suffixes)}); "
            f"name the files, as in {typed(str(path / f'*{most}'))}"
        )
    if not readable:
        if inner := sorted(path.glob("[!.]*/")):
            raise InputError(f"{path} holds only folders; name those to read, as in {typed(str(inner[0]))}")
        raise _unread(files[0]) if files else InputError(f"{path} is empty")
    if others := sorted({file.name for file in files} - {file.name for file in readable}):
        job.note(f"left out of {path}: {listing(others)}")
    return readable


def _unread(path: Path) -> InputError:
    return InputError(
        unread_format(path, _start(path))
        or other_kind(path, "another program's data")
        or f"cannot import {path}: vrflow reads {', '.join(_KIND_OF)}, and OpenFOAM cases"
    )


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _meshes() -> ModuleType:
    if not find_spec("pyvista"):
        raise MissingExtra("Reading a solver's mesh", "mesh")
    from vrflow.data.importers import meshes

    return meshes


def _read(path: Path, job: Job) -> Iterator[Part]:
    if path.is_dir():
        return _meshes().read_mesh("foam", path, job) if _is_foam(path) else arrays.read_cfdbench(path, job)
    kind = _kind(path)
    if kind == "container":
        return arrays.read_container(path, job)
    if kind == "vc7":
        if not find_spec("lvpyio"):
            raise MissingExtra("Reading DaVis files", "davis")
        from vrflow.data.importers.davis import read_vc7

        return read_vc7(path, job)
    if kind not in ("text", None):
        return _meshes().read_mesh(kind, path, job)
    # Tecplot's .plt may be text, and a .dat nearly anything.
    if tecplot.is_mesh(path):
        return _meshes().read_mesh("tecplot", path, job)
    start = _start(path)
    if unread_format("", start) or not (kind or not ending(path) or tecplot.is_text(start)):
        raise _unread(path)
    return text.read_text(path, job)


def _read_bundle(files: Bundle, job: Job) -> Iterator[Part]:
    kind = _kind(next(iter(files.values())))
    if kind == "mesh":
        return _meshes().read_bundle(files, job)
    if kind in ("text", None):
        return arrays.read_bundle(files, job, lambda path, _: text.open_table(path, job))
    return arrays.read_bundle(files, job)


def find_inputs(given: Sequence[Path], job: Job, outputs: Sequence[Path]) -> list[Input]:
    """`outputs` are the files that exist and that the import will replace."""
    found = {each if each.name else each.absolute(): None for p in given for each in _expand(p, job, outputs)}
    if not found:
        raise InputError("name at least one file to import")
    for path in found:
        if _among(path, outputs):
            raise InputError(f"{path} is both an input and the output; choose another name for the output")
        if path.is_file() and _kind(path) != "foam" and not path.stat().st_size:
            raise InputError(f"{path} is empty")
    # Fluent's data files find their own case.
    solved = {path.parent for path in found if path.name.endswith(".dat.h5")}
    paths = sorted(p for p in found if not (p.name.endswith(".cas.h5") and p.parent in solved))
    plain = [path for path in paths if path.is_file() and _kind(path) in ("npy", "container", "mesh", "text")]
    readers: dict[Path, Callable[[Job], Iterator[Part]]] = {}
    for item in [*bundle(plain), *set(paths) - set(plain)]:
        if isinstance(item, Path):
            readers[item] = partial(_read, item)
        else:
            readers[next(iter(item.values()))] = partial(_read_bundle, item)
    return [Input(path, readers[path], place) for path, place in arrange(list(readers)).items()]
