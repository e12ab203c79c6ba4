"""A run of a dataset as a series that ParaView opens: a .pvd file beside a folder of .vtr snapshots."""

import re
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from vrflow.data.dataset import Dataset, open_dataset
from vrflow.data.tables import listing
from vrflow.errors import InputError
from vrflow.fields import AXES, Floats, has_velocity
from vrflow.files import atomic_output, check_output
from vrflow.progress import progress


def export_series(
    dataset: str | Path,
    output: str | Path,
    *,
    run: str | None = None,
    every: int = 1,
    overwrite: bool = False,
) -> int:
    """Write every `every`-th snapshot, and return their number. The folder takes the .pvd file's stem."""
    output = Path(output)
    folder = output.with_suffix("")
    if output.suffix.lower() != ".pvd":
        raise InputError(f"cannot export to {output}: the name must end in .pvd")
    if every < 1:
        raise InputError(f"--every must be 1 or more, not {every}")
    check_output(output, overwrite, [dataset])
    if folder.is_file():
        raise InputError(f"the snapshots need the folder {folder}, but that is a file; choose another name")
    earlier = [file for file in folder.glob("*.vtr") if re.fullmatch(r"snapshot_\d+", file.stem)]
    if earlier and not overwrite:
        raise InputError(f"{folder} already holds a series; choose another name or pass --overwrite")
    with open_dataset(Path(dataset)) as data, atomic_output(output, overwrite) as partial:
        runs = {each.name: each for each in data.runs}
        if run not in runs and (run is not None or len(runs) > 1):
            raise InputError(f"{dataset} has the runs {listing(list(runs), 12)}; choose one with --run")
        chosen = data.runs[0] if run is None else runs[run]
        files = {f"snapshot_{number:06}.vtr": t for number, t in enumerate(chosen.t[::every].tolist())}
        snapshots = (snapshot for _, block in chosen.blocks(slice(None, None, every)) for snapshot in block)
        (written := partial.with_name(folder.name)).mkdir()
        with progress("Exporting", len(files)) as advance:
            for (name, t), snapshot in zip(files.items(), snapshots, strict=True):
                _write_grid(written / name, data, t, snapshot)
                advance(1)
        entries = (
            f'<DataSet timestep="{t!r}" file={quoteattr(f"{folder.name}/{n}")}/>\n' for n, t in files.items()
        )
        partial.write_text(
            f'<VTKFile type="Collection" version="1.0"><Collection>\n'
            f"{''.join(entries)}</Collection></VTKFile>\n",
            encoding="utf-8",
        )
    for file in earlier:
        if file.name not in files:
            file.unlink()
    return len(files)


def _write_grid(path: Path, data: Dataset, t: float, snapshot: Floats) -> None:
    """VTK's XML with raw appended arrays, which spares users of this command the whole of VTK."""
    grid = data.grid
    points: dict[str, np.ndarray] = dict(
        zip(data.field_names, np.where(grid.mask, snapshot, np.nan), strict=True)
    )
    active = ""
    if has_velocity(points) and "velocity" not in points:
        components = [*map(points.pop, data.velocity), np.zeros_like(snapshot[0])]
        points, active = {"velocity": np.stack(components[:3], -1), **points}, ' Vectors="velocity"'
    points.setdefault("fluid", grid.mask.astype(np.uint8))
    payload: list[bytes] = []

    def tags(arrays: dict[str, np.ndarray]) -> str:
        text = ""
        for name, values in arrays.items():
            components = 3 if values.ndim > len(grid.axes) else 1
            kind = {"uint8": "UInt8", "float32": "Float32", "float64": "Float64"}[values.dtype.name]
            text += (
                f'<DataArray type="{kind}" Name={quoteattr(name)} NumberOfComponents="{components}" '
                f'NumberOfTuples="{values.size // components}" format="appended" '
                f'offset="{sum(map(len, payload))}"/>\n'
            )
            payload.extend([values.nbytes.to_bytes(8, "little"), values.tobytes()])
        return text

    axes = dict(zip(AXES, (*grid.axes, np.zeros(1)), strict=False))
    extent = " ".join(f"0 {len(axis) - 1}" for axis in axes.values())
    head = (
        '<VTKFile type="RectilinearGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">\n'
        f'<RectilinearGrid WholeExtent="{extent}">\n'
        f"<FieldData>{tags({'TimeValue': np.array([t])})}</FieldData>\n"
        f'<Piece Extent="{extent}"><PointData{active}>\n{tags(points)}</PointData>\n'
        f"<Coordinates>\n{tags(axes)}</Coordinates>\n"
        '</Piece></RectilinearGrid>\n<AppendedData encoding="raw">\n_'
    )
    path.write_bytes(b"".join([head.encode(), *payload, b"\n</AppendedData></VTKFile>\n"]))
