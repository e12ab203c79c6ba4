"""Which axis of an array is which."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from vrflow.data.importers.containers import Array
from vrflow.data.importers.names import VECTOR, role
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


@dataclass(frozen=True)
class OrderFinder:
    """For the array called `name`. `array.dims` has x, y, z or t where the file says which axis is that."""

    path: Path
    name: str
    array: Array
    space: str  # the letters that it must have
    known: Mapping[str, int]  # the lengths of some
    hint: str  # the order of some
    job: Job

    def find(self, vector: bool, plane: str) -> AxisOrder:
        """Components are looked for only in what may be a `vector`, since 3 planes of a volume look alike."""
        given, space = given_letters(self.job), self.space
        if given and FLAT not in self.known:
            return self._as_given(given, plane)
        choices = self._fitting("c" * vector)
        choices.sort(key=lambda letters: space not in letters and space[::-1] not in letters)
        if given and len(choices) > 1:
            flattened = re.sub("[xy]+" if "z" in space else "[xyz]+", FLAT, given.replace("r", ""))
            timed_alike = [each for each in choices if (each[0] == "t") == (given[0] == "t")]
            choices = [flattened] if flattened in choices else timed_alike
        if role(self.name) == VECTOR or self.name == self.job.options.variables.get(VECTOR):
            choices = [letters for letters in choices if "c" in letters] or choices
        elif len(choices) == 1 and "c" in choices[0] and not given:
            self._check_components(choices[0])
        if len(choices) != 1:
            raise self._question(choices)
        return AxisOrder(choices[0])

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {self.name} has the shape {self.array.shape}{cause}")

    @property
    def _lengths(self) -> str:
        return ", ".join(f"{letter.replace(FLAT, 'x')} has {size}" for letter, size in self.known.items())

    def _fits(self, letters: str) -> bool:
        if self.known.get("t", 1) > 1 and "t" not in letters and "c" in letters:
            return False
        pairs = zip(letters, self.array.sizes, strict=True)
        return all(size in (2, 3) if a == "c" else self.known.get(a, size) == size for a, size in pairs)

    def _fitting(self, extra: str) -> list[str]:
        array = self.array
        labels = [dim for dim, size in zip(array.dims, array.shape, strict=False) if size != 1]
        return [
            letters
            for letters in _arrangements(self.space, array.sizes, extra)
            if self._fits(letters)
            and all(label in (a, "") or a == FLAT for label, a in zip(labels, letters, strict=False))
            and "".join(a for a in letters if a in self.hint) == self.hint
        ]

    def _as_given(self, given: str, plane: str) -> AxisOrder:
        letters, array, misfit = given, self.array, f", which --axes {given} does not fit"
        if len(letters) == len(array.shape) and self.known.get("t", 1) in (1, array.shape[letters.find("t")]):
            letters = "".join(a for a, size in zip(letters, array.shape, strict=True) if size != 1)
        if "z" in letters and "z" not in self.space:
            letters = letters.translate(str.maketrans(plane, "xy"))
        if len(set(letters)) < len(letters) or not set(self.space) <= set(letters) <= set(f"tc{self.space}"):
            raise self._fault(misfit)
        if len(letters) > len(array.sizes):
            return self._unfolded(letters)
        if len(letters) < len(array.sizes) or not self._fits(letters):
            raise self._fault(misfit + f" ({self._lengths})" * bool(self.known))
        return AxisOrder(letters)

    def _unfolded(self, letters: str) -> AxisOrder:
        space, sizes = letters.replace("t", ""), self.array.sizes
        cells = math.prod(self.known.get(letter, 1) for letter in space)
        lengths = {"c": 3 if 3 * cells in sizes and 2 * cells not in sizes else 2, **self.known}
        shape = self.job.use("shape") or tuple(lengths.get(letter, 0) for letter in space)
        outer = (FLAT + "t" if letters[-1] == "t" else "t" + FLAT) if len(sizes) == 2 else FLAT
        if not all(shape) or len(shape) != len(space):
            raise self._fault(f"; for flattened snapshots, pass --shape {_placeholders('N', space)}")
        if len(outer) != len(sizes) or sizes[outer.index(FLAT)] != math.prod(shape):
            raise self._fault(f", which does not unfold to {shape} under --axes {letters}")
        return AxisOrder(outer, space, shape, "F" if self.path.suffix.lower() == ".mat" else "C")

    def _check_components(self, letters: str) -> None:
        """Runs are kept outside the times, and components inside them."""
        if letters[-1 if self.array.column_major else 0] == "c" and "t" in letters:
            raise self._fault(
                f", but the file does not say what the axis of {self.array.sizes[letters.index('c')]} "
                f"counts; pass {_example([letters.replace('c', 'r')])} for runs, "
                f"or {_example([letters])} for components"
            )
        self.job.note(
            f"{self.name} is taken to hold the velocity's components, as {_example([letters])} would say"
        )

    def _question(self, choices: list[str]) -> InputError:
        """For an array that several orders fit, or none."""
        space, sizes, known = self.space, self.array.sizes, self.known
        cells = math.prod(known.get(letter, 0) for letter in space)
        if len(sizes) <= 2 and FLAT not in known and (not cells or cells in sizes):
            return self._fault(
                f"; name its axes, as in --axes {space} for one snapshot, or --axes {space}t "
                f"--shape {_placeholders('N', space)} for a column of flattened values per snapshot"
            )
        bare = known.keys() <= {"t"} and not self.job.options.spacing
        unsaid = ", but the file does not say"
        if choices:
            spacing = f", and --spacing {_placeholders('D', space[::-1])}" * bare
            return self._fault(f"{unsaid} which axis is which; pass {_example(choices)}{spacing}")
        if runs := [letters for letters in self._fitting("r") if "r" in letters and "t" in letters]:
            first = min(runs, key=lambda letters: letters[0] != "r")
            layered = min(runs, key=lambda letters: f"r{space}" not in letters).replace("r", "z")
            volume = f", or {_example([layered])} for a volume" * ("z" not in space)
            return self._fault(
                f"{unsaid} what its further axis is; "
                f"pass {_example([first])} if it counts runs{volume}{', and --spacing' * bare}"
            )
        if len(sizes) > 2 + len(space):
            return self._fault(f"{unsaid} which axis is which; pass --axes, as in tczyx")
        return self._fault(f", which does not match its coordinates ({self._lengths})")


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


def _placeholders(prefix: str, letters: str) -> str:
    return ",".join(prefix + letter.upper() for letter in letters)
