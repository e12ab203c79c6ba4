"""The default server: the virtual wind tunnel, in its own process."""

import numpy as np
import psutil
import pytest

import vrflow
from tests.server.rig import TRANSPORTS, first, get, metrics, serving, tiny_scene, wait_for
from vrflow.data.scene_file import load_scene
from vrflow.errors import ConnectionFailed, ServerError
from vrflow.server.sources import tunnel_feed
from vrflow.solvers.tunnel import Tunnel


@pytest.fixture(scope="module")
def running():
    with serving() as server:
        yield server


def fresh(stream):
    return first(stream, lambda frame: not frame.stale)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_late_joiner_gets_the_scene_and_a_moving_flow(running, transport):
    with vrflow.connect(getattr(running.at, transport)) as stream:
        before = fresh(stream)
        after = first(stream, lambda frame: frame.t > before.t + 0.01)
        assert stream.scene.title == "Tiny wake"
        assert stream.clock.rate <= 0.05
        assert len(stream.layer("sensors").marks) == 8
    assert after.fields["u"].shape == (28, 48)
    assert after.fields["u"][after.mask].mean() == pytest.approx(3.0, rel=0.2)
    assert np.abs(after.fields["v"] - before.fields["v"]).max() > 0.05


def test_a_thin_client_gets_the_same_flow_as_plain_textures(running):
    with vrflow.connect(running.url) as modal, vrflow.connect(running.url, plain=True, rate=30) as plain:
        start = fresh(modal).t
        frame = first(plain, lambda frame: frame.t > start)
        wait_for(lambda: modal.sample().t > frame.t)
        assert frame.basis is None
        assert np.abs(frame.fields["u"] - modal.sample(t=frame.t).fields["u"]).mean() < 0.2


@pytest.mark.parametrize("name", [None, "wing"], ids=["plane", "volume"])
def test_the_truth_is_the_solvers_field_and_is_made_only_while_watched(name):
    with serving(scene=name, time_scale=name and 0.002) as running:
        feed, scene = running.server.service.source.feed, load_scene(name or tiny_scene())
        with vrflow.connect(running.url) as stream:
            fresh(stream)
            assert not feed.wants_truth
            stream.subscribe("truth")

            def at_its_texture():
                newest = stream.sample("truth")
                frame = newest and newest.texture and stream.sample("truth", t=newest.texture.t)
                return frame and frame.t == frame.texture.t and frame

            truth = wait_for(at_its_texture)
            solver_time = truth.t - feed._shift
        wait_for(lambda: not feed.wants_truth and not feed._truths)
    solver = Tunnel(scene.settings["tunnel"])
    for step in range(round(solver_time / 0.002)):
        solver.advance((step + 1) * 0.002)
    for field, expected in zip(truth.stream.fields, solver.snapshot(), strict=True):
        assert np.abs(truth.fields[field.name] - expected)[truth.mask].max() <= 0.001 * field.range


def test_the_flow_follows_the_inflow_control_which_an_instructor_takes_over():
    with serving(time_scale=0.2) as running, vrflow.connect(running.url, role="trainee") as trainee:
        assert wait_for(lambda: trainee.setting("inflow").value) == 3.0
        trainee.set("inflow", 4.0)
        trainee.subscribe("truth")
        wait_for(lambda: (truth := trainee.sample("truth")) and truth.fields["u"][:, 0].mean() > 3.9)
        with vrflow.connect(running.url, role="instructor", name="Lead") as instructor:
            wait_for(lambda: not trainee.setting("inflow").enabled)
            trainee.set("inflow", 2.0)
            assert "disabled" in wait_for(trainee.events)[0].text
            instructor.set("inflow", 3.5)
            wait_for(lambda: trainee.setting("inflow").value == 3.5)
            people = wait_for(lambda: instructor.layer("server.people"))
            assert [row.cells[1] for row in people.rows] == ["trainee", "instructor"]
            assert people.rows[1].cells[0] == "Lead"
            assert trainee.layer("server.people") is None
        wait_for(lambda: trainee.setting("inflow").enabled)


def test_a_sender_is_told_how_to_start_a_server_that_takes_readings(running):
    with pytest.raises(ConnectionFailed, match="--source live"):
        vrflow.SensorSender(running.url)


def test_the_tunnels_process_loads_no_torch(running):
    process = psutil.Process(running.server.service.source.feed.pid)
    if not hasattr(process, "memory_maps"):
        pytest.skip("this system does not list a process's libraries")
    libraries = " ".join(each.path for each in process.memory_maps())
    assert "numpy" in libraries
    assert "libtorch" not in libraries and "torch_cpu" not in libraries


def test_a_dead_tunnel_turns_frames_stale_and_is_replaced_until_it_keeps_dying(monkeypatch, caplog):
    monkeypatch.setattr(tunnel_feed, "RESTARTS", 1)
    with serving(time_scale=0.2) as running, vrflow.connect(running.url, patience=0) as stream:
        feed = running.server.service.source.feed
        before = fresh(stream)
        psutil.Process(feed.pid).kill()
        wait_for(lambda: feed.restarts)
        stale = first(stream, lambda frame: frame.stale)
        assert get(running.at.page, "/healthz").status == 200
        assert before.t <= stale.t < fresh(stream).t
        assert metrics(running.at.page)["vrflow_tunnel_restarts_total"] == 1
        assert "The wind tunnel failed" in caplog.text
        psutil.Process(feed.pid).kill()
        with pytest.raises(ServerError, match="the wind tunnel keeps failing"):
            running.ended.result(60)


def test_a_wind_that_upsets_the_solver_never_ends_the_server(monkeypatch, caplog):
    monkeypatch.setattr(tunnel_feed, "RESTARTS", 1)
    with serving(time_scale=0.2) as running:
        logic, feed = running.server.service.world.logic, running.server.service.source.feed
        logic.wind = (float("nan"), 0.0)
        wait_for(lambda: feed.restarts > 1 or running.ended.done())
        assert not running.ended.done()
    assert "The wind tunnel failed" in caplog.text


def test_a_hung_tunnel_is_replaced(running, monkeypatch):
    feed = running.server.service.source.feed
    hung = psutil.Process(feed.pid)
    monkeypatch.setattr(tunnel_feed, "_SILENCE", 0.5)
    hung.suspend()
    wait_for(lambda: feed.restarts)
    wait_for(lambda: not hung.is_running())


def test_a_tunnel_that_cannot_keep_up_slows_the_clock_and_says_so(caplog):
    with serving(time_scale=1000) as running, vrflow.connect(running.url) as stream:
        wait_for(lambda: stream.clock and stream.clock.rate < 100)
        fresh(stream)
    assert "cannot keep time scale 1e+03" in caplog.text
