import json
import subprocess
import sys
import time

import h5py
import numpy as np
import psutil
import pytest

from tests.solvers.flows import write_config
from tests.support import assert_clear_failure, run_vrflow
from vrflow.data.dataset import open_dataset
from vrflow.errors import InputError, SolverError
from vrflow.solvers.plan import load_simulation
from vrflow.solvers.simulate import simulate
from vrflow.solvers.tunnel import Tunnel

CIRCLE = 'shape = "circle", centre = [2.0, 2.0], diameter = 1.0'


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster:
        yield cluster.scheduler_address


def assert_matches_the_tunnel(path, run_name):
    """The file carries enough to rebuild its tunnel, which then gives the very same snapshots."""
    with h5py.File(path) as file:
        settings = json.loads(file.attrs["tunnel"])
    with open_dataset(path) as dataset:
        run = next(run for run in dataset.runs if run.name == run_name)
        tunnel = Tunnel(settings, run.inputs["inflow"][0])
        assert np.array_equal(tunnel.grid.mask, dataset.grid.mask)
        for t, stored in zip(run.t, run.read(slice(None)), strict=True):
            tunnel.advance(t)
            assert np.array_equal(stored, tunnel.snapshot("p" in dataset.units))


def test_the_command_writes_a_dataset(tmp_path):
    config, output = write_config(tmp_path), tmp_path / "data.h5"
    result = run_vrflow("simulate", config, "-o", output, "--jobs", 2, "--pressure")
    assert result.returncode == 0, result.stderr
    with open_dataset(output) as dataset:
        assert dataset.units == {"u": "m/s", "v": "m/s", "p": "Pa"}
        splits = [(run.name, run.split) for run in dataset.runs]
        assert splits == [("steady_1.0", "train"), ("steady_1.5", "test"), ("gust_00", "validation")]
        gust = dataset.runs[2]
        assert np.array_equal(gust.t, 0.25 * np.arange(1, 21))
        assert np.ptp(gust.inputs["inflow"]) > 0.1
        np.testing.assert_allclose(gust.read(slice(None))[:, 0, :, 0].mean(1), gust.inputs["inflow"], 1e-5)
    with h5py.File(output) as file:
        assert file.attrs["config"] == config.read_text()
    assert_matches_the_tunnel(output, "steady_1.5")
    assert_clear_failure(run_vrflow("simulate", config, "-o", output), "--overwrite")


def test_a_cluster_simulates_the_users_own_outline(tmp_path, scheduler):
    (tmp_path / "wedge.csv").write_text("x [cm],y [cm]\n0,0\n100,-50\n100,50\n")
    config = write_config(tmp_path, (CIRCLE, 'shape = "outline", file = "wedge.csv", position = [2, 2]'))
    assert load_simulation(config).flow.body.outline().tolist() == [[2, 2], [3, 1.5], [3, 2.5]]
    names = simulate(config, tmp_path / "data.h5", only=["steady_*"], scheduler=scheduler)
    assert names == ["steady_1.0", "steady_1.5"]
    (tmp_path / "wedge.csv").unlink()
    assert_matches_the_tunnel(tmp_path / "data.h5", "steady_1.0")


def test_finished_runs_survive_a_failed_one(tmp_path, scheduler, monkeypatch):
    advance = Tunnel.advance

    def failing(tunnel, t):
        if tunnel.inflow == 1.5 and t > 2:
            raise MemoryError
        advance(tunnel, t)

    monkeypatch.setattr(Tunnel, "advance", failing)
    config, output = write_config(tmp_path), tmp_path / "data.h5"
    with pytest.raises(SolverError, match="nothing was written"):
        simulate(config, output, only="steady_1.5", scheduler=scheduler)
    assert list(tmp_path.iterdir()) == [config]
    with pytest.raises(SolverError, match=r"2 of 3 runs: steady_1.5 failed \(MemoryError\)"):
        simulate(config, output, scheduler=scheduler)
    with open_dataset(output) as dataset:
        assert [run.name for run in dataset.runs] == ["steady_1.0", "gust_00"]
    assert_matches_the_tunnel(output, "steady_1.0")


def test_no_worker_outlives_a_killed_command(tmp_path):
    config = write_config(tmp_path, ("interval = 0.25", "interval = 1e4"))
    command = [sys.executable, "-m", "vrflow", "simulate", config, "-o", tmp_path / "data.h5", "--jobs", "1"]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (workers := [child for child in process.children(True) if child.num_threads() > 1]):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    deadline = time.monotonic() + 60
    while any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not (tmp_path / "data.h5").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("viscosity", "viscocity", "viscocity"),
        ("viscosity = 0.01", "viscosity = -1", "flow.viscosity"),
        ("viscosity = 0.01", "viscosity = 1e9", "SI units"),
        ("diameter = 1.0", "diameter = 20", "inside the 8 x 4 m channel"),
        ("diameter = 1.0", "diameter = 0.001", "cells across"),
        ("test = [1.5]", "test = [1.0]", "listed twice"),
        ("pace = 1.0", "pace = 1.0, max_angle_degrees = 5", "free-stream"),
        ("pace = 1.0", "pace = 1e9", "runs.changing.pace is past the limit"),
        (CIRCLE, 'shape = "outline", file = "lost.csv"', "lost.csv"),
        (CIRCLE, 'shape = "outline", points = [[1, 1], [2, 2], [2, 1], [1, 2]]', "crosses itself"),
    ],
)
def test_a_bad_config_names_the_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        simulate(write_config(tmp_path, (old, new)), tmp_path / "data.h5")


def test_a_pattern_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="steady_9"):
        simulate(write_config(tmp_path), tmp_path / "data.h5", only=["gust_*", "steady_9"])


def test_a_dataset_too_big_for_the_disk_is_refused_at_once(tmp_path):
    sizes = ("[48, 24]", "[4096, 4096]"), ("snapshots = 20", "snapshots = 1_000_000"), ("0.25", "1e-6")
    with pytest.raises(InputError, match="TB more than is free"):
        simulate(write_config(tmp_path, *sizes), tmp_path / "data.h5", only=["steady_1.0"])
