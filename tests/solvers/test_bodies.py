import numpy as np
import pytest

from vrflow.errors import InputError
from vrflow.solvers.bodies import Naca, Outline
from vrflow.solvers.bodies.outline_file import read_outline
from vrflow.solvers.bodies.walls import inside

TRIANGLE = [[0, 0], [0.5, -0.25], [0.5, 0.25]]


def test_a_naca_section_has_the_camber_and_thickness_of_its_name():
    outline = Naca(digits="4412", leading_edge=(0, 0), chord=2).outline()
    upper, lower = outline[100:0:-1], outline[100:]
    mean_line = (upper + lower) / 2
    assert mean_line[mean_line[:, 1].argmax()] == pytest.approx([0.8, 0.08], rel=0.02)
    assert np.linalg.norm(upper - lower, axis=1).max() == pytest.approx(0.24, rel=0.005)
    Outline(points=tuple(map(tuple, outline)))


def test_a_positive_angle_lowers_the_tail():
    outline = Naca(digits="0012", leading_edge=(1, 1), chord=2, angle_degrees=30).outline()
    assert outline[0] == pytest.approx([1 + 3**0.5, 0])


def test_a_concave_outline_covers_its_area_in_either_direction():
    cup = np.array([[0, 0], [3, 0], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]], float)
    axis = np.arange(-0.95, 4, 0.1)
    for points in (cup, cup[::-1]):
        assert inside(Outline(tuple(map(tuple, points))).surface(), [axis, axis]).sum() == 500


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n0.5,-0.25\n0.5,0.25\n",
        "0,0\n0.5,-0.25\n0.5,0.25",
        "NACA 0012\n 0.0  0.0\n 0.5 -.25\n\n 5e-1 0.25\n",
        "\ufeffMy wedge\r\nX;Y\r\n0;0\r\n0,5;-0,25\r\n0,5;0,25\r\n",
        "point\ty [mm]\tx [mm]\n1\t0\t0\n2\t-250\t500\n3\t250\t500\n",
        "x,y\ncm,cm\n0,0\n50,-25\n50,25\n",
    ],
)
def test_an_outline_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "body.csv").write_bytes(text.encode())
    np.testing.assert_allclose(read_outline(tmp_path / "body.csv"), TRIANGLE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n0,0\n1,1\n", "2 points"),
        ("x,y\n0,0\n1,\n1,1\n", "line 3"),
        ("x,y\n0,0\n1,one\n1,1\n", "'one'"),
        ("1,0,0\n2,1,0\n3,1,1\n", "header x,y"),
    ],
)
def test_a_bad_outline_names_the_cause(tmp_path, text, cause):
    (tmp_path / "body.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_outline(tmp_path / "body.csv")
