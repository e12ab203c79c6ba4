/** @import { Show } from "../show.js" */
/** @import { Page } from "../ui/page.js" */
import { eyeAt } from "../gl/stage.js";
import { now } from "../protocol/wall_clock.js";
import { add, column, IDENTITY, scaled, unit } from "../space.js";
import { begin } from "../ui/paint.js";
import { Steering } from "./steering.js";

const LABEL_PIXELS = 22;
const MOST_PIXEL_RATIO = 2;
const LOADING_INTERVAL = 1; // seconds
const WINDOW_INTERVAL = 1 / 15;
const WINDOW_PIXELS = 260;
const WHOLE_VIEWPORT = { corner: [-1, -1, 0], across: [2, 0, 0], up: [0, 2, 0] };

/** Draws a show on the page's canvas. */
export class Screen {
  /** @type {Show | undefined} */
  #show;
  /** @type {Steering | undefined} */
  steering;
  #page;
  #size = { width: 1, height: 1 };
  #lastTime = 0;
  #lastFilled = 0;
  #lastDrawn = 0;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    // Asking for the size in each picture would lay the page out twice.
    new ResizeObserver(([entry]) => {
      this.#size = entry.contentRect;
    }).observe(page.canvas);
  }

  /** @param {Show} show */
  open(show) {
    this.steering?.close();
    this.steering = new Steering(this.#page.canvas, show);
    this.#show = show;
    this.#lastDrawn = now();
  }

  /** @param {number} time on the page's clock, when the browser began this picture */
  draw(time) {
    const { steering } = this;
    const show = this.#show;
    if (!show || !steering) return;
    const { canvas } = this.#page;
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
    const [width, height] = [this.#size.width, this.#size.height].map(
      (side) => Math.round(ratio * side) || 1,
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    // The picture reaches the glass about one refresh later.
    const seen = time + Math.min(time - this.#lastTime, 1 / 60);
    show.move(seen);
    steering.advance(width / height);
    const { pose, projection } = steering.camera;
    show.advance(seen, column(pose, 3));
    this.#lastTime = time;
    const { stage, hand } = show;
    if (!stage) return;
    // While the basis loads, the processor is better spent on that. One from the cache needs no picture first.
    if (!stage.ready && time - this.#lastDrawn < LOADING_INTERVAL) return;
    this.#lastDrawn = time;

    const { gl } = stage.gpu;
    const eye = eyeAt(pose, projection, height);
    if (time - this.#lastFilled >= WINDOW_INTERVAL) {
      this.#lastFilled = time;
      this.#fillWindows(show, stage, ratio);
    }
    stage.clear(null);
    gl.viewport(0, 0, width, height);
    stage.draw(eye, {
      head: eye.eye,
      angle: (LABEL_PIXELS * ratio) / eye.focal,
      forward: scaled(column(pose, 2), -1),
    });
    if (hand.tool && hand.pose) {
      // Along the ray it would be seen end on, and hide its own tip.
      const lean = steering.inHand ? 0 : hand.tool.standoff ? 0.45 : 0.9;
      const held = add(add(hand.pose.direction, column(pose, 0), -0.7 * lean), column(pose, 1), lean);
      stage.drawTool(eye, hand.tool, hand.pose.position, unit(held));
    }
  }

  /**
   * Each card's slice is drawn in a corner of the canvas and copied out, before the scene covers it.
   * @param {Show} show @param {NonNullable<Show["stage"]>} stage @param {number} ratio
   */
  #fillWindows(show, stage, ratio) {
    const { gl } = stage.gpu;
    const { canvas, cards } = this.#page;
    for (const { layer, pen } of cards?.windows() ?? []) {
      const aspect = show.aspect(layer);
      const width = Math.round(Math.min(WINDOW_PIXELS * ratio, canvas.width, canvas.height * aspect)) || 1;
      const height = Math.round(width / aspect) || 1;
      stage.clear(null);
      gl.viewport(0, 0, width, height);
      gl.disable(gl.DEPTH_TEST);
      stage.slice(layer.id)?.drawOn(WHOLE_VIEWPORT, { camera: IDENTITY });
      begin(pen, width, height);
      pen.drawImage(canvas, 0, canvas.height - height, width, height, 0, 0, width, height);
    }
  }
}
