"""One quantity of a stretch as a figure for a report."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from vrflow.errors import InputError
from vrflow.fields import AXES, VORTICITY, Floats
from vrflow.files import atomic_output
from vrflow.instruments.figures import amount, fitted_range, label_of, length_unit, number
from vrflow.protocol.sending.time_words import time_words, two_digits

if TYPE_CHECKING:
    from vrflow.instruments.excerpt import Excerpt
    from vrflow.instruments.keeping import Drawing

_FORMATS = (".png", ".pdf", ".svg")
_SIDE, _DOTS = 8.0, 200  # inches along the figure's longer side, and dots to each
_GAP = 0.16  # between the cuts of a volume, as a share of its longest side
_INK = "#ffd040"


def draw(excerpt: "Excerpt", picture: "Drawing", path: Path, overwrite: bool = False) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"cannot write {path}: a picture's name ends in {', '.join(_FORMATS)}")
    units = excerpt.quantities.units
    if picture.quantity not in units:
        raise InputError(f"this flow has no {picture.quantity!r}; it has {', '.join(units)}")
    # A field's name is text, whatever dollar signs it has.
    with matplotlib.rc_context({"text.parse_math": False}), atomic_output(path, overwrite) as partial:
        _figure(excerpt, picture).savefig(
            partial, format=path.suffix[1:].lower(), dpi=_DOTS, bbox_inches="tight"
        )


class _Panel(NamedTuple):
    across: int  # the grid's axis that points to the right
    up: int
    values: Floats
    title: str = ""


def _figure(excerpt: "Excerpt", picture: "Drawing") -> Figure:
    unit, metres = length_unit(excerpt.space.grid)
    edges, panels = np.reshape(excerpt.space.grid.extent, (-1, 2)) / metres, _panels(excerpt, picture)
    low, high = picture.limits or fitted_range(np.concatenate([panel.values.ravel() for panel in panels]))
    usual = "inferno" if picture.statistic in ("rms", "error") else "coolwarm" if low == -high else "viridis"
    colors = (
        LinearSegmentedColormap.from_list("", picture.colors)
        if picture.colors
        else matplotlib.colormaps[usual]
    )
    boxes = _boxes(panels, np.ptp(edges, axis=1))
    whole = (boxes[:, :2] + boxes[:, 2:]).max(0)
    figure = Figure(_SIDE * whole / whole.max())
    for panel, box in zip(panels, boxes / np.tile(whole, 2), strict=True):
        shown = [panel.across, panel.up]
        x_label, y_label = (f"{AXES[axis]}, {unit}" for axis in shown)
        axes = figure.add_axes(tuple(box), xlabel=x_label, ylabel=y_label, facecolor="#b0b8c0")
        extent = tuple(edges[shown].ravel())
        image = axes.imshow(panel.values, colors, vmin=low, vmax=high, origin="lower", extent=extent)
        axes.set_title(panel.title, loc="right", fontsize="small")
        _mark(
            axes,
            *(
                np.reshape(each, (-1, len(edges)))[:, shown] / metres
                for each in (picture.probes, picture.line)
            ),
        )
    label = label_of(picture.quantity, picture.statistic), excerpt.quantities.units[picture.quantity]
    stretch = whole.max() / whole[0]
    bar = figure.add_axes((1 + 0.02 * stretch, 0, 0.025 * stretch, 1))
    figure.colorbar(image, bar, label=", ".join(filter(None, label)))
    figure.axes[0].set_title(
        _caption(excerpt, picture) + "\n" * (len(panels) > 1), loc="left", fontsize="medium"
    )
    return figure


def _panels(excerpt: "Excerpt", picture: "Drawing") -> list[_Panel]:
    """A volume is cut across z, y and x. Each cut shows the vorticity about its own normal, as clients do."""
    grid, fields = excerpt.space.grid, excerpt.fields(picture.statistic, picture.t)
    if grid.z is None:
        return [_Panel(0, 1, fields[picture.quantity])]
    through = excerpt.quantities.points(*(picture.through or grid.middle))[0]
    if not grid.holds(through):
        raise InputError(f"the point to cut through is outside the grid, which spans {grid.span}")
    unit, metres = length_unit(grid)
    signed = picture.statistic in ("now", "mean") and picture.quantity == VORTICITY
    parts, panels = excerpt.quantities.parts(picture.quantity), []
    for normal in (2, 1, 0):
        name = parts[normal] if signed and len(parts) > 1 else picture.quantity
        layer = int(np.abs(grid.axes[normal] - through[normal]).argmin())
        level = number(grid.axes[normal][layer] / metres, grid.spacing[normal] / metres)
        title = f"{AXES[normal]} = {level} {unit}" + f", about {AXES[normal]}" * (name != picture.quantity)
        across, up = (axis for axis in range(3) if axis != normal)
        panels.append(_Panel(across, up, np.moveaxis(fields[name], 2 - normal, 0)[layer], title))
    return panels


def _boxes(panels: list[_Panel], sides: Floats) -> Floats:
    """(panels, 4): left, bottom, width and height. As in a drawing, those with an axis in common line up."""
    gap = _GAP * sides.max()
    corners = [(0, 0)] if len(panels) == 1 else [(0, sides[2] + gap), (0, 0), (sides[0] + gap, 0)]
    return np.array(
        [(*at, sides[each.across], sides[each.up]) for at, each in zip(corners, panels, strict=True)]
    )


def _mark(axes: Axes, probes: Floats, line: Floats) -> None:
    for index, place in enumerate(probes, 1):
        axes.plot(*place, "o", color=_INK, markeredgecolor="black")
        axes.annotate(f"P{index}", place, (6, 6), textcoords="offset points", color=_INK, weight="bold")
    axes.plot(*line.T, color=_INK)


def _caption(excerpt: "Excerpt", picture: "Drawing") -> str:
    if picture.statistic in ("now", "error"):
        excerpt = excerpt.instant(picture.t)
    ends = [time_words(t, 0.0, excerpt.spacing, excerpt.origin) for t in np.unique(excerpt.t[[0, -1]])]
    when = " to ".join(end.removeprefix("At ") for end in ends)
    bound = amount(two_digits(excerpt.error.mean()), excerpt.quantities.error_units)
    flag = ", outside the trained range" if excerpt.outside.any() else ""
    return f"Estimate of {when}, error < {bound} (90%){flag}"
