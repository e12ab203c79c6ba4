"""Peers that are slow, broken or too many. None may harm another."""

import asyncio
import random
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import msgpack
import pytest
from websockets.exceptions import ConnectionClosed

import vrflow
from tests.server.rig import PATIENCE, TRANSPORTS, Raw, first, metrics, serving, wait_for
from vrflow.protocol.sending import send_window
from vrflow.protocol.wire import MAX_UPSTREAM_BYTES
from vrflow.server.clients import peer as peer_module
from vrflow.transport import websocket_server


@pytest.fixture(scope="module")
def running():
    with serving(source="live") as server:
        yield server


@pytest.fixture(params=TRANSPORTS)
def address(request, running):
    """All the while, a sound client must keep its link and its frames."""
    with vrflow.connect(running.url, name="bystander") as bystander:
        yield getattr(running.at, request.param)
        received = bystander.frames_received
        wait_for(lambda: bystander.frames_received > received + 2)
        assert bystander.reconnections == 0
    assert metrics(running.at.page)["vrflow_errors_total"] == 0


def seat(running, welcome):
    return running.server.room.clients.get(welcome["client"])


def test_a_malformed_message_drops_that_peer_alone(running, address):
    for message, words in [
        (b"\xc1", "not valid msgpack"),
        ({"type": "launch"}, "malformed"),
        (b"\x91" * 2000, "past the limit of 1024"),
        (b"\xdd\xff\xff\xff\xff", "not valid msgpack"),
        ([1 << 40], "an ack names tick"),
        ({"type": "hello", "protocol": 2}, "second hello"),
    ]:
        with Raw(address) as peer:
            welcome = peer.hello()
            peer.send(message)
            refusal = peer.until("refusal", ack=False)
            assert (refusal["reason"], refusal["retry"]) == ("protocol", False)
            assert words in refusal["text"]
            wait_for(lambda welcome=welcome: not seat(running, welcome))


def test_a_version_mismatch_names_both(address):
    with Raw(address) as peer:
        refusal = peer.hello(protocol=7)
    assert refusal["reason"] == "version"
    assert "version 7" in refusal["text"] and "speaks 2" in refusal["text"]


@pytest.mark.parametrize("role", ["viewer", "trainee", None])
def test_a_drawing_client_of_version_1_is_told_to_update(address, role):
    with Raw(address) as peer:
        refusal = peer.hello(protocol=1, role=role)
    assert (refusal["reason"], refusal["retry"]) == ("version", False)
    assert refusal["text"].endswith("version 1, but this server speaks 2; update the client")


def test_a_sender_of_version_1_is_welcomed_in_it(address):
    with Raw(address) as peer:
        welcome = peer.hello(protocol=1, role="sensor")
    assert (welcome["type"], welcome["protocol"]) == ("welcome", 1) and welcome["channels"]


def test_an_oversized_message_is_refused_with_its_size_and_the_limit(address):
    with Raw(address) as peer:
        peer.hello(role="sensor")
        try:
            peer.send(bytes(300_000))
            text = peer.until("refusal")["text"]
        except ConnectionClosed as closed:
            text = closed.rcvd.reason
    assert "300000" in text and str(MAX_UPSTREAM_BYTES) in text


def test_too_many_messages_are_refused_with_the_rate_and_the_limit(address, monkeypatch):
    monkeypatch.setattr(peer_module, "MESSAGES_A_SECOND", 5)
    with Raw(address) as peer:
        peer.hello()
        with suppress(ConnectionClosed):
            for _ in range(100):
                peer.send({"type": "ping", "t": 0})
        assert "messages a second are past the limit of 5" in peer.until("refusal", ack=False)["text"]


def test_mutated_messages_get_a_refusal_or_an_answer_and_never_an_error(address):
    rng = random.Random(1)
    messages = [
        {"type": "set", "control": "inflow", "value": 3.0},
        {
            "type": "pose",
            "tool": "wand",
            "wall": 0.0,
            "position": [0, 0, 0],
            "direction": [1, 0, 0],
            "trigger": 1,
        },
        {"type": "reading", "t": 1.0, "values": {"s1_u": 1.0}},
        {"type": "readings", "channels": ["s1_u"], "t": bytes(16), "values": bytes(8)},
        {"type": "fetch", "hash": "0" * 64, "offset": 0},
        {"type": "subscribe", "stream": "flow", "on": False},
    ]
    for _ in range(40):
        mutated = bytearray(msgpack.packb(rng.choice(messages)))
        mutated[rng.randrange(len(mutated))] = rng.randrange(256)
        with Raw(address) as peer:
            peer.hello(role=rng.choice(["sensor", "instructor"]))
            peer.send(bytes(mutated))
            with suppress(ConnectionClosed):
                peer.send({"type": "hello", "protocol": 2})
            assert peer.until("refusal", ack=False)["reason"] == "protocol"


def test_a_slow_reader_finds_no_backlog(running, address):
    with Raw(address) as peer:
        welcome = peer.hello()
        peer.receive()
        for _ in range(8):
            tick = peer.receive()[0]
            wait_for(lambda now=running.server._ticks: running.server._ticks > now + 5)
            peer.send([tick])
        session = seat(running, welcome).session
        assert session.frames_sent <= 8 + 4
        assert session.frames_skipped > 20


def test_a_client_that_stops_reading_is_dropped(running, address, monkeypatch):
    with Raw(address) as peer:
        stalled = seat(running, peer.hello())
        monkeypatch.setattr(stalled.session, "expired", lambda now: stalled.session.window.expired(now + 7.8))
        assert send_window.ACK_TIMEOUT + 1 < 10
        refusal = peer.until("refusal", ack=False)
    assert (refusal["reason"], refusal["retry"]) == ("timeout", True)
    assert stalled.session.frames_sent <= 2


def test_a_client_that_asks_and_never_reads_costs_under_a_megabyte(running, address):
    with Raw(address, **{} if address.startswith("tcp") else {"max_queue": 1}) as peer:
        if peer.zeromq:
            peer.socket.rcvhwm = 1
        welcome = peer.hello()
        fetch = {"type": "fetch", "hash": peer.until("scene")["streams"][0]["basis"]["hash"], "offset": 0}
        link, most = seat(running, welcome).link, 0
        with suppress(ConnectionClosed):
            for _ in range(7000):
                peer.send(fetch)
                most = max(most, link.backlog)
                if not seat(running, welcome):
                    break
        wait_for(lambda: not seat(running, welcome))
    assert most < 1_000_000
    assert metrics(running.at.page)["vrflow_refusals_total[timeout]"] >= 1


def test_a_peer_that_vanishes_gives_up_its_seat(running, address):
    with Raw(address) as peer:
        welcome = peer.hello()
        peer.until("clock")
        peer.send([peer.receive()[0]])
    wait_for(lambda: not seat(running, welcome))


def test_a_resume_token_brings_back_the_same_client_in_the_same_role_only(address):
    with Raw(address) as old, Raw(address) as new, Raw(address) as other, Raw(address) as forger:
        welcome = old.hello(role="trainee", name=" Ana\n\x1b[2J ")
        assert welcome["name"] == "Ana [2J"
        assert new.hello(role="trainee", resume=welcome["resume"])["client"] == welcome["client"]
        assert old.until("refusal", ack=False)["reason"] == "replaced"
        assert other.hello(role="instructor", resume=welcome["resume"])["client"] != welcome["client"]
        assert forger.hello(role="trainee", resume=welcome["client"] + ".é")["client"] != welcome["client"]


def test_a_zeromq_message_of_several_frames_ends_that_link(running):
    with Raw(running.at.zeromq) as peer:
        welcome = peer.hello(role="sensor")
        peer.socket.send_multipart([b"", b"\x90", b"\x90"])
        wait_for(lambda: not seat(running, welcome))
        assert peer.hello(role="sensor")["type"] == "welcome"


def test_websocket_messages_may_come_in_fragments_and_are_never_deflated(running):
    with Raw(running.url, compression="deflate") as peer:
        hello = msgpack.packb({"type": "hello", "protocol": 2})
        peer.socket.send([hello[:5], hello[5:]])
        assert peer.receive()["type"] == "welcome"
        assert "Sec-WebSocket-Extensions" not in peer.socket.response.headers


def test_connections_that_say_nothing_are_ended(running, monkeypatch):
    monkeypatch.setattr(peer_module, "HELLO_SECONDS", 0.1)
    with Raw(running.url) as peer:
        assert "no hello" in peer.until("refusal")["text"]
    monkeypatch.setattr(websocket_server, "OPENING_SECONDS", 0.1)
    monkeypatch.setattr(websocket_server, "MAX_OPENING", 4)
    place = "127.0.0.1", urlsplit(running.url).port
    for silent in [socket.create_connection(place, PATIENCE) for _ in range(10)]:
        with silent, suppress(ConnectionResetError):
            assert silent.recv(1) == b""


def test_the_client_limit_names_itself_and_a_shutdown_says_goodbye(monkeypatch):
    # On the loop that Windows gets, which has no uvloop.
    monkeypatch.setattr("vrflow.server.running.new_event_loop", asyncio.SelectorEventLoop)
    with ExitStack() as peers:
        with serving(source="live", max_clients=2) as running:
            seated = [peers.enter_context(Raw(getattr(running.at, name))) for name in TRANSPORTS]
            assert [peer.hello()["type"] for peer in seated] == ["welcome"] * 2
            refusal = peers.enter_context(Raw(running.url)).hello()
            assert (refusal["reason"], refusal["text"]) == (
                "busy",
                "this would be client 3, past the limit of 2, which the server's --max-clients sets",
            )
        assert [peer.until("refusal", ack=False)["reason"] for peer in seated] == ["shutdown"] * 2


def test_an_idle_server_still_sends_frames_so_that_a_dead_link_shows(running):
    with vrflow.connect(running.url) as stream:
        wait_for(lambda: stream.frames_received > 10)
        assert stream.sample() is None or first(stream, lambda frame: frame.stale)
