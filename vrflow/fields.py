"""Grids, fields and sensor channels. SI units; arrays are (y, x) or (z, y, x), with every axis ascending."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]

AXES = ("x", "y", "z")
VELOCITY = ("u", "v", "w")  # the fields that are its components, along those axes
SPEED, VORTICITY = "speed", "vorticity"
VELOCITY_QUANTITIES = (*VELOCITY, SPEED)  # what a channel may read of it
WELL_EXPLAINED, HARDLY_EXPLAINED = 0.15, 0.5  # shares of the fluctuation that the sensors leave unexplained


def has_velocity(field_names: Container[str]) -> bool:
    return all(name in field_names for name in VELOCITY[:2])


def velocity_in(units: Mapping[str, str]) -> list[str]:
    """The velocity's components among fields with these units. A `w` in other units is something else."""
    third = has_velocity(units) and "w" in units and len({units["u"], units["w"]} - {""}) < 2
    return [name for name in VELOCITY[: 2 + third] if name in units]


@dataclass(frozen=True, eq=False)
class Grid:
    """Cell centres in metres, and a mask of the grid's shape that is true in the fluid. A plane has no z."""

    x: Floats
    y: Floats
    mask: Bools
    z: Floats | None = None

    @classmethod
    def of(cls, axes: Sequence[ArrayLike], mask: Bools | None = None) -> "Grid":
        """From x, y and perhaps z. With no mask, all of it is fluid."""
        x, y, *z = centres = [np.asarray(axis, np.float64) for axis in axes]
        return cls(x, y, np.ones([len(axis) for axis in centres[::-1]], bool) if mask is None else mask, *z)

    @classmethod
    def spanning(cls, extent: Sequence[float], mask: Bools) -> "Grid":
        """Even cells between those outer edges."""
        spans = zip(extent[::2], extent[1::2], mask.shape[::-1], strict=True)
        return cls.of([low + (np.arange(n) + 0.5) * (high - low) / n for low, high, n in spans], mask)

    @property
    def axes(self) -> tuple[Floats, ...]:
        """x first, as in a point. An array has them the other way round."""
        return (self.x, self.y) if self.z is None else (self.x, self.y, self.z)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis) for axis in self.axes[::-1])

    @property
    def spacing(self) -> tuple[float, ...]:
        """The mean size of a cell along each axis."""
        return tuple(float(np.diff(axis).mean()) for axis in self.axes)

    @property
    def extent(self) -> tuple[float, ...]:
        """The outer edges of the cells: the lowest and the highest along each axis in turn."""
        return tuple(edge for axis in self.axes for edge in _edges(axis))

    @property
    def sides(self) -> tuple[float, ...]:
        """The extent's length along each axis."""
        return tuple(high - low for low, high in map(_edges, self.axes))

    @property
    def middle(self) -> tuple[float, ...]:
        return tuple((low + high) / 2 for low, high in map(_edges, self.axes))

    @property
    def span(self) -> str:
        """The extent in words."""
        edges = zip(AXES, map(_edges, self.axes), strict=False)
        *first, last = (f"{name} {low:g} to {high:g} m" for name, (low, high) in edges)
        return f"{', '.join(first)} and {last}"

    def centres(self, cells: ArrayLike) -> Floats:
        """(n, axes) of indices into the flattened grid."""
        indices = np.unravel_index(np.asarray(cells, np.intp), self.shape)[::-1]
        return np.stack([axis[index] for axis, index in zip(self.axes, indices, strict=True)], -1)

    def holds(self, points: ArrayLike) -> Bools:
        """Which of (..., axes) lie within the extent, but for rounding."""
        low, high = np.reshape(self.extent, (-1, 2)).T
        slack = 1e-6 * (high - low).max()
        return np.asarray(((low - slack <= points) & (points <= high + slack)).all(-1))

    def nearest(self, points: ArrayLike) -> NDArray[np.intp]:
        """The flat index of the cell nearest each of (n, axes)."""
        cells, weights = self.stencil(*np.transpose(points))
        return cells[np.arange(len(cells)), weights.argmax(1)]

    def stencil(self, *coordinates: Floats) -> tuple[NDArray[np.intp], Floats]:
        """Linear interpolation at n points, given axis by axis: flat cells and weights (n, corners)."""
        cells, weights, stride = np.zeros((1, 1), np.intp), np.ones((1, 1)), 1
        for centres, along in zip(self.axes, coordinates, strict=True):
            lower, share = (each[:, None] for each in _bracket(centres, along))
            cells = np.hstack([cells + stride * lower, cells + stride * (lower + 1)])
            weights, stride = np.hstack([weights * (1 - share), weights * share]), stride * len(centres)
        return cells, weights


def _edges(centres: Floats) -> tuple[float, float]:
    return float(1.5 * centres[0] - 0.5 * centres[1]), float(1.5 * centres[-1] - 0.5 * centres[-2])


def _bracket(centres: Floats, points: Floats) -> tuple[NDArray[np.intp], Floats]:
    position = np.interp(points, centres, np.arange(len(centres)))
    lower = np.minimum(position.astype(np.intp), len(centres) - 2)
    return lower, position - lower


class Field(msgspec.Struct, frozen=True):
    """A quantity on the grid. Textures hold `(value - offset) / scale`, which suits half floats."""

    name: str
    units: str = ""
    offset: float = 0.0
    scale: float = 1.0
    low: float = -1.0
    high: float = 1.0

    @property
    def range(self) -> float:
        """What the codec's error bound is a share of."""
        return self.high - self.low


def velocity_of(fields: Sequence[Field]) -> list[str]:
    """The velocity's components. Where a `w` has a scale of its own, the model did not learn it as one."""
    scales = {field.name: field.scale for field in fields}
    names = velocity_in({field.name: field.units for field in fields})
    return [name for name in names if name != "w" or scales["w"] == scales["u"]]


def scored_fields(fields: Sequence[Field]) -> list[int]:
    """What errors are those of, and placed sensors read: the velocity or, with none, the first field."""
    velocity = velocity_of(fields)
    return [index for index, field in enumerate(fields) if field.name in velocity] or [0]


class Channel(msgspec.Struct, frozen=True):
    """One column of readings. The SI value is `gain * reported + offset`.

    `quantity` is a field, "speed", or anything else that a probe was logged as.
    """

    name: str
    x: float
    y: float
    quantity: str
    gain: float = 1.0
    offset: float = 0.0
    delay: float = 0.0  # seconds from the moment that a reading describes to its timestamp
    z: float | None = None  # none on a plane

    @property
    def position(self) -> tuple[float, ...]:
        return (self.x, self.y) if self.z is None else (self.x, self.y, self.z)


Layout = tuple[Channel, ...]


def channel_at(name: str, position: Sequence[float], quantity: str) -> Channel:
    x, y, *z = map(float, position)
    return Channel(name, x, y, quantity, z=z[0] if z else None)


def positions(layout: Layout, grid: Grid) -> Floats:
    """(channels, axes). On a plane, a layout's z is left out."""
    return np.array([channel.position[: len(grid.axes)] for channel in layout]).reshape(-1, len(grid.axes))


def on_axes_of(layout: Layout, grid: Grid) -> Layout:
    """With no z, if the grid is a plane."""
    return layout if grid.z is not None else tuple(msgspec.structs.replace(c, z=None) for c in layout)


def conversions(layout: Layout) -> Floats:
    """(2, channels): the channels' gains, and their offsets."""
    return np.array([(channel.gain, channel.offset) for channel in layout]).T


def delays(layout: Layout) -> Floats:
    return np.array([channel.delay for channel in layout], np.float64)


def stamped_late(t: Floats, values: Floats, layout: Layout) -> tuple[Floats, Floats]:
    """Rows of virtual sensors, split so that each channel is stamped as late as its layout says it is."""
    if not any(channel.delay for channel in layout):
        return t, values
    distinct, group = np.unique(delays(layout), return_inverse=True)
    times = (t[:, None] + distinct).ravel()
    split = np.where(group == np.arange(len(distinct))[:, None], values[:, None], np.nan)
    order = np.argsort(times, kind="stable")
    return times[order], split.reshape(len(times), len(layout))[order]


def sensor_of_channel(layout: Layout) -> NDArray[np.intp]:
    """Number the sensors in order of appearance: channels at one position belong to one sensor."""
    numbers: dict[tuple[float, ...], int] = {}
    return np.array([numbers.setdefault(channel.position, len(numbers)) for channel in layout])


class Sampler:
    """Virtual sensors: what a layout reads, in SI units, from snapshots of the named fields."""

    def __init__(
        self, grid: Grid, field_names: list[str], layout: Layout, velocity: Sequence[str] = VELOCITY
    ) -> None:
        """`velocity` names the fields that make up the speed."""
        self._cells, self._weights = grid.stencil(*positions(layout, grid).T)
        self._axes = len(grid.axes)
        self._speed = np.array([channel.quantity == SPEED for channel in layout])
        self._field = [0 if c.quantity == SPEED else field_names.index(c.quantity) for c in layout]
        self._velocity = [field_names.index(name) for name in velocity if name in field_names]

    def __call__(self, snapshots: Floats) -> Floats:
        """(..., fields, *shape) to (..., channels), float32. NaN where a sensor has no value near it."""
        cells = snapshots.reshape(*snapshots.shape[: -self._axes], -1)[..., self._cells]
        at_sensors = (cells * self._weights).sum(-1)
        if np.isnan(at_sensors).any():
            # The valid neighbours stand in, if they weigh as much as the nearest cell always does.
            weight = (~np.isnan(cells) * self._weights).sum(-1)
            at_sensors = np.nansum(cells * self._weights, -1) / np.where(
                weight > 0.9996 / 2**self._axes, weight, np.nan
            )
        readings = at_sensors[..., self._field, np.arange(len(self._field))]
        if self._speed.any():
            speed = np.linalg.norm(at_sensors[..., self._velocity, :], axis=-2)
            readings = np.where(self._speed, speed, readings)
        return readings.astype(np.float32)
