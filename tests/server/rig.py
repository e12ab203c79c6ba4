"""A real server for any package's tests, and the least that it takes to talk to one.

with serving() as running:                      # a tiny scene with its tunnel, on a thread
with serving(scene="cylinder", source="live")   # any field of vrflow.server.options.ServeOptions
    running.url, running.at.page, running.at.zeromq, running.at.lan, running.server

vrflow.server.launch.serve_in_subprocess("--scene", tiny_scene()) gives a process that can be killed.
"""

import http.client
import os
import ssl
import time
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import urlsplit

import msgpack
import numpy as np
import zmq
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect
from zmq.utils import z85

from vrflow.data.scene_file import load_scene
from vrflow.fields import Sampler
from vrflow.server.running import serve_in_thread

PATIENCE = 60.0
TRANSPORTS = ["url", "zeromq"]


@cache
def tiny_scene():
    """The path of a 48 x 28 cylinder scene with 8 sensors, hardly trained."""
    from vrflow.solvers.simulate import simulate
    from vrflow.training.train import train

    folder = Path(mkdtemp(dir=os.environ["VRFLOW_HOME"]))
    simulate(Path(__file__).with_name("tiny.toml"), folder / "tiny.h5", jobs=1)
    train(folder / "tiny.h5", folder / "tiny.vrscene")
    return folder / "tiny.vrscene"


@cache
def tiny_readings():
    """Channel names, times (300,) and values (300, channels) from the tiny scene's solver."""
    from vrflow.solvers.tunnel import Tunnel

    scene = load_scene(tiny_scene())
    tunnel, layout = Tunnel(scene.settings["tunnel"]), scene.model().layout
    sample, times, rows = Sampler(tunnel.grid, ["u", "v"], layout), np.arange(300) * 0.002, []
    for t in times:
        tunnel.advance(0.1 + t)
        rows.append(sample(tunnel.snapshot()))
    return [channel.name for channel in layout], times, np.array(rows)


def serving(**options):
    return serve_in_thread(**options | {"scene": options.get("scene") or tiny_scene()})


def wait_for(condition, every=0.01):
    deadline = time.perf_counter() + PATIENCE
    while not (result := condition()):
        assert time.perf_counter() < deadline, f"gave up on the condition at {condition.__code__}"
        time.sleep(every)
    return result


def first(stream, wanted):
    """The first frame of a client's stream that is as wanted."""
    return wait_for(lambda: frame if wanted(frame := next(stream)) else None, every=0)


def unverified_tls():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def get(page, path, **headers):
    """The response, with its content as `body`."""
    address = urlsplit(page)
    if address.scheme == "https":
        link = http.client.HTTPSConnection(address.netloc, timeout=PATIENCE, context=unverified_tls())
    else:
        link = http.client.HTTPConnection(address.netloc, timeout=PATIENCE)
    with closing(link):
        link.request("GET", path, headers=headers)
        response = link.getresponse()
        response.body = response.read()
    return response


def metrics(page):
    """By name, with any label's value in brackets: "vrflow_clients[viewer]"."""
    families = text_string_to_metric_families(get(page, "/metrics").body.decode())
    return {
        sample.name + "".join(f"[{label}]" for label in sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


class Raw:
    """A peer that says and reads only what a test tells it to, over either transport."""

    def __init__(self, address, **options):
        self.zeromq = address.startswith("tcp:")
        if self.zeromq:
            endpoint, _, key = address.partition("?key=")
            self.socket = zmq.Context.instance().socket(zmq.DEALER)
            self.socket.linger, self.socket.rcvtimeo = 0, int(1000 * PATIENCE)
            if key:
                self.socket.curve_publickey, self.socket.curve_secretkey = zmq.curve_keypair()
                self.socket.curve_serverkey = z85.encode(bytes.fromhex(key))
            self.socket.connect(endpoint)
        else:
            tls = unverified_tls() if address.startswith("wss:") else None
            settings = {"ssl": tls, "proxy": None, "max_size": None, "close_timeout": 0.1, "max_queue": None}
            self.socket = connect(address, open_timeout=PATIENCE, **settings | options).__enter__()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, message):
        self.socket.send(message if isinstance(message, bytes) else msgpack.packb(message))

    def receive(self):
        return msgpack.unpackb(self.socket.recv() if self.zeromq else self.socket.recv(PATIENCE))

    def hello(self, **keys):
        """The welcome, or the refusal."""
        self.send({"type": "hello", "protocol": 2} | keys)
        return self.receive()

    def until(self, kind, ack=True):
        """The next message or update of this type."""
        deadline = time.perf_counter() + PATIENCE
        while time.perf_counter() < deadline:
            message = self.receive()
            if isinstance(message, list) and ack:
                self.send([message[0]])
            for item in message[3] if isinstance(message, list) else [message]:
                if item["type"] == kind:
                    return item
        raise AssertionError(f"no {kind} came")
