"""What a server is asked to do, and where it can then be reached."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from vrflow.errors import InputError

if TYPE_CHECKING:
    from vrflow.scenes.logic import Logic

LOOPBACK = "127.0.0.1"
DEFAULT_SCENE = "cylinder"


@dataclass(frozen=True, kw_only=True)
class ServeOptions:
    """The options of `vrflow serve`, which docs/server.md explains."""

    scene: str | Path | None = None
    source: str | Path | None = None
    follow: bool = False
    serial: Sequence[str] = ()
    udp: Sequence[str] = ()
    mqtt: Sequence[str] = ()
    columns: str | None = None
    model: str | None = None
    device: str = "auto"
    sensors: Path | None = None
    resolution: int = 1
    logic: "str | type[Logic] | None" = None
    scenario: str | Path | None = None
    rate: float = 90.0
    time_scale: float | None = None
    look_back: float | None = None
    bound: float = 0.001
    record: Path | None = None
    port: int = 8765
    zmq_port: int | None = None
    max_clients: int = (
        400  # with the connections being opened, under the 512 sockets that Windows can wait on
    )
    lan: bool = False
    host: str | None = None
    tls: bool = True
    certificate: Path | None = None
    key: Path | None = None
    new_codes: bool = False
    allow_origin: Sequence[str] = ()
    instead_of: "Announcement | None" = None  # the server of the last scene, whose ports this one takes

    def __post_init__(self) -> None:
        ranges = {
            "rate": (2, 1000),
            "time_scale": (1e-9, 1e9),
            "look_back": (1e-6, 1e12),
            "bound": (1e-6, 0.25),
            "port": (0, 65535),
            "zmq_port": (0, 65535),
            "max_clients": (1, 100_000),
        }
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"{_flag(name)} takes {low:g} to {high:g}, not {value:g}")
        for name in ("host", "certificate", "key", "new_codes"):
            if getattr(self, name) and not self.lan:
                raise InputError(f"{_flag(name)} needs --lan")
        if self.key and not self.certificate:
            raise InputError("--key needs --certificate")
        if self.certificate and not self.tls:
            raise InputError("--certificate and --no-tls contradict each other")
        if port := next((name for name in ("serial", "udp", "mqtt") if getattr(self, name)), None):
            if self.source not in (None, "live"):
                raise InputError(
                    f"{_flag(port)} gives live readings, so it cannot go with --source {self.source}"
                )
            object.__setattr__(self, "source", "live")
        elif self.columns:
            raise InputError("--columns needs --serial, --udp or --mqtt")
        if self.follow and self.source in (None, "tunnel", "live"):
            raise InputError("--follow needs a log as --source")
        if any(not origin.lower().startswith(("http://", "https://")) for origin in self.allow_origin):
            raise InputError("--allow-origin takes a whole origin, such as https://training.example.org")
        try:
            IPv4Address(self.host or LOOPBACK)
        except ValueError:
            raise InputError(f"--host takes an IPv4 address of this machine, not {self.host!r}") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Addresses(msgspec.Struct, frozen=True):
    url: str
    page: str
    zeromq: str


class Lan(Addresses, frozen=True):
    codes: dict[str, str]  # by role
    check: str | None  # the certificate's check code
    adapter: str
    others: dict[str, str]  # the adapters not chosen, by address
    udp_code: str  # that begins each datagram of readings


class Announcement(Addresses, frozen=True):
    """The addresses on this machine, which need no code unless they are the ones in `lan`."""

    lan: Lan | None = None
