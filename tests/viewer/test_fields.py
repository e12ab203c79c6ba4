"""The GPU's fields against the Python client's."""

import numpy as np
import pytest

from tests.protocol import toy
from tests.viewer.studio import read
from vrflow.client.frame import Frame
from vrflow.codec.basis import Basis
from vrflow.errors import InputError
from vrflow.protocol.receiving.scene_state import DecodedTexture
from vrflow.protocol.sending.broadcast import describe_stream
from vrflow.protocol.timeline import interpolate
from vrflow.viewer.fields import Atlases, FieldTextures

FIELDS = [*toy.FIELDS, toy.HEAT]
RANDOM = np.random.default_rng(1)


@pytest.fixture(params=["shader", "numpy"])
def either(gpu, request):
    gpu.software = request.param == "numpy"


def halves(*shape):
    return RANDOM.normal(size=shape).astype("f2").astype("f4")


def make_basis(modes):
    return Basis.whole(halves(modes, 3, *toy.GRID.shape) * toy.GRID.mask, toy.GRID.mask, b"%d" % modes)


def make_frame(basis=None, knots=None, t=0.0, texture=None):
    # Epoch times, which float32 could not tell apart.
    times = None if knots is None else 1.8e9 + np.array([0, 0.002, 0.0045, 0.006])[: len(knots)]
    t, coefficients = (t, None) if knots is None else interpolate(times, knots, 1.8e9 + t)
    stream = describe_stream("flow", FIELDS, toy.GRID, basis)
    return Frame(t, False, 0.0, None, False, 0, 0.0, stream, basis, coefficients, texture, b"", times, knots)


def assert_same(fields, frame, names):
    texels = read(fields.pair(frame, names).target)
    np.testing.assert_array_equal(texels[..., 3], frame.mask)
    for channel, name in enumerate(names):
        field = next(field for field in FIELDS if field.name == name)
        expected = (frame.fields[name] - field.offset) / field.scale
        # One rounding to a half float, which a GPU may do towards zero.
        np.testing.assert_allclose(texels[..., channel], expected, rtol=2**-10, atol=3e-5)


@pytest.mark.parametrize(("modes", "knots"), [(1, 1), (7, 2), (37, 3), (128, 4), (129, 4), (384, 4)])
def test_any_number_of_modes_and_knots(gpu, either, modes, knots):
    fields, basis = FieldTextures(gpu), make_basis(modes)
    for t in (0.0031, 0.0, 0.0012, 0.0059):
        frame = make_frame(basis, RANDOM.normal(size=(knots, modes)).astype("f4") / 4, t)
        assert_same(fields, frame, ("u", "v"))
        assert_same(fields, frame, ("heat",))


def test_a_small_gpu_takes_more_atlases_or_names_its_limit(gpu):
    frame = make_frame(make_basis(70), halves(4, 70), 0.003)
    gpu.software, gpu.largest_texture = False, 80
    assert_same(FieldTextures(gpu), frame, ("v", "heat"))
    gpu.largest_texture = 32
    with pytest.raises(InputError, match=r"39 x 22.*limit of 32"):
        FieldTextures(gpu).pair(frame, ("u", "v"))


def test_residuals_on_the_same_grid_and_a_finer_one_and_plain_textures(gpu, either):
    fields, basis, knots = FieldTextures(gpu), make_basis(9), halves(4, 9)
    for factor in (1, 2, 4, 1):
        mask = toy.make_grid(13 * factor, 22 * factor).mask
        residual = DecodedTexture(0.0, None, halves(3, *mask.shape) * mask, mask)
        assert_same(fields, make_frame(basis, knots, 0.003, residual), ("u", "v"))
        assert_same(fields, make_frame(texture=residual), ("heat", "u"))
    assert_same(fields, make_frame(basis, knots, 0.003), ("u", "v"))


def test_the_basis_is_read_only_when_the_knots_change(gpu, monkeypatch):
    calls, expand, gpu.software = [], Atlases.expand, False
    monkeypatch.setattr(Atlases, "expand", lambda *arguments: calls.append(1) or expand(*arguments))
    fields, basis, first, second = FieldTextures(gpu), make_basis(20), halves(4, 20), halves(4, 20)
    for t in np.linspace(0.002, 0.004, 5):
        assert_same(fields, make_frame(basis, first, t), ("u", "v"))
        assert_same(fields, make_frame(basis, second, t), ("u", "v"))
    assert len(calls) == 2


def test_the_same_knots_are_expanded_again_after_other_passes(gpu):
    gpu.software, frame = False, make_frame(make_basis(20), halves(4, 20), 0.003)
    for _ in range(2):
        assert_same(FieldTextures(gpu), frame, ("u", "v"))


def test_a_picture_of_the_same_coefficients_takes_no_pass(gpu, either, monkeypatch):
    fields, basis, knots = FieldTextures(gpu), make_basis(20), halves(4, 20)
    assert_same(fields, make_frame(basis, knots, 0.003), ("u", "v"))
    monkeypatch.setattr(gpu, "fill", None)
    monkeypatch.setattr("vrflow.viewer.fields._composed", None)
    assert_same(fields, make_frame(basis, knots.copy(), 0.003), ("u", "v"))
