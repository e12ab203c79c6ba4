"""A scripted trainee who follows the whole procedure, or makes one slip in it. Start
`vrflow serve --scene deicing --scenario two-step-snow`, then run:

    python examples/deicing_procedure.py
    python examples/deicing_procedure.py --slip wrong-report

It knows only what an operator does: what it sees on the skin, what its wand feels, and the clock.
"""

import argparse
import math
import re
import time

import numpy as np

import vrflow

POSES_A_SECOND = 45
SLIPS = ("late-second-step", "type-iv-on-ice", "misses-clear-ice", "one-side", "wrong-report")
# The m/s of the aim over the skin, and the rows of the mesh from one pass to the next.
TYPE_I, TOUCH_UP, TYPE_IV, WAND = (1.3, 3), (0.7, 2), (2.2, 3), (2.5, 5)
SLANT = np.array([0.7, -0.7, 0.0])  # aft and down at 45 degrees
STAND_OFF, ARM, CHEST, ABOVE_THE_SKIN = 1.6, 1.7, 1.25, 1.0  # m
BESIDE_THE_CABIN = 2.75  # the least z of the basket


class Operator:
    """`job` yields poses, POSES_A_SECOND for each second, and uses the `client` for all else."""

    def __init__(self, client, slip=None, wait=200.0):
        self.client, self.slip, self.wait = client, slip, wait
        self.controls = {control.id: control for control in client.scene.controls}

    def job(self, parts=()):
        """On these parts, or on all."""
        parts = list(parts or self.controls["truck"].options[1:])
        # Round the aircraft, so that the truck has the least way to go.
        parts.sort(key=["left wing", "left tailplane", "right tailplane", "right wing"].index)
        air = float(re.search(r"Air (\S+)", self.status)[1])
        self.client.set("mix", 35.0 if air >= -8 else 50.0)
        self.client.set("pattern", "Medium")
        began = None
        for part in parts:
            if self.slip == "one-side" and part.startswith("right"):
                continue
            yield from self.go_to(part)
            yield from self.clean(part)
            if self.slip == "late-second-step":
                yield from self.rest(self.wait)
            self.client.set("fluid", "Type IV")
            yield from self.move(self.sheet(part)[0])
            began = began or self.clock
            yield from self.sweep(self.sheet(part), "nozzle", *TYPE_IV)
        hour, minute = began
        wrong = self.slip == "wrong-report"
        self.client.set("report_fluid", "Type IV")
        self.client.set("report_concentration", 50.0 if wrong else 100.0)
        self.client.set("report_hour", hour)
        self.client.set("report_minute", (minute + 5 * wrong) % 60)
        yield from self.rest(1)
        self.client.set("report")
        self.client.set("finish")

    def clean(self, part):
        """Type I over all of it, and again wherever ice is seen or felt."""
        sheet = self.sheet(part)
        self.client.set("fluid", "Type I")
        if self.slip == "type-iv-on-ice":
            yield from self.sweep(sheet[: -len(sheet) // 4], "nozzle", *TYPE_I)
            return
        yield from self.sweep(sheet, "nozzle", *TYPE_I)
        if self.slip == "misses-clear-ice":  # by feeling only along the trailing edge
            yield from self.sweep(sheet[:, -8:], "wand", *WAND)
            return
        yield from self.rest(2)
        suspect = np.ones(sheet.shape[:2], bool)
        for _ in range(4):
            felt = yield from self.sweep(sheet, "wand", *WAND, only=suspect.any(1)[:, None] | suspect)
            found = np.vstack([*felt, sheet[self.seen(part)]])
            if not len(found):
                return
            suspect = np.linalg.norm(sheet[:, :, None] - found, axis=3).min(2) < (0.55 if felt else 0.2)
            yield from self.sweep(sheet, "nozzle", *TOUCH_UP, only=suspect)
            yield from self.rest(2)

    def sweep(self, sheet, tool, pace, spacing, only=None):
        """From the tip inboard, and each pass from the leading edge aft. Returns where it felt ice."""
        felt = []
        for row in np.linspace(0, len(sheet) - 1, math.ceil(len(sheet) / spacing) + 1).round().astype(int):
            line = sheet[row] if only is None else sheet[row][only[row]]
            if len(line) < 2:
                continue
            yield from self.move(sheet[row])
            along = np.concatenate([[0], np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()])
            # It lingers over the nose, from which fluid runs off.
            steps = along[-1] * np.linspace(0, 1, round(along[-1] / pace * POSES_A_SECOND) + 2) ** 1.2
            for target in np.transpose([np.interp(steps, along, axis) for axis in line.T]):
                if tool == "wand" and "glassy" in self.status:
                    felt.append(target - (0.2, 0, 0))
                yield self.pose(tool, target, sheet[row])
        return felt

    def pose(self, tool, target, line):
        if tool == "wand":
            return tool, target, SLANT, 1.0, self.drive(line)
        chest = self.basket + np.array([0, CHEST, 0])
        arm = target - STAND_OFF * SLANT - chest
        tip = chest + arm * min(ARM / np.linalg.norm(arm), 1)
        return tool, tip, target - tip, 1.0, self.drive(line)

    def drive(self, line):
        """Towards the place from which to work this chord."""
        (x, _, z), top = (line[0] + line[-1]) / 2, line[:, 1].max()
        goal = (x - 0.9, top + ABOVE_THE_SKIN, math.copysign(max(abs(z), BESIDE_THE_CABIN), z))
        return (2 * (goal - self.basket)).clip(-1, 1)

    def move(self, line):
        while np.abs(drive := self.drive(line)).max() > 0.95:
            yield "nozzle", self.basket, SLANT, 0.0, drive

    def go_to(self, part):
        self.client.set("truck", part)
        yield from self.rest(0.5)
        while "on its way" in self.status:
            yield from self.rest(0.2)

    def rest(self, seconds):
        for _ in range(round(seconds * POSES_A_SECOND)):
            yield "nozzle", self.basket, SLANT, 0.0, (0.0, 0.0, 0.0)

    def sheet(self, part):
        """(rows, columns, 3) points of its skin, from the tip inboard and from the leading edge aft."""
        return self.arranged(part, self.mesh(part).points)

    def seen(self, part):
        coats = self.client.layer(self.mesh(part).id).values
        return self.arranged(part, coats["frost"] + coats["snow"] + coats["rime"]) > 0

    def arranged(self, part, values):
        out = np.abs(self.mesh(part).points[:, 2])
        return values[np.argsort(-out, kind="stable")].reshape(len(set(out)), -1, *values.shape[1:])

    def mesh(self, part):
        return next(layer for layer in self.client.scene.layers if layer.id == part.replace(" ", "-"))

    @property
    def basket(self):
        mounts = self.client.layer("motion").mounts
        return np.array(next(mount.position for mount in mounts if mount.rider == self.client.welcome.client))

    @property
    def status(self):
        return self.client.layer("status").text

    @property
    def clock(self):
        return tuple(map(float, re.search(r"Clock (\d+):(\d+)", self.status).groups()))


def work(url, slip=None, code=""):
    """Do the job in real time on a fresh aircraft, and return the server's verdict."""
    with vrflow.connect(url, role="trainee", name=slip or "by-the-book", code=code) as client:
        if all(control.id != "truck" for control in client.scene.controls):
            return "This needs a scenario with a boom and two steps, such as two-step-snow."
        while (
            not (status := client.layer("status")) or "Nozzle:" not in status.text or "Air" not in status.text
        ):
            time.sleep(0.1)
        started = time.perf_counter()
        for count, (*pose, drive) in enumerate(Operator(client, slip).job()):
            time.sleep(max(0.0, started + count / POSES_A_SECOND - time.perf_counter()))
            client.pose(*pose, drive=drive)
        while True:
            for event in client.events():
                if event.kind in ("result", "rejected"):
                    return event.text
            client.sample()  # raises if the server has gone
            time.sleep(0.1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--slip", choices=SLIPS)
    parser.add_argument("--url", default="ws://127.0.0.1:8765")
    parser.add_argument("--code", default="", help="the trainees' join code, if the server asks for one")
    options = parser.parse_args()
    print(work(options.url, options.slip, options.code))
