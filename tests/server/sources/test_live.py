"""Readings from senders and logs."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import vrflow
from tests.server.rig import (
    TRANSPORTS,
    Raw,
    first,
    metrics,
    serving,
    tiny_readings,
    tiny_scene,
    wait_for,
)
from tests.support import free_port
from vrflow.assets import CONFIGS
from vrflow.data.scene_file import load_scene
from vrflow.errors import InputError
from vrflow.pipeline.pipeline import Pipeline

EPOCH = 1_800_000_000.0
HORIZON = 0.02
RATE = 0.05


@pytest.fixture(scope="module")
def running():
    with serving(source="live", time_scale=RATE) as server:
        yield server


def assert_shows(running, frame, rows):
    """The model was given the first `rows`, and the frame is what it made of them.

    A second pipeline's fields could differ, since the live correction depends on when the ticks fell.
    """
    _, t, values = tiny_readings()
    served, plain = running.server.service.world.pipeline, Pipeline(load_scene(tiny_scene()))
    plain.ingest_many(t[:rows], values[:rows])
    np.testing.assert_allclose(served.read_window()[1], plain.read_window()[1], atol=1e-3)
    fields = served.expand(served.coefficients_at(frame.t))
    for field, expected in zip(frame.stream.fields, fields, strict=True):
        assert np.abs(frame.fields[field.name] - expected).max() <= 0.001 * field.range


def stale_at(stream, t):
    return first(stream, lambda frame: frame.stale and abs(frame.t - t) < 1e-5)


@contextmanager
def feeding(step, every=0.002 / RATE):
    stop = threading.Event()

    def feed():
        start = time.perf_counter()
        for row in range(len(tiny_readings()[1])):
            if stop.wait(start + row * every - time.perf_counter()):
                return
            step(row)

    thread = threading.Thread(target=feed)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize(("transport", "origin"), [("url", 0.0), ("zeromq", EPOCH)])
def test_frames_turn_stale_at_the_horizon_and_hold_the_last_forecast(running, transport, origin):
    names, t, values = tiny_readings()
    address = getattr(running.at, transport)
    with vrflow.connect(address) as stream, vrflow.SensorSender(address) as sender:
        sender.send_many(origin + t[:40], values[:40], names)
        frame = stale_at(stream, origin + t[39] + HORIZON)
        assert_shows(running, frame, 40)
        assert set(frame.health.values()) == {"dead"}
        later = first(stream, lambda later: later.tick > frame.tick + 10)
        assert (later.t, later.stale) == (frame.t, True)


def test_irregular_late_repeated_and_missing_readings_and_a_wild_timestamp(running):
    names, t, values = tiny_readings()
    wild = metrics(running.at.page)["vrflow_wild_timestamps_total"]
    with vrflow.connect(running.url) as stream, Raw(running.url) as sender:
        sender.hello(role="sensor")
        for row in [*range(30), 31, 30, 31, 33, 32, *range(34, 40)]:
            for half in (slice(0, 8), slice(8, None)):
                reading = dict(zip(names[half], values[row, half].tolist(), strict=True))
                sender.send({"type": "reading", "t": 50 + t[row], "values": reading})
            if row == 35:
                sender.send(
                    {"type": "reading", "t": 50 + t[row], "values": {names[0]: None, names[1]: np.nan}}
                )
                sender.send({"type": "reading", "t": EPOCH, "values": {names[0]: 99.0}})
        assert_shows(running, stale_at(stream, 50 + t[39] + HORIZON), 40)
    assert metrics(running.at.page)["vrflow_wild_timestamps_total"] == wild + 1


def test_two_senders_with_their_own_clocks_and_channels_make_one_flow(running):
    names, t, values = tiny_readings()
    with (
        vrflow.connect(running.url) as stream,
        vrflow.SensorSender(running.url) as one,
        vrflow.SensorSender(running.at.zeromq) as other,
    ):

        def step(row):
            one.send_many(t[row : row + 1] + 7, values[row : row + 1, :8], names[:8])
            other.send_many(t[row : row + 1] + EPOCH, values[row : row + 1, 8:], names[8:])

        with feeding(step):
            first(stream, lambda frame: not frame.stale and "dead" not in frame.health.values())


def test_bad_readings_are_answered_and_the_sender_stays(running):
    with Raw(running.url) as sender:
        sender.hello(role="sensor")
        sender.send({"type": "reading", "t": 0.0, "values": {"nowhere": 1.0}})
        assert "no channel 'nowhere'" in sender.until("event")["text"]
        sender.send({"type": "reading", "t": np.nan, "values": {tiny_readings()[0][0]: 1.0}})
        assert "finite" in sender.until("event")["text"]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_flood_of_readings_is_taken_in_between_ticks(running, transport, monkeypatch):
    names, _, values = tiny_readings()
    world, ticks = running.server.service.world, set()
    before, reading = world.readings, dict(zip(names, values[0].tolist(), strict=True))
    ingest = world._ingest
    monkeypatch.setattr(world, "_ingest", lambda rows: (ticks.add(running.server._ticks), ingest(rows)))
    with Raw(getattr(running.at, transport)) as sender:
        sender.hello(role="sensor")
        for row in range(4000):
            sender.send({"type": "reading", "t": 100 + row * 1e-5, "values": reading})
        wait_for(lambda: world.readings == before + 4000)
    assert len(ticks) > 2


def test_the_example_sender_needs_only_zeromq_and_outlasts_a_restart():
    example = CONFIGS.parent / "examples" / "zeromq_sender.py"
    assert "import vrflow" not in example.read_text()
    with serving(source="live", zmq_port=free_port()) as running:
        address = running.at.zeromq
        sender = subprocess.Popen([sys.executable, example, address], stdout=subprocess.DEVNULL)
        wait_for(lambda: sender.poll() or running.server.service.world.estimate)
    try:
        with serving(source="live", zmq_port=int(address.rpartition(":")[2])) as running:
            wait_for(lambda: running.server.service.world.estimate)
    finally:
        sender.kill()
        sender.wait()


def log_text(rows):
    names, t, values = tiny_readings()
    lines = [",".join(map(str, [t[row], *values[row].tolist()])) for row in rows]
    return "\n".join([",".join(["t", *names])] * (rows[0] == 0) + lines) + "\n"


def test_a_log_plays_with_pause_and_seek_and_ends_stale(tmp_path):
    (path := tmp_path / "log.csv").write_text(log_text(range(300)))
    with serving(source=path) as running, vrflow.connect(running.url, role="trainee") as stream:
        assert "inflow" not in [control.id for control in stream.scene.controls]
        stream.set("replay.state", "paused")
        stream.set("replay.position", 0.5805 / RATE)
        frame = first(stream, lambda frame: abs(frame.t - 0.5805) < 1e-6)
        assert not frame.stale
        assert_shows(running, frame, 291)
        stream.set("replay.speed", 4)
        stream.set("replay.state", "playing")
        assert_shows(running, frame := stale_at(stream, 0.598 + HORIZON), 300)
        assert "dead" not in frame.health.values()


def test_a_log_that_grows_is_followed_and_a_half_written_row_waits(tmp_path):
    (path := tmp_path / "log.csv").write_text(log_text(range(200)))
    with serving(source=path, time_scale=RATE) as running, vrflow.connect(running.url) as stream:
        more = log_text(range(200, 240))
        with path.open("a") as file:
            print(more[:-12], end="", file=file, flush=True)
            stale_at(stream, 0.476 + HORIZON)
            print(more[-12:], end="", file=file, flush=True)
        assert_shows(running, stale_at(stream, 0.478 + HORIZON), 240)


def test_a_log_with_none_of_the_channels_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("vrflow.server.sources.log_reader._GROWTH_WAIT", 0)
    (path := tmp_path / "log.csv").write_text("t,a,b\n0,1,2\n")
    with pytest.raises(InputError, match="none of the channels"), serving(source=path):
        pass
