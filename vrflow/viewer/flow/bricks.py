"""A basis on the GPU: the passes `weigh` and `sum` of docs/shaders.md."""

import math
from typing import Any

import numpy as np

from vrflow.codec.basis import Basis
from vrflow.fields import Floats
from vrflow.viewer.gpu import Gpu, Target, as_table, texture


def along_xyz(lengths: tuple[int, ...]) -> tuple[int, ...]:
    """From an array's order, and with a z of 1 for a plane."""
    return (*lengths[::-1], 1)[:3]


class Bricks:
    def __init__(self, gpu: Gpu, basis: Basis) -> None:
        self._gpu = gpu
        groups = -(-basis.ranks // 4)
        first, count = np.cumsum(groups) - groups, max(int(groups.sum()), 1)
        self._modes, values = 4 * math.ceil(basis.shape[0] / 4), basis.local.shape[1]
        what = f"a basis of {basis.bytes_read / 1e6:.0f} MB on {grid_words(basis.mask.shape)}"
        gpu.check_table(max(count * max(values, self._modes), basis.mask.size), what)

        order = basis.starts.argsort(kind="stable")
        places = np.arange(len(basis.local)) + np.repeat(
            (4 * first - basis.starts)[order], basis.ranks[order]
        )
        group, channel = np.divmod(places, 4)
        local, mix = np.zeros((count, values, 4), "f4"), np.zeros((self._modes, count, 4), "f4")
        local[group, :, channel] = basis.local
        mix[: basis.shape[0], group, channel] = basis.mix.T
        bricks = np.column_stack([first, groups, 0 * first, 0 * first])

        self._weights = gpu.table_target(count, what)
        self._coefficients = texture(np.zeros((1, self._modes // 4, 4)))
        self._weighing = as_table("mix", mix, "rgba16f") | {
            "u_coefficients": self._coefficients,
            "u_quads": self._modes // 4,
            "u_groups": count,
            "u_rows": self._weights.shape[0],
        }
        self._summing = (
            as_table("local", local, "rgba16f")
            | as_table("bricks", bricks)
            | as_table("mask", basis.mask, "r8")
            | self._weights.as_table("weights")
            | {"u_sides": along_xyz(basis.tiling.sides), "u_values": values}
        )
        self._weighed = b""

    def expand(self, coefficients: Floats, target: Target, **inputs: Any) -> None:
        """`inputs` say which fields, and how the target is laid out."""
        padded = np.zeros(self._modes, np.float32)
        padded[: len(coefficients)] = coefficients
        if padded.tobytes() != self._weighed:
            self._weighed = padded.tobytes()
            self._coefficients.set_data(padded.reshape(1, -1, 4))
            self._gpu.fill("weigh", self._weights, **self._weighing)
        self._gpu.fill("sum", target, **self._summing, **inputs)


def grid_words(shape: tuple[int, ...]) -> str:
    return f"{' x '.join(map(str, shape[::-1]))} cells"
