"""The server's sockets. With --lan, the adapter's address asks everyone for a code."""

import asyncio
import errno
import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

import zmq
from zmq.utils import z85

from vrflow.errors import ServerError
from vrflow.protocol.wire import MAX_UPSTREAM_BYTES
from vrflow.server.access.adapters import find_adapters
from vrflow.server.access.beacon import Beacon
from vrflow.server.access.codes import CodeChecker
from vrflow.server.clients.room import Room
from vrflow.server.http.invitation import invitation
from vrflow.server.http.site import Answerer, Pages, Site
from vrflow.server.options import LOOPBACK, Addresses, Announcement, Lan, ServeOptions
from vrflow.transport.link import BACKLOG, Listener
from vrflow.transport.waiting import WaitingRoom
from vrflow.transport.websocket_server import WebSocketListener
from vrflow.transport.zeromq_server import ZeroMQListener

log = logging.getLogger(__name__)

_EVERY_ADAPTER = "0.0.0.0"


def _cannot_listen(error: OSError, host: str, port: int, flag: str) -> ServerError:
    if error.errno == errno.EADDRINUSE:
        return ServerError(f"port {port} is in use, perhaps by another vrflow; stop that, or choose a {flag}")
    if error.errno == errno.EADDRNOTAVAIL:
        return ServerError(f"{host} is not an address of this machine")
    return ServerError(f"cannot listen on {host}:{port}: {(error.strerror or '').partition(' (')[0]}")


class _Ports:
    """The WebSocket and ZeroMQ ports of one address. With `tls`, a `secret` encrypts ZeroMQ too."""

    def __init__(self, site: Site, tls: ssl.SSLContext | None = None, secret: bytes | None = None) -> None:
        self._site, self._waiting = site, WaitingRoom()
        self.listeners: list[Listener] = []
        self._tls, self._secret = tls, secret

    def bind(self, host: str, port: int, zmq_port: int | None) -> None:
        accept = self._waiting.accept
        try:
            bound = socket.create_server((host, port), backlog=BACKLOG)
        except OSError as error:
            raise _cannot_listen(error, host, port, "--port") from None
        self.listeners.append(
            WebSocketListener(bound, accept, self._site.route, MAX_UPSTREAM_BYTES, self._tls)
        )
        if zmq_port is None and 0 < port < 65535:
            with suppress(OSError):
                return self.listeners.append(self._zeromq(host, port + 1))
            log.warning("Port %d is in use, so ZeroMQ gets another; --zmq-port chooses one", port + 1)
        try:
            self.listeners.append(self._zeromq(host, zmq_port or 0))
        except OSError as error:
            raise _cannot_listen(error, host, zmq_port or 0, "--zmq-port") from None

    def open(
        self, room: Room, public: Pages, guarded: Pages, of_class: Answerer, checker: CodeChecker | None
    ) -> None:
        self._site.open(public, guarded, of_class, checker, room.now)
        # In the loop's next turn, when the server's clock and its recording have begun.
        asyncio.get_running_loop().call_soon(self._waiting.open, partial(room.accept, checker))

    def addresses(self, host: str) -> Addresses:
        port, zmq_port = (listener.port for listener in self.listeners)
        s = "s" if self._tls else ""
        key = f"?key={z85.decode(zmq.curve_public(self._secret)).hex()}" if self._secret else ""
        return Addresses(
            f"ws{s}://{host}:{port}", f"http{s}://{host}:{port}/", f"tcp://{host}:{zmq_port}{key}"
        )

    def _zeromq(self, host: str, port: int) -> Listener:
        return ZeroMQListener(host, port, self._waiting.accept, MAX_UPSTREAM_BYTES, self._secret)


class Listeners:
    """The ports are bound at once, so that a busy one is reported before anything slow is loaded."""

    def __init__(self, options: ServeOptions, loop: asyncio.AbstractEventLoop) -> None:
        self._options, self._loop = options, loop
        self._local: _Ports | None = None
        self._lan: _Ports | None = None
        self._check: str | None = None
        self._beacon: Beacon | None = None
        self._serving: list[asyncio.Task[None]] = []
        try:
            self._bind()
        except BaseException:
            self.release()
            raise
        self._serving = [loop.create_task(listener.serve()) for listener in self._listeners()]

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Run the loop on another thread while the caller loads, so that early clients hear why they wait."""
        thread = threading.Thread(target=self._loop.run_forever, name="vrflow starting", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()

    def open(self, room: Room, public: Pages, private: Pages, of_class: Answerer, title: str) -> Announcement:
        """Let clients in, those who have waited first. Call it on the event loop."""
        lan = local_checker = None
        invite: Pages = {}
        if self._lan:
            if self._options.new_codes:  # only now, or a server that failed to start would change them unseen
                from vrflow.server.access.identity import load_secrets

                self._secrets = load_secrets(new_codes=True)
            codes, at, others = self._secrets.codes, self._lan.addresses(self._address), dict(self._adapters)
            invite = {"/invitation": partial(invitation, at.page, self._options.allow_origin, codes)}
            self._lan.open(room, public, {**private, **invite}, of_class, CodeChecker(codes, room.now()))
            adapter, udp_code = others.pop(self._address, ""), self._secrets.udp_code
            lan = Lan(at.url, at.page, at.zeromq, codes, self._check, adapter, others, udp_code)
            local_checker = CodeChecker(codes, room.now(), local=True)
            if self._address in self._adapters:  # which loopback is not
                self._beacon = Beacon(self._address, at.url, title)
        if self._local:
            self._local.open(room, {**public, **private}, invite, of_class, local_checker)
        first = self._local.addresses(LOOPBACK) if self._local else lan
        assert first is not None
        return Announcement(first.url, first.page, first.zeromq, lan)

    async def close(self) -> None:
        if beacon := self._beacon:
            self._beacon = None
            beacon.close()
        serving, self._serving = self._serving, []
        for task in serving:
            task.cancel()
        await asyncio.gather(*serving, return_exceptions=True)
        self.release()

    def release(self) -> None:
        """Free the ports, even if the server has failed to load."""
        if self._serving and not self._loop.is_closed():
            with self.answering():
                asyncio.run_coroutine_threadsafe(self.close(), self._loop).result()
        for listener in self._listeners():
            listener.close()

    def _listeners(self) -> list[Listener]:
        return [listener for ports in (self._lan, self._local) if ports for listener in ports.listeners]

    def _bind(self) -> None:
        options = self._options
        if options.lan:
            host, self._lan = self._prepare_lan()
            self._lan.bind(host, *self._ports(options.instead_of and options.instead_of.lan))
            if host == _EVERY_ADAPTER or (host == LOOPBACK and options.port):
                return
        # With --lan, another site's pages belong at the address that asks for codes.
        self._local = _Ports(Site(() if options.lan else options.allow_origin, trusting=True, tls=False))
        self._local.bind(LOOPBACK, *self._ports(options.instead_of))

    def _ports(self, before: Addresses | None) -> tuple[int, int | None]:
        if before:
            return urlsplit(before.url).port or 0, urlsplit(before.zeromq).port
        return self._options.port, self._options.zmq_port

    def _prepare_lan(self) -> tuple[str, _Ports]:
        from vrflow.server.access import identity  # its cryptography takes 9 MB, which only --lan needs

        options = self._options
        self._adapters = {adapter.address: adapter.name for adapter in find_adapters()}
        best = next(iter(self._adapters), None)
        if not (address := best if options.host in (None, _EVERY_ADAPTER) else options.host):
            raise ServerError("no network adapter is up; join the headsets' network first")
        self._address, self._secrets = address, identity.load_secrets()
        host, site = options.host or address, Site(options.allow_origin, trusting=False, tls=options.tls)
        if not options.tls:
            return host, _Ports(site)
        certificate = options.certificate or identity.own_certificate(address)
        self._check = identity.certificate_check(certificate)
        return host, _Ports(site, identity.tls_context(certificate, options.key), self._secrets.curve_secret)
