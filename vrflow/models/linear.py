"""Ridge regression from a window to every knot, for flows with too little data for a network alone."""

import torch
from torch import Tensor, nn

LEVELS = 6  # of noise, each with shares of its own


class LinearMap(nn.Module):
    """Supplies a share of each knot, for complete windows.

    A map fitted to clean readings is exact on them and wild on noisy ones. This one works along the
    windows' principal directions, sees the noise in the faintest of them, and damps each direction as a
    map fitted at that noise level would. A wide window keeps only some of its `directions`: those that
    carry weight, and a sample of the faintest.
    """

    mean: Tensor
    rotation: Tensor
    energies: Tensor
    faint: Tensor
    boundaries: Tensor
    weight: Tensor
    bias: Tensor
    share: Tensor
    error: Tensor

    def __init__(self, inputs: int, knots: int, modes: int, directions: int | None = None) -> None:
        super().__init__()
        directions = directions or inputs
        shapes = {
            "mean": (inputs,),
            "rotation": (inputs, directions),
            "energies": (directions,),
            "faint": (directions, 1),  # averages over the faintest directions
            "boundaries": (LEVELS,),  # the variance at which each noise level ends
            "weight": (directions, knots * modes),
            "bias": (knots * modes,),
            "share": (LEVELS + 1, knots),  # the last row, for any other window, stays zero
            "error": (LEVELS + 1, knots),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))
        # Stored scenes may hold a level of noise to overlook, under which the map would be wild.
        self.register_load_state_dict_pre_hook(
            lambda _, state, prefix, *__: state.pop(f"{prefix}quiet", None)
        )

    def predict(self, window: Tensor) -> tuple[Tensor, Tensor]:
        """Knots (batch, knots, modes), and the variance of the noise (batch, 1): NaN if there are gaps."""
        rotated = (window.flatten(1) - self.mean) @ self.rotation
        noise = rotated.square() @ self.faint
        damped = (rotated * self.energies / (self.energies + noise)).nan_to_num()
        return torch.addmm(self.bias, damped, self.weight).unflatten(1, (self.share.shape[1], -1)), noise

    def forward(
        self, window: Tensor, on_time: Tensor, knots: Tensor, errors: Tensor
    ) -> tuple[Tensor, Tensor]:
        linear, noise = self.predict(window)
        level = (~((noise <= self.boundaries) & on_time)).sum(1)
        share = self.share[level]
        return knots.lerp(linear, share.unsqueeze(-1)), errors.lerp(self.error[level], share)
