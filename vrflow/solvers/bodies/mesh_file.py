"""A body's surface from the user's STL or OBJ file."""

import base64
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from vrflow.errors import InputError
from vrflow.fields import Floats
from vrflow.solvers.bodies.solids import packed
from vrflow.solvers.bodies.surface import Indices, Surface

MOST_TRIANGLES = 60_000  # that a scene keeps, and every client draws
MAX_BYTES = 512 << 20
_STL_HEADER = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def with_mesh_read(table: Any, folder: Path) -> Any:
    """A config's table for a `Mesh`, with what its `file` holds in place of that name."""
    if not isinstance(table, dict) or "vertices" in table:
        return table
    if not isinstance(name := table.get("file"), str):
        raise InputError('a mesh needs the name of its STL or OBJ file, as in file = "body.stl"')
    arrays = packed(read_mesh(folder / name).simplified(MOST_TRIANGLES))
    vertices, triangles = (base64.b64encode(each).decode() for each in arrays)
    rest = {key: value for key, value in table.items() if key != "file"}
    return rest | {"shape": "mesh", "vertices": vertices, "triangles": triangles}


def with_body_read(scene: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A config's `[scene]` table, which may name a mesh to show."""
    return scene | {"body": with_mesh_read(scene["body"], folder)} if "body" in scene else scene


def read_mesh(path: Path) -> Surface:
    """In the file's own units, since neither format states any."""
    readers = {".stl": _read_stl, ".obj": _read_obj}
    if path.suffix.lower() not in readers:
        raise InputError(f"{path} is neither an STL nor an OBJ file; export the body as one of those")
    if not path.is_file():
        raise InputError(f"no mesh {path}: there is no such file")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(
            f"{path} has {size >> 20} MB, past the limit of {MAX_BYTES >> 20} MB; export it more coarsely"
        )
    vertices, triangles = readers[path.suffix.lower()](path, path.read_bytes())
    corners = vertices[triangles]
    if not (np.abs(corners) < 1e30).all():
        raise InputError(f"{path} has a corner that is not a finite number")
    if corners.size and np.ptp(corners, axis=(0, 1)).any():
        loose = Surface(corners.reshape(-1, 3).astype(np.float64), np.arange(triangles.size).reshape(-1, 3))
        if len((surface := loose.welded()).facets):
            return surface.single_sided()
    raise InputError(f"{path} holds no triangles")


def _read_stl(path: Path, content: bytes) -> tuple[Floats, Indices]:
    # A binary file's header may begin with "solid" too, so its length decides.
    count = int.from_bytes(content[_STL_HEADER - 4 : _STL_HEADER], "little")
    spare = len(content) - _STL_HEADER - count * _STL_FACET.itemsize
    corners: Floats
    if spare >= 0 and (count or not spare):
        corners = np.frombuffer(content, _STL_FACET, count, _STL_HEADER)["corners"]
    elif (text := _text(content)).lstrip()[:5].lower() == "solid" and "\0" not in text:
        corners = _points(path, re.findall(r"(?i)[\r\n][ \t]*vertex[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", text))
        if len(corners) % 3 or "endsolid" not in text[-1000:].lower():
            raise InputError(f"{path} is cut short: it does not end with whole triangles and endsolid")
    else:
        raise InputError(f"{path} is cut short, or is not an STL file")
    return corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)


def _read_obj(path: Path, content: bytes) -> tuple[Floats, Indices]:
    points: list[list[str]] = []
    triangles: list[tuple[int, int, int]] = []
    held: list[str] = []
    for number, line in enumerate(_text(content).splitlines(), 1):
        line = line.partition("#")[0].rstrip()
        held += line.removesuffix("\\").split()
        if line.endswith("\\") or not held:
            continue
        (kind, *words), held = held, []
        if kind == "v":
            if len(words) < 3:
                raise InputError(f"{path}, line {number}: a vertex needs x, y and z")
            points.append(words[:3])
        elif kind == "f":
            first, *rest = _corners(words, len(points), f"{path}, line {number}")
            triangles += [(first, second, third) for second, third in pairwise(rest)]
    if (last := max(map(max, triangles), default=-1)) >= len(points):
        raise InputError(f"{path} has {len(points)} vertices, but a face names vertex {last + 1}")
    return _points(path, points), np.array(triangles, np.intp).reshape(-1, 3)


def _corners(words: list[str], known: int, place: str) -> list[int]:
    """A face counts vertices from 1, or back from the last one so far."""
    numbers = [word.partition("/")[0] for word in words]
    if len(words) < 3 or not all(re.fullmatch(r"-?0*[1-9]\d{0,11}", each) for each in numbers):
        raise InputError(f"{place}: a face needs the numbers of three or more vertices")
    corners = [index - 1 if index > 0 else known + index for index in map(int, numbers)]
    if min(corners) < 0:
        raise InputError(f"{place}: a face counts back past the first vertex")
    start = corners.index(min(corners))  # so that a face and its back are cut into the same triangles
    return corners[start:] + corners[:start]


def _points(path: Path, words: list[Any]) -> Floats:
    try:
        return np.array([[float(each.replace(",", ".")) for each in point] for point in words]).reshape(-1, 3)
    except ValueError as error:
        raise InputError(f"{path} has a vertex that is not three numbers: {str(error)[:100]}") from None


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")  # only names and comments can be other than ASCII
