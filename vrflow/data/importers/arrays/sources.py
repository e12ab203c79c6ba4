"""The arrays behind each field and flag, and reading them side by side."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vrflow.data.importers.arrays.axes import AxisOrder
from vrflow.data.importers.arrays.reading import snapshots
from vrflow.data.importers.arrays.unwritten import written
from vrflow.data.importers.containers import Array
from vrflow.data.importers.names import IN_PLANE, Roles
from vrflow.data.importers.parts import Block, Job
from vrflow.data.importers.selection import select
from vrflow.data.importers.validity import apply_roles, valid_where
from vrflow.errors import InputError
from vrflow.fields import Bools, Floats


class _Source(NamedTuple):
    array: str
    order: AxisOrder
    component: int = 0


class Sources:
    """Of the arrays that are laid out like the one called `lead`, whose axes are in `order`.

    In arrays with an axis z, `along` has the axes that the dataset keeps.
    """

    def __init__(
        self,
        path: Path,
        arrays: dict[str, Array],
        roles: Roles,
        lead: str,
        order: AxisOrder,
        job: Job,
        along: str,
    ) -> None:
        self._path, self._arrays, self._roles, self._job = path, arrays, roles, job
        self.order, self._main = order, arrays[lead]
        self.fields: dict[str, _Source] = {}
        components = order.size("c", self._main)
        for meaning, name in roles.fields.items():
            if name == lead and components > 1:
                self.fields |= {c: _Source(name, order, i) for c, i in roles.components(components).items()}
            elif own := self._like(name) or (along == "xy" and self._like(name, without="z")):
                self.fields.setdefault(meaning, _Source(name, own))
            elif meaning in IN_PLANE and lead in map(roles.fields.get, IN_PLANE):
                raise InputError(
                    f"{path}: {name} has the shape {arrays[name].shape}, but {lead} {self._main.shape}"
                )
        self._changing = {
            name: _Source(name, own)
            for name in filter(None, [*roles.flags, roles.density])
            if (own := self._like(name) or (along == "xy" and self._like(name, without="z")))
        }
        if roles.density and roles.density not in self._changing:
            shape = arrays[roles.density].shape
            raise InputError(f"{path}: {roles.density} has the shape {shape}, unlike the momentum")
        self._still = {
            name: self._still_order(name)
            for name, kind in roles.flags.items()
            if name not in self._changing and len(arrays[name].sizes) > (kind == "status")
        }

    @property
    def used(self) -> list[str]:
        return [*self._still, *self._changing, *(source.array for source in self.fields.values())]

    def select(self, volume: bool) -> None:
        offered = {meaning: source.array for meaning, source in self.fields.items()}
        # A vector of another name has the scalars' axes and one more.
        vectors = [
            n for n in self._roles.fields.values() if len(self._arrays[n].sizes) > len(self._main.sizes)
        ]
        chosen = select(offered, self._job, self._path, None, vectors, volume)
        self.fields = {meaning: self.fields[meaning] for meaning in chosen}

    def written(self, t: Floats | None) -> Bools:
        """Which snapshots were."""
        sound = np.ones(self.order.size("t", self._main), bool)
        if t is not None and np.isfinite(t).any():
            sound[np.flatnonzero(np.isfinite(t))[-1] + 1 :] = False
        if len(sound) > 1 and self._job.use("zero_is_missing") is not False:
            moving = [self.fields[c] for c in IN_PLANE if c in self.fields]
            for name, order, _ in moving or list(self.fields.values())[:1]:
                long = [axis for axis, size in enumerate(self._arrays[name].shape) if size != 1]
                sound &= written(self._arrays[name], long[order.letters.index("t")])
        return sound

    def snapshot_values(self, window: Mapping[str, slice]) -> int:
        sizes = zip(self.order.letters, self._main.sizes, strict=True)
        return math.prod(len(range(size)[window.get(a, slice(None))]) for a, size in sizes if a != "t")

    def blocks(self, rows: int, window: Mapping[str, slice]) -> Iterator[Block]:
        """With NaN where a flag says so."""
        job, path, roles = self._job, self._path, self._roles

        def read(name: str, order: AxisOrder, rows: int) -> Iterator[Floats]:
            pieces = snapshots(self._arrays[name], order, rows, job.scratch, window)
            if "z" not in self.order.letters or "z" in order.letters:
                return pieces
            layers = window["z"].stop - window["z"].start
            return (piece[:, :, None].repeat(layers, 2) for piece in pieces)

        still = {name: next(read(name, order, 1))[:, 0] for name, order in self._still.items()}
        every = [*self.fields.values(), *self._changing.values()]
        readers = {name: read(name, order, rows) for name, order, _ in every}
        fluid: dict[str, Bools | None] = dict.fromkeys(still)
        for pieces in zip(*readers.values(), strict=True):
            piece = dict(zip(readers, pieces, strict=True))
            block = {m: piece[name][:, component] for m, (name, _, component) in self.fields.items()}
            apply_roles(block, {name: piece[name][:, 0] for name in self._changing}, roles, job, path)
            for name, valid in fluid.items():
                if valid is None:
                    valid = fluid[name] = valid_where(roles.flags[name], still[name], block, name, path)
                if valid is not None:
                    for values in block.values():
                        np.copyto(values, np.nan, where=~valid)
            yield block

    def _like(self, name: str, without: str = "") -> AxisOrder | None:
        """The axes of a scalar that is laid out like the lead, or that names the same dimensions."""
        array, order, main = self._arrays[name], self.order, self._main
        if "c" in order.flat_letters:
            return None
        kept = [place for place, letter in enumerate(order.letters) if letter not in f"c{without}"]
        letters, sizes = "".join(order.letters[at] for at in kept), tuple(main.sizes[at] for at in kept)
        own, theirs = ([d for d, n in zip(a.dims, a.shape, strict=False) if n != 1] for a in (array, main))
        theirs = [theirs[at] for at in kept] if theirs else []
        if own and all(own) and sorted(own) == sorted(theirs) and len(set(own)) == len(own):
            letters = "".join(letters[theirs.index(dim)] for dim in own)
        elif array.sizes != sizes:
            return None
        return replace(order, letters=letters)

    def _still_order(self, name: str) -> AxisOrder:
        """Of a mask that holds for every snapshot, and perhaps for every layer."""
        array, order = self._arrays[name], self.order
        if order.flat_shape and array.sizes == order.flat_shape:
            return AxisOrder(order.flat_letters)
        for without in ("t", "tz"):
            if own := self._like(name, without):
                return own
            letters = [letter for letter in order.letters[::-1] if letter not in f"c{without}"]
            if array.sizes == tuple(order.size(letter, self._main) for letter in letters):
                return replace(order, letters="".join(letters))
        raise InputError(f"{self._path}: {name} has the shape {array.shape}, which is not that of the grid")
