"""Recorded inputs through today's model and logic: format 1, --model and `replay_to_end`."""

import dataclasses
import random
import time
from itertools import count, repeat
from pathlib import Path

import numpy as np
import pytest

import vrflow
from tests.recording.samples import stored
from tests.server.game import Game
from tests.server.rig import serving, tiny_scene, wait_for
from tests.server.simulated import GAME_RATE, Simulated, recorded_game
from vrflow.data.scene_file import load_scene, save_scene
from vrflow.errors import SceneError
from vrflow.pipeline.pipeline import Pipeline
from vrflow.recording.entries import Event, Tick
from vrflow.recording.reader import Recording
from vrflow.server.assembly import replay_to_end
from vrflow.server.world import World

ITS_SCENE = Path(__file__).parents[2] / "recording/stored/deicing-0.2.0.vrscene"


def test_the_same_inputs_give_the_same_fields_and_score():
    path, live, _ = recorded_game()
    again = replay_to_end(path, tiny_scene(), Game)
    assert again.logic.score == live.logic.score > 0
    assert again.estimate.t == live.estimate.t
    assert np.array_equal(again.estimate.coefficients, live.estimate.coefficients)


def test_it_names_what_it_lacks():
    with pytest.raises(SceneError, match="is of the scene tiny; give it with --scene"):
        replay_to_end(recorded_game()[0])
    with pytest.raises(SceneError, match="made with the logic Game"):
        replay_to_end(recorded_game()[0], tiny_scene())


def test_a_chosen_model_says_seeking_until_it_gets_there_and_goes_back_at_once():
    path, _, seen = recorded_game()
    with Simulated(source=path, scene=tiny_scene(), logic=Game, model="modal", rate=GAME_RATE) as server:
        client = server.connect()
        client.set("replay.position", 8.0)
        server.tick()
        assert client.words == ["Seeking", "Recomputed"] and 1 not in client.status.health
        client.seek(8.0)
        before = server.ticks
        client.seek(2.0)
        assert server.ticks == before + 1
        assert client.flow()[0] == pytest.approx(seen[2 * GAME_RATE][0][0], abs=1e-4)
        assert client.flow()[1] == pytest.approx(seen[2 * GAME_RATE][0][1], abs=0.01)


def test_format_1_of_the_wake_lesson_shows_its_learners_probe_and_events(tmp_path):
    with Simulated(source=stored("cylinder-0.2.0", tmp_path), rate=30) as server:
        client = server.connect()
        server.until(lambda: client.told)
        assert client.told[0].startswith("The wake has not settled")
        client.seek(2.5)
        assert (client.words[0], client.words[-1], client.status.stale) == ("Paused", "Recomputed", False)
        assert [mark.label for mark in client.state.layers["replay.tools"].marks] == ["Ada: Probe"]
        assert "m/s" in client.state.layers["probe-readout"].text
        assert "today's model and logic" in client.state.layers["replay.results"].text
        assert client.state.settings["inflow"].value == 3.5


@pytest.mark.parametrize("name", ["deicing-0.2.0", "deicing-0.1.0"])
def test_format_1_of_deicing_shows_its_recorded_result_as_the_recorded_one(tmp_path, name):
    path = stored(name, tmp_path)
    (result,) = [e.text for e in Recording(path).inputs() if isinstance(e, Event) and e.kind == "result"]
    with Simulated(source=path, rate=30) as server:
        client = server.connect()
        client.set("replay.speed", 8.0)
        server.until(lambda: "End of recording" in client.words)
        assert [text for text in client.told if "Score" in text] == [f"Recorded result: {result}"]
        assert client.state.layers["replay.results"].text.endswith(result)
        assert (client.state.layers["left-wing"].values["frost"] == 0).any()
        client.seek(0.5)
        assert result not in client.state.layers["replay.results"].text


def test_running_to_the_end_warns_where_the_result_is_not_the_recorded_one(tmp_path, caplog):
    scores = replay_to_end(stored("deicing-0.2.0", tmp_path), ITS_SCENE).logic.scores
    assert [score.split()[1] for score in scores.values()] == ["fail"] * 2
    assert "differs from the recorded result, which was: Fail: ice is left" in caplog.text


def test_format_1_plays_on_after_damage_that_took_a_trainees_arrival(tmp_path):
    whole = bytearray((path := stored("deicing-0.2.0", tmp_path)).read_bytes())
    arrival = whole.index(b"\xa6joined")
    whole[arrival - 20 : arrival + 20] = bytes(40)
    for sector in random.Random(0).sample(range(6, whole.index(b"result") // 512 - 1), 12):
        whole[512 * sector : 512 * (sector + 1)] = bytes(512)
    path.write_bytes(whole)
    with Simulated(source=path, rate=30) as server:
        client = server.connect()
        server.until(lambda: "End of recording" in client.words)
        (people,) = (each for each in client.state.scene.controls if each.id == "replay.person")
        assert {*people.options} >= {"Ada", "Ben"}
    assert len(damage := Recording(path).damage) > 6
    assert all(f"The recording is damaged {each}." in client.told for each in damage if each.end)
    assert client.told[-1].startswith("Recorded result: Fail")


def test_a_grid_model_runs_again_to_the_last_bit_though_it_skipped_readings(tmp_path, monkeypatch):
    def slowly(pipeline):
        time.sleep(next(pauses))
        return infer(pipeline)

    def noting(world, tick):
        apply(world, tick)
        seen.append(world.estimate and (world.estimate.t, world.estimate.coefficients.tobytes()))

    infer, apply, path = Pipeline._infer, World._tick, tmp_path / "grid.mcap"
    scene, pauses, seen = dataclasses.replace(load_scene("cylinder"), settings={}), repeat(0.03), []
    save_scene(scene, file := tmp_path / "plain.vrscene")
    monkeypatch.setattr(Pipeline, "_infer", slowly)
    monkeypatch.setattr(World, "_tick", noting)
    with (
        serving(scene=file, model="flronet-fno", record=path) as running,
        vrflow.SensorSender(running.url) as sender,
    ):
        steps, row = count(), dict.fromkeys(sender.channels, 1.0)
        wait_for(lambda: sender.send(next(steps) * 0.005, row) or len(set(seen)) > 3, every=0.005)
    live, seen, pauses = seen, [], repeat(0.0)
    assert any(isinstance(entry, Tick) and entry.busy for entry in Recording(path).inputs())
    replay_to_end(path, file)
    assert seen == live
    seen, pauses = [], repeat(0.05)
    with serving(scene=file, source=path, model="flronet-fno"):
        wait_for(lambda: len(seen) == len(live))
    assert seen == live
