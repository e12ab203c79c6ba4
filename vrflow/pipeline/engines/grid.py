"""Runs a grid model on one window after another, perhaps on a finer grid or with moved sensors."""

import dataclasses

import msgspec
import numpy as np
import torch

from vrflow.codec.basis import Basis
from vrflow.codec.residual import resample
from vrflow.data.scene_file import ModelSpec
from vrflow.errors import InputError
from vrflow.fields import Floats, Grid, Layout
from vrflow.models.flronet import FNO, FNO_3D, UNET
from vrflow.models.grid_model import GridModel
from vrflow.models.voronoi import Sensors
from vrflow.pipeline.calibration import Calibration
from vrflow.pipeline.engines.engine import Engine
from vrflow.pipeline.engines.frame_cache import DrawnFrame, FrameCache

RESOLUTIONS = (1, 2, 4, 8)
_MOVED_MISFIT = 2.0  # a sensor may have moved to where the model is worse than at any trained place


def check_abilities(spec: ModelSpec, layout: Layout, resolution: int) -> None:
    """Refuse a layout or a resolution that a model cannot serve."""
    kind, trained = spec.kind, spec.layout
    if resolution not in RESOLUTIONS:
        raise InputError(f"--resolution takes 1, 2, 4 or 8, not {resolution}")
    if resolution > 1 and kind not in (FNO, FNO_3D):
        raise InputError(f"a {kind} model knows one grid only; --resolution needs --model {FNO} or {FNO_3D}")
    if not is_moved(trained, layout):
        return
    if kind not in (FNO, UNET, FNO_3D):
        raise InputError(
            f"a {kind} model knows only the layout that it was trained on; other sensors need "
            f"--model {FNO}, {UNET} or {FNO_3D}, or training again"
        )
    if not spec.network.get("sizes", {}).get("movable"):
        raise InputError("this model learned from logged readings, so its sensors cannot be moved")
    known = sorted({channel.quantity for channel in trained})
    for channel in layout:
        if channel.quantity not in known:
            raise InputError(
                f"the channel {channel.name} reads {channel.quantity!r}, but this model was trained on "
                f"sensors of {', '.join(known)} only"
            )


def is_moved(trained: Layout, layout: Layout) -> bool:
    """Names, gains and offsets are nothing to a network."""
    axes = len(trained[0].position)  # on a plane, a z says nothing
    return [(c.position[:axes], c.quantity) for c in trained] != [
        (c.position[:axes], c.quantity) for c in layout
    ]


def moved_calibration(calibration: Calibration, trained: Layout, layout: Layout) -> Calibration:
    """Each channel gets the widest limits that any trained channel of its quantity has."""
    alike = [[i for i, old in enumerate(trained) if old.quantity == new.quantity] for new in layout]
    return msgspec.structs.replace(
        calibration,
        low=[min(calibration.low[i] for i in group) for group in alike],
        high=[max(calibration.high[i] for i in group) for group in alike],
        spread=[max(calibration.spread[i] for i in group) for group in alike],
        misfit=[_MOVED_MISFIT * max(calibration.misfit[i] for i in group) for group in alike],
    )


class GridEngine(Engine):
    """Its state is the whole fields."""

    slow = True

    def __init__(
        self, model: GridModel, basis: Basis, layout: Layout, resolution: int, device: torch.device
    ) -> None:
        self._model, self._device, timing = model.to(device), device, model.spec.timing
        self._basis = basis
        model.attach(basis)
        self._sensors = model.sensors
        if is_moved(model.spec.layout, layout):
            placed = Sensors.of(layout, model.grid, model.field.quantities, device)
            apart = torch.cdist(placed.places, model.sensors.places).amin(-1)
            self._sensors = dataclasses.replace(placed, moved=(apart > 1e-3).float().mean(1, keepdim=True))
        self.cache = FrameCache(model.field, self._sensors, timing, resolution, model.project)
        ny, nx = (resolution * size for size in basis.mask.shape)
        left, right, bottom, top = model.grid.extent
        self.grid = Grid(
            np.linspace(left, right, 2 * nx + 1)[1::2],
            np.linspace(bottom, top, 2 * ny + 1)[1::2],
            resample(basis.mask.astype(np.float32), (ny, nx)) >= 0.5,
        )
        self._solid = torch.from_numpy(~self.grid.mask).to(device)
        self.window = np.empty((timing.frames, len(layout)), np.float32)
        self._frames: list[DrawnFrame] = []
        drawn = model.forecaster.coefficients
        self.mode_statistics = mean, spread = torch.stack([drawn.mean, drawn.spread]).cpu().numpy()
        # Moved sensors may read a speed, so a mode's effect is taken about the mean flow.
        nudged = torch.from_numpy(np.stack([mean + np.diag(spread), mean - np.diag(spread)])).to(device)
        more, less = model.expected(nudged, self._sensors).cpu().numpy()
        self.reading_weights = (more - less) / (2 * spread[:, None] + 1e-30)
        self.reading_bias = (more[0] + less[0]) / 2 - mean @ self.reading_weights

    @torch.inference_mode()
    def run(self, lag: float, end: float) -> list[Floats]:
        self._frames = frames = self.cache.window(self.window, end)
        window = torch.from_numpy(self.window).to(self._device)[None]
        projected = torch.stack([frame.projected for frame in frames])[None]
        outputs = self._model.conclude(
            window, window.new_full((1, 1), lag), projected, self.cache.offsets(frames), self._sensors
        )
        return [part[0].cpu().numpy() for part in outputs]

    @torch.inference_mode()
    def past_coefficients(self, t: float) -> Floats:
        frames = self._frames
        projected = torch.cat([frame.projected for frame in frames])
        return (self.cache.weights(frames, t).flatten() @ projected).cpu().numpy()

    @torch.inference_mode()
    def detail(self, t: float) -> Floats:
        return self.cache.field(self._frames, t).masked_fill_(self._solid, 0).cpu().numpy()

    def state(self, coefficients: Floats) -> Floats:
        return resample(self._basis.expand(coefficients), self.grid.shape) * self.grid.mask

    def expand(self, states: Floats) -> Floats:
        return states

    def forget(self) -> None:
        self.cache.clear()
