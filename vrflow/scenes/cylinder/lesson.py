"""The wake lesson."""

from vrflow.errors import SceneError
from vrflow.fields import has_velocity
from vrflow.protocol import layers
from vrflow.scenes.cylinder.exercise import FREQUENCY, TASKS, WakeExercise
from vrflow.scenes.cylinder.wake import CylinderWake
from vrflow.scenes.lesson.logic import Lesson
from vrflow.scenes.lesson.records import LessonRecord, columns_for
from vrflow.solvers.bodies import Circle


class Record(LessonRecord, frozen=True):
    LESSON, TASKS, COLUMNS = "Wake lesson", TASKS, columns_for(TASKS)


class WakeLesson(Lesson[CylinderWake]):
    exercise_kind, record_kind = WakeExercise, Record
    body_height = 0.008  # a taller cylinder would hide its own stagnation point

    def watch(self) -> CylinderWake:
        tunnel, model = self.tunnel, self.setup.model
        if not (tunnel and isinstance(tunnel.body, Circle) and has_velocity(model.names)):
            raise SceneError(
                f"the wake lesson needs a scene simulated round a circle, unlike {self.setup.scene.name}"
            )
        self.add_smoke(1.5 * tunnel.size[0] / tunnel.inflow.speed)
        return CylinderWake(model, tunnel.body, tunnel.inflow)

    def answer_controls(self) -> list[tuple[layers.Control, str]]:
        top = self.wake.winds[1] / self.wake.length
        hertz = layers.Number(id=FREQUENCY, label="Frequency", low=0, high=top, step=0.1, units="Hz")
        return [(hertz, "a frequency")]
