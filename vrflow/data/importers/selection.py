"""Which of a file's fields are imported, and asking for a velocity that went unrecognised."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from pathlib import Path

from vrflow.data.importers.names import IN_PLANE, THIRD, VECTOR, is_known_scalar, partners
from vrflow.data.importers.parts import Job
from vrflow.data.tables import listing, typed
from vrflow.errors import InputError
from vrflow.fields import has_velocity

_LIKE_VELOCITY = re.compile(r"vel|wind|current|moment|displace|^[uv](?![a-z]{2})", re.IGNORECASE)


def select(
    offered: Mapping[str, str],
    job: Job,
    path: Path,
    default: Sequence[str] | None = None,
    vectors: Sequence[str] = (),
    volume: bool = False,
) -> list[str]:
    """The fields to import, out of those `offered` with their names in the file.

    `vectors` are others that the file has, of which one may be the velocity.
    """
    own = {name: meaning for meaning, name in offered.items()}
    asked = [name if name in offered else own.get(name, name) for name in job.options.fields or ()]
    if unknown := [name for name in asked if name not in offered]:
        raise InputError(f"{path} has no field {unknown[0]} (--fields); it has {listing(list(offered), 12)}")
    if not asked and not has_velocity(offered):
        _ask_for_velocity(offered, vectors, job, path, volume)
    elif not asked and volume and "w" not in offered:
        raise InputError(
            f"{path} holds a volume, but no w on its grid; name it, as in --variable w=NAME, take a plane, "
            f"as in --plane z=VALUE, or do without, as in --fields {typed(','.join(offered))}"
        )
    chosen = [name for name in offered if name in (asked or default or offered)]
    if not chosen:
        raise InputError(f"{path} holds no field on a grid")
    return chosen


def _ask_for_velocity(
    offered: Mapping[str, str], vectors: Sequence[str], job: Job, path: Path, volume: bool
) -> None:
    """A dataset may hold scalars alone, but not because its velocity went unrecognised."""
    unknown = [
        name for m, name in offered.items() if not is_known_scalar(m) and m not in job.options.variables
    ]
    known = [offered[component] for component in IN_PLANE if component in offered]
    others = [name for name in unknown if name not in known]
    likely = sorted(others, key=lambda name: not _LIKE_VELOCITY.search(name.rpartition("/")[2]))
    if vectors:
        advice = [f"{VECTOR}={min(vectors, key=lambda name: not _LIKE_VELOCITY.search(name))}"]
    elif known and others:
        partner = min(likely, key=lambda name: not partners(*sorted([known[0], name])))
        advice = [f"{'v' if 'u' in offered else 'u'}={partner}"]
    elif len(others) > 1:
        u, v = next((pair for pair in product(likely, likely) if partners(*pair)), likely[:2])
        thirds = sorted((n for n in likely if n not in (u, v)), key=lambda n: not partners(v, n, THIRD))
        advice = [f"u={u}", f"v={v}", *(f"w={w}" for w in thirds[:volume])]
    else:
        job.note("the files hold no velocity with two components")
        return
    naming = " ".join(f"--variable {typed(each)}" for each in advice)
    scalars = f", or take scalars alone with --fields {typed(','.join(list(offered)[:3]))}" * bool(offered)
    raise InputError(
        f"{path} does not say which of {listing([*vectors, *known, *others], 12)} is the velocity; "
        f"name it, as in {naming}{scalars}"
    )


def note_left_out(names: Sequence[str], used: Collection[str | None], job: Job) -> None:
    if rest := [name for name in names if name and name not in used]:
        job.note(f"left out: {listing(rest, 12)}")
