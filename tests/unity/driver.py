"""The C# core in a process of its own, which tests and the benchmark drive a call at a time."""

import os
import subprocess
from types import SimpleNamespace

import msgpack
import numpy as np
from scipy.spatial.transform import Rotation

from tests.server.rig import wait_for
from tests.unity import toolchain

MIRROR = np.array([1.0, 1.0, -1.0])  # the scene's axes to Unity's, as docs/layers.md has it
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
HAND = {"aim": None, "trigger": 0.0, "squeeze": 0.0, "stick": (0, 0), "button": ""}


class Thrown(Exception):
    """Its arguments are the C# exception's type, message and stack."""


def floats(data):
    return np.frombuffer(data, "<f4")


def look(direction):
    """Unity's Quaternion.LookRotation: the upright rotation that takes +z to `direction`."""
    x, y, z = direction
    return Rotation.from_euler("YX", (np.arctan2(x, z), -np.arctan2(y, np.hypot(x, z)))).as_quat()


def matrix(position, rotation):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_quat(rotation).as_matrix(), position
    return result


# An object that is moved, turned and scaled, for a scene to stand on.
ANCHOR = matrix((3, -1, 2), Rotation.from_euler("y", 70, degrees=True).as_quat()) @ np.diag([2, 2, 2, 1])


class Runner:
    def __init__(self, assembly, runtime):
        command = ["mono" if runtime == "mono" else toolchain.dotnet(), assembly]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, **pipes, env=os.environ | toolchain.ENVIRONMENT)
        self.gpu = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def __call__(self, method, /, **arguments):
        """`method` is a class of runner/ and one of its methods, such as "App.Step"."""
        self._send([*method.split("."), arguments])
        while True:
            size = self.process.stdout.read(4)
            assert size, "the runner has died"
            kind, *rest = msgpack.unpackb(self.process.stdout.read(int.from_bytes(size, "little")))
            if kind == "done":
                return rest[0]
            if kind == "thrown":
                raise Thrown(*rest)
            if (answer := self.gpu.do(kind, *rest)) is not None:
                self._send(answer)

    def _send(self, message):
        data = msgpack.packb(message, default=lambda array: array.tolist())
        self.process.stdin.write(len(data).to_bytes(4, "little") + data)
        self.process.stdin.flush()


class App:
    """A client and its picture. With `rig` it has a user too, whose devices are `senses`."""

    def __init__(self, runner, address, folder, *, gpu=None, rig=None, anchor=None, **options):
        self.call, self.gpu, runner.gpu = runner, gpu, gpu
        self.anchor = np.eye(4) if anchor is None else anchor
        self.folder, self.hold, self.eye, self.drive = folder, None, None, (0, 0, 0)
        self.senses = {"headset": rig == "headset", "left": dict(HAND), "right": dict(HAND)}
        self.senses |= {"head": ((0, 1.6 * (rig == "headset"), 0), UPRIGHT), "aspect": 1.8}
        self.senses |= {"cursor": (2, 2), "wheel": 0, "button": "", "keys": (0, 0, 0), "key": ""}
        defaults = {"code": "", "name": "", "role": None, "plain": False, "largest": 4096, "find": False}
        own = {"gpu": bool(gpu), "rig": bool(rig), "anchor": self.anchor.T.astype("<f4").tobytes()}
        runner("App.Start", address=address, folder=str(folder), **own, **defaults | options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.call("App.Stop")

    def step(self):
        """Make one picture."""
        own_rig = {"hold": self.hold, "eye": self.eye, "drive": self.drive}
        self.now = SimpleNamespace(**self.call("App.Step", senses=self.senses, **own_rig))
        return self.now

    def until(self, condition):
        try:
            wait_for(lambda: condition(self.step()))
        except AssertionError as error:
            error.add_note(f"{condition.__code__} never held of {self.now}")
            raise
        return self.now

    def reach(self, state):
        return self.until(lambda now: now.state == state)

    def ready(self):
        return self.until(lambda now: now.status == "" and now.velocity is not None)

    def stream(self, name="flow"):
        """Its scene time in the last picture, and its fields then."""
        found = self.call("App.Stream", name=name)
        return found["t"], floats(found["fields"]).reshape(found["shape"])

    def columns(self, layer):
        found = self.call("App.Columns", layer=layer) or {}
        return {name: floats(values) for name, values in found.items()}

    @property
    def tracking_space(self):
        return self.anchor @ matrix(*self.now.origin) @ np.diag([self.now.size] * 3 + [1])

    @property
    def camera(self):
        if self.eye:
            return matrix(self.eye[0], look(self.eye[1]))
        return self.tracking_space @ matrix(*self.senses["head"])

    def shoot(self, **lens):
        """The next picture, from the camera."""
        background = self.step().background or (0, 0, 0, 1)
        return self.gpu.do("render", self.camera, background, **lens)

    def in_world(self, position):
        """A point of the scene, in Unity's world."""
        return (self.anchor @ (*np.multiply(position, MIRROR), 1))[:3]

    def in_scene(self, world):
        return np.linalg.solve(self.anchor, (*world, 1))[:3] * MIRROR

    def count_bytes(self):
        """The most that a picture's expansion reads of textures, and what all textures hold."""
        self.until(lambda now: now.built)
        read = []
        while len(read) < 2:
            self.gpu.fills.clear()
            self.until(lambda _: any(shader == "Weigh" for _, shader, _ in self.gpu.fills))
            read.append(self.gpu.bytes_read("Weigh", "Sum", "Residual"))
        return max(read), self.gpu.bytes_held()

    def look_from(self, eye, target):
        """Place a camera of the app's own, by two points of the scene."""
        self.eye = self.in_world(eye), self.in_world(target) - self.in_world(eye)

    def place(self, position):
        """The row and column at which a point of the scene is drawn."""
        return self.gpu.pixel(self.camera, self.in_world(position))

    def color_at(self, image, position):
        return image[self.place(position)]

    def see(self, condition):
        """Shoot until `condition(color)` holds, where `color` gives the picture's at a point of the scene."""

        def seen(_):
            image = self.shoot()
            return condition(lambda *position: self.color_at(image, position))

        self.until(seen)

    def aim(self, target, start=None, hand="right"):
        """Point a controller or the mouse at a point of the world."""
        x, y, z, _ = np.linalg.solve(self.tracking_space, (*target, 1))
        if self.senses["headset"]:
            start = (
                (0.2, 1.3, 0.2) if start is None else np.linalg.solve(self.tracking_space, (*start, 1))[:3]
            )
            self.senses[hand]["aim"] = start, look(np.subtract((x, y, z), start))
        else:
            spread = np.tan(np.radians(self.now.degrees / 2))
            self.senses["cursor"] = np.array([x / self.senses["aspect"], y]) / z / spread

    def pull(self, pulled):
        self.senses["right"]["trigger"], self.senses["button"] = float(pulled), "left" * pulled
        self.step()

    def press(self, hand, button):
        for state in (button, ""):
            self.senses[hand]["button"] = state
            self.step()

    def press_wheel(self):
        for state in ("middle", ""):
            self.senses["button"] = state
            self.step()

    def type(self, key):
        for state in (key, ""):
            self.senses["key"] = state
            self.step()

    def locate(self, label, share=0.5):
        return self.call("App.Locate", label=label, share=share)

    def click(self, *labels, share=0.5):
        for label in labels:
            self.until(lambda _, label=label: self.locate(label))
            self.aim(self.locate(label, share))
            self.pull(True)
            self.pull(False)
