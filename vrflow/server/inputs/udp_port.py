"""Lines in UDP datagrams."""

import errno
import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address

from vrflow.errors import InputError
from vrflow.server.access.codes import CodeChecker, Denied
from vrflow.server.inputs.port import POLL, Port
from vrflow.server.options import LOOPBACK

_CODE = re.compile(rb"\s*([^\s,;]{0,32})(?:\r\n|[\s,;])?")
_CAUSES = {errno.EADDRINUSE: "it is in use", errno.EADDRNOTAVAIL: "that is not an address of this machine"}


class UdpPort(Port):
    kind = "UDP"

    def __init__(self, given: str, lan: bool) -> None:
        host, _, port = given.rpartition(":")
        try:
            address = IPv4Address(LOOPBACK if host in ("", "localhost") else host)
            if not 0 < int(port) < 65536 or address.is_multicast:
                raise ValueError
        except ValueError:
            raise InputError(
                f"--udp takes PORT or ADDRESS:PORT, with an IPv4 address of this machine, not {given!r}"
            ) from None
        if not (address.is_loopback or lan):
            raise InputError(f"--udp {given} needs --lan, since other devices must give a code")
        self.local, self._address = address.is_loopback, (str(address), int(port))
        self._code, self._checker = "", CodeChecker({}, 0.0)
        super().__init__(f"UDP port {address}:{int(port)}")

    @property
    def description(self) -> str:
        return (
            f"{self.name}, where each datagram must begin with the code {self._code}"
            if self._code
            else self.name
        )

    def require(self, code: str, wall: float) -> None:
        self._code, self._checker = code, CodeChecker({"sensor": code}, wall)

    def _read(self) -> None:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
            link.bind(self._address)
            link.settimeout(POLL)
            self._opened()
            while not self._stopped.is_set():
                with suppress(TimeoutError):
                    data, (host, _) = link.recvfrom(1 << 16)
                    self._admit(host, data)

    def _admit(self, host: str, data: bytes) -> None:
        if self._code and (code := _CODE.match(data)):
            try:
                self._checker.role_of(code[1].decode(errors="replace"), host, self._now())
            except Denied:
                self._refuse(b"", f"a datagram from {host} does not begin with the code for UDP")
                return
            data = data[code.end() :]
        self._put(host, data)

    def _explain(self, error: Exception) -> str:
        return _CAUSES.get(getattr(error, "errno", 0)) or super()._explain(error)
