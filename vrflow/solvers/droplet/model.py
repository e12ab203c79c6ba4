"""The droplet's reduced model: the shared TCN + KAN-LSTM, stepped for many droplets at once.

A coarse conduction model gives a first guess. The network takes that with the heating, and gives the
true enthalpy, the liquid fraction and the POD coefficients of the fields inside the drop.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray

from vrflow.data.scene_file import SceneFile
from vrflow.errors import SceneError
from vrflow.fields import Floats
from vrflow.models.forecaster import Forecaster
from vrflow.models.weights import restore
from vrflow.solvers.droplet import SKIN_CONDUCTANCE
from vrflow.solvers.droplet.cells import COUNT, DRIVES, STEP, compiled, drive, frozen_enthalpy
from vrflow.solvers.droplet.shapes import WATER

MODEL_NAME = "droplet"
MELTED = 0.95  # the liquid fraction at which a drop lets go of the skin
OBSERVED = 8  # how many of the outputs the network may be shown, to follow a simulated start
CORRECTION_SCALE = 0.03
INPUTS = DRIVES + 1 + OBSERVED

_BATCH = 1280  # at most, so that every layer's result stays in the cache
_THREADS = ThreadPoolExecutor(2, "vrflow droplets")  # batches share nothing, so their order changes no result
_CURVE_POINTS = 129
# Latent heats that one step brings for each W/m2 on a hemisphere's base, times its radius.
_PER_FLUX = 1.5 * STEP / (WATER.density * WATER.latent_heat)

Indices = NDArray[np.intp]


class Droplets:
    """`count` droplets, each with its own state. A step works out only the network's first two outputs."""

    @torch.no_grad()
    def __init__(self, network: Forecaster, count: int) -> None:
        self._network = network
        self._shapes = [part.shape[1:] for part in network.initial_state(torch.zeros(1))]
        self._state = tuple(np.zeros((count, shape.numel()), np.float32) for shape in self._shapes)
        self._features = np.zeros((count, network.bypass.in_features), np.float32)
        self._cells, self._ceiling = np.zeros((count, COUNT), np.float32), np.zeros(count, np.float32)
        # A KAN layer is a sum of one curve for each input, over [-1, 1]. Tables are faster than splines.
        hidden = self._state[-2].shape[1]
        one_at_a_time = torch.linspace(-1, 1, _CURVE_POINTS)[:, None] * torch.eye(hidden)[:, None]
        curves = network.head(one_at_a_time) - network.head(torch.zeros(hidden)) * (1 - 1 / hidden)
        self._curves = curves[..., :2].contiguous().numpy()
        self._bypass = network.bypass.weight[:2].clone().numpy()

    def freeze(self, which: Indices, start: Floats) -> None:
        """Begin again from solid ice, `start` kelvins above its melting point."""
        for part in (*self._state, self._ceiling):
            part[which] = 0
        self._cells[which] = frozen_enthalpy(start)[:, None]

    def step(self, which: Indices, heating: Floats, observed: Floats | None = None) -> Floats:
        """Advance some droplets by STEP. Returns (2, n): liquid fractions, and enthalpies in latent heats.

        `heating` is (5, n), as for `drive`. `observed` is the true last outputs (n, 2 + modes).
        """
        # Several batches come in pairs, so that neither thread waits for the other.
        batches = 1 if len(which) < _BATCH else 2 * (len(which) // (2 * _BATCH) + 1)
        totals, size = np.empty((len(which), 2), np.float32), len(which) // batches + 1

        @torch.inference_mode()
        def step_batch(first: int) -> None:
            part = slice(first, first + size)
            some, now = which[part], np.ascontiguousarray(heating[:, part], np.float32)
            inputs = np.zeros((len(some), INPUTS), np.float32)
            drive(self._cells, some, now, inputs, totals[part])
            if observed is not None:
                inputs[:, DRIVES:] = as_shown(observed[part])
            _correct(*self._remember(some, inputs), self._bypass, self._curves, totals[part])
            _limit(some, now, self._ceiling, totals[part])

        firsts = range(0, len(which), size)
        list(_THREADS.map(step_batch, firsts) if len(firsts) > 1 else map(step_batch, firsts))
        return totals.T

    @torch.inference_mode()
    def coefficients(self, which: Indices) -> Floats:
        """(n, modes) after each droplet's last step, each over its mode's amplitude."""
        features, output = (torch.from_numpy(part[which]) for part in (self._features, self._state[-2]))
        return (self._network.head(output) + self._network.bypass(features))[:, 2:].numpy()

    def _remember(self, which: Indices, inputs: Floats) -> tuple[Floats, Floats]:
        """Returns the features and the memory's output."""
        before = tuple(
            torch.from_numpy(part.take(which, 0).reshape(-1, *shape))
            for part, shape in zip(self._state, self._shapes, strict=True)
        )
        features, (output,), after = self._network.remember(torch.from_numpy(inputs[:, None]), before)
        for part, rows in zip((*self._state, self._features), (*after, features), strict=True):
            part[which] = rows.numpy().reshape(len(which), -1)
        return features.numpy()[:, 0], output.numpy()


@compiled
def _correct(features: Floats, outputs: Floats, bypass: Floats, curves: Floats, totals: Floats) -> None:
    one, last = np.float32(1), np.float32(_CURVE_POINTS - 1)
    for drop in range(len(totals)):
        liquid = enthalpy = np.float32(0)
        for unit in range(features.shape[1]):
            liquid += bypass[0, unit] * features[drop, unit]
            enthalpy += bypass[1, unit] * features[drop, unit]
        for unit in range(len(curves)):
            position = (outputs[drop, unit] + one) * (last * np.float32(0.5))
            below = min(np.uint32(position), np.uint32(_CURVE_POINTS - 2))
            above, part = below + np.uint32(1), position - np.float32(below)
            liquid += curves[unit, below, 0] + part * (curves[unit, above, 0] - curves[unit, below, 0])
            enthalpy += curves[unit, below, 1] + part * (curves[unit, above, 1] - curves[unit, below, 1])
        totals[drop, 0] += CORRECTION_SCALE * liquid
        totals[drop, 1] += CORRECTION_SCALE * enthalpy


@compiled
def _limit(which: Indices, heating: Floats, ceilings: Floats, totals: Floats) -> None:
    """No more can melt than all the heat that could have come in. With none coming, no more can melt than
    the heat that the drop holds."""
    for index, drop in enumerate(which):
        radius, skin, spray = heating[0, index], heating[2, index], heating[3, index]
        # The cap is twice as large as the base.
        flux = SKIN_CONDUCTANCE * max(skin, 0) + 2 * heating[4, index] * max(spray, 0)
        ceiling = ceilings[drop] + flux * _PER_FLUX / radius
        totals[index, 0] = liquid = max(min(totals[index, 0], ceiling, 1), 0)
        ceilings[drop] = ceiling if flux > 0 else min(ceiling, max(liquid, totals[index, 1]))


def as_shown(observed: Floats) -> Floats:
    """The inputs after the drives, when the network is shown the true outputs of the step before."""
    return np.insert(observed[:, :OBSERVED], 0, 1, axis=1)


def load_network(scene: SceneFile) -> Forecaster:
    """The droplet model of a scene."""
    spec = scene.model(MODEL_NAME)
    try:
        return restore(lambda: Forecaster(**spec.network["forecaster"]), scene.parts[spec.weights])
    except SceneError as error:
        raise SceneError(f"the droplet model of the scene {scene.name} is damaged: {error}") from None
