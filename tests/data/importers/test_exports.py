"""Tables as solvers and PIV programs export them."""

import re
import shlex

import numpy as np
import pytest

from tests.data.flows import T, U, V, X, Y, assert_is_the_flow, imported, velocity, with_holes
from vrflow.data.importers import import_files
from vrflow.errors import InputError

SI, FIRST = {"length_unit": "m"}, {"t": [0], "u": U[:1], "v": V[:1]}


def rows(form, step=0, **more):
    """A line for each point. `form` may use x, y, u, v, their thousandfolds X, Y, U and V, and i and j."""
    lines = []
    for (j, i), u in np.ndenumerate(U[step]):
        values = {"x": X[i], "y": Y[j], "u": u, "v": V[step, j, i]}
        values |= {name.upper(): 1e3 * value for name, value in values.items()}
        values |= {"ru": 1.2 * u, "rv": 1.2 * values["v"], "t": T[step], "u2": U[1, j, i], "v2": V[1, j, i]}
        own = {name: given[(j, i) == (1, 3)] for name, given in more.items()}
        lines.append(form.format(i=i, j=j, **values, **own) + "\n")
    return "".join(lines)


def read(folder, text, name="a.dat", **options):
    (folder / name).write_text(text, encoding="utf-8")
    return imported(folder / name, folder, **options)


WITH_UNITS = {
    "DaVis 10": '#DaVis 10.x 2C vector field 4 4 6 "x [mm]";"y [mm]";"Vx [m/s]";"Vy [m/s]"\n'
    + rows("{X};{Y};{u};{v}"),
    "a magnitude": "x [mm];y [mm];Velocity |V| [m/s];Velocity u [m/s];Velocity v [m/s]\n"
    + rows("{X};{Y};9;{u};{v}"),
    "a magnitude called U": "x [m],y [m],U,Ux,Uy\n" + rows("{x},{y},9,{u},{v}"),
    "indices and pixels": "x,y,x (pix)[pix],y (pix)[pix],x (mm)[mm],y (mm)[mm],"
    + "U pix[pix],V pix[pix],U[m/s],V[m/s]\n"
    + rows("{i},{j},{i}0,{j}0,{X},{Y},7,8,{u},{v}"),
    "STAR-CCM+": '"Velocity[i] (m/s)","Velocity[j] (m/s)","X (m)","Y (m)","Z (m)"\n'
    + rows("{u},{v},{x},{y},0"),
    "the plane x-z": "X (m),Y (m),Z (m),Velocity[i],Velocity[j],Velocity[k]\n" + rows("{x},2,{y},{u},9,{v}"),
    "the plane y-z": "y [m],z [m],u,v,w\n" + rows("{x},{y},9,{u},{v}"),
    "CFX": "[Name]\nPlane 1\n\n[Data]\nX [ m ], Y [ m ], Velocity u [ mm s^-1 ], Velocity v [ mm s^-1 ]\n"
    + rows("{x}, {y}, {U}, {V}"),
    "capitals": "X (MM),Y (MM),U (M/S),V (MM/SEC)\n" + rows("{X},{Y},{u},{V}"),
}
BARE = {
    "ParaView": '"U:0","U:1","U:2","Points:0","Points:1","Points:2"\n' + rows("{u},{v},0,{x},{y},0"),
    "one cell thick": "Points_0,Points_1,Points_2,U_0,U_1,U_2\n"
    + rows("{x},{y},0,{u},{v},0\n{x},{y},0.1,{u},{v},0"),
    "SU2": '"PointID","x","y","Density","Momentum_x","Momentum_y"\n' + rows("{j}{i},{x},{y},1.2,{ru},{rv}"),
    "Fluent": "nodenumber, x-coordinate, y-coordinate, x-velocity, y-velocity, x-coordinate, y-coordinate\n"
    + rows("{j}{i},{x},{y},{u},{v},{x},{y}"),
    "OpenFOAM": "# U POINT_DATA 24\n#  x  y  z  U_x  U_y  U_z\n" + rows("{x} {y} 0 {u} {v} 0"),
    "Tecplot, bare": "VARIABLES=X,Y,P,U,V\nZONE I=6, J=4, F=POINT\n" + rows("{x} {y} 9 {u} {v}"),
    "Tecplot, mixed": 'TITLE = "I=2"\nvariables = \'x\' y\n"rho", u [m/s]\nv\nzone i=6 j=4\n'
    + rows("{x} {y} 9 {u} {v}"),
    "Fortran": rows(" {x:.8E} {y:.8E} {u:.8E} {v:.8E}").replace("E", "D"),
}


@pytest.mark.parametrize("name", [*WITH_UNITS, *BARE])
def test_a_header_says_what_each_column_is(tmp_path, name):
    found = read(tmp_path, (WITH_UNITS | BARE)[name], dt=1, **SI if name in BARE else {})
    assert_is_the_flow(found, **FIRST)


@pytest.mark.parametrize("status", [("0", "16"), ("Valid", "Rejected")])
def test_dantec_gives_its_status_and_its_time_which_orders_the_files(tmp_path, status):
    for step, number in enumerate([3, 1, 5, 2, 4]):
        head = f">>*HEADER*<<\nGridSize:{{Width=6, Height=4}}\nTimeStamp:{T[step]}\n>>*DATA*<<\n"
        head += "x,y,x (mm)[mm],y (mm)[mm],U[m/s],V[m/s],Status\n"
        (tmp_path / f"shot.{number}.csv").write_text(
            head + rows("{i},{j},{X},{Y},{u},{v},{s}", step, s=status)
        )
    assert_is_the_flow(imported(tmp_path, tmp_path), **with_holes((slice(None), 1, 3)))
    assert_is_the_flow(
        imported(tmp_path / "*.csv", tmp_path, dt=0.25), T - T[0], **with_holes((slice(None), 1, 3))
    )


@pytest.mark.parametrize("separator", ["    ", ","])
def test_comsol_has_columns_for_each_time(tmp_path, separator):
    titles = ["x", "y", *(f"{c} (m/s) @ t={t}" for t in T[:2] for c in "uv")]
    head = f"% Dimension:{separator}2\n% Length unit:{separator}mm\n% {separator.join(titles)}\n"
    found = read(tmp_path, head + rows("{X} {Y} {u} {v} {u2} {v2}".replace(" ", separator)))
    assert_is_the_flow(found, T[:2], U[:2], V[:2])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x,y,p,east,north\n" + rows("{x},{y},9,{u},{v}"), {"variables": {"u": "east", "v": "north"}}),
        (
            "x,y,n,Vel (1) a,Vel (2) a\n" + rows("{x},{y},9,{u},{v}"),
            {"variables": {"u": "Vel (1) a", "v": "Vel (2) a"}},
        ),
        ("# a b speed1 speed2\n" + rows("{x} {y} {u} {v}"), {"columns": ["x", "y", "u", "v"]}),
        (rows("{x} {y} 0.5 {u} {v} 0"), {"columns": ["x", "y", "z", "u", "v", "w"]}),
        ("x,y,u,v,flag\n" + rows("{x},{y},{u},{v},{s}", s="12"), {"variables": {"fluid": "flag"}}),
    ],
)
def test_what_a_table_leaves_open_is_asked_with_advice_that_works_as_typed(tmp_path, text, options):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text, dt=1, **SI)
    words = shlex.split(re.split(", or | if ", str(refusal.value).partition(" --")[2])[0])
    flags, values = [f"--{words[0]}", *words[2::2]], words[1::2]
    advised = {
        "--variable": lambda: {"variables": dict(value.split("=") for value in values)},
        "--columns": lambda: {"columns": values[0].split(",")},
    }[flags[0]]()
    assert advised == options
    assert_is_the_flow(read(tmp_path, text, dt=1, **SI, **advised), **FIRST)


@pytest.mark.parametrize(
    ("marker", "options"), [(-9999, {}), (999.9, {}), (1e30, {}), (-7, {"missing": [-7]})]
)
def test_a_marker_is_no_speed(tmp_path, marker, options):
    text = "x,y,u,v\n" + rows("{x},{y},{u},{v}").replace(f"{U[0, 1, 3]}", f"{marker}")
    found = read(tmp_path, text, dt=1, **SI, **options)
    assert_is_the_flow(found, [0], **{name: a[:1] for name, a in with_holes((0, 1, 3)).items()})
    assert read(tmp_path, text, dt=1, **SI, missing=[np.nan]).u[0, 1, 3] == np.float32(marker)


def test_a_scalars_unit_must_fit_it(tmp_path):
    text = "x [m],y [m],u,v,p [{}]\n" + rows("{x},{y},{u},{v},2")
    assert (read(tmp_path, text.format("KPA"), dt=1).p == 2000).all()
    with pytest.raises(InputError, match="'V' is not a unit of pressure; give one with --unit p=UNIT"):
        read(tmp_path, text.format("V"), dt=1)
    assert (read(tmp_path, text.format("V"), dt=1, units={"p": "hPa"}).p == 200).all()
    with pytest.raises(InputError, match="'U0' is not a unit of velocity; give one"):
        read(tmp_path, text.format("Pa").replace(",u,", ",u (U0),"), dt=1)


def test_a_long_table_in_any_order_with_runs_and_dates(tmp_path, monkeypatch):
    monkeypatch.setattr("vrflow.data.tables.lines.READ_BYTES", 2000)
    lines = [
        line
        for run, sign in (("slow", ""), ("fast", "1"))
        for step, t in enumerate(T)
        for line in rows(f"{run},2024-03-01T10:00:0{t},{{x}},{{y}},{sign}{{u}},{{v}}", step).splitlines()
    ]
    shuffled = [lines[0], *np.random.default_rng(0).permutation(lines[1:])]
    found = read(tmp_path, "run,time,x [m],y [m],u,v\n" + "\n".join(shuffled))
    assert list(found.runs) == ["slow", "fast"]
    assert_is_the_flow(found, T - T[0])


def test_a_column_of_frames_needs_the_time_step_and_shows_a_gap(tmp_path):
    text = "frame,x,y,u,v\n" + "".join(rows(f"{n},{{x}},{{y}},{{u}},{{v}}", n) for n in (3, 0, 1))
    with pytest.raises(InputError, match="--gaps"):
        read(tmp_path, text, dt=2, **SI)
    assert_is_the_flow(read(tmp_path, text, dt=2, gaps="keep", **SI), [0, 2, 6], U[[0, 1, 3]], V[[0, 1, 3]])


def around_a_cylinder(seed):
    """Rings of nodes that start very close to the wall and widen, as a solver's do."""
    radii = 0.01 + np.append(0, np.geomspace(1e-6, 0.04, 40))
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False) + np.random.default_rng(seed).normal(0, 0.01, 60)
    return np.outer(radii, np.cos(angles)).ravel(), np.outer(radii, np.sin(angles)).ravel()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("body", [0, 0.01])
def test_scattered_points_are_interpolated_and_only_a_body_is_masked(tmp_path, seed, body):
    x, y = around_a_cylinder(seed) if body else np.random.default_rng(seed).uniform(-0.05, 0.05, (2, 2000))
    np.savetxt(tmp_path / "a.csv", np.transpose([x, y, *velocity(0, y, x)]), header="x y u v")
    found = imported(tmp_path / "a.csv", tmp_path, dt=1, **SI, spacing=0.001)
    x, y = np.meshgrid(found.grid.x, found.grid.y)
    fluid, radius = found.grid.mask, np.hypot(x, y)
    np.testing.assert_allclose(found.u[0, fluid], velocity(0, y, x)[0][fluid], atol=1e-5)
    assert fluid[(radius > body) & (radius < 0.045)].all()
    assert not fluid[radius < 0.98 * body].any()


def test_scattered_numbers_with_no_header_are_not_taken_for_points(tmp_path):
    np.savetxt(tmp_path / "a.csv", np.random.default_rng(0).random((50, 4)))
    with pytest.raises(InputError, match="--columns x,y,u,v"):
        imported(tmp_path / "a.csv", tmp_path, dt=1, **SI)


@pytest.mark.parametrize(
    "option",
    [
        {"axes": "yx"},
        {"shape": [4, 6]},
        {"origin": [1, 1]},
        {"plane": "z=0"},
        {"pixel_size": 1},
        {"pulse_delay": 1},
        {"time_unit": "ms"},
        {"gaps": "keep"},
        {"join": True},
        {"region": [10, 20, -4, 5]},
        {"spacing": 2},
    ],
    ids=lambda option: next(iter(option)),
)
def test_an_option_that_has_no_effect_is_an_error_and_nothing_is_written(tmp_path, option):
    with pytest.raises(
        InputError, match=f"--{next(iter(option)).replace('_', '-')} (has no effect|misses|is wider)"
    ):
        read(tmp_path, "x,y,u,v\n" + rows("{x},{y},{u},{v}"), dt=1, **SI, **option)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("a.szplt", "#!SZPLT", "Tecplot's binary format.*ASCII"),
        ("a.dat", "#!TDV112\0", "Tecplot's binary format"),
        ("a.sim", "?", "STAR-CCM.*XYZ table"),
        ("a.im7", "?", "camera image"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_the_export_to_use(tmp_path, name, start, message):
    for given in (tmp_path / name, tmp_path):
        (tmp_path / name).write_text(start)
        with pytest.raises(InputError, match=message):
            import_files(given, tmp_path / "out.h5")


@pytest.mark.parametrize("failed", ["{x},{y},,", "NaN,NaN,NaN,NaN"])
def test_a_frame_that_failed_is_missing_among_good_ones(tmp_path, failed):
    for step in range(5):
        text = "# x and y in m, u and v in m/s\nx,y,u,v\n" + rows(
            failed if step == 2 else "{x},{y},{u},{v}", step
        )
        (tmp_path / f"B{step}.csv").write_text(text)
    assert_is_the_flow(imported(tmp_path, tmp_path, dt=0.25, **SI), T - T[0], **with_holes(2))
