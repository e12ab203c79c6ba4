"""Programs, textures and render targets in the current GL context."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from vispy import gloo
from vispy.gloo import gl

from vrflow.errors import InputError
from vrflow.protocol.layers import Scale

Rgba = tuple[float, float, float, float]

_GLSL = Path(__file__).parent / "glsl"
_PREAMBLE = "#version 120\n#extension GL_ARB_shader_texture_lod : enable\n"
# For each pass that draws, the file that gives it its vertices. The others fill a target.
_BINDINGS = {name: name for name in ("marks", "mesh", "cut", "sky", "spheres", "surface")}
_BINDINGS |= dict.fromkeys(("fall", "spray", "streaks", "ribbons", "vortices"), "quads")
_TABLE_WIDTH = 4096
_MOST_ITEMS = 1 << 24  # past which a float32 is no exact index
_QUAD_TRIANGLES = np.array([0, 1, 2, 2, 1, 3], np.uint32)
_QUAD = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.float32)
_SOFTWARE = re.compile("llvmpipe|softpipe|swiftshader|software|basic render", re.IGNORECASE)


@lru_cache(1024)
def rgba(color: str) -> Rgba:
    red, green, blue, alpha = (byte / 255 for byte in bytes.fromhex(color[1:].ljust(8, "f")))
    return red, green, blue, alpha


def texture(data: ArrayLike, kind: str = "rgba32f", linear: bool = False) -> gloo.Texture2D:
    """From (rows, columns, channels), with row 0 at the bottom."""
    values = np.ascontiguousarray(data, np.float32)
    layout = "rgba" if kind.startswith("rgba") else "red"
    filtering = "linear" if linear else "nearest"
    return gloo.Texture2D(values, format=layout, internalformat=kind, interpolation=filtering)


def table_of(items: ArrayLike, channels: int = 4) -> np.ndarray:
    """In the rows of a table, with zeros after the last."""
    flat = np.reshape(items, (-1, channels))
    rows = np.zeros((max(math.ceil(len(flat) / _TABLE_WIDTH), 1), _TABLE_WIDTH, channels), np.float32)
    rows.reshape(-1, channels)[: len(flat)] = flat
    return rows


def as_table(name: str, items: ArrayLike, kind: str = "rgba32f") -> dict[str, Any]:
    """A pass's two inputs for a new table."""
    rows = table_of(items, 4 if kind.startswith("rgba") else 1)
    return {f"u_{name}": texture(rows, kind), f"u_{name}_rows": len(rows)}


def buffer(values: ArrayLike) -> gloo.VertexBuffer:
    return gloo.VertexBuffer(np.ascontiguousarray(values, np.float32))


def quad_corners(count: int) -> np.ndarray:
    """(4 count, 2): 0 or 1 along each quad, and -1 or 1 across it."""
    return np.tile(_QUAD * (1, 2) - (0, 1), (count, 1))


def quad_indices(count: int) -> gloo.IndexBuffer:
    """Triangles for quads of four vertices each, in the order of `quad_corners`."""
    return gloo.IndexBuffer((4 * np.arange(count, dtype=np.uint32)[:, None] + _QUAD_TRIANGLES).ravel())


def quads(count: int) -> dict[str, Any]:
    """The inputs of a pass that places each of so many quads from its index."""
    corners = np.column_stack([np.arange(4 * count) // 4, quad_corners(count)])
    return {"indices": quad_indices(count), "a_quad": buffer(corners)}


def build_program(source: str) -> gloo.Program:
    """Both stages from one source, in which FRAGMENT tells them apart. It may call the shared maths."""
    source = read_glsl("generated/vrflow") + source
    return gloo.Program(_PREAMBLE + source, f"{_PREAMBLE}#define FRAGMENT\n{source}")


def read_glsl(*names: str) -> str:
    return "".join((_GLSL / f"{name}.glsl").read_text("utf-8") for name in names)


def _bound_pass(name: str) -> str:
    if name in _BINDINGS:
        return read_glsl("generated/drawing", f"generated/{name}", "varyings", _BINDINGS[name])
    return read_glsl(f"generated/{name}", "fill")


class Target:
    """A texture to draw into."""

    def __init__(self, data: ArrayLike, kind: str = "rgba32f", linear: bool = False) -> None:
        self.texture = texture(data, kind, linear)
        self.shape = self.texture.shape[:2]
        self._framebuffer = gloo.FrameBuffer(self.texture)

    def as_table(self, name: str) -> dict[str, Any]:
        return {f"u_{name}": self.texture, f"u_{name}_rows": self.shape[0]}

    @contextmanager
    def bound(self) -> Iterator[None]:
        with self._framebuffer:
            gloo.set_viewport(0, 0, *self.shape[::-1])
            gloo.set_state(blend=False, depth_test=False)
            yield


class _Program:
    """A program, and the inputs that it holds."""

    def __init__(self, source: str) -> None:
        self._program = build_program(source)
        self._held: dict[str, Any] = {}

    def draw(self, mode: str, indices: gloo.IndexBuffer | None, inputs: dict[str, Any]) -> None:
        for name, value in inputs.items():
            # Most inputs are as they were, and sending one costs far more than comparing it.
            if self._held.get(name) != (plain := value.tobytes() if isinstance(value, np.ndarray) else value):
                self._program[name], self._held[name] = value, plain
        self._program.draw(mode, indices)


class Gpu:
    """Layers share the programs, so each draw names all its inputs.

    Those in capitals are whole numbers to compile in: a software renderer runs both sides of other branches.
    """

    def __init__(self) -> None:
        self.largest_texture: int = gl.glGetParameter(gl.GL_MAX_TEXTURE_SIZE)
        self.software = bool(_SOFTWARE.search(gl.glGetParameter(gl.GL_RENDERER)))
        self.blank = texture(np.zeros((1, 1, 4)))
        self.quad = buffer(_QUAD)
        self._programs: dict[tuple[str, str], _Program] = {}

    def draw(self, name: str, mode: str, indices: gloo.IndexBuffer | None = None, **inputs: Any) -> None:
        constants = "".join(
            [f"const int {key} = {inputs.pop(key):d};\n" for key in list(inputs) if key.isupper()]
        )
        if (name, constants) not in self._programs:
            self._programs[name, constants] = _Program(constants + _bound_pass(name))
        self._programs[name, constants].draw(mode, indices, inputs)

    def check_texture(self, width: int, height: int, what: str) -> None:
        if max(width, height) > self.largest_texture:
            limit = f"this GPU's limit of {self.largest_texture}"
            raise InputError(f"{what} needs a texture of {width} x {height}, past {limit}")

    def check_table(self, items: int, what: str) -> None:
        if items > _MOST_ITEMS:
            raise InputError(f"{what} needs a table of {items} texels, past the limit of {_MOST_ITEMS}")
        self.check_texture(_TABLE_WIDTH, math.ceil(items / _TABLE_WIDTH), what)

    def table_target(self, items: int, what: str) -> Target:
        self.check_table(items, what)
        return Target(table_of(np.zeros((items, 4), np.float32)))

    def fill(self, name: str, target: Target, **inputs: Any) -> None:
        with target.bound():
            self.draw(name, "triangle_strip", a_uv=self.quad, **inputs)


class Colormaps:
    def __init__(self, gpu: Gpu, stops: Mapping[str, Sequence[str]]) -> None:
        self._textures = {
            name: texture([[rgba(color) for color in colors]], "rgba8", linear=True)
            for name, colors in stops.items()
        }
        self._clear = {name for name, colors in stops.items() if any(rgba(c)[3] < 1 for c in colors)}
        self._none = {"u_colormap": gpu.blank, "u_stops": 0, "u_range": (0, 1)}

    def is_opaque(self, scale: Scale) -> bool:
        return scale.colormap not in self._clear

    def inputs(self, scale: Scale | None) -> dict[str, Any]:
        if scale is None:
            return self._none
        colors = self._textures[scale.colormap]
        return {"u_colormap": colors, "u_stops": colors.shape[1], "u_range": (scale.low, scale.high)}
