"""Lines on a serial port."""

import errno
import re
import sys
from contextlib import suppress

import serial
from serial.tools.list_ports import comports

from vrflow.errors import InputError
from vrflow.server.inputs.port import POLL, Port

MAX_LINE = 1 << 14
_GIVEN = re.compile(r"([^@]+)(?:@([1-9]\d{1,7})(?:,([5-8])([NEO])([12]))?)?", re.IGNORECASE)


class SerialPort(Port):
    kind = "Serial"

    def __init__(self, given: str) -> None:
        if not (found := _GIVEN.fullmatch(given)):
            raise InputError(f"--serial takes PORT, PORT@BAUD or such as COM3@9600,7E1, not {given!r}")
        self._device, baud = found[1], int(found[2] or 115200)
        self._settings = baud, int(found[3] or 8), (found[4] or "N").upper(), int(found[5] or 1)
        self.advice = f"; if the device does not send at {baud} baud, give its rate as in {self._device}@9600"
        super().__init__(f"the serial port {self._device}")

    def _read(self) -> None:
        with serial.Serial(self._device, *self._settings, timeout=POLL, exclusive=True) as port:
            if sys.platform == "linux":
                with suppress(ValueError):  # its driver has no such mode
                    port.set_low_latency_mode(True)  # or a USB adapter holds lines back for 16 ms
            self._opened()
            rest, cut = b"", True  # unless a silence comes first, it may have begun in mid-line
            while not self._stopped.is_set():
                if not (data := port.read(1)):
                    cut &= bool(rest)
                    continue
                rest += (data + port.read(port.in_waiting)).replace(b"\r", b"\n")
                if cut and b"\n" in rest:
                    first, _, rest = rest.partition(b"\n")
                    self._put("", first, stale=True)
                    cut = False
                lines, _, rest = rest.rpartition(b"\n")
                self._put("", lines)
                if len(rest) > MAX_LINE:
                    self._refuse(b"", f"no line end came in {MAX_LINE} bytes")
                    rest, cut = b"", True

    def _explain(self, error: Exception) -> str:
        if self.up:
            return "it was unplugged, or has failed"
        number = getattr(error, "errno", None)
        if number == errno.EACCES:
            return "permission is denied; on Linux, join the group that owns it, as a rule dialout"
        # On Windows, pyserial gives the cause in words alone.
        if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
            return "another program has it open"
        if number == errno.ENOENT or "FileNotFoundError" in str(error):
            present = ", ".join(sorted(port.device for port in comports())) or "none"
            return f"there is no such port (this machine has {present})"
        return super()._explain(error)
