"""The two ends joined by a simulated link, with time passed in."""

import heapq
import itertools
import random

from tests.protocol import toy
from vrflow.protocol.messages import Hello, Welcome
from vrflow.protocol.receiving.receiver import Receiver
from vrflow.protocol.sending.session import Session
from vrflow.protocol.updates import Clock
from vrflow.protocol.wire import decode_upstream

CLIENT_CLOCK = 5000.0  # how far the clients' clocks are ahead of the server's


class World:
    """A server that ticks, and publishes a forecast of the toy flow every `interval` of scene time."""

    def __init__(self, time_scale=0.02, interval=0.002):
        self.broadcast, self.now, self.tick, self.peers = toy.make_broadcast(), 0.0, 0, []
        self.clock, self.interval, self.reading = Clock(wall=0.0, scene=0.0, rate=time_scale), interval, None
        self.broadcast.publish(self.clock)
        self._queue, self._order = [], itertools.count()

    def at(self, time, action):
        heapq.heappush(self._queue, (time, next(self._order), action))

    def run(self, seconds, each_tick=lambda: None):
        for _ in range(round(seconds * toy.RATE)):
            self.tick += 1
            while self._queue and self._queue[0][0] <= self.tick / toy.RATE:
                self.now, _, action = heapq.heappop(self._queue)
                action()
            self.now = self.tick / toy.RATE
            if self.interval and self.reading != (
                reading := self.clock.scene_time(self.now) // self.interval
            ):
                self.reading = reading
                toy.publish_forecast(self.broadcast, reading * self.interval)
            each_tick()
            toy.run_jobs(self.broadcast, self.now)
            for peer in self.peers:
                peer.down(peer.session.poll(self.tick, self.now))


class Peer:
    """`delay` is one way. `busy` is how long the client spends on each frame before it reads again."""

    def __init__(
        self, world, delay=0.0005, jitter=0.0, stall=0.0, busy=0.0, role="trainee", client="c", **hello
    ):
        self.world, self.delay, self.jitter, self.stall, self.busy = world, delay, jitter, stall, busy
        hello = Hello(protocol=2, **hello)
        channels = [channel.name for channel in toy.CHANNELS]
        welcome = Welcome(
            instance="i", client=client, resume="r", role=role, rate=toy.RATE, channels=channels
        )
        self.receiver, self.session = Receiver(hello), Session(world.broadcast, hello, welcome, world.now)
        self.ages, self.sent, self.requests, self.reading = [], [], [], True
        self._random, self._arrivals, self._free_at = random.Random(1), {"down": 0.0, "up": 0.0}, 0.0
        self.receiver.open(world.now + CLIENT_CLOCK)
        self.down(self.session.greeting())
        world.peers.append(self)

    def down(self, messages):
        for message in messages:
            self.sent.append(message)
            read_at = max(self._arrival("down"), self._free_at)
            self._free_at = read_at + (self.busy if message[0] == 0x94 else 0)
            self.world.at(read_at, lambda message=message: self._read(message))

    def up(self, messages):
        for message in messages:
            self.world.at(self._arrival("up"), lambda message=message: self._serve(message))

    def show(self, stream="flow"):
        """The scene time and coefficients that a picture made now would have."""
        held = self.receiver.state
        wall = self.receiver.wall(self.world.now + CLIENT_CLOCK)
        return held.streams[stream].timeline.play(held.clock, wall, False)[:2]

    def frames_in(self, seconds):
        self.ages.clear()
        self.world.run(seconds)
        return len(self.ages)

    def _arrival(self, way):
        arrival = self.world.now + self.delay + self._random.uniform(-self.jitter, self.jitter)
        if arrival % 3 > 3 - self.stall:
            arrival += 3 - arrival % 3
        self._arrivals[way] = max(arrival, self._arrivals[way])
        return self._arrivals[way]

    def _read(self, message):
        if self.reading:
            frames, now = self.receiver.frames, self.world.now + CLIENT_CLOCK
            self.up(self.receiver.receive(message, now) + self.receiver.poll(now))
            if self.receiver.frames > frames:
                self.ages.append(self.world.now - self.receiver.frame_wall)

    def _serve(self, message):
        replies, request = self.session.receive(decode_upstream(message), self.world.now)
        self.down(replies)
        if request:
            self.requests.append(request)
