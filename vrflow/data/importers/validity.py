"""Which values count: by a file's flags, and by the numbers that it writes for none."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vrflow.data.importers.names import COMPONENTS, IN_PLANE, Roles
from vrflow.data.importers.parts import Block, Job
from vrflow.data.markers import NO_VALUE, SMALLEST_USUAL, is_marker, usual_markers
from vrflow.data.tables import typed
from vrflow.errors import InputError
from vrflow.fields import Bools, Floats, has_velocity


def lost_values(name: str, values: Floats, job: Job) -> Bools | None:
    """Where the field `name` has no value, or None if it has one everywhere."""
    named, lost = job.options.missing, None
    ends = np.array([values.min(), values.max()])
    if not (np.abs(ends) < NO_VALUE).all():
        lost = ~(np.abs(values) < NO_VALUE)
        ends = np.array([values.min(where=~lost, initial=0), values.max(where=~lost, initial=0)])
    if not named and np.abs(ends).max() < SMALLEST_USUAL:
        return lost
    # A usual marker that lies among the values is one of them.
    markers = named or usual_markers(name in tuple(COMPONENTS))
    if (named or is_marker(ends, markers).any()) and (marked := is_marker(values, markers)).any():
        job.note(f"{values[marked][0]:g} counts as missing" + "; --missing nan keeps it" * (not named))
        return marked if lost is None else marked | lost
    return lost


def zero_vectors(vectors: Mapping[str, Floats], usual: bool, job: Job) -> Bools | None:
    """Where all the components are zero, or None if such vectors count. `usual` is the format's way."""
    asked = job.use("zero_is_missing")
    if not (usual if asked is None else asked):
        return None
    zero = np.logical_and.reduce([values == 0 for values in vectors.values()])
    if zero.any():
        job.note("vectors of exactly zero count as missing; --no-zero-is-missing keeps them")
    return np.asarray(zero)


def blank_lost(block: Block, job: Job, zero_is_missing: bool = False) -> None:
    """Before values are mixed or divided, which would hide a marker. With the last, so are zero vectors."""
    vectors = {name: block[name] for name in COMPONENTS if name in block}
    if zero_is_missing and has_velocity(vectors) and (zero := zero_vectors(vectors, True, job)) is not None:
        for values in vectors.values():
            values[zero] = np.nan
    for name, values in block.items():
        if (lost := lost_values(name, values, job)) is not None:
            values[lost] = np.nan


def valid_where(flag: str, values: Floats, block: Block, name: str, path: Path) -> Bools | None:
    """Where a flag of the given kind says that the vectors count, or None if these snapshots cannot tell."""
    if flag == "vector_type":  # PIVlab: 0 is masked, and 2 was rejected and then filled in
        return (values != 0) & (values != 2)
    if flag in ("fluid", "solid"):
        return values > 0 if flag == "fluid" else values == 0
    # Programs disagree on which way round a mask is, but a body shows in the vectors themselves.
    marked = values != 0
    coded = (
        marked.all() and np.ptp(values) > 0 and (flag == "status" or values.min() < 0)
    )  # 1 and -1, or 1 and 2
    if not coded and (marked.all() or not marked.any()):
        return np.ones_like(marked)
    moving = np.any([np.nan_to_num(block[c]) != 0 for c in (block.keys() & IN_PLANE) or block], axis=0)
    inside, outside = (moving & marked).any(), (moving & ~marked).any()
    if coded or (inside and outside):
        raise InputError(
            f"{path} does not say what {name} marks; pass --variable {typed(f'fluid={name}')} if the valid "
            f"vectors are those where it is positive, or --variable {typed(f'solid={name}')} if where it is 0"
        )
    return marked if inside else ~marked if outside else None


def apply_roles(block: Block, others: Mapping[str, Floats], roles: Roles, job: Job, path: Path) -> None:
    """Divide a momentum by its density, and put NaN where a flag says so. `others` holds both by name."""
    if roles.density:
        blank_lost(block, job)
        density = np.where(others[roles.density] > 0, others[roles.density], np.nan)
        for component in block.keys() & set(COMPONENTS):
            block[component] /= density
    for name in roles.flags.keys() & others.keys():
        if (valid := valid_where(roles.flags[name], others[name], block, name, path)) is not None:
            for values in block.values():
                np.copyto(values, np.nan, where=~valid)
