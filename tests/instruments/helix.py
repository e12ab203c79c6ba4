"""A helical wave along a sheared volume with a block in it, whose every statistic is known."""

import numpy as np

from tests.instruments import waves
from tests.instruments.waves import AMBIENT, FREQUENCY, WAVENUMBER
from vrflow.codec.basis import decode_basis, encode_bricks
from vrflow.data.flow_space import FlowSpace
from vrflow.fields import Channel, Field, Grid

FIELDS = [*waves.FIELDS[:2], Field("w", "m/s", 0.0, 2.0), waves.FIELDS[2]]
LAYOUT = tuple(Channel(f"at {z}", 0.2, 0.1, "speed", z=z) for z in (0.55, 0.6, 0.65))
EXTENT, SHAPE = (0.0, 0.4, 0.0, 0.24, 0.5, 0.71), (14, 12, 40)
BODY = np.s_[8:12, 7:10, 20:30]  # 0.1 by 0.06 by 0.06 m


def exact(x, y, z, t):
    phase = WAVENUMBER * x - 2 * np.pi * FREQUENCY * t + 0 * y * z
    flow = {"u": 3 + 5 * y - 2 * z + 0 * phase, "v": 0.8 * np.sin(phase), "w": 0.6 * np.cos(phase) + 3 * y}
    spin = {
        "x": 3 + 0 * phase,
        "y": 0.6 * WAVENUMBER * np.sin(phase) - 2,
        "z": 0.8 * WAVENUMBER * np.cos(phase) - 5,
    }
    lengths = {"speed": flow, "vorticity": spin}
    return (
        flow
        | {"p": AMBIENT - 10 * x + 4 * y + 7 * z + 0 * phase}
        | {f"vorticity_{axis}": values for axis, values in spin.items()}
        | {name: np.linalg.norm(list(parts.values()), axis=0) for name, parts in lengths.items()}
    )


def helix(body=BODY, fields=FIELDS, layer=None):
    """With a `layer`, only that plane of it."""
    mask = np.ones(SHAPE, bool)
    mask[body] = False
    grid, wave = Grid.spanning(EXTENT, mask), waves.wave()
    z, y, x = np.meshgrid(*grid.axes[::-1], indexing="ij")
    now, quarter, half = (
        np.array([(exact(x, y, z, turn / FREQUENCY)[f.name] - f.offset) / f.scale for f in fields]) * mask
        for turn in (0, 0.25, 0.5)
    )
    modes = np.array([(now + half) / 2, (now - half) / 2, quarter - (now + half) / 2])
    if layer is not None:
        grid, modes = Grid(grid.x, grid.y, mask[layer]), modes[:, :, layer]
    basis = decode_basis(encode_bricks(modes, np.ones(3), grid.mask, 1e-4))
    return waves.excerpt_of(FlowSpace(grid, fields, LAYOUT, basis), wave.t, wave.coefficients)
