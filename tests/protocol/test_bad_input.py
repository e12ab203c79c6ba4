"""Seeded fuzzing of both ends: any input is taken or refused with a ProtocolError, in bounded memory."""

import contextlib
import random
import tracemalloc
from pathlib import Path

import msgpack
import pytest

from tests.protocol.simulation import Peer, World
from vrflow.codec.texture import decode_textures
from vrflow.errors import ProtocolError
from vrflow.protocol import messages
from vrflow.protocol.receiving.receiver import Receiver
from vrflow.protocol.wire import MAX_UPSTREAM_BYTES, VersionMismatch, decode_upstream, encode

pytestmark = pytest.mark.filterwarnings("error")

GOLDEN = Path(__file__).parents[1] / "golden"
ODD_VALUES = [None, True, -1, 0, 1, 2**31, 2**64 - 1, 1e30, -1e30, 1e-320, 1e300, float("nan"), "", "flow"]
ODD_VALUES += [b"", b"\xff" * 8, [], [[]], {}]
UPSTREAM = [
    messages.Hello(protocol=2, role="trainee", name="n"),
    messages.Ack(1),
    messages.Ping(t=1.0),
    messages.Fetch(hash="0" * 64, offset=0),
    messages.Subscribe(stream="truth"),
    messages.Set(control="inflow", value=1.0),
    messages.Pose(tool="wand", wall=0.0, position=(0, 0, 0), direction=(1, 0, 0), trigger=0.0),
    messages.Reading(t=1.0, values={"p2": 1.0}),
    messages.Readings(channels=["p2", "p1_u"], t=bytes(16), values=bytes(16)),
]


def golden(folder):
    return [msgpack.unpackb(path.read_bytes()) for path in sorted((GOLDEN / folder).glob("*.bin"))]


def damaged_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = int(len(data) * chance.random() ** 3)  # mostly in the header
        data[at : at + chance.choice([0, 1, 1, 1, 1, 50])] = chance.randbytes(chance.choice([0, 1, 1, 1]))
    return bytes(data)


def damaged_value(value, chance):
    if isinstance(value, list | dict) and value and chance.random() < 0.95:
        key = chance.choice([*value] if isinstance(value, dict) else [*range(len(value)), -1, -1])
        value[key] = damaged_value(value[key], chance)
        return value
    return damaged_bytes(value, chance) if isinstance(value, bytes) else chance.choice(ODD_VALUES)


def damaged(message, chance):
    if chance.random() < 0.3:
        return damaged_bytes(message, chance)
    return msgpack.packb(damaged_value(msgpack.unpackb(message), chance))


@contextlib.contextmanager
def memory_within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("role", ["instructor", "sensor"])
def test_the_server_survives_damaged_messages(role):
    chance, peer, refused = random.Random(0), Peer(World(), role=role), 0
    peer.world.run(0.1)
    with memory_within(4):
        for _ in range(2500):
            try:
                peer.session.receive(decode_upstream(damaged(encode(chance.choice(UPSTREAM)), chance)), 0.1)
            except ProtocolError:
                refused += 1
    assert 500 < refused < 2400


def test_the_client_survives_damaged_messages():
    chance, refused = random.Random(0), 0
    sessions = [
        [step["message"] for step in case["steps"] if "message" in step] for case in golden("sessions")
    ]
    for _ in range(600):
        session, receiver = list(chance.choice(sessions)), Receiver(messages.Hello(protocol=2))
        at = chance.randrange(min(len(session), 4))
        session[at] = damaged(session[at], chance)
        try:
            for message in session[: at + 2]:
                receiver.receive(message, 0.0)
            for state in receiver.state.streams.values() if receiver.state.clock else ():
                state.timeline.play(receiver.state.clock, 100.0, False)
        except ProtocolError:
            refused += 1
    assert 150 < refused < 580


def test_the_texture_decoder_survives_damaged_blobs():
    chance, blobs, refused = random.Random(0), [case["blob"] for case in golden("textures")], 0
    with memory_within(64):
        for _ in range(1000):
            try:
                decode_textures(damaged_bytes(chance.choice(blobs), chance))
            except ProtocolError:
                refused += 1
    assert 500 < refused < 1000


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (bytes(MAX_UPSTREAM_BYTES + 1), "262145 bytes is past the limit of 262144"),
        (b"\x91" * 5000, "limit of 1024 levels"),
        (msgpack.packb([0] * 70_000), r"70000 exceeds max_array_len\(65536\)"),
        (b"\xdc\xff\xff" * 1000 + bytes(65535), "not valid msgpack"),
        (msgpack.packb({"type": "hello", "protocol": 2, "name": "x" * 129}), "128"),
        (msgpack.packb({"type": "line\nbreak" * 500}), r"\A.{1,250}\Z"),
        ("text", "binary"),
    ],
    ids=["size", "nesting", "items", "nested-claims", "name", "long-quote", "text"],
)
def test_a_message_past_a_limit_is_refused_by_name_without_a_large_allocation(data, text):
    with memory_within(2), pytest.raises(ProtocolError, match=text):
        decode_upstream(data)


def test_a_version_mismatch_names_both_versions_whatever_else_has_changed():
    with pytest.raises(VersionMismatch, match="version 7, but this server speaks 2"):
        decode_upstream(msgpack.packb({"type": "hello", "protocol": 7, "role": ["new"]}))
