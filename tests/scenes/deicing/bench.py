"""The de-icing logic with no server: time and wind are passed in."""

from functools import cache
from types import SimpleNamespace

import numpy as np

from examples.deicing_procedure import Operator
from examples.deicing_trainees import POSES_A_SECOND, poses
from vrflow.codec.basis import decode_basis
from vrflow.data.scene_file import load_scene
from vrflow.scenes.archive import Archive
from vrflow.scenes.deicing.scene import Deicing
from vrflow.scenes.geometry import vector
from vrflow.scenes.logic import Hand, Moment, Person, Setup
from vrflow.scenes.sampling import FlowSpace

ADA, BEN = Person("a", "Ada", "trainee"), Person("b", "Ben", "trainee")
INSTRUCTOR = Person("i", "Instructor", "instructor")
ABOVE_THE_WING = ((2.2, 4.0, 6.0), (0.0, -1.0, 0.0))


@cache
def shipped():
    scene = load_scene("deicing")
    return scene, FlowSpace.of(scene.model(), decode_basis(scene.parts[scene.model().basis]))


class Bench:
    """The wind is uniform, and is whatever the logic asks of the tunnel."""

    def __init__(self, *people, droplets=1200, scenario=None, rate=90, archive=None):
        scene, space = shipped()
        archive = Archive() if archive is None else archive
        options = {"droplets": droplets} if droplets else {}
        setup = Setup(
            scene,
            space,
            options,
            scenario=scenario,
            scenario_name="my.toml",
            archive=archive,
            frame_seconds=1 / rate,
        )
        self.logic, self.archive, self.rate = Deicing(setup), archive, rate
        self.t, self.stale, self.shown = 0.0, False, {}
        self.events = []
        self._wind = np.zeros((2, *space.grid.shape), np.float32)
        for person in people:
            self.logic.join(person)
        self.wait(1)

    @property
    def attempt(self):
        return self.logic.exercise.attempt

    def wait(self, seconds):
        flow = SimpleNamespace(fields=self._wind)
        for _ in range(round(seconds * self.rate)):
            self.t += 1 / self.rate
            self._wind[0] = (self.logic.wind or (0,))[0]
            self.logic.tick(Moment(self.t, 1 / self.rate, flow, self.stale, 1.8e9 + self.t, wall=self.t))
            for what, to in self.logic.outbox:
                if hasattr(what, "level"):
                    self.events.append((what, to))
                else:
                    name = (
                        getattr(what, "layer", None)
                        or getattr(what, "stream", None)
                        or getattr(what, "control", "hidden")
                    )
                    self.shown[name, to] = what
            self.logic.outbox.clear()

    def hold(self, person, position, direction, trigger=1.0, t=None, tool="nozzle", drive=(0, 0, 0)):
        pose = vector(position), vector(np.divide(direction, np.linalg.norm(direction)))
        self.logic.pose(person, Hand(tool, self.t if t is None else t, *pose, trigger, drive=vector(drive)))

    def press(self, person, control, value=None):
        self.logic.control(person, control, value)

    def work(self, jobs, until=None):
        """Play everyone's habits to their end or for `until` seconds, finish, and return the result."""
        scripts, start = {person: list(poses(habits)) for person, habits in jobs.items()}, self.t
        sent = 0
        for _ in range(round(self.rate * (until or max(map(len, scripts.values())) / POSES_A_SECOND))):
            while (t := start + sent / POSES_A_SECOND) <= self.t + 1 / self.rate + 1e-6:
                for person, script in scripts.items():
                    self.hold(person, *script[min(sent, len(script) - 1)], t=t)
                sent += 1
            self.wait(1 / self.rate)
        for person in jobs:
            self.press(person, "finish")
        return self.attempt.result()

    def operate(self, person, slip=None, **options):
        """Let the operator of examples/ do the job as this person, and return the result."""
        self.play(person, Operator(Seat(self, person), slip, **options).job())
        return self.attempt.result()

    def play(self, person, operators_poses):
        start = self.t
        for count, (tool, *pose, drive) in enumerate(operators_poses):
            while (t := start + count / POSES_A_SECOND) > self.t + 1 / self.rate:
                self.wait(1 / self.rate)
            self.hold(person, *pose, t=t, tool=tool, drive=drive)

    def told(self, person):
        return [event.text for event, to in self.events if to in (None, person.id)]


class Seat:
    """As much of a client as the operator uses."""

    def __init__(self, bench, person):
        self._bench, self._person = bench, person
        self.scene, self.welcome = bench.logic, SimpleNamespace(client=person.id)

    def set(self, control, value=None):
        self._bench.press(self._person, control, value)

    def layer(self, name):
        shown = self._bench.shown.get((name, self._person.id)) or self._bench.shown[name, None]
        return SimpleNamespace(values=shown.columns) if hasattr(shown, "columns") else shown
