/** @import { Layer } from "../../protocol/messages.js" */
/** @import { Ray, Rectangle } from "../../space.js" */
/** @import { Drawing } from "../drawings.js" */
/** @import { Uniforms } from "../gpu.js" */
/** @import { Moment, Stage } from "../stage.js" */
import { add, hitRectangle } from "../../space.js";
import { Cut } from "./cut.js";

const STALE = [1, 0.7]; // greyness and brightness
const SAME_TIME = 1e-6; // scene seconds

/** @implements {Drawing} */
export class Slice {
  /** @type {Uniforms | null} */
  #uniforms = null;
  /** @type {Map<string, Cut>} By grid, so that it stays where it is from one view to the next. */
  #cuts = new Map();
  #stage;

  /** @param {Stage} stage @param {Layer<"slice">} layer */
  constructor(stage, layer) {
    this.#stage = stage;
    this.layer = layer;
    this.cut = this.#cutOf(layer.views[0].stream);
    stage.gpu.prepare("cut");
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
    const { quantity, scale, stream, minus } = stage.choices.view(this.layer);
    const field = stage.field(stream);
    const own = field.stream.spec.fields.some(({ name }) => name === quantity);
    const names = own ? [quantity] : field.velocity;
    const flow = field.flow(names);
    const other = minus ? stage.field(minus).flow(names) : flow;
    this.cut = this.#cutOf(stream);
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
      choices: [own ? 0 : quantity === "speed" ? 1 : 2, Number(minus !== "")],
      look: [this.layer.opacity, ...(cutOff || field.stream.starved ? STALE : [0, 1])],
    };
  }

  /** @param {Uniforms} eye */
  opaque(eye) {
    if (this.layer.opacity >= 1) this.drawOn(this.rectangle, eye);
  }

  /** @param {Uniforms} eye */
  translucent(eye) {
    if (this.layer.opacity < 1) this.drawOn(this.rectangle, eye);
  }

  /** @param {Rectangle | null} rectangle @param {Uniforms} eye */
  drawOn(rectangle, eye) {
    if (rectangle && this.#uniforms) this.#stage.gpu.triangles(2, "cut", eye, rectangle, this.#uniforms);
  }

  /** @param {string} stream */
  #cutOf(stream) {
    const { spec } = this.#stage.mirror.stream(stream);
    const cut = this.#cuts.get(spec.extent.join()) ?? new Cut(this.layer, spec);
    this.#cuts.set(spec.extent.join(), cut);
    return cut;
  }
}
