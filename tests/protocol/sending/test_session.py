import math

import numpy as np
import pytest
from msgspec.structs import replace

from tests.protocol import lopsided, toy
from tests.protocol.simulation import Peer, World
from vrflow.errors import InputError
from vrflow.protocol import layers
from vrflow.protocol.messages import FrameMessage, Hello, Pose, Reading, Set
from vrflow.protocol.sending.session import cannot_show
from vrflow.protocol.updates import Clock, Hidden, Row, Rows, Setting, Texture, Words
from vrflow.protocol.wire import decode_downstream, encode

POSE = Pose(tool="wand", wall=0.0, position=(0, 1, 0), direction=(0, 0, -1), trigger=1.0)


def test_each_role_gets_only_its_layers_controls_data_and_basis():
    world = World()
    peers = {
        role: Peer(world, role=role, client=role) for role in ("viewer", "trainee", "instructor", "sensor")
    }
    blob = world.broadcast.scene.streams[0].basis
    world.broadcast.publish(Rows(layer="people", rows=[Row(cells=["secret", "1"])]))
    world.broadcast.publish(Words(layer="score", text="all"))
    world.broadcast.publish(Words(layer="score", text="own"), client="trainee")
    world.run(0.1)
    for peer in peers.values():
        peer.up(peer.receiver.fetch(blob))
    world.run(0.1)
    assert [role for role, peer in peers.items() if not peer.receiver.fetched[blob.hash]] == ["sensor"]
    assert [role for role, peer in peers.items() if b"secret" in b"".join(peer.sent)] == ["instructor"]
    assert peers.pop("sensor").receiver.state is None
    states = [peer.receiver.state for peer in peers.values()]
    assert [state.layers["score"].text for state in states] == ["all", "own", "all"]
    assert [len(state.scene.controls) for state in states] == [0, 4, 5]


@pytest.mark.parametrize(
    ("role", "message", "text"),
    [
        ("trainee", Set(control="inflow", value=math.nan), "0.5 to 5.1"),
        ("trainee", Set(control="inflow", value=1e9), "0.5 to 5.1"),
        ("trainee", Set(control="inflow", value="4"), "takes a number"),
        ("trainee", Set(control="spread", value="mist"), "cone, jet"),
        ("trainee", Set(control="answer", value=1.0), "disabled"),
        ("trainee", Set(control="reset"), "role"),
        ("viewer", Set(control="inflow", value=1.0), "role"),
        ("sensor", Set(control="inflow", value=1.0), "role"),
        ("viewer", POSE, "role"),
        ("trainee", replace(POSE, position=(0, math.nan, 0)), "position"),
        ("trainee", replace(POSE, position=(1e308, 1e308, 0)), "position"),
        ("trainee", replace(POSE, direction=(0, 0, 0)), "direction"),
        ("trainee", replace(POSE, trigger=math.nan), "trigger"),
        ("trainee", replace(POSE, wall=1.7e9), "time"),
        ("instructor", Reading(t=0.0, values={"p2": 1.0}), "role sensor"),
        ("sensor", Reading(t=math.inf, values={"p2": 1.0}), "time"),
        ("sensor", Reading(t=0.0, values={"p9": 1.0}), "no channel 'p9'"),
    ],
)
def test_a_wrong_request_is_rejected_once_changes_nothing_and_keeps_the_link(role, message, text):
    peer = Peer(World(), role=role)
    peer.world.broadcast.publish(Setting(control="answer", enabled=False))
    peer.up([encode(message)] * 3)
    peer.world.run(0.1)
    (event,) = peer.receiver.events
    assert (event.kind, peer.requests) == ("rejected", [])
    assert text in event.text


def test_known_channels_are_kept_when_another_is_unknown():
    peer = Peer(World(), role="sensor")
    peer.up([encode(Reading(t=2.0, values={"p9": 1.0, "p1_v": 4, "p2": 1e300}))])
    peer.world.run(0.1)
    np.testing.assert_array_equal(peer.requests[0].values, [[np.nan, 4, np.nan]])
    assert "'p9'" in peer.receiver.events[0].text


def test_a_hundred_thousand_churning_droplets_stay_within_the_budget_and_end_exact():
    world, random = World(), np.random.default_rng(0)
    drops, peer = random.random((5, 100_000), np.float32), Peer(world)

    def churn():
        if world.tick % 9 == 0:
            drops[3:, :60_000] = random.random((2, 60_000), np.float32)
            columns = zip(
                ("x", "y", "z", "size", "value"), drops, (1e-3, 1e-3, 1e-3, 1 / 64, 1 / 32), strict=True
            )
            world.broadcast.publish_arrays("drops", world.now, {name: (v, step) for name, v, step in columns})

    world.run(0.2, churn)
    before = peer.receiver.bytes
    world.run(3, churn)
    assert 100_000 < (peer.receiver.bytes - before) / 3 < 250_000
    late = Peer(world)
    world.run(0.05)
    np.testing.assert_allclose(late.receiver.state.layers["drops"].values["size"], drops[3], atol=1 / 127)
    world.run(1)
    np.testing.assert_array_equal(*(p.receiver.state.layers["drops"].integers for p in (peer, late)))


def test_textures_are_encoded_only_while_someone_wants_them():
    world = World()
    peer, broadcast = Peer(world), world.broadcast
    toy.publish_forecast(broadcast, 0.0, "truth")
    broadcast.publish_fields("truth", 0.0, toy.fields_at(0.0))
    assert not broadcast.jobs(0.0)
    world.run(0.1)
    peer.up(peer.receiver.subscribe("truth", True))
    world.run(0.1)
    assert peer.receiver.state.streams["truth"].texture.t == 0.0
    assert not broadcast.jobs(world.now)
    peer.session.close()
    assert not broadcast.watched("truth")


def test_a_stream_that_was_left_is_stale_until_it_is_joined_again():
    peer = Peer(World())
    for on in (True, False, True):
        peer.up(peer.receiver.subscribe("flow", on))
        peer.world.run(0.05)
        assert peer.receiver.state.streams["flow"].status.stale != on


def test_a_plain_client_is_never_given_the_texture_that_an_earlier_one_left():
    world = World()
    Peer(world, plain=True)
    world.run(0.1)
    world.peers.pop().session.close()
    world.run(1)
    late = Peer(world, plain=True)
    late.down(late.session.poll(world.tick, world.now))
    world.run(0.03)
    frames = [message for message in map(decode_downstream, late.sent) if isinstance(message, FrameMessage)]
    assert min(u.t for frame in frames for u in frame.updates if isinstance(u, Texture)) > 0.02


def test_a_list_that_was_changed_in_place_is_sent_again():
    peer, names = Peer(World()), []
    for name in ("smoke", "drops"):
        names.append(name)
        peer.world.broadcast.publish(Hidden(layers=names))
        peer.world.run(0.05)
    assert peer.receiver.state.hidden == {"smoke", "drops"}


def test_a_failed_texture_job_is_raised_on_the_tick():
    world = World()
    Peer(world)
    world.broadcast.publish_fields("closeup", 0.0, np.full((1, 6, 9), 1e12))
    with pytest.raises(InputError, match="too large"):
        world.run(0.1)


def test_a_jump_in_scene_time_leaves_nothing_of_the_old_epoch():
    peer = Peer(World())
    peer.world.run(1)
    peer.world.interval = None
    peer.world.broadcast.publish(Clock(wall=1.0, scene=0.0, rate=0.02, epoch=1))
    late = Peer(peer.world)
    peer.world.run(0.1)
    assert [p.receiver.state.streams["flow"].timeline.at(0.02) for p in (peer, late)] == [None, None]


@pytest.mark.parametrize(
    ("layer", "text"),
    [
        (layers.Tracers(id="t", stream="wind"), "no stream 'wind'"),
        (layers.Tracers(id="t", stream="closeup"), "no fields"),
        (layers.Particles(id="p", scale=layers.Scale("rainbow")), "colour map 'rainbow'"),
        (layers.Particles(id="p", color="red"), "color"),
        (layers.Markers(id="field"), "'field' is used twice"),
    ],
)
def test_a_scene_that_clients_could_not_draw_is_refused_at_the_server(layer, text):
    scene = toy.make_scene()
    with pytest.raises(InputError, match=text):
        toy.make_broadcast().describe(replace(scene, layers=[*scene.layers, layer]))


def test_a_grid_too_large_for_plain_textures_is_refused_with_its_size():
    scene = lopsided.make_scene()
    large = replace(scene, streams=[replace(lopsided.STREAM, nx=200, ny=128, nz=100)])
    refusal = cannot_show(large, Hello(protocol=2, plain=True))
    assert refusal.reason == "size" and "4 fields on 200 x 128 x 100 cells" in refusal.text
    assert not cannot_show(large, Hello(protocol=2)) and not cannot_show(scene, Hello(protocol=2, plain=True))
