"""A real server that reads a pseudo-terminal, UDP and a real broker."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from paho.mqtt import publish

import vrflow
from tests.server.rig import first, metrics, serving, tiny_readings, tiny_scene, wait_for
from tests.support import free_port, require
from vrflow.data.scene_file import load_scene
from vrflow.errors import ConnectionFailed, InputError
from vrflow.pipeline.pipeline import Pipeline
from vrflow.server.inputs.inputs import named_ports
from vrflow.server.options import ServeOptions

HOST = "127.0.0.1"
MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


def send(port, data):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.sendto(data, (HOST, port))


def lines(start, rows=20):
    """With no header, and times from `start`."""
    _, t, values = tiny_readings()
    table = np.c_[start + t, values][:rows].tolist()
    return "".join(",".join(map(repr, row)) + "\r\n" for row in table).encode()


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """The serial port and the broker are absent at the start."""
    folder, udp, mqtt = (
        tmp_path_factory.mktemp("ports"),
        free_port(),
        free_port(),
    )
    ports = {
        "serial": [str(folder / "tty")],
        "udp": [str(udp)],
        "mqtt": [f"mqtt://lab:se%40cret@{HOST}:{mqtt}/rig/#"],
    }
    with serving(rate=30, **ports) as running, vrflow.connect(running.url) as stream:
        world = running.server.service.world
        yield SimpleNamespace(folder=folder, udp=udp, mqtt=mqtt, running=running, stream=stream, world=world)


def says(rig, word):
    return word in [condition.word for condition in rig.stream.conditions(rig.stream.sample())]


def assert_taken(rig, put, expected):
    """The pipeline is given these rows, and no others."""
    pipeline, taken = rig.world.pipeline, []
    ingest = pipeline.ingest_many
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "ingest_many", lambda t, values: (ingest(t, values), taken.extend(values)))
        put()
        wait_for(lambda: len(taken) >= len(expected))
    np.testing.assert_array_equal(taken, np.float32(expected))


def test_datagrams_become_the_picture(rig):
    _, t, values = tiny_readings()
    assert_taken(rig, lambda: [send(rig.udp, line) for line in lines(5).splitlines()], values[:20])
    pipeline = Pipeline(load_scene(tiny_scene()))
    pipeline.ingest_many(t[:20], values[:20])
    start = rig.world.pipeline.read_window()[0] - t[19]
    frame = first(rig.stream, lambda frame: frame.stale and abs(frame.t - start - t[19] - 0.02) < 1e-5)
    assert np.abs(frame.fields["u"] - pipeline.fields_at(t[19] + 0.02)[0]).max() < 0.05


@contextmanager
def plugged_in(rig):
    ours, theirs = os.openpty()
    (rig.folder / "tty").symlink_to(os.ttyname(theirs))
    try:
        wait_for(lambda: not says(rig, "Serial input down"))
        yield lambda data: os.write(ours, data)
    finally:
        (rig.folder / "tty").unlink()
        os.close(ours)
        os.close(theirs)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_serial_port_is_taken_up_again_after_it_was_absent_garbled_or_unplugged(rig, caplog):
    names, _, values = tiny_readings()
    rows = b"".join(",".join(map(repr, row[::-1])).encode() + b"\n" for row in values[:3].tolist())
    wait_for(lambda: says(rig, "Serial input down"))
    with plugged_in(rig) as write:
        write(b"\n\xfe\x00\x9a\n")
        wait_for(lambda: says(rig, "Serial input unreadable"))
        write(",".join(names[::-1]).encode() + b"\r")
        assert_taken(rig, lambda: [write(rows[at : at + 50]) for at in range(0, len(rows), 50)], values[:3])
        wait_for(lambda: not says(rig, "Serial input unreadable"))
    wait_for(lambda: says(rig, "Serial input down"))
    with plugged_in(rig) as write:
        assert_taken(rig, lambda: write(b"\n" + rows), values[:3])
    assert "115200 baud" in caplog.text and "unplugged" in caplog.text
    assert metrics(rig.running.at.page)["vrflow_lines_skipped_total"] == 1


@contextmanager
def broker(rig, password):
    passwords, config = rig.folder / "passwords", rig.folder / "mosquitto.conf"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "lab", password], check=True)
    config.write_text(f"listener {rig.mqtt} {HOST}\npassword_file {passwords}\nuser {getpass.getuser()}\n")
    with subprocess.Popen([MOSQUITTO, "-c", config], stderr=subprocess.DEVNULL) as process:
        try:
            login = {"username": "lab", "password": password}
            yield lambda *messages: publish.multiple(list(messages), HOST, rig.mqtt, auth=login)
        finally:
            process.terminate()


def test_a_broker_is_taken_up_again_after_it_was_absent_refused_us_or_went(rig, caplog):
    require(MOSQUITTO, "mosquitto")
    names, _, values = tiny_readings()
    with broker(rig, "another"):
        wait_for(lambda: "Not authorized" in caplog.text)
        assert says(rig, "MQTT input down")
    with broker(rig, "se@cret") as tell:
        wait_for(lambda: not says(rig, "MQTT input down"))
        assert_taken(rig, lambda: tell(("rig/all", lines(9, 3), 1)), values[:3])
    wait_for(lambda: says(rig, "MQTT input down"))
    with broker(rig, "se@cret") as tell:
        wait_for(lambda: not says(rig, "MQTT input down"))
        one = ("rig/" + names[0].replace("_", "/"), "1.5", 1)
        other = ("rig/json", f'{{\n  "{names[1]}": 2.5\n}}', 1)
        expected = np.where(np.eye(2, len(names)), [[1.5], [2.5]], np.nan)
        assert_taken(rig, lambda: tell(one, other), expected)
    assert "cret" not in caplog.text


def test_where_senders_need_a_code_so_does_each_datagram_and_a_busy_port_is_waited_for(caplog):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind((HOST, 0))
        port = other.getsockname()[1]
        with serving(
            lan=True, host=HOST, tls=False, port=free_port(), zmq_port=0, udp=[str(port)]
        ) as running:
            wait_for(lambda: "it is in use" in caplog.text and running.server.service.intake.notes)
            other.close()
            wait_for(lambda: not running.server.service.intake.notes)
            rig, codes = SimpleNamespace(world=running.server.service.world), running.at.lan.codes
            _, wanted, *unwanted = lines(0, 4).splitlines()
            data = [
                unwanted[0],
                f"{codes['sensor']} ".encode() + unwanted[1],
                f"{(code := running.at.lan.udp_code)},".encode() + wanted,
            ]
            assert_taken(rig, lambda: [send(port, each) for each in data], tiny_readings()[2][1:2])
            # Whoever reads it on the network gains no other way in.
            with pytest.raises(ConnectionFailed, match="wrong join code"):
                vrflow.SensorSender(running.at.lan.url, code=code)
    assert (
        "the code for UDP" in caplog.text and code not in caplog.text and codes["sensor"] not in caplog.text
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"udp": ["0.0.0.0:9000"]}, "needs --lan"),
        ({"udp": ["rig"]}, "ADDRESS:PORT"),
        ({"udp": ["9000"], "source": "tunnel"}, "cannot go with"),
        ({"serial": ["COM3@fast"]}, "PORT@BAUD"),
        ({"mqtt": ["mqtt://lab:secret@broker"]}, "TOPIC"),
        ({"mqtt": ["mqtt://broker/rig#"]}, "whole level"),
        ({"columns": "t,a"}, "needs --serial"),
    ],
)
def test_a_port_that_is_named_wrongly_is_refused_before_anything_opens(options, words):
    with pytest.raises(InputError, match=words) as refusal:
        named_ports(ServeOptions(**options))
    assert "secret" not in str(refusal.value)


def test_a_server_loads_no_library_for_ports_that_it_does_not_read():
    program = (
        "import sys, vrflow.server.server as s; s.named_ports(s.ServeOptions(udp=['9000']));"
        "sys.exit(bool({'serial', 'paho'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
