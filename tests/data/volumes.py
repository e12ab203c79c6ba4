"""One small volume with no symmetry, and each way in which programs store one."""

import h5py
import numpy as np
import pytest

from tests.data.flows import T, X, Y
from tests.data.importers.test_arrays import save
from tests.data.importers.test_layouts import netcdf
from vrflow.data.dataset import write_dataset
from vrflow.fields import Grid

Z = 0.02 + 0.0025 * np.arange(7)
AXES = {"x": X, "y": Y, "z": Z}


def velocity(t, z, y, x):
    """Linear in space, so that resampling is exact."""
    return np.array(
        [1 + t + 100 * x + 30 * y - 20 * z, 3 * t - 50 * x + 200 * y + 70 * z, t - 10 * x + 40 * y + 90 * z]
    )


def flow_on(x=X, y=Y, z=Z, t=T):
    """(3, t, z, y, x)"""
    return velocity(*np.meshgrid(t, z, y, x, indexing="ij"))


FLOW = dict(zip("uvw", flow_on(), strict=True))
PLACES = dict(zip("zyx", np.meshgrid(Z, Y, X, indexing="ij"), strict=True))
POINTS = np.stack([PLACES[axis].ravel() for axis in "xyz"], 1)


def vectors_at(t, points):
    return velocity(t, *np.transpose(points)[::-1]).T


def assert_is_the_volume(found, x=X, y=Y, z=Z):
    for own, wanted in zip((found.t, *found.grid.axes), (T, x, y, z), strict=True):
        np.testing.assert_allclose(own, wanted, atol=1e-8)
    np.testing.assert_allclose([found.u, found.v, found.w], flow_on(x, y, z), atol=5e-5)
    assert [found.units[name] for name in "uvw"] == ["m/s"] * 3


def arrays(name, order="tzyx"):
    def write(folder):
        turned = {c: np.einsum(f"tzyx->{order}", values) for c, values in FLOW.items()}
        return save(folder / name, t=T, **AXES, **turned)

    return write


def one_vector(folder):
    return save(folder / "a.h5", t=T, **AXES, velocity=np.moveaxis(flow_on(), 0, -1))


def meshgrid(folder):
    """MATLAB's has y first."""
    whole = {name: np.moveaxis(values, 0, -1) for name, values in PLACES.items()}
    return save(folder / "v5.mat", t=T, **whole, **{c: a.transpose(2, 3, 1, 0) for c, a in FLOW.items()})


def listed_points(folder):
    points = np.random.default_rng(0).permutation(POINTS)
    return save(folder / "a.npz", t=T, points=points, velocity=[vectors_at(t, points) for t in T])


def descending_netcdf(folder):
    axes = {name: (name, values[::-1], {"units": "m"}) for name, values in AXES.items()}
    fields = {c: ("time z y x", a[:, ::-1, ::-1, ::-1], {"units": "m s-1"}) for c, a in FLOW.items()}
    return netcdf(folder / "a.nc", time=("time", T, {"units": "s"}), **axes, **fields)


def file_a_variable(folder):
    for name, values in (AXES | FLOW | {"t": T}).items():
        np.save(folder / f"{name}.npy", values)
    return folder


def group_a_step(folder):
    steps = {f"step_{n}/{name}": each[n] for n in range(len(T)) for name, each in (FLOW | {"t": T}).items()}
    return save(folder / "a.h5", **AXES, **steps)


def dataset(folder):
    with write_dataset(folder / "a.h5", Grid.of([X, Y, Z]), dict.fromkeys("uvw", "m/s")) as writer:
        writer.add_run("a").append(T, FLOW)
    return folder / "a.h5"


def long_table(folder):
    rows = np.concatenate([np.column_stack([POINTS, vectors_at(t, POINTS), 0 * POINTS[:, 0] + t]) for t in T])
    shuffled = np.random.default_rng(0).permutation(rows)
    np.savetxt(folder / "a.csv", shuffled, "%.9g", ",", header="x,y,z,u,v,w,t", comments="")
    return folder / "a.csv"


def tables(header, millimetres=False):
    def write(folder):
        for t in T:
            rows = np.column_stack([POINTS * (1000 if millimetres else 1), vectors_at(t, POINTS)])
            np.savetxt(folder / f"flow_t{t}s.dat", rows, "%.9g", "\t", header=header, comments="")
        return folder

    return write


def tecplot_blocks(folder):
    with (folder / "a.dat").open("w") as file:
        file.write("VARIABLES = X, Y, Z, U, V, W\n")
        for t in T:
            file.write(f"ZONE I=6, J=4, K=7, SOLUTIONTIME={t}, DATAPACKING=BLOCK\n")
            np.savetxt(file, np.column_stack([POINTS, vectors_at(t, POINTS)]).T.reshape(-1, 6), "%.9g")
    return folder / "a.dat"


def vtk(suffix, make, in_cells=False):
    def write(folder):
        pv = pytest.importorskip("pyvista", reason="needs the mesh extra")
        for t in T:
            mesh = make(pv)
            data, places = (mesh.cell_data, mesh.cell_centers()) if in_cells else (mesh.point_data, mesh)
            data["U"] = vectors_at(t, places.points)
            mesh.save(folder / f"flow_t{t}s{suffix}")
        return folder

    return write


def edges(centres):
    return np.append(centres, 2 * centres[-1] - centres[-2]) - (centres[1] - centres[0]) / 2


def image(pv):
    origin = [edges(axis)[0] for axis in (X, Y, Z)]
    return pv.ImageData(dimensions=(7, 5, 8), spacing=(0.002, 0.003, 0.0025), origin=origin)


def xdmf(folder):
    pytest.importorskip("pyvista", reason="needs the mesh extra")
    with h5py.File(folder / "a.h5", "w") as file:
        file.update({f"U{t}": vectors_at(t, POINTS) for t in T}, points=POINTS)
    item = '<DataItem Format="HDF" Precision="8" Dimensions="7 4 6 3">a.h5:/{}</DataItem>'.format
    grids = "".join(
        f'<Grid><Time Value="{t}"/><Topology TopologyType="3DSMesh" Dimensions="7 4 6"/>'
        f'<Geometry GeometryType="XYZ">{item("points")}</Geometry>'
        f'<Attribute Name="U" AttributeType="Vector">{item(f"U{t}")}</Attribute></Grid>'
        for t in T
    )
    series = f'<Grid GridType="Collection" CollectionType="Temporal">{grids}</Grid>'
    (folder / "a.xmf").write_text(f'<Xdmf Version="2.0"><Domain>{series}</Domain></Xdmf>')
    return folder / "a.xmf"


# Each gives the grid as it is.
WRITERS = {
    "npz": arrays("a.npz"),
    "time last": arrays("chunked.h5", "xyzt"),
    "MATLAB 7.3": arrays("v73.mat", "yxzt"),
    "one vector": one_vector,
    "meshgrid": meshgrid,
    "listed points": listed_points,
    "NetCDF": descending_netcdf,
    "npy": file_a_variable,
    "groups": group_a_step,
    "dataset": dataset,
    "long table": long_table,
    "ParaView CSV": tables("Points:0\tPoints:1\tPoints:2\tU:0\tU:1\tU:2"),
    "Tecplot rows": tables("VARIABLES = X, Y, Z, U, V, W\nZONE I=6, J=4, K=7, F=POINT"),
    "Tecplot blocks": tecplot_blocks,
    "vtr": vtk(".vtr", lambda pv: pv.RectilinearGrid(X, Y, Z)),
    "vti cells": vtk(".vti", image, in_cells=True),
    "vtu": vtk(".vtu", lambda pv: pv.RectilinearGrid(X, Y, Z).cast_to_unstructured_grid()),
    "vtp cloud": vtk(".vtp", lambda pv: pv.PolyData(POINTS)),
    "XDMF": xdmf,
}
