import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vrflow.codec import wavelet
from vrflow.codec.basis import decode_basis, encode_basis
from vrflow.codec.bounds import texture_bounds, to_texture, with_holdable_range
from vrflow.codec.residual import resample
from vrflow.codec.texture import decode_textures, encode_texture, to_half
from vrflow.errors import InputError
from vrflow.fields import Field

sides, seeds = st.integers(1, 70), st.integers(0, 2**32 - 1)


def half(values):
    return values.astype(np.float16).astype(np.float32)


def some_planes(random, shape):
    """Within -1 to 1: smooth, rough or stepped, with a patch of zeros."""
    y, x = np.mgrid[: shape[1], : shape[2]]
    smooth = np.sin(x * random.random((shape[0], 1, 1)) + 0.2 * y)
    planes = [smooth, random.uniform(-1, 1, shape), np.sign(smooth)][random.integers(3)]
    return (planes * (random.random(shape) > 0.05) * (x + y > 4)).astype(np.float32)


@given(sides, sides, seeds)
def test_the_wavelet_is_undone_exactly(ny, nx, seed):
    planes = np.random.default_rng(seed).integers(-(1 << 22), 1 << 22, (2, ny, nx), np.int32)
    np.testing.assert_array_equal(wavelet.inverse(wavelet.forward(planes), ny, nx), planes)


def test_rounding_to_half_floats_agrees_with_numpy_at_every_tie():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[1:] + halves[:-1]) / 2
    values = np.concatenate([halves, ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    np.testing.assert_array_equal(to_half(values), half(values))


@given(st.integers(1, 3), sides, sides, seeds, st.sampled_from([3e-4, 1e-3, 0.05]), st.floats(0.01, 3000))
def test_a_plain_texture_holds_the_bound_the_mask_and_its_zeros(fields, ny, nx, seed, share, peak):
    random = np.random.default_rng(seed)
    planes, mask = peak * some_planes(random, (fields, ny, nx)), random.random((ny, nx)) > 0.1
    bounds = texture_bounds([Field("f", low=-peak, high=peak)] * fields, share)
    (decoded,), decoded_mask = decode_textures(encode_texture(np.where(mask, planes, np.nan), bounds, mask))
    np.testing.assert_array_equal(decoded_mask, mask)
    np.testing.assert_array_equal(half(decoded), decoded)
    assert np.abs(decoded - planes * mask).max() <= bounds[0]
    assert not decoded[planes * mask == 0].any()


@given(sides, sides, seeds, st.sampled_from([3e-4, 1e-3, 0.05]), st.sampled_from([0.001, 0.1, 1.0]))
def test_a_residual_holds_the_bound_after_the_clients_half_floats(ny, nx, seed, share, miss):
    random, mask = np.random.default_rng(seed), np.ones((ny, nx), bool)
    target = 3.9 * some_planes(random, (2, ny, nx))
    base = target + np.float32(miss) * some_planes(random, (2, ny, nx))
    bounds = texture_bounds([Field("f", low=-3.9, high=3.9)] * 2, share)
    (residual,), _ = decode_textures(encode_texture(target, bounds, mask, base))
    assert np.abs(half(base + residual) - target).max() <= bounds[0]
    assert np.abs(base + residual - target).max() <= bounds[0]


def test_pascals_survive_half_floats_through_their_offset():
    pressure = Field("p", "Pa", offset=101_325.0, scale=20.0, low=101_275.0, high=101_375.0)
    values = 101_325 + 50 * some_planes(np.random.default_rng(0), (1, 20, 30)).astype(np.float64)
    blob = encode_texture(
        to_texture(values, [pressure]), texture_bounds([pressure], 0.001), np.ones((20, 30), bool)
    )
    assert np.abs(101_325 + 20 * decode_textures(blob)[0][0].astype(np.float64) - values).max() <= 0.1


def test_a_bound_finer_than_half_floats_is_refused_with_one_that_works():
    field = Field("u", low=-3.0, high=9.0)
    with pytest.raises(InputError, match=r"1e-05 cannot be held for u.*0\.00038"):
        texture_bounds([field], 1e-5)
    assert texture_bounds([field], 0.00038) == pytest.approx(0.00038 * 12)


@given(st.floats(-1e3, 1e3), st.floats(0, 1e3), st.floats(-1e3, 1e3), st.floats(0.1, 1e3))
def test_the_default_bound_suits_any_field_and_a_range_round_its_offset_is_left_alone(
    low, span, offset, scale
):
    field = Field("f", offset=offset, scale=scale, low=low, high=low + span)
    assert texture_bounds([with_holdable_range(field)], 0.001)[0] > 0
    if low <= offset <= low + span and span > 0.01 * scale:
        assert with_holdable_range(field) == field


def test_a_value_that_is_not_a_number_is_refused():
    with pytest.raises(InputError, match="not a number"):
        encode_texture(np.full((1, 2, 2), np.nan), np.ones(1), np.ones((2, 2), bool))


@given(st.integers(1, 5), st.integers(1, 3), st.integers(8, 70), st.integers(8, 70), seeds)
def test_a_basis_is_as_fine_as_each_modes_step(count, fields, ny, nx, seed):
    random = np.random.default_rng(seed)
    mask = random.random((ny, nx)) > 0.1
    modes = np.stack([some_planes(random, (fields, ny, nx)) for _ in range(count)]) * mask
    steps = 10 ** random.uniform(-2.5, -0.5, count)
    basis = decode_basis(encode_basis(modes, steps, mask))
    assert (np.sqrt(np.square(basis.modes - modes).mean((1, 2, 3))) < 0.5 * steps).all()
    assert not basis.modes[..., ~mask].any()
    np.testing.assert_array_equal(basis.expand(np.eye(count)), basis.modes)


def test_resampling_keeps_a_slope_and_clamps_at_the_edges():
    fine = resample(np.array([[0, 4], [8, 12]], np.float32), (4, 4))
    np.testing.assert_allclose(fine, np.add.outer([0, 2, 6, 8], [0, 1, 3, 4]))
