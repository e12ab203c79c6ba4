/** @import { Layer, View } from "../../protocol/messages.js" */
/** @import { Ray, Rectangle } from "../../space.js" */
/** @import { Drawing } from "../drawings.js" */
/** @import { Uniforms } from "../gpu.js" */
/** @import { Moment, Stage } from "../stage.js" */
import { add, hitRectangle } from "../../space.js";
import { isOpaque } from "../gpu.js";
import { specialised } from "../shaders.js";
import { Cut } from "./cut.js";

const STALE = [1, 0.7]; // greyness and brightness
const SAME_TIME = 1e-6; // scene seconds

/** @implements {Drawing} */
export class Slice {
  /** @type {Uniforms | null} */
  #uniforms = null;
  /** @type {Map<string, Cut>} By grid, so that it stays where it is from one view to the next. */
  #cuts = new Map();
  #opaque = true;
  #program = "";
  /** @type {View | undefined} */
  #view;
  /** @type {string[]} The fields that the view is made of. */
  #names = [];
  #stage;

  /** @param {Stage} stage @param {Layer<"slice">} layer */
  constructor(stage, layer) {
    this.#stage = stage;
    this.layer = layer;
    this.cut = this.#cutOf(layer.views[0].stream);
    this.#choose(stage.choices.view(layer));
  }

  get showing() {
    return this.#uniforms !== null;
  }

  /** Where it lies in the world, unless it is in a panel. */
  get rectangle() {
    return this.layer.panel ? null : this.cut.inWorld;
  }

  /**
   * How far along a ray it is, if the ray meets it.
   * @param {Ray} ray
   */
  hit(ray) {
    const distance = this.rectangle ? hitRectangle(ray, this.rectangle)?.distance : undefined;
    return distance && this.cut.holds(add(ray.origin, ray.direction, distance)) ? distance : undefined;
  }

  /** @param {Moment} moment */
  advance({ cutOff }) {
    const stage = this.#stage;
    const view = stage.choices.view(this.layer);
    if (view !== this.#view) this.#choose(view);
    const { scale, stream, minus } = view;
    const field = stage.field(stream);
    const flow = field.flow(this.#names);
    const other = minus ? stage.field(minus).flow(this.#names) : flow;
    this.#uniforms = null;
    // Between two times, the flow's own movement would pass for error.
    const apart = minus && Number(field.shown?.t) - Number(stage.field(minus).shown?.t);
    if (!flow || !other || Math.abs(Number(apart)) > SAME_TIME) return;
    const { corner, across, up } = this.cut.inGrid;
    this.#uniforms = {
      ...flow,
      ...stage.colors(scale),
      ...{ cutCorner: corner, cutAcross: across, cutUp: up },
      ...{ minus: other.field, minusOffset: other.offset, minusScale: other.scale, minusShape: other.shape },
      look: [this.layer.opacity, ...(cutOff || field.stream.starved ? STALE : [0, 1])],
    };
  }

  /** @param {Uniforms} eye */
  opaque(eye) {
    if (this.#opaque) this.drawOn(this.rectangle, eye);
  }

  /** @param {Uniforms} eye */
  translucent(eye) {
    if (!this.#opaque) this.drawOn(this.rectangle, eye);
  }

  /** @param {Rectangle | null} rectangle @param {Uniforms} eye */
  drawOn(rectangle, eye) {
    if (rectangle && this.#uniforms)
      this.#stage.gpu.triangles(2, this.#program, eye, rectangle, this.#uniforms);
  }

  /** @param {View} view */
  #choose(view) {
    const { quantity, scale, stream, minus } = view;
    const { gpu, mirror } = this.#stage;
    const field = this.#stage.field(stream);
    const own = field.stream.spec.fields.some(({ name }) => name === quantity);
    this.#view = view;
    this.#names = own ? [quantity] : field.velocity;
    this.cut = this.#cutOf(stream);
    this.#opaque = this.layer.opacity >= 1 && mirror.scene.colormaps[scale.colormap].every(isOpaque);
    this.#program = specialised("cut", { choices: [own ? 0 : quantity === "speed" ? 1 : 2, minus ? 1 : 0] });
    gpu.prepare(this.#program);
  }

  /** @param {string} stream */
  #cutOf(stream) {
    const { spec } = this.#stage.mirror.stream(stream);
    const cut = this.#cuts.get(spec.extent.join()) ?? new Cut(this.layer, spec);
    this.#cuts.set(spec.extent.join(), cut);
    return cut;
  }
}
