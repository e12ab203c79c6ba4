"""Streams on the GPU, as the field textures of docs/shaders.md."""

import math
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from vrflow.client.frame import Frame
from vrflow.codec.texture import Singles
from vrflow.fields import Bools
from vrflow.viewer.flow.bricks import Bricks, along_xyz, grid_words
from vrflow.viewer.gpu import Gpu, Target, as_table

Names = tuple[str, ...]


@dataclass(frozen=True)
class Slices:
    """How a grid of this shape lies in a texture that is about square."""

    shape: tuple[int, ...]

    @property
    def tiles(self) -> tuple[int, int]:
        nx, ny, nz = along_xyz(self.shape)
        across = min(math.ceil(math.sqrt(nz * ny / nx)), nz)
        return across, math.ceil(nz / across)

    @property
    def inputs(self) -> dict[str, Any]:
        return {"u_shape": along_xyz(self.shape), "u_tiles": self.tiles}

    def target(self, gpu: Gpu, kind: str = "rgba16f") -> Target:
        (across, up), (ny, nx) = self.tiles, self.shape[-2:]
        gpu.check_texture(across * nx, up * ny, f"a grid of {grid_words(self.shape)}")
        return Target(np.zeros((up * ny, across * nx, 4), np.float32), kind, linear=kind == "rgba16f")

    def laid_out(self, planes: list[Singles], mask: Bools) -> Singles:
        """The texels of a field texture."""
        (across, up), (ny, nx) = self.tiles, self.shape[-2:]
        texels = np.zeros((up, ny, across, nx, 4), np.float32)
        channels: list[tuple[int, np.ndarray]] = [*enumerate(planes), (3, mask)]
        for (channel, values), row in product(channels, range(up)):
            part = values.reshape(-1, ny, nx)[row * across : (row + 1) * across]
            texels[row, :, : len(part), :, channel] = part.swapaxes(0, 1)
        return texels.reshape(up * ny, across * nx, 4)


@dataclass(eq=False)
class FieldTexture:
    """Up to three fields of `frame`."""

    frame: Frame
    slices: Slices
    target: Target
    offset: tuple[float, ...]
    scale: tuple[float, ...]

    @property
    def size(self) -> tuple[float, ...]:
        """Of the grid, in its own metres."""
        edges = self.frame.stream.extent
        return (*(high - low for low, high in zip(edges[::2], edges[1::2], strict=True)), 1.0)[:3]

    @property
    def inputs(self) -> dict[str, Any]:
        units = {"u_offset": self.offset, "u_scale": self.scale, "u_size": self.size}
        return {"u_field": self.target.texture} | units | self.slices.inputs


@dataclass
class _Stream:
    """What is kept of one stream between pictures."""

    textures: dict[tuple[Names, bool], FieldTexture] = field(default_factory=dict)
    sums: Target | None = None
    update: object = None
    update_inputs: dict[str, Any] = field(default_factory=dict)


def _look_alike(old: Frame, new: Frame) -> bool:
    return old is new or (
        old.texture is new.texture
        and old.basis is new.basis
        and np.array_equal(np.asarray(old.coefficients), np.asarray(new.coefficients))
    )


def _three(values: list[Any], otherwise: float) -> tuple[Any, ...]:
    return (*values, otherwise, otherwise)[:3]


class FieldTextures:
    """Turns one scene's frames into textures, and does no pass whose inputs are the same as before."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._bricks: dict[str, Bricks] = {}
        self._streams: dict[str, _Stream] = {}

    def velocity(self, frame: Frame) -> FieldTexture:
        return self.texture(frame, frame.stream.velocity)

    def texture(self, frame: Frame, names: Names, second: bool = False) -> FieldTexture:
        """The next call for these fields overwrites it, unless `second` differs."""
        kept = self._streams.setdefault(frame.stream.name, _Stream())
        made = kept.textures.get((names, second))
        if made and _look_alike(made.frame, frame):
            return made
        indices = [[each.name for each in frame.stream.fields].index(name) for name in names]
        if made is None or made.slices.shape != frame.mask.shape:
            fields, slices = [frame.stream.fields[index] for index in indices], Slices(frame.mask.shape)
            units = _three([f.offset for f in fields], 0.0), _three([f.scale for f in fields], 0.0)
            made = kept.textures[names, second] = FieldTexture(
                frame, slices, slices.target(self._gpu), *units
            )
        made.frame = frame
        if self._gpu.software:  # on the same processor, numpy is many times faster than a shader
            planes = [frame.planes[index] for index in indices]
            made.target.texture.set_data(made.slices.laid_out(planes, frame.mask))
        else:
            self._fill(made, kept, u_fields=_three(indices, -1))
        return made

    def _fill(self, made: FieldTexture, kept: _Stream, **chosen: Any) -> None:
        gpu, frame = self._gpu, made.frame
        slices, sums = Slices(frame.stream.shape), gpu.blank
        if frame.basis and frame.coefficients is not None:
            if frame.basis.hash not in self._bricks:
                self._bricks[frame.basis.hash] = Bricks(gpu, frame.basis)
            target = made.target
            if frame.texture:
                target = kept.sums = kept.sums or slices.target(gpu, "rgba32f")
            self._bricks[frame.basis.hash].expand(
                frame.coefficients, target, u_last=not frame.texture, **chosen, **slices.inputs
            )
            sums = target.texture
        if update := frame.texture:
            if update is not kept.update:
                gpu.check_table(update.planes.size, f"a texture update of {grid_words(update.mask.shape)}")
                tables = as_table("planes", update.planes, "r16f") | as_table("mask", update.mask, "r8")
                kept.update, kept.update_inputs = update, tables
            inputs = {"u_sums": sums, "u_sums_shape": along_xyz(slices.shape)} | kept.update_inputs
            gpu.fill("residual", made.target, **inputs, **chosen, **made.slices.inputs)
