"""VTK and OpenFOAM on the way in, and the ParaView series on the way out."""

import json
import re
import shutil
import sys

import h5py
import numpy as np
import pytest

from tests.data.flows import T, U, V, X, Y, assert_is_the_flow, imported, velocity, with_holes
from tests.support import assert_clear_failure, run_vrflow
from vrflow.data.dataset import write_dataset
from vrflow.data.export import export_series
from vrflow.errors import InputError, MissingExtra
from vrflow.fields import Grid

pv = pytest.importorskip("pyvista", reason="needs the mesh extra")

SI = {"length_unit": "m"}
EDGES = np.append(X - 0.001, X[-1] + 0.001), np.append(Y - 0.0015, Y[-1] + 0.0015)
FLUID = np.ones(U.shape[1:], bool)
FLUID[1, 2] = False
SPACING = {"spacing": (0.002, 0.003)}


def with_flow(mesh, t, up=1):
    vectors = np.zeros((mesh.n_points, 3))
    vectors[:, 0], vectors[:, up] = velocity(t, mesh.points[:, up], mesh.points[:, 0])
    mesh.point_data["U"] = vectors
    return mesh


def holed(t, depth=(0.0,)):
    """A mesh with the body cut out."""
    cells = np.flatnonzero(np.tile(FLUID.ravel(), max(1, len(depth) - 1)))
    return with_flow(
        pv.RectilinearGrid(*EDGES, np.array(depth)).cast_to_structured_grid().extract_cells(cells), t
    )


def save_series(folder, make, suffix):
    for number, t in enumerate(T, 8):
        make(t).save(folder / f"flow_{number}{suffix}")
    return str(folder / f"flow_*{suffix}")


def in_cells(t):
    mesh = pv.RectilinearGrid(*EDGES, np.array([0.0, 1]))
    mesh.cell_data["U"] = with_flow(mesh.cell_centers(), t)["U"]
    return mesh


@pytest.mark.parametrize(
    ("make", "suffix"),
    [
        (lambda t: with_flow(pv.RectilinearGrid(X, Y, np.zeros(1)), t), ".vtk"),
        (
            lambda t: with_flow(
                pv.ImageData(dimensions=(6, 4, 1), spacing=(2e-3, 3e-3, 1), origin=(X[0], Y[0], 0)), t
            ),
            ".vti",
        ),
        (lambda t: with_flow(pv.RectilinearGrid(X, np.zeros(1), Y), t, up=2), ".vtr"),
        (in_cells, ".vtr"),
    ],
)
def test_a_vtk_grid_is_taken_as_it_is(tmp_path, make, suffix):
    assert_is_the_flow(imported(save_series(tmp_path, make, suffix), tmp_path, **SI, dt=0.25), T - T[0])


@pytest.mark.parametrize(
    ("make", "suffix", "options"),
    [
        (holed, ".vtu", {}),
        (lambda t: holed(t).triangulate(), ".vtk", {}),
        (lambda t: holed(t, (0, 0.1)), ".vtu", {}),
        (lambda t: holed(t).point_data_to_cell_data(), ".vtu", {}),
        (lambda t: holed(t, (0, 0.1, 0.2)), ".vtu", {"plane": "z=0.05"}),
        (lambda t: pv.MultiBlock([holed(t, (0, 0.1)), pv.Plane()]), ".vtm", {}),
    ],
)
def test_a_mesh_is_resampled_with_its_body_masked(tmp_path, make, suffix, options):
    found = imported(save_series(tmp_path, make, suffix), tmp_path, **SI, **SPACING, dt=0.25, **options)
    assert_is_the_flow(found, T - T[0], **with_holes((slice(None), ~FLUID)))
    assert (found.grid.mask == FLUID).all()


def test_the_default_grid_is_as_fine_as_the_mesh_and_a_region_crops_it(tmp_path):
    files = save_series(tmp_path, lambda t: holed(t, (0, 0.1)), ".vtu")
    assert imported(files, tmp_path, **SI, dt=1).grid.shape == (5, 5)
    found = imported(
        files, tmp_path, **SI, **SPACING, dt=1, region=(0.015, 0.021, *EDGES[1][[0, -1]].tolist())
    )
    np.testing.assert_allclose(found.u, U[..., 3:], atol=2e-5)


def test_resampling_keeps_cell_values_at_their_centres_and_makes_no_new_extremes(tmp_path):
    mesh = holed(0)
    mesh.cell_data["c"] = np.random.default_rng(0).integers(2, size=mesh.n_cells).astype(float)
    mesh.save(path := tmp_path / "a.vtu")
    np.testing.assert_allclose(
        imported(path, tmp_path, **SI, **SPACING, dt=1).c[0, FLUID], mesh["c"], atol=1e-6
    )
    fine = imported(path, tmp_path, **SI, spacing=[2e-4], dt=1).c
    assert 0 <= np.nanmin(fine) < np.nanmax(fine) <= 1


def test_without_pyvista_the_message_gives_the_install_command(tmp_path, monkeypatch):
    holed(0).save(tmp_path / "a.vtu")
    monkeypatch.setitem(sys.modules, "pyvista", None)
    with pytest.raises(MissingExtra, match=r"pip install .*\[mesh\]"):
        imported(tmp_path / "a.vtu", tmp_path)


def test_a_series_file_gives_the_times(tmp_path):
    save_series(tmp_path, in_cells, ".vtr")
    listed = [{"name": f"flow_{number}.vtr", "time": t} for number, t in enumerate(T, 8)]
    (tmp_path / "flow.vtr.series").write_text(json.dumps({"files": listed}))
    assert_is_the_flow(imported(tmp_path, tmp_path, **SI))
    (tmp_path / "flow_9.vtr").unlink()
    with pytest.raises(InputError, match=r"lists .*flow_9\.vtr, which does not exist"):
        imported(tmp_path, tmp_path, **SI)


@pytest.mark.parametrize(("suffix", "binary"), [(".vtu", True), (".vtk", True), (".vtk", False)])
def test_a_cut_mesh_is_refused_by_name_and_with_no_other_output(tmp_path, capfd, suffix, binary):
    holed(0).save(path := tmp_path / f"a{suffix}", binary=binary)
    whole = path.read_bytes()
    for length in (10, len(whole) // 2, len(whole) - 100):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"a{suffix}"):
            imported(path, tmp_path, **SI, dt=1)
    assert capfd.readouterr() == ("", "")


def write_foam(case, times):
    """The holed mesh, one cell thick, with the flow in its cells and on its walls."""

    def write(name, kind, body):
        (case / name).parent.mkdir(parents=True, exist_ok=True)
        head = f"FoamFile\n{{ version 2.0; format ascii; class {kind}; object {(case / name).name}; }}\n"
        (case / name).write_text(f"{head}{body}\n")

    def listed(items):
        return f"{len(items)}\n(\n" + "\n".join(map(str, items)) + "\n)"

    def vectors(rows):
        return listed([f"({' '.join(map(str, row))})" for row in rows])

    mesh = holed(0, (0, 0.1))
    centres, faces = mesh.cell_centers().points, {}
    for cell in range(mesh.n_cells):
        for face in mesh.get_cell(cell).faces:
            faces.setdefault(frozenset(face.point_ids), (face.point_ids, []))[1].append(cell)
    inner = sorted((face for face in faces.values() if len(face[1]) == 2), key=lambda face: face[1])
    outer = [face for face in faces.values() if len(face[1]) == 1]
    walls = [face for face in outer if np.ptp(mesh.points[face[0], 2])]
    ordered = inner + walls + [face for face in outer if face not in walls]
    write("system/controlDict", "dictionary", "startTime 0;\nendTime 9;\ndeltaT 0.25;")
    write("constant/polyMesh/points", "vectorField", vectors(mesh.points))
    write("constant/polyMesh/faces", "faceList", listed([f"4({' '.join(map(str, f))})" for f, _ in ordered]))
    write("constant/polyMesh/owner", "labelList", listed([cells[0] for _, cells in ordered]))
    write("constant/polyMesh/neighbour", "labelList", listed([cells[1] for _, cells in inner]))
    patches = [
        f"walls {{ type wall; nFaces {len(walls)}; startFace {len(inner)}; }}",
        f"sides {{ type empty; nFaces {len(outer) - len(walls)}; startFace {len(inner) + len(walls)}; }}",
    ]
    write("constant/polyMesh/boundary", "polyBoundaryMesh", listed(patches))
    for t in times:
        inside, on_walls = (
            "nonuniform List<vector> " + vectors([(*velocity(t, y, x), 0) for x, y, _ in points])
            for points in (centres, [mesh.points[ids].mean(0) for ids, _ in walls])
        )
        field = (
            "dimensions [{}];\ninternalField {};\nboundaryField {{ walls {{ {} }} sides {{ type empty; }} }}"
        )
        write(
            f"{t:g}/U",
            "volVectorField",
            field.format("0 1 -1 0 0 0 0", inside, f"type fixedValue; value {on_walls};"),
        )
        write(f"{t:g}/p", "volScalarField", field.format("0 2 -2 0 0 0 0", "uniform 3", "type zeroGradient;"))


@pytest.mark.parametrize("decomposed", [False, True])
def test_an_openfoam_case_needs_no_option_but_the_grid(tmp_path, decomposed):
    case = tmp_path / "rig"
    write_foam(case / "processor0" if decomposed else case, [0, *T])
    if decomposed:
        (case / "processor0" / "system").rename(case / "system")
        (case / "constant").mkdir()
    else:
        shutil.rmtree(case / "system")
    before = set(case.rglob("*"))
    found = imported(case, tmp_path, **SPACING)
    assert list(found.runs) == ["rig"]
    assert found.units == {"u": "m/s", "v": "m/s", "p": "m^2/s^2"}
    assert (found.grid.mask == FLUID).all()
    assert_is_the_flow(found, **with_holes((slice(None), ~FLUID)))
    np.testing.assert_allclose(found.p[:, FLUID], 3, rtol=1e-6)
    assert set(case.rglob("*")) == before


def test_a_cut_openfoam_field_names_its_time_folder(tmp_path):
    write_foam(tmp_path / "rig", T)
    path = tmp_path / "rig" / "1" / "U"
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(InputError, match=r"rig.1 is damaged"):
        imported(tmp_path / "rig", tmp_path)


def flat(t):
    return with_flow(pv.RectilinearGrid(X, Y, np.zeros(1)).cast_to_structured_grid(), t)


def test_a_vector_is_the_velocity_only_if_its_name_allows(tmp_path):
    mesh, path = flat(T[0]), tmp_path / "a.vts"
    mesh.rename_array("U", "Momentum")
    mesh.save(path)
    with pytest.raises(InputError, match="--variable velocity=Momentum"):
        imported(path, tmp_path, **SI, dt=1)
    mesh["Density"] = np.full(mesh.n_points, 0.5)
    mesh.save(path)
    assert_is_the_flow(imported(path, tmp_path, **SI, dt=1), [0], 2 * U[:1], 2 * V[:1])


def test_components_in_arrays_of_their_own_follow_the_plane_also_in_a_cloud_of_points(tmp_path):
    mesh = with_flow(pv.RectilinearGrid(X, np.zeros(1), Y), T[0], up=2)
    cloud = pv.PolyData(mesh.points)
    cloud.point_data.update({f"{axis}_velocity": mesh["U"][:, i] for i, axis in enumerate("xyz")})
    cloud.save(tmp_path / "a.vtp")
    assert_is_the_flow(imported(tmp_path / "a.vtp", tmp_path, **SI, dt=1), [0], U[:1], V[:1])


def test_openfoams_sampled_planes_have_a_folder_to_a_time_and_a_file_to_a_field(tmp_path):
    for t in T:
        (folder := tmp_path / "cut" / f"{t:g}").mkdir(parents=True)
        flat(t).triangulate().save(folder / "U_plane.vtk")
        pressure = flat(t).triangulate()
        pressure["p"] = pressure.point_data.pop("U")[:, 0]
        pressure.save(folder / "p_plane.vtk")
    found = imported(tmp_path / "cut", tmp_path, **SI)
    assert_is_the_flow(found)
    np.testing.assert_allclose(found.p, U, rtol=1e-6)


def numbers(*arrays):
    return "".join(f"{value:12.5e}\n" for array in arrays for value in np.ravel(array))


def ensight(folder):
    case = (
        "FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: a.geo\nVARIABLE\nvector per node: 1 velocity a*.vel\n"
    )
    case += "TIME\ntime set: 1\nnumber of steps: 5\nfilename start number: 0\nfilename increment: 1\n"
    (folder / "a.case").write_text(f"{case}time values: {' '.join(map(str, T))}\n")
    part = f"part\n{1:10}\n"
    head = f"a\nb\nnode id off\nelement id off\n{part}flow\nblock\n{6:10}{4:10}{1:10}\n"
    (folder / "a.geo").write_text(head + numbers(*np.meshgrid(X, Y), 0 * U[0]))
    for step in range(5):
        (folder / f"a{step}.vel").write_text(f"v\n{part}block\n" + numbers(U[step], V[step], 0 * U[0]))


def xdmf(folder):
    with h5py.File(folder / "a.h5", "w") as file:
        file["points"] = flat(0).points
        file.update({f"U{step}": flat(t)["U"] for step, t in enumerate(T)})
    item = '<DataItem Format="HDF" Precision="8" Dimensions="1 4 6 3">a.h5:/{}</DataItem>'.format
    grids = "".join(
        f'<Grid><Time Value="{t}"/><Topology TopologyType="3DSMesh" Dimensions="1 4 6"/>'
        f'<Geometry GeometryType="XYZ">{item("points")}</Geometry>'
        f'<Attribute Name="U" AttributeType="Vector">{item(f"U{step}")}</Attribute></Grid>'
        for step, t in enumerate(T)
    )
    series = f'<Grid GridType="Collection" CollectionType="Temporal">{grids}</Grid>'
    (folder / "a.xmf").write_text(f'<Xdmf Version="2.0"><Domain>{series}</Domain></Xdmf>')


def tecplot(folder):
    text = 'TITLE = "zone test"\nVARIABLES = "p [kPa]", "u [m/s]", "x [m]", "y [m]", "v [m/s]"\n'
    for step, t in enumerate(T):
        values = np.array([0 * U[0], U[step], *np.meshgrid(X, Y), V[step]]).reshape(5, -1)
        text += f'ZONE T="a", I=6, J=4, SOLUTIONTIME={t}, DATAPACKING={"POINT" if step % 2 else "BLOCK"}\n'
        text += numbers(values.T) if step % 2 else "24*0\n" + numbers(values[1:]).replace("e", "D")
    (folder / "a.dat").write_text(text)


@pytest.mark.parametrize("write", [ensight, xdmf, tecplot])
def test_other_solvers_formats_give_their_times(tmp_path, write):
    write(tmp_path)
    assert_is_the_flow(imported(tmp_path, tmp_path, **SI))


def test_an_xdmf_file_may_have_no_times(tmp_path):
    xdmf(tmp_path)
    grid = re.search(r"<Time .*?/>(.*?)</Grid>", (tmp_path / "a.xmf").read_text())[1]
    (tmp_path / "a.xmf").write_text(f'<Xdmf Version="2.0"><Domain><Grid>{grid}</Grid></Domain></Xdmf>')
    assert_is_the_flow(imported(tmp_path, tmp_path, **SI, dt=1), [0], U[:1], V[:1])


@pytest.mark.parametrize(("write", "name"), [(xdmf, "a.h5"), (tecplot, "a.dat"), (ensight, "a4.vel")])
def test_other_solvers_files_that_are_cut_short_are_refused(tmp_path, write, name):
    write(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-400])
    with pytest.raises(InputError, match="cut short"):
        imported(tmp_path, tmp_path, **SI)


@pytest.mark.parametrize(
    "rest", ["", "\n\n", ', T="a\n1 2 3 4 5 6 7 8\n', ", K=999999999\n1 2 3 4 5 6 7 8\n"]
)
def test_a_tecplot_zone_that_lacks_its_values_is_refused_before_vtk_waits_for_them(tmp_path, rest):
    (tmp_path / "a.dat").write_text(f"VARIABLES = X, Y, U, V\nZONE I=2, J=2, DATAPACKING=BLOCK{rest}")
    with pytest.raises(InputError, match="fewer values than its header promises"):
        imported(tmp_path / "a.dat", tmp_path, **SI, dt=1)


ODD_NAME = 'a <"b"> & é'


@pytest.fixture
def dataset(tmp_path):
    with write_dataset(tmp_path / "flow.h5", Grid(X, Y, FLUID), {}) as writer:
        for name in ("first", "second"):
            writer.add_run(name).append(T, {"u": U, "v": V, ODD_NAME: U + V})
    return tmp_path / "flow.h5"


def test_vtk_reads_an_export_and_importing_it_gives_the_flow_back(tmp_path, dataset):
    series = tmp_path / "R&D.pvd"
    assert run_vrflow("export", dataset, "-o", series, "--run", "second").returncode == 0
    reader = pv.get_reader(series)
    assert reader.time_values == list(T)
    reader.set_active_time_value(T[3])
    np.testing.assert_allclose(reader.read()[0][ODD_NAME][FLUID.ravel()], (U + V)[3][FLUID], rtol=1e-6)
    assert_is_the_flow(imported(series, tmp_path, **SI), **with_holes((slice(None), ~FLUID)))


def test_an_export_replaces_only_its_own_files_and_only_when_asked(tmp_path, dataset):
    series = tmp_path / "flow.pvd"
    assert_clear_failure(run_vrflow("export", dataset, "-o", series), "first, second", "--run")
    export_series(dataset, series, run="first")
    (tmp_path / "flow" / "mine.vtr").touch()
    series.unlink()
    with pytest.raises(InputError, match="--overwrite"):
        export_series(dataset, series, run="first")
    assert export_series(dataset, series, run="first", every=2, overwrite=True) == 3
    assert len(list((tmp_path / "flow").iterdir())) == 4
    assert pv.get_reader(series).time_values == list(T[::2])


@pytest.mark.parametrize("kind", ["hexahedra", "tetrahedra", "polyhedra"])
def test_a_mesh_is_sampled_as_vtk_does_it_also_once_it_has_moved(kind):
    from vrflow.data.importers.meshes.sampling import MeshSampler

    mesh, random = (
        pv.ImageData(dimensions=(5, 4, 4)).cast_to_structured_grid().cast_to_unstructured_grid(),
        np.random.default_rng(0),
    )
    mesh.points = mesh.points + random.uniform(-0.1, 0.1, mesh.points.shape)
    if kind == "tetrahedra":
        mesh = mesh.triangulate()
    elif kind == "polyhedra":
        faces = [[6, *(n for face in cell.faces for n in (4, *face.point_ids))] for cell in mesh.cell]
        cells = [number for own in faces for number in (len(own), *own)]
        mesh = pv.UnstructuredGrid(cells, [pv.CellType.POLYHEDRON] * len(faces), mesh.points)
    grid = pv.RectilinearGrid(*(np.sort(random.uniform(-0.5, 4, 7)) for _ in "xyz"))
    sampler = MeshSampler(grid)
    for shift in (0, 0, 0.3, 0):
        mesh.points, mesh["U"] = mesh.points + shift, random.normal(size=(mesh.n_points, 3))
        theirs = grid.sample(mesh, tolerance=1e-6 * mesh.length, locator="static_cell")
        expected = np.where(theirs["vtkValidPointMask"][:, None], theirs["U"], np.nan)
        np.testing.assert_allclose(sampler(mesh)["U"], expected, atol=1e-5)
