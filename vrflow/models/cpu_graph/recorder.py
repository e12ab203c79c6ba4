"""Writes down one pass of a network as an ONNX graph.

Not `torch.onnx.export`, which takes twice as long as the whole of a server's start, and a scene holds no
graph because it holds no code. With every shape fixed, little is needed: whatever does not depend on an
input is a constant, and any view is a choice of elements.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from vrflow.models.cpu_graph.onnx_file import ELEMENT_TYPES, Node, Value, encode_model
from vrflow.models.cpu_graph.rewrites import REWRITES

_SAME_NAME = ("abs", "add", "and", "cos", "div", "exp", "log", "mul", "neg", "pow", "sin", "sqrt", "sub")
_OPERATORS = {name: name.title() for name in (*_SAME_NAME, "relu", "sigmoid", "tanh", "where")} | {
    "eq": "Equal",
    "invert": "Not",
    "isnan": "IsNaN",
    "le": "LessOrEqual",
    "lt": "Less",
    "matmul": "MatMul",
    "maximum": "Max",
    "minimum": "Min",
}
_VIEWS = {"chunk", "flatten", "getitem", "narrow", "permute", "select", "split", "transpose", "unbind"}
_VIEWS |= {"unflatten", "unfold", "unsqueeze"}
_ABOUT_SHAPE = {"dim", "get", "is_floating_point", "len", "size"}


def record(network: Callable[..., Sequence[Tensor]], inputs: Sequence[Tensor]) -> bytes:
    """Raises `NotImplementedError` for an operation that is in none of the tables."""
    with torch.no_grad(), _Recorder(inputs) as recorder:
        outputs = network(*inputs)
    return encode_model(
        *([(recorder.value(each), each.numpy()) for each in side] for side in (inputs, outputs))
    )


class _Recorder(TorchFunctionMode):
    def __init__(self, inputs: Sequence[Tensor]) -> None:
        super().__init__()
        # By id. Each tensor is kept, so that no other can take its id.
        self._varying: dict[int, tuple[Tensor, Value]] = {
            id(tensor): (tensor, f"input{index}") for index, tensor in enumerate(inputs)
        }
        self._constants: dict[int, tuple[Tensor, Value]] = {}

    def value(self, operand: Tensor | float) -> Value:
        if not isinstance(operand, Tensor):
            return np.array(operand, np.float32)
        if id(operand) in self._varying:
            return self._varying[id(operand)][1]
        return self._constants.setdefault(id(operand), (operand, operand.detach().numpy()))[1]

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs, name = kwargs or {}, function.__name__.removeprefix("__").removesuffix("__")
        operands = [each for arg in args for each in (arg if isinstance(arg, list | tuple) else [arg])]
        varies = any(id(each) in self._varying for each in (*operands, *kwargs.values()))
        name = "add_scaled" if name == "add" and "alpha" in kwargs else name
        if varies and name in REWRITES:
            with self:
                return REWRITES[name](*args, **kwargs)
        result = function(*args, **kwargs)
        if not varies or (name in _ABOUT_SHAPE and not torch.is_tensor(result)):
            return result
        results = result if isinstance(result, tuple) else (result,)
        if name in _VIEWS and not any(map(torch.is_tensor, operands[1:])):
            source = args[0]
            places = function(torch.arange(source.numel()).view(source.shape), *args[1:], **kwargs)
            parts = places if isinstance(places, tuple) else (places,)
            values = [_choose(self.value(source), source.shape, part.numpy()) for part in parts]
        elif name == "gru":
            values = self._gru(*args[:3])
        else:
            values = [self._compute(name, result, *args, **kwargs)]
        for tensor, value in zip(results, values, strict=True):
            self._varying.setdefault(id(tensor), (tensor, value))
        return result

    def _compute(self, name: str, result: Tensor, *args: Any, **kwargs: Any) -> Value:
        match name, args:
            case "cat", (parts, axis):
                return Node("Concat", [self.value(part) for part in parts], {"axis": axis})
            case "float", (x,):
                return self._cast(x, result)
            case "getitem", (x, Tensor(dtype=torch.int64) as rows):
                return Node("Gather", [self.value(x), self.value(rows)])
            case "softmax", (x, axis):
                return Node("Softmax", [self.value(x)], {"axis": axis})
            case "sum", (x, axis):
                keep = {"keepdims": int(kwargs.get("keepdim", False))}
                return Node("ReduceSum", [self._cast(x, result), np.array([axis], np.int64)], keep)
            case _ if name in _OPERATORS and not any(kwargs.values()):
                return Node(_OPERATORS[name], [self.value(each) for each in args])
        raise NotImplementedError(f"the operation {name} cannot be recorded")

    def _gru(self, x: Tensor, first: Tensor, weights: Sequence[Tensor]) -> list[Value]:
        """One layer with the batch first, as one operator: its outputs at every step, and at the last."""
        (batch, steps, _), width = x.shape, first.shape[2]
        # torch's gates are reset, update, candidate, and ONNX swaps the first two.
        order = np.arange(3 * width).reshape(3, -1)[[1, 0, 2]].ravel()
        from_input, from_output, *biases = (each.detach().numpy()[order][None] for each in weights)
        in_turn = _choose(self.value(x), x.shape, np.arange(x.numel()).reshape(x.shape).swapaxes(0, 1))
        given = [in_turn, from_input, from_output, np.hstack(biases), np.full(batch, steps, np.int32)]
        node = Node("GRU", [*given, self.value(first)], {"hidden_size": width, "linear_before_reset": 1})
        places = np.arange(steps * batch * width).reshape(steps, batch, width)
        return [
            _choose(node, (steps, 1, batch, width), part) for part in (places.swapaxes(0, 1), places[-1:])
        ]

    def _cast(self, x: Tensor, like: Tensor) -> Node:
        return Node("Cast", [self.value(x)], {"to": ELEMENT_TYPES[like.numpy().dtype.name]})


def _choose(source: Value, shape: Sequence[int], places: np.ndarray) -> Value:
    """The elements of `source` at flat `places`, in the cheapest way that gives them."""

    def reshaped(value: Value, to: Sequence[int]) -> Node:
        if isinstance(value, Node) and value.operator == "Reshape":
            value = value.inputs[0]
        return Node("Reshape", [value, np.array(to, np.int64)])

    starts, lasts = np.array(np.unravel_index([places.min(), places.max()], shape), np.int64).T
    box = np.arange(np.prod(shape)).reshape(shape)[tuple(map(slice, starts, lasts + 1))]
    if not np.array_equal(box.ravel(), places.ravel()):
        return Node("Gather", [reshaped(source, [-1]), places])
    if box.size < np.prod(shape):
        source = Node("Slice", [source, starts, lasts + 1])
    return source if box.shape == places.shape else reshaped(source, places.shape)
