"""Which axis of an array is which, and reading it snapshot by snapshot whatever their order."""

import math
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

import h5py
import numpy as np

from vrflow.data.importers.containers import Array
from vrflow.data.importers.names import VECTOR, Roles, role
from vrflow.data.importers.parts import Job
from vrflow.errors import InputError
from vrflow.fields import Floats

BLOCK_VALUES = 1 << 21
MAX_SLAB_VALUES = 1 << 25
FLAT = "s"


@dataclass(frozen=True)
class AxisOrder:
    """The axes of an array that are longer than 1: t, z, y, x, c for components, or s for flattened space."""

    letters: str
    flat_letters: str = ""  # what s unfolds to
    flat_shape: tuple[int, ...] = ()
    flat_order: str = "C"

    def size(self, letter: str, array: Array) -> int:
        sizes = dict(zip(self.letters + self.flat_letters, array.sizes + self.flat_shape, strict=True))
        return sizes.get(letter, 1)


def find_order(
    name: str,
    array: Array,
    space: str,
    known: Mapping[str, int],
    hint: str,
    vector: bool,
    roles: Roles,
    job: Job,
    path: Path,
) -> AxisOrder:
    """`space` has the letters that it must have, `known` their lengths, and `hint` any order of theirs.

    Components are looked for only in what may be a `vector`, since 3 planes of a volume look the same.
    `array.dims` has x, y or t wherever the file says which axis is that.
    """
    sizes, given = array.sizes, given_letters(job)
    described = f"{path}: {name} has the shape {array.shape}"
    lengths = ", ".join(f"{letter} has {size}" for letter, size in known.items()).replace("s has", "x has")

    def fits(letters: str) -> bool:
        pairs = list(zip(letters, sizes, strict=True))
        if known.get("t", 1) > 1 and "t" not in letters and "c" in letters:
            return False
        return all(size in (2, 3) if a == "c" else known.get(a, size) == size for a, size in pairs)

    if given and FLAT not in known:
        letters = given
        if len(letters) == len(array.shape) and known.get("t", 1) in (1, array.shape[letters.find("t")]):
            letters = "".join(a for a, size in zip(letters, array.shape, strict=True) if size != 1)
        if "z" in letters and "z" not in space:
            letters = letters.translate(str.maketrans(roles.plane, "xy"))
        if not set(space) <= set(letters) <= set(f"tc{space}"):
            raise InputError(f"{described}, which --axes {given} does not fit")
        if len(letters) > len(sizes):
            return _unfolded(letters, array, known, job, described, path)
        if len(letters) < len(sizes) or not fits(letters):
            raise InputError(
                f"{described}, which --axes {given} does not fit" + f" ({lengths})" * bool(known)
            )
        return AxisOrder(letters)
    labels = [dim for dim, size in zip(array.dims, array.shape, strict=False) if size != 1]

    def fitting(extra: str) -> list[str]:
        return [
            letters
            for letters in _arrangements(space, sizes, extra)
            if fits(letters)
            and all(label in (a, "") or a == FLAT for label, a in zip(labels, letters, strict=False))
            and "".join(a for a in letters if a in hint) == hint
        ]

    choices = sorted(
        fitting("c" * vector), key=lambda letters: space not in letters and space[::-1] not in letters
    )
    if given and len(choices) > 1:
        choices = [
            c
            for c in choices
            if c == re.sub("[xy]+" if "z" in space else "[xyz]+", FLAT, given.replace("r", ""))
        ] or [c for c in choices if (c[0] == "t") == (given[0] == "t")]
    if role(name) == VECTOR or name == job.options.variables.get(VECTOR):
        choices = [letters for letters in choices if "c" in letters] or choices
    elif len(choices) == 1 and "c" in choices[0] and not given:
        # Runs are kept outside the times, and components inside them.
        if choices[0][-1 if array.column_major else 0] == "c" and "t" in choices[0]:
            raise InputError(
                f"{described}, but the file does not say what the axis of {sizes[choices[0].index('c')]} "
                f"counts; pass {_example([choices[0].replace('c', 'r')])} for runs, "
                f"or {_example(choices)} for components"
            )
        job.note(f"{name} is taken to hold the velocity's components, as {_example(choices)} would say")
    if len(choices) == 1:
        return AxisOrder(choices[0])
    cells = math.prod(known.get(letter, 0) for letter in space)
    if len(sizes) <= 2 and FLAT not in known and (not cells or cells in sizes):
        wanted = ",".join(f"N{letter.upper()}" for letter in space)
        raise InputError(
            f"{described}; name its axes, as in --axes {space} for one snapshot, "
            f"or --axes {space}t --shape {wanted} for a column of flattened values per snapshot"
        )
    bare = known.keys() <= {"t"} and not job.options.spacing
    spacing = f", and --spacing {','.join(f'D{letter.upper()}' for letter in space[::-1])}" * bare
    if choices:
        raise InputError(
            f"{described}, but the file does not say which axis is which; pass {_example(choices)}{spacing}"
        )
    if runs := [letters for letters in fitting("r") if "r" in letters and "t" in letters]:
        first = min(runs, key=lambda letters: letters[0] != "r")
        layered = min(runs, key=lambda letters: f"r{space}" not in letters).replace("r", "z")
        volume = f", or {_example([layered])} for a volume" * ("z" not in space)
        raise InputError(
            f"{described}, but the file does not say what its further axis is; "
            f"pass {_example([first])} if it counts runs{volume}{', and --spacing' * bare}"
        )
    if len(sizes) > 2 + len(space):
        raise InputError(
            f"{described}, but the file does not say which axis is which; pass --axes, as in tczyx"
        )
    raise InputError(f"{described}, which does not match its coordinates ({lengths})")


def given_letters(job: Job) -> str:
    letters: str = (job.use("axes") or "").lower().replace(",", "").replace(" ", "")
    if len(set(letters)) < len(letters) or not set(letters) <= set("rtzyxc"):
        raise InputError(
            f"--axes {job.options.axes} must name x, y and perhaps t, z, c (components) and r (runs) once"
        )
    return letters


def _example(choices: list[str]) -> str:
    return " or ".join(
        f"--axes {letters.replace(FLAT, 'yx')}" for letters in choices[:2]
    ) + ", or the like" * (len(choices) > 2)


def _arrangements(space: str, sizes: tuple[int, ...], extra: str) -> list[str]:
    kinds = dict.fromkeys([space, "t" + space, extra + space, "t" + extra + space])
    return ["".join(order) for kind in kinds if len(kind) == len(sizes) for order in permutations(kind)]


def _unfolded(
    letters: str, array: Array, known: Mapping[str, int], job: Job, described: str, path: Path
) -> AxisOrder:
    space = letters.replace("t", "")
    cells = math.prod(known.get(letter, 1) for letter in space)
    components = 3 if 3 * cells in array.sizes and 2 * cells not in array.sizes else 2
    shape = job.use("shape") or tuple({"c": components, **known}.get(letter, 0) for letter in space)
    outer = (FLAT + "t" if letters[-1] == "t" else "t" + FLAT) if len(array.sizes) == 2 else FLAT
    if not all(shape) or len(shape) != len(space):
        wanted = ",".join(f"N{letter.upper()}" for letter in space)
        raise InputError(f"{described}; for flattened snapshots, pass --shape {wanted}")
    if len(outer) != len(array.sizes) or array.sizes[outer.index(FLAT)] != math.prod(shape):
        raise InputError(f"{described}, which does not unfold to {shape} under --axes {letters}")
    return AxisOrder(outer, space, shape, "F" if path.suffix.lower() == ".mat" else "C")


def snapshots(
    array: Array, order: AxisOrder, rows: int, scratch: Path, window: Mapping[str, slice]
) -> Iterator[Floats]:
    """Blocks of `rows` snapshots, float32: (rows, components, *space). `window` narrows the array's axes."""
    positions = [axis for axis, size in enumerate(array.shape) if size != 1]
    axis_of = dict(zip(order.letters, positions, strict=True))
    wanted = {a: range(array.shape[axis])[window.get(a, slice(None))] for a, axis in axis_of.items()}

    def read(**parts: slice) -> Floats:
        index: list[slice | int] = [0] * len(array.shape)
        for letter, axis in axis_of.items():
            part = wanted[letter][parts.get(letter, slice(None))]
            index[axis] = slice(part.start, part.stop)
        values = array.read(tuple(index), np.float32)
        return np.moveaxis(values, order.letters.index("t"), 0) if "t" in axis_of else values[None]

    count, sides = order.size("t", array), {a: len(part) for a, part in wanted.items() if a != "t"}
    grain = _grain(array, axis_of)
    if grain.get("t", 1) == 1 or math.prod(sides.values()) * grain["t"] <= MAX_SLAB_VALUES:
        # Whole chunks, so that none is decompressed twice.
        span = math.ceil(rows / grain.get("t", 1)) * grain.get("t", 1)
        pieces = _regrouped((read(t=slice(start, start + span)) for start in range(0, count, span)), rows)
        yield from (_arranged(piece, order) for piece in pieces)
        return
    # Time runs fastest in the file, so each block would read all of it. Turn it round on disk instead.
    spans, slowest_first = dict(sides), list(sides)[:: -1 if array.column_major else 1]
    for a in sorted(slowest_first, key=lambda a: grain[a] / sides[a] if array.chunks else 0):
        room = MAX_SLAB_VALUES * sides[a] // (count * math.prod(spans.values()))
        spans[a] = min(sides[a], max(1, room // grain[a]) * grain[a])
    tiles = product(*([slice(at, at + spans[a]) for at in range(0, sides[a], spans[a])] for a in sides))
    with tempfile.TemporaryFile(dir=scratch) as stream, h5py.File(stream, "w") as file:
        chunks = (min(rows, count), *spans.values())
        turned = file.create_dataset("values", (count, *sides.values()), np.float32, chunks=chunks)
        for tile in tiles:
            slab = read(**dict(zip(sides, tile, strict=True)))
            for first in range(0, count, rows):  # in pieces that fit the processor's cache
                turned[first : first + rows, *tile] = slab[first : first + rows]
            del slab
        for start in range(0, count, rows):
            yield _arranged(turned[start : start + rows], order)


def _grain(array: Array, axis_of: Mapping[str, int]) -> dict[str, int]:
    """The least that is worth reading along each axis."""
    if array.chunks:
        return {letter: array.chunks[axis] for letter, axis in axis_of.items()}
    slowest = [letter for letter in axis_of if letter != "c"][-1 if array.column_major else 0]
    return {a: array.shape[axis] if a in ("t", "c") and a != slowest else 1 for a, axis in axis_of.items()}


def _regrouped(pieces: Iterator[Floats], rows: int) -> Iterator[Floats]:
    rest = None
    for piece in pieces:
        piece = piece if rest is None else np.concatenate([rest, piece])
        whole = len(piece) // rows * rows
        yield from (piece[start : start + rows] for start in range(0, whole, rows))
        rest = piece[whole:] if whole < len(piece) else None
    if rest is not None:
        yield rest


def _arranged(block: Floats, order: AxisOrder) -> Floats:
    letters = "t" + order.letters.replace("t", "")
    if order.flat_shape:
        step = -1 if order.flat_order == "F" else 1
        block, letters = block.reshape(-1, *order.flat_shape[::step]), "t" + order.flat_letters[::step]
    if "c" not in letters:
        block, letters = block[..., None], letters + "c"
    return block.transpose([letters.index(letter) for letter in "tczyxs" if letter in letters])
