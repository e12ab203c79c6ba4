"""Solid bodies, and the STL and OBJ files that they come from."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tests.solvers.flows import CUBE_CORNERS, CUBE_SIDES, IN_A_VOLUME, cube_obj, write_config
from vrflow.errors import InputError
from vrflow.solvers.bodies import Sphere, Wing
from vrflow.solvers.bodies.mesh_file import read_mesh
from vrflow.solvers.bodies.surface import Surface
from vrflow.solvers.bodies.walls import inside
from vrflow.solvers.plan import load_simulation

CUBE = Surface(np.array(CUBE_CORNERS, float), np.array(CUBE_SIDES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
AXES = [np.linspace(-2, 2, 41)] * 3


def binary_stl(surface, header=b"solid, though binary"):
    facets = np.zeros(len(surface.facets), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
    facets["corners"] = surface.vertices[surface.facets]
    return header.ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()


def text_stl(surface):
    corners = (
        "".join("   vertex {:e} {:e} {:e}\n".format(*p) for p in each)
        for each in surface.vertices[surface.facets]
    )
    facets = "".join(f" facet normal 0 0 0\n  outer loop\n{each}  endloop\n endfacet\n" for each in corners)
    return f"solid vertex test\n{facets}endsolid\n"


def flow_round(folder, content, keys="position = [1, 1, 1]"):
    (folder / "body.obj").write_text(content)
    body = 'shape = "sphere", centre = [1.5, 1.5, 1.5], diameter = 1.0'
    return load_simulation(
        write_config(folder, *IN_A_VOLUME, (body, f'shape = "mesh", file = "body.obj", {keys}'))
    ).flow


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.stl", binary_stl(CUBE)),
        ("a.STL", binary_stl(CUBE, b"") + b"\n"),
        ("a.stl", text_stl(CUBE).encode()),
        ("a.stl", text_stl(CUBE).upper().replace("\n", "\r\n").replace(".", ",").encode("utf-8-sig")),
        ("a.obj", cube_obj().encode()),
        ("a.obj", cube_obj(CUBE_SIDES + [side[::-1] for side in CUBE_SIDES]).encode()),
        ("a.obj", cube_obj().replace("\n", " # Flügel\r").encode("cp1252")),
        (
            "a.obj",
            cube_obj().replace("f 1 2 4 3", "vt 0 0\nvn 1 0 0\ng nose\nf -8/1/1 2//1 \\\n 4/1 3").encode(),
        ),
    ],
    ids=range(8),
)
def test_a_cube_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    cube = read_mesh(tmp_path / name)
    assert (len(cube.vertices), len(cube.open_edges()), cube.volume()) == (8, 0, pytest.approx(1))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.step", b"", "neither an STL nor an OBJ"),
        ("a.stl", b"", "not an STL file"),
        ("a.stl", binary_stl(CUBE)[:-30], "cut short"),
        ("a.stl", text_stl(CUBE)[:-300].encode(), "cut short"),
        ("a.stl", b"solid\nendsolid", "no triangles"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\n", "no triangles"),
        ("a.stl", binary_stl(CUBE)[:-6] + b"\x01\x00\x80\x7f\0\0", "not a finite number"),
        ("a.obj", b"v 0 0\n", "line 1: a vertex needs"),
        ("a.obj", cube_obj().replace("v 1 1 1", "v 1 1 nan").encode(), "not a finite number"),
        ("a.obj", cube_obj().replace("v 1 1 1", "v 1 1 one").encode(), "'one'"),
        ("a.obj", (cube_obj() + "f 1 2 9").encode(), "names vertex 9"),
        ("a.obj", (cube_obj() + "f 0 1 2").encode(), "line 15: a face needs"),
        ("a.obj", (cube_obj() + "f -9 1 2").encode(), "past the first"),
    ],
    ids=range(13),
)
@pytest.mark.filterwarnings("error")
def test_a_bad_file_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_mesh(tmp_path / name)


def test_a_mesh_in_a_config_is_the_solid_of_its_grid(tmp_path):
    grid = flow_round(tmp_path, cube_obj(), "position = [1, 1, 1.2], scale = 0.6").grid()
    solid = grid.centres(np.flatnonzero(~grid.mask))
    assert len(solid) == 4 * 4 * 4
    assert solid.mean(0) == pytest.approx([1.3, 1.3, 1.5], abs=0.04)


@pytest.mark.parametrize(
    ("sides", "keys", "cause"),
    [
        (CUBE_SIDES[1:], "position = [1, 1, 1]", r"not closed.* 4 of its edges.* at \(1, "),
        (
            CUBE_SIDES,
            "scale = 1",
            r"inside the 5 x 3 x 3 m channel. It would fit with position = \[1, 1, 1\]",
        ),
        (CUBE_SIDES[1:] * 2, "position = [1, 1, 1]", "not closed"),
        ([(0, 1, 3), (0, 3, 2), (2, 3, 1), (2, 1, 0)], "position = [1, 1, 1]", "encloses nothing"),
        (CUBE_SIDES, "scale = 50", "set scale = 1"),
        (CUBE_SIDES, "scale = 0.001, position = [1, 1, 1]", "under 3 cells across.* set scale = 1"),
        (CUBE_SIDES, "scale = 1e-30, position = [1, 1, 1]", "under 3 cells across.* more cells - at"),
    ],
)
def test_a_mesh_that_cannot_be_simulated_says_what_to_change(tmp_path, sides, keys, cause):
    with pytest.raises(InputError, match=cause):
        flow_round(tmp_path, cube_obj(sides), keys)


@given(st.integers(0, 999))
def test_a_turned_cube_holds_exactly_the_points_within_it(seed):
    turn = Rotation.random(random_state=seed)
    points = turn.inv().apply(np.stack(np.meshgrid(*AXES, indexing="ij")[::-1], -1).reshape(-1, 3) + 0.013)
    found = inside(Surface(turn.apply(CUBE.vertices) - 0.013, CUBE.facets), AXES)
    assert np.array_equal(found.ravel(), ((points > 0) & (points < 1)).all(1))


def test_a_file_with_z_up_is_stood_up(tmp_path):
    tall = cube_obj().replace(" 1\n", " 1.5\n", 4)
    surface = flow_round(tmp_path, tall, 'up = "z", position = [1, 1, 2]').body.surface()
    assert np.array(surface.bounds).tolist() == [[1, 1, 1], [2, 2.5, 2]]
    assert surface.volume() == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("other", "cells"), [(CUBE.vertices / 2, 1000), (CUBE.vertices + np.eye(3)[0], 2000)]
)
def test_parts_may_share_a_corner_or_a_side(tmp_path, other, cells):
    both = Surface(np.vstack([CUBE.vertices, other]) - 0.95, np.vstack([CUBE.facets, CUBE.facets + 8]))
    (tmp_path / "a.stl").write_bytes(binary_stl(both))
    assert inside(read_mesh(tmp_path / "a.stl"), AXES).sum() == cells


def test_parts_that_overlap_are_one_solid():
    both = Surface(
        np.vstack([CUBE.vertices, CUBE.vertices + 0.5]) + 0.05, np.vstack([CUBE.facets, CUBE.facets + 8])
    )
    assert inside(both, AXES).sum() == 2 * 10**3 - 5**3


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (Sphere((0, 0, 0), 2), 4 / 3 * np.pi),
        (Wing("0012", (0, 0, 0), 1, 4, 10), 4 * 0.0817),  # the section's area is 0.68 of its box
        (Wing("0012", (0, 0, 0), 1, 4, taper=0.5, sweep_degrees=30), 4 * 0.0817 * 7 / 12),
    ],
)
def test_a_built_in_body_is_closed_and_stays_so_with_fewer_triangles(body, expected):
    whole = body.surface()
    coarse = whole.simplified(len(whole.facets) // 3)
    assert len(whole.open_edges()) == len(coarse.open_edges()) == 0
    assert whole.volume() == pytest.approx(expected, rel=0.02)
    assert 0 < len(coarse.facets) <= len(whole.facets) // 3
