"""A linear map that was fitted to clean readings must not be thrown by a real sensor's faint noise."""

from pathlib import Path

import numpy as np
import pytest

from vrflow.data.scene_file import load_scene
from vrflow.fields import Sampler
from vrflow.pipeline.pipeline import Pipeline
from vrflow.solvers.tunnel import Tunnel

RELEASED = Path(__file__).parents[1] / "recording/stored/deicing-0.2.0.vrscene"


@pytest.mark.parametrize("name", ["deicing", RELEASED], ids=["shipped", "released"])
def test_less_noise_never_gives_more_error(name):
    scene = load_scene(name)
    spec, tunnel = scene.model(), Tunnel(scene.settings["tunnel"])
    assert spec.validation["linear_share"] > 0.1
    t, truths = spec.timing.reading_interval * np.arange(1, 300), []
    for time in t:
        tunnel.advance(time)
        truths.append(tunnel.snapshot().copy())
    readings = Sampler(tunnel.grid, ["u", "v"], spec.layout)(np.array(truths))
    hiss = np.random.default_rng(0).standard_normal(readings.shape)

    def error(noise):
        pipeline, errors = Pipeline(scene), []
        for time, row, truth in zip(t, readings * (1 + noise * hiss), truths, strict=True):
            pipeline.ingest(time, row)
            errors.append(np.abs(pipeline.fields_at(time) - truth)[:, tunnel.grid.mask].mean())
        return np.mean(errors[200:])

    *faint, strong = map(error, (0.001, 0.003, 0.01, 0.02, 0.05))
    assert max(faint) < strong < 0.05
