"""A texture update on its stream's grid."""

import math

from vrflow.codec.texture import Singles, decode_textures
from vrflow.errors import ProtocolError
from vrflow.fields import Bools
from vrflow.protocol.layers import Stream
from vrflow.protocol.updates import Texture

MAX_REFINEMENT = 8  # of a texture's grid over that of its stream, if that is a plane


def decode_texture(stream: Stream, update: Texture) -> tuple[Singles, Bools]:
    """(fields, *shape) in texture units, and the mask."""
    fields = len(stream.fields)
    most = fields * math.prod(stream.shape) * (1 if stream.is_volume else MAX_REFINEMENT**2)
    textures, mask = decode_textures(update.data, most)
    rows_fit = not stream.is_volume or mask.shape == (stream.nz * stream.ny, stream.nx)
    if textures.shape[:2] != (1, fields) or not rows_fit:
        raise ProtocolError(f"a texture of shape {textures.shape} does not fit the stream {stream.name}")
    shape = stream.shape if stream.is_volume else mask.shape
    return textures.reshape(fields, *shape), mask.reshape(shape)
