"""Carries out the core's graphics calls in OpenGL, with the package's own shaders and Unity's conventions."""

from concurrent.futures import ThreadPoolExecutor

import moderngl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.unity import toolchain

FORMATS = {"Byte": (1, "f1"), "Byte4": (4, "f1"), "Half": (1, "f2"), "Half4": (4, "f2")}
FORMATS |= {"Float": (1, "f4"), "Float4": (4, "f4")}
SIZE = 720, 400
FONT = 0
_EM, _CELL, _CELLS = 40, 64, 16
_SCREEN = np.array([[-1, -1, 0, 0, 0], [3, -1, 0, 2, 0], [-1, 3, 0, 0, 2]], "f4")
_NEAR, _FAR = 0.03, 1000.0


def projection(aspect, degrees):
    zoom, depth = 1 / np.tan(np.radians(degrees) / 2), _NEAR - _FAR
    lens = np.diag([zoom / aspect, zoom, (_FAR + _NEAR) / depth, 0])
    lens[2, 3], lens[3, 2] = 2 * _FAR * _NEAR / depth, -1
    return lens


def view(camera):
    """Unity's worldToCameraMatrix: its cameras look along +z, and OpenGL's along -z."""
    return np.diag([1, 1, -1, 1]) @ np.linalg.inv(camera)


def _bytes(texture):
    return texture.width * texture.height * texture.components * int(texture.dtype[1])


class Gpu:
    """A context belongs to a thread, so one of its own keeps this one apart from the viewer's."""

    def __init__(self):
        self.things, self.draws, self.fills = {}, [], []
        self._thread, self._programs, self._targets = ThreadPoolExecutor(1), {}, set()
        self._font, self._glyphs = ImageFont.load_default(_EM), {}
        self.do("open")

    def do(self, call, *arguments, **options):
        return self._thread.submit(getattr(self, f"_{call}"), *arguments, **options).result()

    def texels(self, texture):
        width, height = self.things[texture].size
        return np.frombuffer(self.do("read", texture), "f4").reshape(height, width, 4)

    def last_filled(self, shader):
        """The texels that the pass wrote last."""
        return self.texels(next(target for target, name, _ in reversed(self.fills) if name == shader))

    def bytes_held(self):
        """In every texture but the font's."""
        textures = [thing for name, thing in self.things.items() if name != FONT]
        return sum(_bytes(thing) for thing in textures if isinstance(thing, moderngl.Texture))

    def bytes_read(self, *shaders):
        """The most that these passes can have read in `fills`: all of each texture, each time."""
        values = [value for _, name, given in self.fills if name in shaders for value in given.values()]
        return sum(_bytes(self.things[value]) for value in values if isinstance(value, int))

    def pixel(self, camera, point):
        """The row and column at which a point of the world is drawn."""
        x, y, _, w = projection(SIZE[0] / SIZE[1], 45) @ view(camera) @ (*point, 1)
        return int((1 - y / w) / 2 * SIZE[1]), int((1 + x / w) / 2 * SIZE[0])

    def _open(self):
        self._gl = moderngl.create_standalone_context(require=410, backend="egl")
        self._screen = self._gl.buffer(_SCREEN)
        self._texture(FONT, _CELL * _CELLS, _CELL * _CELLS, "Byte4", True, False)
        self._write(FONT, bytes(4 * (_CELL * _CELLS) ** 2))

    def _texture(self, name, width, height, kind, smooth, target):
        components, dtype = FORMATS[kind]
        assert not (smooth and dtype == "f4"), "a headset need not filter 32-bit floats"
        # A new texture holds anything at all, so here it holds NaN.
        rubbish = b"\xff" * (width * height * components * int(dtype[1]))
        texture = self.things[name] = self._gl.texture((width, height), components, rubbish, dtype=dtype)
        texture.repeat_x = texture.repeat_y = False
        texture.filter = (moderngl.LINEAR if smooth else moderngl.NEAREST,) * 2
        self._targets |= {name} if target else set()

    def _write(self, name, data):
        texture = self.things[name]
        assert name not in self._targets
        texture.write(data[: _bytes(texture)])

    def _copy(self, source, rows, target, y):
        source, target = self.things[source], self.things[target]
        assert (source.components, source.dtype) == (target.components, target.dtype)
        assert source.width == target.width and rows <= min(source.height, target.height - y)
        target.write(source.read()[: rows * _bytes(source) // source.height], (0, y, source.width, rows))

    def _read(self, name):
        texture = self.things[name]
        return np.frombuffer(texture.read(), texture.dtype).astype("f4").tobytes()

    def _mesh(self, name, vertices, triangles, widths):
        self.things[name] = vertices, triangles, widths

    def _free(self, name):
        self._targets.discard(name)
        if isinstance(texture := self.things.pop(name, None), moderngl.Texture):
            texture.release()

    def _glyph(self, code):
        row, column = divmod(self._glyphs.setdefault(code, len(self._glyphs)), _CELLS)
        cell = Image.new("RGBA", (_CELL, _CELL))
        ImageDraw.Draw(cell).text((12, 48), chr(code), "white", self._font, "ls")
        upwards = np.asarray(cell)[::-1].tobytes()
        self.things[FONT].write(upwards, (column * _CELL, row * _CELL, _CELL, _CELL))
        box = np.array([self._font.getlength(chr(code)), -12, _CELL - 12, 48 - _CELL, 48]) / _EM
        return [*box.tolist(), column / _CELLS, (column + 1) / _CELLS, row / _CELLS, (row + 1) / _CELLS]

    def _fill(self, target, shader, values):
        assert target in self._targets and target not in [v for v in values.values() if isinstance(v, int)]
        self.fills.append((target, shader, values))
        frame = self._gl.framebuffer(self.things[target])
        frame.use()
        self._gl.enable_only(moderngl.NOTHING)
        plain = {"unity_ObjectToWorld": np.eye(4), "standInViewProjections": np.array([np.eye(4)] * 2)}
        self._run(shader, values | plain, self._screen, (3, 2))
        frame.release()

    def _probe(self, shader, values, point):
        """The colour that a shader for any mesh gives one point of the world."""
        frame = self._gl.simple_framebuffer((1, 1), dtype="f4")
        frame.use()
        self._gl.enable_only(moderngl.NOTHING)
        there, back = np.eye(4), np.eye(4)
        there[:3, 3], back[:3, 3] = point, np.negative(point)
        place = {"unity_ObjectToWorld": there, "standInViewProjections": np.array([back] * 2)}
        self._run(shader, values | place, self._screen, (3, 2))
        color = np.frombuffer(frame.read(components=4, dtype="f4"), "f4")
        frame.release()
        return color

    def _picture(self, draws):
        self.draws = draws

    def _render(self, camera, background, size=SIZE, degrees=45, eye=0, apart=0.0, only=None):
        """(rows, columns, 3), from one of two eyes that are `apart` from each other."""
        color, depth = self._gl.renderbuffer(size), self._gl.depth_renderbuffer(size)
        frame = self._gl.framebuffer(color, depth)
        frame.use()
        frame.clear(*background)
        self._gl.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST)
        self._gl.depth_func = "<="
        eyes = np.array([camera, camera])
        eyes[:, :, 3] += np.outer([-apart / 2, apart / 2], camera[:, 0])
        lens = projection(size[0] / size[1], degrees)
        shared = {"standInViewProjections": np.array([lens @ view(each) for each in eyes])}
        shared |= {"standInProjection": lens, "standInEyes": eyes[:, :, 3].astype("f4").tobytes()}
        shared |= {"standInFirstInstance": [eye, 0, 0, 0], "_ScreenParams": [*size, 0, 0], "_Pull": [0] * 4}
        for mesh, shader, values, matrix in self.draws:
            if self.things[mesh][1] and only in (None, shader):
                text = (toolchain.SHADERS / f"{shader}.shader").read_text("utf-8")
                frame.depth_mask = "ZWrite On" in text or ("ZWrite [" in text and values["_ZWrite"] == [1])
                frame.use()
                vertices, triangles = map(self._gl.buffer, self.things[mesh][:2])
                place = {"unity_ObjectToWorld": np.reshape(matrix, (4, 4)).T}
                self._run(shader, shared | values | place, vertices, self.things[mesh][2], triangles)
                vertices.release()
                triangles.release()
        image = np.frombuffer(frame.read(), np.uint8).reshape(size[1], size[0], 3)[::-1].astype(int)
        for each in (frame, color, depth):
            each.release()
        return image

    def _run(self, shader, values, vertices, widths, triangles=None):
        if shader not in self._programs:
            path, dialect = (
                toolchain.SHADERS / f"{shader}.shader",
                ("--version", "410", "--no-420pack-extension"),
            )
            stages = toolchain.translate(path, *dialect, defines=["UNITY_COLORSPACE_GAMMA"])
            self._programs[shader] = self._gl.program(*stages)
        program, inputs, unit = self._programs[shader], {}, 0
        for name in program:
            member, value = program[name], values.get(name.split(".")[-1])
            if isinstance(member, moderngl.Attribute):
                inputs[member.location] = name
            elif "." not in name and not name.startswith("SPIRV"):
                self.things[value].use(unit)
                member.value, unit = unit, unit + 1
            elif isinstance(value, np.ndarray):
                member.write(np.ascontiguousarray(value, "f4"))
            elif isinstance(value, bytes):
                member.write(value)
            elif value is not None:
                assert (len(value) == 1) == (member.dimension == 1), f"{name}: SetFloat is for floats alone"
                member.write(np.array(value[: member.array_length * member.dimension], "f4"))
            else:
                # Whatever the shader reads must have been set, so what was not is poison.
                size = member.array_length * member.dimension
                member.write(np.full(size, np.nan if "." in name and "standIn" not in name else 0, "f4"))
        assert max(inputs) < len(widths), f"{shader} reads what its mesh lacks"
        layout = " ".join(f"{n}f" if i in inputs else f"{n}x4" for i, n in enumerate(widths))
        names = [inputs[i] for i in range(len(widths)) if i in inputs]
        array = self._gl.vertex_array(program, [(vertices, layout, *names)], triangles)
        array.render()
        array.release()
