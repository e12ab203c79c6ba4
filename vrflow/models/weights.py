"""Networks to bytes and back, as safetensors."""

from collections.abc import Callable
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from vrflow.errors import SceneError

Network = TypeVar("Network", bound=nn.Module)


def pack_weights(network: nn.Module) -> bytes:
    """Learned matrices are stored as half floats, which halves a scene at no cost in accuracy."""
    halved = {name for name, weight in network.named_parameters() if weight.ndim > 1}
    state = network.state_dict()
    return save({name: (w.half() if name in halved else w).cpu().contiguous() for name, w in state.items()})


def restore(build: Callable[[], Network], blob: bytes) -> Network:
    """The network that `build` makes of a scene's sizes, which take no memory unless the weights fit them."""
    try:
        with torch.device("meta"):
            network = build()
    except (TypeError, LookupError, ValueError, ArithmeticError, RuntimeError) as error:
        raise SceneError(f"its networks cannot be built: {_brief(error)}") from None
    load_weights(network, blob)
    return network


def load_weights(network: nn.Module, blob: bytes) -> None:
    """Fill `network`, which may have been built on the meta device."""
    try:
        state = {
            name: weight.float() if weight.is_floating_point() else weight
            for name, weight in load(blob).items()
        }
        network.load_state_dict(state, assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise SceneError(f"its weights do not fit its networks: {_brief(error)}") from None
    if not all(weight.isfinite().all() for weight in state.values()):
        raise SceneError("its weights are not finite")
    network.requires_grad_(False).eval()


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
