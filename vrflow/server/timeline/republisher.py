"""Putting what a cursor holds into a broadcast, as the presenter once did."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from vrflow.codec.basis import Basis
from vrflow.codec.residual import resample
from vrflow.protocol.messages import Scene
from vrflow.protocol.sending.broadcast import Broadcast
from vrflow.protocol.textures import decode_texture
from vrflow.protocol.timeline import interpolate
from vrflow.protocol.update_keys import Key
from vrflow.protocol.updates import Arrays, Clock, Knots, Setting, Texture
from vrflow.server.timeline.cursor import Held


class Republisher:
    """It publishes only what has changed. `bases` are by stream."""

    def __init__(self, broadcast: Broadcast, bases: Mapping[str, Basis]) -> None:
        self._broadcast, self._bases = broadcast, bases
        self._published: dict[Key, Held] = {}

    def withdraws(self, seen: Mapping[Key, Held]) -> bool:
        """Whether clients hold something that is not in `seen`, which only a `restart` takes from them."""
        return not self._published.keys() <= seen.keys()

    def restart(self, scene: Scene) -> None:
        self._published.clear()
        self._broadcast.clear()
        self._broadcast.describe(scene)

    def forget_flows(self) -> None:
        """As the broadcast and its clients do when the clock's epoch changes."""
        self._published = {
            key: held for key, held in self._published.items() if key[0] not in ("knots", "texture")
        }

    def publish(self, seen: Mapping[Key, Held], position: float, speed: float, wall: float) -> None:
        broadcast = self._broadcast
        # By name, so that a texture comes after the knots that it is a residual of.
        for key in sorted(key for key, held in seen.items() if held is not self._published.get(key)):
            self._published[key] = held = seen[key]
            match update := held.update:
                case Knots():
                    broadcast.publish_knots(update.stream, *held.knots(), spacing=update.spacing)
                case Arrays():
                    named = zip(update.columns, held.integers, update.steps, strict=True)
                    columns = {name: (levels * step, step) for name, levels, step in named}
                    broadcast.publish_arrays(update.layer, wall - (position - update.wall) / speed, columns)
                case Texture():
                    self._publish_texture(update)
                case Setting():
                    broadcast.publish(replace(update, enabled=False))
                case Clock():
                    pass  # the player has its own
                case _:
                    broadcast.publish(update)

    def _publish_texture(self, texture: Texture) -> None:
        """As whole fields, from which the broadcast makes what each kind of client takes."""
        name = texture.stream
        stream = next(stream for stream in self._broadcast.scene.streams if stream.name == name)
        planes, mask = decode_texture(stream, texture)
        if name in self._bases and (knots := self._published.get(("knots", name))):
            _, coefficients = interpolate(*knots.knots()[:2], texture.t)
            planes = planes + resample(self._bases[name].expand(coefficients), planes.shape)
        values = np.stack(
            [plane * f.scale + f.offset for plane, f in zip(planes, stream.fields, strict=True)]
        )
        self._broadcast.publish_fields(name, texture.t, values, texture.error, mask=mask)
