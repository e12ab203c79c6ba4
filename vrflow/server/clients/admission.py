"""Who a newcomer is, and in what role they may join."""

import hmac
import math
import secrets
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from vrflow.gradebook.gradebook import Gradebook
from vrflow.gradebook.roster import Trainee, folded, new_id, tidy_name
from vrflow.protocol.layers import Role
from vrflow.protocol.messages import Hello, Welcome
from vrflow.protocol.people import Person
from vrflow.server.access.codes import CodeChecker, Denied
from vrflow.server.throttle import Allowance

FREE_PINS, SECONDS_A_PIN = 5, 60.0  # wrong ones, for one name

# The roles that each role's code opens. The first is the default.
_OPENS: dict[str, tuple[Role, ...]] = {
    "instructor": ("instructor", "trainee", "viewer"),
    "trainee": ("trainee", "viewer"),
    "viewer": ("viewer",),
    "sensor": ("sensor",),
}


def granted_role(hello: Hello, checker: CodeChecker | None, address: str, now: float) -> Role:
    if checker is None or (checker.local and hello.role != "instructor"):
        return hello.role or "trainee"
    roles = _OPENS[checker.role_of(hello.code, address, now)]
    if hello.role not in (None, *roles):
        raise Denied(f"that is the {roles[0]}'s join code; the role {hello.role} has its own")
    return hello.role or roles[0]


class Replaced(Denied):
    """A token of a trainee who has since signed in on another device."""


class _Token(NamedTuple):
    client: str
    seat: int
    asked: str  # a digest of the name and PIN in the hello that it answered


class Identities:
    """A resume token is signed, and a trainee's holds for as long as the gradebook does.

    A hello with a token and the same name as before changes nothing, whatever the instructor has renamed.
    """

    def __init__(self, gradebook: Gradebook, rate: float, channels: list[str]) -> None:
        self._rate, self._channels = rate, channels
        self._roster, self._key = gradebook.roster, gradebook.database.key
        self._instance = secrets.token_hex(8)
        self._guesses: dict[str, Allowance] = {}  # by the id of a name's first holder

    def welcome(self, hello: Hello, role: Role, present: Iterable[Person], now: float) -> Welcome:
        """Raises `Denied` for a wrong PIN, and `Replaced`."""
        token, asked = self._read(hello.resume, role), self._digest(f"{hello.name}\n{hello.pin}")
        client = token.client if token else new_id()
        in_use = {folded(person.name) for person in present if person.id != client}
        if role == "trainee":
            who = self._trainee(hello, token or _Token(client, 0, ""), asked, in_use, now)
        else:
            who = Trainee(client, self._name(hello, role, client, in_use), pin="")
        signed = f"{who.id}.{who.seat}.{asked}"
        return Welcome(
            protocol=hello.protocol,
            instance=self._instance,
            client=who.id,
            resume=f"{signed}.{self._signature(signed, role)}",
            role=role,
            name=who.name,
            pin=who.pin,
            rate=self._rate,
            channels=self._channels,
        )

    def _trainee(self, hello: Hello, token: _Token, asked: str, in_use: set[str], now: float) -> Trainee:
        roster = self._roster
        known = roster.get(token.client)
        if known and known.id == token.client and known.seat > token.seat:
            raise Replaced(f"{known.name} has joined on another device, or has a new PIN")
        if known and (asked == token.asked or not (hello.name or hello.pin)):
            return known
        if hello.pin and asked != token.asked:
            who = self._by_pin(hello, now)
            who = who._replace(seat=who.seat + 1)
            if known and known.id != who.id:
                roster.forget_if_idle(known.id)
        else:
            who = known or Trainee(token.client, "", roster.first_pin(token.client), token.seat)
            who = who._replace(name=self._name(hello, "trainee", who.id, in_use))
        roster.save(who)
        return who

    def _name(self, hello: Hello, role: Role, client: str, in_use: set[str]) -> str:
        if typed := tidy_name(hello.name):
            return self._roster.free_name(typed, client, in_use)
        names = (f"{role.capitalize()} {number}" for number in count(1))
        return next(n for n in names if folded(n) not in in_use and not self._roster.is_reserved(n, client))

    def _by_pin(self, hello: Hello, now: float) -> Trainee:
        name, pin = tidy_name(hello.name), folded(hello.pin).replace(" ", "").encode()
        if namesakes := self._roster.called(name):
            guesses = self._guesses.setdefault(namesakes[0].id, Allowance(1 / SECONDS_A_PIN, FREE_PINS, now))
            if wait := guesses.wait(now):
                raise Denied(f"too many wrong PINs for {name}; try again in {math.ceil(wait)} s")
            for each in namesakes:
                if hmac.compare_digest(each.pin.encode(), pin):
                    return each
            guesses.take(now)
        raise Denied(
            f"nobody called {name or 'that'} has that PIN; the instructor can look yours up, "
            "and a newcomer leaves it empty"
        )

    def _read(self, resume: str, role: Role) -> _Token | None:
        signed, _, signature = resume.rpartition(".")
        if not hmac.compare_digest(signature.encode(), self._signature(signed, role).encode()):
            return None
        client, seat, asked = signed.split(".")
        return _Token(client, int(seat), asked)

    def _signature(self, signed: str, role: Role) -> str:
        return self._digest(f"{role} {signed}", 16)

    def _digest(self, text: str, size: int = 6) -> str:
        return hmac.digest(self._key, f"{size} {text}".encode(), "sha256")[:size].hex()
