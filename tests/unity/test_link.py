"""The client on real sockets, against a small server whose flow is known exactly."""

import socket
import ssl
import threading
import time

import msgpack
import numpy as np
import psutil
import pytest
from websockets.sync.server import serve

from tests.client.test_trust import new_certificate
from tests.client.toy_server import ToyServer
from tests.protocol import toy
from tests.server.rig import wait_for
from tests.unity.driver import floats
from tests.unity.relay import Relay
from vrflow.protocol.messages import Event, Refusal
from vrflow.protocol.receiving.clock_sync import ClockSync
from vrflow.protocol.wire import encode


@pytest.fixture
def server():
    with ToyServer() as running:
        yield running


def assert_true_flow(app):
    """It waits, since the first pictures may come before the knots do."""

    def right(_):
        t, fields = app.stream()
        expected = np.where(toy.GRID.mask, toy.fields_at(t), np.nan)
        return np.allclose(fields, expected, rtol=0, atol=0.016, equal_nan=True)

    app.until(right)


@pytest.mark.parametrize("plain", [False, True])
def test_the_flow_is_right_at_the_time_shown_through_fragments(core, server, start, plain):
    with Relay(server.url) as relay:
        app = start(core, relay.url, plain=plain, name="Zo\u00eb \U0001f600", role="viewer")
        first = app.ready()
        app.until(lambda now: now.t > first.t + 0.003)
        assert_true_flow(app)
    assert (server.hellos[0].name, app.now.role) == ("Zo\u00eb \U0001f600", "viewer")
    assert bool(server.fetches) != plain


def test_a_client_that_was_held_up_does_not_go_on_playing_behind(core, start):
    with ToyServer(rate=0.1) as server, Relay(server.url) as relay:
        app = start(core, relay.url)
        app.ready()
        before = app.call("App.Stream", name="flow")["behind"]
        relay.flowing.clear()  # as when its frames wait unread
        time.sleep(0.6)
        app.step()
        assert app.call("App.Stream", name="flow")["behind"] <= before


def test_the_basis_is_fetched_once_unless_its_copy_is_damaged(core, server, start):
    sizes = []
    for damage in (False, True, False):
        with start(core, server.url) as app:
            sizes.append(app.ready().fetched)
            assert_true_flow(app)
        if damage:
            (app.folder / "bases" / toy.BASIS.hash).write_bytes(bytes(len(toy.BASIS.blob)))
    assert sizes == [len(toy.BASIS.blob), 0, len(toy.BASIS.blob)]


def test_a_disk_that_takes_nothing_stops_nothing(mono, server, start, tmp_path):
    (tmp_path / str(mono.process.pid)).touch()
    start(mono, server.url).ready()


def test_a_dropped_link_resumes_and_a_final_refusal_ends_it(core, server, start):
    app = start(core, server.url)
    app.ready()
    server.drop_all(encode(Event(kind="hint", text="Back soon")))
    wait_for(lambda: len(server.hellos) == 2)
    assert (app.ready().restarts, app.now.events) == (0, [["hint", "Back soon"]])
    assert [hello.resume for hello in server.hellos] == ["", "token"]

    server.drop_all(encode(Refusal(reason="replaced", text="another device took over")))
    assert app.reach("Refused").status == "Another device took over."
    time.sleep(0.3)
    assert len(server.hellos) == 2


def test_a_silent_link_turns_stale_and_is_then_replaced(mono, dotnet, server, start):
    with Relay(server.url) as relay:
        apps = [start(runner, relay.url) for runner in (mono, dotnet)]
        for app in apps:
            app.ready()
        relay.flowing.clear()
        for app in apps:
            assert app.until(lambda now: now.state != "Live").velocity is not None
        for app in apps:
            assert app.reach("Reconnecting").status.startswith("Not connected, and trying again. ")
            assert f"{relay.url} has gone silent" in app.now.status or "No answer" in app.now.status
        relay.flowing.set()
        for app in apps:
            app.ready()
            assert_true_flow(app)


def test_pausing_hangs_up_and_stopping_leaves_no_socket(core, server, start):
    app = start(core, server.url)
    app.ready()
    app.call("App.Pause", paused=True)
    app.reach("Paused")
    wait_for(lambda: not server.peers)
    app.call("App.Pause", paused=False)
    app.ready()
    assert server.hellos[-1].resume == "token"
    app.call("App.Stop")
    assert not psutil.Process(core.process.pid).net_connections("tcp")


def test_a_generated_certificate_is_confirmed_once_and_then_pinned(core, start):
    tls, check, _ = new_certificate()
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    with ToyServer("wss", tls=tls) as server:
        with start(core, server.url) as app:
            assert app.reach("NeedsTrust").check == check
            assert not server.hellos
            app.call("App.Trust")
            app.ready()
        with start(core, server.url) as app:
            app.ready()
    tls, check, _ = new_certificate()
    with ToyServer("wss", server.port, tls) as server:
        now = start(core, server.url).reach("NeedsTrust")
        assert ("NOT the certificate" in now.status, now.check, server.hellos) == (True, check, [])


def test_trust_goes_only_to_the_certificate_whose_check_code_was_shown(mono, start):
    with ToyServer("wss", tls=new_certificate()[0]) as server:
        app = start(mono, server.url)
        app.reach("NeedsTrust")
    tls, check, _ = new_certificate()
    with ToyServer("wss", server.port, tls) as server:
        for _ in range(3):  # with no picture between them, as when the app is held up
            app.call("App.Trust")
            time.sleep(0.15)
        app.until(lambda now: now.check == check)
        assert not server.hellos


def test_each_way_of_not_connecting_names_its_cause(core, start):
    with socket.socket() as unused, ToyServer(code="k7m2pq") as plain:
        unused.bind(("127.0.0.1", 0))
        for url, code, state, words in [
            (f"127.0.0.1:{unused.getsockname()[1]}", "", "Reconnecting", "No server runs on this device"),
            (plain.url.replace("ws:", "wss:"), "", "Reconnecting", "type ws://"),
            (plain.url, "wrong", "Refused", "The join code is wrong."),
            (plain.url, "x" * 129, "Refused", "limit of 128"),
            ("", "", "Refused", "Enter the address"),
            (f"{plain.url}/#code=k7m2pq", "", "Live", ""),
        ]:
            with start(core, url, code=code) as app:
                assert words in app.reach(state).status
                assert bool(app.now.cause) == url.startswith("wss:")


@pytest.mark.parametrize(
    ("message", "state", "words"),
    [
        (msgpack.packb({"type": "welcome", "protocol": 1}), "Refused", "version 1, but this client speaks 2"),
        (b"\xc1", "Reconnecting", "broke the protocol"),
        ("text", "Reconnecting", "a message is text"),
        (bytes((16 << 20) + 1), "Reconnecting", "past the limit of 16777216"),
    ],
    ids=["version", "rubbish", "text", "huge"],
)
def test_a_server_that_breaks_the_protocol_is_named_for_it(mono, start, message, state, words):
    with serve(lambda link: (link.send(message), list(link)), "127.0.0.1", 0) as wrong:
        threading.Thread(target=wrong.serve_forever, daemon=True).start()
        with start(mono, f"127.0.0.1:{wrong.socket.getsockname()[1]}") as app:
            assert words in app.reach(state).status


def test_the_clock_is_reckoned_as_the_python_client_does(core):
    chance, clock, events, expected = np.random.default_rng(3), ClockSync(), [], []
    for step in range(600):
        sent, (up, down) = 0.05 * step, chance.uniform(0.02, 0.06, 2)
        wall, now = sent + up + (1000 if step < 500 else 1007), sent + up + down
        events.append([sent if step % 4 == 3 else None, wall, now])
        clock.pong(sent, wall, now) if step % 4 == 3 else clock.frame(wall, now)
        expected.append([clock.offset, clock.round_trip])
    np.testing.assert_allclose(core("Offline.Clock", events=events), expected, rtol=0, atol=1e-9)


def test_steady_pictures_allocate_nothing_on_the_main_thread(mono, server, start):
    app = start(mono, server.url, rig="headset")
    app.ready()
    app.aim((0, 1, 0))
    app.pull(True)
    assert mono("Timing.CountOfAKilobyte") >= 1000
    # The first few may grow a buffer.
    wait_for(lambda: not floats(mono("Timing.Run", senses=app.senses, seconds=0.5)["bytes"]).any())
