"""Units as files and users write them, turned into SI and checked against what they measure."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from vrflow.errors import InputError

_MOST_MEANINGS = 8  # each factor such as MPA doubles them, and pint is slow to try one


class Conversion(NamedTuple):
    """The value in `unit` is `gain * reported + offset`."""

    gain: float
    offset: float
    unit: str


class Quantity(NamedTuple):
    name: str
    units: tuple[str, ...]  # in SI
    called: str  # a pattern for the names of its fields and channels


_QUANTITIES = (
    Quantity("length", ("m",), "length"),
    Quantity("time", ("s",), "time"),
    Quantity("velocity", ("m/s",), "[uvw]|speed|velocity"),
    # Incompressible solvers divide the pressure by the density.
    Quantity("pressure", ("Pa", "m^2/s^2"), "(?-i:p)|sv_p|pres|press|((static|total|absolute)_)?pressure"),
    Quantity("temperature", ("K",), "(?-i:T)|sv_t|temp|((static|total|air)_)?temperature"),
    Quantity("density", ("kg/m^3",), "rho|(sv_)?density"),
    Quantity("acceleration", ("m/s^2",), "acc|accel|acceleration"),
    Quantity("vorticity", ("1/s",), "vort|vorticity"),
)
# What most files say, which then need not wait for pint to load.
_SI = ("m", "s", "m/s", "Pa", "K", "V", "A", "N", "1/s", "m/s^2", "m^2/s", "m^2/s^2", "kg/m^3")
_THOUSANDTHS = {"mm": "m", "ms": "s", "mm/s": "m/s"}
_PLAIN = re.compile(
    r"1?|-+|n/?a|none|a\.? ?u\.?|arb\.?( units?)?|counts?|raw|adc|lsb|(dimension|unit)less", re.I
)
# Only these symbols are read, since pint would take nearly any letters for something: PA for peta-amperes.
_SYMBOLS = """
    nm um mm cm dm m km in ft yd mi ns us ms s min h day ug mg g kg lb mPa Pa hPa kPa MPa ubar mbar bar
    psi atm torr mmHg inHg mmH2O cmH2O inH2O K degC degF degR uV mV V kV uA mA A N kN lbf mW W kW J kJ Hz kHz
    rpm umol mmol mol mL L rad deg ppm mph kph knot ohm g0 percent
"""
_SPELLINGS = {
    "s": "sec secs",
    "ms": "msec millis",
    "us": "usec micros",
    "ns": "nsec",
    "min": "mins",
    "h": "hr hrs",
    "day": "d",
    "mbar": "mb",
    "bar": "bara barg",
    "psi": "psia psig psid",
    "inH2O": "inwc inwg iwc",
    "mmH2O": "mmwc mmws mmaq mmwg",
    "degC": "c oc",  # in a flow laboratory these are not coulombs and farads
    "degF": "f of",
    "K": "degk",
    "knot": "kt kts",
    "kph": "kmh kmph",
    "(m/s)": "mps",
    "(ft/s)": "fps",
    "(ft/min)": "fpm",
    "percent": "% %rh pct",
}
_BY_QUANTITY = {("velocity", "ms"): "m/s", ("velocity", "kn"): "knot", ("acceleration", "g"): "g0"}
_DEGREES = re.compile(r"(?:°|deg(?:rees?)?)[ _.]*([CFKR])(?:elsius|ahrenheit|elvin)?\b", re.IGNORECASE)
_COLUMN_OF = re.compile(r"\b([cm]m|in)(?:ch(?:es)?)?[ ._]*(?:of )?(H2O|Hg|w\.?[cgs]\b\.?)", re.IGNORECASE)
_FACTOR = re.compile(
    r"((?:[cm]m|in)H2O|g0|[^\W\d_]+|%(?:RH)?)(?:(?:\^|\*\*)?([-+]?[1-9])(?!\d))?", re.IGNORECASE
)


@lru_cache(4096)
def quantity_of(name: str) -> Quantity | None:
    """What a field or channel of this name measures, where its name tells."""
    plain = re.sub(r"[-\s]+", "_", name.strip())
    return next((each for each in _QUANTITIES if re.fullmatch(each.called, plain, re.IGNORECASE)), None)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _symbols(word: str) -> list[str]:
    """What `word` may stand for. Letter case counts only where it tells units apart, as in mPa and MPa."""
    known = _SYMBOLS.split()
    if word in known:
        return [word]
    found = [symbol for symbol in known if symbol.lower() == word.lower()]
    return found or [symbol for symbol, others in _SPELLINGS.items() if word.lower() in others.split()]


def _factor(word: str, power: str) -> list[str]:
    """Ways to read one factor, in pint's terms."""
    meanings = _symbols(word)
    if power.startswith("-") and word.lower() not in set(_SYMBOLS.lower().split()) - {"ms"}:
        # Run together, as in ms-1 and kgm-3.
        for cut in range(len(word) - 1, 0, -1):
            if (first := _symbols(word[:cut])) and (second := _symbols(word[cut:])):
                return [f"{first[0]}*{second[0]}^{power}"]
    if not meanings and len(word) > 3:
        meanings = [word.lower()]  # written out, as in Newtons
    return [f"{each}^{power}" if power else each for each in meanings]


def _evaluated(expression: str) -> Conversion | None:
    if expression in _SI:
        return Conversion(1.0, 0.0, expression)
    if expression in _THOUSANDTHS:
        return Conversion(1e-3, 0.0, _THOUSANDTHS[expression])
    units = _registry()
    try:
        zero, one = (units.Quantity(value, units.Unit(expression)).to_base_units() for value in (0.0, 1.0))
    except Exception:  # pint's parser raises whatever its tokenizer or Python's operators do
        return None
    name = next((si for si in _SI if one.is_compatible_with(si)), f"{one.units:~C}")
    return Conversion(float(f"{one.magnitude - zero.magnitude:.12g}"), zero.magnitude, name)


@cache
def _meanings(unit: str) -> list[Conversion]:
    if _PLAIN.fullmatch(unit):
        return [Conversion(1.0, 0.0, "")]
    text = unicodedata.normalize("NFKC", unit).replace("\N{MINUS SIGN}", "-").replace("μ", "u")
    text = _DEGREES.sub(lambda found: f"deg{found[1].upper()}", text).replace("°", "deg")
    text = _COLUMN_OF.sub(lambda found: found[1] + found[2].replace(".", ""), text)
    text = re.sub(r"[ _]per[ _]", "/", text, flags=re.IGNORECASE)
    parts = _FACTOR.split(re.sub(r"\^[({]([-+]?\d)[)}]", r"^\1", text))
    joints = [re.sub(r"[._·⋅]", " ", joint) for joint in parts[::3]]
    # pint takes a pixel for 1/96 inch.
    if (
        len(unit) > 40
        or re.search(r"px|pix", unit, re.IGNORECASE)
        or not re.fullmatch(r"1?[ */()]*", "".join(joints))
    ):
        return []
    factors = [_factor(word, power or "") for word, power in zip(parts[1::3], parts[2::3], strict=True)]
    if math.prod(map(len, factors)) > _MOST_MEANINGS:
        return []
    expressions = ("".join(map(str.__add__, joints, [*each, ""])) for each in product(*factors))
    return [found for expression in expressions if (found := _evaluated(expression))]


def conversion(unit: str) -> Conversion | None:
    """None for what is no unit, or could be several."""
    found = _meanings(unit.strip())
    return found[0] if len(found) == 1 else None


def to_si(unit: str, name: str, place: str) -> Conversion:
    """For values called `name`, such as "p" or "length". `place` starts the message of a refusal."""
    unit, quantity = unit.strip(), quantity_of(name)
    if quantity:
        meant = _meanings(_BY_QUANTITY.get((quantity.name, unit.lower()), unit))
        found = [each for each in meant if each.unit in quantity.units or _PLAIN.fullmatch(unit)]
    else:
        found = _meanings(unit) + _meanings("g0") * (unit.lower() == "g")
    if len(found) > 1:
        readings = " or ".join(f"{each.gain:g} {each.unit}" for each in found)
        raise InputError(
            f"{place}: {unit!r} may mean {readings}; write the unit out, or give the quantity its usual name"
        )
    if not found:
        raise InputError(
            f"{place}: {unit[:60]!r} is not a {f'unit of {quantity.name}' if quantity else 'known unit'}"
        )
    return found[0]


def scale_to(si_unit: str, unit: str, place: str) -> float:
    """How many "m", "s" or "m/s" make one `unit`."""
    quantity = next(each.name for each in _QUANTITIES if each.units == (si_unit,))
    found = to_si(unit, quantity, place)
    if not found.unit:
        raise InputError(f"{place}: {unit!r} is not a unit of {quantity}")
    return found.gain
