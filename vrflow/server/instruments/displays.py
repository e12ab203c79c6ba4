"""From a viewer's wishes and a sample of the flow to what their instruments show. It runs beside the tick."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from vrflow.data.flow_space import Probe
from vrflow.fields import VORTICITY, Floats
from vrflow.instruments import names
from vrflow.instruments.excerpt import Excerpt
from vrflow.instruments.figures import fitted_range
from vrflow.instruments.quantities import Values
from vrflow.instruments.sensors import LikelyError, SensorModel, Sensors
from vrflow.pipeline.calibration import Rating
from vrflow.protocol.updates import LayerData, Mark, Marks, Rows, Words
from vrflow.scenes.kept import Stretch
from vrflow.server.instruments.charts import no_curves
from vrflow.server.instruments.desk import RangeKey, Wishes
from vrflow.server.instruments.offer import (
    FORCE_PANEL,
    LINE_COLOR,
    PROBE_COLORS,
    TRUST_PANEL,
    WHITE,
    Offer,
    Point,
)
from vrflow.server.instruments.panels import Output, Panels
from vrflow.server.instruments.sample import Sample, joined

_PROFILE_POINTS = 128


@dataclass
class Measured:
    updates: list[LayerData] = field(default_factory=list)
    fields: Floats | None = None  # of the statistic's stream
    fitted: dict[RangeKey, tuple[float, float]] = field(default_factory=dict)


class Displays:
    """For one thread, and every viewer."""

    def __init__(self, offer: Offer, model: SensorModel, rating: Rating) -> None:
        self._offer, self._quantities, self._model, self._rating = offer, offer.quantities, model, rating
        self._probe = lru_cache(128)(self._new_probe)
        self._by_health = lru_cache(8)(self._new_likely_error)

    def excerpt(self, knots: Stretch, origin: datetime | None = None) -> Excerpt:
        offer, left = self._offer, self._likely_error(knots).covariance
        parts = knots.t, knots.coefficients, knots.error, knots.outside
        return Excerpt(offer.space, offer.spacing, *parts, left, offer.viscosity, origin)

    def show(self, wishes: Wishes, sample: Sample | None, with_map: bool) -> Measured:
        """Every layer gets an update, so that what is no longer wanted goes."""
        measured = Measured()
        output: Iterable[LayerData | str] = ["There is no flow to measure."] * wishes.measuring
        if sample:
            now = self.excerpt(sample.shown)
            stretch = self.excerpt(joined(sample.pieces)) if sample.pieces else None
            output = (
                self._panel(wishes, now, stretch, sample) if stretch else ["No flow is kept in this stretch."]
            )
            if with_map:
                self._map(wishes, sample.shown, stretch, measured)
        updates: dict[str, LayerData] = {
            plot: no_curves(plot) for plot in (names.HISTORY, names.SPECTRUM, names.PROFILE)
        }
        updates[names.CHANNELS], lines = Rows(layer=names.CHANNELS, rows=[]), []
        for each in output:
            if isinstance(each, str):
                lines.append(each)
            else:
                updates[each.layer] = each
        words = Words(layer=names.READOUT, text="\n".join(lines))
        measured.updates = [*updates.values(), words, Marks(layer=names.MARKS, marks=self._marks(wishes))]
        return measured

    @cached_property
    def _sensors(self) -> Sensors:
        return Sensors(self._quantities, self._model)

    def _likely_error(self, knots: Stretch) -> LikelyError:
        return self._by_health(knots.health[-1].tobytes())

    def _new_likely_error(self, health: bytes) -> LikelyError:
        return self._sensors.likely_error(np.frombuffer(health, np.uint8) == 0)

    def _new_probe(self, *ends: Point) -> Probe:
        """At one point, or along the line between two."""
        return self._quantities.probe(*np.linspace(ends[0], ends[-1], _PROFILE_POINTS if ends[1:] else 1).T)

    def _marks(self, wishes: Wishes) -> list[Mark]:
        mark = self._offer.mark
        marks = [mark(at, 0.016, PROBE_COLORS[n], f"P{n + 1}") for n, at in enumerate(wishes.probes)]
        if wishes.line:
            marks.append(self._offer.arrow(wishes.line[0], wishes.line[1], 0.008, LINE_COLOR))
        if wishes.panel == TRUST_PANEL:
            channel = self._offer.space.layout[wishes.channel]
            marks.append(mark(channel.position[: len(self._offer.edges)], 0.016, WHITE, channel.name))
        return marks

    def _panel(self, wishes: Wishes, now: Excerpt, stretch: Excerpt, sample: Sample) -> Output:
        panels, quantity = Panels(self._offer, now, stretch), self._offer.slice.views[wishes.view].quantity
        if wishes.panel == FORCE_PANEL:
            yield from panels.force()
        elif sample.readings:
            yield from panels.trust(self._likely_error(sample.shown), self._rating)
            yield from panels.channels(self._sensors, wishes.channel, *sample.readings)
            return
        elif wishes.probes or wishes.line:
            yield from panels.probes(quantity, [(place, self._probe(place)) for place in wishes.probes])
            if wishes.line:
                yield from panels.profile(quantity, self._probe(*wishes.line), math.dist(*wishes.line))
        elif wishes.statistic not in ("mean", "rms"):
            return
        yield panels.span()

    def _map(self, wishes: Wishes, shown: Stretch, stretch: Excerpt | None, measured: Measured) -> None:
        maps: dict[str, Values] = {}
        for statistic in {wishes.statistic, *(key[0] for key in wishes.to_fit)}:
            if statistic == "error":
                maps[statistic] = {
                    name: shown.error[0] * each for name, each in self._likely_error(shown).fields.items()
                }
            elif statistic == "now" and wishes.to_fit:
                maps[statistic] = self._quantities.fields(shown.coefficients[0])
            elif statistic != "now" and stretch:
                maps[statistic] = stretch.fields(statistic)
        for statistic, view in wishes.to_fit:
            if statistic in maps:
                quantity = self._offer.slice.views[view].quantity
                # A cut shows any one component of a volume's vorticity.
                signed = quantity == VORTICITY and statistic in ("now", "mean")
                shown_parts = self._quantities.parts(quantity) if signed else [quantity]
                low, high = fitted_range(np.stack([maps[statistic][part] for part in shown_parts]))
                if high > 1e-30 or statistic not in ("rms", "error"):
                    measured.fitted[statistic, view] = 0.0 if statistic in ("rms", "error") else low, high
        if wishes.statistic != "now":
            measured.fields = self._offer.maps.fields(wishes.statistic, maps.get(wishes.statistic))
