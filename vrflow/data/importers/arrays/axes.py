"""Which axis of an array is which."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from vrflow.data.importers.containers import Array
from vrflow.data.importers.names import VECTOR, Roles, role
from vrflow.data.importers.parts import Job
from vrflow.errors import InputError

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
