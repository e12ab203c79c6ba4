"""A dataset in a scene's own basis, so that vrflow and its peers are scored on the same numbers."""

from dataclasses import dataclass

import numpy as np
import torch

from vrflow.codec.basis import decode_basis
from vrflow.training.prepare.probes import make_probe
from vrflow.training.prepare.reduction import reduce_segments
from vrflow.training.prepare.splits import split_dataset, whole
from vrflow.training.prepare.textures import Textures
from vrflow.training.prepare.windows import Windows


@dataclass
class Truth:
    """Some snapshots of a series, cell by cell."""

    rows: torch.Tensor
    cells: torch.Tensor
    modes: torch.Tensor
    scale: float

    def errors(self, coefficients, chosen=slice(None)):
        found = torch.as_tensor(coefficients).to(self.modes)
        return self.scale * (found @ self.modes - self.cells[chosen])

    def mae(self, coefficients, chosen=slice(None)):
        return float(self.errors(coefficients, chosen).abs().nanmean())

    def unexplained(self, coefficients):
        fluctuation = self.scale * (self.cells - self.cells.nanmean(0))
        return float((self.errors(coefficients).square().nanmean() / fluctuation.square().nanmean()).sqrt())


class Reduced:
    """`training`, `validation` and `test` windows. Runs whose inflow changes only train."""

    def __init__(self, dataset, scene, device, layout=None):
        self.spec = spec = scene.model()
        self.basis = decode_basis(scene.parts[spec.basis])
        self.textures = Textures(spec.fields, dataset.grid.mask, device)
        layout = layout or spec.layout
        probe = make_probe(dataset, layout, ())
        training, validation = split_dataset(dataset)
        test = [whole(run) for run in dataset.runs if run.split == "test"]
        # Peers are tuned for the speeds that they are scored at, and not for much slower ones.
        slowest = 0.9 * min(map(_speed, _steady(test)))
        validation = [segment for segment in _steady(validation) if _speed(segment) >= slowest]
        self.segments = {"training": training, "validation": validation, "test": _steady(test)}
        self.training, self.validation, self.test = (
            Windows(reduce_segments(segments, spec.fields, self.basis, probe).to(device), spec.timing, layout)
            for segments in self.segments.values()
        )

    def truth(self, split, stride):
        fluid = torch.from_numpy(np.tile(self.basis.mask.ravel(), len(self.spec.fields)))
        spans = getattr(self, split).series.segments()
        cells = [
            self.textures(segment.run.read(slice(segment.rows.start, segment.rows.stop, stride)))[:, fluid]
            for segment in self.segments[split]
        ]
        rows = torch.cat([torch.arange(span.start, span.stop, stride) for span in spans])
        modes = torch.from_numpy(self.basis.modes).flatten(1)[:, fluid].to(self.textures.device)
        return Truth(rows.to(modes.device), torch.cat(cells), modes, self.spec.fields[0].scale)


def _speed(segment):
    return segment.run.inputs.get("inflow", [0.0])[0]


def _steady(segments):
    return [segment for segment in segments if not any(np.ptp(x) > 0 for x in segment.run.inputs.values())]


def rows_before(windows, rows, steps):
    """Which of `rows` have a row `steps` earlier in their own run, and those earlier rows."""
    segment = windows.series.segment.to(rows.device)
    chosen = (rows >= steps) & (segment[(rows - steps).clamp(min=0)] == segment[rows])
    return chosen, rows[chosen] - steps


def with_noise(readings, level):
    return readings + level * readings.abs() * torch.randn_like(readings)
