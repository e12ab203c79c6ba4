"""A trained volume, from its readings to the Python client, live and from a recording."""

import numpy as np
import pytest

import vrflow
from tests.server.rig import first
from tests.training import waves
from tests.training.test_volumes import AXES, T, flow, mask_of, stacked, write
from vrflow.data.scene_file import load_scene
from vrflow.fields import Grid, Sampler
from vrflow.server.running import serve_in_thread

TIMES = 0.13 * np.arange(40)


def assert_is_the_flow(frame):
    grid, expected = frame.grid, flow(frame.t)
    for axis, given in zip((grid.x, grid.y, grid.z), AXES, strict=True):
        np.testing.assert_allclose(axis, given, atol=1e-6)
    np.testing.assert_array_equal(frame.mask, mask_of())
    for name in "uvw":
        assert frame.fields[name].shape == (9, 11, 18)
        assert np.abs(frame.fields[name] - expected[name][0])[frame.mask].mean() < 0.02


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The last frames of a client of each kind, and the recording."""
    folder = tmp_path_factory.mktemp("volume")
    scene, recording = folder / "s.vrscene", folder / "r.mcap"
    vrflow.train(write(folder / "d.h5", T, flow(T)), scene, sensors=4, config=waves.quick_config(folder))
    layout = load_scene(scene).model().layout
    readings = Sampler(Grid(*AXES[:2], mask_of(), AXES[2]), list("uvw"), layout)(stacked(flow(TIMES)))
    with serve_in_thread(scene=scene, source="live", record=recording) as running:
        with vrflow.SensorSender(running.url) as sender:
            sender.send_many(TIMES, readings)
        frames = []
        for plain in (False, True):
            with vrflow.connect(running.url, plain=plain) as stream:
                frames.append(first(stream, lambda frame: frame.t > 1))
    return frames, recording


def test_clients_with_and_without_the_basis_get_every_axis_and_component(served):
    for frame in served[0]:
        assert frame.stream.velocity == ("u", "v", "w") and frame.stream.channels[0].z is not None
        assert_is_the_flow(frame)


@pytest.mark.parametrize("plain", [False, True])
def test_its_recording_replays(served, plain):
    with serve_in_thread(source=served[1]) as running, vrflow.connect(running.url, plain=plain) as stream:
        assert_is_the_flow(first(stream, lambda frame: frame.t > 1))
