import numpy as np
import pytest

from vrflow.codec.basis import Basis, decode_basis, encode_bricks
from vrflow.codec.bounds import knot_step
from vrflow.codec.bricks.coded import joined, pack_bricks, unpack_bricks
from vrflow.codec.bricks.fitting import choose_tiling, fit_bricks
from vrflow.codec.bricks.lighter import lighter
from vrflow.codec.residual import resample
from vrflow.errors import ProtocolError
from vrflow.fields import Field

SHAPES = [(2, 2), (17, 29), (3, 50), (9, 10, 13), (2, 5, 7)]


def flow(shape, count=40, fields=3, seed=0):
    """Long waves over a mean, with amplitudes that fall, round a hole."""
    random = np.random.default_rng(seed)
    cells = np.indices(shape)
    phases = np.tensordot(random.normal(0, 0.25, (count, len(shape))), cells, 1)[:, None]
    modes = 2**0.5 * np.sin(phases + random.uniform(0, 7, (count, fields, *[1] * len(shape))))
    modes[0] = 1 + 0.01 * modes[0]
    mask = ((cells - 4) ** 2).sum(0) > 9
    amplitudes = np.append(1, 0.2 * 0.85 ** np.arange(count - 1))
    return (modes * mask).astype(np.float32), amplitudes, mask, random.normal(0, amplitudes, (50, count))


def error(basis, modes, coefficients):
    return np.sqrt(np.mean((basis.expand(coefficients) - np.tensordot(coefficients, modes, 1)) ** 2))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("tolerance", [2e-4, 5e-3])
def test_bricks_hold_a_flow_to_the_tolerance_and_are_zero_in_bodies(shape, tolerance):
    modes, amplitudes, mask, coefficients = flow(shape)
    basis = decode_basis(encode_bricks(modes, amplitudes, mask, tolerance))
    assert basis.shape == modes.shape and (basis.mask == mask).all()
    assert error(basis, modes, coefficients) < 1.5 * tolerance
    assert not basis.modes[..., ~mask].any()
    for values in (basis.local, basis.mix):
        np.testing.assert_array_equal(values.astype(np.float16), values)


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_every_use_of_bricks_agrees_with_the_same_modes_held_whole(shape):
    modes, amplitudes, mask, _ = flow(shape, 7)
    basis, random = decode_basis(encode_bricks(modes, amplitudes, mask, 1e-3)), np.random.default_rng(0)
    flat, whole = basis.modes.reshape(7, -1).astype(float), Basis.whole(basis.modes, mask, b"")
    cells, textures = random.integers(mask.size, size=(5, 4)), random.normal(size=(2, *modes.shape[1:]))
    fields = [Field(name, low=-3, high=3) for name in "uvw"]
    for each in (basis, whole):
        np.testing.assert_allclose(each.at(cells), flat.reshape(7, 3, -1)[..., cells], atol=1e-5)
        np.testing.assert_allclose(each.overlaps(textures), textures.reshape(2, -1) @ flat.T, atol=1e-3)
        np.testing.assert_allclose(each.gram(textures[0]), flat * textures[0].ravel() @ flat.T, atol=1e-3)
        np.testing.assert_allclose(each.project(each.expand(amplitudes)), amplitudes, atol=1e-4)
    assert knot_step(basis, fields, 1e-3) == pytest.approx(knot_step(whole, fields, 1e-3), rel=1e-4)


def test_a_limit_on_bytes_is_kept_and_slabs_give_the_same_as_the_whole():
    modes, amplitudes, mask, coefficients = flow((16, 12, 12))
    free, tight = (decode_basis(encode_bricks(modes, amplitudes, mask, 1e-4, most)) for most in (1e9, 2e5))
    assert 1.9e5 < tight.bytes_read <= 2e5 < free.bytes_read
    assert error(free, modes, coefficients) < error(tight, modes, coefficients) < 0.02
    slabs = np.split(modes, [4, 12], 2)
    assert pack_bricks(fit_bricks(slabs, amplitudes, mask, free.tiling, 1e-4)) == free.blob


def test_the_mean_flow_is_kept_finer_than_half_floats_so_that_it_has_no_seams():
    modes, amplitudes, mask, _ = flow((24, 40))
    first = decode_basis(encode_bricks(modes, amplitudes, mask, 2e-4)).modes[0]
    assert np.abs(first - modes[0]).max() < 1e-4 < np.abs(modes[0].astype(np.float16) - modes[0]).max()


def test_joining_leaves_both_sets_of_modes_as_they_were():
    tiling = choose_tiling((9, 10, 13), 3, 10)
    flows = [flow(tiling.shape, count, seed=count) for count in (10, 3)]
    parts = [fit_bricks([modes], amplitudes, mask, tiling, 1e-3) for modes, amplitudes, mask, _ in flows]
    apart = np.concatenate([decode_basis(pack_bricks(part)).modes for part in parts])
    np.testing.assert_allclose(decode_basis(pack_bricks(joined(*parts))).modes, apart, atol=1e-6)


def test_a_damaged_basis_is_refused_or_read_and_never_crashes():
    modes, amplitudes, mask, _ = flow((5, 6, 7), 6)
    blob, random, refused = encode_bricks(modes, amplitudes, mask, 1e-2), np.random.default_rng(0), 0
    for length in (3, 23, 30, len(blob) // 2, len(blob) - 1):
        with pytest.raises(ProtocolError):
            unpack_bricks(blob[:length])
    for place in [*range(4, 120), *random.integers(len(blob), size=100)]:
        try:
            basis = decode_basis(
                blob[:place] + bytes([blob[place] ^ random.integers(1, 256)]) + blob[place + 1 :]
            )
        except ProtocolError:
            refused += 1
        else:
            assert np.isfinite(basis.expand(np.ones(basis.shape[0]))).all()
    assert refused > 100


def test_a_lighter_volume_takes_the_same_coefficients_and_is_not_dimmed_by_its_body():
    modes, amplitudes, mask, coefficients = flow((20, 18, 26))
    whole = decode_basis(encode_bricks(modes, amplitudes, mask, 1e-4))
    light = decode_basis(lighter(whole, amplitudes, 2e5))
    assert light.bytes_read <= 2e5 < whole.bytes_read / 4
    assert light.mask.size < mask.size and not light.mask.all()
    wanted = resample(whole.expand(coefficients), light.mask.shape)
    clear = resample(mask.astype(np.float32), light.mask.shape) == 1
    assert np.abs(light.expand(coefficients) - wanted)[..., clear].mean() < 0.15 * wanted.std(0).mean()
    assert light.modes[0][:, light.mask] == pytest.approx(1, abs=0.03)
