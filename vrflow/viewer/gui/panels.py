"""The labels in the picture, and the cards in its corners: text, plots, slices and colour bars."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, get_args

from slimgui import imgui

from vrflow.protocol.layers import Corner, Layer, Plot, Scale, Text
from vrflow.protocol.updates import Curves, Words
from vrflow.viewer.drawing import SceneState
from vrflow.viewer.flow.slices import SliceDrawing, ViewTextures
from vrflow.viewer.gui import charts
from vrflow.viewer.gui.context import BEHIND, Gui
from vrflow.viewer.gui.text import RIGHT
from vrflow.viewer.gui.theme import BOLD, CARD, CLEAR, DIM, GAP, LABEL, PADDING, SOFT, packed
from vrflow.viewer.space import Rect
from vrflow.viewer.stage import Stage

MARGIN = 12
_POINTS_A_METRE = 560  # of a panel's width in VR
_WIDTH_STEP = 48  # so that a card keeps still while its figures change
_MOST_LABELS = 128


class _Card(NamedTuple):
    name: str
    corner: Corner
    title: str
    width: float  # within the padding
    content: Callable[[], object]


def _scale_title(scale: Scale) -> str:
    return ", ".join(filter(None, (scale.label, scale.units)))


class Panels:
    def __init__(self, gui: Gui, state: SceneState, stage: Stage) -> None:
        self._gui, self._state, self._stage = gui, state, stage
        self._text, self._client, self._camera, self._scene = (
            gui.text,
            state.client,
            state.camera,
            state.scene,
        )
        self._covered: list[Rect] = []  # by the last picture's cards

    def labels(self) -> None:
        covered, self._covered = self._covered, []
        labels = [label for drawing in self._stage.visible for label in drawing.labels()]
        with self._gui.window("labels", area := self._camera.rect, CLEAR, BEHIND):
            for position, text in labels[:_MOST_LABELS]:
                if (
                    (place := self._camera.project(position))
                    and area.holds(*place)
                    and not any(card.holds(*place) for card in covered)
                ):
                    x, y = round(place[0]) + 9, round(place[1]) - 24
                    corner = x + min(self._text.width(text, LABEL), 220) + 12, y + 20
                    imgui.get_window_draw_list().add_rect_filled((x, y), corner, packed(CARD), 5)
                    self._text.put(x + 6, y + 10, text, font=LABEL, room=220)

    def corners(self, area: Rect) -> None:
        widest, hidden = max(area.width / 2 - 1.5 * MARGIN - 2 * PADDING, 40), self._client.hidden
        cards = [self._card(layer, widest) for layer in self._scene.layers if layer.id not in hidden]
        for index, scale in enumerate(dict.fromkeys(drawing.scale for drawing in self._stage.visible)):
            if scale and scale.label:
                bar = partial(self._color_bar, scale)
                cards.append(
                    _Card(f"scale {index}", "bottom-left", _scale_title(scale), min(220, widest), bar)
                )
        for corner in get_args(Corner):
            self._fill_corner([card for card in cards if card and card.corner == corner], area.inset(MARGIN))

    def comparisons(self, area: Rect, drawing: SliceDrawing) -> None:
        """One above the other, in the middle of `area`."""
        beside, width = drawing.shown[1:], area.width - 2 * PADDING - MARGIN
        trim = BOLD.height + charts.BAR_HEIGHT + 2 * GAP + 2 * PADDING
        tallest = max((area.height - MARGIN) / len(beside) - MARGIN - trim, 10)
        cards = []
        for index, shown in enumerate(beside):
            content = partial(self._slice, drawing, shown, tallest, shown.view.label)
            cards.append(_Card(f"comparison {index}", "top-left", shown.view.label, width, content))
        self._stack(cards, area._replace(y=area.y + (area.height - self._height(cards)) / 2))

    def _height(self, cards: list[_Card]) -> float:
        return sum(self._gui.heights.get(card.name, 0) + MARGIN for card in cards) - MARGIN

    def _fill_corner(self, cards: list[_Card], area: Rect) -> None:
        """Side by side where there is room and a stack would reach towards the middle, where the scene is."""
        widths = [card.width + 2 * PADDING + MARGIN for card in cards]
        if self._height(cards) < 0.2 * area.height or sum(widths) > area.width / 2 + MARGIN:
            self._stack(cards, area)
            return
        for card, width in zip(cards, widths, strict=True):
            self._stack([card], area)
            area = area._replace(x=area.x + width * card.corner.endswith("left"), width=area.width - width)

    def _stack(self, cards: list[_Card], area: Rect) -> None:
        if not cards:
            return
        width = max(card.width for card in cards) + 2 * PADDING
        x = area.x if cards[0].corner.endswith("left") else area.right - width
        y = area.y if cards[0].corner.startswith("top") else area.bottom - self._height(cards)
        for card in cards:
            with self._gui.window(card.name, Rect(x, y, width, 0), CARD, BEHIND):
                if card.title:
                    self._text.line(card.title, font=BOLD)
                card.content()
            self._covered.append(Rect(x, y, width, self._height([card])))
            y += self._height([card]) + MARGIN

    def _card(self, layer: Layer, widest: float) -> _Card | None:
        panel, data = getattr(layer, "panel", None), self._state.layer_data.get(layer.id)
        if panel is None:
            return None
        width = min(max(panel.width * _POINTS_A_METRE, 120), widest)
        card, drawing = (
            partial(_Card, f"layer {layer.id}", panel.corner, layer.label),
            self._stage.drawings.get(layer.id),
        )
        if isinstance(layer, Text) and (lines := self._lines(layer, data)):
            needed = max(self._text.width(layer.label, BOLD), *map(self._text.width, lines)) + 1
            width = min(_WIDTH_STEP * math.ceil(needed / _WIDTH_STEP), width)
            return card(width, partial(self._text.wrapped, "\n".join(lines), SOFT))
        if isinstance(layer, Plot) and isinstance(data, Curves) and data.curves:
            return card(width, partial(charts.plot, self._text, layer, data))
        if isinstance(drawing, SliceDrawing) and drawing.shown and drawing.shown[0].field:
            return card(width, partial(self._slice, drawing, drawing.shown[0], 0.75 * width, layer.label))
        return None

    def _lines(self, layer: Text, data: object) -> list[str]:
        lines, frame = (
            data.text.split("\n") if isinstance(data, Words) and data.text else [],
            self._state.main_frame,
        )
        return [*lines, f"{frame.t:.4f} s" if frame else "no time yet"] if layer.clock else lines

    def _slice(self, drawing: SliceDrawing, shown: ViewTextures, tallest: float, title: str) -> None:
        scale, width = shown.view.scale, imgui.get_content_region_avail()[0]
        if scale.label:
            caption = scale.units if scale.label == title else _scale_title(scale)
            if not title:
                imgui.dummy((0, BOLD.height))
            (x, y), room = imgui.get_item_rect_min(), width - self._text.width(title, BOLD) - 8
            self._text.put(x + width, y + BOLD.height / 2, caption, DIM, LABEL, align=RIGHT, room=room)
        height = max(round(min(width / drawing.cut.aspect, tallest)), 1)
        across = min(height * drawing.cut.aspect, width)
        imgui.set_cursor_pos_x(PADDING + (width - across) / 2)
        self._gui.image(across, height, partial(drawing.fill_viewport, shown))
        if scale.label:
            self._color_bar(scale)

    def _color_bar(self, scale: Scale) -> None:
        charts.color_bar(self._text, scale, self._scene.colormaps[scale.colormap])
