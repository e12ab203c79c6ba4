"""Playing a timeline into a broadcast, at a position and speed of its own."""

from copy import copy

import numpy as np
from msgspec.structs import replace

from vrflow.protocol import layers
from vrflow.protocol import time_controls as ids
from vrflow.protocol.messages import Event, Scene
from vrflow.protocol.people import Person
from vrflow.protocol.sending.broadcast import Broadcast
from vrflow.protocol.sending.time_words import time_words
from vrflow.protocol.sending.wording import END_OF_RECORDING, PAUSED, REPLAY, SEEKING, SourceState
from vrflow.protocol.update_keys import Key
from vrflow.protocol.updates import Condition, Mark, Marks, Setting, Status
from vrflow.scenes.geometry import vector
from vrflow.server.clock import SceneClock
from vrflow.server.playhead import GROUP, Playhead
from vrflow.server.timeline.cursor import Cursor, Held
from vrflow.server.timeline.own_time import time_controls
from vrflow.server.timeline.recorded_flow import RecordedFlow
from vrflow.server.timeline.republisher import Republisher
from vrflow.server.timeline.store import Store

PERSON, TOOLS, EVERYONE = "replay.person", "replay.tools", "(everyone)"
NAMELESS_TOOLS, FILE = "replay.tools.nameless", "replay.file"
_TOOL_SIZE = 0.05  # of its length


class Steering:
    """What acts for all who watch a recording: its playhead, and whose own panels and tools they see."""

    def __init__(self, store: Store, name: str) -> None:
        self.head, self._name = Playhead(store.seconds), name
        self._ids: dict[str, set[str]] = {}  # by name, since one who comes back may have another id
        for person in sorted(store.people, key=lambda person: person.role != "trainee"):
            if person.role in layers.ACTORS:
                self._ids.setdefault(person.name, set()).add(person.id)
        self.chosen = next(iter(self._ids), EVERYONE)

    @property
    def chosen_ids(self) -> set[str]:
        return self._ids.get(self.chosen, set())

    def controls(self) -> list[layers.Control]:
        options, roles = [*self._ids, EVERYONE], self.head.roles
        choice = layers.Choice(id=PERSON, label="Trainee", group=GROUP, roles=roles, options=options)
        # By this a page knows whether a debrief's link is to this recording.
        file = layers.Choice(id=FILE, label="Recording", group=GROUP, roles=roles, options=[self._name])
        return [file, *self.head.controls(), *[choice] * bool(self._ids)]

    def settings(self) -> list[Setting]:
        file = Setting(control=FILE, value=self._name, enabled=False)
        return [file, *self.head.settings(), Setting(control=PERSON, value=self.chosen)]

    def control(self, person: Person, control: str, value: float | str | None) -> None:
        if person.role not in self.head.roles:  # its scene may not yet have told it so
            return
        if control == PERSON:
            self.chosen = str(value)
        else:
            self.head.control(control, value)


class Player:
    """It plays at the steering's playhead, and a branch of it at one of its own."""

    running, paused = REPLAY, PAUSED

    def __init__(self, store: Store, steering: Steering, rate: float) -> None:
        self.status = Status(stream="", stale=True)  # of the main stream
        self._store, self._steering, self._cursor = store, steering, Cursor(store, 0.0)
        self._scene = self._cursor.scene
        bases = [store.basis(each.basis.hash) for each in self._scene.streams if each.basis]
        self._begin(steering.head, SceneClock(1.0, 0.0), Broadcast(self._described(), bases, rate))

    def branch(self, head: Playhead, clock: SceneClock) -> "Player":
        """It starts by seeking, which gives it a cursor of its own."""
        branch = copy(self)
        head.seek(self._position)
        branch._begin(head, clock, self.broadcast.branch())
        return branch

    def _begin(self, head: Playhead, clock: SceneClock, broadcast: Broadcast) -> None:
        self._head, self._clock, self.broadcast = head, clock, broadcast
        self._position, self._seeking = head.position, False
        self._epoch: int | None = None  # the recorded one that its own stands for
        bases = {s.name: self.broadcast.bases[s.basis.hash] for s in self._scene.streams if s.basis}
        self._republisher, self._flow = Republisher(self.broadcast, bases), RecordedFlow(self.broadcast)

    @property
    def t(self) -> float:
        """The scene time at its position."""
        return self._cursor.clock.scene_time(self._position)

    @property
    def recorded_speed(self) -> float:
        return self._cursor.clock.rate

    @property
    def spacing(self) -> float:
        """Of the main stream's knots, or else of the ticks, in scene seconds."""
        return self._flow.spacing or self.recorded_speed / self.broadcast.rate

    def advance(self, wall: float) -> list[Event]:
        """Publish what there is to see at `wall`. Returns the events to send."""
        chosen = self._steering.chosen_ids
        self._seeking |= self._head.advance(wall, hold=self._seeking)
        events = self._move(chosen)
        halted = (
            SEEKING if self._seeking else END_OF_RECORDING if self._position >= self._store.seconds else None
        )
        self._publish_clock(wall, still=bool(halted))
        seen = self._with_settings(self._cursor.seen_by(chosen))
        described = self._cursor.scene is self._scene and self._roles == self._steering.head.roles
        if not described or self._republisher.withdraws(seen):
            self._scene = self._cursor.scene
            self._republisher.restart(self._described())
            self._flow.forget()
        self._republisher.publish(seen, self._position, self._head.speed, wall)
        self._flow.complete(self._cursor, seen, self._position, wall)
        self._publish_status(seen, halted)
        for setting in self._steering.settings():
            self.broadcast.publish_setting(setting)
        self.broadcast.publish(Marks(layer=TOOLS, marks=(tools := self._tools())))
        self.broadcast.publish(Marks(layer=NAMELESS_TOOLS, marks=[replace(tool, label="") for tool in tools]))
        return events

    def _move(self, chosen: set[str]) -> list[Event]:
        target, events = min(self._head.position, self._store.seconds), []
        origin = target if self._seeking else self._position
        for damage in self._store.damage:
            if damage.start <= target and origin < damage.end:
                target = max(target, damage.end)
                events.append(
                    Event(kind="server", text=f"The recording is damaged {damage}.", level="warning")
                )
        if not self._store.has(target):
            self._head.position = origin  # it plays no faster than the store fills
            return []
        if self._seeking:
            self._cursor, self._seeking, self._epoch = Cursor(self._store, target), False, None
        for event in self._cursor.move_to(target):
            if event.to is None or event.to in chosen:
                events.append(Event(kind=event.kind, text=event.text, level=event.level))
        self._head.position = self._position = target
        return events

    def _described(self) -> Scene:
        """The scene's own sliders and choices stay, disabled, to show how they were set."""
        scene, self._roles = self._scene, self._steering.head.roles
        settable = (control for control in scene.controls if type(control) in (layers.Slider, layers.Choice))
        shown = [control for control in settable if control.group not in (GROUP, ids.GROUP)]
        self._unset = {("setting", control.id): Held(Setting(control=control.id)) for control in shown}
        own_time = time_controls(self._steering.head.slider(ids.POSITION, ids.GROUP, layers.WATCHERS))
        return replace(
            scene,
            layers=[
                *scene.layers,
                layers.Markers(id=TOOLS, label="Tools", roles=("instructor",)),
                layers.Markers(id=NAMELESS_TOOLS, label="Tools", roles=("viewer", "trainee")),
            ],
            controls=[*self._steering.controls(), *shown, *own_time],
        )

    def _with_settings(self, seen: dict[Key, Held]) -> dict[Key, Held]:
        """One for each control that stays, and no other."""
        return self._unset | {k: held for k, held in seen.items() if k[0] != "setting" or k in self._unset}

    def _publish_clock(self, wall: float, still: bool) -> None:
        recorded, head = self._cursor.clock, self._head
        t = recorded.scene_time(self._position)
        if recorded.epoch != self._epoch:
            self._epoch = recorded.epoch
            self._clock.restart(wall, t)
            self._republisher.forget_flows()
            self._flow.forget()
        self._clock.follow(wall, t, recorded.rate * head.speed, still or head.paused or recorded.paused)
        self.broadcast.publish(self._clock.update)

    def _publish_status(self, seen: dict[Key, Held], halted: Condition | None) -> None:
        """The sensors' health stays as it was recorded, whatever the replay is doing."""
        notes = list(self._store.notes)
        for stream in self._scene.streams:
            held = seen.get(("status", stream.name))
            status = held.update if held else Status(stream=stream.name, stale=True)
            assert isinstance(status, Status)
            if stream is self._scene.main_stream:
                self.status = replace(status, stale=status.stale or bool(halted))
                halted = halted or (status.conditions[0] if status.stale and status.conditions else None)
            elif stream.optional and status.stale and self.broadcast.watched(stream.name):
                notes.append(Condition(f"No {stream.name} was recorded here"))
        when, speed = "", 0.0 if self._clock.paused else self._clock.rate
        if self._flow.spacing and halted is not SEEKING:
            when = time_words(min(self.t, self._flow.end), speed, self.spacing, self._store.origin)
        self.broadcast.set_source_state(SourceState(self.running, halted, tuple(notes), self.paused, when))
        self.broadcast.publish(self.status)

    def _tools(self) -> list[Mark]:
        """Each is an arrow from the hand to the tip."""
        pointers = {each.id: each for each in self._scene.controls if isinstance(each, layers.Pointer)}
        marks = []
        for pose in self._cursor.poses.values():
            hand, name = pose.hand, pose.person.name
            if self._steering.chosen in (name, EVERYONE) and (tool := pointers.get(hand.tool)):
                arrow = tool.length * np.array(hand.direction)
                marks.append(
                    Mark(
                        position=vector(hand.position - arrow),
                        arrow=vector(arrow),
                        size=_TOOL_SIZE * tool.length,
                        color=tool.color,
                        label=f"{name}: {tool.label or tool.id}",
                    )
                )
        return marks
