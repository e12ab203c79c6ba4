"""Everyone who is connected: letting them in, sending to them all, and seeing them out."""

import logging
from collections.abc import Callable
from functools import partial

from vrflow.protocol.layers import Role
from vrflow.protocol.messages import Event, Hello, Welcome
from vrflow.protocol.people import Person
from vrflow.protocol.sending.session import Session, cannot_show
from vrflow.protocol.wire import encode
from vrflow.server.access.codes import CodeChecker, Denied
from vrflow.server.clients.admission import Identities, Replaced, granted_role
from vrflow.server.clients.peer import Peer
from vrflow.server.metrics import Metrics
from vrflow.server.roster import Member
from vrflow.server.services.service import Service
from vrflow.server.throttle import Allowance
from vrflow.transport.link import Link

log = logging.getLogger(__name__)

MAX_STRANGERS = 64  # connections that have not said hello, beyond the seats that are free
_IDLE_SENSOR_SECONDS = 60.0
# Viewers in their own time take turns until this share of a tick has gone, or else this many have had one.
_OWN_TIMES_SHARE, _LEAST_TURNS = 0.5, 2
_CANNOT_SHOW = Event(
    kind="server", text="That time cannot be shown; the server's log says why.", level="error"
)


class Room:
    """`report` is told of any error that a peer's message raises."""

    def __init__(
        self,
        service: Service,
        metrics: Metrics,
        max_clients: int,
        now: Callable[[], float],
        report: Callable[[Exception], None],
    ) -> None:
        self.now = now
        self.clients: dict[str, Peer] = {}  # by id
        self._service, self._broadcast = service, service.broadcast
        self._metrics, self._max_clients, self._report = metrics, max_clients, report
        self._notices: list[Event] = []
        self._strangers: dict[Peer, None] = {}  # oldest first
        self._gradebook = service.archive.gradebook
        self._revision = self._gradebook.database.revision
        channels = [channel.name for channel in service.layout]
        self._identities = Identities(self._gradebook, self._broadcast.rate, channels)
        self._welcomes: dict[str, Welcome] = {}  # of the trainees who are here, by id
        self._complaints = Allowance(0.2, 20, now())

    def accept(self, checker: CodeChecker | None, link: Link) -> Peer:
        if len(self._strangers) + len(self.clients) >= self._max_clients + MAX_STRANGERS:
            next(iter(self._strangers)).refuse("busy", "too many connections have not said hello", retry=True)
        peer = Peer(link, self._service, self.now, partial(self._admit, checker), self._remove, self._report)
        self._strangers[peer] = None
        return peer

    def tell(self, event: Event, to: str | None = None) -> None:
        message = encode(event)
        for client, peer in list(self.clients.items()):
            if to in (None, client) and not peer.is_sender:
                peer.reply(message)

    def post_notices(self, texts: list[str]) -> None:
        """A standing fault is told once, and then to each newcomer for as long as it stands."""
        told, self._notices = (
            self._notices,
            [Event(kind="server", text=text, level="error") for text in texts],
        )
        for notice in self._notices:
            if notice not in told:
                self.tell(notice)

    def follow_roster(self) -> None:
        """A trainee whose entry has changed is sent to join again, which every client does by itself."""
        self._gradebook.poll()
        database, roster = self._gradebook.database, self._gradebook.roster
        if database.revision == self._revision or database.waiting:
            return
        self._revision = database.revision
        for client, welcome in list(self._welcomes.items()):
            peer, known = self.clients[client], roster.get(client)
            assert peer.person is not None
            now = known and (known.id, known.name, known.pin, roster.former_ids(client))
            if now and now != (client, welcome.name, welcome.pin, peer.person.formerly):
                peer.refuse("shutdown", "your entry on the roster has changed", retry=True)

    def send_frames(self, tick: int, now: float) -> list[Callable[[], None]]:
        """Those who follow the present go first. Returns the jobs of the others' broadcasts."""
        own, present, jobs = self._service.own_times, self._broadcast, []
        outcomes = [
            peer.send_frame(present, tick, now)
            for client, peer in self.clients.items()
            if client not in own.views
        ]
        for turns, client in enumerate(list(own.views)):
            if turns >= _LEAST_TURNS and self.now() - now > _OWN_TIMES_SHARE / present.rate:
                break
            peer = self.clients[client]
            try:
                broadcast, events = own.advance(client, now)
                jobs += broadcast.jobs(now) if broadcast else []
            except Exception as error:
                self._report(error)
                own.forget(client)
                broadcast, events = None, [_CANNOT_SHOW]
            outcomes.append(peer.send_frame(broadcast or present, tick, now))
            for event in events:
                peer.reply(encode(event))
        self._metrics.frames_sent.inc(outcomes.count(True))
        if dropped := outcomes.count(False):
            self._metrics.frames_dropped.inc(dropped)
        return jobs

    def check_deadlines(self, now: float) -> None:
        for peer in [*self._strangers, *self.clients.values()]:
            peer.check_deadlines(now)

    def members(self) -> list[Member]:
        return [member for peer in list(self.clients.values()) if (member := peer.member)]

    def close(self, cause: str) -> None:
        for peer in [*self._strangers, *self.clients.values()]:
            peer.refuse("shutdown", cause, retry=True)

    def _admit(self, checker: CodeChecker | None, peer: Peer, hello: Hello) -> None:
        now = self.now()
        try:
            role = granted_role(hello, checker, peer.address, now)
        except Denied as denial:
            peer.refuse("code", str(denial), retry=denial.wait > 0)
            return
        if role != "sensor" and (refusal := cannot_show(self._broadcast.scene, hello)):
            peer.refuse(refusal.reason, refusal.text)
            return
        if role == "sensor" and not self._service.intake:
            text = f"a sensor can join only with --source live; this server reads {self._service.origin}"
            peer.refuse("busy", text)
            return
        try:
            welcome = self._identities.welcome(hello, role, (each.person for each in self.members()), now)
        except Denied as denial:
            peer.refuse("replaced" if isinstance(denial, Replaced) else "code", str(denial))
            return
        if earlier := self.clients.get(welcome.client):
            earlier.refuse("replaced", "this client has connected again")
        if len(self.clients) >= self._max_clients and not self._free_a_seat(now):
            text = f"this would be client {len(self.clients) + 1}, past the limit of {self._max_clients}"
            peer.refuse("busy", f"{text}, which the server's --max-clients sets", retry=True)
            return
        del self._strangers[peer]
        self.clients[welcome.client] = peer
        if role == "trainee":
            self._welcomes[welcome.client] = welcome
        self._metrics.clients.labels(role).inc()
        person = Person(welcome.client, welcome.name, role, self._gradebook.roster.former_ids(welcome.client))
        peer.begin(
            Session(self._broadcast, hello, welcome, now, partial(self._document, person.id, role)), person
        )
        log.info("%s joined as %s", peer, role)
        for notice in () if peer.is_sender else self._notices:
            peer.reply(encode(notice))

    def _remove(self, peer: Peer, cause: str, refusal: str | None) -> None:
        if person := peer.person:
            del self.clients[person.id]
            self._welcomes.pop(person.id, None)
            self._metrics.clients.labels(person.role).dec()
        else:
            del self._strangers[peer]
        if refusal not in (None, "shutdown"):
            self._metrics.refusals.labels(refusal).inc()
            if self._complaints.take(self.now()):
                log.warning("%s %s: %s", "Dropped" if person else "Refused", peer, cause)
        elif person and not refusal:
            log.info("%s left: %s", peer, cause)

    def _document(self, client: str, role: Role, content_hash: str) -> bytes | None:
        view = self._service.own_times.views.get(client)
        listed = (view.broadcast if view else self._broadcast).lists(content_hash, client, role)
        return self._service.document(content_hash) if listed else None

    def _free_a_seat(self, now: float) -> bool:
        # A sensor is sent nothing, so one that vanished without a word goes unnoticed until now.
        for peer in self.clients.values():
            if peer.is_sender and now - peer.heard > _IDLE_SENSOR_SECONDS:
                peer.refuse("timeout", "the server is full, and this sender has been silent", retry=True)
                return True
        return False
