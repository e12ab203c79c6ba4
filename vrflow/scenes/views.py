"""The ways to colour a flow, and the ends of their scales."""

from vrflow.fields import SPEED, VORTICITY, Field
from vrflow.protocol.layers import Scale, View
from vrflow.scenes.logic import FLOW, TRUTH
from vrflow.scenes.sampling import FlowSpace

SIGNED, SIGNED_GLASS, TWO_SENSES, STREAKS = "ice-fire", "ice-fire-glass", "two-senses", "streaks"
_STOPS = {
    # Dark at zero, where a pale map would hide the tracers and the body.
    SIGNED: "#d9f7ff #5cd1ff #1e8fe8 #1c4c9c #16264a #12151f #4a1a26 #9c2a28 #e85d1e #ffb043 #fff3c9",
    # In a volume, a cut must not hide what lies behind it.
    SIGNED_GLASS: "#62d0ffe0 #2f9ff5e0 #1e70d8d0 #1d4a9890 #39445c30 #902c2c90 #d8481ed0 #f5822ae0 #ffb84de0",
    TWO_SENSES: "#1e6fe8 #4db8ff #e4e9f2 #ffa23e #f0491e",
    STREAKS: "#ff4fd8 #b48cff #cfe4ff #ffffff #ffe08a",
}
COLORMAPS = {name: stops.split() for name, stops in _STOPS.items()}
_CORE_SHARES = {2: 0.06, 3: 0.3}  # of the shortest side: over this, the top speed gives the top vorticity
_ERROR_SHARE = 0.03  # of a quantity's scale, for the colours of its error


def scales_of(model: FlowSpace, top_speed: float | None, top_vorticity: float | None) -> dict[str, Scale]:
    """For each quantity, in the order in which they are offered."""
    scales = {field.name: _field_scale(field) for field in model.fields}
    velocity = [field for field in model.fields if field.name in model.velocity]
    if len(velocity) < len(model.grid.axes):
        return scales
    speed = top_speed or 0.85 * max(max(-field.low, field.high) for field in velocity)
    spin = _rounded(top_vorticity or speed / (_CORE_SHARES[len(model.grid.axes)] * min(model.grid.sides)))
    fast = Scale("viridis", 0.0, _rounded(speed), "Speed", velocity[0].units or "m/s")
    if model.grid.z is None:
        return {SPEED: fast, VORTICITY: Scale(SIGNED, -spin, spin, "Vorticity", "1/s")} | scales
    return {VORTICITY: Scale(SIGNED_GLASS, -spin, spin, "Vorticity", "1/s"), SPEED: fast} | scales


def views_of(scales: dict[str, Scale], truth: bool) -> list[View]:
    views = [View(label=each.label, stream=FLOW, quantity=name, scale=each) for name, each in scales.items()]
    compared = next((view for view in views if view.quantity == SPEED), views[0])
    return views + _against_truth(compared) * truth


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _field_scale(field: Field) -> Scale:
    if field.low < 0 < field.high:
        reach = _rounded(0.85 * max(-field.low, field.high))
        return Scale(SIGNED, -reach, reach, field.name, field.units)
    return Scale("viridis", field.low, field.high, field.name, field.units)


def _against_truth(view: View) -> list[View]:
    scale, reach = view.scale, _rounded(_ERROR_SHARE * (view.scale.high - view.scale.low))
    error = Scale("inferno", 0.0, reach) if view.quantity == SPEED else Scale(SIGNED, -reach, reach)
    error = Scale(error.colormap, error.low, error.high, "Error", scale.units)
    return [
        View(label="Truth", stream=TRUTH, quantity=view.quantity, scale=scale),
        View(label="Error", stream=FLOW, minus=TRUTH, quantity=view.quantity, scale=error),
    ]
