"""Small flows for the solver's tests."""

INFLOW = {"speed": 1.0, "low": 0.5, "high": 2.0, "acceleration": 1.0, "smoothing": 0.1}

CONFIG = """
[flow]
size = [8.0, 4.0]
cells = [48, 24]
viscosity = 0.01
body = { shape = "circle", centre = [2.0, 2.0], diameter = 1.0 }
inflow = { speed = 1.0, low = 0.5, high = 2.0, acceleration = 1.0, smoothing = 0.1 }

[runs]
snapshots = 20
interval = 0.25
steady = { train = [1.0], test = [1.5] }
changing = { validation = 1, low = 0.5, high = 2.0, pace = 1.0 }

[scene]
anything = "goes"
"""


def small_flow(**changes):
    """A cylinder of unit diameter at Re 100, as a settings table."""
    body = {"shape": "circle", "centre": [2.5, 2.5], "diameter": 1.0}
    return {"size": [10, 5], "cells": [80, 40], "viscosity": 0.01, "body": body, "inflow": INFLOW} | changes


def write_config(folder, *replacements):
    text = CONFIG
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    path = folder / "flow.toml"
    path.write_text(text)
    return path


BALL = {"shape": "sphere", "centre": [1.5, 1.5, 1.5], "diameter": 1.0}
IN_A_VOLUME = (
    ("[8.0, 4.0]", "[5.0, 3.0, 3.0]"),
    ("[48, 24]", "[30, 18, 20]"),
    ('shape = "circle", centre = [2.0, 2.0]', 'shape = "sphere", centre = [1.5, 1.5, 1.5]'),
)
CUBE_CORNERS = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
CUBE_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def small_volume(**changes):
    """A sphere of unit diameter at Re 100."""
    table = {"size": [5, 3, 3], "cells": [40, 24, 24], "body": BALL, "sides": "free-stream"}
    return small_flow(**table | changes)


def cube_obj(sides=CUBE_SIDES):
    """The unit cube, as an OBJ file's text."""
    lines = ["v {} {} {}".format(*corner) for corner in CUBE_CORNERS]
    return "\n".join(lines + ["f " + " ".join(str(corner + 1) for corner in side) for side in sides]) + "\n"
