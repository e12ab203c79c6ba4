"""Bytes on the wire from a real server, and of single textures, beside SZ3 and ZFP at the same error."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pysz
import zfpy

import vrflow
from benchmarks.stream.impaired_link import Link, proxy
from benchmarks.stream.wake_run import WakeRun
from vrflow.client import Frame
from vrflow.codec.basis import decode_basis
from vrflow.codec.bounds import texture_bounds, to_texture
from vrflow.codec.texture import to_half
from vrflow.data.scene_file import SceneFile, load_scene
from vrflow.fields import Floats, Grid
from vrflow.pipeline.pipeline import Pipeline
from vrflow.protocol.messages import Scene
from vrflow.protocol.receiving.scene_state import SceneState
from vrflow.protocol.sending.broadcast import LOOK_AHEAD, describe_stream
from vrflow.protocol.sending.stream_coder import Snapshot, StreamCoder
from vrflow.protocol.wire import decode_downstream, encode, encode_frame
from vrflow.server.launch import serve_in_subprocess

RATE = 90
SETTLE, WATCH = 1.5, 5.0  # wall seconds


def sz3_bytes(planes: Sequence[Floats], bounds: Sequence[float]) -> int:
    config = pysz.szConfig()
    config.errorBoundMode, total = pysz.szErrorBoundMode.ABS, 0
    for plane, config.absErrorBound in zip(planes, bounds, strict=True):
        total += len(pysz.sz.compress(np.ascontiguousarray(plane), config)[0])
    return total


def zfp_bytes(planes: Sequence[Floats], bounds: Sequence[float]) -> int:
    """ZFP errs well under its tolerance, so it gets the loosest with which the real error is in bounds."""
    total = 0
    for plane, bound in zip(planes, bounds, strict=True):
        tries = [zfpy.compress_numpy(plane, tolerance=bound * 2.0**power) for power in range(6)]
        total += min(
            len(data) for data in tries if np.abs(zfpy.decompress_numpy(data) - plane).max() <= bound
        )
    return total


def on_the_wire(*arguments: object) -> tuple[float, float, float, float, list[Frame]]:
    """Bytes a second down and up with WebSocket's framing, frames a second, time scale, and some frames."""
    with (
        serve_in_subprocess(*arguments) as server,
        proxy(server.url, Link()) as link,
        vrflow.connect(link.url) as stream,
    ):
        time.sleep(SETTLE)
        before, frames = np.array([link.down, link.up, stream.frames_received, time.perf_counter()]), []
        for _ in range(30):
            time.sleep(WATCH / 30)
            frames.append(next(stream))
        *counts, seconds = (
            np.array([link.down, link.up, stream.frames_received, time.perf_counter()]) - before
        )
    scale = (frames[-1].t - frames[0].t) / (seconds * (1 - 1 / len(frames)))
    if any(frame.stale for frame in frames):
        print("  (some frames were stale, so the machine is too busy for this figure to count)")
    return counts[0] / seconds, counts[1] / seconds, counts[2] / seconds, scale, frames


def report_stream(title: str, *arguments: object) -> None:
    print(title)
    down, up, rate, scale, frames = on_the_wire(*arguments)
    stream = frames[0].stream
    bounds = [stream.bound * field.range for field in stream.fields]
    peer = RATE * np.mean([sz3_bytes([*frame.fields.values()], bounds) for frame in frames])
    print(f"  {down / 1e3:.1f} kB/s down and {up / 1e3:.2f} kB/s up, at {rate:.0f} frames a second")
    print(f"  played at time scale {scale:.2g}")
    print(f"  SZ3 at {RATE} Hz: {peer / 1e3:.0f} kB/s, {peer / down:.1f} times as much")
    print(f"  the basis, once: {stream.basis.size / 1e6:.2f} MB for {stream.modes} modes")


def report_knots(scene: SceneFile, run: WakeRun) -> None:
    """The bound on knots is a statistical one, so look at every cell of real forecasts."""
    pipeline = Pipeline(scene, device="cpu")
    basis, worst, seconds, sent, held = pipeline.basis, 0.0, [], [], None
    stream = describe_stream("flow", pipeline.spec.fields, pipeline.grid, basis)
    coder, received = StreamCoder(stream, basis), SceneState(Scene(title="", streams=[stream]))
    bounds = texture_bounds(stream.fields, stream.bound).reshape(-1, *[1] * len(stream.shape))
    for index, values in enumerate(run.readings):
        pipeline.ingest(index * run.interval, values)
        estimate, started = pipeline.estimate(), time.perf_counter()
        parts = estimate.knot_times, estimate.coefficients, estimate.error
        published = coder.forecast(*parts, None).until(estimate.t + 0.02 * LOOK_AHEAD)
        update, held = published.encoded(held), published
        seconds.append(time.perf_counter() - started)
        sent.append((estimate, update))
    for estimate, update in sent:
        received.apply(decode_downstream(encode_frame(1, 0.0, True, [update])).updates[0])
        shown = received.streams["flow"].timeline.at(estimate.t + run.interval / 4)
        given = estimate.coefficients[np.abs(estimate.knot_times - shown.knot_times[:, None]).argmin(1)]
        errors = np.abs(to_half(basis.expand(shown.knots)) - basis.expand(given))
        worst = max(worst, np.max(errors / bounds))
    print(f"Knots of {len(seconds)} forecasts")
    print(f"  worst cell {worst:.2f} of the bound, in half floats")
    print(f"  {1e3 * np.median(seconds):.3f} ms to quantise and encode one")


def report_truth(scene: SceneFile, run: WakeRun) -> None:
    """Each snapshot stands alone: its knot is a keyframe, and the message around it counts."""
    spec = scene.model()
    basis = decode_basis(scene.parts[spec.basis])
    stream = describe_stream(
        "truth", spec.fields, Grid(np.array(spec.x), np.array(spec.y), basis.mask), basis
    )
    coder, received = StreamCoder(stream, basis), SceneState(Scene(title="", streams=[stream]))
    state = received.streams["truth"]
    scales = np.array([field.scale for field in stream.fields])
    bounds = stream.bound * np.array([field.range for field in stream.fields])

    def send(*updates: bytes) -> int:
        frame = encode_frame(1, 0.0, True, list(updates))
        for update in decode_downstream(frame).updates:
            received.apply(update)
        return len(frame)

    sizes, worst = [], []
    for fields in run.snapshots[:: len(run.snapshots) // 20] * basis.mask:
        wanted = to_texture(fields, stream.fields)
        forecast = coder.forecast(np.zeros(1), basis.project(wanted)[None], None, 1.0)
        snapshot = Snapshot(0.0, fields, None, None, forecast)
        modal = send(forecast.until(0.0).encoded(), encode(coder.texture(snapshot, plain=False)))
        shown = to_half(basis.expand(state.timeline.at(0.0).coefficients) + state.texture.planes)
        plain = send(encode(coder.texture(snapshot, plain=True)))
        worst.append(
            [(np.abs(x - wanted).max((1, 2)) * scales / bounds).max() for x in (shown, state.texture.planes)]
        )
        sizes.append((modal, plain, sz3_bytes(fields, bounds), zfp_bytes(fields, bounds)))
    (modal, plain, sz3, zfp), errors = np.mean(sizes, 0), np.max(worst, 0)
    print(f"One snapshot of the solver, within {' and '.join(f'{bound:.4f}' for bound in bounds)} m/s")
    print(f"  basis and residual: {modal:.0f} B, worst cell {errors[0]:.3f} of the bound")
    print(f"  SZ3: {sz3:.0f} B, {sz3 / modal:.1f} times as much")
    print(f"  with no basis: {plain:.0f} B, worst cell {errors[1]:.3f} of the bound")
    print(f"  ZFP: {zfp:.0f} B, of which that is {plain / zfp:.2f}")


def report_volume(name: str, scene: SceneFile) -> None:
    report_stream(f"{name}, as shipped", "--scene", name)
    report_knots(scene, WakeRun(scene, 30 * scene.model().timing.reading_interval))


def report_plane(name: str, scene: SceneFile) -> None:
    report_stream(f"{name}, as shipped", "--scene", name)
    run = WakeRun(scene, 0.3)
    with tempfile.TemporaryDirectory() as folder:
        log = run.write_log(Path(folder, "log.csv"), SETTLE + WATCH + 10)
        options = "--scene", name, "--source", log, "--time-scale", 1
        report_stream("At full speed, from a log", *options)
    report_knots(scene, run)
    report_truth(scene, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", action="append", help="by default the cylinder and the wing")
    for name in parser.parse_args().scene or ["cylinder", "wing"]:
        scene = load_scene(name)
        (report_volume if scene.model().z else report_plane)(name, scene)


if __name__ == "__main__":
    main()
