// How the layers that the server moves are drawn. The client moves tracers.js and spray.js itself.
/** @import { Columns } from "../codec/arrays.js" */
/** @import { Layer } from "../protocol/messages.js" */
/** @import { Rectangle } from "../space.js" */
/** @import { Uniforms } from "./gpu.js" */
/** @import { Moment, Stage } from "./stage.js" */
import { clamp, length, placed } from "../space.js";
import { arrow, ball, meshGeometry, turned } from "./geometry.js";
import { rgba } from "./gpu.js";
import { PARTICLE_COLUMNS } from "./shaders.js";
import { bindColumns, Solid } from "./solid.js";

/**
 * @typedef {object} Drawing
 * @property {(moment: Moment) => void} advance once a picture, before any drawing
 * @property {(eye: Uniforms) => void} [opaque]
 * @property {(eye: Uniforms) => void} [translucent]
 * @property {() => void} [close] frees what the GPU does not hold
 */

const STALE = [1, 0.7]; // greyness and brightness
const SAME_TIME = 1e-6; // scene seconds
const LONGEST_GLIDE = 0.25; // wall seconds

/** @param {Stage} stage @param {Layer<"mesh">} layer @returns {Drawing} */
export function mesh(stage, layer) {
  const solid = new Solid(stage.gpu, meshGeometry(layer));
  /** @type {Columns | undefined} */
  let held;
  /** @type {Uniforms} */
  let uniforms = {};
  return {
    advance() {
      const arrays = stage.mirror.arrays.get(layer.id);
      if (arrays === held) return;
      held = arrays;
      uniforms = {};
      const index = arrays?.columns.indexOf("value") ?? -1;
      if (!arrays || !layer.scale || index < 0) return;
      solid.setValues(arrays.integers.subarray(index * arrays.count, (index + 1) * arrays.count));
      uniforms = { ...stage.colors(layer.scale), valueStep: arrays.steps[index] };
    },
    [rgba(layer.color)[3] < 1 ? "translucent" : "opaque"]: (/** @type {Uniforms} */ eye) =>
      solid.draw(eye, uniforms),
  };
}

/** @param {Stage} stage @param {Layer<"particles">} layer @returns {Drawing} */
export function particles(stage, layer) {
  const { gpu } = stage;
  const { gl } = gpu;
  const array = gpu.vertices();
  const buffer = gpu.buffer();
  gpu.prepare("spheres");
  /** @type {Columns | undefined} */
  let held;
  /** @type {Uniforms} */
  let uniforms = {};
  return {
    advance({ wall }) {
      const arrays = stage.mirror.arrays.get(layer.id);
      if (arrays !== held && arrays?.integers.length) {
        gl.bindVertexArray(array);
        const steps = bindColumns(gl, buffer, arrays, PARTICLE_COLUMNS);
        uniforms = {
          placeSteps: steps.slice(0, 4),
          motionSteps: steps.slice(4),
          width: steps[3] ? 0 : layer.size,
          color: rgba(layer.color),
          ...stage.colors(steps[7] ? layer.scale : null),
        };
      }
      held = arrays;
      uniforms.elapsed = clamp(wall - (held?.wall ?? wall), 0, LONGEST_GLIDE);
    },
    opaque(eye) {
      if (!held?.integers.length) return;
      gpu.use("spheres", eye, uniforms);
      gl.bindVertexArray(array);
      gl.drawArrays(gl.POINTS, 0, held.count);
    },
  };
}

/** @param {Stage} stage @param {Layer<"markers">} layer @returns {Drawing} */
export function markers(stage, layer) {
  const solid = new Solid(stage.gpu);
  /** @type {object | undefined} */
  let held;
  return {
    advance() {
      const update = stage.mirror.data("marks", layer.id);
      const marks = update?.marks ?? [];
      for (const mark of marks) if (mark.label) stage.labels.add(mark.label, mark.position, mark.size);
      if (update === held) return;
      held = update;
      const parts = marks.flatMap(({ position, color, size, arrow: axis }) => [
        { position, color, profile: ball(size) },
        ...(axis && length(axis) ? [{ position, color, axis, profile: arrow(length(axis), size) }] : []),
      ]);
      solid.setGeometry(turned(parts));
    },
    opaque: (eye) => solid.draw(eye, { rim: 1 }),
  };
}

/** @implements {Drawing} */
export class Slice {
  /** @type {Uniforms | null} */
  #uniforms = null;
  #stage;
  #layer;
  /** @type {Rectangle | null} Where it lies in the world, unless it is in a panel. */
  rectangle = null;

  /** @param {Stage} stage @param {Layer<"slice">} layer */
  constructor(stage, layer) {
    this.#stage = stage;
    this.#layer = layer;
  }

  get showing() {
    return this.#uniforms !== null;
  }

  /** @param {Moment} moment */
  advance({ cutOff }) {
    const stage = this.#stage;
    const { quantity, scale, stream, minus } = stage.choices.view(this.#layer);
    const field = stage.field(stream);
    const own = field.stream.spec.fields.some(({ name }) => name === quantity);
    const [a, b] = own ? [quantity, quantity] : ["u", "v"];
    const pair = field.pair(a, b);
    const other = minus ? stage.field(minus).pair(a, b) : null;
    if (!this.#layer.panel) this.rectangle = placed(this.#layer.plane, field.stream.spec);
    this.#uniforms = null;
    // Between two times, the flow's own movement would pass for error.
    const apart = minus && Number(field.stream.shown?.t) - Number(stage.field(minus).stream.shown?.t);
    if (!pair || (minus && !other) || Math.abs(Number(apart)) > SAME_TIME) return;
    this.#uniforms = {
      ...pair,
      ...stage.colors(scale),
      minus: other?.pair ?? stage.gpu.blank,
      minusUnits: other?.units ?? pair.units,
      minusCells: other?.cells ?? [0, 0],
      quantity: own ? 0 : quantity === "speed" ? 1 : 2,
      look: [this.#layer.opacity, ...(cutOff || field.stream.starved ? STALE : [0, 1])],
    };
  }

  /** @param {Uniforms} eye */
  opaque(eye) {
    if (this.#layer.opacity >= 1) this.drawOn(this.rectangle, eye);
  }

  /** @param {Uniforms} eye */
  translucent(eye) {
    if (this.#layer.opacity < 1) this.drawOn(this.rectangle, eye);
  }

  /** @param {Rectangle | null} rectangle @param {Uniforms} eye */
  drawOn(rectangle, eye) {
    if (rectangle && this.#uniforms) this.#stage.gpu.triangles(2, "slice", eye, rectangle, this.#uniforms);
  }
}
