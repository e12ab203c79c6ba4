import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.ndimage import map_coordinates

from tests.viewer.studio import read
from vrflow.viewer.gpu import Target, build_program, read_glsl, table_of, texture

RANDOM = np.random.default_rng(3)
NY, NX, SIZE = 14, 24, np.array([0.24, 0.14])
V, U = np.meshgrid((np.arange(NY) + 0.5) / NY, (np.arange(NX) + 0.5) / NX, indexing="ij")
PAIR = np.stack([np.sin(3 * V) + 0.3 * U, np.cos(4 * U + V), 0 * U, 1 + 0 * U], -1).astype("f2").astype(float)
OFFSET, SCALE = np.array([0.5, -0.25]), np.array([2.0, 1.5])
CONSTANTS = "const vec4 units = vec4(0.5, -0.25, 2.0, 1.5); const vec2 size = vec2(0.24, 0.14);"


def evaluate(gpu, expression, rows, pair=PAIR):
    """A vec4 expression of `a`, which is each of the rows (n, up to 4) in turn, and of the texture `pair`."""
    rows = np.pad(np.array(rows, float), [(0, 0), (0, 4 - len(rows[0]))])
    program = build_program(
        f"uniform sampler2D pair; uniform sampler2D rows; {CONSTANTS}\n"
        f"vec4 compute(vec2 uv) {{ vec4 a = vrfTexel(rows, uv); return {expression}; }}\n{read_glsl('fill')}"
    )
    program["a_uv"], program["rows"] = gpu.quad, texture(rows[None])
    program["pair"] = texture(pair, "rgba16f", linear=True)
    target = Target(np.zeros((1, len(rows), 4)))
    with target.bound():
        program.draw("triangle_strip")
    return read(target)[0]


def bilinear(cells, uv):
    return map_coordinates(cells, (uv * (NX, NY) - 0.5).T[::-1], order=1, mode="nearest")


def velocity(uv):
    return OFFSET + SCALE * np.stack([bilinear(PAIR[..., 0], uv), bilinear(PAIR[..., 1], uv)], 1)


def test_advection_is_the_midpoint_rule(gpu):
    uv, dt = RANDOM.random((200, 2)), 0.004
    expected = uv + dt * velocity(uv + dt / 2 * velocity(uv) / SIZE) / SIZE
    moved = evaluate(gpu, f"vrfAdvect(pair, a.xy, units, size, {dt}).xyxy", uv)[:, :2]
    assert np.abs(expected - uv).max() > 0.04
    np.testing.assert_allclose(moved, expected, atol=1e-4)  # a GPU's filter has 8 bits


def test_vorticity_is_numpys_central_difference_up_to_the_edges(gpu):
    u, v = np.moveaxis(SCALE * PAIR[..., :2], 2, 0)
    expected = np.gradient(v, 0.01, axis=1) - np.gradient(u, 0.01, axis=0)
    expression = f"vec4(vrfVorticity(pair, a.xy, units, vec2({NX}, {NY}), size))"
    found = evaluate(gpu, expression, np.stack([U.ravel(), V.ravel()], 1))[:, 0]
    np.testing.assert_allclose(found, expected.ravel(), atol=0.02)


def test_a_masked_cell_does_not_slow_its_neighbours(gpu):
    pair = np.array([[(1, -1, 0, 1), (0, 0, 0, 0)]])
    found = evaluate(gpu, "vrfSample(pair, a.xy, units).xyzz", [(0.375, 0.5)], pair)
    np.testing.assert_allclose(found[0, :3], (2.5, -1.75, 0.75), atol=1e-3)


def test_colours_blend_between_stops_and_clamp(gpu):
    stops = np.array([(1, 0, 0, 1), (0, 1, 0, 0.5), (0, 0.25, 1, 0)])
    values = np.linspace(-30, 70, 41)
    expected = np.transpose([np.interp(values, (-10, 20, 50), channel) for channel in stops.T])
    found = evaluate(gpu, "vrfColor(pair, 3.0, a.x, vec2(-10.0, 50.0))", values[:, None], stops[None])
    np.testing.assert_allclose(found, expected, atol=5e-3)


def carried(gpu, states, field, **changes):
    """After one picture of the pass `carry`, on a plane of unit size."""
    old, new = Target(table_of(states)), Target(table_of(states))
    grid = {"u_shape": (len(field), 1, 1), "u_tiles": (1, 1), "u_size": (1, 1, 1)}
    flow = {"u_field": texture([field], "rgba16f", True), "u_offset": (0, 0, 0), "u_scale": (1, 1, 1)}
    step = {"u_count": len(states), "u_life": 1, "u_steps": 4, "u_dt": 0.025, "u_shift": (0.3, 0.6, 0.1)}
    source = {"u_smoke": 0, "u_gather": (0, 0), "u_tip": (0, 0, 0, 0), "u_last_tip": (0, 0, 0)}
    inputs = grid | flow | step | source | {"u_spread": (0, 0, 0)} | changes
    gpu.fill("carry", new, **old.as_table("states"), **inputs)
    return read(new).reshape(-1, 4)[: len(states)]


SMOKING = {"u_smoke": 1, "u_tip": (0.25, 0.75, 0.5, 1), "u_last_tip": (0.25, 0.75, 0.5)}


@pytest.mark.parametrize(
    ("x", "age", "source", "expected"),
    [
        (0.1, 0.2, {}, (0.2, 0.3)),  # goes on
        (0.1, 0.95, {}, (None, 0.05)),  # too old
        (0.5, 0.2, {}, (None, 0.0)),  # into the body
        (0.97, 0.2, {}, (0.07, 0.3)),  # out, and in at the far side with all its steps
        (0.97, 0.2, SMOKING, (None, -1.7)),  # smoke that leaves waits unseen for its turn
        (0.1, -1.05, SMOKING, (0.3, 0.05)),  # and then comes from the tip
        (0.1, 0.95, {"u_smoke": 1}, (None, -1.95)),  # unless it is turned off
    ],
)
def test_a_tracer_starts_again(gpu, x, age, source, expected):
    field = np.tile([1.0, 0, 5, 1], (50, 1))  # a plane's w moves nothing
    field[29:40] = 0
    ((x, _, z, age),) = carried(gpu, [(x, 0.5, 0.5, age)], field, **source)
    assert age == pytest.approx(expected[1], abs=1e-5) and (age < 0 or not 0.58 < x < 0.8)
    assert expected[0] is None or (x, z) == pytest.approx((expected[0], 0.5), abs=1e-5)


@pytest.mark.parametrize("smoke", [0, 1])
def test_tracers_that_start_together_are_spread_evenly(gpu, smoke):
    """Over the whole grid, or for smoke, along the way that the tip has moved."""
    old = np.column_stack([np.full((2000, 3), 0.4), np.linspace(0.9001, 0.9999, 2000)])
    tip = {"u_tip": (0, 0.5, 0.5, 1), "u_last_tip": (1, 0.5, 0.5), "u_spread": (0, 1, 0)}
    x, y, _, _ = carried(gpu, old, [(0, 0, 0, 1)], u_smoke=smoke, **tip).T
    np.testing.assert_allclose(np.histogram2d(x, y, 4, [(0, 1)] * 2)[0], 2000 / 16, rtol=0.3)


@pytest.mark.parametrize("axis", [(0, -1, 0), (0.48, 0.6, -0.64)])
def test_a_cone_is_filled_evenly(gpu, axis):
    lattice = (np.indices((30, 30)).reshape(2, -1).T + 0.5) / 30
    directions = evaluate(gpu, f"vrfCone(vec3{axis}, 0.4, a.xy).xyzz", lattice)[:, :3]
    np.testing.assert_allclose(np.linalg.norm(directions, axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(directions @ axis, 1 - lattice[:, 0] * (1 - np.cos(0.4)), atol=1e-4)
    np.testing.assert_allclose(directions.mean(0), np.multiply(axis, (1 + np.cos(0.4)) / 2), atol=1e-3)


@pytest.mark.parametrize("drag", [0.0, 1e-3, 0.7, 6.0, 60.0])
def test_a_drop_obeys_its_equation_of_motion(gpu, drag):
    corner, across, up = np.array([(-1, 0, 2), (0, 0, -4.8), (0, 2.8, 0)])
    start, launch, gravity, wind = np.array([(0, 2, 1.5), (3, -1, -2), (0, -9.81, 0), (1, 0, 0.5)])
    ages, units = np.array([0, 0.05, 0.2, 0.4]), 0.05  # the plane magnifies the air's speed 20 times

    def change(_, state):
        uv = np.array([across, up]) @ (state[:3] - corner) / (4.8**2, 2.8**2)
        air = wind + (units * velocity(uv[None])[0] / SIZE) @ [across, up]
        return np.concatenate([state[3:], gravity + drag * (air - state[3:])])

    expected = solve_ivp(change, (0, 0.4), [*start, *launch], t_eval=ages, rtol=1e-6).y[:3].T
    first, second = (
        ", ".join(f"vec3{tuple(v.tolist())}" for v in group)
        for group in ([corner, across, up, start, launch], [gravity])
    )
    call = f"vrfDrop(pair, {units} * units, size, {first}, a.x, {second}, {drag}, vec3{tuple(wind.tolist())})"
    np.testing.assert_allclose(
        evaluate(gpu, f"{call}.xyzz", ages[:, None])[:, :3], expected, atol=1e-2 if drag > 0.1 else 1e-4
    )
