"""A real service and real clients with no sockets, on simulated time, so that seconds take milliseconds."""

import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from tests.server.game import Game
from tests.server.rig import tiny_readings, tiny_scene
from vrflow.protocol.messages import Bye, Hello, Pose, Set
from vrflow.protocol.receiving.receiver import Receiver
from vrflow.protocol.wire import encode
from vrflow.server.assembly import prepare
from vrflow.server.clients.room import Room
from vrflow.server.metrics import Metrics
from vrflow.server.options import ServeOptions


class Simulated(ExitStack):
    """Takes the fields of `ServeOptions`. Any error in a tick or in the logic is raised."""

    def __init__(self, **options):
        super().__init__()
        self.wall, self.ticks, self.clients = 0.0, 0, []
        options = ServeOptions(**options)
        self.service = prepare(options)(self, self.report)
        self.room = Room(self.service, Metrics(), 100, lambda: self.wall, self.report)
        self.rate = options.rate
        self.service.begin()

    def __exit__(self, *error):
        self.room.close("the end")
        self.service.finish(self.wall)
        super().__exit__(*error)

    def report(self, error):
        raise error

    def connect(self, role="instructor", **hello):
        self.clients.append(Client(self, Hello(protocol=2, role=role, **hello)))
        return self.clients[-1]

    def tick(self, count=1):
        for _ in range(count):
            self.ticks += 1
            self.wall = wall = self.ticks / self.rate
            for event, to in self.service.advance(wall):
                self.room.tell(event, to)
            jobs = self.service.broadcast.jobs(wall)
            jobs += self.room.send_frames(self.ticks, wall)
            if self.ticks % self.rate == 1:
                self.service.review(self.room.members())
            self.service.after_frames(wall)
            for job in jobs:
                job()
            for client in self.clients:
                client.flush()

    def until(self, condition):
        for _ in range(10_000):
            if result := condition():
                return result
            self.tick()
        raise AssertionError(f"gave up on the condition at {condition.__code__}")


class Client:
    address, backlog = "127.0.0.1", 0

    def __init__(self, server, hello):
        self._server, self.receiver, self.closed = server, Receiver(hello), False
        self._peer = server.room.accept(None, self)
        self._unsent = self.receiver.open(server.wall)
        self.flush()

    def send(self, message):
        """From the server: this is its link."""
        if b"\xa7refusal" not in message[:20]:
            self._unsent += self.receiver.receive(message, self._server.wall)

    def close(self):
        self.closed = True

    def flush(self):
        while self._unsent and not self.closed:
            self._peer.receive(self._unsent.pop(0))

    def say(self, message):
        self._unsent.append(encode(message))
        self.flush()

    def set(self, control, value=None):
        self.say(Set(control=control, value=value))

    def pose(self, tool, position, direction=(0.0, 0.0, 1.0), trigger=1.0):
        self.say(
            Pose(tool=tool, wall=self._server.wall, position=position, direction=direction, trigger=trigger)
        )

    def seek(self, position):
        """Pause there."""
        self.set("replay.state", "paused")
        self.set("replay.position", position)
        self._server.tick()
        self._server.until(lambda: "Seeking" not in self.words)

    def fetch(self, blob):
        self._unsent += self.receiver.fetch(blob)
        self.flush()
        return self.receiver.fetched.pop(blob.hash)

    @property
    def state(self):
        return self.receiver.state

    @property
    def status(self):
        return self.state.streams["flow"].status

    @property
    def words(self):
        return [condition.word for condition in self.status.conditions]

    @property
    def told(self):
        return [event.text for event in self.receiver.events]

    def flow(self):
        """The scene time and the coefficients that it shows now."""
        found = self.state.streams["flow"].timeline.at(self.state.clock.scene_time(self._server.wall))
        return found and (found.t, found.coefficients)


GAME_SECONDS, GAME_RATE = 9, 30


@cache
def recorded_game():
    """A recording, the world as it ended, and by tick the flow and the dots that Ana was shown.

    Ana plays from the start, and finishes at 5 s. Bo comes at 3 s, and leaves at 7 s.
    """
    path = Path(mkdtemp(dir=os.environ["VRFLOW_HOME"]), "game.mcap")
    _, t, values = tiny_readings()
    options = {"source": "live", "time_scale": 0.002 * GAME_RATE, "rate": GAME_RATE, "record": path}
    with Simulated(scene=tiny_scene(), logic=Game, **options) as server:
        ana, seen = server.connect("trainee", name="Ana"), {}
        for tick in range(GAME_SECONDS * GAME_RATE):
            server.service.intake.take("rig", t[tick : tick + 1], values[tick : tick + 1], server.wall)
            ana.pose("wand", (0.12, 0.08, tick / 1000))
            if tick == 3 * GAME_RATE:
                bo = server.connect("trainee", name="Bo")
            elif tick == 5 * GAME_RATE:
                ana.set("finish")
            elif tick == 7 * GAME_RATE:
                bo.say(Bye())
            server.tick()
            seen[server.ticks] = ana.flow(), np.copy(ana.state.layers["dots"].values["x"])
    return path, server.service.world, seen
