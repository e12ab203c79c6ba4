"""Putting the state of the world where every client's session takes it from."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from vrflow.errors import SceneError
from vrflow.instruments.names import comes_last
from vrflow.pipeline.estimate import Estimate, Fault, Health
from vrflow.protocol import time_controls as ids
from vrflow.protocol.layers import Layer, Stream
from vrflow.protocol.messages import Event, Scene
from vrflow.protocol.sending.broadcast import Broadcast, describe_stream
from vrflow.protocol.sending.published import Published
from vrflow.protocol.sending.time_words import time_words
from vrflow.protocol.sending.wording import SourceState
from vrflow.protocol.updates import MAX_KNOTS, Clock, Condition, Status
from vrflow.scenes.drawn import Drawn
from vrflow.scenes.logic import FLOW, TRUTH, Shown
from vrflow.scenes.mistakes import warn_of_description, warn_of_shown
from vrflow.server import own_results, roster
from vrflow.server.sources.source import Source
from vrflow.server.timeline import look_back
from vrflow.server.timeline.capture import Sight
from vrflow.server.timeline.history import History, Showing
from vrflow.server.timeline.own_time import publish_settings, time_controls
from vrflow.server.world import World

Outbox = list[tuple[Event, str | None]]  # each with the id of its one recipient, if it has one

_MOST_LOSS = 2.0  # times the usual, for a flow within the range of training

FAILING = Condition("Failing", "error", "The scene has failed on the server, whose log says why.")
ABSURD = Condition(
    "Bad readings", "error", "The readings are far too large for this scene. Check their units and gains."
)


def _subject(shown: Shown) -> object:
    return getattr(shown, "layer", None) or getattr(shown, "stream", None) or getattr(shown, "control", None)


class Presenter:
    """`layers` are the server's own, beside the logic's and the instructor's tables.

    A viewer's own time starts to play at `suited_speed`. For `headsets`, a large basis is sent lighter.
    """

    def __init__(
        self,
        source: Source,
        world: World,
        title: str,
        bound: float,
        rate: float,
        layers: Sequence[Layer] = (),
        suited_speed: float = 1.0,
        headsets: bool = False,
    ) -> None:
        self.stale = True
        self._source, self._world, self._logic, self._space = source, world, world.logic, world.space
        self._title, self._layers = title, [*roster.TABLES, *own_results.LAYERS, *layers]
        for axis in (space := world.space).grid.axes:
            if np.abs(axis - np.linspace(axis[0], axis[-1], len(axis))).max() > 0.25 * np.diff(axis).mean():
                raise SceneError(f"the scene {title} has an uneven grid, and clients draw even ones")
        drawn = Drawn.for_headsets(space, world.pipeline.sensitivity) if headsets else Drawn(space)
        self._streams = self._describe_streams(drawn, bound)
        bases = [drawn.space.basis, *(own.basis for own in self._logic.streams.values() if own.basis)]
        self._described = self._logic.revision, source.controls
        self.broadcast = Broadcast(self._scene(), bases, rate, drawn.loss)
        self._state, self._history = SourceState(), History()
        self.past = look_back.Past(
            self.broadcast, source.clock, world.kept, self._history, self._logic.streams, suited_speed
        )
        publish_settings(self.broadcast, ids.NOW, look_back.POSITION.high, suited_speed)
        # As last published.
        self._clock = Clock(wall=0.0, scene=0.0, epoch=-1)
        self._status: Status | None = None
        self._estimate: Estimate | None = None
        self._fields: object = None
        self._sighted: tuple[float, Published | None] = (
            -math.inf,
            None,
        )  # the last knot in a sight, and its run
        self._checked: set[tuple[type, object]] = set()
        warn_of_description(self._logic)

    def present(self, wall: float) -> Outbox:
        """Publish what this tick changed. Returns the events to send."""
        source, logic = self._source, self._logic
        outbox, logic.outbox = logic.outbox, []
        if (described := (logic.revision, source.controls)) != self._described:
            self._described, before = described, self.broadcast.scene.layers
            self.broadcast.describe(self._scene())
            self._history.forget_layers({each.id for each in before if each not in logic.layers})
        now = self._publish_clock(wall)
        self._publish_state(now)
        self._publish_flow(source.fed_until(wall), now, wall)
        source.publish(self.broadcast, wall)
        events: Outbox = []
        newest: dict[tuple[type, object, str | None], Shown] = {}
        for what, to in outbox:
            if isinstance(what, Event):
                events.append((what, to))
            elif to is None or to in self._world.people:
                newest[type(what), _subject(what), to] = what
        for (kind, subject, to), shown in newest.items():
            if (kind, subject) not in self._checked:
                self._checked.add((kind, subject))
                warn_of_shown(logic, shown)
            self._show(Showing(shown, now, wall), to)
        self.past.follow(wall, self.stale, source.origin)
        return events

    def sight(self, wall: float) -> Sight:
        """What to record. Where clients get one knot to a picture, it has all those since the last sight."""
        feeds, kept = self.broadcast.copy_of_feeds(), self._world.kept
        if ("run", FLOW) in feeds[None]:
            if (after := self._sighted[0]) != kept.end:
                new = kept.latest(after, MAX_KNOTS)
                run = self.broadcast.coded(FLOW, new.t, new.coefficients, new.error, kept.spacing)
                self._sighted = kept.end, run
            assert self._sighted[1] is not None
            feeds[None]["knots", FLOW] = self._sighted[1]
        return Sight(wall, self.broadcast.scene, feeds)

    def forget(self, client: str) -> None:
        self.broadcast.forget(client)
        self._history.own_streams.pop(client, None)

    def present_tables(self, members: Iterable[roster.Member], scores: Mapping[str, object]) -> None:
        self.broadcast.publish(roster.people(members, scores))
        layout, switched_off = self._space.layout, self._logic.switched_off
        self.broadcast.publish(roster.sensors(layout, self.health(), self.faults(), switched_off))

    def present_failure(self) -> None:
        self.stale, self._status = True, None
        self.broadcast.set_source_state(SourceState(halted=FAILING))
        for stream in self._streams:
            self.broadcast.publish(Status(stream=stream.name, stale=True))

    def health(self) -> bytes:
        """A byte for each channel. All count as dead once readings have stopped for no known cause."""
        estimate = self._world.estimate
        if not estimate or (self.stale and not self._state.halted):
            return bytes([Health.DEAD]) * len(self._space.layout)
        health = bytearray(estimate.health)
        for channel in self._logic.switched_off:
            health[channel] = Health.GOOD  # the model misses it, but it has no fault
        return bytes(health)

    def faults(self) -> Mapping[int, Fault]:
        return self._world.estimate.faults if self._world.estimate else {}

    def _describe_streams(self, drawn: Drawn, bound: float) -> list[Stream]:
        space, (unexplained, validated) = drawn.space, self._world.pipeline.rating
        parts = space.fields, space.grid, space.basis
        flow = describe_stream(FLOW, *parts, bound=bound, channels=space.layout)
        validated = validated and validated + _MOST_LOSS * drawn.usual_loss
        streams = [structs.replace(flow, unexplained=unexplained, validated_error=validated)]
        if self._source.knows_truth:
            streams.append(describe_stream(TRUTH, *parts, bound=bound, optional=True))
        for name, own in self._logic.streams.items():
            streams.append(describe_stream(name, own.fields, own.grid, own.basis, bound=bound))
        return streams

    def _scene(self) -> Scene:
        logic = self._logic
        controls = [*logic.controls, *self._source.controls, *time_controls(look_back.POSITION)]
        return Scene(
            title=self._title,
            viewpoint=logic.viewpoint,
            colormaps=logic.colormaps,
            streams=self._streams,
            layers=[*logic.layers, *self._layers],
            controls=sorted(controls, key=lambda control: comes_last(control.id)),
        )

    def _publish_clock(self, wall: float) -> float:
        clock = self._source.clock.update
        if clock is not self._clock:
            if clock.epoch != self._clock.epoch:
                self._estimate = self._fields = None
                self._history.restart(clock.scene_time(wall))
            self._clock = clock
            self.broadcast.publish(clock)
        return clock.scene_time(wall)

    def _publish_state(self, now: float) -> None:
        world, clock, state = self._world, self._source.clock, self._source.state()
        when = ""
        if world.estimate:
            last = float(world.estimate.knot_times[-1])
            speed = 0.0 if clock.paused or (self.stale and now > last) else clock.rate
            when = time_words(min(now, last), speed, world.kept.spacing, self._source.origin)
        self._state = replace(state, halted=ABSURD if world.absurd else state.halted, when=when)
        self.broadcast.set_source_state(self._state)

    def _publish_flow(self, fed_until: float, now: float, wall: float) -> None:
        estimate, stale = self._world.estimate, self._world.stale_at(fed_until)
        if estimate is self._estimate and stale == self.stale and self._status:
            return
        if estimate is not None and estimate is not self._estimate:
            self.broadcast.publish_knots(FLOW, estimate.knot_times, estimate.coefficients, estimate.error)
            if estimate.fields is not None and estimate.fields is not self._fields:
                self.broadcast.publish_fields(FLOW, estimate.t, estimate.fields)
            self._fields = estimate.fields
        self._estimate, self.stale = estimate, stale
        outside = bool(estimate and estimate.outside and not stale)
        status = Status(stream=FLOW, stale=stale, outside=outside, health=self.health())
        if status != self._status:
            self._status = status
            self._show(Showing(status, now, wall), None)

    def _show(self, showing: Showing, to: str | None) -> None:
        showing.publish(self.broadcast, self._logic.streams, to)
        self._history.add(showing, to)
