"""What a scene asks of a headset's GPU, by count, and whether its bricks leave seams in the vorticity.

The textures are those that the viewer makes on a graphics card's path. All clients make the same ones.
"""

import argparse
import gc
from contextlib import closing

import numpy as np
from vispy import gloo

from benchmarks.clients.viewer import report
from benchmarks.stream.wake_run import WARM_UP
from vrflow.cli.threads import use_one_thread
from vrflow.client import Frame, connect
from vrflow.codec.bounds import to_texture
from vrflow.data.scene_file import load_scene
from vrflow.fields import VORTICITY
from vrflow.protocol.layers import Slice, Tracers, Vortices
from vrflow.server.launch import serve_in_subprocess
from vrflow.solvers.tunnel import Tunnel
from vrflow.viewer import capture
from vrflow.viewer.canvas import hidden_canvas
from vrflow.viewer.viewer import Viewer

BYTES_A_TEXEL = {"rgba32f": 16, "rgba16f": 8, "rgba8": 4, "r16f": 2, "r8": 1}


def texture_megabytes() -> float:
    gc.collect()
    textures = [each for each in gc.get_objects() if type(each) is gloo.Texture2D]
    return sum(np.prod(t.shape[:2]) * BYTES_A_TEXEL.get(t.internalformat, 4) for t in textures) / 1e6


def triangles(viewer: Viewer) -> int:
    """Of the flow's layers, at most."""
    layers = viewer.scene.layers
    quads = [each.count * (15 if each.trail else 1) for each in layers if isinstance(each, Tracers)]
    return 2 * (sum(quads) + sum(each.facets for each in layers if isinstance(each, Vortices)))


def report_seams(name: str, frame: Frame, top: float) -> None:
    """Central differences of what the basis misses of the solver's flow, by whether they span two bricks."""
    scene, basis, fields = load_scene(name), frame.basis, frame.stream.fields
    tunnel = Tunnel(scene.settings["tunnel"])
    tunnel.advance(WARM_UP)
    exact = to_texture(tunnel.snapshot(), fields) * basis.mask
    missed = (basis.expand(basis.project(exact)) - exact).T * [field.scale for field in fields]
    across, within = [], []
    for axis, (centres, side) in enumerate(zip(frame.grid.axes, basis.tiling.sides[::-1], strict=True)):
        others = [component for component in range(len(frame.grid.axes)) if component != axis]
        slopes = np.moveaxis(np.gradient(missed[..., others], centres, axis=axis), axis, 0)
        spans = np.isin(np.arange(len(centres)) % side, (0, side - 1))
        across.append(slopes[spans].ravel())
        within.append(slopes[~spans].ravel())
    for what, slopes in (("across bricks", across), ("within a brick", within)):
        shares = 100 * np.abs(np.concatenate(slopes)) / top
        figure = f"{np.sqrt(np.mean(shares**2)):.2f}% rms, {np.percentile(shares, 99.9):.1f}% at the 99.9th"
        report(f"error of a slope {what}", f"{figure} percentile, of the vorticity's scale")


def measure(name: str) -> None:
    print(name, flush=True)
    with serve_in_subprocess("--scene", name) as server, connect(server.url, role="trainee") as client:
        viewer = Viewer(client)
        viewer.state.gpu.software = False
        capture.wait_for_data(viewer, lambda: None)
        frame = client.sample()
    report("read for one expansion", f"{frame.basis.bytes_read / 1e6:5.1f} MB")
    report("textures", f"{texture_megabytes():5.1f} MB")
    report("triangles of tracers and vortices, at most", f"{triangles(viewer):,}")
    views = [view for layer in viewer.scene.layers if isinstance(layer, Slice) for view in layer.views]
    report_seams(name, frame, next(view.scale.high for view in views if view.quantity == VORTICITY))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=["cylinder", "wing"])
    use_one_thread()
    with closing(hidden_canvas()):
        for each in parser.parse_args().scenes:
            measure(each)
