import dataclasses
import math

import h5py
import numpy as np
import psutil
import pytest
import torch
from msgspec.structs import replace

import vrflow
from tests.training.waves import X, Y, quick_config, wave, write
from vrflow.codec.basis import decode_basis
from vrflow.data.dataset import open_dataset
from vrflow.data.scene_file import load_scene
from vrflow.errors import InputError, TrainingError
from vrflow.fields import Channel, Field, Grid
from vrflow.training.prepare import modes, prepared, reduction, splits, textures
from vrflow.training.prepare.placement import candidate_cells
from vrflow.training.prepare.probes import make_probe
from vrflow.training.recipe import Recipe
from vrflow.training.trained import save_loadable

T = np.arange(150) * 0.13


def test_projection_gives_least_squares_whatever_the_sizes_of_pieces_and_batches(tmp_path, monkeypatch):
    values, mask = 2 * X.size * Y.size, np.hypot(X - 0.4, Y[:, None] - 0.25) > 0.1
    monkeypatch.setattr(splits, "_PIECE_VALUES", 7 * values)
    monkeypatch.setattr(textures, "_BATCH_VALUES", 30 * values)
    runs = {"a": (T, wave(T)), "b": (T[:45], wave(T[:45] + 30))}
    with open_dataset(write(tmp_path / "d.h5", runs, mask=mask)) as dataset:
        segments = [splits.whole(run) for run in dataset.runs]
        fields, *_ = found = textures.survey(dataset, segments)
        flatten = textures.Textures(fields, mask, torch.device("cpu"))
        basis = decode_basis(
            modes.fit_basis(dataset, segments, segments, flatten, found, Recipe(rank=3), 10**6)
        )
        series = reduction.reduce_segments(segments, fields, basis, lambda _, rows, piece: piece[:, :, 0, 0])
        snapshots = np.concatenate([run.read(slice(None)) for run in dataset.runs])
    flat = (snapshots * mask / fields[0].scale).reshape(-1, values).astype(float)
    wanted, left = np.linalg.lstsq(basis.modes.reshape(3, -1).T, flat.T, rcond=None)[:2]
    np.testing.assert_allclose(series.coefficients, wanted.T, atol=1e-5)
    np.testing.assert_allclose(series.truncation, np.sqrt(left / values), atol=1e-4)
    np.testing.assert_array_equal(series.readings, snapshots[:, :, 0, 0])


def test_beside_a_wall_a_scalar_probe_reads_the_fluid_and_a_velocity_probe_slows(tmp_path):
    level = np.full((1, len(Y), len(X)), 8.0)
    data = write(
        tmp_path / "d.h5", {"a": (T[:1], {"u": level, "p": level})}, mask=(X[5] < X) & (Y[:, None] >= 0)
    )
    layout = tuple(Channel(name, 0.25 * X[5] + 0.75 * X[6], Y[3], name) for name in "up")
    with open_dataset(data) as dataset:
        probe = make_probe(dataset, layout, [])
        segment = splits.whole(dataset.runs[0])
        assert probe(segment, *next(segment.pieces()))[0] == pytest.approx([6, 8])


@pytest.mark.parametrize(("seconds_each", "least", "most"), [(1e-9, 4000, 4000), (1e3, 900, 1200)])
def test_minutes_thin_the_snapshots_only_where_time_is_short(
    tmp_path, monkeypatch, seconds_each, least, most
):
    monkeypatch.setattr(prepared, "_seconds_each", lambda *_: (seconds_each, 0.0))
    t = np.arange(5000) * 0.13
    data = write(tmp_path / "d.h5", {"a": (t, wave(t))})
    config = quick_config(tmp_path, "forecaster_steps = 2")
    spec = vrflow.train(data, tmp_path / "my.vrscene", sensors=3, config=config, minutes=60).model()
    assert least <= spec.recipe["snapshots"] <= most
    assert spec.validation["unexplained"] < 0.01


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"validation": {"unexplained": math.nan}}, "could not be measured"),
        ({"network": {"calibration": {"misfit": [math.inf]}}}, "could not be measured"),
        ({"x": [0.0, math.nan]}, "could not be loaded"),
    ],
)
def test_a_scene_that_would_not_load_replaces_nothing(tmp_path, change, cause):
    scene, output = load_scene("deicing"), tmp_path / "my.vrscene"
    output.write_bytes(b"before")
    broken = dataclasses.replace(scene, models={"modal": replace(scene.model(), **change)})
    with pytest.raises(TrainingError, match=cause):
        save_loadable(broken, output, overwrite=True)
    assert list(tmp_path.iterdir()) == [output] and output.read_bytes() == b"before"


def test_memory_stays_flat_while_a_gigabyte_of_snapshots_is_projected(tmp_path):
    scene, sizes = load_scene("cylinder"), []
    spec, basis = scene.model(), decode_basis(scene.parts["basis"])
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file["x"], file["y"], file["runs/a/t"] = spec.x, spec.y, np.arange(4000.0)
        for name in "uv":  # never written, so they take no disk
            file.create_dataset(f"runs/a/{name}", (4000, *basis.mask.shape), np.float32, fillvalue=1)
    with open_dataset(tmp_path / "large.h5") as dataset:
        probe = make_probe(dataset, spec.layout, ())

        def watched(*piece):
            sizes.append(psutil.Process().memory_info().rss)
            return probe(*piece)

        reduction.reduce_segments([splits.whole(dataset.runs[0])], spec.fields, basis, watched)
    assert sizes[-1] - sizes[len(sizes) // 4] < 200e6


def test_sensors_go_to_the_best_measured_cells_of_gappy_data_and_a_box_must_cover_some():
    grid = Grid(np.arange(12) / 100, np.arange(8) / 100, np.ones((8, 12), bool))
    lost = np.where(grid.x < 0.06, 0.3, 0.9)
    blocks = [np.where(np.random.default_rng(0).random((200, 1, 8, 12)) < lost, np.nan, 1)]
    cells = candidate_cells(2, grid, [Field("u")], blocks, [(0, 0, 0.02, 1)])
    assert len(cells) >= 8
    assert set(cells % 12) <= {3, 4, 5}
    with pytest.raises(InputError, match=r"30,10,90,60 covers no cell.* metres.* to 0\.115"):
        candidate_cells(2, grid, [Field("u")], blocks, [(30, 10, 90, 60)])
