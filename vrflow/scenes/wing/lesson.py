"""The wing lesson."""

import numpy as np
from msgspec.structs import replace

from vrflow.errors import SceneError
from vrflow.protocol import layers
from vrflow.scenes.geometry import to_world, vector
from vrflow.scenes.lesson.logic import PROBE, Lesson
from vrflow.scenes.lesson.records import LessonRecord, columns_for
from vrflow.scenes.logic import Setup
from vrflow.scenes.wing.exercise import ANTICLOCKWISE, CLOCKWISE, DOWNWASH, TASKS, WingExercise
from vrflow.scenes.wing.wake import WingWake
from vrflow.solvers.bodies import Wing

_INSIDE = np.array([0.0, 0.7, 0.8])  # chords from the wake's axis, which leaves a head clear of the vortices


class Record(LessonRecord, frozen=True):
    LESSON, TASKS, COLUMNS = "Wing lesson", TASKS, columns_for(TASKS)


class WingLesson(Lesson[WingWake]):
    exercise_kind, record_kind = WingExercise, Record
    pin_reach = 0.6

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        grid, wake = setup.model.grid, self.wake
        section = wake.section_x, float(wake.tail[1]), grid.middle[2]
        head = np.add(section, wake.length * _INSIDE)
        self.viewpoint = replace(self.viewpoint, inside=vector(to_world(self.plane, head)))
        cut, cell = layers.Cut(section, (1.0, 0.0, 0.0)), grid.spacing[1] * self.magnification
        self.layers = [replace(each, cut=cut) if each.id == "field" else each for each in self.layers]
        # A mouse can then hold the probe just above the wing, too.
        self.controls = [
            replace(each, surfaces=["field", "body"], standoff=cell) if each.id == PROBE else each
            for each in self.controls
        ]

    def watch(self) -> WingWake:
        tunnel, body = self.tunnel, self.tunnel and self.tunnel.body
        straight = isinstance(body, Wing) and body.taper == 1 and not body.sweep_degrees
        if not (tunnel and isinstance(body, Wing) and straight and len(self.setup.model.velocity) == 3):
            raise SceneError(
                "the wing lesson needs a scene simulated round a wing with no taper or sweep, "
                f"unlike {self.setup.scene.name}"
            )
        return WingWake(self.setup.model, body, tunnel.inflow)

    def answer_controls(self) -> list[tuple[layers.Control, str]]:
        top = self.wake.winds[1]
        downwash = layers.Number(id=DOWNWASH, label="Downwash", low=-top, high=top, units="m/s")
        senses = [layers.Button(id=sense, label=sense.capitalize()) for sense in (CLOCKWISE, ANTICLOCKWISE)]
        return [*((button, "a sense") for button in senses), (downwash, "the downwash")]
