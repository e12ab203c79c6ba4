"""What the generators take from the Python protocol, with the names that both languages use."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect as kinds

from vrflow.protocol import layers, messages, textures, timeline, updates, wire
from vrflow.protocol.receiving import conditions, receiver

_CONSTANTS = {
    messages: ["VERSION", "MAX_TEXT", "CHUNK_BYTES", "CHUNKS_IN_FLIGHT"],
    wire: ["MAX_UPSTREAM_BYTES", "MAX_DOWNSTREAM_BYTES", "MAX_ITEMS"],
    timeline: ["MAX_KNOTS_HELD", "MAX_BEHIND", "CATCH_UP", "GAP"],
    receiver: ["STALE_AFTER", "DEAD_AFTER"],
    textures: ["MAX_REFINEMENT"],
    layers: ["MAX_MODES"],
    conditions: ["BEHIND_SHOWN_FROM", "BEHIND_STEP"],
}
CONSTANTS: dict[str, int | float] = {
    name: getattr(module, name) for module, names in _CONSTANTS.items() for name in names
}
CONDITIONS = {name: each for name, each in vars(conditions).items() if isinstance(each, updates.Condition)}

# The tagged unions. A member's name ends in its union's.
UNIONS: dict[str, Any] = {
    "Layer": kinds.type_info(layers.Layer),
    "Control": kinds.type_info(layers.Control),
    "Update": kinds.type_info(updates.Update),
    "Message": kinds.type_info(messages.Downstream),
}
FRAME: Any = kinds.type_info(messages.FrameMessage)
# What a client that draws may send.
SENT: Any = kinds.multi_type_info(
    [getattr(messages, name) for name in ("Hello", "Ack", "Ping", "Fetch", "Subscribe", "Set", "Pose")]
)
COLOR = kinds.type_info(layers.Color)


def read_structs() -> list[kinds.StructType]:
    """All that a server sends, each after those that it holds."""
    return list({each.cls: each for root in (UNIONS["Message"], FRAME) for each in _within(root)}.values())


def fields_of(struct: kinds.StructType) -> list[kinds.Field]:
    """Without `roles`, since a client is sent only what its own role sees."""
    return [field for field in struct.fields if field.name != "roles"]


def union_of(kind: kinds.Type) -> str | None:
    """The name of the tagged union that `kind` is, or is a member of."""
    return next((name for name, union in UNIONS.items() if kind == union or kind in union.types), None)


def without_nil(kind: kinds.Type) -> kinds.Type | None:
    """What `kind` is when it is not nil, or None if it cannot be nil."""
    if not (isinstance(kind, kinds.UnionType) and kind.includes_none):
        return None
    first, *rest = others = tuple(each for each in kind.types if not isinstance(each, kinds.NoneType))
    return kinds.UnionType(others) if rest else first


def default_of(field: kinds.Field) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def whole_range(kind: kinds.IntType, largest: int) -> tuple[int, int]:
    """Both ends are allowed, and within what the language holds."""
    low = kind.gt + 1 if kind.gt is not None else -largest if kind.ge is None else kind.ge
    high = kind.lt - 1 if kind.lt is not None else largest if kind.le is None else kind.le
    return low, high


def float_range(kind: kinds.FloatType) -> tuple[float, float]:
    """Both ends are allowed."""
    if kind.gt not in (None, 0) or kind.lt is not None or kind.le is None:
        raise unsupported(kind)
    return 5e-324 if kind.ge is None else kind.ge, kind.le


def unsupported(kind: object) -> TypeError:
    return TypeError(f"generate/messages has no check for {kind}")


def _within(kind: kinds.Type) -> Iterator[kinds.StructType]:
    match kind:
        case kinds.StructType():
            for field in kind.fields:
                yield from _within(field.type)
            yield kind
        case kinds.UnionType():
            for member in kind.types:
                yield from _within(member)
        case kinds.CollectionType():
            yield from _within(kind.item_type)
        case kinds.DictType():
            yield from _within(kind.value_type)
