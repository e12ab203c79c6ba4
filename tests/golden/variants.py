"""Every key of two sessions, left out or given a doubtful value, with what Python makes of that.

The page and the Unity package must agree with Python on each.
"""

import math
from functools import cache
from pathlib import Path

import msgpack

from vrflow.errors import ProtocolError
from vrflow.protocol.messages import Hello
from vrflow.protocol.receiving.receiver import Receiver

_OF_A_VOLUME = ("type", "title", "colormaps", "streams", "layers")
_OTHER_VALUES = {
    bool: lambda _: [1],
    int: lambda _: [-1, 0, 2**40, 0.5],
    float: lambda _: [-1, 0, math.nan, "1"],
    str: lambda text: ["", f"{text}\n", 1],
    bytes: lambda data: [b"", b"\xff" + data, "text"],
    list: lambda items: [[], items * 9, {}],
    dict: lambda _: [{}, []],
    type(None): lambda _: [True],
}


def _changes(value):
    """Pairs of a description and a changed copy."""
    for other in [None, *_OTHER_VALUES[type(value)](value)]:
        yield f" = {other!r:.20}", other
    if isinstance(value, dict):
        for key in sorted(value.keys() - {"roles"}):  # which only the server reads
            yield f" without {key}", {name: each for name, each in value.items() if name != key}
            for what, changed in _changes(value[key]):
                yield f".{key}{what}", value | {key: changed}
    elif isinstance(value, list):
        kinds = [item.get("kind") if isinstance(item, dict) else None for item in value]
        for at in sorted(map(kinds.index, set(kinds))):
            for what, changed in _changes(value[at]):
                yield f"[{kinds[at] or at}]{what}", [*value[:at], changed, *value[at + 1 :]]


def _taken(messages):
    receiver = Receiver(Hello(protocol=2))
    try:
        for message in messages:
            receiver.receive(message, 0.0)
    except ProtocolError:
        return False
    return True


def _sent(session):
    steps = msgpack.unpackb((Path(__file__).parent / "sessions" / f"{session}.bin").read_bytes())["steps"]
    return [step["message"] for step in steps if step["do"] == "receive"]


@cache
def variants():
    """The welcome and the scene, and for each variant: its name, how many of those two precede it, its
    message, and whether Python takes it."""
    sent, volume = _sent("everything"), msgpack.unpackb(_sent("volume")[1])
    first_of_type = {"volume": (1, {key: volume[key] for key in _OF_A_VOLUME}, False)}
    for at, message in enumerate(map(msgpack.unpackb, sent)):
        for part in message[3] if isinstance(message, list) else [message]:
            first_of_type.setdefault(part["type"], (min(at, 2), part, isinstance(message, list)))
    found = []
    for name, (before, part, in_frame) in first_of_type.items():
        for what, changed in _changes(part):
            message = msgpack.packb([1, 100.0, False, [changed]] if in_frame else changed)
            found.append((name + what, before, message, _taken([*sent[:before], message])))
    return sent[:2], found


def check_verdicts(taken):
    """Given whether a client took each variant."""
    pairs = zip(variants()[1], taken, strict=True)
    wrong = [f"{'took' if own else 'refused'} {name}" for (name, *_, python), own in pairs if own != python]
    assert not wrong, "\n".join(["Unlike Python, the client", *wrong])
