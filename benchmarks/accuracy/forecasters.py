"""The TCN + KAN-LSTM beside its rivals, all built from the same parts and trained alike.

    python -m benchmarks.accuracy.forecasters nek                 # needs VRFLOW_DATA
    python -m benchmarks.accuracy.forecasters wake cylinder.h5    # on the shipped reconstructor's estimates

The Nek5000 wake is by the PySINDy authors (dynamicslab/pysindy, MIT).
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
import torch

from benchmarks.accuracy.peers import DmdPeer, dmd_error
from benchmarks.accuracy.reduced import Reduced, rows_before
from vrflow.data.dataset import open_dataset
from vrflow.data.scene_file import load_scene
from vrflow.models.device import choose_device
from vrflow.models.flow_model import load_flow_model
from vrflow.models.forecaster import Forecaster
from vrflow.models.modal import KnotForecaster
from vrflow.training.fit import Schedule, fit
from vrflow.training.forecaster import fit_forecaster, scale_forecaster
from vrflow.training.modal.reconstructor import history_of
from vrflow.training.modal.stages import curl, vorticity_metric

RIVALS = {
    "TCN + KAN-LSTM": {"tcn": 2, "memory": "lstm", "kan": True},
    "TCN-LSTM": {"tcn": 2, "memory": "lstm", "kan": False},
    "LSTM": {"tcn": 0, "memory": "lstm", "kan": False},
    "GRU": {"tcn": 0, "memory": "gru", "kan": False},
    "Transformer": {"tcn": 0, "memory": "transformer", "kan": False},
}
HISTORY, ROLLOUT, PERIODS = 8, 6, 20


def roll(network, history, steps, pace):
    """Feed the network its own output: (batch, history, modes) to (batch, steps, modes)."""
    for _ in range(steps):
        following = history[:, -1] + pace * network(history[:, -HISTORY:])[0].float()
        history = torch.cat([history, following[:, None]], 1)
    return history[:, -steps:]


def train_stepper(parts, learned, checked, steps):
    """`learned` and `checked` are series (n, modes). Validation is a free run over the whole of `checked`."""
    network = Forecaster(learned.shape[-1], learned.shape[-1], 64, 32, **parts)
    pace, examples = learned.diff(dim=0).std(0), learned.unfold(0, HISTORY + ROLLOUT, 1).mT

    def loss():
        batch = examples[torch.randint(len(examples), (128,))]
        history = batch[:, :HISTORY]
        # Histories that are shifted, stretched and jittered teach it to return to the cycle.
        shift, stretch = torch.randn(2, 128, 1, batch.shape[-1])
        disturbance = shift + stretch * history + 0.3 * torch.randn_like(history)
        history = history + 0.04 * torch.rand(128, 1, 1) ** 3 * disturbance
        error = (roll(network, history, ROLLOUT, pace) - batch[:, HISTORY:]).norm(dim=-1).mean()
        return error / error.detach() + 0.01 * network.penalty()

    def validate():
        free = roll(network, checked[None, :HISTORY], len(checked) - HISTORY, pace)[0]
        return float((free - checked[HISTORY:]).square().mean().sqrt())

    outcome = fit("forecaster", network, loss, validate, Schedule(steps, exact_share=1, patience=40))
    print(f"{'':16} validation free run: RMSE {outcome.validation:.4f}")
    return lambda history, count: roll(network, history, count, pace).detach()


def nek(arguments):
    if "VRFLOW_DATA" not in os.environ:
        sys.exit("Skipped: set VRFLOW_DATA to the folder that holds wake_nek5000/pod.npz")
    a = torch.from_numpy(np.load(Path(os.environ["VRFLOW_DATA"], "wake_nek5000/pod.npz"))["a"][:, :6]).float()
    held = 3 * len(a) // 4
    low, high = a[:held].aminmax(dim=0)
    a = 2 * (a - low) / (high - low) - 1
    learned, checked = a[:held].split(9 * held // 10)
    tests = a[held:].unfold(0, HISTORY + 1, 1).mT
    rises = ((a[held:-1, 0] < 0) & (a[held + 1 :, 0] >= 0)).nonzero()[:, 0]
    period = float(rises.diff().float().mean())

    def dmd(history, count):
        rows = [
            [DmdPeer().predict(h, 0, HISTORY - 1, k + 1, (HISTORY, 6)) for k in range(count)]
            for h in history.numpy()
        ]
        return torch.tensor(np.array(rows))

    def report(name, forecast):
        one_step = (forecast(tests[:, :HISTORY], 1)[:, 0] - tests[:, -1]).square().mean().sqrt()
        free = forecast(tests[:1, :HISTORY], round(PERIODS * period))[0]
        swing = np.ptp(free[-round(2 * period) :].numpy(), axis=0) / np.ptp(a[held:].numpy(), axis=0)
        print(
            f"{name:16} one-step RMSE {one_step:.5f}; after {PERIODS} free periods the worst mode's "
            "amplitude is "
            f"off by {abs(swing - 1).max():.2%}, and the largest value was {free.abs().max():.3f}",
            flush=True,
        )

    for name in arguments.only or RIVALS:
        torch.manual_seed(0)
        report(name, train_stepper(RIVALS[name], learned, checked, arguments.steps or 600))
    report("DMD", dmd)
    report("persistence", lambda history, count: history[:, -1:].expand(-1, count, -1))


def wake(arguments):
    scene, device = load_scene(arguments.scene), choose_device("auto")[0]
    spec = scene.model()
    with open_dataset(arguments.data) as dataset:
        reduced = Reduced(dataset, scene, device)
        truths = {split: reduced.truth(split, 7) for split in ("validation", "test")}
        grid, learned = dataset.grid, reduced.training.series.coefficients
        metric = vorticity_metric(dataset, reduced.basis, learned, arguments.vorticity_weight)
    model = load_flow_model(spec, scene.parts[spec.weights]).to(device)
    history = history_of(model.reconstructor, model.frames)
    estimates = {}
    for split in truths:
        windows = getattr(reduced, split)
        estimates[split] = (
            history(windows.clean(torch.arange(len(windows), device=device)))[0][:, -1].cpu().numpy()
        )

    def report(name, forecast):
        errors = []
        for steps in (5, 20):
            chosen, rows = rows_before(reduced.test, truths["test"].rows, steps)
            missed = truths["test"].errors(forecast(rows, steps), chosen)
            errors.append(f"{steps} ms {missed.abs().mean():.4f}")
        fields = missed.new_zeros(len(missed), 2, *grid.shape)
        fields[:, :, grid.mask] = missed.unflatten(1, (2, -1))
        spin = abs(curl(fields.cpu().numpy(), grid)[..., grid.mask]).mean()
        print(f"{name:16} {', '.join(errors)}, and its vorticity {spin:.2f} 1/s", flush=True)

    print("Mean absolute error on the held-out speeds, m/s")
    report("persistence", lambda rows, steps: estimates["test"][rows.cpu()])
    print(f"{'DMD':16}", ", ".join(f"{n} ms {dmd_error(reduced, truths, estimates, n):.4f}" for n in (5, 20)))
    sizes, recipe = spec.network["sizes"]["forecaster"], spec.recipe
    schedule = Schedule(arguments.steps or 3000, weight_decay=recipe["weight_decay"])
    for name in arguments.only or RIVALS:
        for seed in range(arguments.seeds):
            torch.manual_seed(seed)
            network = KnotForecaster(
                len(reduced.basis.modes), **sizes | {"core": sizes["core"] | RIVALS[name]}
            ).to(device)
            scale_forecaster(network, reduced.training.series)
            fit_forecaster(
                network,
                history,
                reduced.training,
                reduced.validation,
                recipe["batch"],
                schedule,
                recipe["kan_penalty"],
                metric,
            )

            def forecast(rows, steps, network=network):
                lead = torch.full((1, 1), steps * 1e-3 / spec.timing.window, device=device)
                return network(*history(reduced.test.clean(rows)), lead)[0][:, 0].detach()

            report(name, forecast)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", choices=["nek", "wake"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--scene", default="cylinder")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--vorticity-weight", type=float, default=0.0)
    parser.add_argument("--only", choices=list(RIVALS), action="append")
    arguments = parser.parse_args()
    (nek if arguments.flow == "nek" else wake)(arguments)


if __name__ == "__main__":
    main()
