"""A picture of what was imported, in which a flipped or transposed axis shows at once."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vrflow.data.dataset import open_dataset
from vrflow.fields import AXES, VELOCITY, Floats, Grid
from vrflow.files import atomic_output

_MOST_FIELDS = 5


class _Cut(NamedTuple):
    up: int  # the grid's axis that points up the page; x always points to the right
    layer: tuple[slice | int, ...] = ()
    title: str = ""


def draw(dataset: Path, missing: Floats, path: Path, overwrite: bool) -> None:
    """The middle snapshot of the first run, and each cell's share of `missing` values."""
    with open_dataset(dataset) as data:
        run, grid = data.runs[0], data.grid
        middle = len(run.t) // 2
        snapshot = dict(zip(data.field_names, run.read(slice(middle, middle + 1))[0], strict=True))
    maps = [(f"{n} ({unit})" if unit else n, snapshot[n]) for n, unit in data.units.items()][:_MOST_FIELDS]
    if missing[grid.mask].any():
        maps.append(("missing (% of snapshots)", np.where(grid.mask, 100 * missing, np.nan)))
    cuts = _cuts(grid)
    panels = [(title, values, cut) for title, values in maps for cut in cuts]
    width, *others = grid.sides
    columns = min(2, len(panels))
    rows, height = -(-len(panels) // columns), float(np.clip(4.4 * max(others) / width, 1.2, 6)) + 0.9
    figure = Figure(figsize=(6 * columns, height * rows + 0.4), layout="compressed")
    figure.suptitle(f"{run.name} at t = {run.t[middle]:.6g} s (grey: no value)", parse_math=False)
    for number, (title, whole, cut) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, number + 1, xlabel="x (m)", ylabel=f"{AXES[cut.up]} (m)")
        values = whole[cut.layer]
        low, high = np.nanpercentile(values, (0.5, 99.5)) if np.isfinite(values).any() else (0, 1)
        signed = low < 0 < high
        low, high = (-max(-low, high), max(-low, high)) if signed else (low, high)
        colours = colormaps["RdBu_r" if signed else "viridis"].with_extremes(bad="0.6")
        image = axes.pcolormesh(grid.x, grid.axes[cut.up], values, cmap=colours, vmin=low, vmax=high)
        axes.set_aspect("equal")
        axes.set_title(title + cut.title, parse_math=False)
        figure.colorbar(image)
        if number < len(cuts) and {"u", VELOCITY[cut.up]} <= set(data.velocity):
            _arrows(axes, grid, snapshot, cut)
    with atomic_output(path, overwrite) as partial:
        figure.savefig(partial, format="png", dpi=100)


def _cuts(grid: Grid) -> list[_Cut]:
    """A volume is cut across z and across y, through the middle of any body."""
    if grid.z is None:
        return [_Cut(1)]
    solid = ~grid.mask
    weights = (solid.sum(others) + 1e-9 for others in ((1, 2), (0, 2)))
    k, j = (int(np.searchsorted(each.cumsum(), each.sum() / 2)) for each in weights)
    return [
        _Cut(1, (k,), f" at z = {grid.z[k]:.4g} m"),
        _Cut(2, (slice(None), j), f" at y = {grid.y[j]:.4g} m"),
    ]


def _arrows(axes: Axes, grid: Grid, snapshot: Mapping[str, Floats], cut: _Cut) -> None:
    x, up = grid.x, grid.axes[cut.up]
    every = slice(None, None, max(1, max(len(x), len(up)) // 24))
    along = [np.ma.masked_invalid(snapshot[c][cut.layer][every, every]) for c in ("u", VELOCITY[cut.up])]
    if any(each.filled(0).any() for each in along):
        axes.quiver(x[every], up[every], *along, pivot="middle")
