"""The wake lesson's layers and controls, and who may do what with them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from vrflow.errors import InputError, SceneError
from vrflow.fields import Floats, has_velocity
from vrflow.gradebook.results import State
from vrflow.protocol import layers
from vrflow.protocol.layers import ACTORS, Panel
from vrflow.protocol.updates import Mark, Marks, Setting, Words
from vrflow.scenes.attempts import Attempts
from vrflow.scenes.cylinder import probe
from vrflow.scenes.cylinder.answers import AnswerKey
from vrflow.scenes.cylinder.exercise import TASKS, Exercise
from vrflow.scenes.cylinder.records import Record
from vrflow.scenes.cylinder.wake import Wake
from vrflow.scenes.flow import INFLOW, FlowScene
from vrflow.scenes.geometry import to_grid, to_world, vector
from vrflow.scenes.logic import DOUBLE_CLICK, Hand, Moment, Person, Setup
from vrflow.solvers.bodies import Circle

PROBE, SWITCH = "probe", "sensor-switch"
HALVE, RESTORE = "halve-sensors", "restore-sensors"
START, MARK, FREQUENCY, SKIP = "start", "mark", "frequency", "skip"
GUIDE, ANSWERS, RESULTS = "guide", "answers", "results"

_INVITATION = f"Explore with the smoke wand and the probe, or press Start for {len(TASKS)} short tasks."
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


class WakeLesson(FlowScene):
    body_height = 0.008  # a taller cylinder would hide its own stagnation point

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not (self.tunnel and isinstance(self.tunnel.body, Circle) and has_velocity(setup.model.names)):
            raise SceneError(
                f"the wake lesson needs a scene simulated round a circle, unlike {setup.scene.name}"
            )
        self._wake = Wake(setup.model, self.tunnel.body, self.tunnel.inflow)
        self._key = AnswerKey(self._wake)
        self._learners: dict[str, _Learner] = {}
        first_channels = np.unique(self.sensor_of_channel, return_index=True)[1]
        self._sensors = np.array([(channel.x, channel.y) for channel in setup.model.layout])[first_channels]
        self._on = np.ones(len(self._sensors), bool)
        self._random = np.random.default_rng(0)
        self._add_layers(crossing_time=self.tunnel.size[0] / self.tunnel.inflow.speed)
        self._add_controls(top_frequency=self.tunnel.inflow.high / self._wake.diameter)
        for control in (SWITCH, HALVE, RESTORE):
            self.share(control, None)
        self._attempts = Attempts(setup.archive, Record)
        self.show(self._attempts.table(RESULTS))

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
        if control in (START, MARK, FREQUENCY, SKIP):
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
        place = to_grid(self.plane, hand.position)
        left, right, bottom, top = self.setup.model.grid.extent
        if hand.tool == PROBE and pressed and left <= place[0] <= right and bottom <= place[1] <= top:
            learner.place = place
        elif hand.tool == SWITCH:
            if pressed and not learner.switching:
                self._flip_sensor(person, place)
            learner.switching = pressed

    def tick(self, moment: Moment) -> None:
        super().tick(moment)
        flow = None if moment.stale else moment.flow
        self._wake.follow(flow)
        setting = self.shared.get(INFLOW)
        wind = setting if isinstance(setting, float) else None
        self._key.follow(moment.utc, wind, not self.switched_off, wanted=bool(self._learners))
        for who in self.people:
            learner = self._learners.get(who)
            if learner and learner.place is not None and abs(moment.utc - learner.refreshed) >= _REFRESH:
                learner.refreshed = moment.utc
                for display in probe.probe_displays(learner.place, flow, self._wake, self.plane):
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
            exercise = learner.exercise = Exercise(self._key, exercise.attempt + 1 if exercise else 1)
        elif exercise is None:
            raise InputError("Press Start first.")
        elif control == MARK:
            exercise.mark_place(learner.place)
        elif control == SKIP:
            exercise.skip()
        else:
            exercise.mark_frequency(float(value or 0))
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
        record = Record(
            ended, learner.name, [each.points for each in results], [each.remark for each in results]
        )
        learner.key = self._attempts.keep(record, record.page(), [who], learner.key, state)
        self.show(self._attempts.table(RESULTS))

    def _show_exercise(self, who: str, exercise: Exercise | None) -> None:
        task, results = (exercise.task, exercise.results) if exercise else (None, [])
        self.show(Words(layer=GUIDE, text=exercise.text() if exercise else _INVITATION), to=who)
        self.show(Setting(control=MARK, enabled=bool(task and task.by_probe)), to=who)
        self.show(Setting(control=FREQUENCY, enabled=bool(task and not task.by_probe)), to=who)
        self.show(Setting(control=SKIP, enabled=bool(task)), to=who)
        # The pins lean to either side, so that their labels hide neither the centre line nor each other.
        size, marks = self.options.size / 120, []
        for done, result, side in zip(TASKS, results, (1, -1), strict=False):
            if result.place is not None:
                aside = result.place + np.array([0, 1.6 * side * self._wake.diameter])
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

    def _add_layers(self, crossing_time: float) -> None:
        self.add_smoke(1.5 * crossing_time)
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
            layers.Table(id=RESULTS, label="Results", roles=("instructor",), columns=Record.HEADINGS),
        ]

    def _add_controls(self, top_frequency: float) -> None:
        tools = (
            (PROBE, "Probe", probe.COLOR),
            (SWITCH, "Sensor switch", "#ff6b6b"),
        )
        self.controls += [
            layers.Pointer(id=tool, label=label, group="Tools", color=color, surfaces=["field"])
            for tool, label, color in tools
        ]
        self.controls += [
            layers.Button(id=HALVE, label="Switch half off", group="Sensors"),
            layers.Button(id=RESTORE, label="Switch all on", group="Sensors"),
            layers.Button(id=START, label="Start", group="Lesson"),
            layers.Button(id=MARK, label="Mark", group="Lesson"),
            layers.Number(
                id=FREQUENCY,
                label="Frequency",
                group="Lesson",
                low=0,
                high=top_frequency,
                step=0.1,
                units="Hz",
            ),
            layers.Button(id=SKIP, label="Skip", group="Lesson"),
        ]
