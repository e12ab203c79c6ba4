"""Writes the golden files. Run it only when the protocol changes: python -m tests.golden.make"""

from pathlib import Path

import msgpack
import numpy as np

from tests.golden.malformed_cases import malformed_cases
from tests.golden.session_cases import session_cases
from tests.protocol import lopsided, toy
from vrflow.codec.basis import decode_basis, encode_bricks
from vrflow.codec.texture import decode_textures, encode_texture, encode_textures
from vrflow.protocol.layers import floats

FOLDER = Path(__file__).parent


def texture_blobs():
    random = np.random.default_rng(1)
    y, x = np.mgrid[:37, :70]
    wave = np.stack([np.sin(x / 9 + y / 23), (x / 70) ** 2 - y / 37])
    wave[0, 30:, :9] = 0

    def plain(planes, bound, mask=None):
        mask = np.ones(planes.shape[1:], bool) if mask is None else mask
        return encode_texture(planes, np.full(len(planes), bound), mask)

    return {
        "basis": toy.BASIS.blob,
        "no-modes": encode_textures(np.zeros((0, 2, *toy.GRID.shape)), np.zeros((0, 2)), toy.GRID.mask),
        "masked-with-zeros": plain(wave, 0.002, np.hypot(x - 20, y - 12) > 6),
        "noise-with-fixes": plain(random.standard_normal((3, 17, 16)), 0.01),
        "large-values": plain(random.uniform(-60000, 60000, (1, 5, 6)), 20.0),
        "subnormal-values": plain(random.uniform(-1e-4, 1e-4, (1, 4, 9)), 2e-7),
        "all-zero": plain(np.zeros((2, 8, 8)), 0.01),
        "one-cell": plain(np.full((1, 1, 1), -1.5), 0.001),
        "one-row": plain(wave[:, :1], 0.002),
        "one-column": plain(wave[:, :, 11:12], 0.002),
    }


def texture_cases():
    for name, blob in texture_blobs().items():
        values, mask = decode_textures(blob)
        yield name, {"blob": blob, "shape": values.shape, "mask": mask.tobytes(), "values": floats(values)}


def basis_blobs():
    random, mask = np.random.default_rng(2), toy.GRID.mask.copy()
    mask[8:, 16:] = False  # a whole brick, which then has no rows
    return {
        "plane": encode_bricks(toy.BASIS.modes * mask, 0.5 ** np.arange(7), mask, 1e-3),
        "volume": lopsided.BASIS.blob,
        "noise": encode_bricks(
            random.normal(size=(9, 1, 5, 3, 7)), np.ones(9), np.ones((5, 3, 7), bool), 0.1
        ),
        "whole-textures": toy.BASIS.blob,
    }


def basis_cases():
    for name, blob in basis_blobs().items():
        basis = decode_basis(blob)
        shape = (*basis.shape[:2], *(1, *basis.mask.shape)[-3:])
        yield (
            name,
            {"blob": blob, "shape": shape, "mask": basis.mask.tobytes(), "values": floats(basis.modes)},
        )


def main():
    for folder, cases in (
        ("textures", texture_cases),
        ("bases", basis_cases),
        ("sessions", session_cases),
        ("malformed", malformed_cases),
    ):
        (FOLDER / folder).mkdir(exist_ok=True)
        for old in (FOLDER / folder).glob("*.bin"):
            old.unlink()
        for name, case in cases():
            (FOLDER / folder / f"{name}.bin").write_bytes(msgpack.packb(case))


if __name__ == "__main__":
    main()
