"""The cylinder scene's error on held-out runs, beside PySensors, PyDMD and ridge regression.

    python -m benchmarks.accuracy.cylinder cylinder.h5

vrflow is scored through `evaluate`, on every snapshot, with one model for all rows. The peers are scored on
every seventh, and each is tuned on the validation runs anew for every row, knowing the noise level.
"""

import argparse
import json
from pathlib import Path

import torch

from benchmarks.accuracy.peers import PySensorsPeer, RidgePeer, dmd_error
from benchmarks.accuracy.reduced import Reduced, rows_before, with_noise
from vrflow.data.dataset import open_dataset
from vrflow.data.scene_file import load_scene
from vrflow.evaluation.evaluate import evaluate
from vrflow.models.device import choose_device

CASES = {
    "clean": (0, 0),
    "10 lost": (10, 0),
    "20 lost": (20, 0),
    "10% noise": (0, 0.1),
    "20% noise": (0, 0.2),
}
AHEAD = (5, 20)  # snapshots, which are 1 ms apart
STRIDE = 7
LOSS_PATTERNS = 40


def spoil(windows, lost, noise):
    sensors = windows.shape[2] // 2
    patterns = torch.rand(LOSS_PATTERNS, 1, sensors).argsort(-1) < lost
    gone = patterns[torch.arange(len(windows)) % LOSS_PATTERNS].repeat_interleave(2, -1).to(windows.device)
    return with_noise(windows, noise).masked_fill(gone, torch.nan)


def tuned(peer, inputs, truths, chosen=None):
    """The test error, with the setting that does best on validation."""

    def error(split, setting):
        return truths[split].mae(
            peer.predict(inputs[split], setting), chosen[split] if chosen else slice(None)
        )

    setting = min(peer.settings, key=lambda setting: error("validation", setting))
    return error("test", setting), setting


def peer_errors(reduced):
    truths = {split: reduced.truth(split, STRIDE) for split in ("validation", "test")}
    training = reduced.training
    everything = torch.arange(len(training), device=training.device)
    windows, coefficients = training.clean(everything), training.series.coefficients
    pysensors, errors = PySensorsPeer(training.series.readings, coefficients), {}
    for name, (lost, noise) in CASES.items():
        given = {s: spoil(getattr(reduced, s).clean(truth.rows), lost, noise) for s, truth in truths.items()}
        single, setting = tuned(pysensors, {split: window[:, -1] for split, window in given.items()}, truths)
        errors[name] = {
            "PySensors": single,
            "ridge": tuned(RidgePeer(with_noise(windows, noise), coefficients), given, truths)[0],
        }
        if name == "clean":
            estimates = {s: pysensors.predict(getattr(reduced, s).series.readings, setting) for s in truths}
    for steps in AHEAD:
        known, before = rows_before(training, everything, steps)
        pairs = {s: rows_before(getattr(reduced, s), truth.rows, steps) for s, truth in truths.items()}
        given = {split: getattr(reduced, split).clean(rows) for split, (_, rows) in pairs.items()}
        ridge = tuned(
            RidgePeer(windows[before], coefficients[known]),
            given,
            truths,
            {s: p[0] for s, p in pairs.items()},
        )
        errors[f"{steps} ms ahead"] = {
            "ridge": ridge[0],
            "PyDMD": dmd_error(reduced, truths, estimates, steps),
        }
    return errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scene", default="cylinder")
    parser.add_argument("--results", type=Path, help="reuse the JSON of `vrflow evaluate`")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    with open_dataset(arguments.data) as dataset:
        peers = peer_errors(Reduced(dataset, load_scene(arguments.scene), choose_device("auto")[0]))
    results = (
        json.loads(arguments.results.read_text())
        if arguments.results
        else evaluate(arguments.data, arguments.scene)
    )
    ours = {case["case"]: case for case in results["cases"]}
    ours |= {f"{round(lead['lead'] * 1000)} ms ahead": lead for lead in results["leads"]}
    print("Mean absolute error, m/s")
    for name in (*CASES, *(f"{steps} ms ahead" for steps in AHEAD)):
        mae, others = (
            ours[name]["mae"],
            ", ".join(f"{peer} {error:.4f}" for peer, error in peers[name].items()),
        )
        print(
            f"{name:12} vrflow {mae:.4f} (bound covers {ours[name]['coverage']:.1%}); "
            f"{others}: {min(peers[name].values()) / mae:.1f} times ours"
        )
    for steady, changing in zip(results["cases"], results["changing"]["cases"], strict=True):
        if steady["case"] in CASES:
            counts = [steady["snapshots"], changing["snapshots"]]
            both = (steady["coverage"] * counts[0] + changing["coverage"] * counts[1]) / sum(counts)
            print(
                f"The 90% bound, {steady['case']}: covers {both:.1%} of all held-out frames, "
                f"{steady['coverage']:.1%} of steady ones and {changing['coverage']:.1%} in gusts"
            )
    for name in ("stuck", "spiking"):
        print(f"One sensor {name}: {ours[name]['mae'] / ours['clean']['mae']:.2f} times clean")
    print(f"Gusts and ramps: {results['changing']['share_of_inflow']:.2%} of the mean inflow")
    clean = ours["clean"]
    print(f"Clean frames flagged {clean['outside']:.2%}, with a sensor left out {clean['distrusted']:.2%}")


if __name__ == "__main__":
    main()
