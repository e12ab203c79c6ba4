"""The Unity package's types, which read themselves from a `Value`. Model/ adds their behaviour."""

import json
import textwrap
from typing import Any, get_args

from msgspec import inspect as kinds

from generate.messages import schema
from vrflow.protocol import layers, updates
from vrflow.protocol.update_keys import UPDATE_OF_LAYER

_WIDTH = 120
_LARGEST_INT, _LARGEST_LONG = 2**31 - 1, 2**63 - 1

# The package's own names. Plane and Event would also be ambiguous in a script that uses UnityEngine.
_NAMES = {
    "Stream": "FlowStream",
    "Channel": "SensorChannel",
    "View": "SliceView",
    "Plane": "GridPlane",
    "Row": "TableRow",
    "Document": "OfferedFile",
    "Curves": "Chart",
    "Clock": "SceneClock",
    "Scene": "Scene",
    "Welcome": "Welcome",
    "Event": "ServerEvent",
}
# Where Model/ gives the plain name to what the key refers to.
_FIELD_NAMES = {
    "Stream.basis": "BasisBlob",
    "View.stream": "StreamName",
    "View.minus": "MinusName",
    "View.quantity": "FieldName",
}
_ENUMS = {"PanelCorner": layers.Corner, "PointerShape": layers.Shape, "ConditionLevel": updates.Level}
# These come with every frame, so they make no garbage. Their bytes last only until the next message.
_STRUCTS = {"FrameMessage", "Pong", "Clock", "Knots", "Texture", "Arrays", "Setting"}
_READ_IN_PLACE = {"FrameMessage.updates", "Knots.sums", "Arrays.steps"}
# A float with no limits is otherwise a float32.
_DOUBLES = {"Stream.extent", "Slider.low", "Slider.high", "Slider.step", "Pose.wall"}
_UNPACKED = {"Mesh.vertices": "Vector3", "Mesh.triangles": "int", "Curve.y": "float"}
_MADE_BY_CLIENTS = {"Panel", "Condition"}


def messages() -> str:
    blocks = ["public " + _enum(name, get_args(words)) for name, words in _ENUMS.items()]
    blocks += [
        "public " * (name == "Control") + _enum(_tag_enum(name), _tags(name)) for name in schema.UNIONS
    ]
    blocks += [_tag_readers(), _layer_base(), _control()]
    blocks += [_record(each) for each in schema.read_structs() if schema.union_of(each) != "Control"]
    blocks.append(_block("public sealed partial class Writer", [_writer(each) for each in schema.SENT]))
    return _file(["System", "System.Collections.Generic", "System.Numerics"], blocks)


def constants() -> str:
    numbers = [
        f"public const {'int' if isinstance(value, int) else 'double'} {_pascal(name)} = {value};"
        for name, value in schema.CONSTANTS.items()
    ]
    kind = kinds.type_info(updates.Condition)
    words = [
        f"public static readonly Condition {_pascal(name)} = {_literal(condition, kind, '')};"
        for name, condition in schema.CONDITIONS.items()
    ]
    return _file([], [_block("static class Protocol", numbers), _block("static class OwnConditions", words)])


def _record(struct: kinds.StructType) -> str:
    name, union, python = _name(struct), schema.union_of(struct), struct.cls.__name__
    fields = schema.fields_of(struct)
    head = f"public {'readonly partial struct' if python in _STRUCTS else 'sealed partial class'} {name}"
    reader = f"internal {name}(Value map)"
    if union == "Layer":
        head, reader = f"{head} : {_base_of(struct)}", f"{reader} : base(map)"
        fields = [field for field in fields if field not in _shared("Layer")]
    members = [_declarations(struct, fields), _block(reader, _assignments(struct, fields))]
    if python in _MADE_BY_CLIENTS:
        given = ", ".join(f"{_type(field.type, '')} {field.name}" for field in fields)
        assignments = [f"{_pascal(field.name)} = {field.name};" for field in fields]
        members.append(_block(f"public {name}({given})", assignments))
    return _block(head, members, "\n\n")


def _base_of(layer: kinds.StructType) -> str:
    if not (tag := UPDATE_OF_LAYER.get(layer.cls)):
        return "Layer"
    taken = next(update for update in schema.UNIONS["Update"].types if update.tag == tag)
    return "ArraysLayer" if taken.cls is updates.Arrays else f"Layer<{_name(taken)}>"


def _layer_base() -> str:
    first, *_, last = members = schema.UNIONS["Layer"].types
    cases = [f"{'_' if each is last else _tag_of(each)} => new {_name(each)}(map)," for each in members]
    parts = [
        _declarations(first, _shared("Layer")),
        _block("private protected Layer(Value map)", _assignments(first, _shared("Layer"))),
        _block("internal static Layer Read(Value map) => Tags.OfLayer(map) switch", cases) + ";",
    ]
    return _block("public abstract partial class Layer", parts, "\n\n")


def _control() -> str:
    """One class for every kind, so that a script's menu needs no casts."""
    members, shared = schema.UNIONS["Control"].types, _shared("Control")
    declarations = ["public readonly ControlKind Kind;", _declarations(members[0], shared)]
    reading = ["Kind = Tags.OfControl(map);", *_assignments(members[0], shared)]
    for first in members:
        alike = [each for each in members if each.fields == first.fields]
        own = [field for field in schema.fields_of(first) if field not in shared]
        if own and first is alike[0]:
            declarations += [
                f"\n// Of a {' or '.join(each.tag for each in alike)}",
                _declarations(first, own),
            ]
            test = " || ".join(f"Kind == {_tag_of(each)}" for each in alike)
            reading.append(_block(f"if ({test})", _assignments(first, own, declare=False)))
    parts = ["\n".join(declarations), _block("internal Control(Value map)", reading)]
    return _block("public sealed partial class Control", parts, "\n\n")


def _shared(union: str) -> list[kinds.Field]:
    first, *others = schema.UNIONS[union].types
    return [field for field in schema.fields_of(first) if all(field in other.fields for other in others)]


def _tag_readers() -> str:
    lines = []
    for union, members in schema.UNIONS.items():
        enum, key, words = _tag_enum(union), members.types[0].tag_field, f"{union}Tags"
        lines += [
            f"static readonly string[] {words} = {{ {_quoted(_tags(union))} }};",
            f'public static {enum} Of{union}(Value map) => ({enum})map["{key}"].IndexIn({words});',
        ]
    return _block("static class Tags", lines)


def _tags(union: str) -> list[str]:
    return [member.tag for member in schema.UNIONS[union].types]


def _tag_enum(union: str) -> str:
    return union + _pascal(schema.UNIONS[union].types[0].tag_field)


def _tag_of(member: kinds.StructType) -> str:
    return f"{_tag_enum(str(schema.union_of(member)))}.{_pascal(str(member.tag))}"


def _writer(struct: kinds.StructType) -> str:
    given = ", ".join(f"{_type(field.type, _path(struct, field))} {field.name}" for field in struct.fields)
    if struct.array_like:
        calls = [f"Array({len(struct.fields)})", *(f"Add({field.name})" for field in struct.fields)]
    else:
        calls = [f"Map({len(struct.fields) + 1})", f'Add("{struct.tag_field}").Add("{struct.tag}")']
        calls += [f'Add("{field.name}").Add({field.name})' for field in struct.fields]
    chain = textwrap.fill(" .".join(calls) + ";", _WIDTH - 12).replace(" .", ".")
    return f"internal Writer {struct.cls.__name__}({given}) =>\n{textwrap.indent(chain, '    ')}"


def _declarations(struct: kinds.StructType, fields: list[kinds.Field]) -> str:
    by_type: dict[str, list[str]] = {}
    for field in fields:
        by_type.setdefault(_type(field.type, _path(struct, field)), []).append(_field_name(struct, field))
    return "\n".join(f"public readonly {kind} {', '.join(names)};" for kind, names in by_type.items())


def _assignments(struct: kinds.StructType, fields: list[kinds.Field], declare: bool = True) -> list[str]:
    lines = ["Value given;"] * (declare and not all(field.required for field in fields))
    for index, field in enumerate(fields):
        path, key, inner = _path(struct, field), f'"{field.name}"', schema.without_nil(field.type)
        value = f"map[{index if struct.array_like else key}]" if field.required else "given"
        read = _read(inner or field.type, value, path)
        if field.required:
            expression = f"{value}.IsNil ? default({_type(field.type, path)}) : " * bool(inner) + read
        elif inner and schema.default_of(field) is not None:
            raise schema.unsupported(field)
        else:
            test = f"map.Has({key}, out given)" + " && !given.IsNil" * bool(inner)
            expression = f"{test} ? {read} : {_literal(schema.default_of(field), field.type, path)}"
        lines.append(f"{_field_name(struct, field)} = {expression};")
    return lines


def _type(kind: kinds.Type, path: str) -> str:
    if inner := schema.without_nil(kind):
        name = _type(inner, path)
        return name + "?" * (name in ("int", "float", "Vector2", "Vector3", "Vector4"))
    if path in _READ_IN_PLACE:
        return "Value"
    match kind:
        case kinds.StructType():
            return _name(kind)
        case kinds.UnionType():
            return schema.union_of(kind) or "FloatOrText"
        case kinds.BoolType():
            return "bool"
        case kinds.IntType():
            return "int" if schema.whole_range(kind, _LARGEST_LONG)[1] <= _LARGEST_INT else "long"
        case kinds.FloatType():
            return "float" if kind == kinds.FloatType() and path not in _DOUBLES else "double"
        case kinds.StrType():
            return "Vector4" if kind == schema.COLOR else "string"
        case kinds.LiteralType():
            return next((name for name, words in _ENUMS.items() if kinds.type_info(words) == kind), "string")
        case kinds.BytesType() | kinds.Metadata(type=kinds.BytesType()):
            return (
                "ArraySegment<byte>" if path.split(".")[0] in _STRUCTS else _UNPACKED.get(path, "byte") + "[]"
            )
        case kinds.TupleType(item_types=items):
            return f"Vector{len(items)}" if len(items) < 4 else _type(items[0], path) + "[]"
        case kinds.CollectionType():
            return _type(kind.item_type, path) + "[]"
        case kinds.DictType():
            return f"Dictionary<string, {_type(kind.value_type, path)}>"
    raise schema.unsupported(kind)


def _read(kind: kinds.Type, value: str, path: str) -> str:
    """An expression that checks `value`, and has the type that `_type` gives."""
    name, item = _type(kind, path), "each" if value == "item" else "item"
    match kind:
        case kinds.StructType():
            return f"new {name}({value})"
        case kinds.UnionType(types=(kinds.FloatType(), kinds.StrType())):
            return f"new FloatOrText({value})"
        case kinds.UnionType() if name in ("Layer", "Control"):
            return f"Layer.Read({value})" if name == "Layer" else f"new Control({value})"
        case kinds.BoolType():
            return f"{value}.Boolean"
        case kinds.IntType():
            if kind == kinds.IntType():
                return f"{value}.Long"
            low, high = schema.whole_range(kind, _LARGEST_LONG)
            return f"{value}.{'Integer' if name == 'int' else 'Whole'}({low}, {high})"
        case kinds.FloatType():
            if kind == kinds.FloatType():
                return f"{value}.{'Single' if name == 'float' else 'Double'}"
            least, most = schema.float_range(kind)
            return f"{value}.Positive({most})" if kind.ge is None else f"{value}.Between({least}, {most})"
        case kinds.StrType(min_length=None, max_length=None):
            if kind == schema.COLOR:
                return f"Colors.Read({value})"
            pattern = (kind.pattern or "").replace(r"\Z", r"\z")
            return f'{value}.Matching(@"{pattern}")' if pattern else f"{value}.Text"
        case kinds.LiteralType():
            if name in _ENUMS:
                return f"({name}){value}.IndexIn({_quoted(get_args(_ENUMS[name]))})"
            return f"{value}.OneOf({_quoted(sorted(map(str, kind.values)))})"
        case kinds.BytesType():
            return _read(kinds.Metadata(kind, extra={"item_bytes": 1}), value, path)
        case kinds.Metadata(type=kinds.BytesType() as binary, extra={"item_bytes": size}):
            if path in _UNPACKED:
                return f"{value}.Unpack<{_UNPACKED[path]}>({size})"
            return f"{value}.Bytes({', '.join([str(size), *_sizes(binary)])})" + ".ToArray()" * (
                name == "byte[]"
            )
        case kinds.TupleType(item_types=items) if all(each == kinds.FloatType() for each in items):
            if len(items) < 4:
                return f"{value}.{'Vector' if len(items) == 3 else 'Range'}"
            return _read(kinds.ListType(items[0], len(items), len(items)), value, path)
        case kinds.CollectionType():
            sized = f"{value}.Sized({', '.join(_sizes(kind))})" if _sizes(kind) else value
            if kind.item_type == schema.UNIONS["Update"]:
                return sized  # each is checked as it is applied
            if path in _READ_IN_PLACE:
                return f"{sized}.Checked({item} => {_read(kind.item_type, item, '')})"
            return f"{sized}.Select({item} => {_read(kind.item_type, item, path)})"
        case kinds.DictType(min_length=None, max_length=None):
            return f"{value}.ToDictionary({item} => {_read(kind.value_type, item, path)})"
    raise schema.unsupported(kind)


def _sizes(kind: kinds.BytesType | kinds.CollectionType) -> list[str]:
    if kind.max_length is not None:
        return [str(kind.min_length or 0), str(kind.max_length)]
    return [str(kind.min_length)] if kind.min_length else []


def _literal(value: Any, kind: Any, path: str) -> str:
    name = _type(kind, path)
    if value is None:
        return f"default({name})"
    if isinstance(kind, kinds.StructType):
        if kind.cls.__name__ in _MADE_BY_CLIENTS:
            parts = [_literal(getattr(value, field.name), field.type, "") for field in kind.fields]
            return f"new {name}({', '.join(parts)})"
        if value == kind.cls():
            return f"new {name}(Value.EmptyMap)"
    elif name in _ENUMS:
        return f"{name}.{_pascal(value)}"
    elif kind == schema.COLOR:
        return f"Colors.Rgba(0x{value[1:]:f<8})"
    elif name.startswith("Vector"):
        return f"new {name}({', '.join(f'{each}f' for each in value)})"
    elif isinstance(value, bool | int | float | str):
        return json.dumps(value) + "f" * (name == "float")
    elif not value:
        return f"Array.Empty<{name[:-2]}>()" if name.endswith("[]") else f"new {name}()"
    raise schema.unsupported(f"the default {value!r}")


def _name(struct: kinds.StructType) -> str:
    return _NAMES.get(struct.cls.__name__, struct.cls.__name__ + (schema.union_of(struct) or ""))


def _path(struct: kinds.StructType, field: kinds.Field) -> str:
    return f"{struct.cls.__name__}.{field.name}"


def _field_name(struct: kinds.StructType, field: kinds.Field) -> str:
    return _FIELD_NAMES.get(_path(struct, field), _pascal(field.name))


def _pascal(name: str) -> str:
    return name.title().replace("_", "").replace("-", "")


def _quoted(words: Any) -> str:
    return ", ".join(map(json.dumps, words))


def _enum(name: str, words: Any) -> str:
    return f"enum {name} {{ {', '.join(map(_pascal, words))} }}"


def _block(head: str, parts: list[str], between: str = "\n") -> str:
    body = textwrap.indent(between.join(filter(None, parts)), "    ")
    return f"{head}\n{{\n{body}\n}}" if body else f"{head} {{ }}"


def _file(namespaces: list[str], blocks: list[str]) -> str:
    usings = "".join(f"using {name};\n" for name in namespaces)
    return f"{usings}\n" + _block("namespace Vrflow.Core", blocks, "\n\n") + "\n"
