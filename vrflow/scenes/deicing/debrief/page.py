"""An attempt's debrief: one HTML file that needs nothing else, with no script in it."""

import shlex
from html import escape
from urllib.parse import urlencode

import numpy as np

from vrflow.fields import Floats
from vrflow.scenes.attempts import pages
from vrflow.scenes.deicing.debrief.plan import FAULT_COLOR, ICE_COLOR
from vrflow.scenes.deicing.marking.advice import advice, label, scaling, verdict_line
from vrflow.scenes.deicing.marking.marks import Job, judgements
from vrflow.scenes.deicing.marking.results import Card, Fault, Result, clock, renamed_notes
from vrflow.scenes.deicing.records import Record

_PLAYER = "http://127.0.0.1:8765/instructor"  # on a server with the default options
_LEAD_IN = 3.0  # s of the recording before a fault
_FLUID_COLOR = "#c9650a"
_MOST_POINTS = 240  # of a curve


def render(record: Record, plans: str = "") -> bytes:
    """`plans` are the pictures from above, which take most of the time to make."""
    result, cards = record.result, record.result.trainees
    rows = "".join(_row(pages.name(card.tally.name), card, result) for card in cards)
    rows += _row("Whole crew", result.crew, result) if len(cards) != 1 else ""
    better = "".join(
        f"<tr><td>{pages.name(card.tally.name)}<td>{' '.join(advice(card, result))}"
        f"<br><small>{scaling(card, result)}</small>"
        for card in cards
    )
    names = {escape(card.tally.name): pages.name(card.tally.name) for card in cards}
    notes = renamed_notes([(t, escape(text)) for t, text in result.notes], names)
    changed = "<p>The weather was changed, so this does not count as that scenario." * result.weather_changed
    due = result.findings.due
    body = f"""<h1>De-icing debrief: {escape(result.title)}</h1>
<p class="quiet">{record.ended:%Y-%m-%d %H:%M} UTC · seed {result.scenario.seed} ·
{result.ending} after {clock(result.seconds)} of at most {clock(result.scenario.time_limit_s)}
<p class="verdict {result.verdict}">{verdict_line(result)}{changed}
<h2>To do better</h2><table class="words">{better}</table>
{_faults(record)}{plans}
<h2>Marks</h2><table class="words">{rows}</table>
<p class="quiet">{f"Holdover runs from the last application: {due}." if due else ""}
The ice took {result.heat_absorbed_mj:.1f} MJ of the {result.heat_sprayed_mj:.1f} MJ sprayed.
<h2>Timeline</h2>{_timeline(result)}
<table class="words">{"".join(f"<tr><td>{clock(t)}<td>{text}" for t, text in notes)}</table>
<p class="quiet">From a training simulation with uncalibrated heat transfer.
It shows compliance with no standard, and no figure in it is for operational use."""
    return pages.page(result.title, body)


def _row(who: str, card: Card, result: Result) -> str:
    weights = result.scenario.weights
    marks = "".join(
        f'<div class="{"lost" if card.marks[name] < 0.9 else ""}"><small>{label(name, result)}</small>'
        f"<br>{each.done}<br><small>par {each.par}<br>mark {card.marks[name]:.0%} "
        f"of {weights[name]:g}</small></div>"
        for name, each in judgements(card.tally, Job.of(result)).items()
    )
    return (
        f"<tr><td>{who}<br><b>Score {card.score:g}</b><br><small>sprayed {card.tally.litres:.1f} L</small>"
        f'<td><div class="marks">{marks}</div>'
    )


def _faults(record: Record) -> str:
    def link(fault: Fault) -> str:
        query = urlencode({"recording": record.recording, "at": f"{max(fault.wall - _LEAD_IN, 0):.1f}"})
        return f'<td><a href="{escape(f"{_PLAYER}?{query}")}">Watch</a>' if record.recording else ""

    rows = "".join(
        f'<tr><td><b style="color:{FAULT_COLOR}">{number}</b> at {clock(fault.seconds)}'
        f"<td>{pages.name(fault.who) if fault.who else ''} {escape(fault.text)}{link(fault)}"
        for number, fault in enumerate(record.result.faults, 1)
    )
    if not rows:
        return "<h2>Faults</h2><p>None."
    command = escape(f"vrflow serve --source {shlex.quote(record.recording)}")
    how = f'<p class="quiet">The links need the recording to be playing: <code>{command}</code>'
    return f'<h2>Faults</h2><table class="words">{rows}</table>{how if record.recording else ""}'


def _timeline(result: Result) -> str:
    iced, litres = np.transpose(result.timeline)
    span, most = max(result.seconds, 1.0), max(result.crew.tally.litres, 1.0)

    def line(shares: Floats, color: str) -> str:
        seconds = np.linspace(0, len(shares) - 1, min(len(shares), _MOST_POINTS)).astype(int)
        across, down = (50 + 720 * seconds / span).tolist(), (180 - 160 * shares[seconds]).tolist()
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
        return f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>'

    moments = [(t, "#d5dae1") for t, _ in result.notes] + [
        (each.seconds, FAULT_COLOR) for each in result.faults
    ]
    events = "".join(
        f'<path d="M{50 + 720 * t / span:.1f} 20V180" stroke="{color}"/>' for t, color in moments
    )
    ticks = "".join(
        f'<text x="{50 + 180 * n}" y="200" text-anchor="middle">{clock(span * n / 4)}</text>'
        for n in range(5)
    )
    return f"""<svg viewBox="0 0 830 210" role="img" aria-label="Ice left and fluid used over time">
{events}<path d="M50 20V180H770V20" fill="none" stroke="#5c6877"/>{ticks}
{line(iced, ICE_COLOR)}{line(litres / most, _FLUID_COLOR)}
<text x="0" y="13" fill="{ICE_COLOR}">100% iced</text>
<text x="830" y="13" text-anchor="end" fill="{_FLUID_COLOR}">{most:.0f} L used</text></svg>"""
