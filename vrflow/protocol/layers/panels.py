"""The layers that are read."""

from vrflow.protocol.layers.values import BaseLayer, Panel


class Text(BaseLayer, frozen=True, kw_only=True):
    panel: Panel = Panel()
    clock: bool = False  # the client adds a line with the scene time that it shows


class Plot(BaseLayer, frozen=True, kw_only=True):
    panel: Panel = Panel()
    x_label: str = ""
    y_label: str = ""


class Table(BaseLayer, frozen=True, kw_only=True):
    """Rows of text for a flat screen."""

    columns: list[str]


PanelLayer = Text | Plot | Table
