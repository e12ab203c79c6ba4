"""The droplet solver against known answers, and the shipped reduced model against the solver.

python -m benchmarks.solvers.droplet [RUNS [FIRST [SCENE]]]

The unseen runs are seeded by their numbers, which start at FIRST.
"""

import sys
import time
from functools import partial

import numpy as np
import torch

from benchmarks.solvers import droplet_cases as cases
from vrflow.codec.basis import decode_basis
from vrflow.data.scene_file import load_scene
from vrflow.solvers.droplet import simulate_droplet
from vrflow.solvers.droplet.cells import STEP
from vrflow.solvers.droplet.model import MELTED, MODEL_NAME, Droplets, load_network
from vrflow.solvers.droplet.runs import CELLS, STEPS, random_heating, reduced_runs, slow_heating
from vrflow.training.droplet import measure, melt_time, predict


def solver():
    print(f"Stefan front: {cases.stefan_error():.2%}")
    print(f"Cooling sphere, mean temperature: {cases.sphere_error(CELLS):.2%}")
    print(f"Energy balance: {cases.energy_error(CELLS):.0e} of the latent heat")
    print(
        "Melt time by cells to a radius:",
        ", ".join(f"{n}: {cases.melt_time(n):.3f} s" for n in (8, 16, 32, 64)),
    )
    taus = np.linspace(0.03, 0.06, 4)
    nusselt = cases.cavity_nusselt(64, 1e6, taus)
    for constants in ((0.35, 0.0175), (0.27, 0.0275)):
        error = nusselt / cases.jany_bejan(1e6, taus, *constants) - 1
        print(f"Melting cavity, constants {constants}: {error.min():+.1%} to {error.max():+.1%}")


def explain(network, number, basis, amplitudes):
    """A melt whose time is over 3% off, heated for longer, beside the solver's answer on other grids."""
    draw = partial(random_heating, steps=2 * STEPS)
    (run,) = reduced_runs("test", range(number, number + 1), basis, amplitudes, draw)
    truth, modelled = run.outputs[:, 0], predict(network, [run])[0][:, 0]
    crossing = int((truth >= MELTED).argmax())
    peak = crossing + int((np.diff(truth[crossing:], append=0) < 0).argmax())
    others = {
        cells: melt_time(simulate_droplet(draw("test", number), STEP, cells, until_melted=True).liquid)
        for cells in (CELLS // 2, 2 * CELLS)
    }
    print(
        f"Run {number}, carried on to {2 * STEPS * STEP:g} s: the solver melts at {melt_time(truth):.2f} s "
        f"and the model at {melt_time(modelled):.2f} s.\n  The solver's liquid fraction then peaks at "
        f"{truth[peak]:.4f}, where the model has {modelled[peak]:.4f}.\n  The solver by cells to a radius: "
        + ", ".join(f"{cells}: {seconds:.2f} s" for cells, seconds in others.items())
    )


def model(count=64, first=0, name="deicing"):
    scene = load_scene(name)
    spec, network = scene.model(MODEL_NAME), load_network(scene)
    amplitudes = np.array(spec.network["amplitudes"], np.float32)
    basis = decode_basis(scene.parts[spec.basis])
    runs = reduced_runs("test", range(first, first + count), basis, amplitudes)
    slow_runs = reduced_runs(
        "test", range(first, first + max(count // 8, 1)), basis, amplitudes, slow_heating
    )
    refreezing = [run for run in runs if (np.maximum.accumulate(f := run.outputs[:, 0]) - f).max() > 0.02]
    for kind, chosen, shown in (
        ("cold start", runs, 0.0),
        ("from the first tenth", runs, 0.1),
        ("cold start, those that refreeze", refreezing, 0.0),
        ("cold start, slow heating", slow_runs, 0.0),
    ):
        errors = measure(network, chosen, amplitudes, shown)
        worst, times = errors.liquid_worst, errors.melt_time
        finished = times[np.isfinite(times)]
        print(
            f"{len(chosen)} unseen runs, {kind}:\n"
            f"  liquid fraction: mean {errors.liquid_mean.mean():.4f}, worst {worst.max():.3f}; "
            f"{(worst <= 0.02).sum()} of {len(worst)} runs stay within 0.02 at every step\n"
            f"  melt time: median {np.median(times):.2%}, worst {finished.max(initial=0):.1%}, "
            f"and {len(times) - len(finished)} unfinished when the run ends; "
            f"{(times <= 0.03).sum()} of {len(times)} melts within 3%\n"
            f"  POD coefficients: {errors.field.mean():.1%}"
        )

    for number, run, outputs in zip(range(first, first + count), runs, predict(network, runs), strict=True):
        true_time = melt_time(run.outputs[:, 0])
        if np.isfinite(true_time) and abs(melt_time(outputs[:, 0]) / true_time - 1) > 0.03:
            explain(network, number, basis, amplitudes)

    batch, steps = np.arange(1200), 100
    drops, heating = Droplets(network, len(batch)), np.tile(runs[0].heating[0], (len(batch), 1)).T.copy()
    started = time.process_time()
    for _ in range(steps):
        drops.step(batch, heating)
    fast = (time.process_time() - started) / steps / len(batch)
    slow = sum(run.solver_seconds for run in runs) / sum(len(run.outputs) for run in runs)
    print(f"A droplet's step: solver {1e6 * slow:.0f} us, model {1e6 * fast:.2f} us: {slow / fast:.0f} times")


if __name__ == "__main__":
    torch.set_num_threads(1)
    solver()
    model(*map(int, sys.argv[1:3]), *sys.argv[3:])
