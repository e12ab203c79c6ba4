"""Compound torch operations in terms of plain ones, which are all that the recorder knows."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_LARGEST = torch.finfo(torch.float32).max


def _add_scaled(x: Tensor, y: Tensor, alpha: float) -> Tensor:
    return x + y if alpha == 1 else x - y if alpha == -1 else x + y * alpha


def _clamp(x: Tensor, min: Tensor | float | None = None, max: Tensor | float | None = None) -> Tensor:
    # Not ONNX's Clip, which makes no promise to keep NaN, our mark of a missing reading.
    x = x if min is None else x.maximum(torch.as_tensor(min, dtype=x.dtype))
    return x if max is None else x.minimum(torch.as_tensor(max, dtype=x.dtype))


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return x @ weight.T if bias is None else x @ weight.T + bias


def _layer_norm(x: Tensor, _: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    centred = x - x.sum(-1, keepdim=True) / x.shape[-1]
    return centred / (centred.square().sum(-1, keepdim=True) / x.shape[-1] + eps).sqrt() * weight + bias


def _self_attention(x: Tensor, *given: Any, **_: object) -> tuple[Tensor, None]:
    """`x` is (steps, batch, width), and nothing is masked."""
    heads, weight, bias, out_weight, out_bias = *given[3:6], *given[10:12]
    parts = functional.linear(x, weight, bias).unflatten(-1, (3, heads, -1))
    query, key, value = parts.permute(2, 1, 3, 0, 4).unbind()
    attended = (query @ key.transpose(2, 3) / query.shape[-1] ** 0.5).softmax(-1) @ value
    return functional.linear(attended.permute(2, 0, 1, 3).flatten(2), out_weight, out_bias), None


REWRITES: dict[str, Callable[..., Any]] = {
    "add_scaled": _add_scaled,
    "addcdiv": lambda x, y, z, value=1: _add_scaled(x, y / z, value),
    "addcmul": lambda x, y, z, value=1: _add_scaled(x, y * z, value),
    "addmm": lambda x, y, z: y @ z + x,
    "clamp": _clamp,
    "dropout": lambda x, *_, **__: x,
    "layer_norm": _layer_norm,
    "lerp": lambda x, y, share: x + share * (y - x),
    "linalg_vector_norm": lambda x, dim, keepdim: x.square().sum(dim, keepdim=keepdim).sqrt(),
    "linear": _linear,
    "multi_head_attention_forward": _self_attention,
    "nan_to_num": lambda x, nan=0.0: torch.where(x.isnan(), nan, x).clamp(-_LARGEST, _LARGEST),
    "rsub": lambda x, number: torch.tensor(number, dtype=x.dtype) - x,
    "silu": lambda x, inplace=False: x * x.sigmoid(),
    "square": lambda x: x * x,
    "stack": lambda parts, dim=0: torch.cat([part.unsqueeze(dim) for part in parts], dim),
}
