"""Files that hold one variable each, and belong together."""

import re
from collections.abc import Sequence
from pathlib import Path

from vrflow.data.importers import names

Bundle = dict[str, Path]  # by the variable that each file is named after

_MOVING = (*names.COMPONENTS, names.VECTOR)
_SHARED = (*names.AXES, "t", "lon", "lat", "position", "mask", "fluid", "solid")


def _is_velocity(word: str) -> bool:
    return names.role(word) in _MOVING or bool(names.PAIRED.fullmatch(word))


def _variable(path: Path) -> tuple[str, str] | None:
    """The variable in a file's name, and the rest: U_plane.raw and p_plane.raw have the same."""
    numbered = re.fullmatch(r"(.*?)[-_. ]?(\d+(?:\.\d+)?)", path.stem)
    name, number = (numbered[1] or "field", numbered[2]) if numbered else (path.stem, "")
    if path.suffix.lower() == ".npy" or names.role(name) or _is_velocity(name) or names.is_known_scalar(name):
        return name, number
    for test in (_is_velocity, names.is_known_scalar):
        for word in re.finditer(r"[^\W_]+", path.stem):
            if test(word[0]) and word[0] != "t":
                return word[0], path.stem[: word.start()] + "*" + path.stem[word.end() :]
    return None


def bundle(paths: Sequence[Path]) -> list[Bundle | Path]:
    """u_1.mat and v_1.mat make one input, with any x.mat beside them that has no number."""
    folders: dict[tuple[Path, str], list[Path]] = {}
    for path in paths:
        folders.setdefault((path.parent, path.suffix.lower()), []).append(path)
    found: list[Bundle | Path] = []
    for (_, suffix), own in folders.items():
        groups: dict[str, Bundle] = {}
        for path in own:
            if variable := _variable(path):
                groups.setdefault(variable[1], {}).setdefault(variable[0], path)
        loose = groups.get("", {})
        split = any(len(group) > 1 and any(map(_is_velocity, group)) for group in groups.values())
        if not (split or suffix == ".npy" or {"x", "y"} <= set(map(names.role, loose))):
            found += own
            continue
        grouped = {path for group in groups.values() for path in group.values()}
        rest = [path for path in own if path not in grouped]
        shared = {n: path for n, path in loose.items() if suffix == ".npy" or names.role(n) in _SHARED}
        others = [group for rest_of_name, group in groups.items() if rest_of_name]
        if shared != loose or not (others or rest):
            others.append(loose)
        if shared:  # whatever else is there stands on the same coordinates
            others, rest = others + [{path.stem: path} for path in rest], []
        found += [
            group | {n: path for n, path in shared.items() if n not in group} for group in others
        ] + rest
    return found
