"""Messages to msgpack and back, within the protocol's limits."""

from typing import Any, get_args

import msgpack
import msgspec

from vrflow.errors import ProtocolError
from vrflow.protocol.messages import SENDER_VERSIONS, VERSION, Ack, Downstream, FrameMessage, Upstream

MAX_UPSTREAM_BYTES = 256 << 10
MAX_DOWNSTREAM_BYTES = 16 << 20
MAX_ITEMS = 1 << 16  # in one array or map
MAX_NESTING = 1024  # msgpack's own

_SHORT_ENOUGH_TO_TRUST = 16
# msgspec works a union out anew on every call, which takes longer than converting a reading.
_UPSTREAM_BY_TAG = {kind.__struct_config__.tag: kind for kind in get_args(Upstream)}


class VersionMismatch(ProtocolError):
    """The two ends speak different versions of the protocol."""

    def __init__(self, version: int, greeting: str = "hello") -> None:
        they, we = ("client", "server") if greeting == "hello" else ("server", "client")
        older = f"the {they}" if version < VERSION else f"this {we}"
        super().__init__(
            f"the {they} speaks protocol version {version}, but this {we} speaks {VERSION}; update {older}"
        )


def encode(message: msgspec.Struct) -> bytes:
    # msgpack takes numpy's float64, which is a float; the hook turns its other scalars into Python's.
    return msgpack.packb(msgspec.to_builtins(message, builtin_types=(bytes,), enc_hook=lambda x: x.item()))


def encode_frame(tick: int, wall: float, ack: bool, updates: list[bytes]) -> bytes:
    """A FrameMessage around updates that are already encoded, so that clients can share them."""
    packer = msgpack.Packer(buf_size=64)
    empty = packer.pack((tick, wall, ack, ()))
    return b"".join([empty[:-1], packer.pack_array_header(len(updates)), *updates])


def decode_upstream(data: bytes) -> Upstream | Ack:
    content = _unpack(data, MAX_UPSTREAM_BYTES)
    _check_version(content, "hello", SENDER_VERSIONS)
    if isinstance(content, dict) and isinstance(tag := content.get("type"), str):
        return _convert(content, _UPSTREAM_BY_TAG.get(tag, Upstream))
    return _convert(content, Ack if isinstance(content, list) else Upstream)


def decode_downstream(data: bytes) -> Downstream | FrameMessage:
    content = _unpack(data, MAX_DOWNSTREAM_BYTES)
    _check_version(content, "welcome", (VERSION,))
    return _convert(content, FrameMessage if isinstance(content, list) else Downstream)


def _unpack(data: bytes, limit: int) -> Any:
    if not isinstance(data, bytes):
        raise ProtocolError("a message is text, but the protocol's messages are binary")
    if len(data) > limit:
        raise ProtocolError(f"a message of {len(data)} bytes is past the limit of {limit}")
    try:
        if len(data) > _SHORT_ENOUGH_TO_TRUST:
            # msgpack allocates what each array's header claims, so first see that the items are there.
            skipper = msgpack.Unpacker(max_buffer_size=len(data))
            skipper.feed(data)
            skipper.skip()
        items = min(MAX_ITEMS, len(data))
        return msgpack.unpackb(data, max_array_len=items, max_map_len=items, max_ext_len=0)
    except msgpack.StackError:
        raise ProtocolError(f"a message nests past the limit of {MAX_NESTING} levels") from None
    except (msgpack.UnpackException, ValueError) as error:
        raise ProtocolError(f"a message is not valid msgpack: {_brief(error)}") from None


def _check_version(content: Any, greeting: str, known: tuple[int, ...]) -> None:
    if isinstance(content, dict) and content.get("type") == greeting:
        version = content.get("protocol")
        if isinstance(version, int) and version not in known:
            raise VersionMismatch(version, greeting)


def _convert(content: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(content, kind, builtin_types=(bytes,))
    except (msgspec.ValidationError, OverflowError) as error:
        raise ProtocolError(f"a message is malformed: {_brief(error)}") from None


def _brief(error: Exception) -> str:
    """The libraries quote the peer's own text, which may be long or hold line breaks."""
    return " ".join((str(error) or type(error).__name__)[:200].split())
