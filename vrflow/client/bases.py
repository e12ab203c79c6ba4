"""The bases that a client's scene needs: from memory, from the disk's cache, or else downloaded."""

from collections.abc import Callable
from functools import partial

from vrflow.client.storage import cache_basis, cached_basis
from vrflow.codec.basis import Basis, decode_basis
from vrflow.errors import ProtocolError
from vrflow.protocol.layers import Stream
from vrflow.protocol.messages import Scene
from vrflow.protocol.receiving.receiver import Receiver


class Bases:
    """`run` does slow work on another thread."""

    def __init__(self, receiver: Receiver, run: Callable[[Callable[[], None]], None]) -> None:
        self._receiver, self._run = receiver, run
        self._scene: Scene | None = None
        self._slots: dict[str, list[Basis]] = {}  # empty until the basis has been decoded
        self._downloading: set[str] = set()

    def basis(self, stream: Stream) -> Basis | None:
        slot = self._slots.get(stream.basis.hash) if stream.basis else None
        if not slot:
            return None
        if slot[0].shape != (stream.modes, len(stream.fields), *stream.shape):
            raise ProtocolError(f"a basis of shape {slot[0].shape} does not fit the stream {stream.name}")
        return slot[0]

    def update(self, scene: Scene) -> list[bytes]:
        """Call after each message, and send what it returns."""
        receiver, run, fetches = self._receiver, self._run, []
        if scene is not self._scene:
            self._scene = scene
            blobs = {stream.basis.hash: stream.basis for stream in scene.streams if stream.basis}
            new = blobs.keys() - self._slots.keys()
            self._slots = {name: self._slots.get(name, []) for name in blobs}
            for name in new:
                if content := cached_basis(name):
                    run(partial(_fill, self._slots[name], content, cache=False))
                else:
                    self._downloading.add(name)
                    fetches += receiver.fetch(blobs[name])
        for name in self._downloading & receiver.fetched.keys():
            self._downloading.remove(name)
            content = receiver.fetched.pop(name)
            if name in self._slots:
                if content is None:
                    raise ProtocolError(f"the server lacks the basis {name[:12]} that its scene names")
                run(partial(_fill, self._slots[name], content, cache=True))
        return fetches


def _fill(slot: list[Basis], content: bytes, cache: bool) -> None:
    basis = decode_basis(content)
    if cache:
        cache_basis(content)
    slot.append(basis)
