"""The ways in which programs lay a flow out in arrays: runs, groups, cells and the Earth."""

import h5py
import netCDF4
import numpy as np
import pytest
from scipy.io import savemat

from tests.data.flows import T, U, V, X, Y, assert_is_the_flow, imported, velocity, with_holes
from tests.data.importers.test_arrays import FLOW, SI, save
from vrflow.errors import InputError


def netcdf(path, **variables):
    """Each is its dimensions, its values and its attributes."""
    with netCDF4.Dataset(path, "w") as file:
        for name, (dims, values, attributes) in variables.items():
            values = np.asarray(values)
            for dim, size in zip(dims.split(), values.shape, strict=True):
                if dim not in file.dimensions:
                    file.createDimension(dim, size)
            variable = file.createVariable(name, values.dtype, dims.split())
            variable[:] = values
            variable.setncatts(attributes)
    return path


@pytest.mark.parametrize("fields", ["u", "uv"])
def test_a_further_axis_is_asked_about_and_may_count_runs(tmp_path, fields):
    given = {name: np.stack([FLOW[name], -FLOW[name]]) if name in fields else None for name in "uv"}
    path = save(tmp_path / "a.npz", **FLOW | given)
    with pytest.raises(InputError, match="pass --axes rtyx"):
        imported(path, tmp_path, **SI)
    found = imported(path, tmp_path, **SI, axes="rtyx")
    assert (list(found.runs), list(found.units)) == (["a_1", "a_2"], list(fields))
    np.testing.assert_allclose(found.u, U, rtol=1e-6)


def test_a_list_of_runs_names_them_and_each_may_have_its_own_times(tmp_path):
    runs = {name: np.stack([FLOW[name], 2 * FLOW[name], 3 * FLOW[name]]) for name in "tuv"}
    found = imported(save(tmp_path / "a.npz", **FLOW | runs, run=[100, 150, 200]), tmp_path, **SI)
    assert_is_the_flow(found)
    assert found.runs["a_200"].tolist() == (3 * T).tolist()


def test_a_vertical_plane_takes_its_own_components(tmp_path):
    assert_is_the_flow(imported(save(tmp_path / "a.npz", x=X, z=Y, t=T, u=U, v=0 * U, w=V), tmp_path, **SI))


def test_two_fields_with_other_names_are_not_imported_as_scalars_unasked(tmp_path):
    path = save(tmp_path / "a.npz", x=X, y=Y, t=T, p=U, flow_b=V, q1=U, q2=V)
    with pytest.raises(InputError, match="--variable u=q1 --variable v=q2, or take scalars alone"):
        imported(path, tmp_path, **SI)
    assert list(imported(path, tmp_path, **SI, fields=["p"]).units) == ["p"]


def test_momentum_is_divided_by_the_density(tmp_path):
    assert_is_the_flow(
        imported(save(tmp_path / "a.npz", x=X, y=Y, t=T, rho=U, rhou=U * U, rhov=U * V), tmp_path, **SI)
    )


@pytest.mark.parametrize("name", ["step_{n}/{c}", "fields/{t}/{c}", "{c}/{n}", "{c}_{n:04}"])
def test_a_group_or_an_array_to_a_step(tmp_path, name):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["x"], file["y"], file["mean/u"] = X, Y, U[0]
        for step, t in enumerate(T):
            for c, values in (("u", U), ("v", V)):
                array = file.create_dataset(name.format(n=8 + step, t=t, c=c), data=values[step])
            if name.startswith("step"):
                array.parent.attrs["time"] = t
        if name.startswith("{c}"):
            file["t"] = T
    found = imported(path, tmp_path, **SI)
    assert_is_the_flow(found)
    assert list(found.runs) == ["a"]


def test_a_group_to_a_run(tmp_path):
    runs = {f"run{number}/{name}": FLOW[name] for number in (2, 10) for name in "tuv"}
    found = imported(save(tmp_path / "a.h5", x=X, y=Y, **runs), tmp_path, **SI)
    assert_is_the_flow(found)
    assert list(found.runs) == ["run2", "run10"]


@pytest.mark.parametrize("version", [5, 7.3])
def test_pivlab_keeps_a_cell_to_a_frame(tmp_path, version):
    kinds = np.ones(U.shape)
    kinds[2, 1, 1], kinds[:, 0, 0] = 2, 0
    x, y = np.meshgrid(X, Y)
    cells = {"x": [x] * 5, "y": [y] * 5, "u_original": 0 * U, "v_original": 0 * V, "u_component": U}
    cells |= {"u_filtered": U * 100, "v_filtered": V * 100, "typevector_filtered": kinds}
    cells |= {"typevector_original": kinds > 0, "u_smoothed": [np.empty((0, 0))] * 5}
    units, path = "[m] respectively [m/frame]", tmp_path / "PIVlab.mat"
    if version == 5:
        savemat(
            path, {n: np.fromiter(frames, object)[:, None] for n, frames in cells.items()} | {"units": units}
        )
    else:
        with h5py.File(path, "w", userblock_size=512) as file:
            file["units"] = np.array([[ord(letter)] for letter in units], np.uint16)
            file["units"].attrs["MATLAB_class"] = np.bytes_("char")
            for name, frames in cells.items():
                own = [file.create_dataset(f"#refs#/{name}{n}", data=a.T).ref for n, a in enumerate(frames)]
                file.create_dataset(name, data=[own], dtype=h5py.ref_dtype)
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")
    assert_is_the_flow(imported(path, tmp_path, dt=0.25, pulse_delay=100), T - T[0], **with_holes(kinds != 1))


@pytest.mark.parametrize("chunks", [(1, 4, 6), (2, 4, 6), None])
def test_snapshots_that_a_writer_never_wrote_are_no_still_air(tmp_path, chunks):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["x"], file["y"], file["t"] = X, Y, [*T[:4], 0, 0, 0]
        for name, values, count in (("u", U, 4), ("v", V, 3)):
            file.create_dataset(name, (7, 4, 6), float, chunks=chunks)[:count] = values[:count]
    found = imported(path, tmp_path, **SI)
    assert_is_the_flow(found, T[:3], U[:3], V[:3])
    assert "4 snapshots of a.h5 were never written" in str(found.report)


def test_a_snapshot_that_was_skipped_is_missing_and_one_written_as_zeros_is_kept(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["x"], file["y"], file["t"] = X, Y, T
        for name, values in (("u", U), ("v", V)):
            array = file.create_dataset(name, U.shape, float, chunks=(1, 4, 6))
            array[:2], array[3], array[4] = values[:2], values[3], 0
    wanted = with_holes(2)
    wanted["u"][4] = wanted["v"][4] = 0
    assert_is_the_flow(imported(path, tmp_path, **SI), **wanted)


def test_a_snapshot_of_nan_says_nothing_of_a_mask(tmp_path):
    body = np.zeros(U.shape[1:], bool)
    body[1, 2] = True
    wanted = with_holes((slice(None), body))
    wanted["u"][0] = wanted["v"][0] = np.nan
    for step, t in enumerate(T):
        save(tmp_path / f"f{step}.npz", x=X, y=Y, t=t, mask=body, u=wanted["u"][step], v=wanted["v"][step])
    assert_is_the_flow(imported(tmp_path, tmp_path, **SI), **wanted)


def test_points_and_their_vectors_in_an_array_each_and_a_curved_grid(tmp_path):
    x, y = np.meshgrid(np.linspace(0, 0.03, 9), np.linspace(-0.01, 0.01, 7))
    y = y + 0.001 * np.sin(200 * x)
    u, v = velocity(T[:, None, None], y, x)
    grid = {"spacing": (0.002, 0.003), "region": (X[0], X[-1], Y[0], Y[-1]), **SI}
    assert_is_the_flow(imported(save(tmp_path / "a.npz", x=x, y=y, t=T, u=u, v=v), tmp_path, **grid))
    listed = {"xy": np.stack([x, y], -1).reshape(-1, 2), "velocity": np.stack([u, v], -1).reshape(5, -1, 2)}
    assert_is_the_flow(imported(save(tmp_path / "a.npz", t=T, **listed), tmp_path, **grid))


def test_latitude_longitude_and_dates_across_files_and_the_date_line(tmp_path):
    place = {
        "lat": ("lat", [61.5, 60.5, 59.5, 58.5], {"units": "degrees_north"}),
        "lon": ("lon", [177, 178, 179, -180, -179, -178], {"units": "degrees_east"}),
    }
    for name, rows, times, since in (
        ("feb", np.s_[:2], [28, 29], "02-01"),
        ("mar", np.s_[2:], [0, 1, 2], "03-01"),
    ):
        clock = ("time", times, {"units": f"days since 2023-{since}", "calendar": "360_day"})
        for letter, values, standard in (("U", U, "eastward_wind"), ("V", V, "northward_wind")):
            given = ("time lat lon", values[rows, ::-1], {"units": "m s**-1", "standard_name": standard})
            netcdf(tmp_path / f"{letter}_{name}.nc", time=clock, **place, **{f"{letter}GRD_10m": given})
    found = imported(tmp_path, tmp_path)
    np.testing.assert_allclose(found.u, U, rtol=1e-6)
    np.testing.assert_allclose(found.v, V, rtol=1e-6)
    np.testing.assert_allclose(found.t, 86_400 * np.arange(5))
    np.testing.assert_allclose(found.grid.y, 111_195 * np.arange(4), rtol=1e-5)
    np.testing.assert_allclose(found.grid.x, 111_195 / 2 * np.arange(6), rtol=1e-5)
    with pytest.raises(InputError, match="--length-unit has no effect"):
        imported(tmp_path, tmp_path, **SI)


def test_netcdfs_valid_range_levels_and_members(tmp_path):
    u = U.copy()
    u[2, 1, 1] = 500
    dims, units = "member time depth y x", {"units": "m/s", "valid_range": [-100.0, 100.0]}
    path = netcdf(
        tmp_path / "a.nc",
        **{name: (name, FLOW[name], {"units": "m"}) for name in "xy"},
        time=("time", T, {"units": "s"}),
        depth=("depth", [5.0, 10.0], {}),
        **{name: (dims, [np.stack([0 * a, a], 1)] * 2, units) for name, a in (("uo", u), ("vo", V))},
    )
    found = imported(path, tmp_path, plane="depth=10")
    assert_is_the_flow(found, **with_holes((2, 1, 1)))
    assert len(found.runs) == 2


def test_plain_hdf5_with_netcdfs_packing_is_unpacked(tmp_path):
    with h5py.File(
        path := save(tmp_path / "a.h5", **FLOW | {"u": np.int32(np.round(U * 1e5))}), "r+"
    ) as file:
        file["u"].attrs["scale_factor"] = 1e-5
    assert_is_the_flow(imported(path, tmp_path, **SI))
