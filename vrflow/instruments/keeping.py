"""An excerpt as files for other programs. These functions are its methods."""

import csv
import re
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from vrflow.data.dataset import write_dataset
from vrflow.data.flow_space import FlowSpace
from vrflow.fields import AXES, Floats
from vrflow.files import atomic_output, check_space
from vrflow.instruments import force

if TYPE_CHECKING:
    from vrflow.instruments.excerpt import Excerpt

Statistic = Literal["now", "mean", "rms", "error"]

_BLOCK_BYTES = 8 << 20


class Drawing(msgspec.Struct, frozen=True):
    quantity: str
    statistic: Statistic = "now"
    t: float | None = None
    limits: tuple[float, float] | None = None  # of the colours; fitted by default
    colors: list[str] = []
    probes: list[tuple[float, ...]] = []
    line: list[tuple[float, ...]] = []
    through: tuple[float, ...] | None = None  # the point at which a volume is cut; by default its middle


def save_dataset(excerpt: "Excerpt", path: str | Path, overwrite: bool = False) -> None:
    """As one run with its quality, in the format that `train`, `info` and `export` read."""
    space, names = excerpt.space, excerpt.space.names
    check_space(Path(path), dataset_bytes(space, len(excerpt.t)), "keep a shorter stretch")
    block = max(1, _BLOCK_BYTES // dataset_bytes(space, 1))
    with write_dataset(Path(path), space.grid, {f.name: f.units for f in space.fields}, overwrite) as writer:
        run = writer.add_run("stretch")
        for rows in (slice(first, first + block) for first in range(0, len(excerpt.t), block)):
            fields = space.basis.expand(excerpt.coefficients[rows]) * space.by_field(space.scales)
            fields += space.by_field(space.offsets)
            run.append(excerpt.t[rows], dict(zip(names, fields.swapaxes(0, 1), strict=True)))
        run.append_quality(excerpt.error, excerpt.outside)


def save_probes(
    excerpt: "Excerpt",
    path: str | Path,
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike | None = None,
    overwrite: bool = False,
) -> None:
    """A CSV with a row for each knot: its quality, any force, and each point's place and quantities."""
    units, values = excerpt.quantities.units, excerpt.probe(x, y, z)
    columns: dict[str, Floats] = {_heading("error_bound", excerpt.quantities.error_units): excerpt.error}
    columns["outside"] = excerpt.outside.astype(np.float32)
    if pressure := force.pressure_of(excerpt.space):
        newtons = force.force_units(pressure, excerpt.space.grid)
        along = zip(AXES, excerpt.force().T, strict=False)
        columns |= {_heading(f"force_{a}", newtons): each for a, each in along if not np.isnan(each).all()}
    for point, place in enumerate(excerpt.quantities.points(x, y, z)):
        for axis, at in zip(AXES, place, strict=False):
            columns[f"P{point + 1}_{axis} [m]"] = np.full(len(excerpt.t), at)
        columns |= {_heading(f"P{point + 1}_{name}", units[name]): values[name][:, point] for name in units}
    with (
        atomic_output(Path(path), overwrite) as partial,
        partial.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        lines, origin = csv.writer(file), excerpt.origin
        lines.writerow(["t [s]", *["date"] * bool(origin), *columns])
        for t, row in zip(excerpt.t.tolist(), np.column_stack(list(columns.values())), strict=True):
            date = [(origin + timedelta(seconds=t)).isoformat(" ", "microseconds")] if origin else []
            lines.writerow([f"{t:.15g}", *date, *(f"{value:.9g}" for value in row.tolist())])


def save_picture(
    excerpt: "Excerpt",
    path: str | Path,
    quantity: str | None = None,
    statistic: Statistic = "now",
    t: float | None = None,
    limits: tuple[float, float] | None = None,
    through: Sequence[float] | None = None,
    overwrite: bool = False,
) -> None:
    """A figure with axes and a colour bar, as PNG, PDF or SVG by the name's ending.

    A volume is cut across each axis, `through` a point or its middle.
    """
    from vrflow.instruments.picture import draw  # matplotlib is slow to load

    point = None if through is None else tuple(through)
    picture = Drawing(quantity or excerpt.quantities.usual, statistic, t, limits, through=point)
    draw(excerpt, picture, Path(path), overwrite)


def dataset_bytes(space: FlowSpace, snapshots: int) -> int:
    return 4 * snapshots * len(space.fields) * space.grid.mask.size


def _heading(name: str, units: str) -> str:
    """A spreadsheet may start a cell, and so a formula, after any of these characters in a field's name."""
    return re.sub(r"[;\t\r\n]", " ", f"{name} [{units}]" if units else name)
