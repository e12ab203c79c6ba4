// The scene's panels, and the notices, in a headset.
/** @import { Notice } from "../condition.js" */
/** @import { Gpu, Uniforms } from "../gl/gpu.js" */
/** @import { Show } from "../show.js" */
/** @import { Matrix } from "../space.js" */

import { whenChanged } from "../changes.js";
import { add, length, subtract } from "../space.js";
import { BAR_EMS, paintBar, paintPlot } from "../ui/charts.js";
import { ACCENT, font, INK, LEVELS, wrap, write } from "../ui/paint.js";
import { Board, EM, EYES, LINE, MARGIN, TEXELS_PER_RADIAN } from "./board.js";

// In seconds. A repaint costs more than the rest of a picture, and figures that change faster cannot be read.
const SHORTEST_REPAINT = { text: 1 / 4, plot: 1 / 8, slice: 0 };
const NOTICE_TEXELS = 860;
const NOTICE_DISTANCE = 1; // m
const GAP = 0.02; // m

/** @typedef {{ x: number, z: number, width: number, top: number }} Taken */

export class ScenePanel extends Board {
  /** @type {number[]} */
  #opening = [];
  #painted = Number.NEGATIVE_INFINITY;
  #time = 0;
  #show;
  #layer;
  #panel;

  /** @param {Gpu} gpu @param {Show} show @param {Show["panels"][number]} part */
  constructor(gpu, show, { layer, panel }) {
    super(gpu);
    this.#show = show;
    this.#layer = layer;
    this.#panel = panel;
  }

  /**
   * @param {Matrix} rig @param {number} time @param {Taken[]} taken by the panels below it, to which it adds
   */
  advance(rig, time, taken) {
    const show = this.#show;
    const layer = this.#layer;
    this.rectangle = null;
    this.#time = time;
    if (!show.hasContent(layer)) return;
    if (time - this.#painted >= SHORTEST_REPAINT[layer.kind]) {
      if (layer.kind === "text") this.#repaint(show.text(layer));
      else
        this.#repaint(
          layer.kind === "plot" ? show.mirror.data("curves", layer.id) : show.choices.view(layer),
        );
    }
    // A scene cannot know how tall its text will be here, so panels grow upwards and push those above them.
    const { position, width } = this.#panel;
    const [x, y, z] = position;
    const height = (width * this.pen.canvas.height) / this.pen.canvas.width;
    const under = taken.filter(
      (other) => Math.hypot(other.x - x, other.z - z) < 0.45 * (other.width + width),
    );
    const bottom = Math.max(y - Math.min(height / 2, width / 3), ...under.map(({ top }) => top + GAP));
    taken.push({ x, z, width, top: bottom + height });
    this.place(rig, [x, bottom + height / 2, z], width);
  }

  /** @override @param {Uniforms} eye */
  draw(eye) {
    super.draw(eye);
    this.#show.stage?.slice(this.#layer.id)?.drawOn(this.part(this.#opening), eye);
  }

  #repaint = whenChanged(() => {
    const { pen } = this;
    const show = this.#show;
    const layer = this.#layer;
    const angle = this.#panel.width / length(subtract(this.#panel.position, EYES));
    const width = Math.max(Math.round(Math.min(angle, 1.5) * TEXELS_PER_RADIAN), 8 * EM);
    const room = width - 2 * MARGIN;
    const top = MARGIN + (layer.label ? LINE : 0);
    /** @param {number} height @param {() => void} body */
    const headed = (height, body) =>
      this.paint(width, top + height + MARGIN, () => {
        pen.font = font(0.9 * EM, 600);
        write(pen, layer.label, MARGIN, MARGIN + LINE / 2, ACCENT, "left", room);
        pen.font = font(EM);
        body();
      });

    this.#painted = this.#time;
    if (layer.kind === "text") {
      pen.font = font(EM);
      const lines = wrap(pen, show.text(layer), room);
      headed(lines.length * LINE, () => {
        for (const [row, line] of lines.entries())
          write(pen, line, MARGIN, top + (row + 0.5) * LINE, INK, "left", room);
      });
    } else if (layer.kind === "plot") {
      const plot = show.mirror.data("curves", layer.id);
      headed(
        0.6 * room,
        () => plot && paintPlot(pen, layer, plot, [MARGIN, top, room, 0.6 * room], 0.9 * EM),
      );
    } else {
      const { scale } = show.choices.view(layer);
      const height = Math.min(room / show.aspect(layer), 2 * room);
      this.#opening = [MARGIN, top, height * show.aspect(layer), height];
      const stops = show.mirror.scene.colormaps[scale.colormap];
      headed(height + (scale.label ? BAR_EMS * EM : 0), () => {
        if (scale.label) paintBar(pen, scale, stops, [MARGIN, top + height + 10, room], 0.9 * EM);
      });
    }
  });
}

/** It drifts after the gaze, since a lost link must be seen whichever way the user faces. */
export class NoticePanel extends Board {
  /** @type {Notice[]} */
  #notices = [];
  /** @type {Vector | null} */
  #position = null;

  /**
   * @param {Matrix} rig @param {Notice[]} notices @param {Vector} head @param {Vector} gaze both on the rig
   * @param {number} elapsed
   */
  advance(rig, notices, head, gaze, elapsed) {
    this.#notices = notices;
    if (!notices.length) {
      this.rectangle = this.#position = null;
      return;
    }
    this.#repaint(...notices.map(({ text }) => text));
    const wanted = add(add(head, gaze, NOTICE_DISTANCE), [0, -0.25, 0]);
    this.#position = add(wanted, subtract(this.#position ?? wanted, wanted), Math.exp(-2 * elapsed));
    this.place(rig, this.#position, (NOTICE_DISTANCE * NOTICE_TEXELS) / TEXELS_PER_RADIAN, head);
  }

  #repaint = whenChanged(() => {
    const { pen } = this;
    const room = NOTICE_TEXELS - 2 * MARGIN;
    pen.font = font(EM);
    const lines = this.#notices.flatMap(({ level, text }) =>
      wrap(pen, text, room).map((line) => ({ level, line })),
    );
    this.paint(NOTICE_TEXELS, lines.length * LINE + 2 * MARGIN, () => {
      pen.font = font(EM);
      for (const [row, { level, line }] of lines.entries()) {
        write(
          pen,
          line,
          NOTICE_TEXELS / 2,
          MARGIN + (row + 0.5) * LINE,
          level === "info" ? INK : LEVELS[level],
          "center",
          room,
        );
      }
    });
  });
}
