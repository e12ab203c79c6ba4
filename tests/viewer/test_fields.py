"""The GPU's fields against the Python client's."""

import numpy as np
import pytest

from tests.protocol import lopsided, toy
from tests.viewer.studio import read
from vrflow.client.frame import Frame
from vrflow.codec.basis import Basis, decode_basis, encode_bricks
from vrflow.errors import InputError
from vrflow.fields import Grid
from vrflow.protocol.receiving.scene_state import DecodedTexture
from vrflow.protocol.sending.broadcast import describe_stream
from vrflow.viewer.flow.fields import FieldTextures

FIELDS = [*toy.FIELDS, toy.HEAT]
RANDOM = np.random.default_rng(1)


@pytest.fixture(params=["shader", "numpy"])
def either(gpu, request):
    gpu.software = request.param == "numpy"


def halves(*shape):
    return RANDOM.normal(size=shape).astype("f2").astype("f4")


def whole_basis(modes):
    return Basis.whole(halves(modes, 3, *toy.GRID.shape) * toy.GRID.mask, toy.GRID.mask, b"%d" % modes)


def make_frame(basis=None, coefficients=None, texture=None):
    shape = basis.mask.shape if basis else texture.mask.shape
    stream = describe_stream("flow", FIELDS, Grid.spanning((0, 1) * len(shape), np.ones(shape, bool)), basis)
    return Frame(0.0, False, 0.0, None, False, 0, 0.0, stream, basis, coefficients, texture, b"")


def assert_same(fields, frame, names):
    made = fields.texture(frame, names)
    (across, up), (ny, nx) = made.slices.tiles, frame.mask.shape[-2:]
    slices = read(made.target).reshape(up, ny, across, nx, 4).swapaxes(1, 2).reshape(-1, 4)
    texels = slices[: frame.mask.size].reshape(*frame.mask.shape, 4)
    np.testing.assert_array_equal(texels[..., 3], frame.mask)
    assert not texels[..., len(names) : 3].any()
    for channel, name in enumerate(names):
        field = next(field for field in FIELDS if field.name == name)
        expected = (frame.fields[name] - field.offset) / field.scale
        # One rounding to a half float, which a GPU may do towards zero.
        np.testing.assert_allclose(texels[..., channel], expected, rtol=2**-10, atol=3e-5)


@pytest.mark.parametrize("modes", [1, 7, 128, 385])
def test_whole_textures_of_any_number_of_modes(gpu, either, modes):
    fields, basis = FieldTextures(gpu), whole_basis(modes)
    for _ in range(2):
        frame = make_frame(basis, halves(modes) / 4)
        assert_same(fields, frame, ("u", "v"))
        assert_same(fields, frame, ("heat",))


@pytest.mark.parametrize("seed", range(6))
def test_bricks_of_any_rank_on_any_grid(gpu, either, seed):
    random = np.random.default_rng(seed)
    shape, count = tuple(random.integers(2, 30, 2 + seed % 2)), int(random.integers(1, 40))
    mask = random.random(shape) > 0.1
    mask[..., : shape[-1] // 3] = False  # bricks with no rows
    modes = random.normal(size=(count, 3, *shape)) * np.linspace(0, 1, shape[-1]) ** 6
    amplitudes = 0.7 ** np.arange(count)
    basis = decode_basis(encode_bricks(modes * mask, amplitudes, mask, 1e-3))
    fields, coefficients = FieldTextures(gpu), (amplitudes * random.normal(size=count)).astype("f4")
    assert_same(fields, make_frame(basis, coefficients), ("heat", "u", "v"))
    residual = DecodedTexture(0.0, None, halves(3, *shape) * mask, mask)
    assert_same(fields, make_frame(basis, coefficients, residual), ("v", "heat"))
    assert_same(fields, make_frame(texture=residual), ("u", "v", "heat"))


def test_a_small_gpu_names_the_size_and_its_limit(gpu):
    gpu.software, gpu.largest_texture = False, 32
    with pytest.raises(InputError, match=r"22 x 13 cells.*4096 x 2.*limit of 32"):
        FieldTextures(gpu).texture(make_frame(whole_basis(20), halves(20)), ("u", "v"))
    volume = DecodedTexture(0.0, None, halves(3, *lopsided.GRID.shape), lopsided.GRID.mask)
    with pytest.raises(InputError, match=r"22 x 13 x 10 cells.*66 x 52.*limit of 32"):
        FieldTextures(gpu).texture(make_frame(texture=volume), ("u", "v"))


def test_residuals_on_the_same_grid_and_a_finer_one(gpu, either):
    fields, basis, coefficients = FieldTextures(gpu), whole_basis(9), halves(9)
    for factor in (1, 2, 4, 1):
        mask = toy.make_grid(13 * factor, 22 * factor).mask
        residual = DecodedTexture(0.0, None, halves(3, *mask.shape) * mask, mask)
        assert_same(fields, make_frame(basis, coefficients, residual), ("u", "v"))
    assert_same(fields, make_frame(basis, coefficients), ("u", "v"))


def test_a_picture_of_the_same_coefficients_takes_no_pass(gpu, either, monkeypatch):
    fields, basis, coefficients = FieldTextures(gpu), whole_basis(20), halves(20)
    assert_same(fields, make_frame(basis, coefficients), ("u", "v"))
    monkeypatch.setattr(gpu, "fill", None)
    monkeypatch.setattr("vrflow.viewer.flow.fields.Slices.laid_out", None)
    assert_same(fields, make_frame(basis, coefficients.copy()), ("u", "v"))
