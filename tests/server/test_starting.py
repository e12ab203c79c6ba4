"""Clients that come while the server loads its scene."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

import vrflow
from tests.server.rig import PATIENCE, Raw, get, serving, wait_for
from tests.support import free_port
from vrflow.errors import InputError, ServerError
from vrflow.recording.entries import Joined
from vrflow.recording.reader import Recording
from vrflow.server import assembly
from vrflow.transport import waiting


@contextmanager
def loading(monkeypatch, **options):
    """The addresses of a server that is held in its load, and a function that lets it finish."""
    began, may_finish, build, ports = (
        threading.Event(),
        threading.Event(),
        assembly.build_live,
        {"port": free_port(), "zmq_port": free_port()},
    )

    def slow_build(*arguments):
        began.set()
        may_finish.wait(PATIENCE)
        return build(*arguments)

    def finish():
        may_finish.set()
        return started.result()

    monkeypatch.setattr(assembly, "build_live", slow_build)
    with ExitStack() as cleanup, ThreadPoolExecutor(1) as thread:
        started = thread.submit(cleanup.enter_context, serving(source="live", **ports, **options))
        try:
            assert began.wait(PATIENCE)
            yield [f"ws://127.0.0.1:{ports['port']}", f"tcp://127.0.0.1:{ports['zmq_port']}"], finish
        finally:
            may_finish.set()


def test_it_says_that_it_is_starting_and_the_python_clients_wait(monkeypatch, caplog):
    monkeypatch.setattr(waiting, "HOLD_SECONDS", 0.05)
    with loading(monkeypatch) as (addresses, finish), ThreadPoolExecutor(4) as threads:
        page = addresses[0].replace("ws", "http")
        health = get(page, "/healthz")
        assert (health.status, json.loads(health.body)) == (503, {"status": "starting"})
        assert (get(page, "/").status, get(page, "/", Host="rebound.example").status) == (200, 403)
        for address in addresses:
            with Raw(address) as peer:
                refusal = peer.hello()
            assert (refusal["text"], refusal["retry"]) == ("the server is still starting", True)
        joining = [
            threads.submit(join, at) for at in addresses for join in (vrflow.connect, vrflow.SensorSender)
        ]
        wait_for(lambda: caplog.text.count("which is still starting") == 4)
        finish()
        for client in joining:
            with client.result() as joined:
                assert joined.connected
        assert get(page, "/healthz").status == 200


def test_a_short_wait_needs_no_second_dial_and_is_recorded_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(waiting, "HOLD_SECONDS", PATIENCE)
    held, receive = [], waiting._HeldLink.receive
    monkeypatch.setattr(waiting._HeldLink, "receive", lambda *given: (receive(*given), held.append(given)))
    with loading(monkeypatch, record=tmp_path / "a.mcap") as (addresses, finish), ExitStack() as stack:
        peers = [stack.enter_context(Raw(address)) for address in addresses]
        for number, peer in enumerate(peers):
            peer.send({"type": "hello", "protocol": 2, "name": f"Early {number}"})
            peer.send({"type": "ping", "t": 7.0})
        wait_for(lambda: len(held) == 4)
        finish()
        assert [peer.until("pong")["t"] for peer in peers] == [7.0, 7.0]
    entries = Recording(tmp_path / "a.mcap").inputs()
    assert {e.person.name for e in entries if isinstance(e, Joined)} == {"Early 0", "Early 1"}


class Link(list):
    address, backlog, send = "127.0.0.1", 0, list.append

    def close(self):
        self.append("closed")


async def test_what_is_held_is_bounded(monkeypatch):
    monkeypatch.setattr(waiting, "MAX_HELD_LINKS", 3)
    room, links = waiting.WaitingRoom(), [Link() for _ in range(4)]
    _, wordy, long, _ = (room.accept(link) for link in links)
    for _ in range(waiting.MAX_HELD_MESSAGES + 1):
        wordy.receive(b"")
    long.receive(bytes(waiting.MAX_HELD_BYTES + 1))
    assert [link[-1:] for link in links] == [["closed"]] * 3 + [[]]


def test_a_load_that_fails_frees_the_ports(monkeypatch):
    def fail(*_):
        raise InputError("no such device")

    ports = {"port": free_port(), "zmq_port": free_port()}
    monkeypatch.setattr(assembly, "build_live", fail)
    with pytest.raises(InputError, match="no such device"), serving(**ports):
        pass
    for port in ports.values():
        socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize("option", ["port", "zmq_port"])
def test_a_busy_port_is_named_with_its_option_before_anything_loads(monkeypatch, option):
    monkeypatch.delattr(assembly, "build_live")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        advice = f"port {port} is in use.*choose a --{option.replace('_', '-')}"
        with pytest.raises(ServerError, match=advice), serving(**{option: port}):
            pass
