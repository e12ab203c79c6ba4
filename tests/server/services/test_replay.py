"""A replay shows what was shown."""

import random
import subprocess
import sys

import numpy as np
import pytest
from mcap.reader import make_reader

import vrflow
from tests.server.game import Game
from tests.server.rig import first, serving, tiny_readings, tiny_scene, wait_for
from tests.server.simulated import GAME_RATE, GAME_SECONDS, Simulated, recorded_game
from vrflow.errors import InputError
from vrflow.protocol.messages import Subscribe
from vrflow.recording.entries import Keyframe
from vrflow.recording.reader import Recording
from vrflow.recording.spans import decode_entry
from vrflow.recording.writer import RecordingWriter
from vrflow.server.running import serve_in_thread


@pytest.fixture
def replay():
    with Simulated(source=recorded_game()[0], rate=GAME_RATE) as server:
        yield server


def assert_as_seen(client, tick):
    (t, coefficients), dots = recorded_game()[2][tick]
    assert client.flow()[0] == pytest.approx(t, abs=1e-7)
    assert client.flow()[1] == pytest.approx(coefficients, abs=1e-5)
    assert np.array_equal(client.state.layers["dots"].values["x"], dots)


def test_it_plays_tick_for_tick_what_a_client_saw_and_then_says_that_it_has_ended(replay):
    client = replay.connect()
    client.set("replay.position", 1e-9)  # clear of the rounding in a sum of ticks
    replay.tick(2)
    for tick in range(1, GAME_SECONDS * GAME_RATE):
        assert_as_seen(client, tick)
        assert (client.words[0], client.status.stale) == ("Replay", False)
        replay.tick()
    health = client.status.health
    replay.tick(100)
    assert (client.words[:1], client.status.stale, client.told) == (["End of recording"], True, ["Done"])
    assert client.status.health == health and 1 not in health
    assert "dead" not in [row.cells[2] for row in client.state.layers["server.sensors"].rows]
    assert_as_seen(client, GAME_SECONDS * GAME_RATE)


def test_a_seek_anywhere_shows_that_moment_in_the_next_frame(replay):
    client = replay.connect()
    for tick in random.Random(0).sample(range(1, GAME_SECONDS * GAME_RATE), 40):
        before = replay.ticks
        client.seek(tick / GAME_RATE)
        assert replay.ticks == before + 1
        assert_as_seen(client, tick)
        assert (client.words[0], client.status.stale) == ("Paused", False)
    assert not client.told


def test_the_chosen_trainees_own_panels_and_tools_are_shown_to_all(replay):
    client, viewer = replay.connect(), replay.connect("viewer")

    def shown(name, position):
        client.set("replay.person", name)
        client.seek(position)
        own = viewer.state.layers.get("own")
        return own and own.text, [mark.label for mark in client.state.layers["replay.tools"].marks]

    replay.tick()
    assert client.state.settings["replay.person"].value == "Ana"
    assert shown("Bo", 4) == ("Hello Bo", [])
    assert shown("Bo", 2) == shown("Bo", 8) == (None, [])
    assert shown("(everyone)", 4) == (None, ["Ana: wand"])
    assert shown("Ana", 4) == ("Hello Ana", ["Ana: wand"])
    (mark,) = client.state.layers["replay.tools"].marks
    assert np.add(mark.position, mark.arrow) == pytest.approx((0.12, 0.08, 0.12), abs=0.0011)


def test_a_viewer_of_a_replay_sees_the_tools_but_no_name(replay):
    instructor, viewer = replay.connect(), replay.connect("viewer")
    instructor.seek(4)
    replay.until(lambda: (tools := viewer.state.layers.get("replay.tools.nameless")) and tools.marks)
    assert "Ana" in str(instructor.state.layers["replay.tools"])
    assert "Ana" not in str([viewer.state.scene, viewer.state.layers["replay.tools.nameless"]])
    assert "replay.tools" not in viewer.state.layers


def test_this_runs_documents_can_be_fetched_once_made_by_those_who_see_their_table(replay):
    client, trainee = replay.connect(), replay.connect("trainee")
    client.seek(6)
    (row,) = client.state.layers["debriefs"].rows
    assert float(client.fetch(row.documents[0].blob)) > 0
    assert trainee.fetch(row.documents[0].blob) is None
    client.seek(4)
    assert not client.state.layers["debriefs"].rows


def test_a_recording_tells_nothing_of_the_attempts_of_other_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("VRFLOW_HOME", str(tmp_path))
    recorded_game.__wrapped__()  # played anew, so that its attempt is in that gradebook
    with Simulated(scene=tiny_scene(), source="live", logic=Game, record=tmp_path / "next.mcap") as server:
        instructor = server.connect()
        server.tick(2)
        assert instructor.state.layers["debriefs"].rows
    assert "Ana" not in "".join(
        str(bytes(u))
        for e in Recording(tmp_path / "next.mcap").entries_from(0)
        for _, u in getattr(e, "updates", ())
    )
    with Simulated(source=tmp_path / "next.mcap") as server:
        instructor = server.connect()
        server.tick(3)
        assert not instructor.state.layers["debriefs"].rows


@pytest.mark.parametrize("plain", [False, True])
def test_the_logics_own_fields_are_shown_though_nobody_watched_them(tmp_path, plain):
    with Simulated(scene=tiny_scene(), source="live", logic=Game, record=tmp_path / "a.mcap") as server:
        server.tick(5)
    with Simulated(source=tmp_path / "a.mcap") as server:
        client = server.connect(plain=plain)
        planes = server.until(lambda: client.state.streams["heat"].texture).planes
    assert 273 + 10 * planes.ravel() == pytest.approx(270 + np.arange(12), abs=2 * 0.02)


def test_after_damage_it_says_what_was_lost_and_plays_on_as_recorded(tmp_path):
    whole, rng, losses = recorded_game()[0].read_bytes(), random.Random(3), 0
    for _ in range(12):
        damaged = bytearray(whole)
        for sector in rng.sample(range(len(whole) // 2 // 512, len(whole) // 512), 2):
            damaged[512 * sector : 512 * (sector + 1)] = bytes(512)
        (path := tmp_path / "damaged.mcap").write_bytes(damaged)
        recording = Recording(path)
        with Simulated(source=path, rate=GAME_RATE) as server:
            client = server.connect()
            client.set("replay.speed", 8.0)
            while server.tick() or client.words[:1] != ["End of recording"]:
                assert not client.status.stale and 1 not in client.status.health
            for damage in recording.damage:
                assert any(str(damage) in text for text in client.told)
                losses += damage.end > damage.start
                client.seek((damage.start + damage.end) / 2)
                assert_as_seen(client, max(1, round(damage.end * GAME_RATE)))
    assert losses > 8


def test_one_that_has_lost_both_copies_of_its_basis_is_computed_again(tmp_path, caplog):
    whole, path = bytearray(recorded_game()[0].read_bytes()), tmp_path / "damaged.mcap"
    with Simulated(source=recorded_game()[0]) as server:
        (basis,) = server.service.broadcast.bases.values()
    middle = basis.blob[len(basis.blob) // 2 :][:32]
    assert whole.count(middle) == 2
    path.write_bytes(whole.replace(middle, bytes(32)))
    with Simulated(source=path, scene=tiny_scene(), logic=Game, rate=GAME_RATE) as server:
        (client := server.connect()).seek(1)
        assert "Recomputed" in client.words and "lost its scene or its basis" in caplog.text


def test_a_restart_of_the_senders_clock_plays_as_a_new_epoch(tmp_path):
    _, t, values = tiny_readings()
    with Simulated(scene=tiny_scene(), source="live", time_scale=0.18, record=tmp_path / "a.mcap") as server:
        for row in [*range(100, 160), *range(60)]:
            server.service.intake.take("rig", t[row : row + 1], values[row : row + 1], server.wall)
            server.tick()
    with Simulated(source=tmp_path / "a.mcap") as server:
        client, shown = server.connect(), []
        while server.tick() or client.words[:1] != ["End of recording"]:
            shown.append(client.flow() and client.flow()[0])
    assert shown[50] == pytest.approx(t[150], abs=0.005) and shown[110] == pytest.approx(t[50], abs=0.005)


def test_the_tunnels_controls_show_how_they_were_set_and_its_truth_is_there_while_it_was_watched(tmp_path):
    with serving(record=tmp_path / "a.mcap") as running, vrflow.connect(running.url, role="trainee") as live:
        wait_for(lambda: live.clock and live.wall() > 0.2)
        live.set("inflow", 3.5)
        live.subscribe("truth")
        wait_for(lambda: (truth := live.sample("truth")) and truth.texture and not truth.stale)
        wall = live.wall()
    with Simulated(source=tmp_path / "a.mcap") as server:
        client = server.connect()
        client.say(Subscribe(stream="truth"))
        client.seek(0.05)
        assert "No truth was recorded here" in client.words
        assert (client.state.settings["inflow"].value, client.state.settings["inflow"].enabled) == (
            3.0,
            False,
        )
        client.seek(min(wall, Recording(tmp_path / "a.mcap").seconds))
        server.until(lambda: client.state.streams["truth"].texture)
        assert (client.state.settings["inflow"].value, client.state.settings["inflow"].enabled) == (
            3.5,
            False,
        )


def test_it_is_served_over_a_socket_with_no_scene_file_and_takes_no_live_options():
    path, _, seen = recorded_game()
    with serve_in_thread(source=path) as running:
        with vrflow.connect(running.url, role="trainee") as stream:
            stream.set("replay.state", "paused")
            stream.set("replay.position", 4)
            t, coefficients = seen[4 * GAME_RATE][0]
            frame = first(stream, lambda frame: frame.t == pytest.approx(t, abs=1e-9))
            assert frame.coefficients == pytest.approx(coefficients, abs=1e-5)
        with pytest.raises(vrflow.VrflowError, match="this server reads the recording"):
            vrflow.SensorSender(running.url)
    with pytest.raises(InputError, match="--time-scale does not apply"), serving(source=path, time_scale=2):
        pass


def test_a_malformed_update_under_a_sound_checksum_is_refused_by_name(tmp_path):
    with recorded_game()[0].open("rb") as file:
        messages = make_reader(file).iter_messages(log_time_order=False)
        entries = [decode_entry(message.data) for *_, message in messages]
    next(entry for entry in entries if isinstance(entry, Keyframe)).updates.append((None, {}))
    with (path := tmp_path / "a.mcap").open("wb") as file:
        writer = RecordingWriter(file)
        for entry in entries:
            writer.add(entry)
        writer.finish()
    with pytest.raises(InputError, match="holds a malformed update"):
        Simulated(source=path)


def test_it_loads_no_model():
    script = """import sys
from vrflow.server.running import serve_in_thread
with serve_in_thread(source=sys.argv[1]): pass
sys.exit(str({"torch", "onnxruntime"} & sys.modules.keys() or "") or 0)"""
    subprocess.run([sys.executable, "-c", script, recorded_game()[0]], check=True)
