"""What the names of arrays and columns mean."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import TypeVar

from vrflow.data.importers.parts import Job
from vrflow.data.tables import key, listing, typed
from vrflow.data.units import conversion, quantity_of
from vrflow.errors import InputError
from vrflow.fields import VELOCITY, has_velocity

T = TypeVar("T")
Rivals = dict[str, list[str]]  # the names in a file that could each have one meaning
AXES, COMPONENTS, IN_PLANE = "xyz", "uvw", VELOCITY[:2]
COORDINATES = (*AXES, "t", "run", "frame", "position")
FLAGS = ("fluid", "solid", "mask", "vector_type", "status")
HEIGHTS = ("z", "depth", "height", "alt", "altitude")
LEVELS = ("level", "lev", "plev", "pressure_level", "s_rho")  # which need not be lengths
VECTOR = "velocity"
PIXELS = r"(?:px|pix|pixels?)"
DEGREES = re.compile(r"deg|°", re.IGNORECASE)

_SPEED, _PLACE = "(?:vel|velocity)", "(?:coords?|coordinates?|pos|position|centroid)"
_COMPASS = {"u": "eastward", "v": "northward", "w": "upward"}
_PATTERNS = {
    **{a: rf"{a}|{a}{a}|{a}_?(?:s|c|grid|{_PLACE})|(?:grid|{_PLACE})_?{a}" for a in AXES},
    "lon": r"lon|longitude|nav_lon",
    "lat": r"lat|latitude|nav_lat",
    "position": rf"xy|xyz|points|nodes|{_PLACE}|positions",
    "t": r"t|time|times|timestamps?|tvec|tspan|(?:valid|flow|physical|solution|sim|ocean)_time|time_counter",
    "run": r"runs?|run_(?:id|name|number)|case|trial|member|ensemble|reali[sz]ation|experiment",
    "frame": r"frames?|frame_(?:id|number)|step|snapshot|time_?step",
    **{
        c: rf"{c}|{c}all|[uv]_?{a}|{_SPEED}_?[{c}{a}{i}]|[{c}{a}]_?{_SPEED}|{c}_component(?:_of_wind)?|sv_{c}"
        rf"|(?:water|wind)_{c}|velocity_field_{a}_component|(?:\w+_)?{_COMPASS[c]}_(?:wind|\w*velocity)"
        rf"|{a}_wind|sea_water_{a}_velocity"
        for c, a, i in zip(COMPONENTS, AXES, "ijk", strict=True)
    },
    VECTOR: rf"{_SPEED}|uv|uvw|velocities|velocity_vectors",
    **{
        f"momentum {c}": rf"momentum_?{a}|{a}_?momentum|rho_?{c}"
        for c, a in zip(COMPONENTS, AXES, strict=True)
    },
    f"momentum {VECTOR}": r"momentum",
    "fluid": r"fluid|(?:is_?)?valid|chc|vtkvalidpointmask",
    "solid": r"solid|body|obstacle|invalid|flags|is_?nan|masked",
    "mask": r"mask",
    "vector_type": r"vector_type|typevector",
    "status": r"status|flag",
}
_OPTIONAL = ("z", "w", "run", "frame", "position")  # an import can do without, so their rivals are no fault
# These are the velocity only in pairs: alone, vo is a vorticity.
PAIRED = re.compile(r"[uvw]_?(?:10|100|10m|o|a|as|os|gos|wnd|wind|grd|cur)", re.IGNORECASE)
_SCALAR = re.compile(
    r"c|k|nut|omega|epsilon|phi|psi|alpha\w*|conc\w*|vort\w*|salinity|sst|tos|t2m|t|p|dye|scalar|height|depth"
)
_SECOND, THIRD = ("uv", "xy", "ij", "01", "12"), ("vw", "yz", "jk", "12", "23")
_FLUENT_NAMES = {"SV_P": "p", "SV_T": "T", "SV_DENSITY": "density"}


def _short(name: str) -> str:
    """Without the groups that it lies in."""
    return name.rpartition("/")[2]


@lru_cache(4096)
def role(name: str) -> str | None:
    short = _short(name)
    # A magnitude |V|, a fluctuation u', a mean <u> and a wall unit y+ are not what their letters are.
    if re.search(r"[|'<+*]", short):
        return None
    return next((role for role, pattern in _PATTERNS.items() if re.fullmatch(pattern, key(short))), None)


def is_known_scalar(name: str) -> bool:
    quantity = quantity_of(name)
    return bool(quantity.name != "velocity" if quantity else _SCALAR.fullmatch(key(name)))


def components(units: Mapping[str, str], job: Job) -> tuple[str, ...]:
    """The fields that would be the velocity, given a file's units. A `w` in others is something else."""
    unit = units.get("w", "")
    if "w" in job.options.units:
        return IN_PLANE
    if "w" in job.options.variables or unit in ("", units.get("u")) or re.match(PIXELS, unit, re.IGNORECASE):
        return VELOCITY
    found = conversion(unit)
    return IN_PLANE if found and found.unit != "m/s" and unit.lower() != "ms" else VELOCITY


def partners(u: str, v: str, steps: Collection[str] = _SECOND) -> bool:
    """Whether two names differ only as those of a component and the next do."""
    differences = {a + b for a, b in zip(u.lower(), v.lower(), strict=False) if a != b}
    return len(u) == len(v) and len(differences) == 1 and differences <= set(steps)


def _turned(by_component: Mapping[str, T], plane: str) -> dict[str, T]:
    """What the file has for u, v and w, as the components of its `plane` and the one across that."""
    order = [COMPONENTS[AXES.index(axis)] for axis in plane + AXES.translate(str.maketrans("", "", plane))]
    turned = {
        new: by_component[old] for new, old in zip(COMPONENTS, order, strict=True) if old in by_component
    }
    return {name: each for name, each in turned.items() if name != "w" or has_velocity(turned)}


@dataclass
class Roles:
    """The file's names by what they stand for."""

    axes: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # u, v, w, the velocity as one vector, or scalars
    flags: dict[str, str] = field(default_factory=dict)  # by name, the kind of each
    density: str | None = None  # what divides the "velocity", where that is a momentum
    plane: str = "xy"  # the file's axes that become x and y
    follows_axes: bool = True  # its components do, unless the user has named the plane's own components

    @property
    def mirrored(self) -> bool:
        """Whether `w` must change its sign: x, z and y make a left-handed set."""
        return self.plane == "xz" and self.follows_axes

    def turn(self, along: str, job: Job, volume: bool = False) -> None:
        """Make the file's axes `along` into the dataset's, and the components along them into u and v."""
        if along in ("xy", AXES):
            self.axes = {axis: name for axis, name in self.axes.items() if axis != "z" or along == AXES}
            return
        self.plane = along
        job.note(f"the file's {along[0]} and {along[1]} became x and y")
        own = {axis: self.axes.pop(axis) for axis in AXES if axis in self.axes}
        self.axes |= {new: own[old] for new, old in zip("xy", along, strict=True) if old in own}
        # Whoever names u and v alone names those of the plane. All three are along the file's own axes.
        named = job.options.variables.keys() & set(COMPONENTS)
        if named and "w" not in named:
            self.follows_axes = False
        elif len(self.fields.keys() & set(COMPONENTS)) > 1 and (
            "w" in self.fields or volume or len(own) == 3
        ):
            rest = {meaning: name for meaning, name in self.fields.items() if meaning not in VELOCITY}
            self.fields = _turned(self.fields, along) | rest

    def components(self, count: int) -> dict[str, int]:
        """Where u, v and perhaps w lie in a vector of `count` components."""
        places = dict(zip(COMPONENTS, range(count), strict=False))
        return places if count == 2 else _turned(places, self.plane)

    def units(self, stated: Mapping[str, str]) -> dict[str, str]:
        """By axis and field, from the units that the file has by name."""
        units = {meaning: stated.get(name, "") for meaning, name in (self.fields | self.axes).items()}
        for axis in ("x", "y"):
            if role(self.axes.get(axis, "")) in ("lon", "lat"):
                units[axis] = units[axis] or "degrees"
        for moving in units.keys() & {*COMPONENTS, VECTOR} if self.density else ():
            divisor = stated.get(self.density or "")
            units[moving] = f"{units[moving]}/({divisor})" if units[moving] and divisor else ""
        return units


def assign(
    names: Sequence[str],
    job: Job,
    path: Path,
    vectors: Collection[str] = (),
    units: Mapping[str, str] | None = None,
    hints: Mapping[str, str | None] | None = None,
) -> Roles:
    """`hints` holds the roles that the format gives to some names, with None for a plain field."""
    chosen, units, hints = dict(job.options.variables), units or {}, hints or {}
    for meaning, name in chosen.items():
        if name not in names:
            raise InputError(
                f"{path} has no {name} (--variable {meaning}={name}); it has {listing(names, 12)}"
            )
    roles, (claims, plain, flags) = Roles(), _claims(names, chosen.values(), vectors, hints)
    if not (chosen.keys() | claims.keys()) & {*IN_PLANE, VECTOR}:
        roles.density = _other_velocity(claims, plain, job)
    for moving in [meaning for meaning in claims if meaning.startswith("momentum ")]:
        plain |= {_short(name): [name] for name in claims.pop(moving)}
    if VECTOR in chosen:
        claims = {meaning: rivals for meaning, rivals in claims.items() if meaning not in VELOCITY}
    _match_components(claims, plain, chosen)
    roles.flags = flags
    for meaning, name in (chosen | _winners(claims, chosen, units, path)).items():
        if meaning in FLAGS:
            roles.flags[name] = meaning
        else:
            (roles.axes if meaning in COORDINATES else roles.fields)[meaning] = name
    if has_velocity(roles.fields):
        roles.fields.pop(VECTOR, None)  # beside its components, "velocity" is their magnitude
    for meaning, rivals in plain.items():
        exact = [name for name in rivals if name == meaning] or rivals
        if len(exact) == 1 and meaning not in ("t", "inputs", *roles.fields):  # a dataset's own names
            roles.fields[meaning] = exact[0]
    _turn_upright(roles, job)
    return roles


def _claims(
    names: Sequence[str], taken: Collection[str], vectors: Collection[str], hints: Mapping[str, str | None]
) -> tuple[Rivals, Rivals, dict[str, str]]:
    """The names by the role that they claim, the plain fields by what to call them, and each flag's kind."""
    claims, plain, flags = Rivals(), Rivals(), dict[str, str]()
    for name in (name for name in names if name and name not in taken):
        short = _short(name)
        known = VECTOR if name in vectors and short in ("U", "u", "V", "v") else hints.get(name, role(name))
        if known in FLAGS:
            flags[name] = known
        elif known and short != "T":  # a temperature, unless its shape says otherwise
            claims.setdefault({"lon": "x", "lat": "y"}.get(known, known), []).append(name)
        else:
            called = _FLUENT_NAMES.get(short) or re.sub(r"(?<=[A-Z])ALL$", "", short)
            plain.setdefault(called, []).append(name)
    return claims, plain, flags


def _match_components(claims: Rivals, plain: Rivals, chosen: Mapping[str, str]) -> None:
    """Where the names of some components go together, the other claims are dropped."""
    pairs = [pair for pair in product(claims.get("u", []), claims.get("v", [])) if partners(*pair)]
    if pairs and not chosen.keys() & set(IN_PLANE):
        claims["u"], claims["v"] = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    if thirds := claims.pop("w", None):
        seconds = [chosen["v"]] if "v" in chosen else claims.get("v", [])
        matching = [w for w in thirds if any(partners(v, w, THIRD) for v in seconds)]
        # WALL goes with VALL, but a wall alone is no velocity.
        claims["w"] = matching or [name for name in thirds if key(_short(name)) != "wall"]
        plain |= {_short(name): [name] for name in thirds if not claims["w"]}


def _winners(
    claims: Rivals, chosen: Mapping[str, str], units: Mapping[str, str], path: Path
) -> dict[str, str]:
    """One name for each role that the user has not chosen."""

    def rank(name: str) -> int:
        """A position in millimetres goes before one in pixels, and that before a bare index."""
        unit = units.get(name, "")
        degrees = role(name) in ("lon", "lat")
        return -degrees if not unit else 1 if re.match(PIXELS, unit, re.IGNORECASE) else 3 - degrees

    winners = {}
    for meaning, rivals in claims.items():
        best = [name for name in rivals if rank(name) == max(map(rank, rivals))]
        if meaning not in chosen and len(exact := [name for name in best if name == meaning] or best) == 1:
            winners[meaning] = exact[0]
        elif meaning not in (*chosen, *_OPTIONAL):
            advice = typed(f"{meaning}={best[0]}")
            if meaning == "u" and (seconds := [v for v in claims.get("v", []) if partners(best[0], v)]):
                advice += f" --variable {typed(f'v={seconds[0]}')}"
            raise InputError(f"{path}: {listing(best)} could each be {meaning}; pass --variable {advice}")
    return winners


def _turn_upright(roles: Roles, job: Job) -> None:
    """For a file whose z stands in for x or y."""
    if "z" in roles.axes and ("x" in roles.axes) != ("y" in roles.axes):
        roles.turn("xz" if "x" in roles.axes else "yz", job)
    elif role(roles.axes.get("y", "")) == "z" and "w" in roles.fields and "v" not in job.options.variables:
        rest = {meaning: name for meaning, name in roles.fields.items() if meaning not in VELOCITY}
        roles.fields = _turned(roles.fields, "xz") | rest
        roles.plane = "xy" if "z" in roles.axes else "xz"  # a volume whose y and z change places is mirrored


def _other_velocity(claims: Rivals, plain: Rivals, job: Job) -> str | None:
    """Claim the velocity under a name such as u10, or as a momentum, whose density this returns."""
    paired = [name for name in plain if PAIRED.fullmatch(name)]
    for u, v in [pair for pair in product(paired, paired) if partners(*pair) and pair[0][0] in "uU"]:
        claims.setdefault("u", []).extend(plain.pop(u))
        claims.setdefault("v", []).extend(plain.pop(v))
        for w in [name for name in paired if partners(v, name, THIRD) and name in plain]:
            claims.setdefault("w", []).extend(plain.pop(w))
    densities = [own[0] for name, own in plain.items() if (q := quantity_of(name)) and q.name == "density"]
    momenta = [meaning for meaning in claims if meaning.startswith("momentum ")]
    if "u" in claims or not densities or not momenta:
        return None
    job.note(f"the velocity is {listing([claims[m][0] for m in momenta])} divided by {densities[0]}")
    claims |= {meaning.partition(" ")[2]: claims.pop(meaning) for meaning in momenta}
    return densities[0]
