/** @import { Item } from "../choices.js" */
/** @import { Conditions } from "../condition.js" */
/** @import { Gpu } from "../gl/gpu.js" */
/** @import { Control } from "../protocol/messages.js" */
/** @import { Show } from "../show.js" */
/** @import { Matrix } from "../space.js" */
/** @import { Widget } from "./menu_layout.js" */

import { whenChanged } from "../changes.js";
import { add, clamp, unit } from "../space.js";
import { BAR_EMS, paintBar } from "../ui/charts.js";
import { font, LEVELS, MUTED, write } from "../ui/paint.js";
import { Board, EM, LINE, TEXELS_PER_RADIAN } from "./board.js";
import { COLUMN, Layout } from "./menu_layout.js";
import { paintWidget } from "./menu_paint.js";

const DISTANCE = 0.7; // metres from the eyes
const NEAR_EDGE = 0.88; // radians to the left, where it starts when it is put away
const MAGNIFIED = 1.2; // for a hand that shakes
const SHORTEST_REPAINT = 1 / 30; // seconds

/** @typedef {Record<string, () => void>} Keys What each does, by its text. */

/** The controls in a headset: beside the user's left hand, or brought in front of them. */
export class Menu extends Board {
  /** @type {Widget[]} */
  widgets = [];
  /** @type {Vector | null} */
  #brought = null;
  /** @type {{ item: Item & { control: Control<"number"> }, typed: string } | null} */
  #keypad = null;
  /** @type {Widget | undefined} */
  #dragged;
  #share = 0;
  #page = 0;
  #hovered = -1;
  #painted = Number.NEGATIVE_INFINITY;
  /** @type {Conditions} */
  #condition = { level: "info", word: "", detail: "", others: [] };
  #show;
  #moves;
  #shortcuts;

  /**
   * @param {Gpu} gpu @param {Show} show @param {Keys} moves for the last page
   * @param {() => Keys} shortcuts for every page
   */
  constructor(gpu, show, moves, shortcuts) {
    super(gpu);
    this.#show = show;
    this.#moves = moves;
    this.#shortcuts = shortcuts;
  }

  /** @param {Vector} head @param {Vector} gaze both on the rig */
  bringOrPutAway(head, gaze) {
    this.#brought = this.#brought ? null : add(head, unit([gaze[0], -0.3, gaze[2]]), DISTANCE);
  }

  /** @param {Matrix} rig @param {Conditions} condition @param {Vector} eyes on the rig @param {number} time */
  advance(rig, condition, eyes, time) {
    this.#condition = condition;
    if (time - this.#painted >= SHORTEST_REPAINT) {
      this.#painted = time;
      const items = [...this.#show.choices.groups.values()].flat();
      const states = items.flatMap((item) => [item.value(), item.enabled()]);
      this.#repaint(
        ...[condition, ...condition.others].map(({ word }) => word),
        this.#page,
        this.#hovered,
        this.#keypad?.typed,
        ...states,
        ...Object.keys(this.#shortcuts()),
        ...this.#show.legend(),
      );
    }
    const angle = (MAGNIFIED * this.pen.canvas.width) / TEXELS_PER_RADIAN;
    const bearing = NEAR_EDGE + angle / 2;
    const away = add(eyes, unit([-Math.sin(bearing), -0.5, -Math.cos(bearing)]), DISTANCE);
    this.place(rig, this.#brought ?? away, angle * DISTANCE, eyes);
  }

  /** @param {ReturnType<Menu["hit"]>} hit */
  point(hit) {
    if (this.#dragged) {
      if (hit) this.#slide(hit.x);
      return;
    }
    this.#hovered = this.widgets.findIndex(
      ({ box: [x, y, width, height], use, disabled }) =>
        hit && use && !disabled && hit.x >= x && hit.x <= x + width && hit.y >= y && hit.y <= y + height,
    );
  }

  /**
   * Returns whether there was something to press.
   * @param {NonNullable<ReturnType<Menu["hit"]>>} hit
   */
  press(hit) {
    this.point(hit);
    const widget = this.widgets[this.#hovered];
    this.#dragged = widget?.look === "slider" ? widget : undefined;
    if (this.#dragged) this.#slide(hit.x);
    else widget?.use?.(0, false);
    this.#painted = Number.NEGATIVE_INFINITY;
    return widget !== undefined;
  }

  release() {
    this.#dragged?.use?.(this.#share, false);
    this.#dragged = undefined;
  }

  /** @param {number} x */
  #slide(x) {
    const [left, , width] = this.#dragged?.box ?? [];
    this.#share = clamp((x - left - EM / 2) / (width - EM), 0, 1);
    this.#dragged?.use?.(this.#share, true);
  }

  #repaint = whenChanged(() => {
    const layout = new Layout(this.pen);
    if (this.#keypad) this.#layKeypad(layout, this.#keypad);
    else this.#layControls(layout);
    const { widgets, width, height } = layout.finish(this.#page, (page) => {
      this.#page = page;
    });
    this.widgets = widgets;
    this.paint(width, height, () => {
      for (const [index, widget] of widgets.entries()) paintWidget(this.pen, widget, index === this.#hovered);
    });
  });

  /**
   * Two lines whatever there is to say, so that no control moves under the pointer.
   * @param {number[]} box
   */
  #paintConditions([x, y, width]) {
    this.pen.font = font(0.8 * EM);
    for (const [row, color] of [MUTED, LEVELS.warning].entries()) {
      const said = this.#condition.others.filter(({ level }) => (level === "info") === (row === 0));
      write(
        this.pen,
        said.map(({ word }) => word).join("  ·  "),
        x,
        y + (row + 0.2) * EM,
        color,
        "left",
        width,
      );
    }
  }

  /** @param {Layout} layout */
  #layControls(layout) {
    const { choices, mirror } = this.#show;
    layout.block();
    const status = { aside: `● ${this.#condition.word}`, asideColor: LEVELS[this.#condition.level] };
    layout.add({ look: "heading", text: mirror.scene.title, ...status }, COLUMN, LINE);
    layout.add({ look: "custom", text: "", paint: (box) => this.#paintConditions(box) }, COLUMN, 1.7 * EM);
    for (const [text, use] of Object.entries(this.#shortcuts())) layout.key(text, { use }, 1);
    for (const [heading, items] of choices.groups) {
      layout.block(heading);
      for (const item of items) layout.item(item, (number) => this.#type(number, ""));
    }
    for (const scale of this.#show.legend()) {
      /** @param {number[]} box */
      const paint = (box) => paintBar(this.pen, scale, mirror.scene.colormaps[scale.colormap], box, 0.9 * EM);
      layout.block();
      layout.add({ look: "custom", text: scale.label, paint }, COLUMN, 0.9 * BAR_EMS * EM);
    }
    layout.block("Move");
    for (const [text, use] of Object.entries(this.#moves)) layout.key(text, { use });
  }

  /** @param {Item & { control: Control<"number"> } | null} item @param {string} typed */
  #type(item, typed) {
    this.#keypad = item && { item, typed: typed.slice(0, 12) };
  }

  /** @param {Layout} layout @param {{ item: Item & { control: Control<"number"> }, typed: string }} keypad */
  #layKeypad(layout, { item, typed }) {
    const { label, low, high, units } = item.control;
    const value = Number(typed || Number.NaN);
    layout.block(`${label}, ${low} to ${Number(high.toPrecision(6))}`);
    layout.add({ look: "text", text: `${typed}_ ${units}` }, COLUMN, 1.5 * LINE);
    for (const key of "789456123.0-") layout.key(key, { use: () => this.#type(item, typed + key) }, 3);
    layout.key("Cancel", { use: () => this.#type(null, "") }, 3);
    layout.key("Delete", { use: () => this.#type(item, typed.slice(0, -1)) }, 3);
    const enter = () => {
      item.set(value);
      this.#type(null, "");
    };
    layout.key(
      "Enter",
      { chosen: true, disabled: !(value >= low && value <= high && item.enabled()), use: enter },
      3,
    );
  }
}
