from datetime import datetime

import msgpack
import pytest
from msgspec.structs import replace

from tests.protocol import toy
from tests.protocol.simulation import CLIENT_CLOCK, Peer, World
from vrflow.fields import Field
from vrflow.protocol.sending.time_words import time_words
from vrflow.protocol.sending.wording import (
    END_OF_RECORDING,
    RECOMPUTED,
    REPLAY,
    SEEKING,
    SourceState,
    Wording,
)
from vrflow.protocol.updates import Clock, Condition, Status

ERROR = "Error < 0.011 m/s (90%)"
REPLAYING = SourceState(REPLAY, notes=(RECOMPUTED,))


def words(peer, behind=0.0):
    return [condition.word for condition in peer.receiver.conditions(peer.world.now + CLIENT_CLOCK, behind)]


def statuses(peer):
    frames = [message for message in map(msgpack.unpackb, peer.sent) if isinstance(message, list)]
    return [update for frame in frames for update in frame[3] if update["type"] == "status"]


@pytest.mark.parametrize(
    ("status", "clock", "source", "expected"),
    [
        ({}, {}, SourceState(), ["Live", ERROR]),
        ({}, {"rate": 0.0213}, SourceState(), ["Live", ERROR, "Time scale 0.021"]),
        ({}, {"paused": True}, REPLAYING, ["Paused", ERROR, "Recomputed"]),
        ({}, {"rate": 120.0}, REPLAYING, ["Replay", ERROR, "2 min a second", "Recomputed"]),
        ({"outside": True}, {}, SourceState(), ["Live", "Outside range", ERROR]),
        ({"health": b"\3\1\1"}, {}, SourceState(), ["Live", "Channels left out: 2 dead, 1 spiking", ERROR]),
        ({"stale": True, "health": b"\1\1\1"}, {}, SourceState(), ["Stale"]),
        ({"stale": True}, {"paused": True}, SourceState(), ["Paused", "Stale"]),
        ({"stale": True, "health": b"\1\1\1"}, {}, SourceState(REPLAY, SEEKING), ["Seeking"]),
        ({"stale": True}, {}, SourceState(REPLAY, END_OF_RECORDING), ["End of recording"]),
    ],
)
def test_a_client_is_told_what_the_server_knows(status, clock, source, expected):
    world = World(interval=None)
    peer, broadcast = Peer(world), world.broadcast
    broadcast.publish_knots("flow", toy.LEADS, toy.coefficients_at(toy.LEADS), 0.0112 + 0 * toy.LEADS)
    broadcast.publish(Status(stream="flow", **status))
    broadcast.publish(Clock(wall=0.0, scene=0.0, **clock))
    broadcast.set_source_state(source)
    world.run(0.1)
    assert words(peer) == expected


@pytest.mark.parametrize(
    ("unexplained", "validated", "levels"),
    [
        (0.04, 1.3, {"Live": "good"}),
        (0.3, None, {"Live": "good", "30% unexplained": "info"}),
        (0.69, None, {"Live": "warning", "69% unexplained": "warning"}),
        (None, 1.2, {"Live": "warning", "Error beyond validation": "error"}),
    ],
)
def test_live_is_green_only_for_a_picture_that_validation_vouches_for(unexplained, validated, levels):
    wording, stream = Wording(), toy.make_scene().streams[0]
    wording.set_error(1.234, 0.0)
    stream = replace(stream, unexplained=unexplained, validated_error=validated)
    said = wording.conditions(stream, Status(stream="flow"), Clock(wall=0, scene=0), True)
    assert {each.word: each.level for each in said} == levels | {"Error < 1.2 m/s (90%)": "info"}


@pytest.mark.parametrize(("level", "live"), [("info", "good"), ("warning", "warning"), ("error", "warning")])
def test_live_is_not_green_while_the_source_doubts_its_readings(level, live):
    wording, stream = Wording(), toy.make_scene().streams[0]
    wording.source = SourceState(notes=(Condition("Timing unsure", level),))
    assert wording.conditions(stream, Status(stream="flow"), Clock(wall=0, scene=0), True)[0].level == live


def test_the_error_has_the_units_of_the_velocity_or_else_of_the_first_field():
    wording, stream = Wording(), toy.make_scene().streams[0]
    wording.set_error(1.234, 0.0)
    for fields, amount in (
        ([toy.HEAT, *toy.FIELDS], "1.2 m/s"),
        ([toy.HEAT], "1.2 K"),
        ([Field("c")], "1.2"),
    ):
        said = wording.conditions(
            replace(stream, fields=fields), Status(stream="flow"), Clock(wall=0, scene=0), True
        )
        assert said[-1].word == f"Error < {amount} (90%)"


def test_a_status_is_sent_once_a_second_while_the_error_and_the_rate_change_every_tick():
    world = World(interval=None)
    peer, broadcast = Peer(world), world.broadcast

    def tick():
        error = (0.01 * (1 + world.now) * (1 + 0.2 * (world.tick % 2))) + 0 * toy.LEADS
        broadcast.publish(Clock(wall=world.now, scene=0.0, rate=0.0205 + 0.0002 * (-1) ** world.tick))
        broadcast.publish_knots("flow", toy.LEADS, toy.coefficients_at(toy.LEADS), error)
        broadcast.publish(Status(stream="flow"))

    world.run(4.5, tick)
    sent = statuses(peer)
    assert len(sent) == len({status["conditions"][1]["word"] for status in sent}) == 5


def test_a_client_words_its_own_link():
    world = World(time_scale=1.0, interval=None)
    peer = Peer(world)
    world.run(0.1)
    assert words(peer) == ["Waiting for data"]
    toy.publish_forecast(world.broadcast, 0.0)
    world.run(0.1)
    assert words(peer, 0.02)[0] == "Live" and words(peer, 0.183) == [
        *words(peer, 0.02),
        "Playing 180 ms behind",
    ]
    peer.reading = False
    world.run(1.1)
    assert words(peer) == ["Stale"]
    peer.receiver.open(world.now + CLIENT_CLOCK)
    assert words(peer) == ["Disconnected"]


@pytest.mark.parametrize(
    ("t", "speed", "spacing", "origin", "words"),
    [
        (15.7004, 0.0, 1e-3, None, "At 15.700 s"),
        (0.31268, 0.0, 5e-4, None, "At 0.3127 s"),
        (1234.56, 1.0, 1e-3, None, "At 1,235 s"),
        (280 * 86_400.0, 1e6, 86_400, None, "At 280 days"),
        (-1e-9, 0.02, 1e-3, None, "At 0.00 s"),
        (1709288100.25, 0.0, 0.01, None, "2024-03-01 10:15:00.25 UTC"),
        (59.9996, 0.0, 1e-3, datetime(2024, 3, 1, 10, 15), "2024-03-01 10:16:00.000"),
        (3 * 86_400.0, 1e6, 86_400, datetime(1993, 2, 27), "1993-03-02"),
        (5400.0, 0.0, 1800, datetime(1993, 2, 27), "1993-02-27 01:30"),
    ],
)
def test_a_time_has_the_digits_that_can_be_read_and_a_date_if_the_data_has_one(
    t, speed, spacing, origin, words
):
    assert time_words(t, speed, spacing, origin) == words
