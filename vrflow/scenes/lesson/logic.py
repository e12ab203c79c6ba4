"""A lesson's layers and controls, and who may do what with them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic

import numpy as np
from msgspec.structs import replace

from vrflow.errors import InputError
from vrflow.fields import Floats, positions
from vrflow.gradebook.results import State
from vrflow.protocol import layers
from vrflow.protocol.layers import ACTORS, Panel
from vrflow.protocol.updates import Mark, Marks, Setting, Words
from vrflow.scenes.attempts import Attempts
from vrflow.scenes.flow import ANGLE, INFLOW, FlowScene
from vrflow.scenes.geometry import to_grid, to_world, vector
from vrflow.scenes.lesson import probe
from vrflow.scenes.lesson.answers import AnswerKey, AnyWake
from vrflow.scenes.lesson.exercise import Exercise
from vrflow.scenes.lesson.records import LessonRecord
from vrflow.scenes.lesson.tasks import MARK
from vrflow.scenes.logic import DOUBLE_CLICK, Hand, Moment, Person, Setup

PROBE, SWITCH = "probe", "sensor-switch"
HALVE, RESTORE = "halve-sensors", "restore-sensors"
START, SKIP = "start", "skip"
GUIDE, ANSWERS, RESULTS = "guide", "answers", "results"

_INVITATION = "Explore with the smoke wand and the probe, or press Start for {} short tasks."
_REFRESH = 0.1  # wall seconds between a probe's displays
_SWITCH_REACH = 0.03  # of the scene's size
_LEARNERS_KEPT = 1000


@dataclass
class _Learner:
    name: str = ""
    place: Floats | None = None  # of the probe
    refreshed: float = -math.inf
    switching: bool = False  # the switch's trigger is down
    exercise: Exercise | None = None
    key: str = ""  # under which its attempt is kept


class Lesson(FlowScene, Generic[AnyWake]):
    exercise_kind: type[Exercise[AnyWake]]
    record_kind: type[LessonRecord]
    pin_reach = 1.6  # from a right answer to its label, in the body's lengths

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.wake = self.watch()
        self._key = AnswerKey(self.wake)
        self._learners: dict[str, _Learner] = {}
        first_channels = np.unique(self.sensor_of_channel, return_index=True)[1]
        self._sensors = positions(setup.model.layout, setup.model.grid)[first_channels]
        self._on = np.ones(len(self._sensors), bool)
        self._random = np.random.default_rng(0)
        answering = self.answer_controls()
        self._nouns = {control.id: noun for control, noun in answering}
        self._add_layers()
        self._add_controls([control for control, _ in answering])
        for control in (SWITCH, HALVE, RESTORE):
            self.share(control, None)
        self._attempts = Attempts(setup.archive, self.record_kind)
        self.show(self._attempts.table(RESULTS))

    def watch(self) -> AnyWake:
        """Raises a `SceneError` if the scene does not suit the lesson."""
        raise NotImplementedError

    def answer_controls(self) -> list[tuple[layers.Control, str]]:
        """Those beside `MARK`, each with what it gives: "a frequency"."""
        raise NotImplementedError

    def join(self, person: Person) -> None:
        super().join(person)
        if person.role in ACTORS:
            # Of two who were merged, the one who answered last carries on.
            known = [
                (who, self._learners.pop(who))
                for who in (person.id, *person.formerly)
                if who in self._learners
            ]
            known.sort(key=lambda pair: pair[1].exercise.answered if pair[1].exercise and pair[1].key else 0)
            learner = self._learners[person.id] = known.pop()[1] if known else _Learner()
            for who, other in known:
                self._keep_unfinished(who, other)
            learner.name = person.name
            if learner.exercise:
                self.scores[person.id] = learner.exercise.score
            self._show_exercise(person.id, learner.exercise)

    def leave(self, person: Person) -> None:
        super().leave(person)
        if len(self._learners) > _LEARNERS_KEPT:
            longest_gone = next((who for who in self._learners if who not in self.people), "")
            self._keep_unfinished(longest_gone, self._learners.pop(longest_gone, _Learner()))
            self.scores.pop(longest_gone, None)

    def question(self, person: Person, control: str, value: float | str | None) -> str:
        exercise = self._learners[person.id].exercise if person.id in self._learners else None
        if not (exercise and exercise.task and exercise.results):
            return ""
        if control == SKIP and self._key.utc - exercise.answered < DOUBLE_CLICK:
            return "That would skip the next task too. Press Skip again if you mean to."
        return "That ends your attempt, unfinished. Press Start again to confirm." if control == START else ""

    def control(self, person: Person, control: str, value: float | str | None) -> None:
        if control in (START, MARK, SKIP, *self._nouns):
            self._answer(person, control, value)
        elif control == HALVE:
            working = np.flatnonzero(self._on)
            self._switch(self._random.choice(working, len(working) // 2, replace=False), on=False)
        elif control == RESTORE:
            self._switch(np.flatnonzero(~self._on), on=True)
        else:
            super().control(person, control, value)

    def pose(self, person: Person, hand: Hand) -> None:
        learner, pressed = self._learners[person.id], hand.trigger > 0.5
        place = to_grid(self.plane, hand.position, self.axes)
        if hand.tool == PROBE and pressed and self.setup.model.grid.holds(place):
            learner.place = place
        elif hand.tool == SWITCH:
            if pressed and not learner.switching:
                self._flip_sensor(person, place)
            learner.switching = pressed

    def tick(self, moment: Moment) -> None:
        super().tick(moment)
        flow = None if moment.stale else moment.flow
        self.wake.follow(flow)
        wind, turn = (
            each if isinstance(each, float) else None for each in map(self.shared.get, (INFLOW, ANGLE))
        )
        self._key.follow(moment.utc, wind, turn, not self.switched_off, wanted=bool(self._learners))
        for who in self.people:
            learner = self._learners.get(who)
            if learner and learner.place is not None and abs(moment.utc - learner.refreshed) >= _REFRESH:
                learner.refreshed = moment.utc
                for display in probe.probe_displays(learner.place, flow, self.wake, self.plane):
                    self.show(display, to=who)

    def close(self) -> None:
        for who, learner in self._learners.items():
            self._keep_unfinished(who, learner)

    def _answer(self, person: Person, control: str, value: float | str | None) -> None:
        learner = self._learners[who := person.id]
        exercise = learner.exercise
        if control == START:
            self._keep_unfinished(who, learner)
            learner.key = ""
            exercise = learner.exercise = self.exercise_kind(
                self._key, exercise.attempt + 1 if exercise else 1
            )
        elif exercise is None:
            raise InputError("Press Start first.")
        elif control == MARK:
            exercise.mark_place(learner.place)
        elif control == SKIP:
            exercise.skip()
        else:
            exercise.answer(control, float(value or 0), self._nouns[control])
        self.scores[who] = exercise.score
        self._show_exercise(who, exercise)
        if exercise.results:
            self._keep(who, learner, exercise, "open" if exercise.task else "ended")

    def _keep_unfinished(self, who: str, learner: _Learner) -> None:
        if learner.exercise and learner.exercise.task and learner.exercise.results:
            self._keep(who, learner, learner.exercise, "ended")

    def _keep(self, who: str, learner: _Learner, exercise: Exercise, state: State) -> None:
        """It is dated by its last answer."""
        ended, results = datetime.fromtimestamp(int(exercise.answered), UTC), exercise.results
        record = self.record_kind(
            ended, learner.name, [each.points for each in results], [each.remark for each in results]
        )
        learner.key = self._attempts.keep(record, record.page(), [who], learner.key, state)
        self.show(self._attempts.table(RESULTS))

    def _show_exercise(self, who: str, exercise: Exercise | None) -> None:
        task, results = (exercise.task, exercise.results) if exercise else (None, [])
        tasks = self.exercise_kind.TASKS
        text = exercise.text() if exercise else _INVITATION.format(len(tasks))
        self.show(Words(layer=GUIDE, text=text), to=who)
        for control in (MARK, *self._nouns):
            self.show(Setting(control=control, enabled=bool(task and control in task.controls)), to=who)
        self.show(Setting(control=SKIP, enabled=bool(task)), to=who)
        # The pins lean to either side, so that their labels hide neither the centre line nor each other.
        size, marks = self.options.size / 120, []
        for done, result, side in zip(tasks, results, (1, -1, -1, 1), strict=False):
            if result.place is not None:
                aside = result.place + np.eye(self.axes)[1] * side * self.pin_reach * self.wake.length
                head = to_world(self.plane, aside, 0.02 * self.options.size)
                arrow = vector(to_world(self.plane, result.place) - head)
                marks.append(
                    Mark(position=vector(head), size=size, color="#ff4f9a", label=done.title, arrow=arrow)
                )
        self.show(Marks(layer=ANSWERS, marks=marks), to=who)

    def _flip_sensor(self, person: Person, place: Floats) -> None:
        distances = np.linalg.norm(self._sensors - place, axis=1) * self.magnification
        sensor = int(distances.argmin())
        if distances[sensor] > _SWITCH_REACH * self.options.size:
            return
        if person.role != "instructor" and any(other.role == "instructor" for other in self.people.values()):
            self.tell("The instructor has the sensors.", "rejected", "warning", to=person.id)
        elif self._on[sensor] and self._on.sum() == 1:
            self.tell(
                "The last sensor stays on: with none there is no estimate.",
                "rejected",
                "warning",
                to=person.id,
            )
        else:
            self._switch(np.array([sensor]), on=not self._on[sensor])

    def _switch(self, sensors: np.ndarray, on: bool) -> None:
        self._key.measure()
        self._on[sensors] = on
        self.switched_off = np.flatnonzero(~self._on[self.sensor_of_channel]).tolist()
        count = "" if self._on.all() else f"{self._on.sum()} of {len(self._on)} sensors on"
        self.show(Words(layer="clock", text=count))

    def _add_layers(self) -> None:
        self.layers += [
            layers.Markers(id=probe.TIP, label="Probe", roles=ACTORS),
            layers.Markers(id=ANSWERS, label="Right answers", roles=ACTORS),
            layers.Text(
                id="clock", label="Scene clock", clock=True, panel=Panel("top-right", (0, 1.8, -1.2), 0.35)
            ),
            layers.Text(id=GUIDE, label="Lesson", roles=ACTORS, panel=Panel("top-left", (-0.65, 1.6, -1.1))),
            layers.Text(
                id=probe.READOUT, label="Probe", roles=ACTORS, panel=Panel("top-right", (0, 1.55, -1.2), 0.35)
            ),
            layers.Plot(
                id=probe.PLOT,
                label="Probe history",
                roles=ACTORS,
                panel=Panel("bottom-right", (0.65, 1.6, -1.1), 0.6),
                x_label="Scene time before now, ms",
                y_label="m/s",
            ),
            layers.Table(id=RESULTS, label="Results", roles=("instructor",), columns=LessonRecord.HEADINGS),
        ]

    def _add_controls(self, answering: list[layers.Control]) -> None:
        self.add_tool(PROBE, "Probe", probe.COLOR)
        self.add_tool(SWITCH, "Sensor switch", "#ff6b6b")
        start, mark, skip = (layers.Button(id=name, label=name.capitalize()) for name in (START, MARK, SKIP))
        self.controls += [
            layers.Button(id=HALVE, label="Switch half off", group="Sensors"),
            layers.Button(id=RESTORE, label="Switch all on", group="Sensors"),
            *(replace(control, group="Lesson") for control in (start, mark, *answering, skip)),
        ]
