"""The snapshots of a file as meshes, through pyvista's readers."""

import json
import math
import mmap
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from xml.etree import ElementTree

import h5py
import numpy as np
import pyvista as pv
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline

from vrflow.data.importers import names, tecplot
from vrflow.data.importers.parts import Job, blaming
from vrflow.data.tables import split_unit
from vrflow.errors import InputError

T = TypeVar("T")
_ENSIGHT_TITLE = 80  # bytes at most
_FORMATS = {
    **dict.fromkeys((".case", ".encas"), "EnSight"),
    **dict.fromkeys((".xdmf", ".xmf"), "XDMF"),
    **dict.fromkeys((".e", ".exo", ".ex2"), "Exodus"),
    ".cgns": "CGNS",
    ".nek5000": "Nek5000",
    ".cas": "Fluent",
}


class Snapshot(NamedTuple):
    path: Path
    format: str
    mesh: Any
    t: float | None
    total: int = 1  # in its file
    run: str | None = None
    units: dict[str, str] | None = None
    si: bool = False


def checked(path: Path, action: Callable[[], T], strict: bool = True) -> T:
    """VTK reports a damaged file in its log, at times as a mere warning, and goes on with what it has."""
    with (
        pv.vtk_verbosity("off"),
        pv.VtkErrorCatcher(send_to_logging=False) as catcher,
    ):
        result = action()
    for event in catcher.events if strict else ():
        if event.kind == "ERROR" or "error" in event.alert.lower():
            raise InputError(f"{path} is damaged or cut short: {' '.join(event.alert.split())[:300]}")
    return result


def _read(path: Path) -> Any:
    # Not pv.read, which would keep VTK's errors from the log and only warn of them.
    return checked(path, lambda: pv.get_reader(path).read())


def _times(reader: Any) -> Sequence[float]:
    """From VTK itself, since pyvista shows the times of only some readers."""
    return reader.reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()) or ()


class _XdmfReader(pv.XdmfReader):
    @property
    def time_values(self) -> list[float]:
        """pyvista's own fail for a file with no times."""
        return list(_times(self)) or [0.0]


def read_file(path: Path, job: Job) -> Iterator[Snapshot]:
    suffix = path.suffix.lower()
    kind = _FORMATS.get(suffix, "VTK")
    if kind == "XDMF":
        _check_heavy_data(path)
    elif kind == "EnSight":
        _check_steps(path)
    reader = checked(
        path, partial({"XDMF": _XdmfReader, "EnSight": pv.EnSightReader}.get(kind, pv.get_reader), path)
    )
    times: Sequence[float] = ()
    if kind in ("CGNS", "XDMF") or suffix == ".vtkhdf":
        times, go_to = _times(reader), reader.reader.UpdateTimeStep
    elif isinstance(reader, pv.TimeReader):
        times, go_to = reader.time_values, reader.set_active_time_value
    for t in times:
        checked(path, partial(go_to, t))
        yield Snapshot(path, kind, checked(path, reader.read), t, len(times))
    if not times:
        mesh = checked(path, reader.read)
        stamps = [mesh.field_data[name] for name in ("TimeValue", "TIME") if name in mesh.field_data]
        yield Snapshot(path, kind, mesh, float(stamps[0][0]) if stamps else None, si=kind == "Fluent")


def _check_heavy_data(path: Path) -> None:
    """VTK crashes on an XDMF file whose arrays it cannot open."""
    wanted: dict[str, list[str]] = {}
    for item in ElementTree.parse(path).iterfind(".//DataItem[@Format='HDF']"):
        file, _, name = (item.text or "").strip().rpartition(":")
        wanted.setdefault(file, []).append(name)
    for name, arrays in wanted.items():
        if not (heavy := path.parent / name).is_file():
            raise InputError(f"{path} keeps its values in {heavy}, which does not exist")
        with blaming(heavy), h5py.File(heavy) as held:
            if lost := [array for array in arrays if array not in held]:
                raise InputError(f"{heavy} lacks {lost[0]}, which {path} lists")


def _check_steps(case: Path) -> None:
    """VTK says nothing of a cut EnSight file, but on a fixed mesh all the steps of a variable are as long."""
    geometry, _, variables = case.read_text(errors="replace").partition("VARIABLE")
    for pattern in re.findall(r"\S*\*\S*", variables) if "*" not in geometry else ():
        sizes = {file: file.stat().st_size for file in case.parent.glob(pattern.replace("*", "[0-9]"))}
        for file, size in sizes.items():
            if size < max(sizes.values()) - _ENSIGHT_TITLE:
                raise InputError(f"{file} is cut short")


def read_series(path: Path, job: Job) -> Iterator[Snapshot]:
    if path.suffix.lower() == ".pvd":
        listed = [(entry.time, entry.path) for entry in pv.PVDReader(path).datasets]
    else:
        listed = [(float(file["time"]), file["name"]) for file in json.loads(path.read_bytes())["files"]]
    steps: dict[float, list[Path]] = {}
    for t, name in sorted(listed):
        steps.setdefault(t, []).append(path.parent / name)
    if not steps:
        raise InputError(f"{path} lists no files")
    for t, files in steps.items():
        if lost := [file for file in files if not file.is_file()]:
            raise InputError(f"{path} lists {lost[0]}, which does not exist; name the files themselves")
        mesh = pv.MultiBlock([_read(file) for file in files])
        yield Snapshot(files[0], "VTK", mesh, t, len(steps), path.name.partition(".")[0])


def read_fluent(path: Path, job: Job) -> Iterator[Snapshot]:
    """A .dat.h5 file, with the case of the same name or else the last one before it."""
    cases = sorted(path.parent.glob("*.cas.h5"))
    stem = path.name.removesuffix(".dat.h5").removesuffix(".cas.h5")
    own, data = path.with_name(f"{stem}.cas.h5"), path.with_name(f"{stem}.dat.h5")
    if not cases or not data.is_file():
        raise InputError(f"{path} needs Fluent's {'.dat.h5' if cases else '.cas.h5'} file beside it")
    with h5py.File(data) as file:
        found = re.search(rb"\(flow-time ([-+.\de]+)\)", file["settings/Data Variables"][0])
    with tempfile.TemporaryDirectory(dir=job.scratch) as folder:
        if own not in cases:  # the reader finds the data by the case's name
            shutil.copyfile(data, Path(folder, "step.dat.h5"))
            case = max((each for each in cases if each.name < own.name), default=cases[0])
            own = Path(shutil.copyfile(case, Path(folder, "step.cas.h5")))
        mesh = checked(path, lambda: pv.get_reader(own).read())
    yield Snapshot(path, "Fluent", mesh, float(found[1]) if found else None, si=True)


def read_tecplot(path: Path, job: Job) -> Iterator[Snapshot]:
    """Zones are pieces of one snapshot, until one has another time or covers the same place again."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
        starts = [m.start(1) for m in re.finditer(rb'"[^"\n]*"|#.*|\b(ZONE)\b', whole, re.I) if m[1]]
        titles = tecplot.variables(whole[: starts[0]].decode(errors="replace"))
        units, pieces, before = dict(map(split_unit, titles)), list[Any](), None
        for start, end in zip(starts, [*starts[1:], len(whole)], strict=True):
            zone = whole[start:end].decode(errors="replace")
            mesh, t = _zone(path, zone, list(units), job), tecplot.setting(zone[:4096], "SOLUTIONTIME")
            if pieces and (t != before or (t is None and np.allclose(mesh.bounds, pieces[0].bounds))):
                yield Snapshot(path, "Tecplot", pv.MultiBlock(pieces), before, len(starts), units=units)
                pieces = []
            pieces, before = [*pieces, mesh], t
        count = 1 if len(pieces) == len(starts) else len(starts)
        yield Snapshot(path, "Tecplot", pv.MultiBlock(pieces), before, count, units=units)


def _zone(path: Path, zone: str, variables: list[str], job: Job) -> Any:
    """VTK knows few names for the positions and drops any variable before them, so it is given its own."""
    if re.search(r"SHARE(LIST|ZONE)|PASSIVEVARLIST|\bD\s*=", zone[:4096], re.IGNORECASE):
        raise InputError(f"{path} has zones that share their data; write it from Tecplot with no sharing")
    aliases = ["X", "Y", *(f"V{number}" for number in range(2, len(variables)))]
    # Nor does it know Fortran's ways: 1D-3 for 1E-3, and 3*0.5 for three values.
    zone = re.sub(r"(?<=[\d.])[dD](?=[-+]?\d)", "E", zone)
    if "*" in zone:
        zone = re.sub(r"\b(\d{1,6})\*([^\s,]+)", lambda run: f"{run[2]}\n" * int(run[1]), zone)
    numbers = _count_values(path, zone)
    copy = job.scratch / "zone.dat"
    copy.write_text(f"VARIABLES = {', '.join(map(json.dumps, aliases))}\n{zone}", encoding="utf-8")
    (mesh,) = _read(copy)
    if numbers < sum(len(mesh[alias]) for alias in aliases[2:]) + 2 * mesh.n_points:
        raise InputError(f"{path} is cut short")
    mesh.point_data["X"], mesh.point_data["Y"] = np.array(mesh.points[:, :2]).T
    for alias, name in zip(aliases, variables, strict=True):
        mesh.rename_array(alias, f"vtk {name}")
    for name in variables:
        mesh.rename_array(f"vtk {name}", name)
    chosen = job.options.variables
    places = [chosen.get(a) or next((n for n in variables if names.role(n) == a), "") for a in names.AXES]
    if sum(place in mesh.point_data for place in places) < 2:
        raise InputError(f"{path} has no x and y; name them as in --variable x={variables[0]}")
    mesh.points = np.stack([mesh.point_data.get(place, np.zeros(mesh.n_points)) for place in places], 1)
    return mesh


def _count_values(path: Path, zone: str) -> int:
    """VTK reads on for ever in a zone that has none, and makes room for all that a header promises."""
    plain = re.sub(r'"[^"\n]*"|#.*', "", zone)
    rest = plain[plain.rfind("=") + 1 :].partition("\n")[2]
    numbers, header = len(re.findall(r"(?<![^\s,])[-+.\d]", rest)), plain[: len(plain) - len(rest)]
    sides = math.prod(tecplot.setting(header, name) or 1 for name in "IJK")
    counts = [tecplot.setting(header, name) or 1 for name in ("N(?:ODES)?", "E(?:LEMENTS)?")]
    if '"' in plain or numbers < 2 * max(1, sides if counts == [1, 1] else 1, *counts):
        raise InputError(f"{path} is damaged or cut short: a zone has fewer values than its header promises")
    return numbers
