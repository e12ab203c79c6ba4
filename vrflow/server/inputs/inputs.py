"""All the ports that the user has named."""

from collections.abc import Callable

from vrflow.data.logs.channels import channel_names
from vrflow.data.logs.options import LogOptions
from vrflow.data.logs.parser import LogParser
from vrflow.data.tables import listing
from vrflow.errors import InputError
from vrflow.fields import Layout
from vrflow.server.inputs.feed import Feed
from vrflow.server.inputs.lines import header_in
from vrflow.server.inputs.port import Port
from vrflow.server.inputs.udp_port import UdpPort
from vrflow.server.metrics import Metrics
from vrflow.server.options import Announcement, ServeOptions
from vrflow.server.sources.intake import Intake


def named_ports(options: ServeOptions) -> list[Port]:
    """Checked, but not yet open. A library is loaded only if its kind of port is asked for."""
    ports: list[Port] = [UdpPort(given, options.lan) for given in options.udp]
    if options.serial:
        from vrflow.server.inputs.serial_port import SerialPort

        ports += map(SerialPort, options.serial)
    if options.mqtt:
        from vrflow.server.inputs.mqtt_port import MqttPort

        ports += map(MqttPort, options.mqtt)
    return ports


class Inputs:
    """Call `open` once the server's clock runs, `deliver` before each tick, and `close`."""

    def __init__(self, ports: list[Port], options: ServeOptions, intake: Intake, layout: Layout) -> None:
        names, titles = channel_names(layout), list[str]()
        if options.columns:
            header = header_in("--columns", options.columns, names)
            if not (header or options.columns in names):
                raise InputError(
                    f"--columns is no header for this scene, whose channels are {listing(names)}"
                )
            titles = header.titles if header else [options.columns]
        self._intake, self._names = intake, names
        self._feeds = [Feed(port, intake, layout, titles, options.time_scale or 1.0) for port in ports]
        # The parser loads its libraries as it needs them, which must not happen inside a tick.
        LogParser("", names, live=False, options=LogOptions()).feed_text(f"t [ms]\t{names[0]}\n0\t0\n")

    def summary(self) -> list[str]:
        return [f"Reading {feed.port.description}" for feed in self._feeds]

    def open(self, at: Announcement, now: Callable[[], float]) -> None:
        for feed in self._feeds:
            port = feed.port
            # As for any sender, a code is needed except where the server has a door for this machine alone.
            if isinstance(port, UdpPort) and at.lan and (at.lan.url == at.url or not port.local):
                port.require(at.lan.udp_code, now())
            port.start(self._names, now)

    def deliver(self, wall: float) -> None:
        for feed in self._feeds:
            feed.deliver(wall)
        self._intake.port_notes = tuple(dict.fromkeys(filter(None, map(Feed.note, self._feeds))))

    def add_metrics(self, metrics: Metrics) -> None:
        feeds = self._feeds
        metrics.gauge(
            "inputs_down", "Ports that are down or unreadable", lambda: sum(bool(f.note()) for f in feeds)
        )
        metrics.total(
            "lines_skipped", "Lines from ports that were left out", lambda: sum(f.skipped for f in feeds)
        )

    def close(self) -> None:
        for feed in self._feeds:
            feed.port.close()
