"""A graph of operations as the bytes of an ONNX model.

Not through the `onnx` package, whose import would add half to a server's start on Python 3.11. The
field numbers are those of onnx.proto.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

ELEMENT_TYPES = {"float32": 1, "int32": 6, "int64": 7, "bool": 9}
_IR_VERSION, _OPSET = 9, 20
_INTEGER_ATTRIBUTE = 2


@dataclass(eq=False)
class Node:
    operator: str
    inputs: Sequence["Value"]
    attributes: Mapping[str, int] = field(default_factory=dict)


Value = Node | np.ndarray | str  # computed, constant, or an input by its name
Port = tuple[Value, np.ndarray]  # an input or an output, with an array of its shape and type


def encode_model(inputs: Sequence[Port], outputs: Sequence[Port]) -> bytes:
    """Whatever no output needs is left out."""
    names = {id(name): str(name) for name, _ in inputs}
    graph: list[tuple[int, bytes | str]] = [(2, "network")]
    waiting = [value for value, _ in outputs]
    while waiting:
        value = waiting.pop()
        reads = value.inputs if isinstance(value, Node) else ()
        if unwritten := [each for each in reads if id(each) not in names]:
            waiting += [value, *unwritten]
        elif id(value) not in names:
            name = names[id(value)] = f"value{len(names)}"
            if isinstance(value, Node):
                graph.append((1, _node(value, name, [names[id(each)] for each in reads])))
            else:
                graph.append((5, _constant(np.asarray(value), name)))
    for number, ports in ((11, inputs), (12, outputs)):
        graph += [(number, _port(names[id(value)], like)) for value, like in ports]
    return _message((1, _IR_VERSION), (7, _message(*graph)), (8, _message((2, _OPSET))))


def _node(node: Node, name: str, reads: Sequence[str]) -> bytes:
    attributes = [_message((1, key), (3, i), (20, _INTEGER_ATTRIBUTE)) for key, i in node.attributes.items()]
    return _message(*((1, r) for r in reads), (2, name), (4, node.operator), *((5, a) for a in attributes))


def _constant(array: np.ndarray, name: str) -> bytes:
    sizes = [(1, size) for size in array.shape]
    return _message(*sizes, (2, ELEMENT_TYPES[array.dtype.name]), (8, name), (9, array.tobytes()))


def _port(name: str, like: np.ndarray) -> bytes:
    shape = _message(*((1, _message((1, size))) for size in like.shape))
    return _message((1, name), (2, _message((1, _message((1, ELEMENT_TYPES[like.dtype.name]), (2, shape))))))


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(8 * number), _varint(value % 2**64)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(8 * number + 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 + value % 128]) + _varint(value // 128)
