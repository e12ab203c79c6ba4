"""The fields inside the droplet that someone points at."""

import numpy as np

from vrflow.codec.basis import decode_basis
from vrflow.data.scene_file import SceneFile
from vrflow.fields import Floats, Grid
from vrflow.protocol.updates import Hidden, Words
from vrflow.scenes.deicing.aircraft.skin import Place
from vrflow.scenes.deicing.display import layout
from vrflow.scenes.deicing.display.panels import Addressed
from vrflow.scenes.deicing.job.exercise import Exercise
from vrflow.scenes.deicing.job.trainee import Nozzle
from vrflow.scenes.deicing.physics.patch import TRACE
from vrflow.scenes.deicing.physics.spray import Air, Pattern
from vrflow.scenes.deicing.physics.surface import Surface
from vrflow.scenes.logic import Coefficients, OwnStream
from vrflow.solvers.droplet import model as droplet

_SIGHT_LINE = Pattern(0.0, 1e3, 1e9, 1e9)
_REACH = 0.3  # m round the point of aim in which to look for a droplet


class CloseUp:
    def __init__(self, scene: SceneFile) -> None:
        spec = scene.model(droplet.MODEL_NAME)
        basis = decode_basis(scene.parts[spec.basis])
        self.stream = OwnStream(Grid(np.array(spec.x), np.array(spec.y), basis.mask), spec.fields, basis)
        self._amplitudes = np.array(spec.network["amplitudes"], np.float32)
        # A resting droplet is not stepped: it is solid, at the skin's temperature.
        solid = np.zeros(basis.modes.shape[1:])
        solid[0] = basis.mask / spec.fields[0].scale
        self._per_kelvin = np.linalg.lstsq(basis.modes.reshape(len(basis.modes), -1).T, solid.ravel())[0]
        self._watched: dict[str, int | None] = {}  # by trainee
        self._surface: Surface | None = None  # whose patches those are

    def updates(self, exercise: Exercise, period: float) -> Addressed:
        surface = exercise.attempt.surface
        watched, self._watched = self._watched if surface is self._surface else {}, {}
        self._surface = surface
        for key, trainee in exercise.trainees.items():
            nozzle = trainee.nozzle if exercise.attempt.scenario.coached else None
            patch = self._watched[key] = nozzle and _watch(surface, exercise.air, nozzle, watched.get(key))
            caption = ""
            if patch is not None:
                now = surface.patches[patch]
                caption = (
                    f"Droplet {2000 * surface.radius[patch]:.1f} mm across, {now['liquid']:.0%} liquid\n"
                    f"Ice {now['load']:.2f} kg/m², skin {now['skin']:.0f} °C"
                )
                knots = np.tile(self._coefficients(surface, patch), (4, 1))
                yield Coefficients(layout.DROPLET, knots, period), key
            yield Hidden(layers=[] if caption else [layout.DROPLET]), key
            yield Words(layer=layout.CAPTION, text=caption), key

    def _coefficients(self, surface: Surface, patch: int) -> Floats:
        if surface.patches["awake"][patch]:
            return surface.coefficients(patch) * self._amplitudes
        return self._per_kelvin * min(surface.patches["skin"][patch], 0.0)


def _watch(surface: Surface, air: Air, nozzle: Nozzle, last: int | None) -> int | None:
    """The patch with the droplet nearest to where the nozzle points, or the `last` while that melts."""
    patches = surface.patches
    if last is not None and nozzle.trigger > 0 and patches["awake"][last] and patches["load"][last] >= TRACE:
        return last
    aim = air.carry(nozzle.position, nozzle.direction, _SIGHT_LINE, 0)[0]
    if aim["part"] not in surface.skin.parts:
        return None
    near = surface.skin.around(Place(aim["part"], aim["out"], aim["aft"]), _REACH)
    return next(iter(near[patches["load"][near] >= TRACE].tolist()), None)
