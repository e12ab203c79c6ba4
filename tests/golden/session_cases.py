"""Recorded conversations between the real server-side state and a client."""

import numpy as np

from tests.protocol import lopsided, toy
from vrflow.codec import knots
from vrflow.codec.residual import resample
from vrflow.protocol import updates
from vrflow.protocol.layers import floats
from vrflow.protocol.messages import Event, Hello, Pong, Subscribe, Welcome
from vrflow.protocol.receiving.receiver import Receiver
from vrflow.protocol.sending.broadcast import Broadcast
from vrflow.protocol.sending.session import Session
from vrflow.protocol.updates import Clock, Status
from vrflow.protocol.wire import decode_upstream, encode, encode_frame

EPOCH = 1e6  # a scene time that a float32 cannot hold


class Recording:
    def __init__(self, plain=False, every_knot=False, broadcast=None):
        hello = Hello(protocol=2, plain=plain, every_knot=every_knot)
        welcome = Welcome(
            instance="i1", client="c1", resume="r1", role="instructor", name="Zo\u00eb", rate=toy.RATE
        )
        self.broadcast, self.receiver = broadcast or toy.make_broadcast(), Receiver(hello)
        self.session = Session(self.broadcast, hello, welcome, 100.0)
        self.steps, self.plain = [], plain
        self.receiver.open(100.0)
        self.deliver(self.session.greeting(), 100.0)
        for basis in () if plain else self.broadcast.bases.values():
            self.steps.append({"do": "basis", "blob": basis.blob})

    def deliver(self, messages, wall):
        for message in messages:
            replies = [decode_upstream(reply) for reply in self.receiver.receive(message, wall)]
            ack = next((reply for reply in replies if hasattr(reply, "tick")), None)
            self.steps.append({"do": "receive", "message": message, "ack": ack and ack.tick})
            if ack:
                self.session.receive(ack, wall + 0.001)

    def frame(self, wall):
        toy.run_jobs(self.broadcast, wall)
        self.deliver(self.session.poll(round(wall * toy.RATE), wall), wall)

    def show(self, stream, wall, fields=None):
        held = self.receiver.state
        state = held.streams[stream]
        if state.stream.basis:
            t, coefficients, *_ = state.timeline.play(held.clock, wall, state.status.stale)
        else:
            t, coefficients = state.texture.t, []
        fields = fields(t) if callable(fields) else fields
        self.steps.append(
            {
                "do": "show",
                "stream": stream,
                "wall": wall,
                "t": t,
                "behind": state.timeline.behind,
                "coefficients": floats(coefficients),
                "shape": None if fields is None else fields.shape,
                "fields": None if fields is None else floats(fields),
                "tolerance": [state.stream.bound * field.range for field in state.stream.fields],
            }
        )

    def conditions(self):
        state = self.receiver.state
        said = state.conditions(state.streams["flow"].timeline.behind)
        self.steps.append({"do": "conditions", "words": [condition.word for condition in said]})

    def columns(self, layer):
        values = self.receiver.state.layers[layer].values
        self.steps.append(
            {"do": "columns", "layer": layer, "columns": {n: floats(v) for n, v in values.items()}}
        )


def slow_motion():
    """Keyframe, deltas, a pause, a stale end and a jump back in time."""
    r = Recording()
    r.broadcast.publish(Clock(wall=100.0, scene=0.5, rate=0.02))
    for reading in range(4):
        r.broadcast.jobs(100 + 0.1 * reading)
        toy.publish_forecast(r.broadcast, 0.5 + 0.002 * reading)
        r.frame(100 + 0.1 * reading)
        r.show("flow", 100 + 0.1 * reading, toy.fields_at)
        r.frame(100.02 + 0.1 * reading)
        r.show("flow", 100.037 + 0.1 * reading, toy.fields_at)
    r.conditions()
    r.show("flow", 101.01)
    r.broadcast.publish(Status(stream="flow", stale=True, outside=True, health=bytes([1, 3, 0])))
    r.frame(101.5)
    r.show("flow", 101.6, toy.fields_at)
    r.conditions()
    r.broadcast.publish(Clock(wall=102.0, scene=0.1003, rate=0.02, paused=True, epoch=1))
    toy.publish_forecast(r.broadcast, 0.1)
    r.frame(102.0)
    r.show("flow", 103.0, toy.fields_at)
    r.conditions()
    return r


def playing_behind():
    """Real time on a link slower than the horizon, with uneven readings and a gap."""
    r = Recording(every_knot=True)
    r.broadcast.publish(Clock(wall=100.0, scene=EPOCH, rate=1.0))
    for t in (0.0, 0.0113, 0.0218, 0.0334, 0.1102, 0.1217):
        toy.publish_forecast(r.broadcast, EPOCH + t)
        r.frame(100 + t)
        if t == 0.1102:
            r.show("flow", 100.115, toy.fields_at)
        r.show("flow", 100.04 + t, toy.fields_at)
        r.show("flow", 100.046 + t)
        r.conditions()
    return r


def lone_knots():
    """Real time: one knot to a frame, with a stall, and then slow motion."""
    r = Recording()
    r.broadcast.publish(Clock(wall=100.0, scene=EPOCH, rate=1.0))
    for t in (0.0, 0.0113, 0.0218, 0.1102, 0.1217):
        toy.publish_forecast(r.broadcast, EPOCH + t)
        r.frame(100 + t)
        for later in (0.002, 0.0093, 0.06)[: 2 + (t == 0.0218)]:
            r.show("flow", 100 + t + later, toy.fields_at)
    r.broadcast.publish(Clock(wall=100.14, scene=EPOCH + 0.125, rate=0.01))
    r.frame(100.14)
    for later in (0.0, 0.03, 0.25):
        r.show("flow", 100.15 + later, toy.fields_at)
    return r


def every_prediction():
    """What the format allows and the server does not yet use: several sums, and a shift past the end."""
    r, previous = Recording(), None
    r.broadcast.publish(Clock(wall=100.0, scene=0.5, rate=0.02))
    r.broadcast.publish(Status(stream="flow"))
    r.frame(100.0)
    for tick, (count, shift, sums) in enumerate(
        [(9, 0, [9, 5, 2]), (6, 7, []), (2, 30, [0, 7]), (1, 0, [3])], 1
    ):
        start, coarse = 0.5 + 0.002 * tick, bytes([0, 3, 1, 0, 15, 0, 2, 0, 0][:count])
        integers = knots.quantise(toy.coefficients_at(start + toy.SPACING * np.arange(count)), 1e-7, coarse)
        coded, previous = knots.encode_knots(integers, coarse, sums, previous, shift), integers
        keys = {"stream": "flow", "start": start, "spacing": toy.SPACING, "error": b"", "step": 1e-7}
        update = updates.Knots(**keys, **coded._asdict())
        r.deliver(
            [encode_frame(9000 + 9 * tick, 100 + 0.1 * tick, False, [encode(update)])], 100 + 0.1 * tick
        )
        r.show("flow", 100.01 + 0.1 * tick, toy.fields_at)
    return r


def residuals():
    """The truth, by subscription: with a residual, then with one on a grid twice as fine."""
    r = Recording()
    r.session.receive(Subscribe(stream="truth"), 100.0)
    r.broadcast.publish(Clock(wall=100.0, scene=0.5, rate=0.02))
    for step, grid in enumerate((toy.GRID, toy.make_grid(26, 44))):
        t, wall = 0.5 + 0.002 * step, 100 + 0.1 * step
        eddy = np.exp(-((grid.x - 0.15) ** 2 + (grid.y[:, None] - 0.09) ** 2) / 0.02**2)
        fields = (resample(toy.fields_at(t), grid.shape) + np.stack([eddy, -0.5 * eddy])) * grid.mask
        times = t + toy.LEADS[:4]
        r.broadcast.publish_knots("truth", times, toy.coefficients_at(times))
        r.broadcast.publish_fields("truth", t, fields, mask=grid.mask)
        r.broadcast.publish(Status(stream="truth"))
        r.frame(wall)
        r.show("truth", wall, fields)
    return r


def plain():
    r = Recording(plain=True)
    r.broadcast.publish(Clock(wall=100.0, scene=0.5, rate=0.02))
    toy.publish_forecast(r.broadcast, 0.5)
    for wall in (100.0, 100.05):
        r.frame(wall)
        r.show("flow", wall, toy.fields_at)
    return r


def volume(plain=False):
    """Knots on a basis in bricks, with each layer of a volume, and then a residual."""
    scene, name = lopsided.make_scene(), lopsided.NAME
    r = Recording(plain, broadcast=Broadcast(scene, [lopsided.BASIS], toy.RATE))
    r.broadcast.publish(Clock(wall=100.0, scene=0.5, rate=0.02))
    r.broadcast.publish(Status(stream=name))

    def coefficients(t):
        return lopsided.STEADY + toy.coefficients_at(t, len(lopsided.STEADY)) / 2

    def fields(t):
        pairs = zip(lopsided.FIELDS, lopsided.BASIS.expand(coefficients(t)), strict=True)
        return np.stack([field.offset + field.scale * values for field, values in pairs])

    r.broadcast.publish_knots(name, 0.5 + toy.LEADS, coefficients(0.5 + toy.LEADS))
    r.frame(100.0)
    r.show(name, 100.03, fields)
    if not plain:
        z, y, x = np.indices(lopsided.GRID.shape)
        exact = fields(0.502) + np.exp(-((x - 5) ** 2 + (y - 9) ** 2 + (z - 2) ** 2) / 4) * lopsided.GRID.mask
        r.broadcast.publish_fields(name, 0.502, exact)
        r.frame(100.1)
        r.show(name, 100.1, exact)
    return r


def plain_volume():
    return volume(plain=True)


def everything():
    r, random = Recording(), np.random.default_rng(2)
    publish = r.broadcast.publish
    publish(Clock(wall=100.0, scene=0.5, rate=0.02))
    toy.publish_forecast(r.broadcast, 0.5)
    heat = 280 + np.arange(54.0).reshape(1, 6, 9) / 4
    r.broadcast.publish_fields("closeup", 0.5, heat, client="c1")
    publish(Status(stream="closeup"), client="c1")
    source = updates.Source(
        client="c2", position=(0, 2, 1), direction=(0, -0.6, -0.8), trigger=1, angle=0.2, speed=8
    )
    publish(updates.Sources(layer="spray", sources=[source], wind=(0.0, 0.0, 1.0)))
    marks = [
        updates.Mark(position=(0, 1, 0), label="p1"),
        updates.Mark(position=(0.2, 1, 0), arrow=(0.1, 0, 0)),
    ]
    publish(updates.Marks(layer="sensors", marks=marks))
    publish(updates.Words(layer="score", text="<i>Zo\u00eb</i>\n42 points"), client="c1")
    curve = updates.Curve(label="u", color="#ff8000", y=floats([0, 1, np.nan, 0.5, -1]))
    publish(updates.Curves(layer="probe", x_range=(0, 0.1), y_range=(-1, 1), curves=[curve]))
    debrief = updates.Document(name="zoe.html", media="text/html", blob=toy.DEBRIEF_BLOB)
    publish(updates.Rows(layer="people", rows=[updates.Row(cells=["Zo\u00eb", "42"], documents=[debrief])]))
    publish(updates.Mounts(layer="motion", mounts=[updates.Mount(name="basket", position=(2, 0, 1))]))
    publish(
        updates.Outdoors(layer="sky", snow=0.3, lamp=updates.Lamp(position=(0, 3, 0), direction=(0, -1, 0)))
    )
    publish(updates.Hidden(layers=["smoke"]))
    publish(updates.Setting(control="inflow", value=4.2))
    publish(updates.Setting(control="spread", value="jet", enabled=False))
    drops = {name: random.uniform(0, 1, 300) for name in ("x", "y", "z", "value")} | {
        "size": np.full(300, 0.02)
    }
    for step, count in enumerate((300, 300, 300, 7, 0)):
        wall = 100 + 0.1 * step
        drops["size"][random.integers(0, 300, 40)] *= 0.5
        drops["y"][step] -= 0.7
        r.broadcast.publish_arrays("drops", wall, {name: (v[:count], 0.001) for name, v in drops.items()})
        r.broadcast.publish_arrays("skin", wall, {"value": (np.array([0.0, 1, 2, 3]) + step / 4, 0.05)})
        r.frame(wall)
        r.columns("drops")
        r.columns("skin")
        if step == 0:
            r.show("flow", wall, toy.fields_at)
            r.show("closeup", wall, heat)
    r.deliver([encode(Pong(t=1.0, wall=100.5)), encode(Event(kind="hint", text="Mind the inlet"))], 100.5)
    r.broadcast.describe(toy.make_scene())
    r.broadcast.publish_arrays("drops", 100.6, {name: (v, 0.001) for name, v in drops.items()})
    r.frame(100.6)
    r.columns("drops")
    r.show("flow", 100.6, toy.fields_at)
    return r


def session_cases():
    planes = slow_motion, playing_behind, lone_knots, every_prediction, residuals, plain, everything
    for record in (*planes, volume, plain_volume):
        yield record.__name__.replace("_", "-"), {"steps": record().steps}
