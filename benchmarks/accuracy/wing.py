"""The wing scene's error at unseen speeds and angles, beside PySensors and ridge regression.

    python -m benchmarks.accuracy.wing wing.h5

vrflow runs through the pipeline, as when it is served. The peers learn from the same runs and the same
probes, answer in the same basis, and are tuned on the validation runs for each row. All are scored on the
same snapshots, which have a whole window before them. Errors are mean absolute errors of u, v and w.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.accuracy.peers import PySensorsPeer, RidgePeer
from benchmarks.accuracy.reduced import with_noise
from vrflow.data.dataset import open_dataset
from vrflow.data.flow_space import FlowSpace
from vrflow.data.scene_file import load_scene
from vrflow.pipeline.pipeline import Pipeline
from vrflow.training.prepare.probes import make_probe
from vrflow.training.prepare.reduction import reduce_segments
from vrflow.training.prepare.splits import split_dataset, whole
from vrflow.training.prepare.windows import Windows

STRIDE = 3
WAKE_SWING = 0.03  # the wake is where the velocity's rms fluctuation is over this share of the wind
CASES = {"now": (0.0, 0), "2% noise": (0.02, 0), "6 ms ahead": (0.0, 3)}  # noise, and snapshots ahead


class Split:
    """The windows of some runs, and the rows whose window is whole and whose future is known."""

    def __init__(self, segments, dataset, space, timing):
        series = reduce_segments(segments, space.fields, space.basis, make_probe(dataset, space.layout, ()))
        self.runs, self.series = [segment.run for segment in segments], series
        self.timing, self.layout = timing, space.layout
        self.first = round(timing.history / float(series.t[1] - series.t[0]))

    def inputs(self, noise, ahead):
        """Every reading, the windows at the rows, and the rows."""
        readings = with_noise(self.series.readings, noise)
        rows = torch.cat([torch.arange(s.start + self.first, s.stop - ahead) for s in self.series.segments()])
        windows = Windows(replace(self.series, readings=readings), self.timing, self.layout)
        return readings, windows.clean(rows), rows


def tuned(peer, inputs, wanted):
    """The setting whose coefficients miss those of validation least."""

    def miss(setting):
        return float((torch.as_tensor(peer.predict(inputs, setting)) - wanted).norm(dim=1).mean())

    return min(peer.settings, key=miss)


def peer_answers(training, validation, windows, noise, ahead):
    (readings, taught, rows), (_, checked, checks) = (s.inputs(noise, ahead) for s in (training, validation))
    wanted = validation.series.coefficients[checks + ahead]
    peers = {"ridge": (RidgePeer(taught, training.series.coefficients[rows + ahead]), slice(None))}
    if not ahead:
        peers["PySensors"] = PySensorsPeer(readings, training.series.coefficients), -1
    return {
        name: np.asarray(peer.predict(windows[:, seen], tuned(peer, checked[:, seen], wanted)))
        for name, (peer, seen) in peers.items()
    }


def served(pipeline, test, readings, rows, ahead):
    """Coefficients and bounds at `rows`."""
    t, found = test.series.t.numpy(), {}
    for span in test.series.segments():
        pipeline.reset()
        for row in range(span.start, span.stop - ahead):
            pipeline.ingest_many(t[row : row + 1], readings[row : row + 1].numpy())
            if estimate := pipeline.estimate():
                bound = np.interp(t[row + ahead], estimate.knot_times, estimate.error)
                found[row] = pipeline.coefficients_at(t[row + ahead]).copy(), bound
    return map(np.array, zip(*(found[row] for row in rows.tolist()), strict=True))


def score(space, test, answers, bounds, rows):
    """By kind of run and by name: (n, 3) error, error in the wake, and whether the bound held."""
    scores, fluid = defaultdict(lambda: defaultdict(list)), space.grid.mask
    for run, span in zip(test.runs, test.series.segments(), strict=True):
        chosen = np.flatnonzero((span.start <= rows) & (rows < span.stop))[::STRIDE]
        local, winds = rows[chosen] - span.start, run.inputs["inflow"]
        truths = run.read(slice(local[0], local[-1] + 1, STRIDE))
        shares = truths / winds[local].astype(np.float32).reshape(-1, 1, 1, 1, 1)
        wake = np.sqrt(shares.var(0).sum(0)) > WAKE_SWING
        kind = scores["changing" if any(np.ptp(each) > 1e-9 for each in run.inputs.values()) else "steady"]
        kind["share of the cells"].append((1, wake.sum() / fluid.sum(), np.nan))
        for name, coefficients in answers.items():
            errors = np.abs(space.expand(coefficients[chosen]) - truths).mean(1)
            everywhere, held = errors[:, fluid].mean(1), bounds[chosen] if name == "vrflow" else np.nan
            within = np.where(np.isnan(held), np.nan, everywhere <= held)
            kind[name] += zip(
                everywhere / winds[local], errors[:, wake].mean(1) / winds[local], within, strict=True
            )
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scene", default="wing")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    pipeline = Pipeline(load_scene(arguments.scene), device="cpu")
    space = FlowSpace.of(pipeline.spec, pipeline.basis)
    with open_dataset(arguments.data) as dataset:
        held_out = [whole(run) for run in dataset.runs if run.split == "test"]
        training, validation, test = (
            Split(segments, dataset, space, pipeline.spec.timing)
            for segments in (*split_dataset(dataset), held_out)
        )
        print("As shares of the wind: everywhere, in the wake, and the frames within the 90% bound")
        for case, (noise, ahead) in CASES.items():
            readings, windows, rows = test.inputs(noise, ahead)
            ours, bounds = served(pipeline, test, readings, rows, ahead)
            answers = {"vrflow": ours} | peer_answers(training, validation, windows, noise, ahead)
            if case == "now":
                answers["the basis alone"] = test.series.coefficients[rows].numpy()
            for kind, scores in score(space, test, answers, bounds, rows.numpy() + ahead).items():
                print(f"{case}, {kind} winds, {len(scores['vrflow'])} snapshots")
                for name, values in scores.items():
                    everywhere, wake, within = np.mean(values, 0)
                    held = "" if np.isnan(within) else f"{within:8.0%}"
                    print(f"  {name:20} {everywhere:8.3%} {wake:8.3%}{held}", flush=True)


if __name__ == "__main__":
    main()
