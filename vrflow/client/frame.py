"""One stream at one display time."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vrflow.codec.basis import Basis
from vrflow.codec.residual import resample
from vrflow.codec.texture import Singles
from vrflow.fields import Bools, Floats, Grid
from vrflow.protocol.layers import Stream
from vrflow.protocol.receiving.scene_state import DecodedTexture
from vrflow.protocol.updates import HEALTH


@dataclass(frozen=True, eq=False)
class Frame:
    t: float  # scene seconds
    stale: bool  # readings or frames have stopped, and this is the last that was known
    behind: float  # wall seconds by which the link makes it trail the present
    error: float | None  # the mean absolute error stays below this 9 times in 10
    outside: bool  # the readings lie outside what the scene was trained on
    tick: int  # of the newest frame from the server
    age: float  # wall seconds since the server made that frame
    stream: Stream = field(repr=False)
    basis: Basis | None = field(repr=False)
    coefficients: Floats | None = field(repr=False)  # (modes,) float32
    texture: DecodedTexture | None = field(repr=False)  # the same object until a new one comes
    health_codes: bytes = field(repr=False)
    knot_times: Floats | None = field(default=None, repr=False)  # (n,) of the knots, at most 4, around `t`
    knots: Floats | None = field(default=None, repr=False)  # (n, modes), for a shader that interpolates

    @cached_property
    def fields(self) -> dict[str, Singles]:
        """(ny, nx) or (nz, ny, nx), float32 in SI units, expanded on first use.

        They are NaN if the server has never had a reading.
        """
        pairs = zip(self.stream.fields, self.planes, strict=True)
        return {each.name: each.offset + each.scale * plane for each, plane in pairs}

    @cached_property
    def planes(self) -> Singles:
        """(fields, *shape) in texture units."""
        planes = self.texture.planes if self.texture else None
        if self.basis and self.coefficients is not None:
            modal = self.basis.expand(self.coefficients)
            return modal if planes is None else (planes + resample(modal, planes.shape)) * self.mask
        if planes is None:
            return np.full((len(self.stream.fields), *self.mask.shape), np.nan, np.float32)
        return planes

    @property
    def mask(self) -> Bools:
        """Of the fields' shape, true in the fluid."""
        source = self.texture or self.basis
        return source.mask if source else np.ones(self.stream.shape, bool)

    @property
    def grid(self) -> Grid:
        """The cell centres of `fields`, in metres."""
        return Grid.spanning(self.stream.extent, self.mask)

    @property
    def health(self) -> dict[str, str]:
        """Each channel's state: good, dead, stuck or spiking."""
        pairs = zip(self.stream.channels, self.health_codes, strict=False)
        return {channel.name: HEALTH[min(code, len(HEALTH) - 1)] for channel, code in pairs}
