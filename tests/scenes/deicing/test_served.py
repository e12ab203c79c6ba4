"""The shipped scene on a real server, with its tunnel."""

import math

import vrflow
from tests.scenes.deicing.bench import ABOVE_THE_WING
from tests.server.rig import Raw, serving, wait_for
from tests.server.simulated import Simulated
from vrflow.scenes.deicing.marking.advice import verdict_line
from vrflow.server.assembly import replay_to_end


def melted(client):
    wing = client.layer("left-wing")
    return int((wing.values["frost"] == 0).sum()) if wing else 0


def test_a_sprayed_wing_reaches_a_late_joiner_and_replays_to_the_same_score(tmp_path, caplog):
    recording = tmp_path / "job.mcap"
    with serving(scene="deicing", scenario="gusty-crosswind", record=recording) as running:
        with vrflow.connect(running.url, role="trainee", name="Ada") as ada:
            wait_for(lambda: ada.pose("nozzle", *ABOVE_THE_WING, 1.0) or melted(ada) > 8, every=0.02)
            assert ada.sample().fields["u"].mean() > 1
            wait_for(lambda: ada.sample("droplet"))
            ada.set("finish")
            wait_for(lambda: any(event.kind == "result" for event in ada.events()))
            wait_for(lambda: "Your score" in ada.layer("status").text)
            with vrflow.connect(running.url, role="instructor") as late:
                wait_for(lambda: melted(late) == melted(ada))
                page = wait_for(lambda: late.layer("debriefs")).rows[1].documents[0]
                assert b"Gusty crosswind" in late.fetch(page.blob)
        live = running.server.service.world.logic.exercise.attempt.result()
    assert live.crew.tally.litres > 0
    with Simulated(source=recording) as replay:
        client = replay.connect()
        replay.until(lambda: client.state.streams["droplet"].integers is not None)
        replay.until(lambda: (panel := client.state.layers.get("status")) and "Your score" in panel.text)
        assert verdict_line(live) in client.told
        assert (client.state.layers["left-wing"].values["frost"] == 0).sum() > 8
        assert b"Gusty crosswind" in client.fetch(client.state.layers["debriefs"].rows[0].documents[0].blob)
    assert replay_to_end(recording).logic.exercise.attempt.result() == live
    assert "differs from" not in caplog.text


def test_absurd_poses_and_control_values_are_refused_and_change_nothing():
    position, direction = ABOVE_THE_WING
    with serving(scene="deicing") as running, Raw(running.url) as peer:
        peer.hello(role="trainee")
        exercise = running.server.service.world.logic.exercise
        weather = exercise.attempt.weather
        peer.send({"type": "ping", "t": 0})
        pose = {"type": "pose", "tool": "nozzle", "wall": peer.until("pong")["wall"], "trigger": 1.0}
        pose |= {"position": position, "direction": direction}
        for message in (
            pose | {"position": (math.nan, 4, 6)},
            pose | {"direction": (0, 0, 0)},
            pose | {"position": (1e9, 4, 6)},
            pose | {"trigger": math.inf},
            {"type": "set", "control": "wind", "value": math.nan},
            {"type": "set", "control": "air_celsius", "value": 500},
            {"type": "set", "control": "scenario", "value": "Lava"},
        ):
            peer.send(message)
            assert peer.until("event")["kind"] == "rejected", message
        assert (exercise.phase, exercise.attempt.weather) == ("ready", weather)
        assert [trainee.nozzle for trainee in exercise.trainees.values()] == [None]
