"""With --lan, a basis that a headset could not read is sent lighter, and the stated error says so."""

import numpy as np
import pytest

from tests.server.rig import tiny_readings, tiny_scene
from tests.server.simulated import Simulated
from vrflow.assets import user_folder
from vrflow.codec.basis import decode_basis
from vrflow.data.flow_space import FlowSpace
from vrflow.fields import Grid
from vrflow.scenes import drawn
from vrflow.server import assembly

LIMIT = 40_000  # bytes, which the tiny scene's basis is well over


@pytest.fixture(autouse=True)
def small_headsets(monkeypatch):
    for module in (drawn, assembly):
        monkeypatch.setattr(module, "HEADSET_BYTES", LIMIT)


def seen_by(client, server):
    """The stream, the flows that it can show, and the instant that is shown."""
    state = client.state.streams["flow"]
    stream, shown = state.stream, state.timeline.at(client.state.clock.scene_time(server.wall))
    basis = decode_basis(server.service.broadcast.bases[stream.basis.hash].blob)
    space = FlowSpace(Grid.spanning(stream.extent, basis.mask), stream.fields, (), basis)
    return stream, space, shown


def watch(**options):
    _, t, values = tiny_readings()
    with Simulated(scene=tiny_scene(), source="live", time_scale=0.18, **options) as server:
        client = server.connect("viewer")
        for tick in range(60):
            server.service.intake.take("rig", t[tick : tick + 1], values[tick : tick + 1], server.wall)
            server.tick()
        return seen_by(client, server)


def replay(path, **options):
    with Simulated(source=path, lan=True, **options) as server:
        client = server.connect()
        client.seek(60 / server.rate)
        return seen_by(client, server)


def test_the_stated_error_covers_what_the_lighter_basis_loses(caplog):
    (_, whole, exact), (stream, light, shown) = watch(), watch(lan=True)
    assert light.basis.bytes_read <= LIMIT < whole.basis.bytes_read
    assert stream.nx < len(whole.grid.x) and stream.extent == pytest.approx(whole.grid.extent)
    points = whole.grid.centres(np.flatnonzero(whole.grid.mask)).T
    lost = np.abs(light.probe(*points)(shown.coefficients) - whole.probe(*points)(exact.coefficients)).mean()
    assert lost <= shown.error - exact.error < 1.5 * lost < 0.1
    assert "on 48 x 28 cells" in caplog.text and "Without --lan" in caplog.text


def test_a_basis_that_fits_is_sent_as_it_is(monkeypatch):
    monkeypatch.setattr(drawn, "HEADSET_BYTES", 25e6)
    assert watch(lan=True)[0] == watch()[0]


def test_the_copy_is_made_once_and_again_if_it_is_damaged(caplog):
    caplog.set_level("INFO")
    first = watch(lan=True)[0]
    caplog.clear()
    assert watch(lan=True)[0] == first and "Making" not in caplog.text
    (kept,) = (user_folder("cache") / "lighter").iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert watch(lan=True)[0] == first and "Making" in caplog.text


def test_a_replay_counts_the_loss_once(tmp_path):
    stream, _, live = watch(lan=True, record=tmp_path / "light.mcap")
    again, _, shown = replay(tmp_path / "light.mcap")
    assert again.basis == stream.basis and shown.error == pytest.approx(live.error, rel=0.03)


def test_a_heavy_recording_names_its_size_and_the_way_to_a_light_one(tmp_path, caplog):
    size = watch(record=tmp_path / "whole.mcap")[1].basis.bytes_read
    replay(tmp_path / "whole.mcap")
    assert f"{size / 1e6:.3g} MB" in caplog.text and "--model modal" in caplog.text
    assert replay(tmp_path / "whole.mcap", scene=tiny_scene(), model="modal")[1].basis.bytes_read <= LIMIT
