"""A flow with three axes, or three components, from training to every call that uses a scene."""

import h5py
import numpy as np
import pytest
import torch

import vrflow
from tests.training import waves
from vrflow.codec.basis import decode_basis
from vrflow.data.dataset import open_dataset
from vrflow.data.layout import read_layout, write_layout
from vrflow.errors import InputError
from vrflow.fields import Grid, Sampler, channel_at
from vrflow.training.prepare import modes, splits, textures
from vrflow.training.prepare.regrid import on_even_grid
from vrflow.training.recipe import Recipe

AXES = np.linspace(0, 1, 18), np.linspace(0, 0.5, 11), np.linspace(-0.2, 0.2, 9)
T, LATER = 0.13 * np.arange(160), 40.02 + 0.13 * np.arange(40)


def flow(t, axes=AXES, bend=0.0):
    """No axis and no component can stand in for another."""
    x, y, z = np.meshgrid(*axes[::-1], indexing="ij")[::-1]
    phase = 7 * x + 3 * z - 2.1 * np.reshape(t, (-1, 1, 1, 1))
    return {
        "u": 1 + 0.3 * np.sin(phase) * np.cos(5 * y) + 0.4 * z + bend * np.cos(phase + 9 * y),
        "v": 0.2 * np.cos(phase) * np.sin(4 * y + 0.3),
        "w": 0.1 * x + 0.25 * np.sin(2 * phase + y),
    }


def mask_of(axes=AXES):
    x, y, z = np.meshgrid(*axes[::-1], indexing="ij")[::-1]
    return (x - 0.3) ** 2 + (y - 0.2) ** 2 + (z - 0.1) ** 2 > 0.01


def write(path, t, fields, axes=AXES):
    waves.write(path, {"a": (t, fields)}, *axes[:2], mask_of(axes))
    with h5py.File(path, "a") as file:
        file["z"] = axes[2]
    return path


def stacked(fields):
    return np.stack([*fields.values()], 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("volume")
    data, config = write(folder / "d.h5", T, flow(T)), waves.quick_config(folder)
    vrflow.train(data, folder / "s.vrscene", sensors=4, config=config, exclude=[(0, 0, -1, 1, 1, 0)])
    return folder


def test_sensors_are_placed_in_the_volume_and_read_all_three_components(folder):
    layout = read_layout(folder / "s_sensors.csv")
    assert [channel.quantity for channel in layout] == list("uvw") * 4
    assert all(channel.z > 0 for channel in layout)


def test_reconstruct_and_the_estimator_give_the_flow_where_it_is(folder):
    layout, truth = read_layout(folder / "s_sensors.csv"), stacked(flow(LATER))
    readings = Sampler(Grid.of(AXES), list("uvw"), layout)(truth)
    header = ",".join(["t", *(channel.name for channel in layout)])
    np.savetxt(
        folder / "log.csv", np.column_stack([LATER, readings]), "%.7g", ",", header=header, comments=""
    )
    vrflow.reconstruct(folder / "log.csv", folder / "s.vrscene", folder / "r.h5")
    with h5py.File(folder / "r.h5") as file:
        np.testing.assert_allclose(file["z"], AXES[2], atol=1e-12)
        found = np.stack([file[f"runs/reconstruction/{name}"][-1] for name in "uvw"])
    assert np.abs(found - truth[-1])[:, mask_of()].max() < 0.01
    estimator = vrflow.Estimator(folder / "s.vrscene", probes=[(AXES[0][14], AXES[1][3], AXES[2][1])])
    estimator.add(LATER, readings)
    probes = estimator.at(LATER[-1]).probes
    assert [probes[name][0] for name in "uvw"] == pytest.approx(truth[-1, :, 1, 3, 14], abs=0.01)
    with pytest.raises(InputError, match=r"\(x, y, z\)"):
        vrflow.Estimator(folder / "s.vrscene", probes=[(0.5, 0.2)])


def test_errors_count_w(folder):
    fields, sensed = flow(LATER), Grid.of(AXES).x > np.inf
    for channel in read_layout(folder / "s_sensors.csv"):
        sensed |= np.abs(AXES[0] - channel.x) < 1e-6
    fields["w"] = fields["w"] + 0.9 * ~sensed
    data = write(folder / "e.h5", LATER, fields)
    results = vrflow.evaluate(data, folder / "s.vrscene", clean_only=True, stride=4, report=folder / "e.html")
    assert results["fields"] == list("uvw")
    assert results["mae"] == pytest.approx(0.3 * (~sensed * mask_of()).sum() / mask_of().sum(), abs=0.02)


def test_a_volume_adapts_to_a_rig_and_to_moved_sensors(folder):
    layout = read_layout(folder / "s_sensors.csv")
    moved = tuple(channel_at(c.name, np.subtract(c.position, (0, 0, 0.03)), c.quantity) for c in layout[:3])
    write_layout(moved + layout[3:], folder / "moved.csv")
    rig = write(folder / "rig.h5", T[:60], flow(T[:60], bend=0.1))
    done = vrflow.adapt(rig, folder / "s.vrscene", folder / "a.vrscene", sensors=folder / "moved.csv")
    assert done.gain.new_modes and done.gain.after < 0.2 * done.gain.before


def test_planes_and_volumes_are_not_mixed_up(folder):
    plane, out = (
        waves.write(folder / "p.h5", {"a": (T, waves.wave(T) | {"w": waves.wave(T)["v"]})}),
        folder / "x.vrscene",
    )
    for call in (vrflow.evaluate, lambda *given: vrflow.adapt(*given, out)):
        with pytest.raises(InputError, match="is 2-D, and the scene 3-D"):
            call(plane, folder / "s.vrscene")
    with pytest.raises(InputError, match="draws only planes"):
        vrflow.train(folder / "d.h5", out, sensors=2, model="flronet-fno")
    write_layout((channel_at("a", (0.5, 0.2), "u"),), folder / "flat.csv")
    with pytest.raises(InputError, match="the sensor a has no z"):
        vrflow.train(folder / "d.h5", out, sensors=folder / "flat.csv")


@pytest.mark.parametrize("units, velocity", [("m/s", "uvw"), ("", "uvw"), ("1/s", "uv")])
def test_w_on_a_plane_is_velocity_unless_its_units_say_otherwise(tmp_path, units, velocity):
    fields = waves.wave(T) | {"w": 3 + waves.wave(T)["v"], "p": waves.wave(T)["u"]}
    with h5py.File(waves.write(tmp_path / "d.h5", {"a": (T, fields)}), "a") as file:
        file["runs/a/u"].attrs["units"], file["runs/a/w"].attrs["units"] = "m/s", units
    with open_dataset(tmp_path / "d.h5") as dataset:
        found = textures.survey(dataset, [splits.whole(dataset.runs[0])]).fields
    assert [field.name for field in found if field.offset == 0] == list(velocity)
    assert vrflow.fields.scored_fields(found) == list(range(len(velocity)))


def test_a_large_stretched_grid_gets_as_good_a_basis_from_a_sample_of_its_cells(tmp_path, monkeypatch):
    axes, errors = (AXES[0], AXES[1], AXES[2] * (1 + np.abs(AXES[2]))), []
    with open_dataset(write(tmp_path / "d.h5", T[:50], flow(T[:50], axes), axes)) as opened:
        dataset = on_even_grid(opened)
        segments, grid = [splits.whole(dataset.runs[0])], dataset.grid
        found, snapshots = textures.survey(dataset, segments), dataset.runs[0].read(slice(None))
        assert np.median(np.abs(snapshots - stacked(flow(T[:50], grid.axes)))) < 1e-3
        flatten = textures.Textures(found.fields, grid.mask, torch.device("cpu"))
        wanted = flatten(snapshots).numpy().reshape(snapshots.shape)
        for most in (10**9, 0):
            for name, value in (("_MOST_WHOLE", most), ("_SAMPLED_VALUES", 600), ("_SLAB_VALUES", 1)):
                monkeypatch.setattr(modes, name, value)
            basis = decode_basis(
                modes.fit_basis(dataset, segments, segments, flatten, found, Recipe(), 10**6)
            )
            errors.append(np.abs(basis.expand(basis.project(wanted)) - wanted).mean())
    assert max(errors) < 1e-4


def test_a_basis_is_stored_no_finer_than_what_it_misses_of_unseen_snapshots(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.02, (3, 60, *mask_of().shape))
    fields = {name: values + each for (name, values), each in zip(flow(T[:60]).items(), noise, strict=True)}
    with open_dataset(write(tmp_path / "d.h5", T[:60], fields)) as dataset:
        training, validation = splits.split_dataset(dataset)
        found = textures.survey(dataset, training)
        flatten = textures.Textures(found.fields, dataset.grid.mask, torch.device("cpu"))
        fine, coarse = (
            decode_basis(modes.fit_basis(dataset, training, unseen, flatten, found, Recipe(), 10**6))
            for unseen in (training, validation)
        )
    later = flatten(stacked(fields)[-10:].astype(np.float32)).numpy().reshape(10, *fine.shape[1:])
    misses = [np.abs(basis.expand(basis.project(later)) - later).mean() for basis in (fine, coarse)]
    assert len(coarse.blob) < 0.6 * len(fine.blob)
    assert misses[1] < 1.02 * misses[0]
