"""A run of a scene's own wind tunnel, kept so that the truth is known at any time."""

from pathlib import Path

import numpy as np

from vrflow.data.scene_file import SceneFile
from vrflow.fields import VELOCITY, Floats, Sampler
from vrflow.protocol.timeline import interpolate
from vrflow.solvers.tunnel import Tunnel

WARM_UP = 0.2
SNAPSHOTS_PER_READING = 4


class WakeRun:
    def __init__(self, scene: SceneFile, seconds: float, speed: float | None = None) -> None:
        tunnel, spec = Tunnel(scene.settings["tunnel"], speed), scene.model()
        self.interval, self.names = spec.timing.reading_interval, [channel.name for channel in spec.layout]
        self.times = np.arange(0, seconds, self.interval / SNAPSHOTS_PER_READING)
        names = VELOCITY[: len(tunnel.grid.axes)]
        self.snapshots = np.empty((len(self.times), len(names), *tunnel.grid.shape), np.float32)
        for index, t in enumerate(self.times):
            tunnel.advance(WARM_UP + t)
            self.snapshots[index] = tunnel.snapshot()
        self.readings = Sampler(tunnel.grid, names, spec.layout)(self.snapshots[::SNAPSHOTS_PER_READING])
        self.mask = tunnel.grid.mask

    def error(self, fields: Floats, t: float) -> float:
        """The mean absolute error of the velocity against the truth at `t`, over the fluid."""
        _, truth = interpolate(self.times, self.snapshots.reshape(len(self.times), -1), t)
        return float(np.abs(fields - truth.reshape(fields.shape))[:, self.mask].mean())

    def write_log(self, path: Path, seconds: float) -> Path:
        """A sensor log, which repeats the run if that is shorter."""
        rows = np.arange(round(seconds / self.interval))
        table = np.column_stack([rows * self.interval, self.readings[rows % len(self.readings)]])
        np.savetxt(path, table, "%.9g", ",", header=",".join(["t", *self.names]), comments="")
        return path
