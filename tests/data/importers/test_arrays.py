import json
from datetime import datetime
from itertools import permutations

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import netcdf_file, savemat

from tests.data.flows import T, U, V, X, Y, assert_is_the_flow, imported, with_holes
from tests.support import assert_clear_failure, run_vrflow
from vrflow.data.dataset import open_dataset
from vrflow.data.importers import import_files
from vrflow.data.importers.arrays import reading
from vrflow.data.importers.containers import array
from vrflow.errors import InputError

FLOW = {"x": X, "y": Y, "t": T, "u": U, "v": V}
SI = {"length_unit": "m"}
BODY = np.zeros(U.shape[1:], bool)
BODY[1, 2:4] = True


def save(path, **values):
    values = {name: given for name, given in values.items() if given is not None}
    if path.suffix == ".npz":
        np.savez_compressed(path, **values)
    elif path.name == "v5.mat":
        savemat(path, values)
    else:
        matlab = path.suffix == ".mat"
        with h5py.File(path, "w", userblock_size=512 if matlab else None) as file:
            for name, given in values.items():
                file.create_dataset(
                    name,
                    data=np.atleast_2d(given).T if matlab else given,
                    chunks=path.stem == "chunked" or None,
                )
        if matlab:
            with path.open("r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file")
    return path


@pytest.fixture(params=["whole", "in pieces"])
def any_size(request, monkeypatch):
    """With tiny limits, a small file takes the paths that a huge one does."""
    if request.param == "in pieces":
        monkeypatch.setattr(reading, "BLOCK_VALUES", 50)
        monkeypatch.setattr(reading, "MAX_SLAB_VALUES", 60)
        monkeypatch.setattr(reading, "_VALUES_IN_CACHE", 16)
        monkeypatch.setattr(array, "IN_MEMORY_BYTES", 400)


@pytest.mark.parametrize("name", ["a.npz", "a.h5", "chunked.h5", "v5.mat", "v73.mat"])
def test_the_order_of_the_axes_follows_from_the_coordinates(tmp_path, name, any_size):
    for order in permutations(range(3)):
        path = save(tmp_path / name, **FLOW | {"u": U.transpose(order), "v": V.transpose(order)})
        assert_is_the_flow(imported(path, tmp_path, **SI))


@pytest.mark.parametrize("axis", range(4))
def test_components_may_share_one_array(tmp_path, axis, any_size):
    path = save(tmp_path / "a.npz", x=X, y=Y, t=T, U=np.stack([U, V], axis), p=2 * U)
    found = imported(path, tmp_path, **SI, fields=["p", "u", "v"], axes=None if axis else "ctyx")
    assert_is_the_flow(found)
    np.testing.assert_allclose(found.p, 2 * U, rtol=1e-6)


def test_descending_axes_and_units_are_sorted_out(tmp_path):
    values = {"x": X[::-1] * 1e3, "y": Y[::-1] * 1e3, "t": T * 1e3}
    path = save(tmp_path / "a.npz", **values, u=U[:, ::-1, ::-1] * 100, v=V[:, ::-1, ::-1] * 100)
    assert_is_the_flow(imported(path, tmp_path, length_unit="mm", velocity_unit="cm/s", time_unit="ms"))


def test_flip_y_mirrors_the_axis_and_its_velocity(tmp_path):
    path = save(tmp_path / "a.npz", **FLOW | {"y": -Y, "v": -V})
    assert_is_the_flow(imported(path, tmp_path, **SI, flip_y=True))


def test_a_square_grid_needs_axes_unless_a_meshgrid_shows_them(tmp_path):
    square = {"t": T, "u": U[..., :4].transpose(0, 2, 1), "v": V[..., :4].transpose(0, 2, 1)}
    path = save(tmp_path / "a.npz", x=X[:4], y=Y, **square)
    with pytest.raises(InputError, match="--axes tyx or --axes txy"):
        imported(path, tmp_path, **SI)
    np.testing.assert_allclose(imported(path, tmp_path, **SI, axes="txy").u, U[..., :4], rtol=1e-6)
    x, y = np.meshgrid(X[:4], Y, indexing="ij")
    np.testing.assert_allclose(
        imported(save(path, X=x, Y=y, **square), tmp_path, **SI).u, U[..., :4], rtol=1e-6
    )


@pytest.mark.parametrize("name", ["v5.mat", "v73.mat"])
def test_the_flattened_matrices_of_the_dmd_book(tmp_path, name, any_size):
    u, v = (np.stack([frame.ravel("F") for frame in field], 1) for field in (U, V))
    path = save(tmp_path / name, UALL=u, VALL=v, VORTALL=u - v, UEXTRA=u[:, :1], nx=4, ny=6)
    with pytest.raises(InputError, match="--axes yxt --shape NY,NX"):
        imported(path, tmp_path)
    grid = {"axes": "yxt", "spacing": (0.002, 0.003), "origin": (X[0], Y[0]), "dt": 0.25, **SI}
    found = imported(path, tmp_path, shape=(4, 6), **grid)
    assert_is_the_flow(found, T - T[0])
    np.testing.assert_allclose(found.VORT, U - V, rtol=1e-6)
    assert "UEXTRA" in str(found.report)
    with pytest.raises(InputError, match=r"does not unfold to \(4, 7\)"):
        imported(path, tmp_path, shape=(4, 7), **grid)


def test_flattened_rows_with_stacked_components(tmp_path, any_size):
    path = save(tmp_path / "a.npz", x=X, y=Y, t=T, data=np.stack([U, V], 1).reshape(5, -1))
    assert_is_the_flow(imported(path, tmp_path, **SI, axes="tcyx"))


def test_points_listed_in_any_order(tmp_path, any_size):
    order = np.random.default_rng(0).permutation(24)
    x, y = (a.ravel()[order] for a in np.meshgrid(X, Y))
    u, v = (a.reshape(5, -1)[:, order].T for a in (U, V))
    assert_is_the_flow(imported(save(tmp_path / "a.npz", x=x, y=y, t=T, u=u, v=v), tmp_path, **SI))


def test_a_matlab_struct_and_names_of_the_users_own(tmp_path):
    savemat(path := tmp_path / "a.mat", {"rig": {"along": X, "y": Y, "t": T, "a": U, "b": V}, "who": "me"})
    found = imported(path, tmp_path, **SI, variables={"x": "rig/along", "u": "rig/a", "v": "rig/b"})
    assert_is_the_flow(found)


def test_netcdf3_keeps_units_dimensions_packing_and_fill_values(tmp_path):
    with netcdf_file(path := tmp_path / "a.nc", "w") as file:
        for name, values, unit in (
            ("time", T / 60, "minutes since 2024-01-01"),
            ("y", Y * 100, "cm"),
            ("x", X, "m"),
        ):
            file.createDimension(name, len(values))
            variable = file.createVariable(name, "d", (name,))
            variable[:], variable.units = values, unit
        u = file.createVariable("u", "i", ("time", "y", "x"))
        u[:], u.units, u.scale_factor, u.add_offset, u._FillValue = (U - 1) * 1e6, "m s-1", 1e-6, 1.0, -9
        u[2, 1, 1] = -9
        v = file.createVariable("v", "d", ("time", "x", "y"))
        v[:], v.units = V.transpose(0, 2, 1) * 1e3, "mm/s"
        heat = file.createVariable("T", "d", ("time", "y", "x"))
        heat[:], heat.units = U, "degC"
    found = imported(path, tmp_path)
    assert_is_the_flow(found, **with_holes((2, 1, 1)))
    with open_dataset(tmp_path / "out" / "data.h5") as dataset:
        assert dataset.origin == datetime(2024, 1, 1)
    np.testing.assert_allclose(found.T, U + 273.15, rtol=1e-6)
    assert found.units["T"] == "K"
    assert found.grid.mask.all()


def test_netcdf4_dimensions_settle_a_square_grid(tmp_path):
    with h5py.File(path := tmp_path / "a.nc", "w") as file:
        file["u"] = U[..., :4].transpose(0, 2, 1)
        for axis, (name, values, unit) in enumerate((("t", T, "s"), ("x", X[:4], "m"), ("y", Y, "m"))):
            file[name] = values
            file[name].make_scale(name)
            file[name].attrs["units"] = np.bytes_(unit)
            file["u"].dims[axis].attach_scale(file[name])
    np.testing.assert_allclose(imported(path, tmp_path).u, U[..., :4], rtol=1e-6)


@pytest.mark.parametrize("flag", [{"solid": BODY}, {"valid": ~BODY.T}, {"mask": BODY}, {"mask": ~BODY}])
def test_a_body_is_masked_whichever_way_its_mask_is_written(tmp_path, flag, any_size):
    path = save(tmp_path / "a.npz", **FLOW | {"u": U * ~BODY, "v": V * ~BODY}, **flag)
    found = imported(path, tmp_path, **SI)
    assert_is_the_flow(found, **with_holes((slice(None), BODY)))
    assert (found.grid.mask == ~BODY).all()


def test_a_mask_whose_sense_the_vectors_do_not_show_is_asked_about(tmp_path):
    path = save(tmp_path / "a.npz", **FLOW, mask=BODY)
    with pytest.raises(InputError, match="--variable solid=mask"):
        imported(path, tmp_path, **SI)
    assert (imported(path, tmp_path, **SI, variables={"solid": "mask"}).grid.mask == ~BODY).all()


def test_still_cells_are_pointed_out_and_masked_on_request(tmp_path):
    path = save(tmp_path / "a.npz", **FLOW | {"u": U * ~BODY, "v": V * ~BODY})
    assert "never move: 2" in str(imported(path, tmp_path, **SI).report)
    assert (imported(path, tmp_path, **SI, zero_is_missing=True).grid.mask == ~BODY).all()


def test_npy_files_pair_up_in_natural_order(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    for number, u, v in zip(range(8, 13), U, V, strict=True):
        np.save(tmp_path / f"u_{number}.npy", u)
        np.save(tmp_path / f"v_{number}.npy", v)
    assert_is_the_flow(imported(tmp_path, tmp_path, **SI, dt=0.25), T - T[0])


def test_files_make_one_run_if_their_times_go_on_and_several_if_not(tmp_path):
    halves = [{name: a[rows] if name in "tuv" else a for name, a in FLOW.items()} for rows in np.s_[:2, 2:]]
    parts = [save(tmp_path / f"part{i}.npz", **half) for i, half in enumerate(halves)]
    assert_is_the_flow(imported(parts, tmp_path, **SI))
    assert list(imported([*parts, save(tmp_path / "again.npz", **FLOW)], tmp_path, **SI).runs) == [
        "again",
        "part0",
    ]
    assert list(imported(parts, tmp_path, **SI, dt=0.25).runs) == ["part0", "part1"]
    assert_is_the_flow(imported(parts, tmp_path, **SI, dt=0.25, join=True), T - T[0])


def test_a_dataset_in_vrflows_own_layout_passes_through(tmp_path):
    run = {f"runs/a/{name}": FLOW[name] for name in "tuv"} | {"runs/a/inputs/inflow": 2 * T}
    with h5py.File(path := save(tmp_path / "a.h5", x=X, y=Y, mask=~BODY, **run), "r+") as file:
        file["runs/a"].attrs["split"] = "test"
    found = imported(path, tmp_path)
    assert_is_the_flow(found, **with_holes((slice(None), BODY)))
    assert (list(found.runs), found.split, found.inputs["inflow"].tolist()) == (["a"], "test", list(2 * T))


def test_cfdbench_cases_become_runs_with_their_cylinder_masked(tmp_path):
    for number in (2, 10):
        (case := tmp_path / "cylinder" / "bc" / f"case{number}").mkdir(parents=True)
        box = {"x_min": -0.02, "x_max": 0.04, "y_min": -0.02, "y_max": 0.02}
        (case / "case.json").write_text(json.dumps({"vel_in": number, "radius": 0.01, **box}))
        np.save(case / "u.npy", U)
        np.save(case / "v.npy", V)
    with pytest.raises(InputError, match=r"pass --dt SECONDS$"):
        imported(tmp_path / "cylinder", tmp_path)
    found = imported(tmp_path / "cylinder", tmp_path, dt=0.001)
    assert list(found.runs) == ["case2", "case10"]
    np.testing.assert_allclose(found.grid.x, [-0.015, -0.005, 0.005, 0.015, 0.025, 0.035])
    assert np.argwhere(~found.grid.mask).tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]
    np.testing.assert_allclose(found.u[:, 0], U[:, 0], rtol=1e-6)
    assert found.inputs["inflow"].tolist() == [2] * 5


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {}, "--length-unit .* and --time-unit .* and --velocity-unit"),
        ({}, {"length_unit": "mm", "dt": 1}, "does not say the unit of velocity; pass --velocity-unit"),
        ({}, {"length_unit": "kg"}, "'kg' is not a unit of length"),
        ({"t": None}, SI, "pass --dt"),
        ({"t": np.arange(5)}, SI, "count frames or seconds"),
        ({"t": T[[0, 1, 1, 3, 4]]}, SI, "0.75 s follows 0.75 s"),
        ({"t": np.arange(7)}, SI, r"\(5, 4, 6\), which does not match its coordinates \(t has 7"),
        ({"x": None}, {**SI, "axes": "tyx"}, "--spacing"),
        ({"x": X[[0, 2, 1, 3, 4, 5]]}, SI, "x must have"),
        ({"v": V[:3]}, SI, r"v has the shape \(3, 4, 6\)"),
        ({"u": U * np.nan}, SI, "no cell has a valid value of u"),
        ({"u": np.stack([[U] * 7] * 7), "v": None}, SI, "pass --axes, as in tczyx"),
        ({"u": np.stack([U] * 3, 1), "v": np.stack([V] * 3, 1)}, SI, "--axes tzyx for a volume"),
        ({"u": U[:2], "v": None, "t": None}, {**SI, "dt": 1}, "--axes tyx or --axes cyx"),
        ({"vel_x": U, "ux": U, "u": None}, SI, "--variable u=vel_x"),
        ({"y": None, "z": Y, "t": None}, {**SI, "dt": 1, "axes": "zyx"}, "--axes zyx does not fit"),
        ({}, {**SI, "axes": "xyt"}, "--axes xyt does not fit"),
        ({}, {**SI, "fields": ["p"]}, "no field p"),
    ],
)
def test_what_is_lacking_or_mismatched_is_named_and_nothing_is_written(tmp_path, change, options, message):
    with pytest.raises(InputError, match=rf"a\.npz.*{message}"):
        imported(save(tmp_path / "a.npz", **FLOW | change), tmp_path, **options)
    assert not list((tmp_path / "out").iterdir())


def test_a_second_file_on_another_grid_names_both(tmp_path):
    files = save(tmp_path / "a.npz", **FLOW), save(tmp_path / "b.npz", **FLOW | {"x": X + 0.001})
    with pytest.raises(InputError, match=r"b\.npz has 6 x 4 points over x 0.011 .*a\.npz"):
        imported(files, tmp_path, **SI)


@pytest.mark.parametrize("name", ["a.npz", "a.h5", "v5.mat", "v73.mat", "u.npy", "a.nc"])
def test_a_file_cut_anywhere_is_refused_by_name(tmp_path, name):
    path = tmp_path / name
    if name == "u.npy":
        np.save(path, U)
    elif name == "a.nc":
        with netcdf_file(path, "w") as file:
            for dim, size in zip("tyx", U.shape, strict=True):
                file.createDimension(dim, size)
            file.createVariable("u", "d", tuple("tyx"))[:] = U
    else:
        save(path, **FLOW)
    whole, options = path.read_bytes(), {**SI, "axes": "tyx", "dt": 1}
    options |= {"spacing": 1} if name in ("u.npy", "a.nc") else {}
    imported(path, tmp_path, **options)
    for length in (0, 3, 20, 100, *range(150, len(whole) - 8, len(whole) // 9)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            imported(path, tmp_path, **options)


def test_pickled_objects_are_never_loaded(tmp_path):
    found = imported(save(tmp_path / "a.npz", **FLOW, meta=np.array({"a": 1})), tmp_path, **SI)
    assert "left out: meta" in str(found.report)


def test_an_input_is_never_the_output(tmp_path):
    with pytest.raises(InputError, match="both an input and the output"):
        import_files(path := save(tmp_path / "a.h5", **FLOW), path, overwrite=True, **SI)


def test_the_command_reports_draws_and_overwrites_nothing(tmp_path):
    path = save(tmp_path / "a.npz", x=X * 1e3, y=Y * 1e3, a=U, v=V, solid=BODY)
    command = "import", path, "-o", tmp_path / "flow.h5", "--variable", "u=a", "--fields", "u,v"
    assert_clear_failure(run_vrflow(*command), "a.npz", "--dt", "--length-unit")
    command += ("--dt", 0.25, "--length-unit", "mm", "--velocity-unit", "m/s")
    text = run_vrflow(*command).stdout
    assert "6 x 4 cells, x 0.01 to 0.02 m" in text
    assert "5 snapshots, t 0 to 1 s, every 0.25 s" in text
    with Image.open(tmp_path / "flow.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 100
    assert_clear_failure(run_vrflow(*command), "already exists")
