import pytest

from vrflow.data.units import to_si
from vrflow.errors import InputError

SPELLINGS = {
    ("u", 1, 0): "m/s|M/S|m s-1|m s**-1|ms-1|m.s-1|m s⁻¹|m/sec|mps|meters per second|m·s^-1|ms|metre/second",
    ("u", 0.01, 0): "cm/s|CM/S|cms-1|centimeter/s",
    ("speed", 1 / 3.6, 0): "km/h|KM/H|kmh|kph|km/hr|kmh-1",
    ("speed", 1852 / 3600, 0): "kn|kt|KTS|knots",
    ("speed", 0.3048, 0): "ft/s|fps|feet/sec",
    ("p", 1, 0): "Pa|pa|PA|pascal|Pascals|N/m^2|N/m²|N m-2|kg/(m s^2)|kg m^-1 s^-2|m2/s2|-",
    ("p", 1e3, 0): "kPa|KPA|kpa|Kpa|kilopascal",
    ("p", 100, 0): "hPa|HPA|mb|mbar|mBar|millibar|millibars",
    ("p", 1e6, 0): "MPa",
    ("p", 1e-3, 0): "mPa",
    ("pressure", 6894.757, 0): "psi|PSI|psia|PSIG",
    ("p", 249.0889, 0): "inH2O|in H2O|inWC|in. w.c.|inH₂O|inches of H2O",
    ("p", 133.3224, 0): "mmHg|mm Hg|MMHG",
    ("T", 1, 273.15): "C|°C|ºC|℃|degC|deg C|Deg_C|degrees_C|degree_Celsius|celsius|oC|° C",
    ("T", 1, 0): "K|k|kelvin|degK|°K",
    ("accel", 9.80665, 0): "g|G",
    ("strain gauge", 1e-3, 0): "mV|MV|millivolts",
    ("force", 1, 0): "Newtons|N",
    ("co2", 1e-6, 0): "mg/m^3|mg m-3|µmol/mol|ppm",
    ("wire", 1, 0): "counts|a.u.|Volts",
}


@pytest.mark.parametrize(("meaning", "spellings"), SPELLINGS.items())
def test_a_unit_is_read_as_its_users_spell_it(meaning, spellings):
    name, gain, offset = meaning
    found = {unit: to_si(unit, name, "here")[:2] for unit in spellings.split("|")}
    assert found == dict.fromkeys(found, pytest.approx((gain, offset), rel=1e-6))


@pytest.mark.parametrize(
    ("name", "unit", "message"),
    [
        ("u", "Pa", "is not a unit of velocity"),
        ("u", "U0", "is not a unit of velocity"),
        ("u", "m//s)(", "is not a unit of velocity"),
        ("p", "V", "is not a unit of pressure"),
        ("T", "min", "is not a unit of temperature"),
        ("p", "MPA", "may mean 0.001 Pa or 1e.06 Pa"),
        ("shake", "g", "may mean 0.001 kg or 9.80665 m/s"),
        ("level", "Ea", "is not a known unit"),
        ("level", "MPA MPA MPA MPA", "is not a known unit"),
        ("level", "px", "is not a known unit"),
    ],
)
def test_a_unit_that_does_not_fit_or_has_two_meanings_is_refused_by_name(name, unit, message):
    with pytest.raises(InputError, match=f"here: .*{message}") as refusal:
        to_si(unit, name, "here")
    assert repr(unit) in str(refusal.value)
