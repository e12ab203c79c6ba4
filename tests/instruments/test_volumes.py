"""Measuring and keeping a volume, and a plane that has a w."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.instruments import helix
from vrflow.data.dataset import open_dataset
from vrflow.errors import InputError
from vrflow.instruments import force
from vrflow.instruments.excerpt import Excerpt
from vrflow.instruments.scatter import deviations_at

HELIX = helix.helix()
GRID = HELIX.space.grid
CENTRES = GRID.centres(np.arange(GRID.mask.size))
CLEAR = np.s_[:7, :, 1:-1]  # of the body, and of the ends where differences are one-sided


def tolerance(name):
    return 0.25 if name.startswith("vorticity") else 0.02 if name == "p" else 0.005


@given(st.floats(0.02, 0.38), st.floats(0.01, 0.23), st.floats(0.51, 0.59))
def test_a_probe_reads_the_helix_anywhere(x, y, z):
    read, exact = HELIX.probe(x, y, z), helix.exact(x, y, z, HELIX.t)
    assert read.keys() == exact.keys()
    for name, values in read.items():
        np.testing.assert_allclose(values[:, 0], exact[name], atol=tolerance(name))


def test_a_point_has_as_many_axes_as_the_flow_and_reads_nothing_in_the_body_or_outside():
    assert np.isnan(HELIX.probe(0.25, 0.17, [0.55, 0.65, 0.72])["speed"][0]).tolist() == [False, True, True]
    with pytest.raises(InputError, match="a volume, so a point needs a z"):
        HELIX.probe(0.1, 0.1)
    with pytest.raises(InputError, match="a plane, so a point has no z"):
        helix.helix(layer=0).probe(0.1, 0.1, 0.5)


def test_the_mean_and_rms_are_the_helixs_and_a_probe_agrees_at_every_cell():
    flows = helix.exact(*CENTRES.T.reshape(3, *GRID.shape, 1), HELIX.t[::8])
    mean, rms = HELIX.fields("mean"), HELIX.fields("rms")
    for name in HELIX.quantities.linear:
        np.testing.assert_allclose(mean[name][CLEAR], flows[name].mean(-1)[CLEAR], atol=tolerance(name))
        np.testing.assert_allclose(rms[name][CLEAR], flows[name].std(-1)[CLEAR], atol=tolerance(name))
    assert rms["speed"][CLEAR] == pytest.approx(np.sqrt((0.8**2 + 0.6**2) / 2), abs=0.002)
    probe, named = HELIX.quantities.probe(*CENTRES.T), HELIX.quantities.named
    at_points = named(probe(HELIX.coefficients[-1])), named(deviations_at(probe, HELIX.covariance))
    for read, fields in zip(at_points, (HELIX.fields(), rms), strict=True):
        for name, values in fields.items():
            np.testing.assert_allclose(read[name], values.ravel(), rtol=1e-4, atol=2e-3)


def test_on_a_plane_the_speed_counts_w_and_the_vorticity_is_about_the_normal():
    read, exact = helix.helix(layer=2).probe(0.1, 0.2), helix.exact(0.1, 0.2, GRID.z[2], HELIX.t)
    np.testing.assert_allclose(read["speed"][:, 0], exact["speed"], atol=0.005)
    np.testing.assert_allclose(read["vorticity"][:, 0], exact["vorticity_z"], atol=0.25)


def test_a_pressure_gradient_pushes_a_block_and_a_post_but_not_towards_its_floor():
    # The pressure is read half a cell from each face, which makes the body a cell longer in that direction.
    block = [10 * 0.11 * 0.06 * 0.06, -4 * 0.1 * 0.08 * 0.06, -7 * 0.1 * 0.06 * 0.075]
    assert HELIX.force()[0] == pytest.approx(block, rel=0.01)
    post = helix.helix(np.s_[:4, 7:10, 20:30]).force()[0]
    assert post == pytest.approx([*block[:2], np.nan], rel=0.01, nan_ok=True)
    assert force.pressure_of(helix.helix(np.s_[:4, :3, 20:30]).space) is None


def test_shear_acts_on_every_wetted_face():
    post = helix.helix(np.s_[:4, 7:10, 20:30])
    drag = (replace(post, viscosity=1e-3).force() - post.force())[0, 0]
    # The mean of u beside each face, its area, and the half cell to the wall.
    top, sides = 3 + 5 * 0.17 - 2 * 0.5675, 3 + 5 * 0.17 - 2 * 0.53
    assert drag == pytest.approx(1e-3 * (top * 0.006 / 0.0075 + 2 * sides * 0.006 / 0.01), rel=0.002)


def test_each_file_keeps_the_third_axis(tmp_path):
    short = HELIX.instant()
    short.save(tmp_path / "a.npz")
    loaded = Excerpt.load(tmp_path / "a.npz")
    loaded.save_dataset(tmp_path / "a.h5")
    with open_dataset(tmp_path / "a.h5") as dataset:
        assert dataset.grid.z == pytest.approx(GRID.z) and dataset.velocity == ["u", "v", "w"]
        w = dataset.runs[0].read(slice(None))[0, 2]
    np.testing.assert_allclose(w[GRID.mask], short.fields()["w"][GRID.mask], atol=1e-6)
    loaded.save_probes(tmp_path / "a.csv", 0.1, 0.2, [0.55, 0.6])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert float(row["P2_z [m]"]) == 0.6 and float(row["force_z [N]"]) < 0
    assert float(row["P2_w [m/s]"]) == pytest.approx(helix.exact(0.1, 0.2, 0.6, short.t[0])["w"], abs=0.005)


def test_a_picture_cuts_through_the_point_that_it_is_given(tmp_path):
    def grey(through):
        HELIX.save_picture(tmp_path / "a.png", "vorticity", through=through, overwrite=True)
        with Image.open(tmp_path / "a.png") as image:
            return (np.asarray(image.convert("RGB")) == (0xB0, 0xB8, 0xC0)).all(-1).mean()

    assert grey((0.05, 0.05, 0.55)) < 1e-4 and grey((0.25, 0.17, 0.65)) > 0.01
    with pytest.raises(InputError, match="outside the grid"):
        grey((0.05, 0.05, 0.0))
