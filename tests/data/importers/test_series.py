"""Telling series of files apart, ordering them, and joining files of one variable each."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from tests.data.flows import T, U, V, X, Y, assert_is_the_flow, imported
from tests.data.importers.test_exports import SI, rows
from vrflow.data.importers.finding.series import arrange
from vrflow.errors import InputError


@pytest.mark.parametrize(
    "series",
    [
        ["cam_1 cam_2 cam_10", "cam_1_flt cam_2_flt cam_10_flt", "cam_1_noflt cam_2_noflt cam_10_noflt"],
        ["run01.T0.L run02.T0.L", "run01.T0.R run02.T0.R"],
        ["B1_cam1 B2_cam1", "B1_cam2 B2_cam2"],
        ["B1_1 B2_1 B3_1", "B1_2 B2_2 B3_2"],
        ["B1_t0.1_L B2_t0.2_L", "B1_t0.1_R B2_t0.2_R"],
        ["run1_1 run1_2", "run2_1 run2_2", "run3_1 run3_2"],
        ["run1_1 run1_2", "run2_3 run2_4"],
        ["cam1.0001 cam1.0002", "cam2.0001 cam2.0002"],
        ["B0_avg", "B1 B2 B3 B4"],
        ["B1_xf B2_ab B3_cd"],
        ["B1", "B1_flt"],
        ["a b c"],
        ["f_5e-05 f_0.0001 f_0.00015"],
        ["f_0p25 f_0p5 f_1p0"],
        ["f_2023-12-31_23-59-59 f_2024-01-01_00-00-00 f_2024-01-01_00-00-01"],
        ["f_19110124 f_19110199 f_19110225"],
        ["5e-05/p 0.1/p 2/p 10/p", "5e-05/q 0.1/q 2/q 10/q"],
    ],
    ids=lambda series: series[0],
)
def test_series_are_told_apart_and_ordered_however_the_files_are_listed(series):
    wanted = [[Path("data", f"{name}.txt") for name in names.split()] for names in series]
    paths, found = [path for members in wanted for path in members], {}
    for path, place in arrange([paths[i] for i in np.random.default_rng(0).permutation(len(paths))]).items():
        found.setdefault(place[:2], []).append(path)
    assert sorted(found.values()) == sorted(wanted)


@pytest.mark.parametrize(
    ("name", "t"),
    [
        (lambda t: f"flow_t{t}.txt", T),
        (lambda t: f"flow_time={1000 * t:g}ms.txt", T),
        (lambda t: f"wake-t{t:.4f}", T),
        (lambda t: f"{t:g}/plane.raw", T),
        (lambda t: f"rig_20240301_10000{t:.2f}.txt", T - T[0]),
    ],
)
def test_the_times_in_names_and_folders_are_read(tmp_path, name, t):
    for step, time in enumerate(T):
        (path := tmp_path / "data" / name(time)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x,y,u,v\n" + rows("{x},{y},{u},{v}", step))
    assert_is_the_flow(imported(tmp_path / "data", tmp_path, **SI), t)


def test_files_with_the_same_time_are_not_one_series(tmp_path):
    for number in (1, 2):
        (tmp_path / f"B{number}.txt").write_text("# t = 0.5 s\nx,y,u,v\n" + rows("{x},{y},{u},{v}"))
    with pytest.raises(InputError, match=r"B2\.txt: the time 0.5 s follows 0.5 s of B1\.txt"):
        imported(tmp_path, tmp_path, **SI)


def matlab_files(folder):
    for name, values in {"X": X, "Y": Y, "t": T, "U": U, "V": V}.items():
        savemat(folder / f"{name}.mat", {"data" if name in "UY" else name: values})


def matrices(folder):
    np.savetxt(folder / "x.csv", X)
    np.savetxt(folder / "y.csv", Y)
    for step, t in enumerate(T):
        for name, values in (("u", U), ("v", V)):
            np.savetxt(folder / f"wake_{name}_t{t}.csv", values[step], delimiter=",")


def sampled_planes(folder):
    for step, t in enumerate(T):
        (folder / f"{t:g}").mkdir()
        (folder / f"{t:g}/p_cut.raw").write_text(
            "# p POINT_DATA 24\n# x y z p\n" + rows("{x} 0 {y} {u}", step)
        )
        (folder / f"{t:g}/U_cut.raw").write_text("# x y z U_x U_y U_z\n" + rows("{x} 0 {y} {u} 9 {v}", step))


@pytest.mark.parametrize("write", [matlab_files, matrices, sampled_planes])
def test_files_of_one_variable_each_go_together(tmp_path, write):
    (tmp_path / "data").mkdir()
    write(tmp_path / "data")
    found = imported(tmp_path / "data", tmp_path, **SI)
    assert_is_the_flow(found)
    assert len(found.runs) == 1


def test_files_of_one_variable_each_must_share_their_grid(tmp_path):
    np.savez(tmp_path / "u.npz", u=U, x=X, y=Y, t=T)
    np.savez(tmp_path / "v.npz", v=V, x=X + 0.001, y=Y, t=T)
    with pytest.raises(InputError, match=r"u\.npz and .*v\.npz each have another x"):
        imported(tmp_path, tmp_path, **SI)
