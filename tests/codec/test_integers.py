import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays as numpy_arrays

from tests.protocol import toy
from vrflow.codec import arrays, knots
from vrflow.codec.bounds import knot_step
from vrflow.codec.texture import to_half
from vrflow.errors import InputError

seeds = st.integers(0, 2**32 - 1)


@given(numpy_arrays(np.int32, (2, 3, 9)))
def test_arrays_come_back_exactly_as_keyframe_and_as_delta(states):
    before, after = states
    np.testing.assert_array_equal(
        arrays.decode_arrays(arrays.encode_arrays(after, None), (3, 9), None), after
    )
    np.testing.assert_array_equal(
        arrays.decode_arrays(arrays.encode_arrays(after, before), (3, 9), before), after
    )


@given(st.lists(st.integers(0, 15), min_size=1, max_size=30), st.lists(st.integers(0, 12), max_size=4), seeds)
def test_knots_come_back_exactly_whatever_they_are_predicted_from(bits, sums, seed):
    random, coarse = np.random.default_rng(seed), bytes(bits)
    coefficients = random.standard_normal((len(bits), 9))
    integers = knots.quantise(coefficients, 1e-6, coarse)
    assert (np.abs(integers * 1e-6 - coefficients) <= 0.5001e-6 * 2.0 ** np.array(bits)[:, None]).all()
    for previous in (None, random.integers(-(10**6), 10**6, (random.integers(1, 30), 9), np.int32)):
        coded = knots.encode_knots(integers, coarse, sums, previous, int(random.integers(40)))
        np.testing.assert_array_equal(knots.decode_knots(coded, 9, previous), integers)


@pytest.mark.parametrize("modes", [1, 7, 150])
@pytest.mark.parametrize("bound", [0.0004, 0.001, 0.02])
def test_knots_hold_the_bound_at_every_cell_in_half_floats_without_wasting_it(modes, bound):
    basis = toy.make_basis(toy.GRID, modes)
    coefficients = np.random.default_rng(0).uniform(-1, 1, (2000, modes))
    coefficients *= 3 / np.abs(basis.expand(coefficients)).max()
    step = knot_step(basis, toy.FIELDS, bound)
    shown = to_half(basis.expand(knots.quantise(coefficients, step, bytes(2000)) * step))
    assert 0.3 < 2 * np.abs(shown - basis.expand(coefficients)).max() / (16 * bound) <= 1


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e20])
def test_values_that_no_integer_holds_are_refused(value):
    with pytest.raises(InputError):
        knots.quantise(np.array([[0.0, value]]), 0.01, bytes(1))
    with pytest.raises(InputError):
        arrays.quantise([np.array([0.0, value])], [0.01])
