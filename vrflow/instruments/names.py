"""The ids of the instruments' controls and layers, which the server offers and a script may use."""

PREFIX = "instruments."


def _ids(names: str) -> list[str]:
    return [PREFIX + name for name in names.split()]


PROBE, LINE, SENSOR = _ids("probe line sensor")  # pointers
VIEW, SHOW, PANEL = _ids("view show panel")
PROBE_X, PROBE_Y, PROBE_Z, CLEAR = _ids("x y z clear")
PLACE = PROBE_X, PROBE_Y, PROBE_Z
LOW, HIGH, FIT, RESET = _ids("low high fit reset")
LENGTH, START, FOLLOW = _ids("length start follow")
DATASET, PROBES, PICTURE, COEFFICIENTS = _ids("dataset probes picture coefficients")
_FIRST = PROBE, LINE, SENSOR, VIEW, SHOW, PANEL

AXES, MARKS, READOUT = _ids("axes marks readout")
HISTORY, SPECTRUM, PROFILE = _ids("history spectrum profile")
CHANNELS, FILES = _ids("channels files")
FAILED = "#ff3b30"  # the colour of a row of FILES whose last cell says why there is no file


def comes_last(control: str) -> bool:
    """Whether it is used so seldom that the controls of time should stand above it."""
    return control.startswith(PREFIX) and control not in _FIRST
