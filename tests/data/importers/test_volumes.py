"""Volumes from every format, planes through them, and the velocity across a plane."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.data import volumes
from tests.data.flows import T, U, V, X, Y, assert_is_the_flow, imported
from tests.data.importers.test_arrays import SI, any_size, save  # noqa: F401
from tests.data.importers.test_layouts import netcdf
from tests.data.volumes import AXES, FLOW, WRITERS, Z, assert_is_the_volume, flow_on, vectors_at
from tests.support import run_vrflow
from vrflow.data.export import export_series
from vrflow.data.importers.gridding import regrid
from vrflow.errors import InputError


@pytest.fixture(params=WRITERS)
def stored(request, tmp_path):
    (folder := tmp_path / "given").mkdir()
    return WRITERS[request.param](folder)


def test_a_volume_comes_as_it_is(tmp_path, stored, any_size):  # noqa: F811
    assert_is_the_volume(imported(stored, tmp_path, **SI))


def test_a_plane_may_lie_anywhere_and_its_w_keeps_it_right_handed(tmp_path, stored):
    for axis, level in (("z", Z[2]), ("z", 0.0261), ("y", 0.0007), ("x", X[3])):
        found = imported(stored, tmp_path, **SI, plane=f"{axis}={level:g}")
        along = [own for own in "xyz" if own != axis]
        first, second = np.eye(3)[["xyz".index(own) for own in along]]
        lines = dict(zip(along, found.grid.axes, strict=True)) | {axis: [level]}
        wanted = np.tensordot([first, second, np.cross(first, second)], flow_on(**lines), 1).squeeze()
        assert found.grid.mask.all() and found.grid.z is None
        # Only a mesh's outermost cells lack the neighbours to be exact.
        inner = (..., slice(1, -1), slice(1, -1))
        np.testing.assert_allclose(np.array([found.u, found.v, found.w])[inner], wanted[inner], atol=5e-5)


def test_a_region_and_a_spacing_choose_the_grid(tmp_path, stored):
    region = (0.012, 0.018, -0.001, 0.002, 0.025, 0.031)
    found = imported(stored, tmp_path, **SI, region=region, spacing=(0.0015, 0.001, 0.002))
    np.testing.assert_allclose(found.grid.spacing, (0.0015, 0.001, 0.002), rtol=1e-5)
    assert found.grid.holds(np.reshape(region, (3, 2)).T).all()
    assert_is_the_volume(found, *found.grid.axes)


def test_a_region_alone_keeps_the_arrays_own_lines(tmp_path):
    found = imported(WRITERS["npz"](tmp_path), tmp_path, **SI, region=(0.011, 1, -1, 1, 0.022, 0.031))
    assert_is_the_volume(found, X[1:], Y, Z[1:5])


def test_bare_arrays_take_their_grid_from_options_and_may_be_flattened(tmp_path):
    grid = {"spacing": (0.002, 0.003, 0.0025), "origin": (X[0], Y[0], Z[0])}
    path = save(tmp_path / "a.npz", t=T, **FLOW)
    with pytest.raises(InputError, match="--axes tzyx for a volume"):
        imported(path, tmp_path, **SI, **grid)
    assert_is_the_volume(imported(path, tmp_path, **SI, **grid, axes="tzyx"))
    path = save(tmp_path / "b.npz", t=T, **{c: values.reshape(len(T), -1).T for c, values in FLOW.items()})
    assert_is_the_volume(imported(path, tmp_path, **SI, **grid, axes="zyxt", shape=(7, 4, 6)))


def test_the_layers_of_one_snapshot_are_not_taken_for_times(tmp_path):
    path = save(tmp_path / "a.npz", **AXES, **{c: values[0] for c, values in FLOW.items()})
    assert imported(path, tmp_path, **SI, dt=1).u.shape == (1, 7, 4, 6)


def test_a_cube_must_say_which_axis_is_which(tmp_path):
    axes = {name: values[:4] for name, values in AXES.items()}
    path = save(tmp_path / "a.npz", t=T, **axes, **dict(zip("uvw", flow_on(**axes), strict=True)))
    with pytest.raises(InputError, match="pass --axes tzyx or --axes txyz"):
        imported(path, tmp_path, **SI)
    assert_is_the_volume(imported(path, tmp_path, **SI, axes="tzyx"), **axes)


@pytest.mark.parametrize("layers", [(), (3,)])
def test_a_mask_may_hold_for_every_layer_or_for_its_own(tmp_path, layers):
    solid = np.zeros((7, 4, 6)[not layers :], bool)
    solid[*layers, 1, 2] = True
    found = imported(save(tmp_path / "a.npz", t=T, **AXES, **FLOW, solid=solid), tmp_path, **SI)
    assert (found.grid.mask == ~solid).all()


def test_a_volume_with_no_w_is_refused_with_each_way_on(tmp_path):
    path = save(tmp_path / "a.npz", t=T, **AXES, u=FLOW["u"], v=FLOW["v"], up=FLOW["w"])
    with pytest.raises(InputError, match=r"no w on its grid.*--variable w=.*--plane z=.*--fields u,v,up"):
        imported(path, tmp_path, **SI)
    assert_is_the_volume(imported(path, tmp_path, **SI, variables={"w": "up"}))


def test_depths_become_heights_and_pressure_levels_need_a_plane(tmp_path):
    def ocean(name, units):
        fields = {c: (f"t {name} y x", values[:, ::-1], {"units": "m/s"}) for c, values in FLOW.items()}
        axes = {a: (a, values, {"units": "m"}) for a, values in (("x", X), ("y", Y))}
        vertical = {name: (name, -Z[::-1], {"units": units})}
        return netcdf(tmp_path / "a.nc", t=("t", T, {"units": "s"}), **axes, **vertical, **fields)

    assert_is_the_volume(imported(ocean("depth", "m"), tmp_path))
    with pytest.raises(InputError, match=r"does not give heights.*--plane level=-0.0275"):
        imported(ocean("level", "hPa"), tmp_path)
    found = imported(tmp_path / "a.nc", tmp_path, plane="level=-0.0275")
    np.testing.assert_allclose(found.u, FLOW["u"][:, 3], rtol=1e-6)


def test_scattered_points_fill_a_volume_but_for_a_hollow(tmp_path):
    points = np.random.default_rng(0).uniform(0, 0.02, (3000, 3))
    points = points[np.linalg.norm(points - 0.01, axis=1) > 0.006]
    path = save(tmp_path / "a.npz", t=T, xyz=points, velocity=[vectors_at(t, points) for t in T])
    found = imported(path, tmp_path, **SI, spacing=0.001)
    mask, centres = found.grid.mask, found.grid.centres(np.arange(found.grid.mask.size))
    distance = np.linalg.norm(centres - 0.01, axis=1).reshape(mask.shape)
    assert not mask[distance < 0.005].any() and mask[(distance > 0.007) & (distance < 0.009)].mean() > 0.98
    np.testing.assert_allclose(found.w[:, mask], flow_on(*found.grid.axes)[2][:, mask], atol=5e-5)


def test_a_mesh_is_sampled_as_fine_as_its_cells_with_its_body_masked(tmp_path):
    solid = np.zeros((7, 4, 6), bool)
    solid[2:4, 1, 4] = True

    def holed(pv):
        return pv.RectilinearGrid(*map(volumes.edges, (X, Y, Z))).extract_cells(np.flatnonzero(~solid))

    found = imported(volumes.vtk(".vtu", holed, in_cells=True)(tmp_path), tmp_path, **SI)
    assert (found.grid.mask == ~solid).all()
    np.testing.assert_allclose(found.w, np.where(solid, np.nan, FLOW["w"]), atol=5e-5)


def test_davis_planes_make_a_volume(tmp_path):
    lvpyio = pytest.importorskip("lvpyio", reason="needs the davis extra")
    vectors = np.ma.zeros((7, 4, 6), lvpyio.vec3c)
    vectors["u"], vectors["v"], vectors["w"] = flow_on()[:, 0]
    buffer = lvpyio.arrays_to_buffer([vectors])
    frame = buffer[0]
    frame.grid, frame.scales.i = lvpyio.Grid(8, 8, 8), lvpyio.Scale(1, 0, "m/s")
    for name, axis in AXES.items():
        setattr(frame.scales, name, lvpyio.Scale(125 * np.diff(axis)[0], 1000 * volumes.edges(axis)[0], "mm"))
    lvpyio.write_buffer(buffer, str(tmp_path / "B1.vc7"))
    found = imported(tmp_path / "B1.vc7", tmp_path, dt=1)
    np.testing.assert_allclose(found.grid.z, Z, rtol=1e-6)
    np.testing.assert_allclose([found.u[0], found.v[0], found.w[0]], flow_on()[:, 0], atol=5e-5)


@pytest.mark.parametrize("name", ["npz", "long table", "vtr"])
def test_a_grid_past_the_limit_is_refused_with_its_size(tmp_path, monkeypatch, name):
    monkeypatch.setattr(regrid, "MAX_CELLS", 100)
    path = WRITERS[name](tmp_path)
    with pytest.raises(InputError, match="6 x 4 x 7 makes 168 cells, past the limit of 100"):
        imported(path, tmp_path, **SI)
    assert imported(path, tmp_path, **SI, plane="z=0.03").grid.z is None


@pytest.mark.parametrize("name", ["npz", "long table", "vtr"])
def test_a_plane_that_misses_says_where_the_data_lies(tmp_path, name):
    with pytest.raises(InputError, match=r"--plane z=25 misses .* at 0.02 to 0.035"):
        imported(WRITERS[name](tmp_path), tmp_path, **SI, plane="z=25")
    with pytest.raises(InputError, match="must name x, y or z"):
        imported(WRITERS[name](tmp_path), tmp_path, **SI, plane="t=0.03")


def test_the_commands_import_describe_and_export_a_volume(tmp_path):
    pytest.importorskip("pyvista", reason="needs the mesh extra")
    output = tmp_path / "flow.h5"
    done = run_vrflow("import", WRITERS["NetCDF"](tmp_path), "-o", output, "--region", "0,1,-1,1,0,1")
    assert "6 x 4 x 7 cells" in done.stdout and "z 0.02 to 0.035 m" in done.stdout
    assert Image.open(tmp_path / "flow.png").height > 1000
    facts = json.loads(run_vrflow("info", output, "--json").stdout)
    assert (facts["grid"]["nz"], facts["velocity"]) == (7, ["u", "v", "w"])
    export_series(output, tmp_path / "series.pvd")
    assert_is_the_volume(imported(tmp_path / "series.pvd", tmp_path, **SI))


W = np.sin(300 * X) * np.cos(200 * Y[:, None]) + T[:, None, None]


def stereo(folder, w, header="x [mm],y [mm],z [mm],u [m/s],v [m/s],w [m/s]"):
    for step, t in enumerate(T):
        columns = [*(1000 * each for each in np.meshgrid(X, Y)), 0 * U[0], U[step], V[step], w[step]]
        rows = np.reshape(columns, (6, -1)).T
        np.savetxt(folder / f"B_t{t}s.csv", rows, "%.9g", ",", header=header, comments="")
    return str(folder / "*.csv")


def test_stereo_piv_keeps_its_w_and_says_so(tmp_path):
    found = imported(stereo(tmp_path, W), tmp_path)
    assert_is_the_flow(found)
    np.testing.assert_allclose(found.w, W, rtol=1e-6)
    assert found.units["w"] == "m/s" and "--fields u,v leaves it out" in str(found.report)
    assert list(imported(stereo(tmp_path, W), tmp_path, fields=["u", "v"]).units) == ["u", "v"]


def test_a_w_of_zeros_is_left_out_unless_it_ever_moves(tmp_path):
    assert list(imported(stereo(tmp_path, 0 * W), tmp_path).units) == ["u", "v"]
    late = W * (T > 1)[:, None, None]
    np.testing.assert_allclose(imported(stereo(tmp_path, late), tmp_path).w, late, rtol=1e-6)


def test_a_gap_in_w_loses_the_whole_vector(tmp_path):
    w = W.copy()
    w[1, 2, 3] = np.nan
    assert np.argwhere(np.isnan(imported(stereo(tmp_path, w), tmp_path).u)).tolist() == [[1, 2, 3]]


def test_a_w_that_is_the_vorticity_is_no_velocity(tmp_path):
    x, y = np.meshgrid(line := np.linspace(0, 3, 30), line[:20])
    fields = {"u": np.sin(x) * np.cos(y), "v": -np.cos(x) * np.sin(y), "w": 2 * np.sin(x) * np.sin(y)}
    path = save(tmp_path / "a.npz", x=line, y=line[:20], **fields)
    assert imported(path, tmp_path, **SI, dt=1).units["w"] == "1/s"
    assert imported(path, tmp_path, **SI, dt=1, variables={"w": "w"}).units["w"] == "m/s"
