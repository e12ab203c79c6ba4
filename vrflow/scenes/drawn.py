"""The flow as clients draw it: on the model's own basis, or on a lighter copy that a headset can read."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vrflow.assets import user_folder
from vrflow.codec.basis import Basis, blob_hash, decode_basis
from vrflow.codec.bricks.lighter import lighter
from vrflow.data.flow_space import FlowSpace
from vrflow.fields import Floats, Grid, scored_fields
from vrflow.files import replacing

if TYPE_CHECKING:
    from vrflow.pipeline.sensitivity import Sensitivity

log = logging.getLogger(__name__)

HEADSET_BYTES = 25e6  # of a basis, that a standalone headset can read for a picture
_SAMPLED_CELLS = 8192


@dataclass(frozen=True, eq=False)
class Drawn:
    """With coefficients c, it differs from the model's flow by a mean of at most sqrt(c @ loss @ c)."""

    space: FlowSpace
    loss: Floats | None = None  # (modes, modes), for the scored fields in SI units
    usual_loss: float = 0.0

    @classmethod
    def for_headsets(cls, whole: FlowSpace, sensitivity: "Sensitivity") -> "Drawn":
        if whole.basis.bytes_read <= HEADSET_BYTES:
            return cls(whole)
        amplitudes = np.hypot(sensitivity.mean, mode_spreads(sensitivity))
        basis = _kept_copy(whole.basis, amplitudes)
        light = FlowSpace(Grid.spanning(whole.grid.extent, basis.mask), whole.fields, whole.layout, basis)
        loss = _loss(whole, light, amplitudes)
        drawn = cls(light, loss, float(np.sqrt(amplitudes**2 @ loss.diagonal())))
        log.warning(
            "For headsets, clients get a basis of %s, in place of %s. That adds about %.2g %s to the error "
            "that they are told. Without --lan, they get the whole basis.",
            _size_words(basis),
            _size_words(whole.basis),
            drawn.usual_loss,
            whole.fields[scored_fields(whole.fields)[0]].units,
        )
        return drawn


def mode_spreads(sensitivity: "Sensitivity") -> Floats:
    """The coefficients' standard deviations in training, where texture units give a flow a length of 1."""
    return sensitivity.swing * sensitivity.variances / np.linalg.norm(sensitivity.variances)


def _size_words(basis: Basis) -> str:
    return f"{basis.bytes_read / 1e6:.3g} MB on {' x '.join(map(str, basis.mask.shape[::-1]))} cells"


def _kept_copy(basis: Basis, amplitudes: Floats) -> Basis:
    """The file begins with the copy's own hash, so that damage shows."""
    path = user_folder("cache") / "lighter" / f"{basis.hash}-{HEADSET_BYTES:.0f}"
    with suppress(OSError):
        check, _, blob = path.read_bytes().partition(b"\n")
        if check == blob_hash(blob).encode():
            return decode_basis(blob)
    log.info("Making a lighter copy of the basis for headsets, which only this first start has to do")
    blob = lighter(basis, amplitudes, HEADSET_BYTES)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(blob_hash(blob).encode() + b"\n" + blob)
    except OSError as error:
        log.warning("Cannot keep %s: %s", path, error.strerror)
    return decode_basis(blob)


def _loss(whole: FlowSpace, light: FlowSpace, amplitudes: Floats) -> Floats:
    """For any sizes s, mean(|x|)^2 <= mean(s) mean(x^2 / s). It is closest where s is the usual size of x."""
    cells = np.random.default_rng(0).permutation(np.flatnonzero(whole.grid.mask))[:_SAMPLED_CELLS]
    points = whole.grid.centres(cells).T
    missed = whole.probe(*points).modes - light.probe(*points).modes
    missed = missed[..., scored_fields(whole.fields)].reshape(len(missed), -1)
    sizes = np.sqrt(amplitudes**2 @ missed**2) + 1e-30
    return np.asarray(missed / sizes @ missed.T * sizes.mean() / len(sizes), np.float32)
