"""A stretch of an estimated flow, with all that it takes to measure it and to keep it."""

import io
import zipfile
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from vrflow.codec.basis import Basis, decode_basis
from vrflow.data.flow_space import FlowSpace, Probe
from vrflow.errors import InputError, ProtocolError
from vrflow.fields import Bools, Field, Floats, Grid, Layout
from vrflow.files import atomic_output
from vrflow.instruments import force, keeping
from vrflow.instruments.keeping import Statistic
from vrflow.instruments.quantities import Quantities, Values
from vrflow.instruments.scatter import covariance, deviation_fields
from vrflow.instruments.spectrum import power_spectrum
from vrflow.protocol.timeline import GAP, interpolate

_ARRAYS = ("t", "coefficients", "error", "outside", "error_covariance")
_UNREADABLE = (OSError, EOFError, ValueError, TypeError, KeyError, zipfile.BadZipFile, ProtocolError)


class _Description(msgspec.Struct):
    x: list[float]
    y: list[float]
    fields: list[Field]
    layout: Layout
    spacing: float
    viscosity: float
    origin: datetime | None
    z: list[float] = []


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Values are SI, by the name of a field, "speed" or "vorticity", and NaN outside the fluid.

    The mean speed is that of the mean flow. Its rms and its likely error are those of the whole velocity.
    A volume's vorticity is a length in the same way, that of "vorticity_x", "vorticity_y" and "vorticity_z".
    """

    space: FlowSpace
    spacing: float  # scene seconds between knots, except across a gap in the readings
    t: Floats  # (n,) scene seconds
    coefficients: Floats  # (n, modes)
    error: Floats  # (n,) the 90% bound on the mean absolute error
    outside: Bools  # (n,)
    error_covariance: Floats  # (modes, modes) for a bound of 1
    viscosity: float = 0.0  # dynamic; with none, a force is the pressure's alone
    origin: datetime | None = None  # the date at scene time 0, if the readings have dates

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.space)

    @cached_property
    def covariance(self) -> Floats:
        return covariance(self.coefficients)

    @cached_property
    def mean_coefficients(self) -> Floats:
        return self.coefficients.mean(0, dtype=np.float64).astype(np.float32)

    def instant(self, t: float | None = None) -> "Excerpt":
        """One knot at that time, the last by default, as clients would draw it."""
        t = float(self.t[-1]) if t is None else t
        nearest = int(np.abs(self.t - t).argmin())
        if not abs(self.t[nearest] - t) <= self.spacing:
            raise InputError(
                f"there is no flow at {t:g} s, in this stretch from {self.t[0]:g} to {self.t[-1]:g} s"
            )
        near, one = np.abs(self.t - t) <= GAP * self.spacing, slice(nearest, nearest + 1)
        t, coefficients = interpolate(self.t[near], self.coefficients[near], t)
        return replace(
            self,
            t=np.array([t]),
            coefficients=coefficients[None],
            error=self.error[one],
            outside=self.outside[one],
        )

    def fields(self, statistic: Statistic = "now", t: float | None = None) -> Values:
        """On the grid: the flow or its likely error at the time `t`, or the whole stretch's mean or rms."""
        match statistic:
            case "now":
                return self.quantities.fields(self.instant(t).coefficients[0])
            case "error":
                return deviation_fields(
                    self.quantities, self.error_covariance * self.instant(t).error[0] ** 2
                )
            case "mean":
                return self.quantities.fields(self.mean_coefficients)
            case "rms":
                return deviation_fields(self.quantities, self.covariance)
        raise InputError(f"the statistic {statistic!r} is none of now, mean, rms and error")

    def probe(self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None) -> Values:
        """(n, points) each, at points in the grid's metres. Points along a line give a profile."""
        return self.quantities.named(self.quantities.probe(x, y, z)(self.coefficients))

    def force(self) -> Floats:
        """(n, axes), on a plane for each metre of span. It is NaN towards a wall that holds the body."""
        if self._on_body is None:
            raise InputError("a force needs a field named p or pressure, and a body with fluid all round it")
        return self._on_body(self.coefficients)[:, 0]

    def spectrum(self, series: Floats) -> tuple[Floats, Floats]:
        """Frequencies in Hz, and the power spectral density of a series (n, ...) from this stretch."""
        return power_spectrum(self.with_gaps(series, longest=1), self.spacing)

    def with_gaps(self, series: Floats, longest: int) -> Floats:
        """With a NaN for each missing knot, but no more than `longest` in a row."""
        steps = np.rint(np.diff(self.t, prepend=self.t[0] - self.spacing) / self.spacing)
        rows = steps.clip(1, longest + 1).astype(int).cumsum() - 1
        even = np.full((rows[-1] + 1, *series.shape[1:]), np.nan, np.float32)
        even[rows] = series
        return even

    save_dataset = keeping.save_dataset
    save_probes = keeping.save_probes
    save_picture = keeping.save_picture

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """The coefficients with their basis, which `load` reads. It is far smaller than a dataset."""
        space = self.space
        x, y, *z = (axis.tolist() for axis in space.grid.axes)
        about = _Description(x, y, space.fields, space.layout, self.spacing, self.viscosity, self.origin, *z)
        with atomic_output(Path(path), overwrite) as partial, partial.open("wb") as file:
            np.savez(
                file,
                description=np.frombuffer(msgspec.json.encode(about), np.uint8),
                basis=np.frombuffer(space.basis.blob, np.uint8),
                **{name: getattr(self, name) for name in _ARRAYS},
            )

    @classmethod
    def load(cls, source: str | Path | bytes, basis: Basis | None = None) -> "Excerpt":
        """From a file, or its content. A `basis` that is the file's own is not decoded again."""
        try:
            with np.load(io.BytesIO(source) if isinstance(source, bytes) else source) as held:
                about = msgspec.json.decode(held["description"].tobytes(), type=_Description)
                blob, arrays = held["basis"].tobytes(), {name: held[name] for name in _ARRAYS}
            basis = basis if basis and basis.blob == blob else decode_basis(blob)
        except _UNREADABLE as error:
            name = "the download" if isinstance(source, bytes) else source
            cause = error.strerror if isinstance(error, OSError) else "it is damaged, or another kind of file"
            raise InputError(f"cannot read {name} as a stretch of coefficients: {cause}") from None
        grid = Grid.of([axis for axis in (about.x, about.y, about.z) if axis], basis.mask)
        space = FlowSpace(grid, about.fields, about.layout, basis)
        return cls(space, about.spacing, viscosity=about.viscosity, origin=about.origin, **arrays)

    @cached_property
    def _on_body(self) -> Probe | None:
        pressure = force.pressure_of(self.space)
        return force.force_probe(self.space, pressure, self.viscosity) if pressure else None
