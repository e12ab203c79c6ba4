"""Textures and messages that every client must refuse, each wrong in one way."""

import struct
import zlib

import msgpack
import numpy as np

from tests.golden.session_cases import Recording, volume
from tests.protocol import lopsided, toy
from vrflow.codec.integers import pack

NOTHING = struct.pack("<II", 0, 0)


def deflated(raw):
    return zlib.compress(raw, 9, wbits=-15)


def sparse(count, packed):
    return struct.pack("<II", count, len(packed)) + packed


def texture(shape=(1, 1, 4, 4), unit=0.01, coefficients=NOTHING, fixes=NOTHING):
    units = struct.pack("<f", unit) * (shape[0] * shape[1])
    return struct.pack("<4s5H", b"VRT1", *shape, 1) + units + NOTHING + coefficients + fixes


def bad_textures():
    good = toy.BASIS.blob
    return {
        "empty": b"",
        "wrong-magic": b"VRT2" + good[4:],
        "cut-in-header": good[:9],
        "cut-in-data": good[: len(good) // 2],
        "trailing-bytes": good + b"\0",
        "no-rows": texture((1, 1, 0, 4)),
        "too-many-values": texture((1, 1, 60000, 60000)),
        "too-many-values-for-its-size": texture((1, 1, 8000, 8000)),
        "unit-not-a-number": texture(unit=float("nan")),
        "unit-zero": texture(unit=0.0),
        "more-entries-than-places": texture(coefficients=sparse(17, deflated(bytes(34)))),
        "entry-past-the-end": texture(coefficients=sparse(1, deflated(bytes([16, 2])))),
        "gap-that-wraps": texture(fixes=sparse(2, deflated(bytes([3, 255, 2, 2]) + b"\xfe\xff\xff\xff"))),
        "not-deflate": texture(coefficients=sparse(1, b"\x07\x07\x07")),
        "deflate-cut-short": texture(coefficients=sparse(8, deflated(bytes(8) + bytes(range(1, 9)))[:-5])),
        "escape-missing": texture(coefficients=sparse(1, deflated(bytes([0, 255])))),
        "deflate-bomb": texture(coefficients=sparse(1, deflated(bytes(1 << 20)))),
    }


def basis(shape=(2, 1, 2, 2, 2, 2, 2, 2), smooth=0, ranks=(1,), levels=(3, 3), row_level=3, values=8):
    """By default a good one: two modes of one field, in one brick with one row."""
    lists = [
        pack(np.array(each, np.uint32)) for each in ([*ranks, *levels], [row_level], [2] * values, [2, 4])
    ]
    counted = b"".join(struct.pack("<I", len(each)) + each for each in lists)
    return struct.pack("<4s8HI", b"VRB1", *shape, smooth) + NOTHING + counted


def bad_bases():
    good = lopsided.BASIS.blob
    return {
        "wrong-magic": b"VRB2" + good[4:],
        "cut-in-header": good[:15],
        "cut-in-data": good[: len(good) // 2],
        "trailing-bytes": basis() + b"\0",
        "no-modes": basis((0, 1, 2, 2, 2, 2, 2, 2), levels=()),
        "side-of-zero": basis((2, 1, 2, 2, 2, 0, 2, 2)),
        "side-past-its-axis": basis((2, 1, 2, 2, 2, 2, 2, 3), values=12),
        "too-many-cells": basis((2, 1, 4000, 4000, 4000, 4, 4, 4)),
        "too-many-rows": basis(ranks=(1 << 30,)),
        "too-few-values": basis(values=7),
        "too-many-smooth-rows": basis(smooth=2),
        "mode-level-too-high": basis(levels=(3, 25)),
        "row-level-too-high": basis(row_level=25),
    }


def frame(*updates):
    return msgpack.packb([1, 100.0, False, list(updates)])


def knots(**changes):
    update = {"type": "knots", "stream": "flow", "start": 0.5, "spacing": 0.001, "error": b"", "step": 0.001}
    update |= {"shift": None, "coarse": bytes(4), "sums": [], "data": pack(np.zeros(28, np.uint32))}
    return frame(update | changes)


def arrays(**changes):
    update = {"type": "arrays", "layer": "drops", "wall": 100.0, "delta": False, "count": 3}
    return frame(update | {"columns": ["x", "y", "z"], "steps": [0.1] * 3, "data": NOTHING} | changes)


def bad_messages():
    welcome, scene = (step["message"] for step in Recording().steps[:2])
    described = msgpack.unpackb(scene)
    mesh = next(layer for layer in described["layers"] if layer["kind"] == "mesh")

    def with_layer(layer):
        return [welcome, msgpack.packb(described | {"layers": [layer]})]

    def with_volume(**changes):
        solid = msgpack.unpackb(volume().steps[1]["message"])
        return [welcome, msgpack.packb(solid | {"streams": [solid["streams"][0] | changes]})]

    def texture_update(data, stream="flow"):
        return frame({"type": "texture", "stream": stream, "t": 0.5, "error": None, "data": data})

    def with_views(*streams):
        choice = {"kind": "choice", "id": "view", "options": ["Speed", "Error"], "layer": "field"}
        views = [{"label": "Speed", "stream": name, "quantity": "u", "scale": {}} for name in streams]
        setting = {"type": "setting", "control": "view", "views": views}
        return [welcome, msgpack.packb(described | {"controls": [choice]}), frame(setting)]

    after_scene = {
        "not-msgpack": [b"\xc1"],
        "cut-short": [knots()[:-3]],
        "bytes-after-the-end": [frame() + b"\x00"],
        "nested-too-deep": [b"\x91" * 2000 + b"\x00"],
        "array-claims-too-much": [b"\xdd\x7f\xff\xff\xff\x00"],
        "bin-claims-too-much": [b"\x91\xc6\x7f\xff\xff\xff\x00"],
        "unknown-type": [msgpack.packb({"type": "surprise"})],
        "frame-too-short": [msgpack.packb([1, 100.0])],
        "unknown-update": [frame({"type": "surprise"})],
        "clock-not-a-number": [
            frame(
                {
                    "type": "clock",
                    "wall": float("nan"),
                    "scene": 0.0,
                    "rate": 1.0,
                    "paused": False,
                    "epoch": 0,
                }
            )
        ],
        "knots-for-no-stream": [knots(), knots(stream="other")],
        "knots-delta-first": [knots(shift=0)],
        "knots-too-few": [knots(coarse=bytes(5))],
        "knots-none": [knots(coarse=b"", data=deflated(b""))],
        "knots-too-coarse": [knots(coarse=bytes([0, 0, 0, 16]))],
        "knots-spacing-zero": [knots(spacing=0.0)],
        "knots-data-is-text": [knots(data="text")],
        "knots-error-wrong-length": [knots(error=bytes(6))],
        "texture-wrong-fields": [
            texture_update(texture((1, 2, 13, 22))),
            texture_update(texture((1, 3, 13, 22))),
        ],
        "arrays-delta-first": [arrays(delta=True)],
        "arrays-delta-other-count": [arrays(), arrays(delta=True, count=4)],
        "arrays-too-many": [arrays(count=1 << 30)],
        "arrays-steps-missing": [arrays(steps=[0.1])],
        "arrays-miscount-the-vertices": [arrays(layer="skin", columns=["value"], steps=[0.1])],
    }
    return {name: [welcome, scene, *messages] for name, messages in after_scene.items()} | {
        "other-version": [msgpack.packb(msgpack.unpackb(welcome) | {"protocol": 1})],
        "frame-before-scene": [welcome, frame()],
        "volume-with-the-extent-of-a-plane": with_volume(extent=[0, 1, 0, 1]),
        "plane-with-the-extent-of-a-volume": with_volume(nz=1),
        "velocity-lacks-its-w": with_volume(fields=[{"name": name} for name in ("u", "v", "dye")]),
        "texture-not-the-volumes-cells": [
            *with_volume(),
            texture_update(texture((1, 4, 130, 22)), "volume"),
            texture_update(texture((1, 4, 13, 22)), "volume"),
        ],
        "vortices-of-no-velocity": with_layer({"kind": "vortices", "id": "vortices", "stream": "closeup"}),
        "views-too-few": with_views("flow"),
        "views-of-no-stream": with_views("flow", "other"),
        "unknown-layer-kind": with_layer(mesh | {"kind": "surprise"}),
        "triangle-past-the-vertices": with_layer(mesh | {"triangles": struct.pack("<3I", 0, 1, 4)}),
    }


def malformed_cases():
    for name, blob in bad_textures().items():
        yield f"texture-{name}", {"why": name.replace("-", " "), "blob": blob}
    for name, blob in bad_bases().items():
        yield f"basis-{name}", {"why": name.replace("-", " "), "basis": blob}
    for name, messages in bad_messages().items():
        yield f"message-{name}", {"why": name.replace("-", " "), "messages": messages}
