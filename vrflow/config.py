"""Reading a TOML config into a validated settings class."""

import difflib
import math
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from vrflow.assets import CONFIGS
from vrflow.errors import InputError

T = TypeVar("T")


class Settings(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, frozen=True):
    """Base of every config table. A `ValueError` from `__post_init__` is reported with its place."""


def find_config(name: str | Path) -> Path:
    """The user's file of that name, or else the shipped config ("cylinder", "configs/cylinder.toml")."""
    given = Path(name)
    shipped = CONFIGS.joinpath(*given.parts[given.parts[:1] == ("configs",) :])
    for candidate in (given, shipped, shipped.with_name(shipped.name + ".toml")):
        if candidate.is_file():
            return candidate
    known = ", ".join(sorted(path.stem for path in CONFIGS.glob("*.toml")))
    raise InputError(f"no config {name}: it is neither a file nor one of {known}")


def read_table(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text, parse_float=_finite)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        # Quoted, the line shows what an editor hides, such as a no-break space or a curly quote.
        number = re.search(r"at line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(number[1]) - 1].strip(' ')[:80]!a}" if number else ""
        raise InputError(f"{path} is not valid TOML: {error}{line}") from None


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"a setting is {text}, but must be a finite number")
    return value


def validate(table: Any, kind: type[T], source: str | Path, beside: type | None = None) -> T:
    """`beside` has the keys that were taken out of the table, one of which a misspelt key may mean."""
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        suggestion = _suggestion(str(error), [kind, beside or kind])
        raise InputError(f"{source}: {str(error).replace('`$.', '`')[:500]}{suggestion}") from None


def _suggestion(message: str, kinds: list[type]) -> str:
    if not (unknown := re.search(r"unknown field `(.*?)`", message)):
        return ""
    tables = msgspec.json.schema_components(kinds, schema_hook=lambda _: {"type": "object"})[1].values()
    keys = {key for table in tables for key in table.get("properties", ())}
    close = difflib.get_close_matches(unknown[1].lower(), keys, n=1)
    if close == [unknown[1]]:
        return "; it belongs in another table"
    return f"; did you mean `{close[0]}`?" if close else ""


def load_config(name: str | Path, kind: type[T]) -> T:
    path = find_config(name)
    return validate(read_table(path), kind, path)
