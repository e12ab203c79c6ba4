"""The words, plots and table of each of the instruments' panels."""

import math
from collections.abc import Iterator

import numpy as np

from vrflow.data.flow_space import Probe
from vrflow.fields import AXES, Floats
from vrflow.instruments import force, names
from vrflow.instruments.excerpt import Excerpt
from vrflow.instruments.figures import amount, number, span_text
from vrflow.instruments.scatter import deviations_at
from vrflow.instruments.sensors import LikelyError, Sensors
from vrflow.instruments.spectrum import peak_frequency
from vrflow.pipeline.calibration import Rating
from vrflow.protocol.sending.time_words import two_digits
from vrflow.protocol.updates import LayerData, Row, Rows
from vrflow.server.instruments import charts
from vrflow.server.instruments.charts import Series
from vrflow.server.instruments.offer import LINE_COLOR, PROBE_COLORS, WHITE, Offer, Point

Output = Iterator[LayerData | str]  # a text is a line of the readout

_BLUE = PROBE_COLORS[1]
_FORCE_COLORS = LINE_COLOR, _BLUE, PROBE_COLORS[3]
_MOST_ROWS = 128  # with more channels, those that misfit most


class Panels:
    """Of one viewer's picture, `now`, and of their stretch."""

    def __init__(self, offer: Offer, now: Excerpt, stretch: Excerpt) -> None:
        self._offer, self._now, self._stretch = offer, now, stretch
        self._named, self._units = offer.quantities.named, offer.quantities.units

    def probes(self, quantity: str, probes: list[tuple[Point, Probe]]) -> Output:
        offer, now, stretch = self._offer, self._now, self._stretch
        parts, histories, spectra = offer.quantities.parts(quantity), list[Series](), []
        for index, (place, probe) in enumerate(probes):
            name, color = f"P{index + 1}", PROBE_COLORS[index]
            figures = (number(at / offer.metres, offer.side / 100 / offer.metres) for at in place)
            where = f"{name} at {', '.join(figures)} {offer.length_unit}"
            if np.isnan(probe.offsets).any():
                yield f"{where} is not in the fluid"
                continue
            series, value = (self._named(probe(each.coefficients)[:, 0]) for each in (stretch, now))
            doubt = self._named(now.error[0] * deviations_at(probe, now.error_covariance)[0])
            frequencies, density = stretch.spectrum(np.stack([series[part] for part in parts], 1))
            yield where + self._peak(frequencies, density.sum(1))
            for part in parts:
                yield _statistics(part, value[part][0], series[part], self._units[part], float(doubt[part]))
            title = name if histories else f"{self._titled(quantity)}: {name}"
            histories.append(Series(title, color, series[quantity]))
            spectra.append(Series(name, color, density.sum(1)))
        if histories:
            yield charts.over(names.HISTORY, self._since(stretch.t), histories)
            yield charts.spectra(names.SPECTRUM, frequencies / offer.hertz, spectra)

    def profile(self, quantity: str, probe: Probe, length: float) -> Output:
        stretch = self._stretch
        read = probe(self._now.coefficients[0]), probe(stretch.mean_coefficients)
        now, mean, rms = (
            self._named(each)[quantity] for each in (*read, deviations_at(probe, stretch.covariance))
        )
        # Beside a large offset, such as that of a temperature, the rms would flatten the other two.
        swing = np.fmax.reduce(mean + rms) - np.fmin.reduce(mean - rms)
        raised = np.fmin.reduce(np.abs(mean)) > 5 * swing
        series = [
            Series(self._titled(quantity), LINE_COLOR, now),
            Series("mean", WHITE, mean),
            Series("mean + rms", _BLUE, mean + rms) if raised else Series("rms", _BLUE, rms),
        ]
        yield charts.over(names.PROFILE, np.linspace(0, length / self._offer.metres, len(now)), series)

    def force(self) -> Output:
        offer, forces, present = self._offer, self._stretch.force(), self._now.force()[0]
        assert offer.pressure
        units = force.force_units(offer.pressure, offer.space.grid)
        frequencies, density = self._stretch.spectrum(forces)
        kind = "Force on the body" if offer.viscosity else "Force of the pressure alone"
        yield kind + self._peak(frequencies, np.nansum(density, 1))
        axes = [(n, (f"F{AXES[n]}", _FORCE_COLORS[n])) for n in np.flatnonzero(np.isfinite(present))]
        yield from (_statistics(name, present[n], forces[:, n], units) for n, (name, _) in axes)
        histories = [Series(f"{name}, {units}", color, forces[:, n]) for n, (name, color) in axes]
        yield charts.over(names.HISTORY, self._since(self._stretch.t), histories)
        spectra = [Series(name, color, density[:, n]) for n, (name, color) in axes]
        yield charts.spectra(names.SPECTRUM, frequencies / offer.hertz, spectra)

    def trust(self, likely: LikelyError, rating: Rating) -> Output:
        quantities, now = self._offer.quantities, self._now
        if rating.unexplained is not None:
            yield f"In validation the sensors left {rating.unexplained:.0%} of the fluctuation unexplained."
        yield f"Error < {amount(two_digits(now.error[0]), quantities.error_units)} (90%)"
        if rating.validated_error:
            yield f"Validated up to {amount(two_digits(rating.validated_error), quantities.error_units)}"
        errors = zip(quantities.linear, now.error[0] * likely.means, strict=True)
        each = (f"{name} {amount(two_digits(error), self._units[name])}" for name, error in errors)
        yield f"Likely errors: {', '.join(each)}"

    def channels(self, sensors: Sensors, chosen: int, t: Floats, values: Floats) -> Output:
        if not len(t):
            yield "No readings are kept in this stretch."
            return
        compared, rows = sensors.compare(self._stretch, t, values), []
        summary = compared.summary()
        for index in sorted(np.argsort(summary[:, 2] / (summary[:, 3] + 1e-30))[-_MOST_ROWS:]):
            (read, expected, misfit, scatter), cells = summary[index].tolist(), ["none"]
            if math.isfinite(read):
                figures = number(read, misfit), number(expected, misfit), number(misfit), number(scatter)
                cells = [amount(figure, sensors.units[index]) for figure in figures]
            rows.append(Row(cells=[sensors.layout[index].name, *cells]))
        yield Rows(layer=names.CHANNELS, rows=rows)
        known = np.isfinite(compared.read[:, chosen])
        label = ", ".join(filter(None, (sensors.layout[chosen].name, sensors.units[chosen])))
        series = [
            Series(label, WHITE, compared.read[known, chosen]),
            Series("model", LINE_COLOR, compared.expected[known, chosen]),
        ]
        yield charts.over(names.HISTORY, self._since(compared.t[known, chosen]), series)

    def span(self) -> str:
        stretch = self._stretch
        missing = 1 - len(stretch.t) / (round((stretch.t[-1] - stretch.t[0]) / stretch.spacing) + 1)
        shares = {"missing": missing, "outside the trained range": stretch.outside.mean()}
        notes = "".join(f", {max(share, 0.01):.0%} {what}" for what, share in shares.items() if share > 0)
        return f"Over {span_text(stretch.t, stretch.spacing)}{notes}"

    def _peak(self, frequencies: Floats, density: Floats) -> str:
        peak = peak_frequency(frequencies, density) / self._offer.hertz
        return f", peak at {number(peak)} {self._offer.frequency_unit}" if math.isfinite(peak) else ""

    def _titled(self, quantity: str) -> str:
        return ", ".join(filter(None, (quantity, self._units[quantity])))

    def _since(self, t: Floats) -> Floats:
        return (t - self._now.t[0]) / self._offer.seconds


def _statistics(name: str, value: float, series: Floats, units: str, doubt: float = math.nan) -> str:
    mean, rms = float(series.mean(dtype=np.float64)), float(series.std(dtype=np.float64))
    step = max(rms, 1e-5 * abs(mean), 1e-30)
    present, usual = (
        number(round(float(each), 1 - math.floor(math.log10(step))), step) for each in (value, mean)
    )
    give_or_take = f" \N{PLUS-MINUS SIGN} {two_digits(doubt)}" if math.isfinite(doubt) else ""
    return f"{name} {amount(present + give_or_take, units)}, mean {usual}, rms {number(rms)}"
